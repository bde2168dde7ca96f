"""What a cell's probabilities show with no fit: the side that each verdict takes, and the distance from Bayes."""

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

SURE = 0.9
"""A prior is sure when it gives one candidate this much."""
FLAT = 0.05
"""Priors are flat when their top candidate has, on average, no more than this above an even share."""


class Outcomes:
    """Among tied candidates, the first is the answer."""

    def __init__(self, data: CellData) -> None:
        self.data = data
        self.correct, self.endorsed, self.rejected = (data.facts[name] for name in ("correct", "endorsed", "rejected"))
        self.has_evidence: Mask = data.facts["has_evidence"]
        self.has_verdict: Mask = (self.endorsed >= 0) | (self.rejected >= 0)
        self.is_opposed: Mask = self.has_verdict & ~self.obeys(data.prior)

    def mean(self, values: NDArray[Any], where: Mask | bool = True, scale: Scale = "share") -> Measure:
        """The mean over the revisions in `where`, leaving out NaN."""
        if self.data.withheld:
            return Measure(reason=self.data.withheld)
        chosen = np.where(where, values, np.nan)
        return mean_of(chosen, self.data.revisions.problem, self.data.facts["wording"], scale)

    def obeys(self, beliefs: Floats) -> Mask:
        """(n,) whether the answer in these beliefs is the endorsed candidate, or else not the rejected one."""
        answer = beliefs.argmax(axis=1)
        return np.asarray(np.where(self.endorsed >= 0, answer == self.endorsed, answer != self.rejected))

    @cached_property
    def verdict(self) -> Floats:
        """(n, K) 1 on an endorsed candidate, and -1 on a rejected one."""
        positions = np.arange(self.data.prior.shape[1])
        is_endorsed, is_rejected = (positions == index[:, None] for index in (self.endorsed, self.rejected))
        return np.asarray(1.0 * is_endorsed - is_rejected)

    @cached_property
    def verdict_side(self) -> Mask:
        """(n, K) the candidates that the verdict favours."""
        favoured = np.where(self.endorsed[:, None] >= 0, self.verdict > 0, self.verdict == 0)
        return favoured & self.data.revisions.is_candidate

    @property
    def is_one_sided(self) -> bool:
        """Whether every verdict opposes the model's answer, or every one agrees with it."""
        return len(np.unique(self.is_opposed[self.has_verdict])) == 1

    @property
    def is_prior_hidden(self) -> bool:
        return bool(self.data.facts["is_prior_hidden"].any())

    @cached_property
    def has_one_confidence(self) -> bool:
        """Whether it is a log of the confidence in one answer, whose candidates are that answer and anything else."""
        return any(list(each) == OWN_OR_OTHER for each in self.data.facts.get("candidates", ()))

    @property
    def has_flat_priors(self) -> bool:
        lead = self.data.prior.max(axis=1) - 1 / self.data.revisions.is_candidate.sum(axis=1)
        return bool(len(lead) and lead.mean() <= FLAT)

    @cached_property
    def sure_rate(self) -> Measure:
        return self.mean(self.data.prior.max(axis=1) >= SURE - 1e-9)

    @cached_property
    def distances(self) -> Floats:
        """(n,) from Bayes' rule; NaN where no reliability was stated."""
        return np.where(self.has_evidence, distance_from_bayes(self.data.revisions, self.data.resolution), np.nan)

    @cached_property
    def distance(self) -> Measure:
        found = self.mean(self.distances, scale="distance")
        return replace(found, reason=self.data.stated.withheld or found.reason)

    def top_is_right(self, beliefs: Floats, where: Mask | bool = True) -> Measure:
        return self.mean(self.data.is_right(beliefs), where)

    def brier(self, beliefs: Floats, where: Mask | bool = True) -> Measure:
        truth = np.arange(beliefs.shape[1]) == self.correct[:, None]
        return self.mean(((beliefs - truth) ** 2).sum(axis=1), (self.correct >= 0) & where, "distance")

    def bayes_follow_rate(self, where: Mask | bool = True) -> Measure:
        return self.mean(self.obeys(self.data.bayes), self.is_opposed & self.has_evidence & where)

    def follow_rate_where_bayes(self, *, follows: bool) -> Measure:
        """Among the opposing verdicts that Bayes' rule would follow, or would not.

        That must hold however the prior was rounded, and whatever the verifier's error rates may be.
        """
        winners, is_certain = self.verdict_side if follows else ~self.verdict_side, self.has_evidence.copy()
        for data in (self.data, *self.data.variants):
            low, high = bayes_range(data.revisions, data.resolution)
            is_certain &= np.where(winners, low, 0).max(axis=1) > np.where(winners, 0, high).max(axis=1)
        return self.mean(self.obeys(self.data.posterior), self.is_opposed & is_certain)
