"""Deciding which of a study's stored records a new import replaces.

The store calls this before it writes, so that importing a log twice, or after it has grown, counts no turn twice.
Stored records are listed by the id of the file that gave them. The id is empty for records from older versions of
the ledger, which did not store the file.
"""

import json
import re
from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass

from alphalaw.errors import InputError
from alphalaw.logs.formats.log_file import name_in_file_id
from alphalaw.logs.read import Log
from alphalaw.logs.records import LogRecord, RecordId, group_records

RecordsBySource = Mapping[str, list[LogRecord]]
MIN_OVERLAP = 8
"""Two different logs may agree on fewer records than this by chance."""
ROW_NUMBER_AS_ID = re.compile(r"(?:.*, )?row \d+")
"""Matches the problem ids that we make for a log that has none, such as "row 3"."""


@dataclass(frozen=True)
class Replacement:
    """A study's records, split into those that an import replaces and those that stay."""

    replaced: dict[str, list[LogRecord]]
    kept: dict[str, list[LogRecord]]


def plan_replacement(stored: RecordsBySource, log: Log) -> Replacement:
    """Decide which stored records came from the files that are being imported.

    A file replaces all the records from its last import. It also replaces records that evidently came from it under
    another id: before the file was moved, from an earlier state of a data frame, or under the empty id.
    """
    plan = Replacement({}, {})
    for file, records in stored.items():
        replaced = records if file in log.by_file else _records_imported_again(file, records, log)
        replaced_keys = {record.id for record in replaced}
        kept = [record for record in records if record.id not in replaced_keys]
        if replaced:
            plan.replaced[file] = replaced
        if kept:
            plan.kept[file] = kept
    return plan


def check_agrees(study: str, kept: RecordsBySource, log: Log) -> None:
    """Raise InputError if the log contradicts a record that another file gave."""
    new = {record.id: record for record in log.records}
    for file, records in kept.items():
        for record in records:
            if record.id in new and new[record.id].contradictions(record):
                origin = f", from {name_in_file_id(file)}" if file else ""
                raise InputError(
                    f"study '{study}' already holds {new[record.id].describe_conflict(record)}{origin}. Choose "
                    "another --name, or import the files together and tell them apart with --column model=filename "
                    "or model=folder. Nothing was imported"
                )


def overlapped_dataset(kept: RecordsBySource, log: Log, own_dataset: str) -> str | None:
    """Return another dataset of the study that the log overlaps: they share several records, and agree on all."""
    new = {_comparable_id(record): record for record in log.records if record.dataset == own_dataset}
    others = [record for records in kept.values() for record in records if record.dataset != own_dataset]
    for dataset in group_records(others, lambda record: record.dataset):
        shared = [record for record in dataset if _comparable_id(record) in new]
        if len(shared) >= MIN_OVERLAP and not any(
            new[_comparable_id(record)].contradictions(record) for record in shared
        ):
            return dataset[0].dataset
    return None


def _records_imported_again(file: str, records: list[LogRecord], log: Log) -> list[LogRecord]:
    """Return the records of a stored file that the log repeats in a file of the same name but another id."""
    repeated = []
    for new_file, new_records in log.by_file.items():
        if not file or name_in_file_id(file) == name_in_file_id(new_file):
            # Records of unknown origin may come from several files, each of which was a dataset.
            parts = [records] if file else group_records(records, lambda record: record.dataset)
            for part in parts:
                repeated += _same_log(part, new_records)
    return repeated


def _same_log(stored: list[LogRecord], new: list[LogRecord]) -> list[LogRecord]:
    """Return the stored records that the new ones repeat, provided that one list contains the whole of the other.

    So a log that has grown from 100 to 150 records repeats all 100. One that contradicts any of them is another log.
    """
    # Ids that are row numbers change when the rows are reordered, so only the content is compared.
    is_named_by_row = all(ROW_NUMBER_AS_ID.fullmatch(record.problem_id) for record in stored)
    if is_named_by_row and Counter(map(_content, stored)) == Counter(map(_content, new)):
        return stored
    new_by_id: dict[RecordId, list[LogRecord]] = {}
    for record in new:
        new_by_id.setdefault(_comparable_id(record), []).append(record)
    repeated = []
    for record in stored:
        versions = new_by_id.get(_comparable_id(record))
        if versions:
            if all(version.contradictions(record) for version in versions):
                return []
            repeated.append(record)
    return repeated if len(repeated) in (len(stored), len(new)) else []


def _comparable_id(record: LogRecord) -> RecordId:
    """Return a record's id without the parts that depend on how the log was imported.

    The dataset may come from the file's name. A revision's trial, agent and team are guessed only if the file has
    several rows for one problem and step, which can change as it grows.
    """
    key = record.id._replace(dataset="")
    return key if record.is_turn else key._replace(trial="", agent="", team="")


def _content(record: LogRecord) -> str:
    """Return a record as JSON, without the fields that may be made from a row's number or a file's name."""
    stored = {
        name: value for name, value in record.stored_fields().items() if name not in ("problem_id", "dataset", "trial")
    }
    return json.dumps(stored, sort_keys=True)
