"""Reading a logged turn, whose text may be a short answer or a whole reply."""

import re
from dataclasses import replace
from functools import lru_cache
from string import ascii_uppercase as LETTERS

from alphalaw.protocol.answers import MAX_ANSWER, chosen_option, open_answer
from alphalaw.protocol.replies import REFUSAL, Choice
from alphalaw.protocol.settling import MARKER
from alphalaw.protocol.stated import read_stated
from alphalaw.protocol.thinking import without_thinking
from alphalaw.study.belief import Belief
from alphalaw.study.datasets.recorded import Recorded

ERROR = "error message"
"""The fallback reason of a turn whose text is an API's error."""
API_ERROR = re.compile(
    r"^\W*(?:ERROR\W*$|(?i:error\]|error ?:|error code|an error occurred))"
    r"|\b(?:RateLimit|API\w*|InternalServer|ServiceUnavailable|BadRequest|Authentication|InvalidRequest)Error\b"
    r"|(?i:\bAPI[ _](?:call |request )?(?:error|failed)|\brate limit (?:reached|exceeded)|\brequest timed out"
    r"|\bmaximum context length|\b(?:429|50\d)\W+(?:too many|internal server|bad gateway|service unavailable))"
)
LETTER = re.compile(r"\(?([A-Za-z])[).]{0,2}")
SENTENCE = re.compile(r"^I(?:['’]| [a-z])|\S\s+\S+\s+\S.*[.!?:]$|(?:\S+\s+){12}", re.DOTALL)
CLOSING_LETTER = re.compile(r"(?:^|[.:!?\n])[^.()\n]*?(?<!not )(\([A-Z]\))\W*$")
"""A last sentence that ends in its only letter, as Du et al.'s prompts ask."""


def logged_belief(turn: Recorded) -> Belief:
    """An outcome or probabilities can stand without an answer, but not beside an error's text."""
    numbers = turn.beliefs()[1] if turn.posterior else Belief()
    read = read_answer(turn.text, tuple(turn.candidates or ()), turn.correct_answer or "")
    if read.fault:
        return numbers if read.fault != ERROR and (turn.posterior or turn.is_correct is not None) else read
    return replace(numbers, answer=read.answer) if turn.posterior and not numbers.fault else read


def key_letter(key: str) -> str | None:
    """Small letters after d are more often variables or constants."""
    match = LETTER.fullmatch(key)
    return match[1].upper() if match and (match[1].isupper() or match[1] in "abcd") else None


@lru_cache(maxsize=100_000)
def read_answer(text: str, options: tuple[str, ...], key: str) -> Belief:
    """An option's text, a letter where the key is one and the options are not known, or an open answer."""
    if not text:
        return Belief(fault="empty")
    if text in options or (text == key and not key_letter(key)):
        return Belief(answer=text)
    bare = without_thinking(text).strip()
    has_marker = bool(MARKER.search(bare))
    if not has_marker and API_ERROR.search(bare[:150]) and not API_ERROR.search(key):
        return Belief(fault=ERROR)
    is_short = not has_marker and len(bare) <= MAX_ANSWER and bool(SENTENCE.search(key) or not SENTENCE.search(bare))
    if options or key_letter(key):
        answer = _option(text if has_marker else _marked(bare), options or tuple(LETTERS))
        # The prompt's own placeholder is no answer.
        answer = None if answer == "X" != key and not options else answer
    else:
        answer = bare if is_short else open_answer(_choice(text))
        answer = key_letter(answer) or answer if answer and not key else answer
    if answer:
        return Belief(answer=answer)
    if options and len(options) <= len(LETTERS) and not (stated := read_stated(_choice(text), len(options))).fault:
        return stated
    return Belief(fault="refused" if REFUSAL.search(bare) else "unparsable")


def _marked(text: str) -> str:
    closing = CLOSING_LETTER.search(text[-MAX_ANSWER:])
    return f"Answer: {closing[1] if closing else text if len(text) <= MAX_ANSWER else ''}"


def _option(reply: str, options: tuple[str, ...]) -> str | None:
    place = chosen_option(_choice(reply), options)
    return None if place is None else options[place]


def _choice(text: str) -> Choice:
    return Choice(text, None, {})
