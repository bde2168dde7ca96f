"""Reading the numbers, scores and verdicts in a log's rows, in the many ways that people write them.

The readers in `reading/` call these. An `as_` function returns None for a bad value, and a `read_` function raises.
"""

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
"""Matches a comma that must be a decimal point and not a thousands separator, as in 0,125 or 12,5."""
MISSING = frozenset({"", "na", "n/a", "#n/a", "nan", "none", "null", "-"})
YES = "true t 1 yes y pass passed ok success accept accepted correct right ✓ ✔ ✅"
NO = "false f 0 no n fail failed failure reject rejected incorrect wrong ✗ ✘ ❌"
TRUTH = dict.fromkeys(YES.split(), True) | dict.fromkeys(NO.split(), False)
END_OF_TRUTH = re.compile(r"(?<=^[01])[.,]0+$|[.!\ufe0f]$")
"""What may follow a word in `TRUTH`, as in "1.0" and "Wrong."."""
INSPECT_SCORES = {"C": "1", "P": "0.5", "I": "0", "N": "0"}
"""Inspect's letters for correct, partly correct, incorrect and no answer."""
LARGEST_RATING = 10


class RowValue(NamedTuple):
    """The value in one column of one row. It knows its place, so that an error can name it."""

    row: FileRow
    column: str
    value: Any

    @property
    def text(self) -> str:
        """The value as text, without the space around it."""
        return as_text(self.value)

    @property
    def is_missing(self) -> bool:
        """Whether the value is blank, or a word for that such as "n/a"."""
        return self.value is None or self.text.lower() in MISSING

    @property
    def is_collection(self) -> bool:
        """Whether the value is a list or an object."""
        return isinstance(self.value, list | dict)

    @property
    def column_name(self) -> str:
        """The column's name as the file writes it."""
        return self.row.names.get(self.column, self.column)

    def with_value(self, value: Any) -> "RowValue":
        """Return another value with the same place, such as one item of this list."""
        return RowValue(self.row, self.column, value)

    def error(self, requirement: str) -> InputError:
        """Build an error that names the place, the unmet requirement and the value."""
        return self.row.error(f"{self.column_name} {requirement}, but is '{self.text[:40]}'")


def as_number(row_value: RowValue) -> float | None:
    """Return the value's number, or None if it holds none. A percentage is divided by 100."""
    value = _parse_number(row_value.text, row_value.row.has_decimal_commas)
    return value if math.isfinite(value) else None


@lru_cache(maxsize=4096)
def _parse_number(text: str, has_decimal_commas: bool) -> float:
    text = unicodedata.normalize("NFKC", text).replace("−", "-")
    text = text.replace(",", ".") if has_decimal_commas else DECIMAL_COMMA.sub(r"\1.", text)
    match = NUMBER.fullmatch(text)
    if not match:
        return math.nan
    return float(match[1]) / 100 if match[2] else float(match[1])


def read_number(row_value: RowValue, requirement: str, low: float = 0, high: float = math.inf) -> float:
    """Return the value's number. Raises InputError with the requirement unless it lies from `low` to `high`."""
    value = as_number(row_value)
    if value is None or not low <= value <= high:
        raise row_value.error(requirement)
    return value


def read_whole_number(row_value: RowValue) -> int | None:
    """Return a whole number, also where it is written as 2.0 or 2.00e+00."""
    if row_value.is_missing:
        return None
    value = as_number(row_value)
    # "1,000" and "1.000" could each be one or a thousand.
    may_have_thousands = re.fullmatch(r"\d+[.,]\d{3}", row_value.text)
    if value is None or not value.is_integer() or abs(value) >= 1e9 or may_have_thousands:
        raise row_value.error("must be a whole number")
    return int(value)


def read_dollars(row_value: RowValue) -> float | None:
    """Return an amount such as "0.02" or "$0.02", or None if it is missing."""
    if row_value.is_missing:
        return None
    amount = re.sub(r"^(US)?\$\s*|\s*(\$|USD)$", "", row_value.text)
    return read_number(row_value.with_value(amount), "must be a number of dollars, 0 or more")


def as_truth(row_value: RowValue) -> bool | None:
    """Return what a word for pass or fail means, and None for any other text."""
    text = row_value.text.lower()
    if text not in TRUTH:
        text = END_OF_TRUTH.sub("", unicodedata.normalize("NFKC", text))
    return TRUTH.get(text)


