"""`Measure`: an estimate with its uncertainty, and the one rule that decides when a finding is clear.

Every estimator returns measures, and the result tables are written from them. A measure is in one of three states:

- It has an `influence`, from which an interval at any level is made. This is the usual case.
- It has only `bounds`, with or without an estimate, because the data are too extreme for an ordinary interval.
- It has neither, and its `reason` says why.
"""

from dataclasses import dataclass, field, replace
from math import hypot, inf, isfinite, sqrt
from typing import Literal

import numpy as np

from alphalaw.stats.influence import MIN_WORDINGS, Influence, t_quantile
from alphalaw.stats.reasons import NOTES

CAUTIOUS_LEVEL = 0.99
"""The level for bounds and estimated inputs, whose own errors are hard to judge, and for checks that run unattended."""
NO_BOUNDS = (-inf, inf)
MAX_LOG_ODDS_HALF_WIDTH = 30
"""Keeps the exponential finite. An interval this wide already covers every probability."""

Scale = Literal["any", "distance", "gain", "share", "probability"]
"""What kind of number a measure is. A `share` is counted, a `probability` is fitted, and a `gain` is the difference
between two shares."""
RANGES = {"any": NO_BOUNDS, "distance": (0.0, inf), "gain": (-1.0, 1.0), "share": (0.0, 1.0), "probability": (0.0, 1.0)}
"""The values that are possible on each scale."""


@dataclass(frozen=True)
class Measure:
    """An estimate with its interval, or one bound, or the reason why there is neither."""

    estimate: float | None = None
    """The value itself, or None if the data do not give one."""
    n: int = 0
    """The number of problems that it rests on."""
    reason: str | None = None
    """A key of `reasons.NOTES`: why there is no estimate, or what to bear in mind beside it."""
    influence: Influence | None = field(default=None, repr=False, compare=False)
    """How far each problem moves the estimate."""
    bounds: tuple[float, float] = field(default=NO_BOUNDS, repr=False)
    """If either end is finite, this is the interval at every level."""
    scale: Scale = field(default="any", repr=False)
    """What kind of number it is, which decides how its interval is made."""
    warnings: tuple[str, ...] = ()
    """Further keys of `reasons.NOTES`."""
    r2: float | None = field(default=None, repr=False)
    """The R² of the least-squares fit that it comes from."""
    counts: tuple[int, int] | None = field(default=None, repr=False)
    """For a share: how many, and out of how many."""
    extremes: tuple["Measure", "Measure"] | None = field(default=None, repr=False, compare=False)
    """This measure at its lowest and at its highest, over what the data leave open: missing values or a noisy prior.

    For an accuracy, they count every unread turn as wrong, and then as right. `interval` covers both extremes.
    """

    def __repr__(self) -> str:
        names = ("estimate", "ci_low", "ci_high", "n", "reason")
        fields = ", ".join(f"{name}={getattr(self, name)!r}" for name in names)
        return f"Measure({fields})"

    @property
    def ci_low(self) -> float | None:
        """The lower end of the 95% interval, or None if there is none."""
        low, _ = self.interval()
        return low if isfinite(low) else None

    @property
    def ci_high(self) -> float | None:
        """The upper end of the 95% interval, or None if there is none."""
        _, high = self.interval()
        return high if isfinite(high) else None

    @property
    def note(self) -> str | None:
        """The reason and the warnings, in words."""
        return "; ".join(NOTES[code] for code in (self.reason, *self.warnings) if code) or None

    @property
    def is_known(self) -> bool:
        """Whether there is an estimate or a bound."""
        return self.estimate is not None or self.bounds != NO_BOUNDS

    def interval(self, level: float = 0.95) -> tuple[float, float]:
        """Return the interval at this confidence level, wide enough for any `extremes`. An unknown end is infinite."""
        low, high = self._sampling_interval(level)
        if self.extremes is None:
            return low, high
        lowest, highest = self.extremes
        return self._clip(min(low, lowest.interval(level)[0]), max(high, highest.interval(level)[1]))

    def _sampling_interval(self, level: float) -> tuple[float, float]:
        if self.influence is None or self.estimate is None or self.bounds != NO_BOUNDS:
            return self.bounds
        if self.scale == "share":
            return _wilson_interval(self.estimate, self.n, self.influence, level)
        half_width = self.influence.half_width(level)
        if self.scale == "probability":
            return _log_odds_interval(self.estimate, half_width)
        return self._clip(self.estimate - half_width, self.estimate + half_width)

    def _clip(self, low: float, high: float) -> tuple[float, float]:
        least_possible, most_possible = RANGES[self.scale]
        return max(low, least_possible), min(high, most_possible)

    def is_above(self, limit: float) -> bool:
        """Return whether the whole 95% interval lies above `limit`. The interval that we print is what decides."""
        return self.interval()[0] > limit

    def is_below(self, limit: float) -> bool:
        """Return whether the whole 95% interval lies below `limit`."""
        return self.interval()[1] < limit

    def differs_from(self, value: float, margin: float) -> bool:
        """Return whether the whole 95% interval lies more than `margin` away from `value`."""
        return self.is_above(value + margin) or self.is_below(value - margin)

    def compare_with(self, value: float, margin: float) -> str:
        """Return where the whole 95% interval lies.

        Returns:
            `above` or `below` if it is more than `margin` away from `value`, `near` if it is within that margin, and
            otherwise `unclear`.
        """
        if self.differs_from(value, margin):
            return "above" if self.is_above(value) else "below"
        return "near" if self.is_above(value - margin) and self.is_below(value + margin) else "unclear"

    @property
    def wording_sd(self) -> float | None:
        """The standard deviation of the quantity between wordings, beyond what chance explains.

        This is the method of moments. With W wordings and m problems, a spread s between wordings makes the variance
        by wording exceed the variance by problem by `s² (1 - W / m) / W`. It is None with too few of either.
        """
        if self.influence is None:
            return None
        n_wordings = self.influence.n_wordings
        n_problems = len(self.influence.values)
        if not MIN_WORDINGS <= n_wordings <= n_problems / 2:
            return None
        excess_variance = max(self.influence.variance_by_wording - self.influence.variance, 0)
        return sqrt(n_wordings * excess_variance / (1 - n_wordings / n_problems))

    def with_reason(self, reason: str | None) -> "Measure":
        """Return the measure with this reason, unless it has one already."""
        return replace(self, reason=self.reason or reason)

    def with_extra_error(self, error: float) -> "Measure":
        """Return the measure with one more standard error, independent of its others, added to its allowance."""
        measure = self
        if self.influence:
            allowance = hypot(self.influence.allowance, error)
            measure = replace(measure, influence=replace(self.influence, allowance=allowance))
        if self.extremes:
            lowest, highest = self.extremes
            measure = replace(measure, extremes=(lowest.with_extra_error(error), highest.with_extra_error(error)))
        return measure


