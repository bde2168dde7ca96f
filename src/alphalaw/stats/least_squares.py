"""Least squares on the logarithms: the paper's `pooled` estimator and the `within` one."""

from dataclasses import replace
from functools import lru_cache

import numpy as np
from numpy.typing import NDArray

from alphalaw.stats.estimate import Estimate
from alphalaw.stats.influence import Influence, sum_by_problem
from alphalaw.stats.law import Floats
from alphalaw.stats.means import mean_of
from alphalaw.stats.measure import Measure
from alphalaw.stats.revisions import Mask, Revisions

MIN_PROBLEMS = 5
MIN_SPREAD = 0.05
MIN_R2 = 0.3
"""The paper's filter on per-problem fits, for the `per_problem_filtered` estimator."""
BOOTSTRAP_DRAWS = 1000
BOOTSTRAP_BLOCKS = 1000


def complete(revisions: Revisions) -> Revisions:
    """The revisions with no zero anywhere, which is the paper's filter (its section 4.4)."""
    return revisions.take((revisions.is_positive == revisions.is_candidate).all(axis=1))


def centre_terms(values: Floats, keep: Mask, *, by_row: bool) -> Floats:
    """(n, K, p) values less their row's or their overall mean; zero where not kept."""
    axes = (1,) if by_row else (0, 1)
    kept = np.where(keep[..., None], values, 0)
    count = np.maximum(keep.sum(axis=axes, keepdims=True), 1)[..., None]
    return np.where(keep[..., None], kept - kept.sum(axis=axes, keepdims=True) / count, 0)


def fit_least_squares(
    revisions: Revisions, *, by_row: bool, split: bool, letters: bool = False
) -> tuple[list[Measure], Floats]:
    """OLS with one intercept, or one per revision: the coefficients and their covariance, clustered by problem."""
    # statsmodels loads here, so that importing the library stays quick.
    from statsmodels.regression.linear_model import OLS

    kept = complete(revisions)
    problems, clusters = np.unique(kept.problem[np.nonzero(kept.is_candidate)[0]], return_inverse=True)
    dummies = (
        kept.is_candidate[..., None]
        * np.eye(kept.is_candidate.shape[1])[:, kept.is_candidate.any(axis=0) & letters][:, 1:]
    )
    x, y = (
        centre_terms(values, kept.is_candidate, by_row=by_row)[kept.is_candidate]
        for values in (np.dstack([kept.predictors(split=split), dummies]), kept.log_posterior[..., None])
    )
    n, p = len(problems), x.shape[1]
    if n < MIN_PROBLEMS or np.linalg.eigvalsh(x.T @ x)[0] < 1e-9 * len(x):
        return [Measure(n=n, reason="few_complete" if n < MIN_PROBLEMS else "no_spread")] * p, np.zeros((p, p))
    fit = OLS(y[:, 0], x, hasconst=False).fit("pinv", "cluster", {"groups": clusters, "use_correction": False})
    covariance, r2 = fit.cov_params() * n / (n - 1), float(fit.rsquared) if fit.uncentered_tss > 1e-12 else None
    # These fits are never paired with another, so they need no problem's own influence.
    unpaired = Influence(problems[:0], np.zeros(0), np.zeros(0), n - 1)
    errors = np.sqrt(np.maximum(covariance.diagonal(), 0))
    found = [Measure(float(estimate), n, None, unpaired, r2=r2) for estimate in fit.params]
    return [each.with_extra_error(error) for each, error in zip(found, errors, strict=True)], covariance


def linear_alpha(revisions: Revisions, estimator: str) -> Measure:
    """By `within`, by `pooled`, or as the mean of per-problem slopes."""
    if estimator.startswith("per_problem"):
        found = mean_of(per_problem_slopes(revisions, estimator), revisions.problem)
        return found if found.n >= MIN_PROBLEMS else Measure(n=found.n, reason="few_slopes")
    (found,), _ = fit_least_squares(revisions, by_row=estimator == "within", split=False)
    is_bootstrapped = estimator == "pooled" and found.is_known
    return replace(found, influence=None, bounds=_bootstrap(complete(revisions))) if is_bootstrapped else found


def within(revisions: Revisions) -> Estimate:
    """α with an intercept per revision, which is what the law's `c` is. Exact on exact data."""
    return Estimate.of(linear_alpha(revisions, "within"))


def pooled(revisions: Revisions) -> Estimate:
    """α as the paper estimates it: one intercept for all points, and a bootstrap over problems."""
    return Estimate.of(linear_alpha(revisions, "pooled"))


def _bootstrap(revisions: Revisions) -> tuple[float, float]:
    x, y = revisions.predictors(split=False)[..., 0], revisions.log_posterior
    terms = np.stack([revisions.is_candidate, x, y, x * x, x * y], axis=-1)
    _, sums = sum_by_problem(revisions.problem, np.nansum(terms, axis=1))
    blocks, weights = _draws(len(sums))
    _, sums = sum_by_problem(blocks, sums)
    count, sum_x, sum_y, sum_xx, sum_xy = (weights @ sums).T
    spread = count * sum_xx - sum_x**2
    varied = spread > 1e-9
    low, high = np.percentile((count * sum_xy - sum_x * sum_y)[varied] / spread[varied], [2.5, 97.5])
    return float(low), float(high)


@lru_cache(maxsize=2)
def _draws(n: int) -> tuple[NDArray[np.int64], Floats]:
    """Each problem's block, and how often each draw takes each block. Blocks keep the cost from growing with n."""
    generator = np.random.default_rng(0)
    blocks, count = generator.permutation(n) % BOOTSTRAP_BLOCKS, min(n, BOOTSTRAP_BLOCKS)
    return blocks, generator.multinomial(count, np.full(count, 1 / count), BOOTSTRAP_DRAWS).astype(float)


def per_problem_fits(revisions: Revisions) -> tuple[Floats, Floats]:
    """Each revision's own slope and R², over its positive candidates.

    Both are NaN with fewer than three such candidates or almost no spread in the predictor.
    """
    keep = revisions.is_positive
    x = centre_terms(revisions.predictors(split=False), keep, by_row=True)[..., 0]
    y = centre_terms(revisions.log_posterior[..., None], keep, by_row=True)[..., 0]
    xx, xy, yy = (x * x).sum(axis=1), (x * y).sum(axis=1), (y * y).sum(axis=1)
    count = keep.sum(axis=1)
    xx = np.where((count >= 3) & (xx > count * MIN_SPREAD**2), xx, np.nan)
    return xy / xx, xy**2 / (xx * np.where(yy > 1e-12, yy, np.nan))


def per_problem_slopes(revisions: Revisions, estimator: str = "per_problem") -> Floats:
    """(n,) per-problem α, NaN where there is none."""
    values, r2 = per_problem_fits(revisions)
    return np.where(r2 > MIN_R2, values, np.nan) if estimator == "per_problem_filtered" else values
