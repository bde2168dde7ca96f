"""Ways to run a study in a test, and to read what it stored.

From the quickest to the most complete:

- `simulate` measures simulated agents with no HTTP and no Prefect, and builds the tables.
- `measure` calls the `server` fixture over HTTP, with no Prefect. `analyse` then builds the tables.
- `cli` runs a command in this process.
- The `fork` fixture runs a command in a process of its own, with the slow libraries already loaded.
- `spawn` runs a command exactly as a user does.

`select`, `one` and `in_ledger` read the results.
"""

import asyncio
import contextlib
import io
import json
import logging
import multiprocessing
import os
import pkgutil
import shutil
import signal
import socket
import ssl
import subprocess
import sys
import time
from dataclasses import dataclass
from functools import cache, partial
from pathlib import Path
from types import SimpleNamespace
from unittest import mock

import duckdb
import httpx
import psutil

from alphalaw.analysis.refresh import refreshed_draft
from alphalaw.analysis.tables import ANALYSES
from alphalaw.cli.main import execute, main
from alphalaw.cost import spending
from alphalaw.models.gateway import Gateway
from alphalaw.runner.fan_out import RunHooks, fan_out
from alphalaw.runner.resolving import resolve_study
from alphalaw.store.ledger.database import Database
from alphalaw.store.results.query import fetch_rows
from alphalaw.study.settings import Study
from simulated.server import completion

BIN = Path(sys.executable).parent
ROOT = Path(__file__).parent.parent
UNUSED_ENDPOINT = "http://127.0.0.1:1/v1"
PRELOADED = [
    *("alphalaw.cli.running", "alphalaw.flows.analyze", "alphalaw.flows.study", "aiohttp.web", "fastapi", "psycopg"),
    *("great_expectations", "litellm", "openai.resources", "prefect.flow_engine", "sklearn.metrics", "statsmodels.api"),
]
OWN_SERVER = {"PREFECT_API_URL": ""}
"""The environment in which a forked command starts a Prefect server of its own."""
# Every HTTP client would read all the certificates again, though the tests' servers use none.
ssl.create_default_context = cache(ssl.create_default_context)


def measure(workspace, hooks=None, **settings):
    """Run a study with these settings through the real protocol and fan-out, without Prefect. Return the outcome."""
    with Database.open(workspace, create=True) as ledger:
        resolved = resolve_study(Study(**settings), ledger)
        hooks = hooks or RunHooks()
        ledger.should_stop_waiting = hooks.interrupt.is_overdue
        run_trials = partial(fan_out, resolved, workspace=workspace, hooks=hooks)
        return asyncio.run(spending.run_with_cost_report(resolved, ledger, run_trials))


def analyse(workspace, rebuild=False, only=None):
    """Build and publish the tables. `only` lists the analyses to run; the records are always built."""
    with refreshed_draft(workspace, rebuild=rebuild) as draft:
        for study in draft.stale:
            data = draft.validate_study(study)
            for analysis in ANALYSES:
                if only is None or analysis.table.name in only:
                    analysis.run(data)


def simulate(workspace, agents, problems, only=None, **settings):
    """Measure and analyse agents, by model name, with no HTTP between."""

    async def send(gateway, request, sent):
        agent = agents[gateway.route.model]
        return completion(agent, request.messages, sent.get("n", 1), sent["seed"], sent.get("top_logprobs", 20))

    ids = {name: {"id": f"openai/{name}"} for name in agents}
    defaults = {"name": "test", "models": list(agents), "model_settings": ids, "api_base": UNUSED_ENDPOINT}
    study = defaults | {"datasets": [str(problems)], "simulated": True} | settings
    # An agent that mostly falls back is measured to the end, and the cost is estimated from a few problems.
    with (
        mock.patch.object(Gateway, "_send", send),
        mock.patch.object(Gateway, "record_trial"),
        mock.patch.object(spending, "QUICK_ESTIMATE_PROBLEMS", 3),
    ):
        outcome = measure(workspace, **study)
    assert outcome.left == 0, outcome
    analyse(workspace, only=only)


def select(workspace, query, *parameters):
    """Return the rows of a query on the published results, as dictionaries."""
    with duckdb.connect(workspace.results, read_only=True) as connection:
        return fetch_rows(connection, query, parameters)


def select_each(workspace, queries, *parameters):
    """The rows of each query, by its name."""
    with duckdb.connect(workspace.results, read_only=True) as connection:
        return {name: fetch_rows(connection, query, parameters) for name, query in queries.items()}


def one(workspace, query, *parameters):
    """Return a query's only row, with its columns as attributes."""
    (row,) = select(workspace, query, *parameters)
    return SimpleNamespace(**row)


def in_ledger(workspace, query):
    """Return the single value of a query on the ledger."""
    with Database.open(workspace) as ledger:
        return ledger.value(query)


@dataclass
class Result:
    """How a command ended: its exit status, standard output and standard error."""

    status: int
    out: str
    err: str

    @property
    def json(self):
        return json.loads(self.out)


