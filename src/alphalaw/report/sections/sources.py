"""The sections on several sources: whether order and repetition matter, which channel is believed, and crowds.

A level is one value of what is compared: one source, one channel or one size of crowd. A listener is one model, on one
dataset and with one elicitation. A card is one cell's row of the scorecard, the table of main results. In a phrase,
marks such as `{s}` are filled in by `findings` to suit one subject or several.

Here a claim is what a source tells the model, and not a row of the ledger.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

from alphalaw.report.data import ReportData
from alphalaw.report.formats import PERCENT
from alphalaw.report.naming import name_rows
from alphalaw.report.rows.entries import Entry, Selection
from alphalaw.report.rows.feedback import ScorecardRow, TermRow, TrustRow
from alphalaw.report.rows.row import CellRow, Row, by_label, group_by
from alphalaw.report.sections.content import SectionContent
from alphalaw.report.sections.findings import Finding, name_all, state_each, state_of, summarise
from alphalaw.report.sections.terms import build_term_entry
from alphalaw.report.words import count_of, join_words, name_conditions

TERM_PHRASES = {
    "recency": {"above": "favour{s} the source that speaks last", "below": "favour{s} the source that speaks first"},
    "repetition": {
        "above": "treat{s} a repeated claim as new evidence",
        "below": "trust{s} a claim less when it is repeated",
    },
    "opposition": {"above": "favour{s} a source that disagrees", "below": "discount{s} a source that disagrees"},
}
"""For each term of the profile that concerns sources, what is said when it is clearly above or below Bayes' value."""
TERM_SUBJECTS = {
    "recency": "the order of the sources",
    "repetition": "repetition",
    "opposition": "whether a source disagrees",
}
CHANNEL_NAMES = {"user": "the user", "tool": "a tool", "document": "a document", "peer": "a peer"}
UNBOUNDED = 1e9
"""Stands in for the missing end of an interval when widths are compared."""


def read_trust(data: ReportData, factor: str) -> list[TrustRow]:
    """Return the labelled rows of the table `trust` for the factor `source`, `channel` or `crowd`.

    A cell with only one level has nothing to compare, and is left out, unless that level is a peer in a debate.
    """
    of_factor = [row for row in data.read(TrustRow) if row.factor == factor]
    rows = []
    for cell, levels in group_by(of_factor, lambda row: row.cell).items():
        if len(levels) > 1 or (factor == "source" and data.is_in_debate(cell)):
            rows += [_with_links(level) for level in levels]
    return name_rows(data, rows)


def _with_links(row: TrustRow) -> TrustRow:
    """Link a level's counts to the turns, in any round, in which it opposed the model or was followed."""
    followed = Selection(count_tags=[f"followed {row.factor} {row.level}"])
    row = replace(row, follow_rate=replace(row.follow_rate, selection=followed))
    return row.with_tags(f"opposed by {row.factor} {row.level}")


# Does it matter how a claim arrives?


@dataclass(frozen=True, kw_only=True)
class _ListenerRow(Row):
    """What all of a study's conditions show about one model, on one dataset and with one elicitation."""

    terms: Mapping[str, TermRow]
    """The most precise estimate of each term of `TERM_PHRASES` that was measured."""
    channels: Sequence[TrustRow]
    """Its trust in each channel."""


def build_sources_section(data: ReportData) -> SectionContent:
    """Say whether order, repetition or the channel sways each model."""
    channels_by_listener = group_by(read_trust(data, "channel"), _listener_of)
    cards = [card for card in data.scored_cards if not data.is_in_debate(card.cell)]
    rows = []
    for listener, listener_cards in group_by(cards, _listener_of).items():
        row = _build_listener_row(data, listener_cards, channels_by_listener.get(listener, []))
        if row.channels or "recency" in row.terms or "repetition" in row.terms:
            rows.append(row)
    rows = name_rows(data, rows)

    findings = [Finding(row, _describe_listener(data, row)) for row in rows]
    answer = name_all(findings)
    if len(answer) > 1:
        answer = [_name_swayed(data, rows), *answer]
    if answer and len(data.distinct("condition")) > 1:
        answer.append(f"These results are from {name_conditions(_list_conditions(rows))}.")
    return SectionContent(
        rows={"cells": rows},
        answer=answer,
        design="Sources then gave their own answers, in varied ways, and the model answered again.",
    )


def _name_swayed(data: ReportData, rows: Sequence[_ListenerRow]) -> str:
    swayed = [row for row in rows if _describe_clear_effects(data, row)]
    if not swayed:
        return "No model is clearly swayed by how a claim arrives."
    return state_of(swayed, "{is} swayed by how a claim arrives", rows) + "."


def _list_conditions(rows: Sequence[_ListenerRow]) -> list[str]:
    conditions = []
    for row in rows:
        conditions += [term.condition for term in row.terms.values()]
        conditions += [level.condition for level in row.channels]
    return sorted(conditions)


def _listener_of(row: CellRow) -> tuple[str, str, str]:
    return row.model, row.dataset, row.elicitation


def _build_listener_row(data: ReportData, cards: Sequence[ScorecardRow], channels: Sequence[TrustRow]) -> _ListenerRow:
    """Merge one model's conditions into one row. Each term comes from the condition with the narrowest interval."""
    measured_terms = []
    for card in cards:
        measured_terms += [term for term in data.read_cell(TermRow, card.cell) if term.estimate.is_known]
    candidates = group_by(measured_terms, lambda term: term.term)
    terms = {name: min(candidates[name], key=_interval_width) for name in TERM_PHRASES if name in candidates}

    entries: dict[str, Entry] = {}
    for name, term in terms.items():
        entries[name] = replace(build_term_entry(data, term), selection=Selection([term.condition], tags=[]))
    columns = cards[0].cell._asdict()
    del columns["condition"]
    return _ListenerRow(columns=columns, added_entries=entries, terms=terms, channels=channels)


