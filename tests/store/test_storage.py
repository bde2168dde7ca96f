"""The ledger, and results.duckdb while users have it open."""

import shutil
import subprocess
import sys
import threading

import duckdb
import pytest

from alphalaw.analysis.refresh import ALL_TABLES, refreshed_draft
from alphalaw.analysis.tables import ANALYSES
from alphalaw.errors import StorageError
from alphalaw.runner import live_publishing
from alphalaw.runner.outcome import raise_if_unfinished
from alphalaw.store.ledger import calls
from alphalaw.store.ledger.database import Database
from alphalaw.store.ledger.writer import LedgerWriter
from alphalaw.store.results.edition_folder import DUCKDB_CONFIG
from alphalaw.store.results.table import Table
from alphalaw.study.settings import Study
from alphalaw.workspace import Workspace
from harness import analyse, cli, in_ledger, measure, one, select, select_each, until

HOLDER = """
import duckdb, sys
connection = duckdb.connect(sys.argv[1], read_only=sys.argv[2] == "read-only")
print("open", flush=True)
for line in sys.stdin:
    print(connection.execute(line).fetchall(), flush=True)
"""


@pytest.fixture
def grow(workspace, server, problems):
    path = problems(40, n_open=2)

    def to(limit, place=workspace, publish=True, **settings):
        outcome = measure(
            place, models=["openai/x"], datasets=[str(path)], api_base=server.url, limit=limit, **settings
        )
        if publish:
            with refreshed_draft(place):
                pass
        return outcome

    return to


def test_only_a_study_with_new_revisions_is_analysed_again(workspace, grow):
    def stale_after(limit, name):
        grow(limit, name=name, publish=False)
        with refreshed_draft(workspace) as draft:
            for study in draft.stale:
                quality.run(draft.validate_study(study))
        return draft.stale

    (quality,) = (analysis for analysis in ANALYSES if analysis.table.name == "quality")

    assert [stale_after(*run) for run in ((3, "a"), (3, "b"), (3, "a"), (2, "b"), (4, "a"))] == [
        {"a"},
        {"b"},
        set(),
        set(),
        {"a"},
    ]
    assert select(workspace, "select study, n from quality where condition = 'baseline' order by study") == [
        {"study": "a", "n": 4},
        {"study": "b", "n": 3},
    ]


class User:
    """Another process, with a connection open."""

    def __init__(self, workspace, mode="read-write"):
        command = [sys.executable, "-c", HOLDER, workspace.results, mode]
        self.process = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True)
        assert self.process.stdout.readline() == "open\n"

    def ask(self, statement):
        print(statement, file=self.process.stdin, flush=True)
        return self.process.stdout.readline().strip()

    def close(self):
        self.process.communicate()


def problems_seen(workspace):
    return cli(workspace, "sql", "select count(distinct problem_id) as n from revisions", "--format", "json").json[0][
        "n"
    ]


@pytest.mark.parametrize("mode", ["read-only", "read-write"])
def test_an_open_connection_neither_stalls_a_run_nor_is_broken_by_it(grow, workspace, mode):
    grow(2)
    user = User(workspace, mode)
    assert problems_seen(workspace) == 2
    grow(4)
    assert problems_seen(workspace) == 4
    assert user.ask("select count(*) from problems") == "[(2,)]"
    user.close()
    grow(5)
    assert len(list(workspace.editions.glob("*/results.duckdb"))) == 1


@pytest.mark.parametrize("config", [DUCKDB_CONFIG, {}])
def test_a_reader_in_our_own_process_is_not_taken_for_a_writer(grow, workspace, warned, config):
    grow(2)
    with duckdb.connect(workspace.results, read_only=True, config=config):
        grow(3)
    assert [notice for notice in warned if "read-write" in notice] == []


@pytest.mark.parametrize("is_killed", [False, True])
def test_a_users_table_survives(grow, workspace, is_killed):
    grow(2)
    user = User(workspace)
    user.ask("create table mine as select 42 as answer; create view my_view as from alpha")
    if is_killed:
        user.process.kill()
    user.close()
    grow(4)
    analyse(workspace, rebuild=True, only=["alpha"])
    assert (one(workspace, "from mine").answer, len(select(workspace, "from my_view"))) == (42, 6)


def test_writes_that_a_publish_cannot_keep_are_warned_of_and_kept_aside(grow, workspace, warned):
    grow(2)
    user, held = User(workspace), workspace.results.resolve()
    grow(3)
    assert f"what it writes stays in {held}" in warned[-1]
    user.ask("create table late as select 1")
    assert problems_seen(workspace) == 3
    user.close()
    grow(4)
    assert "holds writes that are not in results.duckdb" in warned[-1]
    with duckdb.connect(held) as connection:
        assert connection.sql("from late").fetchall() == [(1,)]

    held.unlink()
    with duckdb.connect(workspace.results) as connection:
        connection.execute("delete from revisions")
    grow(5)
    assert "holds your changes to revisions" in warned[-1]
    assert problems_seen(workspace) == 5


