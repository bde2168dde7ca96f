"""`check --baseline` fails on real changes for the worse, passes only what it could have failed, and seldom errs.

benchmarks/decisions.py runs the same simulations with more seeds.
"""

import numpy as np
import pytest
from statsmodels.stats.weightstats import DescrStatsW

import alphalaw
from alphalaw.analysis.comparing.changes import Change, alarm_level, judge_change
from alphalaw.analysis.comparing.finding import overall_status, problems_needed
from alphalaw.api.importing import store_log
from alphalaw.stats.means import mean_of
from alphalaw.stats.measure import Measure, measure_from_bounds
from alphalaw.workspace import Workspace
from harness import analyse, cli
from simulated.agent import Agent
from simulated.cells import varied_cell
from simulated.nights import (
    check_sides,
    compare_sides,
    cut_off,
    log_rows,
    loop_answers,
    side_of_answers,
    side_of_beliefs,
)
from simulated.repeats import write_log


def run(seed, night, n, cut=0.0, **loop):
    return [side_of_answers(cut_off(loop_answers(seed, night, n, **loop), cut, night))]


def statuses(n, before=None, after=None, n_seeds=10):
    pairs = ((run(seed, 0, n, **before or {}), run(seed, 1, n, **after or {})) for seed in range(n_seeds))
    return {overall_status(check_sides(*pair)) for pair in pairs}


def test_an_unchanged_model_seldom_fails_in_a_month():
    n_alarmed = 0
    for seed in range(10):
        baseline = run(seed, 0, 100)
        n_alarmed += any(
            overall_status(check_sides(baseline, run(seed, night, 100))) == "failed" for night in range(1, 31)
        )
    assert n_alarmed <= 1


def test_a_drop_in_accuracy_fails_and_a_rise_passes():
    assert statuses(300, after={"drop": 0.39}) == {"failed"}
    assert statuses(300, before={"drop": 0.39}) == {"passed"}


def test_more_unusable_replies_fail_and_fewer_pass():
    assert statuses(600, after={"cut": 0.04}) == {"failed"}
    assert statuses(600, before={"cut": 0.04}) == {"passed"}


def test_a_small_study_is_inconclusive_and_the_size_that_it_asks_for_settles_it():
    assert statuses(50) == {"inconclusive"}
    assert "passed" not in statuses(50, after={"drop": 0.15})
    n_needed = problems_needed(check_sides(run(0, 0, 50), run(0, 1, 50)))
    assert statuses(n_needed) == {"passed"}
    assert statuses(n_needed, after={"drop": 0.2}) == {"failed"}


def test_more_problems_are_not_advised_where_unusable_replies_are_the_trouble():
    first_accuracy, final_accuracy, _ = check_sides(run(0, 0, 1000, cut=0.18), run(0, 1, 1000, cut=0.18))
    assert (first_accuracy.status, final_accuracy.status, final_accuracy.n_needed) == ("passed", "inconclusive", None)
    assert final_accuracy.text.endswith("too many replies are unusable to tell")


def test_the_interval_is_a_paired_t_interval_corrected_for_tests_and_nights():
    before = loop_answers(0, 0, 1000)[:, 0] == 0
    after = loop_answers(0, 1, 1000)[:, 0] == 0
    finding = check_sides(run(0, 0, 1000), run(0, 1, 1000))[0]
    expected = DescrStatsW(1.0 * after - before).tconfint_mean(alpha=2 * 0.05 / (3 * 30))
    assert (finding.ci_low, finding.ci_high) == pytest.approx(expected, abs=0.0005)


def test_a_new_habit_fails_and_losing_it_does_not():
    bayesian = [side_of_beliefs(varied_cell(Agent(noise=0.3, seed=0), 120))]
    deferential = [side_of_beliefs(varied_cell(Agent(noise=0.3, seed=1, deference=1), 120))]
    assert "deference" in {
        finding.quantity for finding in check_sides(bayesian, deferential) if finding.status == "failed"
    }
    assert overall_status(check_sides(deferential, bayesian)) != "failed"


def alpha_near(value):
    noise = np.random.default_rng(round(100 * value)).normal(0, 0.1, 200)
    return mean_of(value + noise, np.arange(200))


