"""Express how far a model moves toward a verdict as the reliability that would justify that move.

A verdict of reliability s that can be wrong in w ways moves a Bayesian by d = log(s w / (1 - s)) in log-odds. A model
that moves by d therefore acts as if s = e^d / (e^d + w). The scorecard, `trust` and `reliability_curve` report this.
"""

from dataclasses import dataclass
from math import isfinite

import numpy as np

from alphalaw.analysis.data.cell_data import CellData
from alphalaw.analysis.profile.design import ProfileDesign
from alphalaw.analysis.profile.fit import ProfileFit
from alphalaw.stats.combining import delta_method
from alphalaw.stats.law import Floats
from alphalaw.stats.measure import Measure, measure_from_bounds
from alphalaw.stats.prior_noise import at_noise_limit, span_intervals
from alphalaw.stats.revisions import Mask

MAX_LOG_ODDS = 30
"""Moves are clipped to this size, so that their exponential cannot overflow."""


@dataclass(frozen=True)
class MovePart:
    """One term's part in the moves toward m verdicts, which is `coefficient × multipliers`."""

    coefficient: Measure
    """The fitted term."""
    multipliers: Floats
    """(m,) what the term is multiplied by for each verdict."""


def implied_reliability(data: CellData) -> Measure:
    """Return the mean implied reliability of a cell's verdicts.

    The move toward a verdict is `evidence × the move of Bayes' rule + deference`, with the terms of the profile.
    """
    profile = data.cached(ProfileFit)
    design = profile.design
    has_verdict = design.outcomes.has_verdict
    moves = bayes_moves(design)
    rows = has_verdict & ~np.isnan(moves)
    if not len(design.data):
        # With nothing to fit, every term holds only the reason why.
        return profile.regression["prior"]
    if not rows.any():
        has_several_sources = design.signals.takes_side.any() and not has_verdict.any()
        return Measure(reason="several_sources" if has_several_sources else "no_verdict")

    regression = profile.regression
    # `merged` has the terms as fitted: where two cannot be told apart, the first holds their joint effect. A term
    # without an `influence` is known only by its bounds.
    if {"evidence", "deference"} <= set(regression.merged) and regression.merged["deference"].influence is None:
        # Bounds on two terms do not add up to a useful bound, so the whole move is fitted as a single term.
        regression = design.regress({name: design.columns[name] for name in regression if name != "evidence"})
    multipliers = {"evidence": moves[rows], "deference": np.ones(rows.sum())}
    parts = [MovePart(regression.merged[name], multipliers[name]) for name in multipliers if name in regression.merged]
    if not parts:
        missing_term = regression["deference" if "deference" in regression else "evidence"]
        return profile.clarify_reason("deference", missing_term)

    reliability = reliability_from_moves(parts, design.n_ways_wrong[rows])
    if design.outcomes.is_one_sided and "commitment" not in regression.merged:
        return reliability.with_reason("includes_commitment")
    return reliability


def bayes_moves(design: ProfileDesign) -> Floats:
    """Return (n,) the log-odds by which Bayes' rule moves toward each verdict. NaN if it is absent or certain."""
    return log_likelihood_ratio(design.data.evidence, design.outcomes.verdict_side, design.data.revisions.is_candidate)


def log_likelihood_ratio(likelihoods: Floats, is_favoured: Mask, is_candidate: Mask) -> Floats:
    """Return log(mean likelihood of the favoured candidates / mean of the others), or NaN where that is not finite.

    The last axis of each argument runs over the candidates.
    """
    is_other = is_candidate & ~is_favoured
    with np.errstate(divide="ignore", invalid="ignore"):
        favoured_mean = np.where(is_favoured, likelihoods, 0).sum(axis=-1) / is_favoured.sum(axis=-1)
        other_mean = np.where(is_other, likelihoods, 0).sum(axis=-1) / is_other.sum(axis=-1)
        ratios = np.log(favoured_mean / other_mean)
    return np.where(np.isfinite(ratios), ratios, np.nan)


def reliability_from_moves(parts: list[MovePart], n_ways_wrong: Floats) -> Measure:
    """Return the mean of e^d / (e^d + w) over m verdicts, with an interval by the delta method.

    Args:
        parts: These add up to each verdict's move d. A term that has only bounds must be the only part.
        n_ways_wrong: (m,) each verdict's w.
    """
    terms = [part.coefficient for part in parts]
    multipliers = np.array([part.multipliers for part in parts])

    def reliabilities(coefficients: list[float]) -> Floats:
        moves = np.clip(coefficients @ multipliers, -MAX_LOG_ODDS, MAX_LOG_ODDS)
        return np.asarray(1 / (1 + n_ways_wrong * np.exp(-moves)))

    def convert_value(coefficient: float) -> float:
        """Return the mean reliability at one value of the only term. An infinite bound stays infinite."""
        return float(reliabilities([coefficient]).mean()) if isfinite(coefficient) else coefficient

    def convert_terms(measures: list[Measure]) -> Measure:
        """Return the mean reliability at these terms' estimates, with its interval."""
        implied = reliabilities([measure.estimate or 0.0 for measure in measures])
        gradient = (implied * (1 - implied) * multipliers).mean(axis=1)
        return delta_method(float(implied.mean()), measures, list(gradient), "probability")

    first_term = terms[0]
    if first_term.influence is None:
        # Bounds on the term are bounds on the reliability only if the reliability rises with the term.
        if not multipliers.mean() > 0:
            return Measure(n=first_term.n, reason="unbounded")
        low, high = first_term.bounds
        estimate = None if first_term.estimate is None else convert_value(first_term.estimate)
        return measure_from_bounds(estimate, convert_value(low), convert_value(high), first_term.n)

    reliability = convert_terms(terms)
    if first_term.extremes is None:
        return reliability
    return span_intervals(reliability, convert_terms([at_noise_limit(term) for term in terms]))
