"""The record of one call to a local model, as it travels from `engine` to a worker process."""

from dataclasses import dataclass, field

from alphalaw.errors import InputError
from alphalaw.models.local.weights import ModelWeights
from alphalaw.protocol.messages import Message
from alphalaw.protocol.replies import Json

DEFAULT_THINKING_TOKENS = 2048
THINKING_SWITCH = "enable_thinking"
"""The variable with which chat templates turn thinking on."""


@dataclass(frozen=True)
class Sampling:
    """How the choices of one reply are written."""

    max_tokens: int
    """The token limit on the answer."""
    max_thinking_tokens: int = DEFAULT_THINKING_TOKENS
    """The token limit on the thinking before the answer."""
    n: int = 1
    """The number of choices."""
    temperature: float = 1.0
    """0 always takes the likeliest token."""
    seed: int = 0
    """Together with a choice's index, this fixes its random draws."""
    top_logprobs: int = 0
    """How many of the likeliest tokens to list at each position. Capital letters are listed too, unless this is 0."""
    stated_letters: tuple[str, ...] = ()
    """The option letters that are the keys of a JSON reply such as {"A": 0.7, "B": 0.3}. Empty for any other reply."""
    word_choices: tuple[tuple[str, tuple[str, ...]], ...] = ()
    """For a JSON reply whose values are words, as a labeller's is: each key with its allowed words. Otherwise empty."""
    word_letters: tuple[str, ...] = ()
    """The option letters that are also words, such as "A". See `next_word`."""


@dataclass(frozen=True)
class Job:
    """One conversation that a local model is to reply to."""

    weights: ModelWeights
    """The model."""
    messages: list[Message]
    """The conversation."""
    sampling: Sampling
    """How to write the reply."""
    template_variables: Json = field(default_factory=dict)
    """Values for the chat template, such as `enable_thinking`."""
    continues_final_message: bool = False
    """Whether the last message is the start of the model's own turn, which the reply continues."""


@dataclass(frozen=True)
class LocalParameters:
    """What a local model's `parameters` setting holds."""

    template_variables: Json
    """Values for the chat template."""
    max_thinking_tokens: int | None
    """The token limit on thinking, if the user gave one."""


def build_job(weights: ModelWeights, messages: list[Message], request: Json) -> Job:
    """Build the job for a call whose parameters, in `request`, have the names of OpenAI's API."""
    parameters = parse_parameters(request.get("local_parameters", {}))
    schema = request["response_format"]["json_schema"]["schema"] if "response_format" in request else {}
    properties = schema.get("properties", {})
    word_choices = [(key, tuple(value["enum"])) for key, value in properties.items() if "enum" in value]
    stated_letters = [] if word_choices else schema.get("required", [])
    sampling = Sampling(
        max_tokens=request["max_tokens"],
        max_thinking_tokens=parameters.max_thinking_tokens or max(DEFAULT_THINKING_TOKENS, request["max_tokens"]),
        n=request.get("n", 1),
        temperature=request["temperature"],
        seed=request["seed"],
        top_logprobs=request.get("top_logprobs", 0),
        stated_letters=tuple(stated_letters),
        word_choices=tuple(word_choices),
        word_letters=tuple(request.get("word_letters", ())),
    )
    # A request for a trace turns the thinking on, unless the user has turned it off.
    switch = {THINKING_SWITCH: True} if request.get(THINKING_SWITCH) else {}
    variables = switch | parameters.template_variables
    return Job(weights, messages, sampling, variables, request.get("continue_final_message", False))


def parse_parameters(parameters: Json) -> LocalParameters:
    """Split a model's `parameters` into the template's variables and the limit on thinking.

    Raises:
        InputError: If either has the wrong type.
    """
    variables = dict(parameters)
    # vLLM and llama.cpp take the variables under this name, so one study file serves for them too.
    nested_variables = variables.pop("chat_template_kwargs", {})
    if not isinstance(nested_variables, dict):
        raise InputError("chat_template_kwargs must map the template's variables to their values")
    limit = variables.pop("max_thinking_tokens", None)
    if limit is not None and (type(limit) is not int or limit < 1):
        raise InputError(f"max_thinking_tokens must be a whole number of at least 1, not {limit!r}")
    return LocalParameters(variables | nested_variables, limit)
