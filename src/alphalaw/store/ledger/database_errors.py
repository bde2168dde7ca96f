"""Turning SQLite's and PostgreSQL's errors into ours, which tell the user what happened and what to do.

A `StorageError` means that the ledger cannot be used, so a run must stop. A `StatementError` affects one write only.
"""

import sqlite3

from alphalaw.errors import AlphalawError, InputError, StorageError
from alphalaw.workspace import Workspace

SMALLEST_PAGE_BYTES = 512
"""A whole SQLite file is a multiple of this, whatever its page size."""
DAMAGED = (
    "it is damaged or cut short. Restore it from a backup, with its -wal file if there was one, or save what is "
    "left with: sqlite3 ledger.sqlite .recover | sqlite3 recovered.sqlite. Until then, alphalaw sql still reads "
    "the tables last published, replies included"
)
NOT_WRITABLE = "it or its folder cannot be written; change their permissions, or work on a copy of the workspace"
SQLITE_CAUSES = {
    sqlite3.SQLITE_FULL: "the disk is full; make room",
    sqlite3.SQLITE_CORRUPT: DAMAGED,
    sqlite3.SQLITE_NOTADB: DAMAGED,
    sqlite3.SQLITE_BUSY: "another program has kept it locked; close that program's transaction",
    sqlite3.SQLITE_READONLY: NOT_WRITABLE,
    sqlite3.SQLITE_PERM: NOT_WRITABLE,
    sqlite3.SQLITE_CANTOPEN: "it cannot be opened; check that it is a file, and that you may read it and write there",
    sqlite3.SQLITE_IOERR: "the disk did not read or write it; check the disk, its free space and your quota",
    sqlite3.SQLITE_PROTOCOL: "its locks do not work here; keep the workspace on a local disk",
}


class StatementError(AlphalawError):
    """The ledger refused one statement. It is otherwise sound, so other writes can go on."""


def explain_sqlite_error(name: str, error: Exception) -> AlphalawError:
    """Return our error for one of SQLite's. `name` is how messages refer to the ledger."""
    # The low byte of an extended code is its primary code.
    primary_code = getattr(error, "sqlite_errorcode", 0) & 0xFF
    cause = SQLITE_CAUSES.get(primary_code)
    if cause:
        return StorageError(f"cannot use {name} ({error}): {cause}")
    return StatementError(f"{name} refused a statement: {error}")


def explain_postgres_error(name: str, error: Exception) -> AlphalawError:
    """Return our error for one of psycopg's. `name` is how messages refer to the ledger."""
    import psycopg

    if isinstance(error, psycopg.OperationalError | psycopg.InterfaceError | psycopg.InternalError):
        return StorageError(f"cannot use {name}: {str(error).strip()}")
    return StatementError(f"{name} refused a statement: {str(error).strip()}")


def check_ledger_file(workspace: Workspace) -> None:
    """Refuse a ledger file that is lost or cut short, which SQLite itself would open without complaint.

    Raises:
        InputError: If the file is missing or empty although results were made from it.
        StorageError: If the file ends in the middle of a page.
    """
    size = workspace.ledger.stat().st_size if workspace.ledger.exists() else 0
    if not size and workspace.results.exists():
        raise InputError(
            f"{workspace.ledger} is {'empty' if workspace.ledger.exists() else 'missing'}, though "
            f"{workspace.results.name} holds tables that were made from a ledger. Restore it from a backup, or set "
            "ALPHALAW_LEDGER_URL if it was in PostgreSQL. The tables are untouched, and alphalaw sql still reads "
            "them; to start afresh, use another --workspace"
        )
    # A write-ahead log may still hold the rest of the last page.
    if size % SMALLEST_PAGE_BYTES and not workspace.ledger_log.exists():
        raise StorageError(f"cannot use {workspace.ledger}: {DAMAGED}")
