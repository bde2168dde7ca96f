"""Turning the rows of a log into the records that the ledger stores.

`store.importing` calls `read_log` with the files from `formats/`. The steps themselves are in `reading/`.
"""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field

from alphalaw.digest import digest
from alphalaw.errors import InputError
from alphalaw.logs import values
from alphalaw.logs.formats.log_file import LogFile
from alphalaw.logs.options import ReadOptions
from alphalaw.logs.pairing.continuations import DEFAULT_CONDITION, UNNAMED_MODEL
from alphalaw.logs.reading.columns import find_columns
from alphalaw.logs.reading.description import (
    describe_assumptions,
    describe_columns,
    describe_one_conversation,
    used_columns,
)
from alphalaw.logs.reading.doubtful_columns import review_columns
from alphalaw.logs.reading.entries import Entry, row_entries, turn_entries
from alphalaw.logs.reading.hints import column_flag, distinguishing_columns
from alphalaw.logs.reading.record_reader import RecordReader
from alphalaw.logs.reading.revision_reader import RevisionReader
from alphalaw.logs.reading.round_labels import number_rounds
from alphalaw.logs.reading.turn_reader import TurnReader
from alphalaw.logs.reading.window import keep_within
from alphalaw.logs.records import LogRecord, RecordId

MAX_STEP = 10_000
MAX_ID = 200
"""A longer problem id, such as a whole question, is cut to this length and ends in a hash."""
TELL_APART = "If they are different conversations, add --column trial=NAME, agent=NAME, model=NAME or condition=NAME."
ROUNDS_OR_OPTIONS = "If they are rounds of a loop, add --column step=NAME; if options, --column option=NAME"
"""This and `TELL_APART` are the advice for two rows that have the same id and different content."""


@dataclass
class Log:
    """What was read from the files of one import."""

    by_file: dict[str, list[LogRecord]] = field(default_factory=dict)
    """The records of each file, by its id. Two files may repeat a record, but never contradict it."""
    notes: list[str] = field(default_factory=list)
    """How it was read: first which column became which field, and then all that was assumed or left out."""
    example: list[str] = field(default_factory=list)
    """Lines that show one conversation, with the answer that was read from each turn."""

    @property
    def records(self) -> list[LogRecord]:
        """The records of all the files, each once."""
        return list({record.id: record for records in self.by_file.values() for record in records}.values())


def read_log(files: Sequence[LogFile], options: ReadOptions) -> Log:
    """Read files whose `dataset` has been set. Raises InputError, naming the row or the flag, where it cannot."""
    notes = [note for file in files for note in file.notes]
    entries = _read_entries(files, options, notes)
    # Every file is listed, even if `--since` and `--until` leave it no records, so that its last import is replaced.
    log = Log({file.id: [] for file in files})
    left_out: Counter[str] = Counter()
    readers = []
    first_with_id: dict[RecordId, tuple[LogRecord, Entry]] = {}
    entries_by_file: dict[str, list[Entry]] = {}
    for entry in entries:
        entries_by_file.setdefault(entry.file.id, []).append(entry)
    for file_id, own_entries in entries_by_file.items():
        holds_turns = own_entries[0].has("round")
        reader = TurnReader(own_entries, options) if holds_turns else RevisionReader(own_entries, options)
        readers.append(reader)
        for record, entry in _read_records(own_entries, reader, notes, left_out):
            log.by_file[file_id].append(record)
            earlier, earlier_entry = first_with_id.setdefault(record.id, (record, entry))
            if earlier is not record and record.contradictions(earlier):
                raise _files_disagree(record.describe_conflict(earlier), earlier_entry, entry, entries)

    records = log.records
    if not records:
        raise entries[0].row.error("has no verdict, and neither has any other row")
    notes += [f"{count:,} of its {reason}, and are left out." for reason, count in left_out.items() if count]
    notes += _describe_readers(readers, options, len(records))
    notes += describe_assumptions(entries, records, options)
    log.notes = list(dict.fromkeys([*describe_columns(entries), *notes]))
    log.example = describe_one_conversation(records)
    return log


