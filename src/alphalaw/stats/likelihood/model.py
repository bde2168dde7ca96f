"""The statistical model behind every censored fit, and the likelihood of each revision under it.

A candidate's true log-posterior is

    β · x + a (log q0 + λ log b) + c + ε

    x   The candidate's terms, and β their coefficients. These are what we want to estimate.
    a   The revision's own extra slope, which is normal with standard deviation κ.
    c   The revision's intercept.
    ε   The candidate's own noise, which is normal with standard deviation σ. Rounding in the prior adds to this
        noise, and ρ says how much of that rounding reached the posterior.

λ is the weight of the evidence in that extra slope, and is usually 1. A fit may instead let each coefficient vary
between revisions on its own, with a standard deviation ω, and then λ is fitted too. In such a fit, every term except
the prior singles out one candidate, as deference does the endorsed one. So its ω simply adds to that candidate's ε.

We see only an interval for each log-posterior (see `censoring.py`). A revision's likelihood is the chance that all of
its values fall in their intervals. It is built up one candidate at a time, by assumed-density filtering (Minka 2001):
after each candidate, what we know about a and c is approximated by a normal distribution again.

In shapes, r is the number of readings, v the number of terms that have an ω, and m the number of parameter vectors
that are evaluated at once. "Against the anchor" means a candidate's value minus that of its revision's anchor.
"""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from alphalaw.stats.censoring import Intervals, read_intervals, usable_candidates
from alphalaw.stats.law import Floats
from alphalaw.stats.likelihood.truncated_normal import truncated_normal
from alphalaw.stats.resolution import Resolution
from alphalaw.stats.revisions import Mask, Revisions

NEGLIGIBLE = 1e-6
"""A term, or an entry of `Likelihood.prior_loading`, that is smaller than this counts as zero."""
INITIAL_FLOOR_SHARE = 0.3
"""Before any fit, a value at the floor is guessed to hold this share of its upper bound."""


@dataclass(frozen=True)
class Parameters:
    """The parts of a parameter vector (β..., σ, κ, ρ) or (β..., σ, κ, ρ, ω..., λ). Any leading axis is kept."""

    coefficients: Floats
    """(p,) β."""
    noise_sd: Floats
    """(1,) σ."""
    slope_sd: Floats
    """(1,) κ."""
    rounding_share: Floats
    """(1,) ρ."""
    term_sds: Floats
    """(v,) ω."""
    evidence_share: Floats | float
    """(1,) λ, or 1 if there is no ω."""


@dataclass(frozen=True)
class _Column:
    """The data of one column after the anchor, for the s readings that have a candidate in it."""

    predictors: Floats
    """(p, s) the terms, against the anchor."""
    law_terms: Floats
    """(2, s) `log q0` and `log b`, against the anchor."""
    variance_factors: Floats
    """(2 + v, s) as in `Likelihood._variance_factors`."""
    low: Floats
    """(s,) the lower end of the log-odds."""
    high: Floats
    """(s,) the upper end of the log-odds."""


