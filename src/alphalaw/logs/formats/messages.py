"""Reading messages as providers and tracing tools write them, into `Message`s. Every transcript passes through here.

The shapes are those of OpenAI's chat and Responses APIs, Anthropic, Gemini, ShareGPT, OpenTelemetry, LangChain and
Inspect. They differ mainly in their names, so one reader takes them all. These three are the same message:

    {"role": "assistant", "content": "42"}
    {"from": "gpt", "value": "42"}
    {"role": "model", "parts": [{"text": "42"}]}

An *item* is one such object in a log's list. A *part* is one piece of an item's content: a text, some thinking, a tool
call or a tool's result.
"""

import json
from collections.abc import Sequence
from typing import Any

from alphalaw.logs.conversation import Message, Role, ToolCall
from alphalaw.tabular.cells import Number, as_text, unpack_cell

ROLES: dict[str, Role] = {
    **dict.fromkeys(("system", "developer"), "system"),
    **dict.fromkeys(("user", "human", "prompter", "customer"), "user"),
    **dict.fromkeys(("assistant", "gpt", "chatgpt", "model", "ai", "bot", "llm"), "assistant"),
    **dict.fromkeys(("tool", "function", "observation", "ipython"), "tool"),
}
"""Our role for each name that logs use."""
ROLE_NAMES = ("role", "from", "speaker", "sender", "author", "type")
"""The names under which an item may give its role."""
CONTENT_NAMES = ("content", "parts", "value", "text", "message", "delta", "refusal")
"""The names under which an item may give its content."""
WRAPPER_NAMES = ("message", "data", "kwargs")
"""Session logs and LangChain put the message inside the item, as in {"type": "ai", "data": {"content": "42"}}."""
LANGCHAIN_MARK = "lc"
"""LangChain adds this key to what it serialises. The item's `id` then names a class: ["langchain", "AIMessage"]."""

TEXT_PARTS = {"", "text", "input_text", "output_text", "summary_text", "text_delta", "refusal"}
THINKING_PARTS = {"thinking", "reasoning", "redacted_thinking"}
CALL_PARTS = {"tool_use", "server_tool_use", "tool_call", "function_call", "custom_tool_call"}
RESULT_PARTS = {"tool_result", "tool_call_response", "function_call_output", "custom_tool_call_output"}
RESPONSES_ITEMS = THINKING_PARTS | CALL_PARTS | RESULT_PARTS
"""The Responses API lists these beside its messages, as items with no role. Other APIs put them inside a message."""
NOT_MESSAGES = "must be a list of messages that each have a role and a content"


def role_name(item: Any) -> str:
    """Return the role that an item gives itself, in lower case. It is empty for anything that is not a message."""
    if not isinstance(item, dict):
        return ""
    if LANGCHAIN_MARK in item and isinstance(item.get("id"), list) and item["id"]:
        class_name = as_text(item["id"][-1])
        return class_name.lower().partition("message")[0]
    item = _unwrap(item)
    for name in ROLE_NAMES:
        role = item.get(name)
        # `type` has many other uses, so it counts only where it holds a role that we know.
        if isinstance(role, str) and role and (name != "type" or role.lower() in ROLES):
            return role.strip().lower()
    return ""


def is_transcript(value: Any) -> bool:
    """Return whether a value is a list of messages, at least one of them a user's or an assistant's."""
    items = unpack_cell(value)
    if not _is_list_of_messages(items):
        return False
    return any(ROLES.get(role_name(item)) in ("user", "assistant") and _has_content(item) for item in items)


def read_messages(items: Any) -> list[Message]:
    """Read a list of items. Raises ValueError, with the text `NOT_MESSAGES`, if it is anything else."""
    if not isinstance(items, list):
        raise ValueError(NOT_MESSAGES)
    tool_by_call_id: dict[str, str] = {}
    messages = []
    for item in items:
        role = role_name(item)
        if not role and not _is_responses_item(item):
            raise ValueError(NOT_MESSAGES)
        messages += _read_item(_unwrap(item), role, tool_by_call_id)
    return messages


