r"""Reading the numbers in an answer or a key, each with its unit.

"7{,}200 \text{ kg}" is read as 7200 kg, and "[3, 9] mA" as 3 mA and 9 mA. `comparison.py` compares the results.
"""

import math
import re
from dataclasses import replace
from decimal import Decimal
from functools import lru_cache

from alphalaw.datasets.answer_text import TEXT_COMMAND, normalise_answer, plain_characters
from alphalaw.protocol.grading import symbolic
from alphalaw.protocol.grading.units import CURRENCIES, Quantity, convert
from alphalaw.protocol.reading.rules import rule

MIN_WORDS_IN_SENTENCE = 3
MATHS_FUNCTIONS = ("sqrt", "log", "exp", "sin", "cos", "tan")
MULTIPLIERS = {"k": 10**3, " thousand": 10**3, " million": 10**6, " billion": 10**9}

# Numbers.

PLAIN_NUMBER = rule(
    r"[-+]? (?:\d+\.?\d*|\.\d+) (?:[eE][-+]?\d{1,3})?",
    method="fullmatch",
    matches=["42", "-.5", "3.54e-07"],
    ignores=["1/2", "1,200"],
)
THOUSANDS_WITH_COMMAS = rule(
    r"[-+]?[1-9]\d{0,2} (,\d{3})+ (\.\d+)? (?![\d,])",
    method="match",
    matches=["1,200", "1,200,000.5 m"],
    ignores=["1,2", "100, 200"],
)
THOUSANDS_WITH_SPACES = rule(
    r"(?<![\d.^/]) [1-9]\d{0,2} (?:\ \d{3})+ (?:,\d+(?!\ \d|[,\]]))? (?![\d/])",
    matches=["7 200", "7 200,5 kg"],
    ignores=["1 125/250", "10^2 300"],
)
"""Where spaces separate the thousands, a comma is the decimal mark."""
LARGE_NUMBER = rule(
    rf"\$? (?P<number>-?\d+(?:\.\d+)?) (?P<multiplier>{'|'.join(map(re.escape, MULTIPLIERS))})",
    method="fullmatch",
    matches=["57k", "1.2 million"],
    ignores=["57 kg"],
)
ORDINAL_SUFFIX = rule(r"(?<=\d)(?:st|nd|rd|th)\b", matches=["the 3rd"], ignores=["3 rd", "3stone"])
BRACKETED_LIST = rule(
    r"[\[({] (?P<entries>.*) [\])}] (?P<unit>[A-Za-z/ ]*)",
    method="fullmatch",
    matches=["[3, 9]", "(3, 9) mA"],
    ignores=["3, 9"],
)

# Units.

UNIT = rule(
    r"""  \s* (?:%|°[CF]?) (?:\ [a-z][a-z\ ]+)? $
        | \s+
          # A variable, a function or a word that goes on with the number is no unit.
          (?! (?:pi|e|i|x|y|n)$ | (?:pi|sqrt|ln|log|exp|sin|cos|tan|or|and|to|times|thousand|\w+illion)\b )
          [A-Za-zΩμ°]
          (?: /\([^()]{1,20}\)                          # J/(kg K)
            | [A-Za-zΩμ°/·²³\ ]
            | (?<=[a-z])-(?=[a-z]{4})                   # light-years
            | \^\{?-?\d\}? (?=/|[\ ·]\w+\^\{?-) )*+     # kg m^2/s^2
          (?:\^\{?-?\d\}?)? $""",
    matches=["40% of them", "5 J/(kg K)", "2 light-years", "5 kg m^2/s^2", "5 red apples"],
    ignores=["2 pi", "3 million", "2 sqrt x", "35x"],
)
"""The unit, or the name of what is counted, that ends an answer."""
JOINED_UNIT = rule(
    r"""(?<=[\d}]) \ ?
        ( (?: % | °[CF]? | [kcmnμ]?(?:m|g|s|A|V|W|J|N|L|Hz|Pa|Ω|eV|mol) | [MG](?:Hz|Pa|W|J|eV) | [kKMGT]B
            | ml|min|h|K|ft|lbs?|mph | [a-z]{3,}(?=/) )
          (?:[/·][A-Za-z]+)* (?:\^\{?-?\d\}?|[²³])? )
        (?= \ *(?:[,\])]|$) | \ [a-z]{2} )""",
    matches=["72km/h", "[3mA, 9mA]", r"\frac{1}{2}kg", "5 g in all"],
    ignores=["35x", "35k"],
)
"""A unit that is recognised even with no space between it and its number."""
JOINED_WORD = rule(r"(?<=\d)([a-z]{4,})$", matches=["5000grams"], ignores=["2xy"])
TWO_UNITS = rule(
    r"(\d{1,9})\ ?([a-z]+) (?:,|\ and)? \ (\d{1,9}(?:\.\d+)?)\ ?([a-z]+)",
    method="fullmatch",
    matches=["1 h 30 min", "5 feet, 10 inches"],
    ignores=["90 min"],
)