def read_truth(row_value: RowValue) -> bool | None:
    """Return whether a value means pass, or None if it is missing. Raises InputError for any other word."""
    if row_value.is_missing:
        return None
    truth = as_truth(row_value)
    if truth is None:
        raise row_value.error("must be pass or fail, true or false, yes or no, or 1 or 0")
    return truth


def read_score(row_value: RowValue, pass_score: float | None) -> bool | None:
    """Return whether a log's score means right. A score other than 0 or 1, such as 0.7, needs `pass_score`."""
    if row_value.is_missing:
        return None
    score = row_value.with_value(INSPECT_SCORES.get(row_value.text, row_value.value))
    number = as_number(score)
    if number is not None and pass_score is not None:
        return number >= pass_score
    if number is not None and number not in (0, 1):
        raise row_value.error("must be 1 or 0, unless --pass-score gives the lowest score that counts as right")
    return read_truth(score) if number is None else number == 1


def probability_from_logprob(row_value: RowValue) -> float:
    """Return the probability for a natural log. A missing one was not among the top tokens, and gives 0."""
    if row_value.is_missing or row_value.text.lower() in ("-inf", "-infinity"):
        return 0.0
    # Rounding can leave a log just above 0.
    logprob = read_number(row_value, "must be a natural log of a probability, so 0 or less", -math.inf, 1e-3)
    return min(math.exp(logprob), 1.0)


def read_vector(row_values: Sequence[RowValue], field: str) -> list[float] | None:
    """Return probabilities or likelihoods. Numbers that sum to about 100 are percentages."""
    if all(row_value.is_missing for row_value in row_values):
        return None
    if field.endswith("logprobs"):
        return [probability_from_logprob(row_value) for row_value in row_values]
    numbers = [_read_not_negative(row_value, field) for row_value in row_values]
    has_signs = any(row_value.text.endswith("%") for row_value in row_values)
    scale = 100 if abs(sum(numbers) - 100) <= 5 and not has_signs else 1
    return [_without_float_noise(number / scale) for number in numbers]


def _read_not_negative(row_value: RowValue, field: str) -> float:
    requirement = "must be a number of 0 or more"
    if field in ("prior", "posterior") and row_value.text.startswith("-"):
        requirement += f" (for logs of them, use --column {field}_logprobs={row_value.column})"
    return read_number(row_value, requirement)


def find_scale(row_values: Sequence[tuple[RowValue, str]], *, are_forecasts: bool = False) -> int:
    """Return 100 if these single probabilities are percentages without their sign, and otherwise 1.

    Args:
        row_values: Each value with its field.
        are_forecasts: Whether 0.5 among percentages may mean 0.5%. That is believed if at most a tenth of the numbers
            are below 1, and at least as many are from 1 to 5.

    Raises:
        InputError: For ratings, and for a mixture of fractions and percentages.
    """
    unsigned = []
    for row_value, field in row_values:
        if not row_value.is_missing and not row_value.text.endswith("%"):
            unsigned.append((_read_not_negative(row_value, field), row_value))
    if not unsigned:
        return 1
    largest, largest_value = max(unsigned, key=lambda pair: pair[0])
    if largest <= 1:
        return 1
    if largest <= LARGEST_RATING:
        raise largest_value.error(
            "must be a probability from 0 to 1, or a percentage with its % sign, and not a rating"
        )

    fractions = [row_value for number, row_value in unsigned if 0 < number < 1]
    n_small_percentages = sum(1 <= number <= 5 for number, _ in unsigned)
    n_allowed = min(len(unsigned) / 10, n_small_percentages) if are_forecasts else 0
    if len(fractions) > n_allowed:
        other = f"{fractions[0].text} at {fractions[0].row.place}"
        raise largest_value.error(f"must be on one scale with {other}; write both from 0 to 1, or with their % sign")
    return 100


def read_probability(row_value: RowValue, scale: int) -> float | None:
    """Return a probability from 0 to 1, or None if it is missing. `scale` comes from `find_scale`."""
    if row_value.is_missing:
        return None
    if row_value.text.endswith("%"):
        scale = 1
    number = read_number(row_value, "must be a probability, from 0 to 1 or to 100%", high=scale)
    return _without_float_noise(number / scale)


def _without_float_noise(value: float) -> float:
    return float(f"{value:.15g}")


def with_complement(probability: float | None) -> list[float] | None:
    """Return [p, 1 - p]. The subtraction is in decimals, so that 0.9 leaves exactly 0.1."""
    if probability is None:
        return None
    return [probability, float(1 - Decimal(repr(probability)))]
