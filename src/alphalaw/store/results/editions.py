"""Publishing and reading results.duckdb, without waiting for those who have it open or losing what they wrote.

DuckDB lets one process write or several read, so a run never touches the file that users see. It copies that file to a
draft, updates the draft, and publishes it as a new *edition* by pointing the link results.duckdb at it:

    results.duckdb -> editions/7/results.duckdb

Each edition has its own folder, and so its own write-ahead log. A connection that is still open goes on with its
edition and cannot damage a later one. A superseded edition is deleted, unless it may hold a user's writes that the
current one lacks. Then it is kept, with a warning.

An edition's *stamp* is the size and modification time of its files, so any write changes it. Its *notes* say what it
was made from. Both are defined in `edition_folder.py`.
"""

import logging
import math
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import cache
from pathlib import Path

import duckdb
from filelock import FileLock

from alphalaw.errors import InputError, StorageError
from alphalaw.store.results.edition_folder import DATABASE_NAME, DUCKDB_CONFIG, WAL_NAME, Edition
from alphalaw.store.results.freshness import staleness_warning
from alphalaw.store.results.query import quote_identifier
from alphalaw.workspace import Workspace

log = logging.getLogger("alphalaw")


# Finding editions


def current_edition(workspace: Workspace) -> Edition | None:
    """Return the edition that results.duckdb stands for, or None if nothing has been published."""
    if not workspace.results.exists():
        return None
    edition = Edition(workspace.results.resolve().parent)
    source = _original_of_plain_file(workspace)
    if source:
        edition.notes = source.notes
    return edition


def _all_editions(workspace: Workspace) -> list[Edition]:
    """Return the editions in the workspace's editions/ folder, oldest first."""
    folders = [folder for folder in workspace.editions.glob("[0-9]*") if folder.name.isdigit()]
    return [Edition(folder) for folder in sorted(folders, key=lambda folder: int(folder.name))]


def _is_plain_file(workspace: Workspace) -> bool:
    """Return whether results.duckdb is a file and not a link, as after copying a workspace with `cp -rL` or zip."""
    return workspace.results.is_file() and not workspace.results.is_symlink()


def _original_of_plain_file(workspace: Workspace) -> Edition | None:
    """If results.duckdb is a plain file and a complete copy of the newest edition, return that edition.

    The copy has no notes of its own, so it takes that edition's.
    """
    editions = _all_editions(workspace) if _is_plain_file(workspace) else []
    if not editions:
        return None
    newest = editions[-1]
    # Copying through the link leaves the write-ahead log behind, so the copy would lack its writes.
    # A stamp has one entry for the database, and a second for a log that is not empty.
    has_write_ahead_log = len(newest.stamp()) > 1
    if has_write_ahead_log:
        return None
    plain_file = Edition(workspace.root)
    is_sound = plain_file.open_error() is None or plain_file.is_open_for_writing()
    return newest if is_sound else None


def _superseded_editions(workspace: Workspace) -> list[Edition]:
    current = _original_of_plain_file(workspace) or current_edition(workspace)
    return [edition for edition in _all_editions(workspace) if not current or edition.folder != current.folder]


# Publishing


@contextmanager
def draft_edition(workspace: Workspace) -> Iterator[tuple[Edition, Edition | None]]:
    """Copy the current edition to a draft, and publish the draft if the block succeeds.

    Yields:
        The draft, and the edition that it was copied from. The first time, they are an empty draft and None.

    Raises:
        StorageError: If the files cannot be written, for instance because the disk is full.
    """
    try:
        workspace.editions.mkdir(0o700, parents=True, exist_ok=True)
        with FileLock(workspace.editions / ".lock"):
            with _draft_folder(workspace) as folder:
                draft = Edition(folder)
                _turn_plain_file_into_edition(workspace)
                original = current_edition(workspace)
                # Taken before the copy, so that a write during the copy counts as not copied.
                stamp_when_copied = original.stamp() if original else None
                if original:
                    original.copy_to(folder)

                yield draft, original

                if draft.needs_rewriting:
                    draft.rewrite()
                _publish(workspace, draft)
                if original:
                    # Note the state that was copied. If the original is never written to again, it can be deleted.
                    original.save(taken=stamp_when_copied)
            _delete_superseded_editions(workspace)
    except (OSError, duckdb.IOException, duckdb.FatalException, duckdb.TransactionException) as error:
        raise StorageError(
            f"alphalaw cannot publish {workspace.results} ({error}). The replies in the ledger are safe. Once the "
            "cause is fixed, run `alphalaw analyze`."
        ) from None


