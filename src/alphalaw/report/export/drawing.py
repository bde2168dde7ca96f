"""Draw a grid of panels as an SVG or PDF file that fits a paper's page.

plotly can write files only through a browser, so matplotlib draws them instead. It needs to understand only the few
kinds of trace that blocks/traces.py writes. All lengths here are in inches, unless a name says otherwise.

A trace is one series of points. A chart has labelled lines, each split into thin strips, or lanes, that hold one mark.
A plot has x and y axes, and its panels have `n_lanes` of 0.
"""

import html
import math
import re
import textwrap
import warnings
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import matplotlib
import numpy as np
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.ticker import MaxNLocator

from alphalaw.redaction import escape_control_characters
from alphalaw.report.blocks.traces import PlotlyJson
from alphalaw.report.export.legend import list_symbols
from alphalaw.report.export.panels import Grid, Panel
from alphalaw.report.styles import GREY

WIDTH = 5.5
"""A paper's text width. At this width the figure's text has the size that `RC_PARAMS` sets."""
MAX_HEIGHT = 8.0
"""This leaves space on a page for a caption. A taller figure goes on in a second file."""
RC_PARAMS: dict[Any, Any] = {
    "font.family": "serif",
    "font.serif": ["STIXGeneral", "Times New Roman", "Times"],
    "font.size": 8.5,
    "axes.titlesize": 8.5,
    "axes.titlepad": 3,
    "figure.titlesize": 8.5,
    "figure.labelsize": 8.5,
    "text.parse_math": False,
    "svg.fonttype": "none",
    "svg.hashsalt": "alphalaw",
    "pdf.fonttype": 42,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.spines.left": False,
    "axes.edgecolor": GREY,
    "axes.axisbelow": True,
    "xtick.major.size": 2,
    "ytick.major.size": 0,
}
"""matplotlib's settings. Text stays editable text, and the same figure always gives the same file."""
MARKERS = {
    "circle": "o",
    "diamond": "D",
    "square": "s",
    "triangle-left": "<",
    "triangle-right": ">",
    "triangle-up": "^",
    "triangle-down": "v",
    "cross": "P",
    "x": "X",
    "star": "*",
}
"""matplotlib's name for each of plotly's symbols."""
LINE_STYLES = {None: "-", "dot": ":", "dash": "--", "dashdot": "-."}
"""matplotlib's name for each of plotly's patterns of dashes."""
POINTS_PER_PIXEL = 0.5
DEFAULT_LINE_PIXELS = 2
AREA_SWATCH_PIXELS = 10
"""An area has no line of its own, so the legend shows it as a line this thick."""

TEXT_LINE_HEIGHT = 0.145
LEGEND_ROW_HEIGHT = 0.18
CHART_LINE_GAP = 0.03
MIN_CHART_HEIGHT = 0.7
"""The least height of a chart that has a single row of panels."""
LANE_HEIGHT = 0.11
PANEL_GAP = 0.1
PLOT_HEIGHTS = {1: 2.1, 2: 1.5, 3: 1.1, 4: 0.8}
"""The height of a plot's axes, by how many panels stand side by side."""
CHARACTER_WIDTH = 0.055
"""The width of an average character, with a little to spare."""
PLOT_LABELS_WIDTH = 0.6
"""The space that the title and the ticks of a plot's y axis take."""
MIN_WIDTH_FOR_ALL_TICKS = 1.0

MAX_LABEL_CHARACTERS = 32
LEGEND_SYMBOL_CHARACTERS = 9
"""The space that a legend's symbol and its padding take, in characters."""
FIGURE_CHARACTERS = int(WIDTH / CHARACTER_WIDTH)


def split_into_pages(grid: Grid, warning: str) -> list[Grid]:
    """Return the grid in as few parts as each fit a page. Every part has whole rows of panels, and the whole legend."""
    pages: list[list[Sequence[Panel]]] = [[]]
    for row in grid.rows:
        if pages[-1] and _measure_figure(replace(grid, rows=[*pages[-1], row]), warning) > MAX_HEIGHT:
            pages.append([_with_column_headings(row, grid.rows[0])])
        else:
            pages[-1].append(row)
    return [replace(grid, rows=rows) for rows in pages]


def _with_column_headings(row: Sequence[Panel], top_row: Sequence[Panel]) -> list[Panel]:
    """Return a row of panels with the top row's column headings, so that it can start a new page."""
    return [replace(panel, column_heading=top.column_heading) for panel, top in zip(row, top_row, strict=False)]


