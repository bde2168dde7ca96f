"""Numbering a log's rounds from 0, and giving each turn the feedback that it was shown."""

from itertools import pairwise

from alphalaw.logs.records import LogRecord, group_records
from alphalaw.study.belief import Belief

FEEDBACK = ("passed", "endorsed", "endorsed_index", "evidence", "reliability")
"""The fields of a `LogRecord` that say what the model was told."""
MISSING = "missing"
"""The fallback reason of a first turn that the log lacks."""


def number_steps(turns: list[LogRecord]) -> None:
    """Turn the rounds of one model or team, in one dataset and condition, into steps from 0.

    The rounds 1, 2 and 3 become the steps 0, 1 and 2 in every conversation, so one that lacks round 2 has a gap. If one
    conversation has the rounds 17 and 18, another 19 and 20, and so on, each is numbered by itself.
    """
    groups = group_records(turns, lambda turn: turn.trial_id)
    rounds_by_group = [sorted({turn.step for turn in group}) for group in groups]
    all_rounds = sorted({turn.step for turn in turns})
    # Times, and a counter that runs through the whole log, order the turns only within a conversation.
    is_own_numbering = len(all_rounds) > 2 * max(map(len, rounds_by_group))
    shared_steps = {number: step for step, number in enumerate(all_rounds)}
    for group, rounds in zip(groups, rounds_by_group, strict=True):
        steps = {number: step for step, number in enumerate(rounds)} if is_own_numbering else shared_steps
        for turn in group:
            turn.step = steps[turn.step]


def missing_first_turns(turns: list[LogRecord]) -> list[LogRecord]:
    """Return an empty turn for each conversation that lacks step 0, so that step 1 is not taken for a first answer."""
    starters = {(turn.model, turn.agent) for turn in turns if turn.step == 0}
    missing = []
    for first, *_ in group_records(turns, lambda turn: turn.conversation_id):
        if first.step > 0 and (first.model, first.agent) in starters:
            key = first.id._replace(step=0)._asdict()
            missing.append(LogRecord(**key, is_turn=True, question=first.question, belief=Belief(fault=MISSING)))
    return missing


def attach_feedback(turns: list[LogRecord]) -> None:
    """Put each verdict on the turn that came after it.

    If first turns have verdicts, each row's verdict judges that row's own answer, so it moves to the next turn.
    Otherwise each verdict is already on the turn that it was shown before.
    """
    follows_own_answer = any(turn.has_feedback for turn in turns if turn.step == 0)
    for conversation in group_records(turns, lambda turn: turn.conversation_id):
        # Go backwards, so that each verdict moves on by one turn before it is overwritten.
        for before, turn in reversed(list(pairwise(conversation))):
            if follows_own_answer:
                for name in FEEDBACK:
                    setattr(turn, name, getattr(before, name))
            if turn.passed is not None:
                _note_verdict(turn, turn.passed, before)
        for name in FEEDBACK:
            setattr(conversation[0], name, None)


def _note_verdict(turn: LogRecord, passed: bool, before: LogRecord) -> None:
    """Record a pass or a fail as endorsing or rejecting the answer of the turn before."""
    own_answer = before.belief.answer_among(before.candidates or ())
    turn.is_pass_fail = True
    if not turn.candidates:
        # As in a run, an open answer counts as the first candidate when it is rejected.
        turn.endorsed = own_answer if passed else None
        turn.rejected_index = None if passed else 0
    elif own_answer and own_answer in turn.candidates:
        turn.set_verdict_on(turn.candidates.index(own_answer), passed)
