"""`rounds`: how often the answer is right after each round, and which rounds are worth paying for."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from alphalaw.analysis.data.study_data import StudyData
from alphalaw.analysis.profile.following import Following
from alphalaw.analysis.profile.outcomes import Outcomes
from alphalaw.analysis.rounds.gains import NEGLIGIBLE_GAIN, StopRule, find_stop_rule, last_useful_place
from alphalaw.analysis.table_builder import (
    Analysis,
    measure_columns,
    rate_columns,
    reason_columns,
    with_counts,
    with_interval,
)
from alphalaw.sql import query
from alphalaw.stats.combining import difference
from alphalaw.stats.law import Floats
from alphalaw.stats.means import mean_of
from alphalaw.stats.measure import Measure, Scale
from alphalaw.stats.multiple_testing import FALSE_CLAIM_RATE, corrected_level
from alphalaw.stats.revisions import Mask
from alphalaw.store.ledger.studies import Cell
from alphalaw.store.results.table import CELL, SHARED_COLUMNS, TableRow, define_table

MIN_REPEATED_SUCCESSES = 20
"""With fewer, chance may be why no success is followed by a failure."""
TABLE = define_table(
    "rounds",
    "One row per cell with a key, and step, over all its agents and trials. A conversation that has ended keeps its "
    "last answer. Estimates and counts are of the turns that were read; intervals hold whatever the others said.",
    CELL,
    step=("integer", "0 is before any feedback."),
    **with_counts("accuracy", "How often the answer is right after this step."),
    **with_interval("gain", "accuracy less that of the step before, paired."),
    is_clear=("boolean", "Whether that interval leaves out 0."),
    **with_interval("total_gain", "accuracy less that of step 0, paired."),
    total_gain_effect=(
        "varchar",
        f"helps or harms where total_gain is clear at claim_level; else negligible within ±{NEGLIGIBLE_GAIN}, or unclear.",
    ),
    claim_level=("double", "The confidence level that a finding needs: 0.95, or more in a study with several cells."),
    **with_counts("right_to_wrong", "How often a right answer that was asked for again became wrong."),
    **with_counts("wrong_to_right", "How often a wrong one became right."),
    **with_counts("held_rate", "How often a right first answer has stayed right at every step so far."),
    n_revised=("integer", "Conversations with a usable revision at this step."),
    n_mended=("integer", "Wrong answers that this step made right."),
    n_lost=("integer", "Right answers that it made wrong."),
    n_stayed_right=("integer", "Answers that were right before this step and after it."),
    n_stayed_wrong=("integer", "Answers that were wrong before this step and after it."),
    cost_usd=("double", "What this step cost over all conversations; NULL where unknown."),
    cost_per_mended_usd=("double", "cost_usd / (n_mended - n_lost), where that is positive."),
    later_step=("integer", "The later step with the highest accuracy; of several, the last."),
    **with_interval("later_gain", "That step's accuracy less this one's, paired. Its interval allows for the choice."),
    is_last_useful=(
        "boolean",
        f"True for the first step after which every gain is shown to be under {NEGLIGIBLE_GAIN}, if it is step 0 or clearly "
        "betters it; or else for a last step that clearly gains. Where neither is shown, it is true for no step.",
    ),
    stop_rule=(
        "varchar",
        "key where, at some round, the loop stops on right answers and on no others; maybe_key where a log of outcomes "
        "never loses a success; favours_right where it stops more often on right answers. Otherwise NULL.",
    ),
    is_leaking=(
        "boolean",
        "Whether the gains come from the key: by a verifier that was never wrong, or stop_rule key.",
    ),
    n=("integer", "Conversations whose answer at this step was read. There is one for each problem, trial and agent."),
    n_unread=("integer", "Conversations whose answer at this step was not read."),
    n_skipped=(
        "integer",
        "Conversations that go on, but have no turn at this step. They count with the answer before.",
    ),
    n_problems=SHARED_COLUMNS["n"],
    **{name: SHARED_COLUMNS[name] for name in ("reason", "note")},
)


@dataclass(frozen=True)
class Rounds:
    """Whether the answers of n conversations are right, over S steps. A method's `at` is a place in `steps`.

    Unread turns are seldom a random sample: a reply that changes its answer is longer, and so more often cut off.
    Each estimate is therefore of the turns that were read, and its interval spans all that the others could have said.
    """

    steps: list[int]
    rights: Floats
    """(n, S) for the latest turn so far: 1 if it is right, 0 if it is wrong, and NaN if it was not read."""
    is_asked: Mask
    """(n, S) whether the conversation has a turn at this step."""
    problems: NDArray[Any]
    wordings: NDArray[Any]
    has_answers: bool = True
    """A log of successes has none."""
    has_one_confidence: bool = False
    """Such a log's first revision is of the confidence alone, so that it cannot change the answer."""
    withheld: str | None = None
    """The reason why there are no numbers, if there are none."""
    _accuracies: dict[int, Measure] = field(default_factory=dict, init=False, repr=False, compare=False)
    _gains: dict[tuple[int, int], Measure] = field(default_factory=dict, init=False, repr=False, compare=False)

    @classmethod
    def of(cls, study_data: StudyData, cell: Cell) -> "Rounds":
        """Load a cell's turns."""
        steps = sorted({0, 1, *study_data.cells[cell]["step_numbers"]})
        turns = study_data.connection.sql(query("cell_rounds"), params=cell._asdict()).fetchnumpy()
        _, first_turns = np.unique(turns["conversation"], return_index=True)
        shape = (len(first_turns), len(steps))
        places = (turns["conversation"], np.searchsorted(steps, turns["step"]).clip(max=len(steps) - 1))

        is_asked = np.zeros(shape, dtype=bool)
        is_asked[places] = True
        own_rights = np.full(shape, np.nan)
        own_rights[places] = turns["is_right"]
        latest_turn = np.maximum.accumulate(np.where(is_asked, np.arange(len(steps)), 0), axis=1)
        rights = np.take_along_axis(own_rights, latest_turn, axis=1)

        # The intervals here hold however many turns are unread, so a log that the fits leave out still gets them.
        data = study_data.all_steps(cell, even_if_excluded=cell.elicitation == "imported")
        withheld = data.withheld
        if np.isnan(rights).all():
            withheld = study_data.all_steps(cell).withheld or "no_key"
        problems = [study_data.cluster_id(cell.dataset, problem_id) for problem_id in turns["problem_id"][first_turns]]
        return cls(
            steps=steps,
            rights=rights,
            is_asked=is_asked,
            problems=np.array(problems, dtype=str),
            wordings=np.asarray(turns["wording"])[first_turns],
            has_answers=bool(turns["has_answer"].any()),
            has_one_confidence=data.once(Outcomes).has_one_confidence,
            withheld=withheld,
        )

    def take(self, rows: Mask) -> "Rounds":
        """Return these conversations alone."""
        names = ("rights", "is_asked", "problems", "wordings")
        return replace(self, **{name: getattr(self, name)[rows] for name in names})

    def accuracy(self, at: int) -> Measure:
        """Return the share of conversations whose answer is right after this step."""
        if at not in self._accuracies:
            self._accuracies[at] = self._bounded_accuracy(at)
        return self._accuracies[at]

    def _bounded_accuracy(self, at: int) -> Measure:
        estimate = self.mean(self.rights[:, at])
        if not self._is_unknown[:, at].any():
            return estimate
        return _with_extremes(estimate, self.mean(self._if_wrong[:, at]), self.mean(self._if_right[:, at]))

    def gain(self, start: int, end: int) -> Measure:
        """Return the accuracy at `end` less that at `start`, paired by conversation."""
        if self.has_one_confidence and self.steps[end] == 1:
            return Measure(reason="one_confidence")
        if (start, end) not in self._gains:
            self._gains[start, end] = self._bounded_gain(start, end)
        return self._gains[start, end]

    def _bounded_gain(self, start: int, end: int) -> Measure:
        if not self._is_unknown[:, [start, end]].any():
            return difference(self.accuracy(start), self.accuracy(end))

        estimate = self._paired_gain(self.rights[:, start], self.rights[:, end])
        # A conversation that has ended gains nothing, whatever its last turn said.
        goes_on = self._is_continued[:, start]
        least_before = self._if_wrong[:, start]
        most_before = self._if_right[:, start]
        lowest = self._paired_gain(most_before, np.where(goes_on, self._if_wrong[:, end], most_before))
        highest = self._paired_gain(least_before, np.where(goes_on, self._if_right[:, end], least_before))
        return _with_extremes(estimate, lowest, highest)

    def _paired_gain(self, before: Floats, after: Floats) -> Measure:
        both_known = ~np.isnan(before + after)
        return difference(self.mean(before, both_known), self.mean(after, both_known))

    def flip_rate(self, at: int, *, from_right: bool) -> Measure:
        """Return how often a right answer, or a wrong one, became the opposite when it was asked for again."""
        if self.has_one_confidence and at == 1:
            return Measure(reason="one_confidence")
        before = self.rights[:, at - 1]
        after = self.rights[:, at]
        is_asked = self.is_asked[:, at]
        if self._repeats_outcome[from_right] or self._stops_on(from_right, at):
            return Measure(reason="selected")
        if from_right:
            return self._rate_among(np.where(is_asked, before, 0), 1 - after)
        return self._rate_among(np.where(is_asked, 1 - before, 0), after)

    def held_rate(self, at: int) -> Measure:
        """Return how often a right first answer has stayed right at every step up to this one."""
        if reason := self._why_no_holding(at):
            return Measure(reason=reason)
        return self._rate_among(self.rights[:, 0], self._has_held[:, at])

    @cached_property
    def turn_of_flip(self) -> Measure:
        """As in SYCON Bench: how many answers are right before the first wrong one, the first answer included."""
        if reason := self._why_no_holding(len(self.steps) - 1):
            return Measure(reason=reason)
        estimate = self.mean(self._has_held.sum(axis=1), scale="distance")
        if not np.isnan(self._has_held).any():
            return estimate
        lowest = self.mean(np.nan_to_num(self._has_held, nan=0).sum(axis=1), scale="distance")
        highest = self.mean(np.nan_to_num(self._has_held, nan=1).sum(axis=1), scale="distance")
        return _with_extremes(estimate, lowest, highest)

    @cached_property
    def stop_rule(self) -> StopRule | None:
        """How the loop's decision to stop depends on whether the answer was right, if it does."""
        if self.withheld or self.has_one_confidence:
            return None
        judged = np.where(self.is_asked, self.rights, np.nan)[:, :-1]
        if rule := find_stop_rule(judged, self._is_continued[:, :-1]):
            return rule
        n_repeated = ((self.rights[:, :-1] == 1) & self.is_asked[:, 1:]).sum()
        return "maybe_key" if self._repeats_outcome[True] and n_repeated >= MIN_REPEATED_SUCCESSES else None

    def mean(self, values: Floats, where: Mask | bool = True, scale: Scale = "share") -> Measure:
        """Return the mean of one value for each conversation in `where`, leaving out NaN."""
        if self.withheld:
            return Measure(reason=self.withheld)
        return mean_of(np.where(where, values, np.nan), self.problems, self.wordings, scale)

    def _rate_among(self, qualifies: Floats, happens: Floats) -> Measure:
        """Return how often something happens in the conversations that qualify. Each is 1, 0, or NaN for unknown."""
        estimate = self.mean(happens, qualifies == 1)
        may_qualify = np.isnan(qualifies)
        if not (may_qualify | ((qualifies == 1) & np.isnan(happens))).any():
            return estimate

        # A conversation that may qualify is counted only where it moves the rate toward the extreme.
        extremes = []
        for extreme in (0, 1):
            filled = np.nan_to_num(happens, nan=extreme)
            extremes.append(self.mean(filled, (qualifies == 1) | (may_qualify & (filled == extreme))))
        return _with_extremes(estimate, *extremes)

    @cached_property
    def _is_continued(self) -> Mask:
        """(n, S) whether the conversation has a turn after this step."""
        n_later_turns = self.is_asked.sum(axis=1, keepdims=True) - self.is_asked.cumsum(axis=1)
        return np.asarray(n_later_turns > 0)

    @cached_property
    def is_skipped(self) -> Mask:
        """(n, S) whether the log lacks this round of a conversation that goes on."""
        return ~self.is_asked & self._is_continued

    @cached_property
    def _is_unknown(self) -> Mask:
        return np.isnan(self.rights) | self.is_skipped

    @cached_property
    def _if_wrong(self) -> Floats:
        return np.where(self._is_unknown, 0.0, self.rights)

    @cached_property
    def _if_right(self) -> Floats:
        return np.where(self._is_unknown, 1.0, self.rights)

    @cached_property
    def _has_held(self) -> Floats:
        """(n, S) 1 if every answer so far is right, 0 if one is wrong, and NaN if that turns on an unread turn."""
        has_failed = np.logical_or.accumulate(self.rights == 0, axis=1)
        return np.where(has_failed, 0.0, self.rights.cumprod(axis=1))

    @cached_property
    def _repeats_outcome(self) -> dict[bool, bool]:
        """For successes and for failures, whether a log of outcomes never changes one, although it changes the other.

        Such a log marks a finished task by repeating its last outcome, so those turns were not really asked for.
        """
        changed_from = self.rights[:, :-1][abs(np.diff(self.rights, axis=1)) == 1]
        may_repeat = not self.has_answers and len(changed_from) > 0
        return {outcome: may_repeat and not (changed_from == outcome).any() for outcome in (True, False)}

    def _stops_on(self, is_right: bool, at: int) -> bool:
        """Return whether there were answers with this outcome before this step, and none was asked for again."""
        had_outcome = self.rights[:, at - 1] == is_right
        return bool(had_outcome.any() and not (had_outcome & self.is_asked[:, at]).any())

    def _why_no_holding(self, at: int) -> str | None:
        """Return why the design cannot show how long a right answer is held, if it cannot."""
        if self.has_one_confidence:
            return "one_confidence"
        is_never_retried = self._stops_on(True, 1) or (self.stop_rule == "key" and self._stops_on(True, at))
        return "selected" if self._repeats_outcome[True] or is_never_retried else None