@dataclass(frozen=True)
class Likelihood:
    """The log-likelihood of each informative revision, as a function of the parameters. See `build_likelihood`."""

    intervals: Intervals
    """The posteriors."""
    predictors: Floats
    """(r, K - 1, p) the terms, against the anchor."""
    law_terms: Floats
    """(r, K - 1, 2) `log q0` and `log b`, against the anchor. A revision's own slope multiplies these."""
    prior_loading: Floats
    """(p,) how much of the log-prior each term holds, and so how much of the prior's rounding.

    It is 1 for the term `log q0 + log b`, and 0 for the term `log b`.
    """
    term_squares: Floats
    """(r, K, v) what each ω² is multiplied by in each candidate's variance, with the anchor first."""

    @property
    def n_terms(self) -> int:
        """The number p of coefficients."""
        return len(self.prior_loading)

    @property
    def is_two_sided(self) -> Mask:
        """(r, K - 1) the values that bound the coefficients from both sides. One at the floor bounds only one."""
        has_any_term = np.abs(self.predictors).max(axis=2) > NEGLIGIBLE
        return np.asarray(np.isfinite(self.intervals.low) & has_any_term)

    @property
    def two_sided_revisions(self) -> NDArray[np.intp]:
        """The positions of the revisions that hold a two-sided value. One with several readings may repeat."""
        return self.intervals.revision[self.is_two_sided.any(axis=1)]

    def with_only_terms(self, indices: list[int]) -> "Likelihood":
        """Return the likelihood of a regression on just these terms."""
        return replace(self, predictors=self.predictors[..., indices], prior_loading=self.prior_loading[indices])

    def unpack(self, vectors: Floats) -> Parameters:
        """Split parameter vectors, along their last axis, into their named parts."""
        after_coefficients = vectors[..., self.n_terms :]
        has_term_sds = after_coefficients.shape[-1] > 3
        return Parameters(
            coefficients=vectors[..., : self.n_terms],
            noise_sd=after_coefficients[..., :1],
            slope_sd=after_coefficients[..., 1:2],
            rounding_share=after_coefficients[..., 2:3],
            term_sds=after_coefficients[..., 3:-1],
            evidence_share=after_coefficients[..., -1:] if has_term_sds else 1.0,
        )

    @cached_property
    def _longest_first(self) -> NDArray[np.intp]:
        """(r,) the readings in order of their number of candidates. Those that have a given column then come first."""
        return np.argsort(-self.intervals.present.sum(axis=1), kind="stable")

    @cached_property
    def _variance_factors(self) -> Floats:
        """(K, 2 + v, r) what is multiplied by σ², by the squared weight of the prior's rounding, and by each ω²."""
        prior_variance = self.intervals.prior_variance
        factors = np.dstack([np.ones_like(prior_variance), prior_variance, self.term_squares])
        return factors[self._longest_first].transpose(1, 2, 0)

    @cached_property
    def _columns(self) -> list[_Column]:
        """The data laid out column by column, in contiguous arrays, so that evaluating it again is quick."""
        columns = []
        for index, n_readings in enumerate(self.intervals.present.sum(axis=0)):
            if not n_readings:
                continue
            readings = self._longest_first[:n_readings]
            column = _Column(
                predictors=np.ascontiguousarray(self.predictors[readings, index].T),
                law_terms=np.ascontiguousarray(self.law_terms[readings, index].T),
                variance_factors=np.ascontiguousarray(self._variance_factors[index + 1, :, :n_readings]),
                low=self.intervals.low[readings, index],
                high=self.intervals.high[readings, index],
            )
            columns.append(column)
        return columns

    def __call__(self, vectors: Floats) -> Floats:
        """Return (m, informative revisions) log-likelihoods, for m parameter vectors in rows."""
        order = self._longest_first
        by_reading = self._log_chances(self.unpack(vectors))
        # Weight each reading by its grid's share, and put the readings back in their own order.
        by_reading[:, order] = by_reading + self.intervals.log_share[order]

        # A revision's likelihood is the sum over its readings.
        revision = self.intervals.revision
        is_first_reading = np.concatenate([[True], revision[1:] != revision[:-1]])
        if is_first_reading.all():
            return by_reading
        return np.asarray(np.logaddexp.reduceat(by_reading, np.flatnonzero(is_first_reading), axis=1))

    def _log_chances(self, parameters: Parameters) -> Floats:
        """Return (m, r) the log-chance that all of a reading's values fall in their intervals, longest reading first.

        This works like a Kalman filter whose state is the revision's own slope a and its *level*. Log-odds are taken
        against the anchor, so the level is minus the anchor's noise, which all the other candidates share.
        """
        prior_weight = (parameters.coefficients @ self.prior_loading)[:, None]
        own_sds = np.hstack([parameters.noise_sd, parameters.rounding_share * prior_weight, parameters.term_sds])
        own_variances = own_sds**2

        level_variance = own_variances @ self._variance_factors[0] + self.intervals.anchor_variance[self._longest_first]
        log_chances, slope_mean, level_mean, covariance = np.zeros((4, *level_variance.shape))
        slope_variance = np.broadcast_to(parameters.slope_sd**2, level_variance.shape)
        for column in self._columns:
            # The readings are longest first, so those that have this column are a leading slice.
            active = np.s_[:, : len(column.low)]

            # Predict this candidate's log-odds, and how they covary with the slope and with the level.
            log_prior, log_evidence = column.law_terms
            slope_factor = log_prior + parameters.evidence_share * log_evidence
            with_slope = slope_variance[active] * slope_factor + covariance[active]
            with_level = covariance[active] * slope_factor + level_variance[active]
            sd = np.sqrt(with_slope * slope_factor + with_level + own_variances @ column.variance_factors)
            mean = parameters.coefficients @ column.predictors + slope_mean[active] * slope_factor + level_mean[active]

            # For a standard normal within this interval: its log-chance, its mean, and 1 minus its variance.
            log_chance, mean_shift, variance_lost = truncated_normal(
                (column.low - mean) / sd, (column.high - mean) / sd
            )
            log_chances[active] += log_chance
            if column is self._columns[-1]:
                break

            # Update the slope and the level, now that we know that the log-odds fell in their interval.
            slope_gain = with_slope / sd
            level_gain = with_level / sd
            slope_mean = slope_mean[active] + slope_gain * mean_shift
            level_mean = level_mean[active] + level_gain * mean_shift
            slope_variance = slope_variance[active] - slope_gain**2 * variance_lost
            covariance = covariance[active] - slope_gain * level_gain * variance_lost
            level_variance = level_variance[active] - level_gain**2 * variance_lost
        return np.asarray(log_chances)


