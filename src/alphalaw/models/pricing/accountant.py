"""The most that a call can cost before it is sent, and what it did cost once its reply is back."""

import json
import math
from collections.abc import Callable, Sequence
from functools import partial
from typing import TypeGuard

from alphalaw.models.pricing.prices import FREE, Prices, ServiceTerms, max_prompt_tokens
from alphalaw.models.route import Route
from alphalaw.protocol.messages import Message
from alphalaw.protocol.replies import Json, choices, mark_if_truncated, to_storable_text, token_limit_of
from alphalaw.protocol.requests import Request
from alphalaw.redaction import current_redactor, map_texts
from alphalaw.store.ledger.calls import Claim, Receipt

TICKS_PER_USD = 1e10


class Accountant:
    def __init__(self, route: Route, say: Callable[[str], None], *, is_batched: bool) -> None:
        self._route = route
        self._say = say
        self._is_batched = is_batched
        self._terms = {route.terms}
        """Those asked for, and those on which replies have been served. A call reserves for the dearest."""
        self._overrun = 1.0
        """The most that a reply has cost, as a multiple of what its prompt and token cap allow."""

    def claim(self, call_id: str, runner: str, request: Request, sent: Json) -> Claim:
        prompt, completion = _most_tokens(request, sent)
        most = self._most_cost(prompt, completion)
        cost = None if most is None else most * self._overrun
        return Claim(call_id, runner, str(self._route.study.name), self._route.model, prompt, completion, cost)

    def receipt(self, request: Request, sent: Json, reply: Json, latency_s: float) -> Receipt:
        """This never fails for what a reply holds: the reply has been paid for, and must be stored."""
        try:
            usage = _usage(reply, sent)
            cost = _reported_cost(reply) or self._cost(reply, usage)
            mark_if_truncated(reply, sent)
            finish_reason = to_storable_text(choices(reply)[0].finish_reason) or None
        except (AttributeError, LookupError, TypeError, ValueError):
            usage, cost, finish_reason = {}, None, None
        self._note_overrun(request, sent, usage, cost)
        if self._route.function:
            sent = {}
        return Receipt(
            *(request.stage, request.elicitation, request.attempt),
            request=json.dumps({"model": self._route.id, "messages": request.messages, **sent}),
            reply=redact_reply(reply, request.messages),
            finish_reason=finish_reason,
            prompt_tokens=usage.get("prompt_tokens"),
            completion_tokens=usage.get("completion_tokens"),
            cost_usd=cost,
            latency_s=latency_s,
            is_batched=int(self._is_batched),
        )

    def _prices(self, terms: ServiceTerms, prompt_tokens: int) -> Prices | None:
        if not self._route.is_hosted:
            return FREE
        return self._route.price_list.prices_for(terms, prompt_tokens, is_batched=self._is_batched)

    def _most_cost(self, prompt: int, completion: int) -> float | None:
        known = filter(None, (self._prices(terms, prompt) for terms in self._terms))
        return max((prices.max_cost(prompt, completion) for prices in known), default=None)

    def _cost(self, reply: Json, usage: Json) -> float | None:
        """On the terms that the reply names, or on those asked for where it names none that has a price."""
        if not usage:
            return None
        served = self._route.terms.updated(reply).updated(usage)
        self._terms.add(served)
        prompt = usage["prompt_tokens"]
        as_of_now = self._route.price_list.as_of_now
        prices = self._prices(as_of_now(served), prompt) or self._prices(as_of_now(self._route.terms), prompt)
        return prices.cost_of_usage(usage) if prices else None

    def _note_overrun(self, request: Request, sent: Json, usage: Json, cost: float | None) -> None:
        prompt, completion = _most_tokens(request, sent)
        most = self._most_cost(prompt, completion)
        if cost and most and cost > most:
            self._overrun = max(self._overrun, cost / most)
            self._say(
                "a reply cost more than its prompt and token cap allow. It is booked in full and later calls reserve "
                "as much, but those already sent can pass the budget; check the model's prices and max_tokens"
            )
        elif not self._route.is_local and usage.get("completion_tokens", 0) > 2 * completion:
            self._say("a reply used more than twice its token cap; the endpoint may be ignoring max_tokens")


def redact_reply(reply: Json, messages: Sequence[Message]) -> str:
    """Return a reply as JSON, without the keys that a server echoed or a function let slip.

    Its numbers stay as they came, and so does whatever could be the model's answer to these messages.
    """
    text = json.dumps(reply, default=str)
    redactor = current_redactor()
    if redactor.redact_error(text) == text:
        return text
    redact_words = partial(redactor.redact_known, prompt=json.dumps(messages) + str(messages))
    redacted = {
        name: map_texts(part, redact_words if name == "choices" else redactor.redact_error)
        for name, part in json.loads(text).items()
    }
    return json.dumps(redacted)


def _most_tokens(request: Request, sent: Json) -> tuple[int, int]:
    return max_prompt_tokens(request.messages, has_schema="response_format" in sent), token_limit_of(sent) * sent.get(
        "n", 1
    )


def _is_amount(value: object) -> TypeGuard[float]:
    return isinstance(value, int | float) and math.isfinite(value) and 0 <= value < 1e15


def _usage(reply: Json, sent: Json) -> Json:
    """The tokens that are billed. Empty where the reply gives none, or counts that cannot be true."""
    usage = reply.get("usage") or {}
    prompt, completion, total = (usage.get(f"{name}_tokens") or 0 for name in ("prompt", "completion", "total"))
    if not prompt or not all(map(_is_amount, (prompt, completion, total))):
        return {}
    # Some endpoints count thinking only in the total.
    completion = max(completion, total - prompt)
    if not completion and any(choice.is_truncated for choice in choices(reply)):
        # litellm makes such a reply out of OpenAI's 400 for a cap that was all spent on thinking.
        completion = token_limit_of(sent) * sent.get("n", 1)
    if not completion and any(choice.text for choice in choices(reply)):
        return {}
    return dict(usage, prompt_tokens=int(prompt), completion_tokens=int(completion))


def _reported_cost(reply: Json) -> float | None:
    """US dollars, as OpenRouter, Perplexity, DeepInfra and xAI give them."""
    usage = reply.get("usage") or {}
    cost = usage.get("cost", usage.get("estimated_cost"))
    parts = [cost.get("total_cost") if isinstance(cost, dict) else cost]
    if usage.get("is_byok"):
        # With the user's own upstream key, `cost` is only the router's fee.
        parts.append((usage.get("cost_details") or {}).get("upstream_inference_cost"))
    if cost is None and _is_amount(ticks := usage.get("cost_in_usd_ticks")):
        parts = [ticks / TICKS_PER_USD]
    amounts = list(filter(_is_amount, parts))
    return (float(sum(amounts)) or None) if len(amounts) == len(parts) else None
