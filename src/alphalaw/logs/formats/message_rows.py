"""Reading a table that has a row for each message, as a chat application's database does.

`files.reshape_rows` calls this to give each conversation one row, with its transcript in the column `messages`.
"""

from collections.abc import Sequence
from typing import Any

from alphalaw.logs.fields import usual_names
from alphalaw.logs.formats.log_file import LogFile
from alphalaw.logs.formats.messages import CONTENT_NAMES, ROLES, role_name
from alphalaw.logs.options import TIME_COLUMNS, ReadOptions
from alphalaw.logs.times import read_time
from alphalaw.tabular.cells import as_text
from alphalaw.tabular.rows import FileRow, build_row

CONVERSATION_IDS = ("conversation_id", "session_id", "sessionid", "thread_id", "trace_id")
ORDER_COLUMNS = ("step", "message_index", "position", "seq", "sequence", "order", "index")
FEEDBACK_ROLES = {"user", "system", "tool", "critic", "judge", "reviewer", "verifier", "evaluator", "feedback"}
SAMPLED_ROWS = 1000


def has_a_row_for_each_message(rows: Sequence[FileRow], options: ReadOptions) -> bool:
    """Return whether some rows are a user's messages and others an assistant's."""
    if any(options.is_named(field) for field in ("answer", "reply", "messages")):
        return False
    roles = set()
    for row in rows[:SAMPLED_ROWS]:
        if any(name in row.names for name in CONTENT_NAMES):
            roles.add(ROLES.get(role_name(_as_item(row))))
    return {"user", "assistant"} <= roles


def join_message_rows(rows: Sequence[FileRow], options: ReadOptions, file_name: str) -> list[FileRow]:
    """Return a row for each conversation, with its messages in the column `messages`.

    Its other columns are those that have one value throughout the conversation. Rows that are not messages, such as a
    session's summary, supply only such columns. If no column tells conversations apart, the whole file is one
    conversation, whose id is `file_name`.
    """
    columns: set[str] = set()
    for row in rows:
        columns.update(row.names)
    id_columns = _find_id_columns(columns, options)
    order_column = _find_order_column(columns, options)
    rows_by_conversation: dict[tuple[str, ...], list[FileRow]] = {}
    for row in rows:
        rows_by_conversation.setdefault(tuple(map(row.text, id_columns)), []).append(row)
    joined_rows = [
        _join_conversation(message_rows, order_column, id_columns, file_name)
        for message_rows in rows_by_conversation.values()
    ]
    return [row for row in joined_rows if row.cells["messages"]]


def leave_out_feedback_rows(file: LogFile, options: ReadOptions) -> None:
    """In a table of turns, drop the rows that a critic, a judge or the user wrote, and say so in the file's notes."""
    column = next((name for name in ("role", "speaker") if name in file.rows[0].names), None)
    if column is None or column in options.columns.values():
        return
    answer_rows = [row for row in file.rows if row.text(column).lower() not in FEEDBACK_ROLES]
    if 0 < len(answer_rows) < len(file.rows):
        roles = sorted({row.text(column) for row in file.rows} - {row.text(column) for row in answer_rows})
        file.notes.append(
            f"The {len(file.rows) - len(answer_rows):,} rows whose {column} is {' or '.join(roles)} are taken as "
            f"feedback, and not as answers. To read them as another agent's, add --column agent={column}."
        )
        file.rows = answer_rows


def _as_item(row: FileRow) -> dict[str, Any]:
    """Return a row's values by their columns' plain names, as `messages.read_messages` takes them."""
    return {plain_name: row.cells[name] for plain_name, name in row.names.items()}


def _find_id_columns(columns: set[str], options: ReadOptions) -> list[str]:
    """Return the columns that tell one conversation from another. A plain `id` may be the message's, so it is last."""
    id_columns = [column for column in CONVERSATION_IDS if column in columns]
    for field in ("problem_id", "dataset", "condition", "trial", "agent", "team"):
        if options.is_named(field):
            id_columns.append(options.columns[field])
        elif field not in options.columns:
            id_columns += sorted(columns & (usual_names(field) - {"id", "question"}))
    if options.is_named("model"):
        id_columns.append(options.columns["model"])
    return id_columns or sorted(columns & {"id"})


def _find_order_column(columns: set[str], options: ReadOptions) -> str:
    """Return the column that numbers or dates the messages, or the empty text."""
    named_column = options.columns.get("round") or options.columns.get("time")
    usual_columns = (*sorted(usual_names("round")), *ORDER_COLUMNS, *TIME_COLUMNS)
    return named_column or next((column for column in usual_columns if column in columns), "")


def _join_conversation(rows: list[FileRow], order_column: str, id_columns: list[str], file_name: str) -> FileRow:
    rows = _sort_rows(rows, order_column)
    items = [_as_item(row) for row in rows]
    columns = _values_of_whole_conversation(items)
    if "id" in id_columns:
        # Messages with one id would be taken for the pieces of one reply.
        items = [item | {"id": None} for item in items]
    if order_column and order_column not in TIME_COLUMNS:
        # That column has put the messages in order. It must not be read as a round of the whole conversation.
        columns[order_column] = None
    if not id_columns:
        columns.setdefault("problem_id", file_name)
    columns["messages"] = [item for item in items if role_name(item)]
    first_model = next(filter(None, (as_text(item.get("model")) for item in items)), None)
    if first_model:
        columns["model"] = first_model
    return build_row(rows[0].place, columns.items(), rows[0].delimiter)


def _values_of_whole_conversation(items: list[dict[str, Any]]) -> dict[str, Any]:
    """Return each column that has one value in all the rows that fill it, and the first value of a column of times."""
    values_by_column: dict[str, dict[str, Any]] = {}
    for item in items:
        for column, value in item.items():
            distinct_values = values_by_column.setdefault(column, {})
            text = as_text(value)
            if text:
                distinct_values[text] = value
    shared_values = {}
    for column, distinct_values in values_by_column.items():
        first_text = next(iter(distinct_values), "")
        is_constant = len(distinct_values) == 1 and column not in ("message_id", *CONTENT_NAMES)
        if is_constant or read_time(first_text):
            shared_values[column] = distinct_values[first_text]
    return shared_values


def _sort_rows(rows: list[FileRow], order_column: str) -> list[FileRow]:
    """Sort a conversation's rows by their number or time. If any row has neither, the file's order stays."""
    texts = [row.text(order_column) for row in rows]
    places: list[Any] = [int(text) if text.isdecimal() else read_time(text) for text in texts]
    if None in places or len({type(place) for place in places}) > 1:
        return rows
    if places[0] > places[-1]:
        # The file lists the newest first, so rows with the same time are in reverse too.
        rows = rows[::-1]
        places.reverse()
    return [rows[index] for index in sorted(range(len(rows)), key=places.__getitem__)]
