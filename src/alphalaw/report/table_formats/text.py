"""Write a table as aligned plain text, as CSV or as Markdown. Each format escapes what could act as a command in it."""

import csv
import io
import json
import re
from collections.abc import Iterable, Sequence
from decimal import Decimal
from typing import Any

from alphalaw.redaction import escape_control_characters
from alphalaw.report.numbers import MISSING

TableRows = Sequence[Sequence[Any]]

MARKDOWN_SYNTAX = re.compile(
    r"""
    [\\`*_<>|&\#~$]     # A character that can start markup, such as the stars of *bold*
    | (?<=\]) [(:]      # What turns brackets into a link, as in [a](b) or [a]: b
    """,
    re.VERBOSE,
)
"""What must be escaped in Markdown. Brackets themselves stay bare, since intervals are written with them."""
FORMULA_START = re.compile(r"[\t\r]|\s*[=+\-@]")
"""How a text starts that a spreadsheet would run as a formula, such as `=1+1` or `@SUM(A1)`."""
PLAIN_NUMBER = re.compile(r"[-+]?\d*\.?\d+")


def value_text(value: Any, missing: str = "NULL") -> str:
    """Return a value from SQL as text. A float gets four significant digits, or one decimal place if it is large."""
    if value is None:
        return missing
    if isinstance(value, list):
        return "[" + ", ".join(value_text(item, missing) for item in value) + "]"
    if isinstance(value, float):
        return f"{value:.4g}" if abs(value) < 1000 else f"{value:.1f}"
    return str(value)


def as_text(names: Sequence[str], rows: TableRows) -> str:
    """Return a table with aligned columns, for a terminal. Nothing is cut short, however narrow the terminal is."""
    header = [_terminal_text(name) for name in names]
    body = [[_terminal_text(value) for value in row] for row in rows]
    widths = [max(map(len, column)) for column in zip(header, *body, strict=True)]
    rule = ["-" * width for width in widths]
    numeric_columns = _find_numeric_columns(names, rows)

    lines = []
    for texts in [header, rule, *body]:
        padded = []
        for text, width, is_numeric in zip(texts, widths, numeric_columns, strict=True):
            padded.append(text.rjust(width) if is_numeric else text.ljust(width))
        lines.append("  ".join(padded).rstrip())
    return "\n".join(lines)


def as_markdown(names: Sequence[str], rows: TableRows) -> str:
    """Return a Markdown table, with columns of numbers aligned to the right."""
    header = [escape_markdown(name) for name in names]
    rule = ["---:" if is_numeric else "---" for is_numeric in _find_numeric_columns(names, rows)]
    body = [[escape_markdown(value_text(value, MISSING)) for value in row] for row in rows]
    return "".join(f"| {' | '.join(texts)} |\n" for texts in [header, rule, *body])


def escape_markdown(text: str) -> str:
    """Return text as one line of Markdown in which nothing is markup."""
    one_line = escape_control_characters(" ".join(text.split()))
    return MARKDOWN_SYNTAX.sub(lambda match: "\\" + match[0], one_line)


def as_csv(names: Sequence[str], rows: Iterable[Sequence[Any]]) -> str:
    """Return a table as CSV. Lists and structs are written as JSON."""
    output = io.StringIO()
    writer = csv.writer(output, lineterminator="\n", quoting=csv.QUOTE_MINIMAL)
    writer.writerow(map(_csv_value, names))
    writer.writerows(map(_csv_value, row) for row in rows)
    return output.getvalue()


def _terminal_text(value: Any) -> str:
    return escape_control_characters(value_text(value)).replace("\n", "\\n")


def _find_numeric_columns(names: Sequence[str], rows: TableRows) -> list[bool]:
    """Return whether each column holds any number. A boolean does not count as one."""
    return [any(type(row[index]) in (int, float, Decimal) for row in rows) for index in range(len(names))]


def _csv_value(value: Any) -> Any:
    """Return a value for CSV. Text that starts like a formula gets an apostrophe, which makes a spreadsheet show it."""
    if isinstance(value, list | dict):
        return json.dumps(value, ensure_ascii=False, default=str)
    if not isinstance(value, str):
        return value
    text = re.sub(r"\r\n?", "\n", value)
    is_formula = FORMULA_START.match(value) and not PLAIN_NUMBER.fullmatch(value)
    return f"'{text}" if is_formula else text
