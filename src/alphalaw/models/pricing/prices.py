"""What tokens cost. A price that is not known is None, never zero."""

import re
from dataclasses import astuple, dataclass, replace
from urllib.parse import urlsplit

from alphalaw.models.pricing import off_peak
from alphalaw.protocol.messages import Message, text_of
from alphalaw.protocol.replies import Json
from alphalaw.study.model_settings import ModelSettings

TOKENS_PER_TURN = 8
TOKENS_PER_REQUEST = 40
TOKENS_PER_SCHEMA, TOKENS_PER_TOOL = 500, 800
"""Some providers add instructions of their own around a schema, and around a tool's declaration."""
STANDARD_TIERS = (None, "auto", "default", "standard", "standard_only", "on_demand", "scale")
CLAUDE_CACHE_READ, CLAUDE_CACHE_WRITE = 0.1, 1.25
"""As multiples of the input price."""
LONG_PROMPT = re.compile(r"input_cost_per_token_above_(\d+)k_tokens")


@dataclass(frozen=True)
class Prices:
    """US dollars per token."""

    input: float
    output: float
    cache_read: float
    cache_write: float
    long_cache_write: float
    """For a cache entry that is kept for an hour or more."""

    def cost_of_usage(self, usage: Json) -> float:
        """Cached tokens are part of the prompt's count, and reasoning tokens of the completion's."""
        details = usage.get("prompt_tokens_details") or {}
        read, written = details.get("cached_tokens") or 0, details.get("cache_write_tokens") or 0
        if min(read, written) < 0 or read + written > usage["prompt_tokens"]:
            read = written = 0
        lives = (details.get("cache_creation_token_details") or {}) | (details.get("cache_write_tokens_details") or {})
        is_long_lived = any(count for life, count in lives.items() if re.search(r"_\d+h_", life))
        prompt = (usage["prompt_tokens"] - read - written) * self.input + read * self.cache_read
        prompt += written * (self.long_cache_write if is_long_lived else self.cache_write)
        return float(prompt + usage["completion_tokens"] * self.output)

    def cost_of_tokens(
        self, prompt_tokens: float, completion_tokens: float, read: float = 0, written: float = 0
    ) -> float:
        """Return the cost, where `read` and `written` of the prompt's tokens come from the cache and go to it."""
        prompt = (prompt_tokens - read - written) * self.input + read * self.cache_read + written * self.cache_write
        return prompt + completion_tokens * self.output

    def max_cost(self, prompt_tokens: float, completion_tokens: float) -> float:
        """If the whole prompt is written to the cache."""
        return (
            prompt_tokens * max(self.input, self.cache_write, self.long_cache_write) + completion_tokens * self.output
        )

    def times(self, factor: float) -> "Prices":
        return Prices(*(factor * price for price in astuple(self)))


FREE = Prices(0, 0, 0, 0, 0)


@dataclass(frozen=True)
class ServiceTerms:
    """How a call is served, as far as that changes its price."""

    service_tier: str | None = None
    speed: str | None = None
    inference_geo: str | None = None
    is_off_peak: bool = False

    def updated(self, source: Json) -> "ServiceTerms":
        """With those that a request, a reply or its usage names."""
        names = ("service_tier", "speed", "inference_geo")
        return replace(self, **{name: source[name] for name in names if isinstance(source.get(name), str)})


@dataclass(frozen=True)
class PriceList:
    """One model's prices: the study's own, which hold on any terms, else those in litellm's table."""

    settings: ModelSettings
    listed: Json
    endpoint: str | None
    marks_cache: bool = False
    """Whether we ask for Claude's prompt cache. The study's own prices then get its surcharge and its discount."""

    def as_of_now(self, terms: ServiceTerms) -> ServiceTerms:
        """Return these terms with the discount for the time of day, where the model has one now."""
        return replace(terms, is_off_peak=off_peak.is_off_peak(self._off_peak, off_peak.now()))

    @property
    def _off_peak(self) -> Json:
        return self.listed.get("off_peak_pricing") or {}

    def prices_for(self, terms: ServiceTerms, prompt_tokens: float = 0, *, is_batched: bool = False) -> Prices | None:
        settings = self.settings
        if settings.input_usd_per_million is not None and settings.output_usd_per_million is not None:
            per_input, per_output = settings.input_usd_per_million / 1e6, settings.output_usd_per_million / 1e6
            read = per_input * (CLAUDE_CACHE_READ if self.marks_cache else 1)
            write = per_input * (CLAUDE_CACHE_WRITE if self.marks_cache else 1)
            return Prices(per_input, per_output, read, write, write).times(0.5 if is_batched else 1)
        passed = [int(found[1]) for name in self.listed if (found := LONG_PROMPT.fullmatch(name))]
        threshold = max((thousands for thousands in passed if prompt_tokens > 1000 * thousands), default=0)
        length = f"_above_{threshold}k_tokens" if threshold else ""
        if is_batched:
            tier = "_batches"
        elif terms.service_tier in STANDARD_TIERS:
            tier = ""
        else:
            tier = "_priority" if terms.service_tier == "fast" else f"_{terms.service_tier}"
        listed = self.listed | self._off_peak if terms.is_off_peak else self.listed
        prices = self._listed(listed, length, tier)
        factor = self._factor(terms)
        return prices.times(factor) if prices and factor else None

    @staticmethod
    def _listed(listed: Json, length: str, tier: str) -> Prices | None:
        """litellm lists zero for some hosted models whose prices it does not know."""

        def price(name: str) -> float:
            standard = listed.get(name + length) or listed.get(name) or 0
            half = standard / 2 if tier == "_batches" else 0
            return float(listed.get(name + length + tier) or half or listed.get(name + tier) or 0)

        per_input, per_output = price("input_cost_per_token"), price("output_cost_per_token")
        if not per_input or not per_output:
            return None
        read, write = (price(f"cache_{kind}_input_token_cost") or per_input for kind in ("read", "creation"))
        long_write = max(write, *(price(f"cache_creation_input_token_cost_above_{hours}hr") for hours in (1, 12)))
        return Prices(per_input, per_output, read, write, long_write)

    def _factor(self, terms: ServiceTerms) -> float | None:
        """What Anthropic's speed and either maker's region multiply every price by. None if that is not known."""
        factors = self.listed.get("provider_specific_entry") or {}
        region = (urlsplit(self.endpoint or "").hostname or "").removesuffix(".api.openai.com")
        factor = factors.get(terms.inference_geo, 1) * self.listed.get(
            f"regional_processing_uplift_multiplier_{region}", 1
        )
        if terms.speed == "fast":
            return float(factor * factors["fast"]) if "fast" in factors else None
        return float(factor)


def max_prompt_tokens(messages: list[Message], *, has_schema: bool) -> int:
    """An upper bound for any tokenizer: a token is at least a byte."""
    turns = sum(len(text_of(turn).encode()) + TOKENS_PER_TURN for turn in messages)
    has_tool = any(turn["role"] == "tool" for turn in messages)
    return turns + TOKENS_PER_REQUEST + TOKENS_PER_SCHEMA * has_schema + TOKENS_PER_TOOL * has_tool
