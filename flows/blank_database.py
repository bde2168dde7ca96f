"""Prefect makes its database by replaying over a hundred migrations. Do that once, and copy the result."""

import asyncio
import os
import shutil
import sqlite3
from contextlib import closing, suppress
from pathlib import Path

import prefect
from platformdirs import user_cache_path
from prefect.server.database import provide_database_interface


def provide(database: Path) -> None:
    blank = user_cache_path("alphalaw") / f"prefect-{prefect.__version__}.db"
    if database.exists():
        return
    # Without a cache, the server migrates as usual.
    with suppress(OSError, sqlite3.Error):
        if blank.exists():
            shutil.copyfile(blank, database.with_suffix(".draft")).replace(database)
            return
        asyncio.run(_migrate())
        blank.parent.mkdir(parents=True, exist_ok=True)
        draft = blank.with_suffix(f".{os.getpid()}")
        with closing(sqlite3.connect(f"{database.as_uri()}?mode=rw", uri=True)) as made:
            made.execute("vacuum into ?", [str(draft)])
        draft.replace(blank)


async def _migrate() -> None:
    interface = provide_database_interface()
    await interface.create_db()
    await (await interface.engine()).dispose()
