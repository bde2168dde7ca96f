"""Stated probabilities, read as the intervals of log-odds that they were rounded from."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from alphalaw.stats.law import Floats
from alphalaw.stats.resolution import GRIDS, TINY, Resolution, on_grids
from alphalaw.stats.revisions import Mask, Revisions, normalise_rows

EXACT_HALF_WIDTH = 1e-4
"""An exact value is a very narrow interval, whose probability is proportional to the density."""


@dataclass(frozen=True)
class Intervals:
    """r readings of the informative revisions, one for each grid that a posterior may lie on.

    Columns are a revision's usable candidates, most probable first. The first is the anchor, and
    the (r, K - 1) arrays hold the others' log-odds against it.
    """

    revision: NDArray[np.intp]
    """(r,) ascending positions in the revisions that were read."""
    log_share: Floats
    """(r,) the logarithm of the grid's share of replies."""
    order: NDArray[np.intp]
    """(r, K) which candidate stands in each column."""
    present: Mask
    low: Floats
    """-inf where the value is at or below the floor."""
    high: Floats
    anchor_variance: Floats
    """(r,) what rounding adds to the variance of the anchor's log-probability."""
    prior_variance: Floats
    """(r, K) what rounding adds to the variance of each log-prior."""

    def by_column(self, values: Floats) -> Floats:
        """(r, K, p) from (n, K, p) values, with the anchor's first."""
        return np.take_along_axis(values[self.revision], self.order[..., None], axis=1)

    def against_anchor(self, values: Floats) -> Floats:
        """(r, K - 1, p) from (n, K, p) values: each candidate's less the anchor's."""
        ordered = self.by_column(values)
        return np.where(self.present[..., None], ordered[:, 1:] - ordered[:, :1], 0)


def usable_candidates(revisions: Revisions, resolution: Resolution) -> Mask:
    """(n, K) the candidates that a fit can use: the law holds on any subset of them."""
    return revisions.is_candidate & ~resolution.at_floor(revisions.prior) & (revisions.evidence > 0)


def informative_revisions(revisions: Revisions, resolution: Resolution) -> Mask:
    """(n,) the revisions with two usable candidates, not all of which end at the floor."""
    kept = usable_candidates(revisions, resolution)
    return np.asarray((kept.sum(axis=1) >= 2) & (kept & ~resolution.at_floor(revisions.posterior)).any(axis=1))


def read_intervals(revisions: Revisions, resolution: Resolution, hidden: Floats | None) -> Intervals:
    """Read every informative revision.

    `hidden` (n, K) guesses how much of its upper bound each value at the floor really holds. The top
    value is then 1 minus the others.
    With None it is taken as written.
    """
    revision, grid, log_share = _readings(revisions, resolution)
    stated = revisions.posterior[revision]
    kept = usable_candidates(revisions, resolution)[revision]
    small = resolution.at_floor(stated)
    half = np.where(grid > 0, grid / 2, stated * EXACT_HALF_WIDTH)
    low = np.where(small, 0, np.maximum(stated - half, 0))
    ceiling = _ceiling(revisions.posterior, revisions.unlisted[revision], resolution, grid)
    high = np.where(small, ceiling, stated + half)

    order = np.argsort(np.where(kept, -stated, np.inf), axis=1, kind="stable")
    rows = np.arange(len(revision))
    anchor, anchor_half = stated[rows, order[:, 0]][:, None], half[rows, order[:, 0]][:, None]
    low_anchor = high_anchor = anchor
    if hidden is not None:
        value = np.where(small, high * hidden[revision], stated)
        others = np.nansum(value, axis=1, keepdims=True) - anchor
        is_top = (anchor >= np.nanmax(stated, axis=1, keepdims=True)) & np.isnan(revisions.unlisted[revision, None])
        is_top &= (grid > 0) | (resolution.floor > 0)
        # Whatever a candidate gains inside its interval, the top one loses.
        low_anchor = np.where(is_top, np.maximum(1 - others + value - low, anchor / 2), anchor)
        high_anchor = np.where(is_top, np.maximum(1 - others + value - high, anchor / 2), anchor)

    def columns(values: NDArray[Any]) -> NDArray[Any]:
        return np.take_along_axis(values, order, axis=1)

    present = columns(kept)[:, 1:]
    with np.errstate(divide="ignore", invalid="ignore"):
        prior_variance = np.where(kept, (resolution.grid / 2 / revisions.prior[revision]) ** 2 / 3, 0)
        return Intervals(
            revision=revision,
            log_share=log_share,
            order=order,
            present=present,
            low=np.where(present, columns(np.log(low / low_anchor))[:, 1:], -np.inf),
            high=np.where(present, columns(np.log(high / high_anchor))[:, 1:], 0),
            anchor_variance=(anchor_half / anchor)[:, 0] ** 2 / 3,
            prior_variance=columns(prior_variance),
        )


def probability_bounds(values: Floats, resolution: Resolution, unlisted: Floats) -> tuple[Floats, Floats]:
    """(n, K) the least and the most that each written probability can stand for, with zeros for padding."""
    fits = on_grids(values, resolution.floor)
    usual = fits & (np.array(resolution.shares) > 0)
    grid = np.array(GRIDS)[np.where(usual.any(axis=1), usual.argmax(axis=1), fits.argmax(axis=1)), None]
    small, shares = resolution.at_floor(values), normalise_rows(values)
    # What the floor took may have come from every other candidate.
    left_by_floor = np.maximum(1 - np.where(small, shares, 0).sum(axis=1, keepdims=True), 0.5)
    ceiling = _ceiling(values, unlisted, resolution, grid)
    low = np.nan_to_num(np.where(small, 0, np.maximum(shares - grid / 2, 0)))
    high = np.nan_to_num(np.where(small, ceiling, (shares + grid / 2) / left_by_floor))
    # The top value may be whatever the others left.
    top = np.arange(len(values)), np.nanargmax(values, axis=1)
    rest_low, rest_high = (each.sum(axis=1) - each[top] for each in (low, high))
    low[top], high[top] = np.clip(1 - rest_high, low[top] / 2, low[top]), np.maximum(high[top], 1 - rest_low)
    return low, np.minimum(high, 1)


def _readings(revisions: Revisions, resolution: Resolution) -> tuple[NDArray[np.intp], Floats, Floats]:
    """Pair each informative revision with the cell's grids that it fits, or else with its own coarsest."""
    shares = np.array(resolution.shares)
    fits = on_grids(revisions.posterior, resolution.floor)
    chosen = fits & (shares > 0)
    stray = ~chosen.any(axis=1)
    chosen[stray, fits[stray].argmax(axis=1)] = True
    revision, column = np.nonzero(chosen & informative_revisions(revisions, resolution)[:, None])
    return revision, np.array(GRIDS)[column, None], np.log(np.where(shares > 0, shares, 1))[column]


def _ceiling(values: Floats, unlisted: Floats, resolution: Resolution, grid: Floats) -> Floats:
    """(r, 1) the most that a value at or below the floor can stand for."""
    steps = np.floor(resolution.floor / np.where(grid > 0, grid, 1) + TINY)
    smallest = resolution.floor or values[values > 0].min(initial=1.0)
    bound = np.where(grid > 0, (steps + 0.5) * grid, smallest)
    return np.where(np.isnan(unlisted[:, None]), bound, np.maximum(unlisted[:, None], resolution.floor))
