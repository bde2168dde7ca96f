"""A conditional logit of counted choices on named terms: of repeated answers, or of the key.

The prior may itself be known only from repeated first answers. Their shares are a noisy reading of it, and a fixed
smoothing would make its weight too low for an unsure model and too high for a sure one. So the spread of the priors
is fitted first, as a Dirichlet-multinomial regression, and the logit averages over the priors that may then have given
each revision's first answers.
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from math import hypot, sqrt
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.optimize import approx_fprime, minimize
from scipy.special import digamma, gammaln, log_softmax, logsumexp

from alphalaw.stats.estimate import MIN_BOUNDED
from alphalaw.stats.influence import Influence, sum_by_problem
from alphalaw.stats.law import Floats
from alphalaw.stats.least_squares import centre_terms
from alphalaw.stats.measure import Measure
from alphalaw.stats.regression import Regression, separable
from alphalaw.stats.revisions import Mask

RIDGE = 0.01
"""As a normal prior with an SD of 10. It keeps a coefficient finite where the choices never go against its term."""
MAX_ERROR = 1.5
"""A coefficient with a larger standard error is not bounded by the choices."""
SIMULATED_PRIORS = 32
SHAPE_ALLOWANCE = 0.04
"""A standard error for the shape of the priors, which a few answers do not show."""

Scored = tuple[Floats, Floats]
"""(n,) log-likelihoods, and their (n, p) gradients."""


@dataclass(frozen=True)
class FirstAnswers:
    counts: Floats
    """(n, K)."""
    allowed: Mask
    hints: Sequence[Floats]
    """(n, K) each: what else goes with the prior, such as the key. Else a term would take the credit for it."""

    @cached_property
    def design(self) -> Floats:
        letters = [np.broadcast_to(row, self.counts.shape) for row in np.eye(self.counts.shape[1])[1:]]
        return np.stack([np.ones_like(self.counts), *self.hints, *letters], axis=-1, dtype=float)

    def smoothing(self, shape: Floats) -> Floats:
        """(n, K) the Dirichlet's parameters."""
        return np.asarray(np.exp(np.clip(self.design @ shape, -10, 10)))

    def scored(self, shape: Floats) -> Scored:
        each, counts = self.smoothing(shape), self.counts
        total, n = (each * self.allowed).sum(axis=1), counts.sum(axis=1)
        slopes = (digamma(total) - digamma(total + n))[:, None] + digamma(each + counts) - digamma(each)
        likelihood = gammaln(total) - gammaln(total + n) + (gammaln(each + counts) - gammaln(each)).sum(axis=1)
        return likelihood, np.einsum("nk,nkp->np", each * self.allowed * slopes, self.design)

    def log_priors(self, shape: Floats) -> Floats:
        """(n, SIMULATED_PRIORS, K) each weight is log-normal, with the Dirichlet's mean and variance."""
        smoothed = (self.counts + self.smoothing(shape))[:, None]
        variance = np.log1p(1 / smoothed)
        return np.asarray(np.log(smoothed) - variance / 2 + np.sqrt(variance) * self.normals)

    @cached_property
    def normals(self) -> Floats:
        n, k = self.counts.shape
        half = np.random.default_rng(0).normal(size=(n, SIMULATED_PRIORS // 2, k))
        return np.concatenate([half, -half], axis=1)


def regress_choices(
    chosen: Floats,
    terms: Mapping[str, Floats],
    allowed: Mask,
    problems: NDArray[Any],
    wordings: NDArray[Any],
    *,
    letters: bool = False,
    first_answers: FirstAnswers | None = None,
) -> Regression:
    """Fit how often each of the `allowed` candidates was `chosen`; both are (n, K), as each term is.

    With `first_answers`, the first term is the log-prior, and its values serve only to tell which terms are separable.
    """
    names, chosen = list(terms), chosen * allowed
    used = np.asarray((allowed.sum(axis=1) > 1) & chosen.any(axis=1))
    ids, first = np.unique(problems[used], return_index=True)
    if (n := len(ids)) < MIN_BOUNDED:
        return Regression(dict.fromkeys(names, Measure(n=n, reason="too_few")))
    dummies = [np.broadcast_to(row, allowed.shape) for row in np.eye(allowed.shape[1])[1:] if letters]
    columns = centre_terms(np.stack([*terms.values(), *dummies], axis=-1), allowed & used[:, None], by_row=True)
    kept, confounded = separable(columns, list(range(columns.shape[2])))
    found = dict.fromkeys(names, Measure(n=n, reason="not_separated"))
    if kept[:1] != [0]:
        return Regression(found)
    columns, chosen, barred = columns[..., kept], chosen * used[:, None], np.where(allowed, 0, -1e3)[:, None]

    def scored(coefficients: Floats, priors: Floats) -> Scored:
        logs = log_softmax(coefficients[0] * priors + (columns[..., 1:] @ coefficients[1:])[:, None] + barred, axis=2)
        each = np.einsum("nmk,nk->nm", logs, chosen)
        likelihood = logsumexp(each, axis=1, keepdims=True)
        surplus = np.exp(each - likelihood)[..., None] * (chosen[:, None] - np.exp(logs) * chosen.sum(1)[:, None, None])
        others = np.einsum("nk,nkp->np", surplus.sum(axis=1), columns[..., 1:])
        return likelihood[:, 0], np.column_stack([(surplus * priors).sum(axis=(1, 2)), others])

    def stacked(parameters: Floats) -> Floats:
        """The gradients of both fits, so that the second's errors allow for the first's."""
        coefficients, shape = np.split(parameters, [len(kept)])
        if first_answers is None:
            return scored(coefficients, priors)[1]
        return np.hstack([scored(coefficients, first_answers.log_priors(shape))[1], first_answers.scored(shape)[1]])

    shape = _maximise(first_answers.scored, first_answers.design.shape[2]) if first_answers else np.zeros(0)
    priors = first_answers.log_priors(shape) if first_answers else columns[:, None, :, 0]
    best = np.concatenate([_maximise(lambda each: scored(each, priors), len(kept)), shape])
    inverse = np.linalg.inv(RIDGE * np.eye(len(best)) - approx_fprime(best, lambda x: stacked(x).sum(axis=0), 1e-5))
    pulls = sum_by_problem(problems[used], stacked(best)[used] @ inverse.T * sqrt(n / (n - 1)))[1].T
    merged = {}
    for place, index in enumerate(index for index in kept if index < len(names)):
        # Where few choices go against a term, its residuals understate its error and the curvature does not.
        variance = abs(inverse[place, place])
        shortfall = sqrt(max(variance - pulls[place] @ pulls[place], 0))
        allowance = hypot(shortfall, SHAPE_ALLOWANCE if first_answers else 0)
        measure = Measure(
            float(best[place]), n, None, Influence(ids, pulls[place], wordings[used][first], n - 1, allowance)
        )
        merged[names[index]] = measure if variance < MAX_ERROR**2 else Measure(n=n, reason="unbounded")
    return Regression(found | {name: merged[name] for name in merged if names.index(name) not in confounded}, merged)


def _maximise(scored: Callable[[Floats], Scored], size: int) -> Floats:
    def cost(parameters: Floats) -> tuple[float, Floats]:
        likelihood, gradients = scored(parameters)
        return RIDGE * parameters @ parameters / 2 - likelihood.sum(), RIDGE * parameters - gradients.sum(axis=0)

    return np.asarray(minimize(cost, np.zeros(size), jac=True, method="L-BFGS-B", options={"ftol": 1e-11}).x)