# Typesetting.

CURRENCY_SIGN_OR_NEGATIVE_SPACE = rule(r"[€£¥₹] | \\!", matches=["€5", r"7,\!200"], ignores=["5!"])
LATEX_SPACE = rule(r"(?: \s | ~(?<=.~) | \\[,;: ] | \\q?quad\b )+", matches=[r"7\,200", "7~kg"], ignores=["~7"])
UNIT_TYPESETTING = (
    (r"\^\{?\\circ\}? ?|° (?=[CF]\b)", "°"),  # 20^\circ C and 20° C
    (r"\\%", "%"),
    (r"\\Omega\b", "Ω"),
    (r"\\mu ?(?=[mgsAVWFCL]\b)", "μ"),
    (r"(?<=[A-Za-z]) ?(?:\\cdot|\*) ?(?=[A-Za-z])", "·"),  # N \cdot m and N*m
    (r"(?<=[A-Za-z])⁻([¹²³])", lambda power: f"^-{'¹²³'.index(power[1]) + 1}"),  # s⁻²
)
"""Patterns for the ways in which a unit is typeset, each with its plain form."""

# Words around a number.

LEAD_IN = rule(
    r"""  ^(?i:approximately|about|roughly)\s+
        | ^[^=≈]{0,40} (?:=|≈|\\approx) \s*
        | ^[~\\](?=\d)          # The backslash is what is left of LaTeX's \$.""",
    matches=["about 5", "x = 5", "~5", r"\5"],
    ignores=["5 about", r"\pi"],
)
REMARK = rule(
    r"""  # Brackets that hold a word, and not only mathematics.
          \ \( (?=[^()]* (?<![\\\w]) (?!(?:sin|cos|tan|log|ln|exp|sqrt)\b) [A-Za-z]{2}) [^()]* \)$
        # The same quantity in another unit.
        | (?<=[A-Za-z%]) \ \(\d[\d.,]*\ [A-Za-z]\)$
        | (?: ,?\ (?:because|since|which|rounded|when) | ,\ (?:as|so|to) )\ .*
        | \ [–—]\ [A-Za-z]{2}.*""",
    matches=["Paris (the capital)", "5 kg (5000 g)", "7200, since it doubles", "7200 — the rest cancel"],
    ignores=["2 (x + 1)", "2 (sin x)"],
)
CHANGES_THE_NUMBER = rule(
    r"""  \b(?: or|not|no|never|neither|except|but|if|unless|maybe
              | than|least|most|between|over|under|above|below|up\ to
              | minus|negative|plus|half|twice|squared?|cubed?|root|factorial|power|multiples?|factors?|divisible|pi
              | dozens?|hundreds?|thousands?|\w+illions?|one|two|three|four|five|six|seven|eight|nine|ten )\b
          (?!\ (?:decimal|sig))
        | n['’]t\b""",
    re.IGNORECASE,
    matches=["more than 35", "35 (in thousands)", "it isn't 35"],
    ignores=["there are 35 ways", "35 (to two decimals)"],
)
"""Words that can change what the number beside them says."""
WORD = rule(
    r"[^\W\d_]{2,} (?:['-][^\W\d_]+)* [,:]? | [aAI]",
    method="fullmatch",
    matches=["ways", "light-years,", "a"],
    ignores=["x", "35"],
)
LONG_WORD = rule(r"(?<![\\\w])[^\W\d]{3,}", matches=["dog"], ignores=[r"\frac", "xy"])


@lru_cache(maxsize=10_000)
def read_quantities(text: str) -> list[Quantity] | None:
    """Return the number or the list of numbers that an answer consists of, or None if it is anything else."""
    plain_text = _without_typesetting(text)
    return _with_currency(_read_in_two_units(plain_text) or _read_list(plain_text), text)


def read_quantities_among_words(text: str) -> list[Quantity] | None:
    """Return the numbers of an answer that has a remark after it, or a sentence around its one number.

    Use this only against something that is plainly a number: "Apollo 11" and "the 11 of us" are not one answer.
    """
    plain_text = ORDINAL_SUFFIX.sub("", without_remark(_without_typesetting(text)))
    return _with_currency(_read_list(plain_text) or _read_sentence(plain_text), text)


def without_remark(text: str) -> str:
    """Return an answer without a remark that follows it, unless the remark changes its meaning."""
    remark = REMARK.search(text)
    if remark is None or CHANGES_THE_NUMBER.search(remark[0]):
        return text
    return text[: remark.start()]


