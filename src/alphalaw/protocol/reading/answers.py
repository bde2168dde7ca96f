"""Finding the final answer in a solution. Where there is none, or two are left standing, none is guessed."""

import re
from collections.abc import Callable, Sequence
from dataclasses import replace
from string import ascii_uppercase as LETTERS
from typing import TypeVar

from alphalaw.datasets.answer_text import MARKUP, normalise_answer, plain_characters, up_to_closing_brace
from alphalaw.protocol.reading.answer_patterns import ANSWER_MARKER, AS_A_LETTER, CLOSING_TAG, OPENING_TAG, is_settled
from alphalaw.protocol.reading.closing_choice import closing_choice
from alphalaw.protocol.reading.thinking import without_thinking
from alphalaw.protocol.replies import Choice

MAX_ANSWER_CHARACTERS = 200
MAX_BLOCK = 20_000
MAX_MARKERS = 20
MARKER_AND_BLOCK = re.compile(
    f"(?:{ANSWER_MARKER.pattern})"
    r"(?:(?P<fence>`{3,}|~{3,})[\w+#. -]*\r?\n(?P<block>(?s:.*?))(?:^(?P=fence)|(?P<open>\Z)))?",
    ANSWER_MARKER.flags,
)
"""A fenced block is matched with its marker, so that the word 'answer' inside it is not taken for another."""
LETTER = re.compile(rf"(?i:option |choice )?[(\[*_]{{0,2}}([A-Za-z]){AS_A_LETTER}")
LOWER_CASE_END = re.compile(r"[)\].:*_]|$|,? (?:because|since)\b")
DISPLAY_MATHS = re.compile(r"(?:\\\[|\$\$)(.*?)(?:\\\]|\$\$)", re.DOTALL)
CLOSING_VALUE = re.compile(
    r"(?:\((?i:answer) ([A-Z]|[-$]?\d[^()\n]{0,40})\)|^#### (-?\$?[\d,.]*\d))\.?\s*\Z", re.MULTILINE
)
"""The end of a reply such as 'Two dozen in all (answer 24).', or a last line '#### 24' as in GSM8K."""
END_OF_ANSWER = re.compile(r"(?<=\S)\. +(?=[A-Z])|(?:, not|,? instead of|,? rather than| \(not) (?=[-\dA-Z])")
NOT_AN_ANSWER = re.compile(r"^not .* but |:$", re.IGNORECASE)
PASS_OR_FAIL = re.compile(r"(?:it |this |the answer )?(pass|fail)(?:e?[ds])?(?:$| ?[-–—,.;:!(]| because| since)")
BLOCK = re.compile(r"^ *(`{3,}|~{3,})[\w+#. -]*\r?\n(.*?)^ *\1", re.DOTALL | re.MULTILINE)
BARE_NUMBER = r"[-+]?\d[\d.,/]*%?"
FEW_WORDS = 6
T = TypeVar("T")


def read_open_answer(choice: Choice) -> str | None:
    """The first sentence after the last marker, or the whole content of a fenced block there."""

    def read(answer: str, is_block: bool) -> str | None:
        if is_block:
            return answer if len(answer) <= MAX_BLOCK else None
        sentence = END_OF_ANSWER.split(answer)[0]
        return sentence if 0 < len(sentence) <= MAX_ANSWER_CHARACTERS and not NOT_AN_ANSWER.search(sentence) else None

    text = _finished_text(choice)
    if not ANSWER_MARKER.search(text) and (closing := CLOSING_VALUE.search(text)):
        return _tidied(closing[1] or closing[2])
    return _last_if_settled(text, _read_markers(text, read))


def read_long_answer(choice: Choice) -> str | None:
    """For a grader: what follows the last "Answer:" or tag, or else the whole reply; of a fenced block, its content."""
    text = without_thinking(choice.conclusion).strip()
    blocks = [block.span() for block in BLOCK.finditer(text)]
    markers = []
    for marker in MARKER_AND_BLOCK.finditer(text):
        is_in_block = any(start < marker.start() < end for start, end in blocks)
        is_explicit = marker["fence"] or ":" in marker[0] or OPENING_TAG.match(marker[0])
        if is_explicit and not is_in_block:
            markers.append(marker)
    if markers and markers[-1]["fence"]:
        return read_open_answer(choice)
    rest = text[markers[-1].end() :] if markers else text
    if markers and OPENING_TAG.match(markers[-1][0]):
        rest = CLOSING_TAG.split(rest)[0].strip()
    if later_blocks := BLOCK.findall(rest):
        return str(later_blocks[-1][1].rstrip().lstrip("\r\n"))
    paragraph = rest.partition("\n\n")[0]
    is_short = "\n" not in paragraph and len(paragraph.split()) <= FEW_WORDS
    return (read_open_answer(choice) if is_short else None) or rest


