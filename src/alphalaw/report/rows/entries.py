"""What a row holds in one column: a value, with any interval and counts that belong to it.

A results table spreads an estimate over several SQL columns, such as `accuracy`, `accuracy_low`, `accuracy_high`,
`accuracy_count` and `accuracy_total`. An `Entry` gathers them again.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, Self

from alphalaw.report.styles import Style

MAIN_ESTIMATES = ("alpha", "tau", "estimate", "distance")
"""Where one of these is a table's main estimate, its interval is in the columns `ci_low` and `ci_high`."""


@dataclass(frozen=True)
class Selection:
    """Which of a cell's conversations a row or an entry rests on. `links` turns it into an address.

    A tag is a fact about one round of a conversation, such as `right` or `changed`.
    """

    conditions: Sequence[str] | None = None
    """The conditions that the conversations come from. None means the row's own condition."""
    tags: Sequence[str] | None = None
    """The tags that a conversation must have in one round, such as `round 1`. None if they are not chosen yet."""
    count_tags: Sequence[str] | None = None
    """For a rate, the further tags that select its count, the 2 in `2 of 12`. None means the column's usual tags."""
    team: str | None = None
    """The team whose conversations it rests on, in place of those of the row's model."""

    def updated_with(self, other: "Selection | None") -> "Selection":
        """Return this selection, with the parts that `other` sets replaced."""
        if other is None:
            return self
        return Selection(
            conditions=self.conditions if other.conditions is None else other.conditions,
            tags=self.tags if other.tags is None else other.tags,
            count_tags=self.count_tags if other.count_tags is None else other.count_tags,
            team=other.team or self.team,
        )


@dataclass(frozen=True)
class Entry:
    """One row's value in one column, with all that a table or a figure shows beside it."""

    value: Any = None
    """A number, a text or a boolean. None if it is not known."""
    low: float | None = None
    """The lower end of the 95% interval. With no value, it is a lower bound."""
    high: float | None = None
    """The upper end of the 95% interval. With no value, it is an upper bound."""
    count: float | None = None
    """For a rate, how many cases it counts. A tied vote counts as a fraction."""
    total: int | None = None
    """For a rate, how many cases there were in all."""
    band: Sequence[float] | None = None
    """The two ends of a range that a chart shades behind the mark, such as the margin around Bayes' value."""
    n: int | None = None
    """The number of problems behind the value. None means that the row's `n` applies."""
    style: Style | None = None
    """The style of its mark in a chart. None means the row's style."""
    selection: Selection | None = None
    """The conversations behind the value. None means the row's selection."""

    @classmethod
    def read(cls, columns: Mapping[str, Any], name: str) -> Self:
        """Gather the column `name` and the columns that belong to it from a row of SQL."""
        uses_ci_columns = name in MAIN_ESTIMATES and f"{name}_low" not in columns
        interval_prefix = "ci" if uses_ci_columns else name
        return cls(
            value=columns.get(name),
            low=columns.get(f"{interval_prefix}_low"),
            high=columns.get(f"{interval_prefix}_high"),
            count=columns.get(f"{name}_count"),
            total=columns.get(f"{name}_total"),
            band=columns.get(f"{name}_band"),
        )

    @property
    def is_known(self) -> bool:
        """Whether there is a value or a bound."""
        return self.value not in (None, "") or self.low is not None or self.high is not None

    @property
    def fraction_parts(self) -> tuple[str, str] | None:
        """A rate's count and total as text, such as `("2", "12")`. None for any other entry."""
        if self.value is None or self.count is None or not self.total:
            return None
        return f"{round(self.count, 1):,.10g}", f"{self.total:,}"

    @property
    def fraction(self) -> str:
        """A rate's counts, such as `2 of 12`. It is empty for any other entry."""
        return " of ".join(self.fraction_parts or ())


@dataclass(frozen=True)
class Estimate(Entry):
    """An entry whose value is a number."""

    value: float | None = None
    """The estimate. None if there is none, or if there is only a bound."""

    @property
    def is_positive(self) -> bool:
        """Whether there is a value and it is above 0."""
        return self.value is not None and self.value > 0

    @property
    def excludes_zero(self) -> bool:
        """Whether both ends of the interval are known, and on the same side of 0."""
        if self.low is None or self.high is None:
            return False
        return self.low > 0 or self.high < 0


@dataclass(frozen=True)
class Gain(Estimate):
    """An estimate of an improvement, with the analysis's judgement of it."""

    effect: str | None = None
    """`helps`, `harms`, `negligible` or `unclear`. None if the gain could not be estimated."""

    @classmethod
    def read(cls, columns: Mapping[str, Any], name: str) -> Self:
        """Gather the estimate's columns, and also `NAME_effect`."""
        return replace(super().read(columns, name), effect=columns[f"{name}_effect"])

    @property
    def is_clear(self) -> bool:
        """Whether it clearly helps or clearly harms."""
        return self.effect in ("helps", "harms")
