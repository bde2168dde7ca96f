"""Ranks follow the distances that the report shows, and separate only models that clearly differ."""

import numpy as np

from alphalaw.analysis.diagnosis.distance_ranks import Place, rank_by_distance
from alphalaw.stats.means import mean_of
from alphalaw.store.ledger.studies import Cell
from simulated.agent import Agent
from simulated.cells import measured


def distance(mean, spread, n=100):
    values = mean + spread * np.resize([1, -1], n)
    return mean_of(values, np.arange(n))


def places(**distances):
    cells = {Cell("study", model, "items", "stated", "varied"): measure for model, measure in distances.items()}
    return {cell.model: place for cell, place in rank_by_distance(cells).items()}


def test_a_noisy_larger_distance_never_ranks_above_a_precise_smaller_one():
    ranked = places(
        near=distance(0.12, 0), precise=distance(0.15, 0.01), noisy=distance(0.16, 0.15), far=distance(0.5, 0.01)
    )
    assert ranked == {
        "near": Place(1, ["noisy"]),
        "precise": Place(1, ["noisy"]),
        "noisy": Place(1, ["near", "precise"]),
        "far": Place(4, []),
    }


def test_a_model_that_is_always_sure_has_no_rank_and_displaces_nobody():
    agents = {"sure": Agent(is_sure=True), "soft": Agent(0.6, noise=0.2)}
    tables = measured(agents, 60).analyse("scorecard")
    rows = tables.select("select model, rank, tied_with from scorecard order by distance")
    assert rows == [{"model": "sure", "rank": None, "tied_with": None}, {"model": "soft", "rank": 1, "tied_with": []}]
