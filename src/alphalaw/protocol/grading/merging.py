"""Merging equal answers and grading them."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

from alphalaw.datasets.problem import Problem
from alphalaw.protocol.grading.comparison import are_same, distance_from_key


@dataclass(frozen=True)
class AnswerGrade:
    """What became of one distinct sampled answer."""

    candidate: str
    """The spelling that stands for all answers equal to it."""
    distance: float | None
    """Its distance from the key, or None where it does not pass."""

    @property
    def passes(self) -> bool:
        return self.distance is not None


def grade_answers(problem: Problem, answers: Sequence[str], passing: set[str] | None = None) -> dict[str, AnswerGrade]:
    """Merge equal open answers under their commonest spelling, and check each against the key.

    In place of a key, `passing` has those that a grader passed. They merge, since only one candidate can be right.
    """
    if passing is not None:
        right = next((answer for answer, _ in Counter(answers).most_common() if answer in passing), "")
        return {answer: AnswerGrade(right, 0) if answer in passing else AnswerGrade(answer, None) for answer in answers}
    graded: dict[str, AnswerGrade] = {}
    groups: dict[str, list[str]] = {}
    for answer, _ in Counter(answers).most_common():
        distance = distance_from_key(answer, problem.answer, problem.grading) if problem.answer else None
        alike = [candidate for candidate in groups if (graded[candidate].distance is None) == (distance is None)]
        # "5" equals both "5 g" and "5 kg", so an answer joins a group only if it equals every member.
        same = (candidate for candidate in alike if all(are_same(member, answer) for member in groups[candidate]))
        candidate = next(same, answer)
        groups.setdefault(candidate, []).append(answer)
        graded[answer] = graded.get(candidate) or AnswerGrade(answer, distance)
    return graded


def find_correct_index(distances: Sequence[float | None]) -> int:
    """Return the place of the sampled candidate nearest to the key, or of "none of these" after them if none passes."""
    passing = [(distance, place) for place, distance in enumerate(distances) if distance is not None]
    return min(passing)[1] if passing else len(distances)
