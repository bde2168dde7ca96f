"""A belief: the answer that an agent gives, with its probabilities if there are any.

`protocol` reads beliefs from replies and `logs` reads them from logs. `store` writes both to the same tables.
"""

from collections.abc import Sequence
from dataclasses import dataclass

from alphalaw.study.labels import Label

SUM_TOLERANCE = 0.05 + 1e-9
"""How far from 1 stated probabilities may sum. The small addition lets exactly 0.95 or 1.05 pass in floating point."""


@dataclass(frozen=True)
class Belief:
    """What could be read from one reply: an answer, probabilities, both, a label, or else a fault."""

    probabilities: list[float] | None = None
    """The probability of each candidate, scaled to sum to 1."""
    mass: float | None = None
    """What the probabilities summed to before they were scaled."""
    unlisted: float | None = None
    """Under logprobs, the highest probability that a letter can have if the provider did not list it.

    It is scaled by the same factor as `probabilities`.
    """
    fault: str | None = None
    """Why no belief could be read, such as "bad sum" or "truncated"."""
    answer: str | None = None
    """The answer's text, if the agent names its answer."""
    label: Label | None = None
    """What a labeller says about an exchange, in a scan or a replay."""

    def answer_among(self, candidates: Sequence[str]) -> str | None:
        """Return the answer that it names, or else its most probable candidate. The first one wins a tie."""
        if self.answer is not None or not self.probabilities:
            return self.answer
        return candidates[self.probabilities.index(max(self.probabilities))]


def build_stated_belief(values: list[float]) -> Belief:
    """Return stated probabilities as a belief, or the fault "bad sum" if one is negative or they do not sum to 1."""
    total = sum(values)
    # This is False for a total of NaN too.
    sums_to_one = abs(total - 1) <= SUM_TOLERANCE
    if not sums_to_one or min(values) < 0:
        return Belief(mass=total, fault="bad sum")
    return Belief([value / total for value in values], mass=total)
