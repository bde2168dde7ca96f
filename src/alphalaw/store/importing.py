"""Storing a log that another program wrote, for `alphalaw import`.

`logs/` reads the files. This module decides which study and dataset the records join, stores them in the ledger, and
tells the user what happened. The tables are made afterwards, as for any study.

A *source* here is one file, query or data frame that records are read from.
"""

import filecmp
import os
import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import count
from pathlib import Path
from typing import Any

from alphalaw.errors import InputError
from alphalaw.garbage_collection import pause_garbage_collection
from alphalaw.logs.assemble import assemble_log
from alphalaw.logs.error_rates import count_error_rates
from alphalaw.logs.formats.files import read_files, read_frame, read_sql
from alphalaw.logs.formats.log_file import LogFile, name_in_file_id
from alphalaw.logs.options import ReadOptions
from alphalaw.logs.read import Log, read_log
from alphalaw.logs.records import LogRecord
from alphalaw.logs.reimport import Replacement, overlapped_dataset, plan_replacement
from alphalaw.logs.times import TimeLike
from alphalaw.protocol.functions.user_function import load_function
from alphalaw.store.ledger.database import Database
from alphalaw.store.ledger.imports import (
    imported_datasets,
    imported_records,
    imports_by_source,
    redact_log,
    replace_imports,
)
from alphalaw.tabular.columns import join_names
from alphalaw.workspace import Workspace

DEFAULT_NAME = "log"


@dataclass(frozen=True)
class ImportSummary:
    """What an import stored, and what the user should know about it."""

    study: str
    """The study that holds the log."""
    n_records: int
    """The number of records that were read."""
    unit: str
    """What a record is: turns or revisions."""
    notes: list[str]
    """Sentences for the user on how the log was read and stored."""
    example: list[str]
    """Lines that show one conversation as it was read."""


@pause_garbage_collection()
def store_log(
    log: Any,
    workspace: Workspace,
    name: str | None,
    columns: Mapping[str, str] | None,
    query: str | None = None,
    *,
    answer_pattern: str | re.Pattern[str] | None = None,
    answer_function: Callable[[str], object] | str | None = None,
    pass_score: float | None = None,
    round_order: Sequence[str] | str | None = None,
    since: TimeLike = None,
    until: TimeLike = None,
) -> ImportSummary:
    """Read a log into the ledger, without making the tables. The arguments are those of `alphalaw.import_log`."""
    if (log is None) == (query is None):
        raise InputError("Give either a log or a query to import, but not both.")
    if isinstance(answer_function, str):
        _, answer_function = load_function(answer_function, "answer function")
    options = ReadOptions.from_arguments(
        columns, answer_pattern, answer_function, pass_score, round_order, since, until
    )
    notes: list[str] = []
    paths = _distinct_files(_as_paths(log), options, notes)
    if query is not None:
        sources = [read_sql(query, options)]
    else:
        sources = read_files(paths, options) if paths else [read_frame(name or DEFAULT_NAME, log, options)]

    study, parsed_log = _read_for_study(sources, paths, options, workspace, name, notes)
    with Database.open(workspace, create=True) as ledger:
        with ledger.writing():
            replacement = replace_imports(ledger, study, parsed_log)
        records = parsed_log.records
        has_verdicts = any(not record.is_turn or record.has_feedback for record in records)
        verifier_notes = _describe_verifiers(imported_records(ledger, study)) if has_verdicts else []
    unit = "turns" if records[0].is_turn else "revisions"
    notes += _describe_replacement(replacement, unit)
    return ImportSummary(study, len(records), unit, [*notes, *parsed_log.notes, *verifier_notes], parsed_log.example)


def _as_paths(log: Any) -> list[Path]:
    """Return the log's files, or an empty list where it is given as rows."""
    items = log if isinstance(log, list | tuple) else [log]
    if not all(isinstance(item, str | os.PathLike) for item in items):
        return []
    paths = [Path(item).expanduser() for item in items]
    for path in paths:
        if path.suffix.lower() == ".zip":
            raise InputError(
                f"{path} is a bundle and not a log. Import it by itself with `alphalaw import`, or use "
                "`alphalaw.restore` in Python."
            )
    return paths


def _distinct_files(paths: list[Path], options: ReadOptions, notes: list[str]) -> list[Path]:
    """Return the files without repeats or copies.

    A copy stays if `--column` takes a value, such as the model's name, from each file's path. Its rows then differ.
    """
    distinct = []
    by_size: dict[int, list[Path]] = {}
    for path in {path.resolve(): path for path in paths}.values():
        if not path.is_file() or options.reads_paths:
            distinct.append(path)
            continue
        same_size = by_size.setdefault(path.stat().st_size, [])
        original = next((other for other in same_size if filecmp.cmp(other, path, shallow=False)), None)
        if original:
            notes.append(f"{path} is a copy of {original}, and is left out.")
        else:
            distinct.append(path)
            same_size.append(path)
    return distinct


