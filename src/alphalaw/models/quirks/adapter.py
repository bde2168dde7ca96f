"""Turns the requested parameters of a call into those that its provider accepts.

Some changes are known beforehand, from litellm's table or from the provider's name. Others are learnt: when a provider
rejects a call, the gateway (the object that makes one model's calls) asks `next_changes` what to try, and retries that
call alone. Only if the retry succeeds is the change made for all later calls. The user is told of each change once, and
the ledger stores what was really sent.

A *change* is named by a string:

    a parameter's name   Leave it out. But `max_tokens` is renamed instead, and `top_logprobs` is lowered.
    "cache_control"      Do not mark messages for Claude's prompt cache.
    "reasoning_content"  Give each of the model's earlier messages a blank `reasoning_content`.
    TOOL_TURN            Put an assistant message after each tool result.
    CALLED_TOOL          Leave out the tool's declaration. This follows only a reply that called the tool, and never a
                         rejection, since a server that rejects tools might then drop the tool's result unseen.
    N_IS_A_GUESS         Changes nothing itself. It notes that `n` is left out though the error did not name it.

The ledger stores these names with each call that waits in a batch, so they must stay as they are.
"""

import logging

from alphalaw.errors import InputError
from alphalaw.models.faults import TOOL_TURN, Fault
from alphalaw.models.quirks.claude import count_cached_turns, with_cache_mark
from alphalaw.models.quirks.llama_cpp import is_from_llama_cpp, with_separate_thinking
from alphalaw.models.quirks.rejections import CALLED_TOOL, blamed_parameters
from alphalaw.models.quirks.tool_turns import calls_tool_again, with_acknowledgements, with_reasoning_content
from alphalaw.models.route import Route
from alphalaw.protocol.candidates import NotApplicable
from alphalaw.protocol.messages import Message
from alphalaw.protocol.replies import Json
from alphalaw.protocol.requests import Request

log = logging.getLogger("alphalaw")

FEW_LOGPROBS = 5
"""What `top_logprobs` is lowered to when a provider refuses more."""
N_IS_A_GUESS = "n?"
GUESSES_BEFORE_DROPPING_N = 3
"""How many calls in a row must succeed only without `n` before it is dropped, if no error has named it."""

CHANGES_BY_PROVIDER = {"deepseek": "reasoning_content", "mistral": TOOL_TURN, "codestral": TOOL_TURN}
"""The change that each provider always needs in a conversation that holds a tool's result.

Where another provider serves the same models, the change is learnt from a rejected call."""
CHANGE_WARNINGS = {
    "reasoning_content": (
        "The model needs reasoning_content in a conversation with a tool, so its earlier messages get a blank one."
    ),
    TOOL_TURN: (
        "The model accepts no user message directly after a tool's result, "
        "so a short assistant message is put between them."
    ),
    "cache_control": "The endpoint refused cache_control, so prompts are not cached and may cost more.",
    CALLED_TOOL: (
        "The model calls the tool instead of answering, "
        "so it is now shown the tool's result without being offered the tool."
    ),
}
"""What the user is told about each change that does not simply concern one parameter."""


