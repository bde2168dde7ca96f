"""Choosing the reader for a log's format, and reshaping its rows so that each holds one turn or one conversation.

`store.importing` calls `read_files`, `read_frame` or `read_sql`, and passes the result to `logs.read.read_log`.
"""

from collections.abc import Sequence
from itertools import takewhile
from pathlib import Path
from typing import Any

from alphalaw.logs.formats import debates, inspect_logs, message_rows, tables
from alphalaw.logs.formats.agent_sessions import is_agent_session
from alphalaw.logs.formats.conversation_rows import join_session_rows, join_trace_rows
from alphalaw.logs.formats.log_file import LogFile, build_file_id
from alphalaw.logs.formats.nested import expand_nested
from alphalaw.logs.formats.query import read_query
from alphalaw.logs.formats.traced_calls import is_trace
from alphalaw.logs.options import ReadOptions
from alphalaw.tabular.files import check_file, read_text
from alphalaw.tabular.read import rows_in_memory


def read_files(paths: Sequence[Path], options: ReadOptions) -> list[LogFile]:
    """Read and reshape each file, and add any column such as `filename` that the user asked to take from its path.

    Raises:
        InputError: If a file is missing, or cannot be read in its format.
    """
    files = []
    for path, distinct_part in zip(paths, _distinct_parts(paths), strict=True):
        file = reshape_rows(read_file(path, options), options, path.stem)
        path_columns = {"filename": path.stem, "folder": path.absolute().parent.name, "path": distinct_part}
        path_columns |= {f"path.{place}": part for place, part in enumerate(distinct_part.split("/"))}
        for column, value in path_columns.items():
            if column in options.columns.values():
                _add_column(file, column, value)
        files.append(file)
    return files


def read_frame(name: str, records: Any, options: ReadOptions) -> LogFile:
    """Read and reshape a data frame or a list of dicts. It has no path, so its id is made from its content."""
    rows = rows_in_memory(name, records)
    content = [repr(row.cells) for row in rows]
    return reshape_rows(LogFile(build_file_id("a data frame", content), name, rows), options, name)


def read_sql(sql: str, options: ReadOptions) -> LogFile:
    """Read and reshape the result of a DuckDB query."""
    return reshape_rows(read_query(sql), options, "query")


def read_file(path: Path, options: ReadOptions) -> LogFile:
    """Return a file's rows as its format gives them."""
    check_file(path)
    suffix = path.suffix.lower()
    if suffix == ".eval":
        return inspect_logs.read_eval_file(path, options)
    text = read_text(path, may_be_cut=True) if suffix in (*tables.JSON_SUFFIXES, *tables.CSV_SUFFIXES) else ""
    if suffix == ".json" and debates.START_OF_DEBATES.match(text):
        return debates.read_debates(path, text)
    file = tables.read_table(path, text, options)
    if inspect_logs.is_inspect_log(file.rows):
        return inspect_logs.read_inspect_log(path, file.rows[0].cells, options)
    return file


def reshape_rows(file: LogFile, options: ReadOptions, name: str) -> LogFile:
    """Reshape a file's rows so that each holds one turn or one whole conversation, and return the file.

    `name` becomes the id of the conversation in a file that has a row for each message and no ids.
    """
    # A reader that has given the rows their final shape has also named the format in `layout`.
    if file.layout:
        return file
    # A field is "named" if the user gave its column with `--column`. A trace is a tracing tool's export.
    is_content_named = any(options.is_named(field) for field in ("answer", "reply", "messages"))
    if not is_content_named and is_trace(file.rows):
        join_trace_rows(file)
    elif not is_content_named and is_agent_session(file.rows):
        join_session_rows(file)
    elif inspect_logs.are_scout_transcripts(file.rows):
        inspect_logs.read_scout_transcripts(file)
    else:
        _reshape_table(file, options, name)
    return file


def _reshape_table(file: LogFile, options: ReadOptions, name: str) -> None:
    if not message_rows.has_a_row_for_each_message(file.rows, options):
        expand_nested(file, options)
    if inspect_logs.are_inspect_samples(file.rows):
        inspect_logs.read_inspect_samples(file, options)
    elif message_rows.has_a_row_for_each_message(file.rows, options):
        file.rows = message_rows.join_message_rows(file.rows, options, name)
        file.layout = "a row for each message"
    else:
        message_rows.leave_out_feedback_rows(file, options)


def _add_column(file: LogFile, column: str, value: str) -> None:
    for row in file.rows:
        if column not in row.names:
            row.names = row.names | {column: column}
            row.cells[column] = value


def _distinct_parts(paths: Sequence[Path]) -> list[str]:
    """Return the part of each path that sets it apart: "a" and "b" for runs/a/log.csv and runs/b/log.csv."""
    if len(paths) == 1:
        return [paths[0].stem]
    parts_by_path = [list(path.absolute().with_suffix("").parts) for path in paths]
    n_shared_at_start = _count_shared_at_start(parts_by_path)
    n_shared_at_end = _count_shared_at_start([parts[::-1] for parts in parts_by_path])
    return ["/".join(parts[n_shared_at_start : len(parts) - n_shared_at_end]) or parts[-1] for parts in parts_by_path]


def _count_shared_at_start(lists: list[list[str]]) -> int:
    shared = takewhile(lambda items: len(set(items)) == 1, zip(*lists, strict=False))
    return len(list(shared))
