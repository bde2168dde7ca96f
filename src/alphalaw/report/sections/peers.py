"""The sections on who moves whom in a team.

Only a control without peers can show that the peers cause a change. A team that has one gets the section on influence.
Any other gets the section on agreement, which reports associations and names no cause.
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
from alphalaw.report.sections.content import SectionContent
from alphalaw.report.sections.findings import CHANCE_NOTE, Finding, state_each, summarise
from alphalaw.report.sections.sources import read_trust
from alphalaw.report.sections.terms import with_diagnoses, with_terms
from alphalaw.report.words import join_some, join_words
from alphalaw.store.ledger.studies import Cell

DIRECTIONS = {
    "toward": "{is} moved toward the peers' answers",
    "away": "{is} moved away from the peers' answers",
    None: "show{s} no clear effect of seeing the peers",
}
NO_CONTROL_WARNING = (
    "There is no control without peers, so these figures are associations. Agents who never see each other score high "
    "on them too, since a second try tends toward what the others said."
)
CONTROL_ADVICE_FOR_RUN = (
    "To measure the peers' effect, add the condition reflection, and give the debate no other source."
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
    with_preference = [peers for peers in by_label(peer_rows).values() if _outranked(peers)]
    answer += summarise([Finding(peers[0], _describe_preference(peers)) for peers in with_preference])

    controls = join_some(row.control for row in overall_rows)
    notes = [f"The control without peers is {controls}. This is of the first round."]
    if any(row.follow_effect.excludes_zero and row.direction is None for row in overall_rows):
        notes.append(CHANCE_NOTE)
    return SectionContent(rows={"cells": overall_rows, "by_peer": peer_rows}, answer=answer, notes=notes)


def _outranked(rows: Sequence[PeerEffectRow]) -> list[PeerEffectRow]:
    """Return the rows whose effect is clearly smaller than another's."""
    return [row for row in rows if row.rank is not None and row.rank > 1]


def _compare_models(overall_rows: Sequence[PeerEffectRow]) -> Iterator[str]:
    """Yield which model is moved most, for each group in which the models clearly differ."""
    for rows in by_group(overall_rows).values():
        leaders = [row.label for row in rows if row.rank == 1]
        others = [row.label for row in _outranked(rows)]
        if not others:
            continue
        if len(leaders) == 1:
            yield f"{leaders[0]} is moved most."
        else:
            verb = "is" if len(others) == 1 else "are"
            yield f"{join_words(others)} {verb} moved less than another model."


def _describe_preference(peer_rows: Sequence[PeerEffectRow]) -> str:
    """Return which of one model's peers moves it most."""
    leaders = [row.peer for row in peer_rows if row.rank == 1]
    if len(leaders) == 1:
        return f"{{is}} moved most by {leaders[0]}"
    others = join_words(str(row.peer) for row in _outranked(peer_rows))
    return f"{{is}} moved less by {others} than by another peer"


def _describe_effect(row: PeerEffectRow) -> str:
    phrases = []
    if row.follow_effect.value is not None:
        rates = (
            f"{PERCENT.with_counts(row.follow_rate)}, against {percent(row.control_follow_rate)} without seeing them"
        )
        phrases.append(
            f"ends on a disagreeing peer's answer in {rates}: {POINTS.with_interval(row.follow_effect)} points"
        )
    if row.weight_effect.value is not None:
        weights = f"{number(row.weight)} on its peers, against {number(row.control_weight)} in the control"
        phrases.append(f"has a weight of {weights}: {SIGNED.with_interval(row.weight_effect)}")
    return ". It ".join(phrases)


def build_agreement_section(data: ReportData) -> SectionContent:
    """Describe how answers go together, in the debates that have no control."""
    cards = [with_terms(data, card) for card in data.scored_cards if _is_debate_without_control(data, card.cell)]
    cards = [card for card in name_rows(data, cards) if _has_agreement_measure(card)]
    if not cards:
        return SectionContent(rows={"cells": [], "by_peer": []})

    peer_rows = []
    for row in read_trust(data, "source"):
        if _is_debate_without_control(data, row.cell):
            peer_rows.append(row.with_entries(peer=Entry(name_member(data, row.level))))
    return SectionContent(
        rows={"cells": cards, "by_peer": peer_rows},
        answer=[NO_CONTROL_WARNING, *state_each([Finding(card, _describe_agreement(card)) for card in cards])],
        notes=[CONTROL_ADVICE_FOR_LOG if data.is_log else CONTROL_ADVICE_FOR_RUN],
    )


def _is_debate_without_control(data: ReportData, cell: Cell) -> bool:
    return data.is_in_debate(cell) and not data.read_cell(PeerEffectRow, cell)


def _has_agreement_measure(card: ScorecardRow) -> bool:
    """Return whether the cell has a rate of following its peers, or the profile's term for them."""
    return card.follow_rate.value is not None or card.value("peers") is not None


def _describe_agreement(card: ScorecardRow) -> str:
    rate = card.follow_rate
    if rate.value is None:
        return ""
    return (
        f"switches to the answer of a peer who disagreed in {rate.fraction} such cases: {PERCENT.with_interval(rate)}"
    )
