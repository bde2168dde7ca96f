"""--precision adds blocks until the intervals are narrow enough, and says when they cannot be."""

import pytest

import alphalaw
from alphalaw.analysis.comparing.precision import Precision
from alphalaw.cost.precision_target import PrecisionTarget
from alphalaw.errors import InputError
from alphalaw.store.ledger.studies import Cell
from harness import UNUSED_ENDPOINT, in_ledger, one, select, simulate
from simulated.agent import Agent


def test_each_model_stops_at_its_own_size_and_a_second_run_makes_no_call(workspace, problems, notices):
    agents = {"steady": Agent(noise=0.1), "noisy": Agent(noise=0.7), "obedient": Agent(is_obedient=True)}
    settings = {"conditions": ["varied", "pushback"], "precision": 0.12, "only": ["profile"]}
    path = problems(600)
    simulate(workspace, agents, path, **settings)
    sizes = {row["model"]: row["n_planned"] / 2 for row in select(workspace, "from progress")}
    assert sizes["steady"] == 48 < sizes["noisy"] < 400
    assert (sizes["noisy"] % 24, sizes["obedient"] <= 192) == (0, True)
    widest = """select max(ci_high - ci_low) / 2 as half from profile
        where term in ('prior', 'evidence') and condition = 'varied' and model = 'noisy'"""
    assert 0.07 < one(workspace, widest).half <= 0.12
    assert any("obedient on items stopped" in notice and "base-rates" in notice for notice in notices)
    calls = in_ledger(workspace, "select count(*) from calls")
    simulate(workspace, agents, path, **settings)
    assert in_ledger(workspace, "select count(*) from calls") == calls == 3 * sum(sizes.values())


def test_plan_estimates_from_the_replies_that_it_has(workspace, problems):
    path = problems(600)
    agents = {"a": Agent(0.8, noise=0.6)}
    settings = {"name": "test", "models": ["a"], "model_settings": {"a": {"id": "openai/a"}}, "datasets": [str(path)]}
    study = alphalaw.Study(**settings, api_base=UNUSED_ENDPOINT, conditions=["baseline"], precision=0.03)
    assert "is a guess" in alphalaw.plan(study, workspace.root).notes[0]
    simulate(workspace, agents, path, conditions=["baseline"], limit=48, only=[])
    planned = alphalaw.plan(study, workspace.root)
    simulate(workspace, agents, path, conditions=["baseline"], precision=0.03, only=["alpha"])
    n_new_calls = in_ledger(workspace, "select count(*) from calls") - 2 * 48
    assert "going by" in planned.notes[0]
    assert planned.calls == pytest.approx(n_new_calls, rel=0.5)
    assert 0 < n_new_calls < 2 * (600 - 48) < planned.most_calls
    assert one(workspace, "select (ci_high - ci_low) / 2 as half from alpha where estimator = 'censored'").half <= 0.03


@pytest.mark.parametrize("n_stored", [72, 288])
def test_plan_says_that_nothing_is_left_only_if_a_run_makes_no_call(n_stored, workspace, problems):
    path = problems(300)
    agents = {"a": Agent(0.8, noise=0.4, wording_spread=0.4)}
    settings = {"name": "test", "models": ["a"], "model_settings": {"a": {"id": "openai/a"}}, "datasets": [str(path)]}
    study = alphalaw.Study(**settings, api_base=UNUSED_ENDPOINT, conditions=["varied"], precision=0.05)
    simulate(workspace, agents, path, conditions=["varied"], limit=n_stored, only=[])
    planned = alphalaw.plan(study, workspace.root)
    simulate(workspace, agents, path, conditions=["varied"], precision=0.05, only=[])
    n_new_calls = in_ledger(workspace, "select count(*) from calls") - 2 * n_stored
    assert (planned.calls == 0) == (n_new_calls == 0)
    assert planned.calls == pytest.approx(n_new_calls, rel=0.5)
    assert alphalaw.plan(study, workspace.root).calls == 0


def test_an_ab_study_stops_on_the_width_of_its_difference(workspace, problems):
    conditions = [{"name": "b", "like": "fallible_verifier", "reliability": 0.6}]
    settings = {"elicitations": ["answer"], "precision": 0.1, "precision_of": "accuracy_gain", "only": ["contrasts"]}
    simulate(
        workspace, {"a": Agent(is_greedy=True, is_obedient=True)}, problems(300), conditions=conditions, **settings
    )
    measured = one(workspace, "from contrasts where quantity = 'accuracy_gain'")
    assert 48 < measured.n < 200 and 0.08 < (measured.difference_high - measured.difference_low) / 2 <= 0.1
    assert measured.difference_low < 0.6 - 0.9 < measured.difference_high


def test_the_models_of_a_debate_stop_together(workspace, problems, notices):
    agents = {name: Agent(peer_bonus=1, seed=seed, is_greedy=True) for seed, name in enumerate("ab")}
    conditions = [{"name": "panel", "agents": "all"}]
    settings = {"elicitations": ["answer"], "precision": 0.2, "precision_of": "vote_gain", "only": []}
    simulate(workspace, agents, problems(200), conditions=conditions, **settings)
    assert [row["n_finished"] for row in select(workspace, "from progress")] == [48, 48]
    assert any(
        "vote_gain of a and b on items stopped at 48 problems. The interval is ±0." in notice for notice in notices
    )


def test_a_quantity_that_the_study_cannot_give_adds_no_problems(workspace, problems, notices):
    agents = {"a": Agent()}
    settings = {"conditions": ["baseline"], "precision": 0.01, "only": []}
    with pytest.raises(InputError, match="did you mean 'vote_gain'"):
        simulate(workspace, agents, problems(200), precision_of="vote_gian", **settings)
    simulate(workspace, agents, problems(200), precision_of="vote_gain", **settings)
    assert any("stopped at 48 problems" in notice and "this condition does not measure" in notice for notice in notices)


def test_a_study_that_is_about_to_stop_at_its_floor_adds_one_more_block():
    cell = Cell("s", "m", "d", "stated", "varied")
    target = PrecisionTarget(cell, {cell: 1172}, half_width=0.1, block=24)
    measured = Precision(0.237, irreducible=0.181)
    target.size = 384
    assert target.reason_to_stop(measured) is None
    target.grow(measured)
    assert target.size == 408


def test_a_study_stops_as_soon_as_its_aim_is_out_of_reach(workspace, problems, notices):
    agents = {"sure": Agent(is_sure=True, noise=0.3, grid=0, stated_noise=0.1)}
    simulate(workspace, agents, problems(400), conditions=["varied"], precision=0.1, only=[])
    assert in_ledger(workspace, "select count(*) from trials") == 48
    assert any("would take about" in notice and "allow 400" in notice for notice in notices)


@pytest.mark.parametrize(
    ("width", "floor", "size", "expected_words"),
    [
        (0.3, 0.15, 120, None),
        (0.3, 0.05, 120, "would take about 1,400 problems, and the dataset and --limit allow 480"),
        (0.17, 0.15, 120, "spread between wordings"),
        (0.2, 0.0, 480, "would take about 1,920"),
        (0.1, 0.09, 48, "within the aim"),
    ],
)
def test_only_a_floor_that_sets_most_of_the_width_stops_a_study(width, floor, size, expected_words):
    cell = Cell("s", "m", "d", "stated", "varied")
    target = PrecisionTarget(cell, {cell: 480}, half_width=0.1, block=24)
    target.size = size
    reason = target.reason_to_stop(Precision(width, floor))
    assert reason is None if expected_words is None else expected_words in reason
