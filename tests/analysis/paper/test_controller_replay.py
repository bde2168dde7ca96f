"""The paper's controller, replayed on stored revisions."""

import pytest

from simulated.agent import Agent
from simulated.cells import measured


def test_the_replay_helps_only_an_agent_that_overshoots():
    agents = {"hot": Agent(1.5, grid=0), "calm": Agent(grid=0)}
    tables = measured(agents, 200, ["fallible_verifier"]).analyse("controller_replay")
    hot, calm = (tables.one("from controller_replay where model = ?", name) for name in agents)
    assert hot.brier_after < hot.brier_before
    assert hot.bayes_distance_after == pytest.approx(0, abs=1e-9)
    assert (calm.n_rescaled, calm.brier_after) == (0, pytest.approx(calm.brier_before))