def read_output(output: Any) -> list[Message]:
    """Read a reply that is logged apart from its prompt: as text, a message, a list of them, or a whole response."""
    if isinstance(output, str) and ('"role"' in output or "'role'" in output):
        output = unpack_cell(output)
    if isinstance(output, dict):
        if isinstance(output.get("choices"), list):
            output = output["choices"][:1]
        elif isinstance(output.get("output"), list):
            output = output["output"]
        else:
            output = [output]
    try:
        return read_messages(output)
    except ValueError:
        return [Message("assistant", _text_of(output))]


def with_system_prompt(messages: list[Message], system_prompt: Any) -> list[Message]:
    """Put a system prompt that is logged apart, as text or as parts, before messages that do not open with one."""
    if not system_prompt or (messages and messages[0].role == "system"):
        return messages
    parts = unpack_cell(system_prompt)
    is_list_of_parts = isinstance(parts, list) and all(isinstance(part, dict) for part in parts)
    return [Message("system", _text_of(parts if is_list_of_parts else system_prompt)), *messages]


def _is_list_of_messages(items: Any) -> bool:
    return isinstance(items, list) and all(role_name(item) or _is_responses_item(item) for item in items)


def _is_responses_item(item: Any) -> bool:
    if not isinstance(item, dict):
        return False
    kind = as_text(item.get("type"))
    return kind in RESPONSES_ITEMS or kind.endswith("_call")


def _has_content(item: dict[str, Any]) -> bool:
    return any(name in _unwrap(item) for name in CONTENT_NAMES)


def _unwrap(item: dict[str, Any]) -> dict[str, Any]:
    """Return an item with the contents of its wrapper moved up to its top level. See `WRAPPER_NAMES`."""
    for wrapper in WRAPPER_NAMES:
        if wrapper in item and isinstance(item[wrapper], dict):
            outer = {name: value for name, value in item.items() if name != wrapper}
            inner: dict[str, Any] = item[wrapper]
            return outer | inner
    return item


def _read_item(item: dict[str, Any], role: str, tool_by_call_id: dict[str, str]) -> list[Message]:
    """Return a message for each tool result that an item carries, and then the item's own message.

    The item's tool calls are added to `tool_by_call_id`, so that later results can be named after their tool.
    """
    message = _start_message(item, role or "assistant")
    # An item with no role is from the Responses API, and is itself one part.
    content = _first_filled(item, CONTENT_NAMES) if role else [item]
    tool_results = []
    if isinstance(content, str):
        message.text = content
    else:
        tool_results = _add_parts(message, content if isinstance(content, list) else [content], tool_by_call_id)

    if item.get("tool_calls"):
        calls = unpack_cell(item["tool_calls"])
        message.tool_calls += map(_read_call, calls if isinstance(calls, list) else [calls])
    elif item.get("function_call"):
        message.tool_calls.append(_read_call(item["function_call"]))
    for call in message.tool_calls:
        if call.id:
            tool_by_call_id[call.id] = call.name
    if message.role == "tool" and not message.name:
        message.name = as_text(item.get("function")) or tool_by_call_id.get(as_text(item.get("tool_call_id")), "")

    if tool_results and not message.text and not message.tool_calls:
        return tool_results
    return [*tool_results, message]


def _start_message(item: dict[str, Any], role: str) -> Message:
    """Return a message with everything but its content. A role that we do not know becomes a user of that name."""
    message = Message(ROLES.get(role, "user"))
    if role not in ROLES:
        message.name = role
    elif "name" in item and ("role" in item or "type" not in item):
        # In an item that has only a type, such as a function call, `name` is not the speaker's.
        message.name = as_text(item["name"])
    message.time = as_text(item.get("timestamp") or item.get("created_at"))
    message.id = as_text(item.get("message_id") or (None if LANGCHAIN_MARK in item else item.get("id")))
    if message.role == "assistant":
        message.thinking = as_text(item.get("reasoning_content"))
        message.model = as_text(item.get("model"))
        # OpenAI marks a message that is only context with a weight of 0, and Inspect with the source "input".
        is_marked = as_text(item.get("weight")) == "0" or item.get("source") == "input"
        message.is_context = is_marked or message.name.startswith("example")
    return message


