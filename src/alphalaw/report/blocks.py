"""What a section of the report is made of. Every text here is plain text; whatever shows it escapes it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import cycle
from typing import Any, ClassVar
from urllib.parse import quote

from alphalaw.report.columns import Column, column
from alphalaw.report.data import ReportData
from alphalaw.report.figures import PALETTE, Chart, Key, Plot, grouped
from alphalaw.report.table_formats.text import as_csv
from alphalaw.store.results.table import CELL, TableRow

HEADLINE = "headline"
"""A table whose name starts with this is one for a paper."""
WHOLE = ("step", "k", "crowd", "run", "revisions")
"""Columns whose axes have a tick at each value."""
MOST_TICKS = 12


@dataclass(frozen=True)
class ShownTable:
    """Rows from `ReportData.named` start with whom they are about, under a heading for each group."""

    kind: ClassVar[str] = "table"
    name: str
    caption: str
    rows: Sequence[TableRow]
    columns: Sequence[Column]
    who: str = "Model"

    def __bool__(self) -> bool:
        return any(each.has(row) for each in self.columns for row in self.rows)

    @cached_property
    def shown(self) -> list[Column]:
        """The columns that are not empty."""
        return [each for each in (Column("who", self.who), *self.columns) if any(map(each.has, self.rows))]

    @cached_property
    def groups(self) -> dict[str, list[TableRow]]:
        return grouped(({"group": ""} | row for row in self.rows), "group")

    def texts(self) -> tuple[list[str], list[list[str]], list[str]]:
        """The header, the rows, and the heading that each row stands under."""
        rows = [row for part in self.groups.values() for row in part]
        cells = [[each.text(row) for each in self.shown] for row in rows]
        return [each.title for each in self.shown], cells, [row["group"] for row in rows]

    def flat(self) -> list[list[str]]:
        """The header and the rows, with any headings as a first each."""
        header, rows, headings = self.texts()
        return [
            [first, *row][not any(headings) :] for first, row in zip(["Of", *headings], [header, *rows], strict=True)
        ]

    def numbers(self) -> tuple[list[str], list[list[Any]]]:
        """The header and the rows, with each estimate, end and count as a number in a column of its own."""
        keys = [*CELL.split(), "team", "model_a", "model_b", "level"]
        rows = [
            {name: row.get(name) for name in keys}
            | {name: value for each in self.columns for name, value in each.numbers(row).items()}
            for row in self.rows
        ]
        names = [name for name in rows[0] if any(row[name] is not None for row in rows)]
        return names, [[row[name] for name in names] for row in rows]

    @property
    def csv(self) -> str:
        """The numbers, as a data address."""
        return "data:text/csv;charset=utf-8," + quote(as_csv(*self.numbers()), safe=",")


Block = Chart | Plot | ShownTable


@dataclass(frozen=True)
class Found:
    """What a section's finder makes of a study."""

    rows: Mapping[str, list[TableRow]] = field(default_factory=dict)
    """The sets of rows that its blocks show."""
    answer: Sequence[str] = ()
    """The sentences that answer its title. Where it leads the study, the first is the headline."""
    design: str = ""
    """Given only if it can lead the study: what happened after the first answer, such as "and then debated"."""
    notes: Sequence[str] = ()
    """On numbers that are missing or need care."""


def block(data: ReportData, found: Found, given: TableRow) -> Block:
    """From its entry in sections.yaml."""
    name = next(given[kind] for kind in ("table", "chart", "plot") if kind in given)
    source = given.get("rows", "cells" if "cells" in found.rows else name)
    rows = found.rows[source] if source in found.rows else data.named(data.shown(source))
    for key, values in given.get("where", {}).items():
        rows = [row for row in rows if row[key] in (values if isinstance(values, list) else [values])]
    rows = [row for row in rows if "needs" not in given or column(given["needs"]).has(row)]
    columns = list(map(column, given["columns"].split()))
    if "table" in given:
        return ShownTable(name, given["caption"], rows, columns, given.get("who", "Model"))
    shape, series = given.get("shape"), given.get("series")
    if series:
        colours = dict(zip(data.in_ranking_order(grouped(rows, series)), cycle(PALETTE)))
        keys = {value: Key(column(series).shown(value), colour, shape or "dot") for value, colour in colours.items()}
        rows = [{"detail": keys[row[series]].name} | row | {"key": keys[row[series]]} for row in rows]
    elif "chart" in given or shape:
        rows = [row | {"key": replace(Key() if "chart" in given else row["key"], shape=shape or "dot")} for row in rows]
    if "chart" in given:
        return Chart(name, given["caption"], rows, columns)
    x, y = columns
    whole = sorted({round(row[x.name]) for row in rows if x.name in WHOLE})
    x = replace(x, ticks={at: str(at) for at in whole[:: 1 + len(whole) // MOST_TICKS]} or None)
    return Plot(name, given["caption"], [row | {"group": row["label"]} if series else row for row in rows], x, y)
