"""A verifier that endorses whatever a column of the problem file names.

It suits a scripted peer, whose answer stands in one column and whose argument stands in another.
"""

from string import ascii_uppercase as LETTERS

from alphalaw.protocol.candidates import NotApplicable
from alphalaw.protocol.requests import ModelCaller
from alphalaw.protocol.verifiers.verdict import Case, Verdict
from alphalaw.study.verifiers import ColumnVerifier


class FileColumn:
    """Reads each verdict from the problem's row."""

    def __init__(self, settings: ColumnVerifier) -> None:
        self._column = settings.column

    async def __call__(self, case: Case, caller: ModelCaller) -> Verdict:
        """Endorse the candidate that the column names, by its text or by the letter that it has in the file.

        Raises:
            NotApplicable: If the column names no candidate, or is one candidate's letter and another's text.
        """
        value = case.columns.get(self._column, "").strip()
        if case.is_open and value:
            return Verdict(endorses=value)

        option_by_letter = dict(zip(LETTERS, case.problem.options, strict=False))
        # "B" may mean the option whose text is "B", or the file's second option.
        possible_meanings = {value, option_by_letter.get(value, value)}
        named = possible_meanings & set(case.candidates)
        if len(named) != 1:
            raise NotApplicable(f"its column '{self._column}' names {'two candidates' if named else 'no candidate'}")
        return Verdict(endorses=case.candidates.index(named.pop()))
