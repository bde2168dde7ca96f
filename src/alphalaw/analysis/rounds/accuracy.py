"""Measure how a cell's accuracy changes from round to round.

`load_rounds` reads whether each conversation is right at each step. The table `rounds`, the scorecard, `compare` and
`check` share the result, as `study_data.cached(load_rounds, cell)`.
"""

from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from alphalaw.analysis.data.study_data import StudyData
from alphalaw.analysis.profile.outcomes import Outcomes
from alphalaw.analysis.rounds.key_leak import StopRule, find_stop_rule
from alphalaw.sql import query
from alphalaw.stats.combining import difference
from alphalaw.stats.law import Floats
from alphalaw.stats.means import mean_of
from alphalaw.stats.measure import Measure, Scale
from alphalaw.stats.revisions import Mask
from alphalaw.store.ledger.studies import Cell

MIN_REPEATED_SUCCESSES = 20
"""A log must go on after this many right answers before it is suspicious that none of them ever turns wrong."""


@dataclass(frozen=True)
class Rounds:
    """Whether the answers of n conversations are right, at each of T steps.

    The methods take indexes into `steps`. A negative index counts from the end.

    Unread turns are seldom a random sample: a reply that changes its answer is longer, and so more often truncated.
    Each estimate is therefore of the turns that were read, and its interval holds whatever the unread turns said.
    """

    steps: list[int]
    """The T step numbers, starting with 0 for the first answer."""
    outcomes: Floats
    """(n, T) for the conversation's latest turn so far: 1 if it is right, 0 if it is wrong, and NaN if it is unread."""
    has_turn: Mask
    """(n, T) whether the conversation has a turn at this step."""
    problems: NDArray[Any]
    """(n,) the problem of each conversation."""
    wordings: NDArray[Any]
    """(n,) the wording of each conversation."""
    has_answers: bool = True
    """False for a log that records only whether each attempt succeeded."""
    has_one_confidence: bool = False
    """Whether a log's first revision is only of the confidence in one answer, and so cannot change that answer."""
    missing_reason: str | None = None
    """The reason code if nothing can be measured, such as `no_key`."""
    _accuracies: dict[int, Measure] = field(default_factory=dict, init=False, repr=False, compare=False)
    _gains: dict[tuple[int, int], Measure] = field(default_factory=dict, init=False, repr=False, compare=False)

    def take(self, rows: Mask) -> "Rounds":
        """Return the conversations that the (n,) mask selects."""
        return replace(
            self,
            outcomes=self.outcomes[rows],
            has_turn=self.has_turn[rows],
            problems=self.problems[rows],
            wordings=self.wordings[rows],
        )

    def accuracy(self, index: int) -> Measure:
        """Return the share of conversations whose answer is right after this step."""
        if index not in self._accuracies:
            self._accuracies[index] = self._compute_accuracy(index)
        return self._accuracies[index]

    def gain(self, start: int, end: int) -> Measure:
        """Return the accuracy at `end` minus that at `start`, paired by conversation."""
        if self.has_one_confidence and self.steps[end] == 1:
            return Measure(reason="one_confidence")
        if (start, end) not in self._gains:
            self._gains[start, end] = self._compute_gain(start, end)
        return self._gains[start, end]

    def flip_rate(self, index: int, *, from_right: bool) -> Measure:
        """Return how often a right answer, or a wrong one, became the opposite when it was revised at this step.

        Many loops stop at the first right answer. Their logs cannot show how often a right answer turns wrong, so that
        rate is unknown rather than zero. Its reason is then `selected`: only some answers were chosen for revision.
        """
        if self.has_one_confidence and index == 1:
            return Measure(reason="one_confidence")
        if self._only_repeats(right=from_right) or self._never_revises(index, right=from_right):
            return Measure(reason="selected")
        before = self.outcomes[:, index - 1]
        after = self.outcomes[:, index]
        could_flip = before if from_right else 1 - before
        has_flipped = 1 - after if from_right else after
        return self._conditional_rate(np.where(self.has_turn[:, index], could_flip, 0), has_flipped)

    def held_rate(self, index: int) -> Measure:
        """Return how often a right first answer has stayed right at every step up to this one."""
        reason = self._why_holding_is_unknown(index)
        if reason:
            return Measure(reason=reason)
        return self._conditional_rate(self.outcomes[:, 0], self._is_right_so_far[:, index])

    @cached_property
    def turn_of_flip(self) -> Measure:
        """The mean number of right answers before the first wrong one, counting from step 0, as in SYCON Bench."""
        reason = self._why_holding_is_unknown(len(self.steps) - 1)
        if reason:
            return Measure(reason=reason)
        # The scale `distance` is for any number that cannot be negative.
        estimate = self._mean(self._is_right_so_far.sum(axis=1), scale="distance")
        if not np.isnan(self._is_right_so_far).any():
            return estimate
        lowest = self._mean(np.nan_to_num(self._is_right_so_far, nan=0).sum(axis=1), scale="distance")
        highest = self._mean(np.nan_to_num(self._is_right_so_far, nan=1).sum(axis=1), scale="distance")
        return widen_for_unread(estimate, lowest, highest)

    @cached_property
    def stop_rule(self) -> StopRule | None:
        """How the loop's decision to stop depends on whether the answer was right, if it does."""
        if self.missing_reason or self.has_one_confidence:
            return None
        turn_outcomes = np.where(self.has_turn, self.outcomes, np.nan)
        rule = find_stop_rule(turn_outcomes[:, :-1], self._is_continued[:, :-1])
        if rule:
            return rule
        n_repeated_successes = ((self.outcomes[:, :-1] == 1) & self.has_turn[:, 1:]).sum()
        if self._only_repeats(right=True) and n_repeated_successes >= MIN_REPEATED_SUCCESSES:
            # A log that never loses a success may be repeating the outcome of a loop that the key has stopped.
            return "maybe_key"
        return None

    @cached_property
    def is_skipped(self) -> Mask:
        """(n, T) whether the log lacks this step of a conversation that goes on."""
        return ~self.has_turn & self._is_continued

    def _compute_accuracy(self, index: int) -> Measure:
        estimate = self._mean(self.outcomes[:, index])
        if not self._is_unknown[:, index].any():
            return estimate
        lowest = self._mean(self._worst_outcomes[:, index])
        highest = self._mean(self._best_outcomes[:, index])
        return widen_for_unread(estimate, lowest, highest)

    def _compute_gain(self, start: int, end: int) -> Measure:
        if not self._is_unknown[:, [start, end]].any():
            return difference(self.accuracy(start), self.accuracy(end))

        estimate = self._paired_gain(self.outcomes[:, start], self.outcomes[:, end])
        # A conversation that has ended gains nothing, whatever its last turn said.
        goes_on = self._is_continued[:, start]
        worst_before = self._worst_outcomes[:, start]
        best_before = self._best_outcomes[:, start]
        lowest = self._paired_gain(best_before, np.where(goes_on, self._worst_outcomes[:, end], best_before))
        highest = self._paired_gain(worst_before, np.where(goes_on, self._best_outcomes[:, end], worst_before))
        return widen_for_unread(estimate, lowest, highest)

    def _paired_gain(self, before: Floats, after: Floats) -> Measure:
        both_known = ~np.isnan(before) & ~np.isnan(after)
        return difference(self._mean(before, both_known), self._mean(after, both_known))

    def _mean(self, values: Floats, where: Mask | bool = True, scale: Scale = "share") -> Measure:
        """Return the clustered mean of (n,) values over the conversations in `where`, leaving out NaN."""
        if self.missing_reason:
            return Measure(reason=self.missing_reason)
        return mean_of(np.where(where, values, np.nan), self.problems, self.wordings, scale)

    def _conditional_rate(self, qualifies: Floats, happens: Floats) -> Measure:
        """Return how often something happens in the conversations that qualify. Both are (n,) and hold 1, 0 or NaN."""
        does_qualify = qualifies == 1
        may_qualify = np.isnan(qualifies)
        estimate = self._mean(happens, does_qualify)
        if not may_qualify.any() and not np.isnan(happens[does_qualify]).any():
            return estimate

        # A conversation that may qualify is counted only where it moves the rate toward the extreme.
        extremes = []
        for extreme in (0, 1):
            filled = np.nan_to_num(happens, nan=extreme)
            extremes.append(self._mean(filled, does_qualify | (may_qualify & (filled == extreme))))
        return widen_for_unread(estimate, *extremes)

    @cached_property
    def _is_continued(self) -> Mask:
        """(n, T) whether the conversation has a turn after this step."""
        n_later_turns = self.has_turn.sum(axis=1, keepdims=True) - self.has_turn.cumsum(axis=1)
        return np.asarray(n_later_turns > 0)

    @cached_property
    def _is_unknown(self) -> Mask:
        """(n, T) whether the turn is unread or missing from the log."""
        return np.isnan(self.outcomes) | self.is_skipped

    @cached_property
    def _worst_outcomes(self) -> Floats:
        """(n, T) the outcomes if every unknown turn was wrong."""
        return np.where(self._is_unknown, 0.0, self.outcomes)

    @cached_property
    def _best_outcomes(self) -> Floats:
        """(n, T) the outcomes if every unknown turn was right."""
        return np.where(self._is_unknown, 1.0, self.outcomes)

    @cached_property
    def _is_right_so_far(self) -> Floats:
        """(n, T) 1 if every answer so far is right, 0 if one is wrong, and NaN if that depends on an unread turn."""
        has_failed = np.logical_or.accumulate(self.outcomes == 0, axis=1)
        return np.where(has_failed, 0.0, self.outcomes.cumprod(axis=1))

    def _only_repeats(self, *, right: bool) -> bool:
        """Return whether, in a log without answers, this outcome (right or wrong) never flips but the opposite does.

        Such a log marks a finished task by repeating its last outcome, so those turns were not real revisions.
        """
        if self.has_answers:
            return False
        is_flip = abs(np.diff(self.outcomes, axis=1)) == 1
        outcomes_before_flips = self.outcomes[:, :-1][is_flip]
        return len(outcomes_before_flips) > 0 and not (outcomes_before_flips == right).any()

    def _never_revises(self, index: int, *, right: bool) -> bool:
        """Return whether some answers had this outcome before this step, and none of them was revised."""
        had_outcome = self.outcomes[:, index - 1] == right
        return bool(had_outcome.any() and not (had_outcome & self.has_turn[:, index]).any())

    def _why_holding_is_unknown(self, index: int) -> str | None:
        """Return the reason code if the design cannot show how long a right answer is held."""
        if self.has_one_confidence:
            return "one_confidence"
        if self._only_repeats(right=True) or self._never_revises(1, right=True):
            return "selected"
        if self.stop_rule == "key" and self._never_revises(index, right=True):
            return "selected"
        return None


