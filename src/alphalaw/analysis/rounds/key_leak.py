"""Detect a loop that stops when its answer is right.

Such a loop gains accuracy even if its model only guesses, because it keeps lucky answers and retries the others. The
gain then comes from the answer key, and not from revision. `Rounds.stop_rule` calls this module.
"""

from typing import Literal

import numpy as np

from alphalaw.stats.law import Floats
from alphalaw.stats.revisions import Mask

MAX_DISAGREEMENT_WITH_KEY = 0.02
"""A loop's own grader may differ from ours on this share of answers, and still count as the key."""
CLEAR_Z = 3.3
"""The z that counts as clear. It is strict because each round is tested: chance exceeds it in one test of 2,000."""

StopRule = Literal["key", "maybe_key", "favours_right"]
"""The values of the column `rounds.stop_rule`. `maybe_key` is decided in `Rounds.stop_rule`."""


def find_stop_rule(outcomes: Floats, is_continued: Mask) -> StopRule | None:
    """Return how a loop's decision to stop depends on whether the answer was right.

    A loop may check its answers in only some rounds. So the test for "key" uses only the rounds where most right
    answers stop. The test for "favours_right" uses each round alone, and each round together with all later ones.

    Args:
        outcomes: For each conversation (row) and round (column), 1 for a right answer and 0 for a wrong one. NaN where
            no decision followed a known answer.
        is_continued: In the same shape, whether the conversation went on after that answer.

    Returns:
        "key" if it stops on right answers and on no others, "favours_right" if it stops on them more often, or None.
    """
    is_right = outcomes == 1
    is_wrong = outcomes == 0
    right_stopped = (is_right & ~is_continued).sum(axis=0)
    right_continued = (is_right & is_continued).sum(axis=0)
    wrong_stopped = (is_wrong & ~is_continued).sum(axis=0)
    wrong_continued = (is_wrong & is_continued).sum(axis=0)
    # This has a row for each round, with those four counts as its columns.
    counts = np.column_stack([right_stopped, right_continued, wrong_stopped, wrong_continued]).astype(float)

    checked_rounds = counts[right_stopped > right_continued]
    if _association_z(checked_rounds) > CLEAR_Z and _agrees_with_key(checked_rounds):
        return "key"
    for first in range(len(counts)):
        this_round = counts[first : first + 1]
        this_and_later_rounds = counts[first:]
        if max(_association_z(this_round), _association_z(this_and_later_rounds)) > CLEAR_Z:
            return "favours_right"
    return None


def _agrees_with_key(counts: Floats) -> bool:
    """Return whether nearly all right answers stop and nearly all wrong ones go on, given four counts per round."""
    right_stopped, right_continued, wrong_stopped, wrong_continued = counts.sum(axis=0)
    right_missed = right_continued / (right_stopped + right_continued)
    wrong_missed = wrong_stopped / (wrong_stopped + wrong_continued)
    return bool(max(right_missed, wrong_missed) <= MAX_DISAGREEMENT_WITH_KEY)


def _association_z(counts: Floats) -> float:
    """Return the Cochran-Mantel-Haenszel z of stopping on right answers, with each round as a stratum.

    z = Σ (observed - expected) / √Σ variance, for the number of right answers that stop. Its expectation and variance
    in each round are the hypergeometric ones, which hold if stopping does not depend on being right.
    """
    right_stopped, right_continued, wrong_stopped, wrong_continued = counts[counts.sum(axis=1) > 1].T
    n_right = right_stopped + right_continued
    n_wrong = wrong_stopped + wrong_continued
    n_stopped = right_stopped + wrong_stopped
    n = n_right + n_wrong
    excess = (right_stopped - n_right * n_stopped / n).sum()
    variance = (n_right * n_wrong * n_stopped * (n - n_stopped) / (n**2 * (n - 1))).sum()
    return float(excess / np.sqrt(variance)) if variance else 0.0
