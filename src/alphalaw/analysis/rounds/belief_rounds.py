"""Fill the table `belief_rounds`: how do a model's answers, confidence and forecasts change from round to round?

The query `belief_pairs` pairs each turn with an earlier one, and this module takes the means. Only the scores of
forecasts need an answer key.
"""

from collections.abc import Iterator
from dataclasses import dataclass, fields, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from alphalaw.analysis.columns import declare_measure, declare_rate, measure_columns, rate_columns, reason_columns
from alphalaw.analysis.data.study_data import StudyData, cell_of_row
from alphalaw.analysis.table_builder import Analysis
from alphalaw.logs.records import EVENT, OWN_OR_OTHER
from alphalaw.stats.combining import difference
from alphalaw.stats.law import Floats
from alphalaw.stats.means import mean_of
from alphalaw.stats.measure import Measure
from alphalaw.stats.multiple_testing import FALSE_CLAIM_RATE, corrected_level, excludes_zero
from alphalaw.stats.scoring import LEAST_PROBABILITY, brier_score, log_loss
from alphalaw.store.ledger.studies import Cell
from alphalaw.store.results.table import CELL, SHARED_COLUMNS, TableRow, define_table

TABLE = define_table(
    "belief_rounds",
    "One row per cell and step, which compares the turns of that step with the turns before them. Each cell "
    "also has a summary row with no step, which compares the last turn of each revised conversation with "
    "its first.",
    f"{CELL} reason note",
    step=("integer", "The round. It is 0 for the first answers, and NULL for the summary row."),
    has_key=("boolean", "Whether any of the cell's answers is known to be right or wrong."),
    is_forecast=("boolean", "Whether the cell holds forecasts of events."),
    **declare_rate(
        "change_rate",
        "How often a revision changes the answer. In the summary row, this is over all revisions. The interval "
        "holds whether all unread turns changed or none did.",
    ),
    **declare_rate(
        "placebo_change_rate",
        "In step 1, how often the same model changes its answer under the placebo, where it is told nothing new.",
    ),
    **declare_measure("excess_change_rate", "In step 1, change_rate minus placebo_change_rate, paired by problem."),
    is_excess_clear=(
        "boolean",
        "Whether excess_change_rate clearly differs from 0. It allows for the number of cells that are tested.",
    ),
    **declare_measure("final_change_rate", "In the summary row, how often the last answer differs from the first."),
    **declare_measure("confidence", "The mean probability that the model gives to its own answer."),
    **declare_measure(
        "confidence_before", "The mean confidence in the earlier turn, over the pairs in which both turns have one."
    ),
    **declare_measure("confidence_change", "The later confidence minus the earlier one, paired by conversation."),
    **declare_measure("forecast", "The mean probability that the model gives to the event."),
    **declare_measure(
        "forecast_before", "The mean forecast in the earlier turn, over the pairs in which both turns have one."
    ),
    **declare_measure("forecast_change", "The later forecast minus the earlier one, paired by conversation."),
    **declare_measure("forecast_distance", "The mean size of the change in the forecast, whether up or down."),
    **declare_measure(
        "brier", "The Brier score of the forecasts: the mean of (forecast - outcome)², from 0 to 1. Lower is better."
    ),
    **declare_measure(
        "brier_before", "The Brier score of the earlier turn, over the pairs in which both turns have one."
    ),
    **declare_measure("brier_change", "The later Brier score minus the earlier one, paired by conversation."),
    **declare_measure(
        "log_loss",
        f"The log loss of the forecasts, with a probability of at least {LEAST_PROBABILITY} on the outcome. "
        "Lower is better.",
    ),
    **declare_measure(
        "log_loss_before", "The log loss of the earlier turn, over the pairs in which both turns have one."
    ),
    **declare_measure("log_loss_change", "The later log loss minus the earlier one, paired by conversation."),
    trend=(
        "varchar",
        "In the summary row: rises, falls or unclear. It describes the Brier score for forecasts, and the "
        "confidence for answers without a key. It allows for the number of cells that are tested.",
    ),
    n=("integer", "The number of conversations in this row."),
    n_compared=(
        "integer",
        "The number of those with a confidence in both turns, or with two forecasts and an outcome.",
    ),
    n_problems=SHARED_COLUMNS["n"],
)


