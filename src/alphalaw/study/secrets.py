"""Keeping API keys out of a study's settings, which are stored and shown.

The settings classes call the `check_` functions as validators. The server calls `describe_secret` on a run's parameters
before Prefect stores them. No message here quotes the value that it refuses.
"""

import re
from collections.abc import Iterator
from typing import Any
from urllib.parse import urlsplit

from pydantic import JsonValue

from alphalaw.redaction import SHORTEST_SECRET, current_redactor, looks_random

VARIABLE_NAME = "^[A-Z_][A-Z0-9_]*$"
HEADER_PARAMETERS = ("extra_headers", "headers", "default_headers")
"""The litellm parameters that hold HTTP headers."""
PUBLIC_HEADERS = ("anthropic-beta", "anthropic-version", "openai-beta", "http-referer", "x-title")
"""The headers that never hold a key. Any other header may, whatever its name."""
SECRET_NAME_ANYWHERE = re.compile(
    r"api[-_]?key|secret|password|authorization|credentials|(^|[-_])token$", re.IGNORECASE
)
"""A name that means a secret in any parameter."""
PASS_THROUGH_PARAMETERS = ("extra_query", "extra_body")
"""Parameters that go to the server as they are. A gateway may want its key in one, under any name."""
SECRET_NAME_IN_PASS_THROUGH = re.compile(
    r"""
    (
        (?<!cache)(?<!cache_)key    # key and subscription-key, but not prompt_cache_key
        | (?<!_)token               # accessToken, but not eos_token
        | jwt | bearer | auth | passwd | pwd | credential | signature
        | ^sig | ^code
    )$
    """,
    re.IGNORECASE | re.VERBOSE,
)
"""A name that means a secret inside one of the `PASS_THROUGH_PARAMETERS`."""
FROM_ENVIRONMENT = re.compile(r"os\.environ/(?P<variable>[A-Z_][A-Z0-9_]*)")
"""A value that is read from the environment as the request is sent. litellm's proxy writes it the same way."""


def check_endpoint(url: str) -> str:
    """Return an address without a closing slash, or raise ValueError if it is no web address or may hold a key."""
    parts = urlsplit(url)
    if parts.scheme not in ("http", "https") or not parts.hostname:
        raise ValueError("the endpoint must be an http:// or https:// address.")
    if parts.username or parts.password or parts.query:
        raise ValueError(
            "the address must hold no user, password or query. "
            "Put the API key in an environment variable, and name that in api_key_env."
        )
    if current_redactor().finds_secret(url):
        raise ValueError(
            "the address must hold no key. Put the API key in an environment variable, and name that in api_key_env."
        )
    return url.rstrip("/")


def check_variable_name(name: str) -> str:
    """Return the name of an environment variable, or raise ValueError if it looks like something else."""
    if not re.fullmatch(VARIABLE_NAME, name):
        raise ValueError(
            "the value must be the name of an environment variable, in capitals, and never the key itself."
        )
    return name


def _named_values(value: JsonValue, name: str) -> Iterator[tuple[str, JsonValue]]:
    """Yield the value and all that it holds at any depth, each with the name that it stands under.

    For {"a": [1]} under the name "p", these are ("p", {"a": [1]}), ("a", [1]) and ("a", 1).
    """
    yield name, value
    if isinstance(value, dict):
        for inner_name, inner in value.items():
            yield from _named_values(inner, str(inner_name))
    elif isinstance(value, list):
        for inner in value:
            yield from _named_values(inner, name)


def environment_variables_in(parameters: dict[str, JsonValue]) -> list[str]:
    """Return the environment variables that a model's parameters take their values from."""
    variables = []
    for parameter in PASS_THROUGH_PARAMETERS:
        for _, value in _named_values(parameters.get(parameter), parameter):
            reference = FROM_ENVIRONMENT.fullmatch(str(value))
            if reference:
                variables.append(reference["variable"])
    return variables


def _may_be_secret(parameter: str, name: str, value: JsonValue) -> bool:
    """Return whether a value, which stands under `name` somewhere in a parameter, should not be stored."""
    if parameter in PASS_THROUGH_PARAMETERS and FROM_ENVIRONMENT.fullmatch(str(value)):
        return False
    if SECRET_NAME_ANYWHERE.search(name):
        return True
    if not isinstance(value, str) or len(value) < SHORTEST_SECRET:
        return False
    if parameter in PASS_THROUGH_PARAMETERS and SECRET_NAME_IN_PASS_THROUGH.search(name):
        return True
    return current_redactor().finds_secret(value) or (parameter == "extra_query" and looks_random(value))


def check_no_secrets(parameters: dict[str, JsonValue]) -> dict[str, JsonValue]:
    """Return a model's parameters, or raise ValueError if one may hold a secret. The error never quotes it."""
    for header_parameter in HEADER_PARAMETERS:
        headers = parameters.get(header_parameter, {})
        if not isinstance(headers, dict) or any(name.lower() not in PUBLIC_HEADERS for name in headers):
            raise ValueError(
                "a header's value looks like a secret, and would be stored. Put it in an environment "
                "variable, and name that under the model's headers_env, such as {Helicone-Auth: HELICONE_AUTH}."
            )
    for parameter, setting in parameters.items():
        for name, value in _named_values(setting, parameter):
            if not _may_be_secret(parameter, name, value):
                continue
            if parameter in PASS_THROUGH_PARAMETERS:
                raise ValueError(
                    f"'{name}' under {parameter} looks like a secret, and would be stored. Put it in an environment "
                    "variable, and write os.environ/NAME in its place."
                )
            raise ValueError(
                f"'{name}' looks like a secret, and would be stored. "
                "Put it in an environment variable, and name that in api_key_env."
            )
    return parameters


def describe_secret(setting: str, value: Any) -> str | None:
    """Return why a setting's value may be a secret, or None if it is safe to store. The reason never quotes it.

    Args:
        setting: The name of a study's setting, or of a model's.
        value: Its value, which has not been validated and may have any type.
    """
    try:
        if setting == "api_key_env" and isinstance(value, str):
            check_variable_name(value)
        elif setting == "api_base" and isinstance(value, str):
            check_endpoint(value)
        elif setting == "model_settings" and isinstance(value, dict):
            for model_settings in value.values():
                _check_model_settings(model_settings)
        elif setting == "headers_env" and value:
            variables = value.values() if isinstance(value, dict) else [value]
            for variable in variables:
                check_variable_name(str(variable))
    except ValueError as error:
        return str(error)
    return None


def _check_model_settings(model_settings: Any) -> None:
    """Raise ValueError if one model's parameters, or any of its other settings, may hold a secret."""
    if not isinstance(model_settings, dict):
        return
    # Settings that end in _env name environment variables, and `describe_secret` is called on them separately.
    other_settings = {key: value for key, value in model_settings.items() if not key.endswith("_env")}
    if isinstance(other_settings.get("parameters"), dict):
        check_no_secrets(other_settings.pop("parameters"))
    check_no_secrets(other_settings)
