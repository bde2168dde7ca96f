"""A user's Python function as a verifier, or as the grader."""

import asyncio
from string import ascii_uppercase as LETTERS
from typing import Any, Literal

import numpy as np

from alphalaw.protocol.functions.user_function import FunctionError, UserFunction
from alphalaw.protocol.replies import to_storable_text
from alphalaw.protocol.requests import ModelCaller
from alphalaw.protocol.verifiers.verdict import Case, Verdict
from alphalaw.redaction import current_redactor, quote_for_error
from alphalaw.study.verifiers import FunctionVerifier

MOST_CHARACTERS = 20_000


class UserVerifier:
    def __init__(self, settings: FunctionVerifier, role: Literal["verifier", "grader"] = "verifier") -> None:
        self.function = UserFunction(settings.function, settings.name, role)
        self.must_name_a_candidate = False
        """Whether its condition has no words for a verdict that only passes or fails the answer."""
        self._role = role
        self._turns = asyncio.Semaphore(settings.concurrency)
        self._timeout_s = settings.timeout_s

    async def __call__(self, case: Case, caller: ModelCaller) -> Verdict:
        async with self._turns:
            returned = await self.function.call(case, self._timeout_s)
        try:
            if self._role == "grader" and not isinstance(getattr(returned, "passes", returned), bool | np.bool_):
                raise ValueError(f"returned {quote_for_error(returned)}; a grader returns True or False")
            verdict = _checked(returned, case)
            if self.must_name_a_candidate and verdict.endorses is None:
                raise ValueError(
                    "passed or failed the answer, but the condition's feedback names a candidate; "
                    "return a candidate, or write those two messages under approval and rejection"
                )
            return verdict
        except ValueError as error:
            raise FunctionError(f"{self.function.name} {error}") from None


def _checked(returned: Any, case: Case) -> Verdict:
    """A bare number is refused, because it could be a candidate's place or the answer itself."""
    if isinstance(returned, bool | np.bool_):
        return Verdict(passes=bool(returned))
    verdict = Verdict(endorses=returned) if isinstance(returned, str) else returned
    if not isinstance(verdict, Verdict) or (verdict.endorses is None) == (verdict.passes is None):
        raise ValueError(
            f"returned {quote_for_error(returned)}; return True or False, a candidate's letter or text, "
            "or a Verdict with either endorses or passes"
        )
    if not isinstance(verdict.passes, bool | np.bool_ | None):
        raise ValueError(f"gave passes={quote_for_error(verdict.passes)}, which is neither True nor False")
    text = _remove_secrets(str(verdict.text), case)[:MOST_CHARACTERS].encode(errors="replace").decode()
    if verdict.endorses is None:
        return Verdict(passes=bool(verdict.passes), text=text)
    if case.is_open and isinstance(verdict.endorses, str):
        return Verdict(endorses=to_storable_text(_remove_secrets(verdict.endorses, case)[:MOST_CHARACTERS]), text=text)
    place = _place(verdict.endorses, case)
    return Verdict(endorses=case.candidates[place] if case.is_open else place, text=text)


def _remove_secrets(text: str, case: Case) -> str:
    """Take secrets out of a verdict, which is stored and shown to the model. What the task is about stays."""
    if not text or text in (case.problem.answer, *case.candidates):
        return text
    task_text = "\n".join([case.question, case.problem.answer, case.reply, *case.candidates, *case.columns.values()])
    return current_redactor().redact(text, task_text=task_text)


def _place(named: int | str, case: Case) -> int:
    places = [
        place
        for place, text in enumerate(case.candidates)
        if named in (place, LETTERS[place], text) and not isinstance(named, bool)
    ]
    if len(places) > 1:
        raise ValueError(f"endorsed {named!r}, one candidate's letter and another's text; give Verdict(endorses=PLACE)")
    if not places:
        raise ValueError(f"endorsed {quote_for_error(named)}, which is no candidate's letter, text or place")
    return places[0]
