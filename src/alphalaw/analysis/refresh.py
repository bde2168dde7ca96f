"""Bring a draft of the results up to date with the ledger, and publish it once it has been analysed.

The flow `analyze` and `published.publish` both work inside `refreshed_draft`. The draft starts as a copy of the last
edition, so a user's own tables carry over, and only the studies that have changed are loaded again. An edition that
holds something that the new one would lose is marked to be kept.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass

import duckdb

from alphalaw.analysis.data.study_data import StudyData
from alphalaw.analysis.tables import ANALYSES
from alphalaw.digest import digest
from alphalaw.store.ledger.database import Database
from alphalaw.store.results.edition_folder import DUCKDB_CONFIG, MEMORY_LIMIT, STORAGE_VERSION, Edition, EditionNotes
from alphalaw.store.results.editions import draft_edition
from alphalaw.store.results.freshness import (
    APPEND_ONLY_TABLES,
    LedgerSummary,
    code_version,
    stale_studies,
    summarize_ledger,
)
from alphalaw.store.results.load import load_studies
from alphalaw.store.results.query import checksums, table_names
from alphalaw.store.results.record_tables import RECORD_TABLES
from alphalaw.store.results.validation import load_suites, validate_study
from alphalaw.workspace import Workspace

ALL_TABLES = [*RECORD_TABLES, *(analysis.table for analysis in ANALYSES)]
"""Every table that alphalaw publishes: those loaded from the ledger, and then those that analyses fill."""
ALL_TABLE_NAMES = [table.name for table in ALL_TABLES]


@dataclass
class Draft:
    """The results that are being rebuilt, and that nobody else can see yet."""

    connection: duckdb.DuckDBPyConnection
    """The draft's database, open for writing."""
    workspace: Workspace
    """The workspace whose ledger and expectation suites are used."""
    stale: set[str]
    """The studies that have been loaded again, and are yet to be validated and analysed."""

    def validate_study(self, study: str) -> StudyData:
        """Mark a study's clean revisions with the expectation suites, and return its data for the analyses."""
        validate_study(self.connection, self.workspace, study)
        return StudyData(self.connection, study)


@contextmanager
def refreshed_draft(workspace: Workspace, *, rebuild: bool = False, into: Workspace | None = None) -> Iterator[Draft]:
    """Yield a draft with the changed studies loaded, and publish it if the caller's block ends without an error.

    Args:
        workspace: The workspace whose ledger is read.
        rebuild: Whether to load every study, even if it has not changed.
        into: The workspace that receives the results, if it is another one.
    """
    # Tables can be reused only if the same code and the same expectation suites built them.
    basis = digest(code_version(), load_suites(workspace))
    with (
        Database.open(workspace) as ledger,
        draft_edition(into or workspace) as (edition, previous),
        _connect(edition, previous) as connection,
    ):
        with ledger.snapshot():
            ledger_id = ledger.ledger_id()
            tick = ledger.last_tick()
            # For each study and ledger table, this has a short text that changes whenever those rows do. An edition
            # stores it as `fingerprints`. The entry "studies" is the study's time of creation.
            summary = summarize_ledger(ledger, tick)
            if previous and _can_reuse(connection, ledger, previous, basis) and not rebuild:
                stale = stale_studies(previous.notes.fingerprints, summary)
                _delete_studies(connection, stale)
                # DuckDB leaves deleted rows in a file's free blocks. Rewriting the file removes them for good.
                edition.needs_rewriting = _has_deleted_study(previous.notes.fingerprints, summary)
            else:
                stale = set(summary)
                edition.needs_rewriting = previous is not None
                _recreate_tables(connection, previous)
            load_studies(connection, ledger, sorted(stale))
        # A study that was deleted from the ledger is stale too, but has nothing left to analyse.
        existing_studies = {study for study in stale if "studies" in summary.get(study, {})}
        yield Draft(connection, workspace, existing_studies)
        edition.save(
            ledger=ledger_id,
            tick=tick,
            fingerprints=summary,
            basis=basis,
            code=code_version(),
            checksums=checksums(connection, ALL_TABLE_NAMES),
        )


