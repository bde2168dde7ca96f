"""Telling the user how a log was read, so that they can spot a misreading before they see the result.

An `Entry` is one turn or revision as the log gives it, with its values by field. A `LogRecord` is what was read from
it. Only the entries of turns have the field `round`.
"""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from itertools import islice

from alphalaw.logs import fields
from alphalaw.logs.formats.inspect_logs import ACCEPTED, LEFT_OUT
from alphalaw.logs.grading.answers import logged_belief
from alphalaw.logs.options import ReadOptions
from alphalaw.logs.pairing.continuations import join_across_conditions, join_across_models
from alphalaw.logs.reading.entries import ROW_SCORE, Entry
from alphalaw.logs.records import EVENT, OWN_OR_OTHER, LogRecord, group_records
from alphalaw.tabular.columns import join_names, unused_columns

FIELD_WORDS = {ROW_SCORE: "the conversation's score", "last_reply": "the last reply"}
MOST_TURNS_SHOWN = 6
SHOWN_CHARACTERS = 70
FAULT_WORDS = {"error message": "an error, not scored", "empty": "no answer", "refused": "a refusal, not scored"}


def used_columns(entries: Iterable[Entry]) -> set[str]:
    """Return the plain names of the columns that are read."""
    return {row_value.column for entry in entries for row_value in entry.row_values.values()}


def describe_columns(entries: Sequence[Entry]) -> list[str]:
    """Return a sentence for each different way in which the files' columns became fields."""
    # For each file: its first entry, and each field's column names. The innermost dict is an ordered set.
    by_file: dict[str, tuple[Entry, dict[str, dict[str, None]]]] = {}
    for entry in entries:
        _, columns = by_file.setdefault(entry.file.id, (entry, {}))
        for field, row_value in entry.row_values.items():
            if row_value.column:
                columns.setdefault(field, {})[row_value.column_name] = None
    sentences = []
    for first, columns in by_file.values():
        unit = "turns" if first.has("round") else "revisions"
        if first.has("event_outcome"):
            unit = "forecasts of one event"
        layout = f", from {first.file.layout}" if first.file.layout else ""
        parts = []
        for field, names in columns.items():
            parts.append(
                field if list(names) == [field] else f"{FIELD_WORDS.get(field, field)} from {join_names(names)}"
            )
        sentences.append(f"Read as {unit}{layout}: {'; '.join(parts)}.")
    return sentences


def describe_assumptions(entries: Sequence[Entry], records: Sequence[LogRecord], options: ReadOptions) -> list[str]:
    """Return a sentence for each thing that was assumed, or that the log lacks."""
    notes = []
    first = entries[0]
    if not first.has("problem_id"):
        unit = "distinct first prompt" if first.transcript else "row"
        notes.append(f"Each {unit} is taken as a problem of its own. If some share one, add --column problem_id=NAME.")

    n_files = len({entry.file.id for entry in entries})
    if n_files > 1 and not options.reads_paths and not any(entry.has("model") for entry in entries):
        notes.append(
            f"The {n_files} files are read as one log of one model. If each is a model, add --column model=filename."
        )

    # Where a row has one confidence, a `correct_index` of 0 means that the model's own answer is right.
    outcomes = [record.correct_index for record in records if record.candidates == OWN_OR_OTHER]
    n_known = len(outcomes) - outcomes.count(None)
    if n_known:
        notes.append(
            f"{outcomes.count(0) / n_known:.0%} of the logged answers are right. Each row's prior and posterior are "
            "read as confidences in one and the same answer."
        )
    turns = [record for record in records if record.is_turn]
    if turns:
        notes += _describe_turns(entries, turns)

    names = {plain: name for entry in entries for plain, name in entry.row.names.items()}
    used = used_columns(entries) | ({ACCEPTED, LEFT_OUT, "scores"} if first.file.has_own_scores else set())
    unused = unused_columns(names, used)
    if unused:
        notes.append(f"These columns are not read: {join_names(unused)}. To read one, add --column FIELD=NAME.")
    return notes


