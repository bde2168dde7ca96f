"""How far each problem moves an estimate. Nearly every interval in alphalaw is made from this.

To first order, an estimate's error is a sum of one term for each problem: that problem's *influence*. Problems are
independent, so the variance is the sum of the squared influences. This is the sandwich estimator, clustered by problem
(Liang and Zeger 1986). Keeping the influences, and not only a standard error, lets us pair two estimates by problem
later, or cluster them by wording.
"""

from dataclasses import dataclass
from math import sqrt
from typing import Any

import numpy as np
from numpy.typing import NDArray

from alphalaw.stats.law import Floats

MIN_WORDINGS = 5
"""With fewer, the spread between wordings cannot be estimated, and an interval holds only for the wordings used."""


@dataclass(frozen=True)
class Influence:
    """The influence of each of m problems on one estimate."""

    problems: NDArray[Any]
    """(m,) the problems, sorted."""
    values: Floats
    """(m,) the influence of each."""
    wordings: NDArray[Any]
    """(m,) the wording of each."""
    degrees: float
    """The degrees of freedom of Student's t, for an interval that is clustered by problem."""
    allowance: float = 0.0
    """A further standard error that the problems do not show, such as the one from reading rounded values."""

    @property
    def n_wordings(self) -> int:
        """The number of different wordings."""
        return len(np.unique(self.wordings))

    @property
    def variance(self) -> float:
        """The estimate's variance, clustered by problem and without the allowance."""
        return float(self.values @ self.values)

    @property
    def total_variance(self) -> float:
        """The estimate's variance, clustered by problem and with the allowance."""
        return self.variance + self.allowance**2

    @property
    def variance_by_wording(self) -> float:
        """The estimate's variance, clustered by wording and without the allowance."""
        _, sums = sum_by_problem(self.wordings, self.values)
        n_wordings = len(sums)
        n_problems = len(self.values)
        # The values hold the small-sample correction m / (m - 1) for problems. Swap it for the one for wordings.
        return float(sums @ sums) * n_wordings / (n_wordings - 1) * (n_problems - 1) / n_problems

    def half_width(self, level: float, *, by_wording: bool = True) -> float:
        """Return half the width of the interval at this confidence level, by Student's t.

        With `by_wording` and enough wordings, the interval is clustered by wording wherever that makes it wider.
        """
        half_width = t_quantile(level, self.degrees) * sqrt(self.total_variance)
        if not by_wording or self.n_wordings < MIN_WORDINGS:
            return half_width
        standard_error = sqrt(self.variance_by_wording + self.allowance**2)
        return max(half_width, t_quantile(level, self.n_wordings - 1) * standard_error)


def sum_by_problem(labels: NDArray[Any], values: Floats) -> tuple[NDArray[Any], Floats]:
    """Add up the rows of `values` that have the same label, such as a problem. Return the sorted labels and sums."""
    distinct_labels, position = np.unique(labels, return_inverse=True)
    sums = np.zeros((len(distinct_labels), *values.shape[1:]))
    np.add.at(sums, position, values)
    return distinct_labels, sums


def t_quantile(level: float, degrees: float) -> float:
    """Return what a standard error is multiplied by for a two-sided interval. Infinite `degrees` give the normal's."""
    from scipy.special import stdtrit

    finite_degrees = min(max(degrees, 1), 1e9)
    return float(stdtrit(finite_degrees, (1 + level) / 2))
