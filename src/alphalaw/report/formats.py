"""Write an estimate with its interval and its counts. Sentences, tables and figures all use these formats.

For example, `PERCENT.with_interval(row.accuracy)` gives `17% [5%, 45%]`, and `PERCENT.with_counts(row.accuracy)`
gives `17% (2 of 12)`.
"""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import partial
from typing import Any

from alphalaw.report.numbers import MISSING, money, number, percent, points
from alphalaw.report.rows.entries import Entry

SMALLEST_P_VALUE = 0.001


@dataclass(frozen=True)
class Format:
    """One way of writing values, such as percentages."""

    write_number: Callable[[Any], str]
    """Writes a single value."""
    is_percentage: bool = False
    """Whether the values are shares, which are shown multiplied by 100."""
    unit: str = ""
    """What follows a value in a sentence, with its leading space."""
    words: Mapping[Any, str] = field(default_factory=dict)
    """Text that is shown in place of particular values."""

    def write(self, value: Any) -> str:
        """Return a single value as text."""
        if isinstance(value, bool) and not self.words:
            return "yes" if value else "no"
        return self.words.get(value) or self.write_number(value)

    def value(self, entry: Entry) -> str:
        """Return the entry's value, or its bound (such as `over 2.00`) if that is all that is known."""
        if entry.value is not None:
            return self.write(entry.value)
        if entry.low is not None:
            return f"over {self.write(entry.low)}"
        if entry.high is not None:
            return f"under {self.write(entry.high)}"
        return MISSING

    def interval(self, entry: Entry) -> str:
        """Return the interval, such as `[0.68, 0.73]`. It is empty unless the value and both ends are known."""
        if entry.value is None or entry.low is None or entry.high is None:
            return ""
        return f"[{self.write(entry.low)}, {self.write(entry.high)}]"

    def with_interval(self, entry: Entry) -> str:
        """Return the value and any interval, such as `0.71 [0.68, 0.73]`."""
        return f"{self.value(entry)} {self.interval(entry)}".strip()

    def with_counts(self, entry: Entry) -> str:
        """Return a rate with any counts, such as `17% (2 of 12)`."""
        return self.value(entry) + _write_counts(entry)

    def share_of(self, entry: Entry, whole: str) -> str:
        """Return a rate with what it is a share of, and any counts, such as `17% of its answers (2 of 12)`."""
        return f"{self.value(entry)} of {whole}{_write_counts(entry)}"

    def in_words(self, entry: Entry) -> str:
        """Return an estimate for a sentence, such as `+3.5 points (95% interval: +1.0 to +6.0)`."""
        text = self.value(entry) + self.unit
        if entry.value is None or entry.low is None or entry.high is None:
            return text
        return f"{text} (95% interval: {self.write(entry.low)} to {self.write(entry.high)})"


def _write_counts(entry: Entry) -> str:
    return f" ({entry.fraction})" if entry.fraction else ""


def _write_plainly(value: Any) -> str:
    return number(value) if isinstance(value, float) else str(value)


def _write_p_value(value: float) -> str:
    return f"< {SMALLEST_P_VALUE}" if value < SMALLEST_P_VALUE else number(value, places=3)


PLAIN = Format(_write_plainly)
SIGNED = Format(partial(number, signed=True))
THREE_PLACES = Format(partial(number, places=3))
SIGNED_THREE_PLACES = Format(partial(number, signed=True, places=3))
FOUR_PLACES = Format(partial(number, places=4))
PERCENT = Format(percent, is_percentage=True)
POINTS = Format(points, is_percentage=True, unit=" points")

FORMATS_BY_NAME = {
    "plain": PLAIN,
    "signed": SIGNED,
    "three_places": THREE_PLACES,
    "signed_three_places": SIGNED_THREE_PLACES,
    "four_places": FOUR_PLACES,
    "whole": Format("{:,.0f}".format),
    "exact": Format("{:g}".format),
    "p_value": Format(_write_p_value),
    "percent": PERCENT,
    "share": PERCENT,
    "points": POINTS,
    "money": Format(money),
}
"""The formats as blocks/columns.yaml names them. A `share` is a percentage whose axis runs from 0% to 100%."""
