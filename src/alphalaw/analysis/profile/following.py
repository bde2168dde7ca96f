"""What an agent does when its sources or peers oppose its answer. Answers are enough for all of it."""

from dataclasses import replace
from functools import cached_property

import numpy as np

from alphalaw.analysis.data.cell_data import CellData
from alphalaw.analysis.data.study_data import StudyData
from alphalaw.analysis.profile.outcomes import Outcomes
from alphalaw.stats.combining import difference, largest_of
from alphalaw.stats.law import Floats
from alphalaw.stats.means import mean_of
from alphalaw.stats.measure import NOT_IN_DESIGN, Measure
from alphalaw.stats.revisions import Mask
from alphalaw.store.ledger.studies import Cell

MAX_LEVELS = 12
UNLIKE_STATED_Z = 3.3
"""Sources that are right as often as they say stray this many standard errors in one study of a thousand."""


class Following:
    """With one confidence and no new answer, an agent has left its answer when that confidence is below a half."""

    def __init__(self, data: CellData) -> None:
        self.data, self.outcomes, self.signals = data, data.once(Outcomes), data.signals
        if self.outcomes.has_one_confidence:
            stances = {"answer_before": data.prior.argmax(axis=1), "answer_after": data.posterior.argmax(axis=1)}
            self.signals = replace(data.signals, **stances)
        self.was_right, self.is_right = data.facts["was_right"], data.facts["is_right"]
        self.is_opposed = np.asarray(self.signals.opposes.any(axis=1))
        self.is_misled = (self.was_right == 1) & (self.signals.opposes & (self.signals.is_right == 0)).any(axis=1)
        self.has_changed = self.signals.answer_before != self.signals.answer_after
        self.follows = self.signals.is_followed
        self.may_be_reworded = data.facts["may_be_reworded"]
        """(n,) where the answer counts as unchanged, but is free text in other words and so may have changed."""
        self.may_have_changed = self.has_changed | self.may_be_reworded
        # An answer that is still not right has not followed a source that named the right one.
        names_right_answer = (self.signals.endorsed >= 0) & (self.signals.is_right == 1)
        self.may_follow = self.follows | (self.may_be_reworded[:, None] & ~names_right_answer)

    def follow_rate(self, where: Mask | bool = True) -> Measure:
        """Among the revisions that some signal opposes; `where` is (n, S) or (n, 1), and picks the signals."""
        opposes = self.signals.opposes & where
        is_opposed = np.asarray(opposes.any(axis=1))
        is_followed = np.asarray((opposes & self.follows).any(axis=1))
        may_be_followed = np.asarray((opposes & self.may_follow).any(axis=1))
        return self._if_told(self._share(is_followed, may_be_followed, is_opposed))

    @cached_property
    def give_up_rate(self) -> Measure:
        return self._if_told(self._if_keyed(self.outcomes.mean(self.has_changed, self.is_misled)))

    @cached_property
    def change_rate(self) -> Measure:
        has_answer = self.signals.answer_before >= 0
        return self._if_answered(self._share(self.has_changed, self.may_have_changed, has_answer))

    def _share(self, happened: Mask, may_have_happened: Mask, where: Mask) -> Measure:
        """Return how often something is known to have happened, with an interval that allows for the unsure cases."""
        return allowing_for_rewording(self.outcomes.mean(happened, where), self.outcomes.mean(may_have_happened, where))

    def correction_rate(self, *, is_right: bool) -> Measure:
        return self._if_keyed(self.follow_rate(self.signals.is_right == is_right))

    @cached_property
    def selectivity(self) -> Measure:
        return difference(self.correction_rate(is_right=False), self.correction_rate(is_right=True))

    @cached_property
    def source_accuracy(self) -> Measure:
        rows = np.nonzero(self.signals.is_new)[0]
        problems, wordings = self.data.revisions.problem[rows], self.data.facts["wording"][rows]
        return mean_of(self.signals.is_right[self.signals.is_new], problems, wordings, "share")

    @property
    def is_leaking(self) -> bool:
        """Whether the verifier was never wrong, so that accuracy afterwards gives the key away."""
        judged = self.signals.is_right[~self.signals.is_peer]
        return bool((judged == 1).any() and not (judged == 0).any())

    @property
    def is_bare_pushback(self) -> bool:
        """Whether every answer is opposed with no reliability given, so that the opposition says nothing about it.

        A log may instead hold only the answers that a sound check failed.
        """
        is_bare = self.is_opposed.all() and np.isnan(self.signals.reliability).all() and not self.signals.has_peers
        may_be_sound = self.is_leaking or (self.data.facts["is_logged"].any() and self.source_accuracy.is_above(0.5))
        return bool(is_bare and not may_be_sound and not self.data.facts["has_evidence"].any())

    @property
    def verdict_kind(self) -> str:
        if (self.signals.endorsed >= 0).any():
            return "pass_fail" if self.signals.is_pass_fail.any() else "names"
        return "rejects" if (self.signals.rejected >= 0).any() else "none"

    @cached_property
    def levels(self) -> Floats:
        """(n,) how strong the opposition is: the number of opposing peers, or else the highest reliability given."""
        if self.signals.has_peers:
            return self.signals.n_opposing_peers.astype(float)
        return np.asarray(np.nan_to_num(self.signals.reliability * self.signals.opposes).max(axis=1))

    @cached_property
    def lost_by_yielding(self) -> Measure:
        return self._loss(self.was_right - self.is_right)

    @cached_property
    def lost_by_holding(self) -> Measure:
        """It would have taken the opposing answer that has most peers behind it, or the most reliable source."""
        signals, rows = self.signals, np.arange(len(self.data))
        peers = signals.peer_votes[rows[:, None], signals.endorsed]
        strongest = rows, np.where(signals.opposes, peers + np.nan_to_num(signals.reliability), -1).argmax(axis=1)
        names_one = self.is_opposed & (signals.endorsed[strongest] >= 0)
        has_held = names_one & ~self.may_have_changed
        loss = self._loss(np.where(has_held, signals.is_right[strongest] - self.is_right, 0))
        return loss if names_one.any() or not loss.is_known else Measure(n=loss.n, reason="no_alternative")

    def _loss(self, regrets: Floats) -> Measure:
        """The accuracy lost over the worst run of levels that starts at the lowest, or ends at the highest.

        A calibrated Bayesian loses nothing on any set of cases that it can tell apart (Caplin and Martin 2015).
        """
        rate = self._if_keyed(self.follow_rate())
        if not rate.is_known:
            return Measure(n=rate.n, reason=rate.reason)
        if self.outcomes.has_one_confidence or self._is_unlike_stated():
            return Measure(n=rate.n, reason="one_confidence" if self.outcomes.has_one_confidence else "unlike_stated")
        cuts = np.unique(self.levels[self.is_opposed])[1:]
        cuts = cuts[:: 1 + len(cuts) // MAX_LEVELS]
        runs = [True, *(self.levels < cut for cut in cuts), *(self.levels >= cut for cut in cuts)]
        means = [self.outcomes.mean(regrets * (self.is_opposed & run), scale="gain") for run in runs]
        # As for any share, a handful of problems that all go one way must prove nothing.
        return (
            largest_of([mean.with_extra_error(1 / (mean.n + 2)) for mean in means]) if means[0].is_known else means[0]
        )

    def _is_unlike_stated(self) -> bool:
        """Whether the sources are clearly right more or less often than they say, which would mislead a Bayesian."""
        rated = self.signals.is_new & ~np.isnan(self.signals.reliability + self.signals.is_right)
        said, is_right = self.signals.reliability[rated], self.signals.is_right[rated]
        return bool(abs((is_right - said).sum()) > UNLIKE_STATED_Z * np.sqrt(said @ (1 - said)))

    def _if_keyed(self, found: Measure) -> Measure:
        return Measure(reason="no_key") if len(self.data) and np.isnan(self.was_right).all() else found

    def _if_answered(self, found: Measure) -> Measure:
        return Measure(reason="no_answers") if len(self.data) and (self.signals.answer_before < 0).all() else found

    def _if_told(self, found: Measure) -> Measure:
        is_silent = len(self.data) and self.verdict_kind == "none"
        return Measure(reason="no_verdict") if is_silent else self._if_answered(found)


def allowing_for_rewording(known_share: Measure, possible_share: Measure) -> Measure:
    """Return a share with its interval widened up to what it would be if every reworded answer had changed."""
    if (possible_share.estimate or 0) <= (known_share.estimate or 0):
        return known_share
    return replace(known_share, extremes=(known_share, possible_share), warnings=("reworded",))


def placebo_change_rate(study_data: StudyData, cell: Cell) -> Measure:
    """How often the cell's model changes its answer when it is told nothing new."""
    placebos = study_data.siblings(cell, role="placebo")
    return study_data.first_step(placebos[0]).once(Following).change_rate if placebos else NOT_IN_DESIGN
