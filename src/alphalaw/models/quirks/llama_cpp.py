"""How llama.cpp's server is given a part of a model's thinking to continue.

vLLM takes a prefill as one text, with its thinking tags. llama.cpp would take that text for the answer, and put an
empty thinking block before it. It wants the thinking in a field of its own, and writes the thinking tags itself.
"""

import re

from alphalaw.protocol.messages import Message
from alphalaw.protocol.replies import Json
from alphalaw.protocol.traces import read_prefill

FINGERPRINT = re.compile(r"b\d+-\w+")
"""Matches the `system_fingerprint` of llama.cpp's replies: its build and its commit, such as "b7020-3c585b3"."""


def is_from_llama_cpp(reply: Json) -> bool:
    """Return whether a reply came from llama.cpp's server."""
    return FINGERPRINT.fullmatch(str(reply.get("system_fingerprint"))) is not None


def with_separate_thinking(sent: Json, messages: list[Message]) -> Json:
    """Return a call's parameters, with the prefill that ends its messages in the form that llama.cpp takes."""
    thinking, is_closed = read_prefill(messages[-1]["content"])
    # The server would drop a turn that is wholly empty.
    prefill = {"role": "assistant", "content": "", "reasoning_content": thinking or "\n"}
    extra_body = sent["extra_body"] | {"continue_final_message": "content" if is_closed else "reasoning_content"}
    return sent | {"messages": [*messages[:-1], prefill], "extra_body": extra_body}
