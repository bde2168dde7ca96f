"""The paper's law with two coefficients, and τ, their ratio.

    log q1 = α_prior log q0 + α_evidence log b + c        τ = α_evidence / α_prior

This form has no term for a model's attachment to its own answer, so any such attachment shows up in α_prior. The
profile, which uses `regression.py`, tells the two apart.
"""

from dataclasses import dataclass, field, replace
from math import sqrt
from typing import Literal

import numpy as np

from alphalaw.errors import describe_unknown
from alphalaw.stats.censoring import usable_candidates
from alphalaw.stats.combining import weighted_sum
from alphalaw.stats.influence import t_quantile
from alphalaw.stats.least_squares import centre_terms, fit_least_squares, without_zeros
from alphalaw.stats.likelihood.fitting import maximum_likelihood
from alphalaw.stats.measure import Measure
from alphalaw.stats.prior_noise import at_noise_limit, span_intervals
from alphalaw.stats.resolution import Resolution, estimate_resolution
from alphalaw.stats.revisions import Mask, Revisions

Estimator = Literal["censored", "within", "pooled"]
ESTIMATORS: tuple[Estimator, ...] = ("censored", "within", "pooled")
MAX_CONDITION_NUMBER = 30.0
"""Above this, `log q0` and `log b` do not vary independently enough to be given a coefficient each."""
TAU_MARGIN = 0.1
"""The two coefficients count as unequal only if τ is clearly further than this from 1."""


@dataclass(frozen=True)
class TwoCoefficients:
    """A fit of the two coefficients, from which τ and its interval are made."""

    prior: Measure
    """α_prior."""
    evidence: Measure
    """α_evidence."""
    covariance: float = 0.0
    """The covariance of the two estimates."""
    condition_number: float | None = None
    """How hard `log q0` and `log b` are to tell apart. It is None if one does not vary, or if the two vary in step."""
    delta_r2: float | None = None
    """What the second coefficient adds to R². It is None for `censored`."""

    def tau(self, level: float = 0.95) -> Measure:
        """Return τ with Fieller's interval at this level. It spans any noise in the prior that the fit allowed for."""
        ratios = [fit._fieller_ratio(level) for fit in self._at_noise_limits()]
        for ratio in ratios:
            if not ratio.is_known:
                return ratio
        lows, highs = zip(*(ratio.bounds for ratio in ratios), strict=True)
        return replace(ratios[0], bounds=(min(lows), max(highs)))

    @property
    def linear_tau(self) -> Measure:
        """τ with an interval by the delta method. Unlike Fieller's, this form lets two cells be paired by problem."""
        if not self.tau().is_known:
            return self.tau()
        ratios = []
        for fit in self._at_noise_limits():
            prior = fit.prior.estimate or 0.0
            ratio = (fit.evidence.estimate or 0.0) / prior
            gradient = [-ratio / prior, 1 / prior]
            ratios.append(replace(weighted_sum([fit.prior, fit.evidence], gradient), estimate=ratio))
        return span_intervals(*ratios) if len(ratios) > 1 else ratios[0]

    def are_unequal(self, level: float = 0.95) -> bool:
        """Return whether the coefficients clearly differ. This goes by τ, or by their difference if there is no τ."""
        ratio = self.tau(level)
        if ratio.is_known:
            return ratio.differs_from(1, TAU_MARGIN)
        larger_at_each_limit = {fit._clearly_larger(level) for fit in self._at_noise_limits()}
        is_same_at_every_limit = len(larger_at_each_limit) == 1
        return is_same_at_every_limit and None not in larger_at_each_limit

    def _at_noise_limits(self) -> list["TwoCoefficients"]:
        """Return the fit at each limit of the noise in the stated prior: with none, and with the most that is possible.

        If the fit did not allow for such noise, there is only the first.
        """
        if self.prior.extremes is None:
            return [self]
        as_stated = replace(
            self, prior=replace(self.prior, extremes=None), evidence=replace(self.evidence, extremes=None)
        )
        prior = at_noise_limit(self.prior)
        evidence = at_noise_limit(self.evidence)
        return [as_stated, TwoCoefficients(prior, evidence, _covariance(prior, evidence))]

    def _fieller_ratio(self, level: float) -> Measure:
        """Return τ with Fieller's (1954) interval: every τ for which `α_evidence - τ α_prior` may be zero.

        The ends solve `(α_evidence - τ α_prior)² = t² Var(α_evidence - τ α_prior)`, which is `a τ² - 2 b τ + c = 0`.
        """
        prior = self.prior
        evidence = self.evidence
        if prior.estimate is None or evidence.estimate is None or not (prior.influence and evidence.influence):
            return Measure(n=prior.n, reason=prior.reason or evidence.reason)
        t_squared = t_quantile(level, prior.influence.degrees) ** 2
        a = prior.estimate**2 - t_squared * prior.influence.total_variance
        if a <= 1e-12:
            return Measure(n=prior.n, reason="prior_may_be_zero")
        b = evidence.estimate * prior.estimate - t_squared * self.covariance
        c = evidence.estimate**2 - t_squared * evidence.influence.total_variance
        root = sqrt(max(b * b - a * c, 0))
        return Measure(evidence.estimate / prior.estimate, prior.n, bounds=((b - root) / a, (b + root) / a))

    def _clearly_larger(self, level: float) -> Literal["prior", "evidence"] | None:
        """Return which coefficient is clearly the larger, if either is."""
        prior = self.prior
        evidence = self.evidence
        if prior.estimate is None or evidence.estimate is None or not (prior.influence and evidence.influence):
            return None
        variance = prior.influence.total_variance + evidence.influence.total_variance - 2 * self.covariance
        half_width = t_quantile(level, prior.influence.degrees) * sqrt(max(variance, 0))
        if abs(evidence.estimate - prior.estimate) - half_width <= TAU_MARGIN:
            return None
        return "evidence" if evidence.estimate > prior.estimate else "prior"