def contents(workspace):
    return select_each(workspace, {table.name: f"from {table.name} order by all" for table in ALL_TABLES})


def test_results_built_in_steps_equal_a_rebuild_and_a_copy_of_the_workspace_works(grow, workspace, tmp_path):
    for limit, more in ((10, {}), (42, {"steps": 2})):
        grow(limit, publish=False, samples=2, **more)
        analyse(workspace, only=["quality", "alpha"])
    stepwise = contents(workspace)
    shutil.copytree(workspace.root, tmp_path / "copy")
    workspace.results.unlink()
    analyse(workspace, only=["quality", "alpha"])
    assert contents(workspace) == stepwise
    workspace.results.write_bytes(b"damaged")
    assert "damaged" in cli(workspace, "sql", "select 1").err
    for place in (workspace, Workspace(tmp_path / "copy")):
        analyse(place, only=["quality", "alpha"])
        assert contents(place) == stepwise


def test_every_table_and_column_has_a_comment(grow, workspace, real_add_comments, monkeypatch):
    monkeypatch.setattr(Table, "add_comments", real_add_comments)
    grow(2)
    uncommented = """select table_name from duckdb_columns() where not internal and comment is null
        union select table_name from duckdb_tables() where comment is null"""
    assert select(workspace, uncommented) == []


def test_results_are_published_while_a_study_runs(grow, workspace, server, monkeypatch):
    monkeypatch.setattr(live_publishing, "FIRST_AFTER_S", 0.1)
    monkeypatch.setattr(live_publishing, "EVERY_S", 0.3)
    Database.open(workspace, create=True).close()
    server.fault = lambda received: "hang" if received.number >= 30 and not seen.is_set() else None
    seen = threading.Event()

    def watch():
        until(
            lambda: (
                workspace.results.exists()
                and cli(workspace, "sql", "from revisions where is_clean", "--format", "json").json
            )
        )
        seen.set()

    threading.Thread(target=watch, daemon=True).start()
    with live_publishing.publishing_live(workspace):
        assert grow(20, publish=False, concurrency=2, timeout_s=3, attempts=50).left == 0
    assert seen.is_set()


def test_a_publish_that_fails_while_a_study_runs_says_why(workspace, monkeypatch, warned):
    monkeypatch.setattr(live_publishing, "FIRST_AFTER_S", 0)
    workspace.expectations.mkdir(parents=True)
    (workspace.expectations / "revisions.json").write_text("{")
    with live_publishing.publishing_live(workspace):
        (warning,) = until(lambda: warned)
    assert "not published as the run goes" in warning and "not an expectation suite" in warning


def test_a_full_disk_stops_clearly_and_loses_no_reply(grow, workspace, server, monkeypatch):
    """SQLite's page limit gives the error of a full disk; deleting the reserve file makes room, as it would there."""
    commit = LedgerWriter._commit

    def on_a_small_disk(writer, changes):
        writer._database.run(f"pragma max_page_count = {70 if writer._reserve_file.exists() else 10_000}")
        return commit(writer, changes)

    server.latency = 0.02
    with monkeypatch.context() as patch:
        patch.setattr(LedgerWriter, "_commit", on_a_small_disk)
        outcome = grow(42, publish=False, concurrency=4)
    with pytest.raises(StorageError, match=r"disk is full.*run again"):
        raise_if_unfinished(Study(), outcome)
    assert 0 < in_ledger(workspace, "select count(*) from calls") == len(server.received) < 100
    assert grow(42).left == 0
    assert len(server.received) == 42 * 3 + 2


def test_a_runner_taken_for_dead_still_keeps_its_reply(grow, workspace):
    grow(1, name="s")
    slow, quick = (calls.Claim("c", runner, "s", "m", 10, 10, 0.5) for runner in ("slow", "quick"))
    with Database.open(workspace) as ledger, ledger.writing():
        assert [calls.claim_call(ledger, claim, None) for claim in (slow, quick)] == [
            calls.Permit.GRANTED,
            calls.Permit.WAIT,
        ]
        calls.record_heartbeat(ledger, "quick")
        assert calls.claim_call(ledger, quick, None) is calls.Permit.GRANTED
        receipts = [calls.Receipt("prior", "stated", 0, "{}", f'{{"n": {n}}}', "stop", 1, 1, 0.1, 1) for n in (1, 2)]
        assert [calls.store_reply(ledger, *pair) for pair in zip((quick, slow), receipts, strict=True)] == [
            None,
            {"n": 1},
        ]
        assert ledger.value("select count(*) from calls where model = 'm'") == 2
        assert ledger.value("select spent_usd from studies") == pytest.approx(0.7)