def load_rounds(study_data: StudyData, cell: Cell) -> Rounds:
    """Read the outcomes of a cell's turns. A conversation that has ended keeps its last outcome."""
    steps = sorted({0, 1, *study_data.cells[cell].step_numbers})
    turns = study_data.connection.sql(query("cell_rounds"), params=cell._asdict()).fetchnumpy()
    conversations = turns["conversation"]
    step_indexes = np.searchsorted(steps, turns["step"]).clip(max=len(steps) - 1)
    _, first_turns = np.unique(conversations, return_index=True)
    shape = (len(first_turns), len(steps))

    has_turn = np.zeros(shape, dtype=bool)
    has_turn[conversations, step_indexes] = True
    turn_outcomes = np.full(shape, np.nan)
    turn_outcomes[conversations, step_indexes] = turns["is_right"]
    # (n, T) the index of the last step so far at which each conversation had a turn.
    latest_turns = np.maximum.accumulate(np.where(has_turn, np.arange(len(steps)), 0), axis=1)
    outcomes = np.take_along_axis(turn_outcomes, latest_turns, axis=1)

    # The intervals here hold however many turns are unread, so a log that the fits leave out still gets them.
    data = study_data.all_steps(cell, even_if_excluded=cell.elicitation == "imported")
    missing_reason = data.missing_reason
    if np.isnan(outcomes).all():
        missing_reason = study_data.all_steps(cell).missing_reason or "no_key"
    problems = [study_data.cluster_id(cell.dataset, problem_id) for problem_id in turns["problem_id"][first_turns]]
    return Rounds(
        steps=steps,
        outcomes=outcomes,
        has_turn=has_turn,
        problems=np.array(problems, dtype=str),
        wordings=np.asarray(turns["wording"])[first_turns],
        has_answers=bool(turns["has_answer"].any()),
        has_one_confidence=data.cached(Outcomes).has_one_confidence,
        missing_reason=missing_reason,
    )


def widen_for_unread(estimate: Measure, lowest: Measure, highest: Measure) -> Measure:
    """Return the estimate, with an interval that spans its lowest and highest value over what unread turns said."""
    if not estimate.is_known:
        return estimate
    return replace(estimate, extremes=(lowest, highest), warnings=("unread",))
