"""Hold one cell's clean revisions as arrays, and fit the paper's law to them.

`StudyData` builds a `CellData` for each cell. Analyses narrow it with `take` and its relatives. Subsets and fits are
cached on the object, because several tables need the same ones and a fit is slow.
"""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, TypeVar, cast

import numpy as np

from alphalaw.analysis.data.facts import Integers, RevisionFacts
from alphalaw.analysis.data.signals import Signals
from alphalaw.stats.bayes_reference import bayes_posterior, bayesian_revisions
from alphalaw.stats.censored import apply_safeguards, fit_censored_alpha
from alphalaw.stats.combining import allow_for_estimated_inputs
from alphalaw.stats.law import Floats
from alphalaw.stats.least_squares import MIN_PROBLEMS, centre_terms, linear_alpha
from alphalaw.stats.measure import Measure
from alphalaw.stats.prior_noise import is_widened
from alphalaw.stats.resolution import Resolution
from alphalaw.stats.revisions import Mask, Revisions, normalise_rows
from alphalaw.stats.two_coefficients import TwoCoefficients, fit_two_coefficients

T = TypeVar("T")
SAMPLED_PROBLEMS = 5000
"""Analyses that need many fits use at most this many problems, since more would add time and little precision."""
UNIFORM_SD = 1e-9
"""Evidence whose entries have no more than this standard deviation favours no candidate."""


