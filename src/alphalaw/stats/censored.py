"""`censored`, the headline estimator of α, with the rules on when to warn and when to give no number.

Models round their probabilities, and many never write less than 0.01. Least squares takes such values at their word,
so that even an exact Bayesian scores well below 1. This estimator reads each value as an interval instead, and
maximises the likelihood in `likelihood/model.py` with the single term `log q0 + log b`.
"""

from dataclasses import replace
from math import hypot

import numpy as np

from alphalaw.stats.estimate import MIN_BOUNDED, Estimate
from alphalaw.stats.likelihood.fitting import maximum_likelihood
from alphalaw.stats.likelihood.model import build_likelihood
from alphalaw.stats.measure import Measure
from alphalaw.stats.resolution import Resolution, estimate_resolution
from alphalaw.stats.revisions import Revisions
from alphalaw.stats.two_coefficients import Tau, TwoCoefficients, fit_two_coefficients

MAX_TOP_SHIFT = 0.05
"""There is a warning if taking the top value as written moves α further than this."""
COARSE_STEP = 0.05
MAX_COARSE_SHIFT = 0.1
"""There is a warning if a grid and floor of `COARSE_STEP` move α further than this."""
MIN_TWO_SIDED_SHARE = 0.5
"""There is a warning if a smaller share of the problems bound α from both sides, by having a two-sided value."""

# These two were set by simulation.
FLOOR_ALLOWANCE = 0.1
"""Values at the floor add a standard error of this × |α| × the probability that a posterior writes at its floor."""
EXTREME_ALLOWANCE = 0.5
"""Extreme posteriors add a standard error of this × |α| × the grid × the share of problems with no two-sided value."""


def censored(revisions: Revisions, resolution: Resolution | None = None, coefficients: Tau | None = None) -> Estimate:
    """Estimate α by maximum likelihood, reading each written probability as the interval that it was rounded from.

    The model is `log q1 = α (log q0 + log b) + c + noise`, and α may vary between revisions. The interval is a
    sandwich estimate that is clustered by problem, and is widened for the errors that rounding leaves.

    Args:
        revisions: The revisions, with their probabilities exactly as the model wrote them.
        resolution: The model's grids and floor. By default they are estimated from the revisions.
        coefficients: The result of `tau(revisions)`, if you have it already. It is used to check that one α fits.

    Returns:
        The estimate. It has no α if fewer than 20 problems bound α from both sides, or if no single α fits.

    Example:
        >>> from alphalaw import update
        >>> prior, evidence = np.random.default_rng(0).dirichlet([2] * 4, (2, 300))
        >>> posterior = update(prior, evidence, alpha=1.3)
        >>> estimate = censored(Revisions.of(prior.round(2), evidence, posterior.round(2)))
        >>> estimate.ci_low < 1.3 < estimate.ci_high
        True
    """
    resolution = resolution or estimate_resolution(revisions)
    if coefficients and coefficients.fit:
        two_coefficients = coefficients.fit
    else:
        two_coefficients = fit_two_coefficients(revisions, "censored", resolution)
    fit = fit_censored_alpha(revisions, resolution)
    return Estimate.of(apply_safeguards(fit, revisions, resolution, two_coefficients))


def fit_censored_alpha(
    revisions: Revisions,
    resolution: Resolution,
    *,
    top_as_written: bool = False,
    min_two_sided: int = MIN_BOUNDED,
    noisy_prior: bool = False,
) -> Measure:
    """Return the maximum-likelihood α, without the checks, warnings and wider interval of `apply_safeguards`.

    Args:
        revisions: The revisions.
        resolution: How they were written.
        top_as_written: Whether to take each posterior's top value as written, rather than as 1 minus the others.
        min_two_sided: How many problems must bound α from both sides.
        noisy_prior: Whether the interval should allow for noise in the stated prior.
    """
    terms = revisions.predictors(split=False)
    fit = maximum_likelihood(revisions, resolution, terms, top_as_written=top_as_written, min_two_sided=min_two_sided)
    (alpha,) = fit.measures(noisy_prior=noisy_prior)
    return alpha


def apply_safeguards(
    fit: Measure, revisions: Revisions, resolution: Resolution, two_coefficients: TwoCoefficients
) -> Measure:
    """Withhold α if no single value fits. Otherwise widen its interval for what rounding leaves, and add warnings.

    Args:
        fit: The result of `fit_censored_alpha`.
        revisions: The revisions that it was fitted to.
        resolution: How they were written.
        two_coefficients: The fit with one coefficient on the prior and one on the evidence.
    """
    alpha = fit.estimate
    if alpha is None:
        return fit
    # A single α should lie between the weight on the prior and the weight on the evidence.
    interval_ends = [*two_coefficients.prior.interval(), *two_coefficients.evidence.interval()]
    if not min(interval_ends) <= alpha <= max(interval_ends):
        return Measure(n=fit.n, reason="no_single_alpha")

    warnings = ["depends_on_priors"] if two_coefficients.are_unequal() else []
    is_rounded = resolution.grid or resolution.floor
    if not is_rounded:
        return replace(fit, warnings=tuple(warnings))

    top_shift = _shift(alpha, fit_censored_alpha(revisions, resolution, top_as_written=True))
    if top_shift > MAX_TOP_SHIFT:
        warnings.append("top_reading")

    coarse = resolution.coarsened(COARSE_STEP)
    if coarse != resolution and _shift(alpha, fit_censored_alpha(revisions, coarse)) > MAX_COARSE_SHIFT:
        warnings.append("coarse_reading")

    model = build_likelihood(revisions, resolution, floor_shares=None, terms=revisions.predictors(split=False))
    two_sided_share = len(np.unique(revisions.problem[model.two_sided_revisions])) / fit.n
    if two_sided_share < MIN_TWO_SIDED_SHARE:
        warnings.append("mostly_extreme")

    # A value at the floor is mostly more than the model believes, and the excess comes out of the top value.
    floor_mass = np.where(resolution.at_floor(revisions.posterior), revisions.posterior, 0).sum(axis=1).mean()
    floor_error = FLOOR_ALLOWANCE * abs(alpha) * floor_mass
    # Where most posteriors are extreme, α rests on values one step above the floor, which rounding distorts most.
    extreme_error = EXTREME_ALLOWANCE * abs(alpha) * resolution.mean_grid * (1 - two_sided_share)
    widened_fit = fit.with_extra_error(hypot(top_shift / 2, floor_error, extreme_error))
    return replace(widened_fit, warnings=tuple(warnings))


def _shift(alpha: float, refit: Measure) -> float:
    """Return how far α moves when the same data are refitted on other assumptions, or 0 if the refit has no α."""
    return 0.0 if refit.estimate is None else abs(refit.estimate - alpha)
