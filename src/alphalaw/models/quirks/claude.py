"""What Claude needs that litellm does not add: marks for the prompt cache, and the current field for a schema."""

from alphalaw.protocol.messages import Message
from alphalaw.protocol.replies import Json
from alphalaw.protocol.requests import Request

CLAUDE_PROVIDERS = ("anthropic", "azure_ai", "bedrock", "openrouter", "vertex_ai")
"""Those for which litellm passes a cache mark on."""
CACHE_MARK = {"cache_control": {"type": "ephemeral"}}


def count_cached_turns(request: Request) -> int:
    """Return how many of a request's first turns are worth caching.

    Writing to the cache costs a quarter more than plain input, and reading from it a tenth or less. So a request that
    a later one extends is cached whole, and any other only as far as the request before it has already paid for.
    """
    return len(request.messages) if request.is_continued else count_repeated_turns(request.messages)


def count_repeated_turns(messages: list[Message]) -> int:
    """Return how many of these turns the conversation's previous request was made of, and so may be in a cache."""
    replies = [place for place, turn in enumerate(messages) if turn["role"] == "assistant" and turn["content"]]
    if not replies:
        return 0
    results = [place for place, turn in enumerate(messages) if turn["role"] == "tool"]
    # A tool's declaration goes before the first turn, so the first request with one starts like no earlier request.
    is_tool_new = bool(results) and results[0] > replies[-1]
    return 0 if is_tool_new else replies[-1]


def with_cache_mark(messages: list[Message], n_turns: int) -> list[Message]:
    """Ask for the first `n_turns` turns to be cached."""
    return [turn | CACHE_MARK if place == n_turns - 1 else turn for place, turn in enumerate(messages)]


def with_output_config(sent: Json, translated: Json) -> Json:
    """Send the schema as `output_config.format`, where litellm would send the deprecated `output_format`.

    Args:
        sent: The parameters for litellm.
        translated: What litellm makes of them. It may hold an effort in `output_config`, which is kept.
    """
    if "output_format" not in translated:
        return sent
    others = {name: value for name, value in sent.items() if name != "response_format"}
    output_config = translated.get("output_config", {}) | {"format": translated["output_format"]}
    return others | {"output_config": output_config}
