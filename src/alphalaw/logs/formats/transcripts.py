"""Finding the transcript in a table: in a column of each row, or spread over a row for each message."""

from collections.abc import Sequence
from typing import Any

from alphalaw.logs.conversation import Conversation, Message
from alphalaw.logs.fields import usual_names
from alphalaw.logs.formats.log_file import LogFile
from alphalaw.logs.formats.messages import CONTENT_KEYS, ROLES, is_transcript, read_messages, read_output, role_name
from alphalaw.logs.formats.nested import nested_columns
from alphalaw.logs.options import TIME_COLUMNS, ReadOptions
from alphalaw.logs.times import read_time
from alphalaw.logs.values import RowValue
from alphalaw.tabular.cells import as_text, unpack_cell
from alphalaw.tabular.columns import plain_keys, plain_name
from alphalaw.tabular.rows import FileRow, build_row

INPUT_COLUMNS = ("input", "request.messages", "request.input", "input.messages", "gen_ai.input.messages")
OUTPUT_COLUMNS = ("output", "response", "reply", "completion", "gen_ai.output.messages")
"""Where a log of calls keeps the reply to the messages that were sent."""
CONVERSATION_IDS = ("conversation_id", "session_id", "sessionid", "thread_id", "trace_id")
ORDER_COLUMNS = ("step", "message_index", "position", "seq", "sequence", "order", "index")
FEEDBACK_ROLES = {"user", "system", "tool", "critic", "judge", "reviewer", "verifier", "evaluator", "feedback"}
SAMPLED_ROWS = 20


def transcript_columns(rows: Sequence[FileRow]) -> list[str]:
    """Return the columns that hold lists of messages, whatever they are called."""
    columns: dict[str, None] = {}
    for row in rows[:SAMPLED_ROWS]:
        dotted = (plain_name(name) for name, _ in nested_columns(row.cells))
        for column in (*row.names, *INPUT_COLUMNS, *dotted):
            if is_transcript(row.get(column)):
                columns[column] = None
    prompts = [column for column in columns if not _is_output(column)]
    return prompts or list(columns)


def _is_output(column: str) -> bool:
    return column in OUTPUT_COLUMNS or column.partition(".")[0] in OUTPUT_COLUMNS


def read_conversation(cell: RowValue, model: str, reply: RowValue) -> tuple[Conversation, str]:
    """Read the transcript in a cell, with the reply that the row logs apart if the transcript lacks it.

    Returns:
        The conversation, and the column that its last reply came from, if another.
    """
    try:
        messages = read_messages(unpack_cell(cell.value) if cell.text else [])
    except ValueError as error:
        raise cell.error(str(error)) from None
    times = [read_time(message.time) for message in messages if message.time]
    if len(times) == len(messages) > 1 and times[0] and times[-1] and times[0] > times[-1]:
        messages.reverse()
    if _is_output(cell.column):
        messages = [*_prompt_given_as_text(cell.row), *messages]
    elif not messages or messages[-1].role != "assistant":
        for column in filter(None, (reply.column, *OUTPUT_COLUMNS)):
            if output := cell.row.get(column):
                return Conversation([*messages, *read_output(output)], model), column
    return Conversation(messages, model), ""


def _prompt_given_as_text(row: FileRow) -> list[Message]:
    prompt = row.get("input")
    return [Message("user", prompt)] if isinstance(prompt, str) else []


def has_a_row_for_each_message(rows: Sequence[FileRow], options: ReadOptions) -> bool:
    """Return whether the rows are the messages of users and assistants, as in a database or a session log."""
    if any(options.is_named(field) for field in ("answer", "reply", "messages")):
        return False
    roles = set()
    for row in rows[: 50 * SAMPLED_ROWS]:
        if any(key in row.names for key in CONTENT_KEYS):
            roles.add(ROLES.get(role_name(plain_keys(row.cells))))
    return {"user", "assistant"} <= roles


