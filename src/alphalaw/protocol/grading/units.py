"""Converting a number from the unit that an answer gives to the unit of its key.

pint takes about a second to load, so it is loaded only when two different units meet.
"""

import re
from dataclasses import dataclass
from functools import cache, lru_cache
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from pint import UnitRegistry

CURRENCIES = {"$": "dollar", "€": "euro", "£": "sterling", "¥": "yen", "₹": "rupee"}
DEFINITIONS = (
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
"""Each currency has a dimension of its own, since no rate of exchange is known."""
MEANINGS = {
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
"""Units that pint does not know by this name, or whose meaning depends on the unit that they meet."""
REWRITES = (
    (r"(?i)^(?:degrees? |° ?)(?:C|celsius|centigrade)\b", "degC"),
    (r"(?i)^(?:degrees? |° ?)(?:F|fahrenheit)\b", "degF"),
    (r"(?i)^(?:degrees? |° ?)(?:K|kelvin)\b", "kelvin"),
    (r"(?i)^(?:%|per ?cent\b|percentage points?\b).*", "percent"),
    (r"(?i)^[ap]m$", lambda time_of_day: time_of_day[0].lower()),
    (r"(?i)\b(kg|km|cm|mm|ml|mg)s\b", r"\1"),
    (r"^US (?=dollar)", ""),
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
FACTOR = re.compile(r"\s*([/·*-]?)\s*([^\W\d]+|°[CF]?)(?:\^(-?\d))?")
ENGLISH_WORDS = {"a", "am", "are", "as", "at", "each", "in", "of", "count", "counts", "point", "points", "unit"}
"""pint takes most of these for units, but after a unit they go on with the sentence: "5 kg in all"."""


@dataclass(frozen=True)
class Quantity:
    """A number as an answer or a key gives it."""

    value: float
    unit: str = ""
    """The words or signs that go with it. They may name a thing that is counted, such as "apples"."""

    @property
    def is_percentage(self) -> bool:
        return _rewritten(self.unit) == "percent"


def convert(quantity: Quantity, unit: str) -> float | None:
    """Return the value of a quantity in another unit, or None if the two measure different things.

    A bare number is taken to be in the other's unit. So is a count, since "5 ways" and "5 orders" are one answer.
    """
    source, target = _rewritten(quantity.unit), _rewritten(unit)
    if not source or not target or source == target:
        return quantity.value

    sources, targets = _meanings(source), _meanings(target)
    if not sources or not targets:
        is_count_against_measure = (sources or targets) and _is_count(target if sources else source)
        return None if is_count_against_measure else quantity.value
    if any(meaning in targets for meaning in sources):
        return quantity.value

    from pint import PintError

    for source_unit in sources:
        for target_unit in targets:
            try:
                converted = _registry().Quantity(quantity.value, source_unit).to(target_unit).magnitude
            except (PintError, ArithmeticError, AssertionError):  # pint asserts on units such as dB/m.
                continue
            # Conversion factors are floats, so 5000 g may come out a hair away from 5 kg.
            return float(f"{converted:.12g}")
    return None


@lru_cache(maxsize=4096)
def _rewritten(unit: str) -> str:
    for pattern, replacement in REWRITES:
        unit = re.sub(pattern, replacement, unit)
    return unit.strip()


def _is_count(words: str) -> bool:
    """Return whether these words are a plural such as "apples", which no unit of measure can stand for."""
    return re.fullmatch(r"[a-z]{3,}s", words) is not None and words != "units"


@lru_cache(maxsize=4096)
def _meanings(unit: str) -> list[Any]:
    """Return the pint units that a text may begin with, the likeliest first."""
    registry = _registry()
    if meanings := MEANINGS.get(unit) or MEANINGS.get(unit.partition(" ")[0].lower().removesuffix("s")):
        return [registry.Unit(name) for name in meanings]

    # pint would evaluate the text as an expression, so it is given only names that it knows and small powers.
    powers: list[str] = []
    sign = 1
    position = 0
    while factor := FACTOR.match(unit, position):
        operator, word, exponent = factor.groups()
        position = factor.end()
        is_last_word = position == len(unit)
        is_english = word in ENGLISH_WORDS and not operator and not exponent and bool(powers or not is_last_word)
        name = None if is_english else _unit_name(word)
        if name is None:
            break
        if operator == "/":
            sign = -1
        powers.append(f"{name} ** {sign * int(exponent or 1)}")
    return [registry.parse_units(" * ".join(powers))] if powers else []


def _unit_name(word: str) -> str | None:
    """Return pint's name for a word. Case counts where it can, as in mW and MW, and is otherwise forgiven."""
    word = word.replace("°", "deg")
    for spelling in (word, word.lower()) if len(word) > 1 else (word,):
        for prefix, name, _ in sorted(_registry().parse_unit_name(spelling)):
            # pint also finds a centi-atmosphere in "cats" and a pico-inch in "pins".
            is_plural_word = len(spelling) > 3 and spelling.islower() and spelling.endswith("s")
            if not prefix or spelling.startswith(prefix) or (not is_plural_word and not name.startswith("degree")):
                return prefix + name
    return None


@cache
def _registry() -> "UnitRegistry[Any]":
    from pint import UnitRegistry

    registry: UnitRegistry[Any] = UnitRegistry(on_redefinition="ignore")
    for definition in DEFINITIONS:
        registry.define(definition)
    return registry
