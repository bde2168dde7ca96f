"""A conversation, in one shape whatever program recorded it.

The readers in `formats/` build these. `read_conversations` returns them whole, and `import` cuts them into turns.
"""

from dataclasses import dataclass, field
from datetime import datetime
from itertools import takewhile
from typing import Any, Literal

Role = Literal["system", "user", "assistant", "tool"]


@dataclass(frozen=True, slots=True)
class ToolCall:
    """A model's request to run a tool."""

    id: str
    """The id by which the tool's result refers to this call. It may be empty."""
    name: str
    """The tool's name."""
    arguments: str
    """The arguments, as JSON text."""


@dataclass(slots=True)
class Message:
    """One message of a transcript. Pictures and sound are left out."""

    role: Role
    """Who speaks. A tool's result has the role `tool`, even where the provider sends it as the user's."""
    text: str = ""
    """The words of the message, without any thinking."""
    thinking: str = ""
    """The reasoning that the model wrote before the text."""
    tool_calls: list[ToolCall] = field(default_factory=list)
    """The tools that the model asks to run."""
    name: str = ""
    """The tool or the agent that wrote the message, if the log says."""
    model: str = ""
    """The model that wrote the message, if the log says."""
    time: str = ""
    """When the message was written, in the log's own notation. `times.read_time` reads it."""
    id: str = ""
    """The log's id of the message. The pieces of one streamed reply share it."""
    is_context: bool = False
    """True for an assistant's message that the model did not write here: a worked example or a scripted answer."""

    def in_openai_shape(self) -> dict[str, Any]:
        """Return the message as the ledger and the table `turns` hold it."""
        stored: dict[str, Any] = {"role": self.role, "content": self.text}
        if self.name:
            stored["name"] = self.name
        if self.tool_calls:
            stored["tool_calls"] = [
                {"id": call.id, "type": "function", "function": {"name": call.name, "arguments": call.arguments}}
                for call in self.tool_calls
            ]
        return stored


@dataclass(slots=True)
class Conversation:
    """The messages of one transcript, with what the log says about it."""

    messages: list[Message]
    """Every message in order, including the system prompt and the results of tools."""
    model: str = ""
    """The model under study. It is empty if the log names none."""
    id: str = ""
    """The log's own id, or else one made from how the conversation begins. It does not change as the log grows."""
    started_at: datetime | None = None
    """When the conversation began, in UTC, if the log says."""
    place: str = ""
    """Where it begins in the log, for messages, such as "chats.jsonl, line 3"."""

    @property
    def system_prompt(self) -> str:
        """The text of the system messages that open the conversation. It is empty if there are none."""
        opening = takewhile(lambda message: message.role == "system", self.messages)
        return "\n\n".join(message.text for message in opening)


def first_model(messages: list[Message]) -> str:
    """Return the first model that one of the assistant's messages names, or the empty text."""
    for message in messages:
        if message.role == "assistant" and message.model:
            return message.model
    return ""
