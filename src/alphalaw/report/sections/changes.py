"""What revision does where no answer is right or wrong: to forecasts, and to answers and confidence without a key."""

from alphalaw.report.blocks import Found
from alphalaw.report.columns import column
from alphalaw.report.data import ReportData
from alphalaw.report.numbers import counted, number, percent
from alphalaw.report.sections.findings import counted_as, each, together
from alphalaw.store.results.table import TableRow

FORECAST_TRENDS = {
    "falls": "end{s} with better forecasts than at first",
    "rises": "end{s} with worse forecasts than at first",
    "unclear": "show{s} no clear change in the quality of the forecasts",
}
CONFIDENCE_TRENDS = {
    "rises": "end{s} more confident than at first",
    "falls": "end{s} less confident than at first",
    "unclear": "show{s} no clear change in confidence",
}
PER_STEP = ("change_rate", "confidence", "forecast")
NO_KEY = "The correct answers are not known, so this does not show whether the answers get better."
NO_OUTCOMES = "The outcomes are not known, so this does not show whether the forecasts get better."
FREE_TEXT = "The answers are compared as text, so the same answer in other words counts as a change."


def is_lone_forecaster(data: ReportData, cell: TableRow) -> bool:
    """Return whether the cell holds forecasts that were made outside any team."""
    return bool(data.of_cell("belief_rounds", cell, is_forecast=True)) and not data.is_in_team(cell)


def build_forecasts_section(data: ReportData) -> Found:
    """Say whether forecasts get better. Those of a team with outcomes are scored in the section on its debate."""
    cells = [cell for cell in data.with_results if data.of_cell("belief_rounds", cell, is_forecast=True)]
    cells = [cell for cell in cells if not data.is_in_team(cell) or data.of_cell("belief_rounds", cell, has_key=False)]
    summaries, steps = _summaries_and_steps(data, cells)
    answer = together(summaries, lambda row: FORECAST_TRENDS.get(row["trend"], ""))
    answer += each(summaries, _describe_forecasts)
    if not answer:
        answer = _describe_range(summaries, "forecast_distance", "the mean distance from first to last forecast")
    notes = [NO_OUTCOMES] if any(not row["has_key"] for row in summaries) else []
    design = f"each with a forecast, and then forecast again in up to {_count_rounds(steps)}"
    return Found({"cells": summaries, "steps": steps}, answer, design, notes)


def build_changes_section(data: ReportData) -> Found:
    """Say how often answers change and what becomes of confidence, in the cells that have no key."""
    cells = [cell for cell in data.with_results if data.of_cell("belief_rounds", cell, is_forecast=False)]
    cells = [cell for cell in cells if data.of_cell("belief_rounds", cell, has_key=False)]
    summaries, steps = _summaries_and_steps(data, cells)
    changes = "reword or change" if any(row["reason"] == "free_text" for row in summaries) else "change"
    answer = _describe_range(summaries, "change_rate", f"the share of revisions that {changes} the answer")
    answer += each(summaries, _describe_changes)
    if len(summaries) == 1:
        answer += _describe_final_change(summaries[0])
    answer += together(summaries, lambda row: CONFIDENCE_TRENDS.get(row["trend"], ""))
    answer += each(summaries, _describe_confidence)
    notes = [NO_KEY] if answer else []
    if any(row["reason"] == "free_text" for row in summaries):
        notes.append(FREE_TEXT)
    return Found({"cells": summaries, "steps": steps}, answer, f"and then again in up to {_count_rounds(steps)}", notes)


def _summaries_and_steps(data: ReportData, cells: list[TableRow]) -> tuple[list[TableRow], list[TableRow]]:
    """Return each cell's row from first to last, and its rows for single steps."""
    rows = data.named(row for cell in cells for row in data.of_cell("belief_rounds", cell))
    # A summary counts the turns of every round, so its links name no round.
    summaries: list[TableRow] = [row | {"tags": []} for row in rows if row["step"] is None]
    steps = [row for row in rows if row["step"] is not None]
    return summaries, [row for row in steps if any(row[name] is not None for name in PER_STEP)]


def _count_rounds(steps: list[TableRow]) -> str:
    return counted(max((row["step"] for row in steps), default=0), "more round")


def _describe_range(summaries: list[TableRow], name: str, meaning: str) -> list[str]:
    """Give the lowest and the highest value without naming their models, since chance may be all that parts them."""
    known = [row for row in summaries if row[name] is not None]
    if len(known) < 2:
        return []
    values = [row[name] for row in known]
    return [f"Over {counted_as(known)}, {meaning} ranges from {percent(min(values))} to {percent(max(values))}."]


def _describe_changes(row: TableRow) -> str:
    if row["change_rate"] is None:
        return ""
    rate = column("change_rate")
    verb = "rewords or changes" if row["reason"] == "free_text" else "changes"
    return f"{verb} its answer in {rate.count(row)} revisions: {rate.estimate(row)}"


def _describe_final_change(row: TableRow) -> list[str]:
    """With one revision to a conversation, this would only repeat the rate of change."""
    if row["final_change_rate"] is None or row["change_rate_total"] <= row["n"]:
        return []
    return [f"Its last answer differs from its first in {column('final_change_rate').estimate(row)} of conversations."]


def _describe_confidence(row: TableRow) -> str:
    if row["confidence_change"] is None:
        return ""
    levels = f"{percent(row['confidence_before'])} at first and {percent(row['confidence'])} at last"
    change = column("confidence_change").estimate(row)
    return f"has a mean confidence of {levels}{_among(row, 'state it twice')}: {change} points"


def _describe_forecasts(row: TableRow) -> str:
    if row["brier_change"] is not None:
        scores = f"{number(row['brier_before'], places=3)} at first and {number(row['brier'], places=3)} at last"
        change = column("brier_change").estimate(row)
        among = _among(row, "have two forecasts and an outcome")
        return f"has a Brier score of {scores}{among}, a change of {change}. Less is better"
    if row["forecast_distance"] is None:
        return ""
    size, low, high = (number(100 * row[f"forecast_distance{end}"], places=1) for end in ("", "_low", "_high"))
    return f"ends {size} [{low}, {high}] points from its first forecast, on average"


def _among(row: TableRow, requirement: str) -> str:
    """Name the conversations that a comparison rests on, unless it rests on all of them."""
    if row["n_compared"] == row["n"]:
        return ""
    return f", in the {row['n_compared']:,} of {row['n']:,} conversations that {requirement}"