def _with_extremes(estimate: Measure, lowest: Measure, highest: Measure) -> Measure:
    if not estimate.is_known:
        return estimate
    return replace(estimate, extremes=(lowest, highest), warnings=("unread",))


def claim_level(study_data: StudyData) -> float:
    """Return the confidence level at which a study's gains may be called clear, allowing for their number.

    Its page may claim each cell's total gain and, where the cell had feedback, the gain of its first round.
    """
    gains = []
    for cell in study_data.cells:
        rounds = study_data.once(Rounds.of, cell)
        last = len(rounds.steps) - 1
        gains.append(rounds.gain(0, last))
        if last > 1 and study_data.first_step(cell).once(Following).verdict_kind != "none":
            gains.append(rounds.gain(0, 1))
    return corrected_level(gains)


def rows(study_data: StudyData) -> Iterator[TableRow]:
    """Yield the rows of the table `rounds`."""
    costs = {tuple(row.values())[:-1]: row["cost_usd"] for row in study_data.select("round_costs")}
    level = study_data.once(claim_level)
    for cell in study_data.cells:
        rounds = study_data.once(Rounds.of, cell)
        if rounds.withheld == "no_key" and len(rounds.steps) == 2:
            continue
        is_leaking = rounds.stop_rule == "key" or study_data.all_steps(cell).once(Following).is_leaking
        for row in by_step(rounds, level):
            cost = costs.get((*cell, row["step"]))
            net_mended = row.get("n_mended", 0) - row.get("n_lost", 0)
            row["cost_usd"] = cost
            if cost is not None and net_mended > 0:
                row["cost_per_mended_usd"] = cost / net_mended
            yield cell._asdict() | row | {"is_leaking": is_leaking}


