"""Rank models by their distance from Bayes' rule. `scorecard` publishes the ranks and the ties."""

from collections.abc import Mapping
from dataclasses import dataclass

from alphalaw.analysis.margins import DISTANCE_MARGIN
from alphalaw.stats.combining import difference
from alphalaw.stats.measure import CAUTIOUS_LEVEL, Measure
from alphalaw.store.ledger.studies import Cell


@dataclass(frozen=True)
class Place:
    """Where one model stands among its rivals, which are the cells that differ from its own only in their model."""

    rank: int
    """Its rank, from 1. At least `rank - 1` rivals are clearly nearer to Bayes' rule."""
    tied_with: list[str]
    """The rivals whose distance does not clearly differ from its own."""


def rank_by_distance(distances: Mapping[Cell, Measure]) -> dict[Cell, Place]:
    """Return the place of each cell that has a distance.

    Counting only the rivals that are clearly nearer would favour a noisy estimate: 0.16 with a wide interval could rank
    above 0.15 with a narrow one. So no cell is ranked below a rival whose estimated distance is at least as large.
    """
    estimates = {cell: distance.estimate for cell, distance in distances.items() if distance.estimate is not None}
    rivals = {cell: [other for other in estimates if _are_rivals(cell, other)] for cell in estimates}
    counted = {cell: _count_nearer_rivals(cell, rivals[cell], distances) for cell in estimates}

    places = {}
    for cell, place in counted.items():
        ranks_of_further = [counted[other].rank for other in rivals[cell] if estimates[other] >= estimates[cell]]
        places[cell] = Place(min([place.rank, *ranks_of_further]), place.tied_with)
    return places


def _are_rivals(cell: Cell, other: Cell) -> bool:
    return other != cell and other._replace(model=cell.model) == cell


def _count_nearer_rivals(cell: Cell, rivals: list[Cell], distances: Mapping[Cell, Measure]) -> Place:
    """Return a place whose rank is 1 plus the number of rivals that are nearer by clearly more than the margin.

    Every pair of models is tested, so two equal models could easily differ by chance. Hence the intervals are 99% ones.
    """
    n_nearer = 0
    tied_models = []
    for rival in rivals:
        # This is the rival's distance minus the cell's.
        low, high = difference(distances[cell], distances[rival]).interval(CAUTIOUS_LEVEL)
        if high < -DISTANCE_MARGIN:
            n_nearer += 1
        elif low <= DISTANCE_MARGIN:
            tied_models.append(rival.model)
    return Place(1 + n_nearer, tied_models)
