"""Publish the results, or open them, from outside a Prefect flow.

The library and the report use this. Their queries expect today's tables, so results that another version of alphalaw
published are rebuilt before they are read.
"""

import logging
import os
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

from duckdb import DuckDBPyConnection

from alphalaw.activity import show_activity
from alphalaw.errors import AlphalawError
from alphalaw.store.ledger.database import Database
from alphalaw.store.results import editions
from alphalaw.store.results.edition_folder import Edition
from alphalaw.store.results.freshness import code_version, staleness_warning
from alphalaw.workspace import Workspace

log = logging.getLogger("alphalaw")
REBUILD_NOTICE = (
    "These tables were built by another version of alphalaw, so they are being rebuilt from the stored replies. "
    "No model is called."
)
MIN_AGE_TO_REBUILD_S = 30
"""During a run, tables newer than this many seconds are not rebuilt, since one command may read them several times."""


def publish(workspace: Workspace, into: Workspace | None = None) -> None:
    """Bring every table up to date with the ledger, and publish the results as a new edition.

    Args:
        workspace: The workspace whose ledger is read.
        into: The workspace that receives the results, if it is another one.
    """
    # These imports are slow, and most callers only read.
    from alphalaw.analysis.refresh import refreshed_draft
    from alphalaw.analysis.tables import ANALYSES

    with refreshed_draft(workspace, into=into) as draft:
        for study in sorted(draft.stale):
            study_data = draft.validate_study(study)
            for analysis in ANALYSES:
                analysis.run(study_data)


@contextmanager
def open_results(workspace: Workspace) -> Iterator[DuckDBPyConnection]:
    """Open the results read-only, first rebuilding them if another version of alphalaw published them."""
    _catch_up_with_run(workspace)
    edition = editions.current_edition(workspace)
    if edition and edition.notes.code != code_version():
        log.warning("%s", REBUILD_NOTICE)
        if not os.access(workspace.root, os.W_OK):
            with _open_temporary_rebuild(workspace) as connection:
                yield connection
            return
        publish(workspace)
    with editions.read_results(workspace) as connection:
        yield connection


@contextmanager
def _open_temporary_rebuild(workspace: Workspace) -> Iterator[DuckDBPyConnection]:
    """Rebuild the results of a read-only workspace in a temporary folder, and open them there."""
    with TemporaryDirectory() as folder:
        temporary = Workspace(Path(folder))
        publish(workspace, into=temporary)
        edition = Edition(temporary.results.resolve().parent)
        with editions.connect_read_only(temporary, edition) as connection:
            yield connection


@contextmanager
def read_latest_results(workspace: Workspace) -> Iterator[DuckDBPyConnection]:
    """Yield a read-only connection for a user's own query. If a run is under way, its replies so far are included."""
    _catch_up_with_run(workspace)
    with editions.read_results(workspace) as connection:
        yield connection


def _catch_up_with_run(workspace: Workspace) -> None:
    """Publish what a run that is under way has measured so far.

    A run publishes only when it ends, so that it spends no time or memory on tables that nobody reads. Whoever reads
    them earlier does the work, in their own process.
    """
    if not (workspace.has_ledger and os.access(workspace.root, os.W_OK) and _is_run_under_way(workspace)):
        return
    edition = editions.current_edition(workspace)
    if edition:
        # The link to the newest edition is replaced by each publish.
        age_s = time.time() - workspace.results.lstat().st_mtime
        if age_s < MIN_AGE_TO_REBUILD_S or staleness_warning(workspace, edition.notes) is None:
            return
    try:
        with show_activity("Updating the tables with the running study's replies"):
            publish(workspace)
    except AlphalawError as error:
        if edition is None:
            raise
        log.warning("The tables could not be updated, so the earlier ones are shown. %s", error)


def _is_run_under_way(workspace: Workspace) -> bool:
    try:
        with Database.open_without_upgrading(workspace) as ledger:
            return ledger.is_in_use()
    except AlphalawError:
        # The tables can be read without the ledger, and the reader is then warned.
        return False
