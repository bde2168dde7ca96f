"""Publishing results.duckdb while users have it open, have written to it, or have copied it."""

import subprocess
import sys

import duckdb
import pytest

from alphalaw.analysis import refresh
from alphalaw.analysis.refresh import refreshed_draft
from alphalaw.store.results.edition_folder import DUCKDB_CONFIG
from alphalaw.store.results.table import define_table
from alphalaw.workspace import Workspace
from harness import analyse, cli, one, select
from stored_workspaces import count_published_problems, publish_tables

QUERY_SERVER = """
import duckdb, sys
connection = duckdb.connect(sys.argv[1], read_only=sys.argv[2] == "read-only")
print("open", flush=True)
for line in sys.stdin:
    print(connection.execute(line).fetchall(), flush=True)
"""


class UserProcess:
    """A user's own process, which holds a connection to the results and runs the statements that it is sent."""

    def __init__(self, workspace, mode="read-write"):
        command = [sys.executable, "-c", QUERY_SERVER, workspace.results, mode]
        self.process = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True)
        assert self.process.stdout.readline() == "open\n"

    def ask(self, statement):
        print(statement, file=self.process.stdin, flush=True)
        return self.process.stdout.readline().strip()

    def close(self):
        self.process.communicate()


@pytest.mark.parametrize("mode", ["read-only", "read-write"])
def test_an_open_connection_neither_stalls_a_run_nor_is_broken_by_it(run_and_publish, workspace, mode):
    run_and_publish(2)
    user = UserProcess(workspace, mode)
    assert count_published_problems(workspace) == 2
    run_and_publish(4)
    assert count_published_problems(workspace) == 4
    assert user.ask("select count(*) from problems") == "[(2,)]"
    user.close()
    run_and_publish(5)
    assert len(list(workspace.editions.glob("*/results.duckdb"))) == 1


@pytest.mark.parametrize("config", [DUCKDB_CONFIG, {}])
def test_a_reader_in_our_own_process_is_not_taken_for_a_writer(run_and_publish, workspace, warned, config):
    run_and_publish(2)
    with duckdb.connect(workspace.results, read_only=True, config=config):
        run_and_publish(3)
    assert [notice for notice in warned if "read-write" in notice] == []


@pytest.mark.parametrize("is_killed", [False, True])
def test_a_users_table_survives_publishing_and_rebuilding(run_and_publish, workspace, is_killed):
    run_and_publish(2)
    user = UserProcess(workspace)
    user.ask("create table mine as select 42 as answer; create view my_view as from alpha")
    if is_killed:
        user.process.kill()
    user.close()
    run_and_publish(4)
    analyse(workspace, rebuild=True, only=["alpha"])
    assert one(workspace, "from mine").answer == 42
    assert len(select(workspace, "from my_view")) == 6


def test_writes_that_a_publish_cannot_keep_are_warned_of_and_kept_aside(run_and_publish, workspace, warned):
    run_and_publish(2)
    user = UserProcess(workspace)
    earlier_file = workspace.results.resolve()
    run_and_publish(3)
    assert f"what it writes stays in {earlier_file}" in warned[-1]
    user.ask("create table late as select 1")
    assert count_published_problems(workspace) == 3
    user.close()
    run_and_publish(4)
    assert "holds writes that are not in results.duckdb" in warned[-1]
    with duckdb.connect(earlier_file) as connection:
        assert connection.sql("from late").fetchall() == [(1,)]

    earlier_file.unlink()
    with duckdb.connect(workspace.results) as connection:
        connection.execute("delete from revisions")
    run_and_publish(5)
    assert "holds your changes to revisions" in warned[-1]
    assert count_published_problems(workspace) == 5


@pytest.mark.parametrize("then_grow_to", [None, 10])
def test_tables_that_are_ahead_of_a_restored_backup_are_kept_aside(
    run_study, run_and_publish, workspace, warned, then_grow_to
):
    run_and_publish(2)
    backup = workspace.ledger.read_bytes()
    run_and_publish(4)
    ahead = workspace.results.resolve()
    workspace.ledger.write_bytes(backup)
    if then_grow_to:
        run_study(then_grow_to, name="other")
        run_study(then_grow_to)
    publish_tables(workspace)
    assert one(workspace, "select count(*) as n from revisions where study = 's'").n == 2 * (then_grow_to or 2)
    assert warned[-1].startswith(f"{ahead} holds tables made from another ledger, or from a later state")


@pytest.mark.parametrize("follows_links", [True, False])
def test_a_copy_gets_no_warning_and_is_not_analysed_again(run_and_publish, workspace, tmp_path, warned, follows_links):
    run_and_publish(2)
    copy = Workspace(tmp_path / "copy")
    subprocess.run(["cp", "-rL" if follows_links else "-r", workspace.root, copy.root], check=True)
    assert cli(copy, "status").status == 0
    assert count_published_problems(copy) == 2
    with duckdb.connect(copy.results) as connection:
        connection.execute("create table mine as select 42 as answer")
    with refreshed_draft(copy) as draft:
        assert draft.stale == set()
    assert warned == []
    assert one(copy, "from mine").answer == 42
    assert len(list(copy.editions.glob("*/results.duckdb"))) == 1


def test_a_users_table_with_a_name_that_we_come_to_use_is_kept_aside(run_and_publish, workspace, warned):
    run_and_publish(2)
    notes = workspace.results.resolve().with_name("edition.json")
    notes.write_text(notes.read_text().replace('"tau":', '"an_earlier_table":'))
    run_and_publish(2)
    assert "holds your own tau" in warned[-1]


def test_a_table_that_is_ours_no_longer_is_dropped(run_and_publish, workspace, warned, monkeypatch):
    former = define_table("former", "An earlier version made it.", "study")
    with monkeypatch.context() as earlier_version:
        earlier_version.setattr(refresh, "ALL_TABLES", [*refresh.ALL_TABLES, former])
        earlier_version.setattr(refresh, "ALL_TABLE_NAMES", [*refresh.ALL_TABLE_NAMES, "former"])
        earlier_version.setattr(refresh, "code_version", lambda: "earlier")
        run_and_publish(2)
    assert select(workspace, "from former") == []
    publish_tables(workspace)
    assert select(workspace, "from duckdb_tables() where table_name = 'former'") == []
    assert warned == []
