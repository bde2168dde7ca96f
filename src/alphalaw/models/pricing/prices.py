"""What a model's tokens cost. A price that is not known is None, never zero.

Each route has a `PriceList`. Given the `ServiceTerms` of a call, such as a priority tier, the list returns the `Prices`
that apply. The accountant and the cost estimate then multiply those by token counts.
"""

import re
from dataclasses import astuple, dataclass, replace
from urllib.parse import urlsplit

from alphalaw.models.pricing import off_peak
from alphalaw.protocol.messages import Message, text_of
from alphalaw.protocol.replies import Json
from alphalaw.study.model_settings import ModelSettings

# The most tokens that a provider adds to a prompt: for each message, for the whole request, and as its own
# instructions around a JSON schema and around a tool's declaration.
TOKENS_PER_TURN = 8
TOKENS_PER_REQUEST = 40
TOKENS_PER_SCHEMA = 500
TOKENS_PER_TOOL = 800

# As multiples of the input price.
CLAUDE_CACHE_READ = 0.1
CLAUDE_CACHE_WRITE = 1.25

BATCH_FACTOR = 0.5
"""A batched call costs this share of a live one."""
STANDARD_TIERS = (None, "auto", "default", "standard", "standard_only", "on_demand", "scale")
"""The providers' names for the service tier that has the ordinary prices."""
LONG_PROMPT_PRICE = re.compile(r"input_cost_per_token_above_(?P<thousands>\d+)k_tokens")
LIFETIME_IN_HOURS = re.compile(r"_\d+h_")
"""Matches the name of a count of cache writes such as `ephemeral_1h_input_tokens`."""


@dataclass(frozen=True)
class Prices:
    """The price of one token of each kind, in US dollars."""

    input: float
    """A token of the prompt."""
    output: float
    """A token of the reply, thinking included."""
    cache_read: float
    """A token of the prompt that is read from the provider's cache."""
    cache_write: float
    """A token of the prompt that is written to that cache."""
    long_cache_write: float
    """The same, for a cache entry that is kept for an hour or more."""

    def cost_of_usage(self, usage: Json) -> float:
        """Return the cost of a reply with this `usage` field. Its prompt count includes the cached tokens."""
        details = usage.get("prompt_tokens_details") or {}
        n_read = details.get("cached_tokens") or 0
        n_written = details.get("cache_write_tokens") or 0
        if min(n_read, n_written) < 0 or n_read + n_written > usage["prompt_tokens"]:
            # These counts cannot be true, so they earn no discount.
            n_read = n_written = 0
        prices = replace(self, cache_write=self.long_cache_write) if _has_long_cache_write(details) else self
        return float(prices.cost_of_tokens(usage["prompt_tokens"], usage["completion_tokens"], n_read, n_written))

    def cost_of_tokens(
        self, prompt_tokens: float, completion_tokens: float, read: float = 0, written: float = 0
    ) -> float:
        """Return the cost of a call. Of its prompt's tokens, `read` come from the cache and `written` go to it."""
        n_uncached = prompt_tokens - read - written
        prompt_cost = n_uncached * self.input + read * self.cache_read + written * self.cache_write
        return prompt_cost + completion_tokens * self.output

    def max_cost(self, prompt_tokens: float, completion_tokens: float) -> float:
        """Return the most that a call can cost, which is when its whole prompt is written to the cache."""
        highest_input_price = max(self.input, self.cache_write, self.long_cache_write)
        return prompt_tokens * highest_input_price + completion_tokens * self.output

    def times(self, factor: float) -> "Prices":
        """Return these prices, each multiplied by the factor."""
        return Prices(*(factor * price for price in astuple(self)))


FREE = Prices(0, 0, 0, 0, 0)


def _has_long_cache_write(prompt_details: Json) -> bool:
    counts_by_lifetime = dict(prompt_details.get("cache_creation_token_details") or {})
    counts_by_lifetime |= prompt_details.get("cache_write_tokens_details") or {}
    return any(count for name, count in counts_by_lifetime.items() if LIFETIME_IN_HOURS.search(name))


@dataclass(frozen=True)
class ServiceTerms:
    """How a call is served, as far as that changes its price. The first three fields have the providers' names."""

    service_tier: str | None = None
    """Such as "priority" or "flex"."""
    speed: str | None = None
    """For Anthropic's fast mode, this is "fast"."""
    inference_geo: str | None = None
    """The region in which Anthropic runs the model."""
    is_off_peak: bool = False
    """Whether the provider's discount for the time of day applies."""

    def updated_from(self, source: Json) -> "ServiceTerms":
        """Return these terms, overridden by any that a request, a reply or a reply's usage names."""
        names = ("service_tier", "speed", "inference_geo")
        return replace(self, **{name: source[name] for name in names if isinstance(source.get(name), str)})


