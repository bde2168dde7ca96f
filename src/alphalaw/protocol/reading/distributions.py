"""Finding the distributions in a text: runs of pairs that each give a letter a number.

A distribution is written in one of two ways. An *object* is JSON, valid or not, such as {"A": 0.7, "B": 0.3}. A *list*
is plain text, such as "A: 70%, B: 30%". This module only finds the distributions. `stated.py` decides which one is the
model's belief.
"""

import re
from dataclasses import dataclass, field

from alphalaw.protocol.reading.rules import rule
from alphalaw.study.belief import SUM_TOLERANCE

MAX_PAIRS = 600
"""A reply with more pairs is repeating itself without end, and is not read."""
MAX_CHARACTERS_BETWEEN_OBJECTS = 1000
"""How much of the text between two objects is searched for words."""

NUMBER = rule(
    r"""(?: [~≈]\ ? | (?:about|roughly|approximately|around)\ )?
        (?P<number> -? (?: \d{1,20}(?:\.\d{0,30})? | \.\d{1,30} ) (?:[eE][-+]?\d{1,3})? )
        (?:\ ?/\ ?(?P<denominator>[1-9]\d{0,5}))?
        \ ? (?:\\(?=%))? (?P<percent_sign>%?)""",
    method="fullmatch",
    matches=["0.7", ".7", "7e-1", "7/10", "70 %", r"70\%", "~70%", "about 70%"],
    ignores=["0,7", "70-80%", "1/0"],
)

# Pairs in an object. The first group of each pattern is the letter.

_QUOTED_LETTER = r"""(?<!\\)["'] (?i:option[ _])? \(?([A-Za-z]) (?:[.):][^"\n]{0,300})? ["']"""
_BARE_LETTER = r"[{,]\s{0,80}([A-Z])"
_OBJECT_VALUE = rf"""
    \s{{0,20}}:\s{{0,20}} ["']?{NUMBER.pattern}["']?
    # Then the next key, the end of the object or of the line, or a comment.
    (?=[ \t]{{0,80}} (?: ,(?!\d) | [}}\r\n#] | /[/*] | $ ))"""
QUOTED_KEY = rule(
    rf"{_QUOTED_LETTER} \s{{0,20}}:",
    matches=['"A":', "'a':", '"Option A":', '"A. cat":', '"(A)" :'],
    ignores=['"Answer":', r"\"A\":"],
)
BARE_KEY = rule(rf"{_BARE_LETTER} \ ?:", matches=["{A:", ", B :"], ignores=["{AB:", "A:"])
QUOTED_PAIR = rule(
    _QUOTED_LETTER + _OBJECT_VALUE,
    matches=['{"A": 0.7}', '{"A": "70%", ', '"A": 0.7 // sure'],
    ignores=['{"A": "high"}', '{"A": 0,7}'],
)
BARE_PAIR = rule(_BARE_LETTER + _OBJECT_VALUE, matches=["{A: 0.7}"], ignores=["{A: 7 cats}"])

# Pairs in a list.

_P_OF = r"(?i:p|pr|prob|probability) \( (?i:option\ )?"
LIST_KEY = rule(
    rf"""(?: (?: ^[-*+•|>\ \t]{{0,10}} (?:\d{{1,2}}[.)]\ )?                  # A letter begins a line,
               | (?<=[,;:]\ )(?:and\ )? | (?<=[\d%]\ and\ ) )               # or an item within a line,
             [*`]{{0,2}} (?i:option\ )? \(?
           | (?<!\w){_P_OF} )                                               # but P(A) may stand anywhere.
         ([A-Z])
         (?: [.)][*`]{{0,2}}\ (?:(?!\([A-Z]\)\ [i~≃\\])[^:|=≈\n]){{1,200}}?   # "B. its text", with no second P(B)
           | [*`]{{0,2}}\ \([^()\n]{{1,200}}\)                              # "B (its text)"
           | (?:\ ?\|\ ?(?:E|[a-z][a-z\ ]{{1,30}}))?\) )?                   # "P(B)" or "P(B | evidence)"
         [*`\ ]{{0,3}}
         (?: [:=|≈≃~] | \\approx | (?<=\ )[-–—](?=\ ) | (?<=\)\ )is(?=\ ) )""",
    re.MULTILINE,
    matches=["A:", "- **A**:", "1. A (cat):", "A. 12 cats:", "| A |", "A - ", "so P(A | evidence) =", "P(A) is "],
    ignores=["Vitamin A:", "P(A) > "],
)
_NEXT_LIST_KEY = rf"""
    (?: [,;]\ (?:and\ )? | \ and\  | \ (?={_P_OF}) ) [*`$]{{0,2}} (?: {_P_OF} | (?i:option\ )?\(? ) [A-Z]\b"""