@dataclass(frozen=True)
class TurnPairs:
    """Pairs of an earlier and a later turn. Each array has one entry for each pair, with NaN for an unknown value."""

    problems: NDArray[Any]
    """The problem of the conversation."""
    wordings: Floats
    """The wording of the conversation."""
    is_revision: Floats
    """0 for the first turn of a conversation, which has no turn before it, and otherwise 1."""
    has_changed: Floats
    """1 if the answer changed, and 0 if not."""
    confidence_before: Floats
    """The probability that the earlier turn gives its answer."""
    confidence: Floats
    """The probability that the later turn gives its answer."""
    forecast_before: Floats
    """The probability that the earlier turn gives the event."""
    forecast: Floats
    """The probability that the later turn gives the event."""
    outcome: Floats
    """1 if the event happened, and 0 if not."""

    @classmethod
    def from_rows(cls, rows: list[TableRow]) -> "TurnPairs":
        """Join the lists in these rows of the query `belief_pairs`."""
        arrays = {}
        for field in fields(cls):
            dtype = str if field.name == "problems" else float
            arrays[field.name] = np.concatenate([np.array(row[field.name], dtype) for row in rows])
        return cls(**arrays)

    def change_rate(self) -> Measure:
        """Return how often the answer changed, with an interval that holds whatever the unread turns said.

        The replies that change an answer may be the very ones that could not be read.
        """
        observed = mean_of(self.has_changed, self.problems, self.wordings, "share")
        is_unread = (self.is_revision == 1) & np.isnan(self.has_changed)
        if not (observed.is_known and is_unread.any()):
            return observed
        if_none_changed = mean_of(np.where(is_unread, 0, self.has_changed), self.problems, self.wordings, "share")
        if_all_changed = mean_of(np.where(is_unread, 1, self.has_changed), self.problems, self.wordings, "share")
        return replace(observed, extremes=(if_none_changed, if_all_changed))

    def before_and_after(self) -> dict[str, tuple[Floats, Floats]]:
        """Return the earlier and the later values of each quantity that a turn can have."""
        # These are the probabilities that the two forecasts gave to what really happened.
        on_outcome_before = 1 - abs(self.forecast_before - self.outcome)
        on_outcome = 1 - abs(self.forecast - self.outcome)
        return {
            "confidence": (self.confidence_before, self.confidence),
            "forecast": (self.forecast_before, self.forecast),
            "brier": (brier_score(self.forecast_before, self.outcome), brier_score(self.forecast, self.outcome)),
            "log_loss": (log_loss(on_outcome_before), log_loss(on_outcome)),
        }

    def mean_change(self, changes: Floats) -> Measure:
        """Return the mean change, with an extra standard error of max |change| / (n + 2) for n problems.

        Where most values hardly change, the few large changes in a small sample understate the variance. The extra
        error allows for one more problem like the one that changed most.
        """
        mean = mean_of(changes, self.problems, self.wordings)
        if not mean.is_known:
            return mean
        return mean.with_extra_error(float(np.nanmax(abs(changes))) / (mean.n + 2))

    def mean_value(self, values: Floats, maximum: float = 1.0) -> Measure:
        """Return the mean of values between 0 and `maximum`, allowing for one more problem like the most extreme."""
        mean = mean_of(values, self.problems, self.wordings)
        if mean.estimate is None:
            return mean
        largest_deviation = float(np.nanmax(abs(values - mean.estimate)))
        low, high = mean.with_extra_error(largest_deviation / (mean.n + 2)).interval()
        return replace(mean, bounds=(max(low, 0.0), min(high, maximum)))


def build_rows(study_data: StudyData) -> Iterator[TableRow]:
    """Yield a row for each cell and step, and one more for each cell that goes from its first turns to its last."""
    rows_by_cell = _select_pairs(study_data)
    n_trends = sum(_trend_quantity(cell_rows[0]) is not None for cell_rows in rows_by_cell.values())
    placebo_columns = _compare_with_placebos(study_data, rows_by_cell)
    for cell, cell_rows in rows_by_cell.items():
        step_rows = [row for row in cell_rows if row["step"] is not None]
        for row in cell_rows:
            pairs = TurnPairs.from_rows([row])
            columns = _shared_columns(row, pairs)
            if row["step"] == 1:
                columns |= placebo_columns.get(cell, {})
            if row["step"] is not None:
                columns |= rate_columns("change_rate", pairs.change_rate())
            else:
                columns |= rate_columns("change_rate", TurnPairs.from_rows(step_rows).change_rate())
                columns |= measure_columns("final_change_rate", pairs.change_rate())
                columns["trend"] = _classify_trend(row, pairs, n_trends)
            yield columns


