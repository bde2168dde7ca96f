"""Bounds on the coefficients by profile likelihood. `regress` falls back on these when most posteriors are extreme.

Such data may say only that a coefficient is above some value, and the curvature at the maximum then means nothing. So
we move one coefficient away from its best value and refit the others. Its bound is where the log-likelihood has fallen
by `t² / 2`, with t the quantile of Student's distribution at `CAUTIOUS_LEVEL`, which is 99%.

"Profile" is the statistical term here, and not alphalaw's profile of a model.
"""

from dataclasses import dataclass, replace
from math import inf, sqrt
from typing import Any

import numpy as np
from numpy.typing import NDArray

from alphalaw.stats.influence import MIN_WORDINGS, sum_by_problem, t_quantile
from alphalaw.stats.law import Floats
from alphalaw.stats.likelihood.model import Likelihood
from alphalaw.stats.measure import CAUTIOUS_LEVEL

MAX_BOUND = 12.0
"""In log-odds, for a term of unit size. No written probability can show more, so a bound beyond this is no bound."""
COEFFICIENT_LIMITS = (-100.0, 100.0)
NOISE_SD_LIMITS = (0.2, 5.0)
"""A few two-sided values can be fitted with no noise at all, which would make the bounds too tight."""
FIXED_PARAMETERS = (0.0, 0.5)
"""The model's `slope_sd` and `rounding_share`, which are held fixed because such data say nothing about them."""
GRADIENT_STEP = 1e-6
FIRST_STEP = 0.5
STEP_GROWTH = 3
TOLERANCE = 0.1
"""The search for a bound ends once a fit is between 90% and 110% of the way from the maximum to the bound."""


@dataclass(frozen=True)
class ProfileBounds:
    """The best value of each coefficient, and how far it can go while the data stay plausible."""

    estimates: Floats
    """(p,) the values at the maximum."""
    low: Floats
    """(p,) the lower bounds, or -inf where the data set none."""
    high: Floats
    """(p,) the upper bounds, or inf where the data set none."""


def profile_bounds(model: Likelihood, wordings: NDArray[Any]) -> ProfileBounds:
    """Find the bounds of every coefficient. `wordings` has a label for each of the model's informative revisions."""
    # The search's steps and limits suit terms of unit size.
    sizes = np.sqrt((model.predictors[model.intervals.present] ** 2).mean(axis=0))
    scaled_model = replace(model, predictors=model.predictors / sizes, prior_loading=model.prior_loading / sizes)
    search = _BoundSearch(scaled_model, wordings)
    low = np.array([search.find_bound(index, direction=-1) for index in range(model.n_terms)])
    high = np.array([search.find_bound(index, direction=1) for index in range(model.n_terms)])
    return ProfileBounds(search.best.parameters[: model.n_terms] / sizes, low / sizes, high / sizes)


@dataclass(frozen=True)
class _Fit:
    """The best parameters, possibly with one coefficient held fixed."""

    parameters: Floats
    """(p + 1,) the coefficients, and then the standard deviation of the noise."""
    loss: float
    """Minus the log-likelihood."""


