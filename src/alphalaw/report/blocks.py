"""What a section of the report is made of. Every text here is plain text; the template escapes it."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, ClassVar
from urllib.parse import quote

from alphalaw.report.figures import Chart, Plots
from alphalaw.report.numbers import MISSING, interval, number, percent
from alphalaw.report.writing.tables import as_csv
from alphalaw.store.results.table import Record

Formatter = str | Callable[[Record], str]
HEADLINE = "headline"
"""A table whose name starts with this is one for a paper."""


@dataclass(frozen=True)
class Grid:
    kind: ClassVar[str] = "grid"
    caption: str
    name: str
    header: list[str]
    rows: list[list[str]]
    records: Sequence[Record]
    """What each row was made from."""

    @property
    def csv(self) -> str:
        """The records, as a data address."""
        names = list(self.records[0])
        text = as_csv(names, ([row.get(name) for name in names] for row in self.records))
        return "data:text/csv;charset=utf-8," + quote(text, safe=",")


@dataclass(frozen=True)
class Findings:
    kind: ClassVar[str] = "findings"
    items: list[tuple[str, str]]
    """Whom it is about, and what was found."""


@dataclass(frozen=True)
class Texts:
    """Named texts that are shown exactly as they are, such as prompts."""

    kind: ClassVar[str] = "texts"
    title: str
    items: list[tuple[str, str]]


Block = Chart | Plots | Grid | Findings | Texts


@dataclass(frozen=True)
class Section:
    title: str
    introduction: str
    blocks: Sequence[Block | None] = ()
    answer: Sequence[str] = ()
    """The sentences that answer its title, which the summary repeats."""
    short: str = ""
    """Its name in the navigation bar."""

    @property
    def present(self) -> list[Block]:
        return [block for block in self.blocks if block and _has_content(block)]

    def __bool__(self) -> bool:
        return bool(self.present or self.answer)


def _has_content(block: Block) -> bool:
    if isinstance(block, Chart | Plots):
        return bool(block.parts)
    return bool(block.rows if isinstance(block, Grid) else block.items)


def blocks_of(sections: Iterable[Section]) -> Iterator[Block]:
    return (block for section in sections for block in section.present)


def grid(caption: str, name: str, records: Sequence[Record], columns: Mapping[str, Formatter]) -> Grid | None:
    """`columns` maps a heading to a column's name or to a function of the row. Empty columns are left out."""
    if not records:
        return None
    cells = {
        heading: [shown(row) if callable(shown) else _plain(row[shown]) for row in records]
        for heading, shown in columns.items()
    }
    cells = {heading: values for heading, values in cells.items() if set(values) - {MISSING, ""}}
    return Grid(caption, name, list(cells), [list(row) for row in zip(*cells.values(), strict=True)], records)


def _plain(value: Any) -> str:
    if isinstance(value, bool):
        return "yes" if value else "no"
    return number(value) if isinstance(value, float) else MISSING if value is None else str(value)


def with_interval(name: str, *, signed: bool = False) -> Formatter:
    return lambda row: interval(row, name, signed=signed)


def as_percent(name: str) -> Formatter:
    return lambda row: percent(row[name])


def percent_with_interval(name: str) -> Formatter:
    return lambda row: interval(row, name, shown=percent)


def to_places(name: str, places: int) -> Formatter:
    return lambda row: number(row[name], places=places)


def as_p(name: str) -> Formatter:
    return lambda row: "< 0.001" if row[name] is not None and row[name] < 0.001 else number(row[name], places=3)


def grouped(records: Iterable[Record], key: Callable[[Record], str]) -> dict[str, list[Record]]:
    groups: dict[str, list[Record]] = {}
    for record in records:
        groups.setdefault(key(record), []).append(record)
    return groups


NOTE: dict[str, Formatter] = {"Note": lambda row: row["note"] or ""}
