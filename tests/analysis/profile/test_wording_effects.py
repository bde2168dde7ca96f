"""Wordings are said to differ only where a difference was planted."""

from alphalaw.analysis.profile.wording_effects import wording_rows
from simulated.agent import Agent
from simulated.cells import varied_cell


def test_only_wordings_that_differ_get_a_range():
    def is_clear(spread, seed):
        rows = wording_rows(varied_cell(Agent(deference=1, noise=0.3, wording_spread=spread, seed=seed), 240))
        return {row["quantity"] for row in rows if row["is_spread_clear"]}

    assert [is_clear(0, seed) for seed in range(3)] == [set()] * 3
    assert {"prior", "deference", "follow_rate"} <= is_clear(0.3, 0)
