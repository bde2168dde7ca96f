"""Types and parsers that the flags of several commands share."""

from collections.abc import Sequence
from typing import Annotated, Any

from cyclopts import Parameter, Token

from alphalaw.errors import InputError


def _parse_integer(_type: Any, tokens: Sequence[Token]) -> int:
    return int(tokens[-1].value)


WorkspaceFlag = Annotated[
    str | None,
    Parameter(help="The workspace's folder. By default it is $ALPHALAW_WORKSPACE, or else ./alphalaw-workspace."),
]
IntegerFlag = Annotated[int | None, Parameter(converter=_parse_integer)]
"""A flag that refuses a fraction. cyclopts' own `int` would round it."""


def parse_pairs(flag: str, expected_form: str, values: Sequence[str] | None) -> dict[str, str]:
    """Return the values of a repeated NAME=VALUE flag as a dictionary.

    Args:
        flag: The flag's name, for the error message.
        expected_form: How a value should look, for the error message.
        values: What the user gave, if anything.

    Raises:
        InputError: If a value has no equals sign.
    """
    pairs = {}
    for text in values or ():
        name, equals_sign, value = text.partition("=")
        if not equals_sign:
            raise wrong_form_error(flag, expected_form, text)
        pairs[name] = value
    return pairs


def wrong_form_error(flag: str, expected_form: str, text: str) -> InputError:
    """Return the error for a flag whose value does not have the expected form."""
    return InputError(f"{flag} takes {expected_form}, not '{text}'.")


def without_unset(**flags: Any) -> dict[str, Any]:
    """Return only the flags that the user gave."""
    return {name: value for name, value in flags.items() if value is not None}
