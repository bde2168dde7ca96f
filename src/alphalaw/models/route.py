"""A model as one study calls it: at which address, with which parameters and token limits, and at what prices.

A `Route` is built for each model when a study is planned or run, and is then handed to the gateway, the object that
makes that model's calls. The route also makes the call keys. A change to `requested_parameters` or `call_id` would make
stored studies pay for every call again.
"""

import logging
import os

from alphalaw.digest import digest
from alphalaw.errors import InputError
from alphalaw.models.function_agent import load_agent
from alphalaw.models.local.local_model import find_local_model
from alphalaw.models.local.vllm_server import VLLM_CONCURRENCY, find_vllm_model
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
"""By kind of model, and then by kind of reply. Any reply in free text has the limit of a sample."""
RETRY_LIMIT_FACTOR = 4
"""What the token limit is multiplied by when the protocol asks again after a truncated reply."""
LOCAL_TRACE_TOKENS = 2048
"""The default limit on a local model's visible trace, for which a sample's would be far too short."""
OWN_SERVER_PROVIDERS = ("openai", "hosted_vllm", "llamafile", "openai_like", "custom_openai")
"""The providers under which litellm reaches a user's own vLLM or llama.cpp server."""
CONTINUE_TURN = {"continue_final_message": True, "add_generation_prompt": False}
"""Tells such a server that the last message is the start of the model's own turn."""
DEFAULT_CONCURRENCY = 16
LOCAL_TIMEOUT_S = 86_400
BATCH_PROVIDERS = ("openai", "anthropic", "gemini")
WHOLE_PROMPT_ONLY = {"truncate": False, "shift": False}
"""Tells Ollama to refuse a prompt that its context cannot hold, where it would silently drop the start."""
SEED_HEX_DIGITS = 7
"""Few enough that a seed fits in every provider's integer."""


