"""The two kinds of figure, each of which describes itself as plotly's JSON, in scatter traces alone.

The page hands that to plotly.js, and drawing.py draws the same with matplotlib. Beside its columns, a row has `who` and
`group` from `ReportData.named`, and `key` for its looks, which `NAME_key` overrides in one column.
"""

import html
import textwrap
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from operator import itemgetter
from typing import Any, ClassVar

from alphalaw.report.columns import Column
from alphalaw.store.results.table import TableRow

Point = tuple[float | None, float | None]
LINE_LENGTH, MOST_AXES = 46, 5
BLUE, ORANGE, GREEN, GREY, INK, RAIL = "#1f62a8", "#c8551b", "#1f8a6d", "#6b7280", "#111827", "#e3e7ec"
PALETTE = (BLUE, ORANGE, GREEN, "#8d5bb0", "#b58900", "#c2407e", "#2aa1c0", "#6b4f3a", "#7a9a1e", INK)
SHAPES: dict[str, TableRow] = {
    "dot": {"mode": "markers", "marker": {"size": 9}},
    "speck": {"mode": "markers", "marker": {"size": 6}, "opacity": 0.5},
    "ring": {"mode": "markers", "marker": {"size": 11, "symbol": "circle-open"}},
    "diamond": {"mode": "markers", "marker": {"size": 9, "symbol": "diamond-open"}},
    "line": {"mode": "lines"},
    "dashes": {"mode": "lines", "line": {"dash": "dot", "width": 1.5}},
    "area": {"mode": "lines", "line": {"width": 0}, "fill": "toself", "opacity": 0.35},
    "text": {"mode": "text"},
}


@dataclass(frozen=True)
class Key:
    """A series' entry in the legend, and how its marks look."""

    name: str = ""
    colour: str = BLUE
    shape: str = "dot"


def inert(*lines: str) -> str:
    """plotly reads tags, entities, `%{templates}` and `$mathematics$` in any text. Here they stay as written."""
    wrapped = (part for line in lines for part in textwrap.wrap(line, LINE_LENGTH))
    return "<br>".join(html.escape(part, quote=False).replace("{", "&#123;").replace("$", "&#36;") for part in wrapped)


def grouped(rows: Iterable[TableRow], *names: str) -> dict[Any, list[TableRow]]:
    groups: dict[Any, list[TableRow]] = {}
    for row in rows:
        groups.setdefault(itemgetter(*names)(row), []).append(row)
    return groups


def _trace(key: Key, places: Sequence[Point], **more: Any) -> TableRow:
    """A place of two Nones breaks a line."""
    x, y = ([None if place[side] is None else round(place[side] or 0, 4) for place in places] for side in (0, 1))
    trace: TableRow = {"type": "scatter", "x": x, "y": y, "name": inert(key.name), "legendgroup": inert(key.name)}
    trace |= {"hoverinfo": "skip", "showlegend": bool(key.name), **SHAPES[key.shape], **more}
    trace |= {part: {"color": key.colour, **trace.get(part, {})} for part in ("marker", "line")}
    return trace | ({"fillcolor": key.colour} if key.shape == "area" else {})


def _segments(key: Key, pairs: Iterable[tuple[Point, Point]], width: float, opacity: float = 0.4) -> TableRow:
    places = [place for pair in pairs for place in (*pair, (None, None))]
    return _trace(replace(key, shape="line"), places, line={"width": width}, opacity=opacity, showlegend=False)


def _hovers(rows: Sequence[TableRow], column: Column, across: Column | None = None) -> TableRow:
    def lines(row: TableRow) -> list[str]:
        place = [f"{across.title}: {across.value(row)}"] if across else []
        return [
            row["label"],
            row.get("detail") or row.get("problem_id", ""),
            *(row.get("hover") or [*place, *column.hover(row)]),
        ]

    addresses = [row.get("address") or column.address(row) for row in rows]
    return {"hoverinfo": "text", "hovertext": [inert(*lines(row)) for row in rows], "customdata": addresses}


def _axis(column: Column, rows: Sequence[TableRow]) -> TableRow:
    """It holds every value and bound. A very wide interval runs off it, so as not to crush the rest."""
    values = [row.get(name) for row in rows for name in (column.name, *column.references)]
    values += [end for row in rows if row.get(column.name) is None for end in column.ends(row)]
    needed = [each for each in (*values, *column.covers, *(column.ticks or ()), column.rule) if each is not None]
    wanted = needed + [end for row in rows for end in column.ends(row) if end is not None]
    reach = max(max(needed) - min(needed), 0.25)
    low, high = max(min(wanted), min(needed) - reach), min(max(wanted), max(needed) + reach)
    margin = 0.06 * (high - low) or 0.5
    axis = {"title": {"text": inert(column.title)}, "range": [low - margin, high + margin], "zeroline": False}
    axis |= {"gridcolor": RAIL, "tickformat": "~%" if column.format in ("percent", "share", "points") else "~g"}
    if column.ticks is not None:
        axis |= {"tickvals": list(column.ticks), "ticktext": list(map(inert, column.ticks.values()))}
    return axis


def _figure(traces: list[TableRow], layout: TableRow) -> TableRow:
    """The legend has each name once, where it first comes."""
    traces, named = [trace for trace in traces if trace["x"]], set()
    for trace in (trace for trace in traces if trace["showlegend"]):
        trace["showlegend"] = trace["name"] not in named
        named.add(trace["name"])
    return {"data": traces, "layout": layout | {"showlegend": bool(named)}}