def draw_figure(grid: Grid, warning: str, path: Path) -> None:
    """Write a figure to a file. It gets no title, since the paper's caption does that job.

    Args:
        grid: The figure's panels and legend.
        warning: Small print for the top of the figure, such as "Simulated.". It may be empty.
        path: A file that ends in .svg or .pdf.
    """
    # matplotlib warns about each character that its font lacks, which a model's name may well have.
    with matplotlib.rc_context(RC_PARAMS), warnings.catch_warnings(action="ignore", category=UserWarning):
        figure = Figure((WIDTH, _measure_figure(grid, warning)), layout="constrained")
        heights = [_measure_axes(grid, row) for row in grid.rows]
        cells = figure.add_gridspec(len(grid.rows), grid.n_columns, height_ratios=heights)
        for row_index, row in enumerate(grid.rows):
            for column_index in range(len(row)):
                _draw_panel(figure.add_subplot(cells[row_index, column_index]), grid, row_index, column_index)

        y_title = grid.rows[0][0].y_axis.get("title", {}).get("text")
        if y_title:
            figure.supylabel(_plain_text(y_title))
        if grid.legend:
            handles = [Line2D([], [], **_line_style(entry, list_symbols(entry)[0])) for entry in grid.legend]
            n_columns = _count_legend_columns(grid)
            figure.legend(handles, _list_legend_texts(grid), loc="outside lower center", ncols=n_columns, frameon=False)
        if warning:
            figure.suptitle(_wrap(warning, FIGURE_CHARACTERS), x=0.995, ha="right", color=GREY)
        # The date is left out, so that the same figure always gives the same file.
        date_key = "Date" if path.suffix == ".svg" else "CreationDate"
        figure.savefig(path, metadata={date_key: None})


# Sizes


def _measure_figure(grid: Grid, warning: str) -> float:
    """Return the height that the whole figure needs."""
    x_titles = [_write_x_title(grid, panel) for panel in grid.rows[0]]
    # One more line holds the labels of the ticks.
    n_text_lines = 1 + max(map(_count_lines, x_titles)) + _count_lines(_wrap(warning, FIGURE_CHARACTERS))
    height = LEGEND_ROW_HEIGHT * math.ceil(len(grid.legend) / _count_legend_columns(grid)) + 2 * PANEL_GAP
    for row in grid.rows:
        n_text_lines += max(_count_lines(_write_heading(grid, panel)) for panel in row)
        height += _measure_axes(grid, row) + PANEL_GAP
    return height + TEXT_LINE_HEIGHT * n_text_lines


def _measure_axes(grid: Grid, row: Sequence[Panel]) -> float:
    """Return the height of a row's axes. A plot's is fixed, and a chart's grows with its lines."""
    n_lanes = max(panel.n_lanes for panel in row)
    if not n_lanes:
        return PLOT_HEIGHTS[grid.n_columns]
    labels = _list_tick_labels(row[0].y_axis)
    label_height = TEXT_LINE_HEIGHT * max(map(_count_lines, labels))
    line_height = max(label_height, LANE_HEIGHT * n_lanes) + CHART_LINE_GAP
    return max(len(labels) * line_height, MIN_CHART_HEIGHT if len(grid.rows) == 1 else 0)


def _measure_panel_width(grid: Grid) -> float:
    labels_width = PLOT_LABELS_WIDTH
    for first_panel, *_ in grid.rows:
        if first_panel.n_lanes:
            label_lines = "\n".join(_list_tick_labels(first_panel.y_axis)).splitlines()
            labels_width = max(labels_width, CHARACTER_WIDTH * max(map(len, label_lines), default=0))
    return (WIDTH - labels_width) / grid.n_columns


def _count_legend_columns(grid: Grid) -> int:
    """Return the most columns in which the legend fits the figure's width. matplotlib fills them one by one."""
    widths = [LEGEND_SYMBOL_CHARACTERS + len(text) for text in _list_legend_texts(grid)]
    for n_columns in range(len(widths), 1, -1):
        if sum(max(column) for column in np.array_split(widths, n_columns)) <= FIGURE_CHARACTERS:
            return n_columns
    return 1


# Texts


def _plain_text(markup: str) -> str:
    """Undo `plotly_text`."""
    return html.unescape(markup.replace("-<br>", "-").replace("<br>", " "))


def _wrap(text: str, n_characters: float) -> str:
    """Return text in lines. A line breaks at a space, or in a long name after a hyphen, a slash or an underscore."""
    width = max(int(n_characters), 1)
    words = []
    for word in escape_control_characters(text).split():
        # textwrap breaks only at white space, so a tab marks each further place, and is removed again afterwards.
        words.append(re.sub(r"(?<=[-_/])", "\t", word) if len(word) > width else word)
    wrapper = textwrap.TextWrapper(
        width, expand_tabs=False, replace_whitespace=False, break_long_words=False, break_on_hyphens=False
    )
    return wrapper.fill(" ".join(words)).replace("\t", "")


def _count_lines(text: str) -> int:
    return len(text.splitlines())


