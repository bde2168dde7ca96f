"""Imports litellm and makes a call with it, without its retries, downloads, caching and logging.

litellm takes seconds to import, so every other module gets it from `load_litellm` when it first needs it.
"""

import inspect
import json
import logging
import warnings
from contextlib import suppress
from datetime import datetime
from functools import cache
from typing import Any
from uuid import uuid4

from alphalaw.garbage_collection import fast_imports
from alphalaw.offline import switch_off_telemetry
from alphalaw.protocol.replies import Json


class NotSentError(Exception):
    """litellm failed while it was still building the request, so nothing was sent."""


@cache
def load_litellm() -> Any:
    """Import litellm, configure it, and return the module."""
    switch_off_telemetry()
    _hide_pydantic_warnings()
    with fast_imports():
        import litellm

    litellm.drop_params = False
    litellm.suppress_debug_info = True
    litellm.disable_hf_tokenizer_download = True
    # Its log lines can hold an API key that a server echoed.
    logging.getLogger("LiteLLM").setLevel(logging.CRITICAL)
    return litellm


def _hide_pydantic_warnings() -> None:
    """Hide pydantic's warnings about litellm's own types, and about replies that are not quite in OpenAI's shape."""
    warnings.filterwarnings("ignore", ".*`ReadOnly` qualifier|Pydantic serializer warnings")


async def complete(**request: Any) -> Json:
    """Call `litellm.acompletion` without its outer layer of caching, callbacks and pricing, and return the reply.

    We use none of those. They take half of a call's CPU. They also run after the reply has been paid for, where an
    error in them would lose it.

    Raises:
        NotSentError: If litellm failed before it sent the request. Any later error is raised as litellm raised it.
    """
    litellm = load_litellm()
    # This is repeated on every call, because a library that loads in another thread can put the earlier filters back.
    _hide_pydantic_warnings()
    request["litellm_call_id"] = uuid4().hex
    # litellm keeps the body of a response only for a call that has a logger.
    request["logger_fn"] = lambda _: None
    call_log, request = litellm.utils.function_setup("acompletion", litellm.utils.Rules(), datetime.now(), **request)
    try:
        response = await inspect.unwrap(litellm.acompletion)(litellm_logging_obj=call_log, **request)
    except Exception as error:
        # litellm fails on a reply whose content is a list of parts, but we can still read it.
        with suppress(Exception):
            body = json.loads(call_log.model_call_details["original_response"])
            if any(isinstance(choice["message"]["content"], list) for choice in body["choices"]):
                return read_reply(body)
        # litellm logs an event just before a request leaves.
        if call_log.model_call_details.get("log_event_type"):
            raise
        raise NotSentError(str(error)) from error
    return dict(response.model_dump(warnings=False))


def read_reply(body: Json) -> Json:
    """Return the reply that litellm makes of a response body in OpenAI's format."""
    for choice in body["choices"]:
        if isinstance(choice["message"].get("content"), list):
            _join_content_parts(choice["message"])
    litellm = load_litellm()
    response = litellm.utils.convert_to_model_response_object(body, litellm.ModelResponse())
    return dict(response.model_dump(warnings=False))


def _join_content_parts(message: Json) -> None:
    """Replace a message's list of parts with one text, and move any refusal or thinking to its usual field."""
    parts = message["content"]
    message["content"] = "".join(part["text"] for part in parts if part["type"] in ("text", "output_text"))
    refusal_in_parts = "".join(part.get("refusal", "") for part in parts)
    message["refusal"] = message.get("refusal") or refusal_in_parts or None
    thinking = [part for part in parts if part["type"] in ("thinking", "reasoning")]
    if thinking:
        message["reasoning_content"] = json.dumps(thinking)
