"""What tokens cost. A price that is not known is None, never zero."""

from dataclasses import astuple, dataclass

from alphalaw.protocol.asking import Message, text_of
from alphalaw.protocol.replies import Json
from alphalaw.study.settings import ModelSettings

TOKENS_PER_TURN = 8
TOKENS_PER_REQUEST = 40
TOKENS_PER_SCHEMA = 500
"""Some providers add instructions of their own around a schema."""


@dataclass(frozen=True)
class Prices:
    """US dollars per token."""

    input: float
    output: float
    cache_read: float
    cache_write: float

    def cost(self, usage: Json) -> float:
        """Cached tokens are part of the prompt's count, and reasoning tokens of the completion's."""
        read = (usage.get("prompt_tokens_details") or {}).get("cached_tokens") or 0
        written = usage.get("cache_creation_input_tokens") or 0
        if min(read, written) < 0 or read + written > usage["prompt_tokens"]:
            read = written = 0
        fresh = usage["prompt_tokens"] - read - written
        prompt = fresh * self.input + read * self.cache_read + written * self.cache_write
        return float(prompt + usage["completion_tokens"] * self.output)

    def of(self, prompt_tokens: float, completion_tokens: float) -> float:
        """With no discount for caching."""
        return prompt_tokens * self.input + completion_tokens * self.output


FREE = Prices(0, 0, 0, 0)


def batch_prices_of(settings: ModelSettings, listed: Json) -> Prices | None:
    """Half the usual prices, except where litellm lists others for batches."""
    if not (usual := prices_of(settings.model_copy(update={"parameters": {}}), listed)):
        return None
    names = [f"{kind}_cost_per_token" for kind in ("input", "output")]
    names += [f"cache_{kind}_input_token_cost" for kind in ("read", "creation")]
    own = {} if settings.input_usd_per_million is not None else listed
    return Prices(*(own.get(f"{name}_batches") or price / 2 for name, price in zip(names, astuple(usual), strict=True)))


def prices_of(settings: ModelSettings, listed: Json) -> Prices | None:
    """The study's prices, else litellm's. litellm answers zero for some hosted models that it does not know."""
    if settings.input_usd_per_million is not None and settings.output_usd_per_million is not None:
        per_input = settings.input_usd_per_million / 1e6
        return Prices(per_input, settings.output_usd_per_million / 1e6, per_input, per_input)
    tier = {"priority": "_priority", "flex": "_flex"}.get(str(settings.parameters.get("service_tier")), "")
    per_input, per_output = (listed.get(f"input_cost_per_token{tier}", 0), listed.get(f"output_cost_per_token{tier}"))
    if not per_input or not per_output:
        return None
    read, write = (listed.get(f"cache_{kind}_input_token_cost{tier}") or per_input for kind in ("read", "creation"))
    return Prices(per_input, per_output, read, write)


def most_prompt_tokens(messages: list[Message], *, has_schema: bool) -> int:
    """An upper bound for any tokenizer: a token is at least a byte."""
    turns = sum(len(text_of(turn).encode()) + TOKENS_PER_TURN for turn in messages)
    return turns + TOKENS_PER_REQUEST + TOKENS_PER_SCHEMA * has_schema