def _connect(edition: Edition, previous: Edition | None) -> duckdb.DuckDBPyConnection:
    """Open the draft. If the copy of the previous edition cannot be opened, keep that edition and start empty."""
    config = DUCKDB_CONFIG | {"memory_limit": MEMORY_LIMIT, "storage_compatibility_version": STORAGE_VERSION}
    try:
        return duckdb.connect(edition.file, config=config)
    except duckdb.Error:
        if previous is None:
            raise
    previous.save(kept_because="could not be opened, so the results were rebuilt without any tables of yours")
    # Forget what that edition held, so that none of its tables is taken to be in the empty draft.
    previous.notes = EditionNotes(kept_because=previous.notes.kept_because)
    for file in edition.folder.iterdir():
        file.unlink()
    return duckdb.connect(edition.file, config=config)


def _can_reuse(connection: duckdb.DuckDBPyConnection, ledger: Database, previous: Edition, basis: str) -> bool:
    """Return whether the previous edition's tables are still right. Keep it if it holds what a rebuild would lose."""
    is_unedited = _is_unedited(connection, previous)
    if previous.notes.tick is not None and not _is_same_ledger(ledger, previous.notes):
        previous.save(kept_because="holds tables made from another ledger, or from a later state of this one")
        return False
    return is_unedited and previous.notes.basis == basis


def _is_unedited(connection: duckdb.DuckDBPyConnection, previous: Edition) -> bool:
    """Return whether alphalaw's tables are as they were published. If a user changed one, the edition is kept."""
    published_checksums = previous.notes.checksums
    if published_checksums:
        user_tables = set(table_names(connection)) - set(published_checksums)
        clashing_names = [name for name in ALL_TABLE_NAMES if name in user_tables]
        if clashing_names:
            previous.save(kept_because=f"holds your own {', '.join(clashing_names)}, a name that alphalaw now uses")
            return False
    if previous.stamp() == previous.notes.published:
        # The file has the size and the time that it was published with, so nobody has written to it.
        return True
    current_checksums = checksums(connection, published_checksums)
    edited_tables = [name for name, checksum in current_checksums.items() if checksum != published_checksums[name]]
    if edited_tables:
        previous.save(kept_because=f"holds your changes to {', '.join(edited_tables)}, which every publish rebuilds")
    return current_checksums == published_checksums


def _is_same_ledger(ledger: Database, notes: EditionNotes) -> bool:
    """Return whether an edition was built from this ledger, and not from another one or from a later state of it.

    A tick counts the ledger's writes. Up to the edition's tick, the ledger must still hold what it held then.
    """
    if notes.ledger not in (None, ledger.ledger_id()) or notes.tick is None or notes.tick > ledger.last_tick():
        return False
    summary_at_tick = summarize_ledger(ledger, notes.tick)
    for study, published in notes.fingerprints.items():
        current = summary_at_tick.get(study)
        if current is None or current.get("studies") != published.get("studies"):
            # A study that has been deleted since says nothing about the ledger.
            continue
        if any(current.get(table) != published.get(table) for table in APPEND_ONLY_TABLES):
            return False
    return True


def _has_deleted_study(published: LedgerSummary, current: LedgerSummary) -> bool:
    """Return whether a published study has been deleted, even if a new one has taken its name."""
    created_at = {study: tables["studies"] for study, tables in published.items() if "studies" in tables}
    return any(current.get(study, {}).get("studies") != created_at[study] for study in created_at)


def _recreate_tables(connection: duckdb.DuckDBPyConnection, previous: Edition | None) -> None:
    """Replace all of alphalaw's tables with empty ones."""
    if previous:
        # An earlier version may have had tables that this one does not.
        for name in previous.notes.checksums:
            connection.execute(f'drop table if exists "{name}"')
    # Each column's comment is a statement and each commit waits for the disk, so one transaction is much quicker.
    connection.begin()
    for table in ALL_TABLES:
        table.create(connection)
        table.add_comments(connection)
    connection.commit()


def _delete_studies(connection: duckdb.DuckDBPyConnection, studies: set[str]) -> None:
    connection.begin()
    for table in ALL_TABLES:
        if "study" in table.columns:
            connection.execute(f"delete from {table.name} where list_contains(?, study)", [list(studies)])
    connection.commit()
