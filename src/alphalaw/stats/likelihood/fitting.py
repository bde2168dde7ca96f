"""Finds the maximum of the likelihood in `model.py`, and returns each coefficient as a measure.

The fit is made twice if any posterior is at the floor. The first fit shows how much such values are likely to hold.
The top value is taken as 1 minus the others, so this improves it too. The second fit uses the improved top values.

A parameter vector holds the coefficients and then these, in the order that `model.py` gives them:

    noise_sd (σ)        The noise of each candidate.
    slope_sd (κ)        How much the slope varies between revisions.
    rounding_share (ρ)  How much of the prior's rounding reached the posterior.
    term_sds (ω)        How much each other coefficient varies between revisions, if they may.
    evidence_share (λ)  The weight of the evidence in the varying slope. It is fitted only along with the ω.
"""

from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from alphalaw.stats.estimate import MIN_BOUNDED
from alphalaw.stats.influence import Influence, sum_by_problem
from alphalaw.stats.law import Floats
from alphalaw.stats.least_squares import centre_terms, is_singular
from alphalaw.stats.likelihood.model import Likelihood, build_likelihood, initial_floor_shares
from alphalaw.stats.likelihood.standard_errors import effective_count, revision_influences
from alphalaw.stats.measure import Measure
from alphalaw.stats.prior_noise import NoiseLimit, noise_limit
from alphalaw.stats.resolution import Resolution
from alphalaw.stats.revisions import Revisions

# The range in which each parameter is searched for.
MAX_COEFFICIENT = 20.0
NOISE_SD_LIMITS = (0.03, 20.0)
"""If σ could be zero, rounded data without noise would have a flat likelihood, with no curvature to read."""
SLOPE_SD_LIMITS = (0.0, 5.0)
ROUNDING_SHARE_LIMITS = (0.0, 1.0)
TERM_SD_LIMITS = (0.0, 20.0)
"""For each ω, and also for λ."""
GRADIENT_STEP = 1e-6

# The standard error that remains however many problems there are. Its size was set by simulation.
NUMERICAL_ALLOWANCE = 0.002
GRID_ALLOWANCE = 0.3
"""Rounding adds a standard error of this × the grid × the size of the coefficient."""


@dataclass(frozen=True)
class LikelihoodFit:
    """The result of `maximum_likelihood`."""

    coefficients: list[Measure]
    """One for each term, with the prior taken as stated. If there is no fit, each has the reason."""
    noise: NoiseLimit | None = None
    """How far noise in the stated prior can have moved them. None without a fit or a term for the prior."""

    def measures(self, *, noisy_prior: bool) -> list[Measure]:
        """Return the coefficients. With `noisy_prior`, their intervals allow for noise in the stated prior."""
        return self.noise.widen(self.coefficients) if noisy_prior and self.noise else self.coefficients


