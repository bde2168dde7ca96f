"""A revision that was recorded elsewhere, as `import` stores it."""

import json
import math
from dataclasses import dataclass, field, fields

from alphalaw.study.belief import SUM_TOLERANCE, Belief, stated_belief

MIN_MASS = 0.5
OWN_OR_OTHER = ["its own answer", "anything else"]
"""The candidates of a log that gives one confidence."""
RevisionKey = tuple[str, str, str, str, int]


@dataclass(frozen=True)
class Recorded:
    """The vectors are as written; a missing prior or posterior makes it a fallback."""

    model: str
    dataset: str
    condition: str
    problem_id: str
    step: int
    candidates: list[str]
    prior: list[float] | None
    evidence: list[float] | None
    posterior: list[float] | None
    correct_index: int | None
    endorsed_index: int | None = field(default=None, kw_only=True)
    rejected_index: int | None = field(default=None, kw_only=True)
    is_pass_fail: bool = field(default=False, kw_only=True)
    """Whether the endorsed or rejected candidate is the model's own answer, which a check passed or failed."""
    reliability: float | None = field(default=None, kw_only=True)
    cost_usd: float | None = field(default=None, kw_only=True)
    is_prior_from_logprobs: bool = field(default=False, kw_only=True)
    is_posterior_from_logprobs: bool = field(default=False, kw_only=True)

    @property
    def key(self) -> RevisionKey:
        return self.model, self.dataset, self.condition, self.problem_id, self.step

    @property
    def judged_index(self) -> int | None:
        """The candidate that the verdict is about."""
        return self.rejected_index if self.endorsed_index is None else self.endorsed_index

    def beliefs(self) -> tuple[Belief, Belief]:
        """The prior and the posterior, held to the same rules as a model's reply."""
        return (
            _belief(self.prior, self.is_prior_from_logprobs),
            _belief(self.posterior, self.is_posterior_from_logprobs),
        )

    def to_json(self) -> str:
        """Optional fields that are not set are left out."""
        values = ((each, getattr(self, each.name)) for each in fields(self))
        return json.dumps({each.name: value for each, value in values if value is not each.default})


def _belief(values: list[float] | None, is_from_logprobs: bool) -> Belief:
    if not values:
        return Belief(fault="empty")
    if not is_from_logprobs:
        return stated_belief(values)
    mass = math.fsum(values)
    if not MIN_MASS <= mass <= 1 + SUM_TOLERANCE:
        return Belief(mass=mass, fault="bad sum" if mass > 1 else f"letter mass below {MIN_MASS}")
    unlisted = min(filter(None, values)) / mass if 0 in values else None
    return Belief([value / mass for value in values], mass, unlisted)
