"""A workspace's folder may be oddly named, shared with other files, or read-only."""

import os
import shutil
import sqlite3
import subprocess
import sys
from contextlib import closing

import pytest

from alphalaw.analysis import published
from alphalaw.report.page.writer import write_report
from alphalaw.store.ledger.writer import LedgerWriter
from alphalaw.workspace import Workspace
from stored_workspaces import (
    ODD_NAME,
    count_published_problems,
    extract_released,
)


def readable_by_others(folder):
    """The files under a folder that another user can reach and read."""
    if not folder.stat().st_mode & 0o077:
        return []
    if not folder.is_dir():
        return [folder.name]
    return [name for entry in folder.iterdir() if not entry.is_symlink() for name in readable_by_others(entry)]


@pytest.mark.parametrize("others", [[], ["notes.txt"]])
def test_only_its_owner_can_read_a_workspace_and_other_files_in_its_folder_stay_as_they_are(
    run_study, workspace, others
):
    def open_to_all():
        subprocess.run(["chmod", "-R", "a+rX", workspace.root], check=True)

    workspace.root.mkdir()
    for name in others:
        (workspace.root / name).touch()
    open_to_all()
    run_study(2)
    published.publish(workspace)
    write_report(workspace)
    with LedgerWriter(workspace):
        assert [name for name in readable_by_others(workspace.root) if not name.startswith(".")] == others
    open_to_all()
    assert count_published_problems(workspace) == 2
    assert [name for name in readable_by_others(workspace.root) if not name.startswith(".")] == others


def test_any_character_may_be_in_the_path(run_and_publish, tmp_path):
    place = Workspace(tmp_path / "parent" / ODD_NAME)
    for limit in (2, 3):
        run_and_publish(limit, place=place)
        assert count_published_problems(place) == limit
    assert [path.name for path in place.root.parent.iterdir()] == [ODD_NAME]
    assert len(list(place.editions.glob("*/results.duckdb"))) == 1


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
    extract_released("format_1", tmp_path)
    root = tmp_path / ODD_NAME
    # Copying an open ledger leaves its write-ahead log in the copy, as a crash does.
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
    assert "$123" in done.stdout
    assert "183" in done.stdout
    assert {path: path.is_file() and path.read_bytes() for path in root.rglob("*")} == files
