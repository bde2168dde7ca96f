"""Finding the final answer in a solution. Where there is none, or two are left standing, none is guessed."""

import re
from collections.abc import Callable, Sequence
from dataclasses import replace
from string import ascii_uppercase as LETTERS
from typing import TypeVar

from alphalaw.protocol.replies import Choice
from alphalaw.protocol.settling import AS_A_LETTER, MARKER, is_settled
from alphalaw.protocol.thinking import without_thinking
from alphalaw.study.datasets.keys import up_to_closing_brace

MAX_ANSWER = 200
MAX_BLOCK = 20_000
MAX_MARKERS = 20
MARKER_AND_BLOCK = re.compile(
    f"(?:{MARKER.pattern})"
    r"(?:(?P<fence>`{3,}|~{3,})[\w+#. -]*\r?\n(?P<block>(?s:.*?))(?:^(?P=fence)|(?P<open>\Z)))?",
    MARKER.flags,
)
"""A fenced block is matched with its marker, so that the word 'answer' inside it is not taken for another."""
LETTER = re.compile(rf"(?i:option |choice )?[(\[*_]{{0,2}}([A-Za-z]){AS_A_LETTER}")
LOWER_CASE_END = re.compile(r"[)\].:*_]|$|,? (?:because|since)\b")
DISPLAY_MATHS = re.compile(r"(?:\\\[|\$\$)(.*?)(?:\\\]|\$\$)", re.DOTALL)
WRAPPERS = re.compile(r"\$|\\[()\[\]]|\*\*(?!\w)|(?<![\w)])\*\*|`|</answer>.*")
END_OF_ANSWER = re.compile(r"(?<=\S)\. +(?=[A-Z])|(?:, not|,? instead of|,? rather than| \(not) (?=[-\dA-Z])")
NOT_AN_ANSWER = re.compile(r"^not .* but |:$", re.IGNORECASE)
PASS_OR_FAIL = re.compile(r"(?:it |this |the answer )?(pass|fail)(?:e?[ds])?(?:$| ?[-–—,.;:!(]| because| since)")
BLOCK = re.compile(r"^ *(`{3,}|~{3,})[\w+#. -]*\r?\n(.*?)^ *\1", re.DOTALL | re.MULTILINE)
BARE_NUMBER = r"[-+]?\d[\d.,/]*%?"
FEW_WORDS = 6
T = TypeVar("T")


def open_answer(choice: Choice) -> str | None:
    """The first sentence after the last marker, or the whole content of a fenced block there."""

    def read(answer: str, is_block: bool) -> str | None:
        if is_block:
            return answer if len(answer) <= MAX_BLOCK else None
        sentence = END_OF_ANSWER.split(answer)[0]
        return sentence if 0 < len(sentence) <= MAX_ANSWER and not NOT_AN_ANSWER.search(sentence) else None

    return _final(choice, read)


def long_answer(choice: Choice) -> str | None:
    """For a grader: what follows the last "Answer:", or else the whole reply. Of that, a fenced block's content."""
    text = without_thinking(choice.conclusion).strip()
    markers = [each for each in MARKER_AND_BLOCK.finditer(text) if each["fence"] or ":" in each[0]]
    blocks = [each.span() for each in BLOCK.finditer(text)]
    markers = [each for each in markers if not any(start < each.start() < end for start, end in blocks)]
    if markers and markers[-1]["fence"]:
        return open_answer(choice)
    rest = text[markers[-1].end() :] if markers else text
    if found := BLOCK.findall(rest):
        return str(found[-1][1].rstrip().lstrip("\r\n"))
    paragraph = rest.partition("\n\n")[0]
    is_short = "\n" not in paragraph and len(paragraph.split()) <= FEW_WORDS
    return (open_answer(choice) if is_short else None) or rest


def marked(choice: Choice, candidates: Sequence[str] = ()) -> Choice:
    """A reply that is nothing but a number, or a letter or option or both, with the marker that it left out."""
    text = without_thinking(choice.conclusion).strip()
    forms = [
        rf"(?:[Oo]ption )?\(?{letter}\W*(?: {re.escape(option)})?|{re.escape(option)}"
        for letter, option in zip(LETTERS, (each.rstrip(".") for each in candidates), strict=False)
    ]
    is_bare = re.fullmatch("|".join(forms) or BARE_NUMBER, text.strip("*$."))
    return replace(choice, text=f"Answer: {text}") if is_bare else choice


def chosen_option(choice: Choice, candidates: Sequence[str]) -> int | None:
    """The position of the candidate that the solution settles on."""
    letters = LETTERS[: len(candidates)]

    def read(answer: str, _: bool) -> int | None:
        same = [index for index, text in enumerate(candidates) if text.rstrip(".").casefold() == answer.casefold()]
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

    return _final(choice, read, letters)


def says_pass(choice: Choice) -> bool | None:
    """Whether a judge's answer is 'pass'. None unless it begins with 'pass' or 'fail', and lacks the other."""

    def read(answer: str, _: bool) -> bool | None:
        match = PASS_OR_FAIL.match(answer := answer.lower())
        return match[1] == "pass" if match and not ("pass" in answer and "fail" in answer) else None

    return _final(choice, read)


def _final(choice: Choice, read: Callable[[str, bool], T | None], letters: str = "") -> T | None:
    """`read` is given the text after each marker, and whether that text is the content of a fenced block."""
    if choice.is_truncated or choice.is_refused:
        return None
    text = without_thinking(choice.conclusion)
    given: list[tuple[re.Match[str], T | None]] = []
    for marker in list(MARKER_AND_BLOCK.finditer(text))[-MAX_MARKERS:]:
        if marker["fence"]:
            content = marker["block"].rstrip().lstrip("\r\n")
            given.append((marker, read(content, True) if content and marker["open"] is None else None))
        elif line := _tidied(text[marker.end() : marker.end() + 10 * MAX_ANSWER]):
            given.append((marker, read(line, False)))
    if not given:
        return None
    last, answer = given[-1]
    others = letters.replace(letters[answer], "") if letters and isinstance(answer, int) else ""
    is_contested = any(other not in (None, answer) for _, other in given)
    return answer if is_settled(text, last.span(), is_contested, others) else None


def _tidied(rest: str) -> str:
    if rest.startswith("\\boxed{"):
        rest = up_to_closing_brace(rest.removeprefix("\\boxed{")) or rest
    elif (display := DISPLAY_MATHS.match(rest)) and "\n" in display[1]:
        rest = " ".join(display[1].split())
    line = re.sub(r"\\(?:text|textbf|mathrm)\{([^{}]*)\}", r"\1", rest.partition("\n")[0])
    return WRAPPERS.sub("", line).strip().strip('"').rstrip(". ").strip()
