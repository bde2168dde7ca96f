"""Rows from JSONL, JSON, CSV, Parquet and Excel files, or from memory."""

import json
import logging
import re
import warnings
import zipfile
from collections.abc import Iterable, Iterator, Mapping
from contextlib import closing
from datetime import datetime
from pathlib import Path
from typing import Any

from alphalaw.errors import InputError
from alphalaw.tabular.cells import JSON_DECODER, Number, as_text, check_depth, plain_value
from alphalaw.tabular.csv_file import _csv
from alphalaw.tabular.files import MAX_BYTES, check_file, read_text
from alphalaw.tabular.headers import (
    MAX_TITLE_LINES,
    RequiredColumns,
    _fitness_as_header,
    _n_named,
    _under_header,
    check_header,
)
from alphalaw.tabular.rows import FileRow, build_row

LARGE_BYTES = 20_000_000
BYTES_PER_VALUE = 8
TOTALS = re.compile(r"(?i)\s*(grand )?totals?[\W\d]*")
"""A row whose only word is "Total", beside any numbers."""
BETWEEN_OBJECTS = re.compile(r"[\s,\[\]\ufeff]*")
UNSTORABLE_ESCAPE = re.compile(r"\\u(?:0000|[dD][89a-fA-F])")

log = logging.getLogger("alphalaw")


