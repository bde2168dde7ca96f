"""Rows of `turns`, `signals`, `revisions` and `problems` from an imported log."""

import json
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import replace
from functools import lru_cache

from alphalaw.logs.error_rates import ErrorRates, is_unrated, likelihoods
from alphalaw.logs.records import OWN_OR_OTHER, LogRecord
from alphalaw.protocol.signal import Signal
from alphalaw.store.results.table import TableRow
from alphalaw.store.results.turns import Turn, TurnTables

AS_RECORDED = ("model", "dataset", "condition", "problem_id", "candidates", "correct_index")
CHANNELS = {"user": "user", "tool": "tool", "function": "tool"}
"""By a message's role."""


def imported_tables(study: str, records: list[LogRecord], rates: dict[tuple[str, ...], ErrorRates]) -> TurnTables:
    """Return the rows for settled records, which must be in order.

    A turn is paired with the last turn before it, even across a round that the log lacks. A revision brings its own
    prior, which is a turn of its own unless the step before gave it as a posterior.
    """
    own_turns = [_turns(record) for record in records]
    spoken: dict[tuple[object, ...], dict[object, tuple[LogRecord, Turn]]] = defaultdict(dict)
    for place in (0, -1):
        for record, turns in zip(records, own_turns, strict=True):
            spoken[record.group, turns[place].step][record.conversation] = record, turns[place]

    tables = TurnTables()
    latest: dict[object, tuple[LogRecord, Turn]] = {}
    for record, (*priors, after) in zip(records, own_turns, strict=True):
        conversation = {name: getattr(record, name) for name in AS_RECORDED}
        conversation |= {"study": study, "elicitation": "imported", "trial": record.trial or "0"}
        conversation |= {"agent": record.agent or record.model, "team": record.team or None}
        others = dict(spoken.get((record.group, record.step - 1), ()))
        previous = others.pop(record.conversation, None) or latest.get(record.conversation)
        latest[record.conversation] = record, after
        if previous is None:
            tables.add_turn(conversation, after)
            continue

        earlier = previous[0]
        before = priors[0] if priors else previous[1]
        verdict, other_evidence = _verdict(record, before, rates[record.cell])
        peers = [_peer(peer, turn, record) for peer, turn in others.values() if not turn.belief.fault]
        after = replace(after, signals=[*(verdict or _unread_messages(record, bool(others))), *peers])
        if earlier is record:
            tables.add_turn(conversation, before)
        tables.add_turn(conversation, after)
        if record.is_turn and _are_unlike(earlier, record):
            before = _without_probabilities(before)
            after = _without_probabilities(after)
        conversation["candidates"] = record.candidates or earlier.candidates
        tables.add_revision(conversation | {"other_evidence": None if peers else other_evidence}, before, after)
    return tables


def _without_probabilities(turn: Turn) -> Turn:
    return replace(turn, belief=replace(turn.belief, probabilities=None))


def problem_rows(study: str, records: Iterable[LogRecord]) -> list[TableRow]:
    """Return a row of `problems` for each problem whose question the log gives."""
    rows: dict[tuple[str, str], TableRow] = {}
    for record in records:
        question = _question(record)
        if not question or (record.dataset, record.problem_id) in rows:
            continue
        answer = record.correct_answer
        if record.candidates and record.correct_index is not None:
            answer = record.candidates[record.correct_index]
        row = {"study": study, "dataset": record.dataset, "problem_id": record.problem_id, "question": question}
        rows[record.dataset, record.problem_id] = row | {"options": record.candidates, "answer": answer}
    return list(rows.values())


def _question(record: LogRecord) -> str | None:
    """Return the log's question, or else the user's last message before the first answer."""
    if record.question or record.step > 0:
        return record.question
    asked = [message["content"] for message in record.messages or () if message["role"] == "user"]
    return asked[-1] if asked else None


def _turns(record: LogRecord) -> list[Turn]:
    """Return a turn's one turn, or a revision's two."""
    step = int(record.step)
    if not record.is_turn:
        own_answer = OWN_OR_OTHER[0] if record.candidates == OWN_OR_OTHER else None
        prior, posterior = record.beliefs(own_answer)
        return [Turn(step - 1, prior), Turn(step, posterior, cost_usd=record.cost_usd)]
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


def _are_unlike(before: LogRecord, after: LogRecord) -> bool:
    """Whether two usable turns have probabilities that cannot be compared, so that only their answers count."""
    over = [each.belief.probabilities and each.candidates for each in (before, after)]
    return over[0] != over[1] and not (before.belief.fault or after.belief.fault)


def _peer(peer: LogRecord, turn: Turn, listener: LogRecord) -> Signal:
    candidates = listener.candidates or []
    answer = turn.belief.answer_among(peer.candidates or ())
    is_shared = peer.candidates == candidates != OWN_OR_OTHER
    return Signal(
        source=peer.agent,
        channel="peer",
        endorsed_index=candidates.index(answer) if is_shared and answer in candidates else None,
        answer=None if peer.candidates == OWN_OR_OTHER else answer,
        is_correct=turn.is_correct,
        likelihood=turn.belief.probabilities if is_shared else None,
    )


def _unread_messages(record: LogRecord, has_peers: bool) -> list[Signal]:
    """What they claim is not known. In a team, the user's message is what carries the peers' words."""
    return [
        Signal(source=message.get("name", channel), channel=channel, text=message["content"] or "(empty)")
        for message in record.messages or ()
        if (channel := CHANNELS.get(message["role"])) and not (has_peers and channel == "user")
    ]


def _verdict(record: LogRecord, before: Turn, rates: ErrorRates) -> tuple[list[Signal], list[list[float]] | None]:
    """With it, where its error rates are estimated, its evidence at each end of their intervals."""
    if record.is_turn and not record.has_feedback:
        return [], None
    is_right = None
    if record.passed is not None and before.is_correct is not None:
        is_right = record.passed == before.is_correct
    elif record.endorsed and record.right_answers is not None:
        is_right = record.endorsed in record.right_answers or record.endorsed == record.correct_answer
    said = {name: getattr(record, name) for name in ("endorsed_index", "rejected_index", "is_pass_fail", "reliability")}
    others = None
    if given := likelihoods(record, rates.estimated):
        said["likelihood"] = evidence = _normalised(*given)
        if record.judged_index is None and evidence.count(max(evidence)) == 1:
            said["endorsed_index"] = evidence.index(max(evidence))
        if is_unrated(record):
            others = [_normalised(*likelihoods(record, other) or given) for other in rates.extremes]
    return [Signal(answer=record.endorsed, is_correct=is_right, **said)], others


@lru_cache(maxsize=4096)
def _normalised(*evidence: float) -> list[float]:
    # Scaled first, since a sum of very large likelihoods can overflow.
    scaled = [value / max(evidence) for value in evidence]
    return [value / sum(scaled) for value in scaled]
