"""litellm, imported late and set up to do nothing behind our back."""

import inspect
import logging
import warnings
from datetime import datetime
from functools import cache
from typing import Any
from uuid import uuid4

from alphalaw.offline import switch_off_telemetry


@cache
def client() -> Any:
    switch_off_telemetry()
    import litellm

    # It has pydantic check its own typed dictionaries, and pydantic then warns about them.
    warnings.filterwarnings("ignore", ".*`ReadOnly` qualifier")
    litellm.drop_params = False
    litellm.suppress_debug_info = True
    litellm.disable_hf_tokenizer_download = True
    # Its log lines can hold a key that a server echoed.
    logging.getLogger("LiteLLM").setLevel(logging.CRITICAL)
    return litellm


async def complete(**request: Any) -> Any:
    """`litellm.acompletion` without its outer layer of caching, callbacks and pricing.

    We use none of those. They take half of a call's CPU, and run after the reply has been paid for,
    where an error in them would lose it.
    """
    litellm = client()
    request["litellm_call_id"] = uuid4().hex
    record, request = litellm.utils.function_setup("acompletion", litellm.utils.Rules(), datetime.now(), **request)
    return await inspect.unwrap(litellm.acompletion)(litellm_logging_obj=record, **request)
