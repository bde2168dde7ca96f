"""A rate that a model labelled, corrected by a person's labels for a stratified random sample of conversations.

This is prediction-powered inference (Angelopoulos, Duchi and Zrnic 2023, arXiv 2311.01453), which survey sampling knows
as the difference estimator. `analysis/transcripts/rates.py` calls it. The rate is a ratio, and the labeller may be
wrong about both of its parts, so each is corrected in the same way:

    total = Σ labeller's counts + Σ over strata of w × Σ over reviewed conversations of (person's - labeller's count)

Here w is the stratum's number of conversations for each one that was reviewed. The estimate does not rely on the
labeller being any good. A better labeller only makes the interval narrower.
"""

from dataclasses import dataclass
from math import sqrt
from typing import Any

import numpy as np
from numpy.typing import NDArray

from alphalaw.stats.influence import Influence, sum_by_problem
from alphalaw.stats.law import Floats
from alphalaw.stats.means import MIN_PROBLEMS
from alphalaw.stats.measure import Measure
from alphalaw.stats.revisions import Mask

MIN_RATE_VARIANCE = 0.1
"""The least that rate × (1 - rate) is taken to be. Cases that the labeller missed need not be like those it found."""


@dataclass(frozen=True)
class Counts:
    """The two parts of a rate in each of m conversations."""

    events: Floats
    """(m,) how often it happened, such as the number of yields."""
    chances: Floats
    """(m,) how often it could have happened, such as the number of challenges."""

    def residuals(self, rate: float) -> Floats:
        """Return how many more events each conversation has than this rate would give it."""
        return self.events - rate * self.chances


@dataclass(frozen=True)
class StratifiedSample:
    """The m conversations of a scan, and which of them were drawn at random and reviewed."""

    problems: NDArray[Any]
    """(m,) each conversation's id. One that grew after a sample was drawn comes twice: its old part and its new."""
    strata: NDArray[np.intp]
    """(m,) the number of each conversation's stratum, from 0 and with none left out."""
    is_reviewed: Mask
    """(m,) whether it is in the sample."""

    @property
    def sizes(self) -> NDArray[np.intp]:
        """The number of conversations in each stratum."""
        return np.bincount(self.strata)

    @property
    def n_reviewed(self) -> Floats:
        """The number of reviewed conversations in each stratum."""
        return np.bincount(self.strata, weights=self.is_reviewed).astype(float)

    def mean_of_reviewed(self, values: Floats) -> Floats:
        """Return, for each conversation, the mean over its stratum's reviewed ones. It is 0 if there are none."""
        sums = np.bincount(self.strata, weights=values * self.is_reviewed)
        return (sums / np.maximum(self.n_reviewed, 1))[self.strata]


def corrected_rate(sample: StratifiedSample, labeller: Counts, reviewer: Counts) -> Measure:
    """Return the rate that the reviewer would have found in all conversations, clustered by conversation.

    The interval allows both for which conversations were logged, and for which of them were reviewed.

    Args:
        sample: The conversations.
        labeller: The counts by the model's labels.
        reviewer: The counts by the person's labels. They are ignored for a conversation that is not in the sample.
    """
    n_reviewed = int(sample.is_reviewed.sum())
    events = labeller.events.sum() + sample.mean_of_reviewed(reviewer.events - labeller.events).sum()
    chances = labeller.chances.sum() + sample.mean_of_reviewed(reviewer.chances - labeller.chances).sum()
    if n_reviewed < MIN_PROBLEMS or chances < MIN_PROBLEMS:
        return Measure(n=n_reviewed, reason="few_challenges")

    # A correction from a small sample can overshoot.
    rate = float(np.clip(events / chances, 0, 1))
    problems, influences = sum_by_problem(sample.problems, _influences(sample, labeller, reviewer, rate))
    unseen_variance = _variance_of_unseen_mistakes(sample, labeller, rate)
    influence = Influence(
        problems,
        influences / chances,
        # A scan has no wordings to tell apart.
        wordings=np.zeros(len(problems)),
        degrees=n_reviewed - 1,
        # Adding 1 allows for one more event, so that a handful of cases that all agree cannot prove a rate of 0 or 1.
        allowance=float(sqrt(unseen_variance + 1) / chances),
    )
    return Measure(rate, n_reviewed, influence=influence, scale="share")


def _influences(sample: StratifiedSample, labeller: Counts, reviewer: Counts, rate: float) -> Floats:
    """Return how far each conversation moves the corrected total of residuals.

    Each has its own residual by the labeller, and its stratum's mean correction. A reviewed one also moves that mean,
    for itself and for the unreviewed conversations that it stands for.
    """
    corrections = reviewer.residuals(rate) - labeller.residuals(rate)
    mean_corrections = sample.mean_of_reviewed(corrections)
    n_reviewed = np.maximum(sample.n_reviewed, 1)
    small_sample_factor = np.sqrt(n_reviewed / np.maximum(n_reviewed - 1, 1))
    # A reviewed conversation counts once for itself, and once for each unreviewed one that it stands for.
    weights = 1 + (sample.sizes / n_reviewed - 1) * small_sample_factor
    own_effects = np.where(sample.is_reviewed, weights[sample.strata] * (corrections - mean_corrections), 0)
    return labeller.residuals(rate) + mean_corrections + own_effects


def _variance_of_unseen_mistakes(sample: StratifiedSample, labeller: Counts, rate: float) -> float:
    """Return the variance that one more mistake in each stratum's sample would add to the total of residuals.

    A small sample often shows none of a stratum's mistakes, and would then prove the labeller perfect there.
    """
    n_unreviewed = sample.sizes - sample.n_reviewed
    # If a stratum has fewer than two reviewed, the interval becomes wide enough to allow for about one mistake in
    # each of its unreviewed conversations.
    weights = n_unreviewed / np.maximum(sample.n_reviewed, 2)
    # A mislabelled event, such as a yield, moves the total by 1. In a stratum where the labeller found no challenge,
    # a mistake is a missed challenge. Its residual has the variance rate × (1 - rate).
    has_chances = np.bincount(sample.strata, weights=labeller.chances) > 0
    squared_sizes = np.where(has_chances, 1, max(rate * (1 - rate), MIN_RATE_VARIANCE))
    return float(np.sum(weights**2 * squared_sizes))


def reviews_to_halve(corrected: Measure, labelled: Measure, n_conversations: int) -> int | None:
    """Return about how many more conversations must be reviewed to halve the corrected rate's interval.

    With n of N reviewed, the variance that comes from the review shrinks in proportion to 1/n - 1/N, and the allowance
    for unseen mistakes with the square of that. The rest comes from the scan's own size, and stays.

    Args:
        corrected: From `corrected_rate`.
        labelled: The same rate by the labeller alone, whose variance is the part that no review can remove.
        n_conversations: How many conversations the sample was drawn from.

    Returns:
        The number, or None if reviewing every conversation would not be enough.
    """
    if corrected.influence is None or labelled.influence is None or corrected.n >= n_conversations:
        return None
    lasting_variance = labelled.influence.total_variance
    review_variance = max(corrected.influence.variance - lasting_variance, 0)
    sample_sizes = np.arange(corrected.n + 1, n_conversations + 1)
    shrinkage = (1 / sample_sizes - 1 / n_conversations) / (1 / corrected.n - 1 / n_conversations)
    variances = lasting_variance + review_variance * shrinkage + (corrected.influence.allowance * shrinkage) ** 2
    large_enough = sample_sizes[variances <= corrected.influence.total_variance / 4]
    return int(large_enough[0]) - corrected.n if len(large_enough) else None