def maximum_likelihood(
    revisions: Revisions,
    resolution: Resolution,
    terms: Floats,
    *,
    top_as_written: bool = False,
    min_two_sided: int = MIN_BOUNDED,
    mixing: Floats | None = None,
    n_varying: int = 0,
) -> LikelihoodFit:
    """Fit one coefficient for each term, with sandwich errors that are clustered by problem.

    Args:
        revisions: The revisions.
        resolution: How they were written.
        terms: (n, K, p) the terms. The search suits terms of about the size of a log-probability.
        top_as_written: Whether to take each posterior's top value as written, rather than as 1 minus the others.
        min_two_sided: How many problems must bound the coefficients from both sides.
        mixing: (p, p) a change of basis that brings the terms to a size that suits the search. The search uses
            `terms @ mixing`, and its result is converted back.
        n_varying: How many of the first terms have a coefficient that varies between revisions on its own.
    """
    n_terms = terms.shape[2]
    if mixing is None:
        mixing = np.eye(n_terms)

    # Rounded numbers repeat, so a long log has few distinct revisions. Each of those is worked out only once.
    distinct_rows, distinct_index = _find_distinct(revisions, terms)
    distinct = revisions.take(distinct_rows)

    def build_model(floor_shares: Floats | None) -> Likelihood:
        unmixed = build_likelihood(distinct, resolution, floor_shares, terms[distinct_rows], n_varying)
        return replace(unmixed, predictors=unmixed.predictors @ mixing, prior_loading=unmixed.prior_loading @ mixing)

    # For each value at the floor, a guess at what share of its upper bound it really holds.
    floor_shares = None if top_as_written else initial_floor_shares(distinct)
    model = build_model(floor_shares)
    informative = np.unique(model.intervals.revision)
    counts = np.bincount(distinct_index)[informative]
    is_informative = np.isin(distinct_index, informative)
    is_two_sided = np.isin(distinct_index, model.two_sided_revisions)
    n_problems = len(set(revisions.problem[is_informative].tolist()))

    def no_fit(reason: str) -> LikelihoodFit:
        return LikelihoodFit([Measure(n=n_problems, reason=reason)] * n_terms)

    # MIN_BOUNDED is the fewest problems on which a likelihood fit may rest.
    if n_problems < MIN_BOUNDED:
        return no_fit("few_informative")
    if len(set(revisions.problem[is_two_sided].tolist())) < min_two_sided:
        return no_fit("few_two_sided")
    if is_singular(model.predictors[model.is_two_sided]):
        return no_fit("no_spread")

    limits = _search_limits(model)
    best = _maximise(model, counts, _starting_point(model), limits)
    if floor_shares is not None and resolution.at_floor(distinct.posterior[informative]).any():
        model = build_model(_expected_floor_shares(model, best, floor_shares))
        best = _maximise(model, counts, best, limits)
    if (np.abs(best[:n_terms]) >= MAX_COEFFICIENT).any():
        return no_fit("no_maximum")
    distinct_influences = revision_influences(model, counts, best, limits)
    if distinct_influences is None:
        return no_fit("no_maximum")

    # Go back from the distinct revisions to all of them, and from the mixed terms to the caller's.
    influences = distinct_influences[np.searchsorted(informative, distinct_index[is_informative])] @ mixing.T
    # The usual correction of a clustered variance for a small number of clusters.
    influences = influences * np.sqrt(n_problems / (n_problems - 1))
    problems, problem_influences = sum_by_problem(revisions.problem[is_informative], influences)
    coefficients = _as_measures(mixing @ best[:n_terms], problems, problem_influences, resolution)
    noise = _noise_limit(model, counts, best)
    return LikelihoodFit(coefficients, replace(noise, shifts=mixing @ noise.shifts) if noise else None)


def _find_distinct(revisions: Revisions, terms: Floats) -> tuple[NDArray[np.intp], NDArray[np.intp]]:
    """Return the row of each distinct revision, and (n,) which of those each revision equals."""
    parts = [revisions.prior, revisions.evidence, revisions.posterior, revisions.unlisted, *terms.transpose(2, 0, 1)]
    rows = np.nan_to_num(np.column_stack(parts), nan=-1)
    # A sum with random weights serves as a hash, which is far quicker than comparing whole rows.
    hashes = rows @ np.random.default_rng(0).normal(size=rows.shape[1])
    _, distinct_rows, distinct_index = np.unique(hashes, return_index=True, return_inverse=True)
    return distinct_rows, distinct_index


def _search_limits(model: Likelihood) -> Floats:
    """Return (parameters, 2) the range of each parameter."""
    limits = [(-MAX_COEFFICIENT, MAX_COEFFICIENT)] * model.n_terms
    limits += [NOISE_SD_LIMITS, SLOPE_SD_LIMITS, ROUNDING_SHARE_LIMITS]
    n_term_sds = model.term_squares.shape[2]
    if n_term_sds:
        evidence_share_limits = TERM_SD_LIMITS
        limits += [*[TERM_SD_LIMITS] * n_term_sds, evidence_share_limits]
    return np.array(limits)


def _starting_point(model: Likelihood) -> Floats:
    """Return a rough parameter vector, from least squares on the midpoints of the two-sided intervals."""
    is_two_sided = model.is_two_sided
    x = model.predictors[is_two_sided]
    y = (model.intervals.low[is_two_sided] + model.intervals.high[is_two_sided]) / 2
    coefficients = np.clip(np.linalg.lstsq(x, y)[0], -5, 5)
    # A residual holds the noise of two candidates, so it is about one and a half times σ.
    noise_sd = np.clip(np.std(y - x @ coefficients) / 1.5, 0.1, 10)
    slope_sd = 0.1
    rounding_share = 0.5
    start = [*coefficients, noise_sd, slope_sd, rounding_share]

    term_sds = [0.2] * model.term_squares.shape[2]
    if term_sds:
        evidence_share = 0.5
        start += [*term_sds, evidence_share]
    return np.array(start)


