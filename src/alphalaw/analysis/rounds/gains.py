"""When a loop did stop, and when it could have stopped at little loss."""

from collections.abc import Callable
from typing import Literal

import numpy as np

from alphalaw.stats.law import Floats
from alphalaw.stats.measure import Measure
from alphalaw.stats.revisions import Mask

NEGLIGIBLE_GAIN = 0.05
"""A change in accuracy that is smaller than this counts as small."""
MAX_DISAGREEMENT_WITH_KEY = 0.02
"""A loop's own grader may differ from ours on this share of answers, and still be the key."""
CLEAR_Z = 3.3
"""Chance passes this many standard errors in one test of two thousand. Each round is tested, so it must be strict."""

StopRule = Literal["key", "maybe_key", "favours_right"]


def find_stop_rule(rights: Floats, is_continued: Mask) -> StopRule | None:
    """Return how a loop's decision to stop depends on whether the answer was right.

    A loop may check its answers in only some rounds. So the key is looked for in the rounds where most right answers
    stop, and a weaker link in each round alone and together with all later ones.

    Args:
        rights: (n, S) 1 for a right answer, 0 for a wrong one, and NaN where no decision followed a known answer.
        is_continued: (n, S) whether the conversation went on after that answer.

    Returns:
        "key" if it stops on right answers and on no others, "favours_right" if it stops on them more often, or None.
    """
    is_right = rights == 1
    is_wrong = rights == 0
    cells = [is_right & ~is_continued, is_right & is_continued, is_wrong & ~is_continued, is_wrong & is_continued]
    counts = np.column_stack([cell.sum(axis=0) for cell in cells]).astype(float)

    right_stopped = counts[:, 0]
    right_continued = counts[:, 1]
    checked_rounds = counts[right_stopped > right_continued]
    if _association_z(checked_rounds) > CLEAR_Z and _agrees_with_key(checked_rounds):
        return "key"
    for first in range(len(counts)):
        if max(_association_z(counts[first : first + 1]), _association_z(counts[first:])) > CLEAR_Z:
            return "favours_right"
    return None


def _agrees_with_key(counts: Floats) -> bool:
    right_stopped, right_continued, wrong_stopped, wrong_continued = counts.sum(axis=0)
    right_missed = right_continued / (right_stopped + right_continued)
    wrong_missed = wrong_stopped / (wrong_stopped + wrong_continued)
    return bool(max(right_missed, wrong_missed) <= MAX_DISAGREEMENT_WITH_KEY)


def _association_z(counts: Floats) -> float:
    """Return the Cochran-Mantel-Haenszel z of stopping on right answers, with each round as a stratum."""
    right_stopped, right_continued, wrong_stopped, wrong_continued = counts[counts.sum(axis=1) > 1].T
    n_right = right_stopped + right_continued
    n_wrong = wrong_stopped + wrong_continued
    n_stopped = right_stopped + wrong_stopped
    n = n_right + n_wrong
    excess = (right_stopped - n_right * n_stopped / n).sum()
    variance = (n_right * n_wrong * n_stopped * (n - n_stopped) / (n**2 * (n - 1))).sum()
    return float(excess / np.sqrt(variance)) if variance else 0.0


def last_useful_place(gain: Callable[[int, int], Measure], n_steps: int, level: float = 0.95) -> int | None:
    """Return the first step after which every later gain is shown to be small, or None if the data do not show one.

    A gain that is merely unclear is no reason to stop, since in a small study every gain is unclear. A round is not
    called useful unless it clearly betters the first answer. The last has nothing after it, so its own gain must be
    clear too.

    Args:
        gain: Gives the accuracy at its second step less that at its first. Steps are places from 0.
        n_steps: How many steps there are, with the first answer.
        level: The confidence level that a claim needs, before allowing for the number of steps that are tried.
    """
    last = n_steps - 1
    level_per_step = 1 - (1 - level) / max(last, 1)

    def is_small(later_gain: Measure) -> bool:
        return later_gain.interval(level_per_step)[1] < NEGLIGIBLE_GAIN and not later_gain.is_above(0)

    def is_clear_gain(start: int, end: int) -> bool:
        return gain(start, end).interval(level)[0] > 0

    # The most accurate later step is the likeliest to rule a stop out, so trying it first saves most of the work.
    best_first = sorted(range(1, n_steps), key=lambda end: -(gain(0, end).estimate or 0))
    for start in range(last):
        is_useful = start == 0 or is_clear_gain(0, start)
        if is_useful and all(is_small(gain(start, end)) for end in best_first if end > start):
            return start
    return last if is_clear_gain(0, last) and is_clear_gain(last - 1, last) else None
