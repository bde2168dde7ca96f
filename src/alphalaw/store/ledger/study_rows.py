"""Which of the ledger's rows belong to a study, and how to read and write them whole.

Bundling a study and deleting one both rely on this. A new ledger table must be listed in one of the three groups below.
"""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from alphalaw.digest import digest
from alphalaw.errors import InputError, describe_unknown
from alphalaw.store.ledger.connection import in_chunks, placeholders
from alphalaw.store.ledger.database import Database

Row = dict[str, Any]
"""A whole row of any ledger table, by column. It is used only inside the store."""

STUDY_TABLES = (
    "studies",
    "datasets",
    "problems",
    "cells",
    "samplings",
    "trials",
    "verdicts",
    "failures",
    "imports",
    "review_frame",
    "review_draws",
    "review_labels",
)
"""A row here belongs to the study in its `study` column. It goes into that study's bundle, and is deleted with it."""
COST_TABLES = ("calls", "charges")
"""Here `study` is the one that paid. These rows outlive it, and other studies may use its calls."""
LOCAL_TABLES = ("ledger", "runners", "claims", "batches", "batched_calls")
"""The state of one ledger and of its runs, which never goes into a bundle."""

CALL_KEY_LENGTH = 32
CALL_ID = re.compile(r"\b[0-9a-f]{32}(?:-[0-9a-f]{8})?\b")
"""A call's id: its call key, with a suffix if the ledger holds another reply to the same request."""

# A payer that is not a study of this ledger gets one of these suffixes, so that a later study of the same name does
# not inherit its costs. ELSEWHERE marks a study in someone else's ledger, whose replies came in a bundle.
DELETED = " (deleted)"
ELSEWHERE = " (elsewhere)"


@dataclass(frozen=True)
class StoredStudy:
    """The part of a study's row that says which study it is."""

    created_at: float
    """When it was first run, in Unix seconds. This tells it from another study of the same name."""
    definition: str
    """Its settings as it was last run, as JSON. For an imported log this is an empty object."""


def find_study(database: Database, study: str) -> StoredStudy:
    """Return a study, or raise an `InputError` with the nearest name if there is no such study."""
    row = study_row(database, study)
    return StoredStudy(row["created_at"], row["definition"])


def study_row(database: Database, study: str) -> Row:
    """Return a study's whole row of the table `studies`, or raise an `InputError` as `find_study` does."""
    rows = list(read_rows(database, "studies", study))
    if rows:
        return rows[0]
    names = [name for (name,) in database.run("select study from studies order by created_at")]
    if not names:
        raise InputError(f"There is no study '{study}'. This workspace holds no studies.")
    raise InputError(describe_unknown("study", study, names))


def read_rows(database: Database, table: str, study: str) -> Iterator[Row]:
    """Yield a study's rows of a table."""
    columns = database.columns(table)
    for chunk in database.chunks(f"select {', '.join(columns)} from {table} where study = ?", study):
        for row in chunk:
            yield dict(zip(columns, row, strict=True))


def insert_rows(database: Database, table: str, rows: Sequence[Row], on_conflict: str = "") -> None:
    """Insert rows that all have the same columns. `on_conflict` is SQL that is added to the statement."""
    if not rows:
        return
    columns = list(rows[0])
    statement = f"insert into {table} ({', '.join(columns)}) values ({placeholders(len(columns))}) {on_conflict}"
    database.run_many(statement, [[row[column] for column in columns] for row in rows])


def count_rows(database: Database, table: str, study: str) -> int:
    """Return the number of a study's rows in a table."""
    return int(database.value(f"select count(*) from {table} where study = ?", study))


def used_call_ids(database: Database, study: str, *, by_others: bool = False) -> set[str]:
    """Return the ids of the calls that a study uses, or with `by_others`, that all the other studies use.

    A study uses a call if the call's id appears in the `record` column of one of its rows.
    """
    comparison = "<>" if by_others else "="
    call_ids: set[str] = set()
    for table in STUDY_TABLES:
        if "record" not in database.columns(table):
            continue
        for chunk in database.chunks(f"select record from {table} where study {comparison} ?", study):
            for (record,) in chunk:
                call_ids.update(CALL_ID.findall(record))
    return call_ids


def paid_call_ids(database: Database, study: str) -> set[str]:
    """Return the ids of the calls that a study paid for.

    These include the calls of its unfinished trials, which have no record yet and so are not in `used_call_ids`.
    """
    return {call_id for (call_id,) in database.run("select call_id from calls where study = ?", study)}


def calls_by_id(database: Database, call_ids: set[str]) -> Iterator[Row]:
    """Yield the rows of these calls, without holding all of their replies in memory at once."""
    columns = database.columns("calls")
    for chunk in in_chunks(sorted(call_ids)):
        for row in database.run_for_values(f"select {', '.join(columns)} from calls where call_id in", chunk):
            yield dict(zip(columns, row, strict=True))


def reply_id(call_id: str, created_at: float) -> str:
    """Return an id that tells one reply from other replies to the same request, and is the same in every ledger."""
    return f"{call_id[:CALL_KEY_LENGTH]}-{digest(created_at)[:8]}"


def is_former_study(payer: str) -> bool:
    """Return whether a payer is a study that has been deleted, or that is in someone else's ledger."""
    return payer.endswith((DELETED, ELSEWHERE))
