"""Estimates α by ordinary least squares of `log q1` on `log q0 + log b`.

These estimators take every written number at its word, so rounding biases them. They are shown beside `censored`.

    pooled       One intercept for all the points. This is the paper's estimator.
    within       One intercept for each revision, which is what the law's c is.
    per_problem  The mean of each revision's own slope.
"""

from dataclasses import dataclass, replace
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
MIN_VARIATION_IN_X = 1e-9
MIN_VARIATION_IN_Y = 1e-12
"""Sums of squares below these two are floating-point error, and count as zero."""
MIN_CANDIDATES = 3
"""A revision needs this many candidates for a slope of its own, since a line fits any two points."""
MIN_SPREAD = 0.05
"""For a slope of its own, a revision also needs this standard deviation of `log q0 + log b` between its candidates."""
MIN_R2 = 0.3
"""As in the paper, `per_problem_filtered` keeps a revision's slope only if its own fit has an R² above this."""
BOOTSTRAP_DRAWS = 1000
BOOTSTRAP_BLOCKS = 1000
"""More problems than this are resampled in random blocks, so that the cost does not grow with their number."""


@dataclass(frozen=True)
class LeastSquaresFit:
    """A fit over many revisions."""

    coefficients: list[Measure]
    """One for each of the p terms."""
    covariance: Floats
    """(p, p) of the coefficients, clustered by problem. It is all zero if there is no fit."""


@dataclass(frozen=True)
class PerProblemFits:
    """A separate fit of each revision. Both values are NaN for a revision that has too little to fit."""

    slopes: Floats
    """(n,) each revision's own α."""
    r2: Floats
    """(n,) the share of the variance of its log-posterior that the slope explains."""


def within(revisions: Revisions) -> Estimate:
    """Estimate α by least squares, with one intercept for each revision. On unrounded data this is exact.

    The estimate is `Σ x y / Σ x²`, where x is `log q0 + log b` and y is `log q1`, each minus its mean in the revision.
    The interval is clustered by problem and uses Student's t.

    Args:
        revisions: The revisions. Those with a zero anywhere are left out.

    Example:
        >>> from alphalaw import update
        >>> prior, evidence = np.random.default_rng(0).dirichlet([2] * 4, (2, 300))
        >>> round(within(Revisions.of(prior, evidence, update(prior, evidence, 1.3))).alpha, 3)
        1.3
    """
    return Estimate.of(linear_alpha(revisions, "within"))


def pooled(revisions: Revisions) -> Estimate:
    """Estimate α as the paper does: by least squares, with one intercept for all the points.

    The estimate is `Σ x y / Σ x²`, where x is `log q0 + log b` and y is `log q1`, each minus its overall mean. The
    interval is a percentile bootstrap over problems. The law's c differs between revisions, so even unrounded data
    need not give the true α.

    Args:
        revisions: The revisions. Those with a zero anywhere are left out, as in the paper's section 4.4.

    Example:
        >>> from alphalaw import update
        >>> prior, evidence = np.random.default_rng(0).dirichlet([2] * 4, (2, 300))
        >>> round(pooled(Revisions.of(prior, evidence, update(prior, evidence, 1.3))).alpha, 1)
        1.3
    """
    return Estimate.of(linear_alpha(revisions, "pooled"))


def linear_alpha(revisions: Revisions, estimator: str) -> Measure:
    """Return α by the estimator `within`, `pooled`, `per_problem` or `per_problem_filtered`."""
    if estimator.startswith("per_problem"):
        mean_slope = mean_of(per_problem_slopes(revisions, estimator), revisions.problem)
        return mean_slope if mean_slope.n >= MIN_PROBLEMS else Measure(n=mean_slope.n, reason="few_slopes")
    (alpha,) = fit_least_squares(revisions, by_row=estimator == "within", split=False).coefficients
    if estimator == "pooled" and alpha.is_known:
        return replace(alpha, influence=None, bounds=_bootstrap_interval(without_zeros(revisions)))
    return alpha


def without_zeros(revisions: Revisions) -> Revisions:
    """Return the revisions that have no zero anywhere, which is the paper's filter (its section 4.4)."""
    return revisions.take((revisions.is_positive == revisions.is_candidate).all(axis=1))


def centre_terms(values: Floats, keep: Mask, *, by_row: bool) -> Floats:
    """Subtract the mean from each term, which has the same effect as fitting an intercept.

    Args:
        values: (n, K, p) the terms.
        keep: (n, K) the candidates that count. The others come back as zero.
        by_row: Whether to subtract each revision's own mean, rather than the mean over all revisions.
    """
    axes = (1,) if by_row else (0, 1)
    counted = np.where(keep[..., None], values, 0)
    count = np.maximum(keep.sum(axis=axes, keepdims=True), 1)[..., None]
    means = counted.sum(axis=axes, keepdims=True) / count
    return np.where(keep[..., None], counted - means, 0)


def is_singular(design: Floats) -> bool:
    """Return whether some combination of the columns of a design matrix is practically zero in every row."""
    return bool(np.linalg.eigvalsh(design.T @ design)[0] < MIN_VARIATION_IN_X * len(design))


