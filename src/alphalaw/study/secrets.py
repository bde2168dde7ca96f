"""Keeping keys out of a study's settings, which are stored and shown."""

import re
from collections.abc import Iterator
from typing import Any
from urllib.parse import urlsplit

from pydantic import JsonValue

VARIABLE_NAME = "^[A-Z_][A-Z0-9_]*$"
HEADER_PARAMETERS = ("extra_headers", "headers", "default_headers")
PUBLIC_HEADERS = ("anthropic-beta", "anthropic-version", "openai-beta", "http-referer", "x-title")
"""These never hold a key. Any other header may, whatever its name."""
SECRET_NAME = re.compile(r"api[-_]?key|secret|password|authorization|credentials|(^|[-_])token$", re.IGNORECASE)


def checked_endpoint(url: str) -> str:
    parts = urlsplit(url)
    if parts.scheme not in ("http", "https") or not parts.hostname:
        raise ValueError("must be an http:// or https:// address")
    if parts.username or parts.password or parts.query:
        raise ValueError("must hold no user, password or query; name the key's variable in api_key_env")
    return url.rstrip("/")


def checked_variable(name: str) -> str:
    if not re.fullmatch(VARIABLE_NAME, name):
        raise ValueError("must be the name of an environment variable, in capitals, never the key itself")
    return name


def _keys(value: JsonValue) -> Iterator[str]:
    for key, inner in value.items() if isinstance(value, dict) else ():
        yield key
        yield from _keys(inner)


def without_secrets(parameters: dict[str, JsonValue]) -> dict[str, JsonValue]:
    for headers in (parameters[name] for name in HEADER_PARAMETERS if name in parameters):
        if not isinstance(headers, dict) or any(name.lower() not in PUBLIC_HEADERS for name in headers):
            raise ValueError(
                "a header's value looks like a secret, and would be stored; put it in an environment "
                "variable, and name that under the model's headers_env, such as {Helicone-Auth: HELICONE_AUTH}"
            )
    if secret := next(filter(SECRET_NAME.search, _keys(parameters)), None):
        raise ValueError(f"'{secret}' looks like a secret; keys come from the environment, see api_key_env")
    return parameters


def secret_in(setting: str, value: Any) -> str | None:
    """Why a setting's value may be a secret, and so must not be stored. The reason never quotes it."""
    try:
        if setting == "api_key_env" and isinstance(value, str):
            checked_variable(value)
        elif setting == "api_base" and isinstance(value, str):
            checked_endpoint(value)
        elif setting == "model_settings" and isinstance(value, dict):
            for own in (own for own in value.values() if isinstance(own, dict)):
                without_secrets({key: inner for key, inner in own.items() if not key.endswith("_env")})
                if isinstance(parameters := own.get("parameters"), dict):
                    without_secrets(parameters)
        elif setting == "headers_env":
            for variable in value.values() if isinstance(value, dict) else filter(None, [value]):
                checked_variable(str(variable))
    except ValueError as error:
        return str(error)
    return None
