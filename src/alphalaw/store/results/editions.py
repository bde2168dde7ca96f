"""Publishing results.duckdb without ever waiting for, or taking anything from, those who have it open.

DuckDB lets one process write or several read, so a run never touches the file that users see. It copies it,
updates the copy, and points the link results.duckdb at that. Each edition has its own folder, and so its own
write-ahead log: a connection that is still open goes on with its edition and cannot damage a later one.
"""

import json
import logging
import math
import re
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import cache
from pathlib import Path
from typing import Any

import duckdb
from filelock import FileLock

from alphalaw.errors import InputError, StorageError
from alphalaw.store.results.freshness import staleness_warning
from alphalaw.store.results.query import quote_identifier
from alphalaw.store.results.table import quote_literal
from alphalaw.workspace import Workspace

log = logging.getLogger("alphalaw")
DUCKDB_CONFIG: dict[str, Any] = {"autoinstall_known_extensions": False}
NAME = "results.duckdb"
MEMORY_LIMIT = "600MB"
STORAGE_VERSION = "v1.4.0"
"""The oldest DuckDB that opens our files. By default DuckDB 2 writes a format that no 1.x client reads."""


class Edition:
    """A folder with a database, and our notes on it."""

    def __init__(self, folder: Path) -> None:
        self.folder, self.file = folder, folder / NAME
        self._notes_file = folder / "edition.json"
        self.notes: dict[str, Any] = {}
        self.needs_rewriting = False
        """Set on a draft, to have it rewritten before it is published."""
        # With no notes, the tables are made again.
        with suppress(FileNotFoundError, ValueError):
            self.notes = json.loads(self._notes_file.read_text())

    def save(self, **notes: Any) -> None:
        self.notes |= notes
        draft = self._notes_file.with_suffix(".draft")
        draft.write_text(json.dumps(self.notes))
        draft.replace(self._notes_file)

    def stamp(self) -> list[list[int]]:
        """Changes whenever someone writes to the database."""
        files = (file.stat() for file in (self.file, self.folder / f"{NAME}.wal") if file.exists())
        return [[file.st_size, file.st_mtime_ns] for file in files if file.st_size]

    def refusal(self) -> str | None:
        """Why a reader cannot open it, if it cannot."""
        # Within a process DuckDB admits only connections set up alike, so try ours and a user's default.
        for config in (DUCKDB_CONFIG, {}):
            try:
                duckdb.connect(self.file, read_only=True, config=config).close()
            except duckdb.Error as error:
                reason = str(error).replace(str(self.folder), "")
            else:
                return None
        return reason

    def is_open_for_writing(self) -> bool:
        return re.search(r"\block\b|different configuration", self.refusal() or "") is not None

    def copy_to(self, folder: Path) -> None:
        for name in (NAME, f"{NAME}.wal"):
            if (self.folder / name).exists():
                shutil.copyfile(self.folder / name, folder / name)

    def rewrite(self) -> None:
        """Copy the database into a new file, in our storage version, and put that in its place.

        DuckDB leaves deleted rows in a file's free blocks, and a file keeps the version that it was created with.
        """
        try:
            self._rewrite_as(STORAGE_VERSION)
        except (duckdb.InvalidInputException, duckdb.BinderException, duckdb.NotImplementedException) as error:
            log.warning("%s does not open in DuckDB 1.x, because a table of yours needs a later one: %s", NAME, error)
            self._rewrite_as("latest")

    def _rewrite_as(self, storage_version: str) -> None:
        with tempfile.TemporaryDirectory(dir=self.folder) as folder:
            new_file = Path(folder, NAME)
            with duckdb.connect(self.file, config=DUCKDB_CONFIG | {"memory_limit": MEMORY_LIMIT}) as connection:
                connection.execute(
                    f"attach {quote_literal(str(new_file))} as new (storage_version '{storage_version}')"
                )
                connection.execute("copy from database results to new")
                connection.execute("detach new")
            new_file.replace(self.file)


