"""A problem, whatever file it came from."""

from dataclasses import dataclass, field
from typing import Literal

Grading = Literal["plain", "theoremqa_integer", "theoremqa_float"]


@dataclass(frozen=True, slots=True)
class Problem:
    id: str
    question: str
    answer: str
    """The correct option's text, or the open answer."""
    options: tuple[str, ...] = ()
    domain: str | None = None
    is_ordered: bool = False
    """Whether the options refer to each other, and so may not be shuffled."""
    grading: Grading = "plain"
    """The rules by which an open answer is judged."""
    true_prior: tuple[float, ...] | None = None
    """Where the question states them: the shares that the key was drawn from, in the order of the options."""
    columns: dict[str, str] = field(default_factory=dict, compare=False)
    """The cells of its row as text, by column name, for templates and verifiers."""

    def __post_init__(self) -> None:
        # A snapshot read back from JSON has a list here, and must equal the problem that it was taken from.
        if self.true_prior is not None:
            object.__setattr__(self, "true_prior", tuple(self.true_prior))