@dataclass(frozen=True)
class PriceList:
    """One model's prices. Prices that the user gave apply whatever the `ServiceTerms`. Otherwise litellm's are used."""

    settings: ModelSettings
    """The model's settings, which may hold the user's prices."""
    litellm_entry: Json
    """The model's entry in litellm's table. It is empty for a model that the table lacks."""
    endpoint: str | None
    """The address that is called. OpenAI charges more at a regional one."""
    marks_cache: bool = False
    """Whether we ask for Claude's prompt cache. If so, cache prices are derived from the user's input price."""

    def as_of_now(self, terms: ServiceTerms) -> ServiceTerms:
        """Return these terms with the discount for the time of day, if the model has one now."""
        return replace(terms, is_off_peak=off_peak.is_off_peak(self._off_peak_pricing, off_peak.now()))

    @property
    def _off_peak_pricing(self) -> Json:
        """The hours of the discount, together with the prices in those hours."""
        return self.litellm_entry.get("off_peak_pricing") or {}

    def prices_for(self, terms: ServiceTerms, prompt_tokens: float = 0, *, is_batched: bool = False) -> Prices | None:
        """Return the prices of one call, or None if they are not known.

        Args:
            terms: How the call is served.
            prompt_tokens: The length of its prompt. Some models charge more for every token of a long call.
            is_batched: Whether it goes through the batch API.
        """
        users_prices = self._users_prices()
        if users_prices:
            return users_prices.times(BATCH_FACTOR) if is_batched else users_prices

        entry = self.litellm_entry | self._off_peak_pricing if terms.is_off_peak else self.litellm_entry
        prices = _read_prices(entry, self._length_suffix(prompt_tokens), _tier_suffix(terms, is_batched=is_batched))
        factor = self._surcharge_factor(terms)
        return prices.times(factor) if prices and factor else None

    def _users_prices(self) -> Prices | None:
        settings = self.settings
        if settings.input_usd_per_million is None or settings.output_usd_per_million is None:
            return None
        input_price = settings.input_usd_per_million / 1e6
        output_price = settings.output_usd_per_million / 1e6
        read_price = input_price * (CLAUDE_CACHE_READ if self.marks_cache else 1)
        write_price = input_price * (CLAUDE_CACHE_WRITE if self.marks_cache else 1)
        return Prices(input_price, output_price, read_price, write_price, long_cache_write=write_price)

    def _length_suffix(self, prompt_tokens: float) -> str:
        """Return the suffix of the prices for a prompt this long, such as "_above_200k_tokens", if it has any."""
        highest_passed = 0
        for name in self.litellm_entry:
            match = LONG_PROMPT_PRICE.fullmatch(name)
            if match and prompt_tokens > 1000 * int(match["thousands"]):
                highest_passed = max(highest_passed, int(match["thousands"]))
        return f"_above_{highest_passed}k_tokens" if highest_passed else ""

    def _surcharge_factor(self, terms: ServiceTerms) -> float | None:
        """Return what a region and Anthropic's fast mode multiply every price by, or None if that is not known."""
        anthropic_factors = self.litellm_entry.get("provider_specific_entry") or {}
        # For example, eu.api.openai.com is in the region "eu".
        openai_region = (urlsplit(self.endpoint or "").hostname or "").removesuffix(".api.openai.com")
        openai_factor = self.litellm_entry.get(f"regional_processing_uplift_multiplier_{openai_region}", 1)
        region_factor = anthropic_factors.get(terms.inference_geo, 1) * openai_factor
        if terms.speed != "fast":
            return float(region_factor)
        if "fast" not in anthropic_factors:
            return None
        return float(region_factor * anthropic_factors["fast"])


def _tier_suffix(terms: ServiceTerms, *, is_batched: bool) -> str:
    """Return the suffix that litellm's table gives to the prices of this service tier."""
    if is_batched:
        return "_batches"
    if terms.service_tier in STANDARD_TIERS:
        return ""
    return "_priority" if terms.service_tier == "fast" else f"_{terms.service_tier}"


def _read_prices(entry: Json, length_suffix: str, tier_suffix: str) -> Prices | None:
    """Read prices from litellm's table, where a name is like `input_cost_per_token_above_200k_tokens_priority`."""

    def price(name: str) -> float:
        """Return the most specific price that the entry has under this name, or 0 if it has none."""
        exact_price = entry.get(name + length_suffix + tier_suffix)
        if exact_price:
            return float(exact_price)
        standard_price = entry.get(name + length_suffix) or entry.get(name)
        if standard_price and tier_suffix == "_batches":
            return float(standard_price * BATCH_FACTOR)
        return float(entry.get(name + tier_suffix) or 0)

    input_price = price("input_cost_per_token")
    output_price = price("output_cost_per_token")
    # litellm lists zero for some hosted models whose prices it does not know.
    if not input_price or not output_price:
        return None
    read_price = price("cache_read_input_token_cost") or input_price
    write_price = price("cache_creation_input_token_cost") or input_price
    long_write_price = max(
        write_price,
        price("cache_creation_input_token_cost_above_1hr"),
        price("cache_creation_input_token_cost_above_12hr"),
    )
    return Prices(input_price, output_price, read_price, write_price, long_write_price)


def max_prompt_tokens(messages: list[Message], *, has_schema: bool) -> int:
    """Return an upper bound on a prompt's tokens that holds for any tokenizer, since a token is at least one byte."""
    n_tokens = TOKENS_PER_REQUEST
    for message in messages:
        n_tokens += len(text_of(message).encode()) + TOKENS_PER_TURN
    if has_schema:
        n_tokens += TOKENS_PER_SCHEMA
    if any(message["role"] == "tool" for message in messages):
        n_tokens += TOKENS_PER_TOOL
    return n_tokens
