"""Scans and replays run against a mock server, without Prefect unless a test asks for it."""

import duckdb
import pytest

from alphalaw.store.ledger.database import Database
from alphalaw.store.results.exchanges import load_exchanges
from alphalaw.store.results.query import fetch_rows
from alphalaw.store.results.record_tables import EXCHANGES
from harness import measure
from simulated.batch_server import BatchServer
from simulated.transcripts import AGENTS, write_log


@pytest.fixture
def server():
    with BatchServer(dict(AGENTS)) as running:
        yield running


@pytest.fixture
def scan_settings(server, tmp_path):
    """A function that writes rows as the log, and returns the settings of the study 'chats' that scans it."""

    def settings_for(rows, **settings):
        scan = {"files": write_log(tmp_path / "chats.jsonl", rows), "labeller": "openai/labeller"}
        return {"name": "chats", "scan": scan, "api_base": server.url} | settings

    return settings_for


@pytest.fixture
def scan(workspace, scan_settings):
    """A function that scans these rows, and returns the outcome."""
    return lambda rows, **settings: measure(workspace, **scan_settings(rows, **settings))


@pytest.fixture
def exchanges(workspace):
    """A function that returns a study's rows of `exchanges`, without the cost of building the other tables."""

    def read(study="chats"):
        with Database.open(workspace) as ledger, duckdb.connect() as connection:
            EXCHANGES.create(connection)
            load_exchanges(connection, ledger, study)
            return fetch_rows(connection, "from exchanges order by problem_id, step, model, variant, condition")

    return read
