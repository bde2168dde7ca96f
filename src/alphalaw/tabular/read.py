"""Reading the rows of a file in any of the supported formats, or of a table in memory.

`datasets` and `logs` start here. The file's suffix chooses one of the readers in this package.
"""

import logging
import re
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

from alphalaw.errors import InputError
from alphalaw.tabular.cells import as_text, check_depth, check_storable, plain_value
from alphalaw.tabular.csv_file import read_csv
from alphalaw.tabular.excel_file import read_excel
from alphalaw.tabular.files import MEGABYTE, check_file, read_text
from alphalaw.tabular.headers import RequiredColumns
from alphalaw.tabular.json_file import read_json
from alphalaw.tabular.parquet_file import read_parquet
from alphalaw.tabular.rows import FileRow, build_row

TEXT_READERS = {".jsonl": read_json, ".ndjson": read_json, ".json": read_json, ".csv": read_csv, ".tsv": read_csv}
BINARY_READERS = {".parquet": read_parquet, ".xlsx": read_excel}
LARGE_BYTES = 20 * MEGABYTE
"""The user is told when a file larger than this is being read, since that takes a while."""
TOTALS = re.compile(r"(?i)\s*(grand )?totals?[\W\d]*")
"""The text of a row whose only word is "Total", beside any numbers."""

log = logging.getLogger("alphalaw")


def read_rows(path: Path, required: RequiredColumns, text: str | None = None) -> list[FileRow]:
    """Return every row of a file that is not blank.

    Args:
        path: A JSON, JSON Lines, CSV, TSV, Parquet or Excel file.
        required: The fields that the caller needs. The header is the line near the top that names most of them.
        text: The content of a JSON or CSV file, if the caller has read it already.

    Raises:
        InputError: If the file cannot be read, has no rows, or ends in a row of totals.
    """
    check_file(path)
    suffix = path.suffix.lower()
    suffixes = [*TEXT_READERS, *BINARY_READERS]
    if suffix not in suffixes:
        raise InputError(f"{path}: alphalaw cannot read '{suffix}' files. Use one of {', '.join(suffixes)}.")
    n_bytes = path.stat().st_size
    if n_bytes > LARGE_BYTES:
        log.info("Reading %s (%d MB)", path.name, n_bytes // MEGABYTE)

    if suffix in BINARY_READERS:
        all_rows = BINARY_READERS[suffix](path, required)
    else:
        all_rows = TEXT_READERS[suffix](path, read_text(path) if text is None else text, required)
    rows = _drop_blank_rows(str(path), all_rows)

    # If the row before it looks the same, "Total" is an ordinary value in this table.
    if len(rows) > 2 and _is_row_of_totals(rows[-1]) and not _is_row_of_totals(rows[-2]):
        raise rows[-1].error("this looks like a row of totals. Delete it, or move it up if it is data.")
    return rows


def rows_in_memory(name: str, records: Any) -> list[FileRow]:
    """Return every row of a table in memory that is not blank.

    Args:
        name: What messages call the table.
        records: A pandas data frame, or an iterable of dicts. A data frame's index is a column if it has a name.

    Raises:
        InputError: If there are no rows, or one of them cannot be stored.
    """
    is_data_frame = hasattr(records, "to_dict") and hasattr(records, "iloc")
    if is_data_frame:
        frame = records.reset_index() if any(records.index.names) else records
        records = frame.to_dict("records")
    rows = (_row_from_dict(f"{name}, row {number}", record) for number, record in enumerate(records, 1))
    return _drop_blank_rows(name, rows)


def _row_from_dict(place: str, record: Any) -> FileRow:
    if not isinstance(record, Mapping):
        raise InputError(
            f"{place}: each row must be a dict with named fields, but this one is a {type(record).__name__}."
        )
    check_depth(place, record.values())
    cells = plain_value(record)
    for name, cell in cells.items():
        # A data frame makes floats of a column of whole numbers once one of them is missing.
        if isinstance(cell, float) and cell.is_integer():
            cells[name] = int(cell)
    check_storable(place, cells)
    return build_row(place, cells.items())


def _drop_blank_rows(table: str, rows: Iterable[FileRow]) -> list[FileRow]:
    """Return the rows that have text in any cell, or raise InputError if there is none."""
    filled_rows = [row for row in rows if any(map(as_text, row.cells.values()))]
    if not filled_rows:
        raise InputError(f"{table} has no rows.")
    return filled_rows


def _is_row_of_totals(row: FileRow) -> bool:
    row_text = " ".join(map(as_text, row.cells.values()))
    return TOTALS.fullmatch(row_text) is not None