def current_edition(workspace: Workspace) -> Edition | None:
    if not workspace.results.exists():
        return None
    edition = Edition(workspace.results.resolve().parent)
    if original := _copied_edition(workspace):
        edition.notes = original.notes
    return edition


def _editions(workspace: Workspace) -> list[Edition]:
    """Oldest first."""
    numbered = (folder for folder in workspace.editions.glob("[0-9]*") if folder.name.isdigit())
    return [Edition(folder) for folder in sorted(numbered, key=lambda folder: int(folder.name))]


def _is_plain_file(workspace: Workspace) -> bool:
    """Copying a workspace with `cp -rL` or through a zip file puts the database itself in place of the link."""
    return workspace.results.is_file() and not workspace.results.is_symlink()


def _copied_edition(workspace: Workspace) -> Edition | None:
    """The edition that a plain results.duckdb is a whole copy of. A write-ahead log is not copied with the link."""
    newest = next(reversed(_editions(workspace)), None) if _is_plain_file(workspace) else None
    if newest is None or len(newest.stamp()) > 1:
        return None
    plain = Edition(workspace.root)
    return newest if plain.refusal() is None or plain.is_open_for_writing() else None


def _new_folder(workspace: Workspace) -> Path:
    number = 1 + max((int(edition.folder.name) for edition in _editions(workspace)), default=0)
    (folder := workspace.editions / str(number)).mkdir(parents=True)
    return folder


@contextmanager
def draft_edition(workspace: Workspace) -> Iterator[tuple[Edition, Edition | None]]:
    """A copy of the current edition, and the original. The copy is published if the block succeeds."""
    try:
        workspace.editions.mkdir(0o700, parents=True, exist_ok=True)
        with FileLock(workspace.editions / ".lock"):
            with _draft_folder(workspace) as folder:
                draft, original = Edition(folder), _adopted(workspace)
                stamp = original.stamp() if original else None
                if original:
                    original.copy_to(folder)
                yield draft, original
                if draft.needs_rewriting:
                    draft.rewrite()
                _publish(workspace, draft)
                if original:
                    original.save(taken=stamp)
            _tidy(workspace)
    except (OSError, duckdb.IOException, duckdb.FatalException, duckdb.TransactionException) as error:
        raise StorageError(f"cannot publish {workspace.results}: {error}. The ledger is unharmed") from None


@contextmanager
def _draft_folder(workspace: Workspace) -> Iterator[Path]:
    # DuckDB takes a ? for the start of a URL's query when it names its write-ahead log, so it cannot write there.
    folder = Path(tempfile.mkdtemp()) if "?" in str(workspace.root) else workspace.editions / "draft"
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir()
    try:
        yield folder
    finally:
        shutil.rmtree(folder, ignore_errors=True)


def _adopted(workspace: Workspace) -> Edition | None:
    """The current edition. A plain file is first moved into a folder of its own."""
    if _is_plain_file(workspace):
        copied, folder = _copied_edition(workspace), _new_folder(workspace)
        for name in (NAME, f"{NAME}.wal"):
            if (workspace.root / name).exists():
                (workspace.root / name).rename(folder / name)
        _link(workspace, folder)
        if copied:
            Edition(folder).save(**copied.notes)
            copied.save(taken=copied.stamp())
    return current_edition(workspace)


def _publish(workspace: Workspace, draft: Edition) -> None:
    beside = workspace.editions / "draft"
    if draft.folder != beside:
        shutil.rmtree(beside, ignore_errors=True)
        draft = Edition(Path(shutil.move(draft.folder, beside)))
    draft.save(taken=draft.stamp(), published=draft.stamp())
    _link(workspace, draft.folder.replace(_new_folder(workspace)))


def _link(workspace: Workspace, folder: Path) -> None:
    link = workspace.root / ".results.link"
    link.unlink(missing_ok=True)
    link.symlink_to(folder.relative_to(workspace.root) / NAME)
    link.replace(workspace.results)


