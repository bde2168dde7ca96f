"""Which key goes to which endpoint, and keeping keys out of all that is stored or shown."""

import json
import os
import re
from collections.abc import Iterable
from typing import Any

from alphalaw.errors import InputError
from alphalaw.models.client import client
from alphalaw.protocol.replies import Json
from alphalaw.study.settings import ModelSettings

NO_KEY = "no-key"
"""Sent to a custom endpoint, where litellm would otherwise send the provider's real key."""
MIN_SECRET = 8
ORDINARY = re.compile(r"[\d.]+|[A-Za-z]{,20}")
"""A key that is a number or a word, as a stand-in for a local server often is. A model may write the same."""


def key_for(model: str, settings: ModelSettings) -> str | None:
    """The key to pass; None leaves litellm to read the provider's own variable. Refuses a missing key or header."""
    for name in _key_variables():
        # A trailing newline ends up in error messages, key and all.
        os.environ[name] = os.environ[name].strip()
        if not os.environ[name]:
            del os.environ[name]
    headers_for(model, settings)
    if settings.api_key_env:
        if not (key := os.environ.get(settings.api_key_env, "").strip()):
            raise InputError(f"{model} needs a key: set {settings.api_key_env} in the environment")
        return key
    if settings.api_base:
        return NO_KEY
    found = client().validate_environment(settings.id)
    missing = [name for name in found["missing_keys"] if name.endswith("_KEY") and not name.startswith("AWS")]
    if missing and not found["keys_in_environment"]:
        raise InputError(f"{model} needs a key: set {' or '.join(missing)} in the environment")
    return None


def headers_for(model: str, settings: ModelSettings) -> dict[str, str]:
    """The headers whose values come from the environment."""
    headers = {}
    for header, variable in settings.headers_env.items():
        if not (value := os.environ.get(variable, "").strip()):
            raise InputError(f"{model} needs a value for its header {header}: set {variable} in the environment")
        if not (value.isascii() and value.isprintable()):
            raise InputError(f"{variable} cannot be sent as the header {header}: it must be one line of ASCII")
        headers[header] = value
    return headers


def _key_variables() -> list[str]:
    return [name for name in os.environ if name.endswith(("_API_KEY", "_AUTH_TOKEN", "_ACCESS_KEY"))]


def secrets(*given: str | None) -> list[str]:
    """These keys and header values, and every key in the environment."""
    # A server may echo a header's token without the scheme before it, such as Bearer.
    values = {part for value in filter(None, given) for part in (value, value.rpartition(" ")[2])}
    values |= {os.environ[name].strip() for name in _key_variables()}
    return sorted((value for value in values if len(value) >= MIN_SECRET), key=len, reverse=True)


def redacted(text: str, hidden: Iterable[str]) -> str:
    for secret in hidden:
        text = text.replace(secret, "[key]")
    return text


def redacted_reply(reply: Json, hidden: list[str]) -> str:
    """A reply as JSON without the keys that a server echoed. Its numbers and the model's words stay as they came."""
    text = json.dumps(reply, default=str)
    if not any(json.dumps(secret)[1:-1] in text for secret in hidden):
        return text
    unmistakable = [secret for secret in hidden if not ORDINARY.fullmatch(secret)]
    parts = json.loads(text).items()
    return json.dumps({name: _within(part, unmistakable if name == "choices" else hidden) for name, part in parts})


def _within(value: Any, hidden: list[str]) -> Any:
    if isinstance(value, dict):
        return {name: _within(inner, hidden) for name, inner in value.items()}
    if isinstance(value, list):
        return [_within(inner, hidden) for inner in value]
    return redacted(value, hidden) if isinstance(value, str) else value
