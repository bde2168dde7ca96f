"""A model's grids and floor are read from the numbers that it writes."""

import pytest

from alphalaw.stats.resolution import GRIDS, estimate_resolution
from simulated.agent import Agent


@pytest.mark.parametrize(
    ("grid", "floor", "expected_floor"),
    [(0.01, 0, 0.01), (0.01, 0.02, 0.02), (0.05, 0.05, 0.05), (0.1, 0.02, 0.02), (0, 0, 0)],
)
def test_grid_and_floor_are_read(grid, floor, expected_floor):
    resolution = estimate_resolution(Agent(noise=0.3, grid=grid, floor=floor).revisions(300))
    assert (resolution.grid, resolution.floor) == (grid, expected_floor)


def test_values_that_pile_up_just_above_the_floor_are_no_coarser_grid():
    """With a grid and floor of 0.05, most values above the floor are 0.1."""
    resolution = estimate_resolution(Agent(0.6, noise=0.3, grid=0.05, floor=0.05).revisions(1000, 10))
    assert resolution.shares[GRIDS.index(0.05)] == 1


def test_a_mixture_of_grids_is_read():
    shares = estimate_resolution(Agent(0.5, noise=0.3, grid="mixture").revisions(2000)).shares
    assert shares[:3] == pytest.approx([0.27, 0.27, 0.46], abs=0.06)