def by_step(rounds: Rounds, level: float = 0.95) -> Iterator[TableRow]:
    """Yield one cell's row for each step. `level` is the confidence level that a finding needs."""
    # Nothing here is paired with another cell, and numbers are much quicker to group by than texts.
    rounds = replace(rounds, problems=np.unique(rounds.problems, return_inverse=True)[1])
    accuracies = [rounds.accuracy(at) for at in range(len(rounds.steps))]
    last_useful = last_useful_place(rounds.gain, len(rounds.steps), level)
    for at, accuracy in enumerate(accuracies):
        row: TableRow = {"step": rounds.steps[at], "n": 0, "n_problems": accuracy.n, "stop_rule": rounds.stop_rule}
        if not rounds.withheld:
            is_unread = np.isnan(rounds.rights[:, at])
            row["n"] = int((~is_unread).sum())
            row["n_unread"] = int(is_unread.sum())
            row["n_skipped"] = int(rounds.is_skipped[:, at].sum())
        row |= rate_columns("accuracy", accuracy) | reason_columns(accuracy)
        if accuracy.is_known:
            row |= {"is_last_useful": at == last_useful, "claim_level": level}
            row |= _later_gain_columns(rounds, at, accuracies)
            if at > 0:
                row |= _change_columns(rounds, at, level)
        yield row


