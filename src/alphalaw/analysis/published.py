"""Publishing tables outside a flow, and reading them as this version makes them."""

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
MAKING_AGAIN = "the tables are from another version of alphalaw; making them again from the ledger, which buys nothing"


def publish(workspace: Workspace, into: Workspace | None = None) -> None:
    """Bring every table up to date with the ledger."""
    # These load statsmodels and scikit-learn.
    from alphalaw.analysis.refresh import refreshed_draft
    from alphalaw.analysis.tables import ANALYSES

    with refreshed_draft(workspace, into=into) as draft:
        for study in sorted(draft.stale):
            data = draft.validate_study(study)
            for analysis in ANALYSES:
                analysis.run(data)


@contextmanager
def open_results(workspace: Workspace) -> Iterator[DuckDBPyConnection]:
    """As `editions.read_results`, for our own queries: tables that another version made are first made again."""
    edition = editions.current_edition(workspace)
    if edition and edition.notes.code != code_version():
        log.warning("%s", MAKING_AGAIN)
        if not os.access(workspace.root, os.W_OK):
            with TemporaryDirectory() as folder:
                publish(workspace, into=(elsewhere := Workspace(Path(folder))))
                with editions.connect_read_only(elsewhere, Edition(elsewhere.results.resolve().parent)) as connection:
                    yield connection
            return
        publish(workspace)
    with editions.read_results(workspace) as connection:
        yield connection
