"""How far each posterior is from Bayes' rule, not counting what rounding can explain. The analysis averages this."""

import numpy as np

from alphalaw.stats.censoring import ProbabilityBounds, probability_bounds
from alphalaw.stats.law import Floats
from alphalaw.stats.resolution import Resolution
from alphalaw.stats.revisions import Revisions

SMALLEST_DIVISOR = 1e-300
"""Makes 0 / 0 come out as 0."""


def bayes_range(revisions: Revisions, resolution: Resolution) -> ProbabilityBounds:
    """Return the least and the most that Bayes' rule gives each candidate, over all priors that round as written."""
    # With logprobs, `unlisted` bounds the letters that the provider left out. It is recorded only for posteriors.
    no_limits = np.full(len(revisions), np.nan)
    prior = probability_bounds(revisions.prior, resolution, unlisted=no_limits)
    evidence = np.nan_to_num(revisions.evidence)
    low = prior.low * evidence
    high = prior.high * evidence
    others_low = low.sum(axis=1, keepdims=True) - low
    others_high = high.sum(axis=1, keepdims=True) - high
    # A candidate gets the least when it is at its lowest and all the others are at their highest.
    return ProbabilityBounds(
        low=low / np.maximum(low + others_high, SMALLEST_DIVISOR),
        high=high / np.maximum(high + others_low, SMALLEST_DIVISOR),
    )


def distance_from_bayes(revisions: Revisions, resolution: Resolution) -> Floats:
    """Return (n,) the least probability that must move to turn each posterior into the Bayesian one.

    Without rounding this is the total variation distance, `Σ |q1 - bayes| / 2`. With rounding both are ranges, and
    only the gap between the two ranges counts.
    """
    bayes = bayes_range(revisions, resolution)
    posterior = probability_bounds(revisions.posterior, resolution, revisions.unlisted)
    excess = np.maximum(posterior.low - bayes.high, 0)
    shortfall = np.maximum(bayes.low - posterior.high, 0)
    return np.asarray(np.maximum(excess.sum(axis=1), shortfall.sum(axis=1)))
