"""The paper's two-coefficient form, `log q1 = α_prior log q0 + α_evidence log b + c`, and τ, their ratio.

It has no term for a model's attachment to its own answer, so `α_prior` absorbs that. The profile tells them apart.
"""

from dataclasses import dataclass, field, replace
from math import sqrt
from typing import Literal

import numpy as np

from alphalaw.errors import unknown
from alphalaw.stats.intervals import usable
from alphalaw.stats.linear import centred, complete, least_squares
from alphalaw.stats.measure import Measure, combined, t_quantile
from alphalaw.stats.resolution import Resolution, estimate_resolution
from alphalaw.stats.revisions import Mask, Revisions

Estimator = Literal["censored", "within", "pooled"]
ESTIMATORS: tuple[Estimator, ...] = ("censored", "within", "pooled")
MAX_CONDITION_NUMBER = 30.0
TAU_MARGIN = 0.1


@dataclass(frozen=True)
class Coefficients:
    prior: Measure
    evidence: Measure
    covariance: float = 0.0
    condition_number: float | None = None
    delta_r2: float | None = None
    """What the second coefficient adds to R²; None for `censored`."""

    def tau(self, level: float = 0.95) -> Measure:
        """With Fieller's interval at this level."""
        prior, evidence = self.prior, self.evidence
        if prior.estimate is None or evidence.estimate is None or not (prior.influence and evidence.influence):
            return Measure(n=prior.n, reason=prior.reason or evidence.reason)
        t2 = t_quantile(level, prior.influence.degrees) ** 2
        a = prior.estimate**2 - t2 * prior.influence.total_variance
        if a <= 1e-12:
            return Measure(n=prior.n, reason="prior_may_be_zero")
        b = evidence.estimate * prior.estimate - t2 * self.covariance
        root = sqrt(max(b * b - a * (evidence.estimate**2 - t2 * evidence.influence.total_variance), 0))
        return Measure(evidence.estimate / prior.estimate, prior.n, bounds=((b - root) / a, (b + root) / a))

    @property
    def linear_tau(self) -> Measure:
        """τ by the delta method, in which form two cells' can be paired."""
        if (ratio := self.tau().estimate) is None or not (prior := self.prior.estimate):
            return self.tau()
        return replace(combined([self.prior, self.evidence], [-ratio / prior, 1 / prior]), estimate=ratio)

    def are_unequal(self, level: float = 0.95) -> bool:
        """Whether τ's whole interval lies beyond a margin around 1; where τ has none, that of the difference."""
        prior, evidence = self.prior, self.evidence
        if prior.estimate is None or evidence.estimate is None or not (prior.influence and evidence.influence):
            return False
        if (ratio := self.tau(level)).is_known:
            return ratio.differs_from(1, TAU_MARGIN)
        variance = prior.influence.total_variance + evidence.influence.total_variance - 2 * self.covariance
        half = t_quantile(level, prior.influence.degrees) * sqrt(max(variance, 0))
        return abs(evidence.estimate - prior.estimate) - half > TAU_MARGIN


@dataclass(frozen=True)
class Tau:
    """τ = α_evidence / α_prior with Fieller's 95% interval, or a note that says why there is none."""

    alpha_prior: float | None = None
    alpha_evidence: float | None = None
    tau: float | None = None
    ci_low: float | None = None
    ci_high: float | None = None
    condition_number: float | None = None
    delta_r2: float | None = None
    n: int = 0
    note: str | None = None
    fit: Coefficients | None = field(default=None, repr=False, compare=False)


def tau(revisions: Revisions, estimator: Estimator = "censored", resolution: Resolution | None = None) -> Tau:
    """How much more the evidence counts than the prior; 1 under the α-law."""
    if estimator not in ESTIMATORS:
        raise ValueError(unknown("estimator", estimator, ESTIMATORS))
    fit = two_coefficients(revisions, estimator, resolution or estimate_resolution(revisions))
    ratio = fit.tau()
    estimates = (fit.prior.estimate, fit.evidence.estimate, ratio.estimate)
    return Tau(*estimates, ratio.ci_low, ratio.ci_high, fit.condition_number, fit.delta_r2, ratio.n, ratio.note, fit)


def two_coefficients(revisions: Revisions, estimator: str, resolution: Resolution) -> Coefficients:
    # scipy loads here, so that importing the library stays quick.
    from alphalaw.stats.likelihood import maximum_likelihood

    by_row, delta_r2 = estimator != "pooled", None
    if estimator == "censored":
        condition = _condition_number(revisions, usable(revisions, resolution), by_row=True)
        prior, evidence = maximum_likelihood(revisions, resolution, revisions.predictors(split=True))
        covariance = prior.influence.values @ evidence.influence.values if prior.influence and evidence.influence else 0
    else:
        kept = complete(revisions)
        condition = _condition_number(kept, kept.shown, by_row=by_row)
        (prior, evidence), matrix = least_squares(kept, by_row=by_row, split=True)
        (single,), _ = least_squares(kept, by_row=by_row, split=False)
        covariance, delta_r2 = matrix[0, 1], None if prior.r2 is None or single.r2 is None else prior.r2 - single.r2
    if prior.is_known and (condition is None or condition > MAX_CONDITION_NUMBER):
        prior = evidence = Measure(n=prior.n, reason="uniform_priors")
    return Coefficients(prior, evidence, float(covariance), condition, delta_r2 if prior.is_known else None)


def _condition_number(revisions: Revisions, keep: Mask, *, by_row: bool) -> float | None:
    """Of the centred design [log q0, log b]; None where a column does not vary or the two coincide."""
    design = centred(revisions.predictors(split=True), keep, by_row=by_row).reshape(-1, 2)
    smallest, largest = np.linalg.eigvalsh(design.T @ design)
    return float(np.sqrt(largest / smallest)) if smallest > 1e-14 * largest else None
