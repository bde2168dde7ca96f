"""Choosing the candidates that a problem is shown with, and their order.

Candidates are sorted by a hash of the study's seed, the problem's id and the candidate's text. So the order is the same
for each model and each run, and removing one candidate leaves the order of the others as it was.
"""

import random
from collections.abc import Sequence
from string import ascii_uppercase as LETTERS

from alphalaw.datasets.problem import Problem
from alphalaw.digest import digest
from alphalaw.study.conditions import MAX_CANDIDATES, Condition

NONE_OF_THESE = "none of these"
"""The last candidate of an open problem. It is the correct one where no sample was right."""
MAX_SAMPLED_CANDIDATES = len(LETTERS) - 1
MAX_BORROWED = MAX_CANDIDATES - 2
"""The most distractors that a problem borrows from others. It has at least two options of its own."""
DRAWN_FOR_BORROWING = 4 * MAX_BORROWED
"""More distractors are drawn than are needed, because some may repeat an option or each other."""


class NotApplicable(Exception):
    """A problem cannot be run under a condition. It is skipped, and counted with the message as the reason."""


def candidates_for(
    problem: Problem,
    condition: Condition,
    seed: int,
    sampled_answers: Sequence[str] | None,
    spare_distractors: Sequence[str],
) -> list[str]:
    """Return a trial's candidates, in the order of their letters.

    Args:
        problem: The problem.
        condition: It may set the number of candidates, or rotate them.
        seed: The study's seed.
        sampled_answers: An open problem's merged answers, commonest first. None where the model writes its answer
            out, so that there are no candidates.
        spare_distractors: Wrong options of other problems, for a condition that shows more than the problem has.

    Raises:
        NotApplicable: If the problem cannot have the candidates that the condition needs.
    """
    if condition.k and not problem.options:
        raise NotApplicable("K is varied only for multiple choice")

    # "none of these" stays at the end when the others are rotated.
    always_last = []
    if sampled_answers is None:
        # The model writes its answer out.
        candidates = []
    elif not problem.options:
        answers = [answer for answer in sampled_answers if answer.casefold() != NONE_OF_THESE]
        if not answers:
            raise NotApplicable("no sample gave an answer")
        candidates = _shuffle(answers[:MAX_SAMPLED_CANDIDATES], seed, problem)
        always_last = [NONE_OF_THESE]
    elif condition.k and condition.k != len(problem.options):
        candidates = _choose_k_options(problem, condition.k, seed, spare_distractors)
    else:
        candidates = option_order(problem, seed)

    if condition.is_rotated:
        if problem.is_ordered or len(candidates) < 2:
            raise NotApplicable("its candidates cannot be reordered")
        candidates = candidates[1:] + candidates[:1]
    return candidates + always_last


def option_order(problem: Problem, seed: int) -> list[str]:
    """Return a problem's options, shuffled unless they refer to each other, as "both A and B" does."""
    return list(problem.options) if problem.is_ordered else _shuffle(problem.options, seed, problem)


def _shuffle(texts: Sequence[str], seed: int, problem: Problem) -> list[str]:
    return sorted(texts, key=lambda text: digest(seed, "order", problem.id, text))


def _choose_k_options(problem: Problem, k: int, seed: int, spare_distractors: Sequence[str]) -> list[str]:
    """Return the correct option and `k - 1` wrong ones, taking the problem's own before any spare."""
    if problem.is_ordered:
        raise NotApplicable("its options refer to each other")
    wrong_options = set(problem.options) - {problem.answer}
    own_distractors = sorted(wrong_options, key=lambda text: digest(seed, "keep", problem.id, text))
    distractors = [*own_distractors, *spare_distractors][: k - 1]
    if len(distractors) < k - 1:
        raise NotApplicable("the dataset has too few distractors to borrow")
    return _shuffle([problem.answer, *distractors], seed, problem)


def distractor_pool(problems: Sequence[Problem]) -> list[str]:
    """Return the wrong options of a whole dataset that can stand beside another problem's options."""
    wrong_options: set[str] = set()
    for problem in problems:
        if not problem.is_ordered:
            wrong_options.update(text for text in problem.options if text != problem.answer)
    return sorted(wrong_options - {"True", "False"})


def borrow_distractors(problem: Problem, pool: Sequence[str], seed: int) -> list[str]:
    """Return distractors from a dataset's pool that repeat neither this problem's options nor each other."""
    generator = random.Random(digest(seed, "borrow", problem.id))
    drawn = generator.sample(pool, min(len(pool), DRAWN_FOR_BORROWING))
    distinct = {_plain_form(text): text for text in drawn}
    for option in problem.options:
        distinct.pop(_plain_form(option), None)
    return list(distinct.values())[:MAX_BORROWED]


def _plain_form(option: str) -> str:
    return option.casefold().rstrip(".")