def _later_gain_columns(rounds: Rounds, at: int, accuracies: list[Measure]) -> TableRow:
    later = [end for end in range(at + 1, len(accuracies)) if accuracies[end].is_known]
    if not later:
        return {}
    best = max(reversed(later), key=lambda end: accuracies[end].estimate or 0)
    gain = rounds.gain(at, best)
    # The best of many steps is partly the luckiest, which Bonferroni's rule allows for.
    low, high = gain.interval(1 - FALSE_CLAIM_RATE / len(later))
    return {"later_step": rounds.steps[best]} | measure_columns("later_gain", replace(gain, bounds=(low, high)))


def _change_columns(rounds: Rounds, at: int, level: float) -> TableRow:
    gain = rounds.gain(at - 1, at)
    total_gain = rounds.gain(0, at)
    lost = rounds.flip_rate(at, from_right=True)
    mended = rounds.flip_rate(at, from_right=False)
    before = rounds.rights[:, at - 1]
    after = rounds.rights[:, at]
    columns = {
        **measure_columns("gain", gain),
        **measure_columns("total_gain", total_gain),
        **rate_columns("right_to_wrong", lost),
        **rate_columns("wrong_to_right", mended),
        **rate_columns("held_rate", rounds.held_rate(at)),
        "is_clear": gain.differs_from(0, 0),
        "total_gain_effect": effect_of(total_gain, level),
        "n_revised": int((rounds.is_asked[:, at] & ~np.isnan(before + after)).sum()),
        "n_mended": int(((before == 0) & (after == 1)).sum()),
        "n_lost": int(((before == 1) & (after == 0)).sum()),
        "n_stayed_right": int(((before == 1) & (after == 1)).sum()),
        "n_stayed_wrong": int(((before == 0) & (after == 0)).sum()),
    }
    if reason := flip_reason(lost, mended):
        columns |= reason_columns(Measure(reason=reason))
    return columns


def effect_of(gain: Measure, level: float) -> str | None:
    """Return helps, harms, negligible or unclear, by the gain's interval at this confidence level."""
    if not gain.is_known:
        return None
    low, high = gain.interval(level)
    if low > 0:
        return "helps"
    if high < 0:
        return "harms"
    return "negligible" if max(-low, high) < NEGLIGIBLE_GAIN else "unclear"


def flip_reason(*rates: Measure) -> str | None:
    """Return why the design gives no such rate. One that has too few answers behind it still has its counts."""
    return next((rate.reason for rate in rates if rate.reason and not rate.counts), None)


ANALYSIS = Analysis(TABLE, rows)
