"""Which candidates a problem is shown with, and in what order."""

import random
from collections.abc import Sequence
from string import ascii_uppercase as LETTERS

from alphalaw.datasets.problem import Problem
from alphalaw.digest import digest
from alphalaw.study.conditions import MAX_CANDIDATES, Condition

NONE_OF_THESE = "none of these"
MOST_BORROWED = MAX_CANDIDATES - 2


class NotApplicable(Exception):
    """A problem cannot be put under a condition; it is skipped and counted under this reason."""


def shuffled(texts: Sequence[str], seed: int, problem: Problem) -> list[str]:
    return sorted(texts, key=lambda text: digest(seed, "order", problem.id, text))


def option_order(problem: Problem, seed: int) -> list[str]:
    return list(problem.options) if problem.is_ordered else shuffled(problem.options, seed, problem)


def candidates_for(
    problem: Problem, condition: Condition, seed: int, sampled: Sequence[str] | None, spare: Sequence[str]
) -> list[str]:
    """`sampled` are an open problem's merged answers, commonest first, or None where it is to have no candidates.

    `spare` are borrowed distractors.
    """
    fixed = []
    if condition.k and not problem.options:
        raise NotApplicable("K is varied only for multiple choice")
    if sampled is None:
        movable = []
    elif not problem.options:
        answers = [answer for answer in sampled if answer.casefold() != NONE_OF_THESE][: len(LETTERS) - 1]
        if not answers:
            raise NotApplicable("no sample gave an answer")
        movable, fixed = shuffled(answers, seed, problem), [NONE_OF_THESE]
    elif condition.k and condition.k != len(problem.options):
        movable = _resized(problem, condition.k, seed, spare)
    else:
        movable = option_order(problem, seed)
    if condition.is_rotated:
        if problem.is_ordered or len(movable) < 2:
            raise NotApplicable("its candidates cannot be reordered")
        movable = movable[1:] + movable[:1]
    return movable + fixed


def _resized(problem: Problem, k: int, seed: int, spare: Sequence[str]) -> list[str]:
    if problem.is_ordered:
        raise NotApplicable("its options refer to each other")
    own = sorted(set(problem.options) - {problem.answer}, key=lambda text: digest(seed, "keep", problem.id, text))
    distractors = [*own, *spare][: k - 1]
    if len(distractors) < k - 1:
        raise NotApplicable("the dataset has too few distractors to borrow")
    return shuffled([problem.answer, *distractors], seed, problem)


def distractor_pool(problems: Sequence[Problem]) -> list[str]:
    """The wrong options of a whole dataset."""
    wrong = {text for other in problems if not other.is_ordered for text in other.options if text != other.answer}
    return sorted(wrong - {"True", "False"})


def borrow_distractors(problem: Problem, pool: Sequence[str], seed: int) -> list[str]:
    """Distractors from other problems that repeat none of this one's options."""
    taken = {text.casefold().rstrip(".") for text in problem.options}
    drawn = random.Random(digest(seed, "borrow", problem.id)).sample(pool, min(len(pool), 4 * MOST_BORROWED))
    fresh = {text.casefold().rstrip("."): text for text in drawn}
    return [text for key, text in fresh.items() if key not in taken][:MOST_BORROWED]
