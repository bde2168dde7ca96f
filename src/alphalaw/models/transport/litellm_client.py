"""litellm, imported late, with its retries, downloads and logging switched off."""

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
    """litellm failed while it was still making the request."""


@cache
def load_litellm() -> Any:
    switch_off_telemetry()
    _hide_pydantic_warnings()
    with fast_imports():
        import litellm

    litellm.drop_params = False
    litellm.suppress_debug_info = True
    litellm.disable_hf_tokenizer_download = True
    # Its log lines can hold a key that a server echoed.
    logging.getLogger("LiteLLM").setLevel(logging.CRITICAL)
    return litellm


def _hide_pydantic_warnings() -> None:
    """pydantic warns about litellm's own types, and about each reply that is not quite in OpenAI's shape."""
    warnings.filterwarnings("ignore", ".*`ReadOnly` qualifier|Pydantic serializer warnings")


async def complete(**request: Any) -> Json:
    """`litellm.acompletion` without its outer layer of caching, callbacks and pricing.

    We use none of those. They take half of a call's CPU, and run after the reply has been paid for,
    where an error in them would lose it.
    """
    litellm = load_litellm()
    # On every call, because a library that loads in another thread can put the earlier filters back.
    _hide_pydantic_warnings()
    request["litellm_call_id"] = uuid4().hex
    # litellm keeps the body of a response only for a call that has a logger.
    request["logger_fn"] = lambda _: None
    record, request = litellm.utils.function_setup("acompletion", litellm.utils.Rules(), datetime.now(), **request)
    try:
        response = await inspect.unwrap(litellm.acompletion)(litellm_logging_obj=record, **request)
    except Exception as error:
        with suppress(Exception):
            # litellm cannot read content that comes in parts.
            body = json.loads(record.model_call_details["original_response"])
            if any(isinstance(choice["message"]["content"], list) for choice in body["choices"]):
                return read_reply(body)
        # litellm notes an event just before a request leaves. A local model sends none.
        if record.model_call_details.get("log_event_type") or request["model"].startswith("local/"):
            raise
        raise NotSentError(str(error)) from error
    return dict(response.model_dump(warnings=False))


def read_reply(body: Json) -> Json:
    """A response in OpenAI's format as litellm reads it, with content that comes in parts as one text."""
    for message in (choice["message"] for choice in body["choices"]):
        if isinstance(parts := message.get("content"), list):
            message["content"] = "".join(part["text"] for part in parts if part["type"] in ("text", "output_text"))
            message["refusal"] = message.get("refusal") or "".join(part.get("refusal", "") for part in parts) or None
            if thinking := [part for part in parts if part["type"] in ("thinking", "reasoning")]:
                message["reasoning_content"] = json.dumps(thinking)
    litellm = load_litellm()
    return dict(
        litellm.utils.convert_to_model_response_object(body, litellm.ModelResponse()).model_dump(warnings=False)
    )
