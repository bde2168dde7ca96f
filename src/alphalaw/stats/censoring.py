"""Reads each written probability as the interval that it was rounded from.

On a grid of 0.05, a written 0.2 stands for anything from 0.175 to 0.225, and a value at the floor stands for anything
small. `read_intervals` gives these intervals as log-odds, for the likelihood. `probability_bounds` gives them as
probabilities, for the distance from Bayes' rule.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from alphalaw.stats.law import Floats
from alphalaw.stats.resolution import GRIDS, TINY, Resolution, fits_grids
from alphalaw.stats.revisions import Mask, Revisions, normalise_rows

EXACT_HALF_WIDTH = 1e-4
"""An unrounded value v is read as the interval v ± this × v, so that one likelihood serves for it too."""


@dataclass(frozen=True)
class ProbabilityBounds:
    """The least and the most that each candidate's probability can be."""

    low: Floats
    """(n, K), with zeros for padding."""
    high: Floats
    """(n, K), with zeros for padding."""


@dataclass(frozen=True)
class Intervals:
    """The posteriors of the informative revisions, as intervals of log-odds.

    A posterior such as (0.7, 0.2, 0.1) fits several grids. It gets one *reading* for each, and there are r readings
    in all. A reading's columns are its usable candidates, most probable first. The first is the *anchor*. The others
    are measured as log-odds against it, which removes the law's constant c, so their arrays have K - 1 columns.
    """

    revision: NDArray[np.intp]
    """(r,) which revision each reading is of, in ascending order."""
    log_share: Floats
    """(r,) the logarithm of the share of the model's replies that use the reading's grid."""
    order: NDArray[np.intp]
    """(r, K) which candidate stands in each column."""
    present: Mask
    """(r, K - 1) which columns hold a usable candidate."""
    low: Floats
    """(r, K - 1) the lower end of the log-odds. It is -inf for a value at or below the floor."""
    high: Floats
    """(r, K - 1) the upper end of the log-odds."""
    anchor_variance: Floats
    """(r,) what rounding adds to the variance of the anchor's log-posterior."""
    prior_variance: Floats
    """(r, K) what rounding adds to the variance of each log-prior."""

    def by_column(self, values: Floats) -> Floats:
        """Rearrange (n, K, p) values of the revisions into (r, K, p) values of the readings, anchor first."""
        return np.take_along_axis(values[self.revision], self.order[..., None], axis=1)

    def against_anchor(self, values: Floats) -> Floats:
        """Turn (n, K, p) values of the revisions into (r, K - 1, p): each candidate's value minus the anchor's."""
        ordered = self.by_column(values)
        return np.where(self.present[..., None], ordered[:, 1:] - ordered[:, :1], 0)


@dataclass(frozen=True)
class _Readings:
    """Each pair of an informative revision and a grid that its posterior may have been written on."""

    revision: NDArray[np.intp]
    """(r,) the revision."""
    grid: Floats
    """(r, 1) the grid."""
    log_share: Floats
    """(r,) the logarithm of the share of the model's replies that use that grid."""


def usable_candidates(revisions: Revisions, resolution: Resolution) -> Mask:
    """Return (n, K) the candidates that a fit can use: those with some evidence and a prior above the floor.

    Leaving the others out causes no bias, because the law holds on any subset of the candidates.
    """
    return revisions.is_candidate & ~resolution.at_floor(revisions.prior) & (revisions.evidence > 0)


def informative_revisions(revisions: Revisions, resolution: Resolution) -> Mask:
    """Return (n,) the revisions that have at least two usable candidates, of which one ends above the floor."""
    is_usable = usable_candidates(revisions, resolution)
    ends_above_floor = is_usable & ~resolution.at_floor(revisions.posterior)
    return np.asarray((is_usable.sum(axis=1) >= 2) & ends_above_floor.any(axis=1))


def read_intervals(revisions: Revisions, resolution: Resolution, floor_shares: Floats | None) -> Intervals:
    """Read the posterior of every informative revision as intervals of log-odds.

    Args:
        revisions: The revisions.
        resolution: How they were written.
        floor_shares: (n, K) for each value at the floor, a guess at what share of its upper bound it really holds.
            The top value is then read as 1 minus the others. With None, the top value is taken as written.
    """
    readings = _list_readings(revisions, resolution)
    written = revisions.posterior[readings.revision]
    unlisted = revisions.unlisted[readings.revision]
    is_usable = usable_candidates(revisions, resolution)[readings.revision]
    is_at_floor = resolution.at_floor(written)

    # A grid of 0 stands for values that were not rounded.
    half_width = np.where(readings.grid > 0, readings.grid / 2, written * EXACT_HALF_WIDTH)
    floor_bound = _floor_upper_bound(revisions.posterior, unlisted, resolution, readings.grid)
    low = np.where(is_at_floor, 0, np.maximum(written - half_width, 0))
    high = np.where(is_at_floor, floor_bound, written + half_width)

    # The usable candidates come first, from the most probable down.
    order = np.argsort(np.where(is_usable, -written, np.inf), axis=1, kind="stable")

    def in_order(values: NDArray[Any]) -> NDArray[Any]:
        return np.take_along_axis(values, order, axis=1)

    anchor = in_order(written)[:, :1]
    anchor_at_low = anchor_at_high = anchor
    if floor_shares is not None:
        best_guess = np.where(is_at_floor, high * floor_shares[readings.revision], written)
        # The anchor is read as 1 minus the other candidates. Take a written (0.98, 0.01, 0.01) with a floor of 0.01.
        # If each small value probably holds only 0.004, the anchor is read as 0.992.
        remainder = 1 - (np.nansum(best_guess, axis=1, keepdims=True) - anchor)
        is_top = anchor >= np.nanmax(written, axis=1, keepdims=True)
        is_rounded = (readings.grid > 0) | (resolution.floor > 0)
        # `unlisted` is NaN unless the provider left a letter out of its logprobs.
        takes_remainder = is_top & is_rounded & np.isnan(unlisted[:, None])
        # Whatever a candidate gains by moving to an end of its interval, the anchor loses, up to half of its value.
        anchor_plus_candidate = remainder + best_guess
        anchor_at_low = np.where(takes_remainder, np.maximum(anchor_plus_candidate - low, anchor / 2), anchor)
        anchor_at_high = np.where(takes_remainder, np.maximum(anchor_plus_candidate - high, anchor / 2), anchor)

    present = in_order(is_usable)[:, 1:]
    with np.errstate(divide="ignore", invalid="ignore"):
        prior_variance = _log_variance(revisions.prior[readings.revision], resolution.grid / 2)
        return Intervals(
            revision=readings.revision,
            log_share=readings.log_share,
            order=order,
            present=present,
            low=np.where(present, in_order(np.log(low / anchor_at_low))[:, 1:], -np.inf),
            high=np.where(present, in_order(np.log(high / anchor_at_high))[:, 1:], 0),
            anchor_variance=_log_variance(anchor, in_order(half_width)[:, :1])[:, 0],
            prior_variance=in_order(np.where(is_usable, prior_variance, 0)),
        )


