"""The distance from Bayes' rule, allowing for noise in the numbers that a model states."""

from dataclasses import replace
from math import sqrt

import numpy as np

from alphalaw.analysis.data.cell_data import CellData
from alphalaw.analysis.profile.outcomes import Outcomes
from alphalaw.analysis.profile.weights import Weights
from alphalaw.stats.law import Floats, softmax
from alphalaw.stats.measure import Measure
from alphalaw.stats.prior_noise import MAX_ERROR_RATIO, is_widened, shift_estimate, span_intervals

UNMEASURED_SCATTER = 0.5
"""Where no fit limits the noise, the prior and the posterior may each be off by an SD of 0.5 in log-probability."""
NOISE_DRAWS = 5000


def distance_allowing_for_noise(data: CellData) -> Measure:
    """Return the distance of the stated posteriors from Bayes' rule on the stated priors.

    Where the model may not have seen those priors, noise alone puts a Bayesian at some distance. The interval then
    reaches down by the most that noise can explain.
    """
    numeric = data.numeric
    distance = numeric.once(Outcomes).distance
    if numeric.noise_reason is None or distance.estimate is None:
        return distance

    noise = data.once(Weights).fit.noise
    noise_sd = sqrt(noise.scatter if noise else UNMEASURED_SCATTER)
    stated = numeric.stated
    explained = max(_distance_by_noise(beliefs, noise_sd) for beliefs in (stated.bayes, stated.posterior))
    # What noise explains is itself an estimate, so the error is larger at that end.
    least = shift_estimate(distance, -min(explained, distance.estimate), MAX_ERROR_RATIO)
    widened = span_intervals(distance, least)
    return replace(widened, warnings=(numeric.noise_reason,)) if is_widened(widened) else widened


def _distance_by_noise(beliefs: Floats, noise_sd: float) -> float:
    """Return the mean total variation by which noise in their logarithms moves these (n, K) beliefs."""
    repeated = np.tile(beliefs, (1 + NOISE_DRAWS // len(beliefs), 1))
    noise = np.random.default_rng(0).normal(scale=noise_sd, size=repeated.shape)
    with np.errstate(divide="ignore"):
        noisy = softmax(np.log(repeated) + noise)
    return float(np.abs(noisy - repeated).sum(axis=1).mean() / 2)
