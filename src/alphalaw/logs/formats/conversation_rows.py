"""Giving traces and coding agents' sessions a row for each conversation, so that `import` reads them like any table.

A *trace* here is the export of a tracing tool, which records each call to a model. It is not a model's reasoning.
"""

from typing import Any

from alphalaw.errors import InputError
from alphalaw.logs.conversation import Conversation
from alphalaw.logs.conversation_ids import make_ids_unique
from alphalaw.logs.formats.agent_sessions import SessionReader
from alphalaw.logs.formats.call_chains import CallJoiner
from alphalaw.logs.formats.log_file import LogFile
from alphalaw.logs.formats.traced_calls import NO_MESSAGES_IN_TRACE, TraceReader
from alphalaw.tabular.rows import FileRow, build_row


def join_trace_rows(file: LogFile) -> None:
    """Replace a trace's rows with its conversations. What the user attached to the calls becomes further columns."""
    reader = TraceReader()
    joiner = CallJoiner()
    for row in file.rows:
        for call in reader.read_calls(row):
            joiner.add(call)
    joined = joiner.join(file.notes)
    if not joined:
        raise InputError(f"{file.label} {NO_MESSAGES_IN_TRACE}")
    make_ids_unique([conversation for conversation, _ in joined])
    file.rows = [_build_row(conversation, metadata) for conversation, metadata in joined]
    file.layout = "a trace of calls"


def join_session_rows(file: LogFile) -> None:
    """Replace the lines of a coding agent's session log with its conversations."""
    reader = SessionReader()
    for row in file.rows:
        reader.add(row)
    conversations = reader.conversations(file.notes)
    if not conversations:
        raise InputError(f"{file.label} is a coding agent's session log, but has no messages between it and a user.")
    make_ids_unique(conversations)
    file.rows = [_build_row(conversation, {}) for conversation in conversations]
    file.layout = "a coding agent's session"


def _build_row(conversation: Conversation, metadata: dict[str, Any]) -> FileRow:
    items = [message.in_openai_shape() | {"model": message.model} for message in conversation.messages]
    columns = metadata | {"conversation_id": conversation.id, "messages": items}
    if conversation.model:
        columns["model"] = conversation.model
    if conversation.started_at:
        columns["started_at"] = conversation.started_at.isoformat()
    return build_row(conversation.place, columns.items())
