"""A figure's plotly description as an SVG or PDF file, drawn by matplotlib, which needs no browser."""

import html
import textwrap
import warnings
from pathlib import Path
from typing import Any

import matplotlib
import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.ticker import MaxNLocator, PercentFormatter

from alphalaw.redaction import escape_control_characters
from alphalaw.report.figures import GREY
from alphalaw.store.results.table import TableRow

WIDTH_INCHES = 5.5
"""A paper's text width, at which the text has the size below."""
STYLE: dict[Any, Any] = {
    "font.size": 8.5,
    "text.parse_math": False,
    "svg.fonttype": "none",
    "svg.hashsalt": "alphalaw",
    "pdf.fonttype": 42,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.edgecolor": GREY,
}
MARKERS = {"circle": "o", "diamond": "D", "triangle-left": "<", "triangle-right": ">"}
LINE_INCHES, LINE_CHARACTERS, LABEL_CHARACTERS, POINTS_PER_PIXEL = 0.15, 76, 22, 0.55


def draw(description: TableRow, warning: str, path: Path) -> None:
    """It has no title, which is the caption's job. Only a warning, such as that it is simulated, stands in a corner."""
    traces, layout = description["data"], description["layout"]
    xs, y = {name: axis for name, axis in layout.items() if name.startswith("xaxis")}, layout["yaxis"]
    labels = [_text(label, LABEL_CHARACTERS) for label in y.get("ticktext", ())]
    entries = {_text(trace["name"], LINE_CHARACTERS): trace for trace in traces if trace["showlegend"]}
    columns = max(1, min(len(entries), LINE_CHARACTERS // (7 + max(map(len, entries), default=0))))
    lanes = 0 if "title" in y else _lanes(traces)
    lines = (
        17 if "title" in y else 5 + len(labels) * max(2, 0.6 * lanes, *(label.count("\n") + 1.5 for label in labels))
    )
    with matplotlib.rc_context(STYLE), warnings.catch_warnings(action="ignore", category=UserWarning):
        height = LINE_INCHES * (lines + 1.3 * -(-len(entries) // columns) + bool(warning))
        figure = Figure((WIDTH_INCHES, height), layout="constrained")
        panels = dict(zip(xs, figure.subplots(1, len(xs), sharey=True, squeeze=False)[0], strict=True))
        for name, axes in panels.items():
            _set_axis(axes, "x", xs[name], LINE_CHARACTERS * 3 // 4 // len(xs), 3 if len(xs) > 1 else 6)
            _set_axis(axes, "y", y, 36, 6)
            axes.grid(axis="y", color=y["gridcolor"], linewidth=0.6)
            axes.set_axisbelow(True)
            axes.tick_params(axis="y", length=0)
            axes.spines["left"].set_visible(False)
        for trace in traces:
            _draw_trace(panels[trace.get("xaxis", "x").replace("x", "xaxis")], trace)
        if entries:
            handles = [Line2D([], [], **_style(trace, _symbols(trace)[0])) for trace in entries.values()]
            figure.legend(handles, list(entries), loc="outside lower center", ncols=columns, frameon=False)
        if warning:
            figure.suptitle(warning, x=1, ha="right", color=GREY, fontsize=STYLE["font.size"])
        figure.savefig(path, metadata={"Date" if path.suffix == ".svg" else "CreationDate": None})


def _lanes(traces: list[TableRow]) -> int:
    """The most marks that stand one above another on a line of a chart."""
    heights = {y for trace in traces if "hovertext" in trace for y in trace["y"]}
    return int(np.bincount([round(y) for y in heights]).max())


def _set_axis(axes: Axes, side: str, axis: TableRow, title_characters: int, most_ticks: int) -> None:
    own = getattr(axes, f"{side}axis")
    if "tickvals" in axis:
        step = 2 if side == "x" and title_characters < 15 else 1
        own.set_ticks(axis["tickvals"][::step], [_text(label, LABEL_CHARACTERS) for label in axis["ticktext"][::step]])
    else:
        own.set_major_locator(MaxNLocator(most_ticks, steps=[1, 2, 5, 10]))
        own.set_major_formatter(PercentFormatter(1) if "%" in axis["tickformat"] else "{x:g}")
    title = _text(axis.get("title", {}).get("text", ""), title_characters)
    axes.set(**{f"{side}lim": axis["range"], f"{side}label": title})


def _draw_trace(axes: Axes, trace: TableRow) -> None:
    x, y = (np.array(trace[side], dtype=float) for side in "xy")
    if "fill" in trace:
        for outline in np.split(np.column_stack([x, y]), np.flatnonzero(np.isnan(x)) + 1):
            axes.fill(*outline[:-1].T, color=trace["fillcolor"], alpha=trace["opacity"], linewidth=0)
    elif trace["mode"] == "text":
        for *place, text in zip(x, y, trace["text"], strict=True):
            axes.text(place[0], place[1], text, ha="center", va="center")
    else:
        symbols = np.array(_symbols(trace))
        for symbol in dict.fromkeys(symbols):
            axes.plot(x[symbols == symbol], y[symbols == symbol], **_style(trace, symbol))


def _symbols(trace: TableRow) -> list[str]:
    symbol = trace["marker"].get("symbol", "circle")
    return symbol if isinstance(symbol, list) else [symbol] * len(trace["x"])


def _style(trace: TableRow, symbol: str) -> TableRow:
    line, marker = trace["line"], trace["marker"]
    return {
        "color": line["color"],
        "alpha": trace.get("opacity", 1),
        "linestyle": "none" if "lines" not in trace["mode"] else "--" if "dash" in line else "-",
        "linewidth": POINTS_PER_PIXEL * (line.get("width", 2) or 10),
        "solid_capstyle": "butt",
        "marker": MARKERS[symbol.removesuffix("-open")] if "markers" in trace["mode"] else "",
        "markersize": POINTS_PER_PIXEL * marker.get("size", 0),
        "markerfacecolor": "none" if symbol.endswith("-open") else marker["color"],
    }


def _text(markup: str, width: int) -> str:
    return textwrap.fill(
        escape_control_characters(html.unescape(markup.replace("-<br>", "-").replace("<br>", " "))), width
    )