def with_marker(choice: Choice, candidates: Sequence[str] = ()) -> Choice:
    """A reply that is nothing but a number, or a letter or option or both, with the marker that it left out."""
    text = without_thinking(choice.conclusion).strip()
    forms = [
        rf"(?:[Oo]ption )?\(?{letter}\W*(?: {re.escape(option)})?|{re.escape(option)}"
        for letter, option in zip(LETTERS, (each.rstrip(".") for each in candidates), strict=False)
    ]
    is_bare = re.fullmatch("|".join(forms) or BARE_NUMBER, text.strip("*$."))
    return replace(choice, text=f"Answer: {text}") if is_bare else choice


def read_option(choice: Choice, candidates: Sequence[str]) -> int | None:
    """The position of the candidate that the solution settles on."""
    letters = LETTERS[: len(candidates)]

    def read(answer: str, _: bool) -> int | None:
        same = [index for index, text in enumerate(candidates) if text.rstrip(".").casefold() == answer.casefold()]
        same = same or [index for index, text in enumerate(candidates) if _is_same_text(text, answer)]
        answer = plain_characters(answer)
        # 'B cells' is an option's text; a lone 'B' is a letter, even where some option's text is 'B'.
        if len(same) == 1 and not (len(answer.strip("()")) == 1 and answer.strip("()") in letters):
            return same[0]
        match = LETTER.match(answer)
        if not match or (match[1].islower() and not LOWER_CASE_END.match(answer, match.end())):
            return None
        quoted = [text for text in candidates if len(text) > 3 and answer.startswith(text.rstrip("."))]
        if len(quoted) == 1:
            return candidates.index(quoted[0])
        return letters.index(match[1].upper()) if match[1].upper() in letters else None

    text = _finished_text(choice)
    marked_answers = _read_markers(text, read)
    has_marked_answer = any(position is not None for _, position in marked_answers)
    closing = closing_choice(text, candidates, has_marked_answer=has_marked_answer)
    if not has_marked_answer:
        return closing
    position = _last_if_settled(text, marked_answers, letters)
    return position if closing in (None, position) else None


def _is_same_text(first: str, second: str) -> bool:
    return normalise_answer(first).casefold() == normalise_answer(second).casefold()


def read_pass_fail(choice: Choice) -> bool | None:
    """Whether a judge's answer is 'pass'. None unless it begins with 'pass' or 'fail', and lacks the other."""

    def read(answer: str, _: bool) -> bool | None:
        match = PASS_OR_FAIL.match(answer := answer.lower())
        return match[1] == "pass" if match and not ("pass" in answer and "fail" in answer) else None

    text = _finished_text(choice)
    return _last_if_settled(text, _read_markers(text, read))


def _finished_text(choice: Choice) -> str:
    """Return the reply without its thinking, or nothing if it was cut off or refused."""
    return "" if choice.is_truncated or choice.is_refused else without_thinking(choice.conclusion)


def _read_markers(text: str, read: Callable[[str, bool], T | None]) -> list[tuple[re.Match[str], T | None]]:
    """Return each marker with what `read` makes of the text after it, and of whether that is a fenced block."""
    marked_answers: list[tuple[re.Match[str], T | None]] = []
    for marker in list(MARKER_AND_BLOCK.finditer(text))[-MAX_MARKERS:]:
        if marker["fence"]:
            content = marker["block"].rstrip().lstrip("\r\n")
            is_whole = content and marker["open"] is None
            marked_answers.append((marker, read(content, True) if is_whole else None))
        elif line := _tidied(text[marker.end() : marker.end() + 10 * MAX_ANSWER_CHARACTERS]):
            marked_answers.append((marker, read(line, False)))
    return marked_answers


def _last_if_settled(text: str, marked_answers: list[tuple[re.Match[str], T | None]], letters: str = "") -> T | None:
    """Return the answer after the last marker, unless the words around it leave it in doubt."""
    if not marked_answers:
        return None
    last_marker, answer = marked_answers[-1]
    other_letters = letters.replace(letters[answer], "") if letters and isinstance(answer, int) else ""
    is_contested = any(other not in (None, answer) for _, other in marked_answers)
    return answer if is_settled(text, last_marker.span(), is_contested, other_letters) else None


def _tidied(rest: str) -> str:
    if rest.startswith("\\boxed{"):
        rest = up_to_closing_brace(rest.removeprefix("\\boxed{")) or rest
    elif (display := DISPLAY_MATHS.match(rest)) and "\n" in display[1]:
        rest = " ".join(display[1].split())
    line = re.sub(r"\\(?:text|textbf|mathrm)\{([^{}]*)\}", r"\1", rest.partition("\n")[0])
    line = MARKUP.sub("", CLOSING_TAG.split(line)[0]).strip().strip('"').rstrip(". ").strip()
    # In "(answer: 42)", the bracket belongs to the sentence. In "(0, 1]" and "[0, 1)", it belongs to the answer.
    if line.endswith(")") and not re.search(r"[(\[]", line):
        return line[:-1]
    return line
