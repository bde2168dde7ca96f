"""Differences and trends across fits that share problems."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from alphalaw.estimators.fit import Z95, Fit, sum_by_problem


@dataclass(frozen=True)
class Contrast:
    """A weighted sum of estimates with its 95% interval."""

    value: float
    ci_low: float
    ci_high: float

    @property
    def excludes_zero(self) -> bool:
        return self.ci_low > 0 or self.ci_high < 0


def contrast(fits: Sequence[Fit], weights: Sequence[float]) -> Contrast:
    """Σ weight × first coefficient.

    A problem's influences on all the fits are added before they are squared, which is
    the large-sample form of resampling problems jointly.
    """
    pairs = list(zip(fits, weights, strict=True))
    _, influence = sum_by_problem(
        np.concatenate([fit.problems for fit in fits]),
        np.concatenate([weight * fit.influence[:, 0] for fit, weight in pairs]),
    )
    variance = influence @ influence + sum((weight * fit.allowance) ** 2 for fit, weight in pairs)
    value = float(sum(weight * fit.coefficients[0] for fit, weight in pairs))
    half = Z95 * float(np.sqrt(variance))
    return Contrast(value, value - half, value + half)


def difference(first: Fit, second: Fit) -> Contrast:
    """The second less the first."""
    return contrast([first, second], [-1, 1])


def trend(fits: Sequence[Fit], levels: Sequence[float]) -> Contrast:
    """The least-squares slope of the estimates on their levels, such as steps."""
    offsets = np.asarray(levels) - np.mean(levels)
    return contrast(fits, list(offsets / (offsets @ offsets)))


def coefficient(fit: Fit, index: int) -> Fit:
    """One coefficient of a fit, as a fit of its own."""
    return Fit(fit.coefficients[[index]], fit.problems, fit.influence[:, [index]], allowance=fit.allowance)


def ratio(fit: Fit) -> Fit:
    """τ from a two-coefficient fit, by the delta method."""
    prior, evidence = fit.coefficients
    gradient = np.array([-evidence / prior**2, 1 / prior])
    allowance = fit.allowance * float(np.linalg.norm(gradient))
    return Fit(np.array([evidence / prior]), fit.problems, fit.influence @ gradient[:, None], allowance=allowance)
