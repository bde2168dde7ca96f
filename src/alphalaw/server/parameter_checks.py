"""Checking a flow's parameters before Prefect stores them. Unlike Prefect's own messages, these never quote a value."""

import json
import os
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Any, Literal

from jsonschema import ValidationError
from prefect.utilities.schema_tools import validate

from alphalaw.errors import describe_unknown
from alphalaw.redaction import current_redactor, redact
from alphalaw.study.secrets import HEADER_PARAMETERS, check_no_secrets, describe_secret

Place = tuple[str | int, ...]
"""The keys and list positions that lead to a value."""
# Matches "AKIAZK3Q9", with digits in two places, and any 20 letters and digits in a row; but not "GPT4OMINI_KEY".
RANDOM_RUN = re.compile(r"(?=[a-z]*\d+[a-z]+\d)[a-z\d]{9,}|[a-z\d]{20,}", re.IGNORECASE)
VariableRule = Literal["any", "plausible", "set"]
"""What is asked of an environment variable's name: nothing, that it does not read like a key, or that it is set."""
TYPE_NAMES = {
    "array": "a list",
    "boolean": "true or false",
    "integer": "a whole number",
    "number": "a number",
    "object": "a JSON object",
    "string": "text",
}
LIMIT_WORDS = {
    "minimum": "must be at least {}",
    "maximum": "must be at most {}",
    "exclusiveMinimum": "must be above {}",
    "exclusiveMaximum": "must be below {}",
    "minItems": "must list at least {}",
    "minLength": "must not be empty",
    "maxLength": "must have at most {} characters",
}


@dataclass(frozen=True)
class Mistake:
    """A value that must not be stored, and why."""

    place: Place
    reason: str

    def __str__(self) -> str:
        return redact("".join(f"{_describe_step(step)}: " for step in self.place) + self.reason)


class InvalidJsonError(Exception):
    def __init__(self, mistake: Mistake) -> None:
        self.mistake = mistake


def find_mistake(parameters: Any, schema: dict[str, Any] | None, *, variables: VariableRule) -> Mistake | None:
    """Return the first reason to refuse these parameters, or None.

    Args:
        parameters: As a form or a script sent them. They may be only some of the flow's, as a schedule's are.
        schema: The flow's JSON schema. Without one, only secrets are looked for.
        variables: What is asked of the environment variables that they name.
    """
    try:
        values = _unwrap(parameters, ())
    except InvalidJsonError as error:
        return error.mistake
    secret = next(_find_secrets(values, (), variables), None)
    if secret or not schema or values is None:
        return secret
    # A key may stand in any setting that does not exist, so the schema holds even where its enforcement is off.
    errors = validate(values, schema, ignore_required=True)
    return _explain(errors[0]) if errors else None


def _unwrap(value: Any, place: Place) -> Any:
    """Return the plain values that a form's inputs stand for. Those that are unset or not yet known are left out."""
    if isinstance(value, dict) and "__prefect_kind" in value:
        value = _content_of_input(value, place)
    if isinstance(value, list):
        items = [_unwrap(item, (*place, index)) for index, item in enumerate(value)]
        return [item for item in items if item is not None] or (None if items else [])
    if isinstance(value, dict):
        settings = {name: _unwrap(inner, (*place, name)) for name, inner in value.items()}
        return {name: inner for name, inner in settings.items() if inner is not None}
    return value


def _content_of_input(wrapper: dict[str, Any], place: Place) -> Any:
    if wrapper["__prefect_kind"] == "jinja":
        template = wrapper.get("template")
        return template if isinstance(template, str) and "{" not in template else None
    content = wrapper.get("value")
    if wrapper["__prefect_kind"] != "json" or not isinstance(content, str):
        return content
    try:
        return json.loads(content)
    except json.JSONDecodeError as error:
        reason = f"is not valid JSON at line {error.lineno}, column {error.colno}: {error.msg}"
        raise InvalidJsonError(Mistake(place, reason)) from None


def _find_secrets(value: Any, place: Place, variables: VariableRule) -> Iterator[Mistake]:
    if isinstance(value, list):
        for index, item in enumerate(value):
            yield from _find_secrets(item, (*place, index), variables)
    if not isinstance(value, dict):
        return
    for name, inner in value.items():
        reason = describe_secret(name, inner) or _secret_header(name, inner) or _bad_variable(name, inner, variables)
        if reason:
            yield Mistake((*place, name), reason)
        yield from _find_secrets(inner, (*place, name), variables)


def _secret_header(name: str, value: Any) -> str | None:
    """Headers are refused at any depth, since litellm also takes them inside other parameters."""
    try:
        if name in HEADER_PARAMETERS:
            check_no_secrets({name: value})
    except ValueError as error:
        return str(error)
    return None


def _bad_variable(setting: str, value: Any, rule: VariableRule) -> str | None:
    """A key in capitals has the form of a variable's name, so a name that is not set must also read like one."""
    if setting == "api_key_env":
        names = [value]
    elif setting == "headers_env" and isinstance(value, dict):
        names = list(value.values())
    else:
        return None
    for name in names:
        if not isinstance(name, str):
            return "must be the name of an environment variable, never the key itself"
        if rule == "any" or name in os.environ:
            continue
        if _may_be_secret(name):
            return "looks like a key. Give the name of the environment variable that holds it, never the key itself"
        if rule == "set":
            return "must name a variable that was set when `alphalaw serve` started"
    return None


def _explain(error: ValidationError) -> Mistake:
    """Say what the schema asks for. Among alternatives, the one of the value's own type is taken to be meant."""
    while error.context:
        wrong_types = [inner for inner in error.context if inner.validator == "type" and not inner.path]
        ruled_out = {inner.schema_path[0] for inner in wrong_types}
        of_own_type = [inner for inner in error.context if inner.schema_path[0] not in ruled_out]
        if not of_own_type:
            return Mistake(tuple(error.absolute_path), _must_be(inner.validator_value for inner in wrong_types))
        error = of_own_type[0]

    rule: Any = error.validator_value
    if error.validator == "type":
        reason = _must_be([rule])
    elif error.validator == "enum":
        reason = f"must be one of {', '.join(map(str, rule))}"
    elif error.validator == "additionalProperties":
        reason = _describe_unknown_key(error)
    else:
        reason = LIMIT_WORDS.get(str(error.validator), "does not have the expected form").format(rule)
    return Mistake(tuple(error.absolute_path), reason)


def _must_be(types: Iterable[Any]) -> str:
    names = dict.fromkeys(TYPE_NAMES[name] for name in map(str, types) if name in TYPE_NAMES)
    return f"must be {' or '.join(names)}"


def _describe_unknown_key(error: ValidationError) -> str:
    schema: Any = error.schema
    given: Any = error.instance
    known = schema.get("properties", {})
    stray = next(name for name in given if name not in known)
    if not known or _may_be_secret(stray):
        return "has a key that is not allowed there"
    return describe_unknown("key", stray, known)


def _describe_step(step: str | int) -> str:
    if isinstance(step, int):
        return f"item {step + 1}"
    return "..." if _may_be_secret(step) else step


def _may_be_secret(name: str) -> bool:
    return name.startswith("sk-") or bool(RANDOM_RUN.search(name)) or current_redactor().finds_secret(name)
