"""Publishing results.duckdb without ever waiting for, or taking anything from, those who have it open.

DuckDB lets one process write or several read, so a run never touches the file that users see. It copies it,
updates the copy, and points the link results.duckdb at that. Each edition has its own folder, and so its own
write-ahead log: a connection that is still open goes on with its edition and cannot damage a later one.
"""

import json
import logging
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import duckdb
from filelock import FileLock

from alphalaw.errors import InputError, StorageError
from alphalaw.workspace import Workspace

log = logging.getLogger("alphalaw")
CONFIG: dict[str, Any] = {"autoinstall_known_extensions": False}
NAME = "results.duckdb"


class Edition:
    """A folder with a database, and our notes on it."""

    def __init__(self, folder: Path) -> None:
        self.folder, self.file = folder, folder / NAME
        self._notes_file = folder / "edition.json"
        self.notes: dict[str, Any] = json.loads(self._notes_file.read_text()) if self._notes_file.exists() else {}

    def save(self, **notes: Any) -> None:
        self.notes |= notes
        draft = self._notes_file.with_suffix(".draft")
        draft.write_text(json.dumps(self.notes))
        draft.replace(self._notes_file)

    def stamp(self) -> list[list[int]]:
        """Changes whenever someone writes to the database."""
        files = (file.stat() for file in (self.file, self.folder / f"{NAME}.wal") if file.exists())
        return [[file.st_size, file.st_mtime_ns] for file in files if file.st_size]

    def is_open_for_writing(self) -> bool:
        # Within a process DuckDB admits only connections set up alike, so try ours and a user's default.
        return all(self._refuses_reader(config) for config in (CONFIG, {}))

    def _refuses_reader(self, config: dict[str, Any]) -> bool:
        try:
            duckdb.connect(self.file, read_only=True, config=config).close()
        except duckdb.Error as error:
            return "lock" in str(error) or "different configuration" in str(error)
        return False

    def copy_to(self, folder: Path) -> None:
        for name in (NAME, f"{NAME}.wal"):
            if (self.folder / name).exists():
                shutil.copyfile(self.folder / name, folder / name)


def current(workspace: Workspace) -> Edition | None:
    return Edition(workspace.results.resolve().parent) if workspace.results.exists() else None


def _editions(workspace: Workspace) -> list[Edition]:
    return [Edition(folder) for folder in workspace.editions.glob("[0-9]*") if folder.name.isdigit()]


def _new_folder(workspace: Workspace) -> Path:
    number = 1 + max((int(edition.folder.name) for edition in _editions(workspace)), default=0)
    (folder := workspace.editions / str(number)).mkdir(parents=True)
    return folder


@contextmanager
def drafting(workspace: Workspace) -> Iterator[tuple[Edition, Edition | None]]:
    """A copy of the current edition, and the original. The copy is published if the block succeeds."""
    draft_folder = workspace.editions / "draft"
    try:
        workspace.editions.mkdir(parents=True, exist_ok=True)
        with FileLock(workspace.editions / ".lock"):
            shutil.rmtree(draft_folder, ignore_errors=True)
            draft_folder.mkdir()
            try:
                draft, source = Edition(draft_folder), _adopted(workspace)
                stamp = source.stamp() if source else None
                if source:
                    source.copy_to(draft_folder)
                yield draft, source
                _publish(workspace, draft, source, stamp)
            finally:
                shutil.rmtree(draft_folder, ignore_errors=True)
            _tidy(workspace)
    except (OSError, duckdb.IOException, duckdb.FatalException, duckdb.TransactionException) as error:
        raise StorageError(f"cannot publish {workspace.results}: {error}. The ledger is unharmed") from None


def _adopted(workspace: Workspace) -> Edition | None:
    """The current edition. A plain file, as copying a workspace may leave, is moved into a folder of its own."""
    if workspace.results.is_file() and not workspace.results.is_symlink():
        folder = _new_folder(workspace)
        for name in (NAME, f"{NAME}.wal"):
            if (workspace.root / name).exists():
                (workspace.root / name).rename(folder / name)
        _link(workspace, folder)
    return current(workspace)


def _publish(workspace: Workspace, draft: Edition, source: Edition | None, stamp: list[list[int]] | None) -> None:
    draft.save(taken=draft.stamp(), published=draft.stamp())
    folder = draft.folder.replace(_new_folder(workspace))
    _link(workspace, folder)
    if source:
        source.save(taken=stamp)


def _link(workspace: Workspace, folder: Path) -> None:
    link = workspace.root / ".results.link"
    link.unlink(missing_ok=True)
    link.symlink_to(folder.relative_to(workspace.root) / NAME)
    link.replace(workspace.results)


def _superseded(workspace: Workspace) -> list[Edition]:
    newest = current(workspace)
    return [edition for edition in _editions(workspace) if not newest or edition.folder != newest.folder]


def _tidy(workspace: Workspace) -> None:
    for edition in _superseded(workspace):
        if _warning(edition) is None:
            shutil.rmtree(edition.folder)
    for warning in unmerged(workspace):
        log.warning("%s", warning)


def _warning(edition: Edition) -> str | None:
    if not edition.file.exists():
        return None
    if edition.is_open_for_writing():
        return f"a read-write connection is open on earlier results; what it writes stays in {edition.file}"
    why = edition.notes.get("kept_because")
    if why or edition.stamp() != edition.notes.get("taken"):
        return (
            f"{edition.file} {why or 'holds writes that are not in results.duckdb'}; copy what you need, then delete it"
        )
    return None


def unmerged(workspace: Workspace) -> list[str]:
    """A warning for each earlier edition that is kept because it may hold a user's writes."""
    return [warning for edition in _superseded(workspace) if (warning := _warning(edition))]


@contextmanager
def reading(workspace: Workspace) -> Iterator[duckdb.DuckDBPyConnection]:
    """A read-only connection, to a copy if someone holds the file for writing."""
    if (edition := current(workspace)) is None:
        raise InputError(f"{workspace.root} has no results yet; make them with alphalaw run, or alphalaw analyze")
    with tempfile.TemporaryDirectory() as folder:
        try:
            connection = duckdb.connect(workspace.results, read_only=True, config=CONFIG)
        except duckdb.Error:
            (current(workspace) or edition).copy_to(Path(folder))
            try:
                connection = duckdb.connect(Path(folder, NAME), read_only=True, config=CONFIG)
            except duckdb.Error:
                raise InputError(f"{workspace.results} is damaged; alphalaw analyze rebuilds it") from None
        with connection:
            yield connection
