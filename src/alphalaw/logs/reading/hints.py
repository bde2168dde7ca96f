"""Error messages for a log that cannot be read. They suggest the flag to add, using the log's own columns."""

import re
import shlex
from collections.abc import Sequence
from typing import Any

from alphalaw.errors import InputError
from alphalaw.logs.formats.log_file import LogFile
from alphalaw.logs.formats.nested import nested_columns
from alphalaw.logs.values import RowValue, as_truth
from alphalaw.tabular.cells import as_text
from alphalaw.tabular.columns import plain_name
from alphalaw.tabular.rows import FileRow

MOST_COLUMNS = 60
MOST_SUGGESTIONS = 4
MOST_CONDITIONS = 50
WAYS = """\
  a row for each turn:      --column round=NAME --column answer=NAME (or is_correct=NAME)
  a file for each round:    --column round=filename --column answer=NAME
  a column for each round:  --column answer=NAME,NAME,... (or is_correct=NAME,NAME,...)
  a list of rounds:         --column answer=NAME (or is_correct=NAME)
  a conversation in a row:  --column messages=NAME
  forecasts of an event:    --column posterior=NAME --column event_outcome=NAME
  a row for each revision:  --column prior=NAME --column verdict=NAME --column posterior=NAME
For a join, or any other shape, select the fields with --query SQL"""
"""The shapes of log that the error message lists, each with the flags that read it."""
PLACE_IN_ORDER = re.compile(r"\d+|initial(?:ly)?|first|before|second|after|revised|final(?:ly)?")
"""Matches the part of a column's name that tells its round, as in `answer_2` and `final_answer`."""
ORDER_OF_WORDS = {"ini": 0, "fir": 0, "bef": 0, "sec": 1, "aft": 1, "rev": 1, "fin": 10**6}
"""The rank of each of those words, by its first three letters. "Final" comes after any numbered round."""
ANSWER_NAME = re.compile(r"answer|response|reply|pred|output|solution|implementation|action")
NO_ROUNDS = re.compile(
    r"""
    accepted | gold | truth | reference | correct_answer | canonical   # a key
    | (?:solver|agent|debater|model|sample|judge|seed)_?\#            # numbered, but not by round
    | (?:tokens|_id|length|time)$
    """,
    re.VERBOSE,
)
"""Matches columns that do not hold rounds, such as `agent_#_answer`. The # stands where `PLACE_IN_ORDER` matched."""
SCORE_NAME = re.compile(r"correct|pass|solved|success|score|reward|outcome|_acc$")


def missing_fields_error(file: LogFile, problem: str) -> InputError:
    """Return the error for a log whose columns give no turns. `problem` says what is wrong, as in "has no rounds"."""
    examples: dict[str, Any] = {}
    for row in file.rows[:50]:
        for name, value in nested_columns(row.cells):
            if not as_text(examples.get(name)):
                examples[name] = value
    names = list(examples)
    listing = ", ".join(name[:60] for name in names[:MOST_COLUMNS]) + (", ..." if len(names) > MOST_COLUMNS else "")
    message = f"{file.label}: {problem} among {listing}."
    if file.layout:
        message += f" It is read with {file.layout}."
    suggestions = _suggest_flags(file.rows[0], examples)
    if suggestions:
        message += f"\nThese columns may be rounds: {' or '.join(suggestions[:MOST_SUGGESTIONS])}"
    return InputError(f"{message}\nName the columns in one of these ways:\n{WAYS}")


def _suggest_flags(row: FileRow, examples: dict[str, Any]) -> list[str]:
    """Return a flag for each list, and for each set of columns whose names differ only in a round.

    For example, `answer_1` and `answer_2` share the pattern `answer_#`, and give `--column answer=answer_1,answer_2`.
    """
    series: dict[str, list[str]] = {}
    for name, value in examples.items():
        if isinstance(value, list) or PLACE_IN_ORDER.search(name.lower()):
            series.setdefault(PLACE_IN_ORDER.sub("#", name.lower()), []).append(name)
    flags = []
    for pattern, names in series.items():
        value = examples[names[0]]
        # Rounds are either one column of lists or several plain columns. Skip what is both or neither.
        if isinstance(value, list) == (len(names) > 1) or NO_ROUNDS.search(pattern):
            continue
        first_value = value[0] if isinstance(value, list) and value else value
        is_truth = as_truth(RowValue(row, "", first_value)) is not None
        if SCORE_NAME.search(pattern) and (is_truth or not ANSWER_NAME.search(pattern)):
            flags.append(column_flag("is_correct", ",".join(sorted(names, key=_place_in_order))))
        elif ANSWER_NAME.search(pattern):
            flags.append(column_flag("answer", ",".join(sorted(names, key=_place_in_order))))
    return flags


def _place_in_order(name: str) -> list[int]:
    parts = PLACE_IN_ORDER.findall(name.lower())
    return [int(part) if part.isdecimal() else ORDER_OF_WORDS[part[:3]] for part in parts]


def column_flag(field: str, column: str) -> str:
    """Return `--column FIELD=NAME`, quoted for a shell."""
    return f"--column {shlex.quote(f'{field}={column}')}"


def distinguishing_columns(first: FileRow, second: FileRow, rows: Sequence[FileRow], used: set[str]) -> str:
    """Return a sentence that names the columns which could tell two rows apart, or the empty text.

    Such a column is not in `used`, differs between the two rows, and has few enough values to be a condition.
    """
    labels = []
    for name, value in nested_columns(second.cells):
        column = plain_name(name)
        is_short = not isinstance(value, list) and len(as_text(value)) < 60
        if column in used or not is_short or first.text(column) == second.text(column):
            continue
        if len({row.text(column) for row in rows}) <= MOST_CONDITIONS:
            labels.append(name)
    return f" The two rows differ in {', '.join(labels[: 2 * MOST_SUGGESTIONS])}." if labels else ""
