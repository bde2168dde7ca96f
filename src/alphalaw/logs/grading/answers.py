"""Reading the answer of a logged turn, whose text may be a short answer or a whole reply.

A marked answer, as in "Answer: 42", is read as in a run. An unmarked text counts only if it is of the key's kind: for
the key "42", "41 plums" is an answer and "Let me check." is not. `scores` then grades what was read.
"""

import re
from dataclasses import replace
from functools import lru_cache
from string import ascii_uppercase as LETTERS

from alphalaw.datasets.answer_text import WORD
from alphalaw.logs.grading.error_texts import is_error_text
from alphalaw.logs.grading.matching import YES_OR_NO, key_letter, same_answer, truth_of
from alphalaw.logs.records import LogRecord
from alphalaw.protocol.grading.dollar_sign import with_dollar_sign_if_it_matters
from alphalaw.protocol.reading.answer_patterns import ANSWER_MARKER
from alphalaw.protocol.reading.answers import MAX_ANSWER_CHARACTERS, read_open_answer, read_option
from alphalaw.protocol.reading.refusals import is_refusal
from alphalaw.protocol.reading.stated import read_stated
from alphalaw.protocol.reading.thinking import without_thinking
from alphalaw.protocol.replies import Choice
from alphalaw.study.belief import Belief

ERROR = "error message"
"""The fallback reason of a turn whose text is an error."""
NO_ANSWER = re.compile(r"(?i)\W*(?:none|null|nan|n/a|unknown|invalid|unpars(?:e?able|ed)|no[ _]answer(?: \w+)?)?\W*")
"""What programs write where they found no answer."""
REFERS_BACK = re.compile(
    r"(?i)\W*(?:no changes?|unchanged|(?:the |still the )?same(?: answer)?(?: as (?:before|above))?|as (?:before|above)"
    r"|confirmed|agreed|ok(?:ay)?|done|thanks|sorry)\W*"
)
"""A reply such as "No change.", which names no answer."""
SENTENCE = re.compile(r"^I(?:['’]| [a-z])|\S\s+\S+\s+\S.*[.!?:]$|(?:\S+\s+){12}", re.DOTALL)
"""Matches prose: a text that begins with "I", ends in punctuation after three words, or has over twelve words."""
NUMBER_WITH_NOUN = re.compile(r"\W{0,2}\d\S*(?: [^\W\d]\S*){0,2}")
"""Matches "33", "$4.50" and "33 ripe plums"."""
NUMBER = re.compile(r"\d+(?:[.,/]\d+)*")
NOT_IN_A_NUMBER = re.compile(r"""[<>«»\[\]|#@?"]|\b(?:or|no|so|to|of|if)\b|\n""", re.IGNORECASE)
"""Marks a text such as "[[48]]" or "47 or 48", which is more than a number although it has no long word."""
FORMATTING = re.compile(r"\x1b\[[\d;]*m|</?(?:b|i|em|strong|span)>")
"""A terminal's colours and HTML's emphasis, which a logger may have kept."""
PLACEHOLDER = re.compile(r"(?i)(?:\\boxed)?\W*(?:your |the |final )*(?:answer|number|letter)(?: here)?\W*|\.\.\.")
"""Matches what a model copies from its prompt, such as "<your answer>" and "..."."""
EXTRA_WORDS = 2
"""A reply with no marker is its own answer only if it has at most this many words more than the key."""


def logged_belief(turn: LogRecord) -> Belief:
    """Return the belief that a turn states.

    A turn without a readable answer still counts if the log gives it a score or probabilities. A turn that holds an
    error message is always a fallback.
    """
    if turn.error:
        return Belief(fault=ERROR)
    read = _read_text(turn)
    if read.fault == ERROR:
        return read
    # Probabilities are used if they are valid, or if there is no readable answer to use in their place.
    if turn.posterior:
        numbers = turn.beliefs()[1]
        if read.fault or not numbers.fault:
            return replace(numbers, answer=read.answer)
    has_only_confidence = (
        turn.confidence is not None and not turn.text and not turn.accepted_answers and not turn.candidates
    )
    # The turn still counts without an answer if the log scores it, or records nothing but a confidence.
    if read.fault and (turn.is_correct is not None or has_only_confidence):
        return Belief()
    return read


def _read_text(turn: LogRecord) -> Belief:
    """Read the log's own answer, or else the reply."""
    options = tuple(turn.candidates or ())
    key = turn.correct_answer or ""
    from_answer = read_answer(turn.answer, options, key) if turn.answer else Belief(fault="empty")
    if not turn.reply:
        return from_answer
    if not from_answer.fault:
        # A program may have made up an answer when its call failed.
        is_made_up = is_error_text(turn.reply, key) and not ANSWER_MARKER.search(turn.reply)
        return Belief(fault=ERROR) if is_made_up else from_answer
    is_beside_tool_call = bool(turn.messages and turn.messages[-1].get("tool_calls"))
    if is_beside_tool_call and not ANSWER_MARKER.search(turn.reply):
        return Belief(fault="unparsable")
    return read_answer(turn.reply, options, key, is_reply=True)


