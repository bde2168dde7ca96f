"""One model's part of a quote: the calls that it still needs, and their tokens and dollars.

While `quote` walks a study's protocol, a `ModelQuote` takes the place of the model's gateway. It returns stored replies
as they are. For any other request it notes the call, and returns a made-up reply.

A *quote* counts the calls that a study still needs, and a *walk* goes through its conversations without calling a
model. A *gateway* is the object through which a run calls one model. The *ceiling* is the usage in the worst case.
"""

from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass

from alphalaw.cost.made_up_replies import MADE_UP, PromptSize, ReplyMaker
from alphalaw.cost.token_estimates import (
    TokenEstimate,
    cacheable_tokens,
    estimate_tokens,
    find_similar_studies,
    is_later_turn,
    request_kind,
)
from alphalaw.models.pricing.prices import Prices, max_prompt_tokens
from alphalaw.models.quirks.claude import count_cached_turns, count_repeated_turns
from alphalaw.models.reasoning_effort import guess_thinking_tokens
from alphalaw.models.route import RETRY_LIMIT_FACTOR, Route
from alphalaw.models.token_limits import needs_thinking_limits
from alphalaw.protocol.messages import text_of
from alphalaw.protocol.replies import Json
from alphalaw.protocol.requests import Request
from alphalaw.protocol.verifiers import judge
from alphalaw.store.ledger import batches, calls
from alphalaw.store.ledger.database import Database

ENOUGH_REPLIES = 20
"""An estimate of a reply's length counts as measured once it rests on this many replies."""
RETRY_INSTRUCTION_TOKENS = 400
"""The most tokens of the instruction that is added to a prompt when an unreadable reply is retried."""
FIRST_PROMPT_MESSAGES = 2
"""A conversation's first prompt has at most a system message and the question."""


@dataclass
class Usage:
    """A number of calls and their tokens. They are expected values, so they need not be whole."""

    calls: float = 0
    """The number of calls."""
    prompt_tokens: float = 0
    """The tokens sent."""
    completion_tokens: float = 0
    """The tokens received, with any thinking."""
    cache_read_tokens: float = 0
    """The part of `prompt_tokens` that is read from the provider's cache."""
    cache_write_tokens: float = 0
    """The part of `prompt_tokens` that is written to it."""

    def add(
        self, n_calls: float, *, prompt: float, completion: float, cache_read: float = 0, cache_write: float = 0
    ) -> None:
        """Add this many calls, each with these numbers of tokens."""
        self.calls += n_calls
        self.prompt_tokens += n_calls * prompt
        self.completion_tokens += n_calls * completion
        self.cache_read_tokens += n_calls * cache_read
        self.cache_write_tokens += n_calls * cache_write


@dataclass(frozen=True)
class PlannedCall:
    """The shape of a call that is still to be made, before any retry."""

    kind: str
    """What it asks for, as `request_kind` names it."""
    is_later_turn: bool
    """Whether its prompt already holds a turn of the model's."""
    n_replies: int
    """How many replies it asks for. A call for samples may ask for several."""
    token_limit: int
    """The most tokens of each reply."""
    prompt: PromptSize
    """The whole prompt."""
    repeated_prefix: PromptSize
    """The start of the prompt that the conversation's previous call has already sent."""
    cached_prefix: PromptSize
    """The start of the prompt that we ask the provider to cache."""
    max_prompt_tokens: int
    """An upper bound for the tokens of the prompt, with its made-up replies as they are."""


