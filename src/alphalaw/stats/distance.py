"""How far a posterior is from Bayes' rule, not counting what rounding explains."""

import numpy as np

from alphalaw.stats.censoring import probability_bounds
from alphalaw.stats.law import Floats
from alphalaw.stats.resolution import Resolution
from alphalaw.stats.revisions import Revisions


def bayes_range(revisions: Revisions, resolution: Resolution) -> tuple[Floats, Floats]:
    """(n, K) the least and the most that Bayes' rule gives each candidate, over the priors that round as written."""
    priors = probability_bounds(revisions.prior, resolution, np.full(len(revisions), np.nan))
    low, high = (each * np.nan_to_num(revisions.evidence) for each in priors)
    others_low, others_high = (each.sum(axis=1, keepdims=True) - each for each in (low, high))
    return low / np.maximum(low + others_high, 1e-300), high / np.maximum(high + others_low, 1e-300)


def distance_from_bayes(revisions: Revisions, resolution: Resolution) -> Floats:
    """(n,) the probability that must move, at the least, to make each posterior Bayesian: a total variation."""
    bayes_low, bayes_high = bayes_range(revisions, resolution)
    low, high = probability_bounds(revisions.posterior, resolution, revisions.unlisted)
    too_much, too_little = np.maximum(low - bayes_high, 0), np.maximum(bayes_low - high, 0)
    return np.asarray(np.maximum(too_much.sum(axis=1), too_little.sum(axis=1)))
