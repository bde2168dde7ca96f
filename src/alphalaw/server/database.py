"""The SQLite database of a Prefect server of our own.

It holds schedules and the history of runs but no reply, so a damaged one can be replaced.
"""

import logging
import sqlite3
from contextlib import closing
from pathlib import Path
from urllib.parse import quote

log = logging.getLogger("alphalaw")

FILE_NAME = "prefect.db"
MAX_BYTES_TO_CHECK_WHOLE = 100_000_000
"""Checking all of a larger file would delay every command, so only its table of flow runs is checked."""
PRIMARY_ERROR_CODE_MASK = 0xFF
"""SQLite's extended error codes hold the primary code in their lowest byte."""


def database_settings(folder: Path) -> dict[str, str]:
    """Return the server's settings for the database in this folder, after setting it aside if it is damaged."""
    database = folder / FILE_NAME
    if database.is_file() and _is_damaged(database):
        _set_aside(database)
    # Left to itself, Prefect would put the path into a URL without quoting it.
    return {"PREFECT_SERVER_DATABASE_CONNECTION_URL": f"sqlite+aiosqlite:///{quote(str(database))}"}


def _is_damaged(database: Path) -> bool:
    # The argument of quick_check is either the most errors to report, or the one table to check.
    argument = "1" if database.stat().st_size <= MAX_BYTES_TO_CHECK_WHOLE else "flow_run"
    try:
        with closing(sqlite3.connect(database)) as connection:
            return connection.execute(f"pragma quick_check({argument})").fetchall() != [("ok",)]
    except sqlite3.DatabaseError as error:
        primary_code = error.sqlite_errorcode & PRIMARY_ERROR_CODE_MASK
        return primary_code in (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB)


def _set_aside(database: Path) -> None:
    for suffix in ("-shm", "-wal", ""):
        file = database.with_name(database.name + suffix)
        if file.exists():
            file.replace(file.with_name(f"damaged-{file.name}"))
    log.warning(
        "%s was damaged, and is now damaged-%s. It holds no replies; Prefect's schedules and history start empty",
        database,
        database.name,
    )
