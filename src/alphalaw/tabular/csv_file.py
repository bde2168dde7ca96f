"""Reading the rows of a CSV or TSV file, for `read.read_rows`.

This uses the standard library's reader, because those that guess a file's dialect drop or shift cells silently.
A *record* is what that reader returns: the list of cells in one row, which may run over several lines.
"""

import csv
import io
import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import dropwhile, islice
from pathlib import Path
from typing import Any

from alphalaw.errors import InputError
from alphalaw.tabular.cells import as_text
from alphalaw.tabular.files import MAX_BYTES
from alphalaw.tabular.headers import (
    MAX_TITLE_LINES,
    RequiredColumns,
    check_header,
    count_named_fields,
    rows_under_header,
    score_as_header,
)
from alphalaw.tabular.rows import FileRow

DELIMITERS = "\t;,|"
IN_QUOTES_OR_PARENTHESES = re.compile(r'"[^"]*"|\([^()]*\)')

MMLU_HEADER = ["question", "A", "B", "C", "D", "answerKey"]
"""The benchmark MMLU is published as CSV files without a header, so this one is put above them."""
END_OF_MMLU_ROW = re.compile(r'(?P<delimiter>[\t;,|]) *"?[A-D]"? *(?P=delimiter)*$', re.MULTILINE)
"""A last cell that holds one letter from A to D."""


class UnclosedQuote(InputError):
    """A CSV file ends inside a quoted cell."""

    def __init__(self, message: str, line: int, swallows_rows: bool) -> None:
        super().__init__(message)
        self.line = line
        """The line on which that cell's row begins."""
        self.swallows_rows = swallows_rows
        """Whether the open cell takes in lines that look like rows. If not, the file was probably cut short."""


@dataclass(frozen=True)
class _TableStart:
    """Where a table begins, below any titles."""

    index: int
    """The index of its first line."""
    delimiter: str
    """The character between its cells."""


def read_csv(path: Path, text: str, required: RequiredColumns) -> Iterator[FileRow]:
    """Return the rows below the line that best names the required columns.

    Raises:
        InputError: If the header lacks a required column, or the text is not valid CSV.
    """
    csv.field_size_limit(MAX_BYTES)
    lines = io.StringIO(text).readlines()
    header_index, header = _find_header(lines, required)

    mmlu_start = _find_mmlu_rows(lines)
    is_header_complete = count_named_fields(header, required) == len(required)
    if mmlu_start and (mmlu_start.index < header_index or not is_header_complete):
        start = mmlu_start
        lines.insert(start.index, start.delimiter.join(MMLU_HEADER))
    else:
        check_header(str(path), header, required)
        header_line = lines[header_index] if lines else ""
        start = _TableStart(header_index, _guess_delimiter(header_line))

    records = _read_records(path, lines, start)
    header = records[0] if records else []
    body = filter(None, records[1:])
    return rows_under_header(str(path), header, enumerate(body, 1), start.delimiter)


def _find_header(lines: list[str], required: RequiredColumns) -> tuple[int, list[str]]:
    """Return the index and the cells of the line, among the file's first few, that is most likely to be the header."""
    # The lines are split one by one, so that a stray quote in a title cannot swallow the header.
    top_records = [next(_reader([line], _guess_delimiter(line))) for line in lines[:MAX_TITLE_LINES]]
    if not top_records:
        return 0, []
    best = max(range(len(top_records)), key=lambda index: score_as_header(top_records[index], required))
    return best, top_records[best]


def _read_records(path: Path, lines: list[str], start: _TableStart) -> list[list[str]]:
    """Return the cells of the header and of every row below it."""
    reader = _reader(lines[start.index :], start.delimiter, strict=True)
    records: list[list[str]] = []
    n_lines_read = start.index
    try:
        for record in reader:
            records.append(record)
            n_lines_read = start.index + reader.line_num
    except csv.Error as error:
        broken_line = n_lines_read + 1
        message = (
            f"{path}, line {broken_line}: this is not readable as CSV ({error}). A cell that starts with a "
            'quote must end with one, and a quote inside it is written twice: ""'
        )
        if "end of data" not in str(error) or not records:
            raise InputError(message) from None
        lines_in_quote = [line for line in lines[broken_line:] if line.strip()]
        n_like_rows = sum(line.count(start.delimiter) >= len(records[0]) - 1 for line in lines_in_quote)
        raise UnclosedQuote(message, broken_line, swallows_rows=n_like_rows > len(lines_in_quote) / 2) from None
    return records


def _reader(lines: list[str], delimiter: str, *, strict: bool = False) -> Any:
    return csv.reader(lines, delimiter=delimiter, skipinitialspace=True, strict=strict)


def _guess_delimiter(header_line: str) -> str:
    """Return the delimiter that is most common outside quotes and parentheses."""
    unquoted = IN_QUOTES_OR_PARENTHESES.sub("", header_line)
    return max(DELIMITERS, key=unquoted.count)


def _find_mmlu_rows(lines: list[str]) -> _TableStart | None:
    """Return where the rows begin if the file looks like MMLU, and otherwise None.

    It does if, below any title, each of its first rows is a question, four options and a letter from A to D.
    """
    row_end = END_OF_MMLU_ROW.search("".join(lines[:MAX_TITLE_LINES]))
    if not row_end:
        return None
    delimiter = row_end["delimiter"]

    def is_title(line: str) -> bool:
        # A line that opens a quote may be the start of a question that runs over several lines.
        opens_quote = line[0] == '"'
        n_cells = line.strip(delimiter + "\n").count(delimiter) + 1
        return not opens_quote and n_cells <= 2

    body = list(dropwhile(is_title, lines))
    records = islice(_reader(body, delimiter), MAX_TITLE_LINES)
    key_index = MMLU_HEADER.index("answerKey")
    # The cells from the key onwards are joined, so a row with any text after its letter does not pass.
    answer_keys = {"".join(record[key_index:]).strip() for record in records if any(map(as_text, record))}
    if answer_keys and answer_keys <= set("ABCD"):
        return _TableStart(len(lines) - len(body), delimiter)
    return None
