"""Copying what is new in the ledger into DuckDB."""

import json
from datetime import UTC, datetime

from duckdb import DuckDBPyConnection

from alphalaw.ledger.calls import stored_replies
from alphalaw.ledger.database import Database
from alphalaw.ledger.progress import TRIAL_COLUMNS, by_model, statuses
from alphalaw.ledger.snapshots import read_problem
from alphalaw.ledger.studies import ONE_CELL, Cell
from alphalaw.protocol.asking import Sampled
from alphalaw.results import records
from alphalaw.results.imported import load_imports
from alphalaw.results.reading import read_trials, sample_rows
from alphalaw.results.table import Record, Table
from alphalaw.sql import query

NEW = "where tick > ? and tick <= ?"
TRIAL_KEY = TRIAL_COLUMNS.split(", ")
ROWS = 2000


def load(connection: DuckDBPyConnection, ledger: Database, since: int, until: int) -> set[str]:
    """Add the entries written after tick `since`, and return the studies that now need analysing."""
    changed = {study for (study,) in ledger.run(f"select study from studies {NEW}", since, until)}
    # Running a finished study again touches its row, but gives the analyses nothing new to read.
    changed -= {study for (study,) in connection.execute("select study from studies").fetchall()}
    _problems(connection, ledger, since, until)
    _calls(connection, ledger, since, until)
    for add in (_samples, _trials, load_imports):
        changed |= add(connection, ledger, since, until)
    connection.execute(query("vote_shares"))
    connection.execute(query("turn_costs"))
    progress = [dict(zip(records.PROGRESS.columns, row, strict=True)) for row in by_model(ledger)]
    _replace(connection, records.PROGRESS, progress)
    for table in (records.DATASETS, records.CHARGES, records.FAILURES):
        rows = ledger.run(f"select {', '.join(table.columns)} from {table.name}")
        _replace(connection, table, [dict(zip(table.columns, row, strict=True)) for row in rows])
    _studies(connection, ledger)
    return changed


def _replace(connection: DuckDBPyConnection, table: Table, rows: list[Record]) -> None:
    connection.execute(f"delete from {table.name}")
    table.insert(connection, rows)


def _utc(seconds: float) -> datetime:
    return datetime.fromtimestamp(seconds, UTC).replace(tzinfo=None)


def _studies(connection: DuckDBPyConnection, ledger: Database) -> None:
    counts = {status.study: status for status in statuses(ledger)}
    rows = [
        {
            "study": study,
            "series": series,
            "created_at": _utc(created_at),
            "recency": tick,
            "settings": bound,
            "definition": definition,
            "versions": versions,
            "n_planned": counts[study].planned,
            "n_finished": counts[study].done + counts[study].skipped,
            "spent_usd": counts[study].spent_usd,
            "is_simulated": bool(is_simulated),
        }
        for study, series, created_at, tick, bound, definition, versions, is_simulated in ledger.run(
            "select study, series, created_at, tick, bound, definition, versions, is_simulated from studies"
        )
        if study in counts
    ]
    _replace(connection, records.STUDIES, rows)


def _problems(connection: DuckDBPyConnection, ledger: Database, *ticks: int) -> None:
    for chunk in ledger.chunks(f"select study, dataset, content from problems {NEW}", *ticks, size=ROWS):
        rows = []
        for study, dataset, content in chunk:
            problem = read_problem(content)
            texts = {"question": problem.question, "answer": problem.answer, "domain": problem.domain}
            lists = {"options": list(problem.options) or None, "true_prior": list(problem.true_prior or ()) or None}
            rows.append({"study": study, "dataset": dataset, "problem_id": problem.id, **texts, **lists})
        records.PROBLEMS.insert(connection, rows)


def _calls(connection: DuckDBPyConnection, ledger: Database, since: int, until: int) -> None:
    columns = list(records.CALLS.columns)
    for chunk in ledger.chunks(f"select {', '.join(columns)} from calls {NEW}", since, until, size=ROWS):
        rows = [dict(zip(columns, row, strict=True)) for row in chunk]
        records.CALLS.insert(connection, (row | {"created_at": _utc(row["created_at"])} for row in rows))
    if since:
        # A call comes round again when it is given a price afterwards.
        connection.execute(query("drop_unpriced_copies"))


def _samples(connection: DuckDBPyConnection, ledger: Database, *ticks: int) -> set[str]:
    studies = set()
    new = """select s.study, s.model, s.dataset, s.record, p.content from samplings as s
        join problems as p using (study, dataset, problem_id) where s.tick > ? and s.tick <= ?"""
    for chunk in ledger.chunks(new, *ticks):
        studies |= {row[0] for row in chunk}
        samplings = [Sampled.from_record(json.loads(row[3])) for row in chunk]
        replies = stored_replies(ledger, [id for sampled in samplings for id, _ in sampled.sources])
        rows = []
        for (study, model, dataset, _, content), sampled in zip(chunk, samplings, strict=True):
            problem = read_problem(content)
            key = {"study": study, "model": model, "dataset": dataset, "problem_id": problem.id}
            rows += [key | row for row in sample_rows(sampled, problem, replies)]
        records.SAMPLES.insert(connection, rows)
    return studies


def _trials(connection: DuckDBPyConnection, ledger: Database, *ticks: int) -> set[str]:
    studies = set()
    for chunk in ledger.chunks(f"select {TRIAL_COLUMNS}, record from trials {NEW}", *ticks, size=ROWS):
        trials = [(dict(zip(TRIAL_KEY, key, strict=True)), json.loads(record)) for *key, record in chunk]
        studies |= {key["study"] for key, _ in trials}
        records.SKIPS.insert(connection, (key | record for key, record in trials if "reason" in record))
        read_trials(ledger, trials).insert(connection)
    return studies


def cell_revisions(ledger: Database, cell: Cell, problem_ids: list[str]) -> list[Record]:
    """Rows of `revisions` for some of a cell's problems, straight from the ledger."""
    found = ledger.among(
        f"select problem_id, record from trials where {ONE_CELL} and problem_id in", problem_ids, *cell
    )
    trials = [(cell._asdict() | {"problem_id": id}, json.loads(record)) for id, record in found]
    return read_trials(ledger, trials).revisions
