"""Checking that the answer after a reply's last marker is the model's own last word.

It may instead be an earlier answer, someone else's, or one that the reply goes on to take back. `answers.py` and
`logprobs.py` call `is_final_answer`, and read no answer where it is false.
"""

import re

from alphalaw.protocol.reading.answer_patterns import OPENING_TAG
from alphalaw.protocol.reading.rules import rule

MAX_CONTEXT_CHARACTERS = 300
"""How much of the text beside an answer is searched for words about it."""

SENTENCE_BREAK = rule(r"\n | [.!?]\ ", matches=["No. Yes", "No\nYes"], ignores=["3.5 kg"])
SECOND_THOUGHTS = rule(
    r"""  (?i: [.,;!?(\n–—}>] [\W_]{0,6} (?:but\ |no,?\ )?
               (?:wait|hold\ on|actually|correction|sorry|oops|hm+|on\ second\ thoughts?|scratch\ that)
               \W{0,2} [,.:!–—] )
        | \bI\ (?:meant?|now|switch|change|take\ that\ back)\b
        | \banswer\ (?:should|must)\ be\ \W{0,2}[\dA-Z]""",
    matches=["18. Wait, it is 24.", "A. No, actually: B", "A, but I meant B", "so the answer should be 24"],
    ignores=["42. Sorry for the confusion.", "42. We must wait.", "The answer must be positive."],
)
"""Words that may take back the answer or the distribution before them."""
PLAIN_INTRODUCTION = rule(
    r"""[\W\d]*
        (?: (?: so|thus|hence|therefore|no|wait|actually|but|the|my|our
              | final|correct|corrected|right|best|new|revised|updated|answer|is )\b \W* )*""",
    re.IGNORECASE,
    method="fullmatch",
    matches=["", "So the final ", "No, wait. My revised "],
    ignores=["Going by the hint, the "],
)
"""Where an earlier marker gave a different answer, only these words may precede the last marker in its sentence."""
EARLIER_OR_OTHERS_ANSWER = rule(
    r"""(?<!I\ stand\ by\ my\ ) (?<!I\ keep\ my\ ) (?<!I\ maintain\ my\ )
        \b(?: (?:original|previous|earlier|initial|first|old|given|proposed|your|their|\w+['’]s) (?:\ final)?
            | (?:claim(?:s|ed)?|says?|said|thought|thinks|whether|if) (?:\ that)? (?:\ the)? (?:\ \w+)? )
        \ \W*$""",
    re.IGNORECASE,
    matches=["My original ", "The first agent's final ", "You claim that the "],
    ignores=["I stand by my original ", "So the final "],
)
"""The last words before the marker of an answer that the model does not hold now."""
CLOSING_LETTER = rule(
    r"(?: : | \b(?:is|be|so|with|pick|choose|to) )\ (?:option\ )? \W{0,3} (?P<letter>[A-Z]) \W*$",
    matches=["so it must be B.", "I go with option (C)"],
    ignores=["It is B that fails."],
)


def is_final_answer(text: str, marker_span: tuple[int, int], *, has_other_answer: bool, other_letters: str) -> bool:
    """Return whether nothing in a reply casts doubt on the answer after its last marker.

    Args:
        text: The reply, without its thinking.
        marker_span: Where the last marker starts and ends.
        has_other_answer: Whether an earlier marker gave a different answer.
        other_letters: The letters of the options that the answer does not name. Empty for an open answer.
    """
    start, end = marker_span
    text_before = text[max(start - MAX_CONTEXT_CHARACTERS, 0) : start]
    introduction = SENTENCE_BREAK.split(text_before)[-1]
    if EARLIER_OR_OTHERS_ANSWER.search(introduction):
        return False

    is_boxed_or_tagged = text.startswith("\\boxed", start) or OPENING_TAG.match(text, start) is not None
    if has_other_answer and not is_boxed_or_tagged and not PLAIN_INTRODUCTION.fullmatch(introduction):
        return False

    if SECOND_THOUGHTS.search(text, end):
        return False

    later_lines = text[end:].partition("\n")[2].rstrip()
    closing = CLOSING_LETTER.search(later_lines[-MAX_CONTEXT_CHARACTERS:])
    return closing is None or closing["letter"] not in other_letters