@dataclass(frozen=True)
class CellData:
    """The n clean revisions of a cell, or some of them, over at most K candidates."""

    revisions: Revisions
    """The priors, evidence and posteriors as written. `facts` says which of them are stand-ins for unknowns."""
    resolution: Resolution
    """The grid and floor of the model's numbers. A subset keeps those of the whole cell."""
    facts: RevisionFacts
    """What else is known about each revision."""
    signals: Signals
    """What sources and peers said before each revision."""
    missing_reason: str | None = None
    """The reason code if there are no revisions, such as `excluded`. Every measure of this data then carries it."""
    _cache: dict[object, Any] = field(default_factory=dict, init=False, repr=False)

    def __len__(self) -> int:
        return len(self.revisions)

    @property
    def n_problems(self) -> int:
        """The number of problems. Each counts once, however many trials, agents and ids it has."""
        return len(np.unique(self.revisions.problem))

    @property
    def missing_note(self) -> str | None:
        """The text that explains `missing_reason` to a user."""
        return Measure(reason=self.missing_reason).note

    def cached(self, compute: Callable[..., T], *arguments: str) -> T:
        """Return `compute(self, *arguments)`, which is computed only once, as in `data.cached(ProfileFit)`."""
        key = (compute, *arguments)
        if key not in self._cache:
            self._cache[key] = compute(self, *arguments)
        return cast(T, self._cache[key])

    # Subsets

    def take(self, rows: Mask) -> "CellData":
        """Return the revisions that the (n,) mask selects. Equal masks give the same object, and so share its fits."""
        if rows.all():
            return self
        key = np.packbits(rows).tobytes()
        if key not in self._cache:
            self._cache[key] = replace(
                self, revisions=self.revisions.take(rows), facts=self.facts.take(rows), signals=self.signals.take(rows)
            )
        return cast(CellData, self._cache[key])

    def take_or_explain(self, rows: Mask, reason_if_none: str) -> "CellData":
        """Return the revisions that the mask selects, with this `missing_reason` if it drops them all."""
        subset = self.take(rows)
        if len(self) and not len(subset):
            return replace(subset, missing_reason=reason_if_none)
        return subset

    def at_step(self, step: int) -> "CellData":
        """Return the revisions of one step."""
        return self.take(self.facts.step == step)

    def sample_problems(self) -> "CellData":
        """Return the revisions of at most `SAMPLED_PROBLEMS` problems, chosen by a fixed shuffle."""
        problems = np.random.default_rng(0).permutation(np.unique(self.revisions.problem))
        return self.take(np.isin(self.revisions.problem, problems[:SAMPLED_PROBLEMS]))

    @cached_property
    def with_probabilities(self) -> "CellData":
        """The revisions for which the model gave probabilities, and not only an answer."""
        return self.take_or_explain(self.facts.has_probabilities, "answers_alone")

    @cached_property
    def with_known_evidence(self) -> "CellData":
        """The revisions that have probabilities and known evidence. α and Bayes' rule apply only to these."""
        reason = "peers" if self.signals.has_peers else "no_reliability"
        data = self.with_probabilities
        return data.take_or_explain(data.facts.has_evidence, reason)

    # Beliefs

    @cached_property
    def prior(self) -> Floats:
        """(n, K) the priors, normalised, with 0 for padding."""
        return np.nan_to_num(normalise_rows(self.revisions.prior))

    @cached_property
    def evidence(self) -> Floats:
        """(n, K) the evidence, with 0 for padding."""
        return np.nan_to_num(self.revisions.evidence)

    @cached_property
    def posterior(self) -> Floats:
        """(n, K) the posteriors, normalised, with 0 for padding."""
        return np.nan_to_num(normalise_rows(self.revisions.posterior))

    @cached_property
    def bayes_posterior(self) -> Floats:
        """(n, K) the posteriors that Bayes' rule gives, with 0 for padding."""
        return np.nan_to_num(bayes_posterior(self.revisions))

    @cached_property
    def bayesian_revisions(self) -> Revisions:
        """The revisions that an exact Bayesian would have written, rounding as this model does."""
        return bayesian_revisions(self.revisions, self.resolution)

    @property
    def n_candidates(self) -> Integers:
        """(n,) the number of candidates in each revision."""
        return np.asarray(self.revisions.is_candidate.sum(axis=1))

    def top_is_correct(self, beliefs: Floats) -> Floats:
        """Return (n,) 1 where the top candidate of (n, K) beliefs is correct, 0 where not, and NaN without a key.

        Among tied candidates, the first counts as the top one.
        """
        return np.where(self.facts.correct < 0, np.nan, beliefs.argmax(axis=1) == self.facts.correct)

    # Evidence that was estimated. A log may state no reliability, and the evidence then comes from how often its
    # verifier was right. Those error rates are uncertain, which intervals must allow for.

    def replace_evidence(self, evidence: Floats) -> "CellData":
        """Return the same beliefs with this (n, K) evidence, which is taken as exact."""
        # Exact evidence has no alternatives, so the (n, V, K) array of them gets V = 0.
        facts = replace(self.facts, other_evidence=self.facts.other_evidence[:, :0])
        return replace(self, revisions=self.revisions.with_evidence(evidence), facts=facts)

    @cached_property
    def evidence_variants(self) -> list["CellData"]:
        """Copies of this data, each with the evidence that results from one error rate at one end of its interval.

        The list is empty if the reliability was stated, since no error rate of the verifier is then estimated.
        """
        return [self.replace_evidence(evidence) for evidence in self.facts.other_evidence.swapaxes(0, 1)]

    def measure(self, compute: Callable[["CellData"], Measure]) -> Measure:
        """Return `compute(self)`, with its interval widened by how much it changes over `evidence_variants`.

        Every measure that depends on the evidence must be computed through this method.
        """
        if self.missing_reason:
            return Measure(reason=self.missing_reason)
        return allow_for_estimated_inputs(compute(self), [compute(variant) for variant in self.evidence_variants])

    def measure_evidence_weight(self, compute: Callable[["CellData"], Measure]) -> Measure:
        """Return `measure(compute)` for a weight on the evidence, unless the verifier may be no better than chance.

        Such a weight is the model's move divided by the strength of the evidence. That strength must not be 0.
        """
        if self.evidence_variants and len(self) and not self._is_evidence_clearly_informative():
            return Measure(n=self.n_problems, reason="unsure_verifier")
        return self.measure(compute)

    def _is_evidence_clearly_informative(self) -> bool:
        """Return whether the log-evidence points the same way as estimated, whatever the error rates may be."""
        log_evidence = self.revisions.log_evidence[..., None]
        # (n, K) each candidate's log-evidence, minus the mean of its revision.
        direction = centre_terms(log_evidence, self.revisions.is_positive, by_row=True)[..., 0]

        def strength_along_direction(variant: CellData) -> Measure:
            strength = float(np.nansum(direction * variant.revisions.log_evidence))
            # The interval starts with no width. `measure` then widens it by the effect of the error rates alone.
            return Measure(strength, bounds=(strength, strength))

        return self.measure(strength_along_direction).is_above(0)

    # Priors that may be noisy

    @cached_property
    def noise_reason(self) -> str | None:
        """The reason code if the stated prior may be only a noisy reading of the belief that the model revised.

        It is None if the model saw its stated prior while revising, since those numbers then are its prior. It is also
        None for a cell with peers, whose weights are judged against a control instead.
        """
        if self.signals.has_peers or not self.facts.has_probabilities.any():
            return None
        if self.facts.is_prior_hidden.any():
            return "prior_hidden"
        return "noisy_prior" if self.facts.is_logged.any() else None

    def explain_noise(self, measure: Measure) -> Measure:
        """Return the measure, with `noise_reason` attached if noise in the prior has widened its interval."""
        return measure.with_reason(self.noise_reason) if is_widened(measure) else measure

    # The paper's law

    def alpha(self, estimator: str = "censored") -> Measure:
        """Return α in `log q1 = α (log q0 + log b) + c`, with the warnings that apply to this estimator."""
        if estimator == "censored":
            return self.cached(_fit_alpha_with_safeguards)
        alpha = self.alpha_without_safeguards(estimator)
        if self.noise_reason and alpha.is_known:
            return alpha.with_reason("noise_ignored")
        return alpha

    def alpha_without_safeguards(self, estimator: str) -> Measure:
        """Return α as fitted, without `apply_safeguards`, which checks that one α fits and allows for rounding."""
        return self.measure(lambda data: data.cached(_fit_alpha, estimator))

    def bayes_reference(self, estimator: str) -> float | None:
        """Return the α that this estimator gives to `bayesian_revisions`."""
        return self.cached(_fit_bayes_reference, estimator).estimate

    def coefficients(self, estimator: str = "censored") -> TwoCoefficients:
        """Return the fit of `log q1 = α_prior log q0 + α_evidence log b + c`."""

        def fit(data: CellData) -> TwoCoefficients:
            return data.cached(_fit_coefficients, estimator)

        return replace(
            fit(self),
            prior=self.measure(lambda data: fit(data).prior),
            evidence=self.measure_evidence_weight(lambda data: fit(data).evidence),
        )