def cli(workspace, command, *arguments):
    """A command, in this process. Those that run flows need the `prefect` fixture."""
    out = io.StringIO()
    err = io.StringIO()
    with contextlib.redirect_stdout(out), contextlib.redirect_stderr(err):
        status = execute([command, "--workspace", str(workspace.root), *map(str, arguments)])
    return Result(status, out.getvalue(), err.getvalue())


def clean_environment(**added):
    """Return this process's environment without Prefect's and alphalaw's variables, and with the `added` ones."""
    inherited = {name: value for name, value in os.environ.items() if not name.startswith(("PREFECT_", "ALPHALAW_"))}
    return inherited | added


def spawn(workspace, command, *arguments, **environment):
    """A command as a user runs it. Every process that it starts carries its mark; see `marked`."""
    return subprocess.Popen(
        [BIN / "alphalaw", command, "--workspace", workspace.root, *map(str, arguments)],
        env=clean_environment(TEST_MARK=str(workspace.root), **environment),
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        text=True,
        start_new_session=True,
    )


def installed_wheel(folder):
    """Builds the package as a user would, and returns the folder that it is installed in."""
    left_out = shutil.ignore_patterns(".*", "__pycache__", "build", "*.egg-info", "*-workspace", "tests", "docs")
    source = shutil.copytree(ROOT, folder / "source", ignore=left_out)
    site = folder / "site"
    install = [BIN / "uv", "pip", "install", "--native-tls", "--no-deps", "--python", sys.executable]
    subprocess.run([*install, "--target", site, source], check=True)
    return site


class PatientClient(httpx.Client):
    """Repeats a request for as long as Prefect's server answers 503, which it does while its database is busy."""

    def request(self, *arguments, **named):
        send = partial(super().request, *arguments, **named)

        def response_unless_busy():
            response = send()
            return None if response.status_code == 503 else response

        return until(response_unless_busy)


def on_shared_server():
    """The environment with which a command reports to the `prefect` fixture's server."""
    return {name: os.environ[name] for name in ("PREFECT_API_URL", "PREFECT_API_AUTH_STRING")}


class Forked:
    """A command, forked from a process that has loaded the slow libraries. Use it through the `fork` fixture."""

    def __init__(self, output, workspace, command, *arguments, constants=None, is_unread=False, **environment):
        """`constants` are set first, by their dotted names. With `is_unread`, the output goes to a closed pipe."""
        context = multiprocessing.get_context("forkserver")
        context.set_forkserver_preload(PRELOADED)
        line = [command, "--workspace", str(workspace.root), *map(str, arguments)]
        self._files = [output.with_suffix(".out"), output.with_suffix(".err")]
        environment = os.environ | {"TEST_MARK": str(workspace.root)} | environment
        files = None if is_unread else self._files
        self._process = context.Process(target=_run_command, args=(line, environment, constants or {}, files))
        self._process.start()

    def send_signal(self, number):
        if self._process.is_alive():
            os.kill(self._process.pid, number)

    def communicate(self, timeout):
        self._process.join(timeout)
        self.returncode = self._process.exitcode
        return [file.read_text() if file.exists() else "" for file in self._files]


def _run_command(line, environment, constants, files):
    """In the forked process, run a command line with its output in two `files`, or else in a closed pipe."""
    os.environ.clear()
    os.environ.update(environment)
    for name, value in constants.items():
        module, _, constant = name.rpartition(".")
        setattr(pkgutil.resolve_name(module), constant, value)
    reading, writing = os.pipe()
    os.close(reading)
    for stream in (1, 2):
        os.dup2(os.open(files[stream - 1], os.O_WRONLY | os.O_CREAT) if files else writing, stream)
    # The inherited stream thinks that it can seek.
    sys.stdout = open(1, "w", closefd=False)  # noqa: SIM115
    signal.signal(signal.SIGINT, signal.default_int_handler)
    logging.getLogger("alphalaw").handlers.pop(0)  # The command adds its own for the terminal.
    sys.argv[1:] = line
    main()


def finish(process):
    """Wait for a spawned or forked command to end, and return its `Result`."""
    out, err = process.communicate(timeout=400)
    return Result(process.returncode, out, err)


def marked(workspace):
    """Return the living processes of the commands that were spawned or forked for this workspace."""
    processes = psutil.process_iter(["cmdline", "environ", "status"])
    alive = (process for process in processes if process.info["status"] != psutil.STATUS_ZOMBIE)
    return [process for process in alive if (process.info["environ"] or {}).get("TEST_MARK") == str(workspace.root)]


def until(condition, seconds=180):
    """Wait for a truthy value. The limit only keeps a broken test from hanging."""
    deadline = time.monotonic() + seconds
    while True:
        asked_at = time.monotonic()
        value = condition()
        if value:
            return value
        assert time.monotonic() < deadline, "gave up waiting"
        # A costly condition is asked less often, or it would take a core from the processes that it waits for.
        time.sleep(min(0.05 + 10 * (time.monotonic() - asked_at), 1))


def free_port():
    """Return a port on loopback that nothing listens on."""
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]
