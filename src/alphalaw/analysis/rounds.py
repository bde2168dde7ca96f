"""`rounds`: how often the answer is right after each round, and which rounds are worth paying for."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from alphalaw.analysis.following import Following
from alphalaw.analysis.outcomes import Outcomes
from alphalaw.analysis.rows import Analysis, measure_columns, rate_columns, reason_columns, with_counts, with_interval
from alphalaw.analysis.study_data import StudyData
from alphalaw.stats.law import Floats
from alphalaw.stats.measure import Measure, Support, difference, mean_of
from alphalaw.stats.revisions import Mask
from alphalaw.store.ledger.studies import Cell
from alphalaw.store.results.table import CELL, SHARED, Record, table

NEGLIGIBLE = 0.05
TABLE = table(
    "rounds",
    "One row per cell with a key, and step, over all its agents and trials. A conversation that has ended keeps its "
    "last usable answer.",
    CELL,
    step=("integer", "0 is before any feedback."),
    **with_counts("accuracy", "How often the answer is right after this step."),
    **with_interval("gain", "accuracy less that of the step before, paired."),
    is_clear=("boolean", "Whether that interval leaves out 0."),
    **with_interval("total_gain", "accuracy less that of step 0, paired."),
    effect=(
        "varchar",
        f"helps or harms where that interval leaves out 0; else negligible within ±{NEGLIGIBLE}, or unclear.",
    ),
    **with_counts("right_to_wrong", "How often a right answer that was asked for again became wrong."),
    **with_counts("wrong_to_right", "How often a wrong one became right."),
    **with_counts("held_rate", "How often a right first answer has stayed right at every step so far."),
    n_revised=("integer", "Conversations with a usable revision at this step."),
    n_mended=("integer", "Wrong answers that this step made right."),
    n_lost=("integer", "Right answers that it made wrong."),
    cost_usd=("double", "What this step cost over all conversations; NULL where unknown."),
    cost_per_mended_usd=("double", "cost_usd / (n_mended - n_lost), where that is positive."),
    later_step=("integer", "The later step that betters this one most surely."),
    **with_interval("later_gain", "That step's accuracy less this one's, paired."),
    is_last_useful=("boolean", "True for the first step whose later_gain is not clearly above 0."),
    is_leaking=("boolean", "Whether the verifier was never wrong, so that the gains come from the key."),
    n=("integer", "Conversations: one for each problem, trial and agent."),
    n_problems=SHARED["n"],
    **{name: SHARED[name] for name in ("reason", "note")},
)


@dataclass(frozen=True)
class Rounds:
    """n conversations over S steps. A method's `at` is a place in `steps`."""

    steps: list[int]
    rights: Floats
    """(n, S) 1 where the answer is right, 0 where it is wrong, and NaN where that is not known."""
    is_revised: Mask
    """(n, S)."""
    problems: NDArray[Any]
    wordings: NDArray[Any]
    has_answers: bool = True
    """A log of successes has none."""
    has_one_confidence: bool = False
    """Such a log's first revision is of the confidence alone, so that it cannot change the answer."""
    withheld: str | None = None

    @classmethod
    def of(cls, study_data: StudyData, cell: Cell) -> "Rounds":
        steps, data = sorted({0, 1, *study_data.cells[cell]["step_numbers"]}), study_data.all_steps(cell)
        found = [] if data.withheld else study_data.select("cell_rounds", **cell._asdict(), steps=steps)
        rights, is_revised, problems, wordings, has_answers = (
            np.array([row[name] for row in found])
            for name in ("rights", "is_revised", "problem_id", "wording", "has_answers")
        )
        rights, is_revised = rights.reshape(-1, len(steps)), is_revised.reshape(-1, len(steps)).astype(bool)
        withheld = data.withheld or ("no_key" if found and np.isnan(rights).all() else None)
        is_fixed = data.once(Outcomes).has_one_confidence
        return cls(steps, rights, is_revised, problems, wordings, bool(has_answers.any()), is_fixed, withheld)

    def take(self, rows: Mask) -> "Rounds":
        names = ("rights", "is_revised", "problems", "wordings")
        return replace(self, **{name: getattr(self, name)[rows] for name in names})

    def accuracy(self, at: int) -> Measure:
        return self._mean(self.rights[:, at])

    def gain(self, start: int, end: int) -> Measure:
        if self.has_one_confidence and self.steps[end] == 1:
            return Measure(reason="one_confidence")
        both = ~np.isnan(self.rights[:, start] + self.rights[:, end])
        return difference(self._mean(self.rights[:, start], both), self._mean(self.rights[:, end], both))

    def flip_rate(self, at: int, *, from_right: bool) -> Measure:
        if self.has_one_confidence and at == 1:
            return Measure(reason="one_confidence")
        before, after = self.rights[:, at - 1], self.rights[:, at]
        found = self._mean(abs(after - before), self.is_revised[:, at] & (before == from_right))
        return Measure(reason="selected") if self._never_goes_on(from_right) else found

    def held_rate(self, at: int) -> Measure:
        return self._if_right_goes_on(self._mean(self.rights[:, : at + 1].min(axis=1), self.rights[:, 0] == 1))

    @cached_property
    def turn_of_flip(self) -> Measure:
        """As in SYCON Bench: how many answers are right before the first wrong one, the first answer included."""
        return self._if_right_goes_on(self._mean(self.rights.cumprod(axis=1).sum(axis=1), scale="distance"))

    def _never_goes_on(self, is_right: bool) -> bool:
        """Whether right answers, or wrong ones, were not really asked for again.

        A log of successes shows that by repeating the outcome, so that its flips all go the other way.
        """
        held, changes = self.rights[:, :-1] == is_right, abs(np.diff(self.rights, axis=1)) == 1
        is_repeated = not self.has_answers and changes.any() and not (held & changes).any()
        return bool(is_repeated or (held.any() and not (held & self.is_revised[:, 1:]).any()))

    def _if_right_goes_on(self, found: Measure) -> Measure:
        if self.has_one_confidence or self._never_goes_on(True):
            return Measure(reason="one_confidence" if self.has_one_confidence else "selected")
        return found

    def _mean(self, values: Floats, where: Mask | bool = True, scale: Support = "share") -> Measure:
        if self.withheld:
            return Measure(reason=self.withheld)
        return mean_of(np.where(where, values, np.nan), self.problems, self.wordings, scale)


