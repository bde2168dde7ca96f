"""`--batch`, through the makers' SDKs against loopback servers that follow their published rules."""

import json
import os
import signal
import subprocess
import sys
import time

import pytest

import alphalaw
from alphalaw.cost.batch_notes import describe_budget_rounds
from alphalaw.errors import InputError
from alphalaw.models.batches import gateway, pacing
from alphalaw.runner import batch_rounds
from alphalaw.store.ledger import database
from alphalaw.store.ledger.database import Database
from alphalaw.study.settings import Study
from alphalaw.workspace import Workspace
from harness import ROOT, analyse, cli, in_ledger, measure, select
from simulated.agent import Agent
from simulated.batch_server import BatchServer
from simulated.server import changed, error

GPT, CLAUDE, GEMINI = THREE = ["gpt-5.2", "claude-sonnet-4-6", "gemini/gemini-2.5-flash"]


@pytest.fixture
def server():
    with BatchServer({model.removeprefix("gemini/"): Agent(0.7, noise=0.3) for model in THREE}) as running:
        yield running


@pytest.fixture
def study(server, problems, monkeypatch):
    monkeypatch.setattr(batch_rounds, "FIRST_POLL_S", 0.001)
    monkeypatch.setattr(batch_rounds, "LONGEST_POLL_S", 0.01)
    monkeypatch.setattr(pacing, "FIRST_WAIT_S", 0)
    monkeypatch.setattr(gateway, "SETTLE_S", 0)

    def of(model, n=3, n_open=0, **settings):
        base = {GPT: server.url, CLAUDE: server.root, GEMINI: f"{server.root}/v1beta"}[model]
        about = {"name": "s", "models": [model], "datasets": [str(problems(n, n_open=n_open))], "api_base": base}
        return about | {"conditions": ["baseline"], "batch": True} | settings

    return of


@pytest.mark.parametrize("model", THREE)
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


def spent(workspace):
    return in_ledger(workspace, "select spent_usd from studies")


def in_turn(*responses):
    """For `server.at`: at the named steps, in this order and once each, send these instead."""
    waiting = list(responses)
    return lambda step: waiting.pop(0)[1] if waiting and waiting[0][0] == step else None


def assert_bought_once(workspace, server, n_calls):
    assert len(set(server.submitted)) == len(server.submitted) == n_calls
    assert in_ledger(workspace, "select count(*) from calls") == n_calls
    assert [in_ledger(workspace, f"select count(*) from {table}") for table in ("batches", "charges")] == [0, 0]


def test_a_batched_study_gives_the_tables_of_a_live_one_at_half_the_price(workspace, server, study, tmp_path):
    live = Workspace(tmp_path / "live")
    server.agents["gpt-5.2"].fallback_rate = 0.2
    settings = study(GPT, 4, n_open=1, samples=2, steps=2, conditions=["baseline", "no_evidence"], models=THREE)
    settings["model_settings"] = {model: {"api_base": study(model, 4, n_open=1)["api_base"]} for model in THREE}
    assert measure(live, **settings | {"batch": False}).left == 0
    n_live = len(server.received)
    assert measure(workspace, **settings).left == 0
    assert_bought_once(workspace, server, n_live)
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


def test_a_run_can_leave_and_later_runs_collect(workspace, server, study, tmp_path):
    settings = study(GPT, batch_wait_s=0)
    live, batched = (alphalaw.plan(Study(**settings | {"batch": batch}), workspace.root) for batch in (False, True))
    assert batched.cost_usd == pytest.approx(live.cost_usd / 2)
    left = measure(workspace, **settings)
    assert (left.left, left.halts[GPT].kind) == (3, "batched")
    assert "waits at the provider as job0" in left.causes[0]
    assert "waits at the provider as job0" in cli(workspace, "status").out
    planned = alphalaw.plan(Study(**settings), workspace.root)
    assert (planned.calls, "3 calls wait in batches" in repr(planned)) == (3, True)
    assert "not collected yet" in cli(workspace, "delete", "s", "--yes").err
    # A live run buys nothing that a batch holds, and collects the batch once it has ended.
    assert (measure(workspace, **settings | {"batch": False}).left, server.received) == (3, [])
    assert measure(workspace, **settings | {"batch": False}).left == 0
    assert (len(server.jobs), len(server.received)) == (1, 6)


