"""What an exact Bayesian would have written in the model's place.

Rounding alone moves an estimator away from α = 1. Running the estimator on these revisions gives the Bayes reference,
which shows how far.
"""

from dataclasses import replace

import numpy as np

from alphalaw.stats.law import Floats
from alphalaw.stats.resolution import GRIDS, Resolution
from alphalaw.stats.revisions import Revisions, normalise_rows


def bayesian_revisions(revisions: Revisions, resolution: Resolution) -> Revisions:
    """Return the same priors and evidence, with Bayes' posteriors rounded as the model rounds its own."""
    posterior = round_like_model(bayes_posterior(revisions), resolution)
    return replace(revisions, posterior=posterior, unlisted=np.full(len(revisions), np.nan))


def bayes_posterior(revisions: Revisions) -> Floats:
    """Return (n, K) `q0 b / Σ q0 b`. Where the evidence rules out all that the prior allowed, the prior stays."""
    product = revisions.prior * revisions.evidence
    has_possible_candidate = np.nansum(product, axis=1, keepdims=True) > 0
    return normalise_rows(np.where(has_possible_candidate, product, revisions.prior))


def round_like_model(beliefs: Floats, resolution: Resolution) -> Floats:
    """Return (n, K) beliefs as a model with this resolution would write them. Each row's grid is a seeded draw."""
    share_of_replies_by_grid = resolution.shares
    grid = np.random.default_rng(0).choice(GRIDS, size=(len(beliefs), 1), p=share_of_replies_by_grid)
    is_rounded = grid > 0
    written = np.where(is_rounded, np.round(beliefs / np.where(is_rounded, grid, 1)) * grid, beliefs)
    if not resolution.writes_zeros:
        written = np.maximum(written, resolution.floor)

    # The largest value takes whatever the others leave, as long as it stays the largest.
    rows = np.arange(len(written))
    top_columns = np.nanargmax(beliefs, axis=1)
    written[rows, top_columns] = 0
    left_by_others = 1 - np.nansum(written, axis=1)
    largest_of_others = np.nanmax(written, axis=1)
    written[rows, top_columns] = np.maximum(left_by_others, largest_of_others)
    return written