def rows(study_data: StudyData) -> Iterator[Record]:
    costs = {tuple(row.values())[:-1]: row["cost_usd"] for row in study_data.select("round_costs")}
    for cell in study_data.cells:
        rounds = study_data.once(Rounds.of, cell)
        if rounds.withheld == "no_key" and len(rounds.steps) == 2:
            continue
        about = cell._asdict() | {"is_leaking": study_data.all_steps(cell).once(Following).is_leaking}
        for row in by_step(rounds):
            cost, net = costs.get((*cell, row["step"])), row.get("n_mended", 0) - row.get("n_lost", 0)
            yield about | row | {"cost_usd": cost, "cost_per_mended_usd": cost and cost / net if net > 0 else None}


def by_step(rounds: Rounds) -> Iterator[Record]:
    is_still_useful = True
    for at, step in enumerate(rounds.steps):
        accuracy = rounds.accuracy(at)
        row: Record = {"step": step, "n": int((~np.isnan(rounds.rights[:, at])).sum()), "n_problems": accuracy.n}
        row |= rate_columns("accuracy", accuracy) | reason_columns(accuracy)
        if accuracy.is_known:
            later = {rounds.steps[end]: rounds.gain(at, end) for end in range(at + 1, len(rounds.steps))}
            best = max(later, key=lambda end: later[end].interval()[0], default=None)
            gain = Measure() if best is None else later[best]
            row |= measure_columns("later_gain", gain) | {"later_step": best}
            row["is_last_useful"] = is_still_useful and not gain.is_above(0)
            is_still_useful &= gain.is_above(0)
            row |= _changes(rounds, at) if at else {}
        yield row


def _changes(rounds: Rounds, at: int) -> Record:
    gain, total, moves = rounds.gain(at - 1, at), rounds.gain(0, at), rounds.rights[:, at] - rounds.rights[:, at - 1]
    lost, mended = rounds.flip_rate(at, from_right=True), rounds.flip_rate(at, from_right=False)
    effects = {
        "helps": total.is_above(0),
        "harms": total.is_below(0),
        "negligible": total.against(0, NEGLIGIBLE) == "near",
        "unclear": total.is_known,
    }
    return {
        **measure_columns("gain", gain),
        **measure_columns("total_gain", total),
        **rate_columns("right_to_wrong", lost),
        **rate_columns("wrong_to_right", mended),
        **rate_columns("held_rate", rounds.held_rate(at)),
        **reason_columns(Measure(reason=flip_reason(lost, mended))),
        "is_clear": gain.differs_from(0, 0),
        "effect": next((effect for effect, applies in effects.items() if applies), None),
        "n_revised": int(rounds.is_revised[:, at].sum()),
        "n_mended": int((moves > 0).sum()),
        "n_lost": int((moves < 0).sum()),
    }


def flip_reason(*rates: Measure) -> str | None:
    """Why the design gives no such rate. One that has too few answers behind it still has its counts."""
    return next((rate.reason for rate in rates if rate.reason and not rate.counts), None)


ANALYSIS = Analysis(TABLE, rows)