def test_a_study_waits_for_the_batch_of_another_that_asks_the_same(workspace, server, study):
    measure(workspace, **study(GPT, batch_wait_s=0))
    assert measure(workspace, **study(GPT, name="other")).left == 0
    assert_bought_once(workspace, server, 6)
    assert in_ledger(workspace, "select count(*) from calls where study = 's'") == 3


def test_the_budget_reserves_a_batch_before_it_goes(workspace, server, study):
    settings, committed = study(GPT, 12, model_settings={GPT: {"max_tokens": 50}}), []
    query = "select spent_usd + (select sum(reserved_usd) from batches) from studies"
    server.at = lambda step: committed.append(in_ledger(workspace, query)) if step == "create" else None
    assert measure(workspace, **settings, budget=0.004).halts[GPT].kind == "budget"
    assert len(committed) > 2 and 0.003 < max(committed) <= 0.004
    assert 0.002 < spent(workspace) <= 0.004
    assert in_ledger(workspace, "select count(*) from trials") > 0
    assert measure(workspace, **settings, budget=1).left == 0
    assert_bought_once(workspace, server, 24)


@pytest.mark.parametrize("model", THREE)
@pytest.mark.parametrize("state", ["expired", "cancelled"])
def test_a_batch_that_ends_early_loses_nothing_that_it_delivered(workspace, server, study, model, state):
    server.ending = lambda job: (state, 2) if job.id == "job0" else ("completed", len(job.requests))
    outcome = measure(workspace, **study(model))
    if state == "cancelled":
        assert ("was cancelled" in str(outcome.halts[model]), len(server.jobs)) == (True, 1)
        outcome = measure(workspace, **study(model))
    assert outcome.left == 0
    # Gemini delivers nothing of such a batch, and does not say whether it bills it.
    lost = 3 if model == GEMINI else 1
    assert (len(server.submitted), in_ledger(workspace, "select count(*) from calls")) == (6 + lost, 6)
    assert in_ledger(workspace, "select count(*) from charges") == (3 if model == GEMINI else 0)


@pytest.mark.parametrize("model", THREE)
def test_requests_that_fail_in_a_batch_are_treated_as_live_ones(workspace, server, study, model):
    def fault(received):
        if "Item 1:" in received.text:
            return error(400, "flagged")
        if "temperature" in json.dumps(received.body):
            return error(400, "`temperature` is deprecated for this model")
        return error(500) if len(server.jobs) == 2 and "Item 0:" in received.text else None

    server.fault = fault
    assert measure(workspace, **study(model)).left == 1
    assert "flagged" in in_ledger(workspace, "select cause from failures")
    assert sum("Item 1:" in received.text for received in server.received) == 1
    assert [in_ledger(workspace, f"select count(*) from {table}") for table in ("calls", "charges")] == [4, 0]


def sizes(server):
    return [len(job.requests) for job in server.jobs.values()]


@pytest.mark.parametrize("model", [GPT, GEMINI])
def test_a_failed_batch_stops_the_model_with_its_cause(workspace, server, study, model):
    server.ending = lambda job: ("failed", 0)
    assert "it cannot be run" in str(measure(workspace, **study(model)).halts[model])
    assert (len(server.jobs), spent(workspace)) == (1, 0)


@pytest.mark.parametrize(("model", "when"), [(GPT, "created"), (GPT, "ended"), (GEMINI, "ended")])
def test_a_busy_queue_is_waited_for_at_the_same_size(workspace, server, study, model, when):
    if when == "created":
        server.at = in_turn(*(("create", error(429)) for _ in range(5)))
    else:
        server.ending = lambda job: ("too large", 0) if len(server.jobs) <= 5 else ("completed", 8)
    assert measure(workspace, **study(model, 8)).left == 0
    assert sizes(server) == [8] * (2 if when == "created" else 7)


