"""Decide what may be reported about a gain in accuracy. The tables `rounds` and `group_rounds` share these rules."""

from collections.abc import Callable

from alphalaw.stats.measure import Measure

NEGLIGIBLE_GAIN = 0.05
"""A change in accuracy that is smaller than this counts as small."""


def classify_interval(low: float, high: float) -> str:
    """Classify a gain by the ends of its interval.

    It `helps` if the interval is above 0, and `harms` if it is below 0. Otherwise it is `negligible` if the interval is
    within ±`NEGLIGIBLE_GAIN`, and `unclear` if not.
    """
    if low > 0:
        return "helps"
    if high < 0:
        return "harms"
    return "negligible" if max(-low, high) < NEGLIGIBLE_GAIN else "unclear"


def classify_gain(gain: Measure, level: float) -> str | None:
    """Classify a gain by its interval at this confidence level. Return None if it was not measured."""
    return classify_interval(*gain.interval(level)) if gain.is_known else None


def last_useful_index(gain: Callable[[int, int], Measure], n_steps: int, level: float = 0.95) -> int | None:
    """Return the index of the first step after which every gain is shown to be small, or None if there is none.

    A gain that is merely unclear is no reason to stop, since in a small study every gain is unclear. A round is not
    called useful unless it clearly improves on the first answer. The last round has nothing after it, so its own gain
    must be clear too.

    Args:
        gain: `gain(start, end)` is the accuracy at index `end` minus that at index `start`.
        n_steps: The number of steps, including the first answer at index 0.
        level: The confidence level that a finding needs, before allowing for the number of steps that are tried.
    """
    last = n_steps - 1
    level_per_step = 1 - (1 - level) / max(last, 1)

    def is_small_gain(start: int, end: int) -> bool:
        later_gain = gain(start, end)
        _, high = later_gain.interval(level_per_step)
        return high < NEGLIGIBLE_GAIN and not later_gain.is_above(0)

    def is_clear_gain(start: int, end: int) -> bool:
        low, _ = gain(start, end).interval(level)
        return low > 0

    # The most accurate later step is the likeliest to rule a stop out, so trying it first saves most of the work.
    best_first = sorted(range(1, n_steps), key=lambda end: -(gain(0, end).estimate or 0))
    for start in range(last):
        is_useful = start == 0 or is_clear_gain(0, start)
        if is_useful and all(is_small_gain(start, end) for end in best_first if end > start):
            return start
    return last if is_clear_gain(0, last) and is_clear_gain(last - 1, last) else None
