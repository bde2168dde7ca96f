"""The results open in DuckDB 1.4, which many users' other tools still have."""

import json
import os
import subprocess
import sys

import duckdb
import pytest

from alphalaw.analysis.refresh import refreshed_draft
from alphalaw.store.results.table import Table
from harness import analyse, measure, select

DESCRIBE_TABLES = """
import duckdb, json, sys
connection = duckdb.connect(sys.argv[1], read_only=True)
tables = connection.sql("select table_name, comment from duckdb_tables() order by all").fetchall()
rows = {name: connection.sql(f"select columns(*)::varchar from {name} order by all").fetchall() for name, _ in tables}
print(json.dumps({"version": duckdb.__version__, "tables": tables, "rows": rows}))
"""


@pytest.fixture
def old_duckdb():
    if not (folder := os.environ.get("ALPHALAW_TEST_OLD_DUCKDB")):
        pytest.skip("ALPHALAW_TEST_OLD_DUCKDB does not name a folder in which DuckDB 1.4 is installed")
    return folder


def read_with(file, **environment):
    command = [sys.executable, "-c", DESCRIBE_TABLES, file]
    return json.loads(subprocess.check_output(command, env=os.environ | environment))


def test_duckdb_1_4_reads_every_table(workspace, server, problems, old_duckdb, real_add_comments, monkeypatch):
    monkeypatch.setattr(Table, "add_comments", real_add_comments)
    settings = {"name": "s", "models": ["openai/a"], "api_base": server.url, "datasets": [str(problems(6))]}
    # The second publish changes a copy of the first one's file.
    for limit in (3, 6):
        measure(workspace, **settings, limit=limit)
        analyse(workspace, only=["alpha"])
    old = read_with(workspace.results, PYTHONPATH=old_duckdb)
    assert old == read_with(workspace.results) | {"version": "1.4.0"}
    assert len(old["rows"]["problems"]) == 6
    assert all(comment for _, comment in old["tables"])


def with_table_in_duckdb_2_format(workspace, value):
    """Replace the results by a file as earlier versions wrote them, in which a user has made a table."""
    with refreshed_draft(workspace):
        pass
    workspace.results.resolve().unlink()
    with duckdb.connect(workspace.results.resolve()) as connection:
        connection.execute(f"create table mine as select {value} as answer")
    with refreshed_draft(workspace):
        pass


def test_a_file_in_duckdb_2s_format_is_converted_with_its_users_tables(workspace, server, problems, old_duckdb):
    measure(workspace, models=["openai/a"], api_base=server.url, datasets=[str(problems(1))])
    with_table_in_duckdb_2_format(workspace, "42")
    assert read_with(workspace.results, PYTHONPATH=old_duckdb)["rows"]["mine"] == [["42"]]


def test_a_users_table_that_needs_duckdb_2_is_kept(workspace, server, problems, warned):
    measure(workspace, models=["openai/a"], api_base=server.url, datasets=[str(problems(1))])
    with_table_in_duckdb_2_format(workspace, "42::variant")
    assert select(workspace, "select answer::integer as answer from mine") == [{"answer": 42}]
    assert "does not open in DuckDB 1.x" in warned[-1]
