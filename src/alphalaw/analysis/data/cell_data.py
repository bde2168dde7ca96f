"""Clean revisions with what is known about them, and the fits on them, each made once."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray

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


@dataclass(frozen=True)
class CellData:
    revisions: Revisions
    resolution: Resolution
    """The whole cell's, also for a part of it."""
    facts: dict[str, NDArray[Any]]
    """The other columns of sql/analyses/cell_revisions.sql, one entry for each revision; an unknown index is -1.

    Where `has_evidence` is false, `revisions` holds even evidence as a placeholder, which `stated` leaves out.
    Where `has_probabilities` is false, it holds probability 1 on each answer, which `numeric` leaves out.
    """
    signals: Signals
    withheld: str | None = None
    """A cell that is left out has no revisions here, and this is the reason on every number asked of it."""
    _made: dict[object, Any] = field(default_factory=dict, init=False, repr=False)

    def __len__(self) -> int:
        return len(self.revisions)

    @property
    def n_problems(self) -> int:
        """A problem counts once, however many trials, agents and ids it has."""
        return len(np.unique(self.revisions.problem))

    def take(self, rows: Mask) -> "CellData":
        if rows.all():
            return self
        if (key := np.packbits(rows).tobytes()) not in self._made:
            facts = {name: values[rows] for name, values in self.facts.items()}
            revisions, signals = self.revisions.take(rows), self.signals.take(rows)
            self._made[key] = replace(self, revisions=revisions, facts=facts, signals=signals)
        return self._made[key]  # type: ignore[no-any-return]

    def sample(self) -> "CellData":
        """At most `SAMPLED_PROBLEMS` problems, for what takes many fits and gains little from more."""
        problems = np.random.default_rng(0).permutation(np.unique(self.revisions.problem))
        return self.take(np.isin(self.revisions.problem, problems[:SAMPLED_PROBLEMS]))

    def at_step(self, step: int) -> "CellData":
        return self.take(self.facts["step"] == step)

    def once(self, make: Callable[..., T], *arguments: str) -> T:
        """`make(self, *arguments)`, remembered."""
        if (key := (make, *arguments)) not in self._made:
            self._made[key] = make(self, *arguments)
        return self._made[key]  # type: ignore[no-any-return]

    def measure(self, make: Callable[["CellData"], Measure]) -> Measure:
        """`make(self)`, allowing for the verifier's error rates where the evidence was estimated from them.

        Every interval that depends on the evidence is made through this.
        """
        if self.withheld:
            return Measure(reason=self.withheld)
        return allow_for_estimated_inputs(make(self), [make(other) for other in self.variants])

    def evidence_weight(self, make: Callable[["CellData"], Measure]) -> Measure:
        """As `measure`, for a move as a multiple of the evidence, which has no bound if that may be worth nothing."""
        own = centre_terms(self.revisions.log_evidence[..., None], self.revisions.is_positive, by_row=True)[..., 0]

        def strength(data: CellData) -> Measure:
            along_own = float(np.nansum(own * data.revisions.log_evidence))
            return Measure(along_own, bounds=(along_own, along_own))

        if self.variants and len(self) and not self.measure(strength).is_above(0):
            return Measure(n=self.n_problems, reason="unsure_verifier")
        return self.measure(make)

    @property
    def note(self) -> str | None:
        return Measure(reason=self.withheld).note

    @cached_property
    def noise_reason(self) -> str | None:
        """Why the stated prior may be only a noisy reading of the belief that the model revised from, if it may.

        A model that sees its own numbers has those numbers as its prior. Weights on peers are judged against a
        control instead.
        """
        if self.signals.has_peers or not self.facts["has_probabilities"].any():
            return None
        if self.facts["is_prior_hidden"].any():
            return "prior_hidden"
        return "noisy_prior" if self.facts["is_logged"].any() else None

    def explain_noise(self, measure: Measure) -> Measure:
        """Return the measure, with the reason if noise in the stated prior has widened its interval."""
        return measure.with_reason(self.noise_reason) if is_widened(measure) else measure

    @cached_property
    def variants(self) -> list["CellData"]:
        """The same revisions with each estimated error rate at either end of its interval; none for stated evidence."""
        others = self.facts.get("other_evidence", np.zeros((len(self), 0)))
        return [self.with_evidence(evidence) for evidence in others.swapaxes(0, 1)]

    def with_evidence(self, evidence: Floats) -> "CellData":
        """The same beliefs, scored against evidence that is taken as exact."""
        facts = {name: values for name, values in self.facts.items() if name != "other_evidence"}
        return replace(self, revisions=self.revisions.with_evidence(evidence), facts=facts)

    @cached_property
    def numeric(self) -> "CellData":
        """The revisions that have probabilities."""
        return self.only(self.facts["has_probabilities"], "answers_alone")

    @cached_property
    def stated(self) -> "CellData":
        """The revisions whose evidence is known, which are all that α and Bayes' rule can speak of."""
        reason = "peers" if self.signals.has_peers else "no_reliability"
        return self.numeric.only(self.numeric.facts["has_evidence"], reason)

    def only(self, rows: Mask, reason_if_none: str) -> "CellData":
        """As `take`, with a reason on every number if that leaves none."""
        part = self.take(rows)
        return replace(part, withheld=reason_if_none) if len(self) and not len(part) else part

    def alpha(self, estimator: str = "censored") -> Measure:
        if estimator == "censored":
            return self.once(_guarded_alpha)
        alpha = self.unguarded_alpha(estimator)
        return alpha.with_reason("noise_ignored") if self.noise_reason and alpha.is_known else alpha

    def unguarded_alpha(self, estimator: str) -> Measure:
        return self.measure(lambda data: data.once(_alpha, estimator))

    def reference(self, estimator: str) -> float | None:
        """The α that an exact Bayesian scores."""
        return self.once(_reference, estimator).estimate

    def coefficients(self, estimator: str = "censored") -> TwoCoefficients:
        return replace(
            self.once(_coefficients, estimator),
            prior=self.measure(lambda data: data.once(_coefficients, estimator).prior),
            evidence=self.evidence_weight(lambda data: data.once(_coefficients, estimator).evidence),
        )

    @cached_property
    def bayesian(self) -> Revisions:
        return bayesian_revisions(self.revisions, self.resolution)

    @cached_property
    def prior(self) -> Floats:
        """(n, K) normalised, with zeros for padding; so are `evidence`, `posterior` and `bayes`."""
        return np.nan_to_num(normalise_rows(self.revisions.prior))

    @cached_property
    def evidence(self) -> Floats:
        return np.nan_to_num(self.revisions.evidence)

    @cached_property
    def posterior(self) -> Floats:
        return np.nan_to_num(normalise_rows(self.revisions.posterior))

    @cached_property
    def bayes(self) -> Floats:
        return np.nan_to_num(bayes_posterior(self.revisions))

    def is_right(self, beliefs: Floats) -> Floats:
        """(n,) 1 where the top candidate (ties: the first) is correct, 0 where not, NaN where there is no key."""
        return np.where(self.facts["correct"] < 0, np.nan, beliefs.argmax(axis=1) == self.facts["correct"])


