"""Means, clustered by problem."""

from math import sqrt
from typing import Any

import numpy as np
from numpy.typing import NDArray

from alphalaw.stats.influence import Influence, sum_by_problem
from alphalaw.stats.measure import Measure, Scale

MIN_VALUES = 2


def mean_of(
    values: NDArray[Any], problems: NDArray[Any], wordings: NDArray[Any] | None = None, scale: Scale = "any"
) -> Measure:
    """The mean of the values that are not NaN. Those of one problem are a cluster."""
    kept = ~np.isnan(values.astype(float))
    _, first = np.unique(problems[kept], return_index=True)
    counts = (round(values[kept].sum()), int(kept.sum())) if scale == "share" else None
    if (n := len(first)) < MIN_VALUES:
        return Measure(n=n, reason="too_few", counts=counts)
    mean = float(values[kept].mean())
    ids, sums = sum_by_problem(problems[kept], np.column_stack([values[kept] - mean, np.ones(kept.sum())]) / kept.sum())
    residuals, weights = sums.T
    # The jackknife, so that a problem with many rows counts for what the mean would be without it.
    pulls = residuals / (1 - weights) * sqrt((n - 1) / n)
    # Two shares of 0 and 1 have no variance, but a handful of problems must not prove that they differ.
    allowance = 1 / (1 / float(weights.max()) + 2) if scale == "share" else 0.0
    labels = np.zeros(n) if wordings is None else wordings[kept][first]
    return Measure(mean, n, None, Influence(ids, pulls, labels, n - 1, allowance), scale=scale, counts=counts)
