"""What a section of the report is made of. Every text here is plain text; the template escapes it."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, ClassVar
from urllib.parse import quote

from alphalaw.report.numbers import MISSING, interval, number, percent
from alphalaw.results.conversations import Turn
from alphalaw.results.export import as_csv
from alphalaw.results.table import Record

Formatter = str | Callable[[Record], str]
MAX_ROWS = 400


@dataclass(frozen=True)
class Figure:
    kind: ClassVar[str] = "figure"
    caption: str
    data: list[Record]
    layout: Record
    is_small: bool = False


@dataclass(frozen=True)
class Grid:
    kind: ClassVar[str] = "grid"
    caption: str
    name: str
    header: list[str]
    rows: list[list[str]]
    csv: str
    """The full rows, as a data address."""
    n_hidden: int


@dataclass(frozen=True)
class Findings:
    kind: ClassVar[str] = "findings"
    items: list[tuple[str, str]]
    """Whom it is about, and what was found."""


@dataclass(frozen=True)
class Transcript:
    kind: ClassVar[str] = "transcript"
    summary: str
    turns: list[Turn]
    parsed: Grid | None = None


Block = Figure | Grid | Findings | Transcript


@dataclass(frozen=True)
class Section:
    title: str
    introduction: str
    blocks: Sequence[Block | None] = field(default_factory=list)


def grid(caption: str, name: str, records: Sequence[Record], columns: Mapping[str, Formatter]) -> Grid | None:
    """`columns` maps a heading to a column's name or to a function of the row. Empty columns are left out."""
    if not records:
        return None
    cells = {
        heading: [shown(row) if callable(shown) else _plain(row[shown]) for row in records[:MAX_ROWS]]
        for heading, shown in columns.items()
    }
    cells = {heading: values for heading, values in cells.items() if set(values) - {MISSING, ""}}
    csv = "data:text/csv;charset=utf-8," + quote(
        as_csv(list(records[0]), (list(row.values()) for row in records)), safe=","
    )
    rows = [list(row) for row in zip(*cells.values(), strict=True)]
    return Grid(caption, name, list(cells), rows, csv, len(records) - len(rows))


def _plain(value: Any) -> str:
    if isinstance(value, bool):
        return "yes" if value else "no"
    return number(value) if isinstance(value, float) else MISSING if value is None else str(value)


def with_interval(name: str, *, signed: bool = False) -> Formatter:
    return lambda row: interval(row, name, signed=signed)


def as_percent(name: str) -> Formatter:
    return lambda row: percent(row[name])


def to_places(name: str, places: int) -> Formatter:
    return lambda row: number(row[name], places=places)


def as_p(name: str) -> Formatter:
    return lambda row: "< 0.001" if row[name] is not None and row[name] < 0.001 else number(row[name], places=3)


def grouped(records: Iterable[Record], key: Callable[[Record], str]) -> dict[str, list[Record]]:
    groups: dict[str, list[Record]] = {}
    for record in records:
        groups.setdefault(key(record), []).append(record)
    return groups


SCORE_COLUMNS: dict[str, Formatter] = {
    "α [95%]": with_interval("alpha"),
    "Bayes reference": "bayes_reference",
    "n": "n",
}
NOTE: dict[str, Formatter] = {"Note": lambda row: row["note"] or ""}
