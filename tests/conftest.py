"""The fixtures that all tests share, and the settings that isolate them from this machine. See also harness.py."""

import gc
import logging
import os
import signal
import tempfile
from functools import partial
from pathlib import Path
from unittest import mock
from uuid import uuid4

import pytest
from hypothesis import settings

from alphalaw import activity
from alphalaw.offline import switch_off_telemetry
from alphalaw.server.environment import CLIENT_SETTINGS
from alphalaw.server.session import PrefectSession
from alphalaw.store.ledger import writer
from alphalaw.store.results.table import Table
from alphalaw.workspace import Workspace
from browsing import chromium_page
from harness import Forked, PatientClient, clean_environment, simulate
from simulated.agent import Agent, write_problems
from simulated.server import Server

# Tests never see a real key, endpoint, ledger or Prefect server.
for name in list(os.environ):
    if name.endswith(("_API_KEY", "_API_BASE", "_BASE_URL")) or name.startswith(
        ("PREFECT_", "ALPHALAW_LEDGER", "ALPHALAW_WORK")
    ):
        del os.environ[name]
# Started in the background, this process would ignore Ctrl-C, and so would the commands that tests interrupt.
signal.signal(signal.SIGINT, signal.default_int_handler)
# What a test reads on standard error must not depend on how fast the machine is.
activity.QUIET_SECONDS = 3600
# With litellm and Prefect loaded, frequent garbage collection slows every test.
gc.set_threshold(200_000)
# Each run would write 16 MB, to have room if the disk fills.
writer.RESERVE_BYTES = 1000
switch_off_telemetry()
os.environ.update(CLIENT_SETTINGS, PREFECT_HOME=tempfile.mkdtemp())
settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=100, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session", autouse=True)
def real_add_comments():
    """Commenting on every column takes longer than most tests, so in this process only a test that asks does it."""
    real = Table.add_comments
    with mock.patch.object(Table, "add_comments", lambda *_: None):
        yield real


@pytest.fixture
def workspace(tmp_path):
    """A workspace whose folder does not exist yet."""
    return Workspace(tmp_path.resolve() / "workspace")


@pytest.fixture
def problems(tmp_path):
    """A function that writes n problems for the simulated agents, and returns the file's path."""
    return partial(write_problems, tmp_path / "items.jsonl")


@pytest.fixture
def server():
    """A simulated provider on loopback."""
    with Server() as running:
        yield running


@pytest.fixture
def postgres():
    """The address of a new, empty PostgreSQL database."""
    url = os.environ.get("ALPHALAW_TEST_POSTGRES")
    if not url:
        pytest.skip("ALPHALAW_TEST_POSTGRES does not name a PostgreSQL server")
    import psycopg

    name = f"test_{uuid4().hex}"
    with psycopg.connect(url, autocommit=True) as connection:
        connection.execute(f"create database {name}")
        yield psycopg.conninfo.make_conninfo(url, dbname=name)
        connection.execute(f"drop database {name} with (force)")


@pytest.fixture(params=["sqlite", "postgres"])
def empty(request, workspace, monkeypatch):
    """A workspace with no ledger yet, once for each kind of database."""
    if request.param == "postgres":
        monkeypatch.setenv("ALPHALAW_LEDGER_URL", request.getfixturevalue("postgres"))
    workspace.create()
    return workspace


def collect_log_messages(level):
    """Yield a list that receives each message of at least this level from alphalaw's logger."""
    import prefect.main  # noqa: F401 - its import sets up logging, and would drop our handler

    messages = []
    handler = logging.Handler(level)
    handler.emit = lambda record: messages.append(record.getMessage())
    logging.getLogger("alphalaw").addHandler(handler)
    yield messages
    logging.getLogger("alphalaw").removeHandler(handler)


@pytest.fixture
def notices():
    """What the product tells the user on standard error."""
    yield from collect_log_messages(logging.INFO)


@pytest.fixture
def warned():
    """The warnings that the product gives the user."""
    yield from collect_log_messages(logging.WARNING)


@pytest.fixture(scope="session")
def prefect(tmp_path_factory):
    """One server for the flows of all tests. This is a client of its API."""
    place = Workspace(tmp_path_factory.mktemp("prefect"))
    with PrefectSession(place) as session, session.connected():
        os.environ.update(PREFECT_API_URL=session.url, PREFECT_API_AUTH_STRING=session.login)
        yield PatientClient(base_url=session.url, auth=tuple(session.login.split(":")), timeout=60)


@pytest.fixture
def no_shared_server(monkeypatch):
    """A command in this process finds its workspace's `serve`, or else starts a server of its own."""
    # The rest of the environment stays, because libraries add to it once, as they load.
    for name in set(os.environ) - set(clean_environment(**CLIENT_SETTINGS)):
        monkeypatch.delenv(name)


@pytest.fixture
def fork(prefect, tmp_path):
    """Starts a command in a process of its own, as `spawn` does, but with the libraries loaded and a server running."""
    started = []

    def start(*arguments, **options):
        started.append(Forked(tmp_path / f"output-{len(started)}", *arguments, **options))
        return started[-1]

    yield start
    for process in started:
        process.send_signal(signal.SIGKILL)


@pytest.fixture(scope="session")
def data():
    """The folder of real benchmark files and replies."""
    folder = os.environ.get("ALPHALAW_TEST_DATA")
    if not folder or not Path(folder).is_dir():
        pytest.skip("ALPHALAW_TEST_DATA does not name the folder of real benchmark files and replies")
    return Path(folder)


@pytest.fixture(scope="session")
def planted(tmp_path_factory):
    """Six agents profiled in the study 'six', and before it one of them, on fewer problems, in 'alone'."""
    folder = tmp_path_factory.mktemp("planted")
    writing = {"noise": 0.2, "floor": 0.01}
    agents = {
        "bayesian": Agent(**writing),
        "overshooting": Agent(evidence_weight=1.8, **writing),
        "obedient": Agent(is_obedient=True, **writing),
        "sure": Agent(is_sure=True, doubt=0.01, **writing),
        "parrot": Agent(0.3, evidence_weight=0, deference=1.8, commitment=1.5, **writing),
        "mute": Agent(fallback_rate=0.9),
    }
    loop = {"name": "loop", "verifier": "fallible", "reliability": 0.85, "steps": 2}
    workspace = Workspace(folder / "workspace")
    path = write_problems(folder / "items.jsonl", 100)
    conditions = ["varied", "varied_hidden", "pushback", loop]
    simulate(workspace, {"parrot": agents["parrot"]}, path, name="alone", limit=72, conditions=conditions)
    simulate(workspace, agents, path, name="six", conditions=conditions)
    return workspace


@pytest.fixture
def page():
    with chromium_page() as opened:
        yield opened


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    """The longest tests go first, so that the workers finish together. One worker starts the shared Prefect server."""
    for item in items:
        if "prefect" in item.fixturenames and not item.get_closest_marker("xdist_group"):
            item.add_marker(pytest.mark.xdist_group("prefect"))
    # What has been imported by now stays, so garbage collection need not look at it again.
    gc.freeze()
    items.sort(key=lambda item: item.path.name not in ("test_serve.py", "test_shards.py", "test_crashes.py"))
