"""The paper's two-coefficient form, `log q1 = α_prior log q0 + α_evidence log b + c`, and τ, their ratio.

It has no term for a model's attachment to its own answer, so `α_prior` absorbs that. The profile tells them apart.
"""

from dataclasses import dataclass, field, replace
from math import sqrt
from typing import Literal

import numpy as np

from alphalaw.errors import describe_unknown
from alphalaw.stats.censoring import usable_candidates
from alphalaw.stats.combining import weighted_sum
from alphalaw.stats.influence import t_quantile
from alphalaw.stats.least_squares import centre_terms, complete, fit_least_squares
from alphalaw.stats.measure import Measure
from alphalaw.stats.prior_noise import at_noise_limit, span_intervals
from alphalaw.stats.resolution import Resolution, estimate_resolution
from alphalaw.stats.revisions import Mask, Revisions

Estimator = Literal["censored", "within", "pooled"]
ESTIMATORS: tuple[Estimator, ...] = ("censored", "within", "pooled")
MAX_CONDITION_NUMBER = 30.0
TAU_MARGIN = 0.1


@dataclass(frozen=True)
class TwoCoefficients:
    prior: Measure
    evidence: Measure
    covariance: float = 0.0
    condition_number: float | None = None
    delta_r2: float | None = None
    """What the second coefficient adds to R²; None for `censored`."""

    def tau(self, level: float = 0.95) -> Measure:
        """With Fieller's interval at this level, which spans any noise in the prior that was allowed for."""
        limits = [limit._fieller(level) for limit in self._limits()]
        for ratio in limits:
            if not ratio.is_known:
                return ratio
        lows, highs = zip(*(ratio.bounds for ratio in limits), strict=True)
        return replace(limits[0], bounds=(min(lows), max(highs)))

    def _limits(self) -> list["TwoCoefficients"]:
        """Return the fit as stated and, if noise in the prior was allowed for, the fit with the most noise."""
        if self.prior.extremes is None:
            return [self]
        as_stated = replace(
            self, prior=replace(self.prior, extremes=None), evidence=replace(self.evidence, extremes=None)
        )
        prior = at_noise_limit(self.prior)
        evidence = at_noise_limit(self.evidence)
        return [as_stated, TwoCoefficients(prior, evidence, _covariance(prior, evidence))]

    def _fieller(self, level: float) -> Measure:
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
        if not self.tau().is_known:
            return self.tau()
        ratios = []
        for limit in self._limits():
            prior = limit.prior.estimate or 0.0
            ratio = (limit.evidence.estimate or 0.0) / prior
            linearised = weighted_sum([limit.prior, limit.evidence], [-ratio / prior, 1 / prior])
            ratios.append(replace(linearised, estimate=ratio))
        return span_intervals(*ratios) if len(ratios) > 1 else ratios[0]

    def are_unequal(self, level: float = 0.95) -> bool:
        """Whether τ's whole interval lies beyond a margin around 1; where τ has none, that of the difference."""
        ratio = self.tau(level)
        if ratio.is_known:
            return ratio.differs_from(1, TAU_MARGIN)
        return {limit._larger_weight(level) for limit in self._limits()} in ({"prior"}, {"evidence"})

    def _larger_weight(self, level: float) -> str | None:
        """Return which coefficient is clearly the larger, if either is."""
        prior, evidence = self.prior, self.evidence
        if prior.estimate is None or evidence.estimate is None or not (prior.influence and evidence.influence):
            return None
        variance = prior.influence.total_variance + evidence.influence.total_variance - 2 * self.covariance
        half_width = t_quantile(level, prior.influence.degrees) * sqrt(max(variance, 0))
        if abs(evidence.estimate - prior.estimate) - half_width <= TAU_MARGIN:
            return None
        return "evidence" if evidence.estimate > prior.estimate else "prior"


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
    fit: TwoCoefficients | None = field(default=None, repr=False, compare=False)


def tau(revisions: Revisions, estimator: Estimator = "censored", resolution: Resolution | None = None) -> Tau:
    """How much more the evidence counts than the prior; 1 under the α-law."""
    if estimator not in ESTIMATORS:
        raise ValueError(describe_unknown("estimator", estimator, ESTIMATORS))
    fit = fit_two_coefficients(revisions, estimator, resolution or estimate_resolution(revisions))
    ratio = fit.tau()
    estimates = (fit.prior.estimate, fit.evidence.estimate, ratio.estimate)
    return Tau(*estimates, ratio.ci_low, ratio.ci_high, fit.condition_number, fit.delta_r2, ratio.n, ratio.note, fit)


def fit_two_coefficients(
    revisions: Revisions, estimator: str, resolution: Resolution, *, noisy_prior: bool = False
) -> TwoCoefficients:
    """Fit both coefficients. With `noisy_prior`, the intervals of `censored` allow for noise in the stated prior."""
    # scipy loads here, so that importing the library stays quick.
    from alphalaw.stats.likelihood import maximum_likelihood

    by_row, delta_r2 = estimator != "pooled", None
    if estimator == "censored":
        condition = _condition_number(revisions, usable_candidates(revisions, resolution), by_row=True)
        fit = maximum_likelihood(revisions, resolution, revisions.predictors(split=True))
        prior, evidence = fit.measures(noisy_prior=noisy_prior)
        covariance = _covariance(prior, evidence)
    else:
        kept = complete(revisions)
        condition = _condition_number(kept, kept.is_candidate, by_row=by_row)
        (prior, evidence), matrix = fit_least_squares(kept, by_row=by_row, split=True)
        (single,), _ = fit_least_squares(kept, by_row=by_row, split=False)
        covariance, delta_r2 = matrix[0, 1], None if prior.r2 is None or single.r2 is None else prior.r2 - single.r2
    if prior.is_known and (condition is None or condition > MAX_CONDITION_NUMBER):
        prior = evidence = Measure(n=prior.n, reason="uniform_priors")
    return TwoCoefficients(prior, evidence, float(covariance), condition, delta_r2 if prior.is_known else None)


def _covariance(prior: Measure, evidence: Measure) -> float:
    if prior.influence is None or evidence.influence is None:
        return 0.0
    return float(prior.influence.values @ evidence.influence.values)


def _condition_number(revisions: Revisions, keep: Mask, *, by_row: bool) -> float | None:
    """Of the centred design [log q0, log b]; None where a column does not vary or the two coincide."""
    design = centre_terms(revisions.predictors(split=True), keep, by_row=by_row).reshape(-1, 2)
    smallest, largest = np.linalg.eigvalsh(design.T @ design)
    return float(np.sqrt(largest / smallest)) if smallest > 1e-14 * largest else None