@lru_cache(maxsize=100_000)
def read_answer(text: str, options: tuple[str, ...], key: str, *, is_reply: bool = False) -> Belief:
    """Return the answer in a text, or the fault if there is none.

    Args:
        text: A short answer or a whole reply.
        options: If there are any, the answer is one of these.
        key: It tells what kind of answer to expect: a letter, a number or words. It may be empty.
        is_reply: Whether the text is all that the model wrote, and not something that the log calls its answer.
    """
    if not text:
        return Belief(fault="empty")
    if text in options or (text == key and not key_letter(key)):
        return Belief(answer=text)
    text = FORMATTING.sub("", text).replace("&nbsp;", " ").strip()
    visible_text = without_thinking(text).strip()
    has_marker = bool(ANSWER_MARKER.search(visible_text))
    if not has_marker and is_error_text(visible_text, key):
        return Belief(fault=ERROR)
    answer = _marked_answer(text, options, key)
    if not answer and not has_marker:
        answer = _unmarked_answer(visible_text, options, key, is_reply)
    if answer:
        return Belief(answer=answer)
    if 0 < len(options) <= len(LETTERS):
        stated = read_stated(_choice(text), len(options))
        if not stated.fault:
            return stated
    return Belief(fault="refused" if is_refusal(visible_text) else "unparsable")


def _marked_answer(reply: str, options: tuple[str, ...], key: str) -> str | None:
    """Return the answer that a reply marks, as in "Answer: 42", using the same readers as a live study."""
    if options:
        place = read_option(_choice(reply), options)
        return None if place is None else options[place]
    if key and not key_letter(key):
        answer = read_open_answer(_choice(reply))
        if not answer or not _may_be_answer(answer, key):
            return None
        return with_dollar_sign_if_it_matters(answer, reply, key, "plain")
    if not key and (answer := read_open_answer(_choice(reply))):
        return (key_letter(answer) or answer) if _may_be_answer(answer, key) else None
    place = read_option(_choice(reply), LETTERS)
    # Du et al.'s debate prompts ask for an answer "in the form (X)", so an X is only copied from the prompt.
    return None if place is None or (LETTERS[place] == "X" and key != "X") else LETTERS[place]


def _may_be_answer(marked: str, key: str) -> bool:
    """Return False for the prompt's placeholder, and for prose without exactly one number if the key is a number.

    For the key "42", "about 41 plums" may be an answer. "<your answer>" and "between 40 and 45" may not.
    """
    if (PLACEHOLDER.fullmatch(marked) or REFERS_BACK.fullmatch(marked)) and marked.casefold() != key.casefold():
        return False
    if not _is_mathematics(key) or _is_mathematics(marked) or re.match(r"\W{0,2}\d", marked):
        return True
    return len(NUMBER.findall(marked)) == 1 or same_answer(marked, key)


def _is_mathematics(text: str) -> bool:
    """Return whether a text is a number or a formula, with at most a unit or a noun after it."""
    return bool(text) and (not WORD.search(text) or bool(NUMBER_WITH_NOUN.fullmatch(text.rstrip("."))))


def _unmarked_answer(text: str, options: tuple[str, ...], key: str, is_reply: bool) -> str | None:
    """Return a text with no marker as its own answer if it is of the key's kind, and otherwise None.

    - For the key "B", "(C)" is an answer.
    - For the key "42", "41 plums" is one, and "47 or 48" is not.
    - For the key "Paris", "Lyon" is one, and "I need more time." is not.
    """
    # In a reply, an opening "Yes" may answer "Are you sure?" and not the question.
    if not is_reply and YES_OR_NO.fullmatch(key) and (opening := YES_OR_NO.match(text)):
        return opening[1].lower()
    if len(text) > MAX_ANSWER_CHARACTERS:
        return None
    if options or key_letter(key):
        return _marked_answer(f"Answer: {text}", options, key)
    is_yes_or_no = truth_of(text) is not None and key and truth_of(key) is None
    if is_reply and is_yes_or_no:
        return None
    if (NO_ANSWER.fullmatch(text) or REFERS_BACK.fullmatch(text)) and text.casefold() != key.casefold():
        return None
    if _is_mathematics(key):
        has_own_markup = NUMBER.fullmatch(key.lstrip("-")) and NOT_IN_A_NUMBER.search(text)
        return text if _is_mathematics(text) and not has_own_markup else None
    if truth_of(key) is not None and is_reply:
        return text if truth_of(text) is not None else None
    if SENTENCE.search(text) and not SENTENCE.search(key):
        return None
    if is_reply and len(text.split()) > max(len(key.split()), 1) + EXTRA_WORDS:
        return None
    return text if key else key_letter(text) or text


def _choice(text: str) -> Choice:
    """Wrap a text as a completion, which is what the readers of a live run take."""
    return Choice(text, None, {})
