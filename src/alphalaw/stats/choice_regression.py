"""A regression of counted choices on named terms, for the profile of a model that gives answers and no probabilities.

This is a conditional logit (McFadden 1974). The chance of choosing a candidate is `softmax(Σ coefficient × term)`. The
choices may also be the answer key, and the coefficients are then the weights that would have predicted the key best.

The prior may itself be known only from repeated first answers. Their shares estimate the prior only noisily. Any
fixed smoothing of them would make the prior weight too low for an unsure model and too high for a sure one.

So there are two stages. First a Dirichlet-multinomial regression finds how the priors are distributed. Then the logit
averages over simulated priors that could have given each revision's first answers. The sandwich errors cover both.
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
from alphalaw.stats.regression import Regression, letter_terms, name_coefficients
from alphalaw.stats.revisions import Mask
from alphalaw.stats.separability import separate_terms

RIDGE = 0.01
"""A penalty like a normal prior with an SD of 10. It keeps a coefficient finite if no choice goes against its term."""
MAX_ERROR = 1.5
"""A coefficient with a larger standard error than this is reported as unbounded."""
N_SIMULATED_PRIORS = 32
SHAPE_ALLOWANCE = 0.04
"""A standard error for the shape of the priors' distribution, which a few answers do not show."""
IMPOSSIBLE_LOGIT = -1e3
MAX_LOG_CONCENTRATION = 10
HESSIAN_STEP = 1e-5


@dataclass(frozen=True)
class Evaluation:
    """A likelihood at one value of its parameters."""

    log_likelihoods: Floats
    """(n,) of each revision."""
    scores: Floats
    """(n, parameters) the gradient of each revision's log-likelihood."""


