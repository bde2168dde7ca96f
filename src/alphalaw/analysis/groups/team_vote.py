"""Measure a team's vote after one round of debate, and compare it with votes that need no debate.

A debate is worth its cost only if it beats spending the same money on independent first answers, whether from the whole
team or from its best member. The query `group_votes` counts the votes, and `group_rounds` publishes these measures.
"""

from dataclasses import dataclass
from functools import cached_property
from math import log2

import numpy as np

from alphalaw.analysis.rounds.accuracy import widen_for_unread
from alphalaw.analysis.rounds.gains import classify_interval
from alphalaw.stats.combining import difference
from alphalaw.stats.law import Floats
from alphalaw.stats.means import mean_of
from alphalaw.stats.measure import Measure, Scale
from alphalaw.stats.multiple_testing import FALSE_CLAIM_RATE
from alphalaw.stats.revisions import Mask
from alphalaw.stats.scoring import log_loss
from alphalaw.store.results.table import TableRow

DOUBLING_GAIN = 0.1
"""The accuracy that a vote is assumed to gain, at most, from twice as many answers. See `_handicap`."""


@dataclass(frozen=True)
class Member:
    """A vote over one member's own first answers, and what the debate gains over it."""

    name: str
    """The member's model or, in a log of one model, its agent."""
    accuracy: Measure
    """How often that vote is right."""
    gain: Measure
    """The debate's accuracy minus that vote's, paired by problem."""
    n_drawn: int
    """The number of answers in that vote."""
    n_affordable: int
    """The number of this member's answers that the debate's cost would pay for."""
    handicap: float
    """How much too high the gain may be, because fewer answers were drawn than were affordable."""


class TeamVote:
    """One team's vote at one step, in each of its n conversations.

    Attributes:
        row: The row of the query `group_votes`. The table `group_rounds` documents its single values.
        is_excluded: Whether any member's cell is excluded, which leaves every measure without a number.
        scores: (n,) 1 if the vote is right and 0 if it is wrong. A tie gets the share of its answers that are right.
        losses: (n,) the log loss of the agents' median probabilities.
    """

    def __init__(self, row: TableRow, *, is_excluded: bool) -> None:
        self.row = row
        self.is_excluded = is_excluded
        self.step: int = row["step"]
        self.is_reflection: bool = row["is_reflection"]
        self.problems = np.array(row["problems"])
        self.wordings = np.array(row["wordings"])
        self.scores = np.array(row["votes"], float)
        probabilities_on_key = np.array(row["on_key"], float)
        self.losses = log_loss(probabilities_on_key)

    @cached_property
    def accuracy(self) -> Measure:
        """How often the vote is right."""
        return self._accuracy_among(np.ones(len(self.scores), dtype=bool))

    @cached_property
    def log_loss(self) -> Measure:
        """The mean of `losses`."""
        # The scale `distance` is for any number that cannot be negative.
        return self._mean(self.losses, "distance")

    @cached_property
    def equal_cost_accuracy(self) -> Measure:
        """How often a vote is right over as many of the team's first answers as the debate's cost would pay for."""
        has_no_extra_draws = self._n_first_answers <= self.row["n_agents"]
        if has_no_extra_draws and self.row["affordable_votes"] > self.row["n_agents"]:
            return Measure(reason="no_draws")
        # `first_votes` holds each conversation's score in the vote among first answers.
        accuracy = self._mean(np.array(self.row["first_votes"], float), "share")
        return accuracy.with_reason("few_draws" if self.equal_cost_handicap else None)

    @cached_property
    def equal_cost_handicap(self) -> float:
        """How much too low `equal_cost_accuracy` may be, because too few first answers were drawn."""
        return _handicap(self._n_first_answers, self.row["affordable_votes"])

    @cached_property
    def members(self) -> list[Member]:
        """The members who could have answered in the team's place, with the hardest to beat first."""
        members = []
        for member in self.row["members"] or ():
            scores = np.array(member["scores"], float)
            accuracy = self._mean(scores, "share")
            gain = difference(accuracy, self._accuracy_among(~np.isnan(scores)))
            if not gain.is_known:
                continue
            # If no extra first answers were drawn, the comparison is not meant to be at equal cost, so has no handicap.
            handicap = _handicap(member["n_drawn"], member["n_affordable"]) if member["has_draws"] else 0.0
            members.append(Member(member["name"], accuracy, gain, member["n_drawn"], member["n_affordable"], handicap))
        return sorted(members, key=lambda member: member.gain.estimate or 0.0)

    @cached_property
    def best_member_gain(self) -> Measure:
        """The smallest of the debate's gains over its members."""
        if not self.members:
            return Measure(reason="not_in_design")
        smallest = self.members[0].gain
        return Measure(smallest.estimate, smallest.n, bounds=self._smallest_gain_interval(0.95), scale="gain")

    def best_member_effect(self, level: float) -> str | None:
        """Classify the gain over the best member. To help, the debate must beat every member by its handicap."""
        if not self.members:
            return None
        _, high = self._smallest_gain_interval(level)
        low = min(member.gain.interval(level)[0] - member.handicap for member in self.members)
        return classify_interval(low, high)

    @property
    def _n_first_answers(self) -> int:
        """The number of first answers that were drawn for the vote at equal cost."""
        return self.row["equal_cost_votes"] or 1

    def _smallest_gain_interval(self, level: float) -> tuple[float, float]:
        """Return an interval for the gain over whichever member is truly best.

        The member who did best here may only have been lucky, so the upper end allows for that choice by Bonferroni's
        rule. The lower end needs no correction, since it must hold against every member (an intersection-union test).
        """
        level_for_choice = 1 - min(1 - level, FALSE_CLAIM_RATE) / len(self.members)
        low = min(member.gain.interval(level)[0] for member in self.members)
        high = min(member.gain.interval(level_for_choice)[1] for member in self.members)
        return low, high

    def _accuracy_among(self, is_selected: Mask) -> Measure:
        """Return the accuracy in these conversations, with an interval that holds however unread turns voted."""
        accuracy = self._mean(np.where(is_selected, self.scores, np.nan), "share")
        n_unread = np.array(self.row["n_unread"])
        if not (accuracy.is_known and n_unread[is_selected].any()):
            return accuracy
        # A lead is the votes for the right answer minus those for the commonest wrong one.
        leads = np.array(self.row["right_leads"])
        scores_if_all_wrong = leads > n_unread
        # This scores 1 for a win, 0.5 for a tie and 0 for a loss.
        scores_if_all_right = (1 + np.sign(leads + n_unread)) / 2
        extremes = []
        for filled_scores in (scores_if_all_wrong, scores_if_all_right):
            scores = np.where(n_unread > 0, filled_scores, self.scores)
            extremes.append(self._mean(np.where(is_selected, scores, np.nan), "share"))
        return widen_for_unread(accuracy, *extremes)

    def _mean(self, values: Floats, scale: Scale) -> Measure:
        if self.is_excluded:
            return Measure(reason="excluded")
        if np.isnan(values).all():
            return Measure(reason="no_votes" if self.row["agreement"] is None else "no_key")
        return mean_of(values, self.problems, self.wordings, scale)


def _handicap(n_drawn: int, n_affordable: int) -> float:
    """Return how much accuracy a vote may lack because it has fewer answers than the debate's cost would pay for.

    With 4 answers drawn and 16 affordable, the vote is two doublings short, which gives 2 × `DOUBLING_GAIN`.
    """
    return DOUBLING_GAIN * max(log2(n_affordable / n_drawn), 0)
