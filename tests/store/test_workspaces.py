"""Workspaces as they are found: oddly named, copied, read-only, damaged, or left behind by a killed run."""

import asyncio
import os
import shutil
import sqlite3
import subprocess
import sys
import tarfile
from contextlib import closing
from pathlib import Path
from types import SimpleNamespace

import duckdb
import pytest

import alphalaw
from alphalaw.analysis import published, refresh
from alphalaw.analysis.refresh import refreshed_draft
from alphalaw.errors import StorageError
from alphalaw.report.page.writer import write_report
from alphalaw.server.address import is_healthy
from alphalaw.server.database import database_settings
from alphalaw.server.session import PrefectSession
from alphalaw.store.ledger.database import Database
from alphalaw.store.ledger.database_errors import StatementError
from alphalaw.store.ledger.writer import LedgerWriter
from alphalaw.store.results.freshness import code_version
from alphalaw.store.results.table import define_table
from alphalaw.workspace import Workspace
from harness import ROOT, cli, measure, one, select

ODD = 'what? #1 100%20 it\'s "α" [a]*'


@pytest.fixture
def grow(workspace, server, problems):
    path = problems(10)

    def to(limit, place=workspace, publish=True, name="s"):
        measure(place, name=name, models=["openai/x"], datasets=[str(path)], api_base=server.url, limit=limit)
        if publish:
            publish_tables(place)

    return to


def publish_tables(workspace, into=None):
    with refreshed_draft(workspace, into=into):
        pass


def n_problems(workspace):
    return cli(workspace, "sql", "select count(distinct problem_id) n from revisions", "--format", "json").json[0]["n"]


def readable_by_others(folder):
    """The files under a folder that another user can reach and read."""
    if not folder.stat().st_mode & 0o077:
        return []
    if not folder.is_dir():
        return [folder.name]
    return [name for entry in folder.iterdir() if not entry.is_symlink() for name in readable_by_others(entry)]


@pytest.mark.parametrize("others", [[], ["notes.txt"]])
def test_a_workspace_is_its_owners_but_other_things_in_its_folder_stay_as_they_are(grow, workspace, others):
    def open_to_all():
        subprocess.run(["chmod", "-R", "a+rX", workspace.root], check=True)

    workspace.root.mkdir()
    for name in others:
        (workspace.root / name).touch()
    open_to_all()
    grow(2, publish=False)
    published.publish(workspace)
    write_report(workspace)
    with LedgerWriter(workspace):
        assert [name for name in readable_by_others(workspace.root) if not name.startswith(".")] == others
    open_to_all()
    assert n_problems(workspace) == 2
    assert [name for name in readable_by_others(workspace.root) if not name.startswith(".")] == others


def test_any_character_may_be_in_the_path(grow, tmp_path):
    place = Workspace(tmp_path / "parent" / ODD)
    for limit in (2, 3):
        grow(limit, place)
        assert n_problems(place) == limit
    assert [path.name for path in place.root.parent.iterdir()] == [ODD]
    assert len(list(place.editions.glob("*/results.duckdb"))) == 1


