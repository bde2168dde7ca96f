"""The records of imported logs, in the ledger's table `imports`. `store/importing.py` puts them there.

Each record is stored under its *source*: here, the file or query that gave it. So importing a file again replaces that
file's records, and leaves those of the study's other files alone.
"""

import json
from collections.abc import Iterator
from dataclasses import fields
from functools import partial
from operator import attrgetter

from alphalaw.logs.grading.answers import logged_belief
from alphalaw.logs.read import Log
from alphalaw.logs.reading.description import describe_one_conversation
from alphalaw.logs.records import LogRecord, RecordId
from alphalaw.logs.reimport import Replacement, check_agrees, plan_replacement
from alphalaw.redaction import current_redactor, map_texts
from alphalaw.store.ledger.connection import in_chunks, placeholders
from alphalaw.store.ledger.database import Database
from alphalaw.store.ledger.studies import register_study
from alphalaw.study.locked_settings import LockedSettings

COLUMNS = ("study", "source", *RecordId._fields, "is_fallback", "record", "tick")
TEXT_FIELDS = [field.name for field in fields(LogRecord) if "str" in str(field.type)]
"""The fields of a record that can hold text, and so a secret: those whose type mentions str, as `list[str]` does."""


def redact_log(log: Log) -> Log:
    """Take secrets out of a log that has just been read, and return it."""
    changed_by_source = [_redact_records(records) for records in log.by_file.values()]
    if any(changed_by_source):
        log.notes.append("The log contains API keys or tokens. They were removed from the stored text.")
        log.example = describe_one_conversation(log.records)
    return log


def _redact_records(records: list[LogRecord]) -> bool:
    """Redact the records in place, and return whether any changed.

    Text that looks like an API key stays if it is also a candidate or the answer key, so that no grade changes.
    """
    redactor = current_redactor()
    texts_of = attrgetter(*TEXT_FIELDS)
    has_changed = False
    for chunk in in_chunks(records):
        # Secrets are rare, and one search of a whole chunk is much quicker than one search of each record.
        if not redactor.finds_secret(repr(list(map(texts_of, chunk)))):
            continue
        for record in chunk:
            texts = list(texts_of(record))
            if not redactor.finds_secret(repr(texts)):
                continue
            task_text = "\n".join([*record.accepted_answers, *(record.candidates or ())])
            redacted = map_texts(texts, partial(redactor.redact, task_text=task_text))
            has_changed |= redacted != texts
            for name, value in zip(TEXT_FIELDS, redacted, strict=True):
                setattr(record, name, value)
    return has_changed


def replace_imports(database: Database, study: str, log: Log) -> Replacement:
    """Store a log's records in place of those imported earlier from the same sources. Call it in a transaction.

    Raises:
        InputError: If the study exists and is not an imported log, or if this log contradicts another source's records.
    """
    register_study(database, study, LockedSettings.for_imported_log(), definition="{}")
    stored_by_source = _read_by_source(database, study)
    # Stored records may still hold secrets. An earlier version removed none, and an earlier import may have missed an
    # API key that was not in its environment.
    sources_with_secrets = {source for source, records in stored_by_source.items() if _redact_records(records)}
    plan = plan_replacement(stored_by_source, log)
    check_agrees(study, plan.kept, log)
    for source in plan.replaced.keys() | log.by_file.keys():
        # A source that is not in this log is left with only those of its records that the log does not replace.
        records = log.by_file.get(source) or plan.kept.get(source, [])
        is_unchanged = _by_id(records) == _by_id(stored_by_source.get(source, []))
        if is_unchanged and source not in sources_with_secrets:
            continue
        database.run("delete from imports where study = ? and source = ?", study, source)
        rows = [
            (study, source, *record.id, int(_is_fallback(record)), json.dumps(record.stored_fields()), database.tick)
            for record in records
        ]
        database.run_many(f"insert into imports ({', '.join(COLUMNS)}) values ({placeholders(len(COLUMNS))})", rows)
    return plan


def _by_id(records: list[LogRecord]) -> dict[RecordId, LogRecord]:
    return {record.id: record for record in records}


def _is_fallback(record: LogRecord) -> bool:
    beliefs = [logged_belief(record)] if record.is_turn else record.beliefs()
    return any(belief.fault for belief in beliefs)


def imports_by_source(database: Database, study: str) -> dict[str, list[LogRecord]]:
    """Return a study's records by their source's id, with secrets removed.

    Records that were imported before the ledger stored sources are under the id "".
    """
    by_source = _read_by_source(database, study)
    for records in by_source.values():
        _redact_records(records)
    return by_source


def _read_by_source(database: Database, study: str) -> dict[str, list[LogRecord]]:
    by_source: dict[str, list[LogRecord]] = {}
    for source, record in _read_records(database, study):
        by_source.setdefault(source, []).append(record)
    return by_source


def imported_records(database: Database, study: str) -> list[LogRecord]:
    """Return a study's records. If several sources give the same record, the one with the most fields is taken."""
    records: dict[RecordId, LogRecord] = {}
    for _, record in _read_records(database, study):
        earlier = records.setdefault(record.id, record)
        if earlier is not record and len(record.stored_fields()) > len(earlier.stored_fields()):
            records[record.id] = record
    return list(records.values())


def _read_records(database: Database, study: str) -> Iterator[tuple[str, LogRecord]]:
    for rows in database.chunks("select source, record from imports where study = ?", study):
        for source, text in rows:
            yield source, LogRecord(**json.loads(text))


def imported_datasets(database: Database, study: str) -> dict[str, set[str]]:
    """Return the datasets that each source of a study gave."""
    datasets: dict[str, set[str]] = {}
    for source, dataset in database.run("select distinct source, dataset from imports where study = ?", study):
        datasets.setdefault(source, set()).add(dataset)
    return datasets
