"""The pieces of plotly's JSON that charts and plots are both made of.

A figure is described with scatter traces alone. The page hands the description to plotly.js, and export/panels.py
lays the same description out for a paper.

The page explains a dashed line or a shaded band in words. An exported figure must do so in its legend, so such a trace
has its legend's text in `meta`, an attribute that plotly leaves for the caller's own use.

Here a trace is plotly's word for one series of points. It is not a model's reasoning.
"""

import html
import re
import textwrap
from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import Any

from alphalaw.report.blocks.columns import Column
from alphalaw.report.rows.row import Row
from alphalaw.report.styles import GRID_COLOUR, Shape, Style

PlotlyJson = dict[str, Any]
Point = tuple[float | None, float | None]
"""An x and a y."""

GAP: Point = (None, None)
"""A point that breaks a line, so that one trace can hold many separate lines."""
WRAP_CHARACTERS = 46
NO_BREAK_SPACE = "\xa0"
ESTIMATE_WITH_INTERVAL = re.compile(r"[\d%] \[\S+, \S+\]")
"""Matches from the end of an estimate to the end of its interval, as in `78% [66%, 90%]`. A line never breaks there."""
COORDINATE_DECIMALS = 4
MIN_INTERVAL_REACH = 0.25
"""However close together the values are, an axis may reach this far beyond them to show their intervals."""
AXIS_PADDING = 0.06
"""The share of an axis's length that is added at each end."""
SINGLE_VALUE_PADDING = 0.5
"""What is added at each end of an axis that would otherwise have no length."""
SHAPES: dict[Shape, PlotlyJson] = {
    "dot": {"mode": "markers", "marker": {"size": 9}},
    "speck": {"mode": "markers", "marker": {"size": 6}, "opacity": 0.5},
    "ring": {"mode": "markers", "marker": {"size": 11, "symbol": "circle-open"}},
    "diamond": {"mode": "markers", "marker": {"size": 9, "symbol": "diamond-open"}},
    "square": {"mode": "markers", "marker": {"size": 10, "symbol": "square-open"}},
    "cross": {"mode": "markers", "marker": {"size": 10, "symbol": "x-open"}},
    "line": {"mode": "lines"},
    "dashes": {"mode": "lines", "line": {"dash": "dot", "width": 1.5}},
    "area": {"mode": "lines", "line": {"width": 0}, "fill": "toself", "opacity": 0.35},
    "text": {"mode": "text"},
}


def plotly_text(*lines: str, width: int = WRAP_CHARACTERS) -> str:
    """Return lines of plain text, wrapped and escaped for plotly. An empty line is dropped.

    plotly reads tags, entities, `%{templates}` and `$mathematics$` in any text. Escaping keeps them literal.
    """
    escaped_lines = []
    for line in lines:
        unbreakable = ESTIMATE_WITH_INTERVAL.sub(lambda match: match[0].replace(" ", NO_BREAK_SPACE), line)
        for wrapped_line in textwrap.wrap(unbreakable, width, break_long_words=False):
            escaped = html.escape(wrapped_line.replace(NO_BREAK_SPACE, " "), quote=False)
            escaped_lines.append(escaped.replace("{", "&#123;").replace("$", "&#36;"))
    return "<br>".join(escaped_lines)


def build_trace(style: Style, points: Sequence[Point], **overrides: Any) -> PlotlyJson:
    """Return a scatter trace of points in one style. `overrides` are further attributes of a plotly trace."""
    name = plotly_text(style.name)
    trace: PlotlyJson = {
        "type": "scatter",
        "x": [_round_coordinate(x) for x, _ in points],
        "y": [_round_coordinate(y) for _, y in points],
        "name": name,
        "legendgroup": name,
        "hoverinfo": "skip",
        "showlegend": bool(style.name),
        **SHAPES[style.shape],
        **overrides,
    }
    trace["marker"] = {"color": style.colour, **trace.get("marker", {})}
    trace["line"] = {"color": style.colour, **trace.get("line", {})}
    if style.shape == "area":
        trace["fillcolor"] = style.colour
    return trace