def _read_entries(files: Sequence[LogFile], options: ReadOptions, notes: list[str]) -> list[Entry]:
    """Return the revisions, and then the turns. The turns of all files are examined together."""
    tables = [(file, find_columns(file, options)) for file in files]
    revisions: list[Entry] = []
    for file, columns in tables:
        if not columns.holds_turns:
            revisions += row_entries(file, columns)
    turns = turn_entries([(file, columns) for file, columns in tables if columns.holds_turns], options, notes)
    if turns and (order := number_rounds(turns, options.round_order)):
        notes.append(order)
    if not options.window.is_everything:
        kept = keep_within(options.window, revisions + turns, notes)
        revisions = [entry for entry in kept if not entry.has("round")]
        turns = [entry for entry in kept if entry.has("round")]
    if turns:
        review_columns(turns, options, notes)
    return revisions + turns


def _describe_readers(readers: Sequence[RecordReader], options: ReadOptions, n_records: int) -> list[str]:
    """Return notes on what the readers decided: the scale of confidences, errors, and the user's own pattern."""
    notes = []
    if any(reader.confidence_scale == 100 for reader in readers):
        notes.append("The confidences are read as percentages.")
    errors = [error for reader in readers if isinstance(reader, TurnReader) for error in reader.other_errors]
    if errors:
        example = " ".join(errors[0].text.split())[:60]
        notes.append(
            f"In {len(errors):,} turns, {errors[0].column_name} holds a text such as '{example}'. That is taken as a "
            f"test's verdict, so the turns are scored. If they are failed calls, add "
            f"{column_flag('error', errors[0].column)}."
        )
    if options.find_answer:
        n_found = sum(reader.n_found_by_user for reader in readers if isinstance(reader, TurnReader))
        notes.append(f"Your pattern or function found an answer in {min(n_found, n_records):,} of {n_records:,} turns.")
        if n_found < n_records:
            notes[-1] += " The others are read in the usual way."
    return notes


def _read_records(
    entries: list[Entry], reader: RecordReader, notes: list[str], left_out: Counter[str]
) -> list[tuple[LogRecord, Entry]]:
    """Return one file's records, each with its entry. What is left out is counted in `left_out`."""
    holds_turns = isinstance(reader, TurnReader)
    records = []
    for record_id, same_id_entries in _group_by_key(entries, holds_turns, notes).items():
        # Entries with one id are the options of one revision, or else repeated versions of one record.
        entries_by_version = (
            [same_id_entries] if reader.has_row_for_each_option else [[entry] for entry in same_id_entries]
        )
        versions = [reader.read(LogRecord(**record_id._asdict()), part) for part in entries_by_version]
        record = versions[0] if len(versions) == 1 else _fullest_version(versions, same_id_entries, entries)
        left_out["turns repeat an earlier one" if holds_turns else "rows repeat an earlier row"] += len(versions) - 1
        if record is None:
            left_out["rows have no verdict"] += 1
        else:
            records.append((record, same_id_entries[0]))
    return records


def _fullest_version(
    versions: list[LogRecord | None], same_id_entries: list[Entry], entries: list[Entry]
) -> LogRecord | None:
    """Of several records with one id, return the one with most fields. Raises InputError if another contradicts it."""
    sizes = [len(version.stored_fields()) if version else 0 for version in versions]
    place = sizes.index(max(sizes))
    fullest = versions[place]
    for entry, version in zip(same_id_entries, versions, strict=True):
        # A turn may say less than the fullest version, but a revision must equal it.
        if version == fullest or (version and fullest and version.is_turn and not version.contradictions(fullest)):
            continue
        first = same_id_entries[place].row
        advice = ROUNDS_OR_OPTIONS
        if entry.has("round", "step"):
            advice = TELL_APART + distinguishing_columns(first, entry.row, entry.file.rows, used_columns(entries))
        what, when = ("answers", "round") if entry.has("round") else ("numbers", "step")
        raise entry.row.error(f"gives other {what} for the same problem and {when} as {first.place}. {advice}")
    return fullest