def build_likelihood(
    revisions: Revisions, resolution: Resolution, floor_shares: Floats | None, terms: Floats, n_varying: int = 0
) -> Likelihood:
    """Build the likelihood of a regression of these revisions' log-posteriors on some terms.

    Args:
        revisions: The revisions.
        resolution: How they were written.
        floor_shares: (n, K) for each value at the floor, a guess at what share of its upper bound it really holds.
            With None, each posterior's top value is taken as written, and not as 1 minus the others.
        terms: (n, K, p) the terms.
        n_varying: How many of the first terms have a coefficient that varies between revisions on its own.
    """
    intervals = read_intervals(revisions, resolution, floor_shares)
    predictors = intervals.against_anchor(terms)
    # With `split`, these are the two terms `log q0` and `log b`, and not their sum.
    law_terms = intervals.against_anchor(revisions.predictors(split=True))
    prior_loading = _prior_loading(predictors[intervals.present], law_terms[intervals.present])

    # The prior's own variation is the slope a, so only the other varying terms get an ω.
    terms_with_sd = np.flatnonzero(np.abs(prior_loading[:n_varying]) < NEGLIGIBLE)
    squares = _squared_departures(terms[..., terms_with_sd], usable_candidates(revisions, resolution))
    return Likelihood(intervals, predictors, law_terms, prior_loading, intervals.by_column(squares))


def initial_floor_shares(revisions: Revisions) -> Floats:
    """Return the (n, K) `floor_shares` to use before any fit."""
    return np.full(revisions.prior.shape, INITIAL_FLOOR_SHARE)


def _prior_loading(terms: Floats, law_terms: Floats) -> Floats:
    """Return (p,) the multiple of `log q0` in each term that is made only of `log q0` and `log b`, and 0 for others."""
    loadings = np.linalg.lstsq(law_terms, terms)[0]
    is_made_of_law_terms = ((terms - law_terms @ loadings) ** 2).sum(axis=0) <= 1e-12 * (terms**2).sum(axis=0)
    return np.where(is_made_of_law_terms, loadings[0], 0)


def _squared_departures(terms: Floats, is_usable: Mask) -> Floats:
    """Return (n, K, v) each term's squared distance from its median in the revision, scaled to at most 1.

    For a term that singles out one candidate, this is zero on all the others.
    """
    ranked = np.sort(np.where(is_usable[..., None], terms, np.inf), axis=1)
    median_rank = np.maximum(is_usable.sum(axis=1) - 1, 0) // 2
    medians = ranked[np.arange(len(terms)), median_rank]
    squares = np.where(is_usable[..., None], terms - medians[:, None], 0) ** 2
    return np.asarray(squares / squares.max(axis=(0, 1), initial=1e-300))