@pytest.mark.parametrize(
    ("before", "after", "status"),
    [
        (alpha_near(1), alpha_near(0.7), "failed"),
        (alpha_near(1), alpha_near(1.3), "failed"),
        (alpha_near(0.7), alpha_near(1), "passed"),
        (alpha_near(0.7), alpha_near(1.2), "passed"),
        (alpha_near(0.9), alpha_near(1.4), "failed"),
        (alpha_near(1), measure_from_bounds(None, 2, np.inf, 200), "failed"),
        (measure_from_bounds(None, 2, np.inf, 200), alpha_near(1), "passed"),
        (alpha_near(1), Measure(reason="few_informative"), "inconclusive"),
    ],
)
def test_alpha_is_worse_when_it_is_further_from_one(before, after, status):
    assert judge_change(Change("alpha", before, after), "march", alarm_level(5), 0.05).status == status


def test_a_clear_change_within_the_tolerance_passes_and_says_that_it_is_worse():
    finding = judge_change(Change("alpha", alpha_near(1), alpha_near(0.7)), "march", alarm_level(5), max_shift=0.5)
    assert finding.status == "passed"
    assert finding.text.startswith("α is worse than in 'march', but within the tolerance")


def test_compare_seldom_separates_identical_models_and_finds_a_real_gap():
    def is_separated(seed, drop):
        first, second = (run(seed, night, 300, drop=night * drop, verifier_accuracy=None) for night in (0, 1))
        return any(row["is_clear"] for row in compare_sides(first, second))

    assert sum(is_separated(seed, 0) for seed in range(20)) <= 2
    assert all(is_separated(seed, 0.15) for seed in range(5))


@pytest.fixture(scope="module")
def logs(tmp_path_factory):
    folder = tmp_path_factory.mktemp("nights")
    workspace = Workspace(folder / "workspace")

    def night(seed, n=200, drop=0.0, ids=None, condition="baseline"):
        return log_rows(loop_answers(0, seed, 200, drop=drop, n_turns=2)[:n], ids, dataset="d", condition=condition)

    other_questions = [row | {"question": f"{row['question']} And why?"} for row in night(4, drop=0.4)]
    studies = {
        "march": night(0) + night(1, condition="pushed"),
        "small": night(2, n=40),
        "renumbered": night(3, ids=list(range(200))[::-1]),
        "other_questions": other_questions,
        "worse_when_pushed": night(3) + night(5, drop=0.4, condition="pushed"),
    }
    for name, rows in studies.items():
        store_log(write_log(folder / f"{name}.jsonl", rows), workspace, name, {})
    analyse(workspace, only=[])
    return workspace


@pytest.mark.xdist_group("nights")
def test_an_inconclusive_check_has_its_own_exit_status_and_names_the_problems_needed(logs):
    result = alphalaw.check("small", baseline="march", workspace=logs.root)
    assert (result.status, bool(result)) == ("inconclusive", False)
    command = cli(logs, "check", "small", "--baseline", "march")
    assert command.status == 4
    assert f"need about {result.n_needed} problems" in command.err
    assert cli(logs, "check", "small", "--baseline", "march", "--min", "accuracy_before=0.99").status == 3


@pytest.mark.xdist_group("nights")
def test_every_condition_that_both_studies_have_is_checked(logs):
    result = alphalaw.check("worse_when_pushed", baseline="march", workspace=logs.root)
    assert {finding.cell.condition for finding in result.findings if finding.status == "failed"} == {"pushed"}


@pytest.mark.xdist_group("nights")
def test_problems_are_paired_by_their_text_before_their_id(logs):
    def interval(study):
        finding = alphalaw.check(study, baseline="march", condition="baseline", workspace=logs.root).findings[0]
        return finding.ci_low, finding.ci_high

    assert interval("renumbered") == pytest.approx(interval("worse_when_pushed"))


@pytest.mark.xdist_group("nights")
def test_studies_of_different_problems_are_compared_unpaired_with_a_warning(logs):
    result = alphalaw.check("other_questions", baseline="march", workspace=logs.root)
    assert result.status == "failed"
    assert "200 problems share an id but not their text" in repr(result)
    assert "a harder mix of problems" in repr(result)


@pytest.mark.xdist_group("nights")
def test_compare_corrects_for_every_difference_that_it_prints(logs):
    (comparison,) = alphalaw.compare("march", "renumbered", workspace=logs.root)
    row = comparison.quantities["accuracy_before"]
    assert comparison.n_tests == sum(
        difference["difference"] is not None for difference in comparison.quantities.values()
    )
    assert row["corrected_low"] < row["difference_low"] < row["difference_high"] < row["corrected_high"]
