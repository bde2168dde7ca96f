"""Works out the most that a call can cost before it is sent, and what it did cost once its reply is back.

The gateway writes both to the ledger: first a `Claim`, which reserves money from the budget, and then a `Receipt`,
which holds the reply and its cost. A call's *terms* are whatever changes its price, such as a priority tier.
"""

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

XAI_TICKS_PER_USD = 1e10
LARGEST_PLAUSIBLE_AMOUNT = 1e15
"""A token count or a cost above this is taken for a server's mistake."""


class Accountant:
    """Prices one model's calls during a run.

    Args:
        route: The model.
        warn: Tells the user something about this model.
        is_batched: Whether these calls go through the batch API.
    """

    def __init__(self, route: Route, warn: Callable[[str], None], *, is_batched: bool) -> None:
        self._route = route
        self._warn = warn
        self._is_batched = is_batched
        self._possible_terms = {route.terms}
        """The terms that we ask for, and those on which replies were served. A claim allows for the most expensive."""
        self._overrun_factor = 1.0
        """The most that a reply has cost so far, as a multiple of the maximum that we had calculated for it."""

    def build_claim(self, call_id: str, runner: str, request: Request, sent: Json) -> Claim:
        """Build the claim that reserves the most that this call can cost.

        Args:
            call_id: The call key.
            runner: Who holds the claim: this run, or the batch that the call goes in.
            request: The call.
            sent: The parameters that it will be sent with.
        """
        prompt_tokens, completion_tokens = _max_tokens(request, sent)
        max_cost = self._max_cost(prompt_tokens, completion_tokens)
        return Claim(
            call_id=call_id,
            runner=runner,
            study=str(self._route.study.name),
            model=self._route.model,
            prompt_tokens=prompt_tokens,
            completion_tokens=completion_tokens,
            cost_usd=None if max_cost is None else max_cost * self._overrun_factor,
        )

    def build_receipt(self, request: Request, sent: Json, reply: Json, latency_s: float) -> Receipt:
        """Build the ledger's record of a reply, and mark the reply as truncated if it used its whole token limit.

        This never fails because of what a reply holds, since the reply has been paid for and must be stored.
        """
        try:
            usage = _billed_usage(reply, sent)
            cost = _reported_cost(reply) or self._cost_at_known_prices(reply, usage)
            mark_if_truncated(reply, sent)
            finish_reason = to_storable_text(choices(reply)[0].finish_reason) or None
        except (AttributeError, LookupError, TypeError, ValueError):
            usage = {}
            cost = finish_reason = None
        self._check_for_overrun(request, sent, usage, cost)

        # A user's function is given the messages and no parameters.
        parameters = {} if self._route.function else sent
        return Receipt(
            stage=request.stage,
            elicitation=request.elicitation,
            attempt=request.attempt,
            request=json.dumps({"model": self._route.id, "messages": request.messages, **parameters}),
            reply=redact_reply(reply, request.messages),
            finish_reason=finish_reason,
            prompt_tokens=usage.get("prompt_tokens"),
            completion_tokens=usage.get("completion_tokens"),
            cost_usd=cost,
            latency_s=latency_s,
            is_batched=int(self._is_batched),
        )

    def _prices(self, terms: ServiceTerms, prompt_tokens: int) -> Prices | None:
        # Only a hosted model, which is called through a provider's API, can cost money.
        if not self._route.is_hosted:
            return FREE
        return self._route.price_list.prices_for(terms, prompt_tokens, is_batched=self._is_batched)

    def _max_cost(self, prompt_tokens: int, completion_tokens: int) -> float | None:
        """Return the cost of this many tokens on the most expensive terms, or None if no price is known."""
        all_prices = [self._prices(terms, prompt_tokens) for terms in self._possible_terms]
        costs = [prices.max_cost(prompt_tokens, completion_tokens) for prices in all_prices if prices]
        return max(costs, default=None)

    def _cost_at_known_prices(self, reply: Json, usage: Json) -> float | None:
        """Price a reply on the terms that it names. If those have no known price, use the terms that we asked for."""
        if not usage:
            return None
        served_terms = self._route.terms.updated_from(reply).updated_from(usage)
        self._possible_terms.add(served_terms)
        for terms in (served_terms, self._route.terms):
            prices = self._prices(self._route.price_list.as_of_now(terms), usage["prompt_tokens"])
            if prices:
                return prices.cost_of_usage(usage)
        return None

    def _check_for_overrun(self, request: Request, sent: Json, usage: Json, cost: float | None) -> None:
        """Warn if a reply cost more, or ran far longer, than it should be able to. Later claims then reserve more."""
        prompt_tokens, completion_tokens = _max_tokens(request, sent)
        max_cost = self._max_cost(prompt_tokens, completion_tokens)
        if cost and max_cost and cost > max_cost:
            self._overrun_factor = max(self._overrun_factor, cost / max_cost)
            self._warn(
                "A reply cost more than its prompt and token limit should allow. Later calls will reserve as much, but "
                "calls already sent may exceed the budget. Check the model's prices and max_tokens."
            )
        elif not self._route.is_local and usage.get("completion_tokens", 0) > 2 * completion_tokens:
            self._warn("A reply was more than twice as long as its token limit. The endpoint may ignore max_tokens.")


