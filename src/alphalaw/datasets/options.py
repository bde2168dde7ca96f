"""Separating options from their labels, and from a question that lists them.

alphalaw shuffles the options and gives them new letters. So `reader` uses this module to take off the labels that a
file wrote, and to take the options out of the question's text.
"""

import re
from collections.abc import Sequence
from itertools import pairwise
from string import ascii_lowercase as LETTERS

LABEL_AT_START = re.compile(
    r"""
    (?:
        [(\[]?([A-Za-z])\s?[)\]:]\s*    # "(a) ", "B) ", "[C] " or "D: "
        | ([A-Z])\.\s*                  # "A. " or "A."
        | ([a-z])\.\s+                  # "a. ", which needs its space because of "a.m."
        | \(?(\d\d?)[).]\s+             # "1. " or "(2) ", which needs its space because of "1.5"
    )
    (?=\S)                              # The option's text follows.
    """,
    re.VERBOSE,
)
LABEL_STARTING_A_LINE = re.compile(
    r"^[ \t]*(?:[-*] )?(?P<opening>\(?)(?P<letter>[A-Za-z])(?P<closing>[).:])[ \t]*", re.MULTILINE
)
"""Such as "A. " or "- (b) " at the start of a line."""
LABEL_WITHIN_A_LINE = re.compile(r"(?<!\S)(?P<opening>\(?)(?P<letter>[A-Za-z])(?P<closing>[).])\s+")
"""Such as each label in "Is it (a) red, or (b) blue?"."""
SEPARATOR_AT_END = re.compile(r"[,;]?(\s+or)?\s*$")
"""What follows an option within a line, such as ", or "."""
MAY_LIST_OPTIONS = re.compile(r"[Bb][).:]|\n- ")
"""A quick first test, since any list has a second label or a bullet."""
HEADING_AT_END = re.compile(r"(?:^|\s)(?:Options|Choices|Answer [Cc]hoices):\Z")
BULLETED_OPTIONS = re.compile(r"\n(?:Options|Choices):(?P<bullets>(?:[ \t]*\n- .*)+)\Z")
"""A heading, and then a line that starts with "- " for each option, up to the end of the question."""


def are_letters(options: Sequence[str]) -> bool:
    """Return whether the options are merely the letters A, B, C and so on, in order."""
    if len(options) < 2:
        return False
    return all(option.strip("().").lower() == letter for option, letter in zip(options, LETTERS, strict=False))


def split_off_labels(options: list[str]) -> tuple[list[str], list[str]]:
    """Return the texts and the lower-case labels of options such as "A. yes" and "B. no".

    Both lists are empty unless every option starts with the letter or the number of its own position.
    """
    if len(options) > len(LETTERS):
        return [], []
    texts = []
    labels = []
    for index, option in enumerate(options):
        match = LABEL_AT_START.match(option)
        if not match:
            return [], []
        # Each form of label has its own group, and only one of them has matched.
        label = "".join(filter(None, match.groups())).lower()
        if label not in (LETTERS[index], str(index + 1)):
            return [], []
        texts.append(option[match.end() :])
        labels.append(label)
    return texts, labels


def split_question(question: str, *, within_lines: bool) -> tuple[str, list[str]]:
    """Return a question without the options that it lists, and those options.

    If it lists none, the question is returned as it is, with an empty list.

    Args:
        question: The text, which may list options as (A), (B), ... or as bullets under "Options:".
        within_lines: Whether to look for labels in running text too, and not only at the start of a line.
    """
    if not MAY_LIST_OPTIONS.search(question):
        return question, []

    bulleted = BULLETED_OPTIONS.search(question)
    if bulleted:
        options = bulleted["bullets"].split("\n- ")[1:]
        return question[: bulleted.start()].strip(), [option.strip() for option in options]

    patterns = [LABEL_STARTING_A_LINE, LABEL_WITHIN_A_LINE] if within_lines else [LABEL_STARTING_A_LINE]
    for pattern in patterns:
        labels = _last_series(list(pattern.finditer(question)))
        if labels:
            return _split_at_labels(question, labels, within_lines=pattern is LABEL_WITHIN_A_LINE)
    return question, []


def _split_at_labels(question: str, labels: list[re.Match[str]], *, within_lines: bool) -> tuple[str, list[str]]:
    """Return the text around the labelled options, and the options. The last option ends with its line."""
    options = [question[label.end() : next_label.start()] for label, next_label in pairwise(labels)]
    if within_lines:
        options = [SEPARATOR_AT_END.sub("", option) for option in options]
    last_option, _, text_after = question[labels[-1].end() :].partition("\n")
    options.append(last_option)

    text_before = HEADING_AT_END.sub("", question[: labels[0].start()].strip()).strip()
    text_after = text_after.strip().removesuffix("Answer:").strip()
    stem = "\n".join(filter(None, (text_before, text_after)))
    return stem, [option.strip() for option in options]


def _last_series(labels: list[re.Match[str]]) -> list[re.Match[str]]:
    """Return the last two or more labels that count up from A in one style, or an empty list.

    An earlier series numbers statements or examples, and not the options.
    """
    last_series: list[re.Match[str]] = []
    current: list[re.Match[str]] = []
    for label in labels:
        if label["letter"] in "Aa":
            current = [label]
        elif current and _comes_next(label, after=current[-1]):
            current.append(label)
            last_series = current
    return last_series


def _comes_next(label: re.Match[str], *, after: re.Match[str]) -> bool:
    is_same_style = label["opening"] == after["opening"] and label["closing"] == after["closing"]
    return is_same_style and ord(label["letter"]) == ord(after["letter"]) + 1
