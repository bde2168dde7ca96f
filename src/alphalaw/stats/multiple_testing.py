"""Decides which of many estimates may be said to differ from zero, so that chance alone seldom gives a finding."""

from collections.abc import Iterable

from alphalaw.stats.measure import Measure

FALSE_CLAIM_RATE = 0.05
"""The accepted chance of a false finding: that any of several estimates is wrongly said to differ from zero."""


def corrected_level(measures: Iterable[Measure]) -> float:
    """Return the confidence level at which each of these measures may be said to differ from zero.

    This is Holm's (1979) step-down rule. It starts at 1 - 0.05 / m for m measures, and relaxes as clear ones are
    set aside. The chance of any false finding among them is then at most 5%.
    """
    undecided = [measure for measure in measures if measure.is_known]
    while True:
        level = 1 - FALSE_CLAIM_RATE / max(len(undecided), 1)
        still_undecided = [measure for measure in undecided if not excludes_zero(measure, level)]
        if len(still_undecided) == len(undecided):
            return level
        undecided = still_undecided


def excludes_zero(measure: Measure, level: float) -> bool:
    """Return whether the measure's interval at this confidence level lies wholly on one side of zero."""
    low, high = measure.interval(level)
    return low > 0 or high < 0
