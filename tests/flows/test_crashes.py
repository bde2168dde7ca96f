"""Real processes, killed, interrupted and run side by side."""

import json
import random
import signal
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

import alphalaw
from alphalaw.offline import TELEMETRY_SWITCHES
from alphalaw.workspace import Workspace
from harness import OWN_SERVER, analyse, finish, in_ledger, installed_wheel, marked, measure, select, spawn, until
from simulated.agent import Agent

CONCURRENCY = 4
SPY = """
import importlib.util, os, pathlib, socket, sys

def note(event, arguments):
    is_sending = event in ("socket.connect", "socket.sendto") and isinstance(arguments[1], tuple)
    if is_sending or event == "socket.getaddrinfo":
        host = arguments[0] if event == "socket.getaddrinfo" else arguments[1][0]
        host = host.decode() if isinstance(host, bytes) else host
        with open(os.environ["SPY_LOG"], "a") as log:
            print(os.getpid(), host, file=log)
        if host not in ("127.0.0.1", "localhost", "::1", None):
            raise socket.gaierror("the test allows only loopback")

sys.addaudithook(note)
pathlib.Path(os.environ["SPY_LOG"] + ".package").write_text(importlib.util.find_spec("alphalaw").origin)
"""


@pytest.fixture
def study(server, problems, tmp_path):
    server.agents["a"] = Agent(0.8, noise=0.3, stated_noise=0.2, peer_bonus=0.5)
    server.latency = 0.05
    prices = {"openai/a": {"input_usd_per_million": 1, "output_usd_per_million": 1}}
    settings = {"name": "s", "models": ["openai/a"], "datasets": [str(problems(22, n_open=2))], "api_base": server.url}
    settings |= {"concurrency": CONCURRENCY, "model_settings": prices}
    settings["conditions"] = ["baseline", {"name": "panel", "agents": 2, "steps": 2}]
    (tmp_path / "study.yaml").write_text(json.dumps(settings))
    return tmp_path / "study.yaml"


def results(workspace):
    return [
        select(workspace, f"from {table} order by all")
        for table in ("turns", "signals", "revisions", "samples", "alpha", "tau", "quality")
    ]


def undisturbed(study):
    """Run the study in another workspace with nothing going wrong. Return its tables and its number of calls."""
    workspace = Workspace(study.parent / "undisturbed")
    n_calls = measure(workspace, **json.loads(study.read_text())).n_new_replies
    analyse(workspace)
    return results(workspace), n_calls


def files_in(package):
    return {path.relative_to(package) for path in package.rglob("*.*") if path.suffix != ".pyc"}


def call_ids(workspace):
    with closing(sqlite3.connect(workspace.ledger)) as ledger:
        return {id for (id,) in ledger.execute("select call_id from calls")}


def test_five_kills_and_an_interrupt_lose_nothing_of_a_debate(workspace, server, study, fork):
    """The first run starts a Prefect server of its own, which must end with it."""
    expected, needed = undisturbed(study)
    server.received.clear()
    generator = random.Random(0)
    stored_calls = set()
    for turn, number in enumerate([signal.SIGKILL] * 5 + [signal.SIGINT]):
        moment = len(server.received) + generator.randint(3, 18)
        process = fork(workspace, "run", study, **{} if turn else OWN_SERVER)
        until(lambda moment=moment: len(server.received) >= moment)
        process.send_signal(number)
        result = finish(process)
        until(lambda: not marked(workspace), seconds=30)
        assert stored_calls <= call_ids(workspace)
        stored_calls = call_ids(workspace)
    assert (result.status, "was interrupted" in result.err, "Traceback" in result.err) == (1, True, False)
    assert finish(fork(workspace, "run", study)).status == 0
    assert results(workspace) == expected
    lost = len(server.received) - needed
    assert 0 < lost <= in_ledger(workspace, "select count(*) from charges where cost_usd > 0") <= 5 * CONCURRENCY


@pytest.mark.cold_start
def test_two_runs_at_once_make_each_call_once_and_reach_only_loopback(workspace, server, study, tmp_path):
    """Each starts from an installed wheel, and starts a Prefect server on the workspace's new database."""
    expected, needed = undisturbed(study)
    server.received.clear()
    server.latency = 3
    site = installed_wheel(tmp_path)
    assert {path.name for path in site.iterdir() if path.suffix != ".dist-info"} - {"bin", ".lock"} == {"alphalaw"}
    assert files_in(site / "alphalaw") == files_in(Path(alphalaw.__file__).parent)
    (site / "sitecustomize.py").write_text(SPY)
    spy = {"PYTHONPATH": str(site), "SPY_LOG": str(tmp_path / "hosts")}
    # With an empty cache folder, the first server has to run Prefect's migrations while the second waits.
    spy["XDG_CACHE_HOME"] = str(tmp_path / "cache")
    # As on a user's machine, nothing but the product switches telemetry off.
    with pytest.MonkeyPatch.context() as patch:
        for name in TELEMETRY_SWITCHES:
            patch.delenv(name)
        processes = [spawn(workspace, "run", study, **spy) for _ in range(2)]
    # Replies are slow until both runs are calling the model.
    until(lambda: any(received.in_flight > CONCURRENCY for received in server.received))
    server.latency = 0.05
    assert [finish(process).status for process in processes] == [0, 0]
    assert len(server.received) == needed
    assert results(workspace) == expected
    hosts = {line.split()[1] for line in (tmp_path / "hosts").read_text().splitlines()}
    assert hosts - {"localhost", "::1", "None"} == {"127.0.0.1"}
    assert (tmp_path / "hosts.package").read_text() == str(site / "alphalaw/__init__.py")
