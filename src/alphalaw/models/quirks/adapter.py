"""Fitting our requests to what a provider takes. Each change is said once, and is stored with the call."""

import logging

from alphalaw.errors import InputError
from alphalaw.models.faults import TOOL_TURN, Fault
from alphalaw.models.quirks.claude import count_cached_turns, with_cache_mark
from alphalaw.models.quirks.rejections import (
    CALLED_TOOL,
    CHANGED_MESSAGES,
    blamed_parameters,
)
from alphalaw.models.quirks.tool_turns import calls_tool_again, with_acknowledgements, with_reasoning_content
from alphalaw.models.route import Route
from alphalaw.protocol.candidates import NotApplicable
from alphalaw.protocol.messages import Message
from alphalaw.protocol.replies import Json
from alphalaw.protocol.requests import Request

log = logging.getLogger("alphalaw")
FEW_LOGPROBS = 5
UNEXPLAINED_REFUSALS_OF_N = 3

KNOWN_NEEDS = {"deepseek": "reasoning_content", "mistral": TOOL_TURN, "codestral": TOOL_TURN}
"""By provider. Another host of the same models shows its need by refusing a request."""


class RequestAdapter:
    """A change is first tried on the rejected call alone. Only if that call then succeeds is it made for all."""

    def __init__(self, route: Route) -> None:
        self._route = route
        self._accepted: dict[str, bool] = {}
        self._refused: set[str] = set()
        self._refusals_of_n = 0
        self._said: set[str] = set()
        self._has_skipped = False

    def say(self, notice: str) -> None:
        if notice not in self._said:
            self._said.add(notice)
            log.warning("%s: %s", self._route.model, notice)

    def require_logprobs(self) -> None:
        if not self._route.accepts(self._in_dialect({"logprobs": True, "top_logprobs": FEW_LOGPROBS})):
            raise InputError(f"{self._route.model} does not give logprobs; use --elicitation stated")

    def sent(self, request: Request, asked: Json, suspects: list[str] | None = None) -> Json:
        """Return the parameters for litellm, changed for what the provider has refused and for this call's suspects.

        They include `messages` only where those differ from the request's.
        """
        changes = self._refused.union(suspects or ())
        if CALLED_TOOL in changes:
            changes |= {"tools", "tool_choice"}
        parameters: Json = {}
        for name, value in asked.items():
            if _setting(name, value) in changes or name in changes:
                if name == "max_tokens":
                    parameters["max_completion_tokens"] = value
                elif name == "top_logprobs":
                    parameters[name] = min(FEW_LOGPROBS, value)
            elif name.endswith("logprobs") or self._is_accepted(name, value):
                parameters[name] = value
        messages = self._fit_messages(request, changes)
        if messages != request.messages:
            parameters["messages"] = messages
        return self._in_dialect(parameters, self._route.extras)

    def _fit_messages(self, request: Request, changes: set[str]) -> list[Message]:
        messages = request.messages
        if self._route.marks_cache and "cache_control" not in changes:
            messages = with_cache_mark(messages, count_cached_turns(request))
        if not request.tools:
            return messages
        needs = changes | {KNOWN_NEEDS.get(self._route.provider)}
        if TOOL_TURN in needs:
            messages = with_acknowledgements(messages)
        if "reasoning_content" in needs:
            messages = with_reasoning_content(messages)
        return messages

    def require_tool_turn(self, asked: Json) -> None:
        """Raise NotApplicable for a request with a tool's result, where litellm knows that the model takes none."""
        if "tools" not in asked:
            return
        if "tools" not in self._accepted:
            self._accepted["tools"] = self._route.accepts({"tools": asked["tools"]})
        if not self._accepted["tools"]:
            raise self.skip_tool_turn("litellm takes no tools for it")

    def skip_tool_turn(self, cause: str) -> NotApplicable:
        """Tell the user that the model cannot be shown a tool's result, and return the error that skips the trial."""
        if not self._has_skipped:
            self._has_skipped = True
            self.say(f"cannot be shown a tool's result, so its trials on that channel are skipped ({cause})")
        return NotApplicable("the model cannot be shown a tool's result")

    def fault_in(self, sent: Json, reply: Json) -> Fault | None:
        """Return a fault if the model called the tool though it was told not to, and can be asked without the tool."""
        needs_declaration = self._route.is_claude or self._route.provider == "bedrock"
        if "tools" in sent and not needs_declaration and calls_tool_again(reply):
            return Fault("rejected", "the model called the tool in place of answering", parameter=CALLED_TOOL)
        return None

    def _is_accepted(self, name: str, value: object) -> bool:
        if (setting := _setting(name, value)) not in self._accepted:
            self._accepted[setting] = name == "max_tokens" or self._route.accepts({name: value})
            if not self._accepted[setting]:
                self.say(f"does not take {setting}, so it is left out")
        return self._accepted[setting]

    def _in_dialect(self, parameters: Json, extras: Json | None = None) -> Json:
        parameters = parameters | (extras or {})
        if "top_logprobs" in parameters and self._route.provider == "together_ai":
            parameters["logprobs"] = parameters.pop("top_logprobs")
        if "top_logprobs" in parameters and self._route.provider in ("gemini", "vertex_ai"):
            parameters["allowed_openai_params"] = [*parameters.get("allowed_openai_params", ()), "top_logprobs"]
        return parameters

    def suspects(self, request: Request, asked: Json, sent: Json, earlier: list[str], fault: Fault) -> list[str] | None:
        """The parameters to change when this rejected call is tried again; None if no change would help."""
        if fault.kind != "rejected":
            return None
        if self.sent(request, asked, earlier) != sent:
            return earlier
        tries = [*blamed_parameters(fault), *(["n?"] if "n" in sent else [])]
        for name in tries:
            # Some servers refuse n without naming it. "n?" marks that the error did not say so.
            more = [*earlier, name, *(["n"] if name == "n?" else [])]
            if self.sent(request, asked, more) != sent:
                return more
        return None

    def succeeded(self, asked: Json, suspects: list[str]) -> None:
        """A call went through with these changes, so later calls get them from the start."""
        if "n" in asked:
            self._refusals_of_n = self._refusals_of_n + 1 if "n?" in suspects else 0
        is_n_in_doubt = "n?" in suspects and self._refusals_of_n < UNEXPLAINED_REFUSALS_OF_N
        for name in suspects:
            if name in CHANGED_MESSAGES:
                self._refused.add(name)
                self.say(CHANGED_MESSAGES[name])
            elif name == CALLED_TOOL:
                self._refused.add(name)
                self.say("calls the tool in spite of tool_choice, so it gets the tool's result without its declaration")
            elif name in asked and not (name == "n" and is_n_in_doubt):
                self._refused.add(setting := _setting(name, asked[name]))
                change = {"max_tokens": "sent as max_completion_tokens", "top_logprobs": f"cut to {FEW_LOGPROBS}"}
                self.say(f"refused {setting}, so it is {change.get(name, 'left out')}")


def _setting(name: str, value: object) -> str:
    """Providers refuse some temperatures and take others."""
    return f"{name} {value}" if name == "temperature" else name