@contextmanager
def _draft_folder(workspace: Workspace) -> Iterator[Path]:
    """Yield an empty folder for a draft, and remove whatever is left of it afterwards."""
    # DuckDB takes a ? for the start of a URL's query when it names its write-ahead log, so it cannot write there.
    folder = Path(tempfile.mkdtemp()) if "?" in str(workspace.root) else workspace.editions / "draft"
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir()
    try:
        yield folder
    finally:
        shutil.rmtree(folder, ignore_errors=True)


def _turn_plain_file_into_edition(workspace: Workspace) -> None:
    """If results.duckdb is a plain file, move it into an edition's folder and leave a link in its place."""
    if not _is_plain_file(workspace):
        return
    source = _original_of_plain_file(workspace)
    folder = _make_next_folder(workspace)
    for name in (DATABASE_NAME, WAL_NAME):
        if (workspace.root / name).exists():
            (workspace.root / name).rename(folder / name)
    _point_link_at(workspace, folder)
    if source:
        Edition(folder).save(**vars(source.notes))
        source.save(taken=source.stamp())


def _publish(workspace: Workspace, draft: Edition) -> None:
    # A draft in a temporary folder first moves into the workspace, so that the last step is a rename on one disk.
    folder_in_workspace = workspace.editions / "draft"
    if draft.folder != folder_in_workspace:
        shutil.rmtree(folder_in_workspace, ignore_errors=True)
        shutil.move(draft.folder, folder_in_workspace)
        draft = Edition(folder_in_workspace)
    draft.save(taken=draft.stamp(), published=draft.stamp())
    published_folder = draft.folder.replace(_make_next_folder(workspace))
    _point_link_at(workspace, published_folder)


def _make_next_folder(workspace: Workspace) -> Path:
    last_number = max((int(edition.folder.name) for edition in _all_editions(workspace)), default=0)
    folder = workspace.editions / str(last_number + 1)
    folder.mkdir(parents=True)
    return folder


def _point_link_at(workspace: Workspace, folder: Path) -> None:
    """Replace the link results.duckdb in one step, so that a reader never finds it missing."""
    new_link = workspace.root / ".results.link"
    new_link.unlink(missing_ok=True)
    new_link.symlink_to(folder.relative_to(workspace.root) / DATABASE_NAME)
    new_link.replace(workspace.results)


# Superseded editions


def kept_edition_warnings(workspace: Workspace) -> list[str]:
    """Return a warning for each superseded edition that is kept because it may hold a user's writes."""
    warnings = [_reason_to_keep(edition) for edition in _superseded_editions(workspace)]
    return [warning for warning in warnings if warning]


def _delete_superseded_editions(workspace: Workspace) -> None:
    for edition in _superseded_editions(workspace):
        if _reason_to_keep(edition) is None:
            shutil.rmtree(edition.folder)
    for warning in kept_edition_warnings(workspace):
        log.warning("%s", warning)


def _reason_to_keep(edition: Edition) -> str | None:
    """Return a warning that says why a superseded edition must be kept, or None if it can be deleted."""
    if not edition.file.exists():
        return None
    if edition.is_open_for_writing():
        return (
            f"A read-write connection is still open on earlier results, and what it writes stays in {edition.file}. "
            "Reconnect to see the new results."
        )
    reason = edition.notes.kept_because
    if not reason and edition.stamp() != edition.notes.taken:
        reason = "holds writes that are not in results.duckdb"
    return f"{edition.file} {reason}. Copy what you need from it, and then delete it." if reason else None


