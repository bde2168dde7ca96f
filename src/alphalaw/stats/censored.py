"""`censored`, the headline α, with the rules on when to warn and when to give no number."""

from dataclasses import replace
from math import hypot

import numpy as np

from alphalaw.stats.estimate import MIN_BOUNDED, Estimate
from alphalaw.stats.measure import Measure
from alphalaw.stats.resolution import Resolution, estimate_resolution
from alphalaw.stats.revisions import Revisions
from alphalaw.stats.two_coefficients import Tau, TwoCoefficients, fit_two_coefficients

COARSE_STEP = 0.05
MAX_COARSE_SHIFT = 0.1
MAX_READING_SHIFT = 0.05
MIN_BOUNDED_SHARE = 0.5
FLOOR_ALLOWANCE = 0.1
"""A standard error per unit of α and of the probability that a posterior writes at its floor. Set by simulation."""
EXTREME_ALLOWANCE = 0.5
"""The same per unit of α, of grid and of the share of problems that bound α on only one side."""


def censored(revisions: Revisions, resolution: Resolution | None = None, coefficients: Tau | None = None) -> Estimate:
    """α by maximum likelihood, reading each stated probability as the interval it was rounded from.

    `resolution` and `coefficients` are estimated from the revisions unless they are given.
    """
    resolution = resolution or estimate_resolution(revisions)
    both = (coefficients and coefficients.fit) or fit_two_coefficients(revisions, "censored", resolution)
    return Estimate.of(apply_safeguards(fit_censored_alpha(revisions, resolution), revisions, resolution, both))


def fit_censored_alpha(
    revisions: Revisions,
    resolution: Resolution,
    *,
    top_as_written: bool = False,
    least: int = MIN_BOUNDED,
    noisy_prior: bool = False,
) -> Measure:
    """The fit alone, for references and refits."""
    # scipy loads here, so that importing the library stays quick.
    from alphalaw.stats.likelihood import maximum_likelihood

    terms = revisions.predictors(split=False)
    fit = maximum_likelihood(revisions, resolution, terms, top_as_written=top_as_written, least=least)
    return fit.measures(noisy_prior=noisy_prior)[0]


def apply_safeguards(fit: Measure, revisions: Revisions, resolution: Resolution, both: TwoCoefficients) -> Measure:
    """Withhold α where no single value fits. Otherwise widen it for the errors that rounding leaves, and warn of them.

    Args:
        fit: The result of `unguarded`.
        revisions: The revisions that it was fitted to.
        resolution: How they were written.
        both: The fit with one coefficient on the prior and one on the evidence.
    """
    from alphalaw.stats.likelihood import likelihood

    alpha = fit.estimate
    if alpha is None:
        return fit
    ends = [*both.prior.interval(), *both.evidence.interval()]
    if not min(ends) <= alpha <= max(ends):
        return Measure(n=fit.n, reason="no_single_alpha")

    warnings = ["depends_on_priors"] if both.are_unequal() else []
    if not (resolution.grid or resolution.floor):
        return replace(fit, warnings=tuple(warnings))

    reading_shift = _shift(alpha, fit_censored_alpha(revisions, resolution, top_as_written=True))
    if reading_shift > MAX_READING_SHIFT:
        warnings.append("top_reading")

    coarse = resolution.coarsened(COARSE_STEP)
    if coarse != resolution and _shift(alpha, fit_censored_alpha(revisions, coarse)) > MAX_COARSE_SHIFT:
        warnings.append("coarse_reading")

    model = likelihood(revisions, resolution, None, revisions.predictors(split=False))
    bounded_share = len(np.unique(revisions.problem[model.bounding])) / fit.n
    if bounded_share < MIN_BOUNDED_SHARE:
        warnings.append("mostly_extreme")

    # Values at the floor are mostly padding, and the top value pays for them in the prior and in the posterior.
    floor_mass = np.where(resolution.at_floor(revisions.posterior), revisions.posterior, 0).sum(axis=1).mean()
    floor_error = FLOOR_ALLOWANCE * abs(alpha) * floor_mass
    # Where most posteriors are extreme, α rests on values one step above the floor, which rounding distorts most.
    extreme_error = EXTREME_ALLOWANCE * abs(alpha) * resolution.mean_grid * (1 - bounded_share)
    widened_fit = fit.with_extra_error(hypot(reading_shift / 2, floor_error, extreme_error))
    return replace(widened_fit, warnings=tuple(warnings))


def _shift(alpha: float, refit: Measure) -> float:
    """Return how far another reading of the same numbers moves α."""
    return 0.0 if refit.estimate is None else abs(refit.estimate - alpha)
