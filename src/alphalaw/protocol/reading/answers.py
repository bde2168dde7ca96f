"""Finding the final answer in a worked solution.

The answer is what follows the last marker, such as "Answer:". Where there is none, or where the reply leaves two
answers standing, None is returned and nothing is guessed. Samples, the `answer` elicitation, judges and imported logs
are all read here.
"""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from string import ascii_uppercase as LETTERS
from typing import Generic, TypeVar

from alphalaw.datasets.answer_text import MARKUP, normalise_answer, plain_characters, up_to_closing_brace
from alphalaw.protocol.reading.answer_patterns import ANSWER_LETTER, ANSWER_MARKER, CLOSING_TAG, OPENING_TAG
from alphalaw.protocol.reading.closing_choice import read_closing_choice
from alphalaw.protocol.reading.doubts import is_final_answer
from alphalaw.protocol.reading.rules import rule
from alphalaw.protocol.reading.thinking import without_thinking
from alphalaw.protocol.replies import Choice

MAX_ANSWER_CHARACTERS = 200
MAX_BLOCK_CHARACTERS = 20_000
MAX_CHARACTERS_AFTER_MARKER = 10 * MAX_ANSWER_CHARACTERS
MAX_MARKERS = 20
"""Only this many of a reply's last markers are read, so that a reply that repeats itself stays cheap."""
MAX_WORDS_IN_SHORT_ANSWER = 6
MIN_QUOTED_OPTION_CHARACTERS = 4
"""A shorter option, such as "C" or "B12", could begin an answer by chance."""

MARKER_AND_BLOCK = rule(
    rf"""(?:{ANSWER_MARKER.pattern})
         (?: (?P<fence>`{{3,}}|~{{3,}}) [\w+#. -]* \r?\n
             (?P<block>(?s:.*?))
             (?: ^(?P=fence) | (?P<unclosed>\Z) ) )?""",
    re.IGNORECASE | re.MULTILINE,
    matches=["Answer: 42", "Answer:\n```python\nanswer: int = 1\n```"],
    ignores=["```\nx = 1\n```"],
)
"""A marker with the fenced block that may follow it, so that the word "answer" in the block is no second marker."""
FENCED_BLOCK = rule(
    r"^\ * (?P<fence>`{3,}|~{3,}) [\w+#. -]* \r?\n (?P<block>.*?) ^\ *(?P=fence)",
    re.DOTALL | re.MULTILINE,
    matches=["```python\nx = 1\n```", "~~~\nx = 1\n~~~"],
    ignores=["```python\nx = 1"],
)
DISPLAY_MATHS = rule(
    r"(?:\\\[|\$\$) (?P<formula>.*?) (?:\\\]|\$\$)",
    re.DOTALL,
    method="match",
    matches=["\\[\n42\n\\]", "$$x = 1$$"],
    ignores=["$x = 1$"],
)
LATEX_TEXT = rule(r"\\(?:text|textbf|mathrm)\{([^{}]*)\}", matches=[r"5 \text{kg}"], ignores=[r"\sqrt{2}"])
CLOSING_VALUE = rule(
    r"""(?: \((?i:answer)\ (?P<bracketed>[A-Z]|[-$]?\d[^()\n]{0,40})\)
          | ^\#\#\#\#\ (?P<after_hashes>-?\$?[\d,.]*\d) )       # GSM8K ends its solutions in this way.
        \.?\s*\Z""",
    re.MULTILINE,
    matches=["Two dozen in all (answer 24).", "6 * 4 = 24\n#### 24"],
    ignores=["#### 1\nCount the crates."],
)
"""An open answer that ends a reply which has no marker."""
END_OF_ANSWER = rule(
    r"""  (?<=\S)\.\ +(?=[A-Z])
        | (?:,\ not|,?\ instead\ of|,?\ rather\ than|\ \(not)\ (?=[-\dA-Z])""",
    matches=["3.5. That is all", "42, not 41", "Paris rather than Lyon"],
    ignores=["3.5 kg", "red, not quite orange"],
)
NOT_AN_ANSWER = rule(
    r"^not\ .*\ but\  | :$",
    re.IGNORECASE,
    matches=["not 41 but 42", "this patch:"],
    ignores=["not guilty", "3:4"],
)
AFTER_LOWER_CASE_LETTER = rule(
    r"[)\].:*_] | $ | ,?\ (?:because|since)\b",
    method="match",
    matches=["", ") dog", " because it barks"],
    ignores=[" small bird"],
)
"""What must follow a lower-case letter for it to name an option."""
PASS_OR_FAIL = rule(
    r"""(?:it\ |this\ |the\ answer\ )? (?P<verdict>pass|fail) (?:e?[ds])?
        (?: $ | \ ?[-–—,.;:!(] | \ because | \ since )""",
    method="match",
    matches=["pass", "it passes", "fails because 7 is odd"],
    ignores=["doesn't pass", "pass or fail", "passable"],
)
BARE_NUMBER = rule(r"[-+]?\d[\d.,/]*%?", method="fullmatch", matches=["42", "-1,200.5", "3/4", "8%"], ignores=["42 kg"])

