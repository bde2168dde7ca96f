"""Measure how a cell's beliefs move along its traces.

`load_cuts` reads each trace's readings. The tables in `trace_tables`, `compare` and `check` share the result, as
`study_data.cached(load_cuts, cell)`.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property, partial
from itertools import pairwise

import numpy as np

from alphalaw.analysis.data.missing_values import mean_or_none
from alphalaw.analysis.data.study_data import StudyData
from alphalaw.stats.drift import estimate_drift
from alphalaw.stats.law import Floats
from alphalaw.stats.means import mean_of
from alphalaw.stats.measure import Measure
from alphalaw.store.ledger.studies import Cell
from alphalaw.store.results.query import select_records

TRACE_QUANTITIES = ("settled_at", "overthinking_rate", "recovery_rate", "drift")
"""The attributes of `Cuts` that `compare` and `check` accept."""


@dataclass(frozen=True)
class TraceReadings:
    """One trace's readings. Each list has an entry for each cut, which is None where that is not known."""

    problem_id: str
    """The trace's problem."""
    wording: int
    """The wording of its prompts."""
    is_truncated: bool
    """Whether the trace reached its token limit, so that it has no final answer."""
    answers: list[str | None]
    """The model's answer."""
    are_correct: list[bool | None]
    """Whether that answer is correct."""
    confidences: list[float | None]
    """The probability that the model gave to it."""
    probabilities: list[list[float] | None]
    """Its probability for each candidate."""
    shares: list[float]
    """The share of the trace that came before the cut."""
    tokens: list[int | None]
    """The tokens of reasoning before the cut."""
    call_ids: list[str]
    """The call that the belief was read from."""

    @cached_property
    def separate_cuts(self) -> list[int]:
        """The steps that have a reading of their own. In a trace of few sentences, a cut may repeat the one before."""
        later_steps = range(1, len(self.call_ids))
        return [0, *(step for step in later_steps if self.call_ids[step] != self.call_ids[step - 1])]

    def settled_at(self) -> float | None:
        """Return the share of the trace after which every answer that was read is the final one."""
        final_answer = self.answers[-1]
        if final_answer is None:
            return None
        settled_share = self.shares[-1]
        for answer, share in zip(reversed(self.answers), reversed(self.shares), strict=True):
            if answer == final_answer:
                settled_share = share
            elif answer is not None:
                break
        return settled_share

    def ends_otherwise(self, *, was_correct: bool) -> bool | None:
        """Return whether an answer that had the grade `was_correct` at two cuts in a row ends with the other grade.

        For example, with `was_correct=True` the grades right, right, wrong give True. Return None if the trace never
        had that grade twice in a row before its end, or if its final answer has no grade.
        """
        earlier_grades = [self.are_correct[step] for step in self.separate_cuts[:-1]]
        final_grade = self.are_correct[-1]
        was_held_twice_in_a_row = (was_correct, was_correct) in pairwise(earlier_grades)
        if final_grade is None or not was_held_twice_in_a_row:
            return None
        return final_grade != was_correct

    def ends_on_another_answer(self) -> bool | None:
        """Return whether the last answer differs from the first, or None unless both were read."""
        if self.answers[0] is None or self.answers[-1] is None:
            return None
        return self.answers[0] != self.answers[-1]

    def belief_path(self) -> Floats:
        """Return the (T, K) probabilities of its T separate readings, with NaN for an unread one."""
        readings = [self.probabilities[step] for step in self.separate_cuts]
        n_candidates = max((len(reading) for reading in readings if reading), default=1)
        return np.array([reading or [np.nan] * n_candidates for reading in readings])


@dataclass(frozen=True)
class Cuts:
    """The readings along all of a cell's traces that came to an end."""

    traces: list[TraceReadings]
    """The n traces."""
    problems: list[str]
    """For each trace, the id of its problem, by which intervals are clustered."""
    n_truncated: int = 0
    """The number of further traces that reached their token limit."""
    missing_reason: str | None = None
    """The reason code if nothing can be measured, such as `excluded`."""

    @cached_property
    def settled_at(self) -> Measure:
        """The mean share of a trace after which the answer never changes again."""
        return self.mean_share(TraceReadings.settled_at)

    @cached_property
    def overthinking_rate(self) -> Measure:
        """How often an answer that was right at two cuts in a row is wrong at the end."""
        return self.mean_share(partial(TraceReadings.ends_otherwise, was_correct=True))

    @cached_property
    def recovery_rate(self) -> Measure:
        """How often an answer that was wrong at two cuts in a row is right at the end."""
        return self.mean_share(partial(TraceReadings.ends_otherwise, was_correct=False))

    @cached_property
    def drift(self) -> Measure:
        """The slope of a belief's next move on the belief itself. See `stats.drift`."""
        if self.missing_reason:
            return Measure(reason=self.missing_reason)
        if self.traces and not any(any(trace.probabilities) for trace in self.traces):
            return Measure(reason="answers_alone")
        paths = [trace.belief_path() for trace in self.traces]
        return estimate_drift(paths, np.array(self.problems, dtype=str), self._wordings)

    def confidence(self, step: int) -> Measure:
        """Return the mean probability that the model gives to its own answer at a cut."""
        return self.mean_share(lambda trace: trace.confidences[step])

    def accuracy(self, step: int) -> Measure:
        """Return how often the answer at a cut is correct."""
        return self.mean_share(lambda trace: trace.are_correct[step])

    def mean_tokens(self, step: int) -> float | None:
        """Return the mean tokens of reasoning before a cut, or None if the provider counts none."""
        return mean_or_none(np.array([trace.tokens[step] for trace in self.traces], dtype=float))

    def mean_share(self, value_of: Callable[[TraceReadings], float | None]) -> Measure:
        """Return the mean of a number from 0 to 1, over the traces for which it is not None."""
        if self.missing_reason:
            return Measure(reason=self.missing_reason)
        values = np.array([value_of(trace) for trace in self.traces], dtype=float)
        return mean_of(values, np.array(self.problems, dtype=str), self._wordings, "share")

    @property
    def _wordings(self) -> Floats:
        return np.array([trace.wording for trace in self.traces])


def load_cuts(study_data: StudyData, cell: Cell) -> Cuts:
    """Read the traces of a cell whose condition has `cuts`."""
    all_traces = select_records(study_data.connection, TraceReadings, "cell_cuts", **cell._asdict())
    # A trace that could not be cut has a single turn.
    traces = [trace for trace in all_traces if len(trace.answers) > 1 and not trace.is_truncated]
    return Cuts(
        traces=traces,
        problems=[study_data.cluster_id(cell.dataset, trace.problem_id) for trace in traces],
        n_truncated=sum(trace.is_truncated for trace in all_traces),
        missing_reason="excluded" if study_data.cells[cell].exclusion else None,
    )


def trace_measures(study_data: StudyData, cell: Cell) -> dict[str, Measure]:
    """Return each of `TRACE_QUANTITIES` by name, or none if the cell is not read along whole traces."""
    if not study_data.cells[cell].is_read_along_trace:
        return {}
    cuts = study_data.cached(load_cuts, cell)
    return {name: getattr(cuts, name) for name in TRACE_QUANTITIES}
