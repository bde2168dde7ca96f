"""A model as it will be called: where, with which parameters, and at what price."""

import logging
import os
from dataclasses import asdict
from typing import Any

from alphalaw.digest import digest
from alphalaw.errors import InputError
from alphalaw.models.function_agent import load_agent
from alphalaw.models.local.weights import ModelWeights, find_weights
from alphalaw.models.pricing.prices import FREE, PriceList, Prices, ServiceTerms
from alphalaw.models.quirks.claude import CLAUDE_PROVIDERS, with_output_config
from alphalaw.models.transport.litellm_client import load_litellm
from alphalaw.models.unused_parameters import refuse_unused_parameters
from alphalaw.protocol.replies import Json
from alphalaw.protocol.requests import Request
from alphalaw.study.secrets import HEADER_PARAMETERS
from alphalaw.study.settings import Study

log = logging.getLogger("alphalaw")
DEFAULT_TOKEN_LIMITS = {
    "local": {"sample": 192, "stated": 256, "logprobs": 1},
    "plain": {"sample": 2048, "stated": 1024, "logprobs": 16},
    "reasoning": {"sample": 8192, "stated": 8192, "logprobs": 2048},
}
RETRY_LIMIT_FACTOR = 4
LOCAL_TIMEOUT_S = 86_400
BATCH_PROVIDERS = ("openai", "anthropic", "gemini")
WHOLE_PROMPT_ONLY = {"truncate": False, "shift": False}
"""Tells Ollama to refuse a prompt that its context cannot hold, where it would silently drop the start."""