def test_a_batch_that_is_always_refused_is_halved_and_grows_back(workspace, server, study):
    server.ending = lambda job: ("too large", 0) if len(server.jobs) <= 6 else ("completed", 4)
    assert measure(workspace, **study(GPT, 4)).left == 0
    assert sizes(server) == [4] * 6 + [2, 2, 4]


def test_a_queue_that_refuses_even_one_request_stops_the_model(workspace, server, study):
    server.at = lambda step: error(429, "full") if step == "create" else None
    assert "queue refused a batch" in str(measure(workspace, **study(GPT, 2)).halts[GPT])


def test_runs_that_do_not_wait_get_through_a_small_queue(workspace, server, study):
    server.ending = lambda job: ("too large", 0) if len(job.requests) > 2 else ("completed", 2)
    for _ in range(5):
        left = measure(workspace, **study(GPT, 4, batch_wait_s=0)).left
        for job in server.jobs.values():
            server.end(job)
    assert (left, sizes(server)) == (0, [4, 2, 2, 4, 2, 2])


@pytest.mark.parametrize("model", THREE)
def test_an_output_file_that_comes_late_is_waited_for(workspace, server, study, model):
    server.file_delay = 2
    assert measure(workspace, **study(model)).left == 0
    assert_bought_once(workspace, server, 6)


@pytest.mark.parametrize("model", THREE)
def test_a_broken_line_costs_only_its_own_reply(workspace, server, study, model):
    def breaking(step):
        if step == "download" and len(server.jobs) == 1:
            first, *others = server.files["job0"].splitlines()
            server.files["job0"] = b"\n".join([first[:-20], b"[]", b"{}", b"\xff", *others])

    server.at = breaking
    assert measure(workspace, **study(model)).left == 0
    assert (len(server.submitted), in_ledger(workspace, "select count(*) from charges")) == (7, 1)


def test_no_second_batch_follows_one_of_unusable_replies_until_the_study_is_run_again(workspace, server, study):
    server.agents[GPT].fallback_rate = 1
    halt = measure(workspace, **study(GPT, 12)).halts[GPT]
    assert ("12 of its first 12 batched requests got no usable stated reply" in str(halt), sizes(server)) == (
        True,
        [12],
    )
    assert measure(workspace, **study(GPT, 12)).left == 0


def test_a_model_that_thinks_gets_more_room_in_its_next_batch(workspace, server, study):
    cut_off = {"finish_reason": "length", "message": {"content": "<think>"}}
    server.fault = lambda received: changed(received, **cut_off) if received.body["max_tokens"] < 3000 else None
    assert measure(workspace, **study(GPT, 12, models=["openai/new"])).left == 0
    assert sizes(server) == [12] * 3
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
    assert sorted(sizes(server)) == [2, 6, 8]
    assert sum(received.dialect == "responses" for received in server.received) == 2


@pytest.mark.parametrize(("model", "skipped"), [("openai/mistral-small", 0), ("openai/gemma-3", 1)])
def test_a_refused_tool_turn_is_mended_or_skipped_in_batches_too(workspace, server, study, model, skipped):
    assert measure(workspace, **study(GPT, 4, models=[model], conditions=["channels"])).left == 0
    assert in_ledger(workspace, "select count(*) from trials where outcome = 'skipped'") == skipped


@pytest.mark.parametrize("model", THREE)
def test_headers_from_the_environment_go_with_every_step_of_a_batch(workspace, server, study, model, monkeypatch):
    monkeypatch.setenv("GATE", "gate-secret")
    settings, records = study(model, 1, model_settings={model: {"headers_env": {"x-gate": "GATE"}}}), []
    server.at = lambda step: records.append(in_ledger(workspace, "select record from batched_calls"))
    assert measure(workspace, **settings).left == 0
    assert {headers.get("x-gate") for headers in server.headers} == {"gate-secret"}
    assert not any("gate-secret" in text for text in [*records, in_ledger(workspace, "select request from calls")])


