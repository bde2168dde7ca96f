"""Telling a log from a file of problems."""

from pathlib import Path

from alphalaw.errors import InputError
from alphalaw.logs.formats.files import read_files
from alphalaw.logs.options import ReadOptions
from alphalaw.logs.reading.columns import find_columns
from alphalaw.logs.reading.entries import turn_entries


def is_log(path: Path) -> bool:
    """Return whether a file holds revisions, or answers from more than one round, under the usual column names."""
    options = ReadOptions()
    try:
        (file,) = read_files([path], options)
        columns = find_columns(file, options)
        if not columns.holds_turns:
            return True
        turns = turn_entries([(file, columns)], options, notes=[])
    except InputError:
        return False
    # A column such as `turn` in a file of problems does not make two rounds of one problem.
    rounds_by_problem: dict[tuple[object, ...], set[str]] = {}
    for turn in turns:
        rounds_by_problem.setdefault(turn.conversation_id, set()).add(turn.text("round"))
    return any(len(rounds) > 1 for rounds in rounds_by_problem.values())
