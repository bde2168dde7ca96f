"""Which of the ledger's rows belong to a study. Bundles and deletion both go by this."""

import re
from collections.abc import Iterator, Sequence
from typing import Any

from alphalaw.digest import digest
from alphalaw.errors import InputError, describe_unknown
from alphalaw.store.ledger.connection import CHUNK_SIZE
from alphalaw.store.ledger.database import Database

Row = dict[str, Any]

STUDY_TABLES = ("studies", "datasets", "problems", "cells", "samplings", "trials", "verdicts", "failures", "imports")
"""A study's own rows, by their `study` column. They travel in its bundle, and go when it is deleted."""
COST_TABLES = ("calls", "charges")
"""Here `study` is the one that paid. These rows outlive it, and other studies may use its calls."""
LOCAL_TABLES = ("ledger", "runners", "claims", "batches", "batched_calls")
"""The state of one ledger and of its runs. It never travels."""

CALL_ID = re.compile(r"\b[0-9a-f]{32}(?:-[0-9a-f]{8})?\b")
"""A study uses the calls whose ids stand in a `record` column of its own rows."""
DELETED, ELSEWHERE = " (deleted)", " (elsewhere)"
"""Added to a payer that is no study of this ledger, so that a later study of that name does not inherit its costs."""


def study_row(database: Database, study: str) -> Row:
    if not (found := list(read_rows(database, "studies", study))):
        names = [name for (name,) in database.run("select study from studies order by created_at")]
        raise InputError(
            describe_unknown("study", study, names) if names else f"unknown study '{study}'; the ledger holds none"
        )
    return found[0]


def read_rows(database: Database, table: str, study: str) -> Iterator[Row]:
    columns = database.columns(table)
    for chunk in database.chunks(f"select {', '.join(columns)} from {table} where study = ?", study):
        yield from (dict(zip(columns, row, strict=True)) for row in chunk)


def insert_rows(database: Database, table: str, new: Sequence[Row], on_conflict: str = "") -> None:
    if new:
        names = list(new[0])
        statement = f"insert into {table} ({', '.join(names)}) values ({', '.join('?' * len(names))}) {on_conflict}"
        database.run_many(statement, [[row[name] for name in names] for row in new])


def count_rows(database: Database, table: str, study: str) -> int:
    return int(database.value(f"select count_rows(*) from {table} where study = ?", study))


def used_call_ids(database: Database, study: str, *, by_others: bool = False) -> set[str]:
    """The ids of the calls that a study's records name, or that those of all other studies name."""
    ids: set[str] = set()
    for table in STUDY_TABLES:
        if "record" in database.columns(table):
            records = f"select record from {table} where study {'<>' if by_others else '='} ?"
            ids.update(
                id for chunk in database.chunks(records, study) for (text,) in chunk for id in CALL_ID.findall(text)
            )
    return ids


def paid_call_ids(database: Database, study: str) -> set[str]:
    """They include the replies of trials that are not finished, which no record names yet."""
    return {id for (id,) in database.run("select call_id from calls where study = ?", study)}


def calls_by_id(database: Database, ids: set[str]) -> Iterator[Row]:
    columns, ordered = database.columns("calls"), sorted(ids)
    for start in range(0, len(ordered), CHUNK_SIZE):
        found = database.run_for_values(
            f"select {', '.join(columns)} from calls where call_id in", ordered[start : start + CHUNK_SIZE]
        )
        yield from (dict(zip(columns, row, strict=True)) for row in found)


def reply_id(call_id: str, created_at: float) -> str:
    """Tells one reply to a request from another. It is the same in every ledger that holds this reply."""
    return f"{call_id[:32]}-{digest(created_at)[:8]}"


def is_former_study(payer: str) -> bool:
    return payer.endswith((DELETED, ELSEWHERE))
