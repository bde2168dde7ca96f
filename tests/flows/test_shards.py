"""A study split over two workers that share nothing but PostgreSQL and Prefect's server."""

import json
import signal
import subprocess
from contextlib import suppress
from subprocess import DEVNULL

import psutil
import pytest

from alphalaw.offline import TELEMETRY_SWITCHES
from alphalaw.workspace import Workspace
from harness import BIN, ROOT, analyse, clean_environment, finish, marked, measure, on_shared_server, select, until
from simulated.agent import Agent

pytestmark = pytest.mark.cold_start


@pytest.fixture
def machines(tmp_path):
    places = [Workspace(tmp_path / f"machine-{number}") for number in (1, 2)]
    yield places
    for place in places:
        kill_all(place)


@pytest.fixture
def prefect_command(postgres, prefect):
    """Starts one of Prefect's commands as if on another machine."""

    def start(place, *arguments):
        place.create()
        local = {
            "ALPHALAW_WORKSPACE": str(place.root),
            "TEST_MARK": str(place.root),
            "PREFECT_HOME": str(place.prefect),
        }
        shared = on_shared_server() | {"ALPHALAW_LEDGER_URL": postgres, "PREFECT_WORKER_QUERY_SECONDS": "1"}
        environment = clean_environment(**TELEMETRY_SWITCHES, **local, **shared)
        command = [BIN / "prefect", *arguments]
        return subprocess.Popen(command, env=environment, cwd=place.root, stdout=DEVNULL, stderr=DEVNULL)

    return start


def kill_all(place):
    for process in marked(place):
        with suppress(psutil.NoSuchProcess):
            process.kill()


def running_shards(place):
    return [process for process in marked(place) if "prefect.engine" in (process.info["cmdline"] or ())]


def test_a_budget_holds_ctrl_c_stops_the_shards_and_a_killed_worker_changes_nothing(
    machines, prefect_command, fork, workspace, server, problems, postgres, prefect, tmp_path
):
    def start_worker(place, limit="1"):
        return prefect_command(place, "worker", "start", "--pool", "alphalaw", "--type", "process", "--limit", limit)

    def run(*flags):
        impatient = {"alphalaw.orchestration.shards.SILENT_S": 20}
        return fork(
            workspace, "run", tmp_path / "study.yaml", *flags, constants=impatient, ALPHALAW_LEDGER_URL=postgres
        )

    def until_both_shards_are_calling():
        before = len(server.received)
        until(lambda: any(received.in_flight == 4 for received in server.received[before:]))

    prefect.post("/work_pools/", json={"name": "alphalaw", "type": "process"}).raise_for_status()
    workers = list(map(start_worker, machines))
    deploy = ["--no-prompt", "deploy", "--all", "--prefect-file", ROOT / "deployments/prefect.yaml"]
    deploying = prefect_command(Workspace(tmp_path / "laptop"), *deploy)
    server.agents["a"] = Agent(0.8, noise=0.3)
    path = problems(40, n_open=2)
    prices = {
        "openai/a": {
            "input_usd_per_million": 100,
            "output_usd_per_million": 100,
            "max_tokens": 50,
            "sample_max_tokens": 10,
        }
    }
    settings = {
        "name": "s",
        "models": ["openai/a"],
        "datasets": [str(path)],
        "api_base": server.url,
        "model_settings": prices,
    }
    settings |= {"conditions": ["baseline", "k8"], "concurrency": 4}
    alone = Workspace(tmp_path / "alone")
    needed = measure(alone, **settings).n_new_replies
    analyse(alone)
    server.received.clear()
    server.latency = 0.4
    (tmp_path / "study.yaml").write_text(json.dumps(settings | {"shards": 2}))
    assert deploying.wait() == 0

    # The shards share one budget.
    result = finish(run("--budget", 0.7))
    assert (result.status, "budget of $0.7 is reached" in result.err) == (1, True)
    assert 0.5 < sum(100e-6 * sum(received.usage) for received in server.replies) <= 0.7

    # One machine dies whole. On the other only the worker does, and its shard stores its replies and stops.
    server.latency = 1
    process = run("--budget", 100)
    until_both_shards_are_calling()
    # The workers must not need the dataset's file.
    hidden = path.rename(path.with_suffix(".hidden"))
    kill_all(machines[0])
    workers[1].kill()
    until(lambda: not marked(machines[1]))
    server.latency = 0.02
    start_worker(machines[1], limit="2")
    result = finish(process)
    assert (result.status, result.err.count("crashed")) == (0, 2)
    assert needed <= len(server.received) <= needed + 2
    for table in ("revisions", "samples", "alpha", "tau", "quality"):
        assert select(workspace, f"from {table} order by all") == select(alone, f"from {table} order by all")
    assert not any(place.ledger.exists() for place in [workspace, *machines])

    def shard_states():
        runs = prefect.post("/flow_runs/filter", json={"flows": {"name": {"any_": ["shard"]}}})
        return sorted(run["state_type"] for run in runs.json())

    # Ctrl-C cancels the shards of a further study.
    hidden.rename(path)
    server.received.clear()
    server.latency = 2
    process = run("--name", "again", "--replicate", "again")
    until_both_shards_are_calling()
    process.send_signal(signal.SIGINT)
    assert finish(process).status == 1
    until(lambda: shard_states() == sorted(["FAILED", "CRASHED", "COMPLETED", "CANCELLED"] * 2))
    until(lambda: not running_shards(machines[1]))
    assert len(server.received) < needed
