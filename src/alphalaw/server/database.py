"""Prefect's own database. It holds schedules and the history of runs but no reply, so it can be replaced."""

import logging
import sqlite3
from contextlib import closing
from pathlib import Path
from urllib.parse import quote

log = logging.getLogger("alphalaw")
NAME = "prefect.db"
CHECKED_WHOLE_BYTES = 100_000_000
"""Checking all of a larger file would delay every command, so only its table of flow runs is checked."""


def database_settings(folder: Path) -> dict[str, str]:
    """The server's settings for the database in this folder, which is first set aside if it is damaged."""
    if (folder / NAME).is_file() and _is_damaged(folder / NAME):
        for file in (folder / f"{NAME}{ending}" for ending in ("-shm", "-wal", "")):
            if file.exists():
                file.replace(folder / f"damaged-{file.name}")
        log.warning(
            "%s was damaged, and is now damaged-%s. It holds no replies; Prefect's schedules and history start empty",
            *(folder / NAME, NAME),
        )
    # Left to itself, Prefect would put the path into a URL without quoting it.
    return {"PREFECT_SERVER_DATABASE_CONNECTION_URL": f"sqlite+aiosqlite:///{quote(str(folder / NAME))}"}


def _is_damaged(file: Path) -> bool:
    scope = "1" if file.stat().st_size <= CHECKED_WHOLE_BYTES else "flow_run"
    try:
        with closing(sqlite3.connect(file)) as database:
            return database.execute(f"pragma quick_check({scope})").fetchall() != [("ok",)]
    except sqlite3.DatabaseError as error:
        return error.sqlite_errorcode & 0xFF in (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB)
