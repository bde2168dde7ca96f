"""The verifier for open answers: are two answers the same, and does one match the key?"""

import math
import re
from decimal import Decimal

from alphalaw.protocol import symbolic
from alphalaw.study.datasets.problem import Grading

THEOREMQA_TOLERANCE = 0.04
SAME = 1e-6
PLAIN_NUMBER = re.compile(r"[-+]?(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d{1,3})?")
THOUSANDS = re.compile(r"[-+]?[1-9]\d{0,2}(,\d{3})+(\.\d+)?(?![\d,])")
LEAD_IN = re.compile(r"^(?i:approximately|about|roughly)\s+|^[^=≈]{0,40}(?:=|≈|\\approx)\s*|^[~€£\\](?=\d)")
UNIT = re.compile(
    r"\s*(%|\\%|°[CF]?|\^\{?\\circ\}?)$"
    r"|\s+(?!(?:pi|e|i|x|y|n)$|(?:pi|sqrt|ln|log|exp|sin|cos|tan|or|and|to|times|thousand|\w+illion)\b)"
    r"[A-Za-zΩµμ°][A-Za-zΩµμ°/·²³ ]*(\^\{?-?\d\}?)?$"
)
KNOWN_UNIT = re.compile(
    r"(?<=\d)(?:st|nd|rd|th| ?(?:%|°[CF]?|[kcmnµμ]?(?:m|g|s|A|V|W|J|N|L|Hz|Pa|Ω|eV|mol)|[MG](?:Hz|Pa|W|J|eV)|ml|min|h|K"
    r"|ft|lbs?|mph|[a-z]{3,}(?=/))(?:[/·][A-Za-z]+)*(?:\^\{?-?\d\}?|[²³])?)(?= *(?:[,\])]|$)| [a-z]{2})"
)
THOUSANDS_SPACE = re.compile(r"(?<![\d.^/])[1-9]\d{0,2}(?: \d{3})+(?:,\d+(?! \d|[,\]]))?(?![\d/])")
"""Where spaces part the thousands, a comma is the decimal mark."""
LATEX_SPACE = re.compile(r"(?:\s|~(?<=.~)|\\[,;: ]|\\q?quad\b)+")
REMARK = re.compile(
    r" \((?=[^()]*(?<![\\\w])(?!(?:sin|cos|tan|log|ln|exp|sqrt)\b)[A-Za-z]{2})[^()]*\)$"
    r"|(?:,? (?:because|since|which|rounded|when)|, (?:as|so|to)) .*| [–—] [A-Za-z]{2}.*"
)
HEDGE = re.compile(
    r"\b(?:or|not|no|never|neither|except|than|least|most|between|over|under|above|below|up to|but|if|unless|maybe"
    r"|minus|negative|plus|half|twice|squared?|cubed?|root|factorial|power|multiples?|factors?|divisible|pi"
    r"|dozens?|hundreds?|thousands?|\w+illions?|one|two|three|four|five|six|seven|eight|nine|ten)\b(?! (?:decimal|sig))"
    r"|n['’]t\b",
    re.IGNORECASE,
)
"""Words that can change what the number beside them says."""


def numbers(text: str) -> list[float] | None:
    """The number, or list of numbers, that an answer stands for."""
    text = LEAD_IN.sub("", _without_typesetting(text))
    if thousands := THOUSANDS.match(text):
        text = thousands[0].replace(",", "") + text[thousands.end() :]
    if "," in text or text.startswith("["):
        text = re.sub(r"^[\[({](.*)[\])}][A-Za-z/ ]*$", r"\1", text)
    values = [_number(LEAD_IN.sub("", part.strip())) for part in text.split(",")]
    return None if None in values else [value for value in values if value is not None]


def _without_typesetting(text: str) -> str:
    text = text.replace("−", "-").replace("{,}", ",").replace("\\!", "").replace("\\$", "")
    text = re.sub(r"\\(?:text|mathrm|mbox)\{([^{}]*)\}", r" \1", text)
    text = LATEX_SPACE.sub(" ", text).strip()
    return THOUSANDS_SPACE.sub(lambda number: number[0].replace(" ", "").replace(",", "."), text)


def _numbers_within(text: str) -> list[float] | None:
    """The same, for an answer with a remark after it, units joined to its numbers, or a sentence around it.

    This is tried only against something that is plainly a number: 'Apollo 11' and 'the 11 of us' are not one answer.
    """
    text = KNOWN_UNIT.sub("", _without_remark(_without_typesetting(text)))
    if found := numbers(text):
        return found
    words = text.split()
    others = [word for word in words if not re.fullmatch(r"[^\W\d_]{2,}(?:['’-][^\W\d_]+)*[,:]?|[aAI]", word)]
    if len(words) < 3 or len(others) != 1 or HEDGE.search(text):
        return None
    return numbers(others[0].rstrip(","))


def _without_remark(text: str) -> str:
    remark = REMARK.search(text)
    return text[: remark.start()] if remark and not HEDGE.search(remark[0]) else text


def _both_as_numbers(first: str, second: str) -> tuple[list[float] | None, list[float] | None]:
    a, b = numbers(first), numbers(second)
    return (a or _numbers_within(first), b or _numbers_within(second)) if a or b else (None, None)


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
    for one, other in ((first, second), (_without_remark(first), second), (first, _without_remark(second))):
        if one.casefold().split() == other.casefold().split():
            return True
    a, b = _both_as_numbers(first, second)
    if a is not None and b is not None:
        return len(a) == len(b) and all(math.isclose(x, y, rel_tol=SAME) for x, y in zip(a, b, strict=True))
    if a is not None or b is not None or _is_words(first) or _is_words(second):
        return False
    return symbolic.are_equivalent(first, second)


def miss(answer: str, key: str, grading: Grading) -> float | None:
    """How far a passing answer is from the key, relatively; None where it does not pass."""
    given, wanted = _both_as_numbers(answer, key)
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
