"""Turning SQLite's and PostgreSQL's errors into ours, which tell the user what happened and what to do.

A `StorageError` means that the ledger cannot be used, so a run must stop. A `StatementError` affects one write only.
"""

import sqlite3

from alphalaw.errors import AlphalawError, InputError, StorageError
from alphalaw.workspace import Workspace

SMALLEST_PAGE_BYTES = 512
"""A whole SQLite file is a multiple of this, whatever its page size."""
DAMAGED = (
    "It is damaged or cut short. Restore it from a backup, together with its -wal file if there was one. Without a "
    "backup, save what is left with `sqlite3 ledger.sqlite .recover | sqlite3 recovered.sqlite`. Meanwhile, "
    "`alphalaw sql` can still read the last published tables, including the replies."
)
NOT_WRITABLE = "The file or its folder cannot be written. Change their permissions, or work on a copy of the workspace."
SQLITE_CAUSES = {
    sqlite3.SQLITE_FULL: "The disk is full. Free some space.",
    sqlite3.SQLITE_CORRUPT: DAMAGED,
    sqlite3.SQLITE_NOTADB: DAMAGED,
    sqlite3.SQLITE_BUSY: "Another program has kept it locked. Close that program, or end its transaction.",
    sqlite3.SQLITE_READONLY: NOT_WRITABLE,
    sqlite3.SQLITE_PERM: NOT_WRITABLE,
    sqlite3.SQLITE_CANTOPEN: (
        "It cannot be opened. Check that it is a file, and that you may read it and write in its folder."
    ),
    sqlite3.SQLITE_IOERR: "The disk failed to read or write it. Check the disk, its free space and your quota.",
    sqlite3.SQLITE_PROTOCOL: "File locks do not work on this disk. Move the workspace to a local disk.",
}


class StatementError(AlphalawError):
    """The ledger refused one statement. It is otherwise sound, so other writes can go on."""


def explain_sqlite_error(name: str, error: Exception) -> AlphalawError:
    """Return our error for one of SQLite's. `name` is how messages refer to the ledger."""
    # The low byte of an extended code is its primary code.
    primary_code = getattr(error, "sqlite_errorcode", 0) & 0xFF
    cause = SQLITE_CAUSES.get(primary_code)
    if cause:
        return StorageError(f"alphalaw cannot use {name} ({error}). {cause}")
    return StatementError(f"A statement was refused by {name} ({error}).")


def explain_postgres_error(name: str, error: Exception) -> AlphalawError:
    """Return our error for one of psycopg's. `name` is how messages refer to the ledger."""
    import psycopg

    if isinstance(error, psycopg.OperationalError | psycopg.InterfaceError | psycopg.InternalError):
        return StorageError(
            f"alphalaw cannot use {name} ({str(error).strip()}). Check the server and ALPHALAW_LEDGER_URL."
        )
    return StatementError(f"A statement was refused by {name} ({str(error).strip()}).")


def check_ledger_file(workspace: Workspace) -> None:
    """Refuse a ledger file that is lost or cut short, which SQLite itself would open without complaint.

    Raises:
        InputError: If the file is missing or empty although results were made from it.
        StorageError: If the file ends in the middle of a page.
    """
    size = workspace.ledger.stat().st_size if workspace.ledger.exists() else 0
    if not size and workspace.results.exists():
        state = "empty" if workspace.ledger.exists() else "missing"
        raise InputError(
            f"The ledger {workspace.ledger} is {state}, although {workspace.results.name} holds tables that were made "
            "from a ledger. Restore it from a backup, or set ALPHALAW_LEDGER_URL if it was in PostgreSQL. The tables "
            "are untouched, and `alphalaw sql` can still read them. To start again, use another --workspace."
        )
    # A write-ahead log may still hold the rest of the last page.
    if size % SMALLEST_PAGE_BYTES and not workspace.ledger_log.exists():
        raise StorageError(f"alphalaw cannot use {workspace.ledger}. {DAMAGED}")
