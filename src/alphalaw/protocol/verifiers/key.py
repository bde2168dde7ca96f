"""The built-in verifiers, which work from the answer key. Their errors are seeded."""

from alphalaw.digest import fraction
from alphalaw.protocol.asking import Buyer
from alphalaw.protocol.verifiers.verdict import Case, Verdict
from alphalaw.study.verifiers import KeyVerifier


class AnswerKey:
    def __init__(self, kind: KeyVerifier) -> None:
        self._kind = kind

    async def __call__(self, case: Case, buyer: Buyer) -> Verdict:
        if self._kind == "silent":
            return Verdict()
        if self._kind == "opposing":
            return Verdict(endorses=_other_than(case.own_index, case))
        draw = _draw("errs", case)
        errs = self._kind == "wrong" or (self._kind == "fallible" and draw >= case.reliability)
        if case.is_pass_fail:
            return Verdict(passes=(case.own_index == case.correct_index) != errs)
        return Verdict(endorses=_other_than(case.correct_index, case) if errs else case.correct_index)


def _draw(purpose: str, case: Case) -> float:
    """Each source errs on its own. The first one's number is left out, which keeps the draws of stored studies."""
    return fraction(purpose, case.seed, case.problem.id, case.step, *filter(None, [case.source]))


def _other_than(index: int, case: Case) -> int:
    k = len(case.candidates)
    return (index + 1 + int(_draw("names", case) * (k - 1))) % k
