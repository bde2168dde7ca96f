"""Whether an open answer passes its key, and whether two answers are the same.

Two texts are compared as numbers with units if both can be read so. Otherwise they are compared as normalised text,
and then as mathematical expressions. Runs, `analyze` and the log importer all grade through `distance_from_key`.
"""

import math
import re
from decimal import Decimal

from alphalaw.datasets.answer_text import normalise_answer
from alphalaw.datasets.problem import Grading
from alphalaw.protocol.grading import symbolic
from alphalaw.protocol.grading.quantities import (
    may_be_expression,
    read_quantities,
    read_quantities_among_words,
    without_remark,
)
from alphalaw.protocol.grading.units import Quantity, convert

SAME_VALUE_TOLERANCE = 1e-6
"""The relative difference within which two answers are the same number."""
THEOREMQA_TOLERANCE = 0.04
"""The relative error that TheoremQA's official rules allow a decimal."""
WHOLE_NUMBER_TOLERANCE = 1e-9
MIN_DECIMAL_TOLERANCE = 0.001
MAX_DECIMAL_TOLERANCE = 0.04
"""Under plain grading, the relative error that a decimal may have lies between these two."""
MIN_CONVERTED_DIGITS = 3
"""The fewest digits with which a rounded conversion passes, as 27.8 m/s does for 100 km/h."""


def distance_from_key(answer: str, key: str, grading: Grading) -> float | None:
    """Return how far a passing answer is from the key, or None if it does not pass.

    The distance is the relative error, summed over a list's entries. It is 0 for a text that matches. Where several
    sampled answers pass, it decides which of them is the correct candidate.

    Args:
        answer: The model's answer.
        key: The correct answer.
        grading: "plain", or one of TheoremQA's rules.
    """
    answer_quantities, key_quantities = _read_both(answer, key)
    if answer_quantities is None or key_quantities is None:
        return 0.0 if are_same(answer, key) else None
    if len(answer_quantities) != len(key_quantities):
        return None
    if grading != "plain":
        # TheoremQA's rules sort lists, and compare bare numbers.
        answer_quantities = _sorted_without_units(answer_quantities)
        key_quantities = _sorted_without_units(key_quantities)

    total = 0.0
    for answer_quantity, key_quantity in zip(answer_quantities, key_quantities, strict=True):
        error = _relative_error_if_passing(answer_quantity, key_quantity, grading)
        if error is None:
            return None
        total += error
    return total


def are_same(first: str, second: str) -> bool:
    """Return whether two answers say the same. The key plays no part."""
    if first == second:
        return True
    is_same_text = _is_same_text(first, second)
    # Case can change a unit, as from mW to MW, so answers with digits are still read as numbers.
    if is_same_text and not re.search(r"\d", first):
        return True

    first_quantities, second_quantities = _read_both(first, second)
    if first_quantities is not None and second_quantities is not None:
        is_same_length = len(first_quantities) == len(second_quantities)
        return is_same_length and all(map(_are_equal, first_quantities, second_quantities))
    if is_same_text:
        return True
    if first_quantities is not None or second_quantities is not None:
        return False

    first = normalise_answer(first)
    second = normalise_answer(second)
    return may_be_expression(first) and may_be_expression(second) and symbolic.are_equivalent(first, second)


def _read_both(first: str, second: str) -> tuple[list[Quantity] | None, list[Quantity] | None]:
    """Return the quantities of two texts. A text that is not read as numbers gives None.

    A sentence such as "there are 35 ways" is read as 35 only if the other text is plainly a number.
    """
    first_quantities = read_quantities(first)
    second_quantities = read_quantities(second)
    if first_quantities and not second_quantities:
        second_quantities = read_quantities_among_words(second)
    elif second_quantities and not first_quantities:
        first_quantities = read_quantities_among_words(first)
    return first_quantities, second_quantities


def _is_same_text(first: str, second: str) -> bool:
    """Return whether two texts differ only in form, or by a remark that one of them adds."""
    first = normalise_answer(first).casefold()
    second = normalise_answer(second).casefold()
    if first == second:
        return True
    return first == without_remark(second) or without_remark(first) == second


def _are_equal(first: Quantity, second: Quantity) -> bool:
    values = _values_in_unit_of(first, second)
    return any(math.isclose(value, second.value, rel_tol=SAME_VALUE_TOLERANCE) for value in values)


def _sorted_without_units(quantities: list[Quantity]) -> list[Quantity]:
    return [Quantity(value) for value in sorted(quantity.value for quantity in quantities)]


def _values_in_unit_of(answer: Quantity, key: Quantity) -> list[float]:
    """Return the values that an answer may have in the key's unit. Beside a bare number, 50% is both 50 and 0.5."""
    if answer.is_percentage and not key.unit:
        return [answer.value, answer.value / 100]
    if key.is_percentage and not answer.unit:
        return [answer.value, answer.value * 100]
    converted = convert(answer, key.unit)
    return [] if converted is None else [converted]


def _relative_error_if_passing(answer: Quantity, key: Quantity, grading: Grading) -> float | None:
    for value in _values_in_unit_of(answer, key):
        if _is_close_enough(value, key.value, grading) or _is_rounded_conversion(answer, key):
            return abs(value - key.value) / (abs(key.value) or 1)
    return None


def _is_close_enough(value: float, key: float, grading: Grading) -> bool:
    if grading == "theoremqa_integer":
        return round(value) == key
    tolerance = _plain_tolerance(key) if grading == "plain" else THEOREMQA_TOLERANCE * abs(key)
    return abs(value - key) <= tolerance


def _plain_tolerance(key: float) -> float:
    """Return the error that an answer may have: none for a whole number, and for a decimal half of its last place."""
    if key.is_integer():
        return WHOLE_NUMBER_TOLERANCE
    last_place = 10.0 ** int(Decimal(repr(key)).as_tuple().exponent)
    tolerance = min(last_place / 2, MAX_DECIMAL_TOLERANCE * abs(key))
    return max(tolerance, MIN_DECIMAL_TOLERANCE * abs(key))


def _is_rounded_conversion(answer: Quantity, key: Quantity) -> bool:
    """Return whether the answer is the key in another system of units, to three digits or more.

    100 km/h has no exact decimal in m/s, so 27.8 m/s must pass. Within one system a conversion only moves the decimal
    point, and the usual tolerance is enough.
    """
    exact = convert(key, answer.unit)
    if not exact or not key.value:
        return False
    only_moves_decimal_point = _significant_digits(exact) == _significant_digits(key.value)
    if only_moves_decimal_point:
        return False
    written = Decimal(repr(answer.value).removesuffix(".0")).as_tuple()
    n_decimal_places = -int(written.exponent)
    return len(written.digits) >= MIN_CONVERTED_DIGITS and round(exact, n_decimal_places) == answer.value


def _significant_digits(value: float) -> tuple[int, ...]:
    return Decimal(repr(value)).normalize().as_tuple().digits
