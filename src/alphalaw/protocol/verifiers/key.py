"""The built-in verifiers, which work from the answer key.

Their mistakes are seeded by the problem, so that every model and every run meets the same ones.
"""

import re

from alphalaw.digest import seeded_fraction
from alphalaw.protocol.candidates import NotApplicable
from alphalaw.protocol.requests import ModelCaller
from alphalaw.protocol.verifiers.verdict import Case, Verdict
from alphalaw.study.verifiers import KeyVerifier

WHOLE_NUMBER = re.compile(r"-?\d{1,30}")
WRONG_ANSWER_OFFSETS = (-2, -1, 1, 2, 10)
"""A wrong open answer is made by adding one of these to the key."""


class AnswerKey:
    """Gives verdicts from the answer key.

    Args:
        kind: "right" is always right, and "wrong" always wrong. "fallible" is right as often as its reliability says.
            "opposing" disagrees with whatever the model answered. "silent" gives no verdict, for the placebo.
    """

    def __init__(self, kind: KeyVerifier) -> None:
        self._kind = kind

    async def __call__(self, case: Case, caller: ModelCaller) -> Verdict:
        """Pass or fail the model's answer if the feedback can do no more, and otherwise endorse an answer."""
        if self._kind == "silent":
            return Verdict()
        if case.is_pass_fail:
            return Verdict(passes=self._passes(case))
        if case.is_open:
            return Verdict(endorses=self._choose_open_answer(case))
        return Verdict(endorses=self._choose_candidate(case))

    def _makes_mistake(self, case: Case) -> bool:
        if self._kind == "fallible":
            return _draw_fraction("errs", case) >= case.reliability
        return self._kind == "wrong"

    def _passes(self, case: Case) -> bool:
        if self._kind == "opposing":
            return False
        is_correct = case.own_index == case.correct_index
        return not is_correct if self._makes_mistake(case) else is_correct

    def _choose_candidate(self, case: Case) -> int:
        if self._kind == "opposing":
            return _any_candidate_but(case.own_index, case)
        # A case with candidates always has a correct one. The `or 0` is for the type checker.
        correct_index = case.correct_index or 0
        return _any_candidate_but(correct_index, case) if self._makes_mistake(case) else correct_index

    def _choose_open_answer(self, case: Case) -> str:
        """Return the key, or a wrong answer near it. A wrong answer can be made only from a whole number."""
        key = case.problem.answer
        # A fallible source skips every key that is not a whole number, even where it would have been right.
        # Skipping only its mistakes would make it more reliable than it says.
        if not key or (self._kind != "right" and not WHOLE_NUMBER.fullmatch(key)):
            raise NotApplicable("the key gives no open answer to name; use feedback that names none, or a column")
        if self._kind != "opposing" and not self._makes_mistake(case):
            return key

        wrong_answers = [str(int(key) + offset) for offset in WRONG_ANSWER_OFFSETS]
        if self._kind == "opposing":
            wrong_answers = [answer for answer in wrong_answers if answer != case.own_text]
        return wrong_answers[int(_draw_fraction("names", case) * len(wrong_answers))]


def _any_candidate_but(index: int, case: Case) -> int:
    """Return the index of one of the other candidates, each with equal chance."""
    k = len(case.candidates)
    offset = 1 + int(_draw_fraction("names", case) * (k - 1))
    return (index + offset) % k


def _draw_fraction(purpose: str, case: Case) -> float:
    """Return a seeded number from 0 to 1. Each purpose, problem and source has its own.

    The purpose "errs" decides whether the verifier makes a mistake, and "names" which wrong answer it then names.
    """
    # The number is drawn anew whenever this value changes: in each step, for each new answer, or never.
    redrawn_for: int | str
    if not case.holds_its_view:
        redrawn_for = case.step
    elif case.is_pass_fail:
        redrawn_for = case.own_text
    else:
        # The source names the same candidate in every step: the one that it drew for step 1.
        redrawn_for = 1
    # The first source's number is left out, so that stored studies with one source keep their draws.
    source_number = [case.source] if case.source else []
    return seeded_fraction(purpose, case.seed, case.problem.id, redrawn_for, *source_number)
