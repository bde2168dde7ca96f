"""Works out how far noise in a stated prior can have moved a fit, and widens its intervals to match.

A model that does not see its own numbers revises from its belief, and the stated prior is one noisy reading of it.
A regression on that reading gives the prior too little weight, and credits the rest to correlated terms.

One reading cannot say how large the noise is, but it sets two limits (Klepper and Leamer 1984). At one limit there is
no noise, and the fit is right. At the other, noise in the prior accounts for all that the fit leaves unexplained.
The true coefficients lie on the line between the two, so an interval must span both.
"""

from dataclasses import dataclass, replace

import numpy as np

from alphalaw.stats.law import Floats
from alphalaw.stats.measure import Measure

MAX_ERROR_RATIO = 2.0
"""The prior's true weight is taken to be at most this many times its fitted weight, or 1 if that is more."""
NOTICEABLE_SHIFT = 0.02
"""A smaller difference between the two limits is not explained to the user."""


@dataclass(frozen=True)
class NoiseLimit:
    """The fit as it would be if the prior held as much noise as the data allow."""

    shifts: Floats
    """(p,) what each coefficient gains at that limit."""
    error_ratio: float
    """The factor by which standard errors grow there."""
    scatter: float
    """How far an exact Bayesian with that much noise would seem to stray: the variance of its log-posterior."""

    def widen(self, coefficients: list[Measure]) -> list[Measure]:
        """Return the coefficients, with intervals that also hold at this limit."""
        return [
            span_intervals(coefficient, shift_estimate(coefficient, shift, self.error_ratio))
            for coefficient, shift in zip(coefficients, self.shifts.tolist(), strict=True)
        ]


def noise_limit(
    coefficients: Floats, covariance: Floats, prior_loading: Floats, prior_variance: float, residual_variance: float
) -> NoiseLimit | None:
    """Return the limit with the most noise, or None if no term holds the prior.

    With M the terms' covariance, l the prior's loading and s² the residual variance, the coefficients θ move by
    `s² M⁻¹ l / (l · θ)`. That is the reverse regression, of the prior on the posterior and the other terms.

    Args:
        coefficients: (p,) the coefficients as fitted.
        covariance: (p, p) the covariance of the terms, between the candidates of one revision.
        prior_loading: (p,) how much of the log-prior each term holds.
        prior_variance: The variance of the stated log-prior, between the candidates of one revision.
        residual_variance: The variance of a candidate's log-posterior, beyond what rounding explains.
    """
    # This is M⁻¹ l, the direction in which noise moves the coefficients.
    direction = np.linalg.pinv(covariance) @ prior_loading
    # The inverse of the variance that the log-prior has left once the other terms are allowed for.
    inverse_variance = float(prior_loading @ direction)
    if inverse_variance < 1e-9:
        return None

    prior_weight = float(prior_loading @ coefficients)
    weight_size = max(abs(prior_weight), 1e-9)
    largest_weight = max(1.0, MAX_ERROR_RATIO * prior_weight)
    weight_gain = min(residual_variance * inverse_variance / weight_size, largest_weight - prior_weight)
    # A noisy Bayesian's fitted weight falls short of 1, and that shortfall adds to its scatter around Bayes' rule.
    shortfall = min(weight_gain, max(1 - prior_weight, 0.0))
    return NoiseLimit(
        shifts=weight_gain * direction / inverse_variance,
        error_ratio=min(1 + weight_gain / weight_size, MAX_ERROR_RATIO),
        scatter=residual_variance + shortfall**2 * prior_variance,
    )


def shift_estimate(measure: Measure, shift: float, error_ratio: float = 1.0) -> Measure:
    """Return a fitted measure with its estimate moved by `shift`, and its sampling error scaled."""
    assert measure.estimate is not None and measure.influence is not None
    influence = replace(measure.influence, values=error_ratio * measure.influence.values)
    return replace(measure, estimate=measure.estimate + shift, influence=influence, extremes=None)


def span_intervals(measure: Measure, *others: Measure) -> Measure:
    """Return `measure`, with an interval that also covers the intervals of `others`, its values at other limits."""
    ordered = sorted([replace(measure, extremes=None), *others], key=lambda limit: limit.estimate or 0.0)
    return replace(measure, extremes=(ordered[0], ordered[-1]))


def at_noise_limit(measure: Measure) -> Measure:
    """Return the measure as it is with the most noise, which is the measure itself if none was allowed for."""
    if measure.extremes is None:
        return measure
    return max(measure.extremes, key=lambda limit: abs((limit.estimate or 0.0) - (measure.estimate or 0.0)))


def is_widened(measure: Measure) -> bool:
    """Return whether noise widens the measure's interval enough to need explaining."""
    return abs((at_noise_limit(measure).estimate or 0.0) - (measure.estimate or 0.0)) > NOTICEABLE_SHIFT