def join_message_rows(rows: Sequence[FileRow], options: ReadOptions, file_name: str) -> list[FileRow]:
    """Return a row for each conversation, with its messages in the column `messages`.

    Its other columns are those that have one value throughout the conversation. Rows that are no messages, such as a
    session's summary, give only these.
    """
    names = {name for row in rows for name in row.names}
    keys = _conversation_columns(names, options)
    conversations: dict[tuple[str, ...], list[FileRow]] = {}
    for row in rows:
        conversations.setdefault(tuple(row.text(column) for column in keys), []).append(row)
    usual_orders = (*sorted(usual_names("round")), *ORDER_COLUMNS, *TIME_COLUMNS)
    order = options.columns.get("round") or options.columns.get("time")
    order = order or next((column for column in usual_orders if column in names), "")
    joined = (_join(pieces, order, keys, file_name) for pieces in conversations.values())
    return [row for row in joined if row.cells["messages"]]


def _conversation_columns(names: set[str], options: ReadOptions) -> list[str]:
    """Return the columns that tell one conversation from another. A plain `id` may be the message's, so it is last."""
    columns = [column for column in CONVERSATION_IDS if column in names]
    for field in ("problem_id", "dataset", "condition", "trial", "agent", "team"):
        if options.is_named(field):
            columns.append(options.columns[field])
        elif field not in options.columns:
            columns += sorted(names & usual_names(field) - {"id", "question"})
    if options.is_named("model"):
        columns.append(options.columns["model"])
    return columns or sorted(names & {"id"})


def _join(rows: list[FileRow], order: str, keys: list[str], file_name: str) -> FileRow:
    rows = _in_order(rows, order)
    items = [plain_keys(row.cells) for row in rows]
    if "id" in keys:
        items = [item | {"id": None} for item in items]
    shared: dict[str, Any] = {}
    for name in dict.fromkeys(name for row in rows for name in row.names):
        values = {row.text(name): row.get(name) for row in rows if row.text(name)}
        if values and read_time(next(iter(values))):
            shared[name] = next(iter(values.values()))
        elif len(values) == 1 and name not in ("message_id", *CONTENT_KEYS):
            (shared[name],) = values.values()
    if order and order not in TIME_COLUMNS:
        # It has put the messages in order, and is no round of the whole conversation.
        shared[order] = None
    if not keys:
        shared.setdefault("problem_id", file_name)
    shared["messages"] = [item for item in items if role_name(item)]
    first_model = next(filter(None, (as_text(item.get("model")) for item in items)), None)
    if first_model:
        shared["model"] = first_model
    return build_row(rows[0].place, shared.items(), rows[0].delimiter)


def _in_order(rows: list[FileRow], order: str) -> list[FileRow]:
    """Sort a conversation's rows by their number or time. Of rows that tie, the file's direction decides."""
    places: list[Any] = [row.text(order) for row in rows]
    places = [int(place) if place.isdecimal() else read_time(place) for place in places]
    if None in places or len({type(place) for place in places}) > 1:
        return rows
    if places[0] > places[-1]:
        rows, places = rows[::-1], places[::-1]
    return [rows[index] for index in sorted(range(len(rows)), key=places.__getitem__)]


def leave_out_feedback_rows(file: LogFile, options: ReadOptions) -> None:
    """Drop the rows of a table of turns that a critic, a judge or the user wrote, and say so."""
    column = next((name for name in ("role", "speaker") if name in file.rows[0].names), None)
    if column is None or column in options.columns.values():
        return
    own_rows = [row for row in file.rows if row.text(column).lower() not in FEEDBACK_ROLES]
    if 0 < len(own_rows) < len(file.rows):
        roles = sorted({row.text(column) for row in file.rows} - {row.text(column) for row in own_rows})
        file.notes.append(
            f"The {len(file.rows) - len(own_rows):,} rows whose {column} is {' or '.join(roles)} are taken as "
            f"feedback, and not as answers. To read them as another agent's, add --column agent={column}."
        )
        file.rows = own_rows