def _describe_turns(entries: Sequence[Entry], turns: list[LogRecord]) -> list[str]:
    notes = []
    first_step = min(turn.step for turn in turns)
    if any(turn.has_feedback for turn in turns):
        is_after = any(turn.has_feedback and turn.step == first_step for turn in turns)
        notes.append(f"A turn's verdict is taken as shown {'after' if is_after else 'before'} its answer.")
    n_keyless = sum(
        not turn.accepted_answers and turn.correct_index is None and turn.is_correct is None for turn in turns
    )
    if entries[0].has(*fields.KEYS) and 0 < n_keyless < len(turns):
        notes.append(f"{n_keyless:,} of {len(turns):,} turns have no key, and are left out of the accuracies.")
    if not any(entry.has(*fields.KEYS, "is_correct", ROW_SCORE, "event_outcome") for entry in entries):
        notes.append(
            "The log has no key, so no accuracy is given. If it has one, add --column correct_option=NAME, or name "
            "its scores with --column is_correct=NAME."
        )
    return notes


def describe_one_conversation(records: Sequence[LogRecord]) -> list[str]:
    """Return lines that show the first conversation with several turns, and what was read from each."""
    conversation = _example_conversation([record for record in records if not record.left_out])
    if not conversation:
        return []
    first = conversation[0]
    key = _key_of(first)
    lines = [f"For example, problem {_shortened(first.problem_id)}" + (f", whose key is {key}:" if key else ":")]
    for place, record in enumerate(islice(conversation, MOST_TURNS_SHOWN)):
        if record.is_turn:
            lines.append(f"  round {place}: {_describe_turn(record, record is conversation[-1])}")
        else:
            lines.append(f"  step {record.step}: from {_numbers(record.prior)} to {_numbers(record.posterior)}")
    if len(conversation) > MOST_TURNS_SHOWN:
        lines.append(f"  and {len(conversation) - MOST_TURNS_SHOWN:,} more")
    return lines


def _example_conversation(records: list[LogRecord]) -> list[LogRecord]:
    """Return the longest conversation of the first problem that has several rounds."""
    problems = group_records(records, lambda record: (record.dataset, record.problem_id))
    revised = (problem for problem in problems if len({record.step for record in problem}) > 1)
    copies = [replace(record) for record in next(revised, problems[0] if problems else [])]
    join_across_models(copies)
    copies, _ = join_across_conditions(copies)
    longest: list[LogRecord] = max(group_records(copies, lambda record: record.conversation_id), key=len, default=[])
    return sorted(longest, key=lambda record: record.step)


def _key_of(record: LogRecord) -> str:
    if record.candidates and record.correct_index is not None and record.candidates != EVENT:
        return _shortened(record.candidates[record.correct_index])
    return _shortened(" or ".join(record.accepted_answers)) if record.accepted_answers else ""


def _describe_turn(turn: LogRecord, is_last: bool) -> str:
    if turn.candidates == EVENT:
        return f"a forecast of {turn.posterior[0]:.0%}" if turn.posterior else "no forecast"
    belief = logged_belief(turn)
    answer = belief.answer_among(turn.candidates or ())
    text = turn.error or turn.reply or turn.text
    parts = []
    if answer:
        parts.append(f"answer {_shortened(answer)}")
    elif text or belief.fault:
        parts.append(FAULT_WORDS.get(belief.fault or "", "no answer could be read"))
    if text and text != answer:
        parts[-1] += f" {'from' if answer else 'in'} {_shortened(text, from_end=True)}"
    if turn.confidence is not None:
        parts.append(f"confidence {turn.confidence:.0%}")
    if turn.is_correct is not None:
        parts.append(f"the log scores it {'right' if turn.is_correct else 'wrong'}")
    if is_last and turn.conversation_score is not None:
        parts.append(f"the log scores the conversation {'right' if turn.conversation_score else 'wrong'}")
    return "; ".join(parts)


def _shortened(text: str, *, from_end: bool = False) -> str:
    line = " ".join(text.split())
    if len(line) > SHOWN_CHARACTERS:
        line = f"...{line[-SHOWN_CHARACTERS:]}" if from_end else f"{line[:SHOWN_CHARACTERS]}..."
    return f'"{line}"'


def _numbers(values: list[float] | None) -> str:
    if values is None:
        return "nothing"
    return "[" + ", ".join(f"{value:.3g}" for value in values[:8]) + (", ...]" if len(values) > 8 else "]")
