"""Publish the results, or open them, from outside a Prefect flow.

The library and the report use this. Their queries expect today's tables, so results that another version of alphalaw
published are rebuilt before they are read.
"""

import logging
import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

from duckdb import DuckDBPyConnection

from alphalaw.store.results import editions
from alphalaw.store.results.edition_folder import Edition
from alphalaw.store.results.freshness import code_version
from alphalaw.workspace import Workspace

log = logging.getLogger("alphalaw")
REBUILD_NOTICE = (
    "the tables are from another version of alphalaw; making them again from the ledger, which buys nothing"
)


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