def _group_by_key(entries: list[Entry], holds_turns: bool, notes: list[str]) -> dict[RecordId, list[Entry]]:
    """Return the entries by the id of the record that they belong to."""
    first_rows: dict[str, int] = {}
    row_ids: dict[int, tuple[str, str]] = {}
    record_ids = []
    for entry in entries:
        problem_id = entry.text("problem_id")
        trial = entry.text("trial")
        if not entry.has("problem_id"):
            if entry.row_number not in row_ids:
                row_ids[entry.row_number] = _id_and_trial_of_row(entry, first_rows)
            problem_id, repeat = row_ids[entry.row_number]
            trial = trial or repeat
        record_ids.append(_key_of(entry, problem_id, trial, holds_turns))
    if not holds_turns:
        record_ids = _count_steps_from_one(record_ids, entries, notes)
    groups: dict[RecordId, list[Entry]] = {}
    for record_id, entry in zip(record_ids, entries, strict=True):
        groups.setdefault(record_id, []).append(entry)
    return groups


def _id_and_trial_of_row(entry: Entry, first_rows: dict[str, int]) -> tuple[str, str]:
    """Return a problem id such as "row 3", and a trial, for a row of a log that has no ids.

    If row 8 has the same first prompt and key as row 3, it becomes the trial "row 8" of the problem "row 3".
    """
    first = entry.row_number
    if entry.transcript:
        opening = [message.text for message in entry.transcript.messages[:-1]]
        first = first_rows.setdefault(digest(opening, entry.text("correct_option")), entry.row_number)
    trial = "" if first == entry.row_number else f"row {entry.row_number}"
    return f"{entry.file.row_prefix}row {first}", trial


def _key_of(entry: Entry, problem_id: str, trial: str, holds_turns: bool) -> RecordId:
    if not problem_id:
        raise entry.row.error("problem_id is missing")
    if entry.has("agent") and entry.text("team") and not entry.text("agent"):
        raise entry.row.error("agent is missing")
    if len(problem_id) > MAX_ID and holds_turns:
        problem_id = f"{problem_id[: MAX_ID - 12]}... {digest(problem_id)[:8]}"
    step = entry.round if holds_turns else values.read_whole_number(entry.get("step"))
    return RecordId(
        model=entry.text("model") or UNNAMED_MODEL,
        dataset=entry.text("dataset") or entry.file.dataset,
        condition=entry.text("condition") or DEFAULT_CONDITION,
        problem_id=problem_id,
        step=1 if step is None else step,
        trial=trial,
        agent=entry.text("agent"),
        team=entry.text("team"),
    )


def _count_steps_from_one(keys: list[RecordId], entries: list[Entry], notes: list[str]) -> list[RecordId]:
    """Add 1 to every step if all conversations start at 0.

    A revision is numbered by the step of its posterior, so the first revision must be step 1.
    """
    # These are the ids that each conversation would have at step 0.
    ids_at_step_zero = {key._replace(step=0) for key in keys}
    if ids_at_step_zero <= set(keys):
        notes.append("Every problem starts at step 0, which is stored as step 1.")
        keys = [key._replace(step=key.step + 1) for key in keys]
    for key, entry in zip(keys, entries, strict=True):
        if not 1 <= key.step <= MAX_STEP:
            raise entry.get("step").error(f"counts from 1 (up to {MAX_STEP:,})")
    return keys


def _files_disagree(conflict: str, first: Entry, second: Entry, entries: list[Entry]) -> InputError:
    columns = distinguishing_columns(first.row, second.row, [entry.row for entry in entries], used_columns(entries))
    return InputError(
        f"two of the files give {conflict}: {first.file.label} and {second.file.label}. Tell them apart with "
        "--column model=filename, condition=filename, dataset=filename, round=filename or trial=filename. "
        "In place of filename you can "
        f"give folder, path, path.0 (its first part) or a column.{columns} Nothing was imported"
    )