T = TypeVar("T")


@dataclass(frozen=True)
class _MarkedText(Generic[T]):
    """One marker in a reply, and what the text after it was read as."""

    marker_span: tuple[int, int]
    """Where the marker starts and ends."""
    answer: T | None
    """None if the text after the marker is no answer."""


def read_open_answer(choice: Choice) -> str | None:
    """Return the first sentence after the last marker, or the whole content of a fenced block there."""
    text = _finished_text(choice)
    if not ANSWER_MARKER.search(text):
        closing = CLOSING_VALUE.search(text)
        return _first_line(closing["bracketed"] or closing["after_hashes"]) if closing else None
    marked_texts = _read_after_markers(text, read_line=_first_sentence, read_block=_block_within_limit)
    return _last_answer(text, marked_texts)


def read_long_answer(choice: Choice) -> str | None:
    """Return an answer for a grader, which may be a paragraph or a patch.

    It is all that follows the last "Answer:" or tag, or else the whole reply. Where that holds fenced blocks, it is
    the content of the last one.
    """
    text = without_thinking(choice.conclusion).strip()
    marker = _last_explicit_marker(text)
    if marker and marker["fence"]:
        return read_open_answer(choice)

    answer = text[marker.end() :] if marker else text
    if marker and OPENING_TAG.match(marker[0]):
        answer = CLOSING_TAG.split(answer)[0].strip()
    blocks = list(FENCED_BLOCK.finditer(answer))
    if blocks:
        return _block_content(blocks[-1])

    # A few words, such as "42", are tidied like any other open answer.
    first_paragraph = answer.partition("\n\n")[0]
    if "\n" not in first_paragraph and len(first_paragraph.split()) <= MAX_WORDS_IN_SHORT_ANSWER:
        return read_open_answer(choice) or answer
    return answer


def read_option(choice: Choice, candidates: Sequence[str]) -> int | None:
    """Return the index of the candidate that a solution settles on, by its letter or by its text."""
    text = _finished_text(choice)
    find_option = partial(_find_option, candidates=candidates)
    marked_texts = _read_after_markers(text, read_line=find_option, read_block=find_option)
    has_marked_answer = any(marked.answer is not None for marked in marked_texts)
    closing_index = read_closing_choice(text, candidates, has_marked_answer=has_marked_answer)
    if not has_marked_answer:
        return closing_index

    marked_index = marked_texts[-1].answer
    last_sentence_disagrees = closing_index is not None and closing_index != marked_index
    if marked_index is None or last_sentence_disagrees:
        return None
    other_letters = LETTERS[: len(candidates)].replace(LETTERS[marked_index], "")
    return _last_answer(text, marked_texts, other_letters)


def read_pass_fail(choice: Choice) -> bool | None:
    """Return True if a judge's answer is "pass", False if it is "fail", and None if it is not plainly either."""
    text = _finished_text(choice)
    return _last_answer(text, _read_after_markers(text, read_line=_says_pass, read_block=_says_pass))


def from_last_marker(reply_text: str) -> str:
    """Return a reply from the place where its open answer begins, exactly as the model wrote it."""
    text = without_thinking(reply_text)
    markers = list(ANSWER_MARKER.finditer(text))
    if markers:
        return text[markers[-1].end() :]
    closing = CLOSING_VALUE.search(text)
    return closing[0] if closing else text


def with_marker(choice: Choice, candidates: Sequence[str] = ()) -> Choice:
    """Return the reply with "Answer:" put before it, if it is a bare answer.

    With candidates, a bare answer is a letter, an option's text or both, such as "(B) dog". Otherwise it is a number.
    """
    text = without_thinking(choice.conclusion).strip()
    bare_text = text.strip("*$.")
    is_bare = _is_only_an_option(bare_text, candidates) if candidates else BARE_NUMBER.fullmatch(bare_text)
    return replace(choice, text=f"Answer: {text}") if is_bare else choice


def _is_only_an_option(text: str, candidates: Sequence[str]) -> bool:
    forms = []
    for letter, candidate in zip(LETTERS, candidates, strict=False):
        option_text = re.escape(candidate.rstrip("."))
        forms.append(rf"(?:[Oo]ption )?\(?{letter}\W*(?: {option_text})?")
        forms.append(option_text)
    return re.fullmatch("|".join(forms), text) is not None


def _finished_text(choice: Choice) -> str:
    """Return the reply without its thinking, or nothing if it was truncated or refused."""
    return "" if choice.is_truncated or choice.is_refused else without_thinking(choice.conclusion)