def redact_reply(reply: Json, messages: Sequence[Message]) -> str:
    """Return a reply as JSON, without any API key that a server echoed or a function let slip.

    Numbers are never changed. In the model's own text, only the secrets that we hold are redacted, since something that
    merely looks like an API key could be its answer to these messages.
    """
    text = json.dumps(reply, default=str)
    redactor = current_redactor()
    if redactor.redact_error(text) == text:
        return text

    redact_model_text = partial(redactor.redact_known, prompt=json.dumps(messages) + str(messages))
    redacted = {}
    for name, part in json.loads(text).items():
        redacted[name] = map_texts(part, redact_model_text if name == "choices" else redactor.redact_error)
    return json.dumps(redacted)


def _max_tokens(request: Request, sent: Json) -> tuple[int, int]:
    """Return the most prompt tokens and the most completion tokens that a call can use."""
    prompt_tokens = max_prompt_tokens(request.messages, has_schema="response_format" in sent)
    return prompt_tokens, _max_completion_tokens(sent)


def _max_completion_tokens(sent: Json) -> int:
    return token_limit_of(sent) * int(sent.get("n", 1))


def _is_plausible_amount(value: object) -> TypeGuard[float]:
    return isinstance(value, int | float) and math.isfinite(value) and 0 <= value < LARGEST_PLAUSIBLE_AMOUNT


def _billed_usage(reply: Json, sent: Json) -> Json:
    """Return the reply's `usage` with the token counts that are billed. It is empty if they are absent or absurd."""
    usage = reply.get("usage") or {}
    prompt_tokens = usage.get("prompt_tokens") or 0
    completion_tokens = usage.get("completion_tokens") or 0
    total_tokens = usage.get("total_tokens") or 0
    if not prompt_tokens or not all(map(_is_plausible_amount, (prompt_tokens, completion_tokens, total_tokens))):
        return {}

    # Some endpoints count thinking only in the total.
    completion_tokens = max(completion_tokens, total_tokens - prompt_tokens)
    if not completion_tokens and any(choice.is_truncated for choice in choices(reply)):
        # OpenAI answers 400 when thinking takes the whole token limit, and litellm turns that into such a reply.
        completion_tokens = _max_completion_tokens(sent)
    if not completion_tokens and any(choice.text for choice in choices(reply)):
        return {}
    return dict(usage, prompt_tokens=int(prompt_tokens), completion_tokens=int(completion_tokens))


def _reported_cost(reply: Json) -> float | None:
    """Return the cost in US dollars that the reply itself states, as OpenRouter, Perplexity, DeepInfra and xAI do."""
    usage = reply.get("usage") or {}
    cost = usage.get("cost", usage.get("estimated_cost"))
    ticks = usage.get("cost_in_usd_ticks")
    if cost is None and _is_plausible_amount(ticks):
        return ticks / XAI_TICKS_PER_USD or None

    parts = [cost.get("total_cost") if isinstance(cost, dict) else cost]
    if usage.get("is_byok"):
        # "Bring your own key": the user pays the model's maker directly, and `cost` is only the router's fee.
        parts.append((usage.get("cost_details") or {}).get("upstream_inference_cost"))
    amounts = [part for part in parts if _is_plausible_amount(part)]
    if len(amounts) < len(parts):
        return None
    return float(sum(amounts)) or None