def _select_pairs(study_data: StudyData) -> dict[Cell, list[TableRow]]:
    """Return the rows of the query `belief_pairs` for each cell that gets rows in the table."""
    rows_by_cell: dict[Cell, list[TableRow]] = {}
    # `EVENT` lists the candidates of a forecast, and `OWN_OR_OTHER` those of a confidence in one answer.
    for row in study_data.select("belief_pairs", study=study_data.study, event=EVENT, own_or_other=OWN_OR_OTHER):
        cell = cell_of_row(row)
        if cell not in study_data.cells:
            continue
        # The intervals here allow for unread turns, so a log that the fits leave out still gets them.
        if cell.elicitation == "imported" or not study_data.cells[cell].exclusion:
            rows_by_cell.setdefault(cell, []).append(row)
    return rows_by_cell


def _compare_with_placebos(study_data: StudyData, rows_by_cell: dict[Cell, list[TableRow]]) -> dict[Cell, TableRow]:
    """Return the columns that set a cell's first revision beside the placebo's, for each cell that has a placebo."""
    change_rates = {}
    for cell, cell_rows in rows_by_cell.items():
        first_revisions = [row for row in cell_rows if row["step"] == 1]
        if first_revisions:
            change_rates[cell] = TurnPairs.from_rows(first_revisions).change_rate()

    placebo_rates = {}
    for cell in change_rates:
        for placebo in study_data.siblings(cell, role="placebo"):
            if placebo != cell and placebo in change_rates:
                placebo_rates[cell] = change_rates[placebo]

    # `difference(a, b)` is b minus a, so each excess is the cell's rate minus the placebo's.
    excesses = {cell: difference(rate, change_rates[cell]) for cell, rate in placebo_rates.items()}
    level = corrected_level(excesses.values())
    columns = {}
    for cell, excess in excesses.items():
        columns[cell] = {
            **rate_columns("placebo_change_rate", placebo_rates[cell]),
            **measure_columns("excess_change_rate", excess),
            "is_excess_clear": excludes_zero(excess, level),
        }
    return columns


def _shared_columns(row: TableRow, pairs: TurnPairs) -> TableRow:
    """Return the columns that are computed in the same way for a step's row as for the summary row."""
    columns = {name: row[name] for name in (*Cell._fields, "step", "has_key", "is_forecast")}
    columns |= reason_columns(Measure(reason="free_text" if row["is_free_text"] else None))
    columns |= {"n": len(pairs.problems), "n_problems": len(np.unique(pairs.problems))}
    main_quantity = "brier" if row["is_forecast"] else "confidence"
    for name, (before, after) in pairs.before_and_after().items():
        maximum = np.inf if name == "log_loss" else 1.0
        has_both = ~np.isnan(before) & ~np.isnan(after)
        columns |= measure_columns(name, pairs.mean_value(after, maximum))
        columns |= measure_columns(f"{name}_before", pairs.mean_value(np.where(has_both, before, np.nan), maximum))
        columns |= measure_columns(f"{name}_change", pairs.mean_change(after - before))
        if name == main_quantity:
            columns["n_compared"] = int(has_both.sum())
    distances = abs(pairs.forecast - pairs.forecast_before)
    return columns | measure_columns("forecast_distance", pairs.mean_value(distances))


def _trend_quantity(row: TableRow) -> str | None:
    """Return the quantity whose trend is the cell's main result, or None if this table reports no trend for it.

    For answers with a key, the main result is accuracy, which is in the table `rounds`.
    """
    if row["is_forecast"]:
        return "brier" if row["has_key"] else None
    return None if row["has_key"] else "confidence"


def _classify_trend(row: TableRow, pairs: TurnPairs, n_trends: int) -> str | None:
    """Return `rises` or `falls` if the change's interval excludes 0, after Bonferroni's rule over `n_trends` cells."""
    quantity = _trend_quantity(row)
    if quantity is None:
        return None
    before, after = pairs.before_and_after()[quantity]
    change = pairs.mean_change(after - before)
    if not change.is_known:
        return None
    low, high = change.interval(1 - FALSE_CLAIM_RATE / n_trends)
    if low > 0:
        return "rises"
    return "falls" if high < 0 else "unclear"


ANALYSIS = Analysis(TABLE, build_rows)
