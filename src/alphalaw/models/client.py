"""litellm, imported late, with its retries, downloads and logging switched off."""

import inspect
import logging
import warnings
from datetime import datetime
from functools import cache
from typing import Any
from uuid import uuid4

from alphalaw.imports import loading
from alphalaw.offline import switch_off_telemetry
from alphalaw.protocol.replies import Json


class NotSentError(Exception):
    """litellm failed while it was still making the request."""


@cache
def client() -> Any:
    switch_off_telemetry()
    _hide_pydantic_warnings()
    with loading():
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
    litellm = client()
    # On every call, because a library that loads in another thread can put the earlier filters back.
    _hide_pydantic_warnings()
    request["litellm_call_id"] = uuid4().hex
    record, request = litellm.utils.function_setup("acompletion", litellm.utils.Rules(), datetime.now(), **request)
    try:
        response = await inspect.unwrap(litellm.acompletion)(litellm_logging_obj=record, **request)
    except Exception as error:
        # litellm notes an event just before a request leaves. A local model sends none.
        if record.model_call_details.get("log_event_type") or request["model"].startswith("local/"):
            raise
        raise NotSentError(str(error)) from error
    return dict(response.model_dump(warnings=False))
