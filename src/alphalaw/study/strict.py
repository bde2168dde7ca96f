"""The base of every settings model: a key that it does not know is refused, with the nearest one."""

from collections.abc import Iterable
from difflib import get_close_matches
from typing import Any, Self

from pydantic import BaseModel, ConfigDict, ValidationError, model_validator

from alphalaw.errors import InputError


def unknown(kind: str, name: object, valid: Iterable[str]) -> str:
    """Say that a name is unknown, and what was probably meant."""
    choices = list(valid)
    nearest = get_close_matches(str(name).lower(), choices, n=1, cutoff=0.5)
    hint = f"did you mean '{nearest[0]}'?" if nearest else f"choose from {', '.join(choices)}"
    return f"unknown {kind} '{name}'; {hint}"


class Strict(BaseModel):
    model_config = ConfigDict(
        extra="forbid",
        use_attribute_docstrings=True,
        allow_inf_nan=False,
        protected_namespaces=(),
        hide_input_in_errors=True,
    )

    @model_validator(mode="before")
    @classmethod
    def _known_keys(cls, data: Any) -> Any:
        for key in data if isinstance(data, dict) else ():
            if key not in cls.model_fields:
                raise ValueError(unknown("key", key, cls.model_fields))
        return data

    @classmethod
    def checked(cls, settings: dict[str, Any], where: str = "") -> Self:
        """Validate, explaining the first error in one line."""
        try:
            return cls.model_validate(settings)
        except ValidationError as error:
            first = error.errors()[0]
            place = "".join(f"{part}: " for part in first["loc"] if isinstance(part, str))
            raise InputError(where + place + first["msg"].removeprefix("Value error, ")) from None
