"""Removing a deleted study's runs from the workspace's Prefect database, for `alphalaw delete --drop-replies`.

The runs hold the study's templates, its problems' ids and the causes of its failures. Deleting them through Prefect's
API would leave their events and artifacts behind, and their text in the file's free pages. So the rows are deleted
directly.
"""

import logging
import sqlite3
from contextlib import closing

from alphalaw.store.ledger.connection import in_chunks, placeholders
from alphalaw.workspace import Workspace

log = logging.getLogger("alphalaw")
LOCK_WAIT_S = 30
TABLES_WITHOUT_CASCADE = ("log", "artifact_collection", "artifact", "flow_run_input")
"""Prefect's tables whose rows belong to a flow run, but are not deleted with it by a foreign key."""


def delete_runs(workspace: Workspace, study: str) -> None:
    """Delete the flow runs that measured a study, or warn if that fails. Deployments and their schedules stay."""
    file = workspace.prefect / "prefect.db"
    if not file.is_file():
        return
    try:
        with closing(sqlite3.connect(file, timeout=LOCK_WAIT_S)) as database:
            database.execute("pragma foreign_keys = on")
            database.execute("pragma secure_delete = on")
            run_ids = _find_runs(database, study)
            if not run_ids:
                return
            with database:
                for run_id in run_ids:
                    _delete_run(database, run_id)
            database.execute("vacuum")
            database.execute("pragma wal_checkpoint(truncate)")
    except sqlite3.Error as error:
        log.warning(
            "The runs of study '%s' could not be removed from Prefect's history in %s (%s). To remove them, delete "
            "that file, which also removes all other runs and schedules.",
            study,
            file,
            error,
        )


def _find_runs(database: sqlite3.Connection, study: str) -> set[str]:
    """Return the ids of a study's flow runs.

    A run from the command line, and a shard, are named after the study. A scheduled run names it in its first log line.
    """
    by_name = "select id from flow_run where name = ? or instr(name, ?) = 1"
    by_log_line = "select flow_run_id from log where instr(message, ?) = 1"
    rows = database.execute(by_name, (study, f"{study} · shard ")).fetchall()
    rows += database.execute(by_log_line, (f"Study '{study}': ",)).fetchall()
    return {run_id for (run_id,) in rows if run_id}


def _delete_run(database: sqlite3.Connection, run_id: str) -> None:
    events_of_run = "select event_id from event_resources where resource_id = ?"
    rows = database.execute(events_of_run, (f"prefect.flow-run.{run_id}",)).fetchall()
    for event_ids in in_chunks(event_id for (event_id,) in rows):
        marks = placeholders(len(event_ids))
        database.execute(f"delete from events where id in ({marks})", event_ids)
        database.execute(f"delete from event_resources where event_id in ({marks})", event_ids)
    for table in TABLES_WITHOUT_CASCADE:
        database.execute(f"delete from {table} where flow_run_id = ?", (run_id,))
    database.execute("delete from flow_run where id = ?", (run_id,))
