"""What Claude needs that litellm does not add: marks for the prompt cache, and the current field for a JSON schema.

The adapter and the route apply these to a request. The cost estimate uses the same counts to price the cache.
"""

from alphalaw.protocol.messages import Message
from alphalaw.protocol.replies import Json
from alphalaw.protocol.requests import Request

CLAUDE_PROVIDERS = ("anthropic", "azure_ai", "bedrock", "openrouter", "vertex_ai")
"""The providers that serve Claude, and to which litellm forwards `CACHE_MARK`."""
CACHE_MARK = {"cache_control": {"type": "ephemeral"}}


def count_cached_turns(request: Request) -> int:
    """Return how many of a request's first messages are worth caching.

    Writing to the cache costs a quarter more than plain input, and reading from it costs a tenth or less. So a request
    is cached whole only if a later one will extend it. Otherwise we mark just the part that is in the cache already.
    """
    return len(request.messages) if request.is_continued else count_repeated_turns(request.messages)


def count_repeated_turns(messages: list[Message]) -> int:
    """Return how many of these messages made up the conversation's previous request, and so may be in a cache."""
    reply_positions = [position for position, message in enumerate(messages) if _is_model_reply(message)]
    if not reply_positions:
        return 0
    last_reply = reply_positions[-1]
    tool_positions = [position for position, message in enumerate(messages) if message["role"] == "tool"]
    # A tool's declaration goes before the first message, so the first request with a tool matches nothing cached.
    is_tool_new = bool(tool_positions) and tool_positions[0] > last_reply
    return 0 if is_tool_new else last_reply


def _is_model_reply(message: Message) -> bool:
    """Return whether the model wrote this message. An assistant message without text is a tool call that we wrote."""
    return message["role"] == "assistant" and bool(message["content"])


def with_cache_mark(messages: list[Message], n_cached: int) -> list[Message]:
    """Return the messages with a mark that asks for the first `n_cached` of them to be cached."""
    marked = list(messages)
    if n_cached:
        marked[n_cached - 1] = marked[n_cached - 1] | CACHE_MARK
    return marked


def with_output_config(sent: Json, translated: Json) -> Json:
    """Return the parameters with the schema as `output_config.format`, not as litellm's deprecated `output_format`.

    Args:
        sent: The parameters for litellm.
        translated: What litellm makes of them. It may hold a reasoning effort in `output_config`, which is kept.
    """
    if "output_format" not in translated:
        return sent
    other_parameters = {name: value for name, value in sent.items() if name != "response_format"}
    output_config = translated.get("output_config", {}) | {"format": translated["output_format"]}
    return other_parameters | {"output_config": output_config}