LIST_PAIR = rule(
    rf"""{LIST_KEY.pattern} [*` ]{{0,5}} {NUMBER.pattern}
         # Then the next pair, or the end of the line after a remark that holds no number.
         (?=[*`$]{{0,2}} (?: {_NEXT_LIST_KEY} | (?:[^\w\n][^\d\n]{{0,500}})?$ ))""",
    re.MULTILINE,
    matches=["A: 0.7", "A: 70% - it purrs", "A: 0.7, B: 0.3", "P(A) ≈ 70% and P(B) ≈ 30%"],
    ignores=["A: 0.6 -> 0.2", "| A | 0.1 | 0.7 |"],
)

WORDS_BETWEEN_OBJECTS = rule(
    r"\} .* [A-Za-z]{2} .* \{", re.DOTALL, matches=['} or rather {"'], ignores=['}, {"', ', "why": "x", "']
)


@dataclass
class Distribution:
    """Pairs that belong together. They need not name every letter, or sum to 1."""

    start: int
    """The offset in the text at which its first pair starts."""
    end: int
    """The offset at which its last pair ends."""
    is_object: bool
    """Whether it is written as an object, rather than as a list."""
    values: dict[str, float] = field(default_factory=dict)
    """The number of each capital letter. A percentage with its sign has been divided by 100."""
    has_percent_signs: bool = False
    """Whether any of its numbers has a percent sign."""


def find_distributions(text: str) -> list[Distribution]:
    """Return the distributions in a text, in order."""
    distributions: list[Distribution] = []
    for pair in _find_pairs(text):
        if not distributions or _starts_new_distribution(pair, distributions[-1], text):
            distributions.append(Distribution(pair.start(), pair.end(), _is_in_object(pair)))
        value = float(pair["number"]) / float(pair["denominator"] or 1)
        current = distributions[-1]
        current.values[_letter_of(pair)] = value / 100 if pair["percent_sign"] else value
        current.has_percent_signs |= bool(pair["percent_sign"])
        current.end = pair.end()
    return distributions


def letters_without_number(text: str) -> set[str]:
    """Return the letters that stand as a key before something that is no number, as in `"C": "tiny"`."""
    offsets_with_number = {_letter_offset(pair) for pair in _find_pairs(text)}
    letters = set()
    for pattern in (QUOTED_KEY, BARE_KEY, LIST_KEY):
        for key in pattern.finditer(text):
            if _letter_offset(key) not in offsets_with_number:
                letters.add(_letter_of(key))
    return letters


def _find_pairs(text: str) -> list[re.Match[str]]:
    """Return the pairs in order.

    `"A": 0.7` counts anywhere. `A: 0.7` counts as an object's pair within braces, unless it is inside a string, and as
    a list's pair outside them. A match's `re` is the pattern that found it.
    """
    matches = [*QUOTED_PAIR.finditer(text), *BARE_PAIR.finditer(text), *LIST_PAIR.finditer(text)]
    if len(matches) > MAX_PAIRS:
        return []

    pairs = []
    open_braces = 0
    previous_offset = 0
    for match in sorted(matches, key=_letter_offset):
        offset = _letter_offset(match)
        open_braces += text.count("{", previous_offset, offset) - text.count("}", previous_offset, offset)
        previous_offset = offset
        if match.re is BARE_PAIR:
            quotes_since_brace = text.count('"', text.rfind("{", 0, offset), offset)
            is_pair = open_braces > 0 and quotes_since_brace % 2 == 0
        else:
            is_pair = match.re is QUOTED_PAIR or open_braces <= 0
        if is_pair:
            pairs.append(match)
    return pairs


def _starts_new_distribution(pair: re.Match[str], previous: Distribution, text: str) -> bool:
    """Return whether a pair cannot be part of the distribution before it."""
    if _letter_of(pair) in previous.values or _is_in_object(pair) != previous.is_object:
        return True
    # One distribution may be spread over several objects, as in [{"A": 0.7}, {"B": 0.3}].
    is_complete = abs(sum(previous.values.values()) - 1) <= SUM_TOLERANCE
    if not (previous.is_object and is_complete):
        return False
    between = text[previous.end : _letter_offset(pair)]
    return WORDS_BETWEEN_OBJECTS.search(between[:MAX_CHARACTERS_BETWEEN_OBJECTS]) is not None


def _is_in_object(pair: re.Match[str]) -> bool:
    return pair.re is not LIST_PAIR


def _letter_of(match: re.Match[str]) -> str:
    return match[1].upper()


def _letter_offset(match: re.Match[str]) -> int:
    return match.start(1)
