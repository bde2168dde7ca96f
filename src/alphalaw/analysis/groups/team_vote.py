"""One round of a team's debate: its vote, and the cheaper ways to an answer that it is compared with."""

from dataclasses import dataclass, replace
from functools import cached_property
from math import log2

import numpy as np

from alphalaw.analysis.rounds.gains import NEGLIGIBLE_GAIN
from alphalaw.stats.combining import difference
from alphalaw.stats.law import Floats
from alphalaw.stats.means import mean_of
from alphalaw.stats.measure import Measure, Scale
from alphalaw.stats.multiple_testing import FALSE_CLAIM_RATE
from alphalaw.stats.revisions import Mask
from alphalaw.stats.scoring import log_loss
from alphalaw.store.results.table import TableRow

DOUBLING_GAIN = 0.1
"""What twice as many answers may add to a vote's accuracy. It is allowed for where too few were drawn."""


@dataclass(frozen=True)
class Member:
    """A member's own vote over its first answers, and what the debate gains over it."""

    name: str
    accuracy: Measure
    gain: Measure
    n_drawn: int
    """The answers in its vote."""
    n_affordable: int
    """The answers of its own that the debate's cost would buy."""
    handicap: float
    """How much too high the gain may be, because too few answers were drawn."""


class TeamVote:
    """One row of sql/analyses/group_votes.sql. Its arrays have one entry for each conversation."""

    def __init__(self, row: TableRow, *, is_excluded: bool) -> None:
        self.row = row
        self.step: int = row["step"]
        self.is_excluded = is_excluded
        self.problems = np.array(row["problems"])
        self.wordings = np.array(row["wordings"])
        self.scores = np.array(row["votes"], float)
        self.losses = log_loss(np.array(row["on_key"], float))

    @cached_property
    def accuracy(self) -> Measure:
        """How often the vote is right."""
        return self._accuracy_among(np.ones(len(self.scores), dtype=bool))

    @cached_property
    def log_loss(self) -> Measure:
        return self._mean(self.losses, "distance")

    @cached_property
    def equal_cost_accuracy(self) -> Measure:
        """How often the whole team is right when it votes over as many first answers as the debate's cost would buy."""
        if (self.row["equal_cost_votes"] or 1) <= self.row["n_agents"] < self.row["affordable_votes"]:
            return Measure(reason="no_draws")
        accuracy = self._mean(np.array(self.row["first_votes"], float), "share")
        return accuracy.with_reason("few_draws" if self.equal_cost_handicap else None)

    @cached_property
    def equal_cost_handicap(self) -> float:
        return _handicap(self.row["equal_cost_votes"] or 1, self.row["affordable_votes"])

    @cached_property
    def members(self) -> list[Member]:
        """Those who could have answered in the team's place, with the hardest to beat first."""
        members = []
        for member in self.row["members"] or ():
            scores = np.array(member["scores"], float)
            accuracy = self._mean(scores, "share")
            gain = difference(accuracy, self._accuracy_among(~np.isnan(scores)))
            if not gain.is_known:
                continue
            # Without further draws there is no claim about equal cost, and so nothing to make up for.
            handicap = _handicap(member["n_drawn"], member["n_affordable"]) if member["has_draws"] else 0.0
            members.append(Member(member["name"], accuracy, gain, member["n_drawn"], member["n_affordable"], handicap))
        return sorted(members, key=lambda member: member.gain.estimate or 0.0)

    @cached_property
    def best_member_gain(self) -> Measure:
        """The least of the debate's gains over its members."""
        if not self.members:
            return Measure(reason="not_in_design")
        least = self.members[0].gain
        return Measure(least.estimate, least.n, bounds=self._least_gain_interval(0.95), scale="gain")

    def best_member_effect(self, level: float) -> str | None:
        """Return how the debate fares against the best member, at this confidence level."""
        if not self.members:
            return None
        high = self._least_gain_interval(level)[1]
        low = min(member.gain.interval(level)[0] - member.handicap for member in self.members)
        return effect_between(low, high)

    def _least_gain_interval(self, level: float) -> tuple[float, float]:
        """Return an interval for the gain over whichever member is truly best.

        The member who did best here may only have been lucky, so the upper end allows for that choice by Bonferroni's
        rule. The lower end needs none, since it must hold against every member (an intersection-union test).
        """
        level_for_choice = 1 - min(1 - level, FALSE_CLAIM_RATE) / len(self.members)
        low = min(member.gain.interval(level)[0] for member in self.members)
        high = min(member.gain.interval(level_for_choice)[1] for member in self.members)
        return low, high

    def _accuracy_among(self, conversations: Mask) -> Measure:
        """Return the vote's accuracy, with an interval that holds however the unread turns would have voted."""
        accuracy = self._mean(np.where(conversations, self.scores, np.nan), "share")
        n_unread = np.array(self.row["n_unread"])
        if not (accuracy.is_known and n_unread[conversations].any()):
            return accuracy
        right_leads = np.array(self.row["right_leads"])
        at_worst = np.where(n_unread > 0, right_leads > n_unread, self.scores)
        at_best = np.where(n_unread > 0, (1 + np.sign(right_leads + n_unread)) / 2, self.scores)
        lowest = self._mean(np.where(conversations, at_worst, np.nan), "share")
        highest = self._mean(np.where(conversations, at_best, np.nan), "share")
        return replace(accuracy, extremes=(lowest, highest), warnings=("unread",))

    def _mean(self, values: Floats, scale: Scale) -> Measure:
        if self.is_excluded:
            return Measure(reason="excluded")
        if np.isnan(values).all():
            return Measure(reason="no_votes" if self.row["agreement"] is None else "no_key")
        return mean_of(values, self.problems, self.wordings, scale)


def _handicap(n_drawn: int, n_affordable: int) -> float:
    return DOUBLING_GAIN * max(log2(n_affordable / n_drawn), 0)


def effect_between(low: float, high: float) -> str:
    """Return helps, harms, negligible or unclear, for a gain that lies between these ends."""
    if low > 0:
        return "helps"
    if high < 0:
        return "harms"
    return "negligible" if max(-low, high) < NEGLIGIBLE_GAIN else "unclear"
