"""The sandwich errors of a maximum-likelihood fit (White 1982), which hold even if the model's noise is not normal.

A revision's influence on the parameters is `H⁻¹ s`. Here s is its score, the gradient of its own log-likelihood, and H
is minus the Hessian of the total. Both are found by finite differences.
"""

import numpy as np
from numpy.typing import NDArray

from alphalaw.stats.law import Floats
from alphalaw.stats.likelihood.model import Likelihood

STEP = 1e-3
MIN_INFORMATION = 1e-2
"""If the log-likelihood curves less than this in some direction, it counts as flat there."""


def revision_influences(model: Likelihood, counts: NDArray[np.intp], best: Floats, limits: Floats) -> Floats | None:
    """Return (informative revisions, p) each one's influence on the coefficients, or None if there is no clear maximum.

    Args:
        model: The likelihood.
        counts: How often each of its informative revisions occurs in the data.
        best: The parameters at the maximum.
        limits: (parameters, 2) the range in which each was searched for.
    """
    # A parameter that ended at its limit is held fixed.
    room_for_steps = 5 * STEP
    is_inside = (best > limits[:, 0] + room_for_steps) & (best < limits[:, 1] - room_for_steps)
    nudges = STEP * np.eye(len(best))[is_inside]
    after_step_up = model(best + nudges)
    after_step_down = model(best - nudges)
    scores = (after_step_up - after_step_down) / (2 * STEP)

    maximum = model(best[None])[0] @ counts
    own_curvatures = (after_step_up + after_step_down) @ counts - 2 * maximum
    curvatures = np.diag(own_curvatures)
    for index in range(1, len(nudges)):
        # Stepping in two parameters at once gives both of their own curvatures, and twice their joint one.
        pair_nudges = nudges[index] + nudges[:index]
        pair_curvatures = (model(best + pair_nudges) + model(best - pair_nudges)) @ counts - 2 * maximum
        joint_curvatures = (pair_curvatures - own_curvatures[index] - own_curvatures[:index]) / 2
        curvatures[index, :index] = curvatures[:index, index] = joint_curvatures
    information = -curvatures / STEP**2

    # The parameters after the coefficients describe the noise, and the data may say nothing about some of them.
    # Those are held fixed too, starting from the last.
    for n_free in range(len(nudges), model.n_terms - 1, -1):
        free_information = information[:n_free, :n_free]
        if np.linalg.eigvalsh(free_information)[0] > MIN_INFORMATION:
            influences = np.linalg.solve(free_information, scores[:n_free])
            return np.asarray(influences[: model.n_terms].T)
    return None


def effective_count(influences: Floats) -> float:
    """Return how many problems a variance really rests on: Kish's effective sample size of the squared influences.

    Where most posteriors are extreme, a dozen problems out of hundreds decide the estimate. Its standard error is then
    as unsure as that of a dozen values, and Student's t must allow for that.
    """
    squares = influences**2
    if not squares.any():
        return len(influences)
    shares = squares / squares.sum()
    return float(1 / (shares @ shares))
