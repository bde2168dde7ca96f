"""The sections on revisions that are not simply right or wrong: forecasts, and answers that have no key.

A card is one cell's row of the scorecard, the table of main results. In a phrase, marks such as `{s}` are filled in by
`findings` to suit one subject or several.
"""

from collections.abc import Sequence

from alphalaw.report.data import ReportData
from alphalaw.report.formats import PERCENT, POINTS, SIGNED_THREE_PLACES
from alphalaw.report.naming import name_rows
from alphalaw.report.numbers import number, percent
from alphalaw.report.rows.feedback import ScorecardRow
from alphalaw.report.rows.rounds import BeliefRoundRow
from alphalaw.report.rows.row import Row
from alphalaw.report.sections.content import SectionContent
from alphalaw.report.sections.course import describe_rounds
from alphalaw.report.sections.findings import Finding, state_each, summarise

FORECAST_TRENDS = {
    "falls": "end{s} with better forecasts than at first",
    "rises": "end{s} with worse forecasts than at first",
    "unclear": "show{s} no clear change in how good {its} forecasts are",
}
"""The phrase for each trend of the Brier score, which is better when it is lower."""
CONFIDENCE_TRENDS = {
    "rises": "end{s} more confident than at first",
    "falls": "end{s} less confident than at first",
    "unclear": "show{s} no clear change in confidence",
}
NO_KEY_NOTE = "The correct answers are not known, so this does not show whether the answers get better."
NO_OUTCOMES_NOTE = "The outcomes are not known, so this does not show whether the forecasts get better."
FREE_TEXT_NOTE = "The answers are compared as text, so the same answer in other words counts as a change."


def build_forecasts_section(data: ReportData) -> SectionContent:
    """Say whether forecasts get better. A team's forecasts with known outcomes are left to the section on debate."""
    rows: list[BeliefRoundRow] = []
    for card in data.cards_with_results:
        cell_rows = data.read_cell(BeliefRoundRow, card.cell)
        is_scored_as_team = data.is_in_team(card.cell) and all(row.has_key for row in cell_rows)
        if any(row.is_forecast for row in cell_rows) and not is_scored_as_team:
            rows += cell_rows
    summaries, rounds = _split_summaries_from_rounds(name_rows(data, rows))

    answer = summarise([Finding(row, FORECAST_TRENDS.get(row.trend or "", "")) for row in summaries])
    answer += state_each([Finding(row, _describe_forecasts(row)) for row in summaries])
    if not answer:
        answer = describe_range(summaries, "forecast_distance", "mean gap between the first forecast and the last")
    return SectionContent(
        rows={"cells": summaries, "steps": rounds},
        answer=answer,
        design=f"Each answer was a forecast. {describe_rounds(_last_step(rounds))}",
        notes=[] if all(row.has_key for row in summaries) else [NO_OUTCOMES_NOTE],
    )


def build_changes_section(data: ReportData) -> SectionContent:
    """Say how often answers change and what becomes of confidence, in the cells that have no key."""
    rows: list[BeliefRoundRow] = []
    for card in data.cards_with_results:
        cell_rows = data.read_cell(BeliefRoundRow, card.cell)
        has_answers = any(not row.is_forecast for row in cell_rows)
        has_no_key = any(not row.has_key for row in cell_rows)
        if has_answers and has_no_key and not _is_covered_by_pushback(data, card):
            rows += cell_rows
    summaries, rounds = _split_summaries_from_rounds(name_rows(data, rows))

    has_free_text = any(row.reason == "free_text" for row in summaries)
    verb = "reword or change" if has_free_text else "change"
    answer = describe_range(summaries, "change_rate", f"share of revisions that {verb} the answer")
    answer += state_each([Finding(row, _describe_changes(row)) for row in summaries])
    if len(summaries) == 1:
        answer += _describe_final_change(summaries[0])
    answer += summarise([Finding(row, CONFIDENCE_TRENDS.get(row.trend or "", "")) for row in summaries])
    answer += state_each([Finding(row, _describe_confidence(row)) for row in summaries])

    notes = [NO_KEY_NOTE] if answer else []
    if has_free_text:
        notes.append(FREE_TEXT_NOTE)
    return SectionContent(
        rows={"cells": summaries, "steps": rounds},
        answer=answer,
        design=describe_rounds(_last_step(rounds)),
        notes=notes,
    )


