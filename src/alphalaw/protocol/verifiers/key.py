"""The built-in verifiers, which work from the answer key. Their errors are seeded."""

import re

from alphalaw.digest import seeded_fraction
from alphalaw.protocol.candidates import NotApplicable
from alphalaw.protocol.requests import ModelCaller
from alphalaw.protocol.verifiers.verdict import Case, Verdict
from alphalaw.study.verifiers import KeyVerifier

NEAR_MISSES = (-2, -1, 1, 2, 10)


class AnswerKey:
    def __init__(self, kind: KeyVerifier) -> None:
        self._kind = kind

    async def __call__(self, case: Case, caller: ModelCaller) -> Verdict:
        if self._kind == "silent":
            return Verdict()
        opposes = self._kind == "opposing"
        errs = self._kind == "wrong" or (self._kind == "fallible" and _draw("errs", case) >= case.reliability)
        if case.is_pass_fail:
            return Verdict(passes=not opposes and (case.own_index == case.correct_index) != errs)
        if not case.is_open:
            start = case.own_index if opposes else case.correct_index or 0
            return Verdict(endorses=_other_than(start, case) if errs or opposes else start)
        # A fallible source is refused even where it would be right, or it would seem more reliable than it says.
        if not re.fullmatch("(?s).+" if self._kind == "right" else r"-?\d{1,30}", key := case.problem.answer):
            raise NotApplicable("the key gives no open answer to name; use feedback that names none, or a column")
        if not (errs or opposes):
            return Verdict(endorses=key)
        wrong = [text for by in NEAR_MISSES if (text := str(int(key) + by)) != case.own_text or not opposes]
        return Verdict(endorses=wrong[int(_draw("names", case) * len(wrong))])


def _draw(purpose: str, case: Case) -> float:
    """Each source errs on its own. The first one's number is left out, which keeps the draws of stored studies."""
    occasion = case.step if not case.holds_its_view else case.own_text if case.is_pass_fail else 1
    return seeded_fraction(purpose, case.seed, case.problem.id, occasion, *filter(None, [case.source]))


def _other_than(index: int, case: Case) -> int:
    k = len(case.candidates)
    return (index + 1 + int(_draw("names", case) * (k - 1))) % k