def _add_parts(message: Message, parts: list[Any], tool_by_call_id: dict[str, str]) -> list[Message]:
    """Add the parts' text, thinking and tool calls to a message, and return the tool results among them."""
    tool_results = []
    texts = []
    for part in parts:
        kind = _kind_of(part)
        if kind in TEXT_PARTS:
            texts.append(_text_of(part))
        elif kind in THINKING_PARTS:
            message.thinking += _text_of(part.get("thinking") or part.get("reasoning") or _content_of(part))
        elif kind in CALL_PARTS:
            message.tool_calls.append(_read_call(part.get("functionCall") or part))
        elif kind in RESULT_PARTS:
            result = part.get("functionResponse")
            tool_results.append(_read_result(result if isinstance(result, dict) else part, tool_by_call_id))
    message.text = "\n".join(filter(None, texts))
    return tool_results


def _kind_of(part: Any) -> str:
    """Return a part's type. Gemini's parts have none, and are known by keys such as `functionCall`."""
    if not isinstance(part, dict):
        return "text"
    if "functionCall" in part:
        return "function_call"
    if "functionResponse" in part:
        return "tool_result"
    if part.get("thought") is True:
        return "thinking"
    kind = as_text(part.get("type"))
    return "tool_call" if kind.endswith("_call") else kind


def _first_filled(item: dict[str, Any], names: Sequence[str]) -> Any:
    for name in names:
        if item.get(name):
            return item[name]
    return ""


def _first_present(item: dict[str, Any], names: Sequence[str]) -> Any:
    return next((item[name] for name in names if name in item), "")


def _content_of(part: dict[str, Any]) -> Any:
    return part.get("text") or part.get("content") or part.get("summary") or part.get("refusal")


def _text_of(content: Any) -> str:
    """Return the text in some content. Spaces at its ends are kept, since a streamed piece needs them."""
    if isinstance(content, str):
        return content
    if isinstance(content, list):
        return "\n".join(filter(None, map(_text_of, content)))
    if not isinstance(content, dict):
        return as_text(content)
    inner = _content_of(content)
    if inner:
        return _text_of(inner)
    is_attachment = "type" in content or "inlineData" in content or "fileData" in content
    if is_attachment or "text" in content:
        return ""
    # Any other object is data, such as a tool's result {"stock": 12}.
    return json.dumps(content, ensure_ascii=False, default=str)


def _read_call(call: Any) -> ToolCall:
    if not isinstance(call, dict):
        return ToolCall("", as_text(call), "")
    function = call["function"] if isinstance(call.get("function"), dict) else call
    name = function.get("name") or call.get("function") or call.get("type")
    arguments = _first_present(function, ("arguments", "input", "args"))
    if not isinstance(arguments, str):
        arguments = _as_json(arguments)
    return ToolCall(as_text(call.get("call_id") or call.get("id")), as_text(name), arguments)


def _as_json(value: Any) -> str:
    """Write a value as JSON. Numbers from a file are held as text, and `json.dumps` would put them in quotes."""
    if isinstance(value, Number):
        return str(value)
    if isinstance(value, list):
        return "[" + ", ".join(map(_as_json, value)) + "]"
    if isinstance(value, dict):
        return "{" + ", ".join(f"{_as_json(name)}: {_as_json(inner)}" for name, inner in value.items()) + "}"
    return json.dumps(value, ensure_ascii=False, default=str)


def _read_result(part: dict[str, Any], tool_by_call_id: dict[str, str]) -> Message:
    call_id = as_text(_first_filled(part, ("tool_use_id", "call_id", "id")))
    content = _first_present(part, ("content", "output", "response", "result"))
    return Message("tool", _text_of(content), name=as_text(part.get("name")) or tool_by_call_id.get(call_id, ""))
