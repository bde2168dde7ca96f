"""The litellm side of a local model."""

import asyncio
from functools import cache
from typing import Any

import litellm

from alphalaw.models.local.decoding import Order
from alphalaw.models.local.engine import Engine
from alphalaw.models.local.weights import Weights


class LocalProvider(litellm.CustomLLM):  # type: ignore[misc]
    def __init__(self) -> None:
        super().__init__()
        self._engine = Engine()

    async def acompletion(self, model: str, messages: list[Any], optional_params: dict[str, Any], **_: Any) -> Any:
        given = optional_params
        order = Order(
            prompt=[],
            n=given.get("n", 1),
            max_tokens=given["max_tokens"],
            temperature=given["temperature"],
            seed=given["seed"],
            top_logprobs=given.get("top_logprobs", 0),
            letters=given["response_format"]["json_schema"]["schema"]["required"] if "response_format" in given else [],
        )
        reply = await asyncio.wrap_future(self._engine.submit(Weights(**given["weights"]), messages, order))
        return litellm.ModelResponse(model=f"local/{model}", **reply)


@cache
def register() -> None:
    litellm.custom_provider_map.append({"provider": "local", "custom_handler": LocalProvider()})
    litellm.utils.custom_llm_setup()
