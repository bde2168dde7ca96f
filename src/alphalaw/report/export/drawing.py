"""Draw a figure as an SVG or PDF file, from the same plotly JSON that the page uses.

plotly can write files only through a browser, so matplotlib draws them instead. It needs to understand only the few
kinds of trace that blocks/traces.py writes.
"""

import html
import math
import textwrap
import warnings
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import matplotlib
import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.ticker import MaxNLocator, PercentFormatter

from alphalaw.redaction import escape_control_characters
from alphalaw.report.blocks.traces import PlotlyJson
from alphalaw.report.styles import GREY

WIDTH_INCHES = 5.5
"""A paper's text width. At this width the figure's text has the size that `RC_PARAMS` sets."""
RC_PARAMS: dict[Any, Any] = {
    "font.size": 8.5,
    "text.parse_math": False,
    "svg.fonttype": "none",
    "svg.hashsalt": "alphalaw",
    "pdf.fonttype": 42,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.edgecolor": GREY,
}
"""matplotlib's settings. Text stays editable text, and the same figure always gives the same file."""
MARKERS = {"circle": "o", "diamond": "D", "triangle-left": "<", "triangle-right": ">"}
"""matplotlib's name for each of plotly's symbols."""
POINTS_PER_PIXEL = 0.55
DEFAULT_LINE_PIXELS = 2
AREA_SWATCH_PIXELS = 10
"""An area has no line of its own, so the legend shows it as a line this thick."""

# Heights are counted in lines of text.
TEXT_LINE_INCHES = 0.15
PLOT_HEIGHT = 17
CHART_FRAME_HEIGHT = 5
MIN_CHART_LINE_HEIGHT = 2
LANE_HEIGHT = 0.6
LEGEND_ROW_HEIGHT = 1.3

# Widths are counted in characters.
FIGURE_WIDTH = 76
X_TITLES_WIDTH = 57
"""The x axes' titles share this much of the figure's width."""
Y_TITLE_WIDTH = 36
TICK_LABEL_WIDTH = 22
LEGEND_SYMBOL_WIDTH = 7
MIN_WIDTH_FOR_ALL_TICKS = 15


def draw_figure(description: PlotlyJson, warning: str, path: Path) -> None:
    """Write a figure to a file. It gets no title, since the paper's caption does that job.

    Args:
        description: The figure, as `Chart.to_plotly` or `Plot.to_plotly` returns it.
        warning: Text for the top right corner, such as "Simulated.". It may be empty.
        path: A file that ends in .svg or .pdf.
    """
    traces = description["data"]
    layout = description["layout"]
    legend = {_plain_text(trace["name"], FIGURE_WIDTH): trace for trace in traces if trace["showlegend"]}
    n_legend_columns = _count_legend_columns(list(legend))

    legend_height = LEGEND_ROW_HEIGHT * math.ceil(len(legend) / n_legend_columns)
    warning_height = 1 if warning else 0
    height = _measure_axes_height(layout["yaxis"], traces) + legend_height + warning_height

    # matplotlib warns about each character that its font lacks, which a model's name may well have.
    with matplotlib.rc_context(RC_PARAMS), warnings.catch_warnings(action="ignore", category=UserWarning):
        figure = Figure((WIDTH_INCHES, TEXT_LINE_INCHES * height), layout="constrained")
        axes_by_name = _add_axes(figure, layout)
        for trace in traces:
            # A trace calls its axis "x2", and the layout calls the same axis "xaxis2".
            _draw_trace(axes_by_name[trace.get("xaxis", "x").replace("x", "xaxis")], trace)
        if legend:
            handles = [Line2D([], [], **_line_style(trace, _symbols(trace)[0])) for trace in legend.values()]
            figure.legend(handles, list(legend), loc="outside lower center", ncols=n_legend_columns, frameon=False)
        if warning:
            figure.suptitle(warning, x=1, ha="right", color=GREY, fontsize=RC_PARAMS["font.size"])
        date_key = "Date" if path.suffix == ".svg" else "CreationDate"
        figure.savefig(path, metadata={date_key: None})


