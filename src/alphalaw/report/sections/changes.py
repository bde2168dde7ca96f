"""The sections on revisions that are not simply right or wrong: forecasts, and answers that have no key."""

from collections.abc import Callable, Sequence

from alphalaw.report.data import ReportData
from alphalaw.report.formats import PERCENT, POINTS, SIGNED_THREE_PLACES
from alphalaw.report.naming import name_rows
from alphalaw.report.numbers import number, percent
from alphalaw.report.rows.entries import Estimate
from alphalaw.report.rows.rounds import BeliefRoundRow
from alphalaw.report.sections.content import SectionContent
from alphalaw.report.sections.findings import Finding, count_rows, state_each, summarise
from alphalaw.report.words import count_of

FORECAST_TRENDS = {
    "falls": "end{s} with better forecasts than at first",
    "rises": "end{s} with worse forecasts than at first",
    "unclear": "show{s} no clear change in the quality of the forecasts",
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
    """Say whether forecasts get better. Those of a team with known outcomes are left to the section on debate."""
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
        meaning = "the mean distance from first to last forecast"
        answer = _describe_range(summaries, lambda row: row.forecast_distance, meaning)
    return SectionContent(
        rows={"cells": summaries, "steps": rounds},
        answer=answer,
        design=f"each with a forecast, and then forecast again in up to {_count_rounds(rounds)}",
        notes=[] if all(row.has_key for row in summaries) else [NO_OUTCOMES_NOTE],
    )


def build_changes_section(data: ReportData) -> SectionContent:
    """Say how often answers change and what becomes of confidence, in the cells that have no key."""
    rows: list[BeliefRoundRow] = []
    for card in data.cards_with_results:
        cell_rows = data.read_cell(BeliefRoundRow, card.cell)
        if any(not row.is_forecast for row in cell_rows) and any(not row.has_key for row in cell_rows):
            rows += cell_rows
    summaries, rounds = _split_summaries_from_rounds(name_rows(data, rows))

    has_free_text = any(row.reason == "free_text" for row in summaries)
    verb = "reword or change" if has_free_text else "change"
    answer = _describe_range(summaries, lambda row: row.change_rate, f"the share of revisions that {verb} the answer")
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
        design=f"and then again in up to {_count_rounds(rounds)}",
        notes=notes,
    )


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


def _count_rounds(rounds: Sequence[BeliefRoundRow]) -> str:
    return count_of(max((row.step or 0 for row in rounds), default=0), "more round")


def _describe_range(
    summaries: Sequence[BeliefRoundRow], get_share: Callable[[BeliefRoundRow], Estimate], meaning: str
) -> list[str]:
    """Give the lowest and the highest share without naming their models, since they may differ only by chance."""
    rows = [row for row in summaries if get_share(row).value is not None]
    if len(rows) < 2:
        return []
    shares = [get_share(row).value or 0 for row in rows]
    return [f"Over {count_rows(rows)}, {meaning} ranges from {percent(min(shares))} to {percent(max(shares))}."]


def _describe_changes(summary: BeliefRoundRow) -> str:
    rate = summary.change_rate
    if rate.value is None:
        return ""
    verb = "rewords or changes" if summary.reason == "free_text" else "changes"
    return f"{verb} its answer in {rate.fraction} revisions: {PERCENT.with_interval(rate)}"


def _describe_final_change(summary: BeliefRoundRow) -> list[str]:
    """Say how often the last answer differs from the first, unless each conversation has only one revision."""
    n_revisions = summary.change_rate.total or 0
    if summary.final_change_rate.value is None or n_revisions <= summary.n:
        return []
    rate = PERCENT.with_interval(summary.final_change_rate)
    return [f"Its last answer differs from its first in {rate} of conversations."]


def _describe_confidence(summary: BeliefRoundRow) -> str:
    if summary.confidence_change.value is None:
        return ""
    levels = f"{percent(summary.confidence_before.value)} at first and {percent(summary.confidence.value)} at last"
    subset = _describe_compared_subset(summary, "state it twice")
    return f"has a mean confidence of {levels}{subset}: {POINTS.with_interval(summary.confidence_change)} points"


def _describe_forecasts(summary: BeliefRoundRow) -> str:
    """Return the change in the Brier score or, where the outcomes are not known, how far the forecasts move."""
    if summary.brier_change.value is not None:
        first = number(summary.brier_before.value, places=3)
        last = number(summary.brier.value, places=3)
        subset = _describe_compared_subset(summary, "have two forecasts and an outcome")
        change = SIGNED_THREE_PLACES.with_interval(summary.brier_change)
        return f"has a Brier score of {first} at first and {last} at last{subset}, a change of {change}. Less is better"

    distance = summary.forecast_distance
    if distance.value is None:
        return ""
    interval = f"[{_as_points(distance.low)}, {_as_points(distance.high)}]"
    return f"ends {_as_points(distance.value)} {interval} points from its first forecast, on average"


def _as_points(share: float | None) -> str:
    return number(None if share is None else 100 * share, places=1)


def _describe_compared_subset(summary: BeliefRoundRow, requirement: str) -> str:
    """Return a clause that names the conversations that a comparison rests on, unless it rests on all of them."""
    if summary.n_compared == summary.n:
        return ""
    return f", in the {summary.n_compared:,} of {summary.n:,} conversations that {requirement}"
