"""What a verifier is given, and what it gives back."""

from dataclasses import dataclass, field
from string import ascii_uppercase as LETTERS
from typing import Protocol

from alphalaw.datasets.problem import Problem
from alphalaw.protocol.requests import ModelCaller


@dataclass(frozen=True)
class Case:
    """One answer to be verified."""

    problem: Problem
    """Its id, question, answer (the key) and columns."""
    candidates: tuple[str, ...]
    """In the order shown to the model. Where it writes its answer out, that is the only one."""
    probabilities: tuple[float, ...]
    """The model's current belief."""
    correct_index: int | None
    """None where no candidate is right, and for a grader."""
    step: int = 1
    reliability: float = 0.9
    """What this trial drew from its condition."""
    is_pass_fail: bool = False
    """Whether the feedback can only pass or fail the answer, and cannot name a candidate."""
    seed: int = 0
    source: int = 0
    """The verifier's place among its condition's sources."""
    holds_its_view: bool = False
    """Whether the verifier is one and the same in every step, and so says the same of the same answer."""
    reply: str = ""
    """The model's whole reply, without its thinking."""
    is_open: bool = False
    """Whether the model wrote its answer out, so that any text can be endorsed."""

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
        return self.own_text if self.is_open else LETTERS[self.own_index]

    @property
    def own_text(self) -> str:
        """The current answer. Of a fenced block, it is the content."""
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
    async def __call__(self, case: Case, caller: ModelCaller) -> Verdict:
        """`endorses` is a place here, or an open answer's text. `caller` calls the judge, if there is one."""
