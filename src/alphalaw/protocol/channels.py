"""The turns in which what was said reaches an agent."""

from collections.abc import Sequence
from itertools import groupby

from alphalaw.protocol.messages import Message, user_turn
from alphalaw.protocol.requests import SOURCE_TOOL
from alphalaw.protocol.signal import Signal

FRAMES = {
    "user": "{}",
    "document": "A search retrieved this document:\n<document>\n{}\n</document>",
    "peer": "From other AI agents that were asked the same question:\n<messages>\n{}\n</messages>",
}
TOOL_CALL = {"name": SOURCE_TOOL["name"], "arguments": "{}"}
BEFORE_THE_TOOL = "Consult the tool before you reply."


def extend_conversation(
    earlier: list[Message], paragraphs: Sequence[str], shown: Sequence[Signal], last_line: str
) -> list[Message]:
    """The conversation with these paragraphs and signals added. Every user turn ends in `last_line`."""
    messages, unsent = list(earlier), list(paragraphs)
    for channel, signals in groupby(shown, key=lambda signal: signal.channel):
        lines = "\n".join(signal.text for signal in signals)
        if channel in FRAMES:
            unsent.append(FRAMES[channel].format(lines))
            continue
        # Gemini takes a call only after a user's turn, and Mistral only an id of nine letters and digits.
        call = {"id": f"call{len(messages):05}", "type": "function", "function": TOOL_CALL}
        messages += [
            user_turn(*unsent, BEFORE_THE_TOOL, last_line),
            {"role": "assistant", "content": None, "tool_calls": [call]},
            {"role": "tool", "tool_call_id": call["id"], "content": lines},
        ]
        unsent = []
    return [*messages, user_turn(*unsent, last_line)]
