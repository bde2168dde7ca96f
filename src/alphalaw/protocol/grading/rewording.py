"""Telling a change of answer from a change of wording, where answers are written out and not chosen from options.

The result fills the column `answer_change` of the table `revisions`.
"""

from typing import Literal

from alphalaw.datasets.answer_text import normalise_answer
from alphalaw.protocol.reading.rules import rule

AnswerChange = Literal["same", "changed", "unknown"]
WORD = rule(r"[^\W\d_]+ (?:['-][^\W\d_]+)*", method="fullmatch", matches=["refund", "d'Ivoire"], ignores=["12"])
LEADING_NUMBER = rule(r"\W?\d[\d.,/]*", method="match", matches=["1,200 kg", "€5"], ignores=["Apollo 11"])
# An answer counts as free text from this many words on: a phrase if a grader or a log graded it, and else a sentence.
WORDS_IN_A_PHRASE = 2
WORDS_IN_A_SENTENCE = 4


def answer_change(
    before: str, after: str | None, was_correct: bool | None, is_correct: bool | None, *, is_graded_by_key: bool
) -> AnswerChange:
    """Return whether an open answer changed from one turn to the next.

    Two right answers are the same answer, and a right and a wrong one are not. Two wrong or ungraded answers differ
    if they are short values, such as numbers or names. If they are free text, they may say the same in other words.

    Args:
        before: The earlier answer.
        after: The later answer, or None where a log gives only its grade.
        was_correct: The earlier answer's grade, if it has one.
        is_correct: The later answer's grade, if it has one.
        is_graded_by_key: Whether the grades come from comparing texts with a key, rather than from a grader or a log.
    """
    if before == after or (was_correct and is_correct):
        return "same"
    if {was_correct, is_correct} == {True, False}:
        return "changed"
    if after is None:
        return "unknown"

    before = normalise_answer(before)
    after = normalise_answer(after)
    number_before = LEADING_NUMBER.match(before)
    number_after = LEADING_NUMBER.match(after)
    if number_before and number_after:
        # A key's grading has already merged equal numbers, such as 12 and 12.0.
        if is_graded_by_key or _digits(number_before[0]) != _digits(number_after[0]):
            return "changed"
        return "unknown"
    if before.casefold() == after.casefold():
        return "same"

    # Someone who brings a grader expects answers that cannot be compared as texts, however short they are.
    is_graded_by_meaning = not is_graded_by_key and (was_correct, is_correct) != (None, None)
    min_words = WORDS_IN_A_PHRASE if is_graded_by_meaning else WORDS_IN_A_SENTENCE
    if _is_free_text(before, min_words) or _is_free_text(after, min_words):
        return "unknown"
    return "changed"


def _digits(number: str) -> str:
    """Return a number without the marks that do not change it, so that 1,200.0 is 1200."""
    number = number.replace(",", "")
    return number.rstrip("0").rstrip(".") if "." in number else number


def _is_free_text(answer: str, min_words: int) -> bool:
    """Return whether an answer has at least this many words, and is no name such as "Gulf of Mexico"."""
    words = WORD.findall(answer)
    is_name = len(words) <= WORDS_IN_A_SENTENCE and all(word.istitle() or word in ("of", "the") for word in words)
    return len(words) >= min_words and not is_name