def _superseded(workspace: Workspace) -> list[Edition]:
    newest = _copied_edition(workspace) or current_edition(workspace)
    return [edition for edition in _editions(workspace) if not newest or edition.folder != newest.folder]


def _tidy(workspace: Workspace) -> None:
    for edition in _superseded(workspace):
        if _warning(edition) is None:
            shutil.rmtree(edition.folder)
    for warning in kept_edition_warnings(workspace):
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


def kept_edition_warnings(workspace: Workspace) -> list[str]:
    """A warning for each earlier edition that is kept because it may hold a user's writes."""
    return [warning for edition in _superseded(workspace) if (warning := _warning(edition))]


def remove_from_kept_editions(workspace: Workspace, study: str, created_at: float, call_ids: set[str]) -> None:
    """Take a deleted study and its dropped replies out of the earlier editions that are kept for a user's writes."""
    with FileLock(workspace.editions / ".lock"):
        for edition in _superseded(workspace):
            if not edition.file.exists():
                continue
            if edition.refusal():
                log.warning("%s is in use or damaged, so it may still hold '%s'; delete it", edition.file, study)
                continue
            # The work is done on a copy, since a reader may have the edition open.
            with _draft_folder(workspace) as folder:
                edition.copy_to(folder)
                draft = Edition(folder)
                if _delete_study(draft, list(edition.notes.get("checksums", {})), study, created_at, call_ids):
                    draft.rewrite()
                    shutil.copyfile(draft.file, edition.folder / "rewritten")
                    (edition.folder / f"{NAME}.wal").unlink(missing_ok=True)
                    (edition.folder / "rewritten").replace(edition.file)


def _delete_study(edition: Edition, our_tables: list[str], study: str, created_at: float, call_ids: set[str]) -> bool:
    """Return whether the edition held the study. One of the same name from another ledger is left alone."""
    with duckdb.connect(edition.file, config=DUCKDB_CONFIG) as connection:
        with suppress(duckdb.CatalogException, duckdb.BinderException):
            created = connection.execute("select epoch(created_at) from studies where study = ?", [study]).fetchone()
            if created and not math.isclose(created[0], created_at, rel_tol=0, abs_tol=0.001):
                return False
        for table in our_tables:
            # The user may have dropped the table, and a few tables have no column for the study.
            with suppress(duckdb.CatalogException, duckdb.BinderException):
                if table == "calls":
                    connection.execute("delete from calls where list_contains(?, call_id)", [sorted(call_ids)])
                else:
                    connection.execute(f"delete from {quote_identifier(table)} where study = ?", [study])
    return True


@cache
def _warn_once(edition: Path, warning: str) -> None:
    """One command may read an edition several times."""
    log.warning("%s", warning)


@contextmanager
def read_results(workspace: Workspace) -> Iterator[duckdb.DuckDBPyConnection]:
    """A read-only connection, to a copy if someone holds the file for writing. Warns if the ledger is ahead."""
    if (edition := current_edition(workspace)) is None:
        raise InputError(f"{workspace.root} has no results yet; make them with alphalaw run, or alphalaw analyze")
    if warning := staleness_warning(workspace, edition.notes):
        _warn_once(edition.folder, warning)
    with connect_read_only(workspace, edition) as connection:
        yield connection


@contextmanager
def connect_read_only(workspace: Workspace, edition: Edition) -> Iterator[duckdb.DuckDBPyConnection]:
    with tempfile.TemporaryDirectory() as folder:
        try:
            connection = duckdb.connect(workspace.results, read_only=True, config=DUCKDB_CONFIG)
        except duckdb.Error:
            (current_edition(workspace) or edition).copy_to(Path(folder))
            try:
                connection = duckdb.connect(Path(folder, NAME), read_only=True, config=DUCKDB_CONFIG)
            except duckdb.Error:
                raise InputError(f"{workspace.results} is damaged; alphalaw analyze rebuilds it") from None
        with connection:
            yield connection
