"""A measured quantity with its uncertainty, and the one rule that decides when something is clear."""

from dataclasses import dataclass, field, replace
from math import hypot, inf, isfinite, sqrt
from typing import Literal

import numpy as np

from alphalaw.stats.influence import MIN_WORDINGS, Influence, t_quantile
from alphalaw.stats.reasons import NOTES

CAUTIOUS_LEVEL = 0.99
"""For bounds and estimated inputs, whose own errors are hard to judge, and for checks that run unattended."""

Scale = Literal["any", "distance", "gain", "share", "probability"]
RANGES = {"any": (-inf, inf), "distance": (0.0, inf), "gain": (-1.0, 1.0)}


@dataclass(frozen=True)
class Measure:
    """An estimate with its 95% interval, or one bound, or the reason why there is neither."""

    estimate: float | None = None
    n: int = 0
    """The number of problems that it rests on."""
    reason: str | None = None
    """A key of `reasons.NOTES`."""
    influence: Influence | None = field(default=None, repr=False, compare=False)
    bounds: tuple[float, float] = field(default=(-inf, inf), repr=False)
    """Where set, the interval at every level."""
    scale: Scale = field(default="any", repr=False)
    """A share is counted, a probability is fitted, a distance is never negative, and a gain is between two shares."""
    warnings: tuple[str, ...] = ()
    """Further keys of `reasons.NOTES`."""
    r2: float | None = field(default=None, repr=False)
    """Of the least-squares fit that it comes from."""
    counts: tuple[int, int] | None = field(default=None, repr=False)
    """Of a share: how many, and out of how many."""
    extremes: tuple["Measure", "Measure"] | None = field(default=None, repr=False, compare=False)
    """This measure at its lowest and its highest, over what the data leave open: missing values, or a prior's noise."""

    def __repr__(self) -> str:
        names = ("estimate", "ci_low", "ci_high", "n", "reason")
        return f"Measure({', '.join(f'{name}={getattr(self, name)!r}' for name in names)})"

    @property
    def ci_low(self) -> float | None:
        return low if isfinite(low := self.interval()[0]) else None

    @property
    def ci_high(self) -> float | None:
        return high if isfinite(high := self.interval()[1]) else None

    @property
    def note(self) -> str | None:
        return "; ".join(NOTES[code] for code in (self.reason, *self.warnings) if code) or None

    @property
    def is_known(self) -> bool:
        """Whether there is an estimate or a bound."""
        return self.estimate is not None or self.bounds != (-inf, inf)

    def interval(self, level: float = 0.95) -> tuple[float, float]:
        """Return the interval, wide enough for whatever any missing values were. An unknown end is infinite."""
        low, high = self._sampling_interval(level)
        if self.extremes is None:
            return low, high
        lowest, highest = self.extremes
        least, most = RANGES.get(self.scale, (0.0, 1.0))
        low = min(low, lowest.interval(level)[0])
        high = max(high, highest.interval(level)[1])
        return max(low, least), min(high, most)

    def _sampling_interval(self, level: float) -> tuple[float, float]:
        if self.influence is None or self.estimate is None or self.bounds != (-inf, inf):
            return self.bounds
        centre, half = self.estimate, self.influence.half_width(level)
        if self.scale == "share":
            return _wilson(centre, self.n, self.influence, level)
        if self.scale == "probability":
            odds, factor = centre / (1 - centre), float(np.exp(min(half / (centre * (1 - centre)), 30)))
            return odds / (odds + factor), odds * factor / (odds * factor + 1)
        least, most = RANGES[self.scale]
        return max(centre - half, least), min(centre + half, most)

    def is_above(self, limit: float) -> bool:
        """Whether it is clearly above `limit`: the interval that is printed is the one that decides."""
        return self.interval()[0] > limit

    def is_below(self, limit: float) -> bool:
        """Whether it is clearly below `limit`."""
        return self.interval()[1] < limit

    def differs_from(self, value: float, margin: float) -> bool:
        return self.is_above(value + margin) or self.is_below(value - margin)

    def compare_with(self, value: float, margin: float) -> str:
        """Whether the whole interval lies above, below or near `value`. With too little data it is unclear."""
        if self.differs_from(value, margin):
            return "above" if self.is_above(value) else "below"
        return "near" if self.is_above(value - margin) and self.is_below(value + margin) else "unclear"

    @property
    def wording_sd(self) -> float | None:
        """The spread of the quantity between wordings, less what chance explains; by the method of moments."""
        found = self.influence
        if found is None or not MIN_WORDINGS <= (count := found.n_wordings) <= len(found.values) / 2:
            return None
        return sqrt(count * max(found.variance_by_wording - found.variance, 0) / (1 - count / len(found.values)))

    def with_reason(self, reason: str | None) -> "Measure":
        """With this reason, unless it has one."""
        return replace(self, reason=self.reason or reason)

    def with_extra_error(self, error: float) -> "Measure":
        """With one more standard error that its problems do not show."""
        pulls = self.influence and replace(self.influence, allowance=hypot(self.influence.allowance, error))
        extremes = self.extremes and (
            self.extremes[0].with_extra_error(error),
            self.extremes[1].with_extra_error(error),
        )
        return replace(self, influence=pulls, extremes=extremes)


NOT_IN_DESIGN = Measure(reason="not_in_design")


def _wilson(share: float, n: int, pulls: Influence, level: float) -> tuple[float, float]:
    """Wilson's score interval, for as many independent problems as would make the share this uncertain."""
    from statsmodels.stats.proportion import proportion_confint

    if_independent = t_quantile(level, pulls.degrees) * sqrt(share * (1 - share) / (n - 1) + (n + 2) ** -2)
    size = n * (if_independent / pulls.half_width(level, by_wording=0 < share < 1)) ** 2
    low, high = proportion_confint(share * size, size, alpha=1 - level, method="wilson")
    return 0.0 if share == 0 else float(low), 1.0 if share == 1 else float(high)


def measure_from_bounds(estimate: float | None, low: float, high: float, n: int) -> Measure:
    """A measure known by its bounds. It keeps its estimate only where both are finite."""
    if isfinite(low) and isfinite(high):
        return Measure(estimate, n, "few_bounded", bounds=(low, high))
    return Measure(None, n, "one_sided" if isfinite(low) or isfinite(high) else "unbounded", bounds=(low, high))
