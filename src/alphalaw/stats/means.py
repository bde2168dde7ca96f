"""Means and shares as measures, with intervals that are clustered by problem. Accuracy and flip rates use this."""

from math import sqrt
from typing import Any

import numpy as np
from numpy.typing import NDArray

from alphalaw.stats.influence import Influence, sum_by_problem
from alphalaw.stats.measure import Measure, Scale

MIN_PROBLEMS = 2
"""The fewest problems that give a mean an interval."""


def mean_of(
    values: NDArray[Any], problems: NDArray[Any], wordings: NDArray[Any] | None = None, scale: Scale = "any"
) -> Measure:
    """Return the mean of the values that are not NaN.

    The variance is the jackknife's over the m problems: `(m - 1) / m × Σ (mean without the problem - mean)²`. So a
    problem with many values counts for as much as the mean would change without it.

    Args:
        values: (n,) numbers, or booleans for a share.
        problems: (n,) the problem of each value.
        wordings: (n,) the wording of each value, if the interval should also hold for wordings that were not tried.
        scale: What kind of number the mean is.
    """
    is_known = ~np.isnan(values.astype(float))
    known_values = values[is_known]
    n_values = len(known_values)
    _, first_rows = np.unique(problems[is_known], return_index=True)
    n_problems = len(first_rows)
    counts = (round(known_values.sum()), n_values) if scale == "share" else None
    if n_problems < MIN_PROBLEMS:
        return Measure(n=n_problems, reason="too_few", counts=counts)

    mean = float(known_values.mean())
    residuals_and_weights = np.column_stack([known_values - mean, np.ones(n_values)]) / n_values
    problem_ids, sums = sum_by_problem(problems[is_known], residuals_and_weights)
    residuals, weights = sums.T
    shifts_if_left_out = residuals / (1 - weights)
    influences = shifts_if_left_out * sqrt((n_problems - 1) / n_problems)

    # Shares of 0 and of 1 have no variance, but a handful of problems must not prove that they differ.
    # With m problems of equal weight, this allowance is 1 / (m + 2).
    allowance = 1 / (1 / float(weights.max()) + 2) if scale == "share" else 0.0
    problem_wordings = np.zeros(n_problems) if wordings is None else wordings[is_known][first_rows]
    influence = Influence(problem_ids, influences, problem_wordings, n_problems - 1, allowance)
    return Measure(mean, n_problems, influence=influence, scale=scale, counts=counts)
