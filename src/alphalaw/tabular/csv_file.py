"""Reading CSV."""

import csv
import io
import re
from collections.abc import Iterator
from itertools import dropwhile, islice
from pathlib import Path
from typing import Any

from alphalaw.errors import InputError
from alphalaw.tabular.cells import as_text
from alphalaw.tabular.files import MAX_BYTES
from alphalaw.tabular.headers import (
    MAX_TITLE_LINES,
    RequiredColumns,
    _fitness_as_header,
    _n_named,
    _under_header,
    check_header,
)
from alphalaw.tabular.rows import FileRow

MMLU_HEADER = ["question", "A", "B", "C", "D", "answerKey"]
"""MMLU's CSV files are published without a header."""
END_OF_MMLU_ROW = re.compile(r'([\t;,|]) *"?[A-D]"? *\1*$', re.MULTILINE)


class UnclosedQuote(InputError):
    """A CSV file ends inside a quoted cell."""

    def __init__(self, message: str, line: int, swallows_rows: bool) -> None:
        super().__init__(message)
        self.line = line
        """The line on which that cell's row begins."""
        self.swallows_rows = swallows_rows
        """Whether the lines after it look like rows, so that the quote is a stray one."""


def _csv(path: Path, text: str, wanted: RequiredColumns) -> Iterator[FileRow]:
    """The standard library's reader, because those that guess a file's dialect drop or shift cells without a word."""
    csv.field_size_limit(MAX_BYTES)
    lines = io.StringIO(text).readlines()
    # The top lines are split one by one, so that a stray quote in a title cannot swallow the header.
    top = [next(_split([line], _delimiter(line))) for line in lines[:MAX_TITLE_LINES]] or [[]]
    at = max(range(len(top)), key=lambda at: _fitness_as_header(top[at], wanted))
    if (mmlu := _start_of_mmlu(lines)) and (mmlu[0] < at or _n_named(top[at], wanted) < len(wanted)):
        at, delimiter = mmlu
        lines.insert(at, delimiter.join(MMLU_HEADER))
    else:
        check_header(str(path), top[at], wanted)
        delimiter = _delimiter("".join(lines[at : at + 1]))
    reader = _split(lines[at:], delimiter, strict=True)
    records: list[list[str]] = []
    n_whole_lines = at
    try:
        for record in reader:
            records.append(record)
            n_whole_lines = at + reader.line_num
    except csv.Error as error:
        message = (
            f"{path}, line {n_whole_lines + 1}: not readable as CSV ({error}). A cell that starts with a "
            'quote must end with one, and a quote inside it is written twice: ""'
        )
        if "end of data" not in str(error) or not records:
            raise InputError(message) from None
        swallowed = [line for line in lines[n_whole_lines + 1 :] if line.strip()]
        n_like_rows = sum(line.count(delimiter) >= len(records[0]) - 1 for line in swallowed)
        raise UnclosedQuote(message, n_whole_lines + 1, swallows_rows=n_like_rows > len(swallowed) / 2) from None
    header = records[0] if records else []
    return _under_header(str(path), header, enumerate(filter(None, records[1:]), 1), delimiter)


def _split(lines: list[str], delimiter: str, *, strict: bool = False) -> Any:
    return csv.reader(lines, delimiter=delimiter, skipinitialspace=True, strict=strict)


def _delimiter(header: str) -> str:
    """The commonest one outside quotes and parentheses."""
    return max("\t;,|", key=re.sub(r'"[^"]*"|\([^()]*\)', "", header).count)


def _start_of_mmlu(lines: list[str]) -> tuple[int, str] | None:
    """The first line and the delimiter, if below any title the rows are a question, four options and a letter."""
    if not (end := END_OF_MMLU_ROW.search("".join(lines[:MAX_TITLE_LINES]))):
        return None
    body = list(dropwhile(lambda line: line[0] != '"' and line.strip(end[1] + "\n").count(end[1]) < 2, lines))
    records = islice(_split(body, end[1]), MAX_TITLE_LINES)
    keys = {"".join(record[5:]).strip() for record in records if any(map(as_text, record))}
    return (len(lines) - len(body), end[1]) if keys and keys <= set("ABCD") else None