@pytest.mark.parametrize(("reserved", "expected", "room"), [(100, 2, 10), (100, 9, 10), (12, 0, 10)])
def test_a_plan_counts_the_rounds_that_a_budget_forces(reserved, expected, room):
    rounds, left, to_send = 0, room, reserved
    while to_send > 0:
        rounds, left, to_send = rounds + 1, left * (1 - expected / reserved), to_send - left
    assert f"at least {rounds} rounds" in describe_budget_rounds(reserved, expected, room)
    assert describe_budget_rounds(room, expected, room) is None
    assert "until the budget is spent" in describe_budget_rounds(reserved, room, room)


@pytest.mark.parametrize("model", THREE)
def test_faults_of_the_batch_api_never_submit_twice(workspace, server, study, model):
    def ending_all(step, fault=None):
        return [server.end(job) for job in server.jobs.values() if step == "list"] and None

    faults = in_turn(
        ("create", error(429, code=429)),
        ("create", error(500, code=500)),
        ("after create", "reset"),
        ("look", error(503, code=503)),
        ("download", "reset"),
        ("after create", error(502, code=502)),
    )
    server.at = lambda step: ending_all(step) or faults(step)
    assert measure(workspace, **study(model)).left == 0
    assert_bought_once(workspace, server, 6)


@pytest.mark.parametrize(
    ("status", "cause"), [(401, "key was refused"), (404, "no batch API"), (400, "could not be submitted")]
)
def test_a_refused_batch_stops_the_model_and_frees_its_calls(workspace, server, study, status, cause):
    server.at = lambda step: error(status) if step == "create" else None
    assert cause in str(measure(workspace, **study(GPT)).halts[GPT])
    assert_bought_once(workspace, server, 0)
    assert cause in in_ledger(workspace, "select cause from failures")


def test_a_lost_batch_that_cannot_be_identified_stops_the_run(workspace, server, study, monkeypatch):
    server.at = in_turn(("after create", "reset"))
    measure(workspace, **study(CLAUDE, batch_wait_s=0))
    assert "cannot be identified: it may be job0" in str(measure(workspace, **study(CLAUDE)).halts[CLAUDE])
    monkeypatch.setenv("OTHER", "another-key")
    stopped = str(measure(workspace, **study(CLAUDE, api_key_env="OTHER")).halts[CLAUDE])
    assert "with the API key that submitted it" in stopped
    assert len(server.jobs) == 1
    assert cli(workspace, "abandon", "nothing").status == 2
    assert cli(workspace, "abandon", stopped.split()[-1]).status == 0
    assert in_ledger(workspace, "select count(*) from charges where cost_usd > 0") == 3
    assert measure(workspace, **study(CLAUDE, api_key_env="OTHER")).left == 0


def test_a_strangers_batch_of_the_same_size_is_not_taken_for_ours(workspace, server, study, tmp_path):
    measure(Workspace(tmp_path / "stranger"), **study(CLAUDE))
    server.at = in_turn(("create", "reset"))
    assert measure(workspace, **study(CLAUDE)).left == 0
    assert len(server.jobs) == 4


@pytest.mark.parametrize("model", THREE)
def test_a_providers_key_does_not_go_to_a_custom_endpoint(workspace, server, study, model, monkeypatch):
    for name in ("OPENAI_API_KEY", "ANTHROPIC_API_KEY", "GEMINI_API_KEY"):
        monkeypatch.setenv(name, "provider-secret")
    measure(workspace, **study(model, 1, batch_wait_s=0))
    assert server.jobs["job0"].key.endswith("no-key")


def test_what_cannot_be_batched_is_refused_before_buying(workspace, server, study):
    with pytest.raises(InputError, match="Leave out --batch"):
        measure(workspace, **study(GPT, models=["hosted_vllm/x"]))
    assert not server.received


