"""Near the budget, the problems that have begun are finished before others start."""

import json

import pytest

from alphalaw.models.batches import gateway, pacing
from alphalaw.runner import batch_rounds
from alphalaw.store.ledger.database import Database
from harness import in_ledger, measure
from simulated.agent import Agent
from simulated.batch_server import BatchServer

PRICES = {"input_usd_per_million": 10, "output_usd_per_million": 30, "sample_max_tokens": 256, "max_tokens": 256}


def count_problems(workspace):
    """Return for how many pairs of a model and a problem a reply was bought, and how many of them are finished."""
    with Database.open(workspace) as ledger:
        requests = ledger.run("select model, request from calls")
        finished = ledger.run("select distinct model, problem_id from trials")
    begun = {(model, json.loads(request)["messages"][0]["content"].partition("\n")[0]) for model, request in requests}
    return len(begun), len(finished)


@pytest.mark.parametrize(
    ("models", "condition", "budget"),
    [(["openai/a"], "debate", 0.2), (["openai/a", "openai/b"], "multistep", 0.3)],
)
def test_a_budget_leaves_at_most_one_problem_of_a_model_unfinished(
    workspace, server, problems, models, condition, budget
):
    server.latency = 0.005
    study = {"models": models, "datasets": [str(problems(12))], "conditions": [condition], "elicitations": ["answer"]}
    settings = dict.fromkeys(models, PRICES)
    outcome = measure(workspace, **study, api_base=server.url, model_settings=settings, budget=budget)
    assert {halt.kind for halt in outcome.halts.values()} == {"budget"}
    assert 0.8 * budget < in_ledger(workspace, "select spent_usd from studies") <= budget
    n_begun, n_finished = count_problems(workspace)
    assert 0 < n_begun - len(models) <= n_finished


def test_a_budget_that_is_far_off_holds_no_problem_back(workspace, server, problems):
    def hold_until_eight_are_in_flight(request):
        server.latency = 0 if request.in_flight >= 8 or server.latency == 0 else 2

    server.latency = 2
    server.fault = hold_until_eight_are_in_flight
    study = {"models": ["openai/a"], "datasets": [str(problems(8))], "conditions": ["baseline"], "concurrency": 8}
    assert measure(workspace, **study, api_base=server.url, model_settings={"openai/a": PRICES}, budget=5).left == 0
    assert max(request.in_flight for request in server.received) == 8


def test_batches_begin_only_the_problems_that_the_budget_can_finish(workspace, problems, monkeypatch):
    monkeypatch.setattr(batch_rounds, "FIRST_POLL_S", 0.001)
    monkeypatch.setattr(pacing, "FIRST_WAIT_S", 0)
    monkeypatch.setattr(gateway, "SETTLE_S", 0)
    study = {"models": ["gpt-5.2"], "datasets": [str(problems(60))], "conditions": ["multistep"], "steps": 3}
    settings = {"gpt-5.2": PRICES | {"max_tokens": 64}}
    with BatchServer({"gpt-5.2": Agent()}) as server:
        outcome = measure(workspace, **study, api_base=server.url, model_settings=settings, batch=True, budget=0.1)
    assert outcome.halts["gpt-5.2"].kind == "budget"
    n_begun, n_finished = count_problems(workspace)
    assert 5 < n_begun - 1 <= n_finished
