"""What a verifier is given, and what it gives back.

Users who write their own verifier or grader import `Case` and `Verdict` from `alphalaw`.
"""

from dataclasses import dataclass, field
from string import ascii_uppercase as LETTERS
from typing import Protocol

from alphalaw.datasets.problem import Problem
from alphalaw.protocol.requests import ModelCaller


@dataclass(frozen=True)
class Case:
    """One answer to be verified."""

    problem: Problem
    """The problem, with its id, question, answer (the key) and columns."""
    candidates: tuple[str, ...]
    """The candidates, in the order shown to the model. Where it writes its answer out, that is the only one."""
    probabilities: tuple[float, ...]
    """The model's current probability for each candidate."""
    correct_index: int | None
    """The index of the correct candidate. None where no candidate is known to be right, and for a grader."""
    step: int = 1
    """The round that the verdict is for. Step 1 is the first feedback."""
    reliability: float = 0.9
    """The reliability that the source has in this trial."""
    is_pass_fail: bool = False
    """Whether the feedback can only pass or fail the answer, and cannot name a candidate."""
    seed: int = 0
    """The study's seed, for a verifier that makes random choices."""
    source: int = 0
    """The verifier's index among its condition's sources."""
    holds_its_view: bool = False
    """Whether the verifier is one and the same in every step, and so says the same of the same answer."""
    reply: str = ""
    """The model's whole reply, without its thinking."""
    is_open: bool = False
    """Whether the model wrote its answer out, so that any text can be endorsed."""

    @property
    def question(self) -> str:
        """The problem's question."""
        return self.problem.question

    @property
    def columns(self) -> dict[str, str]:
        """The problem's row in its file, as text."""
        return self.problem.columns

    @property
    def own_index(self) -> int:
        """The index of the model's current answer: its likeliest candidate, and the first of several that tie."""
        return self.probabilities.index(max(self.probabilities))

    @property
    def own_letter(self) -> str:
        """The letter of the model's current answer. An answer that is written out has none, so this is its text."""
        return self.own_text if self.is_open else LETTERS[self.own_index]

    @property
    def own_text(self) -> str:
        """The text of the model's current answer. If that is a fenced block, this is the block's content."""
        return self.candidates[self.own_index]


@dataclass(frozen=True)
class Verdict:
    """A verifier's result. It either `endorses` a candidate, or `passes` or fails the model's answer."""

    endorses: int | str | None = None
    """The candidate that is said to be right: its index from 0, its letter or its text."""
    passes: bool | None = None
    """Whether the model's answer is said to be right."""
    text: str = ""
    """The verifier's own words, which fill {verdict}."""
    call_ids: tuple[str, ...] = field(default=(), repr=False)
    """The calls that a judge needed for it. A user's function leaves this empty."""


class Verifier(Protocol):
    """Anything that gives a source's verdicts."""

    async def __call__(self, case: Case, caller: ModelCaller) -> Verdict:
        """Return the verdict, whose `endorses` is a candidate's index or an open answer's text, and never a letter.

        Args:
            case: The answer to be verified.
            caller: Calls the judge. Other verifiers do not use it.
        """