def remove_from_kept_editions(workspace: Workspace, study: str, created_at: float, call_ids: set[str]) -> None:
    """Take a deleted study out of the superseded editions that are kept for a user's writes.

    Args:
        workspace: The workspace.
        study: The deleted study's name.
        created_at: When it was created, in Unix seconds. A study of that name from another ledger is left alone.
        call_ids: The calls whose replies were dropped with it.
    """
    with FileLock(workspace.editions / ".lock"):
        for edition in _superseded_editions(workspace):
            if not edition.file.exists():
                continue
            if edition.open_error():
                log.warning(
                    "%s is in use or damaged, so it may still hold the deleted study '%s'. Delete that file yourself.",
                    edition.file,
                    study,
                )
                continue
            # The work is done on a copy, since a reader may have the edition open.
            with _draft_folder(workspace) as folder:
                edition.copy_to(folder)
                draft = Edition(folder)
                with duckdb.connect(draft.file, config=DUCKDB_CONFIG) as connection:
                    if _holds_a_namesake(connection, study, created_at):
                        continue
                    _delete_study_rows(connection, list(edition.notes.checksums), study, call_ids)
                draft.rewrite()
                replacement = edition.folder / "rewritten"
                shutil.copyfile(draft.file, replacement)
                (edition.folder / WAL_NAME).unlink(missing_ok=True)
                replacement.replace(edition.file)


def _holds_a_namesake(connection: duckdb.DuckDBPyConnection, study: str, created_at: float) -> bool:
    """Return whether the study of this name in an edition is another one, which was created at another time."""
    with suppress(duckdb.CatalogException, duckdb.BinderException):
        row = connection.execute("select epoch(created_at) from studies where study = ?", [study]).fetchone()
        return row is not None and not math.isclose(row[0], created_at, rel_tol=0, abs_tol=0.001)
    return False


def _delete_study_rows(
    connection: duckdb.DuckDBPyConnection, our_tables: list[str], study: str, call_ids: set[str]
) -> None:
    for table in our_tables:
        # The user may have dropped the table, and a few tables have no column for the study.
        with suppress(duckdb.CatalogException, duckdb.BinderException):
            if table == "calls":
                connection.execute("delete from calls where list_contains(?, call_id)", [sorted(call_ids)])
            else:
                connection.execute(f"delete from {quote_identifier(table)} where study = ?", [study])


# Reading


@contextmanager
def read_results(workspace: Workspace) -> Iterator[duckdb.DuckDBPyConnection]:
    """Yield a read-only connection to the published results, and warn if they are out of date.

    Raises:
        InputError: If nothing has been published, or the file is damaged.
    """
    edition = current_edition(workspace)
    if edition is None:
        raise InputError(
            f"The workspace {workspace.root} has no results yet. Make them with `alphalaw run` or `alphalaw analyze`."
        )
    warning = staleness_warning(workspace, edition.notes)
    if warning:
        _warn_once(edition.folder, warning)
    with connect_read_only(workspace, edition) as connection:
        yield connection


@contextmanager
def connect_read_only(workspace: Workspace, edition: Edition) -> Iterator[duckdb.DuckDBPyConnection]:
    """Yield a read-only connection to the results, or to a temporary copy if someone has them open for writing."""
    with tempfile.TemporaryDirectory() as folder:
        try:
            connection = duckdb.connect(workspace.results, read_only=True, config=DUCKDB_CONFIG)
        except duckdb.Error:
            # A later edition may have been published since the caller looked.
            latest = current_edition(workspace) or edition
            latest.copy_to(Path(folder))
            try:
                connection = duckdb.connect(Path(folder, DATABASE_NAME), read_only=True, config=DUCKDB_CONFIG)
            except duckdb.Error:
                raise InputError(
                    f"{workspace.results} is damaged. Run `alphalaw analyze` to rebuild it from the ledger."
                ) from None
        with connection:
            yield connection


@cache
def _warn_once(edition_folder: Path, warning: str) -> None:
    """Log a warning once for each edition, which one command may read several times. The cache does the counting."""
    log.warning("%s", warning)
