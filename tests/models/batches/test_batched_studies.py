"""A batched study gives the results of a live one, within its budget and at half the price."""

import json

import pytest

import alphalaw
from alphalaw.cost.batch_notes import describe_budget_rounds
from alphalaw.errors import InputError
from alphalaw.study.settings import Study
from alphalaw.workspace import Workspace
from harness import analyse, in_ledger, measure, select
from hosted_models import BATCH_MODELS, GEMINI, GPT, assert_each_call_paid_once, batch_sizes, spent
from simulated.server import changed


@pytest.mark.parametrize("model", BATCH_MODELS)
def test_a_debate_of_answers_beside_a_tool_goes_a_round_at_a_time(workspace, server, study, model):
    panel = {"name": "panel", "agents": 2, "steps": 2, "first_answers": 2, "verifier": "right", "channel": "tool"}
    settings = study(model, 2, conditions=[panel], elicitations=["answer"])
    assert (
        alphalaw.plan(Study(**settings), workspace.root).calls
        == measure(workspace, **settings).n_new_replies
        == 2 * 2 * 4
    )
    assert in_ledger(workspace, "select sum(is_batched) from calls") == 16
    assert [turn["role"] for turn in server.received[-1].messages[-4:]] == ["user", "assistant", "tool", "user"]
    assert in_ledger(workspace, "select count(*) from trials where outcome = 'done'") == 2


def test_a_batched_study_gives_the_tables_of_a_live_one_at_half_the_price(workspace, server, study, tmp_path):
    live = Workspace(tmp_path / "live")
    server.agents["gpt-5.2"].fallback_rate = 0.2
    settings = study(GPT, 4, n_open=1, samples=2, steps=2, conditions=["baseline", "no_evidence"], models=BATCH_MODELS)
    settings["model_settings"] = {model: {"api_base": study(model, 4, n_open=1)["api_base"]} for model in BATCH_MODELS}
    assert measure(live, **settings | {"batch": False}).left == 0
    n_live = len(server.received)
    assert measure(workspace, **settings).left == 0
    assert_each_call_paid_once(workspace, server, n_live)
    for received in server.received[:n_live]:
        if config := received.body.get("generationConfig", {}).pop("response_json_schema", None):
            letters = config["required"]
            older = {"properties": {letter: {"type": "NUMBER"} for letter in letters}, "propertyOrdering": letters}
            received.body["generationConfig"]["responseSchema"] = older | {"type": "OBJECT", "required": letters}
    bodies = [json.dumps(received.body, sort_keys=True) for received in server.received]
    # A round of batches outlasts Claude's cache, so only live calls are marked for it.
    live_bodies = [body.replace('"cache_control": {"type": "ephemeral"}, ', "") for body in bodies[:n_live]]
    assert sorted(bodies[n_live:]) == sorted(live_bodies)
    assert spent(workspace) == pytest.approx(spent(live) / 2)
    for place in (live, workspace):
        analyse(place, only=["quality", "sent"])
    request = """replace(request, ', "cache_control": {"type": "ephemeral"}', '') as request"""
    calls = f"(select call_id, {request}, finish_reason, prompt_tokens, completion_tokens from calls)"
    for table in ("(select * exclude cost_usd from revisions)", "samples", "quality", "sent", calls):
        assert select(workspace, f"from {table} order by all") == select(live, f"from {table} order by all") != []
    assert measure(workspace, **settings | {"batch": False, "name": "sharing"}).n_new_replies == 0


def test_batch_changes_no_name():
    assert Study(batch=True, batch_wait_s=0).default_name() == Study().default_name()


@pytest.mark.parametrize("model", [GPT, GEMINI])
def test_logprobs_come_through_a_batch(workspace, study, model):
    assert measure(workspace, **study(model, 1, elicitations=["logprobs"])).left == 0
    assert in_ledger(workspace, "select outcome from trials") == "done"


def test_a_judge_is_batched_and_a_function_is_called_once(workspace, server, study):
    seen = []

    def check(case):
        seen.append(case.problem.id)
        return 1 / (case.problem.id != "p1") > 0

    conditions = [{"name": "judge", "verifier": {"model": GPT}}, {"name": "own", "verifier": {"function": check}}]
    assert measure(workspace, **study(GPT, conditions=conditions)).left == 1
    assert sorted(seen) == ["p0", "p1", "p2"]
    assert in_ledger(workspace, "select min(is_batched) from calls") == 1
    assert in_ledger(workspace, "select count(*) from calls where stage = 'verify'") >= 3


