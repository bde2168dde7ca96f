"""What an agent holds true, as read from a reply or from a log."""

from collections.abc import Sequence
from dataclasses import dataclass

SUM_TOLERANCE = 0.05 + 1e-9


@dataclass(frozen=True)
class Belief:
    """An answer, with probabilities that sum to 1 where there are any; or a fault."""

    probabilities: list[float] | None = None
    mass: float | None = None
    """What they summed to as given."""
    unlisted: float | None = None
    """The most that a letter missing from a top list can have, on the scale of `probabilities`."""
    fault: str | None = None
    answer: str | None = None
    """Its text, where the agent names its answer."""

    def answer_among(self, candidates: Sequence[str]) -> str | None:
        """The answer that it names; else its likeliest candidate, and the first of several that tie."""
        if self.answer is not None or not self.probabilities:
            return self.answer
        return candidates[self.probabilities.index(max(self.probabilities))]


def build_stated_belief(values: list[float]) -> Belief:
    total = sum(values)
    if not abs(total - 1) <= SUM_TOLERANCE or min(values) < 0:
        return Belief(mass=total, fault="bad sum")
    return Belief([value / total for value in values], total)
