"""Reading whole conversations from logs that have no answer key, no marked answers and no rounds.

`read_conversations` is the entry point for a team's own transcripts. It uses the same readers in `formats/` as
`import` does, but returns the conversations as they are, and does not split them into turns.

A *trace* here is the export of a tracing tool, which logs each call to a model separately. It is not a model's
reasoning.
"""

import sys
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime
from itertools import chain
from pathlib import Path

from alphalaw.digest import digest
from alphalaw.errors import InputError
from alphalaw.garbage_collection import pause_garbage_collection
from alphalaw.logs.conversation import Conversation, first_model
from alphalaw.logs.conversation_ids import HASH_LENGTH, make_ids_unique
from alphalaw.logs.formats import batches, inspect_logs, transcripts
from alphalaw.logs.formats.agent_sessions import SessionReader, is_agent_session
from alphalaw.logs.formats.call_chains import CallJoiner
from alphalaw.logs.formats.files import read_file, reshape_rows
from alphalaw.logs.formats.log_file import LogFile
from alphalaw.logs.formats.messages import with_system_prompt
from alphalaw.logs.formats.reply_pieces import join_pieces
from alphalaw.logs.formats.traced_calls import NO_MESSAGES_IN_TRACE, TracedCall, TraceReader, is_trace
from alphalaw.logs.options import TIME_COLUMNS, ReadOptions
from alphalaw.logs.times import TimeLike, Window, read_time
from alphalaw.logs.values import RowValue
from alphalaw.tabular.columns import check_columns_exist, join_names
from alphalaw.tabular.rows import FileRow

SESSION_COLUMNS = (
    *("conversation_id", "conversationid", "session_id", "sessionid", "thread_id", "threadid", "chat_id"),
    *("gen_ai.conversation.id", "session.id"),
)
"""The columns that may hold the id which the rows of one conversation share."""
ID_COLUMNS = ("transcript_id", *SESSION_COLUMNS, "id", "problem_id", "task_id", "sample_id", "question_id", "question")
REPEAT_COLUMNS = ("trial", "epoch", "agent")
"""These tell apart several conversations about one problem, and so become part of the id."""
MODEL_COLUMNS = ("model", "model_name", "request.model", "gen_ai.request.model", "response.model")
SYSTEM_COLUMNS = (
    *("system", "system_prompt", "instructions", "request.system", "request.instructions"),
    "gen_ai.system_instructions",
)
"""Anthropic's API and OpenAI's Responses API take the system prompt apart from the messages."""


@dataclass(frozen=True)
class ConversationLog:
    """The conversations in some files."""

    conversations: list[Conversation]
    """Each has an id that no other has, and at least one message of the assistant."""
    notes: list[str]
    """Sentences for the user about what was joined or left out. They quote no message."""


@pause_garbage_collection()
def read_conversations(
    paths: Sequence[str | Path],
    *,
    columns: Mapping[str, str] | None = None,
    since: TimeLike = None,
    until: TimeLike = None,
) -> ConversationLog:
    """Read the conversations in log files of any supported format.

    The calls of a trace are joined across all the files, and each reply is returned in one piece.

    Args:
        paths: The files. They need not have the same format.
        columns: The column for a field, where it is not found by itself: `messages`, `reply`, `problem_id` (the
            conversation's id), `model` or `time`.
        since: Keep only the conversations that began at this time or later, such as "2027-01-05" or "yesterday".
        until: Keep only those that began before this time. The result is empty if none began in the window.

    Raises:
        InputError: If a file cannot be read or holds no transcripts, or if a window is given and a conversation has
            no time.
    """
    options = ReadOptions.from_arguments(columns, since=since, until=until)
    collector = _Collector(options)
    distinct_paths = {Path(path).expanduser().resolve(): Path(path).expanduser() for path in paths}
    for path in distinct_paths.values():
        collector.add_file(path)
    notes = collector.notes
    conversations = _without_earlier_copies(collector.finish(), notes)
    conversations = _without_unanswered(conversations, notes)
    # The ids are made before the window is applied, so that they do not depend on it.
    make_ids_unique(conversations)
    if not options.window.is_everything:
        conversations = _keep_within(options.window, conversations, notes)
    return ConversationLog(conversations, list(dict.fromkeys(notes)))


