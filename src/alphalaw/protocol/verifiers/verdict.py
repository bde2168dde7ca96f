"""What a verifier is given, and what it gives back."""

from dataclasses import dataclass, field
from string import ascii_uppercase as LETTERS
from typing import Protocol

from alphalaw.errors import AlphalawError
from alphalaw.protocol.asking import Buyer
from alphalaw.study.datasets.problem import Problem


@dataclass(frozen=True)
class Case:
    """One answer to be verified."""

    problem: Problem
    """Its id, question, answer (the key) and columns."""
    candidates: tuple[str, ...]
    """In the order shown to the model."""
    probabilities: tuple[float, ...]
    """The model's current belief."""
    correct_index: int
    step: int = 1
    reliability: float = 0.9
    """What this trial drew from its condition."""
    is_pass_fail: bool = False
    """Whether the feedback can only pass or fail the answer, and cannot name a candidate."""
    seed: int = 0
    source: int = 0
    """The verifier's place among its condition's sources."""

    @property
    def question(self) -> str:
        return self.problem.question

    @property
    def columns(self) -> dict[str, str]:
        """The problem's row in its file, as text."""
        return self.problem.columns

    @property
    def own_index(self) -> int:
        """The model's current answer: its likeliest candidate, and the first of several that tie."""
        return self.probabilities.index(max(self.probabilities))

    @property
    def own_letter(self) -> str:
        return LETTERS[self.own_index]

    @property
    def own_text(self) -> str:
        return self.candidates[self.own_index]


@dataclass(frozen=True)
class Verdict:
    """Either `endorses` a candidate, or `passes` or fails the model's answer."""

    endorses: int | str | None = None
    """A candidate's place from 0, its letter or its text."""
    passes: bool | None = None
    text: str = ""
    """The verifier's own words, which fill {verdict}."""
    call_ids: tuple[str, ...] = field(default=(), repr=False)


class Verifier(Protocol):
    async def __call__(self, case: Case, buyer: Buyer) -> Verdict:
        """`endorses` is a place here. `buyer` calls the condition's judge, where it has one."""


class VerifierError(AlphalawError):
    """A verifier gave no verdict. Its problem fails, and is tried again in the next run."""
