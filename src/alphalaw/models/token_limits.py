"""Chooses the token limit that each call is sent with, and for Ollama also the size of the context.

A model starts with its route's usual limits. Once it is seen to run out of tokens while thinking, it gets the higher
limits of a reasoning model. This changes the sent parameters and not the requested ones, so it changes no call key.
"""

import re
from collections.abc import Callable

from alphalaw.models.faults import Fault
from alphalaw.models.pricing.prices import max_prompt_tokens
from alphalaw.models.quirks.rejections import blamed_parameters
from alphalaw.models.route import Route
from alphalaw.protocol.reading.thinking import CLOSERS
from alphalaw.protocol.replies import Choice, Json, choices, token_limit_of
from alphalaw.protocol.requests import Request
from alphalaw.store.ledger import history
from alphalaw.store.ledger.database import Database

N_RECENT_REPLIES = 20
"""How many of a model's truncated or retried calls in the ledger are searched for thinking."""
ABOUT_LENGTH = re.compile(r"max\w*.tokens|context|too long|too large", re.IGNORECASE)
SMALLEST_OLLAMA_CONTEXT = 4096


class TokenLimits:
    """One model's token limits during a run.

    Args:
        route: The model.
        ledger: Where earlier replies may already show that the model thinks.
        warn: Tells the user something about this model.
    """

    def __init__(self, route: Route, ledger: Database, warn: Callable[[str], None]) -> None:
        self._route = route
        self._warn = warn
        self._thinks = needs_thinking_limits(route, ledger)
        self._lowered_limits: dict[str, int] = {}
        """By call key, the limit to try next after the server has refused a raised one."""
        self._ollama_context = SMALLEST_OLLAMA_CONTEXT

    def apply(self, call_id: str, request: Request, requested: Json) -> Json:
        """Return the requested parameters with the token limit that this call should have now."""
        limit = self._current_limit(call_id, request)
        if self._route.provider != "ollama_chat":
            return requested | {"max_tokens": limit}

        # Ollama loads the model again whenever the context changes, so it grows in large steps and never shrinks.
        tokens_needed = max_prompt_tokens(request.messages, has_schema=False) + limit
        while self._ollama_context < tokens_needed:
            self._ollama_context *= 2
        return requested | {"max_tokens": limit, "num_ctx": self._ollama_context}

    def _current_limit(self, call_id: str, request: Request) -> int:
        if call_id in self._lowered_limits:
            return self._lowered_limits[call_id]
        return self._route.limit_to_send(self._route.token_limit(request, thinks=self._thinks))

    def should_retry_with_higher_limit(self, call_id: str, request: Request, sent: Json, reply: Json) -> bool:
        """Learn from a reply whether the model thinks, and return whether the call should be sent again.

        It should if the reply was truncated by a lower limit than the same call would get now.
        """
        truncated = [choice for choice in choices(reply) if choice.is_truncated]
        if (truncated or request.needs_higher_limit) and _shows_thinking(reply):
            self._thinks = True
        if truncated and self._current_limit(call_id, request) > token_limit_of(sent):
            self._warn("The model ran out of tokens while thinking, so it now gets a reasoning model's token limits.")
            return True
        # A choice's conclusion is its text after any <think> block.
        if any(not choice.conclusion for choice in truncated):
            self._warn(
                "The model used its whole token limit on thinking and gave no answer. "
                "Raise its max_tokens or lower its reasoning_effort."
            )
        return False

    def try_lower_limit(self, call_id: str, request: Request, sent: Json, fault: Fault) -> bool:
        """Halve this call's limit if we had raised it beyond the server's context, and return whether we did."""
        usual_limit = self._route.limit_to_send(self._route.token_limit(request))
        was_raised = token_limit_of(sent) > usual_limit
        is_about_length = fault.kind in ("rejected", "hopeless") and ABOUT_LENGTH.search(fault.cause)
        # An error that objects to a parameter itself, such as the name max_tokens, is not mended by a lower limit.
        if not was_raised or not is_about_length or blamed_parameters(fault):
            return False
        self._lowered_limits[call_id] = max(token_limit_of(sent) // 2, usual_limit)
        return True


def needs_thinking_limits(route: Route, ledger: Database) -> bool:
    """Return whether any study has seen this model, with the same parameters, run out of tokens while thinking."""
    if route.thinking_token_limits == route.token_limits:
        return False
    model_and_parameters = {"model": route.id, **route.settings.parameters}
    for call in history.recent_truncated_or_retried_calls(ledger, route.model, N_RECENT_REPLIES):
        # A subset test: the stored request also holds its messages and other parameters.
        has_same_parameters = model_and_parameters.items() <= call.request.items()
        if has_same_parameters and _shows_thinking(call.reply):
            return True
    return False


def _shows_thinking(reply: Json) -> bool:
    details = (reply.get("usage") or {}).get("completion_tokens_details") or {}
    return bool(details.get("reasoning_tokens")) or any(_choice_shows_thinking(choice) for choice in choices(reply))


def _choice_shows_thinking(choice: Choice) -> bool:
    has_thinking_tags = any(opener in choice.text or closer.search(choice.text) for opener, closer in CLOSERS.items())
    # A provider that hides the thinking returns no text if the thinking took every token.
    has_hidden_thinking = choice.is_truncated and not choice.text
    return choice.has_separate_thinking or has_thinking_tags or has_hidden_thinking