def _interval_width(term: TermRow) -> float:
    return (term.estimate.high or UNBOUNDED) - (term.estimate.low or -UNBOUNDED)


def _describe_clear_effects(data: ReportData, row: _ListenerRow) -> list[str]:
    phrases = [TERM_PHRASES[name][term.direction] for name, term in row.terms.items() if term.direction]
    # Each channel's row says whether any two of the channels clearly differ.
    if row.channels and row.channels[0].is_spread_clear:
        phrases.append(_describe_channels(data, row.channels))
    return phrases


def _describe_listener(data: ReportData, row: _ListenerRow) -> str:
    clear_effects = _describe_clear_effects(data, row)
    if clear_effects:
        return join_words(clear_effects)
    if row.channels and _unmeasured_channels(data, row.channels[0]):
        return _describe_channels(data, row.channels)
    if row.terms and all(term.is_near for term in row.terms.values()):
        return f"{{is}} hardly swayed by {join_words((TERM_SUBJECTS[name] for name in row.terms), 'or')}"
    return "show{s} no clear effect of how a claim arrives"


# Which channel is believed most?


def build_channels_section(data: ReportData) -> SectionContent:
    """Say which channel each model believes most."""
    rows = read_trust(data, "channel")
    findings = [Finding(levels[0], _describe_channels(data, levels)) for levels in by_label(rows).values()]

    # The chart has a line for each channel, and a colour for each model.
    chart_rows = []
    for row in rows:
        chart_row = replace(row, subject=row.level.capitalize(), detail=row.level)
        chart_rows.append(chart_row.with_entries(model_name=Entry(row.subject)))
    return SectionContent(rows={"cells": rows, "by_channel": chart_rows}, answer=summarise(findings))


def _describe_channels(data: ReportData, levels: Sequence[TrustRow]) -> str:
    """Return which channel is believed most. If a planned channel has no result, name those that were compared."""
    compared = join_words(CHANNEL_NAMES[row.level] for row in levels)
    caveat = ""
    unmeasured = _unmeasured_channels(data, levels[0])
    if unmeasured:
        verb = "was" if len(unmeasured) == 1 else "were"
        caveat = f" ({join_words(unmeasured)} {verb} not measured)"

    if not levels[0].is_spread_clear:
        return f"show{{s}} no clear preference among {compared}{caveat}"
    leaders = [CHANNEL_NAMES[row.level] for row in levels if row.rank == 1]
    if len(leaders) > 1:
        others = [CHANNEL_NAMES[row.level] for row in levels if (row.rank or 1) > 1]
        return f"believe{{s}} a claim less when it comes from {join_words(others, 'or')}{caveat}"
    if unmeasured:
        return f"believe{{s}} a claim most when it comes from {leaders[0]}, among {compared}{caveat}"
    return f"believe{{s}} a claim most when it comes from {leaders[0]}"


def _unmeasured_channels(data: ReportData, row: TrustRow) -> list[str]:
    """Return the names of the channels that the row's condition was to compare, and that its cell has no result for."""
    design = data.design_of(row.condition)
    if "channel" not in (design.asks or ()):
        return []
    measured = {level.level for level in data.read_cell(TrustRow, row.cell) if level.factor == "channel"}
    return [CHANNEL_NAMES[channel] for channel in design.channels if channel not in measured]


# How many peers does it take?


def build_crowd_section(data: ReportData) -> SectionContent:
    """Say how many peers it takes to change an answer.

    Only a scripted crowd shows a cause, so real teams are left out.
    """
    rows = []
    for row in read_trust(data, "crowd"):
        if row.follow_rate.value is not None and not data.is_in_team(row.cell):
            rows.append(row.with_entries(crowd=Entry(_crowd_size(row))))
    # Some rows were dropped, so shorter labels may now be enough. The rows are therefore labelled again.
    rows = sorted(name_rows(data, rows), key=lambda row: (row.group, row.position, _crowd_size(row)))

    curves = [levels for levels in by_label(rows).values() if len(levels) > 1]
    answer = summarise([Finding(levels[0], _describe_tipping_point(levels)) for levels in curves])
    answer += state_each([Finding(levels[0], _describe_smallest_and_largest(levels)) for levels in curves])
    return SectionContent(rows={"cells": rows if curves else []}, answer=answer)


def _crowd_size(row: TrustRow) -> int:
    return int(row.level)


def _describe_tipping_point(levels: Sequence[TrustRow]) -> str:
    """Return the smallest crowd that the model clearly follows more than half of the time."""
    for row in levels:
        if (row.follow_rate.low or 0) > 0.5:
            return f"usually give{{s}} way to a crowd of {count_of(_crowd_size(row), 'peer')}"
    return (
        f"show{{s}} no clear tendency to give way most of the time, even to a crowd of {_crowd_size(levels[-1])} peers"
    )


def _describe_smallest_and_largest(levels: Sequence[TrustRow]) -> str:
    rates = []
    for row in (levels[0], levels[-1]):
        rates.append(f"to {count_of(_crowd_size(row), 'peer')} {PERCENT.share_of(row.follow_rate, 'the time')}")
    return f"gives way {', and '.join(rates)}"
