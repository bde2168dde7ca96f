"""No crash and no fault of the batch API makes a study submit a call twice."""

import json
import os
import signal
import subprocess
import sys
import time

import pytest

import alphalaw
from alphalaw.store.ledger import database
from alphalaw.store.ledger.database import Database
from alphalaw.study.settings import Study
from alphalaw.workspace import Workspace
from harness import ROOT, cli, in_ledger, measure
from hosted_models import BATCH_MODELS, CLAUDE, GPT, assert_each_call_paid_once, faults_in_order
from simulated.server import error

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
    assert_each_call_paid_once(workspace, server, 6)
    assert in_ledger(workspace, "select count(*) from calls where study = 's'") == 3


@pytest.mark.parametrize("model", BATCH_MODELS)
def test_faults_of_the_batch_api_never_submit_twice(workspace, server, study, model):
    faults = faults_in_order(
        ("create", error(429, code=429)),
        ("create", error(500, code=500)),
        ("after create", "reset"),
        ("look", error(503, code=503)),
        ("download", "reset"),
        ("after create", error(502, code=502)),
    )

    def at_step(step):
        # A lost batch at Anthropic can be identified only once it has ended.
        if step == "list":
            for job in server.jobs.values():
                server.end(job)
        return faults(step)

    server.at = at_step
    assert measure(workspace, **study(model)).left == 0
    assert_each_call_paid_once(workspace, server, 6)


def test_a_lost_batch_that_cannot_be_identified_stops_the_run(workspace, server, study, monkeypatch):
    server.at = faults_in_order(("after create", "reset"))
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
    server.at = faults_in_order(("create", "reset"))
    assert measure(workspace, **study(CLAUDE)).left == 0
    assert len(server.jobs) == 4


def test_a_format_1_ledger_on_postgresql_takes_batches(tmp_path, server, study, postgres, monkeypatch):
    monkeypatch.setenv("ALPHALAW_LEDGER_URL", postgres)
    workspace, scripts = Workspace.at(tmp_path / "workspace"), database.migrations()
    with monkeypatch.context() as released:
        released.setattr(database, "migrations", lambda: scripts[:1])
        Database.open(workspace, create=True).close()
    server.at = faults_in_order(("create", "reset"), ("after create", "reset"))
    assert measure(workspace, **study(GPT, budget=1)).left == 0
    assert_each_call_paid_once(workspace, server, 6)
    assert in_ledger(workspace, "select version from ledger") == len(scripts)


@pytest.fixture(scope="module")
def forking():
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    with subprocess.Popen([sys.executable, "-c", FORKING], cwd=ROOT / "tests", **pipes) as process:
        yield process


@pytest.mark.xdist_group("forking")
@pytest.mark.parametrize("model", BATCH_MODELS)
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
            if now != step:
                return None
            os.kill(victim[0], signal.SIGKILL)
            return "reset"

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
    assert_each_call_paid_once(workspace, server, 6)
    assert len(server.jobs) == 2
