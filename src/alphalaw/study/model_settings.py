"""The settings of one model, which a study gives under `model_settings`.

`Study.settings_of` fills in what they leave out, and `models.route` decides from them how the model is called.
"""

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

Endpoint = Annotated[str, AfterValidator(check_endpoint)]
Variable = Annotated[str, AfterValidator(check_variable_name), Field(json_schema_extra={"pattern": VARIABLE_NAME})]
Count = Annotated[int, Field(ge=1)]
Dollars = Annotated[float, Field(ge=0)]


class ModelSettings(StrictSettings):
    """What is particular to one model."""

    id: str | None = None
    """The litellm id, where the model's name in the study is only a label."""
    api_base: Endpoint | None = None
    """This model's endpoint."""
    api_key_env: Variable | None = None
    """The environment variable that holds its key."""
    headers_env: dict[Annotated[str, Field(pattern=r"^[\w-]+$")], Variable] = {}
    """Further HTTP headers, each with the environment variable that holds its value."""
    parameters: dict[str, JsonValue] = {}
    """Further parameters for litellm, such as reasoning_effort."""
    input_usd_per_million: Dollars | None = None
    """The price of a million prompt tokens."""
    output_usd_per_million: Dollars | None = None
    """The price of a million completion tokens."""
    max_tokens: Count | None = None
    """The cap on a prior or posterior: by default 1,024, or 8,192 for a reasoning model and 256 for a local one."""
    sample_max_tokens: Count | None = None
    """The cap on a sampled solution: by default 2,048, or 8,192 for a reasoning model and 192 for a local one."""
    top_logprobs: Count = 20
    """How many alternatives to ask for under logprobs."""
    structured_output: bool | None = None
    """Send a JSON schema with stated requests; by default, where litellm knows that the model takes one."""
    batch_samples: bool = True
    """Ask for a problem's samples in one request (n) where the route allows it."""
    concurrency: Count | None = None
    """Replaces the study's, for this model."""
    requests_per_minute: Count | None = None
    """Replaces the study's, for this model."""
    dtype: Literal["bfloat16", "float16", "float32"] | None = None
    """For a local model: by default bfloat16 where the hardware has it, else float32."""

    @field_validator("parameters")
    @classmethod
    def _check_parameters(cls, parameters: dict[str, JsonValue]) -> dict[str, JsonValue]:
        reserved = RESERVED_PARAMETERS & set(parameters)
        if reserved:
            raise ValueError(f"alphalaw sets '{min(reserved)}' itself; use the study's own setting where there is one")
        return check_no_secrets(parameters)

    @model_validator(mode="after")
    def _check_prices(self) -> Self:
        if (self.input_usd_per_million is None) != (self.output_usd_per_million is None):
            raise ValueError("give input_usd_per_million and output_usd_per_million together")
        return self
