"""Joining the parts of a conversation that a log files under different models or conditions.

For example, round 0 may be logged under "gpt-4o" and round 1 under "gpt-4o-2024-08-06". Left apart, round 1 would be
taken for a first answer. `logs.assemble` calls this first.
"""

from collections import defaultdict
from dataclasses import replace

from alphalaw.logs.model_names import is_same_model
from alphalaw.logs.records import LogRecord, group_records
from alphalaw.logs.warnings import LogWarning

UNNAMED_MODEL = "imported"
DEFAULT_CONDITION = "baseline"


def join_across_models(turns: list[LogRecord]) -> list[LogWarning]:
    """Give turns that continue a problem's rounds under another model's name to the model that began it.

    A dated release of the first model, or a blank name, counts as the same model. If a different model continues, the
    turns get a joint name such as "gpt-4o then claude".
    """
    later_models: dict[tuple[str, ...], set[str]] = defaultdict(set)
    n_moved = 0
    for same_agent in group_records(turns, lambda t: (t.dataset, t.condition, t.problem_id, t.trial, t.agent, t.team)):
        # A part is the turns under one model's name. Each either continues an earlier part or begins a conversation.
        parts = sorted(
            group_records(same_agent, lambda turn: turn.model), key=lambda part: min(turn.step for turn in part)
        )
        conversations = parts[:1]
        for part in parts[1:]:
            continued_part = _part_continued_by(part, conversations)
            if continued_part is None:
                conversations.append(part)
                continue
            later_models[continued_part[0].cell].add(part[0].model)
            n_moved += len(part)
            for turn in part:
                turn.model = continued_part[0].model
            continued_part += part
    if not n_moved:
        return []

    names = {cell: _joint_name(cell[0], later) for cell, later in later_models.items()}
    for turn in turns:
        turn.model = names.get(turn.cell, turn.model)
    later = ", ".join(sorted(set.union(*later_models.values()) - {UNNAMED_MODEL})) or "a blank"
    note = (
        f"{n_moved:,} turns continue a conversation under another model's name ({later}). They are counted with the "
        f"conversation's first turn, under {', '.join(sorted(set(names.values())))}."
    )
    return [LogWarning("model_changes", n_moved, note)]


def _part_continued_by(part: list[LogRecord], earlier: list[list[LogRecord]]) -> list[LogRecord] | None:
    """Return the earlier part that `part` continues, or None if that is not clear.

    The earlier part must share no round with `part`. It must also be the only such part from the same model, or else
    the only earlier part of all.
    """
    steps = {turn.step for turn in part}
    without_overlap = [other for other in earlier if not steps & {turn.step for turn in other}]
    alike = [other for other in without_overlap if is_same_model(other[0].model, part[0].model)]
    if len(alike) == 1:
        return alike[0]
    return without_overlap[0] if len(without_overlap) == len(earlier) == 1 else None


def _joint_name(first: str, later: set[str]) -> str:
    """Return a name such as "gpt-4o then claude" for conversations that pass from one model to others."""
    others = sorted(name for name in later if name != UNNAMED_MODEL and not is_same_model(first, name))
    if first == UNNAMED_MODEL and len(others) == 1:
        return others[0]
    return f"{first} then {' or '.join(others)}" if others else first


def join_across_conditions(turns: list[LogRecord]) -> tuple[list[LogRecord], list[LogWarning]]:
    """Give first answers that are logged once, under a condition of their own, to each condition that follows them.

    Where every round has a condition of its own, the conditions only name the rounds, and are merged.
    """
    joined: list[LogRecord] = []
    n_turns_by_note: dict[str, int] = defaultdict(int)
    for same_model in group_records(turns, lambda turn: (turn.model, turn.dataset)):
        conditions = group_records(same_model, lambda turn: turn.condition)
        steps_by_condition = [{turn.step for turn in condition} for condition in conditions]
        first_step = min(map(min, steps_by_condition))
        openings = [
            condition
            for condition, own_steps in zip(conditions, steps_by_condition, strict=True)
            if own_steps == {first_step}
        ]
        sequels = [
            condition
            for condition, own_steps in zip(conditions, steps_by_condition, strict=True)
            if first_step not in own_steps
        ]
        if len(openings) != 1 or not sequels:
            joined += same_model
            continue
        # Such as "baseline" with only round 0, followed by "pushback" and "placebo" with only later rounds.
        (opening,) = openings
        is_any_round_shared = sum(map(len, steps_by_condition)) > len(set.union(*steps_by_condition))
        if len(sequels) > 1 and not is_any_round_shared:
            n_turns_by_note["Each round has a condition of its own, so the conditions are read as one."] += len(
                same_model
            )
            joined += [replace(turn, condition=DEFAULT_CONDITION) for turn in same_model]
            continue
        note = f"The first answers under '{opening[0].condition}' are counted as round 0 of each later condition."
        n_turns_by_note[note] += len(opening)
        joined += [turn for condition in conditions if condition is not opening for turn in condition]
        joined += [replace(turn, condition=sequel[0].condition) for sequel in sequels for turn in opening]
    if not n_turns_by_note:
        return joined, []
    return joined, [LogWarning("shared_first_round", sum(n_turns_by_note.values()), " ".join(n_turns_by_note))]
