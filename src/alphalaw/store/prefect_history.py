"""Removing a study's runs from the workspace's Prefect database.

They hold its templates, its problems' ids and the causes of its failures. Prefect's API would leave their events and
artifacts behind, and their text in the file's free pages, so the rows are deleted here.
"""

import logging
import sqlite3
from contextlib import closing

from alphalaw.store.ledger.connection import CHUNK_SIZE
from alphalaw.workspace import Workspace

log = logging.getLogger("alphalaw")
LOCK_WAIT_S = 30
BY_FLOW_RUN = ("log", "artifact_collection", "artifact", "flow_run_input")
"""Tables whose rows do not go with their flow run by a foreign key."""


def delete_runs(workspace: Workspace, study: str) -> None:
    """Delete the flow runs that measured a study. Deployments and their schedules stay."""
    file = workspace.prefect / "prefect.db"
    if not file.is_file():
        return
    try:
        with closing(sqlite3.connect(file, timeout=LOCK_WAIT_S)) as database:
            database.execute("pragma foreign_keys = on")
            database.execute("pragma secure_delete = on")
            if not (run_ids := _runs_of(database, study)):
                return
            with database:
                for run_id in run_ids:
                    _delete_run(database, run_id)
            database.execute("vacuum")
            database.execute("pragma wal_checkpoint(truncate)")
    except sqlite3.Error as error:
        log.warning("the runs of '%s' may still be in %s (%s); deleting that file removes them", study, file, error)


def _runs_of(database: sqlite3.Connection, study: str) -> set[str]:
    """A run from the command line is named after its study. A scheduled one names it in its first log line."""
    named = "select id from flow_run where name = ? or instr(name, ?) = 1"
    logged = "select flow_run_id from log where instr(message, ?) = 1"
    rows = database.execute(named, (study, f"{study} · shard ")).fetchall()
    rows += database.execute(logged, (f"Study '{study}': ",)).fetchall()
    return {run_id for (run_id,) in rows if run_id}


def _delete_run(database: sqlite3.Connection, run_id: str) -> None:
    about_run = "select event_id from event_resources where resource_id = ?"
    event_ids = database.execute(about_run, (f"prefect.flow-run.{run_id}",)).fetchall()
    for start in range(0, len(event_ids), CHUNK_SIZE):
        chunk = [event_id for (event_id,) in event_ids[start : start + CHUNK_SIZE]]
        marks = ", ".join("?" * len(chunk))
        database.execute(f"delete from events where id in ({marks})", chunk)
        database.execute(f"delete from event_resources where event_id in ({marks})", chunk)
    for table in BY_FLOW_RUN:
        database.execute(f"delete from {table} where flow_run_id = ?", (run_id,))
    database.execute("delete from flow_run where id = ?", (run_id,))
