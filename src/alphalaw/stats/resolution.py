"""How finely a model writes probabilities: the grids it rounds to and the floor it stops at."""

from dataclasses import dataclass, replace

import numpy as np

from alphalaw.stats.law import Floats, softmax
from alphalaw.stats.revisions import Mask, Revisions

GRIDS = (0.1, 0.05, 0.01, 0.001, 0.0001, 0.0)
"""The steps that values are rounded to, coarsest first; 0 stands for exact values."""
TINY = 1e-9
MIN_SHARE = 0.05
MAX_FLOOR = 0.1


@dataclass(frozen=True)
class Resolution:
    """The writing habits of one cell."""

    shares: tuple[float, ...]
    """The share of replies written on each of `GRIDS`."""
    floor: float
    """A value at or below this only says that the probability is small."""
    writes_zeros: bool

    @property
    def grid(self) -> float:
        """The commonest grid."""
        return GRIDS[int(np.argmax(self.shares))]

    @property
    def mean_grid(self) -> float:
        return float(np.dot(GRIDS, self.shares))

    def at_floor(self, values: Floats) -> Mask:
        return np.asarray(values <= self.floor * (1 + TINY))

    def coarsened(self, step: float) -> "Resolution":
        """The reading that takes `step` as grid and floor, wherever the values allow it."""
        if self.grid >= step:
            return replace(self, floor=max(self.floor, step))
        return Resolution(tuple(float(grid == step) for grid in GRIDS), max(self.floor, step), False)


def _free_values(values: Floats, floor: float) -> Mask:
    """(n, K) the values that show a grid: those above the floor, except the largest.

    Writers often give the largest value whatever the others leave.
    """
    is_free = values > floor * (1 + TINY)
    is_free[np.arange(len(values)), np.nanargmax(values, axis=1)] = False
    return is_free


def on_grids(values: Floats, floor: float) -> Mask:
    """(n, len(GRIDS)) whether a row could have been written on each grid."""
    steps = np.where(_free_values(values, floor), values, 1.0)[..., None] / np.array(GRIDS[:-1])
    fits = np.abs(steps - np.round(steps)) < 1e-7 * steps
    return np.column_stack([fits.all(axis=1), np.ones(len(values), dtype=bool)])


def estimate_resolution(revisions: Revisions) -> Resolution:
    """Read the grids from priors and posteriors, and the floor from the posteriors' smallest values."""
    entries = revisions.posterior[revisions.is_candidate]
    if not entries.size:
        return Resolution(tuple(float(grid == 0) for grid in GRIDS), 0.0, False)
    lowest = float(np.percentile(entries, 5, method="lower"))
    is_round = abs(lowest * 1e4 - round(lowest * 1e4)) <= 1e-3 * lowest
    is_habit = is_round and np.isclose(entries, lowest, rtol=1e-7, atol=0).mean() >= 0.02
    floor = min(round(lowest, 4), MAX_FLOOR) if is_habit else 0.0
    shares = _grid_shares(np.vstack([revisions.prior, revisions.posterior]), floor)
    if GRIDS[int(np.argmax(shares))] >= 0.01:
        floor = max(floor, 0.01)
    return Resolution(tuple(map(float, shares)), floor, lowest == 0)


def _grid_shares(values: Floats, floor: float) -> Floats:
    """Estimate the share of rows that were written on each of `GRIDS`, by expectation-maximisation."""
    is_free = _free_values(values, floor)
    n_free = is_free.sum(axis=1)
    if not is_free.any():
        return np.array([float(grid == 0.01) for grid in GRIDS])

    rows = np.column_stack([n_free, on_grids(values, floor)])[n_free > 0]
    patterns, counts = np.unique(rows, axis=0, return_counts=True)
    log_chance = patterns[:, :1] * _log_chance_by_grid(values[is_free], floor)
    chance = softmax(np.where(patterns[:, 1:], log_chance, -np.inf))
    shares = np.full(len(GRIDS), 1 / len(GRIDS))
    for _ in range(100):
        joint = chance * shares
        shares = counts @ (joint / joint.sum(axis=1, keepdims=True)) / counts.sum()
    shares[shares < MIN_SHARE] = 0
    return np.asarray(shares / shares.sum())


def _log_chance_by_grid(free_values: Floats, floor: float) -> Floats:
    """Return the log-chance that a writer on each of `GRIDS` writes a given value, up to a constant.

    Small probabilities are far commoner than large ones, so values pile up on a grid's first point above the floor.
    Their density is taken to fall exponentially from there. With a flat density, the many 0.1s of a writer whose grid
    and floor are 0.05 would pass for a grid of 0.1, which biases α upward.
    """
    steps = np.maximum(GRIDS, TINY)
    first_points = (np.floor(floor / steps + TINY) + 1) * steps
    mean_excess = float(np.mean(free_values - floor))
    return np.asarray(first_points / mean_excess + np.log(-np.expm1(-steps / mean_excess)))