def _write_heading(grid: Grid, panel: Panel) -> str:
    n_panels_spanned = grid.n_columns if grid.headings_span_rows else 1
    panel_characters = _measure_panel_width(grid) / CHARACTER_WIDTH
    heading = _wrap(panel.heading, n_panels_spanned * panel_characters)
    if not panel.column_heading:
        return heading
    # A panel with no heading gets a blank line in its place, so that all the column headings line up.
    return f"{_wrap(panel.column_heading, panel_characters)}\n{heading or ' '}"


def _write_x_title(grid: Grid, panel: Panel) -> str:
    return _wrap(_plain_text(panel.x_axis["title"]["text"]), _measure_panel_width(grid) / CHARACTER_WIDTH)


def _list_tick_labels(layout: PlotlyJson) -> list[str]:
    return [_wrap(_plain_text(label), MAX_LABEL_CHARACTERS) for label in layout["ticktext"]]


def _list_legend_texts(grid: Grid) -> list[str]:
    return [_wrap(_plain_text(entry["name"]), FIGURE_CHARACTERS - LEGEND_SYMBOL_CHARACTERS) for entry in grid.legend]


# Panels


def _draw_panel(axes: Axes, grid: Grid, row_index: int, column_index: int) -> None:
    panel = grid.rows[row_index][column_index]
    is_narrow = _measure_panel_width(grid) < MIN_WIDTH_FOR_ALL_TICKS
    _set_ticks(axes.xaxis, panel.x_axis, max_ticks=3 if is_narrow else 5)
    if is_narrow and "tickvals" in panel.x_axis:
        axes.set_xticks(panel.x_axis["tickvals"][::2], _list_tick_labels(panel.x_axis)[::2])
    _set_ticks(axes.yaxis, panel.y_axis, max_ticks=4)
    axes.set(xlim=panel.x_axis["range"], ylim=panel.y_axis["range"])
    axes.grid(axis="y", color=panel.y_axis["gridcolor"], linewidth=0.6)

    # Panels share their axes, so only the outer ones are labelled.
    is_lowest = grid.is_lowest(row_index, column_index)
    axes.tick_params(labelleft=column_index == 0, labelbottom=is_lowest)
    if is_lowest:
        axes.set_xlabel(_write_x_title(grid, panel))
    if grid.headings_span_rows:
        axes.set_title(_write_heading(grid, panel), loc="left", fontweight="bold")
    else:
        axes.set_title(_write_heading(grid, panel))
    for trace in panel.traces:
        _draw_trace(axes, trace)


def _set_ticks(axis: Axis, layout: PlotlyJson, *, max_ticks: int) -> None:
    if "tickvals" in layout:
        axis.set_ticks(layout["tickvals"], _list_tick_labels(layout))
    else:
        axis.set_major_locator(MaxNLocator(max_ticks, steps=[1, 2, 5, 10]))
        is_percentage = "%" in layout["tickformat"]
        axis.set_major_formatter(lambda value, _: _write_tick(value, is_percentage=is_percentage))


def _write_tick(value: float, *, is_percentage: bool) -> str:
    text = f"{round(100 * value, 6):g}%" if is_percentage else f"{round(value, 6):,.10g}"
    return text.replace("-", "−")


def _draw_trace(axes: Axes, trace: PlotlyJson) -> None:
    # A gap in a trace becomes NaN.
    x = np.array(trace["x"], dtype=float)
    y = np.array(trace["y"], dtype=float)
    if "fill" in trace:
        # Each polygon's corners are followed by a gap.
        for points in np.split(np.column_stack([x, y]), np.flatnonzero(np.isnan(x)) + 1):
            corners = points[:-1]
            axes.fill(corners[:, 0], corners[:, 1], color=trace["fillcolor"], alpha=trace["opacity"], linewidth=0)
    elif trace["mode"] == "text":
        for text_x, text_y, text in zip(x, y, trace["text"], strict=True):
            axes.text(text_x, text_y, text, ha="center", va="center")
    else:
        # matplotlib draws one kind of marker at a time.
        symbols = np.array(list_symbols(trace))
        for symbol in dict.fromkeys(symbols):
            axes.plot(x[symbols == symbol], y[symbols == symbol], **_line_style(trace, symbol))


def _line_style(trace: PlotlyJson, symbol: str) -> dict[str, Any]:
    """Return the arguments that make a matplotlib line look like a trace's points with this symbol."""
    line = trace["line"]
    marker = trace["marker"]
    return {
        "color": line["color"],
        "alpha": trace.get("opacity", 1),
        "linestyle": LINE_STYLES[line.get("dash")] if "lines" in trace["mode"] else "none",
        "linewidth": POINTS_PER_PIXEL * (line.get("width", DEFAULT_LINE_PIXELS) or AREA_SWATCH_PIXELS),
        "solid_capstyle": "butt",
        "marker": MARKERS[symbol.removesuffix("-open")] if "markers" in trace["mode"] else "",
        "markersize": POINTS_PER_PIXEL * marker.get("size", 0),
        "markerfacecolor": "none" if symbol.endswith("-open") else marker["color"],
    }
