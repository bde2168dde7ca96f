"""Deciding whether a problem's options must keep their order.

Options are shuffled before a model sees them. That would change the meaning of one such as "None of the above" or
"A and C", so `reader` marks those problems as ordered.
"""

import re
from collections.abc import Sequence

from alphalaw.datasets.options import are_letters

MAX_CHARACTERS_SEARCHED = 500

# The pieces that the patterns below are built from.
LETTER = r"\(?[A-Ja-j]\)?"
"""An option's letter in either case: A, b or (c)."""
CLEAR_LETTER = r"(?:\([A-Ja-j]\)|[A-J]\b)"
"""An option's letter that is a capital or in parentheses, and so is not the article "a"."""
JOINING_WORD = (
    r"(?i:an?|the|all|both|either|neither|only|options?|choices?|answers?|combination|mix(?:ture)?|of|and|or|nor|but"
    r"|not|also|as|well|plus|except|same|together|with|is|are|correct|incorrect|true|false|right|wrong)\b"
)
"""A word that may stand between the names of options, without adding content of its own."""
NUMERAL = r"\(?\b(?:[1-9]|(?i:i{1,3}|iv|vi{0,3}))\b(?!\.\d)\)?"
"""A number that could be an option's position: 2, (3) or iv, but not 2.5."""

REFERS_TO_OTHER_OPTIONS = re.compile(
    rf"""
    # "None of the above", "all other choices"
    (?i:
        \b(all|none|both|either|neither|any|each|one|two) \s+ (of\s+)? (the\s+)?
        (above|below|preceding|previous|foregoing|(other\s+)?(options|choices|answers))\b
    )

    # "All of these"
    | (?i: ^(all|none|both|either|neither) (\ of)? \ (these|them|those)\b )

    # "Neither"
    | (?i: ^(both|neither) \W*$ )

    # "Same as above"
    | (?i: \b(the|same\ as)\ above \W*$ )

    # "A and C", "only (a), (b)", "A & B are correct"
    | ^(?i:(both|either|neither|only|options?|choices?|answers?)\s+)*
      {LETTER} (\s* (,|,?\s(and|or|nor)\s|&) \s* {LETTER})+
      (?i:\s+(only|above|are\s+\w+))? \W*$

    # "A and B but not C", "a combination of A and B"
    | ^(?=.*(?<!\w){CLEAR_LETTER}.*\s{CLEAR_LETTER})        # Two letters,
      (?=.*[a-z]{{2}})                                      # at least one word,
      (?:(?>{CLEAR_LETTER}|{JOINING_WORD})[\s,;&.]*+)++$    # and no word but joining ones

    # "Same as option B", "all except C"
    | \b(?i:option|choice|answer|same\ as|all\ except|all\ but) \s+ {CLEAR_LETTER} (?![-'’])

    # "Both A and B conduct"
    | ^(?i:both|either|neither) \s+ {CLEAR_LETTER} \s+ (?i:and|n?or) \s+ {CLEAR_LETTER}
    """,
    re.VERBOSE,
)

ONLY_NUMERALS_AND_JOINING_WORDS = re.compile(rf"(?:(?>{NUMERAL}|{JOINING_WORD}|above\b)[\s,;&.]*+)++")
JOINS_SEVERAL = re.compile(r"(?i)\b(?:and|n?or|only|but)\b|&")
"""The word that makes a list of several numerals, as in "2 and 3"."""
SINGLES_OUT_ONE = re.compile(r"(?i)\b(?:only|same as|except)\b")
"""The word that makes a list of one numeral, as in "2 only"."""
ROMAN_NUMERALS = ("i", "ii", "iii", "iv", "v", "vi", "vii", "viii")


def must_keep_order(options: Sequence[str]) -> bool:
    """Return whether the options refer to each other by letter, number or position, or are the letters themselves."""
    if are_letters(options):
        return True
    for option in options:
        if REFERS_TO_OTHER_OPTIONS.search(option[:MAX_CHARACTERS_SEARCHED]) or _refers_by_number(option, options):
            return True
    return False


def _refers_by_number(option: str, options: Sequence[str]) -> bool:
    """Return whether an option such as "2 and 3" means the options at those positions.

    It does not if option 2 or option 3 is itself a list such as "1 only". The numbers are then values, or they name
    statements in the question.
    """
    if not _is_list_of_numerals(option):
        return False
    for numeral in re.findall(NUMERAL, option):
        bare = numeral.strip("()").lower()
        index = int(bare) - 1 if bare.isdigit() else ROMAN_NUMERALS.index(bare)
        if index >= len(options) or _is_list_of_numerals(options[index]):
            return False
    return True


def _is_list_of_numerals(option: str) -> bool:
    """Return True for "2 and 3" or "2 only". A mere word and number, such as "right 2", is no list."""
    if not ONLY_NUMERALS_AND_JOINING_WORDS.fullmatch(option):
        return False
    n_numerals = len(re.findall(NUMERAL, option))
    listing_word = JOINS_SEVERAL if n_numerals > 1 else SINGLES_OUT_ONE
    return n_numerals > 0 and listing_word.search(option) is not None
