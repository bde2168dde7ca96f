"""How far each problem moves an estimate."""

from dataclasses import dataclass
from math import sqrt
from typing import Any

import numpy as np
from numpy.typing import NDArray

from alphalaw.stats.law import Floats

MIN_WORDINGS = 5
"""With fewer, the spread between wordings cannot be told, and an interval holds only for those used."""


@dataclass(frozen=True)
class Influence:
    """How far each problem moves an estimate. The sum of the squares is its variance."""

    problems: NDArray[Any]
    """(m,) sorted."""
    values: Floats
    """(m,)."""
    wordings: NDArray[Any]
    """(m,) the wording of each problem."""
    degrees: float
    """Of freedom, for an interval by problem."""
    allowance: float = 0.0
    """A standard error that the problems do not show, such as that of reading rounded values."""

    @property
    def n_wordings(self) -> int:
        return len(np.unique(self.wordings))

    @property
    def variance(self) -> float:
        return float(self.values @ self.values)

    @property
    def total_variance(self) -> float:
        return self.variance + self.allowance**2

    @property
    def variance_by_wording(self) -> float:
        sums, m = sum_by_problem(self.wordings, self.values)[1], len(self.values)
        return float(sums @ sums) * len(sums) / (len(sums) - 1) * (m - 1) / m

    def half_width(self, level: float, *, by_wording: bool = True) -> float:
        """Clustered by wording with t on W - 1, and never narrower than by problem."""
        clusterings = [(self.variance, self.degrees)]
        if by_wording and self.n_wordings >= MIN_WORDINGS:
            clusterings.append((self.variance_by_wording, self.n_wordings - 1))
        return max(t_quantile(level, degrees) * sqrt(variance + self.allowance**2) for variance, degrees in clusterings)


def sum_by_problem(problem: NDArray[Any], values: Floats) -> tuple[NDArray[Any], Floats]:
    """Add up the rows of `values` that belong to one problem."""
    problems, position = np.unique(problem, return_inverse=True)
    sums = np.zeros((len(problems), *values.shape[1:]))
    np.add.at(sums, position, values)
    return problems, sums


def t_quantile(level: float, degrees: float) -> float:
    """What a standard error is multiplied by for a two-sided interval."""
    # scipy loads here, so that importing the library stays quick.
    from scipy.special import stdtrit

    return float(stdtrit(min(max(degrees, 1), 1e9), (1 + level) / 2))
