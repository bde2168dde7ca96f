"""`Estimate`, the form in which `censored`, `within` and `pooled` return α to the library's users."""

from dataclasses import dataclass, field
from typing import Self

from alphalaw.stats.measure import Measure

MIN_BOUNDED = 20
"""The fewest problems on which a likelihood fit may rest. For α, that many must have a two-sided value."""


@dataclass(frozen=True)
class Estimate:
    """α with its 95% interval. A number that the data do not support is None, and `note` then says why.

    Example:
        >>> from alphalaw import Revisions, within
        >>> estimate = within(Revisions.of([[0.6, 0.4]], [[0.1, 0.9]], [[0.15, 0.85]]))
        >>> estimate.alpha is None, estimate.n
        (True, 1)
    """

    alpha: float | None = None
    """The estimate of α."""
    ci_low: float | None = None
    """The lower end of its 95% interval."""
    ci_high: float | None = None
    """The upper end of its 95% interval."""
    r2: float | None = None
    """The share of the variance that a least-squares fit explains. `censored` has none."""
    n: int = 0
    """The number of problems that the estimate rests on."""
    note: str | None = None
    """Why there is no estimate, or what to bear in mind beside it."""
    fit: Measure | None = field(default=None, repr=False, compare=False)
    """The same result in full, from which an interval at any level can be made."""

    @classmethod
    def of(cls, alpha: Measure) -> Self:
        """Build an estimate from a measure of α."""
        return cls(alpha.estimate, alpha.ci_low, alpha.ci_high, alpha.r2, alpha.n, alpha.note, fit=alpha)