class Route:
    """Everything about a model that is settled before the first call. It needs no key.

    litellm's model table changes with every release, and call keys must not. So a study that has run before passes
    `recorded`, from `ledger.calls.recorded_route`, and what the table decided then stands.
    """

    def __init__(self, study: Study, model: str, recorded: Json | None = None) -> None:
        self.study, self.model, self.settings = study, model, study.settings_of(model)
        self.id = str(self.settings.id)
        recorded = recorded if recorded and recorded.get("id") == self.id else {}
        self.is_local = self.id.startswith("local/")
        self.function = load_agent(self.id, self.settings) if self.id.startswith("function/") else None
        self.is_hosted = not (self.is_local or self.function)
        """Whether it is reached over HTTP, and may need a key and cost money."""
        self.address = self.id
        """The name under which litellm is called."""
        self.provider, self.provider_model, self.litellm_entry = self.id.partition("/")[0], self.id, dict[str, Any]()
        self.weights: Json | None = None
        if self.is_local:
            self.weights = asdict(find_weights(self.id.removeprefix("local/"), self.settings.dtype))
        if self.is_hosted:
            self._look_up(recorded)
        maker = "ollama" if self.id.startswith("ollama/") else self.provider
        variables = (f"{maker.upper()}_{name}" for name in ("BASE_URL", "API_BASE"))
        self.endpoint = self.settings.api_base or next(filter(None, map(os.environ.get, variables)), None)
        self.extras: Json = {"weights": self.weights} if self.weights else dict(self.settings.parameters)
        """What goes to litellm with every call."""
        self._settle_parameters(recorded)
        if not isinstance(self.extras.get("extra_body", {}), dict):
            raise InputError(f"{model}: extra_body must map names to values")
        if not all(
            isinstance(value, str) for name in HEADER_PARAMETERS for value in self.extras.get(name, {}).values()
        ):
            raise InputError(f"{model}: a header's value must be text; put it in quotes")
        if "reasoning_effort" in self.extras and self.provider in ("openai", "azure") and not self.litellm_entry:
            # litellm refuses the parameter for any model that is newer than its table.
            self.extras.setdefault("allowed_openai_params", ["reasoning_effort"])
        if self.provider == "ollama_chat":
            self.extras["extra_body"] = WHOLE_PROMPT_ONLY | self.extras.get("extra_body", {})
        if (translated := self._translated({})) is None:
            raise InputError(f"{model} does not accept its parameters ({', '.join(self.settings.parameters)})")
        self._thinking_budget = (translated.get("thinking") or {}).get("budget_tokens") or 0
        self.terms = ServiceTerms().updated(translated).updated(translated.get("extra_body") or {})
        """Those that the study's parameters ask for."""
        self.price_list = PriceList(self.settings, self.litellm_entry, self.endpoint, self.marks_cache)
        self.prices: Prices | None = self.price_list.prices_for(self.terms) if self.is_hosted else FREE
        self.batch_prices = self.price_list.prices_for(self.terms, is_batched=True)
        self.token_limits = self._default_caps(recorded) | self._given_caps()
        self.thinking_token_limits = (
            self.token_limits if self.is_local else DEFAULT_TOKEN_LIMITS["reasoning"] | self._given_caps()
        )
        """What is sent in place of `caps` once the model has been seen to think."""
        self.uses_schema = self.settings.structured_output
        if self.uses_schema is None:
            is_listed = self.is_local or bool(self.litellm_entry.get("supports_response_schema"))
            self.uses_schema = recorded.get("structured_output", is_listed)
        self.takes_n = bool(recorded["takes_n"]) if "takes_n" in recorded else self.accepts({"n": 2})
        self.batches_samples = self.settings.batch_samples and self.takes_n

    def _settle_parameters(self, recorded: Json) -> None:
        """Refuse parameters that nothing uses, and pass a local model its own. A stored study goes on as it began."""
        parameters = self.settings.parameters
        has_begun = recorded.get("parameters") == parameters
        if not has_begun:
            refuse_unused_parameters(self.model, self.settings, ModelWeights(**self.weights) if self.weights else None)
        if not (self.is_local and parameters):
            return
        if has_begun and not recorded.get("applies_parameters"):
            log.warning(
                "%s: this study's replies were made without its parameters (%s), and the rest will be too. "
                "To apply them, choose another --name",
                self.model,
                ", ".join(parameters),
            )
        else:
            self.extras["local_parameters"] = parameters

    def _look_up(self, recorded: Json) -> None:
        litellm, provider = load_litellm(), recorded.get("provider")
        try:
            self.provider_model, self.provider, *_ = litellm.get_llm_provider(self.id)
        except litellm.BadRequestError:
            if not provider:
                raise InputError(
                    f"unknown model '{self.id}'; use a litellm id such as gpt-5.2 or anthropic/claude-sonnet-4-6, "
                    "openai/NAME for a new model of OpenAI's or, with --api-base, your own server, "
                    "or local/ and a Hugging Face id"
                ) from None
        if self.provider == "ollama":
            # litellm's ollama/ route flattens a conversation into one prompt, and hides a cut-off reply.
            provider = "ollama_chat"
        if provider and provider != self.provider:
            self.provider, self.address = provider, f"{provider}/{self.provider_model}"
        # Only an entry under the model's own name counts: litellm's lookup guesses prices from similar names.
        rows = (
            litellm.model_cost.get(name) or {}
            for name in (f"{self.provider}/{self.provider_model}", self.provider_model)
        )
        family = self.provider.split("_")[0]
        self.litellm_entry = next((row for row in rows if row.get("litellm_provider", "").startswith(family)), {})

    @property
    def is_batched(self) -> bool:
        return self.study.batch and self.provider in BATCH_PROVIDERS

    @property
    def is_claude(self) -> bool:
        return self.provider in CLAUDE_PROVIDERS and "claude" in self.provider_model.lower()

    @property
    def marks_cache(self) -> bool:
        """Whether we mark requests for the prompt cache. An entry lasts five minutes, less than a round of batches."""
        has_cache = self.provider in ("anthropic", "openrouter") or bool(
            self.litellm_entry.get("supports_prompt_caching")
        )
        is_marked_by_user = any(name.startswith("cache_control") for name in self.settings.parameters)
        return self.is_claude and has_cache and not self.is_batched and not is_marked_by_user

    def for_litellm(self, sent: Json) -> Json:
        """Return these parameters in the form that makes litellm send them as the provider's API now names them."""
        if not (self.is_claude and "response_format" in sent):
            return sent
        return with_output_config(sent, self._translated({"response_format": sent["response_format"]}) or {})

    def _default_caps(self, recorded: Json) -> dict[str, int]:
        """Those that the study began with, else today's."""
        reasons = (
            self.litellm_entry.get("supports_reasoning") if self.litellm_entry else "reasoning_effort" in self.extras
        )
        kind = "local" if self.is_local else "reasoning" if reasons else "plain"
        caps = dict(DEFAULT_TOKEN_LIMITS[kind])
        for earlier in () if self.is_local else (DEFAULT_TOKEN_LIMITS["plain"], DEFAULT_TOKEN_LIMITS["reasoning"]):
            if recorded.get("max_tokens") == earlier["stated"]:
                caps |= {"stated": earlier["stated"], "logprobs": earlier["logprobs"]}
            if recorded.get("sample_max_tokens") == earlier["sample"]:
                caps["sample"] = earlier["sample"]
        return caps

    def _given_caps(self) -> dict[str, int]:
        given = {"sample": self.settings.sample_max_tokens, "stated": self.settings.max_tokens}
        given["logprobs"] = None if self.is_local else self.settings.max_tokens
        return {name: cap for name, cap in given.items() if cap}

    def locked_settings(self) -> Json:
        """What the study's name is bound to. An endpoint from the environment may hold a secret."""
        settings = self.settings
        shaping = settings.model_dump(include={"id", "parameters", "top_logprobs"})
        endpoint = settings.api_base or (self.endpoint and f"from the environment, hash {digest(self.endpoint)[:8]}")
        shaping |= {"api_base": endpoint, "structured_output": self.uses_schema}
        shaping |= {"max_tokens": self.token_limits["stated"], "sample_max_tokens": self.token_limits["sample"]}
        if self.function:
            return shaping | {"id": self.function.name} | self.function.bound
        if "local_parameters" in self.extras:
            shaping["applies_parameters"] = True
        if self.weights:
            return shaping | {"weights": self.weights["revision"], "dtype": self.weights["dtype"]}
        return shaping | {"provider": self.provider, "takes_n": self.takes_n}

    def accepts(self, parameters: Json) -> bool:
        """Whether litellm would send these, beside the study's own parameters. A function gets the messages alone."""
        return not self.function and self._translated(parameters) is not None

    def _translated(self, parameters: Json) -> Json | None:
        if not self.is_hosted:
            return {}
        litellm = load_litellm()
        where = {"model": self.provider_model, "custom_llm_provider": self.provider}
        try:
            return dict(litellm.utils.get_optional_params(**where | self.extras | parameters))
        except litellm.UnsupportedParamsError:
            return None
        except (litellm.BadRequestError, TypeError, ValueError) as error:
            raise InputError(f"{self.model} does not accept its parameters: {error}") from None

    def token_limit(self, request: Request, *, thinks: bool = False) -> int:
        caps = self.thinking_token_limits if thinks else self.token_limits
        kind = request.method.reply_kind if request.method else "sample"
        return caps[kind] * (RETRY_LIMIT_FACTOR if request.needs_higher_limit else 1)

    def timeout_s(self, cap: int) -> float:
        """The study's timeout is for the model's usual caps, and grows in proportion for a higher one."""
        return (
            LOCAL_TIMEOUT_S if self.is_local else self.study.timeout_s * max(1, cap / max(self.token_limits.values()))
        )

    def limit_to_send(self, cap: int) -> int:
        """A token cap that leaves room for the reply after any thinking budget, within what the model can write."""
        cap += self._thinking_budget if self._thinking_budget >= cap else 0
        return min(cap, self.litellm_entry.get("max_output_tokens") or cap)

    def requested_parameters(self, request: Request) -> Json:
        """The parameters that we would like to send; a provider may make us leave some out."""
        temperature = self.study.sample_temperature if request.stage == "sample" else self.study.temperature
        if self.function:
            return {"max_tokens": self.token_limit(request)}
        parameters: Json = {"max_tokens": self.token_limit(request), "temperature": temperature}
        if request.n > 1:
            parameters["n"] = request.n
        if request.method:
            parameters |= request.method.request_parameters(
                request.k, top_logprobs=self.settings.top_logprobs, accepts_schema=bool(self.uses_schema)
            )
        if request.tools:
            # Providers take a tool's result only beside its declaration. The model is to answer, and not to call again.
            parameters |= {"tools": request.tools, "tool_choice": "none"}
        seed = digest(request.messages, *self._draw(request))
        return parameters | {"seed": int(seed[:7], 16)}

    def call_id(self, request: Request, asked: Json) -> str:
        """The ledger's key. It uses what was asked, which stays the same however a provider makes us adapt."""
        weights = self.weights and [self.weights["revision"], self.weights["dtype"]]
        # Replies through Ollama's two routes are not alike, so they must not share keys.
        name = self.address if self.provider == "ollama_chat" else self.id
        who: tuple[object, ...] = (self.endpoint, name, weights, self.settings.parameters)
        if "local_parameters" in self.extras:
            # Older studies hold replies under the same parameters that were made without them.
            who = *who, "parameters applied"
        if self.function:
            who = self.function.name, self.function.identity
        return digest(who, request.messages, asked, *self._draw(request))

    def _draw(self, request: Request) -> list[object]:
        """What tells apart calls with the same messages. Agent 0 adds nothing, so a lone model's keys stay the same."""
        return [request.sample_index, request.attempt, self.study.replicate, *filter(None, [request.agent])]
