"""Maximum likelihood for a regression on any terms, when posteriors are known only as intervals.

A candidate's log-posterior is `β · x + a (log q0 + log b) + c + ε`. The slope `a` (spread κ) and the
intercept `c` belong to the revision, `ε` (spread σ) to the candidate, and ρ scales the error that
rounding left in the prior. The chance that all of a revision's values fall in their intervals is
built up one candidate at a time, keeping a normal belief about `a` and `c` (assumed-density filtering).

Where each coefficient may vary on its own, `a` multiplies `log q0 + λ log b`. Every term but the prior singles out
one candidate, so the spread ω of its coefficient adds to that candidate's `ε`.
"""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from numpy.typing import NDArray
from scipy.optimize import minimize
from scipy.special import erfcx, log_ndtr

from alphalaw.stats.censoring import Intervals, read_intervals, usable_candidates
from alphalaw.stats.estimate import MIN_BOUNDED
from alphalaw.stats.influence import Influence, sum_by_problem
from alphalaw.stats.law import Floats
from alphalaw.stats.least_squares import centre_terms
from alphalaw.stats.measure import Measure
from alphalaw.stats.prior_noise import NoiseLimit, noise_limit
from alphalaw.stats.resolution import Resolution
from alphalaw.stats.revisions import Mask, Revisions

MAX_SLOPE = 20.0
SPREAD_BOUNDS = [(0.03, 20.0), (0.0, 5.0), (0.0, 1.0)]
"""σ, κ, ρ. With no room for σ, noiseless rounded data have a flat likelihood and no curvature to read."""
TERM_SPREAD_BOUNDS = (0.0, 20.0)
"""Each ω, and λ."""
NUMERICAL_ALLOWANCE = 0.002
GRID_ALLOWANCE = 0.3
"""Per unit of grid and of α: the size of the error that simulations show however many problems there are."""
ROOT_HALF, PEAK = 0.5**0.5, (2 * np.pi) ** -0.5
FARTHEST = 12.0
"""In standard deviations. An end beyond this adds nothing to a chance."""


