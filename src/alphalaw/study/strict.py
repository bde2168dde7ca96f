"""The base of every settings model: a key that it does not know is refused, with the nearest one."""

from typing import Any, Self

from pydantic import BaseModel, ConfigDict, ValidationError, model_validator

from alphalaw.errors import InputError, describe_unknown


class StrictSettings(BaseModel):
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
                raise ValueError(describe_unknown("key", key, cls.model_fields))
        return data

    @classmethod
    def parse(cls, settings: dict[str, Any], where: str = "") -> Self:
        """Validate, explaining the first error in one line."""
        try:
            return cls.model_validate(settings)
        except ValidationError as error:
            first = error.errors()[0]
            place = "".join(f"{part}: " for part in first["loc"] if isinstance(part, str))
            raise InputError(where + place + first["msg"].removeprefix("Value error, ")) from None

    @classmethod
    def parse_nested(cls, settings: dict[str, Any], where: str = "") -> Self:
        """As `checked`, for use inside another model's validator."""
        try:
            return cls.parse(settings, where)
        except InputError as error:
            raise ValueError(str(error)) from None
