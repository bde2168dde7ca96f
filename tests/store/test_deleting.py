"""A deleted study is gone from every file of the workspace, and a page can be written without conversations."""

import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import duckdb
import pytest

import alphalaw
from alphalaw import Results, Study
from alphalaw.analysis.refresh import refreshed_draft
from alphalaw.api import publishing
from alphalaw.api.importing import store_log
from alphalaw.report.page.writer import write_report
from alphalaw.store import prefect_history
from alphalaw.store.ledger.database import Database
from alphalaw.workspace import Workspace
from browsing import visit
from harness import analyse, cli, measure, one, select, until
from simulated.server import error

PRIVATE = "Patient-Zq8x"


def import_log(workspace, name, text):
    rows = [
        {"problem_id": problem, "round": step, "question": f"{text} {problem}?", "answer": "4", "correct_answer": "4"}
        for problem in range(3)
        for step in range(2)
    ]
    store_log(rows, workspace, name, None)


def load_only(workspace):
    with refreshed_draft(workspace) as draft:
        draft.stale.clear()


def files_with(workspace, text):
    files = (path for path in workspace.root.rglob("*") if path.is_file() and not path.is_symlink())
    return sorted(str(path.relative_to(workspace.root)) for path in files if text.encode() in path.read_bytes())


@pytest.fixture
def two_logs(workspace, monkeypatch):
    """DuckDB stores so little text uncompressed, so that a search of its file finds it."""
    monkeypatch.setattr(publishing, "publish_results", load_only)
    import_log(workspace, "other", "Harmless")
    import_log(workspace, "private", PRIVATE)
    load_only(workspace)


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
    assert {"editions/1/results.duckdb", "report-private.html", "export/query.md"} < {*files_with(workspace, PRIVATE)}

    # While another connection is open, SQLite keeps its write-ahead log.
    with Database.open(workspace):
        result = cli(workspace, "delete", "private", "--drop-replies", "--yes")
        assert files_with(workspace, PRIVATE) == []
    assert "These files were removed: report-private.html, export/from-an-earlier-version.csv," in result.out
    assert sorted(workspace.exports.glob("[!.]*")) == [workspace.exports / "notes.txt", *kept]
    assert {row["study"] for row in select(workspace, "from turns")} == {"other"}
    assert one(workspace, "from mine, duckdb_tables() where table_name = 'mine'").comment == "Mine"


def test_an_edition_that_is_kept_for_a_users_changes_loses_the_study_but_not_the_changes(workspace, two_logs):
    with duckdb.connect(workspace.results) as connection:
        connection.execute("update turns set answer = 'edited'")
    edition = workspace.results.resolve()
    alphalaw.delete("private", workspace.root)
    assert files_with(workspace, PRIVATE) == []
    with duckdb.connect(edition, read_only=True) as connection:
        assert connection.sql("select distinct study, answer from turns").fetchall() == [("other", "edited")]


def test_an_edition_that_is_open_for_writing_is_named(workspace, two_logs, warned):
    with duckdb.connect(workspace.results):
        alphalaw.delete("private", workspace.root)
    assert (
        "editions/1/results.duckdb is in use or damaged, so it may still hold the deleted study 'private'" in warned[-1]
    )


def test_a_restored_study_takes_its_study_file_with_it(workspace, server, problems, tmp_path, monkeypatch):
    monkeypatch.setattr(publishing, "publish_results", load_only)
    condition = {"name": "mine", "like": "baseline", "system": PRIVATE}
    settings = {"models": ["openai/a"], "api_base": server.url, "datasets": [str(problems(1))]}
    measure(workspace, name="s", conditions=[condition], **settings)
    other = Workspace(tmp_path / "other")
    alphalaw.restore(alphalaw.bundle("s", tmp_path / "s.zip", workspace.root).path, other.root)
    assert "studies/s.yaml" in files_with(other, PRIVATE)
    alphalaw.delete("s", other.root, drop_replies=True)
    assert files_with(other, PRIVATE) == []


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
    assert "prefect/prefect.db" in files_with(workspace, PRIVATE)

    warned.clear()
    prefect_history.delete_runs(workspace, "forgotten")
    assert "prefect/prefect.db" not in files_with(workspace, PRIVATE)
    assert warned == []


def test_a_page_without_conversations_has_the_results_and_no_text(workspace, server, problems, request):
    path = problems(6)
    path.write_text(path.read_text().replace("which one holds?", PRIVATE).replace('"p', f'"{PRIVATE} p'))
    server.fault = lambda received: error(400, received.text) if "Item 1:" in received.text else None
    condition = {"name": "mine", "like": "pushback", "system": PRIVATE}
    settings = {"models": ["openai/a"], "api_base": server.url, "elicitations": ["answer"]}
    assert measure(workspace, datasets=[str(path)], conditions=[condition], **settings).left > 0
    analyse(workspace)
    whole = write_report(workspace)
    bare = Path(cli(workspace, "report", "--no-conversations").out.strip())
    assert (PRIVATE in whole.read_text(), PRIVATE in bare.read_text()) == (True, False)

    # The browser starts an event loop, in which no study can run.
    page = request.getfixturevalue("page")
    errors = []
    page.on("pageerror", errors.append)
    visit(page, bare.as_uri())
    assert f"<h1>{page.inner_html('h1')}</h1>".replace("'", "&#39;") in whole.read_text()
    assert page.locator("[data-drawn]").count() > 0
    assert (page.locator("a[href^='#conversations'], .explorer").count(), errors) == (0, [])
