"""What a figure shows. The page draws it through figures.html, and `export` through matplotlib."""

import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import ClassVar, Literal

from alphalaw.store.results.table import Record

BLUE, ORANGE, GREEN, PURPLE, GREY = "#1f62a8", "#c8551b", "#1f8a6d", "#8d5bb0", "#6b7280"


@dataclass(frozen=True)
class Axis:
    title: str
    hint: str = ""
    """A few words on how to read it."""
    covers: Sequence[float] = ()
    """Values that it must reach, whatever the data."""
    rule: float | None = None
    """Where a dashed line crosses it, such as at Bayes's value."""
    is_percent: bool = False
    ticks: Mapping[float, str] | None = None


@dataclass(frozen=True)
class Scale:
    low: float
    high: float
    ticks: Mapping[float, str]

    def clip(self, value: float) -> float:
        return min(max(value, self.low), self.high)

    def at(self, value: float) -> float:
        """How far along it a value lies, in percent."""
        return round(100 * (self.clip(value) - self.low) / (self.high - self.low), 1)


def scale(axis: Axis, values: Iterable[float | None], ends: Iterable[float | None] = (), *, steps: int = 5) -> Scale:
    """It holds every value. A very wide interval runs off it, so as not to crush the rest."""
    needed = [each for each in (*values, *axis.covers, *(axis.ticks or ()), axis.rule) if each is not None]
    wanted = [end for end in ends if end is not None and math.isfinite(end)]
    low, high = min(needed or wanted or [0]), max(needed or wanted or [1])
    reach = max(high - low, 0.25)
    low, high = max(min([low, *wanted]), low - reach), min(max([high, *wanted]), high + reach)
    margin = 0.05 * (high - low) or 0.5
    low, high = low - margin, high + margin
    if axis.ticks is not None:
        return Scale(low, high, axis.ticks)
    unit = 10.0 ** math.floor(math.log10((high - low) / steps))
    step = next(unit * times for times in (1, 2, 5, 10) if (high - low) / (unit * times) <= steps)
    ticks = [round(step * at, 10) for at in range(math.ceil(low / step), math.floor(high / step) + 1)]
    return Scale(low, high, {at: f"{at * 100:g}%" if axis.is_percent else f"{at:g}" for at in ticks})


@dataclass(frozen=True)
class Key:
    """A series' entry in the legend, and how its marks look."""

    name: str = ""
    colour: str = BLUE
    shape: Literal["dot", "ring", "diamond", "speck", "line", "dashes"] = "dot"


BAYES_MARK = Key("Bayes' rule", GREY, "diamond")
BAYES_LINE = Key("Bayes' rule", GREY, "dashes")


@dataclass(frozen=True)
class Mark:
    """A value with its interval. A one-sided bound has no value, and one infinite end."""

    value: float | None
    low: float | None = None
    high: float | None = None
    key: Key = field(default_factory=Key)
    x: float = 0.0
    """In a plot, where it stands; `value` is then its height."""
    quartiles: tuple[float, float] | None = None
    filters: Record = field(default_factory=dict)
    """What, beyond its cell, picks out the conversations behind it."""
    tip: str = ""

    @property
    def is_drawn(self) -> bool:
        return self.value is not None or self.low is not None


def _value_scale(axis: Axis, marks: list[Mark], steps: int = 5) -> Scale:
    bounds = [
        end for mark in marks if mark.value is None for end in (mark.low, mark.high) if end and math.isfinite(end)
    ]
    # A bound's arrow needs some room beyond it.
    values = [*(mark.value for mark in marks), *bounds, *(1.3 * bound for bound in bounds if not axis.ticks)]
    return scale(axis, values, (end for mark in marks for end in (mark.low, mark.high)), steps=steps)


def _legend(marks: Iterable[Mark]) -> list[Key]:
    return list({mark.key.name: mark.key for mark in marks if mark.key.name and mark.is_drawn}.values())


@dataclass(frozen=True)
class Track:
    """One row's marks on one axis."""

    marks: Sequence[Mark]
    text: str = ""
    """The number, or why there is none."""
    detail: str = ""
    filters: Record = field(default_factory=dict)
    is_spread: bool = False
    """Whether each series has a line of its own, so that intervals do not cover each other."""

    @property
    def lanes(self) -> list[float]:
        """Each mark's height, from 0 at the top to 1. A Bayes reference shares the line of the mark before it."""
        lanes, count = [], 0
        for mark in self.marks:
            count += not count or (self.is_spread and mark.key.shape != "diamond")
            lanes.append(count - 0.5)
        return [lane / count for lane in lanes]


@dataclass(frozen=True)
class ChartRow:
    label: str
    cell: Record
    tracks: Sequence[Track]
    group: str = ""
    rank: str = ""
    diagnoses: Sequence[tuple[str, str]] = ()
    """The code and the label of each."""
    note: str = ""

    @property
    def is_drawn(self) -> bool:
        return any(mark.is_drawn and mark.key.shape != "diamond" for track in self.tracks for mark in track.marks)


@dataclass(frozen=True)
class Chart:
    """Labelled rows, each with a track on every axis."""

    kind: ClassVar[str] = "chart"
    name: str
    caption: str
    axes: Sequence[Axis]
    parts: Sequence[ChartRow]

    @cached_property
    def drawn(self) -> list[ChartRow]:
        return [row for row in self.parts if row.is_drawn]

    @cached_property
    def scales(self) -> list[Scale]:
        steps = 4 if len(self.axes) > 2 else 6
        return [
            _value_scale(axis, [mark for row in self.drawn for mark in row.tracks[at].marks], steps)
            for at, axis in enumerate(self.axes)
        ]

    @property
    def legend(self) -> list[Key]:
        return _legend(mark for row in self.drawn for track in row.tracks for mark in track.marks)


@dataclass(frozen=True)
class Panel:
    label: str
    cell: Record
    marks: Sequence[Mark]
    note: str = ""

    @property
    def series(self) -> dict[Key, list[Mark]]:
        found: dict[Key, list[Mark]] = {}
        for mark in self.marks:
            if mark.value is not None:
                found.setdefault(mark.key, []).append(mark)
        return found

    @property
    def is_drawn(self) -> bool:
        return any(key.shape not in ("dashes", "diamond") for key in self.series)


@dataclass(frozen=True)
class Plots:
    """One panel for each cell, all on the same axes. A series of dots is joined by a line."""

    kind: ClassVar[str] = "plots"
    name: str
    caption: str
    x: Axis
    y: Axis
    parts: Sequence[Panel]

    @cached_property
    def drawn(self) -> list[Panel]:
        return [panel for panel in self.parts if panel.is_drawn]

    @cached_property
    def scales(self) -> tuple[Scale, Scale]:
        marks = [mark for panel in self.drawn for mark in panel.marks if mark.value is not None]
        return scale(self.x, (mark.x for mark in marks)), _value_scale(self.y, marks)

    @property
    def legend(self) -> list[Key]:
        return _legend(mark for panel in self.drawn for mark in panel.marks)


Figure = Chart | Plots
