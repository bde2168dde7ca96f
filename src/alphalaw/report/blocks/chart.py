"""A chart: one labelled line for each model, with a small horizontal axis for each column.

               Distance        Deference
    model a    -●-             ---●---
    model b         --●--               -●-

On the page the labels and numbers are HTML, and page/figures.js lays the plotly figure over them.

Where a line has several marks, each gets a lane: a thin strip of the line's height. A reference is a grey mark to
compare with, such as what Bayes' rule would score, and a band is a shaded range behind a mark. A trace's `meta` is its
text in the legend of an exported figure.

Here a trace is plotly's word for one series of points. A row's subject is whom it is about, usually a model. Its group
is the heading that it stands under, such as a dataset, and its label is both together.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import ClassVar

from alphalaw.report.blocks.columns import Column
from alphalaw.report.blocks.traces import (
    PlotlyJson,
    build_axis,
    build_figure,
    build_segments,
    build_tooltips,
    build_trace,
    plotly_text,
)
from alphalaw.report.rows.entries import Entry
from alphalaw.report.rows.row import Row, by_group, group_by
from alphalaw.report.styles import GREY, GRID_COLOUR, Shape, Style

MAX_AXES = 5
AXIS_INSETS = (0.06, 0.94)
"""Where an axis starts and ends within its share of the figure's width."""
LANES_HEIGHT = 0.9
"""Lines are 1 apart. The marks that share a line are spread over this much of that height."""
DASH_HALF_HEIGHT = 0.48
"""The dashed line has a piece for each line of the chart, which reaches this far above and below it."""
SPARE_SHAPES: tuple[Shape, ...] = ("square", "cross", "ring", "diamond")
"""The shapes that a reference may take when its preferred shape is already used by another reference."""


@dataclass(frozen=True)
class _Mark:
    """One row's entry in one column, placed in the figure."""

    row: Row
    entry: Entry
    y: float

    @property
    def style(self) -> Style:
        return self.entry.style or self.row.style or Style()

    @property
    def x(self) -> float | None:
        """Its value, or its bound if that is all that is known."""
        return next(x for x in (self.entry.value, self.entry.low, self.entry.high) if x is not None)

    @property
    def arrow(self) -> str | None:
        """For a bound, the plotly symbol that points to the side where the value lies."""
        if self.entry.value is not None:
            return None
        return "triangle-left" if self.entry.low is None else "triangle-right"