def _count_legend_columns(names: Sequence[str]) -> int:
    column_width = LEGEND_SYMBOL_WIDTH + max(map(len, names), default=0)
    return max(1, min(len(names), FIGURE_WIDTH // column_width))


def _measure_axes_height(y_axis: PlotlyJson, traces: Sequence[PlotlyJson]) -> float:
    """Return the height of the axes. A plot's is fixed, and a chart's grows with its lines."""
    is_plot = "title" in y_axis
    if is_plot:
        return PLOT_HEIGHT
    labels = [_plain_text(label, TICK_LABEL_WIDTH) for label in y_axis["ticktext"]]
    tallest_label = max(len(label.split("\n")) for label in labels)
    line_height = max(MIN_CHART_LINE_HEIGHT, LANE_HEIGHT * _count_lanes(traces), tallest_label + 0.5)
    return CHART_FRAME_HEIGHT + len(labels) * line_height


def _count_lanes(traces: Sequence[PlotlyJson]) -> int:
    """Return the most marks that stand one above another on any line of a chart."""
    mark_heights = set()
    for trace in traces:
        # Only the marks have tooltips.
        if "hovertext" in trace:
            mark_heights.update(trace["y"])
    return int(np.bincount([round(height) for height in mark_heights]).max())


def _add_axes(figure: Figure, layout: PlotlyJson) -> Mapping[str, Axes]:
    """Add a subplot for each of the layout's x axes, side by side, and return them by the axes' names."""
    names = [name for name in layout if name.startswith("xaxis")]
    subplots = figure.subplots(1, len(names), sharey=True, squeeze=False)[0]
    axes_by_name = dict(zip(names, subplots, strict=True))
    for name, axes in axes_by_name.items():
        _set_up_axis(axes, "x", layout[name], width=X_TITLES_WIDTH // len(names), max_ticks=3 if len(names) > 1 else 6)
        _set_up_axis(axes, "y", layout["yaxis"], width=Y_TITLE_WIDTH, max_ticks=6)
        axes.grid(axis="y", color=layout["yaxis"]["gridcolor"], linewidth=0.6)
        axes.set_axisbelow(True)
        axes.tick_params(axis="y", length=0)
        axes.spines["left"].set_visible(False)
    return axes_by_name


def _set_up_axis(axes: Axes, side: str, layout: PlotlyJson, *, width: int, max_ticks: int) -> None:
    """Give the x or the y axis its range, title and ticks. `width` is the space for its title, in characters."""
    axis = axes.xaxis if side == "x" else axes.yaxis
    if "tickvals" in layout:
        stride = 2 if width < MIN_WIDTH_FOR_ALL_TICKS else 1
        labels = [_plain_text(label, TICK_LABEL_WIDTH) for label in layout["ticktext"]]
        axis.set_ticks(layout["tickvals"][::stride], labels[::stride])
    else:
        axis.set_major_locator(MaxNLocator(max_ticks, steps=[1, 2, 5, 10]))
        axis.set_major_formatter(PercentFormatter(1) if "%" in layout["tickformat"] else "{x:g}")
    title = _plain_text(layout.get("title", {}).get("text", ""), width)
    axes.set(**{f"{side}lim": layout["range"], f"{side}label": title})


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
        symbols = np.array(_symbols(trace))
        for symbol in dict.fromkeys(symbols):
            axes.plot(x[symbols == symbol], y[symbols == symbol], **_line_style(trace, symbol))


def _symbols(trace: PlotlyJson) -> list[str]:
    """Return the symbol of each of a trace's points."""
    symbol = trace["marker"].get("symbol", "circle")
    return symbol if isinstance(symbol, list) else [symbol] * len(trace["x"])


def _line_style(trace: PlotlyJson, symbol: str) -> dict[str, Any]:
    """Return the arguments that make a matplotlib line look like a trace's points with this symbol."""
    line = trace["line"]
    marker = trace["marker"]
    linestyle = "none"
    if "lines" in trace["mode"]:
        linestyle = "--" if "dash" in line else "-"
    return {
        "color": line["color"],
        "alpha": trace.get("opacity", 1),
        "linestyle": linestyle,
        "linewidth": POINTS_PER_PIXEL * (line.get("width", DEFAULT_LINE_PIXELS) or AREA_SWATCH_PIXELS),
        "solid_capstyle": "butt",
        "marker": MARKERS[symbol.removesuffix("-open")] if "markers" in trace["mode"] else "",
        "markersize": POINTS_PER_PIXEL * marker.get("size", 0),
        "markerfacecolor": "none" if symbol.endswith("-open") else marker["color"],
    }


def _plain_text(markup: str, width: int) -> str:
    """Undo `plotly_text`, and wrap the text again at this width."""
    one_line = markup.replace("-<br>", "-").replace("<br>", " ")
    return textwrap.fill(escape_control_characters(html.unescape(one_line)), width)
