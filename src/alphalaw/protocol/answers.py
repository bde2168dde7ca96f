"""Finding the final answer in a sampled solution. Where there is none, none is guessed."""

import re
from string import ascii_uppercase as LETTERS

from alphalaw.protocol.replies import Choice

MAX_ANSWER = 200
MARKER = re.compile(r"\banswer\b[* ]{0,4}(?:is\b[* ]{0,3}:?|:)[*\s]{0,20}|(?=\\boxed\{)", re.IGNORECASE)
LETTER = re.compile(r"(?i:option |choice )?(?:\(([A-Za-z])\)|([A-Z])(?:$|[.):,;]| [-(]|(?<![AI]) (?!or\b|and\b)))")
SECOND_LETTER = re.compile(r"\(?[A-Z]\)?,? ?(or|and|,|/) ?\(?[A-Z]\)?(\W|$)")
WRAPPERS = re.compile(r"\$|\\[()\[\]]|\*\*(?!\w)|(?<![\w)])\*\*|`")


def marked_answers(choice: Choice) -> list[str]:
    """What follows each 'Answer:', 'the answer is' or \\boxed, last first."""
    if choice.is_truncated or choice.is_refused:
        return []
    text = choice.conclusion
    starts = [marker.end() for marker in MARKER.finditer(text)][::-1][:20]
    return [answer for start in starts if (answer := _tidied(text[start : start + 10 * MAX_ANSWER]))]


def _tidied(rest: str) -> str:
    if rest.startswith("\\boxed{"):
        depth = 0
        for index, character in enumerate(rest):
            depth += {"{": 1, "}": -1}.get(character, 0)
            if character == "}" and depth == 0:
                rest = rest[len("\\boxed{") : index]
                break
    line = re.sub(r"\\(?:text|textbf|mathrm)\{([^{}]*)\}", r"\1", rest.partition("\n")[0])
    return WRAPPERS.sub("", line).strip().strip('"').rstrip(". ").strip()


def open_answer(choice: Choice) -> str | None:
    for answer in marked_answers(choice)[:1]:
        sentence = re.split(r"(?<=\S)\. +(?=[A-Z])", answer)[0]
        return sentence if len(sentence) <= MAX_ANSWER else None
    return None


def chosen_option(choice: Choice, candidates: list[str]) -> int | None:
    """The position of the candidate that the solution settles on."""
    for answer in marked_answers(choice):
        if SECOND_LETTER.match(answer) and answer not in candidates:
            return None
        if (match := LETTER.match(answer)) and (index := LETTERS.index((match[1] or match[2]).upper())) < len(
            candidates
        ):
            return index
        same = [index for index, text in enumerate(candidates) if text.rstrip(".").casefold() == answer.casefold()]
        if len(same) == 1:
            return same[0]
    return None