def may_be_expression(text: str) -> bool:
    """Return whether a text has no words, other than the names of functions such as "sqrt".

    The parser of mathematics reads a word as a product of its letters, and so would find "dog" equal to "god".
    """
    return bool(text) and all(word.lower() in MATHS_FUNCTIONS for word in LONG_WORD.findall(text))


def _without_typesetting(text: str) -> str:
    """Return the text with plain spaces, digits and units, and without currency signs."""
    text = normalise_answer(TEXT_COMMAND.sub(r" \1", text))
    text = CURRENCY_SIGN_OR_NEGATIVE_SPACE.sub("", text).replace("{,}", ",")
    text = LATEX_SPACE.sub(" ", text).strip()
    large = LARGE_NUMBER.fullmatch(text)
    if large:
        return f"{Decimal(large['number']) * MULTIPLIERS[large['multiplier']]:f}"
    for pattern, replacement in UNIT_TYPESETTING:
        text = re.sub(pattern, replacement, text)
    return THOUSANDS_WITH_SPACES.sub(lambda number: number[0].replace(" ", "").replace(",", "."), text)


def _with_currency(quantities: list[Quantity] | None, text: str) -> list[Quantity] | None:
    """Give numbers the currency whose sign their text holds. A pair of dollar signs marks mathematics instead."""
    if not quantities:
        return quantities
    text = without_remark(plain_characters(text))
    are_all_signs_delimiters = "\\$" not in text and text.count("$") % 2 == 0
    if are_all_signs_delimiters:
        text = text.replace("$", "")
    for sign, currency in CURRENCIES.items():
        if sign in text:
            return [replace(quantity, unit=currency) for quantity in quantities]
    return quantities


def _read_in_two_units(text: str) -> list[Quantity] | None:
    """Read "1 h 30 min" as 90 min."""
    parts = TWO_UNITS.fullmatch(text)
    if parts is None:
        return None
    large, large_unit, small, small_unit = parts.groups()
    ratio = convert(Quantity(1, large_unit), small_unit)
    if ratio is None or ratio <= 1:
        return None
    return [Quantity(int(large) * ratio + float(small), small_unit)]


def _read_list(text: str) -> list[Quantity] | None:
    """Read one quantity, or several with commas between them."""
    text = LEAD_IN.sub("", text)
    thousands = THOUSANDS_WITH_COMMAS.match(text)
    if thousands:
        text = thousands[0].replace(",", "") + text[thousands.end() :]

    shared_unit = ""
    bracketed = BRACKETED_LIST.fullmatch(text)
    if bracketed and ("," in text or text.startswith("[")):
        text = bracketed["entries"]
        shared_unit = bracketed["unit"].strip()

    quantities = []
    for entry in text.split(","):
        quantity = _read_quantity(LEAD_IN.sub("", entry.strip()))
        if quantity is None:
            return None
        quantities.append(quantity)
    # In "3, 9 mA" and "[3, 9] mA", the unit is that of both numbers.
    return _with_default_unit(quantities, shared_unit or quantities[-1].unit)


def _read_sentence(text: str) -> list[Quantity] | None:
    """Read the one number in a sentence such as "there are 7,200 ways", unless a word changes what it says."""
    words = JOINED_UNIT.sub("", text).split()
    # Anything that is no ordinary word, such as "7,200" or "3/4", may be the number.
    numerals = [word for word in words if not WORD.fullmatch(word)]
    if len(words) < MIN_WORDS_IN_SENTENCE or len(numerals) != 1 or CHANGES_THE_NUMBER.search(" ".join(words)):
        return None
    numeral = numerals[0].rstrip(",")
    quantities = _read_list(numeral)
    if quantities is None:
        return None
    rest_of_clause = text.partition(numeral)[2].partition(",")[0]
    return _with_default_unit(quantities, rest_of_clause.strip())


def _with_default_unit(quantities: list[Quantity], unit: str) -> list[Quantity]:
    return [replace(quantity, unit=quantity.unit or unit) for quantity in quantities]


def _read_quantity(text: str) -> Quantity | None:
    """Read a number or an expression, and the unit that may follow it."""
    unit = UNIT.search(text)
    if unit is None:
        # The parser of mathematics would drop a unit that is joined to its number.
        text = JOINED_UNIT.sub(r" \1", text)
        text = JOINED_WORD.sub(r" \1", text)
        unit = UNIT.search(text)

    number = text[: unit.start()] if unit else text
    value = None
    if PLAIN_NUMBER.fullmatch(number):
        value = float(number)
    elif may_be_expression(number):
        value = symbolic.evaluate(number)
    if value is None or not math.isfinite(value):
        return None
    return Quantity(value, unit[0].strip() if unit else "")
