"""Measure the distance from Bayes' rule, allowing for noise in the numbers that a model states.

This is the quantity `distance`, by which the scorecard ranks models.
"""

from dataclasses import replace
from math import sqrt

import numpy as np

from alphalaw.analysis.data.cell_data import CellData
from alphalaw.analysis.profile.fit import ProfileFit
from alphalaw.analysis.profile.outcomes import Outcomes, total_variation
from alphalaw.stats.law import Floats, softmax
from alphalaw.stats.measure import Measure
from alphalaw.stats.prior_noise import MAX_ERROR_RATIO, is_widened, shift_estimate, span_intervals

DEFAULT_NOISE_VARIANCE = 0.5
"""Used where no fit limits the noise. It lets the prior and the posterior each be off by an SD of 0.5 in logs."""
MIN_NOISE_DRAWS = 5000
"""How many noisy beliefs are simulated to find the distance that noise explains."""


def distance_allowing_for_noise(data: CellData) -> Measure:
    """Return the mean distance of the stated posteriors from Bayes' rule on the stated priors.

    Where the model may not have seen those priors, noise alone puts a Bayesian at some distance. The lower end of
    the interval is then lowered by the largest distance that noise can explain.
    """
    noise_reason = data.with_probabilities.noise_reason
    distance = data.with_probabilities.cached(Outcomes).distance
    if noise_reason is None or distance.estimate is None:
        return distance

    noise = data.cached(ProfileFit).regression.noise
    # `scatter` is the variance that the largest possible noise would give to a Bayesian's log-posterior.
    noise_sd = sqrt(noise.scatter if noise else DEFAULT_NOISE_VARIANCE)
    scored = data.with_probabilities.with_known_evidence
    explained = max(_distance_from_noise(beliefs, noise_sd) for beliefs in (scored.bayes_posterior, scored.posterior))
    # `explained` is itself an estimate, so the sampling error at the lower end is multiplied by `MAX_ERROR_RATIO`.
    lowest = shift_estimate(distance, -min(explained, distance.estimate), MAX_ERROR_RATIO)
    widened = span_intervals(distance, lowest)
    return replace(widened, warnings=(noise_reason,)) if is_widened(widened) else widened


def _distance_from_noise(beliefs: Floats, noise_sd: float) -> float:
    """Return the mean total variation by which normal noise in their logarithms moves these (n, K) beliefs."""
    repeated = np.tile(beliefs, (1 + MIN_NOISE_DRAWS // len(beliefs), 1))
    noise = np.random.default_rng(0).normal(scale=noise_sd, size=repeated.shape)
    with np.errstate(divide="ignore"):
        noisy = softmax(np.log(repeated) + noise)
    return float(total_variation(noisy, repeated).mean())
