"""Least squares on the logarithms: the paper's `pooled` estimator and the `within` one."""

from functools import lru_cache

import numpy as np
from numpy.typing import NDArray

from alphalaw.estimators.fit import Estimate, Fit, NotIdentifiedError, sum_by_problem
from alphalaw.estimators.revisions import Mask, Revisions
from alphalaw.law import Floats

MIN_PROBLEMS = 5
MIN_SPREAD = 0.05
BOOTSTRAP_DRAWS = 1000
BOOTSTRAP_BLOCKS = 1000


def complete(revisions: Revisions) -> Revisions:
    """The revisions with no zero anywhere, which is the paper's filter (its section 4.4)."""
    return revisions.take((revisions.positive == revisions.shown).all(axis=1))


def centred(values: Floats, keep: Mask, *, by_row: bool) -> Floats:
    """(n, K, p) values less their row's or their overall mean; zero where not kept."""
    axes = (1,) if by_row else (0, 1)
    kept = np.where(keep[..., None], values, 0)
    count = np.maximum(keep.sum(axis=axes, keepdims=True), 1)[..., None]
    return np.where(keep[..., None], kept - kept.sum(axis=axes, keepdims=True) / count, 0)


def least_squares(revisions: Revisions, *, by_row: bool, split: bool) -> Fit:
    """OLS with one intercept, or one per revision; errors are clustered by problem."""
    kept = complete(revisions)
    n = len(np.unique(kept.problem))
    if n < MIN_PROBLEMS:
        raise NotIdentifiedError(f"{n} problems have no zero entry; at least {MIN_PROBLEMS} are needed", n)
    x = centred(kept.predictors(split=split), kept.shown, by_row=by_row)
    y = centred(kept.log_posterior[..., None], kept.shown, by_row=by_row)[..., 0]
    gram = np.einsum("nkp,nkq->pq", x, x)
    if np.linalg.eigvalsh(gram)[0] < 1e-9 * kept.shown.sum():
        raise NotIdentifiedError("priors and evidence hardly vary between candidates", n)
    coefficients = np.linalg.solve(gram, np.einsum("nkp,nk->p", x, y))
    residual = y - x @ coefficients
    problems, scores = sum_by_problem(kept.problem, np.einsum("nkp,nk->np", x, residual))
    influence = np.linalg.solve(gram, scores.T).T * np.sqrt(n / (n - 1))
    total = float((y**2).sum())
    r2 = 1 - float((residual**2).sum()) / total if total > 1e-12 else None
    return Fit(coefficients, problems, influence, r2)


def within(revisions: Revisions) -> Estimate:
    """α with an intercept per revision, which is what the law's `c` is. Exact on exact data."""
    try:
        fit = least_squares(revisions, by_row=True, split=False)
    except NotIdentifiedError as reason:
        return Estimate(n=reason.n, note=str(reason))
    return Estimate(float(fit.coefficients[0]), *fit.interval(), fit.r2, len(fit.problems), fit=fit)


def pooled(revisions: Revisions) -> Estimate:
    """α as the paper estimates it: one intercept for all points, and a bootstrap over problems."""
    try:
        fit = least_squares(revisions, by_row=False, split=False)
    except NotIdentifiedError as reason:
        return Estimate(n=reason.n, note=str(reason))
    low, high = _bootstrap(complete(revisions))
    return Estimate(float(fit.coefficients[0]), low, high, fit.r2, len(fit.problems), fit=fit)


def _bootstrap(revisions: Revisions) -> tuple[float, float]:
    x, y = revisions.predictors(split=False)[..., 0], revisions.log_posterior
    terms = np.stack([revisions.shown, x, y, x * x, x * y], axis=-1)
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


def per_problem(revisions: Revisions) -> tuple[Floats, Floats]:
    """Each revision's own slope and R², over its positive candidates.

    Both are NaN with fewer than three such candidates or almost no spread in the predictor.
    """
    keep = revisions.positive
    x = centred(revisions.predictors(split=False), keep, by_row=True)[..., 0]
    y = centred(revisions.log_posterior[..., None], keep, by_row=True)[..., 0]
    xx, xy, yy = (x * x).sum(axis=1), (x * y).sum(axis=1), (y * y).sum(axis=1)
    count = keep.sum(axis=1)
    xx = np.where((count >= 3) & (xx > count * MIN_SPREAD**2), xx, np.nan)
    return xy / xx, xy**2 / (xx * np.where(yy > 1e-12, yy, np.nan))
