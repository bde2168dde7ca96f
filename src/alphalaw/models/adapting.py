"""Fitting our parameters to what a provider takes. Each change is said once."""

import logging
import re

from alphalaw.errors import InputError
from alphalaw.models.route import Route
from alphalaw.protocol.replies import Json

log = logging.getLogger("alphalaw")
FEW_LOGPROBS = 5
NAMED_IN_ERRORS = {
    "top_logprobs": r"top_logprobs|top logprobs|logprobs.{0,60}(at most|less than|greater than|max)",
    "temperature": r"temperature",
    "seed": r"\bseed\b",
    "response_format": r"response_format|json_schema|output_format|response_?(json_?)?schema|structured output",
}


class Adapter:
    def __init__(self, route: Route) -> None:
        self._route = route
        self._verdicts: dict[str, bool] = {}
        self._changes: dict[str, int | None] = {}
        """Learnt from the provider's errors: a parameter's new value, or None to leave it out."""
        self._said: set[str] = set()

    def say(self, notice: str) -> None:
        if notice not in self._said:
            self._said.add(notice)
            log.warning("%s: %s", self._route.model, notice)

    def require_logprobs(self) -> None:
        if not self._route.accepts(self._in_dialect({"logprobs": True, "top_logprobs": FEW_LOGPROBS})):
            raise InputError(f"{self._route.model} does not give logprobs; use --elicitation stated")

    def sent(self, asked: Json) -> Json:
        """The parameters for litellm."""
        route, parameters = self._route, {}
        for name, value in (asked | {name: new for name, new in self._changes.items() if name in asked}).items():
            if value is not None and (name.endswith("logprobs") or self._is_accepted(name, value)):
                parameters[name] = value
        if most := route.listed.get("max_output_tokens"):
            parameters["max_tokens"] = min(parameters["max_tokens"], most)
        extras = {"weights": route.weights} if route.weights else route.settings.parameters
        return self._in_dialect(parameters) | extras

    def _is_accepted(self, name: str, value: object) -> bool:
        key = f"{name} {value}" if name == "temperature" else name
        if key not in self._verdicts:
            self._verdicts[key] = name == "max_tokens" or self._route.accepts({name: value})
            if not self._verdicts[key]:
                self.say(f"does not take {key}, so it is left out")
        return self._verdicts[key]

    def _in_dialect(self, parameters: Json) -> Json:
        if "top_logprobs" not in parameters:
            return parameters
        if self._route.provider == "together_ai":
            rest = {name: value for name, value in parameters.items() if name != "top_logprobs"}
            return rest | {"logprobs": parameters["top_logprobs"]}
        is_gemini = self._route.provider in ("gemini", "vertex_ai")
        return parameters | {"allowed_openai_params": ["top_logprobs"]} if is_gemini else parameters

    def adapt(self, asked: Json, sent: Json, complaint: str) -> bool:
        """Learn from a rejected request. True if it would now be sent differently."""
        if self.sent(asked) != sent:
            return True
        named = (name for name, pattern in NAMED_IN_ERRORS.items() if re.search(pattern, complaint, re.IGNORECASE))
        # Servers word their refusal of n in too many ways to list.
        for name in [*named, "n"]:
            if name in asked and name not in self._changes and name not in self._route.settings.parameters:
                is_count = name == "top_logprobs"
                self._changes[name] = min(FEW_LOGPROBS, asked[name]) if is_count else None
                self.say(f"refused {name}, so it is " + (f"cut to {self._changes[name]}" if is_count else "left out"))
                return True
        return False
