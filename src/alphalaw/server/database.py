"""The SQLite database of a Prefect server of our own.

It holds schedules and the history of runs but no reply, so a damaged one can be replaced.

Prefect creates a database by running over a hundred migrations, which takes longer than all the rest of its start. So
the first empty database is kept as a *template* in the user's cache folder, and later workspaces start from a copy.
"""

import asyncio
import logging
import os
import shutil
import sqlite3
from contextlib import closing, suppress
from importlib.metadata import version
from pathlib import Path
from urllib.parse import quote

import platformdirs

log = logging.getLogger("alphalaw")

FILE_NAME = "prefect.db"
MAX_BYTES_TO_CHECK_WHOLE = 100_000_000
"""Checking all of a larger file would delay every command, so only its table of flow runs is checked."""
PRIMARY_ERROR_CODE_MASK = 0xFF
"""SQLite's extended error codes hold the primary code in their lowest byte."""


def database_settings(folder: Path) -> dict[str, str]:
    """Return the server's settings for the database in this folder.

    A damaged database is first set aside, and a missing one is copied from the template if there is one.
    """
    database = folder / FILE_NAME
    if database.is_file() and _is_damaged(database):
        _set_aside(database)
    if not database.exists():
        _copy_template(database)
    # Left to itself, Prefect would put the path into a URL without escaping characters such as `?`.
    return {"PREFECT_SERVER_DATABASE_CONNECTION_URL": f"sqlite+aiosqlite:///{quote(str(database))}"}


def create_if_missing(folder: Path) -> None:
    """In the server's process, create the database with Prefect's migrations, and keep a copy as the template."""
    database = folder / FILE_NAME
    if database.exists():
        return
    from prefect.server.database import provide_database_interface

    asyncio.run(provide_database_interface().create_db())
    # The server has not started yet, so the copy holds no run. Without a cache folder, each workspace migrates anew.
    template = template_path()
    draft = template.with_suffix(f".{os.getpid()}")
    with suppress(OSError, sqlite3.Error), closing(sqlite3.connect(database)) as connection:
        template.parent.mkdir(parents=True, exist_ok=True)
        connection.execute("vacuum into ?", [str(draft)])
        draft.replace(template)


def template_path() -> Path:
    """Return where the empty database of the installed version of Prefect is kept."""
    return platformdirs.user_cache_path("alphalaw") / f"empty-prefect-{version('prefect')}.db"


def _copy_template(database: Path) -> None:
    template = template_path()
    draft = database.with_suffix(".draft")
    with suppress(OSError):
        if template.is_file() and not _is_damaged(template):
            shutil.copyfile(template, draft)
            # A deleted database may have left its write-ahead log behind, which SQLite would apply to the copy.
            for suffix in ("-shm", "-wal"):
                database.with_name(database.name + suffix).unlink(missing_ok=True)
            draft.replace(database)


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
        "Prefect's database %s was damaged, and has been renamed to damaged-%s. No reply is lost, but the history of "
        "runs starts empty and any schedules must be created again.",
        database,
        database.name,
    )
