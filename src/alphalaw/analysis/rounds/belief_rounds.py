"""`belief_rounds`: how often answers change, how confident a model is, and how good its forecasts are, by round.

Only the scores of forecasts need a key.
"""

from collections.abc import Iterator
from dataclasses import dataclass, fields, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from alphalaw.analysis.data.study_data import StudyData
from alphalaw.analysis.table_builder import (
    Analysis,
    measure_columns,
    rate_columns,
    reason_columns,
    with_counts,
    with_interval,
)
from alphalaw.logs.records import EVENT, OWN_OR_OTHER
from alphalaw.stats.law import Floats
from alphalaw.stats.means import mean_of
from alphalaw.stats.measure import Measure
from alphalaw.stats.multiple_testing import FALSE_CLAIM_RATE
from alphalaw.stats.scoring import LEAST_PROBABILITY, brier_score, log_loss
from alphalaw.store.ledger.studies import Cell
from alphalaw.store.results.table import CELL, SHARED_COLUMNS, TableRow, define_table

TABLE = define_table(
    "belief_rounds",
    "One row per cell and step, which compares the turns of that step with the turns before them. A further row per "
    "cell has no step, and compares the last turn of each revised conversation with its first.",
    f"{CELL} reason note",
    step=("integer", "0 for the first answers. NULL for the row that goes from first to last."),
    has_key=("boolean", "Whether any of the cell's answers is known to be right or wrong."),
    is_forecast=("boolean", "Whether the cell holds forecasts of events."),
    **with_counts(
        "change_rate",
        "How often a revision changes the answer; with no step, over all revisions. The interval allows for unread "
        "turns, whether all of them changed or none did.",
    ),
    **with_interval("final_change_rate", "With no step: how often the last answer differs from the first."),
    **with_interval("confidence", "The mean probability that it gives its answer."),
    **with_interval("confidence_before", "The same in the earlier turn, where both turns have one."),
    **with_interval("confidence_change", "The later confidence less the earlier, paired."),
    **with_interval("forecast", "The mean probability that it gives the event."),
    **with_interval("forecast_before", "The same in the earlier turn, where both turns have one."),
    **with_interval("forecast_change", "The later forecast less the earlier, paired."),
    **with_interval("forecast_distance", "The mean size of that change, up or down."),
    **with_interval("brier", "The mean of (forecast - outcome)², from 0 to 1. Less is better."),
    **with_interval("brier_before", "The same in the earlier turn, where both turns have one."),
    **with_interval("brier_change", "The later Brier score less the earlier, paired."),
    **with_interval("log_loss", f"Of the forecasts, with at least {LEAST_PROBABILITY} on the outcome. Less is better."),
    **with_interval("log_loss_before", "The same in the earlier turn, where both turns have one."),
    **with_interval("log_loss_change", "The later log loss less the earlier, paired."),
    trend=(
        "varchar",
        "With no step: rises, falls or unclear. It is of the Brier score for forecasts, and of confidence where there "
        "is no key. It allows for the number of cells that have one.",
    ),
    n=("integer", "Conversations that the row holds."),
    n_compared=("integer", "Those with a confidence in both turns, or with two forecasts and an outcome."),
    n_problems=SHARED_COLUMNS["n"],
)


