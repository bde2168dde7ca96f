"""One cell's or one team's rounds from first to last. The sections on rounds and on debate both describe these."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Generic, TypeVar

from alphalaw.analysis.rounds.gains import NEGLIGIBLE_GAIN
from alphalaw.report.rows.rounds import RoundRow, TeamRoundRow
from alphalaw.report.rows.row import by_label

NEGLIGIBLE_POINTS = f"{100 * NEGLIGIBLE_GAIN:g} points"
"""The largest change in accuracy that does not matter, as a sentence gives it."""

RoundT = TypeVar("RoundT", RoundRow, TeamRoundRow)


@dataclass(frozen=True)
class Course(Generic[RoundT]):
    """The rounds of one cell or one team."""

    rounds: Sequence[RoundT]
    """At least two rows, in order. The first is of the first answer."""

    @property
    def first(self) -> RoundT:
        """The row of the first answer."""
        return self.rounds[0]

    @property
    def last(self) -> RoundT:
        """The row of the last round, whose gains are over the whole course."""
        return self.rounds[-1]

    @property
    def last_useful_step(self) -> int | None:
        """The round after which it is shown to be safe to stop, if there is one."""
        return next((row.step for row in self.rounds if row.is_last_useful), None)


def split_into_courses(rows: Iterable[RoundT]) -> list[Course[RoundT]]:
    """Return a course for each cell or team that has more than one round.

    The rows are grouped by their labels, which `name_rows` must have filled in.
    """
    return [Course(rounds) for rounds in by_label(rows).values() if len(rounds) > 1]


def describe_rounds(last_step: int) -> str:
    """Return the sentence that says how many rounds followed the first answer."""
    if last_step == 1:
        return "The model then answered once more."
    return f"Each answer was then revised for up to {last_step} rounds."
