"""Build single rows of the table `estimates`. The caller adds the cell, the step and what the row varies."""

from alphalaw.analysis.columns import measure_columns, reason_columns
from alphalaw.analysis.data.cell_data import CellData
from alphalaw.analysis.data.missing_values import drop_nan
from alphalaw.analysis.margins import ALPHA_MARGIN
from alphalaw.stats.least_squares import per_problem_slopes
from alphalaw.stats.measure import Measure
from alphalaw.stats.two_coefficients import ESTIMATORS
from alphalaw.store.results.table import TableRow

MAIN_ESTIMATORS = (*ESTIMATORS, "per_problem")
"""The estimators of α that are reported for a part of a cell, such as one domain."""
ALL_ESTIMATORS = (*MAIN_ESTIMATORS, "per_problem_filtered")
"""The estimators that are reported for a whole cell. The last is the per-problem one with the paper's filter."""


def measure_row(quantity: str, estimator: str, measure: Measure) -> TableRow:
    """Return the row of an estimate that has an interval or a reason."""
    return {
        "quantity": quantity,
        "estimator": estimator,
        "n": measure.n,
        "r2": measure.r2,
        **measure_columns("estimate", measure, "ci"),
        **reason_columns(measure),
    }


def statistic_row(quantity: str, estimator: str | None, value: float | None, p_value: float | None = None) -> TableRow:
    """Return the row of a statistic that has no interval."""
    return {"quantity": quantity, "estimator": estimator, "estimate": value, "p_value": p_value}


def alpha_row(data: CellData, estimator: str) -> TableRow:
    """Return the row of α, with its Bayes reference and, for a mean of per-problem slopes, their SD."""
    alpha = data.alpha(estimator)
    row = measure_row("alpha", estimator, alpha)
    row["bayes_reference"] = data.bayes_reference(estimator)
    if estimator.startswith("per_problem") and alpha.estimate is not None:
        row["sd"] = drop_nan(per_problem_slopes(data.revisions, estimator)).std(ddof=1)
    return row


def change_row(change: Measure) -> TableRow:
    """Return the row of a change in the censored α, which is clear if its interval lies beyond ±`ALPHA_MARGIN`."""
    return measure_row("change", "censored", change) | {"is_clear": change.differs_from(0, ALPHA_MARGIN)}
