"""litellm, imported late and set up to do nothing behind our back."""

import logging
from functools import cache
from typing import Any

from alphalaw.offline import switch_off_telemetry


@cache
def client() -> Any:
    switch_off_telemetry()
    import litellm

    litellm.drop_params = False
    litellm.suppress_debug_info = True
    litellm.disable_hf_tokenizer_download = True
    # Its log lines can hold a key that a server echoed.
    logging.getLogger("LiteLLM").setLevel(logging.CRITICAL)
    return litellm
