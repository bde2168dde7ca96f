"""The numbers and verdicts in a log's cells."""

import math
import re
import unicodedata
from collections.abc import Sequence
from decimal import Decimal
from functools import lru_cache
from typing import Any, NamedTuple

from alphalaw.errors import InputError
from alphalaw.tabular.cells import as_text
from alphalaw.tabular.rows import FileRow

NUMBER = re.compile(r"([-+]?(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?)\s*(%?)")
DECIMAL_COMMA = re.compile(r"^(-?0|-?\d+(?=,\d{1,2}\b)),")
"""A comma that cannot part thousands, as in 0,125 or 12,5."""
MISSING = frozenset({"", "na", "n/a", "#n/a", "nan", "none", "null", "-"})
YES = "true t 1 yes y pass passed ok success accept accepted correct right ✓ ✔ ✅"
NO = "false f 0 no n fail failed failure reject rejected incorrect wrong ✗ ✘ ❌"
TRUTH = dict.fromkeys(YES.split(), True) | dict.fromkeys(NO.split(), False)
END_OF_TRUTH = re.compile(r"(?<=^[01])[.,]0+$|[.!\ufe0f]$")
"""What may follow such a word, as in "1.0" and "Wrong."."""
INSPECT_SCORES = {"C": "1", "P": "0.5", "I": "0", "N": "0"}
"""Inspect's letters for correct, partly correct, incorrect and no answer."""
LARGEST_RATING = 10


class RowValue(NamedTuple):
    """A value, with what a message about it needs."""

    row: FileRow
    column: str
    value: Any

    @property
    def text(self) -> str:
        return as_text(self.value)

    @property
    def is_missing(self) -> bool:
        return self.value is None or self.text.lower() in MISSING

    @property
    def is_collection(self) -> bool:
        return isinstance(self.value, list | dict)

    @property
    def column_name(self) -> str:
        """As the file writes it."""
        return self.row.names.get(self.column, self.column)

    def with_value(self, value: Any) -> "RowValue":
        return RowValue(self.row, self.column, value)

    def error(self, requirement: str) -> InputError:
        return self.row.error(f"{self.column_name} {requirement}, but is '{self.text[:40]}'")


def as_number(cell: RowValue) -> float | None:
    """Return the cell's number, or None if it holds none. A percentage is divided by 100."""
    value = _parse_number(cell.text, cell.row.has_decimal_commas)
    return value if math.isfinite(value) else None


@lru_cache(maxsize=4096)
def _parse_number(text: str, has_decimal_commas: bool) -> float:
    text = unicodedata.normalize("NFKC", text).replace("−", "-")
    text = text.replace(",", ".") if has_decimal_commas else DECIMAL_COMMA.sub(r"\1.", text)
    match = NUMBER.fullmatch(text)
    if not match:
        return math.nan
    return float(match[1]) / 100 if match[2] else float(match[1])


def read_number(cell: RowValue, requirement: str, low: float = 0, high: float = math.inf) -> float:
    """Return the cell's number. Raises InputError with the requirement unless it lies from `low` to `high`."""
    value = as_number(cell)
    if value is None or not low <= value <= high:
        raise cell.error(requirement)
    return value


def read_whole_number(cell: RowValue) -> int | None:
    """Return a whole number, also where it is written as 2.0 or 2.00e+00."""
    if cell.is_missing:
        return None
    value = as_number(cell)
    may_have_thousands = re.fullmatch(r"\d+[.,]\d{3}", cell.text)
    if value is None or not value.is_integer() or abs(value) >= 1e9 or may_have_thousands:
        raise cell.error("must be a whole number")
    return int(value)


def read_dollars(cell: RowValue) -> float | None:
    if cell.is_missing:
        return None
    amount = re.sub(r"^(US)?\$\s*|\s*(\$|USD)$", "", cell.text)
    return read_number(cell.with_value(amount), "must be a number of dollars, 0 or more")


def as_truth(cell: RowValue) -> bool | None:
    """Return what a word for pass or fail means, and None for any other text."""
    text = cell.text.lower()
    if text not in TRUTH:
        text = END_OF_TRUTH.sub("", unicodedata.normalize("NFKC", text))
    return TRUTH.get(text)


