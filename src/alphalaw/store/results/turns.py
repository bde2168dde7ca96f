"""Rows of `turns`, `signals` and `revisions`. A run and an imported log both end here."""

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
VERDICT_FIELDS = ("endorsed_index", "rejected_index", "is_pass_fail", "reliability")


@dataclass(frozen=True)
class Turn:
    """One answer of an agent, and what it was shown just before."""

    step: int
    belief: Belief
    signals: Sequence[Signal] = ()
    call_ids: list[str] | None = None
    """Any reasoning, then every asking. None in a log; empty for a turn that was never asked for."""
    cost_usd: float | None = None
    is_correct: bool | None = None
    """Where the candidates do not show it, as for an open answer or a log of successes."""
    draws: list[str] | None = None
    """Where the turn was drawn several times: each answer that was read, its own first."""
    draws_correct: list[bool | None] | None = None
    confidence: float | None = None
    """Where a log gives it with no probabilities."""
    messages: str | None = None
    is_graded_by_key: bool = False
    """Whether `is_correct` comes from comparing an open answer with a key."""


@dataclass
class TurnTables:
    """In each method, `conversation` has the columns of `revisions` that stay the same from step to step.

    It may have `team` too. Without candidates, a turn or a signal itself says whether it is right.
    """

    turns: list[TableRow] = field(default_factory=list)
    signals: list[TableRow] = field(default_factory=list)
    revisions: list[TableRow] = field(default_factory=list)

    def add_turn(self, conversation: TableRow, turn: Turn) -> None:
        if turn.call_ids == []:
            return
        key = {name: conversation[name] for name in CONVERSATION_KEY} | {"step": turn.step}
        candidates, correct, belief = conversation["candidates"] or [], conversation["correct_index"], turn.belief
        answer = belief.answer_among(candidates)
        places = {text: place for place, text in enumerate(candidates)}
        chances = dict(zip(candidates, belief.probabilities or (), strict=False))
        is_correct = None if answer is None or correct is None else places.get(answer) == correct
        self.turns.append(
            key
            | {
                "team": conversation.get("team"),
                "answer": answer,
                "is_correct": is_correct if turn.is_correct is None else turn.is_correct,
                "probabilities": belief.probabilities,
                "confidence": chances.get(answer, turn.confidence),
                "draws": turn.draws,
                "draws_correct": turn.draws_correct,
                "fallback_reason": belief.fault,
                "messages": turn.messages,
                "cost_usd": turn.cost_usd,
                "call_ids": turn.call_ids and [*_judge_calls(turn), *turn.call_ids],
            }
        )
        for position, signal in enumerate(filter(_says_something, turn.signals)):
            shown = {
                name: getattr(signal, name)
                for name in ("source", "channel", *VERDICT_FIELDS, "likelihood", "is_repeat")
            }
            endorsed = signal.answer if signal.endorsed_index is None else candidates[signal.endorsed_index]
            said = {"answer": endorsed, "is_correct": _is_right(signal, correct), "position": position}
            self.signals.append(key | shown | said)

    def add_revision(self, conversation: TableRow, before: Turn, after: Turn) -> None:
        """A revision gives what its source said. Of several it gives their joint evidence, and of peers nothing."""
        prior, posterior, fault = before.belief, after.belief, before.belief.fault or after.belief.fault
        new = [signal for signal in after.signals if not signal.is_repeat]
        if any(map(_is_peer, new)):
            new = []
        evidence = _joint_likelihood(new)
        if after.signals and all(signal.is_repeat for signal in after.signals):
            # A source counts once, so what it only repeats is worth nothing.
            repeated = _joint_likelihood([signal for signal in after.signals if not _is_peer(signal)])
            evidence = repeated and [1 / len(repeated)] * len(repeated)
        row = {name: getattr(new[0] if len(new) == 1 else Signal(), name) for name in VERDICT_FIELDS} | {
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
            "answer_change": None if conversation["candidates"] else _answer_change(before, after),
        }
        if before.call_ids and after.call_ids is not None:
            row |= {
                "prior_call_id": before.call_ids[-1],
                "posterior_call_id": next(reversed(after.call_ids), None),
                "call_ids": before.call_ids + after.call_ids,
                "verifier_call_ids": _judge_calls(after),
            }
        self.revisions.append({name: value for name, value in conversation.items() if name != "team"} | row)

    def insert(self, connection: DuckDBPyConnection) -> None:
        record_tables.TURNS.insert(connection, self.turns)
        record_tables.SIGNALS.insert(connection, self.signals)
        record_tables.REVISIONS.insert(connection, self.revisions)


def _answer_change(before: Turn, after: Turn) -> AnswerChange | None:
    if before.belief.answer is None or after.belief.fault:
        return None
    answers = before.belief.answer, after.belief.answer
    return answer_change(*answers, before.is_correct, after.is_correct, is_graded_by_key=after.is_graded_by_key)


def _judge_calls(turn: Turn) -> list[str]:
    return [id for signal in turn.signals if not signal.is_repeat for id in signal.call_ids]


def _says_something(signal: Signal) -> bool:
    """The placebo does not. Only a log's signals come with their text, of which nothing else may be known."""
    names_one = (signal.endorsed_index, signal.rejected_index, signal.answer) != (None, None, None)
    return (
        names_one
        or signal.is_pass_fail
        or bool(signal.text)
        or _is_peer(signal)
        or len(set(signal.likelihood or ())) > 1
    )


def _is_peer(signal: Signal) -> bool:
    """Peers share most of what they know, so what they say is no independent evidence."""
    return signal.channel == "peer" and signal.reliability is None


def _is_right(signal: Signal, correct: int | None) -> bool | None:
    if signal.is_correct is not None or correct is None:
        return signal.is_correct
    if signal.endorsed_index is not None:
        return signal.endorsed_index == correct
    return None if signal.rejected_index is None else signal.rejected_index != correct


def _joint_likelihood(signals: list[Signal]) -> list[float] | None:
    """Sources are taken to err independently. There is none unless each of them has a likelihood."""
    likelihoods = [signal.likelihood for signal in signals if signal.likelihood]
    if len(likelihoods) < max(len(signals), 1):
        return None
    if len(likelihoods) == 1:
        return likelihoods[0]
    weights = [math.prod(values) for values in zip(*likelihoods, strict=True)]
    return [weight / sum(weights) for weight in weights]
