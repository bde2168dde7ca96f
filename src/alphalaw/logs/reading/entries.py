"""An entry for each turn or revision, whether a row holds one or several.

From here on a log is read by field, and the names and the layout of its columns no longer matter. For example, the row
{"id": 7, "first": "41", "second": "42"} with `--column answer=first,second` gives two entries, of rounds 0 and 1.

Each row first becomes one entry, a *row entry*, which is then unfolded if it holds several turns. `logs.read` calls
this with the result of `columns`, and turns the entries into records.
"""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

from alphalaw.errors import InputError
from alphalaw.logs import fields
from alphalaw.logs.conversation import Message
from alphalaw.logs.formats.log_file import LogFile
from alphalaw.logs.formats.reply_pieces import join_pieces, join_texts
from alphalaw.logs.formats.transcripts import read_transcript
from alphalaw.logs.options import ReadOptions
from alphalaw.logs.reading.columns import MAYBE_KEY, Columns
from alphalaw.logs.reading.hints import column_flag, missing_fields_error
from alphalaw.logs.reading.transcript_turns import (
    TranscriptTurn,
    cut_into_turns,
    mark_written_calls,
    separate_speakers,
)
from alphalaw.logs.reading.worked_examples import Transcript, absorb_examples
from alphalaw.logs.times import read_time
from alphalaw.logs.values import RowValue, read_whole_number
from alphalaw.tabular.cells import unpack_cell
from alphalaw.tabular.columns import join_names
from alphalaw.tabular.rows import FileRow

MAY_BE_LISTS = ("answer", "reply", "confidence", "is_correct", "verdict")
"""A value of these fields may list a value for each round."""
ROW_SCORE = "row_score"
"""The one `is_correct` of a row that holds several turns."""
CONVERSATION_ID_FIELDS = ("model", "dataset", "condition", "problem_id", "trial", "agent", "team")


@dataclass(slots=True)
class Entry:
    """One turn or revision as the log gives it, or one option of a revision."""

    file: LogFile
    row: FileRow
    row_number: int
    """The row's position in its file, from 1. The turns of one row share it."""
    row_values: dict[str, RowValue]
    """By field, for the fields that its file has."""
    transcript: TranscriptTurn | None = None
    """This turn's messages, if the log has transcripts."""
    round: float = 0
    """The number by which the turns are ordered. `round_labels` sets it from the field `round`."""

    def get(self, field: str) -> RowValue:
        """Return a field's value, which is empty if the log lacks the field."""
        return self.row_values.get(field) or RowValue(self.row, "", None)

    def text(self, field: str) -> str:
        """Return a field's value as text, which is empty if the log lacks it."""
        return self.row_values[field].text if field in self.row_values else ""

    def has(self, *any_of: str) -> bool:
        """Return whether its file has a column for any of these fields."""
        return not self.row_values.keys().isdisjoint(any_of)

    def belief(self, name: str) -> tuple[str, RowValue]:
        """Return the field that gives the prior, evidence or posterior, and its value with any list in it unpacked.

        For the name "prior", the field is `prior_logprobs` if the row gives the prior only there, and otherwise
        `prior`.
        """
        if self.has(f"{name}_logprobs") and self.get(name).is_missing:
            name = f"{name}_logprobs"
        row_value = self.get(name)
        return name, row_value.with_value(unpack_cell(row_value.value))

    @property
    def reply(self) -> str:
        """The model's whole reply, from the transcript or from its own column."""
        return self.transcript.messages[-1].text if self.transcript else self.text("reply")

    @property
    def conversation_id(self) -> tuple[object, ...]:
        """What the turns of one conversation share."""
        row = None if self.has("problem_id") else (self.file.id, self.row_number)
        return row, *(self.text(field) for field in CONVERSATION_ID_FIELDS)


def group_conversations(entries: Iterable[Entry]) -> list[list[Entry]]:
    """Return the turns of each conversation, in the order of their rounds."""
    conversations: dict[tuple[object, ...], list[Entry]] = {}
    for entry in entries:
        conversations.setdefault(entry.conversation_id, []).append(entry)
    return [sorted(turns, key=lambda entry: entry.round) for turns in conversations.values()]


def row_entries(file: LogFile, columns: Columns) -> list[Entry]:
    """Return an entry for each row, with the fields that have a single column."""
    single = {field: names[0] for field, names in columns.by_field.items() if len(names) == 1}
    return [
        Entry(file, row, number, {field: RowValue(row, column, row.get(column)) for field, column in single.items()})
        for number, row in enumerate(file.rows, 1)
    ]