@dataclass(frozen=True)
class Likelihood:
    """The log-likelihood of each revision, as a function of (β..., σ, κ, ρ), and then any (ω..., λ)."""

    intervals: Intervals
    predictors: Floats
    """(r, K - 1, p) against the anchor."""
    logs: Floats
    """(r, K - 1, 2) `log q0` and `log b` against the anchor: what each revision's own slope multiplies."""
    prior_loading: Floats
    """(p,) how much of the log-prior each predictor holds, and so how much of its rounding."""
    term_squares: Floats
    """(r, K, v) the square of each term that has a spread ω, with the anchor first."""

    @property
    def n_terms(self) -> int:
        return len(self.prior_loading)

    @property
    def bounded(self) -> Mask:
        """(r, K - 1) the values that bound the coefficients from both sides."""
        return np.asarray(np.isfinite(self.intervals.low) & (np.abs(self.predictors).max(axis=2) > 1e-6))

    @property
    def bounding(self) -> NDArray[np.intp]:
        """The revisions that hold such a value."""
        return self.intervals.revision[self.bounded.any(axis=1)]

    def split(self, parameters: Floats) -> tuple[Floats, Floats, Floats, Floats, Floats, Floats | float]:
        """β, σ, κ, ρ, ω and λ, along the last axis. Without any ω, λ is 1."""
        beta, rest = parameters[..., : self.n_terms], parameters[..., self.n_terms :]
        share = rest[..., -1:] if rest.shape[-1] > 3 else 1.0
        return beta, rest[..., :1], rest[..., 1:2], rest[..., 2:3], rest[..., 3:-1], share

    @cached_property
    def _fullest_first(self) -> NDArray[np.intp]:
        """In this order, the readings that have a given column are the first ones."""
        return np.argsort(-self.intervals.present.sum(axis=1), kind="stable")

    @cached_property
    def _variances(self) -> Floats:
        """(K, 2 + v, r) what σ², the prior's rounding and each ω² multiply in a candidate's variance."""
        of_prior = self.intervals.prior_variance
        return np.dstack([np.ones_like(of_prior), of_prior, self.term_squares])[self._fullest_first].transpose(1, 2, 0)

    @cached_property
    def _columns(self) -> list[list[Floats]]:
        """For each column after the anchor: its predictors, logs, variances and bounds, with the readings last."""
        data = self.intervals
        x, logs, low, high = (
            np.moveaxis(each[self._fullest_first], 0, -1) for each in (self.predictors, self.logs, data.low, data.high)
        )
        columns = zip(data.present.sum(axis=0), x, logs, self._variances[1:], low, high, strict=True)
        return [[np.ascontiguousarray(each[..., :count]) for each in arrays] for count, *arrays in columns if count]

    def __call__(self, parameters: Floats) -> Floats:
        """(m, revisions) for m parameter vectors."""
        data, order = self.intervals, self._fullest_first
        beta, sigma, kappa, rho, omega, evidence_share = self.split(parameters)
        spreads = np.hstack([sigma, rho * (beta @ self.prior_loading)[:, None], omega]) ** 2
        level_variance = spreads @ self._variances[0] + data.anchor_variance[order]
        total, slope, level, joint_variance = np.zeros((4, *level_variance.shape))
        slope_variance = np.broadcast_to(kappa**2, total.shape)
        for place, (x, logs, variances, low, high) in enumerate(self._columns, 1):
            rows = np.s_[:, : len(low)]
            d = logs[0] + evidence_share * logs[1]
            with_slope = slope_variance[rows] * d + joint_variance[rows]
            with_level = joint_variance[rows] * d + level_variance[rows]
            sd = np.sqrt(with_slope * d + with_level + spreads @ variances)
            mean = beta @ x + slope[rows] * d + level[rows]
            log_chance, shift, shrink = truncated_normal((low - mean) / sd, (high - mean) / sd)
            total[rows] += log_chance
            if place < len(self._columns):
                with_slope, with_level = with_slope / sd, with_level / sd
                slope, level = slope[rows] + with_slope * shift, level[rows] + with_level * shift
                slope_variance = slope_variance[rows] - with_slope**2 * shrink
                joint_variance = joint_variance[rows] - with_slope * with_level * shrink
                level_variance = level_variance[rows] - with_level**2 * shrink
        total[:, order] = total + data.log_share[order]
        is_first = np.concatenate([[True], data.revision[1:] != data.revision[:-1]])
        return total if is_first.all() else np.asarray(np.logaddexp.reduceat(total, np.flatnonzero(is_first), axis=1))


def truncated_normal(low: Floats, high: Floats) -> tuple[Floats, Floats, Floats]:
    """A standard normal's log-chance of an interval, its mean there, and 1 less its variance there."""
    # Work in the left tail, where erfcx keeps its precision: a chance is erfcx(-z / √2) exp(-z² / 2) / 2.
    side = np.copysign(1.0, -(low + high))
    low, high = np.minimum(low, -high), np.minimum(np.minimum(high, -low), FARTHEST)
    low = np.maximum(low, np.minimum(high, 0) - FARTHEST)
    density_ratio = np.exp((high - low) * (high + low) / 2)
    chance = np.maximum(erfcx(high * -ROOT_HALF) - density_ratio * erfcx(low * -ROOT_HALF), 1e-300) / 2
    at_high = PEAK / chance
    at_low = at_high * density_ratio
    mean = at_low - at_high
    shrink = np.minimum(np.maximum(mean**2 - low * at_low + high * at_high, 0), 1)
    return np.log(chance) - high**2 / 2, side * mean, shrink