def _round_coordinate(value: float | None) -> float | None:
    """Round a coordinate to keep the page small. `or 0` writes 0.0 and -0.0 as a plain 0."""
    return None if value is None else round(value or 0, COORDINATE_DECIMALS)


def build_segments(
    style: Style, segments: Iterable[tuple[Point, Point]], *, width: float, opacity: float = 0.4
) -> PlotlyJson:
    """Return one trace of separate straight lines, such as intervals. Each segment is its start and its end."""
    points: list[Point] = []
    for start, end in segments:
        points += [start, end, GAP]
    return build_trace(replace(style, shape="line"), points, line={"width": width}, opacity=opacity, showlegend=False)


def build_tooltips(rows: Sequence[Row], column: Column, x_column: Column | None = None) -> PlotlyJson:
    """Return the attributes that give each row's mark a tooltip, and the address that a click on it opens.

    Args:
        rows: One row for each point of the trace.
        column: The column that the marks show.
        x_column: In a plot, the column along the x axis.
    """
    tooltips = []
    addresses = []
    for row in rows:
        lines = [row.label, row.detail or row.value("problem_id") or ""]
        if row.annotation:
            lines.append(row.annotation.tooltip)
            addresses.append(row.annotation.address)
        else:
            if x_column:
                lines.append(f"{x_column.title}: {x_column.format.value(x_column.entry(row))}")
            lines += column.tooltip_lines(row)
            addresses.append(column.address(row))
        tooltips.append(plotly_text(*lines))
    return {"hoverinfo": "text", "hovertext": tooltips, "customdata": addresses}


def build_axis(column: Column, rows: Sequence[Row]) -> PlotlyJson:
    """Return the layout of an axis that shows a column of these rows."""
    axis: PlotlyJson = {
        "title": {"text": plotly_text(column.title)},
        "range": _choose_range(column, rows),
        "zeroline": False,
        "gridcolor": GRID_COLOUR,
        "tickformat": "~%" if column.format.is_percentage else "~g",
    }
    if column.ticks is not None:
        axis["tickvals"] = list(column.ticks)
        axis["ticktext"] = [plotly_text(label) for label in column.ticks.values()]
    return axis


def _choose_range(column: Column, rows: Sequence[Row]) -> list[float]:
    """Return an axis's two ends. Every value and one-sided bound fits, but a very wide interval may run off the axis.

    Otherwise one wide interval would squeeze all the other marks together.
    """
    must_fit = [*column.axis_covers, *(column.ticks or ()), column.dashed_line]
    interval_ends = []
    for row in rows:
        entry = column.entry(row)
        must_fit += [entry.value, *(row.value(name) for name in column.references)]
        if entry.value is None:
            must_fit += [entry.low, entry.high]
        interval_ends += [end for end in (entry.low, entry.high) if end is not None]
    values = [value for value in must_fit if value is not None]

    # The axis grows to show the intervals, but by no more than `reach` beyond the values at each end.
    reach = max(max(values) - min(values), MIN_INTERVAL_REACH)
    low = max(min(values + interval_ends), min(values) - reach)
    high = min(max(values + interval_ends), max(values) + reach)
    padding = AXIS_PADDING * (high - low) or SINGLE_VALUE_PADDING
    return [low - padding, high + padding]


def build_figure(traces: Sequence[PlotlyJson], layout: PlotlyJson) -> PlotlyJson:
    """Return a whole figure. Empty traces are dropped, and the legend lists each name only once."""
    traces = [trace for trace in traces if trace["x"]]
    legend_names = set()
    for trace in traces:
        if trace["showlegend"]:
            trace["showlegend"] = trace["name"] not in legend_names
            legend_names.add(trace["name"])
    return {"data": traces, "layout": layout | {"showlegend": bool(legend_names)}}