@dataclass(frozen=True)
class Chart:
    """Estimates with their intervals. Rows with the same group and subject share a line, one above another."""

    kind: ClassVar[str] = "chart"

    name: str
    """Its name in `export`."""
    caption: str
    """The text under it."""
    how_to_read: str
    """What its marks mean. The page shows this above it."""
    rows: Sequence[Row]
    """Its rows, which have been through `name_rows`."""
    columns: Sequence[Column]
    """The columns that it may show, with the most important first."""

    @property
    def is_empty(self) -> bool:
        """Whether there is nothing to show."""
        return not self.axes

    @cached_property
    def axes(self) -> list[Column]:
        """The columns that get an axis: the first few that are not empty."""
        return [column for column in self.columns if column.is_known_in(self.rows)][:MAX_AXES]

    @cached_property
    def lines(self) -> list[list[Row]]:
        """The rows of each line, from top to bottom."""
        lines: list[list[Row]] = []
        for rows in by_group(self.rows).values():
            lines += group_by(rows, lambda row: row.subject).values()
        return lines

    def to_plotly(self) -> PlotlyJson:
        """Return the whole chart as one plotly figure, for the page."""
        layout: PlotlyJson = {"yaxis": build_line_axis([line[0].subject for line in self.lines])}
        layout["yaxis"]["ticktext"] = [plotly_text(line[0].subject, line[0].group) for line in self.lines]
        traces = []
        for index, column in enumerate(self.axes):
            # plotly calls its axes x, x2, x3 and so on.
            suffix = str(index + 1) if index else ""
            domain = [(index + inset) / len(self.axes) for inset in AXIS_INSETS]
            placement = {"domain": domain, "anchor": "y", "showgrid": False}
            layout[f"xaxis{suffix}"] = build_axis(column, self.rows) | placement
            traces += [trace | {"xaxis": f"x{suffix}"} for trace in self.build_traces(column, self.lines)]
        return build_figure(traces, layout)

    def build_traces(
        self, column: Column, lines: Sequence[Sequence[Row]], lanes_height: float = LANES_HEIGHT
    ) -> Iterator[PlotlyJson]:
        """Yield one axis's traces from back to front: bands, the dashed line, references, intervals and marks.

        Args:
            column: One of the chart's axes.
            lines: The rows of each line to draw. Line i lies at y = i.
            lanes_height: The share of a line's height over which its marks are spread.
        """
        marks = list(_place_marks(column, lines, lanes_height))

        bands = [((mark.entry.band[0], mark.y), (mark.entry.band[1], mark.y)) for mark in marks if mark.entry.band]
        yield build_segments(Style(colour=GREY), bands, width=12, opacity=0.18) | {"meta": column.band_label}

        if column.dashed_line is not None:
            yield _build_dashed_line(column.dashed_line, len(lines)) | {"meta": column.dashed_label}

        for name, reference in column.references.items():
            points = [(mark.row.value(name), mark.y) for mark in marks if mark.row.value(name) is not None]
            if points:
                yield build_trace(Style(reference.label, GREY, self._reference_shapes[reference.label]), points)

        for style, series in group_by(marks, lambda mark: mark.style).items():
            yield _build_intervals(style, series)
            yield _build_marks(style, series, column)

    @cached_property
    def _reference_shapes(self) -> dict[str, Shape]:
        """The shape of each reference, by its label. The axes share one legend, so no two labels share a shape."""
        shapes: dict[str, Shape] = {}
        for column in self.axes:
            for name, reference in column.references.items():
                if any(row.value(name) is not None for row in self.rows):
                    free_shapes = (shape for shape in (reference.shape, *SPARE_SHAPES) if shape not in shapes.values())
                    shapes.setdefault(reference.label, next(free_shapes, reference.shape))
        return shapes


def build_line_axis(labels: Sequence[str]) -> PlotlyJson:
    """Return the layout of a chart's y axis, which runs downwards and has a tick for each line."""
    return {
        "tickvals": list(range(len(labels))),
        "ticktext": [plotly_text(label) for label in labels],
        "range": [len(labels) - 0.5, -0.5],
        "gridcolor": GRID_COLOUR,
        "zeroline": False,
        "fixedrange": True,
    }


def _place_marks(column: Column, lines: Sequence[Sequence[Row]], lanes_height: float) -> Iterator[_Mark]:
    """Yield a mark for each row that has a value or a bound. Each gets a lane, except small faint dots (specks)."""
    for line_number, line in enumerate(lines):
        for lane, row in enumerate(line):
            is_speck = row.style is not None and row.style.shape == "speck"
            offset = 0.0 if is_speck else lanes_height * ((lane + 0.5) / len(line) - 0.5)
            entry = column.entry(row)
            if entry.is_known:
                yield _Mark(row, entry, line_number + offset)


def _build_dashed_line(x: float, n_lines: int) -> PlotlyJson:
    dashes = [((x, y - DASH_HALF_HEIGHT), (x, y + DASH_HALF_HEIGHT)) for y in range(n_lines)]
    trace = build_segments(Style(colour=GREY), dashes, width=1, opacity=1)
    trace["line"]["dash"] = "dot"
    return trace


def _build_intervals(style: Style, marks: Sequence[_Mark]) -> PlotlyJson:
    with_both_ends = [mark for mark in marks if None not in (mark.entry.low, mark.entry.high)]
    intervals = [((mark.entry.low, mark.y), (mark.entry.high, mark.y)) for mark in with_both_ends]
    return build_segments(style, intervals, width=4)


def _build_marks(style: Style, marks: Sequence[_Mark], column: Column) -> PlotlyJson:
    tooltips = build_tooltips([mark.row for mark in marks], column)
    trace = build_trace(style, [(mark.x, mark.y) for mark in marks], **tooltips)
    usual_symbol = trace["marker"].get("symbol", "circle")
    trace["marker"]["symbol"] = [mark.arrow or usual_symbol for mark in marks]
    return trace
