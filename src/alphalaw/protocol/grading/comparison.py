"""The verifier for open answers: are two answers the same, and does one match the key?"""

import math
import re
from dataclasses import replace
from decimal import Decimal
from functools import lru_cache

from alphalaw.datasets.answer_text import TEXT_COMMAND, normalise_answer, plain_characters
from alphalaw.datasets.problem import Grading
from alphalaw.protocol.grading import symbolic
from alphalaw.protocol.grading.units import CURRENCIES, Quantity, convert

THEOREMQA_TOLERANCE = 0.04
SAME = 1e-6
MIN_CONVERTED_DIGITS = 3
PLAIN_NUMBER = re.compile(r"[-+]?(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d{1,3})?")
THOUSANDS = re.compile(r"[-+]?[1-9]\d{0,2}(,\d{3})+(\.\d+)?(?![\d,])")
LEAD_IN = re.compile(r"^(?i:approximately|about|roughly)\s+|^[^=≈]{0,40}(?:=|≈|\\approx)\s*|^[~\\](?=\d)")
UNIT = re.compile(
    r"""\s*(?:%|°[CF]?)(?:\ [a-z][a-z\ ]+)?$                                    # 40% of them
      | \s+ (?!(?:pi|e|i|x|y|n)$|(?:pi|sqrt|ln|log|exp|sin|cos|tan|or|and|to|times|thousand|\w+illion)\b)
        [A-Za-zΩμ°]
        (?: /\([^()]{1,20}\) | [A-Za-zΩμ°/·²³\ ] | (?<=[a-z])-(?=[a-z]{4})       # 5 J/(kg K), 2 light-years
          | \^\{?-?\d\}?(?=/|[\ ·]\w+\^\{?-) )*+                                # 5 kg m^2/s^2
        (?:\^\{?-?\d\}?)?$""",
    re.VERBOSE,
)
KNOWN_UNIT = re.compile(
    r"""(?<=[\d}])\ ?
        ( (?: % | °[CF]? | [kcmnμ]?(?:m|g|s|A|V|W|J|N|L|Hz|Pa|Ω|eV|mol) | [MG](?:Hz|Pa|W|J|eV) | [kKMGT]B
            | ml|min|h|K|ft|lbs?|mph | [a-z]{3,}(?=/) )
          (?:[/·][A-Za-z]+)* (?:\^\{?-?\d\}?|[²³])? )                           # 72km/h
        (?=\ *(?:[,\])]|$)|\ [a-z]{2})""",
    re.VERBOSE,
)
"""Units that are safe to part from their number where no space does. In '35x' or '35k', the letter is none."""
JOINED_WORD = re.compile(r"(?<=\d)([a-z]{4,})$")
TWO_UNITS = re.compile(r"(\d{1,9}) ?([a-z]+)(?:,| and)? (\d{1,9}(?:\.\d+)?) ?([a-z]+)")
MULTIPLIERS = {"k": 10**3, " thousand": 10**3, " million": 10**6, " billion": 10**9}
LARGE_NUMBER = re.compile(rf"\$?(-?\d+(?:\.\d+)?)({'|'.join(MULTIPLIERS)})")
"""Matches "57k" and "1.2 million"."""
ORDINAL = re.compile(r"(?<=\d)(?:st|nd|rd|th)\b")
UNIT_TYPESETTING = (
    (r"\^\{?\\circ\}? ?|° (?=[CF]\b)", "°"),
    (r"\\%", "%"),
    (r"\\Omega\b", "Ω"),
    (r"\\mu ?(?=[mgsAVWFCL]\b)", "μ"),
    (r"(?<=[A-Za-z]) ?(?:\\cdot|\*) ?(?=[A-Za-z])", "·"),
    (r"(?<=[A-Za-z])⁻([¹²³])", lambda power: f"^-{'¹²³'.index(power[1]) + 1}"),
)
WORD = re.compile(r"[^\W\d_]{2,}(?:['-][^\W\d_]+)*[,:]?|[aAI]")
THOUSANDS_SPACE = re.compile(r"(?<![\d.^/])[1-9]\d{0,2}(?: \d{3})+(?:,\d+(?! \d|[,\]]))?(?![\d/])")
"""Where spaces part the thousands, a comma is the decimal mark."""
LATEX_SPACE = re.compile(r"(?:\s|~(?<=.~)|\\[,;: ]|\\q?quad\b)+")
REMARK = re.compile(
    r" \((?=[^()]*(?<![\\\w])(?!(?:sin|cos|tan|log|ln|exp|sqrt)\b)[A-Za-z]{2})[^()]*\)$"
    r"|(?<=[A-Za-z%]) \(\d[\d.,]* [A-Za-z]\)$"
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


@lru_cache(maxsize=10_000)
def quantities(text: str) -> list[Quantity] | None:
    """Return the number or the list of numbers that an answer stands for, each with its unit."""
    bare = _without_typesetting(text)
    return _in_currency(_in_two_units(bare) or _listed_quantities(bare), text)


def _in_two_units(text: str) -> list[Quantity] | None:
    """Read "1 h 30 min" as 90 min."""
    parts = TWO_UNITS.fullmatch(text)
    if parts is None:
        return None
    large, large_unit, small, small_unit = parts.groups()
    ratio = convert(Quantity(1, large_unit), small_unit)
    return [Quantity(int(large) * ratio + float(small), small_unit)] if ratio and ratio > 1 else None


def _listed_quantities(text: str) -> list[Quantity] | None:
    text = LEAD_IN.sub("", text)
    if thousands := THOUSANDS.match(text):
        text = thousands[0].replace(",", "") + text[thousands.end() :]
    shared_unit = ""
    is_list = "," in text or text.startswith("[")
    if is_list and (bracketed := re.fullmatch(r"[\[({](.*)[\])}]([A-Za-z/ ]*)", text)):
        text = bracketed[1]
        shared_unit = bracketed[2].strip()

    entries = []
    for part in text.split(","):
        entry = _quantity(LEAD_IN.sub("", part.strip()))
        if entry is None:
            return None
        entries.append(entry)
    # In "3, 9 mA" and "[3, 9] mA", the unit is that of both numbers.
    shared_unit = shared_unit or entries[-1].unit
    return [replace(entry, unit=entry.unit or shared_unit) for entry in entries]


def _in_currency(entries: list[Quantity] | None, text: str) -> list[Quantity] | None:
    """Give numbers the currency whose sign their text holds. A pair of dollar signs marks mathematics instead."""
    text = _without_remark(plain_characters(text))
    if "\\$" not in text and text.count("$") % 2 == 0:
        text = text.replace("$", "")
    currency = next((name for sign, name in CURRENCIES.items() if sign in text), None)
    return [replace(entry, unit=currency) for entry in entries] if entries and currency else entries


def _without_typesetting(text: str) -> str:
    text = normalise_answer(TEXT_COMMAND.sub(r" \1", text))
    text = re.sub(r"[€£¥₹]|\\!", "", text).replace("{,}", ",")
    text = LATEX_SPACE.sub(" ", text).strip()
    if large := LARGE_NUMBER.fullmatch(text):
        return f"{Decimal(large[1]) * MULTIPLIERS[large[2]]:f}"
    for pattern, replacement in UNIT_TYPESETTING:
        text = re.sub(pattern, replacement, text)
    return THOUSANDS_SPACE.sub(lambda number: number[0].replace(" ", "").replace(",", "."), text)


def _quantities_within(text: str) -> list[Quantity] | None:
    """Read an answer with a remark after it, or a sentence around its one number.

    This is tried only against something that is plainly a number: 'Apollo 11' and 'the 11 of us' are not one answer.
    """
    bare = ORDINAL.sub("", _without_remark(_without_typesetting(text)))
    if entries := _listed_quantities(bare):
        return _in_currency(entries, text)

    words = KNOWN_UNIT.sub("", bare).split()
    numerals = [word for word in words if not WORD.fullmatch(word)]
    if len(words) < 3 or len(numerals) != 1 or HEDGE.search(" ".join(words)):
        return None
    numeral = numerals[0].rstrip(",")
    unit = bare.partition(numeral)[2].partition(",")[0].strip()
    entries = _listed_quantities(numeral)
    return _in_currency(entries and [replace(entry, unit=entry.unit or unit) for entry in entries], text)


def _without_remark(text: str) -> str:
    remark = REMARK.search(text)
    return text[: remark.start()] if remark and not HEDGE.search(remark[0]) else text


def _both_as_quantities(first: str, second: str) -> tuple[list[Quantity] | None, list[Quantity] | None]:
    if not (quantities(first) or quantities(second)):
        return None, None
    return quantities(first) or _quantities_within(first), quantities(second) or _quantities_within(second)


def _quantity(text: str) -> Quantity | None:
    # The parser of mathematics would drop a unit that is joined to its number.
    unit = UNIT.search(text)
    if unit is None:
        text = JOINED_WORD.sub(r" \1", KNOWN_UNIT.sub(r" \1", text))
        unit = UNIT.search(text)
    number = text[: unit.start()] if unit else text
    if PLAIN_NUMBER.fullmatch(number):
        value: float | None = float(number)
    else:
        value = None if _is_words(number) else symbolic.evaluate(number)
    if value is None or not math.isfinite(value):
        return None
    return Quantity(value, unit[0].strip() if unit else "")


def _is_words(text: str) -> bool:
    """A parser of mathematics would read these as products of letters, and 'dog' as 'god'."""
    return not text or any(
        word.lower() not in ("sqrt", "log", "exp", "sin", "cos", "tan")
        for word in re.findall(r"(?<![\\\w])[^\W\d]{3,}", text)
    )


def are_same(first: str, second: str) -> bool:
    """Return whether two answers say the same. The key plays no part."""
    if first == second:
        return True
    is_same_text = _is_same_text(first, second)
    # Case can change a unit, as from mW to MW, so answers with digits are still read as numbers.
    if is_same_text and not re.search(r"\d", first):
        return True

    firsts, seconds = _both_as_quantities(first, second)
    if firsts is not None and seconds is not None:
        return len(firsts) == len(seconds) and all(map(_are_equal, firsts, seconds))
    if is_same_text:
        return True
    first, second = normalise_answer(first), normalise_answer(second)
    if firsts is not None or seconds is not None or _is_words(first) or _is_words(second):
        return False
    return symbolic.are_equivalent(first, second)


def _is_same_text(first: str, second: str) -> bool:
    """Return whether two texts differ only in form, or by a remark that one of them adds."""
    first, second = normalise_answer(first).casefold(), normalise_answer(second).casefold()
    return first in (second, _without_remark(second)) or _without_remark(first) == second


def _are_equal(first: Quantity, second: Quantity) -> bool:
    return any(math.isclose(value, second.value, rel_tol=SAME) for value in _values_on_scale_of(second, first))


def _values_on_scale_of(key: Quantity, answer: Quantity) -> list[float]:
    """Return what an answer may come to in the key's unit. Beside a bare number, 50% is both 50 and 0.5."""
    if answer.is_percentage and not key.unit:
        return [answer.value, answer.value / 100]
    if key.is_percentage and not answer.unit:
        return [answer.value, answer.value * 100]
    converted = convert(answer, key.unit)
    return [] if converted is None else [converted]


def distance_from_key(answer: str, key: str, grading: Grading) -> float | None:
    """Return how far a passing answer is from the key, relatively, or None if it does not pass."""
    answers, keys = _both_as_quantities(answer, key)
    if answers is None or keys is None:
        return 0.0 if are_same(answer, key) else None
    if len(answers) != len(keys):
        return None
    if grading != "plain":
        # TheoremQA's rules sort lists, and compare bare numbers.
        answers = [Quantity(value) for value in sorted(entry.value for entry in answers)]
        keys = [Quantity(value) for value in sorted(entry.value for entry in keys)]

    total = 0.0
    for answer_entry, key_entry in zip(answers, keys, strict=True):
        distance = _distance_if_passing(answer_entry, key_entry, grading)
        if distance is None:
            return None
        total += distance
    return total


def _distance_if_passing(answer: Quantity, key: Quantity, grading: Grading) -> float | None:
    for value in _values_on_scale_of(key, answer):
        if _passes(value, key.value, grading) or _is_rounded_conversion(answer, key):
            return abs(value - key.value) / (abs(key.value) or 1)
    return None


def _is_rounded_conversion(answer: Quantity, key: Quantity) -> bool:
    """Return whether the answer is the key in another system of units, to three digits or more.

    100 km/h has no exact decimal in m/s, so 27.8 m/s must pass. Within one system the usual rule is enough.
    """
    exact = convert(key, answer.unit)
    if not exact or not key.value or _digits(exact) == _digits(key.value):
        return False
    written = Decimal(repr(answer.value).removesuffix(".0")).as_tuple()
    return len(written.digits) >= MIN_CONVERTED_DIGITS and round(exact, -int(written.exponent)) == answer.value


def _digits(value: float) -> tuple[int, ...]:
    return Decimal(repr(value)).normalize().as_tuple().digits


def _passes(given: float, wanted: float, grading: Grading) -> bool:
    if grading == "theoremqa_integer":
        return round(given) == wanted
    tolerance = THEOREMQA_TOLERANCE * abs(wanted)
    if grading == "plain":
        # A whole number must be met exactly, and a decimal to the places that the key shows.
        places = int(Decimal(repr(wanted)).as_tuple().exponent)
        tolerance = 1e-9 if wanted.is_integer() else max(min(0.5 * 10.0**places, tolerance), 1e-3 * abs(wanted))
    return abs(given - wanted) <= tolerance
