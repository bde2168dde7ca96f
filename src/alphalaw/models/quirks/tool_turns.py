"""Fitting a conversation that holds a tool's result to what a provider or a chat template takes.

This changes what is sent and not what is asked, so it changes no call key.
"""

import re

from alphalaw.protocol.messages import Message, model_turn
from alphalaw.protocol.replies import Json, choices

NO_REASONING = " "
"""The least that DeepSeek takes as `reasoning_content`. Under other channels, too, it sees no earlier thinking."""
ACKNOWLEDGEMENT = "(tool result received)"
"""Mistral refuses an empty assistant turn."""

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
    """Give each assistant turn the field that DeepSeek and Kimi require of a conversation with a tool."""
    return [turn | {"reasoning_content": NO_REASONING} if turn["role"] == "assistant" else turn for turn in messages]


def with_acknowledgements(messages: list[Message]) -> list[Message]:
    """Put an assistant turn after each tool result, because Mistral takes no user turn there."""
    changed = []
    for turn in messages:
        changed.append(turn)
        if turn["role"] == "tool":
            changed.append(model_turn(ACKNOWLEDGEMENT))
    return changed


def calls_tool_again(reply: Json) -> bool:
    """Return whether the model called the tool, which it can where a server ignores `tool_choice: none`."""
    return any((choice.raw.get("message") or {}).get("tool_calls") for choice in choices(reply))
