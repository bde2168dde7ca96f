"""Copying studies from the ledger into DuckDB."""

import json
from dataclasses import asdict
from datetime import UTC, datetime
from itertools import chain

from duckdb import DuckDBPyConnection

from alphalaw.garbage_collection import pause_garbage_collection
from alphalaw.logs.answers import ERROR
from alphalaw.logs.error_rates import error_rates
from alphalaw.logs.records import EVENT, grouped
from alphalaw.logs.settle import settle
from alphalaw.protocol.sampling import SampleSet
from alphalaw.sql import query
from alphalaw.store.ledger.calls import stored_replies
from alphalaw.store.ledger.connection import prepare_query
from alphalaw.store.ledger.database import Database
from alphalaw.store.ledger.imports import imported_records
from alphalaw.store.ledger.progress import TRIAL_COLUMNS, study_statuses
from alphalaw.store.ledger.snapshots import read_problem
from alphalaw.store.results import record_tables
from alphalaw.store.results.imported_turns import imported_tables, problem_rows
from alphalaw.store.results.read_replies import has_grader, read_trials, sample_rows
from alphalaw.store.results.table import Table, TableRow
from alphalaw.study.locked_settings import LockedSettings

TRIAL_KEY = TRIAL_COLUMNS.split(", ")
ROWS = 2000


def load_studies(connection: DuckDBPyConnection, ledger: Database, studies: list[str]) -> None:
    """Add all the records of studies that the tables do not hold, and renew the small tables of every study."""
    for study in studies:
        for add in (_problems, _calls, _samples, _trials, _imports):
            add(connection, ledger, study)
    connection.execute(query("vote_shares"))
    connection.execute(query("turn_costs"))
    progress = [dict(zip(record_tables.PROGRESS.columns, row, strict=True)) for row in ledger.run_query("progress")]
    _replace(connection, record_tables.PROGRESS, progress)
    for table in (record_tables.DATASETS, record_tables.CHARGES, record_tables.FAILURES):
        rows = ledger.run(f"select {', '.join(table.columns)} from {table.name}")
        _replace(connection, table, [dict(zip(table.columns, row, strict=True)) for row in rows])
    _studies(connection, ledger)


def _replace(connection: DuckDBPyConnection, table: Table, rows: list[TableRow]) -> None:
    connection.execute(f"delete from {table.name}")
    table.insert(connection, rows)


def _utc(seconds: float) -> datetime:
    return datetime.fromtimestamp(seconds, UTC).replace(tzinfo=None)


def _studies(connection: DuckDBPyConnection, ledger: Database) -> None:
    counts = {status.study: status for status in study_statuses(ledger)}
    rows = [
        {
            "study": study,
            "series": series,
            "created_at": _utc(created_at),
            "recency": tick,
            "settings": json.dumps(LockedSettings.from_json(locked).by_label()),
            "locked_settings": locked,
            "definition": definition,
            "versions": versions,
            "n_planned": counts[study].planned,
            "n_finished": counts[study].done + counts[study].skipped,
            "spent_usd": counts[study].spent_usd,
            "is_simulated": bool(is_simulated),
        }
        for study, series, created_at, tick, locked, definition, versions, is_simulated in ledger.run(
            "select study, series, created_at, tick, locked_settings, definition, versions, is_simulated from studies"
        )
        if study in counts
    ]
    _replace(connection, record_tables.STUDIES, rows)


def _problems(connection: DuckDBPyConnection, ledger: Database, study: str) -> None:
    for chunk in ledger.chunks("select dataset, content from problems where study = ?", study, size=ROWS):
        rows = []
        for dataset, content in chunk:
            problem = read_problem(content)
            texts = {"question": problem.question, "answer": problem.answer or None, "domain": problem.domain}
            lists = {"options": list(problem.options) or None, "true_prior": list(problem.true_prior or ()) or None}
            rows.append({"study": study, "dataset": dataset, "problem_id": problem.id, **texts, **lists})
        record_tables.PROBLEMS.insert(connection, rows)


def _calls(connection: DuckDBPyConnection, ledger: Database, study: str) -> None:
    columns = list(record_tables.CALLS.columns)
    for chunk in ledger.chunks(f"select {', '.join(columns)} from calls where study = ?", study, size=ROWS):
        rows = [dict(zip(columns, row, strict=True)) for row in chunk]
        record_tables.CALLS.insert(connection, (row | {"created_at": _utc(row["created_at"])} for row in rows))


def _samples(connection: DuckDBPyConnection, ledger: Database, study: str) -> None:
    is_graded_by_function = has_grader(ledger, study)
    statement, values = prepare_query("sampled_problems", study=study)
    for chunk in ledger.chunks(statement, *values):
        samplings = [SampleSet.from_record(json.loads(row[2])) for row in chunk]
        replies = stored_replies(ledger, [id for sampled in samplings for id, _ in sampled.locations])
        rows = []
        for (model, dataset, _, content), sampled in zip(chunk, samplings, strict=True):
            problem = read_problem(content)
            key = {"study": study, "model": model, "dataset": dataset, "problem_id": problem.id}
            rows += [key | row for row in sample_rows(sampled, problem, replies, has_grader=is_graded_by_function)]
        record_tables.SAMPLES.insert(connection, rows)


def _trials(connection: DuckDBPyConnection, ledger: Database, study: str) -> None:
    for chunk in ledger.chunks(f"select {TRIAL_COLUMNS}, record from trials where study = ?", study, size=ROWS):
        trials = [(dict(zip(TRIAL_KEY, key, strict=True)), json.loads(record)) for *key, record in chunk]
        record_tables.SKIPS.insert(connection, (key | record for key, record in trials if "reason" in record))
        read_trials(ledger, trials).insert(connection)


@pause_garbage_collection()
def _imports(connection: DuckDBPyConnection, ledger: Database, study: str) -> None:
    log = settle(imported_records(ledger, study))
    record_tables.LOG_WARNINGS.insert(connection, [{"study": study, **asdict(warning)} for warning in log.warnings])
    rates = error_rates(log.records)
    problems = grouped(log.records, lambda record: (record.dataset, record.problem_id))
    for start in range(0, len(problems), ROWS):
        imported_tables(study, list(chain(*problems[start : start + ROWS])), rates).insert(connection)
    record_tables.PROBLEMS.insert(connection, problem_rows(study, log.records))
    if log.records:
        connection.execute(query("hash_problems"), {"study": study})
        connection.execute(query("log_warnings"), {"study": study, "error": ERROR, "event": EVENT})
