"""The base class of every settings class, which refuses an unknown key and suggests the nearest known one.

The docstring under each setting of such a class is shown to users, in Prefect's run form and in docs/studies.md.
"""

from typing import Any, Self

from pydantic import BaseModel, ConfigDict, ValidationError, model_validator

from alphalaw.errors import InputError, describe_unknown


class StrictSettings(BaseModel):
    """A pydantic model that takes no unknown key, no infinity and no NaN."""

    model_config = ConfigDict(
        extra="forbid",
        use_attribute_docstrings=True,
        allow_inf_nan=False,
        # pydantic reserves names that start with model_, and a study has `model_settings`.
        protected_namespaces=(),
        # A refused value may be an API key.
        hide_input_in_errors=True,
    )

    @model_validator(mode="before")
    @classmethod
    def _check_keys_are_known(cls, settings: Any) -> Any:
        if isinstance(settings, dict):
            for key in settings:
                if key not in cls.model_fields:
                    raise ValueError(describe_unknown("key", key, cls.model_fields))
        return settings

    @classmethod
    def parse(cls, settings: dict[str, Any], where: str = "") -> Self:
        """Build an instance from a dict of settings.

        Args:
            settings: The values, by the names of the settings.
            where: The text that an error begins with, such as "study.yaml: ".

        Raises:
            InputError: With one line that names the first bad setting, and says what is wrong with it.
        """
        try:
            return cls.model_validate(settings)
        except ValidationError as error:
            first_error = error.errors()[0]
            path = "".join(f"{part}: " for part in first_error["loc"] if isinstance(part, str))
            raise InputError(where + path + first_error["msg"].removeprefix("Value error, ")) from None

    @classmethod
    def parse_nested(cls, settings: dict[str, Any], where: str = "") -> Self:
        """Parse as `parse` does, but raise the ValueError that pydantic expects from another class's validator."""
        try:
            return cls.parse(settings, where)
        except InputError as error:
            raise ValueError(str(error)) from None
