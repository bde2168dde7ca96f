"""A plot: one column against another, in a panel for each group of rows.

Here a trace is plotly's word for one series of points. A reference is a second column to compare with, such as what
Bayes' rule would score.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import chain
from typing import ClassVar

from alphalaw.report.blocks.columns import Column
from alphalaw.report.blocks.traces import (
    GAP,
    PlotlyJson,
    Point,
    build_axis,
    build_figure,
    build_segments,
    build_tooltips,
    build_trace,
)
from alphalaw.report.rows.row import Row, by_group, group_by
from alphalaw.report.styles import GREEN, GREY, Style

REFERENCE_COLOURS = (GREY, GREEN)
"""The colours of the y column's first reference and its second."""
REFERENCE_DASHES = ("dash", "dashdot")
"""The dash patterns of those two references. They tell the two apart when both are drawn in a series' colour."""


@dataclass(frozen=True)
class Plot:
    """Points on x and y axes. The rows of a panel that have the same style are one series.

    A series of dots is joined by a line. In a series of areas each row is a corner, and the rows with the same
    value in the column `outline` make one polygon.
    """

    kind: ClassVar[str] = "plot"

    name: str
    """Its name in `export`."""
    caption: str
    """The text under it."""
    how_to_read: str
    """What its marks mean. The page shows this above it."""
    rows: Sequence[Row]
    """One row for each point."""
    x: Column
    """The column along the horizontal axis."""
    y: Column
    """The column along the vertical axis."""

    @property
    def is_empty(self) -> bool:
        """Whether there is nothing to show."""
        return not self.panels

    @cached_property
    def panels(self) -> dict[str, list[Row]]:
        """The rows of each panel, by its heading. Rows that lack an x or a y are left out."""
        return by_group(row for row in self.rows if None not in self._point(row))

    @cached_property
    def _layout(self) -> PlotlyJson:
        """The axes, which all panels share so that they can be compared."""
        rows = list(chain.from_iterable(self.panels.values()))
        return {"xaxis": build_axis(self.x, rows) | {"showgrid": False}, "yaxis": build_axis(self.y, rows)}

    def to_plotly(self, rows: Sequence[Row]) -> PlotlyJson:
        """Return a figure of some of the rows, such as those of one panel, as plotly's JSON."""
        traces = []
        if self.y.dashed_line is not None:
            ends = [(x, self.y.dashed_line) for x in self._layout["xaxis"]["range"]]
            traces.append(build_trace(Style(colour=GREY, shape="dashes"), ends, meta=self.y.dashed_label))
        for style, series in _by_style(rows).items():
            traces.append(self._build_intervals(style, series))
            traces.append(self._build_series(style, series))
        traces += self._build_references(rows)
        return build_figure(traces, self._layout)

    def _point(self, row: Row) -> Point:
        return row.value(self.x.name), row.value(self.y.name)

    def _build_intervals(self, style: Style, series: Sequence[Row]) -> PlotlyJson:
        intervals = []
        for row in series:
            entry = self.y.entry(row)
            if entry.low is not None and entry.high is not None:
                x = row.value(self.x.name)
                intervals.append(((x, entry.low), (x, entry.high)))
        return build_segments(style, intervals, width=2)

    def _build_series(self, style: Style, series: Sequence[Row]) -> PlotlyJson:
        if style.shape == "area":
            corners: list[Point] = []
            for outline in group_by(series, lambda row: row.value("outline")).values():
                corners += [*map(self._point, outline), GAP]
            return build_trace(style, corners)

        attributes = build_tooltips(series, self.y, self.x)
        if style.shape == "dot":
            attributes["mode"] = "lines+markers"
        if style.shape == "text":
            attributes["text"] = [row.annotation.text if row.annotation else None for row in series]
        return build_trace(style, [self._point(row) for row in series], **attributes)

    def _build_references(self, rows: Sequence[Row]) -> Iterator[PlotlyJson]:
        """Yield dashed lines for the y column's references: values to compare with, such as Bayes' rule's.

        Where all series have the same reference it is drawn once. Otherwise each series gets one in its own colour.
        """
        for index, (name, reference) in enumerate(self.y.references.items()):
            with_reference = [row for row in rows if row.value(name) is not None]
            distinct_points = {(row.value(self.x.name), row.value(name)) for row in with_reference}
            has_one_value_at_each_x = len({x for x, _ in distinct_points}) == len(distinct_points)
            if has_one_value_at_each_x:
                lines = {Style(reference.label, REFERENCE_COLOURS[index]): with_reference}
            else:
                lines = _by_style(with_reference)
            for style, series in lines.items():
                points = sorted({(row.value(self.x.name), row.value(name)) for row in series})
                if len(points) > 1:
                    line = {"dash": REFERENCE_DASHES[index], "width": 1.5}
                    # A shared line has the reference's name. A line for one series has that series' name, so
                    # `meta` carries the reference's name to the legend of an exported figure.
                    legend_text = None if has_one_value_at_each_x else reference.label
                    yield build_trace(replace(style, shape="dashes"), points, line=line, meta=legend_text)


def _by_style(rows: Sequence[Row]) -> dict[Style, list[Row]]:
    return group_by(rows, lambda row: row.style or Style())
