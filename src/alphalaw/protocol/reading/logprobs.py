"""Reading a distribution from the letters' token probabilities, at the position where the answer stands."""

import math
import re
from bisect import bisect_right
from itertools import accumulate
from string import ascii_uppercase as LETTERS
from typing import NamedTuple

from alphalaw.protocol.reading.answer_patterns import ANSWER_MARKER, AS_A_LETTER, is_settled
from alphalaw.protocol.reading.refusals import is_refusal
from alphalaw.protocol.reading.thinking import without_thinking
from alphalaw.protocol.replies import MAX_CHARACTERS, Choice, Position
from alphalaw.study.belief import SUM_TOLERANCE, Belief

MIN_LETTER_MASS = 0.5
LOW_MASS = "letter mass below 0.5"
LETTER_TOKEN = re.compile(r"""[\s▁Ġ*("']*([A-Z])[.):*"'\s]*""")
_LEAD_IN = r"[\W_]*(?i:(?:the )?(?:correct |final )?(?:answer|option|choice)(?: is)?[\W_]*)?"
LEAD_IN = re.compile(_LEAD_IN)
FIRST_LETTER = re.compile(rf"{_LEAD_IN}([A-Z]){AS_A_LETTER}")
OPTION_BY_OPTION = re.compile(r"(?s)\W*(?:Option )?A\b[^\w\n]*\w.*?(?:\n\W{0,4}|[Oo]ption )B\b")
MARKED_LETTER = re.compile(rf"[\W_]{{0,20}}(?:boxed\{{|text\{{|\\)*(?i:option |choice )?\(?([A-Z]){AS_A_LETTER}")
SPACE_MARKS = str.maketrans("▁ĠĊ", "  \n")


class GivenLetter(NamedTuple):
    letter: str
    offset: int
    marker: tuple[int, int]
    """Where the words that mark it as the answer start and end."""


def read_logprobs(choice: Choice, k: int) -> Belief:
    positions = choice.positions()
    has_only_thinking = choice.has_separate_thinking and not choice.text.strip()
    if has_only_thinking or not any(position.alternatives for position in positions):
        return Belief(fault="truncated" if choice.is_truncated else "unparsable" if choice.text.strip() else "empty")
    tokens = [position.token.translate(SPACE_MARKS) for position in positions]
    text, ends = _reply_text(choice, "".join(tokens)), list(accumulate(map(len, tokens)))
    if not text.strip() and len(positions) > 1:
        return Belief(fault="truncated" if choice.is_truncated else "unparsable")
    opening = _in_opening(positions[bisect_right(ends[:-1], len(text) - len(text.lstrip(" "))) :], k)
    likeliest = LETTERS[opening.probabilities.index(max(opening.probabilities))] if opening.probabilities else None
    # These two letters are also words, with which a model that writes sentences may have been about to begin.
    may_be_word = likeliest in ("A", "I") and len(positions) > 1
    given = _given_letters(text, k)
    letters = {each.letter for each in given}
    if given and not is_settled(text, given[-1].marker, len(letters) > 1, LETTERS[:k].replace(given[-1].letter, "")):
        return Belief(fault="unparsable")
    # At a repetition the letter is no longer open, so it is read where it is first given.
    offset = next((each.offset for each in given if each.letter == given[-1].letter), None)
    if offset is None or offset >= ends[-1]:
        fault = "refused" if is_refusal(text) else "unparsable" if may_be_word else None
        return Belief(fault=fault) if fault else opening
    is_in_doubt = may_be_word and likeliest != text[offset] and "the " in text[:offset].lower()
    if likeliest and LEAD_IN.fullmatch(text[:offset]) and not is_in_doubt:
        return opening
    return _letters_at(positions[bisect_right(ends, offset)], k)


def _reply_text(choice: Choice, generated: str) -> str:
    """The text that the tokens spell, with spaces in place of thinking and of special tokens."""
    if len(generated) > MAX_CHARACTERS:
        return ""
    text = without_thinking(generated)
    shown = without_thinking(choice.text).strip()
    if shown.startswith(text.strip()) and text.strip():
        # Some servers list only the first tokens.
        return text[: len(text) - len(text.lstrip())] + shown
    if shown and text.rstrip().endswith(shown):
        # A server that sets the thinking apart may still list its tokens, without the mark that ends it.
        return shown.rjust(len(text.rstrip()))
    return "" if choice.has_separate_thinking and shown not in text else text


def _given_letters(text: str, k: int) -> list[GivenLetter]:
    """The letter that opens the reply, and those that follow a marker."""
    start = len(text) - len(text.lstrip())
    found = [(start, start, None if OPTION_BY_OPTION.match(text, start) else FIRST_LETTER.match(text, start))]
    found += [(*marker.span(), MARKED_LETTER.match(text, marker.end())) for marker in ANSWER_MARKER.finditer(text)]
    return [
        GivenLetter(match[1], match.start(1), (start, end))
        for start, end, match in found
        if match and match[1] in LETTERS[:k]
    ]


def _in_opening(positions: list[Position], k: int) -> Belief:
    """The belief before any letter was drawn. Sampling may draw 'Option' or 'The' where a letter was likelier."""
    before, most = "", 0.0
    for position in positions[:20]:
        drawn = LETTER_TOKEN.fullmatch(position.token[:40])
        if not LEAD_IN.fullmatch(before) or (drawn and drawn[1] in LETTERS[:k]):
            break
        belief = _letters_at(position, k)
        if belief.fault != LOW_MASS:
            return belief
        before, most = before + position.token[:40], max(most, belief.mass or 0)
    return Belief(mass=most, fault=LOW_MASS)


def _letters_at(position: Position, k: int) -> Belief:
    if any(not value <= 1e-3 for _, value in position.alternatives):
        return Belief(fault="unparsable")
    listed = [(token, math.exp(value)) for token, value in position.alternatives]
    weights = [0.0] * k
    for token, chance in listed:
        if (match := LETTER_TOKEN.fullmatch(token[:40])) and (index := LETTERS.index(match[1])) < k:
            weights[index] += chance
    mass = math.fsum(weights)
    if mass > 1 + SUM_TOLERANCE:
        return Belief(mass=mass, fault="bad sum")
    if mass < MIN_LETTER_MASS:
        return Belief(mass=mass, fault=LOW_MASS)
    smallest = min(chance for _, chance in listed if chance > 0)
    return Belief([weight / mass for weight in weights], mass, smallest / mass if 0 in weights else None)
