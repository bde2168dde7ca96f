"""A problem, whatever file it came from.

A study stores each of its problems in the ledger as JSON, so the names of the attributes must not change.
"""

from dataclasses import dataclass, field
from typing import Literal

Grading = Literal["plain", "theoremqa_integer", "theoremqa_float"]
"""The rules by which an open answer is judged: alphalaw's own, or those that TheoremQA has for its numbers."""


@dataclass(frozen=True, slots=True)
class Problem:
    """One question, with its options and its correct answer."""

    id: str
    """Its id in its file, or else a hash of its content."""
    question: str
    """The question, after any passage that it is about."""
    answer: str
    """The correct option's text, or the open answer. It is empty if the problem has no answer key."""
    options: tuple[str, ...] = ()
    """The options in the file's order, without labels. An open question has none."""
    domain: str | None = None
    """Its subject, by which results can be broken down."""
    is_ordered: bool = False
    """Whether the options refer to each other, and so may not be shuffled."""
    grading: Grading = "plain"
    """The rules by which an open answer is judged."""
    true_prior: tuple[float, ...] | None = None
    """Each option's true probability of being correct, for a question that states those, as in `base-rates`."""
    columns: dict[str, str] = field(default_factory=dict, compare=False)
    """The cells of its row as text, by column name, for templates and verifiers."""

    def __post_init__(self) -> None:
        # A problem that is read back from the ledger's JSON has a list here, and must still equal the original.
        if self.true_prior is not None:
            object.__setattr__(self, "true_prior", tuple(self.true_prior))