def test_prefect_starts_on_its_own_database_though_that_is_damaged_and_the_user_has_another(
    tmp_path, tmp_path_factory, no_shared_server, warned, monkeypatch
):
    project = tmp_path_factory.mktemp("project")
    monkeypatch.chdir(project)
    monkeypatch.setenv("PREFECT_API_DATABASE_CONNECTION_URL", f"sqlite+aiosqlite:///{project}/exported.db")
    (project / ".env").write_text(f"PREFECT_SERVER_DATABASE_CONNECTION_URL=sqlite+aiosqlite:///{project}/theirs.db")
    (project / "prefect.toml").write_text('[server.events]\nmessaging_broker = "their_broker"')
    place = Workspace(tmp_path / ODD)
    place.prefect.mkdir(parents=True)
    (place.prefect / "prefect.db").write_bytes(b"damaged" * 1000)
    with PrefectSession(place) as session, session.connected():
        assert is_healthy(session.url)
    assert sorted(path.name for path in project.iterdir()) == [".env", "prefect.toml"]
    assert [path.name for path in tmp_path.iterdir()] == [ODD]
    assert (place.prefect / "damaged-prefect.db").read_bytes().startswith(b"damaged")
    assert len(warned) == 1 and "holds no replies" in warned[0]

    database_settings(place.prefect)
    assert len(warned) == 1
    for log in place.prefect.glob("prefect.db-*"):
        log.unlink()
    with (place.prefect / "prefect.db").open("r+b") as file:
        file.seek(file.seek(0, os.SEEK_END) // 2)
        file.write(b"\xff" * 50_000)
    database_settings(place.prefect)
    assert not (place.prefect / "prefect.db").exists()


@pytest.mark.parametrize("keep", [4096, -100, -4096])
def test_a_truncated_ledger_gets_advice(grow, workspace, keep):
    grow(2)
    workspace.ledger.write_bytes(workspace.ledger.read_bytes()[:keep])
    for command in ("status", "analyze"):
        result = cli(workspace, command)
        assert (result.status, "damaged or cut short. Restore it from a backup" in result.err) == (1, True)
    assert n_problems(workspace) == 2


@pytest.mark.parametrize("state", ["missing", "empty"])
def test_a_lost_ledger_is_said_to_be_lost_and_its_tables_stay(grow, workspace, server, warned, state):
    grow(2)
    workspace.ledger.unlink() if state == "missing" else workspace.ledger.write_bytes(b"")
    for command in (["status"], ["analyze"], ["run", "--model", "openai/x", "--api-base", server.url]):
        result = cli(workspace, *command)
        assert (result.status, f"ledger.sqlite is {state}" in result.err) == (2, True)
    assert (n_problems(workspace), len(server.received)) == (2, 6)
    assert f"is {state}" in warned[-1]
    assert workspace.ledger.exists() == (state == "empty")


@pytest.mark.parametrize("then_grow_to", [None, 10])
def test_tables_that_are_ahead_of_a_restored_backup_are_kept_aside(grow, workspace, warned, then_grow_to):
    grow(2)
    backup = workspace.ledger.read_bytes()
    grow(4)
    ahead = workspace.results.resolve()
    workspace.ledger.write_bytes(backup)
    if then_grow_to:
        grow(then_grow_to, publish=False, name="other")
        grow(then_grow_to, publish=False)
    publish_tables(workspace)
    assert one(workspace, "select count(*) as n from revisions where study = 's'").n == 2 * (then_grow_to or 2)
    assert warned[-1].startswith(f"{ahead} holds tables made from another ledger, or from a later state")


@pytest.mark.parametrize("follows_links", [True, False])
def test_a_copy_gets_no_warning_and_is_not_analysed_again(grow, workspace, tmp_path, warned, follows_links):
    grow(2)
    copy = Workspace(tmp_path / "copy")
    subprocess.run(["cp", "-rL" if follows_links else "-r", workspace.root, copy.root], check=True)
    assert (cli(copy, "status").status, n_problems(copy)) == (0, 2)
    with duckdb.connect(copy.results) as connection:
        connection.execute("create table mine as select 42 as answer")
    with refreshed_draft(copy) as draft:
        assert draft.stale == set()
    assert (warned, one(copy, "from mine").answer) == ([], 42)
    assert len(list(copy.editions.glob("*/results.duckdb"))) == 1


def test_a_users_table_with_a_name_that_we_come_to_use_is_kept_aside(grow, workspace, warned):
    grow(2)
    notes = workspace.results.resolve().with_name("edition.json")
    notes.write_text(notes.read_text().replace('"tau":', '"an_earlier_table":'))
    grow(2)
    assert "holds your own tau" in warned[-1]


def test_a_table_that_is_ours_no_longer_is_dropped(grow, workspace, warned, monkeypatch):
    former = define_table("former", "An earlier version made it.", "study")
    with monkeypatch.context() as earlier_version:
        earlier_version.setattr(refresh, "ALL_TABLES", [*refresh.ALL_TABLES, former])
        earlier_version.setattr(refresh, "OUR_NAMES", [*refresh.OUR_NAMES, "former"])
        earlier_version.setattr(refresh, "code_version", lambda: "earlier")
        grow(2)
    assert select(workspace, "from former") == []
    publish_tables(workspace)
    assert (select(workspace, "from duckdb_tables() where table_name = 'former'"), warned) == ([], [])


def test_readers_are_told_when_the_tables_are_behind(grow, workspace, warned):
    grow(2)
    grow(2, publish=False)
    assert (n_problems(workspace), warned) == (2, [])
    grow(4, publish=False)
    assert n_problems(workspace) == 2
    assert "latest changes to 's'. Run `alphalaw analyze`" in warned.pop()
    with refreshed_draft(workspace), LedgerWriter(workspace):
        alphalaw.Results(workspace.root)
        assert "A run is under way" in warned.pop()
    assert (n_problems(workspace), warned) == (4, [])


READ_ALL = """
import os, sys
from alphalaw.cli.main import execute
commands = [["status"], ["sql", "select count(*) from calls"], ["report"]]
commands += [["plan", "wide.yaml"]] if "plan" in sys.argv else []
print(os.access(sys.argv[1], os.W_OK), [execute([*command, "--workspace", sys.argv[1]]) for command in commands])
"""


@pytest.mark.parametrize("left_over", [[], ["-wal"], ["-wal", "-shm"]])
def test_a_released_workspace_is_read_in_a_read_only_folder(tmp_path, left_over):
    # Root may write anywhere, until it gives that up.
    unprivileged = ["setpriv", "--bounding-set=-dac_override"] if os.getuid() == 0 else []
    if unprivileged and not shutil.which("setpriv"):
        pytest.skip("running as root, with no setpriv")
    with tarfile.open(ROOT / "tests/released/format_1.tar.xz") as archive:
        archive.extractall(tmp_path, filter="data")
    root = tmp_path / ODD
    with closing(sqlite3.connect(tmp_path / "workspace/ledger.sqlite", isolation_level=None)) as ledger:
        ledger.execute("update studies set spent_usd = 123 where study = 'wide'")
        if not left_over:
            ledger.close()
        shutil.copytree(tmp_path / "workspace", root, symlinks=True)
    if "-shm" not in left_over:
        (root / "ledger.sqlite-shm").unlink(missing_ok=True)
    (root / "report.html").write_text("")
    files = {path: path.is_file() and path.read_bytes() for path in root.rglob("*")}
    subprocess.run(["chmod", "-R", "a-w", root], check=True)
    command = [*unprivileged, sys.executable, "-c", READ_ALL, root, *([] if left_over else ["plan"])]
    done = subprocess.run(command, cwd=tmp_path, env={}, capture_output=True, text=True)
    subprocess.run(["chmod", "-R", "u+w", root], check=True)
    assert done.stdout.splitlines()[-1] == f"False {[0] * (3 if left_over else 4)}", done.stderr
    assert "$123" in done.stdout and "183" in done.stdout
    assert {path: path.is_file() and path.read_bytes() for path in root.rglob("*")} == files


@pytest.mark.parametrize("is_writable", [True, False])
def test_released_tables_are_made_again_for_queries_that_need_new_columns(tmp_path, monkeypatch, warned, is_writable):
    with tarfile.open(ROOT / "tests/released/format_1.tar.xz") as archive:
        archive.extractall(tmp_path, filter="data")
    place = Workspace(tmp_path / "workspace")
    before = place.results.resolve()
    monkeypatch.setattr(published, "publish", publish_tables)
    monkeypatch.setattr(published, "os", SimpleNamespace(access=lambda *_: is_writable, W_OK=os.W_OK))
    with published.open_results(place) as connection:
        assert connection.execute("select count(reliability) from revisions").fetchone()[0] > 0
    assert (warned, place.results.resolve() != before) == ([published.MAKING_AGAIN], is_writable)


def test_a_locked_ledger_is_not_called_a_full_disk(workspace, monkeypatch):
    monkeypatch.setattr("alphalaw.store.ledger.connection.LOCK_WAIT_S", 0)
    with Database.open(workspace, create=True) as first, Database.open(workspace) as second, first.writing():
        with pytest.raises(StorageError, match="Another program has kept it locked") as refused, second.writing():
            pass
        assert "space" not in str(refused.value)


def test_a_refused_write_stops_nothing_and_takes_no_other_with_it(workspace):
    async def write_both(writer):
        statements = ("insert into runners (runner) values ('r')", "select 42")
        writes = [writer.write(lambda ledger, statement=statement: ledger.value(statement)) for statement in statements]
        return await asyncio.gather(*writes, return_exceptions=True)

    with LedgerWriter(workspace) as writer:
        refused, written = asyncio.run(write_both(writer))
    assert (type(refused), written, writer.storage_error) == (StatementError, 42, None)


def test_the_tables_follow_all_code_up_to_the_analyses(tmp_path):
    package = tmp_path / "alphalaw"
    shutil.copytree(Path(alphalaw.__file__).parent, package, ignore=shutil.ignore_patterns("__pycache__"))

    def matters(name):
        before = code_version.__wrapped__(package)
        with (package / name).open("a") as file:
            file.write("\n")
        return code_version.__wrapped__(package) != before

    making = ("law.py", "controller.py", "belief.py", "datasets/problem.py", "sql/answers.sql", "a_new_module.py")
    assert [name for name in (*making, "cli/main.py", "report/page/writer.py") if matters(name)] == list(making)


def test_other_code_makes_the_tables_again(grow, workspace, warned):
    grow(2)
    notes = workspace.results.resolve().with_name("edition.json")
    notes.write_text(notes.read_text().replace('"basis": "', '"basis": "0').replace('"code": "', '"code": "0'))
    assert (n_problems(workspace), "another version of alphalaw" in warned.pop()) == (2, True)
    with refreshed_draft(workspace) as draft:
        assert draft.stale == {"s"}
    assert len(select(workspace, "from revisions")) == 4
