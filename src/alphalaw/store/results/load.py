"""Copying studies from the ledger into a draft of the results. `validation.py` comes next.

Long tables are copied a chunk at a time, so that memory use does not grow with the study.
"""

import json
from collections.abc import Iterable
from dataclasses import asdict
from datetime import UTC, datetime
from itertools import chain

from duckdb import DuckDBPyConnection

from alphalaw.garbage_collection import pause_garbage_collection
from alphalaw.logs.assemble import assemble_log
from alphalaw.logs.error_rates import count_error_rates
from alphalaw.logs.grading.answers import ERROR
from alphalaw.logs.records import EVENT, group_records
from alphalaw.protocol.sampling import SampleSet
from alphalaw.sql import query
from alphalaw.store.ledger.calls import stored_replies
from alphalaw.store.ledger.connection import in_chunks, prepare_query
from alphalaw.store.ledger.database import Database
from alphalaw.store.ledger.imports import imported_records
from alphalaw.store.ledger.progress import TRIAL_COLUMNS, model_progress, study_statuses
from alphalaw.store.ledger.snapshots import read_problem
from alphalaw.store.ledger.studies import Cell
from alphalaw.store.results import record_tables
from alphalaw.store.results.exchanges import load_exchanges
from alphalaw.store.results.imported_turns import imported_tables, problem_rows
from alphalaw.store.results.read_replies import StoredTrial, has_grader, read_trials, sample_rows
from alphalaw.store.results.reviews import load_reviews
from alphalaw.store.results.table import Table, TableRow
from alphalaw.study.locked_settings import LockedSettings, Owner

ROWS_PER_CHUNK = 2000


def load_studies(connection: DuckDBPyConnection, ledger: Database, studies: list[str]) -> None:
    """Add the rows of these studies to the results, and renew the small tables that summarise every study.

    Args:
        connection: A draft of the results, which must not hold these studies' rows already.
        ledger: The ledger, inside `Database.snapshot` if a run may be writing to it.
        studies: The studies to add.
    """
    for study in studies:
        _load_problems(connection, ledger, study)
        _load_calls(connection, ledger, study)
        _load_samples(connection, ledger, study)
        _load_trials(connection, ledger, study)
        load_exchanges(connection, ledger, study)
        load_reviews(connection, ledger, study)
        _load_imported_log(connection, ledger, study)
    connection.execute(query("vote_shares"))
    connection.execute(query("turn_costs"))

    _replace_rows(connection, record_tables.PROGRESS, [asdict(progress) for progress in model_progress(ledger)])
    # These tables have the same name and columns in the ledger.
    for table in (record_tables.DATASETS, record_tables.CHARGES, record_tables.FAILURES):
        rows = ledger.run(f"select {', '.join(table.columns)} from {table.name}")
        _replace_rows(connection, table, [dict(zip(table.columns, row, strict=True)) for row in rows])
    _replace_rows(connection, record_tables.MODELS, _model_rows(ledger))
    _replace_rows(connection, record_tables.STUDIES, _study_rows(ledger))


def _replace_rows(connection: DuckDBPyConnection, table: Table, rows: Iterable[TableRow]) -> None:
    connection.execute(f"delete from {table.name}")
    table.insert(connection, rows)


def _as_utc(unix_seconds: float) -> datetime:
    return datetime.fromtimestamp(unix_seconds, UTC).replace(tzinfo=None)


def _study_rows(ledger: Database) -> list[TableRow]:
    statuses = {status.study: status for status in study_statuses(ledger)}
    stored_studies = ledger.run(
        "select study, series, created_at, tick, locked_settings, definition, versions, is_simulated from studies"
    )
    rows = []
    for study, series, created_at, tick, locked_settings, definition, versions, is_simulated in stored_studies:
        # Outside a snapshot, a study may have been created between the two queries.
        if study not in statuses:
            continue
        status = statuses[study]
        rows.append(
            {
                "study": study,
                "series": series,
                "created_at": _as_utc(created_at),
                "recency": tick,
                "settings": json.dumps(LockedSettings.from_json(locked_settings).by_label()),
                "locked_settings": locked_settings,
                "definition": definition,
                "versions": versions,
                "n_planned": status.planned,
                "n_finished": status.done + status.skipped,
                "spent_usd": status.spent_usd,
                "is_simulated": bool(is_simulated),
            }
        )
    return rows