def test_the_budget_reserves_a_batch_before_it_goes(workspace, server, study):
    settings, committed = study(GPT, 12, model_settings={GPT: {"max_tokens": 50}}), []
    query = "select spent_usd + (select sum(reserved_usd) from batches) from studies"
    server.at = lambda step: committed.append(in_ledger(workspace, query)) if step == "create" else None
    assert measure(workspace, **settings, budget=0.004).halts[GPT].kind == "budget"
    assert len(committed) > 2 and 0.003 < max(committed) <= 0.004
    assert 0.002 < spent(workspace) <= 0.004
    assert in_ledger(workspace, "select count(*) from trials") > 0
    assert measure(workspace, **settings, budget=1).left == 0
    assert_each_call_paid_once(workspace, server, 24)


def test_a_model_that_thinks_gets_a_higher_token_limit_in_its_next_batch(workspace, server, study):
    cut_off = {"finish_reason": "length", "message": {"content": "<think>"}}
    server.fault = lambda received: changed(received, **cut_off) if received.body["max_tokens"] < 3000 else None
    assert measure(workspace, **study(GPT, 12, models=["openai/new"])).left == 0
    assert batch_sizes(server) == [12] * 3
    assert not any("keep it short" in received.text for received in server.received)


def test_a_model_of_the_responses_api_is_batched_with_no_live_request(workspace, server, study):
    assert measure(workspace, **study(GPT, models=["gpt-5-pro"])).left == 0
    assert in_ledger(workspace, "select count(*) from trials where outcome = 'done'") == 3
    assert [received.dialect for received in server.received] == ["responses"] * len(server.submitted)
    billed = sum(7.5e-6 * received.usage[0] + 60e-6 * received.usage[1] for received in server.received)
    assert spent(workspace) == pytest.approx(billed)


def test_tool_turns_for_the_responses_api_get_a_batch_of_their_own(workspace, server, study):
    own = {"gpt-5.4": {"parameters": {"reasoning_effort": "low"}}}
    settings = study(GPT, 8, models=["gpt-5.4"], model_settings=own, conditions=["channels"])
    assert measure(workspace, **settings).left == 0
    assert sorted(batch_sizes(server)) == [2, 6, 8]
    assert sum(received.dialect == "responses" for received in server.received) == 2


@pytest.mark.parametrize("model", BATCH_MODELS)
def test_headers_from_the_environment_go_with_every_step_of_a_batch(workspace, server, study, model, monkeypatch):
    monkeypatch.setenv("GATE", "gate-secret")
    settings, records = study(model, 1, model_settings={model: {"headers_env": {"x-gate": "GATE"}}}), []
    server.at = lambda step: records.append(in_ledger(workspace, "select record from batched_calls"))
    assert measure(workspace, **settings).left == 0
    assert {headers.get("x-gate") for headers in server.headers} == {"gate-secret"}
    assert not any("gate-secret" in text for text in [*records, in_ledger(workspace, "select request from calls")])


@pytest.mark.parametrize(("reserved", "expected", "budget_left"), [(100, 2, 10), (100, 9, 10), (12, 0, 10)])
def test_a_plan_counts_the_rounds_that_a_budget_forces(reserved, expected, budget_left):
    rounds, left, to_send = 0, budget_left, reserved
    while to_send > 0:
        rounds, left, to_send = rounds + 1, left * (1 - expected / reserved), to_send - left
    assert f"at least {rounds} rounds" in describe_budget_rounds(reserved, expected, budget_left)
    assert describe_budget_rounds(budget_left, expected, budget_left) is None
    assert "until the budget is spent" in describe_budget_rounds(reserved, budget_left, budget_left)


@pytest.mark.parametrize("model", BATCH_MODELS)
def test_a_providers_key_does_not_go_to_a_custom_endpoint(workspace, server, study, model, monkeypatch):
    for name in ("OPENAI_API_KEY", "ANTHROPIC_API_KEY", "GEMINI_API_KEY"):
        monkeypatch.setenv(name, "provider-secret")
    measure(workspace, **study(model, 1, batch_wait_s=0))
    assert server.jobs["job0"].key.endswith("no-key")


def test_what_cannot_be_batched_is_refused_before_any_call(workspace, server, study):
    with pytest.raises(InputError, match="Leave out --batch"):
        measure(workspace, **study(GPT, models=["hosted_vllm/x"]))
    assert not server.received