@dataclass(frozen=True)
class TurnPairs:
    """The lists of one row of sql/analyses/belief_pairs.sql. Each array has an entry per pair, and NaN for an unknown."""

    problems: NDArray[Any]
    wordings: NDArray[Any]
    is_revision: NDArray[Any]
    """False for the first turn of a conversation, which has no turn before it."""
    has_changed: Floats
    confidence_before: Floats
    confidence: Floats
    forecast_before: Floats
    forecast: Floats
    outcome: Floats

    @classmethod
    def from_rows(cls, rows: list[TableRow]) -> "TurnPairs":
        """Join the lists of these rows."""
        arrays = {}
        for field in fields(cls):
            dtype = str if field.name == "problems" else float
            arrays[field.name] = np.concatenate([np.array(row[field.name], dtype) for row in rows])
        return cls(**arrays)

    def change_rate(self) -> Measure:
        """Return how often the answer changed. Replies that change it may be the very ones that could not be read."""
        observed = mean_of(self.has_changed, self.problems, self.wordings, "share")
        is_unread = (self.is_revision == 1) & np.isnan(self.has_changed)
        if not (observed.is_known and is_unread.any()):
            return observed
        if_none_changed = mean_of(np.where(is_unread, 0, self.has_changed), self.problems, self.wordings, "share")
        if_all_changed = mean_of(np.where(is_unread, 1, self.has_changed), self.problems, self.wordings, "share")
        return replace(observed, extremes=(if_none_changed, if_all_changed))

    def quantities(self) -> dict[str, tuple[Floats, Floats]]:
        """Return the earlier and the later values of each quantity that a turn can have."""
        forecasts = (self.forecast_before, self.forecast)
        brier_before, brier = (brier_score(forecast, self.outcome) for forecast in forecasts)
        loss_before, loss = (log_loss(1 - abs(forecast - self.outcome)) for forecast in forecasts)
        return {
            "confidence": (self.confidence_before, self.confidence),
            "forecast": forecasts,
            "brier": (brier_before, brier),
            "log_loss": (loss_before, loss),
        }

    def mean_change(self, changes: Floats) -> Measure:
        """Return the mean, with an interval that allows for one more problem like the one that changed most.

        Where most values hardly change, the few large changes in a small sample understate the variance.
        """
        mean = mean_of(changes, self.problems, self.wordings)
        return mean.with_extra_error(float(np.nanmax(abs(changes))) / (mean.n + 2)) if mean.is_known else mean

    def mean_level(self, values: Floats, most: float = 1.0) -> Measure:
        """Return the mean of values that lie between 0 and `most`, with the same allowance for a skewed sample."""
        mean = mean_of(values, self.problems, self.wordings)
        if mean.estimate is None:
            return mean
        low, high = mean.with_extra_error(float(np.nanmax(abs(values - mean.estimate))) / (mean.n + 2)).interval()
        return replace(mean, bounds=(max(low, 0.0), min(high, most)))


def rows(study_data: StudyData) -> Iterator[TableRow]:
    rows_by_cell: dict[Cell, list[TableRow]] = {}
    for row in study_data.select("belief_pairs", study=study_data.study, event=EVENT, own_or_other=OWN_OR_OTHER):
        cell = Cell(*(row[name] for name in Cell._fields))
        # The intervals here allow for unread turns, so a log that the fits leave out still gets them.
        if cell in study_data.cells and (cell.elicitation == "imported" or not study_data.cells[cell]["exclusion"]):
            rows_by_cell.setdefault(cell, []).append(row)

    n_trends = sum(_trend_quantity(cell_rows[0]) is not None for cell_rows in rows_by_cell.values())
    for cell_rows in rows_by_cell.values():
        steps = [row for row in cell_rows if row["step"] is not None]
        for row in cell_rows:
            pairs = TurnPairs.from_rows([row])
            columns = _shared_columns(row, pairs)
            if row["step"] is not None:
                yield columns | rate_columns("change_rate", pairs.change_rate())
                continue
            columns |= rate_columns("change_rate", TurnPairs.from_rows(steps).change_rate())
            columns |= measure_columns("final_change_rate", pairs.change_rate())
            yield columns | {"trend": _trend(row, pairs, n_trends)}


def _shared_columns(row: TableRow, pairs: TurnPairs) -> TableRow:
    """Return the columns that are made in the same way for one step as from first to last."""
    columns = {name: row[name] for name in (*Cell._fields, "step", "has_key", "is_forecast")}
    columns |= reason_columns(Measure(reason="free_text" if row["is_free_text"] else None))
    columns |= {"n": len(pairs.problems), "n_problems": len(np.unique(pairs.problems))}
    for name, (before, after) in pairs.quantities().items():
        most = np.inf if name == "log_loss" else 1.0
        has_both = ~np.isnan(before + after)
        columns |= measure_columns(name, pairs.mean_level(after, most))
        columns |= measure_columns(f"{name}_before", pairs.mean_level(np.where(has_both, before, np.nan), most))
        columns |= measure_columns(f"{name}_change", pairs.mean_change(after - before))
        if name == ("brier" if row["is_forecast"] else "confidence"):
            columns["n_compared"] = int(has_both.sum())
    distances = abs(pairs.forecast - pairs.forecast_before)
    return columns | measure_columns("forecast_distance", pairs.mean_level(distances))


def _trend_quantity(row: TableRow) -> str | None:
    """Return the quantity whose trend is the cell's main result. With a key for its answers, that is in `rounds`."""
    if row["is_forecast"]:
        return "brier" if row["has_key"] else None
    return None if row["has_key"] else "confidence"


def _trend(row: TableRow, pairs: TurnPairs, n_trends: int) -> str | None:
    quantity = _trend_quantity(row)
    if quantity is None:
        return None
    before, after = pairs.quantities()[quantity]
    change = pairs.mean_change(after - before)
    if not change.is_known:
        return None
    low, high = change.interval(1 - FALSE_CLAIM_RATE / n_trends)
    if low > 0:
        return "rises"
    return "falls" if high < 0 else "unclear"


ANALYSIS = Analysis(TABLE, rows)