def _model_rows(ledger: Database) -> list[TableRow]:
    rows = []
    for study, locked_settings in ledger.run("select study, locked_settings from studies"):
        locked = LockedSettings.from_json(locked_settings)
        for model, model_id in locked.model_ids.items():
            settings = locked.of(Owner(model=model))
            row = {"study": study, "model": model, "model_id": model_id}
            rows.append(row | {name: settings.get(name) for name in ("weights", "dtype", "training_step")})
    return rows


def _load_problems(connection: DuckDBPyConnection, ledger: Database, study: str) -> None:
    for chunk in ledger.chunks("select dataset, content from problems where study = ?", study, size=ROWS_PER_CHUNK):
        rows = []
        for dataset, content in chunk:
            problem = read_problem(content)
            rows.append(
                {
                    "study": study,
                    "dataset": dataset,
                    "problem_id": problem.id,
                    "question": problem.question,
                    "options": list(problem.options) or None,
                    "answer": problem.answer or None,
                    "domain": problem.domain,
                    "true_prior": list(problem.true_prior or ()) or None,
                }
            )
        record_tables.PROBLEMS.insert(connection, rows)


def _load_calls(connection: DuckDBPyConnection, ledger: Database, study: str) -> None:
    columns = list(record_tables.CALLS.columns)
    for chunk in ledger.chunks(f"select {', '.join(columns)} from calls where study = ?", study, size=ROWS_PER_CHUNK):
        rows = [dict(zip(columns, values, strict=True)) for values in chunk]
        for row in rows:
            row["created_at"] = _as_utc(row["created_at"])
        record_tables.CALLS.insert(connection, rows)


def _load_samples(connection: DuckDBPyConnection, ledger: Database, study: str) -> None:
    is_graded_by_user = has_grader(ledger, study)
    statement, values = prepare_query("sampled_problems", study=study)
    for chunk in ledger.chunks(statement, *values):
        sampled_problems = []
        call_ids = []
        for model, dataset, record, content in chunk:
            samples = SampleSet.from_record(json.loads(record))
            sampled_problems.append((model, dataset, read_problem(content), samples))
            call_ids += [call_id for call_id, _ in samples.locations]
        replies = stored_replies(ledger, call_ids)

        rows = []
        for model, dataset, problem, samples in sampled_problems:
            key = {"study": study, "model": model, "dataset": dataset, "problem_id": problem.id}
            rows += [key | row for row in sample_rows(samples, problem, replies, has_grader=is_graded_by_user)]
        record_tables.SAMPLES.insert(connection, rows)


def _load_trials(connection: DuckDBPyConnection, ledger: Database, study: str) -> None:
    statement = f"select {TRIAL_COLUMNS}, record from trials where study = ?"
    for chunk in ledger.chunks(statement, study, size=ROWS_PER_CHUNK):
        trials = [StoredTrial(Cell(*cell), problem_id, json.loads(record)) for *cell, problem_id, record in chunk]
        skip_rows = [
            {**trial.cell._asdict(), "problem_id": trial.problem_id, **trial.record}
            for trial in trials
            if "reason" in trial.record  # Only a skipped trial has a reason.
        ]
        record_tables.SKIPS.insert(connection, skip_rows)
        # The trials of a scan or a replay hold exchanges, and no turns.
        read_trials(ledger, [trial for trial in trials if "exchanges" not in trial.record]).insert(connection)


@pause_garbage_collection()
def _load_imported_log(connection: DuckDBPyConnection, ledger: Database, study: str) -> None:
    """Add the rows of a study that is an imported log. Any other study has no imported records, and adds nothing."""
    log = assemble_log(imported_records(ledger, study))
    record_tables.LOG_WARNINGS.insert(connection, [{"study": study, **asdict(warning)} for warning in log.warnings])
    rates = count_error_rates(log.records)
    # A problem's records stay in one chunk, since its turns are paired with each other.
    records_by_problem = group_records(log.records, lambda record: (record.dataset, record.problem_id))
    for chunk in in_chunks(records_by_problem, ROWS_PER_CHUNK):
        imported_tables(study, list(chain.from_iterable(chunk)), rates).insert(connection)
    record_tables.PROBLEMS.insert(connection, problem_rows(study, log.records))
    if log.records:
        connection.execute(query("hash_problems"), {"study": study})
        # ERROR lets the query recognise a turn that is an error message. EVENT is the list of candidates that every
        # forecast has, and lets it recognise those.
        connection.execute(query("log_warnings"), {"study": study, "error": ERROR, "event": EVENT})
