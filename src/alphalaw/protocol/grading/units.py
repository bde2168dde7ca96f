"""Converting a number from the unit that an answer gives to the unit of its key.

`comparison.py` calls `convert`. The library pint does the arithmetic, and this module maps the ways in which people
write units to pint's names. pint takes about a second to load, so it is loaded only when two different units meet.
"""

import re
from dataclasses import dataclass
from functools import cache, lru_cache
from typing import TYPE_CHECKING, Any

from alphalaw.protocol.grading.counted_things import count_different_things
from alphalaw.protocol.reading.rules import rule

if TYPE_CHECKING:
    from pint import UnitRegistry

CURRENCIES = {"$": "dollar", "€": "euro", "£": "sterling", "¥": "yen", "₹": "rupee"}
EXTRA_UNITS = (
    "dollar = [dollar] = USD",
    "dollar_cent = 0.01 dollar",
    "euro = [euro] = EUR",
    "euro_cent = 0.01 euro",
    "sterling = [sterling] = GBP",
    "penny = 0.01 sterling = pence",
    "yen = [yen] = JPY",
    "rupee = [rupee] = INR",
    "CE = [common_era] = AD",
    "BCE = [before_common_era] = BC",
)
"""Definitions that pint lacks. Each currency has a dimension of its own, since no rate of exchange is known."""
UNIT_MEANINGS = {
    "°": ("degree", "degC", "degF"),
    "degree": ("degree", "degC", "degF", "kelvin"),
    "C": ("coulomb", "degC"),
    "F": ("farad", "degF"),
    "pound": ("pound", "sterling"),
    "cent": ("dollar_cent", "euro_cent"),
    "ton": ("ton", "tonne"),
    "oz": ("ounce", "fluid_ounce"),
    "ounce": ("ounce", "fluid_ounce"),
    "kilo": ("kilogram",),
    "KB": ("kilobyte",),
    "kmh": ("kph",),
}
"""Units that pint does not know by this name, or whose meaning depends on the unit that they are compared with."""
SPELLINGS = (
    (r"(?i)^(?:degrees? |° ?)(?:C|celsius|centigrade)\b", "degC"),
    (r"(?i)^(?:degrees? |° ?)(?:F|fahrenheit)\b", "degF"),
    (r"(?i)^(?:degrees? |° ?)(?:K|kelvin)\b", "kelvin"),
    (r"(?i)^(?:%|per ?cent\b|percentage points?\b).*", "percent"),
    (r"(?i)^[ap]m$", lambda time_of_day: time_of_day[0].lower()),
    (r"(?i)\b(kg|km|cm|mm|ml|mg)s\b", r"\1"),
    (r"^US (?=dollar)", ""),
    (r"^bucks?\b", "dollars"),
    (r"^(dollars?|euros?|cents?|pence|yen|rupees?)\b.*", r"\1"),
    (r"^(metric|light|nautical|fluid|electron)[ -](?=[a-z])", r"\1_"),
    (r"\b(?:square|sq) (\w+)", r"\1^2"),
    (r"\bcubic (\w+)", r"\1^3"),
    (r" squared\b|²", "^2"),
    (r" cubed\b|³", "^3"),
    (r"[{}()]", ""),
    (r" per | an? (?=hour|minute|second)", "/"),
)
"""From the ways in which people write units to one way, as "metres per second squared" to "metres/second^2"."""
FACTOR = rule(
    r"\s* (?P<operator>[/·*-]?) \s* (?P<word>[^\W\d]+|°[CF]?) (?:\^(?P<exponent>-?\d))?",
    method="match",
    matches=["kg", " m^2", "/s^2", "·K"],
    ignores=["2 kg"],
)
"""One factor of a compound unit such as "kg m^2/s^2"."""
PLURAL_NOUN = rule(r"(?!units$) [a-z]{3,}s", method="fullmatch", matches=["apples"], ignores=["units", "ms", "total"])
"""The name of something that is counted, which no unit of measure can stand for."""
MAX_SYMBOL_CHARACTERS = 3
CONVERSION_DIGITS = 12
"""Conversion factors are floats, so without rounding 5000 g may come out a hair away from 5 kg."""
ENGLISH_WORDS = {"a", "am", "are", "as", "at", "each", "in", "of", "count", "counts", "point", "points", "unit"}
"""pint takes most of these for units, but after a unit they are ordinary words, as in "5 kg in all"."""