def fit_least_squares(revisions: Revisions, *, by_row: bool, split: bool, letters: bool = False) -> LeastSquaresFit:
    """Regress the log-posterior on the law's terms, with sandwich errors that are clustered by problem.

    Args:
        revisions: The revisions. Those with a zero anywhere are left out.
        by_row: Whether each revision has its own intercept.
        split: Whether `log q0` and `log b` get a coefficient each, rather than one on their sum.
        letters: Whether to add a term for each position after the first. Their coefficients come last.
    """
    from statsmodels.regression.linear_model import OLS

    revisions = without_zeros(revisions)
    is_candidate = revisions.is_candidate
    terms = revisions.predictors(split=split)
    if letters:
        indicators = np.eye(is_candidate.shape[1])[:, is_candidate.any(axis=0)]
        terms = np.dstack([terms, is_candidate[..., None] * indicators[:, 1:]])

    # From here on there is one row for each candidate of each revision.
    x = centre_terms(terms, is_candidate, by_row=by_row)[is_candidate]
    y = centre_terms(revisions.log_posterior[..., None], is_candidate, by_row=by_row)[is_candidate]
    revision_of_row, _ = np.nonzero(is_candidate)
    problems, clusters = np.unique(revisions.problem[revision_of_row], return_inverse=True)
    n_problems = len(problems)
    n_terms = x.shape[1]
    if n_problems < MIN_PROBLEMS or is_singular(x):
        unknown = Measure(n=n_problems, reason="few_complete" if n_problems < MIN_PROBLEMS else "no_spread")
        return LeastSquaresFit([unknown] * n_terms, np.zeros((n_terms, n_terms)))

    fit = OLS(y[:, 0], x, hasconst=False).fit(
        method="pinv", cov_type="cluster", cov_kwds={"groups": clusters, "use_correction": False}
    )
    covariance = fit.cov_params() * n_problems / (n_problems - 1)
    errors = np.sqrt(np.maximum(covariance.diagonal(), 0))
    r2 = float(fit.rsquared) if fit.uncentered_tss > MIN_VARIATION_IN_Y else None
    coefficients = []
    for estimate, error in zip(fit.params, errors.tolist(), strict=True):
        # These fits are never paired with another. So no problems are listed, and `allowance` holds the whole error.
        no_problems = problems[:0]
        influence = Influence(
            no_problems, values=np.zeros(0), wordings=np.zeros(0), degrees=n_problems - 1, allowance=error
        )
        coefficients.append(Measure(float(estimate), n_problems, influence=influence, r2=r2))
    return LeastSquaresFit(coefficients, covariance)


def _bootstrap_interval(revisions: Revisions) -> tuple[float, float]:
    """Return the 95% percentile interval of the pooled slope, over seeded resamples of the problems."""
    x = revisions.predictors(split=False)[..., 0]
    y = revisions.log_posterior
    # The slope depends on the data only through these five sums, so each resample just weights the problems' sums.
    summands = np.stack([revisions.is_candidate, x, y, x * x, x * y], axis=-1)
    _, problem_sums = sum_by_problem(revisions.problem, np.nansum(summands, axis=1))
    block_of_problem, times_drawn = _draw_resamples(len(problem_sums))
    _, block_sums = sum_by_problem(block_of_problem, problem_sums)
    count, sum_x, sum_y, sum_xx, sum_xy = (times_drawn @ block_sums).T

    numerators = count * sum_xy - sum_x * sum_y
    denominators = count * sum_xx - sum_x**2
    has_slope = denominators > MIN_VARIATION_IN_X
    low, high = np.percentile(numerators[has_slope] / denominators[has_slope], [2.5, 97.5])
    return float(low), float(high)


@lru_cache(maxsize=2)
def _draw_resamples(n_problems: int) -> tuple[NDArray[np.int64], Floats]:
    """Return each problem's block, and (draws, blocks) how often each resample takes each block."""
    generator = np.random.default_rng(0)
    block_of_problem = generator.permutation(n_problems) % BOOTSTRAP_BLOCKS
    n_blocks = min(n_problems, BOOTSTRAP_BLOCKS)
    times_drawn = generator.multinomial(n_blocks, np.full(n_blocks, 1 / n_blocks), BOOTSTRAP_DRAWS)
    return block_of_problem, times_drawn.astype(float)


def per_problem_fits(revisions: Revisions) -> PerProblemFits:
    """Fit a line to each revision alone, over its candidates that have no zero."""
    is_positive = revisions.is_positive
    x = centre_terms(revisions.predictors(split=False), is_positive, by_row=True)[..., 0]
    y = centre_terms(revisions.log_posterior[..., None], is_positive, by_row=True)[..., 0]
    sum_xx = (x * x).sum(axis=1)
    sum_xy = (x * y).sum(axis=1)
    sum_yy = (y * y).sum(axis=1)

    n_candidates = is_positive.sum(axis=1)
    can_fit = (n_candidates >= MIN_CANDIDATES) & (sum_xx > n_candidates * MIN_SPREAD**2)
    sum_xx = np.where(can_fit, sum_xx, np.nan)
    sum_yy = np.where(sum_yy > MIN_VARIATION_IN_Y, sum_yy, np.nan)
    return PerProblemFits(slopes=sum_xy / sum_xx, r2=sum_xy**2 / (sum_xx * sum_yy))


def per_problem_slopes(revisions: Revisions, estimator: str = "per_problem") -> Floats:
    """Return (n,) each revision's own α, or NaN. The estimator `per_problem_filtered` also drops the poor fits."""
    fits = per_problem_fits(revisions)
    if estimator == "per_problem_filtered":
        return np.where(fits.r2 > MIN_R2, fits.slopes, np.nan)
    return fits.slopes
