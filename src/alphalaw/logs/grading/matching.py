"""Comparing a logged answer with a key, which may be a letter, a yes or no, or an open answer.

`scores` uses this to grade, and `reading/` to tell which column holds the key.
"""

import re

from alphalaw.datasets.answer_text import normalise_answer
from alphalaw.protocol.grading.comparison import distance_from_key

LETTER_KEY = re.compile(r"\(?([A-Za-z])[).]{0,2}|\(?([A-J])\) \S.*", re.DOTALL)
"""Matches "B", "(b)" and "B) argon"."""
YES_OR_NO = re.compile(r"\W*(yes|no|true|false)(?:\W*$|[*_]*[,.!:;–—])", re.IGNORECASE)


def key_letter(key: str) -> str | None:
    """Return "B" for a key such as "(b)", or None if the key is not an option's letter.

    Lower-case letters after d give None, because they are more often variables or constants.
    """
    match = LETTER_KEY.fullmatch(normalise_answer(key))
    letter = (match[1] or match[2]) if match else ""
    return letter.upper() if letter.isupper() or letter in ("a", "b", "c", "d") else None


def same_answer(answer: str, key: str) -> bool:
    """Return whether an answer that has been read matches a key."""
    letter = key_letter(key)
    if letter:
        return key_letter(answer) == letter
    if truth_of(key) is not None and truth_of(answer) is not None:
        return truth_of(key) == truth_of(answer)
    # The distance is None unless the answer is close enough to the key to count as right.
    return distance_from_key(answer, key, "plain") is not None


def truth_of(answer: str) -> bool | None:
    """Return what an answer means if it is yes, no, true or false."""
    word = YES_OR_NO.fullmatch(answer)
    return word[1].lower() in ("yes", "true") if word else None


def is_closed_answer(answer: str) -> bool:
    """Return whether an answer is a letter, a number, yes or no.

    Two such answers that do not match really disagree, whereas two phrases may say the same thing in other words.
    """
    return bool(key_letter(answer) or re.fullmatch(r"(?i)[-+]?[\d.,/]+|yes|no|true|false", answer))