@dataclass(frozen=True)
class Quantity:
    """A number as an answer or a key gives it."""

    value: float
    """The number."""
    unit: str = ""
    """The words or signs that go with it. They may name a thing that is counted, such as "apples"."""

    @property
    def is_percentage(self) -> bool:
        """Whether its unit is "%", or words that mean the same."""
        return _standard_spelling(self.unit) == "percent"


def convert(quantity: Quantity, unit: str) -> float | None:
    """Return the value of a quantity in another unit, or None if the two measure different things.

    If either unit is empty, the value is returned unchanged. So is a count, such as 5 apples, unless `unit` names a
    different thing, such as "oranges".
    """
    source = _standard_spelling(quantity.unit)
    target = _standard_spelling(unit)
    if not source or not target or source == target:
        return quantity.value

    source_units = _possible_units(source)
    target_units = _possible_units(target)
    if not source_units and not target_units:
        return None if count_different_things(source, target, is_one=quantity.value == 1) else quantity.value
    if not source_units or not target_units:
        # Only one is a unit of measure. The other may be words that go on with the sentence.
        other_words = target if source_units else source
        return None if PLURAL_NOUN.fullmatch(other_words) else quantity.value
    if any(source_unit in target_units for source_unit in source_units):
        return quantity.value
    return _convert_with_pint(quantity.value, source_units, target_units)


def is_unit_of_measure(unit: str) -> bool:
    """Return whether the words after a number are a unit or a currency that we know, and not a thing counted."""
    return bool(_possible_units(_standard_spelling(unit)))


def _convert_with_pint(value: float, source_units: list[Any], target_units: list[Any]) -> float | None:
    """Return the conversion for the first pair of units that measure the same thing, if any do."""
    from pint import PintError

    for source_unit in source_units:
        for target_unit in target_units:
            try:
                converted = _registry().Quantity(value, source_unit).to(target_unit).magnitude
            except (PintError, ArithmeticError, AssertionError):  # pint asserts on units such as dB/m.
                continue
            return float(f"{converted:.{CONVERSION_DIGITS}g}")
    return None


@lru_cache(maxsize=4096)
def _standard_spelling(unit: str) -> str:
    for pattern, replacement in SPELLINGS:
        unit = re.sub(pattern, replacement, unit)
    return unit.strip()


@lru_cache(maxsize=4096)
def _possible_units(unit: str) -> list[Any]:
    """Return the pint units that a text may begin with, the likeliest first."""
    registry = _registry()
    singular_first_word = unit.partition(" ")[0].lower().removesuffix("s")
    meanings = UNIT_MEANINGS.get(unit) or UNIT_MEANINGS.get(singular_first_word)
    if meanings:
        return [registry.Unit(name) for name in meanings]

    # pint would evaluate the text as an expression, so it is given only names that it knows and small powers.
    powers: list[str] = []
    sign = 1
    position = 0
    while factor := FACTOR.match(unit, position):
        operator, word, exponent = factor.groups()
        position = factor.end()
        # "24 in" is in inches, but "24 in all" and "5 kg in" are not.
        is_only_word = not powers and position == len(unit)
        is_english = word in ENGLISH_WORDS and not operator and not exponent and not is_only_word
        name = None if is_english else _unit_name(word)
        if name is None:
            break
        if operator == "/":
            sign = -1
        powers.append(f"{name} ** {sign * int(exponent or 1)}")
    return [registry.parse_units(" * ".join(powers))] if powers else []


def _unit_name(word: str) -> str | None:
    """Return pint's name for a word. It is tried as written, since mW and MW differ, and then in lower case."""
    word = word.replace("°", "deg")
    spellings = [word, word.lower()] if len(word) > 1 else [word]
    for spelling in spellings:
        is_plural_word = len(spelling) > MAX_SYMBOL_CHARACTERS and spelling.islower() and spelling.endswith("s")
        for prefix, name, _ in sorted(_registry().parse_unit_name(spelling)):
            # pint also finds a centi-atmosphere in "cats" and a pico-inch in "pins".
            has_abbreviated_prefix = not spelling.startswith(prefix)
            is_false_match = has_abbreviated_prefix and (is_plural_word or name.startswith("degree"))
            if not is_false_match:
                return prefix + name
    return None


@cache
def _registry() -> "UnitRegistry[Any]":
    from pint import UnitRegistry

    registry: UnitRegistry[Any] = UnitRegistry(on_redefinition="ignore")
    for definition in EXTRA_UNITS:
        registry.define(definition)
    return registry
