"""Bringing an older ledger up to date, on SQLite and on PostgreSQL."""

import sqlite3
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from threading import Barrier

import pytest

from alphalaw.errors import InputError, StorageError
from alphalaw.sql import migrations
from alphalaw.store.ledger import calls, database
from alphalaw.store.ledger.database import Database
from alphalaw.workspace import Workspace
from harness import cli, in_ledger, select
from stored_workspaces import extract_released, publish_tables

NEWEST = len(migrations())
REWRITTEN_COLUMNS = [("studies", "bound"), ("trials", "record")]
"""Migrations rewrite the JSON in these. tests/released/ pins the tables and the call keys that follow from it."""
ADD_COLUMN = "-- 100% of them; any?\nalter table calls add column extra text default 'a;\nb';\n-- The end\n"
"""A migration with the characters that a driver might take for a parameter or for the end of a statement."""


@pytest.fixture
def released(empty, tmp_path):
    """A ledger of format 1, with every row of the one that the first release wrote."""
    extract_released("format_1", tmp_path / "released")
    with closing(sqlite3.connect(tmp_path / "released/workspace/ledger.sqlite")) as old, Database(empty) as ledger:
        ledger.migrate(to=1)
        with ledger.writing():
            for table in ledger.tables():
                rows = old.execute(f"select * from {table}")
                ledger.run(f"delete from {table}")
                ledger.run_many(f"insert into {table} values ({','.join('?' * len(rows.description))})", list(rows))
    return empty


def add_migration(monkeypatch, script):
    monkeypatch.setattr(database, "migrations", lambda: [*migrations(), script])


def stored_format(workspace):
    with Database(workspace) as ledger:
        return ledger.value("select version from ledger")


def test_format_1_is_upgraded_with_every_row_and_gives_the_released_revisions(released, tmp_path):
    queries = []
    with Database(released) as ledger:
        for table in set(ledger.tables()) - {"ledger"}:
            columns = [name for name in ledger.columns(table) if (table, name) not in REWRITTEN_COLUMNS]
            queries.append(f"select {', '.join(columns)} from {table}")
        rows_before = [sorted(ledger.run(query), key=str) for query in queries]

    with Database.open(released) as ledger:
        assert ledger.format_version() == NEWEST
        assert [sorted(ledger.run(query), key=str) for query in queries] == rows_before

    publish_tables(released)
    beliefs = "select study, model, problem_id, condition, step, prior, posterior from revisions order by all"
    released_beliefs = select(Workspace(tmp_path / "released/workspace"), beliefs)
    assert released_beliefs
    assert select(released, beliefs) == released_beliefs


def test_a_migration_is_applied_whole_or_not_at_all(released, monkeypatch):
    add_migration(monkeypatch, ADD_COLUMN + "nonsense;\n")
    with pytest.raises(StorageError, match=r"cannot upgrade.*unchanged"):
        Database.open(released)
    assert stored_format(released) == 1
    add_migration(monkeypatch, ADD_COLUMN)
    assert in_ledger(released, "select count(*) from calls where extra like 'a;%b'") == 183


@pytest.mark.parametrize("starting_fixture", ["empty", "released"])
def test_of_several_that_open_at_once_only_one_migrates(starting_fixture, empty, request, monkeypatch):
    request.getfixturevalue(starting_fixture)
    add_migration(monkeypatch, ADD_COLUMN)
    barrier = Barrier(4, timeout=60)
    real_migrate = Database.migrate

    def migrate_together(ledger):
        barrier.wait()
        real_migrate(ledger)

    monkeypatch.setattr(Database, "migrate", migrate_together)
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(lambda _: Database.open(empty, create=True).close(), range(4)))

    assert in_ledger(empty, "select sum(version) from ledger") == NEWEST + 1


def test_tables_do_not_change_under_a_run_of_an_earlier_version(released, monkeypatch):
    with Database(released) as ledger:
        ledger.run(f"insert into runners values ('earlier', {ledger.now})")
    add_migration(monkeypatch, ADD_COLUMN)
    with pytest.raises(InputError, match="An earlier version of alphalaw is running"):
        Database.open(released, create=True)
    if not released.ledger_url:
        assert "wide" in cli(released, "status").out
    assert stored_format(released) == 1
    assert database.RUNNER_SILENCE_S == calls.DEAD_AFTER_S


def test_a_newer_ledger_is_refused_untouched(empty):
    with Database.open(empty, create=True) as ledger:
        ledger.run("update ledger set version = 99")
    bytes_before = None if empty.ledger_url else empty.ledger.read_bytes()

    for command in ("status", "analyze", "run"):
        result = cli(empty, command)
        assert result.status == 2
        assert "has format 99" in result.err

    assert stored_format(empty) == 99
    if not empty.ledger_url:
        assert empty.ledger.read_bytes() == bytes_before
