"""A new workspace's Prefect database is copied from an empty template, once there is one."""

import sqlite3
from contextlib import closing
from types import SimpleNamespace

import pytest

from alphalaw.server import database
from alphalaw.server.database import create_if_missing, database_settings


def run_sql(file, statement):
    with closing(sqlite3.connect(file)) as connection, connection:
        return connection.execute(statement).fetchall()


@pytest.fixture
def start_server(tmp_path, monkeypatch):
    """Prepares a folder's database as a server's start does, and returns whether it had to run the migrations."""
    monkeypatch.setattr(database.platformdirs, "user_cache_path", lambda name: tmp_path / "cache" / name)

    def start(folder):
        migrations = []

        async def migrate():
            migrations.append(folder)
            run_sql(folder / "prefect.db", "create table flow_run (name)")

        prefects_database = SimpleNamespace(create_db=migrate)
        monkeypatch.setattr("prefect.server.database.provide_database_interface", lambda: prefects_database)
        folder.mkdir(exist_ok=True)
        database_settings(folder)
        create_if_missing(folder)
        return bool(migrations)

    return start


def test_only_the_first_workspace_migrates_and_no_run_reaches_another(start_server, tmp_path):
    first = tmp_path / "first"
    second = tmp_path / "second"
    assert start_server(first)
    run_sql(first / "prefect.db", "insert into flow_run values ('private')")
    assert not start_server(first)
    assert not start_server(second)
    assert run_sql(first / "prefect.db", "select * from flow_run") == [("private",)]
    assert run_sql(second / "prefect.db", "select * from flow_run") == []


def test_a_damaged_template_is_made_again(start_server, tmp_path):
    start_server(tmp_path / "first")
    database.template_path().write_bytes(b"damaged" * 100)
    assert start_server(tmp_path / "second")
    assert not start_server(tmp_path / "third")


def test_a_cache_folder_that_cannot_be_made_stops_nothing(start_server, tmp_path):
    (tmp_path / "cache").write_text("a file is in the way")
    assert start_server(tmp_path / "first")
    assert start_server(tmp_path / "second")
