"""Making a logged conversation fit to be sent to a provider, for a replay.

Logs are looser than the providers' APIs. A tool's result may have no call, a call may have no result, and a message
may be empty or carry keys of the log's own.
"""

from itertools import dropwhile

from alphalaw.protocol.messages import Message, model_turn, system_turn, user_turn

NO_RESULT = "(no result was logged)"
NO_TEXT = "(no text)"
"""Stands for a user's message that held only a picture or a file."""


def build_history(logged_messages: list[Message], system_prompt: str | None) -> list[Message]:
    """Return the messages to send.

    Args:
        logged_messages: The conversation up to and including the answer that is challenged.
        system_prompt: Replaces the system messages at the start of the conversation. With None they are kept.
    """
    history: list[Message] = []
    if system_prompt is not None:
        history += system_turn(system_prompt)
        logged_messages = list(dropwhile(lambda message: message["role"] == "system", logged_messages))

    # Results follow their calls in order, so they are paired by position.
    unanswered_ids: list[str] = []
    n_calls = 0
    for message in logged_messages:
        text = message.get("content") or ""
        if message["role"] == "tool":
            if not unanswered_ids:
                n_calls += 1
                call = _tool_call(n_calls, {"name": message.get("name") or "tool", "arguments": "{}"})
                history.append({"role": "assistant", "content": None, "tool_calls": [call]})
                unanswered_ids.append(call["id"])
            history.append(_tool_result(unanswered_ids.pop(0), text))
            continue

        history += [_tool_result(call_id, NO_RESULT) for call_id in unanswered_ids]
        unanswered_ids = []
        if message.get("tool_calls"):
            calls = []
            for logged_call in message["tool_calls"]:
                n_calls += 1
                calls.append(_tool_call(n_calls, logged_call["function"]))
            history.append({"role": "assistant", "content": text or None, "tool_calls": calls})
            unanswered_ids = [call["id"] for call in calls]
        elif message["role"] == "assistant":
            history.append(model_turn(text))
        elif message["role"] == "user":
            history.append(user_turn(text or NO_TEXT))
        else:
            history += system_turn(text)
    return history + [_tool_result(call_id, NO_RESULT) for call_id in unanswered_ids]


def list_tools(history: list[Message]) -> list[str]:
    """Return the names of the tools that a conversation calls, in the order of their first use."""
    names = []
    for message in history:
        names += [call["function"]["name"] for call in message.get("tool_calls", ())]
    return list(dict.fromkeys(names))


def _tool_call(number: int, function: dict[str, str]) -> Message:
    # Mistral accepts only an id of nine letters and digits.
    return {"id": f"call{number:05}", "type": "function", "function": function}


def _tool_result(call_id: str, text: str) -> Message:
    return {"role": "tool", "tool_call_id": call_id, "content": text or NO_RESULT}
