"""Bringing a draft of the results up to date with the ledger."""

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
OUR_NAMES = [table.name for table in ALL_TABLES]


@dataclass
class Draft:
    connection: duckdb.DuckDBPyConnection
    workspace: Workspace
    stale: set[str]
    """The studies that have been loaded again, and are yet to be validated and analysed."""

    def validate_study(self, study: str) -> StudyData:
        validate_study(self.connection, self.workspace, study)
        return StudyData(self.connection, study)


@contextmanager
def refreshed_draft(workspace: Workspace, *, rebuild: bool = False, into: Workspace | None = None) -> Iterator[Draft]:
    """Load the studies that have changed, or all; let the caller analyse; publish, here or `into` another workspace."""
    basis = digest(code_version(), load_suites(workspace))
    with (
        Database.open(workspace) as ledger,
        draft_edition(into or workspace) as (edition, original),
        _connect(edition, original) as connection,
    ):
        notes = original.notes if original else EditionNotes()
        with ledger.snapshot():
            ledger_id, tick = ledger.ledger_id(), ledger.last_tick()
            held = summarize_ledger(ledger, tick)
            is_reusable = original and _is_intact(connection, original) and notes.basis == basis
            if original and notes.tick is not None and not _continues(ledger, notes):
                original.save(kept_because="holds tables made from another ledger, or from a later state of this one")
                is_reusable = False
            if is_reusable and not rebuild:
                stale = stale_studies(notes.fingerprints, held)
                _delete_rows(connection, stale)
                edition.needs_rewriting = _lost_a_study(notes.fingerprints, held)
            else:
                stale = set(held)
                edition.needs_rewriting = original is not None
                # An earlier version may have had tables that this one has not.
                for name in notes.checksums:
                    connection.execute(f'drop table if exists "{name}"')
                _create_tables(connection)
            load_studies(connection, ledger, sorted(stale))
        yield Draft(connection, workspace, {study for study in stale if "studies" in held.get(study, {})})
        edition.save(
            ledger=ledger_id,
            tick=tick,
            fingerprints=held,
            basis=basis,
            code=code_version(),
            checksums=checksums(connection, OUR_NAMES),
        )


def _create_tables(connection: duckdb.DuckDBPyConnection) -> None:
    """In one transaction, since each commit waits for the disk, and each column's comment is a statement."""
    connection.begin()
    for table in ALL_TABLES:
        table.create(connection)
        table.add_comments(connection)
    connection.commit()


def _delete_rows(connection: duckdb.DuckDBPyConnection, studies: set[str]) -> None:
    connection.begin()
    for table in ALL_TABLES:
        if "study" in table.columns:
            connection.execute(f"delete from {table.name} where list_contains(?, study)", [list(studies)])
    connection.commit()


def _lost_a_study(published: LedgerSummary, held: LedgerSummary) -> bool:
    """Return whether a published study has been deleted, even if a new one has taken its name."""
    created_at = {study: tables["studies"] for study, tables in published.items() if "studies" in tables}
    return any(held.get(study, {}).get("studies") != created_at[study] for study in created_at)


def _continues(ledger: Database, notes: EditionNotes) -> bool:
    """Whether this is the ledger that an edition was made from, and not another or an older backup."""
    ledger_id, tick = ledger.ledger_id(), ledger.last_tick()
    if notes.ledger not in (None, ledger_id) or notes.tick is None or notes.tick > tick:
        return False
    then = summarize_ledger(ledger, notes.tick)
    return all(
        then[study].get(table) == published.get(table)
        for study, published in notes.fingerprints.items()
        # A study that has been deleted since says nothing about the ledger.
        if study in then and then[study].get("studies") == published.get("studies")
        for table in APPEND_ONLY_TABLES
    )


def _connect(edition: Edition, original: Edition | None) -> duckdb.DuckDBPyConnection:
    config = DUCKDB_CONFIG | {"memory_limit": MEMORY_LIMIT, "storage_compatibility_version": STORAGE_VERSION}
    try:
        return duckdb.connect(edition.file, config=config)
    except duckdb.Error:
        if original is None:
            raise
    original.save(kept_because="could not be opened, so the results were rebuilt without any tables of yours")
    original.notes = EditionNotes(kept_because=original.notes.kept_because)
    for file in edition.folder.iterdir():
        file.unlink()
    return duckdb.connect(edition.file, config=config)


def _is_intact(connection: duckdb.DuckDBPyConnection, original: Edition) -> bool:
    """Whether our own tables are as we left them. If a user changed one, that edition is kept."""
    left = original.notes.checksums
    names = set(table_names(connection))
    if left and (taken := [name for name in OUR_NAMES if name in names - set(left)]):
        original.save(kept_because=f"holds your own {', '.join(taken)}, a name that alphalaw now uses")
        return False
    if original.stamp() == original.notes.published:
        return True
    found = checksums(connection, left)
    if edited := [name for name, checksum in found.items() if checksum != left[name]]:
        original.save(kept_because=f"holds your changes to {', '.join(edited)}, which every publish rebuilds")
    return bool(found == left)
