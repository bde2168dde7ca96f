"""Decides which API key and which secret headers go to which endpoint.

Secrets come only from the environment. A provider's own key goes only to that provider: a custom endpoint gets no key
unless the study names one. The run checks each model with `resolve_api_key` before it makes any call.
"""

import os
from importlib.util import find_spec

from alphalaw.errors import InputError
from alphalaw.models.transport.litellm_client import load_litellm
from alphalaw.protocol.replies import Json
from alphalaw.redaction import map_texts, treat_as_secret
from alphalaw.study.model_settings import ModelSettings
from alphalaw.study.secrets import FROM_ENVIRONMENT, PASS_THROUGH_PARAMETERS, environment_variables_in

NO_KEY = "no-key"
"""Sent to a custom endpoint, where litellm would otherwise send the provider's real key."""
AZURE_TOKENS = ("AZURE_AD_TOKEN", "AZURE_OPENAI_AD_TOKEN")
"""The variables that hold a token for Azure, which serves in place of a key."""
OTHER_KEY_VARIABLES = {
    "AZURE_API_KEY": ("AZURE_OPENAI_API_KEY", *AZURE_TOKENS),
    "COHERE_API_KEY": ("CO_API_KEY",),
    "GEMINI_API_KEY": ("PALM_API_KEY",),
    "HUGGINGFACE_API_KEY": ("HF_TOKEN",),
    "MISTRAL_API_KEY": ("MISTRAL_AZURE_API_KEY",),
    "OPENROUTER_API_KEY": ("OR_API_KEY",),
    "PERPLEXITYAI_API_KEY": ("PERPLEXITY_API_KEY",),
    "REPLICATE_API_KEY": ("REPLICATE_API_TOKEN",),
    "VERCEL_AI_GATEWAY_API_KEY": ("VERCEL_OIDC_TOKEN",),
}
"""For each variable that litellm's check of the environment looks for, the others that its calls also accept."""
AZURE_LOGINS = (
    ("AZURE_TENANT_ID", "AZURE_CLIENT_ID", "AZURE_CLIENT_SECRET"),
    ("AZURE_CLIENT_ID", "AZURE_USERNAME", "AZURE_PASSWORD"),
)
"""With any one of these sets of variables, litellm fetches a token from Microsoft Entra ID."""


def resolve_api_key(model: str, settings: ModelSettings) -> str | None:
    """Return the API key to give litellm, or None if litellm should read the provider's own variable.

    This also checks the model's other secrets, and registers them all for redaction.

    Raises:
        InputError: If the environment lacks the API key, a header's value or a parameter's value.
    """
    _strip_key_variables()
    # This is called only to refuse a header that has no value.
    headers_for(model, settings)
    for variable in environment_variables_in(settings.parameters):
        if not os.environ.get(variable, "").strip():
            raise InputError(f"{model} reads a parameter from the environment variable {variable}. Set it.")
    treat_as_secret(
        [settings.api_key_env or "", *settings.headers_env.values(), *environment_variables_in(settings.parameters)]
    )
    if settings.api_key_env:
        key = os.environ.get(settings.api_key_env, "").strip()
        if not key:
            raise InputError(f"{model} needs an API key. Set {settings.api_key_env} in the environment.")
        return key
    if settings.api_base:
        return NO_KEY
    _require_key(model, settings)
    return None


def _require_key(model: str, settings: ModelSettings) -> None:
    """Raise InputError unless the environment holds something that litellm can log in with."""
    check = load_litellm().validate_environment(settings.id)
    if check["keys_in_environment"]:
        return
    # Where one of a provider's settings is absent, litellm lists them all, even a key that is there.
    accepted = []
    for name in check["missing_keys"]:
        # AWS has many ways to log in without a variable, so we leave that to its SDK.
        if name.endswith("_KEY") and not name.startswith("AWS"):
            accepted += [name, *OTHER_KEY_VARIABLES.get(name, ())]
    if not accepted or any(map(os.environ.get, accepted)):
        return

    has_azure_login = any(all(map(os.environ.get, login)) for login in AZURE_LOGINS)
    if "AZURE_API_KEY" in accepted and (has_azure_login or load_litellm().enable_azure_ad_token_refresh):
        if not (find_spec("azure") and find_spec("azure.identity")):
            raise InputError(f"{model} needs another package to log in to Azure. Run `pip install azure-identity`.")
        return
    raise InputError(f"{model} needs an API key. Set {' or '.join(accepted)} in the environment.")


def login_arguments(settings: ModelSettings, key: str | None) -> Json:
    """Return litellm's arguments for the key that `resolve_api_key` gave.

    Azure expects a token in a different header from a key, and litellm reads a token only from its own argument.
    """
    if not str(settings.id).startswith("azure/"):
        return {"api_key": key}
    if settings.api_key_env in AZURE_TOKENS:
        return {"azure_ad_token": key}
    tokens = [os.environ[name] for name in AZURE_TOKENS if name in os.environ]
    has_key = key or "AZURE_API_KEY" in os.environ or "AZURE_OPENAI_API_KEY" in os.environ
    return {"azure_ad_token": tokens[0]} if tokens and not has_key else {"api_key": key}


def headers_for(model: str, settings: ModelSettings) -> dict[str, str]:
    """Return the model's headers whose values come from the environment.

    Raises:
        InputError: If a variable is not set, or its value cannot be sent as a header.
    """
    headers = {}
    for header, variable in settings.headers_env.items():
        value = os.environ.get(variable, "").strip()
        if not value:
            raise InputError(f"{model} needs a value for its header {header}. Set {variable} in the environment.")
        if not (value.isascii() and value.isprintable()):
            raise InputError(f"{variable} cannot be sent as the header {header}. It must be one line of ASCII text.")
        headers[header] = value
    return headers


def with_environment_values(parameters: Json) -> Json:
    """Return the parameters as they are sent: each "os.environ/NAME" is replaced by that variable's value."""

    def look_up(text: str) -> str:
        reference = FROM_ENVIRONMENT.fullmatch(text)
        return os.environ[reference["variable"]].strip() if reference else text

    return parameters | {
        name: map_texts(parameters[name], look_up) for name in PASS_THROUGH_PARAMETERS if name in parameters
    }


def _strip_key_variables() -> None:
    """Strip the whitespace from every API key in the environment, and remove those that are empty.

    A key with a trailing newline makes the HTTP client raise an error that quotes the whole key.
    """
    other_names = {"AZURE_CLIENT_SECRET", "AZURE_PASSWORD"}.union(*OTHER_KEY_VARIABLES.values())
    for name in list(os.environ):
        if name.endswith(("_API_KEY", "_AUTH_TOKEN", "_ACCESS_KEY")) or name in other_names:
            os.environ[name] = os.environ[name].strip()
            if not os.environ[name]:
                del os.environ[name]
