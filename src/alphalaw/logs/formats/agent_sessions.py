"""Reading the session logs of coding agents, such as Claude Code and Codex, into conversations.

Such a log has a line for each thing that happened. Much of it is not the conversation between the user and the agent:
it also has the agent's bookkeeping, the work of its subagents, and text that the program sends in the user's name.

    Claude Code: {"type": "user", "sessionId": "s", "uuid": "2", "parentUuid": "1", "message": {"role": "user", ...}}
    Codex:       {"type": "response_item", "payload": {"type": "message", "role": "user", ...}}
"""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

from alphalaw.logs.conversation import Conversation, Message, first_model
from alphalaw.logs.formats.messages import read_messages
from alphalaw.logs.formats.reply_pieces import join_pieces
from alphalaw.logs.times import read_time
from alphalaw.tabular.cells import as_text
from alphalaw.tabular.rows import FileRow

SAMPLED_ROWS = 200
PROGRAMS_OWN_TEXT = (
    *("<command-name>", "<command-message>", "<local-command-", "<system-reminder>", "<bash-", "<task-notification>"),
    *("[Request interrupted by user", "<environment_context>", "<user_instructions>", "# AGENTS.md instructions"),
)
"""A user's message that begins with one of these was written by the agent's program."""
NO_MODEL = "<synthetic>"
"""Claude Code names this model in the notices that it writes as the assistant, such as an API's error."""


@dataclass(slots=True)
class _Line:
    """One line of a session log."""

    id: str
    parent_id: str
    """The line that this one follows. Two lines follow the same one where the user went back and tried again."""
    messages: list[Message]
    """The messages in the line. It is empty for bookkeeping."""


def is_agent_session(rows: Sequence[FileRow]) -> bool:
    """Return whether a file's rows are the lines of a coding agent's session log."""
    for row in rows[:SAMPLED_ROWS]:
        line = row.cells
        if "sessionId" in line and "uuid" in line and isinstance(line.get("message"), dict):
            return True
        if line.get("type") in ("session_meta", "response_item") and isinstance(line.get("payload"), dict):
            return True
    return False


class SessionReader:
    """Collects the lines of one file, and returns a conversation for each session in it."""

    def __init__(self) -> None:
        self._lines_by_session: dict[str, list[_Line]] = defaultdict(list)
        self._place_by_session: dict[str, str] = {}
        # Codex gives the session and the model in lines of their own, which hold for the lines after them.
        self._session = ""
        self._model = ""
        self._n_subagent_lines = 0

    def add(self, row: FileRow) -> None:
        """Take the file's next line."""
        line = row.cells
        if line.get("isSidechain") is True:
            self._n_subagent_lines += 1
            return
        payload = line.get("payload")
        if isinstance(payload, dict) and line.get("type") == "session_meta":
            self._session = as_text(payload.get("id"))
        elif isinstance(payload, dict) and line.get("type") == "turn_context":
            self._model = as_text(payload.get("model"))
        session = as_text(line.get("sessionId")) or self._session
        self._place_by_session.setdefault(session, row.place)
        self._lines_by_session[session].append(
            _Line(as_text(line.get("uuid")), as_text(line.get("parentUuid")), self._read_messages(row))
        )

    def conversations(self, notes: list[str]) -> list[Conversation]:
        """Return the conversations, and add to `notes` what was left out."""
        conversations = []
        n_abandoned = 0
        for session, lines in self._lines_by_session.items():
            abandoned_ids = _find_abandoned_lines(lines)
            messages = []
            for line in lines:
                if line.id in abandoned_ids:
                    n_abandoned += bool(line.messages)
                else:
                    messages += line.messages
            if messages:
                started_at = read_time(messages[0].time)
                place = self._place_by_session[session]
                messages = join_pieces(messages, is_one_call=True)
                conversations.append(Conversation(messages, first_model(messages), session, started_at, place))
        if n_abandoned:
            notes.append("Messages are left out where the user went back and continued from an earlier point.")
        if self._n_subagent_lines:
            notes.append("The work of subagents is left out, because no person speaks to them.")
        return conversations

    def _read_messages(self, row: FileRow) -> list[Message]:
        line = row.cells
        item = line.get("payload") if line.get("type") == "response_item" else line.get("message")
        if not isinstance(item, dict) or item.get("model") == NO_MODEL:
            return []
        try:
            messages = read_messages([item])
        except ValueError:
            # The programs keep adding kinds of item for their own bookkeeping, such as a snapshot of the files.
            return []
        is_programs_line = line.get("isMeta") is True or line.get("isCompactSummary") is True
        for message in messages:
            message.time = as_text(line.get("timestamp"))
            if message.role == "assistant":
                message.model = message.model or self._model
            elif message.role == "user" and (is_programs_line or _is_programs_own(message.text)):
                message.role = "system"
        return messages


def _is_programs_own(text: str) -> bool:
    """Return whether the program wrote all of a text. It may also put a reminder before the user's own words."""
    last_part = text.rpartition("</system-reminder>")[2].strip() or text.strip()
    return last_part.startswith(PROGRAMS_OWN_TEXT)


def _find_abandoned_lines(lines: list[_Line]) -> set[str]:
    """Return the ids of the lines on branches that the user left.

    A line is abandoned if a later message of the same speaker has the same parent, or if its parent is abandoned. The
    results of parallel tool calls also share a parent, and so may the pieces of one reply. Those are all kept.
    """
    abandoned_ids = set()
    latest_by_parent: dict[tuple[str, str], _Line] = {}
    for line in lines:
        if not line.parent_id or not line.messages or line.messages[0].role not in ("user", "assistant"):
            continue
        message = line.messages[0]
        earlier = latest_by_parent.get((line.parent_id, message.role))
        if earlier and earlier.id != line.id and not (message.id and message.id == earlier.messages[0].id):
            abandoned_ids.add(earlier.id)
        latest_by_parent[line.parent_id, message.role] = line
    for line in lines:
        if line.parent_id in abandoned_ids:
            abandoned_ids.add(line.id)
    return abandoned_ids - {""}