class _Collector:
    """Gathers whole conversations, and single calls that are joined once all the files have been read."""

    def __init__(self, options: ReadOptions) -> None:
        self.notes: list[str] = []
        self._options = options
        self._conversations: list[Conversation] = []
        self._trace_reader = TraceReader()
        self._joiner = CallJoiner()
        self._traces_without_calls: list[Path] = []
        self._n_left_out_by_inspect = 0

    def add_file(self, path: Path) -> None:
        """Read a file as a trace, an agent's session or a table, going by its first rows.

        A large file may be read in several parts, or batches of rows.
        """
        parts = (
            batches.read_batches(path) if batches.is_read_in_batches(path) else iter([read_file(path, self._options)])
        )
        first_part = next(parts, None)
        if first_part is None:
            raise InputError(f"{path} has no rows.")
        parts = chain([first_part], parts)
        if is_trace(first_part.rows) and not self._options.is_named("messages"):
            self._add_trace(path, self._rows_of(parts))
        elif is_agent_session(first_part.rows):
            reader = SessionReader()
            for row in self._rows_of(parts):
                reader.add(row)
            self._conversations += reader.conversations(self.notes)
        else:
            self._add_table(path, first_part, parts)

    def finish(self) -> list[Conversation]:
        """Join the calls, and return all the conversations."""
        joined = [conversation for conversation, _ in self._joiner.join(self.notes)]
        if self._traces_without_calls:
            if not joined and not self._conversations:
                raise InputError(f"{self._traces_without_calls[0]} {NO_MESSAGES_IN_TRACE}")
            self.notes.append(f"No span holds any messages in {join_names(map(str, self._traces_without_calls))}.")
        if self._n_left_out_by_inspect:
            self.notes.append(
                f"Samples that Inspect marked as failed or invalid are left out. The log has "
                f"{self._n_left_out_by_inspect:,}."
            )
        return self._conversations + joined

    def _rows_of(self, parts: Iterable[LogFile]) -> Iterator[FileRow]:
        for part in parts:
            self.notes += part.notes
            yield from part.rows

    def _add_trace(self, path: Path, rows: Iterable[FileRow]) -> None:
        has_replies = False
        for row in rows:
            for call in self._trace_reader.read_calls(row):
                has_replies = has_replies or bool(call.reply)
                self._joiner.add(call)
        if not has_replies:
            self._traces_without_calls.append(path)

    def _add_table(self, path: Path, first_part: LogFile, parts: Iterable[LogFile]) -> None:
        """Read a file that has a row for each conversation, for each call or for each message."""
        sample = first_part.rows
        has_transcript_column = self._options.is_named("messages") or bool(transcripts.transcript_columns(sample))
        # Other layouts must be reshaped first, which needs the whole file and not one batch.
        if not has_transcript_column or inspect_logs.are_inspect_samples(sample) or inspect_logs.is_inspect_log(sample):
            whole_file = LogFile(first_part.id, first_part.label, list(self._rows_of(parts)), first_part.layout)
            first_part = reshape_rows(whole_file, self._options, path.stem)
            parts = [first_part]
        column = self._find_transcript_column(first_part)
        for row in self._rows_of(parts):
            if first_part.has_own_scores and row.get(inspect_logs.LEFT_OUT):
                self._n_left_out_by_inspect += 1
            else:
                self._add_row(row, column)

    def _find_transcript_column(self, file: LogFile) -> str:
        names: dict[str, str] = {}
        for row in file.rows:
            names |= row.names
        check_columns_exist(file.label, self._options.columns.values(), names)
        column = self._options.columns.get("messages") or transcripts.find_transcript_column(file)
        if not column:
            raise InputError(
                f"{file.label} holds no transcripts: none of its columns ({join_names(names.values())}) is a list of "
                "messages that each have a role and a content."
            )
        return column

    def _add_row(self, row: FileRow, column: str) -> None:
        """Take a row as a whole conversation, or as one call if it logs the reply apart or names a session."""
        reply_column = self._options.columns.get("reply", "")
        transcript = transcripts.read_transcript(RowValue(row, column, row.get(column)), reply_column)
        messages = with_system_prompt(transcript.messages, next(filter(None, map(row.get, SYSTEM_COLUMNS)), None))
        model = self._text_of(row, "model", MODEL_COLUMNS) or first_model(messages)
        started_at = self._time_of(row) or next((read_time(message.time) for message in messages if message.time), None)

        if transcript.reply_column or column in transcripts.INPUT_COLUMNS:
            # The assistant's messages at the end are the reply, and all before them were sent.
            n_sent = len(messages)
            while n_sent and messages[n_sent - 1].role == "assistant":
                n_sent -= 1
            session = self._text_of(row, "problem_id", SESSION_COLUMNS)
            call = TracedCall(row.place, messages[:n_sent], messages[n_sent:], model, session, started_at)
            call.id = self._id_of(row)
            self._joiner.add(call)
            return
        messages = join_pieces(messages)
        if messages and messages[0].role == "system":
            # Thousands of conversations may share one long system prompt.
            messages[0].text = sys.intern(str(messages[0].text))
        self._conversations.append(Conversation(messages, model, self._id_of(row), started_at, row.place))

    def _text_of(self, row: FileRow, field: str, usual_columns: Sequence[str]) -> str:
        """Return the text in the column that the user named for a field, or else in the first usual one with any."""
        columns = [self._options.columns[field]] if field in self._options.columns else usual_columns
        return next(filter(None, map(row.text, columns)), "")

    def _id_of(self, row: FileRow) -> str:
        """Return an id such as "chat-7", or "task-3, trial 0". It is empty if the row has none."""
        own_id = self._text_of(row, "problem_id", ID_COLUMNS)
        if not own_id or row.get("transcript_id"):
            return own_id
        if own_id == row.text("question"):
            # An id is shown in many places where the text of a conversation must not be.
            own_id = digest(own_id)[:HASH_LENGTH]
        repeats = [f"{column} {row.text(column)}" for column in REPEAT_COLUMNS if row.text(column)]
        return ", ".join([own_id, *repeats])

    def _time_of(self, row: FileRow) -> datetime | None:
        columns = [self._options.columns["time"]] if "time" in self._options.columns else TIME_COLUMNS
        texts = filter(None, map(row.text, columns))
        return next(filter(None, map(read_time, texts)), None)


