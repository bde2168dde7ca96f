"""A deleted study's text is gone from every file of the workspace."""

import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import duckdb
import pytest

import alphalaw
from alphalaw import Results
from alphalaw.api.importing import store_log
from alphalaw.store import prefect_history
from alphalaw.store.ledger.database import Database
from alphalaw.study.settings import Study
from alphalaw.workspace import Workspace
from harness import analyse, cli, measure, one, select, until
from simulated.server import error
from stored_workspaces import (
    files_containing,
    publish_tables,
)

PRIVATE = "Patient-Zq8x"


def import_log(workspace, name, text):
    """Import three conversations of two rounds, whose questions contain a text."""
    rows = []
    for problem in range(3):
        turn = {"problem_id": problem, "question": f"{text} {problem}?", "answer": "4", "correct_answer": "4"}
        rows += [turn | {"round": 0}, turn | {"round": 1}]
    store_log(rows, workspace, name, None)


@pytest.fixture
def two_logs(workspace, without_fits):
    """DuckDB stores so little text uncompressed, so that a search of its file finds it."""
    import_log(workspace, "other", "Harmless")
    import_log(workspace, "private", PRIVATE)
    publish_tables(workspace)


def test_a_deleted_log_is_in_no_file(workspace, tmp_path):
    import_log(workspace, "other", "Harmless")
    import_log(workspace, "private", PRIVATE)
    analyse(workspace)
    results = Results(workspace)
    results.report()
    Results(workspace, "private").report()
    results.export("problems")
    results.export(query="select question from problems", format="markdown")
    shutil.copy(workspace.exports / "problems.csv", workspace.exports / "from-an-earlier-version.csv")
    (workspace.exports / "notes.txt").write_text("mine")
    kept = Results(workspace, "other").export("turns")
    with duckdb.connect(workspace.results) as connection:
        connection.execute("create table mine as select 42 as answer; comment on table mine is 'Mine'")
    assert {"editions/1/results.duckdb", "report-private.html", "export/query.md"} < {
        *files_containing(workspace, PRIVATE)
    }

    # While another connection is open, SQLite keeps its write-ahead log.
    with Database.open(workspace):
        result = cli(workspace, "delete", "private", "--drop-replies", "--yes")
        assert files_containing(workspace, PRIVATE) == []
    assert "These files were removed: report-private.html, export/from-an-earlier-version.csv," in result.out
    assert sorted(workspace.exports.glob("[!.]*")) == [workspace.exports / "notes.txt", *kept]
    assert {row["study"] for row in select(workspace, "from turns")} == {"other"}
    assert one(workspace, "from mine, duckdb_tables() where table_name = 'mine'").comment == "Mine"


def test_an_edition_that_is_kept_for_a_users_changes_loses_the_study_but_not_the_changes(workspace, two_logs):
    with duckdb.connect(workspace.results) as connection:
        connection.execute("update turns set answer = 'edited'")
    edition = workspace.results.resolve()
    alphalaw.delete("private", workspace.root)
    assert files_containing(workspace, PRIVATE) == []
    with duckdb.connect(edition, read_only=True) as connection:
        assert connection.sql("select distinct study, answer from turns").fetchall() == [("other", "edited")]


def test_an_edition_that_is_open_for_writing_is_named(workspace, two_logs, warned):
    with duckdb.connect(workspace.results):
        alphalaw.delete("private", workspace.root)
    assert (
        "editions/1/results.duckdb is in use or damaged, so it may still hold the deleted study 'private'" in warned[-1]
    )


def test_a_restored_study_takes_its_study_file_with_it(workspace, server, problems, tmp_path, without_fits):
    condition = {"name": "mine", "like": "baseline", "system": PRIVATE}
    settings = {"models": ["openai/a"], "api_base": server.url, "datasets": [str(problems(1))]}
    measure(workspace, name="s", conditions=[condition], **settings)
    other = Workspace(tmp_path / "other")
    alphalaw.restore(alphalaw.bundle("s", tmp_path / "s.zip", workspace.root).path, other.root)
    assert "studies/s.yaml" in files_containing(other, PRIVATE)
    alphalaw.delete("s", other.root, drop_replies=True)
    assert files_containing(other, PRIVATE) == []


def test_a_studys_runs_leave_prefects_database(workspace, server, problems, prefect, tmp_path_factory, warned):
    server.fault = lambda _: error(400, f"cannot take {PRIVATE}")
    study = Study(name="forgotten", models=["openai/a"], api_base=server.url, datasets=[str(problems(1))])
    with pytest.raises(alphalaw.AlphalawError):
        alphalaw.run(study, workspace=workspace.root)
    until(lambda: "Study 'forgotten'" in prefect.post("/logs/filter", json={"sort": "TIMESTAMP_DESC"}).text)
    # The shared server's database is copied, so that other tests keep their runs.
    (shared,) = Path(tmp_path_factory.getbasetemp()).glob("prefect[0-9]/prefect/prefect.db")
    workspace.prefect.mkdir(exist_ok=True)
    with closing(sqlite3.connect(shared)) as database:
        database.execute("vacuum into ?", [str(workspace.prefect / "prefect.db")])
    assert "prefect/prefect.db" in files_containing(workspace, PRIVATE)

    warned.clear()
    prefect_history.delete_runs(workspace, "forgotten")
    assert "prefect/prefect.db" not in files_containing(workspace, PRIVATE)
    assert warned == []