def _read_after_markers(
    text: str, *, read_line: Callable[[str], T | None], read_block: Callable[[str], T | None]
) -> list[_MarkedText[T]]:
    """Read the line or the fenced block after each marker. A marker with nothing after it is passed over."""
    marked_texts: list[_MarkedText[T]] = []
    for marker in list(MARKER_AND_BLOCK.finditer(text))[-MAX_MARKERS:]:
        if marker["fence"]:
            content = _block_content(marker)
            is_complete = content and marker["unclosed"] is None
            marked_texts.append(_MarkedText(marker.span(), read_block(content) if is_complete else None))
            continue
        line = _first_line(text[marker.end() : marker.end() + MAX_CHARACTERS_AFTER_MARKER])
        if line:
            marked_texts.append(_MarkedText(marker.span(), read_line(line)))
    return marked_texts


def _last_answer(text: str, marked_texts: list[_MarkedText[T]], other_letters: str = "") -> T | None:
    """Return the answer after the last marker, unless the words around it leave it in doubt."""
    if not marked_texts:
        return None
    last = marked_texts[-1]
    has_other_answer = any(marked.answer not in (None, last.answer) for marked in marked_texts)
    if is_final_answer(text, last.marker_span, has_other_answer=has_other_answer, other_letters=other_letters):
        return last.answer
    return None


def _last_explicit_marker(text: str) -> re.Match[str] | None:
    """Return the last marker outside code that has a colon, a tag or a block.

    The words "the answer is" alone do not count, because they also occur within a long answer's own prose.
    """
    block_spans = [block.span() for block in FENCED_BLOCK.finditer(text)]
    last_marker = None
    for marker in MARKER_AND_BLOCK.finditer(text):
        is_in_block = any(start < marker.start() < end for start, end in block_spans)
        is_explicit = marker["fence"] or ":" in marker[0] or OPENING_TAG.match(marker[0])
        if is_explicit and not is_in_block:
            last_marker = marker
    return last_marker


def _first_line(text: str) -> str:
    """Return the first line of the text after a marker, without its box, markup, quotes and full stop."""
    display = DISPLAY_MATHS.match(text)
    if text.startswith("\\boxed{"):
        text = up_to_closing_brace(text.removeprefix("\\boxed{")) or text
    elif display and "\n" in display["formula"]:
        text = " ".join(display["formula"].split())

    line = LATEX_TEXT.sub(r"\1", text.partition("\n")[0])
    line = CLOSING_TAG.split(line)[0]
    line = MARKUP.sub("", line)
    line = line.strip().strip('"').rstrip(". ").strip()
    # In "(answer: 42)", the bracket belongs to the sentence. In "(0, 1]" and "[0, 1)", it belongs to the answer.
    if line.endswith(")") and "(" not in line and "[" not in line:
        return line[:-1]
    return line


def _first_sentence(line: str) -> str | None:
    sentence = END_OF_ANSWER.split(line)[0]
    if not sentence or len(sentence) > MAX_ANSWER_CHARACTERS or NOT_AN_ANSWER.search(sentence):
        return None
    return sentence


def _block_content(match: re.Match[str]) -> str:
    """Return the code in a fenced block. The indentation of its first line is kept."""
    return match["block"].rstrip().lstrip("\r\n")


def _block_within_limit(content: str) -> str | None:
    return content if len(content) <= MAX_BLOCK_CHARACTERS else None


def _find_option(answer: str, candidates: Sequence[str]) -> int | None:
    """Return the index of the candidate that a marked answer names."""
    letters = LETTERS[: len(candidates)]
    with_same_text = _options_with_text(answer, candidates)
    answer = plain_characters(answer)
    # "B cells" is an option's text. A lone "B" is a letter, even where some option's text is "B".
    unbracketed = answer.strip("()")
    is_lone_letter = len(unbracketed) == 1 and unbracketed in letters
    if len(with_same_text) == 1 and not is_lone_letter:
        return with_same_text[0]

    match = ANSWER_LETTER.match(answer)
    if match is None:
        return None
    if match["letter"].islower() and not AFTER_LOWER_CASE_LETTER.match(answer, match.end()):
        return None

    # "C. elegans, a worm" seems to begin with a letter, but begins with an option's text.
    long_options = [text for text in candidates if len(text) >= MIN_QUOTED_OPTION_CHARACTERS]
    quoted_options = [text for text in long_options if answer.startswith(text.rstrip("."))]
    if len(quoted_options) == 1:
        return candidates.index(quoted_options[0])
    letter = match["letter"].upper()
    return letters.index(letter) if letter in letters else None


def _options_with_text(answer: str, candidates: Sequence[str]) -> list[int]:
    """Return the indices of the candidates that have this text: as written if any does, or else once normalised."""
    as_written = [index for index, text in enumerate(candidates) if text.rstrip(".").casefold() == answer.casefold()]
    if as_written:
        return as_written
    normalised = normalise_answer(answer).casefold()
    return [index for index, text in enumerate(candidates) if normalise_answer(text).casefold() == normalised]


def _says_pass(answer: str) -> bool | None:
    answer = answer.lower()
    match = PASS_OR_FAIL.match(answer)
    if match is None or ("pass" in answer and "fail" in answer):
        return None
    return match["verdict"] == "pass"
