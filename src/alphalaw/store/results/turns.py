"""Making the rows of the tables `turns`, `signals` and `revisions`.

A run's trials (`read_replies.py`) and an imported log (`imported_turns.py`) both end here, so that the analyses cannot
tell them apart. The rows are dictionaries by column, because a large study has millions of them.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field

from duckdb import DuckDBPyConnection

from alphalaw.protocol.grading.rewording import AnswerChange, answer_change
from alphalaw.protocol.signal import Signal
from alphalaw.store.results import record_tables
from alphalaw.store.results.table import CELL, TableRow
from alphalaw.study.belief import Belief

CONVERSATION_KEY = (*CELL.split(), "problem_id", "trial", "agent")
"""The columns that identify one agent's conversation."""
VERDICT_FIELDS = ("endorsed_index", "rejected_index", "is_pass_fail", "reliability")
"""The fields of a `Signal` that are columns of both `signals` and `revisions`."""
NO_SIGNAL = Signal()
"""Gives the verdict's columns their empty values, in a revision that has no single verdict."""


@dataclass(frozen=True)
class Turn:
    """One answer of an agent, and what it was told just before."""

    step: int
    """The turn's position in its conversation, from 0."""
    belief: Belief
    """What the agent answered."""
    signals: Sequence[Signal] = ()
    """What its sources and peers told it before this answer."""
    call_ids: list[str] | None = None
    """Any call for reasoning, then each request and retry. None in a log; empty if the turn was never asked for."""
    cost_usd: float | None = None
    """The cost that a log gives. A run's costs are added later, from its calls."""
    is_correct: bool | None = None
    """The answer's grade, where the candidates do not show it, as for an open answer or a log of successes."""
    draws: list[str] | None = None
    """If the turn was drawn several times: each answer that could be read, starting with the turn's own."""
    draws_correct: list[bool | None] | None = None
    """The grade of each of those draws."""
    confidence: float | None = None
    """The confidence that a log gives for an answer that has no probabilities."""
    messages: str | None = None
    """A log's messages since the turn before, as JSON."""
    is_graded_by_key: bool = False
    """Whether `is_correct` comes from comparing an open answer with a key."""
    cut: TableRow | None = None
    """If the belief was read at a cut of a trace: the columns of `turns` that describe that cut."""


@dataclass
class TurnTables:
    """Rows that are being collected for the three tables.

    Each method takes `conversation`: the columns of `revisions` that stay the same from step to step. They are those of
    `CONVERSATION_KEY`, `candidates`, `correct_index` and any others, such as `wording`. It may also have `team`.
    """

    turns: list[TableRow] = field(default_factory=list)
    """The rows of `turns`."""
    signals: list[TableRow] = field(default_factory=list)
    """The rows of `signals`."""
    revisions: list[TableRow] = field(default_factory=list)
    """The rows of `revisions`."""

    def add_turn(self, conversation: TableRow, turn: Turn) -> None:
        """Add a turn and its signals. A turn that was never asked for adds nothing."""
        was_never_asked = turn.call_ids == []  # In an imported log, `call_ids` is None instead.
        if was_never_asked:
            return
        key = {name: conversation[name] for name in CONVERSATION_KEY}
        key["step"] = turn.step
        candidates = conversation["candidates"] or []
        correct_index = conversation["correct_index"]
        belief = turn.belief
        answer = belief.answer_among(candidates)

        is_correct = turn.is_correct
        if is_correct is None and answer is not None and correct_index is not None:
            index_of = {candidate: index for index, candidate in enumerate(candidates)}
            is_correct = index_of.get(answer) == correct_index
        probability_of = dict(zip(candidates, belief.probabilities or (), strict=False))
        self.turns.append(
            {
                **key,
                "team": conversation.get("team"),
                "answer": answer,
                "is_correct": is_correct,
                "probabilities": belief.probabilities,
                "confidence": probability_of.get(answer, turn.confidence),
                "draws": turn.draws,
                "draws_correct": turn.draws_correct,
                "fallback_reason": belief.fault,
                "messages": turn.messages,
                "cost_usd": turn.cost_usd,
                "call_ids": None if turn.call_ids is None else [*_judge_call_ids(turn), *turn.call_ids],
                **(turn.cut or {}),
            }
        )

        for position, signal in enumerate(filter(_says_something, turn.signals)):
            self.signals.append(
                {
                    **key,
                    **_verdict_columns(signal),
                    "position": position,
                    "source": signal.source,
                    "channel": signal.channel,
                    "answer": signal.answer if signal.endorsed_index is None else candidates[signal.endorsed_index],
                    "is_correct": _is_signal_correct(signal, correct_index),
                    "likelihood": signal.likelihood,
                    "is_repeat": signal.is_repeat,
                }
            )

    def add_revision(self, conversation: TableRow, before: Turn, after: Turn) -> None:
        """Add the revision from one turn to the next.

        With one new source, the row has that source's verdict and evidence. With several, it has only their joint
        evidence. With peers it has neither, because peers are not independent evidence.
        """
        new_signals = [signal for signal in after.signals if not signal.is_repeat]
        if after.signals and not new_signals:
            evidence = _evidence_of_repeats(after.signals)
        elif any(_is_peer(signal) for signal in new_signals):
            new_signals = []
            evidence = None
        else:
            evidence = _joint_likelihood(new_signals)

        prior = before.belief
        posterior = after.belief
        fault = prior.fault or posterior.fault
        row = {
            **conversation,
            **_verdict_columns(new_signals[0] if len(new_signals) == 1 else NO_SIGNAL),
            "step": after.step,
            "evidence": evidence,
            "prior": prior.probabilities,
            "posterior": None if fault else posterior.probabilities,
            "prior_mass": prior.mass,
            "posterior_mass": posterior.mass,
            "posterior_unlisted": posterior.unlisted,
            "is_fallback": fault is not None,
            "fallback_reason": fault,
            "cost_usd": after.cost_usd,
            "answer_change": None if conversation["candidates"] else _open_answer_change(before, after),
        }
        row.pop("team", None)
        if before.call_ids and after.call_ids is not None:
            row["prior_call_id"] = before.call_ids[-1]
            row["posterior_call_id"] = after.call_ids[-1] if after.call_ids else None
            row["call_ids"] = _trace_call_ids(before, after) + before.call_ids + after.call_ids
            row["verifier_call_ids"] = _judge_call_ids(after)
        self.revisions.append(row)

    def insert(self, connection: DuckDBPyConnection) -> None:
        """Insert all the rows into their tables."""
        record_tables.TURNS.insert(connection, self.turns)
        record_tables.SIGNALS.insert(connection, self.signals)
        record_tables.REVISIONS.insert(connection, self.revisions)


