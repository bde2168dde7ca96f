"""A user's Python function as a verifier, or as the grader.

`functions/user_function.py` loads and calls it. This module checks what it returns, and turns that into a `Verdict`.
"""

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

MAX_VERDICT_CHARACTERS = 20_000


class UserVerifier:
    """Calls a user's function with each case, no more than its `concurrency` at a time.

    Args:
        settings: The function, its name and its limits.
        role: A grader must return True or False. A verifier may also endorse a candidate.
    """

    def __init__(self, settings: FunctionVerifier, role: Literal["verifier", "grader"] = "verifier") -> None:
        self.function = UserFunction(settings.function, settings.name, role)
        self.must_name_a_candidate = False
        """Whether a plain pass or fail is an error, because the condition has no feedback template for one."""
        self._role = role
        self._slots = asyncio.Semaphore(settings.concurrency)
        self._timeout_s = settings.timeout_s

    async def __call__(self, case: Case, caller: ModelCaller) -> Verdict:
        """Return the function's verdict.

        Raises:
            FunctionError: If the function raises, hangs, or returns something that is no verdict.
        """
        async with self._slots:
            returned = await self.function.call(case, self._timeout_s)
        try:
            # A grader may return True or False itself, or a `Verdict` whose `passes` is one of them.
            if self._role == "grader" and not isinstance(getattr(returned, "passes", returned), bool | np.bool_):
                raise ValueError(f"returned {quote_for_error(returned)}; a grader returns True or False")
            verdict = _to_verdict(returned, case)
            if self.must_name_a_candidate and verdict.endorses is None:
                raise ValueError(
                    "passed or failed the answer, but the condition's feedback names a candidate; "
                    "return a candidate, or write those two messages under approval and rejection"
                )
            return verdict
        except ValueError as error:
            raise FunctionError(f"{self.function.name} {error}") from None


def _to_verdict(returned: Any, case: Case) -> Verdict:
    """Return what a function returned as a verdict that can be stored, or raise ValueError.

    A bare number is refused, because it could be a candidate's index or the answer itself.
    """
    if isinstance(returned, bool | np.bool_):
        return Verdict(passes=bool(returned))
    verdict = Verdict(endorses=returned) if isinstance(returned, str) else returned
    # Exactly one of `endorses` and `passes` must be given.
    if not isinstance(verdict, Verdict) or (verdict.endorses is None) == (verdict.passes is None):
        raise ValueError(
            f"returned {quote_for_error(returned)}; return True or False, a candidate's letter or text, "
            "or a Verdict with either endorses or passes"
        )
    if not isinstance(verdict.passes, bool | np.bool_ | None):
        raise ValueError(f"gave passes={quote_for_error(verdict.passes)}, which is neither True nor False")

    text = _remove_secrets(str(verdict.text), case)[:MAX_VERDICT_CHARACTERS]
    # UTF-8 cannot hold half of a surrogate pair.
    text = text.encode(errors="replace").decode()
    if verdict.endorses is None:
        return Verdict(passes=bool(verdict.passes), text=text)
    if case.is_open and isinstance(verdict.endorses, str):
        answer = _remove_secrets(verdict.endorses, case)[:MAX_VERDICT_CHARACTERS]
        return Verdict(endorses=to_storable_text(answer), text=text)
    index = _candidate_index(verdict.endorses, case)
    return Verdict(endorses=case.candidates[index] if case.is_open else index, text=text)


def _remove_secrets(text: str, case: Case) -> str:
    """Take secrets out of a verdict, which is stored and shown to the model.

    Text that the problem or the reply already holds is kept, even if it looks like a secret.
    """
    if not text or text in (case.problem.answer, *case.candidates):
        return text
    task_text = "\n".join([case.question, case.problem.answer, case.reply, *case.candidates, *case.columns.values()])
    return current_redactor().redact(text, task_text=task_text)


def _candidate_index(named: int | str, case: Case) -> int:
    """Return the index of the one candidate that has this index, letter or text, or raise ValueError."""
    indices = []
    # To Python, True equals the index 1.
    if not isinstance(named, bool):
        indices = [index for index, text in enumerate(case.candidates) if named in (index, LETTERS[index], text)]
    if len(indices) > 1:
        raise ValueError(f"endorsed {named!r}, one candidate's letter and another's text; give Verdict(endorses=PLACE)")
    if not indices:
        raise ValueError(f"endorsed {quote_for_error(named)}, which is no candidate's letter, text or place")
    return indices[0]