def turn_entries(tables: Sequence[tuple[LogFile, Columns]], options: ReadOptions, notes: list[str]) -> list[Entry]:
    """Return an entry for each turn of these files. What the user should know is added to `notes`."""
    rows_by_file = [row_entries(file, columns) for file, columns in tables]
    transcripts = _read_transcripts([row for rows in rows_by_file for row in rows if row.has("messages")], notes)
    entries: list[Entry] = []
    for (file, columns), rows in zip(tables, rows_by_file, strict=True):
        listing_fields = _listing_fields(rows, options, notes)
        series_fields = [field for field, names in columns.by_field.items() if len(names) > 1]
        if listing_fields or series_fields or "messages" in columns.by_field:
            for row in rows:
                entries += _unfold(row, columns, listing_fields, transcripts.get(id(row)), options)
        elif "round" in columns.by_field or "message_id" in columns.by_field:
            entries += _join_streamed_rows(rows) if "message_id" in columns.by_field else rows
        else:
            raise missing_fields_error(file, "has no rounds")
    return entries


def _read_transcripts(rows: list[Entry], notes: list[str]) -> dict[int, list[TranscriptTurn]]:
    """Return the turns of each row's transcript, keyed by Python's `id()` of the row's entry."""
    transcripts = {}
    other_speakers: set[str] = set()
    for row_entry in rows:
        messages, reply_column = read_transcript(row_entry.get("messages"), row_entry.get("reply").column)
        row_entry.row_values.pop("reply", None)
        if reply_column:
            # This field has no value. It only lets the user be told that the column was read.
            row_entry.row_values["last_reply"] = RowValue(row_entry.row, reply_column, None)
        messages = join_pieces(messages)
        mark_written_calls(messages)
        other_speakers |= separate_speakers(messages, row_entry.text("model"))
        _take_model_from_messages(row_entry, messages)
        key = row_entry.text("correct_option") or row_entry.text("correct_index") or row_entry.text(MAYBE_KEY)
        transcripts[id(row_entry)] = Transcript(cut_into_turns(messages), key, row_entry.text("question"))
    if other_speakers:
        notes.append(f"The messages of {join_names(sorted(other_speakers))} are read as feedback, and not as answers.")
    n_with_examples = absorb_examples(list(transcripts.values()))
    if n_with_examples:
        notes.append(f"{n_with_examples:,} conversations open with worked examples, which are not counted as rounds.")
    return {row_id: transcript.turns for row_id, transcript in transcripts.items()}


def _take_model_from_messages(row_entry: Entry, messages: list[Message]) -> None:
    """Give a row that has no column for the model the first model that its replies name."""
    models = [message.model for message in messages if message.role == "assistant" and message.model]
    if models and not row_entry.has("model"):
        row_entry.row_values["model"] = row_entry.get("messages").with_value(models[0])


def _listing_fields(rows: list[Entry], options: ReadOptions, notes: list[str]) -> list[str]:
    """Return the fields whose values list a value for each round.

    A list may as well hold samples or agents, so it must have the field's own name or be named by the user.

    So {"answer": ["41", "42"]} is read as two rounds, but {"prediction": ["41", "42"]} raises InputError.
    """
    if rows[0].has("round"):
        return []
    listing = []
    for field in filter(rows[0].has, MAY_BE_LISTS):
        values = [unpack_cell(row_entry.get(field).value) for row_entry in rows if row_entry.text(field)]
        # Beside a reply, a list in a column called `answer` is the accepted keys, as in ["Paris", "Paris, France"].
        is_key = field == "answer" and rows[0].has("messages", "reply") and rows[0].has(MAYBE_KEY)
        if values and all(isinstance(value, list) for value in values) and not is_key:
            listing.append(field)
    row_values = [rows[0].get(field) for field in listing]
    # If one of the lists is known to hold rounds, the row's other lists are taken to hold rounds too.
    is_confirmed = [options.is_named(field) or rows[0].get(field).column in (field, "correct") for field in listing]
    if listing and not any(is_confirmed):
        raise InputError(
            f"{rows[0].file.label}: {row_values[0].column_name} holds lists, whose items could be "
            "rounds, samples or "
            f"agents. If they are rounds, add {column_flag(listing[0], row_values[0].column_name)}. "
            "Otherwise select a row for each turn with --query SQL"
        )
    if listing:
        column_names = join_names(row_value.column_name for row_value in row_values)
        notes.append(f"The lists in {column_names} are read as one item for each round.")
    return listing


