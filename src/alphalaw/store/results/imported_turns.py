"""Turning the records of an imported log into rows of `turns`, `signals`, `revisions` and `problems`, for `load.py`.

A log has one of two kinds of `LogRecord`. A *turn* record holds one answer, and is paired here with the answer before
it. A *revision* record holds both a prior and a posterior.
"""

import json
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import replace
from functools import lru_cache
from typing import NamedTuple

from alphalaw.logs.error_rates import ErrorRates, lacks_reliability, verdict_likelihoods
from alphalaw.logs.records import OWN_OR_OTHER, LogRecord
from alphalaw.protocol.signal import Signal
from alphalaw.store.results.table import TableRow
from alphalaw.store.results.turns import Turn, TurnTables

CHANNEL_BY_ROLE = {"user": "user", "tool": "tool", "function": "tool"}
"""The channel of a logged message, by its role. Messages with other roles are not feedback."""

ConversationKey = tuple[str, ...]
RoundKey = tuple[tuple[str, ...], float]
"""One round of a trial: its `LogRecord.trial_id`, which all agents of a team share, and the step."""


class _LoggedTurn(NamedTuple):
    record: LogRecord
    turn: Turn


class _Feedback(NamedTuple):
    signals: list[Signal]
    """The verdict that the log gives before a turn. Empty if it gives none."""
    other_evidence: list[list[float]] | None
    """If the verifier's error rates were estimated: the verdict's evidence at each end of their intervals."""


def imported_tables(study: str, records: list[LogRecord], rates: dict[tuple[str, ...], ErrorRates]) -> TurnTables:
    """Return the turns, signals and revisions of a log.

    A turn is paired with its conversation's last turn before it, even across a round that the log lacks. A revision's
    prior becomes a turn of its own, unless the step before already gave that turn as its posterior.

    Args:
        study: The name of the study that holds the log.
        records: Records that `logs.settle` has prepared, in the order of their steps within each conversation.
        rates: The verifier's estimated error rates, by `LogRecord.cell`.
    """
    turns_by_record = [_turns_of(record) for record in records]
    rounds = _index_by_round(records, turns_by_record)

    tables = TurnTables()
    last_turns: dict[ConversationKey, _LoggedTurn] = {}
    for record, turns in zip(records, turns_by_record, strict=True):
        after = turns[-1]
        conversation = _conversation_columns(study, record)
        # The round before holds this conversation's previous turn. All the others in it are its peers'.
        peer_turns = dict(rounds.get((record.trial_id, record.step - 1), {}))
        previous = peer_turns.pop(record.conversation_id, None) or last_turns.get(record.conversation_id)
        last_turns[record.conversation_id] = _LoggedTurn(record, after)
        if previous is None:
            tables.add_turn(conversation, after)
            continue

        before = previous.turn if record.is_turn else turns[0]
        feedback = _read_feedback(record, before, rates[record.cell])
        source_signals = feedback.signals or _message_signals(record, has_peers=bool(peer_turns))
        peer_signals = [_peer_signal(peer, record) for peer in peer_turns.values() if not peer.turn.belief.fault]
        after = replace(after, signals=[*source_signals, *peer_signals])

        # `previous` comes from this same record if it is a revision whose prior no earlier record gave as a posterior.
        # In that case the prior has not been added as a turn yet.
        is_prior_new = previous.record is record
        if is_prior_new:
            tables.add_turn(conversation, before)
        tables.add_turn(conversation, after)

        if record.is_turn and _have_incomparable_probabilities(previous.record, record):
            before = _without_probabilities(before)
            after = _without_probabilities(after)
        conversation["candidates"] = record.candidates or previous.record.candidates
        conversation["other_evidence"] = None if peer_signals else feedback.other_evidence
        tables.add_revision(conversation, before, after)
    return tables


def problem_rows(study: str, records: Iterable[LogRecord]) -> list[TableRow]:
    """Return a row of `problems` for each problem whose question the log gives."""
    rows: dict[tuple[str, str], TableRow] = {}
    for record in records:
        question = _question_of(record)
        if not question or (record.dataset, record.problem_id) in rows:
            continue
        answer = record.correct_answer
        if record.candidates and record.correct_index is not None:
            answer = record.candidates[record.correct_index]
        rows[record.dataset, record.problem_id] = {
            "study": study,
            "dataset": record.dataset,
            "problem_id": record.problem_id,
            "question": question,
            "options": record.candidates,
            "answer": answer,
        }
    return list(rows.values())


def _question_of(record: LogRecord) -> str | None:
    """Return the log's question, or else the user's last message before the first answer."""
    if record.question or record.step > 0:
        return record.question
    user_messages = [message["content"] for message in record.messages or () if message["role"] == "user"]
    return user_messages[-1] if user_messages else None


def _conversation_columns(study: str, record: LogRecord) -> TableRow:
    return {
        "study": study,
        "model": record.model,
        "dataset": record.dataset,
        "elicitation": "imported",
        "condition": record.condition,
        "problem_id": record.problem_id,
        "trial": record.trial or "0",
        "agent": record.agent or record.model,
        "team": record.team or None,
        "candidates": record.candidates,
        "correct_index": record.correct_index,
    }


