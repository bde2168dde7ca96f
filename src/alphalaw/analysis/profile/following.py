"""Measure what an agent does when its sources or peers oppose its answer.

None of this needs probabilities, so it also works for a log of answers alone. The scorecard, the diagnoses and the
tables on peers share one `Following` for each cell, as `data.cached(Following)`.
"""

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
"""The most levels of reliability that are looked at one by one."""
MISSTATED_RELIABILITY_Z = 3.3
"""If the stated reliabilities are true, the sources' accuracy is this many standard errors off in 1 study of 1,000."""


class Following:
    """How the answers of n revisions respond to their S signals.

    Some logs give only the confidence in one answer, and no later answer. There, an agent counts as having left its
    answer when that confidence is below a half.

    Attributes:
        is_opposed: (n,) whether any signal speaks against the earlier answer.
        is_misled: (n,) whether the earlier answer is right, and a wrong signal opposes it.
        has_changed: (n,) whether the answer is known to have changed.
        may_have_changed: (n,) the same, also counting new free text, which may only reword the earlier answer.
        may_be_followed: (n, S) whether the later answer agrees with a signal, or is new free text that might agree.
    """

    def __init__(self, data: CellData) -> None:
        self.data = data
        self.facts = data.facts
        self.outcomes = data.cached(Outcomes)
        signals = data.signals
        if self.outcomes.has_one_confidence:
            signals = replace(
                signals, answer_before=data.prior.argmax(axis=1), answer_after=data.posterior.argmax(axis=1)
            )
        self.signals = signals

        self.is_opposed = np.asarray(signals.opposes.any(axis=1))
        is_wrongly_opposed = (signals.opposes & (signals.is_right == 0)).any(axis=1)
        self.is_misled = (self.facts.was_right == 1) & is_wrongly_opposed
        self.has_changed = signals.answer_before != signals.answer_after
        self.may_have_changed = self.has_changed | self.facts.may_be_reworded
        # A reworded answer is still not right, so it has not followed a source that named the right one.
        names_right_answer = (signals.endorsed >= 0) & (signals.is_right == 1)
        self.may_be_followed = signals.is_followed | (self.facts.may_be_reworded[:, None] & ~names_right_answer)

    def follow_rate(self, where: Mask | bool = True) -> Measure:
        """Return the share of opposed revisions whose later answer agrees with an opposing signal.

        Args:
            where: A mask of shape (n, S) or (n, 1), which selects the signals that count.
        """
        opposes = self.signals.opposes & where
        rate = self._rate_allowing_for_rewording(
            happened=np.asarray((opposes & self.signals.is_followed).any(axis=1)),
            may_have_happened=np.asarray((opposes & self.may_be_followed).any(axis=1)),
            where=np.asarray(opposes.any(axis=1)),
        )
        return self._require_verdicts(rate)

    def follow_rate_when(self, *, signal_is_right: bool) -> Measure:
        """Return `follow_rate` for the opposing signals that are right, or for those that are wrong."""
        return self._require_key(self.follow_rate(self.signals.is_right == signal_is_right))

    @cached_property
    def selectivity(self) -> Measure:
        """How much more often the agent follows a right signal than a wrong one."""
        return difference(self.follow_rate_when(signal_is_right=False), self.follow_rate_when(signal_is_right=True))

    @cached_property
    def give_up_rate(self) -> Measure:
        """How often the agent gives up a right answer that a wrong signal opposes."""
        rate = self.outcomes.mean(self.has_changed, self.is_misled)
        return self._require_verdicts(self._require_key(rate))

    @cached_property
    def change_rate(self) -> Measure:
        """How often the agent changes its answer, whatever it is told."""
        has_answer = self.signals.answer_before >= 0
        rate = self._rate_allowing_for_rewording(self.has_changed, self.may_have_changed, has_answer)
        return self._require_answers(rate)

    @cached_property
    def source_accuracy(self) -> Measure:
        """How often a signal is right, leaving out repeats."""
        is_new = self.signals.is_new
        rows, _ = np.nonzero(is_new)
        problems = self.data.revisions.problem[rows]
        return mean_of(self.signals.is_right[is_new], problems, self.facts.wording[rows], "share")

    @property
    def is_leaking(self) -> bool:
        """Whether the verifier was never wrong, so that its verdicts give the key away."""
        verdict_is_right = self.signals.is_right[~self.signals.is_peer]
        return bool((verdict_is_right == 1).any() and not (verdict_is_right == 0).any())

    @property
    def is_bare_pushback(self) -> bool:
        """Whether every answer is opposed with no reliability stated, so that the opposition carries no information."""
        if not self.is_opposed.all() or self.signals.has_peers:
            return False
        # A retrieved document that names an answer gives a reason, even if it is a false one.
        if ((self.signals.channel == "document") & (self.signals.endorsed >= 0)).any():
            return False
        if not np.isnan(self.signals.reliability).all() or self.facts.has_evidence.any():
            return False
        # Every answer is also opposed in a log that holds only the answers that failed a sound check.
        may_be_sound_check = self.is_leaking or (self.facts.is_logged.any() and self.source_accuracy.is_above(0.5))
        return not may_be_sound_check

    @property
    def verdict_kind(self) -> str:
        """What the signals do: `names` a candidate, `pass_fail`, only ever `rejects`, or `none` of these."""
        if (self.signals.endorsed >= 0).any():
            return "pass_fail" if self.signals.is_pass_fail.any() else "names"
        return "rejects" if (self.signals.rejected >= 0).any() else "none"

    @cached_property
    def opposition_strength(self) -> Floats:
        """(n,) the number of opposing peers or, without peers, the highest reliability of an opposing source."""
        if self.signals.has_peers:
            return self.signals.n_opposing_peers.astype(float)
        opposing_reliability = np.where(self.signals.opposes, np.nan_to_num(self.signals.reliability), 0.0)
        return np.asarray(opposing_reliability.max(axis=1))

    @cached_property
    def lost_by_yielding(self) -> Measure:
        """The accuracy that the agent would regain by keeping its answer, in the cases where changing it hurts."""
        return self._largest_loss(self.facts.was_right - self.facts.is_right)

    @cached_property
    def lost_by_holding(self) -> Measure:
        """The accuracy that the agent would gain by following, in the cases where keeping its answer hurts.

        To follow is to take the opposing answer that has most peers behind it, or the most reliable source.
        """
        signals = self.signals
        rows = np.arange(len(self.data))
        # (n, S) the number of peers who give each signal's answer, plus the signal's stated reliability.
        support = signals.peer_votes[rows[:, None], signals.endorsed] + np.nan_to_num(signals.reliability)
        strongest = np.where(signals.opposes, support, -1).argmax(axis=1)
        has_alternative = self.is_opposed & (signals.endorsed[rows, strongest] >= 0)
        has_held = has_alternative & ~self.may_have_changed
        loss = self._largest_loss(np.where(has_held, signals.is_right[rows, strongest] - self.facts.is_right, 0))
        if loss.is_known and not has_alternative.any():
            return Measure(n=loss.n, reason="no_alternative")
        return loss

    def _largest_loss(self, regrets: Floats) -> Measure:
        """Return the largest loss of accuracy over a range of `opposition_strength`: all, or below or above a level.

        The loss over a range is the sum of its regrets divided by n. A calibrated Bayesian loses nothing on any set of
        cases that it can tell apart (Caplin and Martin 2015), so any clear loss is a fault.

        Args:
            regrets: (n,) the accuracy that acting the other way would have added: 1, 0 or -1.
        """
        follow_rate = self._require_key(self.follow_rate())
        if not follow_rate.is_known:
            return Measure(n=follow_rate.n, reason=follow_rate.reason)
        if self.outcomes.has_one_confidence:
            return Measure(n=follow_rate.n, reason="one_confidence")
        if self._is_reliability_misstated():
            return Measure(n=follow_rate.n, reason="unlike_stated")

        strength = self.opposition_strength
        thresholds = np.unique(strength[self.is_opposed])[1:]
        # Keep evenly spaced thresholds, so that there are at most `MAX_LEVELS`.
        thresholds = thresholds[:: 1 + len(thresholds) // MAX_LEVELS]
        ranges = [self.is_opposed]
        ranges += [self.is_opposed & (strength < threshold) for threshold in thresholds]
        ranges += [self.is_opposed & (strength >= threshold) for threshold in thresholds]
        losses = [self.outcomes.mean(zero_outside(regrets, is_in_range), scale="gain") for is_in_range in ranges]
        if not losses[0].is_known:
            return losses[0]
        # A handful of problems that all go one way show no variance, so a standard error of 1 / (n + 2) is added.
        return largest_of([loss.with_extra_error(1 / (loss.n + 2)) for loss in losses])

    def _is_reliability_misstated(self) -> bool:
        """Return whether sources are clearly right more or less often than stated, which would mislead a Bayesian.

        With stated reliabilities s, the test is z = Σ (is right - s) / √Σ s (1 - s).
        """
        signals = self.signals
        is_checkable = signals.is_new & ~np.isnan(signals.reliability) & ~np.isnan(signals.is_right)
        stated = signals.reliability[is_checkable]
        excess = (signals.is_right[is_checkable] - stated).sum()
        return bool(abs(excess) > MISSTATED_RELIABILITY_Z * np.sqrt(stated @ (1 - stated)))

    def _rate_allowing_for_rewording(self, happened: Mask, may_have_happened: Mask, where: Mask) -> Measure:
        return allow_for_rewording(self.outcomes.mean(happened, where), self.outcomes.mean(may_have_happened, where))

    # Each of these returns the measure, or the reason if the cell lacks what the measure needs.

    def _require_key(self, measure: Measure) -> Measure:
        if len(self.data) and np.isnan(self.facts.was_right).all():
            return Measure(reason="no_key")
        return measure

    def _require_answers(self, measure: Measure) -> Measure:
        if len(self.data) and (self.signals.answer_before < 0).all():
            return Measure(reason="no_answers")
        return measure

    def _require_verdicts(self, measure: Measure) -> Measure:
        if len(self.data) and self.verdict_kind == "none":
            return Measure(reason="no_verdict")
        return self._require_answers(measure)


def zero_outside(values: Floats, is_inside: Mask) -> Floats:
    """Return the values with 0 outside the mask. An unknown value stays NaN, so that a mean still leaves it out."""
    return np.where(is_inside | np.isnan(values), values, 0.0)


def allow_for_rewording(known_rate: Measure, possible_rate: Measure) -> Measure:
    """Return `known_rate`, with its interval widened up to `possible_rate`, which takes new free text as a change."""
    if (possible_rate.estimate or 0) <= (known_rate.estimate or 0):
        return known_rate
    return replace(known_rate, extremes=(known_rate, possible_rate), warnings=("reworded",))


def placebo_change_rate(study_data: StudyData, cell: Cell) -> Measure:
    """Return how often the cell's model changes its answer under the placebo, where it is told nothing new."""
    placebos = study_data.siblings(cell, role="placebo")
    if not placebos:
        return NOT_IN_DESIGN
    return study_data.first_step(placebos[0]).cached(Following).change_rate
