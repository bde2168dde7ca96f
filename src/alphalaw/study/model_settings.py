"""The settings of one model, which a study gives under `model_settings`.

`Study.settings_of` fills in what they leave out, and `models.route` decides from them how the model is called.
"""

import re
from typing import Annotated, Literal, Self

from pydantic import (
    AfterValidator,
    Field,
    JsonValue,
    field_validator,
    model_validator,
)

from alphalaw.study.secrets import VARIABLE_NAME, check_endpoint, check_no_secrets, check_variable_name
from alphalaw.study.strict import StrictSettings

RESERVED_PARAMETERS = {
    "model",
    "messages",
    "n",
    "seed",
    "stream",
    "temperature",
    "logprobs",
    "top_logprobs",
    "response_format",
    "max_tokens",
    "max_completion_tokens",
    "api_base",
    "base_url",
    "timeout",
    "max_retries",
    "num_retries",
    "drop_params",
    "additional_drop_params",
    "fallbacks",
    "mock_response",
}
"""The litellm parameters that a user may not set, because alphalaw sets them or relies on their defaults."""

THINKING_PARAMETER = re.compile(r"reason|think|effort", re.IGNORECASE)
"""Matches the name of a parameter that sets how much a model thinks."""
DEVICE_PATTERN = r"^(cpu|mps|cuda|cuda:\d+(, ?cuda:\d+)*)$"
Endpoint = Annotated[str, AfterValidator(check_endpoint)]
Variable = Annotated[str, AfterValidator(check_variable_name), Field(json_schema_extra={"pattern": VARIABLE_NAME})]
Count = Annotated[int, Field(ge=1)]
Dollars = Annotated[float, Field(ge=0)]


class ModelSettings(StrictSettings):
    """The settings that apply to one model only."""

    id: str | None = None
    """The model's litellm id. Give it if the model's name in the study is only a label."""
    api_base: Endpoint | None = None
    """The address of this model's endpoint."""
    api_key_env: Variable | None = None
    """The name of the environment variable that holds this model's API key."""
    headers_env: dict[Annotated[str, Field(pattern=r"^[\w-]+$")], Variable] = {}
    """Extra HTTP headers, each with the name of the environment variable that holds its value."""
    parameters: dict[str, JsonValue] = {}
    """Extra parameters to pass to litellm, such as reasoning_effort."""
    input_usd_per_million: Dollars | None = None
    """The price of a million prompt tokens, in US dollars."""
    output_usd_per_million: Dollars | None = None
    """The price of a million completion tokens, in US dollars."""
    max_tokens: Count | None = None
    """The token limit for a prior or a posterior.

    The default is 1,024, or 8,192 for a reasoning model and 256 for a local one.
    """
    sample_max_tokens: Count | None = None
    """The token limit for a sampled solution.

    The default is 2,048, or 8,192 for a reasoning model and 192 for a local one.
    """
    top_logprobs: Count = 20
    """How many of the most probable tokens to ask for, under the elicitation logprobs."""
    structured_output: bool | None = None
    """Whether to send a JSON schema when asking for stated probabilities.

    By default, one is sent if litellm knows that the model accepts it.
    """
    batch_samples: bool = True
    """Whether to ask for all of a problem's samples in one request, if the provider allows that."""
    concurrency: Count | None = None
    """The most requests that this model may be working on at once. It replaces the study's setting."""
    requests_per_minute: Count | None = None
    """The most requests to send to this model in a minute. It replaces the study's setting."""
    dtype: Literal["bfloat16", "float16", "float32"] | None = None
    """The number format in which a local/ or vllm/ model runs.

    The default is bfloat16 if the hardware supports it, and otherwise float32.
    """
    device: Annotated[str, Field(pattern=DEVICE_PATTERN)] | None = None
    """Where a local/ or vllm/ model runs: cpu, mps, cuda, or a list of GPUs such as cuda:0,cuda:2.

    By default, a local/ model uses every GPU.
    """
    vllm_arguments: list[str] = Field(default=[])
    """Extra arguments for the server of a vllm/ model, such as --max-model-len=8192."""
    training_step: Annotated[int, Field(ge=0)] | None = None
    """How many steps of training a checkpoint has had. This only labels its results."""

    @field_validator("parameters")
    @classmethod
    def _check_parameters(cls, parameters: dict[str, JsonValue]) -> dict[str, JsonValue]:
        reserved = RESERVED_PARAMETERS & set(parameters)
        if reserved:
            raise ValueError(
                f"alphalaw sets '{min(reserved)}' itself. Remove it, and use the study's own setting if there is one."
            )
        return check_no_secrets(parameters)

    @model_validator(mode="after")
    def _check_prices(self) -> Self:
        if (self.input_usd_per_million is None) != (self.output_usd_per_million is None):
            raise ValueError("give input_usd_per_million and output_usd_per_million together.")
        return self
