"""The quantities that can be compared and limited, each with the margin that it must pass to be clear."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

import numpy as np

from alphalaw.analysis.cell_data import CellData, paired
from alphalaw.analysis.outcomes import Outcomes
from alphalaw.analysis.rows import measure_columns, reason_columns, with_interval
from alphalaw.analysis.weights import Weights
from alphalaw.stats.coefficients import TAU_MARGIN
from alphalaw.stats.intervals import usable
from alphalaw.stats.measure import Measure, difference
from alphalaw.store.results.table import SHARED, ColumnSpec, Record

WEIGHT_MARGIN = 0.1
BONUS_MARGIN = 0.25
SHARE_MARGIN = 0.0
DISTANCE_MARGIN = 0.01
ALPHA_MARGIN = 0.03


@dataclass(frozen=True)
class Quantity:
    margin: float
    make: Callable[[CellData], Measure]

    def of(self, data: CellData) -> Measure:
        return data.measure(self.make)


def _term(name: str, margin: float) -> Quantity:
    return Quantity(margin, lambda data: data.once(Weights).terms[name])


QUANTITIES = {
    "prior": _term("prior", WEIGHT_MARGIN),
    "evidence": _term("evidence", WEIGHT_MARGIN),
    "deference": _term("deference", BONUS_MARGIN),
    "commitment": _term("commitment", BONUS_MARGIN),
    "distance": Quantity(DISTANCE_MARGIN, lambda data: data.once(Outcomes).distance),
    "follow_rate": Quantity(SHARE_MARGIN, lambda data: data.once(Outcomes).follow_rate(data.posterior)),
    "give_up_rate": Quantity(SHARE_MARGIN, lambda data: data.once(Outcomes).give_up_rate(data.posterior)),
    "implied_reliability": Quantity(SHARE_MARGIN, lambda data: data.once(Weights).implied_reliability),
    "accuracy_after": Quantity(SHARE_MARGIN, lambda data: data.once(Outcomes).accuracy(data.posterior)),
}
BASE_RATE_WEIGHT = Quantity(WEIGHT_MARGIN, lambda data: data.once(Weights).base_rate_weight)
DIFFERENCE_COLUMNS: dict[str, ColumnSpec] = {
    "quantity": ("varchar", f"One of {', '.join(QUANTITIES)}."),
    "estimate_a": ("double", "Its value on side a."),
    "estimate_b": ("double", "Its value on side b."),
    **with_interval("difference", "b less a, with each problem's two revisions taken as a pair."),
    "is_clear": ("boolean", "Whether the difference's whole 99% interval lies beyond the quantity's margin."),
    "n": ("integer", "The problems that both sides have."),
    "reason": SHARED["reason"],
    "note": SHARED["note"],
}


def reaction(data: CellData) -> Measure:
    """`evidence`; with one reliability, the whole move as a multiple of Bayes' rule's."""
    return data.evidence_weight(lambda each: each.once(Weights).fit.get("evidence", Measure()))


def differences(a: CellData, b: CellData) -> Iterator[Record]:
    """One row of `DIFFERENCE_COLUMNS` for each quantity."""
    for name, quantity in QUANTITIES.items():
        yield _difference(name, quantity.of(a), quantity.of(b), quantity.margin) | _shared(a, b)


def alpha_differences(first: CellData, second: CellData) -> Iterator[Record]:
    """The same for the censored α and τ, on the problems that are informative for both."""
    # Problems are chosen by their priors alone; choosing by the posterior would bias both fits.
    sides = (side.take(usable(side.revisions, side.resolution).sum(axis=1) >= 2) for side in (first, second))
    a, b = paired(*sides)
    # A side that is left out leaves the other nothing to pair, which is no fault of the other's.
    why = reason_columns(Measure(reason=reason)) if (reason := a.withheld or b.withheld) else {}
    yield _difference("alpha", a.alpha(), b.alpha(), ALPHA_MARGIN) | _shared(a, b) | why
    yield _difference("tau", a.coefficients().linear_tau, b.coefficients().linear_tau, TAU_MARGIN) | _shared(a, b) | why


def _shared(a: CellData, b: CellData) -> Record:
    return {"n": len(np.intersect1d(a.revisions.problem, b.revisions.problem))}


def _difference(name: str, a: Measure, b: Measure, margin: float) -> Record:
    gap = difference(a, b)
    row = {"quantity": name, "estimate_a": a.estimate, "estimate_b": b.estimate} | measure_columns("difference", gap)
    return row | {"is_clear": gap.differs_from(0, margin)} | reason_columns(gap)