NOT_IN_DESIGN = Measure(reason="not_in_design")
"""Stands for a quantity that a condition does not measure."""


def measure_from_bounds(estimate: float | None, low: float, high: float, n: int) -> Measure:
    """Build a measure that is known by its bounds. It keeps its estimate only if both bounds are finite."""
    if isfinite(low) and isfinite(high):
        return Measure(estimate, n, "few_bounded", bounds=(low, high))
    reason = "one_sided" if isfinite(low) or isfinite(high) else "unbounded"
    return Measure(None, n, reason, bounds=(low, high))


def _log_odds_interval(probability: float, half_width: float) -> tuple[float, float]:
    """Return an interval that is symmetric in log-odds, and so stays between 0 and 1."""
    odds = probability / (1 - probability)
    log_odds_half_width = half_width / (probability * (1 - probability))
    factor = float(np.exp(min(log_odds_half_width, MAX_LOG_ODDS_HALF_WIDTH)))
    return odds / (odds + factor), odds * factor / (odds * factor + 1)


def _wilson_interval(share: float, n: int, influence: Influence, level: float) -> tuple[float, float]:
    """Return Wilson's (1927) score interval for a share, allowing for clustering.

    Wilson's formula assumes independent observations. So it is given an effective sample size: the number of
    independent problems that would have the same uncertainty as `influence` shows.
    """
    from statsmodels.stats.proportion import proportion_confint

    # This is what `mean_of` gives for n problems with one value each. Its allowance is then 1 / (n + 2).
    variance_if_independent = share * (1 - share) / (n - 1) + (n + 2) ** -2
    half_width_if_independent = t_quantile(level, influence.degrees) * sqrt(variance_if_independent)
    # If every value is the same, the wordings cannot differ.
    has_both_outcomes = 0 < share < 1
    half_width = influence.half_width(level, by_wording=has_both_outcomes)
    effective_n = n * (half_width_if_independent / half_width) ** 2
    low, high = proportion_confint(share * effective_n, effective_n, alpha=1 - level, method="wilson")
    return (0.0 if share == 0 else float(low)), (1.0 if share == 1 else float(high))
