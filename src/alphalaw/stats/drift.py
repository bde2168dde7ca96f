"""Drift: whether a belief predicts its own next move along a chain of thought.

A Bayesian's probabilities are a martingale: whatever it believes now, its expected next move is zero. So we regress the
move `p[t + 1] - p[t]` on the belief `p[t] - 1 / K`, over all candidates and cuts. The slope is 0 for any Bayesian,
above 0 for a model that digs in, and below 0 for one that forgets.

Noise in reading `p[t]` enters the belief and the move with opposite signs, so least squares would find that every model
forgets. We therefore use the reading before, `z = p[t - 1] - 1 / K`, as an instrumental variable:

    drift = Σ z (p[t + 1] - p[t]) / Σ z (p[t] - 1 / K)

That is right if the noise of neighbouring readings is independent. benchmarks/drift.py measures its errors.
"""

from collections.abc import Sequence
from math import sqrt
from typing import Any

import numpy as np
from numpy.typing import NDArray

from alphalaw.stats.influence import Influence, sum_by_problem
from alphalaw.stats.law import Floats
from alphalaw.stats.measure import Measure

MIN_PROBLEMS = 20
"""With fewer, the interval is too narrow, because a few traces with large moves decide the slope."""
MIN_INSTRUMENT_T = sqrt(10)
"""The usual rule of thumb for an instrument that is strong enough: a first-stage F of 10."""


def estimate_drift(paths: Sequence[Floats], problems: NDArray[Any], wordings: NDArray[Any]) -> Measure:
    """Return the drift, with a jackknife interval that is clustered by problem.

    Args:
        paths: For each of n traces, its (T, K) separate readings in order. T and K may differ between traces. A row of
            NaN is a cut that could not be read.
        problems: (n,) the problem of each trace.
        wordings: (n,) the wording of each trace.
    """
    sums_by_trace = np.array([_sum_products(path) for path in paths]).reshape(-1, 3)
    n_moves = sums_by_trace[:, 2]
    is_usable = n_moves > 0
    problem_ids, sums = sum_by_problem(problems[is_usable], sums_by_trace[is_usable])
    n_problems = len(problem_ids)
    if n_problems < MIN_PROBLEMS:
        return Measure(n=n_problems, reason="too_few")

    # For each problem, its part of the formula's numerator (z × move) and of its denominator (z × belief).
    moves, beliefs, _ = sums.T
    standard_error_of_beliefs = beliefs.std(ddof=1) / sqrt(n_problems)
    if beliefs.mean() <= MIN_INSTRUMENT_T * standard_error_of_beliefs:
        return Measure(n=n_problems, reason="unrelated_readings")

    drift = float(moves.sum() / beliefs.sum())
    without_each_problem = (moves.sum() - moves) / (beliefs.sum() - beliefs)
    influences = (drift - without_each_problem) * sqrt((n_problems - 1) / n_problems)
    _, first_traces = np.unique(problems[is_usable], return_index=True)
    influence = Influence(problem_ids, influences, wordings[is_usable][first_traces], degrees=n_problems - 1)
    return Measure(drift, n_problems, influence=influence)


def _sum_products(path: Floats) -> tuple[float, float, int]:
    """Return one trace's `Σ z × move` and `Σ z × belief` (see the module's formula), and its number of moves."""
    centred = path - 1 / path.shape[1]
    instrument = centred[:-2]
    belief = centred[1:-1]
    move = centred[2:] - belief
    is_read = ~np.isnan(instrument + move).any(axis=1)
    return float((instrument * move)[is_read].sum()), float((instrument * belief)[is_read].sum()), int(is_read.sum())