def read_rows(path: Path, wanted: RequiredColumns, text: str | None = None) -> list[FileRow]:
    """Return every row that is not blank.

    Args:
        wanted: A table's header is the first of its top lines that names most of these.
        text: The content of a JSON or CSV file, if the caller has read it already.
    """
    check_file(path)
    suffix = path.suffix.lower()
    if suffix not in (*TEXT_READERS, *BINARY_READERS):
        raise InputError(f"{path}: cannot read '{suffix}' files; use one of {', '.join(TEXT_READERS | BINARY_READERS)}")
    if (size := path.stat().st_size) > LARGE_BYTES:
        log.info("Reading %s (%d MB)", path.name, size // 1_000_000)
    if suffix in BINARY_READERS:
        rows = _not_blank(str(path), BINARY_READERS[suffix](path, wanted))
    else:
        rows = _not_blank(str(path), TEXT_READERS[suffix](path, read_text(path) if text is None else text, wanted))
    if len(rows) > 2 and _is_of_totals(rows[-1]) and not _is_of_totals(rows[-2]):
        raise rows[-1].error("looks like a row of totals; delete it, or move it up if it is data")
    return rows


def _is_of_totals(row: FileRow) -> bool:
    return TOTALS.fullmatch(" ".join(map(as_text, row.cells.values()))) is not None


def rows_in_memory(name: str, records: Any) -> list[FileRow]:
    """`records` is a pandas data frame, or dicts."""
    if hasattr(records, "to_dict") and hasattr(records, "iloc"):
        records = (records.reset_index() if any(records.index.names) else records).to_dict("records")
    return _not_blank(name, (_from_dict(f"{name}, row {number}", each) for number, each in enumerate(records, 1)))


def _from_dict(place: str, record: Any) -> FileRow:
    if not isinstance(record, Mapping):
        raise InputError(f"{place}: expected a dict with named fields, but it is a {type(record).__name__}")
    # A data frame makes floats of a column of whole numbers once one of them is missing.
    check_depth(place, record.values())
    cells = {
        name: int(cell) if isinstance(cell, float) and cell.is_integer() else cell
        for name, cell in plain_value(record).items()
    }
    _check_storable(place, cells)
    return build_row(place, cells.items())


def _not_blank(name: str, rows: Iterable[FileRow]) -> list[FileRow]:
    if not (filled := [row for row in rows if any(map(as_text, row.cells.values()))]):
        raise InputError(f"{name}: has no rows")
    return filled


def _check_storable(place: str, value: Any) -> None:
    flat = json.dumps(value, ensure_ascii=False, default=lambda _: None)
    if re.search(r"[\ud800-\udfff]|(?<!\\)(\\\\)*\\u0000", flat):
        raise InputError(f"{place}: holds a NUL character or half of a surrogate pair, which cannot be stored")


def _json(path: Path, text: str, wanted: RequiredColumns) -> Iterator[FileRow]:
    """Objects one after another or in an array, whatever the line breaks, or in the one list of an outer object."""
    end, line, count, depth = 0, 1, 0, 0
    while gap := BETWEEN_OBJECTS.match(text, end):
        line, depth = line + gap[0].count("\n"), depth + gap[0].count("[") - gap[0].count("]")
        if (start := gap.end()) == len(text):
            break
        place = f"{path}, row {count + 1}" if depth else f"{path}, line {line}"
        try:
            value, end = JSON_DECODER.raw_decode(text, start)
        except json.JSONDecodeError as error:
            # A line that was cut short runs on into the next, where the parser first notices.
            is_one_line = not depth and text[start:].partition("\n")[2].startswith("{")
            broken_line = line if is_one_line else error.lineno
            raise InputError(f"{path}, line {broken_line}: not valid JSON: {error.msg}") from None
        except (RecursionError, ValueError) as error:
            raise InputError(f"{place}: {error if isinstance(error, ValueError) else 'nested too deeply'}") from None
        if not isinstance(value, dict) or depth not in (0, 1):
            raise InputError(f"{place}: expected an object with named fields")
        check_depth(place, value.values())
        if UNSTORABLE_ESCAPE.search(text, start, end):
            _check_storable(place, value)
        if not count and (inner := _inner_table(value, wanted)):
            yield from (build_row(f"{path}, row {number}", each.items()) for number, each in enumerate(inner, 1))
        else:
            yield build_row(place, value.items())
        line, count = line + text.count("\n", start, end), count + 1
    if depth:
        raise InputError(f"{path}, line {line}: not valid JSON: the file ends inside an array")


def _inner_table(outer: dict[str, Any], wanted: RequiredColumns) -> list[dict[str, Any]]:
    lists = (cell for cell in outer.values() if isinstance(cell, list) and cell)
    tables = [cell for cell in lists if all(isinstance(item, dict) for item in cell)]
    return tables[0] if len(tables) == 1 and _n_named(tables[0][0], wanted) > _n_named(outer, wanted) else []


def _parquet(path: Path, wanted: RequiredColumns) -> Iterator[FileRow]:
    import pyarrow as pa
    import pyarrow.parquet as pq

    try:
        with pq.ParquetFile(path) as file:
            records = [record for batch in _parquet_batches(path, file) for record in batch.to_pylist()]
    except (pa.ArrowException, OSError, UnicodeDecodeError) as error:
        raise InputError(f"{path}: not a readable Parquet file: {error}") from None
    for number, record in enumerate(records, 1):
        yield build_row(f"{path}, row {number}", plain_value(record).items())


def _parquet_batches(path: Path, file: Any) -> list[Any]:
    """Return a Parquet file's batches, or refuse it as soon as it is known to unpack to more than the limit.

    Its own sizes count a repeated value once, so they show only part of that.
    """
    too_large = InputError(f"{path}: unpacks to more than the limit of {MAX_BYTES // 1_000_000} MB")
    groups = [file.metadata.row_group(index) for index in range(file.metadata.num_row_groups)]
    chunks = [group.column(index) for group in groups for index in range(group.num_columns)]
    sizes = [max(chunk.total_uncompressed_size, BYTES_PER_VALUE * chunk.num_values) for chunk in chunks]
    if sum(sizes) > MAX_BYTES:
        raise too_large
    # No value is larger than its chunk, so a batch of this many rows stays well within the limit.
    largest_chunk = max((chunk.total_uncompressed_size for chunk in chunks), default=1)
    batch_size = max(8, min(10_000, MAX_BYTES // 10 // max(largest_chunk, 1)))
    batches = []
    n_bytes = 0
    for batch in file.iter_batches(batch_size):
        n_bytes += _unpacked_bytes(batch)
        if n_bytes > MAX_BYTES:
            raise too_large
        batches.append(batch)
    return batches


def _unpacked_bytes(batch: Any) -> int:
    """A column of categories holds each text once, but Python will make a copy for each row."""
    import pyarrow as pa

    n_bytes = 0
    for column in batch.columns:
        n_bytes += column.dictionary_decode().nbytes if pa.types.is_dictionary(column.type) else column.nbytes
    return n_bytes


def _xlsx(path: Path, wanted: RequiredColumns) -> Iterator[FileRow]:
    """The first visible sheet with the best header."""
    sheets = _visible_sheets(path)
    tops = [(title, at, cells) for title, rows in sheets.items() for at, cells in enumerate(rows[:MAX_TITLE_LINES], 1)]
    if not tops:
        return
    title, at, header = max(tops, key=lambda top: _fitness_as_header(top[2], wanted))
    check_header(str(path), header, wanted)
    if alike := {other for other, _, cells in tops if _n_named(cells, wanted) == len(wanted)} - {title}:
        log.warning("%s: read only the sheet '%s', not %s", path.name, title, ", ".join(sorted(alike)))
    yield from _under_header(f"{path}, sheet '{title}'", header, enumerate(sheets[title][at:], at + 1))


def _visible_sheets(path: Path) -> dict[str, list[list[Any]]]:
    from openpyxl import load_workbook

    try:
        with zipfile.ZipFile(path) as archive:
            if sum(member.file_size for member in archive.infolist()) > MAX_BYTES:
                raise InputError(f"{path}: unpacks to more than the limit of {MAX_BYTES // 1_000_000} MB")
        with (
            warnings.catch_warnings(action="ignore"),
            closing(load_workbook(path, read_only=True, data_only=True)) as book,
        ):
            sheets: list[Any] = [sheet for sheet in book.worksheets if sheet.sheet_state == "visible"]
            for sheet in sheets:
                # Some programs write a wrong size for the sheet, and openpyxl would stop there.
                sheet.reset_dimensions()
            return {sheet.title: [list(map(_shown, cells)) for cells in sheet.iter_rows()] for sheet in sheets}
    except InputError:
        raise
    except Exception as error:  # openpyxl raises whatever its zip and XML parsers do.
        raise InputError(f"{path}: not a readable Excel workbook ({error!r}); save it again as .xlsx or CSV") from None


def _shown(cell: Any) -> Any:
    """A spreadsheet's cell as its user sees it, but with every digit."""
    value = cell.value
    if isinstance(value, datetime):
        return value.isoformat(" ").removesuffix(" 00:00:00")
    if isinstance(value, bool) or not isinstance(value, int | float):
        return value
    if re.fullmatch(r"[0#.,]+ ?%", cell.number_format):
        return f"{100 * value:.13g}%"
    return Number(f"{value:0{len(cell.number_format)}}" if re.fullmatch("00+", cell.number_format) else f"{value:.15g}")


TEXT_READERS = {".jsonl": _json, ".ndjson": _json, ".json": _json, ".csv": _csv, ".tsv": _csv}
BINARY_READERS = {".parquet": _parquet, ".xlsx": _xlsx}
