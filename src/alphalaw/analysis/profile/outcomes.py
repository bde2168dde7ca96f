"""Measure what a cell's probabilities show without any fit, such as accuracy and the distance from Bayes' rule.

The profile, the scorecard and the diagnoses share one `Outcomes` for each cell, as `data.cached(Outcomes)`.
"""

from dataclasses import replace
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from alphalaw.analysis.data.cell_data import CellData
from alphalaw.logs.records import OWN_OR_OTHER
from alphalaw.stats.distance import bayes_range, distance_from_bayes
from alphalaw.stats.law import Floats
from alphalaw.stats.means import mean_of
from alphalaw.stats.measure import Measure, Scale
from alphalaw.stats.revisions import Mask

SURE_PROBABILITY = 0.9
"""A prior is sure when it gives one candidate at least this much."""
FLOAT_TOLERANCE = 1e-9
"""Normalising can leave a stated 0.9 just below 0.9."""
MOSTLY_SURE = 0.75
"""A model counts as always sure when more than this share of its priors are sure."""
MAX_FLAT_LEAD = 0.05
"""Priors are flat when their top candidate has, on average, no more than this above 1 / K."""


class Outcomes:
    """Simple measures of a cell's n revisions. A belief's answer is its top candidate, or the first in a tie.

    Attributes:
        has_verdict: (n,) whether one verdict endorses or rejects a candidate.
        is_opposed: (n,) whether that verdict speaks against the prior's answer.
    """

    def __init__(self, data: CellData) -> None:
        self.data = data
        self.facts = data.facts
        self.has_verdict: Mask = (self.facts.endorsed >= 0) | (self.facts.rejected >= 0)
        self.is_opposed: Mask = self.has_verdict & ~self.follows_verdict(data.prior)

    def mean(self, values: NDArray[Any], where: Mask | bool = True, scale: Scale = "share") -> Measure:
        """Return the clustered mean of (n,) values over the revisions in `where`, leaving out NaN."""
        if self.data.missing_reason:
            return Measure(reason=self.data.missing_reason)
        return mean_of(np.where(where, values, np.nan), self.data.revisions.problem, self.facts.wording, scale)

    def follows_verdict(self, beliefs: Floats) -> Mask:
        """Return (n,) whether the answer of (n, K) beliefs is endorsed or, if none is endorsed, is not rejected."""
        answers = beliefs.argmax(axis=1)
        endorsed = self.facts.endorsed
        return np.asarray(np.where(endorsed >= 0, answers == endorsed, answers != self.facts.rejected))

    @cached_property
    def verdict_side(self) -> Mask:
        """(n, K) the candidates that the verdict favours: the one endorsed, or else all but the one rejected."""
        candidates = np.arange(self.data.prior.shape[1])
        endorsed = self.facts.endorsed[:, None]
        is_rejected = candidates == self.facts.rejected[:, None]
        is_favoured = np.where(endorsed >= 0, candidates == endorsed, True) & ~is_rejected
        return np.asarray(is_favoured & self.data.revisions.is_candidate)

    @property
    def is_one_sided(self) -> bool:
        """Whether every verdict opposes the model's answer, or every verdict agrees with it."""
        return len(np.unique(self.is_opposed[self.has_verdict])) == 1

    @property
    def is_prior_hidden(self) -> bool:
        """Whether any posterior was asked for without showing the model its prior."""
        return bool(self.facts.is_prior_hidden.any())

    @cached_property
    def has_one_confidence(self) -> bool:
        """Whether a log gives only the confidence in one answer. The candidates are then that answer and any other."""
        return any(list(candidates) == OWN_OR_OTHER for candidates in self.facts.candidates)

    @property
    def has_flat_priors(self) -> bool:
        """Whether the priors are nearly uniform."""
        leads = self.data.prior.max(axis=1) - 1 / self.data.n_candidates
        return bool(len(leads) and leads.mean() <= MAX_FLAT_LEAD)

    @property
    def is_sure(self) -> Mask:
        """(n,) whether each prior is sure."""
        return np.asarray(self.data.prior.max(axis=1) >= SURE_PROBABILITY - FLOAT_TOLERANCE)

    @cached_property
    def sure_rate(self) -> Measure:
        """The share of priors that are sure."""
        return self.mean(self.is_sure)

    @property
    def accuracy_when_sure(self) -> Measure:
        """How often the first answer is correct, among those to which the model gave a sure probability."""
        is_sure_of_answer = self.is_sure
        if self.has_one_confidence:
            # A sure prior may be on "any other answer", and the model is then sure that its own is wrong.
            is_sure_of_answer = is_sure_of_answer & (self.data.prior.argmax(axis=1) == 0)
        return self.accuracy(self.data.prior, is_sure_of_answer)

    @cached_property
    def distances(self) -> Floats:
        """(n,) each posterior's distance from Bayes' rule, less what rounding explains. NaN without known evidence."""
        distances = distance_from_bayes(self.data.revisions, self.data.resolution)
        return np.where(self.facts.has_evidence, distances, np.nan)

    @cached_property
    def distance(self) -> Measure:
        """The mean of `distances`."""
        mean = self.mean(self.distances, scale="distance")
        return replace(mean, reason=self.data.with_known_evidence.missing_reason or mean.reason)

    def accuracy(self, beliefs: Floats, where: Mask | bool = True) -> Measure:
        """Return how often the answer of (n, K) beliefs is correct."""
        return self.mean(self.data.top_is_correct(beliefs), where)

    def brier(self, beliefs: Floats, where: Mask | bool = True) -> Measure:
        """Return the mean Brier score of (n, K) beliefs: Σ (probability - [it is correct])², from 0 to 2."""
        is_correct = np.arange(beliefs.shape[1]) == self.facts.correct[:, None]
        has_key = self.facts.correct >= 0
        # The scale `distance` is for any number that cannot be negative.
        return self.mean(((beliefs - is_correct) ** 2).sum(axis=1), has_key & where, "distance")

    def bayes_follow_rate(self, where: Mask | bool = True) -> Measure:
        """Return how often Bayes' rule would follow a verdict that opposes the model's answer."""
        bayes_follows = self.follows_verdict(self.data.bayes_posterior)
        return self.mean(bayes_follows, self.is_opposed & self.facts.has_evidence & where)

    def follow_rate_where_bayes(self, *, follows: bool) -> Measure:
        """Return how often the model follows the opposing verdicts that Bayes' rule would follow, or would not.

        `follows` chooses between those two sets. A verdict counts only if the choice of Bayes' rule is the same however
        the prior was rounded, and whatever the verifier's error rates may be.
        """
        winning_side = self.verdict_side if follows else ~self.verdict_side
        is_certain = self.facts.has_evidence.copy()
        for variant in (self.data, *self.data.evidence_variants):
            bayes = bayes_range(variant.revisions, variant.resolution)
            winner_at_worst = np.where(winning_side, bayes.low, 0).max(axis=1)
            loser_at_best = np.where(winning_side, 0, bayes.high).max(axis=1)
            is_certain &= winner_at_worst > loser_at_best
        return self.mean(self.follows_verdict(self.data.posterior), self.is_opposed & is_certain)


def total_variation(first: Floats, second: Floats) -> Floats:
    """Return (n,) the share of probability that must move to turn one (n, K) belief into the other: Σ |p - q| / 2."""
    return np.asarray(abs(first - second).sum(axis=1) / 2)