def _log_variance(values: Floats, half_width: Floats | float) -> Floats:
    """Return the variance of the logarithm of a number that is uniform on `values ± half_width`, to first order."""
    return np.asarray((half_width / values) ** 2 / 3)


def _list_readings(revisions: Revisions, resolution: Resolution) -> _Readings:
    """Pair each informative revision with every grid that the model uses and its posterior fits.

    A posterior that fits none of the model's grids is paired with the coarsest grid in `GRIDS` that it does fit.
    """
    grid_shares = np.array(resolution.shares)
    fits = fits_grids(revisions.posterior, resolution.floor)
    is_reading = fits & (grid_shares > 0)
    fits_no_usual_grid = ~is_reading.any(axis=1)
    # `GRIDS` starts with the coarsest, and argmax finds the first True.
    coarsest_fitting_grid = fits[fits_no_usual_grid].argmax(axis=1)
    is_reading[fits_no_usual_grid, coarsest_fitting_grid] = True
    revision, grid_index = np.nonzero(is_reading & informative_revisions(revisions, resolution)[:, None])
    # An unusual grid is its revision's only reading, so it gets the whole weight.
    log_shares = np.log(np.where(grid_shares > 0, grid_shares, 1))
    return _Readings(revision, np.array(GRIDS)[grid_index, None], log_shares[grid_index])


def _floor_upper_bound(all_values: Floats, unlisted: Floats, resolution: Resolution, grid: Floats) -> Floats:
    """Return (r, 1) the most that a value at or below the floor can stand for, given (r, 1) grids and (r,) `unlisted`.

    On a grid, that is half a step above the last point that is not above the floor. Without a grid it is the floor,
    or if there is no floor either, the smallest positive number among `all_values`.
    """
    # TINY keeps floating-point error from losing a step when the floor lies exactly on the grid.
    n_steps = np.floor(resolution.floor / np.where(grid > 0, grid, 1) + TINY)
    bound_without_grid = resolution.floor or all_values[all_values > 0].min(initial=1.0)
    bound = np.where(grid > 0, (n_steps + 0.5) * grid, bound_without_grid)
    return np.where(np.isnan(unlisted[:, None]), bound, np.maximum(unlisted[:, None], resolution.floor))


def probability_bounds(beliefs: Floats, resolution: Resolution, unlisted: Floats) -> ProbabilityBounds:
    """Return the least and the most that each written probability can stand for.

    Args:
        beliefs: (n, K) as written. Each is read on the coarsest of the model's grids that it fits.
        resolution: How they were written.
        unlisted: (n,) the most that a letter can have if the provider did not list it. NaN for stated probabilities.
    """
    fits = fits_grids(beliefs, resolution.floor)
    fits_usual = fits & (np.array(resolution.shares) > 0)
    grid_index = np.where(fits_usual.any(axis=1), fits_usual.argmax(axis=1), fits.argmax(axis=1))
    grid = np.array(GRIDS)[grid_index, None]

    is_at_floor = resolution.at_floor(beliefs)
    normalised = normalise_rows(beliefs)
    # A value at the floor may really be 0. The others would then be larger in proportion, but at most twice as large.
    total_at_floor = np.where(is_at_floor, normalised, 0).sum(axis=1, keepdims=True)
    total_above_floor = np.maximum(1 - total_at_floor, 0.5)
    floor_bound = _floor_upper_bound(beliefs, unlisted, resolution, grid)
    low = np.nan_to_num(np.where(is_at_floor, 0, np.maximum(normalised - grid / 2, 0)))
    high = np.nan_to_num(np.where(is_at_floor, floor_bound, (normalised + grid / 2) / total_above_floor))

    # The top value may also be whatever the others leave.
    top = np.arange(len(beliefs)), np.nanargmax(beliefs, axis=1)
    others_low = low.sum(axis=1) - low[top]
    others_high = high.sum(axis=1) - high[top]
    low[top] = np.clip(1 - others_high, low[top] / 2, low[top])
    high[top] = np.maximum(high[top], 1 - others_low)
    return ProbabilityBounds(low, np.minimum(high, 1))
