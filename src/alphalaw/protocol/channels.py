"""Putting signals into a conversation, each in the form that its channel has.

A signal from the user, a document or a peer is a paragraph of the user's next turn. One from a tool needs three
messages: the user's turn, a call of the tool that we write on the model's behalf, and the tool's result.
"""

import json
from collections.abc import Sequence
from itertools import groupby

from alphalaw.protocol.messages import Message, user_turn
from alphalaw.protocol.requests import SOURCE_TOOL
from alphalaw.protocol.signal import Signal

PARAGRAPH_TEMPLATES = {
    "user": "{}",
    "document": "A search retrieved this document:\n<document>\n{}\n</document>",
    "peer": "From other AI agents that were asked the same question:\n<messages>\n{}\n</messages>",
}
"""For each channel but the tool, the paragraph in which its signals stand."""
TOOL_CALL = {"name": SOURCE_TOOL["name"], "arguments": json.dumps({})}
ASK_FOR_TOOL = "Consult the tool before you reply."


def extend_conversation(
    earlier: list[Message], paragraphs: Sequence[str], signals: Sequence[Signal], instruction: str
) -> list[Message]:
    """Return the conversation with the user's next turn added, and before it any use of the tool.

    Args:
        earlier: The messages so far.
        paragraphs: What comes before the signals, such as the question.
        signals: What the agent is told, in order. Neighbours on the same channel share a paragraph or a tool result.
        instruction: The paragraph that ends each user turn that is added.
    """
    messages = list(earlier)
    pending_paragraphs = list(paragraphs)
    for channel, neighbours in groupby(signals, key=lambda signal: signal.channel):
        text = "\n".join(signal.text for signal in neighbours)
        if channel in PARAGRAPH_TEMPLATES:
            pending_paragraphs.append(PARAGRAPH_TEMPLATES[channel].format(text))
            continue
        # Gemini accepts a tool call only after a user's turn, and Mistral only an id of nine letters and digits.
        tool_call_id = f"call{len(messages):05}"
        call = {"id": tool_call_id, "type": "function", "function": TOOL_CALL}
        messages += [
            user_turn(*pending_paragraphs, ASK_FOR_TOOL, instruction),
            {"role": "assistant", "content": None, "tool_calls": [call]},
            {"role": "tool", "tool_call_id": tool_call_id, "content": text},
        ]
        pending_paragraphs = []
    return [*messages, user_turn(*pending_paragraphs, instruction)]
