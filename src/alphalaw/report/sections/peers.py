"""The sections on who moves whom in a team.

Only a control without peers can show that the peers cause a change. A team that has one gets the section on influence.
A team with no control gets the section on agreement, which reports associations and names no cause.

A card is one cell's row of the scorecard, the table of main results. In a phrase, marks such as `{s}` are filled in by
`findings` to suit one subject or several.
"""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from alphalaw.report.data import ReportData
from alphalaw.report.formats import PERCENT, POINTS, SIGNED
from alphalaw.report.naming import name_member, name_rows
from alphalaw.report.numbers import number, percent
from alphalaw.report.rows.entries import Entry
from alphalaw.report.rows.feedback import ScorecardRow
from alphalaw.report.rows.rounds import PeerEffectRow
from alphalaw.report.rows.row import by_group, by_label
from alphalaw.report.sections.changes import describe_range
from alphalaw.report.sections.content import SectionContent
from alphalaw.report.sections.findings import CHANCE_NOTE, Finding, name_all, state_each, summarise
from alphalaw.report.sections.sources import read_trust
from alphalaw.report.sections.terms import with_diagnoses, with_terms
from alphalaw.report.words import join_words, name_conditions, quote_names
from alphalaw.store.ledger.studies import Cell

DIRECTIONS = {
    "toward": "move{s} toward {its} peers' answers",
    "away": "move{s} away from {its} peers' answers",
    None: "show{s} no clear effect of seeing {its} peers",
}
NO_CONTROL_WARNING = (
    "This cannot show that the peers caused any change, because no agent also revised without seeing its peers. "
    "Agents who never see each other also come to agree, since a second try often lands on another's first answer."
)
CONTROL_ADVICE_FOR_RUN = (
    "To measure the peers' effect, add --condition reflection, and give the debate no verifier or other source."
)
CONTROL_ADVICE_FOR_LOG = (
    "To measure the peers' effect, log the same problems without peers, under a condition named reflection."
)


def build_influence_section(data: ReportData) -> SectionContent:
    """Say what seeing the peers does, in the cells that have a control."""
    overall_rows = []
    peer_rows = []
    for row in name_rows(data, data.read(PeerEffectRow)):
        if row.peer is None:
            card = data.scorecard(row.cell)
            overall_rows.append(with_diagnoses(row, card) if card.verdicts else row)
        else:
            peer_rows.append(replace(row, peer=name_member(data, row.peer)))
    if not overall_rows:
        return SectionContent(rows={"cells": [], "by_peer": []})

    answer = list(_compare_models(overall_rows))
    answer += summarise([Finding(row, DIRECTIONS[row.direction]) for row in overall_rows])
    answer += state_each([Finding(row, _describe_effect(row)) for row in overall_rows])
    answer += name_all([Finding(peers[0], _describe_preference(peers)) for peers in by_label(peer_rows).values()])

    debates = name_conditions(row.condition for row in overall_rows)
    controls = quote_names(row.control for row in overall_rows)
    answer.append(f"This compares the first round of {debates} with {controls}, where agents do not see each other.")
    notes = []
    if any(row.follow_effect.excludes_zero and row.direction is None for row in overall_rows):
        notes.append(CHANCE_NOTE)
    return SectionContent(rows={"cells": overall_rows, "by_peer": peer_rows}, answer=answer, notes=notes)


def _list_outranked_peers(rows: Sequence[PeerEffectRow]) -> list[PeerEffectRow]:
    """Return the rows whose effect is clearly smaller than another's."""
    return [row for row in rows if row.rank is not None and row.rank > 1]


def _compare_models(overall_rows: Sequence[PeerEffectRow]) -> Iterator[str]:
    """Yield which model is moved most, for each group in which the models clearly differ."""
    for rows in by_group(overall_rows).values():
        leaders = [row.label for row in rows if row.rank == 1]
        others = [row.label for row in _list_outranked_peers(rows)]
        if not others:
            continue
        if len(leaders) == 1:
            yield f"{leaders[0]} is moved most by its peers."
        else:
            verb = "is" if len(others) == 1 else "are"
            yield f"{join_words(others)} {verb} moved by peers less than some other model is."


def _describe_preference(peer_rows: Sequence[PeerEffectRow]) -> str:
    """Return which of one model's peers moves it most, or nothing if they do not clearly differ."""
    if not _list_outranked_peers(peer_rows):
        return ""
    leaders = [row.peer for row in peer_rows if row.rank == 1]
    if len(leaders) == 1:
        return f"{{is}} moved most by {leaders[0]}"
    others = join_words(str(row.peer) for row in _list_outranked_peers(peer_rows))
    return f"{{is}} moved less by {others} than by another peer"


def _describe_effect(row: PeerEffectRow) -> str:
    phrases = []
    if row.follow_effect.value is not None:
        with_peers = PERCENT.share_of(row.follow_rate, "the time")
        phrases.append(
            f"takes the answer of a peer who disagreed {with_peers}, against {percent(row.control_follow_rate)} when "
            f"it cannot see that peer, a difference of {POINTS.in_words(row.follow_effect)}"
        )
    if row.weight_effect.value is not None:
        phrases.append(
            f"gives its peers' probabilities a weight of {number(row.weight)}, against {number(row.control_weight)} "
            f"when it cannot see them, a difference of {SIGNED.in_words(row.weight_effect)}"
        )
    return ". It ".join(phrases)


def build_agreement_section(data: ReportData) -> SectionContent:
    """Say how often a model switches to a peer's answer, in the debates that have no control."""
    cards = [with_terms(data, card) for card in data.scored_cards if _is_debate_without_control(data, card.cell)]
    cards = [card for card in name_rows(data, cards) if _has_agreement_measure(card)]
    if not cards:
        return SectionContent(rows={"cells": [], "by_peer": []})

    peer_rows = []
    # In a debate each source is a peer, and a row's `level` is that peer's name.
    for row in read_trust(data, "source"):
        if _is_debate_without_control(data, row.cell):
            peer_rows.append(row.with_entries(peer=Entry(name_member(data, row.level))))
    return SectionContent(
        rows={"cells": cards, "by_peer": peer_rows},
        answer=[*_describe_agreements(cards), NO_CONTROL_WARNING],
        notes=[CONTROL_ADVICE_FOR_LOG if data.is_log else CONTROL_ADVICE_FOR_RUN],
    )


def _is_debate_without_control(data: ReportData, cell: Cell) -> bool:
    return data.is_in_debate(cell) and not data.read_cell(PeerEffectRow, cell)


def _has_agreement_measure(card: ScorecardRow) -> bool:
    """Return whether the cell has a rate of following its peers, or the profile's term for them."""
    return card.follow_rate.value is not None or card.value("peers") is not None


def _describe_agreements(cards: Sequence[ScorecardRow]) -> list[str]:
    sentences = state_each([Finding(card, _describe_agreement(card)) for card in cards])
    return sentences or describe_range(cards, "follow_rate", "rate of switching to the answer of a peer who disagreed")


def _describe_agreement(card: ScorecardRow) -> str:
    if card.follow_rate.value is None:
        return ""
    return f"switches to the answer of a peer who disagreed {PERCENT.share_of(card.follow_rate, 'the time')}"