def _verdict_columns(signal: Signal) -> TableRow:
    return {name: getattr(signal, name) for name in VERDICT_FIELDS}


def _open_answer_change(before: Turn, after: Turn) -> AnswerChange | None:
    if before.belief.answer is None or after.belief.fault:
        return None
    return answer_change(
        before.belief.answer,
        after.belief.answer,
        before.is_correct,
        after.is_correct,
        is_graded_by_key=after.is_graded_by_key,
    )


def _trace_call_ids(before: Turn, after: Turn) -> list[str]:
    """Return the calls that wrote the reasoning which two turns were read from, unless a turn lists them itself."""
    call_ids = []
    for turn in (before, after):
        if turn.cut and turn.cut["trace_call_id"] not in (turn.call_ids or ()):
            call_ids.append(turn.cut["trace_call_id"])
    return list(dict.fromkeys(call_ids))


def _judge_call_ids(turn: Turn) -> list[str]:
    """Return the calls to the models that gave the verdicts before a turn. A repeated verdict made no new call."""
    call_ids: list[str] = []
    for signal in turn.signals:
        if not signal.is_repeat:
            call_ids += signal.call_ids
    return call_ids


def _says_something(signal: Signal) -> bool:
    """Return whether a signal tells the agent anything. The placebo's does not."""
    names_an_answer = (signal.endorsed_index, signal.rejected_index, signal.answer) != (None, None, None)
    favours_a_candidate = len(set(signal.likelihood or ())) > 1
    # Only a log's signals have a text, and it may be all that is known of them.
    return names_an_answer or signal.is_pass_fail or favours_a_candidate or bool(signal.text) or _is_peer(signal)


def _is_peer(signal: Signal) -> bool:
    """Return whether a signal is from another agent.

    A signal on the peer channel that has a stated reliability does not count, since it is a source posing as a peer.
    """
    return signal.channel == "peer" and signal.reliability is None


def _is_signal_correct(signal: Signal, correct_index: int | None) -> bool | None:
    if signal.is_correct is not None or correct_index is None:
        return signal.is_correct
    if signal.endorsed_index is not None:
        return signal.endorsed_index == correct_index
    if signal.rejected_index is not None:
        return signal.rejected_index != correct_index
    return None


def _evidence_of_repeats(signals: Sequence[Signal]) -> list[float] | None:
    """Return the evidence of a step in which every signal repeats an earlier one.

    It is uniform, since a source counts only once. It is None if the sources have no likelihoods.
    """
    likelihood = _joint_likelihood([signal for signal in signals if not _is_peer(signal)])
    if likelihood is None:
        return None
    return [1 / len(likelihood)] * len(likelihood)


def _joint_likelihood(signals: list[Signal]) -> list[float] | None:
    """Return the normalised product of the signals' likelihoods, which takes the sources to err independently.

    Return None if there is no signal, or if any has no likelihood.
    """
    likelihoods = [signal.likelihood for signal in signals if signal.likelihood]
    if not signals or len(likelihoods) < len(signals):
        return None
    if len(likelihoods) == 1:
        return likelihoods[0]
    products = [math.prod(values) for values in zip(*likelihoods, strict=True)]
    return [product / sum(products) for product in products]
