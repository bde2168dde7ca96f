"""Messages as providers and tracing tools write them.

The shapes are OpenAI's chat and Responses, Anthropic's, Gemini's, ShareGPT's, OpenTelemetry's, LangChain's and
Inspect's. They differ in the names of a few keys, so one reader takes them all.
"""

import json
from typing import Any

from alphalaw.logs.conversation import Message, Role, ToolCall
from alphalaw.tabular.cells import as_text, unpack_cell

ROLES: dict[str, Role] = {
    **dict.fromkeys(("system", "developer"), "system"),
    **dict.fromkeys(("user", "human", "prompter", "customer"), "user"),
    **dict.fromkeys(("assistant", "gpt", "chatgpt", "model", "ai", "bot", "llm"), "assistant"),
    **dict.fromkeys(("tool", "function", "observation", "ipython"), "tool"),
}
ROLE_KEYS = ("role", "from", "speaker", "sender", "author", "type")
CONTENT_KEYS = ("content", "parts", "value", "text", "message", "delta", "refusal")
WRAPPER_KEYS = ("message", "data", "kwargs")
"""Session logs and LangChain keep the message itself under one of these."""
TEXT_PARTS = {"", "text", "input_text", "output_text", "summary_text", "text_delta", "refusal"}
THINKING_PARTS = {"thinking", "reasoning", "redacted_thinking"}
CALL_PARTS = {"tool_use", "server_tool_use", "tool_call", "function_call", "custom_tool_call"}
RESULT_PARTS = {"tool_result", "tool_call_response", "function_call_output", "custom_tool_call_output"}
RESPONSES_ITEMS = THINKING_PARTS | CALL_PARTS | RESULT_PARTS
"""The Responses API lists these beside its messages, where other APIs put them inside one."""


def role_name(item: Any) -> str:
    """Return the role that a logged message gives itself, in lower case. It is empty for anything else."""
    if not isinstance(item, dict):
        return ""
    if "lc" in item and isinstance(item.get("id"), list) and item["id"]:
        # LangChain serialises a message under its class, such as HumanMessage.
        return as_text(item["id"][-1]).lower().partition("message")[0]
    item = _unwrapped(item)
    for key in ROLE_KEYS:
        name = item.get(key)
        if isinstance(name, str) and name and (key != "type" or name.lower() in ROLES):
            return name.strip().lower()
    return ""


def is_transcript(cell: Any) -> bool:
    """Return whether a cell holds a list of messages, at least one of them a user's or an assistant's."""
    items = unpack_cell(cell)
    if not isinstance(items, list) or not all(map(_is_message, items)):
        return False
    return any(ROLES.get(role_name(item)) in ("user", "assistant") and _has_content(item) for item in items)


def read_messages(items: Any) -> list[Message]:
    """Read a list of logged messages. Raises ValueError if it is anything else."""
    if not isinstance(items, list) or not all(map(_is_message, items)):
        raise ValueError("must be a list of messages that each have a role and a content")
    tool_names: dict[str, str] = {}
    messages = []
    for item in items:
        messages += _read_item(item, tool_names)
    return messages


def read_output(output: Any) -> list[Message]:
    """Read a model's reply that is logged apart from its prompt: text, a message, a list of them, or a response."""
    output = unpack_cell(output) if isinstance(output, str) and '"role"' in output else output
    if isinstance(output, dict) and isinstance(output.get("choices"), list):
        output = output["choices"][:1]
    elif isinstance(output, dict):
        output = output["output"] if isinstance(output.get("output"), list) else [output]
    if isinstance(output, list) and all(map(_is_message, output)):
        return read_messages(output)
    return [Message("assistant", _text_of(output))]


def _is_message(item: Any) -> bool:
    if not isinstance(item, dict):
        return False
    kind = as_text(item.get("type"))
    return bool(role_name(item)) or kind in RESPONSES_ITEMS or kind.endswith("_call")