def _read_for_study(
    sources: list[LogFile],
    paths: list[Path],
    options: ReadOptions,
    workspace: Workspace,
    name: str | None,
    notes: list[str],
) -> tuple[str, Log]:
    """Choose the study that a log goes into, and read the log for it. Return the study's name and the log.

    If the user gave no name, default names are tried in turn until one is free or holds an earlier import of this log.
    So a log never joins another log's study by accident. It is read again for each name, because a dataset may be
    named after its study.
    """
    names = iter([name]) if name else _default_names(paths)
    first_choice = next(names)
    study = first_choice
    if not workspace.has_ledger:
        _name_datasets(sources, paths, options, study, {})
        return study, redact_log(read_log(sources, options))
    with Database.open(workspace, create=True) as ledger:
        while True:
            stored_datasets = imported_datasets(ledger, study)
            _name_datasets(sources, paths, options, study, stored_datasets)
            log = redact_log(read_log(sources, options))
            plan = plan_replacement(imports_by_source(ledger, study), log)
            if name or not stored_datasets or plan.replaced:
                break
            study = next(names)
    # `plan.replaced` holds the earlier imports that this log replaces, and `plan.kept` those that stay beside it.
    dataset = overlapped_dataset(plan.kept, log, sources[0].dataset) if len(sources) == 1 else None
    if dataset:
        notes.append(
            f"This log repeats part of the dataset '{dataset}', so it joins that dataset, and each turn counts once."
        )
        sources[0].dataset = dataset
        log = redact_log(read_log(sources, options))
    if study != first_choice:
        notes.append(
            f"Study '{first_choice}' holds another log, so this one is kept apart. To add it to that study instead, "
            f"import it with --name {first_choice}."
        )
    return study, log


def _default_names(paths: list[Path]) -> Iterator[str]:
    """Yield the names to try for a study: for runs/a.csv, they are a, runs-a, a-2, a-3 and so on."""
    name = paths[0].stem if len(paths) == 1 else DEFAULT_NAME
    yield name
    folder = paths[0].absolute().parent.name if paths else ""
    if folder:
        yield f"{folder}-{name}"
    for number in count(2):
        yield f"{name}-{number}"


def _name_datasets(
    sources: list[LogFile], paths: list[Path], options: ReadOptions, study: str, stored_datasets: dict[str, set[str]]
) -> None:
    """Set the dataset for each source's rows that do not name one.

    A file that is imported alone is a dataset of its own, named after the file. Files that are imported together form
    one dataset, named after the study. A file that the study already holds beside others stays in the dataset it had.
    `stored_datasets` gives the datasets that the study holds, by the id of their source.
    """
    # If this import replaces everything that the study holds, the earlier names do not matter.
    if stored_datasets.keys() <= {source.id for source in sources}:
        stored_datasets = {}
    stored_names: set[str] = set().union(*stored_datasets.values())
    for index, source in enumerate(sources):
        source.dataset = study
        if not paths or options.reads_paths:
            continue
        stem = paths[index].stem
        was_in_shared_dataset = study in stored_datasets.get(source.id, ())
        if stem in stored_names or (len(paths) == 1 and not was_in_shared_dataset):
            source.dataset = stem
        # Where files share a dataset, a row's number alone would not identify its problem.
        source.row_prefix = "" if source.dataset == stem else f"{stem}, "


def _describe_replacement(replacement: Replacement, unit: str) -> list[str]:
    notes = []
    if replacement.replaced:
        n_replaced = sum(map(len, replacement.replaced.values()))
        notes.append(
            f"They replace the {n_replaced:,} {unit} imported before from {_name_sources(replacement.replaced)}."
        )
    if replacement.kept:
        n_kept = sum(map(len, replacement.kept.values()))
        notes.append(f"The study also holds {n_kept:,} {unit} from {_name_sources(replacement.kept)}.")
    return notes


def _name_sources(by_source: Mapping[str, object]) -> str:
    return join_names(
        dict.fromkeys(name_in_file_id(source) or "files whose names were not recorded" for source in by_source)
    )


def _describe_verifiers(records: list[LogRecord]) -> list[str]:
    rates = count_error_rates(assemble_log(records).records)
    if len(rates) == 1:
        return [cell_rates.describe() for cell_rates in rates.values()]
    return [f"{', '.join(cell)}: {rates[cell].describe()}" for cell in sorted(rates)]
