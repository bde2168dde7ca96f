"""Figures that several sections draw. α always comes with its Bayes reference."""

import math
from collections.abc import Callable, Sequence
from dataclasses import replace

from alphalaw.report.blocks import grouped
from alphalaw.report.figures import (
    BAYES_MARK,
    BLUE,
    GREEN,
    GREY,
    ORANGE,
    PURPLE,
    Axis,
    Chart,
    ChartRow,
    Key,
    Mark,
    Panel,
    Plots,
    Track,
)
from alphalaw.report.numbers import ends, estimate_and_ends, interval, percent
from alphalaw.store.results.table import Record

ESTIMATORS = {"censored": BLUE, "within": GREEN, "pooled": ORANGE, "per_problem": PURPLE}
REFERENCE = Key("an exact Bayesian, rounding as this model does", GREY, "diamond")
ALPHA = Axis("α", "Bayes: 1", rule=1)
Label = Callable[[Record], str]


def share_axis(title: str, hint: str = "") -> Axis:
    return Axis(title, hint, is_percent=True, ticks={0: "0%", 0.5: "50%", 1: "100%"})


def mark(row: Record, name: str, key: Key | None = None, x: float = 0.0, filters: Record | None = None) -> Mark:
    """A column with its interval, where it has one."""
    low, high = ends(row, name)
    if (low is None) != (high is None):
        low, high = -math.inf if low is None else low, math.inf if high is None else high
    return Mark(row[name], low, high, key or Key(), x, filters=filters or {}, tip=interval(row, name))


def share_track(row: Record, name: str, *references: Mark, filters: Record | None = None) -> Track:
    """A share with its interval, beside what it should be compared with."""
    text, detail = estimate_and_ends(row, name, percent)
    own = replace(mark(row, name), tip=f"{text} {detail}")
    return Track([*references, own] if own.is_drawn else [], text, detail, filters or {})


def reference(value: float | None, key: Key = BAYES_MARK) -> Mark:
    return Mark(value, key=key, tip=percent(value))


def dots(name: str, caption: str, rows: Sequence[Record], label: Label, axis: tuple[str, Axis]) -> Chart:
    """One row each, with a mark for the column that `axis` names."""
    column, scale = axis
    return Chart(name, caption, [scale], [ChartRow(label(row), row, [Track([mark(row, column)])]) for row in rows])


def forest(name: str, caption: str, rows: Sequence[Record], label: Label) -> Chart:
    """α with its interval, one row per label, with the estimators one above another."""

    def marks(row: Record) -> list[Mark]:
        own = mark(row, "alpha", Key(row["estimator"], ESTIMATORS[row["estimator"]]))
        return [own, mark(row, "bayes_reference", REFERENCE)] if own.is_drawn else []

    tracks = {
        text: (part[0], Track([each for row in part for each in marks(row)], is_spread=True))
        for text, part in grouped(rows, label).items()
    }
    return Chart(name, caption, [ALPHA], [ChartRow(text, cell, [track]) for text, (cell, track) in tracks.items()])


def curves(name: str, caption: str, rows: Sequence[Record], label: Label, x: str, title: str) -> Plots:
    """α along `x`, with each estimator's Bayes reference dashed."""
    panels = []
    for text, part in grouped(rows, label).items():
        marks = []
        for row in sorted(part, key=lambda row: row[x]):
            colour = ESTIMATORS[row["estimator"]]
            marks += [
                mark(row, "alpha", Key(row["estimator"], colour), row[x]),
                Mark(
                    row["bayes_reference"], key=Key(f"{row['estimator']}, for a Bayesian", colour, "dashes"), x=row[x]
                ),
            ]
        panels.append(Panel(text, part[0], marks))
    counts = {row[x]: str(row[x]) for row in rows if isinstance(row[x], int)}
    axis = Axis(title, ticks=counts) if counts else Axis(title, is_percent=True)
    return Plots(name, caption, axis, Axis("α", covers=[0, 1]), panels)


def boxes(name: str, caption: str, rows: Sequence[Record], label: Label) -> Chart:
    """Per-problem α from rows of `slope_quantiles`: quartiles, with whiskers at the 5th and 95th percentiles."""

    def track(row: Record) -> Track:
        low, lower, median, upper, high = row["quantiles"]
        box = Mark(median, low, high, Key("median"), quartiles=(lower, upper), tip=f"{median:.2f}")
        return Track([box, mark(row, "bayes_median", REFERENCE)])

    return Chart(
        name,
        caption,
        [replace(ALPHA, title="Per-problem α")],
        [ChartRow(label(row), row, [track(row)]) for row in rows],
    )
