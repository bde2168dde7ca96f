"""α over steps and over K: a planted trend is found, and the report claims no other."""

import numpy as np
import pytest
from scipy import stats

from simulated.agent import Agent
from simulated.cells import measured

STEPS_AND_K = ["multistep", "k4", "k8", "k16"]
FALLS_OVER_ROUNDS = "α falls over the rounds, by"
FALLS_WITH_K = "α falls as the number of options grows, by"
FINDINGS = [
    FALLS_OVER_ROUNDS,
    FALLS_WITH_K,
    "α rises over the rounds, by",
    "α rises as the number of options grows, by",
]


def findings(tables):
    page = tables.page()
    assert "α shows no clear change" in page or any(finding in page for finding in FINDINGS)
    return [finding for finding in FINDINGS if finding in page]


@pytest.mark.parametrize("from_stated", [True, False])
def test_a_bayesian_with_a_floor_shows_the_papers_effects_and_none_is_stated(from_stated):
    tables = measured({"bayes": Agent(floor=0.01, from_stated=from_stated)}, 200, STEPS_AND_K).analyse()
    trend = tables.one("from multistep_trend where estimator = 'pooled'")
    assert trend.slope < -0.015
    assert trend.bayes_reference == pytest.approx(trend.slope, abs=0.01)
    small, _, large = tables.select("from ablation_k where estimator = 'pooled' order by k")
    assert large["alpha"] < small["alpha"] - 0.1
    assert large["bayes_reference"] == pytest.approx(large["alpha"], abs=0.03)
    assert findings(tables) == []


def test_a_decay_and_a_dependence_on_k_are_found():
    agent = Agent(0.8, decay=0.05, per_doubling=-0.1, noise=0.2, floor=0.01)
    tables = measured({"fading": agent}, 150, STEPS_AND_K).analyse()
    steps = tables.select("select alpha from multistep where estimator = 'censored' order by step")
    assert [row["alpha"] for row in steps] == pytest.approx(0.8 - 0.05 * np.arange(7), abs=0.06)
    trend = tables.one("from multistep_trend where estimator = 'censored'")
    assert trend.difference == pytest.approx(-0.3, abs=0.06)
    assert trend.geometric_mean == pytest.approx(stats.gmean([row["alpha"] for row in steps]))
    assert tables.one("from scorecard where condition = 'multistep'").stability == "contractive"
    by_k = tables.select("select alpha from ablation_k where estimator = 'censored' order by k")
    assert [row["alpha"] for row in by_k] == pytest.approx([0.8, 0.7, 0.6], abs=0.04)
    assert findings(tables) == [FALLS_OVER_ROUNDS, FALLS_WITH_K]


def test_an_alpha_that_moves_with_the_priors_is_no_drift():
    tables = measured({"steady": Agent(0.6, commitment=1, noise=0.2)}, 200, ["multistep"]).analyse("multistep_trend")
    trend = tables.one("from multistep_trend where estimator = 'censored'")
    assert trend.difference_high < -0.03
    assert not trend.is_clear and "do not both change" in trend.note