@dataclass(frozen=True)
class Tau:
    """τ with its 95% interval. A number that the data do not support is None, and `note` then says why.

    Example:
        >>> result = tau(Revisions.of([[0.6, 0.4]], [[0.1, 0.9]], [[0.15, 0.85]]))
        >>> result.tau is None, result.n
        (True, 1)
    """

    alpha_prior: float | None = None
    """The weight on the prior."""
    alpha_evidence: float | None = None
    """The weight on the evidence."""
    tau: float | None = None
    """The second weight divided by the first. Above 1, the model counts the evidence for more than its prior."""
    ci_low: float | None = None
    """The lower end of Fieller's 95% interval for τ."""
    ci_high: float | None = None
    """The upper end of that interval."""
    condition_number: float | None = None
    """How hard the two weights are to tell apart in these data. Above 30 there is no τ."""
    delta_r2: float | None = None
    """What the second weight adds to R², compared with a single α. `censored` has none."""
    n: int = 0
    """The number of problems that the fit rests on."""
    note: str | None = None
    """Why there is no τ."""
    fit: TwoCoefficients | None = field(default=None, repr=False, compare=False)
    """The same fit in full, with an interval for each weight."""


def tau(revisions: Revisions, estimator: Estimator = "censored", resolution: Resolution | None = None) -> Tau:
    """Estimate how much more the evidence counts than the prior. Under the α-law, τ is 1.

    This fits `log q1 = α_prior log q0 + α_evidence log b + c`, and τ is `α_evidence / α_prior`.

    Args:
        revisions: The revisions, with their probabilities exactly as the model wrote them.
        estimator: `censored`, `within` or `pooled`. Each works as the function of that name does.
        resolution: The model's grids and floor, for `censored`. By default they are estimated from the revisions.

    Raises:
        ValueError: If the estimator is unknown.

    Example:
        >>> from alphalaw import update
        >>> prior, evidence = np.random.default_rng(0).dirichlet([2] * 4, (2, 300))
        >>> posterior = update(prior, evidence**2)
        >>> round(tau(Revisions.of(prior.round(2), evidence, posterior.round(2))).tau, 1)
        2.0
    """
    if estimator not in ESTIMATORS:
        raise ValueError(describe_unknown("estimator", estimator, ESTIMATORS))
    fit = fit_two_coefficients(revisions, estimator, resolution or estimate_resolution(revisions))
    ratio = fit.tau()
    return Tau(
        alpha_prior=fit.prior.estimate,
        alpha_evidence=fit.evidence.estimate,
        tau=ratio.estimate,
        ci_low=ratio.ci_low,
        ci_high=ratio.ci_high,
        condition_number=fit.condition_number,
        delta_r2=fit.delta_r2,
        n=ratio.n,
        note=ratio.note,
        fit=fit,
    )


def fit_two_coefficients(
    revisions: Revisions, estimator: str, resolution: Resolution, *, noisy_prior: bool = False
) -> TwoCoefficients:
    """Fit both coefficients, and withhold them if the data cannot tell them apart.

    Args:
        revisions: The revisions.
        estimator: One of `ESTIMATORS`.
        resolution: How the revisions were written.
        noisy_prior: Whether the intervals of `censored` should allow for noise in the stated prior.
    """
    if estimator == "censored":
        fit = _fit_censored(revisions, resolution, noisy_prior=noisy_prior)
    else:
        fit = _fit_by_least_squares(without_zeros(revisions), by_row=estimator != "pooled")
    can_tell_apart = fit.condition_number is not None and fit.condition_number <= MAX_CONDITION_NUMBER
    if fit.prior.is_known and not can_tell_apart:
        withheld = Measure(n=fit.prior.n, reason="uniform_priors")
        return replace(fit, prior=withheld, evidence=withheld, delta_r2=None)
    return fit


def _fit_censored(revisions: Revisions, resolution: Resolution, *, noisy_prior: bool) -> TwoCoefficients:
    fit = maximum_likelihood(revisions, resolution, revisions.predictors(split=True))
    prior, evidence = fit.measures(noisy_prior=noisy_prior)
    condition_number = _condition_number(revisions, usable_candidates(revisions, resolution), by_row=True)
    return TwoCoefficients(prior, evidence, _covariance(prior, evidence), condition_number)


def _fit_by_least_squares(revisions: Revisions, *, by_row: bool) -> TwoCoefficients:
    fit = fit_least_squares(revisions, by_row=by_row, split=True)
    prior, evidence = fit.coefficients
    (single_alpha,) = fit_least_squares(revisions, by_row=by_row, split=False).coefficients
    delta_r2 = None if prior.r2 is None or single_alpha.r2 is None else prior.r2 - single_alpha.r2
    condition_number = _condition_number(revisions, revisions.is_candidate, by_row=by_row)
    return TwoCoefficients(prior, evidence, float(fit.covariance[0, 1]), condition_number, delta_r2)


def _covariance(prior: Measure, evidence: Measure) -> float:
    """Return the covariance of two coefficients of one fit, from their influences."""
    if prior.influence is None or evidence.influence is None:
        return 0.0
    return float(prior.influence.values @ evidence.influence.values)


def _condition_number(revisions: Revisions, keep: Mask, *, by_row: bool) -> float | None:
    """Return the ratio of the singular values of the centred terms, or None if the smaller is practically zero."""
    design = centre_terms(revisions.predictors(split=True), keep, by_row=by_row).reshape(-1, 2)
    smallest, largest = np.linalg.eigvalsh(design.T @ design)
    return float(np.sqrt(largest / smallest)) if smallest > 1e-14 * largest else None
