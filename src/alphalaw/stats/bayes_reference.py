"""What an exact Bayesian would have written."""

from dataclasses import replace

import numpy as np

from alphalaw.stats.law import Floats
from alphalaw.stats.resolution import GRIDS, Resolution
from alphalaw.stats.revisions import Revisions, normalise_rows


def round_like_model(beliefs: Floats, resolution: Resolution) -> Floats:
    """Beliefs as a writer with these habits would put them down; the largest takes what is left."""
    generator = np.random.default_rng(0)
    grid = generator.choice(GRIDS, size=(len(beliefs), 1), p=resolution.shares)
    values = np.where(grid > 0, np.round(beliefs / np.where(grid > 0, grid, 1)) * grid, beliefs)
    if not resolution.writes_zeros:
        values = np.maximum(values, resolution.floor)
    top = np.arange(len(values)), np.nanargmax(beliefs, axis=1)
    values[top] = 0
    values[top] = np.maximum(1 - np.nansum(values, axis=1), np.nanmax(values, axis=1))
    return values


def bayesian_revisions(revisions: Revisions, resolution: Resolution) -> Revisions:
    """What an exact Bayesian with these habits would have written, from the same priors and evidence."""
    posterior = round_like_model(bayes_posterior(revisions), resolution)
    return replace(revisions, posterior=posterior, unlisted=np.full(len(revisions), np.nan))


def bayes_posterior(revisions: Revisions) -> Floats:
    """Where the evidence rules out all that the prior allowed, Bayes' rule is silent and the prior stays."""
    product = revisions.prior * revisions.evidence
    return normalise_rows(np.where(np.nansum(product, axis=1, keepdims=True) > 0, product, revisions.prior))