class _BoundSearch:
    """Finds the maximum of one likelihood, and then the bounds around it."""

    def __init__(self, model: Likelihood, wordings: NDArray[Any]) -> None:
        self._model = model
        n_parameters = model.n_terms + 1
        self._nudges = np.vstack([np.zeros(n_parameters), GRADIENT_STEP * np.eye(n_parameters)])
        self._fixed_parameters = np.tile(FIXED_PARAMETERS, (len(self._nudges), 1))

        self.best = self._fit(start=np.array([*np.zeros(model.n_terms), 1.0]))
        at_best = self._evaluate_with_nudges(self.best.parameters)
        without_nudge = at_best[0]
        with_each_coefficient_nudged = at_best[1:-1]
        coefficient_scores = (with_each_coefficient_nudged - without_nudge).T / GRADIENT_STEP
        self._allowed_fall = _allowed_fall(coefficient_scores, wordings)

    def find_bound(self, index: int, direction: int) -> float:
        """Return a coefficient's lower bound (direction -1) or its upper bound (direction 1)."""
        inside = self.best
        step = FIRST_STEP
        # Take ever longer steps until one lands outside the plausible region.
        while True:
            if direction * inside.parameters[index] > MAX_BOUND:
                return direction * inf
            start = inside.parameters.copy()
            start[index] += direction * step
            outside = self._fit(start, fixed_index=index)
            if self._share_of_way(outside) >= 1:
                break
            inside = outside
            step *= STEP_GROWTH

        # Close in on the edge from both sides.
        while min(1 - self._share_of_way(inside), self._share_of_way(outside) - 1) > TOLERANCE:
            if direction * inside.parameters[index] > MAX_BOUND:
                return direction * inf
            gap = outside.parameters - inside.parameters
            if abs(gap[index]) < FIRST_STEP * TOLERANCE:
                break
            share_of_gap = (1 - self._share_of_way(inside)) / (self._share_of_way(outside) - self._share_of_way(inside))
            fit = self._fit(inside.parameters + np.clip(share_of_gap, 0.1, 0.9) * gap, fixed_index=index)
            if self._share_of_way(fit) < 1:
                inside = fit
            else:
                outside = fit

        distances = [self._share_of_way(inside), self._share_of_way(outside)]
        bound = float(np.interp(1, distances, [inside.parameters[index], outside.parameters[index]]))
        return bound if abs(bound) <= MAX_BOUND else direction * inf

    def _share_of_way(self, fit: _Fit) -> float:
        """Return 0 at the maximum and 1 at a bound. The square root makes this nearly linear in the coefficient."""
        return sqrt(max(fit.loss - self.best.loss, 0) / self._allowed_fall)

    def _fit(self, start: Floats, fixed_index: int | None = None) -> _Fit:
        """Maximise the likelihood, with the parameter at `fixed_index` held at its starting value."""
        from scipy.optimize import minimize

        limits = np.array([COEFFICIENT_LIMITS] * self._model.n_terms + [NOISE_SD_LIMITS])
        if fixed_index is not None:
            limits[fixed_index] = start[fixed_index]
        # Only a flat gradient ends the search. Along a ridge, one step can gain almost nothing far from the top.
        options = {"ftol": 0, "gtol": 0.03}
        result = minimize(self._loss_and_gradient, start, jac=True, method="L-BFGS-B", bounds=limits, options=options)
        return _Fit(result.x, float(result.fun))

    def _loss_and_gradient(self, parameters: Floats) -> tuple[float, Floats]:
        losses = -self._evaluate_with_nudges(parameters).sum(axis=1)
        return losses[0], (losses[1:] - losses[0]) / GRADIENT_STEP

    def _evaluate_with_nudges(self, parameters: Floats) -> Floats:
        """Return (p + 2, revisions) log-likelihoods: at the parameters, and then with each of them nudged."""
        return self._model(np.column_stack([parameters + self._nudges, self._fixed_parameters]))


def _allowed_fall(scores: Floats, wordings: NDArray[Any]) -> float:
    """Return how far the log-likelihood may fall, given (revisions, p) scores.

    Where the revisions of one wording pull in the same direction, they hold less information than their number
    suggests. The fall is then multiplied by the design effect. That is the variance of the scores when they are
    clustered by wording, divided by their variance when each revision counts alone.
    """
    n_revisions, n_terms = scores.shape
    _, wording_sums = sum_by_problem(wordings, scores - scores.mean(axis=0))
    if len(wording_sums) < MIN_WORDINGS:
        return t_quantile(CAUTIOUS_LEVEL, n_revisions - n_terms) ** 2 / 2
    design_effect = max(1.0, float((wording_sums**2).sum() / max((scores**2).sum(), 1e-12)))
    return design_effect * t_quantile(CAUTIOUS_LEVEL, len(wording_sums) - 1) ** 2 / 2