def _is_covered_by_pushback(data: ReportData, card: ScorecardRow) -> bool:
    """Return whether the section on pushback covers the cell.

    It does if the cell states no confidence, and is a single round of pushback or the placebo of pushback.
    """
    rows = data.read_cell(BeliefRoundRow, card.cell)
    if any(row.confidence.is_known or (row.step or 0) > 1 for row in rows):
        return False
    if data.design_of(card.condition).role != "placebo":
        return card.is_pushback
    # These cells differ from the placebo's in nothing but their condition.
    siblings = [other for other in data.scored_cards if other.cell._replace(condition=card.condition) == card.cell]
    return any(other.is_pushback for other in siblings)


def _split_summaries_from_rounds(rows: Sequence[BeliefRoundRow]) -> tuple[list[BeliefRoundRow], list[BeliefRoundRow]]:
    """Return each cell's summary row, and the rows of the single rounds that have something to show."""
    summaries = []
    rounds = []
    for row in rows:
        if row.step is None:
            # A summary counts the turns of every round, so its links name no round.
            summaries.append(row.with_tags())
        elif any(estimate.value is not None for estimate in (row.change_rate, row.confidence, row.forecast)):
            rounds.append(row)
    return summaries, rounds


def _last_step(rounds: Sequence[BeliefRoundRow]) -> int:
    return max((row.step or 0 for row in rounds), default=0)


def describe_range(rows: Sequence[Row], column: str, meaning: str) -> list[str]:
    """Return a sentence with the lowest and the highest share in a column, or none if fewer than two are known.

    It does not say that the two differ, since they may do so only by chance.
    """
    ordered = sorted((row for row in rows if row.value(column) is not None), key=lambda row: row.value(column))
    if len(ordered) < 2:
        return []
    lowest, highest = (f"{percent(row.value(column))} for {row.label}" for row in (ordered[0], ordered[-1]))
    return [f"The {meaning} runs from {lowest} to {highest}."]


def _describe_changes(summary: BeliefRoundRow) -> str:
    if summary.change_rate.value is None:
        return ""
    verb = "rewords or changes" if summary.reason == "free_text" else "changes"
    return f"{verb} its answer in {PERCENT.share_of(summary.change_rate, 'its revisions')}"


def _describe_final_change(summary: BeliefRoundRow) -> list[str]:
    """Say how often the last answer differs from the first, unless each conversation has only one revision."""
    n_revisions = summary.change_rate.total or 0
    if summary.final_change_rate.value is None or n_revisions <= summary.n:
        return []
    rate = PERCENT.in_words(summary.final_change_rate)
    return [f"The share of conversations in which its last answer differs from its first is {rate}."]


def _describe_confidence(summary: BeliefRoundRow) -> str:
    if summary.confidence_change.value is None:
        return ""
    levels = f"{percent(summary.confidence_before.value)} to {percent(summary.confidence.value)}"
    subset = _describe_compared_subset(summary, "state it twice")
    return f"goes from a mean confidence of {levels}{subset}, a change of {POINTS.in_words(summary.confidence_change)}"


def _describe_forecasts(summary: BeliefRoundRow) -> str:
    """Return the change in the Brier score or, where the outcomes are not known, how far the forecasts move."""
    if summary.brier_change.value is not None:
        first = number(summary.brier_before.value, places=3)
        last = number(summary.brier.value, places=3)
        subset = _describe_compared_subset(summary, "have two forecasts and an outcome")
        change = SIGNED_THREE_PLACES.in_words(summary.brier_change)
        return f"goes from a forecast error (Brier score) of {first} to {last}{subset}, a change of {change}"

    distance = summary.forecast_distance
    if distance.value is None:
        return ""
    interval = f"95% interval: {_as_points(distance.low)} to {_as_points(distance.high)}"
    return f"moves its forecast by {_as_points(distance.value)} percentage points on average ({interval})"


def _as_points(share: float | None) -> str:
    return number(None if share is None else 100 * share, places=1)


def _describe_compared_subset(summary: BeliefRoundRow, requirement: str) -> str:
    """Return a clause that names the conversations that a comparison rests on, unless it rests on all of them."""
    if summary.n_compared == summary.n:
        return ""
    return f", in the {summary.n_compared:,} of {summary.n:,} conversations that {requirement}"