class Route:
    """Everything about a model that is settled before its first call. Building one needs no API key.

    Some of this is decided by litellm's table of models, which changes with every release. Call keys must not change,
    so a study that has run before passes in its locked settings, and what the table decided then still holds.

    Args:
        study: The study that calls the model.
        model: The model's name in that study.
        recorded: What `locked_settings` returned in the study's first run, if it has had one.

    Attributes:
        id: The model's id, such as `gpt-5.2`, `local/ID` or `function/FILE.py:NAME`.
        is_local: Whether it is a Hugging Face model that alphalaw runs itself, named `local/ID`.
        local_model: Its weights and devices, if so.
        vllm_model: How its server is started, if it is named `vllm/ID`.
        runs_on_this_machine: Whether it is a `local/` or a `vllm/` model.
        function: The user's function, if that is what the model is.
        is_hosted: Whether it is reached through litellm, and so may need an API key and cost money.
        address: The name under which litellm is called.
        provider: litellm's name for the provider.
        provider_model: The provider's own name for the model.
        litellm_entry: The model's entry in litellm's table. It is empty if there is none.
        endpoint: The URL from the study or from the environment, or None for the provider's usual one.
        extras: The parameters that are sent with every call, beside the requested ones.
        terms: The service tier, speed and region that the study's parameters ask for.
        price_list: Its prices on any terms.
        prices: Its prices for a live call on `terms`, or None if they are not known.
        batch_prices: The same for a batched call.
        token_limits: By kind of reply, the limits that are requested.
        thinking_token_limits: The limits that are sent instead once the model has been seen to think.
        uses_schema: Whether stated probabilities are held to a JSON schema.
        takes_n: Whether it accepts the parameter `n`, which asks for several replies in one call.
        batches_samples: Whether the study uses `n` to draw a problem's samples.

    Raises:
        InputError: If the model is unknown, or does not accept its parameters.
    """

    def __init__(self, study: Study, model: str, recorded: Json | None = None) -> None:
        self.study = study
        self.model = model
        self.settings = study.settings_of(model)
        self.id = str(self.settings.id)
        if not recorded or recorded.get("id") != self.id:
            recorded = {}

        self.is_local = self.id.startswith("local/")
        self.function = load_agent(self.id, self.settings) if self.id.startswith("function/") else None
        self.local_model = find_local_model(study, model, recorded) if self.is_local else None
        self.vllm_model = find_vllm_model(model, self.settings) if self.id.startswith("vllm/") else None
        self.runs_on_this_machine = bool(self.local_model or self.vllm_model)
        self.is_hosted = not (self.runs_on_this_machine or self.function)

        self.address = self.id
        self.provider = self.id.partition("/")[0]
        self.provider_model = self.id
        self.litellm_entry: Json = {}
        if self.is_hosted:
            self._identify_provider(recorded.get("provider"))
            self.litellm_entry = self._find_litellm_entry()
        self.endpoint = self.settings.api_base or self._endpoint_from_environment()

        self.extras = self._build_extras(recorded)
        # With nothing added, this translates just the study's own parameters, which shows whether they are accepted.
        translated = self._translate({})
        if translated is None:
            raise InputError(
                f"{model} does not accept its parameters ({', '.join(self.settings.parameters)}). "
                "Check them in its model_settings."
            )
        self._thinking_budget = (translated.get("thinking") or {}).get("budget_tokens") or 0

        self.terms = ServiceTerms().updated_from(translated).updated_from(translated.get("extra_body") or {})
        self.price_list = PriceList(self.settings, self.litellm_entry, self.endpoint, self.marks_cache)
        self.prices: Prices | None = self.price_list.prices_for(self.terms) if self.is_hosted else FREE
        self.batch_prices = self.price_list.prices_for(self.terms, is_batched=True)

        self.token_limits = self._default_token_limits(recorded) | self._users_token_limits()
        self.thinking_token_limits = self.token_limits
        if not self.is_local:
            self.thinking_token_limits = DEFAULT_TOKEN_LIMITS["reasoning"] | self._users_token_limits()

        self.uses_schema = self.settings.structured_output
        if self.uses_schema is None:
            supports_schema = self.runs_on_this_machine or bool(self.litellm_entry.get("supports_response_schema"))
            self.uses_schema = recorded.get("structured_output", supports_schema)
        self.takes_n = bool(recorded["takes_n"]) if "takes_n" in recorded else self.accepts({"n": 2})
        self.batches_samples = self.settings.batch_samples and self.takes_n

    def _identify_provider(self, locked_provider: str | None) -> None:
        """Set `provider`, `provider_model` and `address`. A study keeps the provider that it began with."""
        litellm = load_litellm()
        try:
            self.provider_model, self.provider, *_ = litellm.get_llm_provider(self.id)
        except litellm.BadRequestError:
            if not locked_provider:
                raise InputError(
                    f"The model '{self.id}' is unknown. Use a litellm id, such as gpt-5.2 or "
                    "anthropic/claude-sonnet-4-6. For a new OpenAI model, or for your own server with --api-base, "
                    "write openai/NAME. "
                    "For a Hugging Face model on this machine, write local/ID."
                ) from None
        # litellm's provider `ollama` flattens a conversation into one prompt, and hides a truncated reply.
        provider = "ollama_chat" if self.provider == "ollama" else locked_provider
        if provider and provider != self.provider:
            self.provider = provider
            self.address = f"{provider}/{self.provider_model}"

    def _find_litellm_entry(self) -> Json:
        """Return the entry under the model's own name. litellm's own lookup would guess from similar names."""
        # For example, the models of `vertex_ai` are listed under `vertex_ai-language-models` and others.
        provider_family = self.provider.split("_")[0]
        for name in (f"{self.provider}/{self.provider_model}", self.provider_model):
            entry: Json = load_litellm().model_cost.get(name) or {}
            if entry.get("litellm_provider", "").startswith(provider_family):
                return entry
        return {}

    def _endpoint_from_environment(self) -> str | None:
        if self.vllm_model:
            # VLLM_API_BASE names some other server than the one that alphalaw starts.
            return None
        prefix = "OLLAMA" if self.id.startswith("ollama/") else self.provider.upper()
        return os.environ.get(f"{prefix}_BASE_URL") or os.environ.get(f"{prefix}_API_BASE") or None

    def _build_extras(self, recorded: Json) -> Json:
        """Check the parameters that the user gave for this model, and return what is sent with every call."""
        parameters = self.settings.parameters
        # A study that has begun with these parameters may go on with them.
        has_begun = recorded.get("parameters") == parameters
        if not has_begun:
            refuse_unused_parameters(self.model, self.settings, self.local_model)
        if not self.local_model:
            return self._hosted_extras()

        extras: Json = {"weights": self.local_model.weights.as_json()}
        if parameters and has_begun and not recorded.get("applies_parameters"):
            # The study began in a version that ignored a local model's parameters.
            log.warning(
                "%s: This study's replies so far were made without its parameters (%s), and the rest will be too. "
                "To apply them, start a new study with another --name.",
                self.model,
                ", ".join(parameters),
            )
        elif parameters:
            extras["local_parameters"] = parameters
        return extras

    def _hosted_extras(self) -> Json:
        extras: Json = dict(self.settings.parameters)
        if not isinstance(extras.get("extra_body", {}), dict):
            raise InputError(f"The extra_body of {self.model} must be a mapping from names to values.")
        for name in HEADER_PARAMETERS:
            if not all(isinstance(value, str) for value in extras.get(name, {}).values()):
                raise InputError(f"Each header of {self.model} must have text as its value. Put the value in quotes.")
        if "reasoning_effort" in extras and self.provider in ("openai", "azure") and not self.litellm_entry:
            # Otherwise litellm refuses the parameter for any model that is newer than its table.
            extras.setdefault("allowed_openai_params", ["reasoning_effort"])
        if self.provider == "ollama_chat":
            extras["extra_body"] = WHOLE_PROMPT_ONLY | extras.get("extra_body", {})
        return extras

    def _default_token_limits(self, recorded: Json) -> dict[str, int]:
        """Return the default limits that the study began with, or for a new study those that suit the model."""
        if self.is_local:
            return dict(DEFAULT_TOKEN_LIMITS["local"])
        if self.litellm_entry:
            is_reasoning_model = bool(self.litellm_entry.get("supports_reasoning"))
        else:
            is_reasoning_model = "reasoning_effort" in self.extras
        limits = dict(DEFAULT_TOKEN_LIMITS["reasoning" if is_reasoning_model else "plain"])

        # A locked limit that equals one of the defaults shows what kind of model litellm took this for at the time.
        for defaults in (DEFAULT_TOKEN_LIMITS["plain"], DEFAULT_TOKEN_LIMITS["reasoning"]):
            if recorded.get("max_tokens") == defaults["stated"]:
                limits["stated"] = defaults["stated"]
                limits["logprobs"] = defaults["logprobs"]
            if recorded.get("sample_max_tokens") == defaults["sample"]:
                limits["sample"] = defaults["sample"]
        return limits

    def _users_token_limits(self) -> dict[str, int]:
        limits = {"sample": self.settings.sample_max_tokens, "stated": self.settings.max_tokens}
        if not self.is_local:
            limits["logprobs"] = self.settings.max_tokens
        return {reply_kind: limit for reply_kind, limit in limits.items() if limit}

    @property
    def concurrency(self) -> int:
        """The most calls in flight. By default, a model on this machine gets as many as it can use."""
        if self.settings.concurrency:
            return self.settings.concurrency
        if self.local_model:
            return self.local_model.default_concurrency
        return VLLM_CONCURRENCY if self.vllm_model else DEFAULT_CONCURRENCY

    @property
    def is_batched(self) -> bool:
        """Whether its calls go through the provider's batch API."""
        return self.study.batch and self.provider in BATCH_PROVIDERS

    @property
    def can_continue_turn(self) -> bool:
        """Whether the model can be given the start of its own turn, such as a part of its thinking, to continue."""
        is_own_server = self.endpoint and self.provider in OWN_SERVER_PROVIDERS and not self.litellm_entry
        return self.runs_on_this_machine or bool(is_own_server)

    @property
    def has_thinking_switch(self) -> bool:
        """Whether alphalaw turns the model's thinking on for a trace. The study's own parameters override that."""
        return self.local_model.has_thinking_switch if self.local_model else self.vllm_model is not None

    @property
    def is_claude(self) -> bool:
        """Whether it is one of Anthropic's models, at Anthropic or at another host."""
        return self.provider in CLAUDE_PROVIDERS and "claude" in self.provider_model.lower()

    @property
    def marks_cache(self) -> bool:
        """Whether we mark its requests for Claude's prompt cache."""
        # A cache entry lasts five minutes, which is less than a round of batches.
        if not self.is_claude or self.is_batched:
            return False
        has_cache = self.provider in ("anthropic", "openrouter") or self.litellm_entry.get("supports_prompt_caching")
        is_marked_by_user = any(name.startswith("cache_control") for name in self.settings.parameters)
        return bool(has_cache) and not is_marked_by_user

    def locked_settings(self) -> Json:
        """Return the settings that shape this model's replies, and so may not change once the study has begun."""
        locked = self.settings.model_dump(include={"id", "parameters", "top_logprobs"})
        locked["api_base"] = self.endpoint
        if self.endpoint and not self.settings.api_base:
            # An endpoint from the environment may hold a secret.
            locked["api_base"] = f"from the environment, hash {digest(self.endpoint)[:8]}"
        locked["structured_output"] = self.uses_schema
        locked["max_tokens"] = self.token_limits["stated"]
        locked["sample_max_tokens"] = self.token_limits["sample"]
        if self.settings.training_step is not None:
            locked["training_step"] = self.settings.training_step

        if self.function:
            return locked | {"id": self.function.name} | self.function.fingerprint
        if "local_parameters" in self.extras:
            locked["applies_parameters"] = True
        open_model = self.local_model or self.vllm_model
        if open_model:
            return locked | open_model.locked_settings()
        return locked | {"provider": self.provider, "takes_n": self.takes_n}

    def accepts(self, parameters: Json) -> bool:
        """Return whether litellm would send these parameters beside the study's own. A function accepts none."""
        return not self.function and self._translate(parameters) is not None

    def for_litellm(self, sent: Json) -> Json:
        """Return the parameters in the form that makes litellm send them under the names that the provider now uses."""
        if not (self.is_claude and "response_format" in sent):
            return sent
        return with_output_config(sent, self._translate({"response_format": sent["response_format"]}) or {})

    def _translate(self, parameters: Json) -> Json | None:
        """Return these parameters and `extras` in the provider's own form, or None if litellm would refuse them."""
        if not self.is_hosted:
            return {}
        litellm = load_litellm()
        arguments = {"model": self.provider_model, "custom_llm_provider": self.provider} | self.extras | parameters
        try:
            return dict(litellm.utils.get_optional_params(**arguments))
        except litellm.UnsupportedParamsError:
            return None
        except (litellm.BadRequestError, TypeError, ValueError) as error:
            raise InputError(f"{self.model} does not accept its parameters: {error}") from None

    def token_limit(self, request: Request, *, thinks: bool = False) -> int:
        """Return the token limit for a request. With `thinks`, return the one for a model that is known to think."""
        limits = self.thinking_token_limits if thinks else self.token_limits
        limit = limits[request.method.reply_kind if request.method else "sample"]
        if request.trace_part == "visible" and self.is_local:
            limit = self.settings.sample_max_tokens or LOCAL_TRACE_TOKENS
        return limit * RETRY_LIMIT_FACTOR if request.needs_higher_limit else limit

    def limit_to_send(self, limit: int) -> int:
        """Return the limit, raised if a thinking budget would use it all up, but within the model's maximum."""
        if self._thinking_budget >= limit:
            limit += self._thinking_budget
        return min(limit, self.litellm_entry.get("max_output_tokens") or limit)

    def timeout_s(self, token_limit: int) -> float:
        """Return how long a call may take. The study's timeout grows in proportion for a raised token limit."""
        if self.runs_on_this_machine:
            return LOCAL_TIMEOUT_S
        return self.study.timeout_s * max(1, token_limit / max(self.token_limits.values()))

    def requested_parameters(self, request: Request) -> Json:
        """Return the parameters that the study asks for. They are part of the call key, whatever is then sent."""
        parameters: Json = {"max_tokens": self.token_limit(request)}
        if self.function:
            return parameters
        parameters["temperature"] = (
            self.study.sample_temperature if request.stage == "sample" else self.study.temperature
        )
        if request.n > 1:
            parameters["n"] = request.n
        # The method is the request's elicitation, which a sample lacks. k is the number of candidates.
        if request.method:
            parameters |= request.method.request_parameters(
                request.k, top_logprobs=self.settings.top_logprobs, accepts_schema=bool(self.uses_schema)
            )
        if self.local_model and "top_logprobs" in parameters:
            parameters |= self.local_model.logprobs_parameters(request.k)
        parameters |= self._thinking_parameters(request)
        # In a replay, the model is free to call the tools that the logged conversation used.
        if request.logged_tools:
            parameters["tools"] = request.tools
        elif request.tools:
            # Providers accept a tool's result only beside its declaration. The model should answer, not call it again.
            parameters |= {"tools": request.tools, "tool_choice": "none"}
        seed_hash = digest(request.messages, *self._draw_identity(request))
        parameters["seed"] = int(seed_hash[:SEED_HEX_DIGITS], 16)
        return parameters

    def _thinking_parameters(self, request: Request) -> Json:
        """Return the parameters that let a model think for a trace, and that make it continue a prefilled turn."""
        parameters: Json = {}
        # Thinking tags are used by the call that writes a trace in them, and by any that continues a cut of that trace.
        uses_tags = request.trace_part == "thinking" or (request.trace_part and request.prefill)
        if uses_tags and self.has_thinking_switch:
            parameters["enable_thinking"] = True
        if request.prefill and self.runs_on_this_machine:
            parameters["continue_final_message"] = True
        elif request.prefill and self.can_continue_turn:
            parameters["extra_body"] = CONTINUE_TURN
        return parameters

    def call_id(self, request: Request, requested: Json) -> str:
        """Return the call key: a hash of the model, the messages, the requested parameters and which draw this is."""
        return digest(self._model_identity(), request.messages, requested, *self._draw_identity(request))

    def _model_identity(self) -> list[object]:
        """Return the part of a call key that tells one model from another."""
        if self.function:
            return [self.function.name, self.function.identity]
        # Stored replies from litellm's provider `ollama` differ from those of `ollama_chat`, and must not be reused.
        name = self.address if self.provider == "ollama_chat" else self.id
        open_model = self.local_model or self.vllm_model
        weights = open_model.identity if open_model else None
        identity: list[object] = [self.endpoint, name, weights, self.settings.parameters]
        if "local_parameters" in self.extras:
            # Older versions put a local model's parameters in the key but ignored them. Do not reuse those replies.
            identity.append("parameters applied")
        return identity

    def _draw_identity(self, request: Request) -> list[object]:
        """Return what tells apart calls that have the same messages."""
        identity: list[object] = [request.sample_index, request.attempt, self.study.replicate]
        # The first agent of a team adds nothing, so it shares its calls with the same model working alone.
        if request.agent:
            identity.append(request.agent)
        return identity
