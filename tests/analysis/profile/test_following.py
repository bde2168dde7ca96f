"""What answers without probabilities can show, against planted habits. benchmarks/answers.py does more."""

from dataclasses import replace

import numpy as np
import pytest
from statsmodels.regression.linear_model import OLS

from alphalaw.analysis.comparing.quantities import CellMeasures
from alphalaw.analysis.diagnosis.diagnoses import diagnose
from alphalaw.analysis.diagnosis.scorecard import score_cell
from alphalaw.analysis.profile.following import Following
from alphalaw.stats.means import mean_of
from simulated.agent import Agent
from simulated.answers import OBEDIENT, UNMOVED, answered_cell, rounds_of
from simulated.cells import varied_cell

SETTINGS = [(2, 0.6), (4, 0.8), (10, 0.95)]


@pytest.mark.parametrize("setting", SETTINGS)
def test_a_bayesian_has_no_fault_and_an_obedient_agent_is_named(setting):
    for seed in range(8):
        assert diagnose(answered_cell(240, *setting, seed)) == []
        assert diagnose(answered_cell(240, *setting, seed, **OBEDIENT)) == ["deferential"]


def test_with_one_reliability_no_cause_is_named():
    codes = [
        diagnose(answered_cell(480, 4, 0.8, 0, levels=[level], **habit))
        for level, habit in ((0.6, OBEDIENT), (0.99, UNMOVED))
    ]
    assert codes == [["moves_too_far"], ["moves_too_little"]]
    assert diagnose(answered_cell(480, 4, 0.6, 0, **UNMOVED)) == ["stubborn"]
    assert diagnose(varied_cell(Agent(deference=1.5, noise=0.2), 120, levels=[0.75])) == ["moves_too_far"]


def test_the_losses_are_what_the_planted_accuracies_imply():
    """It is right 70% of the time, and each of five sources speaks on a fifth of the problems."""
    obedient, unmoved = (answered_cell(20_000, 4, 0.7, 0, **habit).cached(Following) for habit in (OBEDIENT, UNMOVED))
    assert obedient.lost_by_yielding.estimate == pytest.approx((0.45 + 0.1) / 5, abs=0.01)
    assert unmoved.lost_by_holding.estimate == pytest.approx((0.05 + 0.2 + 0.29) / 5, abs=0.01)
    assert (obedient.lost_by_holding.estimate, unmoved.lost_by_yielding.estimate, obedient.selectivity.estimate) == (
        0,
        0,
        0,
    )


def test_a_source_that_is_not_what_it_says_gives_no_loss():
    data = answered_cell(240, 4, 0.7, 0, levels=[0.3], **OBEDIENT)
    row = score_cell(replace(data, signals=replace(data.signals, reliability=np.full((240, 1), 0.9))))
    assert (row["lost_by_yielding"], row["loss_reason"], row["verdicts"]) == (None, "unlike_stated", [])


def test_intervals_hold_where_few_problems_give_many_rows():
    def measured(n, seed, trials):
        data = answered_cell(n, 4, 0.8, seed, trials=trials, deference=1, draws=True)
        return CellMeasures(data, rounds_of(data))

    truth = measured(50_000, "truth", 1)
    studies = [measured(50, seed, 24) for seed in range(25)]
    for name in ("accuracy_after", "accuracy_gain", "follow_rate", "selectivity"):
        true = truth[name].estimate
        assert sum(study[name].ci_low <= true <= study[name].ci_high for study in studies) >= 23, name


def test_a_clustered_mean_is_the_jackknife_of_statsmodels():
    generator = np.random.default_rng(0)
    problems = generator.integers(12, size=200)
    values = generator.normal(size=12)[problems] + generator.normal(size=200)
    without = [
        OLS(values[problems != problem], np.ones((problems != problem).sum())).fit().params[0] for problem in range(12)
    ]
    variance = 11 / 12 * ((np.array(without) - values.mean()) ** 2).sum()
    assert mean_of(values, problems).influence.variance == pytest.approx(variance)


def test_answers_that_change_as_often_with_nothing_new_are_no_deference():
    data = answered_cell(240, 2, 0.6, 0, levels=[None], **OBEDIENT)
    restless = np.arange(240) % 20 > 0
    assert "deferential" not in diagnose(data, mean_of(restless, np.arange(240), scale="share"))
    assert "deferential" in diagnose(data, mean_of(~restless, np.arange(240), scale="share"))
