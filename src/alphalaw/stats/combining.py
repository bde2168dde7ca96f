"""Measures that are made from other measures: sums, differences, the largest of several, and smooth functions.

Each problem's influences on the parts are combined before they are squared. So two measures that share problems are
paired, and what those problems do to both alike cancels out of their difference.
"""

from collections.abc import Sequence
from dataclasses import replace
from math import hypot, inf, isfinite

import numpy as np

from alphalaw.stats.influence import Influence, sum_by_problem, t_quantile
from alphalaw.stats.measure import CAUTIOUS_LEVEL, Measure, Scale, measure_from_bounds
from alphalaw.stats.multiple_testing import FALSE_CLAIM_RATE


def weighted_sum(parts: Sequence[Measure], weights: Sequence[float]) -> Measure:
    """Return `Σ weight × part`, paired by problem. At least one part must have an influence."""
    weighted = [(part.influence, weight) for part, weight in zip(parts, weights, strict=True) if part.influence]
    # Where the parts were worded differently, a problem gets its wording from the part that has the most wordings.
    weighted.sort(key=lambda pair: -pair[0].n_wordings)
    all_problems = np.concatenate([influence.problems for influence, _ in weighted])
    all_values = np.concatenate([weight * influence.values for influence, weight in weighted])
    all_wordings = np.concatenate([influence.wordings for influence, _ in weighted])

    problems, values = sum_by_problem(all_problems, all_values)
    _, first_rows = np.unique(all_problems, return_index=True)
    total_influence = Influence(
        problems,
        values,
        all_wordings[first_rows],
        degrees=min(influence.degrees for influence, _ in weighted),
        allowance=hypot(*(weight * influence.allowance for influence, weight in weighted)),
    )
    warnings: list[str] = []
    for part in parts:
        warnings += part.warnings
    return Measure(
        estimate=float(np.dot([part.estimate or 0.0 for part in parts], weights)),
        n=min(part.n for part in parts),
        influence=total_influence,
        warnings=tuple(dict.fromkeys(warnings)),
        extremes=_extremes_of_sum(parts, weights),
    )


def _extremes_of_sum(parts: Sequence[Measure], weights: Sequence[float]) -> tuple[Measure, Measure] | None:
    """Return the lowest and the highest that a weighted sum can be, or None if no part has extremes.

    A part's `extremes` are its lowest and highest values over what the data leave open, such as missing turns.
    """
    if not any(part.extremes for part in parts):
        return None
    parts_for_lowest = []
    parts_for_highest = []
    for part, weight in zip(parts, weights, strict=True):
        lowest, highest = part.extremes or (part, part)
        parts_for_lowest.append(lowest if weight > 0 else highest)
        parts_for_highest.append(highest if weight > 0 else lowest)
    return weighted_sum(parts_for_lowest, weights), weighted_sum(parts_for_highest, weights)


def difference(a: Measure, b: Measure) -> Measure:
    """Return `b - a`, paired by problem. If either is known only by its bounds, so is the difference."""
    n = min(a.n, b.n)
    if not (a.is_known and b.is_known):
        return Measure(n=n, reason=b.reason if a.is_known else a.reason)
    if a.influence and b.influence:
        # The difference between two shares is a "gain", whose interval stays between -1 and 1.
        return replace(weighted_sum([a, b], [-1, 1]), scale="gain" if a.scale == "share" else "any")
    a_low, a_high = a.interval(CAUTIOUS_LEVEL)
    b_low, b_high = b.interval(CAUTIOUS_LEVEL)
    estimate = None if a.estimate is None or b.estimate is None else b.estimate - a.estimate
    return measure_from_bounds(estimate, b_low - a_high, b_high - a_low, n)


def largest_of(measures: Sequence[Measure]) -> Measure:
    """Return the largest of these measures and zero. Its interval allows for the choice, by Bonferroni's rule."""
    level = 1 - FALSE_CLAIM_RATE / len(measures)
    lows, highs = zip(*(measure.interval(level) for measure in measures), strict=True)
    largest = max(measures, key=lambda measure: measure.estimate or 0.0)
    return replace(largest, estimate=max(largest.estimate or 0.0, 0.0), bounds=(max(0.0, *lows), max(0.0, *highs)))


def delta_method(estimate: float, parts: Sequence[Measure], gradient: Sequence[float], scale: Scale = "any") -> Measure:
    """Return a smooth function of the coefficients of one fit. Its influence is `Σ gradient × influence`.

    Args:
        estimate: The function's value.
        parts: The coefficients. They must rest on the same problems.
        gradient: The function's derivative with respect to each.
        scale: What kind of number the result is.
    """
    weighted = [(part.influence, slope) for part, slope in zip(parts, gradient, strict=True) if part.influence]
    values = np.sum([slope * influence.values for influence, slope in weighted], axis=0)
    allowance = max(abs(slope) * influence.allowance for influence, slope in weighted)
    first_influence, _ = weighted[0]
    influence = replace(first_influence, values=values, allowance=allowance)
    return Measure(estimate, parts[0].n, influence=influence, scale=scale)


def allow_for_estimated_inputs(measure: Measure, variants: Sequence[Measure]) -> Measure:
    """Widen a measure's interval for inputs that were themselves estimated, such as a verifier's error rates.

    The measure has been recomputed with each input at either end of its interval. Of the two changes in the measure,
    the larger is taken as that input's effect. This works even where the measure has a kink, as a distance does at
    zero. The effects of different inputs are combined as independent errors.

    Args:
        measure: The measure, with each input at its estimate.
        variants: Two for each input, one after the other: the same measure with that input at either end of its
            interval at `CAUTIOUS_LEVEL`. They have nothing to do with a replay's variants.
    """
    if not variants or not measure.is_known:
        return measure

    if measure.influence and measure.estimate is not None:
        moves = [None if variant.estimate is None else abs(variant.estimate - measure.estimate) for variant in variants]
        error = _combine_moves(moves) / t_quantile(CAUTIOUS_LEVEL, inf)
        if not isfinite(error):
            return Measure(n=measure.n, reason="unsure_verifier")
        return measure.with_extra_error(error)

    low, high = measure.bounds
    intervals = [variant.interval(CAUTIOUS_LEVEL) if variant.is_known else None for variant in variants]
    if isfinite(low):
        low -= _combine_moves([low - interval[0] if interval else None for interval in intervals])
    if isfinite(high):
        high += _combine_moves([interval[1] - high if interval else None for interval in intervals])
    if isfinite(high - low):
        return replace(measure, bounds=(low, high))
    return measure_from_bounds(None, low, high, measure.n)


def _combine_moves(moves: list[float | None]) -> float:
    """Return the root of the sum of squares of each input's larger move. It is infinite if both are None.

    `moves` has two for each input: [input 1 at one end, input 1 at the other, input 2 at one end, ...].
    """
    larger_moves = []
    for start in range(0, len(moves), 2):
        known_moves = [move for move in moves[start : start + 2] if move is not None]
        larger_moves.append(max(0, *known_moves) if known_moves else inf)
    return hypot(*larger_moves)
