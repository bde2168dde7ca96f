"""The verifier for open answers: are two answers the same, and does one match the key?"""

import math
import re
from decimal import Decimal

from alphalaw.datasets.problem import Grading
from alphalaw.protocol import symbolic

THEOREMQA_TOLERANCE = 0.04
SAME = 1e-6
PLAIN_NUMBER = re.compile(r"[-+]?(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d{1,3})?")
THOUSANDS = re.compile(r"[-+]?[1-9]\d{0,2}(,\d{3})+(\.\d+)?(?![\d,])")
LEAD_IN = re.compile(r"^(?i:approximately|about|roughly)\s+|^[^=≈]{0,40}(?:=|≈|\\approx)\s*|^[~€£\\](?=\d)")
UNIT = re.compile(
    r"\s*(%|\\%|°[CF]?|\^\{?\\circ\}?)$"
    r"|\s+(?!(?:pi|e|i|x|y|n)$|(?:pi|sqrt|ln|log|exp|sin|cos|tan|or|and|to|times|thousand|\w+illion)\b)"
    r"[A-Za-zΩµμ°][A-Za-zΩµμ°/·²³ ]*(\^-?\d)?$"
)


def numbers(text: str) -> list[float] | None:
    """The number, or list of numbers, that an answer stands for."""
    text = LEAD_IN.sub("", text.strip().replace("−", "-"))
    if thousands := THOUSANDS.match(text):
        text = thousands[0].replace(",", "") + text[thousands.end() :]
    if "," in text or text.startswith("["):
        text = re.sub(r"^[\[({](.*)[\])}][A-Za-z/ ]*$", r"\1", text)
    values = [_number(LEAD_IN.sub("", part.strip())) for part in text.split(",")]
    return None if None in values else [value for value in values if value is not None]


def _number(text: str) -> float | None:
    text = UNIT.sub("", text)
    if PLAIN_NUMBER.fullmatch(text):
        value: float | None = float(text)
    else:
        value = None if _is_words(text) else symbolic.evaluate(text)
    return value if value is not None and math.isfinite(value) else None


def _is_words(text: str) -> bool:
    """A parser of mathematics would read these as products of letters, and 'dog' as 'god'."""
    return not text or any(
        word.lower() not in ("sqrt", "log", "exp", "sin", "cos", "tan")
        for word in re.findall(r"(?<![\\\w])[^\W\d]{3,}", text)
    )


def are_same(first: str, second: str) -> bool:
    """Whether two sampled answers are one candidate. The key plays no part."""
    if first.casefold().split() == second.casefold().split():
        return True
    a, b = numbers(first), numbers(second)
    if a is not None and b is not None:
        return len(a) == len(b) and all(math.isclose(x, y, rel_tol=SAME) for x, y in zip(a, b, strict=True))
    if a is not None or b is not None or _is_words(first) or _is_words(second):
        return False
    return symbolic.are_equivalent(first, second)


def miss(answer: str, key: str, grading: Grading) -> float | None:
    """How far a passing answer is from the key, relatively; None where it does not pass."""
    given, wanted = numbers(answer), numbers(key)
    if given is None or wanted is None:
        return 0.0 if are_same(answer, key) else None
    if len(given) != len(wanted):
        return None
    if grading != "plain":
        given, wanted = sorted(given), sorted(wanted)
    pairs = list(zip(given, wanted, strict=True))
    if not all(_passes(x, y, grading) for x, y in pairs):
        return None
    return sum(abs(x - y) / (abs(y) or 1) for x, y in pairs)


def _passes(given: float, wanted: float, grading: Grading) -> bool:
    if grading == "theoremqa_integer":
        return round(given) == wanted
    tolerance = THEOREMQA_TOLERANCE * abs(wanted)
    if grading == "plain":
        # A whole number must be met exactly, and a decimal to the places that the key shows.
        places = int(Decimal(repr(wanted)).as_tuple().exponent)
        tolerance = 1e-9 if wanted.is_integer() else max(min(0.5 * 10.0**places, tolerance), 1e-3 * abs(wanted))
    return abs(given - wanted) <= tolerance