@dataclass(frozen=True)
class FirstAnswers:
    """The repeated first answers of n revisions, and the first stage: a model of the priors that lie behind them.

    Each prior is drawn from a Dirichlet distribution with the concentrations `exp(design @ parameters)`.
    """

    counts: Floats
    """(n, K) how often each candidate was the first answer."""
    allowed: Mask
    """(n, K) the candidates that could be chosen."""
    hints: Sequence[Floats]
    """(n, K) each: other things that predict the prior, such as which candidate is correct.

    Without them, a term of the second stage that is correlated with them would be credited with the prior's effect.
    """

    @cached_property
    def design(self) -> Floats:
        """(n, K, parameters) a constant, the hints and the letters."""
        constant_and_hints = np.stack([np.ones_like(self.counts), *self.hints], axis=-1, dtype=float)
        return np.concatenate([constant_and_hints, letter_terms(*self.counts.shape)], axis=-1)

    def concentrations(self, parameters: Floats) -> Floats:
        """Return (n, K) the Dirichlet's concentrations."""
        return np.asarray(np.exp(np.clip(self.design @ parameters, -MAX_LOG_CONCENTRATION, MAX_LOG_CONCENTRATION)))

    def evaluate(self, parameters: Floats) -> Evaluation:
        """Return the Dirichlet-multinomial likelihood of the counts."""
        concentrations = self.concentrations(parameters)
        updated = concentrations + self.counts
        total = (concentrations * self.allowed).sum(axis=1)
        updated_total = total + self.counts.sum(axis=1)

        by_candidate = gammaln(updated) - gammaln(concentrations)
        log_likelihoods = gammaln(total) - gammaln(updated_total) + by_candidate.sum(axis=1)
        derivatives = (digamma(total) - digamma(updated_total))[:, None] + digamma(updated) - digamma(concentrations)
        scores = np.einsum("nk,nkp->np", concentrations * self.allowed * derivatives, self.design)
        return Evaluation(log_likelihoods, scores)

    def simulate_log_priors(self, parameters: Floats) -> Floats:
        """Return (n, N_SIMULATED_PRIORS, K) log-priors that could have given the counts, up to a constant.

        A Dirichlet draw is a normalised vector of gamma variables. We use log-normal ones with the same mean and
        variance, because those change smoothly with the parameters.
        """
        means = (self.counts + self.concentrations(parameters))[:, None]
        log_variance = np.log1p(1 / means)
        return np.asarray(np.log(means) - log_variance / 2 + np.sqrt(log_variance) * self._normal_draws)

    @cached_property
    def _normal_draws(self) -> Floats:
        """(n, N_SIMULATED_PRIORS, K) seeded draws, each with its negative, which makes their mean exactly zero."""
        n_revisions, n_candidates = self.counts.shape
        draws = np.random.default_rng(0).normal(size=(n_revisions, N_SIMULATED_PRIORS // 2, n_candidates))
        return np.concatenate([draws, -draws], axis=1)


@dataclass(frozen=True)
class _ConditionalLogit:
    """The second stage: the likelihood of the choices. The first term may have several simulated values."""

    chosen: Floats
    """(n, K) how often each candidate was chosen."""
    other_terms: Floats
    """(n, K, p - 1) the terms after the first."""
    offsets: Floats
    """(n, 1, K) zero for a candidate that could be chosen, and `IMPOSSIBLE_LOGIT` for any other."""

    def evaluate(self, coefficients: Floats, first_term: Floats) -> Evaluation:
        """Return the likelihood, summed over the m values of an (n, m, K) first term."""
        logits = coefficients[0] * first_term + (self.other_terms @ coefficients[1:])[:, None] + self.offsets
        log_chances = log_softmax(logits, axis=2)
        by_simulation = np.einsum("nmk,nk->nm", log_chances, self.chosen)
        log_likelihoods = logsumexp(by_simulation, axis=1, keepdims=True)

        # A score is the term times the observed minus the expected count, averaged over the simulations that fit.
        simulation_weights = np.exp(by_simulation - log_likelihoods)[..., None]
        expected = np.exp(log_chances) * self.chosen.sum(axis=1)[:, None, None]
        residuals = simulation_weights * (self.chosen[:, None] - expected)
        first_scores = (residuals * first_term).sum(axis=(1, 2))
        other_scores = np.einsum("nk,nkp->np", residuals.sum(axis=1), self.other_terms)
        return Evaluation(log_likelihoods[:, 0], np.column_stack([first_scores, other_scores]))


@dataclass(frozen=True)
class _Fit:
    """The maximum of the likelihood. Its parameters are the coefficients, and then any of the first stage."""

    parameters: Floats
    """(parameters,) their best values."""
    scores: Floats
    """(n, parameters) each revision's scores there."""
    inverse_hessian: Floats
    """(parameters, parameters) of the penalised loss."""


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
    """Fit a conditional logit, with errors that are clustered by problem.

    Args:
        chosen: (n, K) how often each candidate was chosen.
        terms: For each name, (n, K) values. If the first term cannot be fitted, none is.
        allowed: (n, K) the candidates that could be chosen.
        problems: (n,) the problem of each revision.
        wordings: (n,) the wording of each revision.
        letters: Whether to allow for a bonus on each position.
        first_answers: The answers that show the prior, if the first term is the log-prior. That term's own values then
            serve only to decide which terms can be told apart.
    """
    names = list(terms)
    chosen = np.where(allowed, chosen, 0)
    is_informative = np.asarray((allowed.sum(axis=1) > 1) & chosen.any(axis=1))
    problem_ids, first_rows = np.unique(problems[is_informative], return_index=True)
    n_problems = len(problem_ids)
    # The censored fits have the same minimum number of problems.
    if n_problems < MIN_BOUNDED:
        return Regression(dict.fromkeys(names, Measure(n=n_problems, reason="too_few")))

    columns = np.stack(list(terms.values()), axis=-1)
    if letters:
        columns = np.concatenate([columns, letter_terms(*allowed.shape)], axis=-1)
    # Only the differences between one revision's candidates matter, so each revision's own mean is subtracted.
    columns = centre_terms(columns, allowed & is_informative[:, None], by_row=True)
    separation = separate_terms(columns, list(range(columns.shape[2])))
    is_first_term_fitted = 0 in separation.independent
    if not is_first_term_fitted:
        return Regression(dict.fromkeys(names, Measure(n=n_problems, reason="not_separated")))

    informative_choices = np.where(is_informative[:, None], chosen, 0)
    fit = _fit(informative_choices, columns[..., separation.independent], allowed, first_answers)
    influences = fit.scores[is_informative] @ fit.inverse_hessian.T * sqrt(n_problems / (n_problems - 1))
    _, problem_influences = sum_by_problem(problems[is_informative], influences)
    problem_wordings = wordings[is_informative][first_rows]

    coefficients = []
    for index in range(len(separation.independent)):
        variance_from_curvature = abs(fit.inverse_hessian[index, index])
        if not variance_from_curvature < MAX_ERROR**2:
            coefficients.append(Measure(n=n_problems, reason="unbounded"))
            continue
        # If few choices go against a term, its influences understate its error, and the curvature does not.
        values = problem_influences[:, index]
        missing_error = sqrt(max(variance_from_curvature - values @ values, 0))
        allowance = hypot(missing_error, SHAPE_ALLOWANCE if first_answers else 0)
        influence = Influence(problem_ids, values, problem_wordings, n_problems - 1, allowance)
        coefficients.append(Measure(float(fit.parameters[index]), n_problems, influence=influence))
    return name_coefficients(names, coefficients, separation, n_problems)


def _fit(chosen: Floats, terms: Floats, allowed: Mask, first_answers: FirstAnswers | None) -> _Fit:
    """Fit the first stage if there is one, and then the logit on the (n, K, p) terms."""
    n_terms = terms.shape[2]
    logit = _ConditionalLogit(chosen, terms[..., 1:], np.where(allowed, 0, IMPOSSIBLE_LOGIT)[:, None])
    if first_answers:
        first_stage = _maximise(first_answers.evaluate, first_answers.design.shape[2])
        first_term = first_answers.simulate_log_priors(first_stage)
    else:
        first_stage = np.zeros(0)
        first_term = terms[:, None, :, 0]
    best_coefficients = _maximise(lambda coefficients: logit.evaluate(coefficients, first_term), n_terms)

    def scores_of_both_stages(parameters: Floats) -> Floats:
        """Return the scores side by side, so that the second stage's errors allow for the first stage's."""
        coefficients, prior_parameters = np.split(parameters, [n_terms])
        if first_answers is None:
            return logit.evaluate(coefficients, first_term).scores
        second_stage = logit.evaluate(coefficients, first_answers.simulate_log_priors(prior_parameters))
        return np.hstack([second_stage.scores, first_answers.evaluate(prior_parameters).scores])

    best = np.concatenate([best_coefficients, first_stage])
    hessian = approx_fprime(best, lambda parameters: scores_of_both_stages(parameters).sum(axis=0), HESSIAN_STEP)
    return _Fit(best, scores_of_both_stages(best), np.linalg.inv(RIDGE * np.eye(len(best)) - hessian))


def _maximise(evaluate: Callable[[Floats], Evaluation], n_parameters: int) -> Floats:
    """Return the parameters that maximise the likelihood minus the ridge penalty."""

    def loss_and_gradient(parameters: Floats) -> tuple[float, Floats]:
        evaluation = evaluate(parameters)
        loss = RIDGE * parameters @ parameters / 2 - evaluation.log_likelihoods.sum()
        return loss, RIDGE * parameters - evaluation.scores.sum(axis=0)

    result = minimize(loss_and_gradient, np.zeros(n_parameters), jac=True, method="L-BFGS-B", options={"ftol": 1e-11})
    return np.asarray(result.x)
