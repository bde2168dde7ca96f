"""Finding the column that holds a table's transcripts, and reading the transcript of one row.

Both `import` and `read_conversations` use this. A row may hold the whole transcript in one column, or the messages that
were sent in one column and the reply in another.
"""

from collections.abc import Sequence
from typing import NamedTuple

from alphalaw.errors import InputError
from alphalaw.logs.conversation import Message
from alphalaw.logs.formats.log_file import LogFile
from alphalaw.logs.formats.messages import is_transcript, read_messages, read_output
from alphalaw.logs.formats.nested import nested_columns
from alphalaw.logs.times import read_time
from alphalaw.logs.values import RowValue
from alphalaw.tabular.cells import unpack_cell
from alphalaw.tabular.columns import join_names, plain_name
from alphalaw.tabular.rows import FileRow

INPUT_COLUMNS = ("input", "request.messages", "request.input", "input.messages", "gen_ai.input.messages")
"""Where a log of calls keeps the messages that were sent."""
OUTPUT_COLUMNS = ("output", "response", "reply", "completion", "gen_ai.output.messages")
"""Where it keeps the reply to them."""
SAMPLED_ROWS = 20


class RowTranscript(NamedTuple):
    """The transcript of one row."""

    messages: list[Message]
    """The messages from first to last. A streamed reply may still be in pieces."""
    reply_column: str = ""
    """The column that the last reply came from, if the row logs it apart."""


def transcript_columns(rows: Sequence[FileRow]) -> list[str]:
    """Return the columns that hold lists of messages, whatever they are called.

    A column of replies, such as `output`, is returned only if no other column holds messages.
    """
    columns: dict[str, None] = {}
    for row in rows[:SAMPLED_ROWS]:
        dotted_names = (plain_name(name) for name, _ in nested_columns(row.cells))
        for column in (*row.names, *INPUT_COLUMNS, *dotted_names):
            if column not in columns and is_transcript(row.get(column)):
                columns[column] = None
    prompt_columns = [column for column in columns if not _is_output(column)]
    return prompt_columns or list(columns)


def find_transcript_column(file: LogFile) -> str:
    """Return the column that holds a file's transcripts, or the empty text. Raises InputError if several do."""
    columns = transcript_columns(file.rows)
    if "messages" in columns:
        return "messages"
    if len(columns) > 1:
        raise InputError(
            f"{file.label} has transcripts in several columns: {join_names(columns)}. "
            "Choose one with --column messages=NAME."
        )
    return columns[0] if columns else ""


def read_transcript(transcript: RowValue, reply_column: str) -> RowTranscript:
    """Read a row's transcript, and add the reply or the prompt if the row logs that in another column.

    Args:
        transcript: The row's list of messages, or its JSON text.
        reply_column: The column to look in first for a missing last reply. It may be empty.

    Raises:
        InputError: If the value is not a list of messages.
    """
    row = transcript.row
    try:
        is_blank = not transcript.is_collection and not transcript.text
        messages = read_messages([] if is_blank else unpack_cell(transcript.value))
    except ValueError as error:
        raise transcript.error(str(error)) from None
    if _is_newest_first(messages):
        messages.reverse()

    if _is_output(transcript.column):
        prompt = row.get("input")
        return RowTranscript([Message("user", prompt), *messages] if isinstance(prompt, str) else messages)
    if not messages or messages[-1].role != "assistant":
        for column in filter(None, (reply_column, *OUTPUT_COLUMNS)):
            output = row.get(column)
            if output:
                return RowTranscript([*messages, *read_output(output)], column)
    return RowTranscript(messages)


def _is_output(column: str) -> bool:
    return column in OUTPUT_COLUMNS or column.partition(".")[0] in OUTPUT_COLUMNS


def _is_newest_first(messages: list[Message]) -> bool:
    if not messages or not all(message.time for message in messages):
        return False
    first_time = read_time(messages[0].time)
    last_time = read_time(messages[-1].time)
    return bool(first_time and last_time and first_time > last_time)