def read_truth(cell: RowValue) -> bool | None:
    if cell.is_missing:
        return None
    truth = as_truth(cell)
    if truth is None:
        raise cell.error("must be pass or fail, true or false, yes or no, or 1 or 0")
    return truth


def read_score(cell: RowValue, pass_score: float | None) -> bool | None:
    """Return whether a log's score means right. A score between right and wrong needs `pass_score`."""
    if cell.is_missing:
        return None
    score = cell.with_value(INSPECT_SCORES.get(cell.text, cell.value))
    number = as_number(score)
    if number is not None and pass_score is not None:
        return number >= pass_score
    if number is not None and number not in (0, 1):
        raise cell.error("must be 1 or 0, unless --pass-score gives the lowest score that counts as right")
    return read_truth(score) if number is None else number == 1


def probability_from_logprob(cell: RowValue) -> float:
    """A missing one is a candidate that a top list left out."""
    if cell.is_missing or cell.text.lower() in ("-inf", "-infinity"):
        return 0.0
    logprob = read_number(cell, "must be a natural log of a probability, so 0 or less", -math.inf, 1e-3)
    return min(math.exp(logprob), 1.0)


def read_vector(cells: Sequence[RowValue], field: str) -> list[float] | None:
    """Return probabilities or likelihoods. Numbers that sum to about 100 are percentages."""
    if all(cell.is_missing for cell in cells):
        return None
    if field.endswith("logprobs"):
        return [probability_from_logprob(cell) for cell in cells]
    numbers = [_read_not_negative(cell, field) for cell in cells]
    has_signs = any(cell.text.endswith("%") for cell in cells)
    scale = 100 if abs(sum(numbers) - 100) <= 5 and not has_signs else 1
    return [_without_float_noise(number / scale) for number in numbers]


def _read_not_negative(cell: RowValue, field: str) -> float:
    requirement = "must be a number of 0 or more"
    if field in ("prior", "posterior") and cell.text.startswith("-"):
        requirement += f" (for logs of them, use --column {field}_logprobs={cell.column})"
    return read_number(cell, requirement)


def find_scale(cells: Sequence[tuple[RowValue, str]], *, are_forecasts: bool = False) -> int:
    """Return 100 if these single probabilities are percentages without their sign, and otherwise 1.

    Args:
        cells: Each cell with its field.
        are_forecasts: A forecast may be under 1%. That is believed where such numbers are few, and fewer than those
            from 1 to 5.

    Raises:
        InputError: For ratings, and for a mixture of fractions and percentages.
    """
    unsigned = []
    for cell, field in cells:
        if not cell.is_missing and not cell.text.endswith("%"):
            unsigned.append((_read_not_negative(cell, field), cell))
    if not unsigned:
        return 1
    largest, largest_cell = max(unsigned, key=lambda pair: pair[0])
    if largest <= 1:
        return 1
    if largest <= LARGEST_RATING:
        raise largest_cell.error("must be a probability from 0 to 1, or a percentage with its % sign, and not a rating")

    fractions = [cell for number, cell in unsigned if 0 < number < 1]
    n_small_percentages = sum(1 <= number <= 5 for number, _ in unsigned)
    n_allowed = min(len(unsigned) / 10, n_small_percentages) if are_forecasts else 0
    if len(fractions) > n_allowed:
        other = f"{fractions[0].text} at {fractions[0].row.place}"
        raise largest_cell.error(f"must be on one scale with {other}; write both from 0 to 1, or with their % sign")
    return 100


def read_probability(cell: RowValue, scale: int) -> float | None:
    if cell.is_missing:
        return None
    if cell.text.endswith("%"):
        scale = 1
    number = read_number(cell, "must be a probability, from 0 to 1 or to 100%", high=scale)
    return _without_float_noise(number / scale)


def _without_float_noise(value: float) -> float:
    return float(f"{value:.15g}")


def with_complement(probability: float | None) -> list[float] | None:
    """Subtract in decimals, so that 0.9 leaves exactly 0.1 and the rounding of both can be seen."""
    if probability is None:
        return None
    return [probability, float(1 - Decimal(repr(probability)))]