def keep_shared_problems(first: CellData, second: CellData) -> tuple[CellData, CellData]:
    """Return both cells, narrowed to the problems that they have in common."""
    first_problems = first.revisions.problem
    second_problems = second.revisions.problem
    return first.take(np.isin(first_problems, second_problems)), second.take(np.isin(second_problems, first_problems))


def _fit_alpha(data: CellData, estimator: str) -> Measure:
    if estimator == "censored":
        return fit_censored_alpha(data.revisions, data.resolution, noisy_prior=data.noise_reason is not None)
    return linear_alpha(data.revisions, estimator)


def _fit_alpha_with_safeguards(data: CellData) -> Measure:
    alpha = data.alpha_without_safeguards("censored")
    return data.explain_noise(apply_safeguards(alpha, data.revisions, data.resolution, data.coefficients()))


def _fit_bayes_reference(data: CellData, estimator: str) -> Measure:
    if estimator == "censored":
        # An exact Bayesian has no noise, so a few problems that bound its α are enough.
        return fit_censored_alpha(data.bayesian_revisions, data.resolution, min_two_sided=MIN_PROBLEMS)
    return linear_alpha(data.bayesian_revisions, estimator)


def _fit_coefficients(data: CellData, estimator: str) -> TwoCoefficients:
    if len(data) and (np.nanstd(data.revisions.evidence, axis=1) <= UNIFORM_SD).all():
        missing = Measure(n=data.n_problems, reason="no_evidence")
        return TwoCoefficients(missing, missing)
    return fit_two_coefficients(data.revisions, estimator, data.resolution, noisy_prior=data.noise_reason is not None)