class RequestAdapter:
    """Adapts one model's requests during a run, and remembers what its provider has refused."""

    def __init__(self, route: Route) -> None:
        self._route = route
        self._litellm_accepts: dict[str, bool] = {}
        """By setting, whether litellm is willing to send it to this model."""
        self._confirmed_changes: set[str] = set()
        """The changes that made a rejected call succeed. Every later call gets them."""
        self._n_guesses_in_a_row = 0
        """How many calls in a row have succeeded only once the parameter `n` was left out on a guess."""
        self._warnings: set[str] = set()
        self._has_skipped_tool_turn = False
        self._is_llama_cpp = False

    def recognise_server(self, reply: Json) -> None:
        """Note whether a reply came from llama.cpp, which takes a prefill in a form of its own.

        This is known in time, because the reply that holds a trace, stored or new, comes before any prefill.
        """
        self._is_llama_cpp = self._is_llama_cpp or is_from_llama_cpp(reply)

    def warn_once(self, warning: str) -> None:
        """Log a warning under the model's name, unless it has been logged already."""
        if warning not in self._warnings:
            self._warnings.add(warning)
            log.warning("%s: %s", self._route.model, warning)

    def require_logprobs(self) -> None:
        """Raise InputError if litellm knows that the model gives no token probabilities."""
        parameters = self._in_provider_dialect({"logprobs": True, "top_logprobs": FEW_LOGPROBS})
        if not self._route.accepts(parameters):
            raise InputError(f"{self._route.model} does not give logprobs. Use --elicitation stated instead.")

    def require_tool_support(self, requested: Json) -> None:
        """Raise NotApplicable if the request holds a tool's result and litellm knows that the model takes no tools."""
        if "tools" not in requested:
            return
        if "tools" not in self._litellm_accepts:
            self._litellm_accepts["tools"] = self._route.accepts({"tools": requested["tools"]})
        if not self._litellm_accepts["tools"]:
            raise self.skip_tool_turn("litellm lists no support for tools in this model")

    def skip_tool_turn(self, cause: str) -> NotApplicable:
        """Tell the user that the model cannot be shown a tool's result, and return the error that skips the trial."""
        if not self._has_skipped_tool_turn:
            self._has_skipped_tool_turn = True
            self.warn_once(
                f"The model cannot be shown a tool's result, so its trials on that channel are skipped ({cause})."
            )
        return NotApplicable("the model cannot be shown a tool's result")

    def adapt(self, request: Request, requested: Json, tentative_changes: list[str] | None = None) -> Json:
        """Return the parameters to send. They include `messages` only if those had to be changed.

        Args:
            request: The call.
            requested: Its parameters before any change.
            tentative_changes: Changes to try on this call alone, beside those already confirmed.
        """
        changes = self._confirmed_changes.union(tentative_changes or ())
        if CALLED_TOOL in changes:
            changes |= {"tools", "tool_choice"}

        parameters: Json = {}
        for name, value in requested.items():
            if name in changes or _setting_label(name, value) in changes:
                parameters |= _substitute_for(name, value)
            # The logprobs were checked before the run, by `require_logprobs`.
            elif name.endswith("logprobs") or self._check_with_litellm(name, value):
                parameters[name] = value

        messages = self._adapt_messages(request, changes)
        if messages != request.messages:
            parameters["messages"] = messages
        # The extras go with every call. They are mostly the user's own parameters for this model.
        sent = parameters | self._route.extras
        if "extra_body" in parameters:
            # We request an extra_body only to send a prefill to the user's own server. Merge it with the user's.
            sent["extra_body"] = parameters["extra_body"] | sent["extra_body"]
            if self._is_llama_cpp:
                sent = with_separate_thinking(sent, messages)
        return self._in_provider_dialect(sent)

    def _check_with_litellm(self, name: str, value: object) -> bool:
        """Return whether litellm would send this parameter, and warn if it would not."""
        setting = _setting_label(name, value)
        if setting not in self._litellm_accepts:
            self._litellm_accepts[setting] = name == "max_tokens" or self._route.accepts({name: value})
            if not self._litellm_accepts[setting]:
                self.warn_once(f"The model does not accept the parameter {setting}, so it is left out.")
        return self._litellm_accepts[setting]

    def _adapt_messages(self, request: Request, changes: set[str]) -> list[Message]:
        messages = request.messages
        if self._route.marks_cache and "cache_control" not in changes:
            messages = with_cache_mark(messages, count_cached_turns(request))
        if not request.tools:
            return messages

        tool_changes = changes | {CHANGES_BY_PROVIDER.get(self._route.provider)}
        if TOOL_TURN in tool_changes:
            messages = with_acknowledgements(messages)
        if "reasoning_content" in tool_changes:
            messages = with_reasoning_content(messages)
        return messages

    def _in_provider_dialect(self, parameters: Json) -> Json:
        """Return the parameters with `top_logprobs` in the form that reaches this provider."""
        if "top_logprobs" not in parameters:
            return parameters
        parameters = dict(parameters)
        if self._route.provider == "together_ai":
            parameters["logprobs"] = parameters.pop("top_logprobs")
        elif self._route.provider in ("gemini", "vertex_ai"):
            parameters["allowed_openai_params"] = [*parameters.get("allowed_openai_params", ()), "top_logprobs"]
        return parameters

    def find_tool_call_fault(self, sent: Json, reply: Json) -> Fault | None:
        """Return a fault if the model called the tool though it was told not to, and can be asked without the tool."""
        needs_declaration = self._route.is_claude or self._route.provider == "bedrock"
        # In a replay the model is free to call a tool, and that is counted.
        is_forbidden = "tools" in sent and not self._route.study.replay
        if is_forbidden and not needs_declaration and calls_tool_again(reply):
            return Fault("rejected", "the model called the tool instead of answering", parameter=CALLED_TOOL)
        return None

    def next_changes(
        self, request: Request, requested: Json, sent: Json, tried_changes: list[str], fault: Fault
    ) -> list[str] | None:
        """Return the tentative changes with which to retry a failed call, or None if no change would help.

        Args:
            request: The call.
            requested: Its parameters before any change.
            sent: The parameters with which it failed.
            tried_changes: The tentative changes with which it failed.
            fault: How it failed.
        """
        if fault.kind != "rejected":
            return None
        if self.adapt(request, requested, tried_changes) != sent:
            # Another call has confirmed a change in the meantime, and that may be all that this one needs.
            return tried_changes

        options = [[*tried_changes, name] for name in blamed_parameters(fault)]
        if "n" in sent:
            # Some servers refuse n without naming it.
            options.append([*tried_changes, N_IS_A_GUESS, "n"])
        for changes in options:
            if self.adapt(request, requested, changes) != sent:
                return changes
        return None

    def confirm_changes(self, requested: Json, changes: list[str]) -> None:
        """Record that a call succeeded with these tentative changes, so that later calls get them from the start."""
        is_guess = N_IS_A_GUESS in changes
        if "n" in requested:
            self._n_guesses_in_a_row = self._n_guesses_in_a_row + 1 if is_guess else 0
        is_n_in_doubt = is_guess and self._n_guesses_in_a_row < GUESSES_BEFORE_DROPPING_N

        for name in changes:
            if name == "n" and is_n_in_doubt:
                continue
            if name in CHANGE_WARNINGS:
                self._confirmed_changes.add(name)
                self.warn_once(CHANGE_WARNINGS[name])
            elif name in requested:
                setting = _setting_label(name, requested[name])
                self._confirmed_changes.add(setting)
                remedies = {"max_tokens": "sent as max_completion_tokens", "top_logprobs": f"lowered to {FEW_LOGPROBS}"}
                self.warn_once(
                    f"The provider refused the parameter {setting}, so it is {remedies.get(name, 'left out')}."
                )


def _setting_label(name: str, value: object) -> str:
    """Return the parameter's name, or for a temperature its name and value, since providers refuse only some."""
    return f"{name} {value}" if name == "temperature" else name


def _substitute_for(name: str, value: int) -> Json:
    """Return what is sent in place of a refused parameter. For most parameters that is nothing."""
    if name == "max_tokens":
        return {"max_completion_tokens": value}
    if name == "top_logprobs":
        return {"top_logprobs": min(FEW_LOGPROBS, value)}
    return {}