def _without_earlier_copies(conversations: list[Conversation], notes: list[str]) -> list[Conversation]:
    """Keep only the longest state of a conversation that is logged several times under one id, as by daily exports."""
    distinct: list[Conversation] = []
    indexes_by_opening: dict[tuple[str, ...], list[int]] = {}
    for conversation in conversations:
        if not conversation.id:
            distinct.append(conversation)
            continue
        first_question = next((message.text for message in conversation.messages if message.role == "user"), "")
        indexes = indexes_by_opening.setdefault((conversation.id, conversation.model, first_question), [])
        index = next((index for index in indexes if _is_one_start_of_other(distinct[index], conversation)), None)
        if index is None:
            indexes.append(len(distinct))
            distinct.append(conversation)
        elif len(conversation.messages) > len(distinct[index].messages):
            distinct[index].messages = conversation.messages
    if len(distinct) < len(conversations):
        notes.append(
            f"{len(conversations) - len(distinct):,} of {len(conversations):,} transcripts repeat the start of another "
            "with the same id. Each conversation counts once."
        )
    return distinct


def _is_one_start_of_other(first: Conversation, second: Conversation) -> bool:
    pairs = zip(first.messages, second.messages, strict=False)
    return all(one.role == other.role and one.text == other.text for one, other in pairs)


def _without_unanswered(conversations: list[Conversation], notes: list[str]) -> list[Conversation]:
    answered = []
    for conversation in conversations:
        if any(message.role == "assistant" for message in conversation.messages):
            answered.append(conversation)
    if not answered:
        raise InputError(
            "No conversation in the log has a reply. The assistant's messages need a role such as 'assistant'."
        )
    if len(answered) < len(conversations):
        notes.append(
            f"{len(conversations) - len(answered):,} of {len(conversations):,} conversations are left out, because the "
            "assistant never replies in them."
        )
    return answered


def _keep_within(window: Window, conversations: list[Conversation], notes: list[str]) -> list[Conversation]:
    within = []
    for conversation in conversations:
        if conversation.started_at is None:
            raise InputError(
                f"{conversation.place}: this conversation has no time, so it cannot be placed in the window. Name the "
                "column with --column time=NAME."
            )
        if conversation.started_at in window:
            within.append(conversation)
    notes.append(f"Kept the {len(within):,} of {len(conversations):,} conversations that began in the time {window}.")
    return within