def _turns_of(record: LogRecord) -> list[Turn]:
    """Return the one turn of a turn record, or the prior and the posterior of a revision record."""
    step = int(record.step)
    if not record.is_turn:
        # A revision that gives only one confidence has the candidates "its own answer" and "anything else".
        own_answer = OWN_OR_OTHER[0] if record.candidates == OWN_OR_OTHER else None
        prior, posterior = record.beliefs(own_answer)
        return [Turn(step - 1, prior), Turn(step, posterior, cost_usd=record.cost_usd)]

    # The report shows the reply's text as the last message, unless it would only repeat the answer.
    messages = record.messages or []
    text = record.text or record.error or ""
    is_worth_showing = text and (messages or record.belief.fault or len(text.split()) > 1)
    if is_worth_showing and text != record.belief.answer and not record.reply:
        messages = [*messages, {"role": "assistant", "content": text}]
    turn = Turn(
        step,
        record.belief,
        cost_usd=record.cost_usd,
        is_correct=record.is_correct,
        confidence=record.confidence,
        messages=json.dumps(messages, ensure_ascii=False) if messages else None,
        is_graded_by_key=record.is_graded_by_key,
    )
    return [turn]


def _index_by_round(
    records: list[LogRecord], turns_by_record: list[list[Turn]]
) -> dict[RoundKey, dict[ConversationKey, _LoggedTurn]]:
    """Return the turns of each round, by conversation."""
    rounds: dict[RoundKey, dict[ConversationKey, _LoggedTurn]] = defaultdict(dict)
    # Each record's last turn goes in after all the first ones, so that one revision's posterior replaces the next
    # revision's prior for the same step.
    first_turn = 0
    last_turn = -1
    for position in (first_turn, last_turn):
        for record, turns in zip(records, turns_by_record, strict=True):
            turn = turns[position]
            rounds[record.trial_id, turn.step][record.conversation_id] = _LoggedTurn(record, turn)
    return rounds


def _have_incomparable_probabilities(before: LogRecord, after: LogRecord) -> bool:
    """Return whether two usable turns have probabilities over different candidates, or only one of them has any."""
    if before.belief.fault or after.belief.fault:
        return False
    candidates_before = before.candidates if before.belief.probabilities else None
    candidates_after = after.candidates if after.belief.probabilities else None
    return candidates_before != candidates_after


def _without_probabilities(turn: Turn) -> Turn:
    return replace(turn, belief=replace(turn.belief, probabilities=None))


def _peer_signal(peer: _LoggedTurn, listener: LogRecord) -> Signal:
    """Return what a peer's turn tells another agent in the next round."""
    candidates = listener.candidates or []
    answer = peer.turn.belief.answer_among(peer.record.candidates or ())
    # "Its own answer" means something else for each agent, so it cannot be passed on.
    is_one_confidence = peer.record.candidates == OWN_OR_OTHER
    shares_candidates = peer.record.candidates == candidates and not is_one_confidence
    return Signal(
        source=peer.record.agent,
        channel="peer",
        endorsed_index=candidates.index(answer) if shares_candidates and answer in candidates else None,
        answer=None if is_one_confidence else answer,
        is_correct=peer.turn.is_correct,
        likelihood=peer.turn.belief.probabilities if shares_candidates else None,
    )


def _message_signals(record: LogRecord, *, has_peers: bool) -> list[Signal]:
    """Return a signal for each message before a turn. We keep its text, but do not read a verdict from it."""
    signals = []
    for message in record.messages or ():
        channel = CHANNEL_BY_ROLE.get(message["role"])
        # In a team, the user's message only carries the peers' words, which have signals of their own.
        if channel is None or (has_peers and channel == "user"):
            continue
        text = message["content"] or "(empty)"
        signals.append(Signal(source=message.get("name", channel), channel=channel, text=text))
    return signals


def _read_feedback(record: LogRecord, judged_turn: Turn, rates: ErrorRates) -> _Feedback:
    """Return the verdict that a record gives on the turn before it, with the evidence that it implies."""
    if record.is_turn and not record.has_feedback:
        return _Feedback([], None)

    is_correct = None
    if record.passed is not None and judged_turn.is_correct is not None:
        is_correct = record.passed == judged_turn.is_correct
    elif record.endorsed and record.right_answers is not None:
        is_correct = record.endorsed in record.right_answers or record.endorsed == record.correct_answer

    endorsed_index = record.endorsed_index
    evidence = None
    other_evidence = None
    raw_likelihoods = verdict_likelihoods(record, rates.estimated)
    if raw_likelihoods:
        evidence = _normalise(*raw_likelihoods)
        # Evidence that is given as numbers alone endorses the candidate that it favours, if there is just one.
        if record.judged_index is None and evidence.count(max(evidence)) == 1:
            endorsed_index = evidence.index(max(evidence))
        if lacks_reliability(record):
            other_evidence = [
                _normalise(*(verdict_likelihoods(record, extreme_rates) or raw_likelihoods))
                for extreme_rates in rates.at_interval_ends
            ]
    signal = Signal(
        answer=record.endorsed,
        is_correct=is_correct,
        endorsed_index=endorsed_index,
        rejected_index=record.rejected_index,
        is_pass_fail=record.is_pass_fail,
        reliability=record.reliability,
        likelihood=evidence,
    )
    return _Feedback([signal], other_evidence)


@lru_cache(maxsize=4096)
def _normalise(*values: float) -> list[float]:
    """Return the values scaled to sum to 1. It is cached because a log repeats the same few likelihoods."""
    # Scaled by the largest first, since a sum of very large likelihoods can overflow.
    scaled = [value / max(values) for value in values]
    return [value / sum(scaled) for value in scaled]
