"""What the library's estimators of α return."""

from dataclasses import dataclass, field
from typing import Self

from alphalaw.stats.measure import Measure

MIN_BOUNDED = 20
"""Problems that must bound a censored fit from both sides."""


@dataclass(frozen=True)
class Estimate:
    """α with its 95% interval, or a note that says why there is none."""

    alpha: float | None = None
    ci_low: float | None = None
    ci_high: float | None = None
    r2: float | None = None
    n: int = 0
    """The number of problems that the estimate rests on."""
    note: str | None = None
    fit: Measure | None = field(default=None, repr=False, compare=False)

    @classmethod
    def of(cls, found: Measure) -> Self:
        return cls(found.estimate, found.ci_low, found.ci_high, found.r2, found.n, found.note, found)
