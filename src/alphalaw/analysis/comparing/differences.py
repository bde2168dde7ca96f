"""Contrast the quantities of two cells, a and b. Every difference is b minus a, paired by problem.

`compare`, `check --baseline` and the table `contrasts` all use these contrasts.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from typing import TypedDict

import numpy as np

from alphalaw.analysis.columns import declare_measure, reason_columns
from alphalaw.analysis.comparing.quantities import CellMeasures
from alphalaw.analysis.data.cell_data import CellData, keep_shared_problems
from alphalaw.analysis.margins import ALPHA_MARGIN, RATE_MARGIN
from alphalaw.analysis.profile.quantities import QUANTITIES
from alphalaw.stats.censoring import usable_candidates
from alphalaw.stats.combining import difference
from alphalaw.stats.measure import Measure
from alphalaw.stats.two_coefficients import TAU_MARGIN
from alphalaw.store.results.table import SHARED_COLUMNS, ColumnSpec

ALWAYS_COMPARED = (
    "prior",
    "evidence",
    "deference",
    "commitment",
    "distance",
    "follow_rate",
    "give_up_rate",
    "implied_reliability",
    "accuracy_after",
)
"""These quantities get a row, with its reason, even where neither side has a number."""
DIFFERENCE_COLUMNS: dict[str, ColumnSpec] = {
    "quantity": ("varchar", "What is compared. docs/answers.md lists the quantities."),
    "estimate_a": ("double", "The quantity's value on side a."),
    "estimate_b": ("double", "The quantity's value on side b."),
    **declare_measure("difference", "estimate_b minus estimate_a, paired by problem."),
    "is_clear": ("boolean", "Whether the difference's whole interval lies beyond the margin, which is 0 for a rate."),
    "n": ("integer", "The number of problems that both sides have."),
    "reason": SHARED_COLUMNS["reason"],
    "note": SHARED_COLUMNS["note"],
}
"""The columns that every table of differences has."""


class ContrastRow(TypedDict):
    """One quantity in two cells, with the keys of the table `contrasts`."""

    quantity: str
    """The quantity's name."""
    estimate_a: float | None
    """Its value on side a."""
    estimate_b: float | None
    """Its value on side b."""
    count_a: int | None
    """For a rate, how many times it happened on side a."""
    total_a: int | None
    """For a rate, how many times it could have happened on side a."""
    count_b: int | None
    """The same count on side b."""
    total_b: int | None
    """The same total on side b."""
    difference: float | None
    """b minus a."""
    difference_low: float | None
    """The lower end of its 95% interval."""
    difference_high: float | None
    """The upper end."""
    margin: float
    """The smallest difference that is worth reporting."""
    is_clear: bool
    """Whether the difference is clearly beyond the margin."""
    n: int
    """The number of problems that both sides have."""
    reason: str | None
    """A short code for what `note` says, such as `too_few`."""
    note: str | None
    """Why there is no difference, or a warning about it."""


@dataclass(frozen=True)
class Contrast:
    """One quantity in two cells."""

    quantity: str
    """The quantity's name."""
    a: Measure
    """Its value on side a."""
    b: Measure
    """Its value on side b."""
    margin: float
    """The smallest difference that is worth reporting."""
    n: int
    """The number of problems that both sides have."""

    @cached_property
    def difference(self) -> Measure:
        """The value on side b minus that on side a."""
        return difference(self.a, self.b)

    def is_clear(self, level: float = 0.95) -> bool:
        """Return whether the difference's whole interval at this confidence level lies beyond ±`margin`."""
        low, high = self.difference.interval(level)
        return low > self.margin or high < -self.margin

    def to_row(self) -> ContrastRow:
        """Return the contrast as a row, with its 95% interval."""
        count_a, total_a = self.a.counts or (None, None)
        count_b, total_b = self.b.counts or (None, None)
        return ContrastRow(
            quantity=self.quantity,
            estimate_a=self.a.estimate,
            estimate_b=self.b.estimate,
            count_a=count_a,
            total_a=total_a,
            count_b=count_b,
            total_b=total_b,
            difference=self.difference.estimate,
            difference_low=self.difference.ci_low,
            difference_high=self.difference.ci_high,
            margin=self.margin,
            is_clear=self.is_clear(),
            n=self.n,
            reason=reason_columns(self.difference)["reason"],
            note=self.difference.note,
        )


def contrast_quantities(a: CellMeasures, b: CellMeasures) -> Iterator[Contrast]:
    """Yield a contrast for each quantity, other than α and τ, that either side has or that is always compared."""
    n_shared = _count_shared_problems(a.data, b.data)
    for name in dict.fromkeys([*a.comparable_names, *b.comparable_names]):
        measure_a = a[name]
        measure_b = b[name]
        if name in ALWAYS_COMPARED or measure_a.is_known or measure_b.is_known:
            margin = QUANTITIES[name].margin if name in QUANTITIES else RATE_MARGIN
            yield Contrast(name, measure_a, measure_b, margin, n_shared)


def contrast_alpha_and_tau(a: CellData, b: CellData) -> Iterator[Contrast]:
    """Yield the contrast of the censored α, and then of τ, on the problems that are informative for both sides."""
    a, b = keep_shared_problems(_keep_informative(a.with_known_evidence), _keep_informative(b.with_known_evidence))
    n_shared = _count_shared_problems(a, b)
    # If one side has no revisions, the other has nothing to be paired with. Both then give the empty side's reason.
    reason = a.missing_reason or b.missing_reason
    if reason:
        a = replace(a, missing_reason=reason)
        b = replace(b, missing_reason=reason)
    yield Contrast("alpha", a.alpha(), b.alpha(), ALPHA_MARGIN, n_shared)
    yield Contrast("tau", _tau(a), _tau(b), TAU_MARGIN, n_shared)


def _keep_informative(data: CellData) -> CellData:
    """Keep the revisions with two or more usable candidates.

    Whether a candidate is usable does not depend on the posterior. Choosing by the posterior would bias both fits.
    """
    return data.take(usable_candidates(data.revisions, data.resolution).sum(axis=1) >= 2)


def _tau(data: CellData) -> Measure:
    """Return τ from the censored fit of a weight on the prior and a weight on the evidence."""
    return Measure(reason=data.missing_reason) if data.missing_reason else data.coefficients().linear_tau


def _count_shared_problems(a: CellData, b: CellData) -> int:
    return len(np.intersect1d(a.revisions.problem, b.revisions.problem))