@dataclass(frozen=True)
class Chart:
    """Labelled lines, each with a track for every column. Rows with the same `who` share a line, one above another."""

    kind: ClassVar[str] = "chart"
    name: str
    caption: str
    rows: Sequence[TableRow]
    columns: Sequence[Column]

    def __bool__(self) -> bool:
        return bool(self.rows and self.axes)

    @cached_property
    def axes(self) -> list[Column]:
        return [column for column in self.columns if any(map(column.has, self.rows))][:MOST_AXES]

    @cached_property
    def lines(self) -> list[list[TableRow]]:
        return [line for part in grouped(self.rows, "group").values() for line in grouped(part, "who").values()]

    def plotly(self) -> TableRow:
        placed = [
            row | {"y": place + (row["key"].shape != "speck") * 0.9 * ((lane + 0.5) / len(line) - 0.5)}
            for place, line in enumerate(self.lines)
            for lane, row in enumerate(line)
        ]
        labels = [inert(line[0]["who"], line[0]["group"]) for line in self.lines]
        y = {"tickvals": list(range(len(labels))), "ticktext": labels, "range": [len(labels) - 0.5, -0.5]}
        layout, traces = {"yaxis": y | {"gridcolor": RAIL, "zeroline": False, "fixedrange": True}}, []
        for at, column in enumerate(self.axes):
            suffix, domain = str(at + 1) if at else "", [(at + edge) / len(self.axes) for edge in (0.06, 0.94)]
            layout[f"xaxis{suffix}"] = _axis(column, placed) | {"domain": domain, "anchor": "y", "showgrid": False}
            traces += [trace | {"xaxis": f"x{suffix}"} for trace in self._tracks(column, placed)]
        return _figure(traces, layout)

    def _tracks(self, column: Column, placed: list[TableRow]) -> Iterable[TableRow]:
        """A row's `NAME_band` is shaded behind its mark. A one-sided bound is an arrow."""
        rows = [row | {"key": row.get(f"{column.name}_key", row["key"])} for row in placed if column.has(row)]
        bands = [(band, row["y"]) for row in rows if (band := row.get(f"{column.name}_band"))]
        yield _segments(Key(colour=GREY), (((low, y), (high, y)) for (low, high), y in bands), 12, 0.18)
        if column.rule is not None:
            rules = (((column.rule, y - 0.48), (column.rule, y + 0.48)) for y in range(len(self.lines)))
            yield _segments(Key(colour=GREY), rules, 1, 1) | {"line": {"color": GREY, "dash": "dot", "width": 1}}
        for name, (label, shape) in column.references.items():
            yield _trace(Key(label, GREY, shape), [(row[name], row["y"]) for row in rows if row.get(name) is not None])
        for key, part in grouped(rows, "key").items():
            ends = [(*column.ends(row), row.get(column.name), row["y"]) for row in part]
            yield _segments(key, (((low, y), (high, y)) for low, high, _, y in ends if None not in (low, high)), 4)
            places = [(next(x for x in (value, low, high) if x is not None), y) for low, high, value, y in ends]
            marks = _trace(key, places, **_hovers(part, column))
            own = marks["marker"].get("symbol", "circle")
            arrows = ["triangle-left" if low is None else "triangle-right" for low, *_ in ends]
            marks["marker"]["symbol"] = [
                arrow if end[2] is None else own for arrow, end in zip(arrows, ends, strict=True)
            ]
            yield marks


@dataclass(frozen=True)
class Plot:
    """One panel for each group, with its series overlaid. A series of dots is joined by a line."""

    kind: ClassVar[str] = "plot"
    name: str
    caption: str
    rows: Sequence[TableRow]
    x: Column
    y: Column

    def __bool__(self) -> bool:
        return bool(self.panels)

    @cached_property
    def panels(self) -> dict[str, list[TableRow]]:
        rows = (row for row in self.rows if None not in (row.get(self.x.name), row.get(self.y.name)))
        return grouped(rows, "group")

    def plotly(self, rows: Sequence[TableRow]) -> TableRow:
        """These rows, on the axes that all panels share."""
        x, y, every = self.x.name, self.y.name, [row for panel in self.panels.values() for row in panel]
        layout = {"xaxis": _axis(self.x, every) | {"showgrid": False}, "yaxis": _axis(self.y, every)}
        traces = []
        if self.y.rule is not None:
            traces.append(_trace(Key("", GREY, "dashes"), [(end, self.y.rule) for end in layout["xaxis"]["range"]]))
        for key, part in grouped(rows, "key").items():
            ends = [(row[x], *self.y.ends(row)) for row in part if None not in self.y.ends(row)]
            traces.append(_segments(key, (((at, low), (at, high)) for at, low, high in ends), 2))
            more = {} if key.shape == "area" else _hovers(part, self.y, self.x)
            if key.shape == "dot":
                more["mode"] = "lines+markers"
            if key.shape == "text":
                more["text"] = [row.get("text") for row in part]
            if key.shape == "area":
                outlines = grouped(part, "outline").values()
                places = [place for each in outlines for place in (*((row[x], row[y]) for row in each), (None, None))]
            else:
                places = [(row[x], row[y]) for row in part]
            traces.append(_trace(key, places, **more))
        return _figure(traces + list(self._references(rows)), layout)

    def _references(self, rows: Sequence[TableRow]) -> Iterable[TableRow]:
        """One line where the series share a reference, and otherwise one for each, in its colour."""
        for (name, (label, _)), colour in zip(self.y.references.items(), (GREY, GREEN), strict=False):
            known = [row for row in rows if row.get(name) is not None]
            is_shared = all(len({row[name] for row in part}) == 1 for part in grouped(known, self.x.name).values())
            for own, part in ({Key(label, colour): known} if is_shared else grouped(known, "key")).items():
                places = sorted({(row[self.x.name], row[name]) for row in part})
                if places[1:]:
                    yield _trace(replace(own, shape="dashes"), places)


Figure = Chart | Plot