def _alpha(data: CellData, estimator: str) -> Measure:
    if estimator == "censored":
        return fit_censored_alpha(data.revisions, data.resolution, noisy_prior=data.noise_reason is not None)
    return linear_alpha(data.revisions, estimator)


def _reference(data: CellData, estimator: str) -> Measure:
    if estimator == "censored":
        # It has no noise, so a few problems that bound it are enough.
        return fit_censored_alpha(data.bayesian, data.resolution, least=MIN_PROBLEMS)
    return linear_alpha(data.bayesian, estimator)


def _guarded_alpha(data: CellData) -> Measure:
    alpha = apply_safeguards(data.unguarded_alpha("censored"), data.revisions, data.resolution, data.coefficients())
    return data.explain_noise(alpha)


def _coefficients(data: CellData, estimator: str) -> TwoCoefficients:
    if len(data) and (np.nanstd(data.revisions.evidence, axis=1) <= 1e-9).all():
        missing = Measure(n=data.n_problems, reason="no_evidence")
        return TwoCoefficients(missing, missing)
    return fit_two_coefficients(data.revisions, estimator, data.resolution, noisy_prior=data.noise_reason is not None)


def known(values: Floats) -> Floats:
    return values[~np.isnan(values)]


def average(values: NDArray[Any]) -> float | None:
    """The mean of the known values, or None."""
    present = known(values.astype(float))
    return float(present.mean()) if len(present) else None


def paired(first: CellData, second: CellData) -> tuple[CellData, CellData]:
    """Both, cut to the problems that they share."""
    a, b = first.revisions.problem, second.revisions.problem
    return first.take(np.isin(a, b)), second.take(np.isin(b, a))
