"""Finding the sets of letter-and-number pairs in a text: JSON objects, valid or not, and lists."""

import re
from dataclasses import dataclass, field

from alphalaw.study.belief import SUM_TOLERANCE

MAX_PAIRS = 600
"""A reply with more has run away, and is not read."""
_DECIMAL = r"-?(?:\d{1,20}(?:\.\d{0,30})?|\.\d{1,30})(?:[eE][-+]?\d{1,3})?"
_ROUGHLY = r"(?:[~≈] ?|(?:about|roughly|approximately|around) )?"
_NUMBER = rf"{_ROUGHLY}({_DECIMAL})(?: ?/ ?([1-9]\d{{0,5}}))? ?(?:\\(?=%))?(%?)"
_OBJECT_VALUE = rf"""\s{{0,20}}:\s{{0,20}}["']?{_NUMBER}["']?(?=[ \t]{{0,80}}(?:,(?!\d)|[}}\r\n#]|/[/*]|$))"""
_QUOTED_KEY = r"""(?<!\\)["'](?i:option[ _])?\(?([A-Za-z])(?:[.):][^"\n]{0,300})?["']"""
_BARE_KEY = r"[{,]\s{0,80}([A-Z])"
_P_OF = r"(?i:p|pr|prob|probability)\((?i:option )?"
_EQUALS = r"(?:[:=|≈≃~]|\\approx|(?<= )[-–—](?= )|(?<=\) )is(?= ))"
_LIST_KEY = rf"""(?x:
    (?: (?: ^[-*+•|>\ \t]{{0,10}}(?:\d{{1,2}}[.)]\ )? | (?<=[,;:]\ )(?:and\ )? | (?<=[\d%]\ and\ ) )
        [*`]{{0,2}}(?i:option\ )?\(?                        # A letter begins a line or an item,
      | (?<!\w)(?-x:{_P_OF}) )                              # but P(A) may stand anywhere.
    ([A-Z])
    (?: [.)][*`]{{0,2}}\ (?:(?!\([A-Z]\)\ [i~≃\\])[^:|=≈\n]){{1,200}}?    # B. its text, but no second P(B)
      | [*`]{{0,2}}\ \([^()\n]{{1,200}}\)                   # B (its text)
      | (?:\ ?\|\ ?(?:E|[a-z][a-z\ ]{{1,30}}))?\) )?        # P(B | evidence)
    [*`\ ]{{0,3}}(?-x:{_EQUALS}) )"""
_NEXT_KEY = rf"(?:[,;] (?:and )?| and | (?={_P_OF}))[*`$]{{0,2}}(?:{_P_OF}|(?i:option )?\(?)[A-Z]\b"
# Only the next pair or a remark with no number may follow, or `A: 0.6 -> 0.2` would be read as 0.6.
_LIST_END = rf"(?=[*`$]{{0,2}}(?:{_NEXT_KEY}|(?:[^\w\n][^\d\n]{{0,500}})?$))"
QUOTED_PAIR = re.compile(_QUOTED_KEY + _OBJECT_VALUE)
BARE_PAIR = re.compile(_BARE_KEY + _OBJECT_VALUE)
LIST_PAIR = re.compile(rf"{_LIST_KEY}[*` ]{{0,5}}{_NUMBER}{_LIST_END}", re.MULTILINE)
KEYS = (re.compile(_QUOTED_KEY + r"\s{0,20}:"), re.compile(_BARE_KEY + " ?:"), re.compile(_LIST_KEY, re.MULTILINE))


@dataclass
class Distribution:
    """Pairs that belong together. They need not name every letter, or sum to 1."""

    start: int
    end: int
    is_object: bool
    values: dict[str, float] = field(default_factory=dict)
    has_percent_signs: bool = False


def find_distributions(text: str) -> list[Distribution]:
    found: list[Distribution] = []
    for pair in _pairs(text):
        letter, number, denominator, percent = pair.groups()
        is_object = pair.re is not LIST_PAIR
        if not found or _begins_another(found[-1], letter.upper(), is_object, text[found[-1].end : pair.start(1)]):
            found.append(Distribution(pair.start(), pair.end(), is_object))
        found[-1].values[letter.upper()] = float(number) / float(denominator or 1) / (100 if percent else 1)
        found[-1].has_percent_signs |= bool(percent)
        found[-1].end = pair.end()
    return found


def letters_without_number(text: str) -> set[str]:
    """Those that stand as a key before something that cannot be read, such as `"C": "tiny"`."""
    read = {pair.start(1) for pair in _pairs(text)}
    return {key[1].upper() for pattern in KEYS for key in pattern.finditer(text) if key.start(1) not in read}


def _pairs(text: str) -> list[re.Match[str]]:
    """In order. Bare keys count only inside braces and outside strings, and lists only outside braces."""
    matches = [match for pattern in (QUOTED_PAIR, BARE_PAIR, LIST_PAIR) for match in pattern.finditer(text)]
    if len(matches) > MAX_PAIRS:
        return []
    pairs, depth, counted_to = [], 0, 0
    for match in sorted(matches, key=lambda match: match.start(1)):
        between, counted_to = text[counted_to : match.start(1)], match.start(1)
        depth += between.count("{") - between.count("}")
        is_in_string = text.count('"', text.rfind("{", 0, counted_to), counted_to) % 2
        if match.re is QUOTED_PAIR or (depth > 0 and not is_in_string if match.re is BARE_PAIR else depth <= 0):
            pairs.append(match)
    return pairs


def _begins_another(last: Distribution, letter: str, is_object: bool, between: str) -> bool:
    is_whole = abs(sum(last.values.values()) - 1) <= SUM_TOLERANCE
    has_words_between = re.search(r"\}.*[A-Za-z]{2}.*\{", between[:1000], re.DOTALL) is not None
    return letter in last.values or is_object != last.is_object or (is_object and is_whole and has_words_between)
