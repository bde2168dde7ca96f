"""A table as plain text, CSV or Markdown. A model's or a user's text never acts on the program that shows it."""

import csv
import io
import json
import re
from collections.abc import Iterable, Sequence
from decimal import Decimal
from typing import Any

from alphalaw.redaction import escape_control_characters

TableRows = Sequence[Sequence[Any]]


def cell_text(value: Any, missing: str = "NULL") -> str:
    if isinstance(value, list):
        return "[" + ", ".join(cell_text(each, missing) for each in value) + "]"
    if isinstance(value, float):
        return f"{value:.4g}" if abs(value) < 1000 else f"{value:.1f}"
    return missing if value is None else str(value)


def number_columns(names: Sequence[str], rows: TableRows) -> list[bool]:
    return [any(type(row[index]) in (int, float, Decimal) for row in rows) for index in range(len(names))]


def as_text(names: Sequence[str], rows: TableRows) -> str:
    """Nothing is cut short, however narrow the terminal."""
    cells = [
        [escape_control_characters(cell_text(value)).replace("\n", "\\n") for value in row] for row in (names, *rows)
    ]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    pads = [str.rjust if is_number else str.ljust for is_number in number_columns(names, rows)]
    return "\n".join(
        "  ".join(pad(text, width) for text, width, pad in zip(row, widths, pads, strict=True)).rstrip()
        for row in [cells[0], ["-" * width for width in widths], *cells[1:]]
    )


def markdown_text(text: str) -> str:
    """One line in which nothing is markup. Brackets stay bare for intervals; only `](` and `]:` would make a link."""
    return re.sub(r"[\\`*_<>|&#~$]|(?<=\])[(:]", r"\\\g<0>", escape_control_characters(" ".join(text.split())))


def as_markdown(names: Sequence[str], rows: TableRows) -> str:
    header, *body = ([markdown_text(cell_text(value, "–")) for value in row] for row in (names, *rows))
    rule = ["---:" if is_number else "---" for is_number in number_columns(names, rows)]
    return "".join(f"| {' | '.join(row)} |\n" for row in (header, rule, *body))


def as_csv(names: Sequence[str], rows: Iterable[Sequence[Any]]) -> str:
    text = io.StringIO()
    writer = csv.writer(text, lineterminator="\n", quoting=csv.QUOTE_MINIMAL)
    writer.writerow(map(_inert, names))
    writer.writerows(map(_inert, row) for row in rows)
    return text.getvalue()


def _inert(value: Any) -> Any:
    """A spreadsheet would run text that starts like a formula; an apostrophe keeps it text."""
    if isinstance(value, list | dict):
        return json.dumps(value, ensure_ascii=False, default=str)
    if not isinstance(value, str):
        return value
    is_formula = re.match(r"[\t\r]|\s*[=+\-@]", value) and not re.fullmatch(r"[-+]?\d*\.?\d+", value)
    return ("'" if is_formula else "") + re.sub(r"\r\n?", "\n", value)
