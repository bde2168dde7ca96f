"""Bringing an older ledger up to date, on SQLite and on PostgreSQL."""

import sqlite3
import tarfile
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from threading import Barrier

import pytest

from alphalaw.analysis.refresh import refreshed_draft
from alphalaw.errors import InputError, StorageError
from alphalaw.sql import migrations
from alphalaw.store.ledger import calls, database
from alphalaw.store.ledger.database import Database
from alphalaw.store.ledger.database_errors import StatementError
from harness import ROOT, cli, in_ledger, select

NEWEST = len(migrations())
REWRITTEN = [("studies", "bound"), ("trials", "record")]
ADD_COLUMN = "-- 100% of them; any?\nalter table calls add column extra text default 'a;\nb';\n-- The end\n"


@pytest.fixture
def released(empty, tmp_path):
    """A ledger of format 1, with every row of the one that the first release wrote."""
    with tarfile.open(ROOT / "tests/released/format_1.tar.xz") as archive:
        archive.extractall(tmp_path / "released", filter="data")
    with closing(sqlite3.connect(tmp_path / "released/workspace/ledger.sqlite")) as old, Database(empty) as ledger:
        ledger.migrate(to=1)
        with ledger.writing():
            for table in ledger.tables():
                rows = old.execute(f"select * from {table}")
                ledger.run(f"delete from {table}")
                ledger.run_many(f"insert into {table} values ({','.join('?' * len(rows.description))})", list(rows))
    return empty


def with_one_more(monkeypatch, script):
    monkeypatch.setattr(database, "migrations", lambda: [*migrations(), script])


def stored_format(workspace):
    with Database(workspace) as ledger:
        return ledger.value("select version from ledger")


def test_format_1_is_upgraded_with_every_row_and_gives_the_released_revisions(released, tmp_path):
    def rows(ledger):
        return {name: sorted(ledger.run(f"select {listed} from {name}"), key=str) for name, listed in columns.items()}

    def kept(ledger, table):
        """The tables and the call keys that follow from the rewritten JSON are pinned in test_released.py."""
        return [name for name in ledger.columns(table) if (table, name) not in REWRITTEN]

    with Database(released) as ledger:
        columns = {table: ", ".join(kept(ledger, table)) for table in ledger.tables() if table != "ledger"}
        before = rows(ledger)
    with Database.open(released) as ledger:
        assert (ledger.format_version(), rows(ledger)) == (NEWEST, before)
    with refreshed_draft(released):
        pass
    beliefs = "select study, model, problem_id, condition, step, prior, posterior from revisions order by all"
    assert select(released, beliefs) == select(type(released)(tmp_path / "released/workspace"), beliefs) != []


def test_a_migration_is_applied_whole_or_not_at_all(released, monkeypatch):
    with_one_more(monkeypatch, ADD_COLUMN + "nonsense;\n")
    with pytest.raises(StorageError, match=r"cannot upgrade.*unchanged"):
        Database.open(released)
    assert stored_format(released) == 1
    with_one_more(monkeypatch, ADD_COLUMN)
    assert in_ledger(released, "select count(*) from calls where extra like 'a;%b'") == 183


@pytest.mark.parametrize("start", ["empty", "released"])
def test_of_several_that_open_at_once_one_migrates(start, empty, request, monkeypatch):
    request.getfixturevalue(start)
    with_one_more(monkeypatch, ADD_COLUMN)
    together, migrate = Barrier(4, timeout=60), Database.migrate
    monkeypatch.setattr(Database, "migrate", lambda ledger: (together.wait(), migrate(ledger)))
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(lambda _: Database.open(empty, create=True).close(), range(4)))
    assert in_ledger(empty, "select sum(version) from ledger") == NEWEST + 1


def test_tables_do_not_change_under_a_run_of_an_earlier_version(released, monkeypatch):
    with Database(released) as ledger:
        ledger.run(f"insert into runners values ('earlier', {ledger.now})")
    with_one_more(monkeypatch, ADD_COLUMN)
    with pytest.raises(InputError, match="An earlier version of alphalaw is running"):
        Database.open(released, create=True)
    if not released.ledger_url:
        assert "wide" in cli(released, "status").out
    assert stored_format(released) == 1
    assert database.RUNNER_SILENCE_S == calls.DEAD_AFTER_S


def test_a_newer_ledger_is_refused_untouched(empty):
    with Database.open(empty, create=True) as ledger:
        ledger.run("update ledger set version = 99")
    before = empty.ledger_url or empty.ledger.read_bytes()
    for command in ("status", "analyze", "run"):
        result = cli(empty, command)
        assert (result.status, "has format 99" in result.err) == (2, True)
    assert (empty.ledger_url or empty.ledger.read_bytes(), stored_format(empty)) == (before, 99)


def test_a_refused_statement_is_no_fault_of_the_storage(empty):
    with Database.open(empty, create=True) as ledger:
        with pytest.raises(StatementError, match=r"(?i)null") as refused, ledger.writing():
            ledger.run("insert into runners (runner) values ('r')")
        assert not isinstance(refused.value, StorageError)
        assert ledger.value("select tick from ledger") == 0
