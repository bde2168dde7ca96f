"""Changes a conversation that holds a tool's result, so that a provider or a chat template accepts it.

The patterns here recognise the errors that call for a change, and the adapter then applies one of the functions.
"""

import re

from alphalaw.protocol.messages import Message, model_turn
from alphalaw.protocol.replies import Json, choices

NO_REASONING = " "
"""The shortest `reasoning_content` that DeepSeek accepts. The model is never shown its earlier thinking."""
ACKNOWLEDGEMENT = "(tool result received)"
"""The text of the assistant message that follows a tool's result. Mistral refuses an empty one."""

MISSING_REASONING = re.compile(
    r"missing\W+reasoning_content | reasoning_content.{0,60}(passed\ back|missing|required)", re.IGNORECASE | re.VERBOSE
)
"""Matches "The `reasoning_content` in the thinking mode must be passed back to the API"."""
REFUSED_TOOL_TURN = re.compile(
    r"""
    role\W+user\W+after\ role\W+tool                    # Unexpected role 'user' after role 'tool'
    | roles\ must\ alternate                            # Conversation roles must alternate user/assistant/...
    | (not|n't)\ support\ (tools|tool\ (use|call)|function\ call)  # gemma3:4b does not support tools
    | no\ endpoints\ found\ that\ support\ tool         # No endpoints found that support tool use
    | (tools?|tool\ (use|calling)|function\ calling)\W+(is|are)\ not\ (supported|enabled)
    | (unknown|unsupported|invalid)\ role\W+tool        # Unknown role: tool
    | only\ [\w ,]{0,30}assistant\ roles\ are\ supported  # Only user and assistant roles are supported!
    """,
    re.IGNORECASE | re.VERBOSE,
)


def with_reasoning_content(messages: list[Message]) -> list[Message]:
    """Give each assistant message the field that DeepSeek and Kimi require in a conversation with a tool."""
    blank_reasoning = {"reasoning_content": NO_REASONING}
    return [message | blank_reasoning if message["role"] == "assistant" else message for message in messages]


def with_acknowledgements(messages: list[Message]) -> list[Message]:
    """Put an assistant message after each tool result, because Mistral accepts no user message there."""
    changed = []
    for message in messages:
        changed.append(message)
        if message["role"] == "tool":
            changed.append(model_turn(ACKNOWLEDGEMENT))
    return changed


def calls_tool_again(reply: Json) -> bool:
    """Return whether the model called the tool, which it can where a server ignores `tool_choice: none`."""
    return any((choice.raw.get("message") or {}).get("tool_calls") for choice in choices(reply))
