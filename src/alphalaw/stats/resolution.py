"""Estimates how finely a model writes its probabilities: the grids that it rounds to, and its floor.

A cell's `Resolution` is estimated once. `censoring.py` then uses it to turn each written number into an interval.
"""

from dataclasses import dataclass, replace

import numpy as np

from alphalaw.stats.law import Floats, softmax
from alphalaw.stats.revisions import Mask, Revisions

GRIDS = (0.1, 0.05, 0.01, 0.001, 0.0001, 0.0)
"""The steps that values may be rounded to, coarsest first. The last stands for values that are not rounded."""
PERCENT_GRID = 0.01
TINY = 1e-9
"""Allows for floating-point error in a comparison."""
MIN_GRID_SHARE = 0.05
"""A grid that explains a smaller share of the replies is taken to be chance."""
N_EM_ITERATIONS = 100

FLOOR_PERCENTILE = 5
"""The floor is looked for at this percentile of the posteriors' values, so that a few smaller ones do not hide it."""
MIN_FLOOR_SHARE = 0.02
"""At least this share of the posteriors' values must equal the floor."""
MAX_FLOOR = 0.1


@dataclass(frozen=True)
class Resolution:
    """How the model of one cell writes its probabilities."""

    shares: tuple[float, ...]
    """The share of its replies that are written on each of `GRIDS`."""
    floor: float
    """A value at or below this says only that the probability is small."""
    writes_zeros: bool
    """Whether it writes 0 for a small probability, rather than the floor."""

    @property
    def grid(self) -> float:
        """The most common grid."""
        return GRIDS[int(np.argmax(self.shares))]

    @property
    def mean_grid(self) -> float:
        """The mean of the grids, weighted by their shares."""
        return float(np.dot(GRIDS, self.shares))

    def at_floor(self, values: Floats) -> Mask:
        """Return which of these values are at or below the floor."""
        return np.asarray(values <= self.floor * (1 + TINY))

    def coarsened(self, step: float) -> "Resolution":
        """Return a resolution whose grid and floor are both at least `step`, which must be one of `GRIDS`."""
        floor = max(self.floor, step)
        if self.grid >= step:
            return replace(self, floor=floor)
        return Resolution(_all_on_grid(step), floor, writes_zeros=False)


def _all_on_grid(step: float) -> tuple[float, ...]:
    """Return the shares of a model that writes every reply on this grid."""
    return tuple(float(grid == step) for grid in GRIDS)


def estimate_resolution(revisions: Revisions) -> Resolution:
    """Estimate the floor from the posteriors' smallest values, and the grids from the priors and the posteriors."""
    values = revisions.posterior[revisions.is_candidate]
    if not values.size:
        return Resolution(_all_on_grid(0), floor=0.0, writes_zeros=False)

    # A floor shows as a round number, of at most four decimals, on which the smallest values pile up.
    low_value = float(np.percentile(values, FLOOR_PERCENTILE, method="lower"))
    in_ten_thousandths = low_value * 1e4
    is_round = abs(in_ten_thousandths - round(in_ten_thousandths)) <= 1e-3 * low_value
    is_common = np.isclose(values, low_value, rtol=1e-7, atol=0).mean() >= MIN_FLOOR_SHARE
    floor = min(round(low_value, 4), MAX_FLOOR) if is_round and is_common else 0.0

    shares = _estimate_grid_shares(np.vstack([revisions.prior, revisions.posterior]), floor)
    if GRIDS[int(np.argmax(shares))] >= PERCENT_GRID:
        # A model that writes whole percentages may write 0.01 for anything small, even if it also writes zeros.
        floor = max(floor, PERCENT_GRID)
    return Resolution(tuple(map(float, shares)), floor, writes_zeros=low_value == 0)


def fits_grids(beliefs: Floats, floor: float) -> Mask:
    """Return (n, len(GRIDS)) whether each of the (n, K) beliefs could have been written on each grid."""
    # The values that show nothing are replaced by 1, which lies on every grid.
    n_steps = np.where(_shows_grid(beliefs, floor), beliefs, 1.0)[..., None] / np.array(GRIDS[:-1])
    is_whole = np.abs(n_steps - np.round(n_steps)) < 1e-7 * n_steps
    fits_unrounded = np.ones(len(beliefs), dtype=bool)
    return np.column_stack([is_whole.all(axis=1), fits_unrounded])


def _shows_grid(beliefs: Floats, floor: float) -> Mask:
    """Return (n, K) which values tell us the grid: those above the floor, except each row's largest.

    Models often give the largest value whatever the others leave.
    """
    shows_grid = beliefs > floor * (1 + TINY)
    shows_grid[np.arange(len(beliefs)), np.nanargmax(beliefs, axis=1)] = False
    return shows_grid


def _estimate_grid_shares(beliefs: Floats, floor: float) -> Floats:
    """Estimate the share of the beliefs that were written on each of `GRIDS`, by expectation-maximisation.

    Counting would not do, because a belief on a fine grid sometimes falls on a coarse one by chance.
    """
    shows_grid = _shows_grid(beliefs, floor)
    if not shows_grid.any():
        return np.array(_all_on_grid(PERCENT_GRID))

    # All that matters about a belief is how many values show its grid, and which grids it fits.
    n_values = shows_grid.sum(axis=1)
    summaries = np.column_stack([n_values, fits_grids(beliefs, floor)])[n_values > 0]
    patterns, counts = np.unique(summaries, axis=0, return_counts=True)
    pattern_n_values = patterns[:, :1]
    pattern_fits = patterns[:, 1:]
    log_chances = pattern_n_values * _log_chance_by_grid(beliefs[shows_grid], floor)
    chances = softmax(np.where(pattern_fits, log_chances, -np.inf))

    shares = np.full(len(GRIDS), 1 / len(GRIDS))
    for _ in range(N_EM_ITERATIONS):
        joint = chances * shares
        responsibilities = joint / joint.sum(axis=1, keepdims=True)
        shares = counts @ responsibilities / counts.sum()
    shares[shares < MIN_GRID_SHARE] = 0
    return np.asarray(shares / shares.sum())


def _log_chance_by_grid(values: Floats, floor: float) -> Floats:
    """Return, for each of `GRIDS`, the log-chance that a model on it writes a given value, up to a constant.

    Small probabilities are far more common than large ones, so values pile up on a grid's first point above the floor.
    Their density is taken to fall exponentially from there. With a flat density, the many 0.1s of a model whose grid
    and floor are 0.05 would pass for a grid of 0.1, which biases α upward.
    """
    steps = np.maximum(GRIDS, TINY)
    first_points = (np.floor(floor / steps + TINY) + 1) * steps
    mean_excess = float(np.mean(values - floor))
    return np.asarray(first_points / mean_excess + np.log(-np.expm1(-steps / mean_excess)))
