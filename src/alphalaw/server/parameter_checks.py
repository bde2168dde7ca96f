"""Finding secrets and mistakes in a flow's parameters, for `submissions`.

Prefect's own messages quote the value that they refuse, which may be a pasted API key. Ours never repeat a value.
"""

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

Location = tuple[str | int, ...]
"""The keys and list positions that lead to a value."""
VariableRule = Literal["any", "plausible", "set"]
"""What is asked of an environment variable's name: nothing, that it is unlike an API key, or that it is set."""

RANDOM_CHARACTERS = re.compile(
    r"""
    (?= [a-z]* \d+ [a-z]+ \d ) [a-z\d]{9,}  # Digits in two places, as in AKIAZK3Q9 but not in GPT4OMINI_KEY
    | [a-z\d]{20,}                          # Any 20 letters and digits in a row
    """,
    re.IGNORECASE | re.VERBOSE,
)
TYPE_NAMES = {
    "array": "a list",
    "boolean": "true or false",
    "integer": "a whole number",
    "number": "a number",
    "object": "a JSON object",
    "string": "text",
}
LIMIT_MESSAGES = {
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
    """A value that must not be stored. As text, it reads like "study: limit: must be at least 1"."""

    location: Location
    """Where the value is."""
    reason: str
    """What is wrong with it."""

    def __str__(self) -> str:
        path = [_describe_location_step(step) for step in self.location]
        return redact(": ".join([*path, self.reason]))


class _InvalidJsonError(Exception):
    def __init__(self, mistake: Mistake) -> None:
        self.mistake = mistake


def find_mistake(parameters: Any, schema: dict[str, Any] | None, *, variable_rule: VariableRule) -> Mistake | None:
    """Return the first reason to refuse these parameters, or None.

    Args:
        parameters: As a form or a script sent them. They may be only some of the flow's, as a schedule's are.
        schema: The flow's JSON schema. Without one, only secrets are looked for.
        variable_rule: What is asked of the environment variables that the parameters name.
    """
    try:
        values = _unwrap_inputs(parameters, ())
    except _InvalidJsonError as error:
        return error.mistake

    secret = next(_find_secrets(values, (), variable_rule), None)
    if secret:
        return secret
    if not schema or values is None:
        return None
    # An API key could hide under a setting that does not exist, so the schema holds even where enforcement is off.
    errors = validate(values, schema, ignore_required=True)
    return _explain_schema_error(errors[0]) if errors else None


def _unwrap_inputs(value: Any, location: Location) -> Any:
    """Return the plain values that a form's inputs stand for. Those that are unset or not yet known are left out."""
    if isinstance(value, dict) and "__prefect_kind" in value:
        value = _read_input(value, location)

    if isinstance(value, list):
        items = [_unwrap_inputs(item, (*location, index)) for index, item in enumerate(value)]
        known_items = [item for item in items if item is not None]
        # A list of nothing but unknown items is itself unknown, and not empty.
        return None if items and not known_items else known_items
    if isinstance(value, dict):
        settings = {name: _unwrap_inputs(setting, (*location, name)) for name, setting in value.items()}
        return {name: setting for name, setting in settings.items() if setting is not None}
    return value


def _read_input(wrapper: dict[str, Any], location: Location) -> Any:
    """Return the value inside one of the UI's wrappers, such as {"__prefect_kind": "json", "value": "[1]"}."""
    kind = wrapper["__prefect_kind"]
    if kind == "jinja":
        template = wrapper.get("template")
        is_plain_text = isinstance(template, str) and "{" not in template
        return template if is_plain_text else None

    content = wrapper.get("value")
    if kind != "json" or not isinstance(content, str):
        return content
    try:
        return json.loads(content)
    except json.JSONDecodeError as error:
        reason = f"is not valid JSON at line {error.lineno}, column {error.colno}: {error.msg}"
        raise _InvalidJsonError(Mistake(location, reason)) from None


def _find_secrets(value: Any, location: Location, variable_rule: VariableRule) -> Iterator[Mistake]:
    if isinstance(value, list):
        for index, item in enumerate(value):
            yield from _find_secrets(item, (*location, index), variable_rule)
    elif isinstance(value, dict):
        for name, setting in value.items():
            reason = (
                describe_secret(name, setting)
                or _describe_secret_header(name, setting)
                or _describe_bad_variable(name, setting, variable_rule)
            )
            if reason:
                yield Mistake((*location, name), reason)
            yield from _find_secrets(setting, (*location, name), variable_rule)


def _describe_secret_header(name: str, value: Any) -> str | None:
    """Say why a header is refused. This holds at any depth, since litellm also takes headers inside parameters."""
    if name not in HEADER_PARAMETERS:
        return None
    try:
        check_no_secrets({name: value})
    except ValueError as error:
        return str(error)
    return None


def _describe_bad_variable(setting: str, value: Any, rule: VariableRule) -> str | None:
    """Say why a setting that should name environment variables is refused."""
    if setting == "api_key_env":
        names = [value]
    elif setting == "headers_env" and isinstance(value, dict):
        names = list(value.values())
    else:
        return None

    for name in names:
        if not isinstance(name, str):
            return "must name the environment variable that holds the API key, never the key itself"
        if rule == "any" or name in os.environ:
            continue
        # An API key in capitals has the form of a variable's name.
        if _may_be_secret(name):
            return "looks like an API key. Name the environment variable that holds it, never the key itself"
        if rule == "set":
            return "must name a variable that was set when `alphalaw serve` started"
    return None


def _explain_schema_error(error: ValidationError) -> Mistake:
    """Say what the schema asks for.

    A schema may offer alternatives, such as a number or a list. A list is then judged by the rule for lists.
    """
    # `context` holds the errors of the alternatives, and `schema_path[0]` says which alternative each belongs to.
    while error.context:
        type_errors = list(filter(_is_wrong_type, error.context))
        other_types = {type_error.schema_path[0] for type_error in type_errors}
        errors_of_own_type = [inner for inner in error.context if inner.schema_path[0] not in other_types]
        if not errors_of_own_type:
            reason = _describe_types(type_error.validator_value for type_error in type_errors)
            return Mistake(tuple(error.absolute_path), reason)
        error = errors_of_own_type[0]

    requirement: Any = error.validator_value
    if error.validator == "type":
        reason = _describe_types([requirement])
    elif error.validator == "enum":
        reason = f"must be one of {', '.join(map(str, requirement))}"
    elif error.validator == "additionalProperties":
        reason = _describe_unknown_key(error)
    else:
        reason = LIMIT_MESSAGES.get(str(error.validator), "does not have the expected form").format(requirement)
    return Mistake(tuple(error.absolute_path), reason)


def _is_wrong_type(error: ValidationError) -> bool:
    """Return whether the value itself has the wrong type, and not something inside it."""
    return error.validator == "type" and not error.path


def _describe_types(types: Iterable[Any]) -> str:
    names = dict.fromkeys(TYPE_NAMES[name] for name in map(str, types) if name in TYPE_NAMES)
    return f"must be {' or '.join(names)}"


def _describe_unknown_key(error: ValidationError) -> str:
    schema: Any = error.schema
    settings: Any = error.instance
    known_keys = schema.get("properties", {})
    unknown_key = next(name for name in settings if name not in known_keys)
    if not known_keys or _may_be_secret(unknown_key):
        return "has a key that is not allowed there"
    return describe_unknown("key", unknown_key, known_keys)


def _describe_location_step(step: str | int) -> str:
    if isinstance(step, int):
        return f"item {step + 1}"
    return "..." if _may_be_secret(step) else step


def _may_be_secret(name: str) -> bool:
    return name.startswith("sk-") or bool(RANDOM_CHARACTERS.search(name)) or current_redactor().finds_secret(name)