def test_a_format_1_ledger_on_postgresql_takes_batches(tmp_path, server, study, postgres, monkeypatch):
    monkeypatch.setenv("ALPHALAW_LEDGER_URL", postgres)
    workspace, scripts = Workspace.at(tmp_path / "workspace"), database.migrations()
    with monkeypatch.context() as released:
        released.setattr(database, "migrations", lambda: scripts[:1])
        Database.open(workspace, create=True).close()
    server.at = in_turn(("create", "reset"), ("after create", "reset"))
    assert measure(workspace, **study(GPT, budget=1)).left == 0
    assert_bought_once(workspace, server, 6)
    assert in_ledger(workspace, "select version from ledger") == len(scripts)


FORKING = """
import json, os, signal, sys
import harness
from alphalaw.store.ledger import batches
from alphalaw.runner import batch_rounds
from alphalaw.workspace import Workspace

batch_rounds.FIRST_POLL_S = 0.001
for line in sys.stdin:
    root, study, dying_in, at_call = json.loads(line)
    if not dying_in:
        # A whole run in this process loads what the libraries load only at their first call.
        print(harness.measure(Workspace.at(root), **study).left, flush=True)
        continue
    if (child := os.fork()) == 0:
        change, calls = getattr(batches, dying_in), []

        def dying(*arguments, **options):
            calls.append(change(*arguments, **options))
            if len(calls) == at_call:
                os.kill(os.getpid(), signal.SIGKILL)
            return calls[-1]

        setattr(batches, dying_in, dying)
        print(os.getpid(), flush=True)
        harness.measure(Workspace.at(root), **study)
        os._exit(0)
    print(os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]), flush=True)
"""
"""Loads the libraries once, and forks a run for each line. The run is killed inside a write, before its commit."""


@pytest.fixture(scope="module")
def forking():
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    with subprocess.Popen([sys.executable, "-c", FORKING], cwd=ROOT / "tests", **pipes) as process:
        yield process


@pytest.mark.xdist_group("forking")
@pytest.mark.parametrize("model", THREE)
def test_kill_9_at_every_step_of_a_batchs_life(workspace, server, study, forking, model):
    """One study is killed at each step in turn, and each run starts from what the last one left."""
    print(json.dumps([str(workspace.root.with_name("warm")), study(model, 1), None, 0]), file=forking.stdin, flush=True)
    assert forking.stdout.readline() == "0\n"
    server.jobs.clear()
    settings = study(model)
    in_the_ledger = {"reserve": 1, "mark_creating": 1, "mark_open": 1, "store_reply": 2, "close_batch": 1}
    steps = ["reserve", "after upload", "mark_creating", "create", "after create", "after list", "mark_open", "look"]
    for step in [*steps, "after download", "store_reply", "close_batch"]:
        if step == "after upload" and model == CLAUDE:
            continue
        victim = []

        def kill(now, step=step, victim=victim):
            while now == step and not victim:
                time.sleep(0.01)
            return os.kill(victim[0], signal.SIGKILL) or "reset" if now == step else None

        server.at = kill
        dying = [step, in_the_ledger[step]] if step in in_the_ledger else ["close_batch", 0]
        print(json.dumps([str(workspace.root), settings, *dying]), file=forking.stdin, flush=True)
        victim.append(int(forking.stdout.readline()))
        assert int(forking.stdout.readline()) == -signal.SIGKILL, step
        # Time passes: the dead run's heartbeat lapses, the provider's list settles, and its batches end.
        with Database.open(workspace) as ledger:
            ledger.run("delete from runners")
            ledger.run("update batches set missed_at = 0 where state = 'creating'")
        for job in server.jobs.values():
            server.end(job)
    server.at = lambda step: None
    assert measure(workspace, **settings).left == 0
    assert_bought_once(workspace, server, 6)
    assert len(server.jobs) == 2
