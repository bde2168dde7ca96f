"""Lay out a measure as the columns of a result table.

The functions come in pairs. An analysis calls `declare_measure` or `declare_rate` where it defines its table, and
`measure_columns` or `rate_columns` to fill those columns in a row.
"""

from math import isfinite

from alphalaw.stats.measure import Measure
from alphalaw.store.ledger.studies import Cell
from alphalaw.store.results.table import ColumnSpec, TableRow


def declare_measure(name: str, comment: str) -> dict[str, ColumnSpec]:
    """Declare the columns `name`, `name_low` and `name_high`, for an estimate and its interval."""
    return {
        name: ("double", comment),
        f"{name}_low": ("double", f"The lower end of the 95% interval of {name}."),
        f"{name}_high": ("double", f"The upper end of the 95% interval of {name}."),
    }


def measure_columns(name: str, measure: Measure, interval_prefix: str | None = None) -> TableRow:
    """Return the estimate as the column `name`, and its interval as `name_low` and `name_high`.

    With `interval_prefix="ci"`, the interval goes in `ci_low` and `ci_high` instead.
    """
    prefix = interval_prefix or name
    return {name: measure.estimate, f"{prefix}_low": measure.ci_low, f"{prefix}_high": measure.ci_high}


def declare_rate(name: str, comment: str) -> dict[str, ColumnSpec]:
    """Declare the columns of `declare_measure`, and `name_count` and `name_total` for the counts behind a rate."""
    return declare_measure(name, comment) | {
        f"{name}_count": ("integer", f"The number of times that it happened, which is the numerator of {name}."),
        f"{name}_total": (
            "integer",
            f"The number of times that it could have happened, which is the denominator of {name}.",
        ),
    }


def rate_columns(name: str, measure: Measure) -> TableRow:
    """Return a measure's three columns and, if it has counts, `name_count` and `name_total`."""
    columns = measure_columns(name, measure)
    if measure.counts:
        columns[f"{name}_count"], columns[f"{name}_total"] = measure.counts
    return columns


def reason_columns(measure: Measure) -> TableRow:
    """Return why a measure is missing or needs care: as a code in `reason`, and as text in `note`."""
    first_warning = measure.warnings[0] if measure.warnings else None
    return {"reason": measure.reason or first_warning, "note": measure.note}


def key_without_condition(cell: Cell) -> TableRow:
    """Return the columns `study`, `model`, `dataset` and `elicitation` of a cell."""
    return {name: value for name, value in cell._asdict().items() if name != "condition"}


def finite_or_none(interval_end: float) -> float | None:
    """Return one end of an interval, or None if the interval is open on that side."""
    return interval_end if isfinite(interval_end) else None
