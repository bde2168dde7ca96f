"""Putting rounds in order, whether a log gives them as numbers, times or names."""

import re
from collections.abc import Sequence
from contextlib import suppress
from datetime import UTC, datetime

from alphalaw.errors import InputError
from alphalaw.logs.reading.entries import Entry
from alphalaw.logs.values import RowValue, as_number
from alphalaw.tabular.columns import join_names

ROUND_WORDS = (
    re.compile(r"(?<![a-z])(?:round|iteration|iter|turn|step|attempt)[\W_]*(\d{1,9})", re.IGNORECASE),
    re.compile(r"(?<![a-z])(?:trial|try|retry|revision)[\W_]*(\d{1,9})", re.IGNORECASE),
)
"""Match a number after a word for a round, such as the 2 in `round2_seed907`. The less ambiguous words come first."""
OTHER_WORDS = re.compile(r"(?<![a-z])(?:seed|temp|temperature|shard|part|gpt|llama)[\W_]*\d+(?:\.\d+)?", re.IGNORECASE)
"""Matches a number that counts something other than rounds, such as `seed907`."""
FIRST_ROUND = re.compile(r"(?<![a-z])(?:initial|first|original|before|baseline|base|pre)(?![a-z])", re.IGNORECASE)
DIGITS = re.compile(r"\d{1,9}")


def number_rounds(entries: Sequence[Entry], round_order: Sequence[str]) -> str | None:
    """Set each entry's `round`.

    Returns:
        A note that gives the order, where the rounds have names.

    Raises:
        InputError: If the order is not plain from the labels, and `round_order` does not give it.
    """
    labels: dict[str, RowValue] = {}
    for entry in entries:
        row_value = entry.get("round")
        if row_value.is_missing:
            raise entry.row.error("round is missing")
        labels.setdefault(row_value.text, row_value)

    numbers = None if round_order else _as_numbers(labels)
    note = None
    if numbers is None:
        numbers = _in_given_order(labels, round_order) if round_order else _from_names(labels)
        note = f"The rounds are, in order: {join_names(sorted(labels, key=numbers.__getitem__))}."
    for entry in entries:
        entry.round = numbers[entry.text("round")]
    return note


def _as_numbers(labels: dict[str, RowValue]) -> dict[str, float] | None:
    """Return each label's number, or its time in seconds. None if any is neither."""
    numbers = {}
    for label, row_value in labels.items():
        number = as_number(row_value)
        if number is None:
            with suppress(ValueError):
                time = datetime.fromisoformat(label)
                number = time.replace(tzinfo=time.tzinfo or UTC).timestamp()
        if number is None:
            return None
        numbers[label] = int(number) if number.is_integer() else number
    return numbers


def _in_given_order(labels: dict[str, RowValue], round_order: Sequence[str]) -> dict[str, float]:
    places = {name.casefold(): place for place, name in enumerate(round_order)}
    for label, row_value in labels.items():
        if label.casefold() not in places:
            raise row_value.error(f"must be one of the rounds in --round-order ({join_names(round_order)})")
    return {label: places[label.casefold()] for label in labels}


def _from_names(labels: dict[str, RowValue]) -> dict[str, float]:
    """Return each label's number, by the first rule that fits all the labels. Raises InputError if none does.

    - A number follows a word such as "round": `round2_seed907` is 2.
    - There is one number, or only one that varies: `run7_v1` and `run7_v2` are 1 and 2.
    - There are two labels, and one is plainly the first: `initial` and `revised` are 0 and 1.
    """
    for pattern in ROUND_WORDS:
        matches = {label: pattern.findall(label) for label in labels}
        if all(len(numbers) == 1 for numbers in matches.values()):
            return {label: int(numbers[0]) for label, numbers in matches.items()}

    numbers_in = {label: DIGITS.findall(OTHER_WORDS.sub("", label)) for label in labels}
    if len({len(numbers) for numbers in numbers_in.values()}) == 1:
        # Each item holds the labels' first numbers, their second numbers, and so on.
        positions = list(zip(*numbers_in.values(), strict=True))
        if len(positions) > 1:
            positions = [numbers for numbers in positions if len(set(numbers)) > 1]
        if len(positions) == 1:
            return dict(zip(labels, map(int, positions[0]), strict=True))

    firsts = [label for label in labels if FIRST_ROUND.search(label)]
    if len(labels) == 2 and len(firsts) == 1:
        return {label: int(label != firsts[0]) for label in labels}

    row_value = next(iter(labels.values()))
    has_several = any(len(numbers) > 1 for numbers in numbers_in.values())
    cause = " Their names hold several numbers, and any could be the round." if has_several else ""
    raise InputError(
        f"the order of the rounds in {row_value.column_name} is not clear: {join_names(labels)}.{cause} "
        "List them from first to last with --round-order NAME,NAME,..."
    )