def _has_content(item: dict[str, Any]) -> bool:
    return any(key in _unwrapped(item) for key in CONTENT_KEYS)


def _unwrapped(item: dict[str, Any]) -> dict[str, Any]:
    for key in WRAPPER_KEYS:
        if isinstance(inner := item.get(key), dict):
            return {name: value for name, value in item.items() if name != key} | inner
    return item


def _read_item(item: dict[str, Any], tool_names: dict[str, str]) -> list[Message]:
    """Return the message in a logged item, after a message for each tool result that it carries."""
    role = role_name(item)
    item = _unwrapped(item)
    content: Any = next((item[key] for key in CONTENT_KEYS if item.get(key)), "") if role else [item]
    message = _empty_message(item, role or "assistant")
    results = []
    texts = []
    for part in content if isinstance(content, list) else [content]:
        kind = _kind_of(part)
        if kind in THINKING_PARTS:
            message.thinking += _text_of(part.get("thinking") or part.get("reasoning") or _content_of(part))
        elif kind in CALL_PARTS:
            message.tool_calls.append(_read_call(part.get("functionCall") or part))
        elif kind in RESULT_PARTS:
            results.append(_read_result(part.get("functionResponse") or part, tool_names))
        elif kind in TEXT_PARTS:
            texts.append(_text_of(part))
    message.text = "\n".join(filter(None, texts))
    for call in item.get("tool_calls") or filter(None, [item.get("function_call")]):
        message.tool_calls.append(_read_call(call))
    for call in message.tool_calls:
        tool_names[call.id] = call.name
    if message.role == "tool" and not message.name:
        message.name = as_text(item.get("function")) or tool_names.get(as_text(item.get("tool_call_id") or "-"), "")
    if results and not message.text and not message.tool_calls:
        return results
    return [*results, message]


def _empty_message(item: dict[str, Any], role: str) -> Message:
    """Return a message with everything but its content. A role that we do not know speaks as a named user."""
    name = as_text(item.get("name")) if "role" in item or "type" not in item else ""
    # OpenAI marks a message that is only context with a weight of 0, and Inspect with the source "input".
    is_context = as_text(item.get("weight")) == "0" or item.get("source") == "input" or name.startswith("example")
    return Message(
        role=ROLES.get(role, "user"),
        thinking=as_text(item.get("reasoning_content")),
        name=name if role in ROLES else role,
        model=as_text(item.get("model")),
        time=as_text(item.get("timestamp") or item.get("created_at")),
        id=as_text(item.get("message_id") or (None if "lc" in item else item.get("id"))),
        is_context=is_context and ROLES.get(role) == "assistant",
    )


def _kind_of(part: Any) -> str:
    """Return a part's type. Gemini's parts have none, and are known by their keys."""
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
    if inner := _content_of(content):
        return _text_of(inner)
    is_attachment = "type" in content or "inlineData" in content or "fileData" in content
    return "" if is_attachment or "text" in content else json.dumps(content, ensure_ascii=False, default=str)


def _read_call(call: Any) -> ToolCall:
    if not isinstance(call, dict):
        return ToolCall("", as_text(call), "")
    function = call["function"] if isinstance(call.get("function"), dict) else call
    name = function.get("name") or call.get("function") or call.get("type")
    arguments = next((function[key] for key in ("arguments", "input", "args") if key in function), "")
    if not isinstance(arguments, str):
        arguments = json.dumps(arguments, ensure_ascii=False, default=str)
    return ToolCall(as_text(call.get("call_id") or call.get("id")), as_text(name), arguments)


def _read_result(part: dict[str, Any], tool_names: dict[str, str]) -> Message:
    call_id = as_text(part.get("tool_use_id") or part.get("call_id") or part.get("id") or "-")
    content = next((part[key] for key in ("content", "output", "response", "result") if key in part), "")
    return Message("tool", _text_of(content), name=as_text(part.get("name")) or tool_names.get(call_id, ""))
