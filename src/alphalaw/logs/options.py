"""What the user says about how to read a log."""

import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field

from alphalaw.errors import InputError
from alphalaw.logs.fields import FIELDS, PATH_COLUMNS
from alphalaw.logs.times import TimeLike, Window
from alphalaw.protocol.reading.thinking import without_thinking
from alphalaw.tabular.columns import parse_column_choices

TIME_COLUMNS = ("time", "timestamp", "started_at", "start_time", "created_at", "created", "datetime", "date", "ts")
"""Where the field `time` is looked for. Unlike the other fields, it is read only for `--since` and `--until`."""
AnswerFinder = Callable[[str], object]
"""Given a reply, returns its answer, or None if it finds none."""


@dataclass(frozen=True)
class ReadOptions:
    """The flags of `alphalaw import` that affect reading."""

    columns: Mapping[str, str] = field(default_factory=dict)
    """The plain name of the column for each field that the user named. An empty name switches the field off."""
    find_answer: AnswerFinder | None = None
    pass_score: float | None = None
    """The lowest score that counts as right."""
    round_order: Sequence[str] = ()
    """The names of the rounds, first to last."""
    window: Window = field(default_factory=Window)
    """The span from `--since` to `--until`. Only the conversations that began in it are read."""

    @classmethod
    def from_arguments(
        cls,
        columns: Mapping[str, str] | None = None,
        answer_pattern: str | re.Pattern[str] | None = None,
        answer_function: AnswerFinder | None = None,
        pass_score: float | None = None,
        round_order: Sequence[str] | str | None = None,
        since: TimeLike = None,
        until: TimeLike = None,
    ) -> "ReadOptions":
        """Build the options from what a user typed. Raises InputError for an unknown field or a broken pattern."""
        if answer_pattern is not None and answer_function is not None:
            raise InputError("give --answer-pattern or --answer-function, but not both")
        find_answer = answer_function if answer_pattern is None else _pattern_finder(answer_pattern)
        if isinstance(round_order, str):
            round_order = round_order.split(",")
        round_names = [str(name).strip() for name in round_order or ()]
        named_columns = parse_column_choices(columns, FIELDS | {"time": TIME_COLUMNS})
        return cls(named_columns, find_answer, pass_score, round_names, Window.parse(since, until))

    def is_named(self, field: str) -> bool:
        """Return whether the user chose this field's column."""
        return bool(self.columns.get(field))

    @property
    def reads_paths(self) -> bool:
        """Whether a field is read from the names of the files or of their folders."""
        return any(column.partition(".")[0] in PATH_COLUMNS for column in self.columns.values())


def _pattern_finder(pattern: str | re.Pattern[str]) -> AnswerFinder:
    """Return a function that takes the pattern's last match: its first group that matched, or else all of it."""
    if callable(pattern):
        raise InputError("answer_pattern takes a regular expression; give a function as answer_function")
    try:
        compiled = re.compile(pattern, re.DOTALL) if isinstance(pattern, str) else pattern
    except re.error as error:
        raise InputError(f"--answer-pattern is not a valid regular expression: {error}") from None

    def find_answer(reply: str) -> str | None:
        matches = list(compiled.finditer(without_thinking(reply)))
        if not matches:
            return None
        groups = [group for group in matches[-1].groups() if group is not None]
        return groups[0] if groups else matches[-1][0]

    return find_answer
