"""Measures that are made from other measures."""

from collections.abc import Sequence
from dataclasses import replace
from math import hypot, inf, isfinite

import numpy as np

from alphalaw.stats.influence import Influence, sum_by_problem, t_quantile
from alphalaw.stats.measure import CAUTIOUS_LEVEL, Measure, Scale, measure_from_bounds


def weighted_sum(parts: Sequence[Measure], weights: Sequence[float]) -> Measure:
    """Σ weight × part, for parts with influences. A problem's are netted before they are squared, which pairs them."""
    sides = [(part.influence, weight) for part, weight in zip(parts, weights, strict=True) if part.influence]
    # Where the parts were worded differently, the one with most wordings names the clusters.
    sides.sort(key=lambda side: -side[0].n_wordings)
    every = np.concatenate([side.problems for side, _ in sides])
    problems, pulls = sum_by_problem(every, np.concatenate([weight * side.values for side, weight in sides]))
    wordings = np.concatenate([side.wordings for side, _ in sides])[np.unique(every, return_index=True)[1]]
    allowance = hypot(*(weight * side.allowance for side, weight in sides))
    return Measure(
        float(np.dot([part.estimate or 0.0 for part in parts], weights)),
        min(part.n for part in parts),
        influence=Influence(problems, pulls, wordings, min(side.degrees for side, _ in sides), allowance),
        warnings=tuple(dict.fromkeys(code for part in parts for code in part.warnings)),
        extremes=_combine_extremes(parts, weights),
    )


def _combine_extremes(parts: Sequence[Measure], weights: Sequence[float]) -> tuple[Measure, Measure] | None:
    """Return the lowest and the highest that a weighted sum can be, where some part has missing values."""
    if not any(part.extremes for part in parts):
        return None
    lowering = []
    raising = []
    for part, weight in zip(parts, weights, strict=True):
        lowest, highest = part.extremes or (part, part)
        lowering.append(lowest if weight > 0 else highest)
        raising.append(highest if weight > 0 else lowest)
    return weighted_sum(lowering, weights), weighted_sum(raising, weights)


def largest_of(options: Sequence[Measure]) -> Measure:
    """The largest of several means and zero. Its interval allows for that choice, by Bonferroni's rule."""
    lows, highs = zip(*(each.interval(1 - 0.05 / len(options)) for each in options), strict=True)
    best = max(options, key=lambda each: each.estimate or 0.0)
    return replace(best, estimate=max(best.estimate or 0.0, 0.0), bounds=(max(0.0, *lows), max(0.0, *highs)))


def difference(a: Measure, b: Measure) -> Measure:
    """b less a, paired by problem."""
    n = min(a.n, b.n)
    if not (a.is_known and b.is_known):
        return Measure(n=n, reason=b.reason if a.is_known else a.reason)
    if a.influence and b.influence:
        return replace(weighted_sum([a, b], [-1, 1]), scale="gain" if a.scale == "share" else "any")
    (a_low, a_high), (b_low, b_high) = a.interval(CAUTIOUS_LEVEL), b.interval(CAUTIOUS_LEVEL)
    estimate = None if a.estimate is None or b.estimate is None else b.estimate - a.estimate
    return measure_from_bounds(estimate, b_low - a_high, b_high - a_low, n)


def allow_for_estimated_inputs(found: Measure, others: Sequence[Measure]) -> Measure:
    """Allow for inputs that were themselves estimated.

    `others` holds the same measure made again at both ends of each input's interval, at `CAUTIOUS_LEVEL`. An input
    counts by the larger of its two moves, which also holds where the measure bends, as a distance does at zero.
    """
    if not (others and found.is_known):
        return found

    def reach(moves: list[float | None]) -> float:
        pairs = ([move for move in moves[at : at + 2] if move is not None] for at in range(0, len(moves), 2))
        return hypot(*(max(0, *pair) if pair else inf for pair in pairs))

    if found.influence and found.estimate is not None:
        move = reach([None if each.estimate is None else abs(each.estimate - found.estimate) for each in others])
        error = move / t_quantile(CAUTIOUS_LEVEL, inf)
        return found.with_extra_error(error) if isfinite(error) else Measure(n=found.n, reason="unsure_verifier")
    (low, high), ends = found.bounds, [each.interval(CAUTIOUS_LEVEL) if each.is_known else None for each in others]
    low -= reach([each and low - each[0] for each in ends]) if isfinite(low) else 0
    high += reach([each and each[1] - high for each in ends]) if isfinite(high) else 0
    return replace(found, bounds=(low, high)) if isfinite(high - low) else measure_from_bounds(None, low, high, found.n)


def delta_method(estimate: float, parts: Sequence[Measure], gradient: Sequence[float], scale: Scale = "any") -> Measure:
    """A function of the coefficients of one fit, by the delta method."""
    pairs = [(part.influence, slope) for part, slope in zip(parts, gradient, strict=True) if part.influence]
    pulls = np.sum([slope * influence.values for influence, slope in pairs], axis=0)
    allowance = max(abs(slope) * influence.allowance for influence, slope in pairs)
    return Measure(estimate, parts[0].n, None, replace(pairs[0][0], values=pulls, allowance=allowance), scale=scale)
