"""Reading the rows of an Excel workbook, for `read.read_rows`. openpyxl is slow to load, so it is imported late."""

import logging
import re
import warnings
import zipfile
from collections.abc import Iterator
from contextlib import closing
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path
from typing import Any

from alphalaw.errors import InputError
from alphalaw.tabular.cells import Number
from alphalaw.tabular.files import check_unpacked_size
from alphalaw.tabular.headers import (
    MAX_TITLE_LINES,
    RequiredColumns,
    check_header,
    count_named_fields,
    rows_under_header,
    score_as_header,
)
from alphalaw.tabular.rows import FileRow

PERCENTAGE_FORMAT = re.compile(r"[0#.,]+ ?%")
"""A cell format such as 0.00%."""
ZERO_PADDED_FORMAT = re.compile("00+")
"""A cell format such as 000, which shows 7 as 007."""

log = logging.getLogger("alphalaw")


@dataclass(frozen=True)
class _TopRow:
    """One of the first rows of a sheet, any of which may be the header."""

    sheet: str
    """The sheet's title."""
    number: int
    """The row's number in the sheet, from 1."""
    cells: list[Any]
    """The row's values."""


def read_excel(path: Path, required: RequiredColumns) -> Iterator[FileRow]:
    """Yield the rows of the visible sheet whose header best names the required columns. The first sheet wins a tie.

    Raises:
        InputError: If the workbook is damaged or too large, or the best header lacks a required column.
    """
    sheets = _read_visible_sheets(path)
    top_rows = []
    for title, rows in sheets.items():
        top_rows += [_TopRow(title, number, cells) for number, cells in enumerate(rows[:MAX_TITLE_LINES], 1)]
    if not top_rows:
        return

    header = max(top_rows, key=lambda row: score_as_header(row.cells, required))
    check_header(str(path), header.cells, required)
    usable_sheets = {row.sheet for row in top_rows if count_named_fields(row.cells, required) == len(required)}
    unread_sheets = sorted(usable_sheets - {header.sheet})
    if unread_sheets:
        log.warning(
            "%s: only the sheet '%s' was read, and not %s. To read another, save it as a file of its own.",
            path.name,
            header.sheet,
            ", ".join(unread_sheets),
        )

    header_index = header.number - 1
    body = sheets[header.sheet][header_index + 1 :]
    yield from rows_under_header(f"{path}, sheet '{header.sheet}'", header.cells, enumerate(body, header.number + 1))


def _read_visible_sheets(path: Path) -> dict[str, list[list[Any]]]:
    """Return the values in each row of each visible sheet, by the sheet's title."""
    from openpyxl import load_workbook

    try:
        with zipfile.ZipFile(path) as archive:
            check_unpacked_size(path, sum(member.file_size for member in archive.infolist()))
        with (
            warnings.catch_warnings(action="ignore"),
            closing(load_workbook(path, read_only=True, data_only=True)) as book,
        ):
            return {sheet.title: _read_sheet(sheet) for sheet in book.worksheets if sheet.sheet_state == "visible"}
    except InputError:
        raise
    except Exception as error:  # openpyxl raises whatever its zip and XML parsers do.
        raise InputError(
            f"{path} is not a readable Excel workbook ({error!r}). Save it again as .xlsx or CSV."
        ) from None


def _read_sheet(sheet: Any) -> list[list[Any]]:
    # Some programs write a wrong size for the sheet, and openpyxl would read no cell beyond that size.
    sheet.reset_dimensions()
    return [list(map(_displayed_value, cells)) for cells in sheet.iter_rows()]


def _displayed_value(cell: Any) -> Any:
    """Return a cell's value as Excel shows it to the user, but without rounding it."""
    value = cell.value
    if isinstance(value, datetime):
        return value.isoformat(" ").removesuffix(" 00:00:00")
    if isinstance(value, bool) or not isinstance(value, int | float):
        return value
    # Excel keeps 15 digits. Multiplying by 100 can disturb the last two.
    if PERCENTAGE_FORMAT.fullmatch(cell.number_format):
        return f"{100 * value:.13g}%"
    if ZERO_PADDED_FORMAT.fullmatch(cell.number_format):
        width = len(cell.number_format)
        return Number(f"{value:0{width}}")
    return Number(f"{value:.15g}")
