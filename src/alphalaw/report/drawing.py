"""Figures as SVG and PDF files, drawn by matplotlib from the descriptions that the page draws too."""

import textwrap
import warnings
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import matplotlib
from matplotlib.axes import Axes
from matplotlib.figure import Figure as Canvas
from matplotlib.lines import Line2D

from alphalaw.report.figures import GREY, Axis, Chart, Figure, Key, Plots, Scale, Track
from alphalaw.report.writing.tables import printable

STYLE: dict[Any, Any] = {
    "font.size": 8,
    "text.parse_math": False,
    "svg.fonttype": "none",
    "svg.hashsalt": "alphalaw",
    "pdf.fonttype": 42,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.edgecolor": GREY,
}
SHAPES: dict[str, dict[str, Any]] = {
    "dot": {"marker": "o", "markersize": 4.5},
    "speck": {"marker": "o", "markersize": 3, "alpha": 0.45, "markeredgewidth": 0, "linestyle": "none"},
    "ring": {"marker": "o", "markersize": 7.5, "markerfacecolor": "none", "linestyle": "none"},
    "diamond": {"marker": "D", "markersize": 4.5, "markerfacecolor": "white", "linestyle": "none"},
    "line": {},
    "dashes": {"linestyle": "--", "linewidth": 1},
}
LABEL_CHARACTERS = 28


def draw(figure: Figure, title: str, path: Path) -> None:
    """Of plots, only the first panel is drawn, on the axes that all of them share."""
    with matplotlib.rc_context(STYLE), warnings.catch_warnings(action="ignore", category=UserWarning):
        canvas = _chart(figure) if isinstance(figure, Chart) else _plot(figure)
        canvas.suptitle(_wrapped(title, round(14 * canvas.get_figwidth())), fontsize=8.5)
        if figure.legend:
            handles = [Line2D([], [], label=key.name, **_style(key, is_joined=False)) for key in figure.legend]
            columns = 3 if isinstance(figure, Chart) else 2
            canvas.legend(handles=handles, loc="outside lower center", ncols=columns, frameon=False)
        canvas.savefig(path, metadata={"Date" if path.suffix == ".svg" else "CreationDate": None})


def _chart(chart: Chart) -> Canvas:
    labels = [_wrapped(" · ".join(filter(None, [row.label, row.group])), LABEL_CHARACTERS) for row in chart.drawn]
    lines = max(label.count("\n") + 1 for label in labels)
    is_spread = any(track.is_spread for row in chart.drawn for track in row.tracks)
    row_height = max(0.4 if is_spread else 0.26, 0.14 * lines + 0.06)
    canvas = Canvas((min(4 + 1.4 * len(chart.axes), 8), 1.35 + row_height * len(labels)), layout="constrained")
    panels = canvas.subplots(1, len(chart.axes), sharey=True, squeeze=False)[0]
    for at, (axes, axis, scale) in enumerate(zip(panels, chart.axes, chart.scales, strict=True)):
        _set_axis(axes, "x", axis, scale)
        axes.set_yticks(range(len(labels)), labels)
        axes.set_ylim(len(labels) - 0.5, -0.5)
        axes.tick_params(axis="y", length=0)
        axes.spines["left"].set_visible(False)
        axes.grid(axis="y", color="#e3e7ec", linewidth=0.6)
        for place, row in enumerate(chart.drawn):
            _track(axes, row.tracks[at], place, scale)
    return canvas


def _track(axes: Axes, track: Track, place: int, scale: Scale) -> None:
    for mark, lane in zip(track.marks, track.lanes, strict=True):
        y, colour = place + 0.8 * (lane - 0.5), mark.key.colour
        for ends, width in (((mark.low, mark.high), 2), (mark.quartiles, 6)):
            if ends and ends[0] is not None and ends[1] is not None:
                axes.plot([scale.clip(ends[0]), scale.clip(ends[1])], [y, y], color=colour, linewidth=width, alpha=0.4)
        if mark.value is not None:
            axes.plot([mark.value], [y], **_style(mark.key, is_joined=False))
        elif mark.low is not None:
            end, arrow = (scale.high, ">") if mark.low > scale.low else (scale.low, "<")
            axes.plot([end], [y], marker=arrow, color=colour, markersize=4.5, clip_on=False)


def _plot(plots: Plots) -> Canvas:
    canvas = Canvas((3.6, 2.7 + 0.09 * len(plots.legend)), layout="constrained")
    axes, (x, y) = canvas.subplots(), plots.scales
    _set_axis(axes, "x", plots.x, x)
    _set_axis(axes, "y", plots.y, y)
    for key, marks in plots.drawn[0].series.items():
        values: Sequence[Any] = [mark.value for mark in marks]
        axes.plot([mark.x for mark in marks], values, **_style(key, is_joined=True))
        for mark in marks:
            if mark.low is not None and mark.high is not None:
                axes.plot([mark.x] * 2, [y.clip(mark.low), y.clip(mark.high)], color=key.colour, alpha=0.5)
    return canvas


def _set_axis(axes: Axes, side: str, axis: Axis, scale: Scale) -> None:
    label = "\n".join(filter(None, [axis.title, axis.hint]))
    axes.set(
        **{f"{side}label": label, f"{side}ticks": list(scale.ticks), f"{side}ticklabels": list(scale.ticks.values())}
    )
    axes.set(**{f"{side}lim": (scale.low, scale.high)})
    if axis.rule is not None:
        (axes.axvline if side == "x" else axes.axhline)(axis.rule, color=GREY, linestyle="--", linewidth=0.8)


def _style(key: Key, *, is_joined: bool) -> dict[str, Any]:
    unjoined = {"linestyle": "none"} if key.shape == "dot" and not is_joined else {}
    return {"color": key.colour, **SHAPES[key.shape], **unjoined}


def _wrapped(text: str, width: int) -> str:
    return textwrap.fill(printable(text), width)