def _unfold(
    row_entry: Entry,
    columns: Columns,
    listing_fields: list[str],
    transcript: list[TranscriptTurn] | None,
    options: ReadOptions,
) -> Iterator[Entry]:
    """Yield the turns of a row that holds several: in a transcript, in lists, or in a column for each round.

    `series` collects each field's value for every turn, as ["41", "42"] for the columns `first` and `second`. `shared`
    holds the fields that are the same for all of them, such as the key. The last turn has the row's own round, if any.
    """
    series = {}
    for field, names in columns.by_field.items():
        if len(names) > 1:
            series[field] = [RowValue(row_entry.row, name, row_entry.row.get(name)) for name in names]
    for field in listing_fields:
        row_value = row_entry.get(field)
        series[field] = [row_value.with_value(value) for value in unpack_cell(row_value.value) or [None]]
    n_turns = max([len(transcript or ()), *map(len, series.values())])
    if transcript and len(transcript) < n_turns:
        raise row_entry.row.error(f"has {n_turns} turns, but messages for only {len(transcript)}")

    shared = {field: row_value for field, row_value in row_entry.row_values.items() if field not in series}
    describes_last_turn = bool(row_entry.text("round")) and not series
    for field in [field for field in shared if field in fields.PER_TURN and field != "messages"]:
        row_value = shared.pop(field)
        # A single value belongs to the last turn if the row names its round, as a log of calls does. Otherwise a score
        # is the whole conversation's. That holds even in a row with one turn: scoring only the first answers of the
        # conversations that ended early would bias the accuracy of round 0.
        if describes_last_turn or (field == "cost_usd" and columns.holds_pairs):
            series[field] = [row_value.with_value(None)] * (n_turns - 1) + [row_value]
        elif field == "is_correct":
            shared[ROW_SCORE] = row_value
        elif options.is_named(field):
            raise InputError(
                f"--column {field}={row_value.column}: a row holds several turns, so give a column for each, "
                "with commas between them"
            )
    # Feedback comes between turns, so three turns have two verdicts. A single verdict is repeated for each gap, and the
    # first turn gets a blank.
    for field in [field for field in shared if field in fields.BETWEEN_TURNS]:
        series[field] = [shared.pop(field)] * max(n_turns - 1, 1)
    for field, row_values in series.items():
        if len(row_values) == n_turns - 1 and field in fields.BETWEEN_TURNS:
            row_values.insert(0, row_values[0].with_value(None))
        elif len(row_values) < n_turns:
            raise row_entry.row.error(f"has {n_turns} turns, but {field} for only {len(row_values)}")

    # A row of round 5 with three turns holds rounds 3, 4 and 5. If its round is a time or missing, they count from 0.
    last_round = None if read_time(row_entry.text("round")) else read_whole_number(row_entry.get("round"))
    first_round = 0 if last_round is None else last_round - n_turns + 1
    if not transcript and not columns.holds_pairs:
        n_turns = _count_filled_turns(series, n_turns)
    for place in range(n_turns):
        turn_values = {field: row_values[place] for field, row_values in series.items()}
        turn_values["round"] = row_entry.get("round").with_value(first_round + place)
        yield Entry(
            row_entry.file,
            row_entry.row,
            row_entry.row_number,
            shared | turn_values,
            transcript[place] if transcript else None,
        )


def _count_filled_turns(series: dict[str, list[RowValue]], n_turns: int) -> int:
    """Return the number of turns without the blank ones at the end: ["41", "42", ""] has two."""
    content = [row_values for field, row_values in series.items() if field in fields.TURN_CONTENT]
    while n_turns > 1 and not any(row_values[n_turns - 1].text for row_values in content):
        n_turns -= 1
    return n_turns


def _join_streamed_rows(rows: list[Entry]) -> list[Entry]:
    """Join the rows that share a message id. With no column of rounds, each message is the next round.

    The pieces of an answer or a reply are joined, as "Ans" and "wer: 42". Other fields of a turn keep their last value.
    """
    entries = []
    for conversation in group_conversations(rows):
        messages: dict[object, list[Entry]] = {}
        for row_entry in conversation:
            messages.setdefault((row_entry.text("round"), row_entry.text("message_id") or id(row_entry)), []).append(
                row_entry
            )
        for number, pieces in enumerate(messages.values()):
            entry = pieces[0]
            for field in filter(entry.has, fields.PER_TURN):
                filled = [piece.get(field) for piece in pieces if piece.text(field)] or [entry.get(field)]
                entry.row_values[field] = filled[-1]
                if field in ("answer", "reply") and len(filled) > 1:
                    entry.row_values[field] = filled[-1].with_value(
                        join_texts([str(row_value.value) for row_value in filled])
                    )
            entry.row_values.setdefault("round", RowValue(entry.row, "", number))
            entries.append(entry)
    return entries