class ModelQuote:
    """Stands in for one model's gateway, and adds up the calls that the gateway would make.

    Attributes:
        route: How the model is called.
        planned_calls: The calls that are still to be made, counted by their shape.
        ceiling: The usage if every reply fills its token limit and is asked for again.
        made_up_call_ids: The calls that the ledger lacks, and that were given a made-up reply.
        token_estimates: The expected lengths, by kind of request.
        token_limits: The token limits that the model may come to be sent, by kind of reply.
    """

    def __init__(
        self,
        route: Route,
        ledger: Database | None,
        datasets: set[str],
        reply_maker: ReplyMaker,
        extra_characters: Callable[[], dict[str, float]],
    ) -> None:
        """Start with no planned calls.

        `extra_characters` returns how much longer each kind of real reply is expected to be than its made-up one. It
        comes from the whole study's quote, since a prompt may hold other models' replies too.
        """
        self.route = route
        # Whether one call can return several samples. This has nothing to do with the batch API.
        self.batches_samples = route.batches_samples
        self.planned_calls: Counter[PlannedCall] = Counter()
        self.ceiling = Usage()
        self.made_up_call_ids: set[str] = set()
        self.token_estimates: dict[str, TokenEstimate] = {}

        # A model that litellm does not list may turn out to think, and then gets the higher limits.
        self._may_need_thinking_limits = not route.litellm_entry or bool(
            ledger and needs_thinking_limits(route, ledger)
        )
        self.token_limits = route.thinking_token_limits if self._may_need_thinking_limits else route.token_limits

        self._ledger = ledger
        self._reply_maker = reply_maker
        self._extra_characters = extra_characters
        self._max_feedback_tokens = 0
        self._similar_studies = [str(route.study.name)]
        if ledger:
            self._similar_studies += find_similar_studies(ledger, route, datasets)

    async def call(self, request: Request) -> tuple[str, Json]:
        """Return a request's call key with its stored reply, or else note the call and return a made-up reply."""
        parameters = self.route.requested_parameters(request)
        call_id = self.route.call_id(request, parameters)
        stored_reply = calls.stored_reply(self._ledger, call_id) if self._ledger else None
        if stored_reply:
            return call_id, stored_reply

        kind = request_kind(request)
        if kind not in self.token_estimates:
            self.token_estimates[kind] = self._estimate_tokens(kind)
        is_in_open_batch = self._ledger and batches.batch_holding(self._ledger, call_id)
        if not is_in_open_batch:
            self._note_call(request, has_schema="response_format" in parameters, call_id=call_id)
        self.made_up_call_ids.add(call_id)
        return call_id, self._reply_maker.make_reply(self.route.model, request)

    def allow_for_feedback(self, n_tokens: int) -> None:
        """Let the ceiling assume that a made-up verdict, or a peer's made-up reply, may have this many tokens."""
        self._max_feedback_tokens = max(self._max_feedback_tokens, n_tokens)

    def measure_again(self) -> None:
        """Bring the expected lengths up to date with the replies that are now in the ledger."""
        self.token_estimates = {kind: self._estimate_tokens(kind) for kind in self.token_estimates}

    def estimate(self, thinking_tokens: float | None = None) -> Usage:
        """Return the expected usage of the planned calls, retries included.

        Args:
            thinking_tokens: What to add, within the token limit, to each reply whose length is only guessed. By
                default it follows from the model's reasoning effort.
        """
        if thinking_tokens is None:
            thinking_tokens = guess_thinking_tokens(self.route)
        extra_characters = self._extra_characters()
        usage = Usage()
        for call, count in self.planned_calls.items():
            lengths = self.token_estimates[call.kind]
            reply_tokens = lengths.reply_length(is_later_turn=call.is_later_turn).tokens
            if not lengths.n_replies_seen:
                reply_tokens = min(reply_tokens + thinking_tokens, call.token_limit)

            prompt_tokens = lengths.prompt_tokens(call.prompt.with_real_replies(extra_characters))
            repeated_tokens = lengths.prompt_tokens(call.repeated_prefix.with_real_replies(extra_characters))
            cached_tokens = lengths.prompt_tokens(call.cached_prefix.with_real_replies(extra_characters))
            cache_read = min(cacheable_tokens(self.route, repeated_tokens) * lengths.cache_hit_rate, prompt_tokens)
            cache_write = max(cacheable_tokens(self.route, cached_tokens) - cache_read, 0)
            usage.add(
                count * (1 + lengths.retries_per_call),
                prompt=prompt_tokens,
                completion=call.n_replies * reply_tokens,
                cache_read=cache_read,
                cache_write=cache_write,
            )
        return usage

    def cost(self, usage: Usage) -> float | None:
        """Return the US dollars for an estimate or for the ceiling, or None if the model's price is unknown.

        An estimate is priced as of this hour, and the ceiling at the highest prices.
        """
        is_ceiling = usage is self.ceiling
        if self.route.is_batched:
            prices = self.route.batch_prices
        elif is_ceiling:
            prices = self.route.prices
        else:
            prices = self._current_prices()

        if not prices:
            return None if usage.calls else 0.0
        if is_ceiling:
            return prices.max_cost(usage.prompt_tokens, usage.completion_tokens)
        return prices.cost_of_tokens(
            usage.prompt_tokens, usage.completion_tokens, usage.cache_read_tokens, usage.cache_write_tokens
        )

    @property
    def is_measured(self) -> bool:
        """Whether each kind of request is estimated from enough replies, or from as many as are planned."""
        n_planned_by_kind = Counter(call.kind for call in self.planned_calls.elements())
        return all(
            self.token_estimates[kind].n_replies_seen >= min(n_planned, ENOUGH_REPLIES)
            for kind, n_planned in n_planned_by_kind.items()
        )

    @property
    def is_off_peak(self) -> bool:
        """Whether the estimate is at a price that holds only in some hours."""
        return not self.route.is_batched and self._current_prices() != self.route.prices

    @property
    def reserved_usd(self) -> float:
        """What batches would reserve for the planned calls. It is 0 for a model that is called live."""
        prices = self.route.batch_prices
        if not (self.route.is_batched and prices):
            return 0.0
        extra_characters = self._extra_characters()
        total_usd = 0.0
        for call in self.planned_calls.elements():
            # Each character that the real replies add is counted as a whole token.
            extra_tokens = call.prompt.with_real_replies(extra_characters) - call.prompt.n_characters
            total_usd += prices.max_cost(call.max_prompt_tokens + extra_tokens, call.token_limit * call.n_replies)
        return total_usd

    def _estimate_tokens(self, kind: str) -> TokenEstimate:
        return estimate_tokens(self._ledger, self._similar_studies, self.route, kind)

    def _current_prices(self) -> Prices | None:
        if not self.route.is_hosted:
            return self.route.prices
        price_list = self.route.price_list
        return price_list.prices_for(price_list.as_of_now(self.route.terms))

    def _note_call(self, request: Request, *, has_schema: bool, call_id: str) -> None:
        """Add a call to the planned calls and to the ceiling, unless the same call has been noted before."""
        is_new = call_id not in self.made_up_call_ids
        # Two later turns that look alike after made-up replies may differ after the real ones.
        may_differ = request.stage in ("verify", "posterior") or len(request.messages) > FIRST_PROMPT_MESSAGES
        if not (is_new or may_differ):
            return

        messages = request.messages
        n_cached_turns = count_cached_turns(request) if self.route.marks_cache else 0
        token_limit = self.route.token_limit(request, thinks=self._may_need_thinking_limits)
        call = PlannedCall(
            kind=request_kind(request),
            is_later_turn=is_later_turn(messages),
            n_replies=request.n,
            token_limit=self.route.limit_to_send(token_limit),
            prompt=PromptSize.of(messages),
            repeated_prefix=PromptSize.of(messages[: count_repeated_turns(messages)]),
            cached_prefix=PromptSize.of(messages[:n_cached_turns]),
            max_prompt_tokens=max_prompt_tokens(messages, has_schema=has_schema),
        )
        if is_new:
            self.planned_calls[call] += 1
        self._add_to_ceiling(request, call)

    def _add_to_ceiling(self, request: Request, call: PlannedCall) -> None:
        """Add the worst case of a call to the ceiling: the call itself and every retry, each at its token limit."""
        retry_limit = call.token_limit * RETRY_LIMIT_FACTOR
        prompt_tokens = call.max_prompt_tokens + self._max_tokens_of_made_up_text(request, retry_limit)
        self.ceiling.add(1, prompt=prompt_tokens, completion=call.token_limit * request.n)
        # `request.n` replies are asked for at once. If a provider gives only one, each other one needs its own call.
        self.ceiling.add(request.n - 1, prompt=prompt_tokens, completion=0)

        # `second_askings` is the study's setting for how many times an unreadable reply is retried.
        max_retries = judge.MAX_ATTEMPTS - 1 if request.stage == "verify" else self.route.study.second_askings
        for _ in range(max_retries):
            if request.elicitation:
                # The retry of a belief also shows the unreadable reply, and asks again.
                prompt_tokens += retry_limit + RETRY_INSTRUCTION_TOKENS
            self.ceiling.add(request.n, prompt=prompt_tokens, completion=retry_limit)

    def _max_tokens_of_made_up_text(self, request: Request, retry_limit: int) -> int:
        """Return the most tokens that the made-up replies and verdicts inside a prompt can stand for."""
        asks_for_answer = request.method is not None and not request.method.gives_probabilities
        n_tokens = 0
        for turn in request.messages:
            text = text_of(turn)
            if turn["role"] != "assistant":
                longest = self._max_feedback_tokens
            elif request.trace_part:
                # This turn may hold a whole trace.
                longest = max(retry_limit, self.route.token_limit(Request("prior", [], trace_part="visible")))
                longest = max(longest, *self.token_limits.values())
            elif "Answer:" in text and not asks_for_answer:
                # This turn is the reasoning before a belief, which has a higher limit than the belief.
                longest = max(self.token_limits.values())
            else:
                longest = retry_limit
            n_tokens += text.count(MADE_UP) * longest
        return n_tokens