def likelihood(
    revisions: Revisions, resolution: Resolution, hidden: Floats | None, terms: Floats, n_varying: int = 0
) -> Likelihood:
    """`terms` is (n, K, p), and the first `n_varying` vary each on its own. `hidden` is as in `read_intervals`."""
    intervals = read_intervals(revisions, resolution, hidden)
    predictors, logs = (intervals.against_anchor(each) for each in (terms, revisions.predictors(split=True)))
    x, basis = predictors[intervals.present], logs[intervals.present]
    loadings = np.linalg.lstsq(basis, x)[0]
    is_made_of_logs = ((x - basis @ loadings) ** 2).sum(axis=0) <= 1e-12 * (x**2).sum(axis=0)
    prior_loading = np.where(is_made_of_logs, loadings[0], 0)
    singling_out = np.flatnonzero(np.abs(prior_loading[:n_varying]) < 1e-6)
    squares = intervals.by_column(
        _squared_departures(terms[..., singling_out], usable_candidates(revisions, resolution))
    )
    return Likelihood(intervals, predictors, logs, prior_loading, squares)


def _squared_departures(terms: Floats, kept: Mask) -> Floats:
    """(n, K, v) the square of each term's distance from its middle value in the revision, scaled to at most 1."""
    ranked = np.sort(np.where(kept[..., None], terms, np.inf), axis=1)
    middle = ranked[np.arange(len(terms)), np.maximum(kept.sum(axis=1) - 1, 0) // 2]
    squares = np.where(kept[..., None], terms - middle[:, None], 0) ** 2
    return np.asarray(squares / squares.max(axis=(0, 1), initial=1e-300))


def first_guess(revisions: Revisions) -> Floats:
    """(n, K) the share of its upper bound that a value at the floor is taken to hold, before any fit."""
    return np.full(revisions.prior.shape, 0.3)


@dataclass(frozen=True)
class LikelihoodFit:
    coefficients: list[Measure]
    """One for each term, with the prior taken as stated."""
    noise: NoiseLimit | None = None
    """How far noise in the stated prior can have moved them. None where there is no fit, or no term holds the prior."""

    def measures(self, *, noisy_prior: bool) -> list[Measure]:
        """Return the coefficients, with intervals that allow for that noise if the prior may have any."""
        return self.noise.widen(self.coefficients) if noisy_prior and self.noise else self.coefficients


def maximum_likelihood(
    revisions: Revisions,
    resolution: Resolution,
    terms: Floats,
    *,
    top_as_written: bool = False,
    least: int = MIN_BOUNDED,
    mixing: Floats | None = None,
    n_varying: int = 0,
) -> LikelihoodFit:
    """One coefficient for each of the (n, K, p) terms, with sandwich errors clustered by problem.

    The search suits terms of about the size of a log-probability. For others, `mixing` (p, p) turns them into such
    terms, and the coefficients are turned back.
    """
    p = terms.shape[2]
    mixing = np.eye(p) if mixing is None else mixing
    # Rounded numbers repeat, so a long log has few kinds of revision. Each kind is worked out once.
    first, kind = _kinds(revisions, terms)
    distinct, terms = revisions.take(first), terms[first]

    def read(hidden: Floats | None) -> Likelihood:
        plain = likelihood(distinct, resolution, hidden, terms, n_varying)
        return replace(plain, predictors=plain.predictors @ mixing, prior_loading=plain.prior_loading @ mixing)

    hidden = None if top_as_written else first_guess(distinct)
    model = read(hidden)
    used = np.unique(model.intervals.revision)
    is_used, counts = np.isin(kind, used), np.bincount(kind)[used]
    n, n_bounded = (len(set(revisions.problem[rows].tolist())) for rows in (is_used, np.isin(kind, model.bounding)))
    if reason := _why_no_fit(model, n, n_bounded < least):
        return LikelihoodFit([Measure(n=n, reason=reason)] * p)
    start = _starting_point(model)
    bounds = np.array([(-MAX_SLOPE, MAX_SLOPE)] * p + SPREAD_BOUNDS + [TERM_SPREAD_BOUNDS] * (len(start) - p - 3))
    best = _maximise(model, counts, start, bounds)
    if hidden is not None and resolution.at_floor(distinct.posterior[used]).any():
        model = read(_hidden_share(model, best, hidden))
        best = _maximise(model, counts, best, bounds)
    if (np.abs(best[:p]) >= MAX_SLOPE).any() or (influence := _influence(model, counts, best, bounds)) is None:
        return LikelihoodFit([Measure(n=n, reason="no_maximum")] * p)
    influence = influence[np.searchsorted(used, kind[is_used])] @ mixing.T * np.sqrt(n / (n - 1))
    problems, pulls = sum_by_problem(revisions.problem[is_used], influence)
    coefficients = mixing @ best[:p]
    allowance = NUMERICAL_ALLOWANCE + GRID_ALLOWANCE * resolution.mean_grid * float(np.abs(coefficients).max())
    measures = []
    for estimate, own_pulls in zip(coefficients, pulls.T, strict=True):
        degrees = min(n - 1, _effective_count(own_pulls))
        measures.append(
            Measure(float(estimate), n, None, Influence(problems, own_pulls, np.zeros(n), degrees, allowance))
        )
    noise = _noise_limit(model, counts, best)
    return LikelihoodFit(measures, noise and replace(noise, shifts=mixing @ noise.shifts))


def _noise_limit(model: Likelihood, counts: NDArray[np.intp], best: Floats) -> NoiseLimit | None:
    """Return how far noise in the prior can have moved the coefficients in `best`."""
    _, first_readings = np.unique(model.intervals.revision, return_index=True)
    columns = np.dstack([model.predictors, model.logs[..., :1]])[first_readings]
    # Each value is against the anchor's, so the anchor's own is zero.
    columns = np.pad(columns, ((0, 0), (1, 0), (0, 0)))
    is_present = np.pad(model.intervals.present[first_readings], ((0, 0), (1, 0)), constant_values=True)
    deviations = centre_terms(columns, is_present, by_row=True)
    squares = np.tensordot(deviations * counts[:, None, None], deviations, axes=([0, 1], [0, 1]))
    covariance = squares / (counts @ (is_present.sum(axis=1) - 1))
    prior_variance = float(covariance[-1, -1])

    beta, sigma, kappa, *_ = model.split(best)
    # Noise in the prior can also pass for a slope that varies between revisions.
    residual_variance = sigma.item() ** 2 + kappa.item() ** 2 * prior_variance
    return noise_limit(beta, covariance[:-1, :-1], model.prior_loading, prior_variance, residual_variance)


def _effective_count(pulls: Floats) -> float:
    """Return how many problems a variance really rests on: Kish's effective size of the squared pulls.

    Where most posteriors are extreme, a dozen problems of hundreds decide the estimate. Its standard error is then
    as unsure as that of a dozen values, and Student's t must allow for that.
    """
    squares = pulls**2
    if not squares.any():
        return len(pulls)
    shares = squares / squares.sum()
    return float(1 / (shares @ shares))


def _kinds(revisions: Revisions, terms: Floats) -> tuple[NDArray[np.intp], NDArray[np.intp]]:
    """The first of each kind of equal revisions, and each revision's kind. Kinds are told apart by a random sum."""
    parts = [revisions.prior, revisions.evidence, revisions.posterior, revisions.unlisted, *terms.transpose(2, 0, 1)]
    rows = np.nan_to_num(np.column_stack(parts), nan=-1)
    sums = rows @ np.random.default_rng(0).normal(size=rows.shape[1])
    _, first, kind = np.unique(sums, return_index=True, return_inverse=True)
    return first, kind


def _why_no_fit(model: Likelihood, n: int, has_few_bounded: bool) -> str | None:
    if n < MIN_BOUNDED:
        return "few_informative"
    if has_few_bounded:
        return "few_two_sided"
    x = model.predictors[model.bounded]
    return "no_spread" if np.linalg.eigvalsh(x.T @ x)[0] < 1e-9 * len(x) else None


def _starting_point(model: Likelihood) -> Floats:
    """Least squares on the values bounded on both sides."""
    data, bounded = model.intervals, model.bounded
    x, y = model.predictors[bounded], (data.low[bounded] + data.high[bounded]) / 2
    coefficients = np.clip(np.linalg.lstsq(x, y)[0], -5, 5)
    n_spreads = model.term_squares.shape[2]
    term_spreads = [0.2] * n_spreads + [0.5] * bool(n_spreads)
    return np.array([*coefficients, np.clip(np.std(y - x @ coefficients) / 1.5, 0.1, 10), 0.1, 0.5, *term_spreads])


def _maximise(model: Likelihood, counts: NDArray[np.intp], start: Floats, bounds: Floats) -> Floats:
    step, shares = 1e-6, counts / counts.sum()
    nudges = np.vstack([np.zeros(len(start)), step * np.eye(len(start))])
    # Measured in units of its own information, each parameter is about equally hard to find.
    values = model(start + nudges)
    scale = np.sqrt(((values[1:] - values[0]) / step) ** 2 @ shares) + 0.1

    def objective(scaled: Floats) -> tuple[float, Floats]:
        means = -model(scaled / scale + nudges) @ shares
        return means[0], (means[1:] - means[0]) / step / scale

    options = {"ftol": 1e-8, "gtol": 2e-4, "maxiter": 200}
    found = minimize(
        objective, start * scale, jac=True, method="L-BFGS-B", bounds=bounds * scale[:, None], options=options
    )
    return np.asarray(found.x / scale)


def _hidden_share(model: Likelihood, parameters: Floats, guess: Floats) -> Floats:
    """How much of its upper bound each value at the floor is expected to hold, under the fit so far."""
    data = model.intervals
    beta, sigma, kappa, _, omega, evidence_share = model.split(parameters)
    own_variance = sigma**2 + model.term_squares @ omega**2
    by_slope = kappa * (model.logs[..., 0] + evidence_share * model.logs[..., 1])
    sd = np.sqrt(own_variance[:, :1] + own_variance[:, 1:] + by_slope**2)
    z = (data.high - model.predictors @ beta) / sd
    share = np.exp(-z * sd + sd**2 / 2 + log_ndtr(z - sd) - log_ndtr(z))
    hidden = guess.copy()
    rows, columns = np.nonzero(data.present)
    hidden[data.revision[rows], data.order[rows, columns + 1]] = share[rows, columns]
    return hidden


def _influence(model: Likelihood, counts: NDArray[np.intp], best: Floats, bounds: Floats) -> Floats | None:
    """Each revision's pull on the coefficients: its score times the inverse Hessian. None where that is flat."""
    step, p = 1e-3, model.n_terms
    free = np.flatnonzero((best > bounds[:, 0] + 5 * step) & (best < bounds[:, 1] - 5 * step))
    nudges = step * np.eye(len(best))[free]
    up, down, centre = model(best + nudges), model(best - nudges), model(best[None])[0] @ counts
    bend = (up + down) @ counts - 2 * centre
    curvature = np.diag(bend)
    for i in range(1, len(free)):
        both = nudges[i] + nudges[:i]
        joint = (model(best + both) + model(best - both)) @ counts - 2 * centre
        curvature[i, :i] = curvature[:i, i] = (joint - bend[i] - bend[:i]) / 2
    information, scores = -curvature / step**2, (up - down) / (2 * step)
    # A spread that the data cannot tell is held fixed, weakest first.
    for size in range(len(free), p - 1, -1):
        if np.linalg.eigvalsh(information[:size, :size])[0] > 1e-2:
            return np.asarray(np.linalg.solve(information[:size, :size], scores[:size])[:p].T)
    return None
