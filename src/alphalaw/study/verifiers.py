"""How a condition says who verifies: the answer key, a function, a model or a column of the problem file.

These are only the settings. `protocol.verifiers` has the code that gives each kind's verdicts.
"""

from collections.abc import Callable
from typing import Annotated, Any, Literal, get_args

from pydantic import BeforeValidator, Field, WithJsonSchema, field_serializer, field_validator

from alphalaw.errors import describe_unknown
from alphalaw.study.strict import StrictSettings

KeyVerifier = Literal["right", "fallible", "wrong", "opposing", "silent"]
"""The built-in verifiers, which need only the answer key.

`right` always endorses the correct candidate, `fallible` does so as often as its reliability says, and `wrong` never
does. `opposing` always disagrees with the model, and `silent` gives no verdict.
"""


class FunctionVerifier(StrictSettings):
    """A Python function of yours that gives the verdict."""

    function: Annotated[str | Callable[..., Any], WithJsonSchema({"type": "string"})]
    """The function, as file.py:name or package.module:name. In Python, you may also pass the function itself."""
    timeout_s: Annotated[float, Field(gt=0)] = 120
    """How many seconds one verdict may take before its problem fails."""
    concurrency: Annotated[int, Field(ge=1, le=1024)] = 1
    """How many verdicts may be under way at once. Raise it only if the function is safe to run in parallel."""

    @field_validator("function")
    @classmethod
    def _check_reference(cls, function: str | Callable[..., Any]) -> str | Callable[..., Any]:
        if isinstance(function, str):
            location, _, name = function.rpartition(":")
            if not location or not name:
                raise ValueError("the function must be file.py:name or package.module:name.")
        return function

    @field_serializer("function", when_used="json")
    def _serialise_function(self, _: object) -> str:
        return self.reference

    @property
    def reference(self) -> str:
        """The function as text: file.py:name or package.module:name."""
        if isinstance(self.function, str):
            return self.function
        # A callable object has no name of its own, so it goes by its class's.
        named = self.function if hasattr(self.function, "__name__") else type(self.function)
        return f"{named.__module__}:{named.__name__}"

    @property
    def name(self) -> str:
        """The function's name, without its file or module."""
        return self.reference.rpartition(":")[2]


class ModelVerifier(StrictSettings):
    """A model that gives the verdict. Its calls are recorded in the ledger and count against the budget."""

    model: Annotated[str, Field(min_length=1)]
    """The judging model, given as under models. It can have its own entry in model_settings."""
    gives: Literal["candidate", "pass_fail"] = "candidate"
    """Whether the judge names the correct candidate (candidate), or passes or fails the answer (pass_fail)."""
    prompt: str = "{question}\n\n{options}\n\nAnother solver answered {own_letter}. Check that answer for yourself."
    """What the judge is shown.

    It may use {question}, {options}, {own_letter}, {own_text} and the problem file's columns.
    """


class ColumnVerifier(StrictSettings):
    """A column of the problem file that says which candidate is endorsed."""

    column: Annotated[str, Field(min_length=1)]
    """The column's name. It holds the candidate's text, or its letter in the file's order of options."""


VERIFIER_KINDS: dict[str, type[StrictSettings]] = {
    "function": FunctionVerifier,
    "model": ModelVerifier,
    "column": ColumnVerifier,
}
"""The other kinds of verifier, each by the key that marks it in a study file."""


def _parse_verifier(value: Any) -> Any:
    """Parse a `verifier` setting as the one kind that it is meant to be.

    Left to itself, pydantic would try every kind, and report why each of them failed.
    """
    if isinstance(value, str) and value not in get_args(KeyVerifier):
        raise ValueError(describe_unknown("verifier", value, get_args(KeyVerifier)))
    if isinstance(value, dict):
        kinds = [kind for key, kind in VERIFIER_KINDS.items() if key in value]
        if len(kinds) != 1:
            raise ValueError(f"a verifier needs exactly one of the keys {', '.join(VERIFIER_KINDS)}.")
        return kinds[0].parse_nested(value)
    return FunctionVerifier(function=value) if callable(value) else value


VerifierSettings = KeyVerifier | FunctionVerifier | ModelVerifier | ColumnVerifier
OptionalVerifier = Annotated[VerifierSettings | None, BeforeValidator(_parse_verifier)]
