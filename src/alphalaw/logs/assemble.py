"""Completing a study's records with what no single row shows: its conversations, teams, steps and grades.

The store calls `assemble_log` whenever it builds the tables of an imported study. A *record* is one logged turn, or one
revision that was logged whole, with its prior and its posterior in the same row.
"""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass

from alphalaw.logs.debate_checks import check_debate_prompts
from alphalaw.logs.grading.scores import grade_turns
from alphalaw.logs.pairing.continuations import join_across_conditions, join_across_models
from alphalaw.logs.pairing.linking import attach_feedback, missing_first_turns, number_steps
from alphalaw.logs.pairing.teams import form_teams
from alphalaw.logs.records import LogRecord, group_records
from alphalaw.logs.warnings import LogWarning


@dataclass(frozen=True)
class AssembledLog:
    """A study's records, ready to become rows of the tables."""

    records: list[LogRecord]
    warnings: list[LogWarning]


def assemble_log(stored: Iterable[LogRecord]) -> AssembledLog:
    """Complete all the records of one study. They are changed in place, and their order makes no difference."""
    records = _in_order(stored)
    warnings = _left_out_warnings(records)
    revisions = [record for record in records if not record.is_turn]
    turns = [record for record in records if record.is_turn and not record.left_out]

    # Decide which conversation and which team each turn belongs to, and then grade it.
    warnings += join_across_models(turns)
    turns, condition_warnings = join_across_conditions(turns)
    warnings += condition_warnings
    for same_condition in group_records([*revisions, *turns], lambda record: (record.dataset, record.condition)):
        form_teams([record for record in same_condition if record.agent or record.team])
    turns = _in_order(turns)
    warnings += grade_turns(turns)

    # Number the steps from 0, and give each turn the feedback that came before it.
    linked = []
    for same_speakers in group_records(turns, lambda turn: (turn.dataset, turn.condition, turn.team or turn.model)):
        number_steps(same_speakers)
        complete = _in_order([*same_speakers, *missing_first_turns(same_speakers)])
        attach_feedback(complete)
        linked += complete
    warnings += check_debate_prompts(linked)
    return AssembledLog(_in_order([*revisions, *linked]), warnings)


def _in_order(records: Iterable[LogRecord]) -> list[LogRecord]:
    return sorted(records, key=lambda record: record.id)


def _left_out_warnings(records: list[LogRecord]) -> list[LogWarning]:
    reasons = {record.conversation_id: record.left_out for record in records if record.left_out}
    if not reasons:
        return []
    n_conversations = len({record.conversation_id for record in records})
    causes = " and ".join(f"{count:,} {reason}" for reason, count in Counter(reasons.values()).items())
    note = f"{len(reasons):,} of {n_conversations:,} samples are left out: {causes}."
    return [LogWarning("left_out", len(reasons), note)]
