"""litellm, imported late and set up to do nothing behind our back."""

import logging
import warnings
from functools import cache
from typing import Any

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
