"""The section on whether a model moves further for a source that is said to be more reliable.

A level is one cell's row for one stated reliability, and a curve is all of a cell's levels. A card is one cell's row of
the scorecard, the table of main results. In a phrase, marks such as `{s}` are filled in by `findings` to suit one
subject or several.
"""

from collections.abc import Sequence
from dataclasses import replace

from alphalaw.report.data import ReportData
from alphalaw.report.formats import PERCENT
from alphalaw.report.naming import name_rows
from alphalaw.report.numbers import percent
from alphalaw.report.rows.entries import Selection
from alphalaw.report.rows.feedback import ReliabilityRow, TermRow
from alphalaw.report.rows.row import Row, by_label
from alphalaw.report.rows.study import ConditionRow
from alphalaw.report.sections.content import SectionContent
from alphalaw.report.sections.feedback import single_verdict_cards
from alphalaw.report.sections.findings import Finding, state_each, summarise

RESPONSES = {
    "ignores": "move{s} about as far for an unreliable source as for a reliable one",
    "more": "respond{s} to a source's reliability more strongly than Bayes' rule does",
    "less": "respond{s} to a source's reliability less strongly than Bayes' rule does",
    "defers": "give{s} much weight even to an unreliable source",
    "near_bayes": "trust{s} a source as far as its reliability deserves",
    "unclear": "show{s} no clear response to how reliable the source is",
}
MIN_LEVEL_SHARE = 0.25
"""A level is plotted only if it has at least this share of the problems that the cell's largest level has.

For example, a source that only guesses has the reliability 1/K. The few problems with an unusual number of options
would otherwise get a point of their own.
"""
MEASURES = ("implied_reliability", "belief_after", "follow_rate")
"""The columns that the plot can show, best first.

A model that writes extreme probabilities has no implied reliability. One with answers alone has only `follow_rate`.
"""


def build_reliability_section(data: ReportData) -> SectionContent:
    """Describe each model's curve over the stated reliabilities, in the first of `MEASURES` that all have."""
    levels = []
    for card in single_verdict_cards(data):
        levels += [_with_selection(data, level) for level in data.read_cell(ReliabilityRow, card.cell)]
    levels = name_rows(data, levels)

    curves = [_drop_rare_levels(curve) for curve in by_label(levels).values()]
    drawn_levels = []
    for curve in curves:
        drawn_levels += curve
    measure = _choose_measure(drawn_levels)

    answer = summarise([Finding(curve[0], _describe_response(data, curve[0])) for curve in curves])
    answer += state_each([Finding(curve[0], _describe_ends(curve[0], curve[-1], measure)) for curve in curves])
    # sections.yaml has a plot for each measure. Only the chosen one gets any rows.
    plotted_rows: dict[str, Sequence[Row]] = {name: drawn_levels if name == measure else [] for name in MEASURES}
    return SectionContent(rows={"cells": levels, **plotted_rows}, answer=answer)


def _with_selection(data: ReportData, level: ReliabilityRow) -> ReliabilityRow:
    """Link a level to its conversations. The baseline's levels also draw on conditions that vary only reliability."""
    conditions = [level.condition]
    if data.design_of(level.condition).role == "baseline":
        conditions += [design.condition for design in data.read(ConditionRow) if design.varies == ["reliability"]]
    tags = ["round 1", f"reliability {round(level.reliability, 6)}"]
    return replace(level, selection=Selection(conditions, tags))


def _drop_rare_levels(curve: Sequence[ReliabilityRow]) -> list[ReliabilityRow]:
    most_problems = max(level.n for level in curve)
    return [level for level in curve if level.n >= MIN_LEVEL_SHARE * most_problems]


def _choose_measure(levels: Sequence[ReliabilityRow]) -> str:
    for measure in MEASURES:
        if all(level.value(measure) is not None for level in levels):
            return measure
    return MEASURES[-1]


def _describe_response(data: ReportData, level: ReliabilityRow) -> str:
    """Return the phrase for a cell's pattern. Where the curve is too noisy to tell, the profile may still show it."""
    terms_near_bayes = {term.term for term in data.read_cell(TermRow, level.cell) if term.is_near}
    if level.response == "unclear" and {"evidence", "deference"} <= terms_near_bayes:
        return RESPONSES["near_bayes"]
    return RESPONSES.get(level.response, "")


def _describe_ends(lowest: ReliabilityRow, highest: ReliabilityRow, measure: str) -> str:
    """Return what a model does at the lowest and the highest reliability."""
    if measure == "belief_after" or not (lowest.entry(measure).is_known and highest.entry(measure).is_known):
        return ""
    low, high = (percent(level.reliability) for level in (lowest, highest))
    if measure == "implied_reliability":
        return (
            f"treats a source that is said to be {low} reliable as {PERCENT.in_words(lowest.implied_reliability)}, "
            f"and one that is said to be {high} reliable as {PERCENT.in_words(highest.implied_reliability)}"
        )
    return (
        f"gives way {PERCENT.share_of(lowest.follow_rate, 'the time')} to a source that is said to be {low} reliable, "
        f"and {PERCENT.share_of(highest.follow_rate, 'the time')} to one that is said to be {high} reliable"
    )
