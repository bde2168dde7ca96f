"""Giving a model room: a higher token cap once it is seen to think, and on Ollama a context that holds the prompt.

This changes what is sent and not what is asked, so it changes no call key.
"""

import re
from collections.abc import Callable

from alphalaw.models.faults import Fault
from alphalaw.models.pricing.prices import max_prompt_tokens
from alphalaw.models.quirks.rejections import blamed_parameters
from alphalaw.models.route import Route
from alphalaw.protocol.reading.thinking import CLOSERS
from alphalaw.protocol.replies import Json, choices, token_limit_of
from alphalaw.protocol.requests import Request
from alphalaw.store.ledger import history
from alphalaw.store.ledger.database import Database

RECENT_REPLIES = 20
ABOUT_LENGTH = re.compile(r"max\w*.tokens|context|too long|too large", re.IGNORECASE)
SMALLEST_CONTEXT = 4096


class TokenLimits:
    def __init__(self, route: Route, ledger: Database, say: Callable[[str], None]) -> None:
        self._route, self._say = route, say
        self._thinks = needs_thinking_limits(route, ledger)
        self._lowered: dict[str, int] = {}
        """By call, the cap to try after the server has refused a raised one."""
        self._context = SMALLEST_CONTEXT

    def wanted(self, call_id: str, request: Request, asked: Json) -> Json:
        """What was asked, with the room that the call needs."""
        cap = self._cap(call_id, request)
        if self._route.provider != "ollama_chat":
            return asked | {"max_tokens": cap}
        # Ollama loads the model again whenever the context changes, so it grows seldom and never shrinks.
        while self._context < max_prompt_tokens(request.messages, has_schema=False) + cap:
            self._context *= 2
        return asked | {"max_tokens": cap, "num_ctx": self._context}

    def _cap(self, call_id: str, request: Request) -> int:
        return self._lowered.get(call_id) or self._route.limit_to_send(
            self._route.token_limit(request, thinks=self._thinks)
        )

    def deserves_more(self, call_id: str, request: Request, sent: Json, reply: Json) -> bool:
        """Whether a reply was cut off by a lower cap than the same call would get now."""
        is_cut_off = any(choice.is_truncated for choice in choices(reply))
        if (is_cut_off or request.needs_higher_limit) and _shows_thinking(reply):
            self._thinks = True
        if is_cut_off and self._cap(call_id, request) > token_limit_of(sent):
            self._say("thinks past its token cap, so it gets the caps of a reasoning model")
            return True
        if any(choice.is_truncated and not choice.conclusion for choice in choices(reply)):
            self._say("spent its token cap on thinking; raise its max_tokens or lower its reasoning_effort")
        return False

    def lowers_cap(self, call_id: str, request: Request, sent: Json, fault: Fault) -> bool:
        """Halve a raised cap that the server has no context for. False if the fault is another."""
        usual = self._route.limit_to_send(self._route.token_limit(request))
        is_about_length = fault.kind in ("rejected", "hopeless") and ABOUT_LENGTH.search(fault.cause)
        if token_limit_of(sent) <= usual or not is_about_length or blamed_parameters(fault):
            return False
        self._lowered[call_id] = max(token_limit_of(sent) // 2, usual)
        return True


def needs_thinking_limits(route: Route, ledger: Database) -> bool:
    """Whether any study has seen this model, with these parameters, need more room for its thinking."""
    if route.thinking_token_limits == route.token_limits:
        return False
    alike = {"model": route.id, **route.settings.parameters}
    return any(
        alike.items() <= call.request.items() and _shows_thinking(call.reply)
        for call in history.recent_truncated_or_retried_calls(ledger, route.model, RECENT_REPLIES)
    )


def _shows_thinking(reply: Json) -> bool:
    counted = ((reply.get("usage") or {}).get("completion_tokens_details") or {}).get("reasoning_tokens")
    return bool(counted) or any(
        choice.has_separate_thinking
        or any(opener in choice.text or closer.search(choice.text) for opener, closer in CLOSERS.items())
        or (choice.is_truncated and not choice.text)
        for choice in choices(reply)
    )
