"""Bounds by profile likelihood, for posteriors too extreme for the curvature at the maximum to mean anything."""

from dataclasses import replace
from math import inf, sqrt
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.optimize import minimize

from alphalaw.stats.influence import MIN_WORDINGS, sum_by_problem, t_quantile
from alphalaw.stats.law import Floats
from alphalaw.stats.likelihood import Likelihood
from alphalaw.stats.measure import CAUTIOUS_LEVEL

FARTHEST = 12.0
"""In log-odds, for a term of unit size. No written probability can show more, so a bound beyond it is none."""
SEARCH_LIMIT = 100.0
NOISE_BOUNDS = (0.2, 5.0)
"""A few bounded values can be fitted with no noise at all, which would make the bounds too tight."""
FIXED_SPREADS = (0.0, 0.5)
"""κ and ρ, which such data cannot tell."""
STEP = 1e-6
FIRST_STEP = 0.5
TOLERANCE = 0.1


def profile_bounds(model: Likelihood, wordings: NDArray[Any]) -> tuple[Floats, Floats]:
    """The (p,) coefficients, and (p, 2) how far each can go while the others adapt and the data stay plausible.

    `wordings` has one entry for each informative revision. An end that the data do not set is infinite.
    """
    size = np.sqrt((model.predictors[model.intervals.present] ** 2).mean(axis=0))
    scaled = replace(model, predictors=model.predictors / size, prior_loading=model.prior_loading / size)
    p = len(size)
    nudges = np.vstack([np.zeros(p + 1), STEP * np.eye(p + 1)])

    def nudged(parameters: Floats) -> Floats:
        return scaled(np.column_stack([parameters + nudges, np.tile(FIXED_SPREADS, (len(nudges), 1))]))

    def cost(parameters: Floats) -> tuple[float, Floats]:
        totals = -nudged(parameters).sum(axis=1)
        return totals[0], (totals[1:] - totals[0]) / STEP

    def cheapest(start: Floats, fixed: int | None = None) -> tuple[Floats, float]:
        box = np.array([(-SEARCH_LIMIT, SEARCH_LIMIT)] * p + [NOISE_BOUNDS])
        if fixed is not None:
            box[fixed] = start[fixed]
        # Only a flat slope ends the search. Along a ridge, one step can gain almost nothing far from the top.
        found = minimize(cost, start, jac=True, method="L-BFGS-B", bounds=box, options={"ftol": 0, "gtol": 0.03})
        return found.x, float(found.fun)

    best, lowest = cheapest(np.array([*np.zeros(p), 1.0]))
    at_best = nudged(best)
    allowed = _allowed_fall((at_best[1:-1] - at_best[0]).T / STEP, wordings)

    def end(index: int, side: int) -> float:
        """Step outward until the fall is too large, then close in. The fall's root is nearly linear in the step."""
        inside, inside_fall, outside, outside_fall, step = best, 0.0, None, inf, FIRST_STEP
        while outside is None or min(1 - inside_fall, outside_fall - 1) > TOLERANCE:
            if side * inside[index] > FARTHEST:
                return side * inf
            if outside is None:
                start, step = inside + side * step * np.eye(p + 1)[index], step * 3
            elif abs(outside[index] - inside[index]) < FIRST_STEP * TOLERANCE:
                break
            else:
                start = inside + np.clip((1 - inside_fall) / (outside_fall - inside_fall), 0.1, 0.9) * (
                    outside - inside
                )
            point, value = cheapest(start, index)
            if (fall := sqrt(max(value - lowest, 0) / allowed)) < 1:
                inside, inside_fall = point, fall
            else:
                outside, outside_fall = point, fall
        found = float(np.interp(1, [inside_fall, outside_fall], [inside[index], outside[index]]))
        return found if abs(found) <= FARTHEST else side * inf

    ends = np.array([[end(index, side) for side in (-1, 1)] for index in range(p)])
    return best[:p] / size, ends / size[:, None]


def _allowed_fall(scores: Floats, wordings: NDArray[Any]) -> float:
    """How far the log-likelihood may fall at `CAUTIOUS_LEVEL`; further where a wording's problems pull alike."""
    sums = sum_by_problem(wordings, scores - scores.mean(axis=0))[1]
    if len(sums) < MIN_WORDINGS:
        return t_quantile(CAUTIOUS_LEVEL, len(scores) - scores.shape[1]) ** 2 / 2
    design_effect = max(1.0, float((sums**2).sum() / max((scores**2).sum(), 1e-12)))
    return design_effect * t_quantile(CAUTIOUS_LEVEL, len(sums) - 1) ** 2 / 2
