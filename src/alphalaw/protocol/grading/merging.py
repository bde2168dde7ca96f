"""Grouping a problem's equal answers under one spelling, and grading each group.

Sampled answers are merged so that each becomes one candidate. Answers in a conversation are merged so that "12" and
"12.0" count as one vote and as no change.
"""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

from alphalaw.datasets.problem import Problem
from alphalaw.protocol.grading.comparison import are_same, distance_from_key


@dataclass(frozen=True)
class AnswerGrade:
    """The group that one answer belongs to, and whether that group is correct."""

    candidate: str
    """The spelling that stands for all answers in the group."""
    distance: float | None
    """That spelling's relative distance from the key, or None where it does not pass."""

    @property
    def passes(self) -> bool:
        """Whether the answer is correct."""
        return self.distance is not None


def grade_answers(
    problem: Problem, answers: Sequence[str], passed_by_grader: set[str] | None = None
) -> dict[str, AnswerGrade]:
    """Merge equal open answers under their commonest spelling, and grade them.

    Args:
        problem: Gives the key and the rules of grading. Without a key, no answer passes.
        answers: The answers, with repeats. Of spellings that are equally common, the first is used.
        passed_by_grader: The answers that a user's grader passed, if one is used in place of the key. They are merged
            whatever their text, since only one candidate can be right.

    Returns:
        The grade of each distinct answer.
    """
    commonest_first = [answer for answer, _ in Counter(answers).most_common()]
    if passed_by_grader is not None:
        correct = next((answer for answer in commonest_first if answer in passed_by_grader), "")
        return {
            answer: AnswerGrade(correct, distance=0) if answer in passed_by_grader else AnswerGrade(answer, None)
            for answer in answers
        }

    grades: dict[str, AnswerGrade] = {}
    groups: dict[AnswerGrade, list[str]] = {}
    for answer in commonest_first:
        distance = distance_from_key(answer, problem.answer, problem.grading) if problem.answer else None
        grade = _find_group(AnswerGrade(answer, distance), groups)
        groups.setdefault(grade, []).append(answer)
        grades[answer] = grade
    return grades


def _find_group(own_grade: AnswerGrade, groups: dict[AnswerGrade, list[str]]) -> AnswerGrade:
    """Return the grade of the group that an answer joins, or its own grade if it joins none."""
    for grade, members in groups.items():
        # "5" equals both "5 g" and "5 kg", so an answer joins a group only if it equals every member.
        if grade.passes == own_grade.passes and all(are_same(member, own_grade.candidate) for member in members):
            return grade
    return own_grade


def find_correct_index(distances: Sequence[float | None]) -> int:
    """Return the index of the correct candidate of an open problem.

    Args:
        distances: Each sampled candidate's distance from the key, or None where it does not pass.

    Returns:
        The index of the nearest candidate that passes. If none passes, it is `len(distances)`, the index of
        "none of these".
    """
    passing = [(distance, index) for index, distance in enumerate(distances) if distance is not None]
    if not passing:
        return len(distances)
    _, nearest_index = min(passing)
    return nearest_index
