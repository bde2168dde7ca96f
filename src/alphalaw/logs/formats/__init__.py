"""A reader for each format. Each gives a `LogFile`, whose rows the rest of the package reads in one way."""

from collections.abc import Sequence
from itertools import takewhile
from pathlib import Path
from typing import Any

from alphalaw.logs.formats import debates, inspect_logs, tables, transcripts
from alphalaw.logs.formats.log_file import LogFile, build_file_id
from alphalaw.logs.formats.nested import expand_nested
from alphalaw.logs.formats.query import read_query
from alphalaw.logs.options import ReadOptions
from alphalaw.tabular.files import check_file, read_text
from alphalaw.tabular.read import rows_in_memory


def read_files(paths: Sequence[Path], options: ReadOptions) -> list[LogFile]:
    """Read each file in its own format, and add the columns that come from its path."""
    files = []
    for path, distinct_part in zip(paths, _distinct_parts(paths), strict=True):
        file = _as_flat_rows(_read_file(path, options), options, path.stem)
        from_path = {"filename": path.stem, "folder": path.absolute().parent.name, "path": distinct_part}
        from_path |= {f"path.{place}": part for place, part in enumerate(distinct_part.split("/"))}
        for column, value in from_path.items():
            if column in options.columns.values():
                _add_column(file, column, value)
        files.append(file)
    return files


def read_frame(name: str, records: Any, options: ReadOptions) -> LogFile:
    """Read a data frame or a list of dicts. It is known by its content, since it has no path."""
    rows = rows_in_memory(name, records)
    identity = [repr(row.cells) for row in rows]
    return _as_flat_rows(LogFile(build_file_id("a data frame", identity), name, rows), options, name)


def read_sql(sql: str, options: ReadOptions) -> LogFile:
    """Read the result of a DuckDB query."""
    return _as_flat_rows(read_query(sql), options, "query")


def _read_file(path: Path, options: ReadOptions) -> LogFile:
    check_file(path)
    suffix = path.suffix.lower()
    if suffix == ".eval":
        return inspect_logs.read_eval_file(path, options)
    text = read_text(path, may_be_cut=True) if suffix in (*tables.JSON_SUFFIXES, *tables.CSV_SUFFIXES) else ""
    if suffix == ".json" and debates.START.match(text):
        return debates.read_debates(path, text)
    file = tables.read_table(path, text, options)
    if inspect_logs.is_inspect_log(file.rows):
        return inspect_logs.read_inspect_log(path, file.rows[0].cells, options)
    return file


def _as_flat_rows(file: LogFile, options: ReadOptions, name: str) -> LogFile:
    """Reshape a plain table so that a row holds one turn or one whole conversation."""
    if file.layout:
        return file
    if not transcripts.has_a_row_for_each_message(file.rows, options):
        expand_nested(file, options)
    if inspect_logs.are_inspect_samples(file.rows):
        return inspect_logs.read_inspect_samples(file, options)
    if transcripts.has_a_row_for_each_message(file.rows, options):
        file.rows = transcripts.join_message_rows(file.rows, options, name)
        file.layout = "a row for each message"
    else:
        transcripts.leave_out_feedback_rows(file, options)
    return file


def _add_column(file: LogFile, column: str, value: str) -> None:
    for row in file.rows:
        if column not in row.names:
            row.names = row.names | {column: column}
            row.cells[column] = value


def _distinct_parts(paths: Sequence[Path]) -> list[str]:
    """Return each path without the folders and names that all share at its start and at its end."""
    all_parts = [list(path.absolute().with_suffix("").parts) for path in paths]
    if len(paths) == 1:
        return [paths[0].stem]
    n_start = _count_shared(all_parts)
    n_end = _count_shared([parts[::-1] for parts in all_parts])
    return ["/".join(parts[n_start : len(parts) - n_end]) or parts[-1] for parts in all_parts]


def _count_shared(all_parts: list[list[str]]) -> int:
    """Return how many items the lists have in common at their start."""
    shared = takewhile(lambda items: len(set(items)) == 1, zip(*all_parts, strict=False))
    return len(list(shared))