def _maximise(model: Likelihood, counts: NDArray[np.intp], start: Floats, limits: Floats) -> Floats:
    """Return the parameter vector with the highest likelihood, where each revision occurs `counts` times."""
    from scipy.optimize import minimize

    weights = counts / counts.sum()
    # One evaluation of a vector and its nudged copies gives both the value and the gradient.
    nudges = np.vstack([np.zeros(len(start)), GRADIENT_STEP * np.eye(len(start))])

    # The search is quickest if each parameter is measured in units of the spread of its own scores.
    at_start = model(start + nudges)
    scores = (at_start[1:] - at_start[0]) / GRADIENT_STEP
    # The 0.1 keeps the scale above zero for a parameter that has no effect at the start.
    scale = np.sqrt(scores**2 @ weights) + 0.1

    def loss_and_gradient(scaled_parameters: Floats) -> tuple[float, Floats]:
        losses = -model(scaled_parameters / scale + nudges) @ weights
        return losses[0], (losses[1:] - losses[0]) / GRADIENT_STEP / scale

    result = minimize(
        loss_and_gradient,
        start * scale,
        jac=True,
        method="L-BFGS-B",
        bounds=limits * scale[:, None],
        options={"ftol": 1e-8, "gtol": 2e-4, "maxiter": 200},
    )
    return np.asarray(result.x / scale)


def _expected_floor_shares(model: Likelihood, best: Floats, earlier_shares: Floats) -> Floats:
    """Return (n, K) what share of its upper bound each value is expected to hold, if it is at the floor.

    Under the fit, the log-odds are normal with standard deviation s, and their upper bound lies z standard deviations
    above their mean. The mean of that truncated log-normal, over its bound, is `exp(s² / 2 - z s) Φ(z - s) / Φ(z)`.
    """
    from scipy.special import log_ndtr

    intervals = model.intervals
    parameters = model.unpack(best)
    own_variance = parameters.noise_sd**2 + model.term_squares @ parameters.term_sds**2
    log_prior = model.law_terms[..., 0]
    log_evidence = model.law_terms[..., 1]
    sd_from_slope = parameters.slope_sd * (log_prior + parameters.evidence_share * log_evidence)
    sd = np.sqrt(own_variance[:, :1] + own_variance[:, 1:] + sd_from_slope**2)
    z = (intervals.high - model.predictors @ parameters.coefficients) / sd
    shares_by_reading = np.exp(-z * sd + sd**2 / 2 + log_ndtr(z - sd) - log_ndtr(z))

    shares = earlier_shares.copy()
    readings, columns = np.nonzero(intervals.present)
    candidates = intervals.order[readings, columns + 1]
    shares[intervals.revision[readings], candidates] = shares_by_reading[readings, columns]
    return shares


def _as_measures(estimates: Floats, problems: Floats, influences: Floats, resolution: Resolution) -> list[Measure]:
    """Build a measure from each of the (p,) estimates and its column of the (problems, p) influences."""
    n_problems = len(problems)
    allowance = NUMERICAL_ALLOWANCE + GRID_ALLOWANCE * resolution.mean_grid * float(np.abs(estimates).max())
    measures = []
    for estimate, values in zip(estimates, influences.T, strict=True):
        # The degrees of freedom of Student's t. They are fewer if a handful of problems decide the estimate.
        degrees = min(n_problems - 1, effective_count(values))
        # This fit does not tell wordings apart, so every problem gets wording 0.
        influence = Influence(problems, values, wordings=np.zeros(n_problems), degrees=degrees, allowance=allowance)
        measures.append(Measure(float(estimate), n_problems, influence=influence))
    return measures


def _noise_limit(model: Likelihood, counts: NDArray[np.intp], best: Floats) -> NoiseLimit | None:
    """Return how far noise in the stated prior can have moved the coefficients in `best`."""
    # Find the covariance, between the candidates of one revision, of the terms and (in the last place) the log-prior.
    _, first_readings = np.unique(model.intervals.revision, return_index=True)
    log_prior = model.law_terms[..., :1]
    columns = np.dstack([model.predictors, log_prior])[first_readings]
    # Put the anchor back in. Each value is measured against it, so its own is zero.
    columns = np.pad(columns, ((0, 0), (1, 0), (0, 0)))
    is_present = np.pad(model.intervals.present[first_readings], ((0, 0), (1, 0)), constant_values=True)
    deviations = centre_terms(columns, is_present, by_row=True)
    products = np.tensordot(deviations * counts[:, None, None], deviations, axes=([0, 1], [0, 1]))
    covariance = products / (counts @ (is_present.sum(axis=1) - 1))
    prior_variance = float(covariance[-1, -1])

    parameters = model.unpack(best)
    # Noise in the prior can also pass for a slope that varies between revisions.
    residual_variance = parameters.noise_sd.item() ** 2 + parameters.slope_sd.item() ** 2 * prior_variance
    return noise_limit(
        parameters.coefficients, covariance[:-1, :-1], model.prior_loading, prior_variance, residual_variance
    )
