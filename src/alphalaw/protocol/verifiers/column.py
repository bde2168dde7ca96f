"""A verifier whose choice stands in the problem file, such as a peer whose argument is in another column."""

from string import ascii_uppercase as LETTERS

from alphalaw.protocol.candidates import NotApplicable
from alphalaw.protocol.requests import ModelCaller
from alphalaw.protocol.verifiers.verdict import Case, Verdict
from alphalaw.study.verifiers import ColumnVerifier


class FileColumn:
    def __init__(self, settings: ColumnVerifier) -> None:
        self._column = settings.column

    async def __call__(self, case: Case, caller: ModelCaller) -> Verdict:
        cell = case.columns.get(self._column, "").strip()
        if case.is_open and cell:
            return Verdict(endorses=cell)
        by_letter = dict(zip(LETTERS, case.problem.options, strict=False))
        meant = {text for text in (cell, by_letter.get(cell)) if text in case.candidates}
        if len(meant) != 1:
            raise NotApplicable(f"its column '{self._column}' names {'two candidates' if meant else 'no candidate'}")
        return Verdict(endorses=case.candidates.index(str(meant.pop())))
