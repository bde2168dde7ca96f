"""What a study still has to buy, found by walking its protocol with made-up replies for the missing ones."""

from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, replace
from math import inf
from typing import Self

from alphalaw.cost.made_up_replies import INVISIBLE, MADE_UP, PromptSize, StandIns
from alphalaw.cost.thinking import guess_thinking_tokens
from alphalaw.cost.token_estimates import (
    TokenEstimate,
    cacheable,
    estimate_tokens,
    is_later_turn,
    kind_of,
    like_studies,
)
from alphalaw.models.pricing.prices import Prices, max_prompt_tokens
from alphalaw.models.quirks.claude import count_cached_turns, count_repeated_turns
from alphalaw.models.route import RETRY_LIMIT_FACTOR, Route
from alphalaw.models.token_limits import needs_thinking_limits
from alphalaw.protocol.eliciting import ElicitedBelief
from alphalaw.protocol.messages import Message, text_of
from alphalaw.protocol.replies import Json
from alphalaw.protocol.requests import Request
from alphalaw.protocol.signal import Signal
from alphalaw.protocol.trial import Trial
from alphalaw.protocol.verifiers import function, judge
from alphalaw.runner.conversation import run_problem
from alphalaw.runner.pending import by_model
from alphalaw.runner.problem_run import Occasion, ProblemRun
from alphalaw.runner.resolved_study import ResolvedStudy
from alphalaw.runner.steps import Steps, elicit_posterior, verify
from alphalaw.store.ledger import batches, calls, progress
from alphalaw.store.ledger.database import Database
from alphalaw.study.teams import Agent
from alphalaw.study.verifiers import FunctionVerifier

ENOUGH_REPLIES = 20


@dataclass
class Usage:
    calls: float = 0
    prompt_tokens: float = 0
    completion_tokens: float = 0
    cache_read_tokens: float = 0
    cache_write_tokens: float = 0
    """Both are part of `prompt_tokens`."""

    def add(
        self, calls: float, prompt_tokens: float, completion_tokens: float, read: float = 0, written: float = 0
    ) -> None:
        """Add this many calls, each with these tokens."""
        self.calls += calls
        self.prompt_tokens += calls * prompt_tokens
        self.completion_tokens += calls * completion_tokens
        self.cache_read_tokens += calls * read
        self.cache_write_tokens += calls * written


@dataclass(frozen=True)
class PlannedCall:
    """A call that is still to buy, before any retry."""

    kind: str
    is_later: bool
    n_replies: int
    """A call for several samples has several."""
    cap: int
    prompt: PromptSize
    repeated: PromptSize
    """The start of the prompt that the conversation's previous call has already sent."""
    marked: PromptSize
    """The start of the prompt that we ask the provider to cache."""
    max_prompt_tokens: int


class ModelQuote:
    """For one model. It stands in for the gateway, and adds up what the gateway would buy."""

    def __init__(self, route: Route, database: Database | None, datasets: set[str], quotation: "StudyQuote") -> None:
        self.route, self.database, self.batches_samples = route, database, route.batches_samples
        self._quotation = quotation
        self.ceiling = Usage()
        """If every reply fills its token cap and is asked for again."""
        self.longest_verdict = 0
        """In tokens: the most that a made-up verdict, or a peer's made-up reply, can stand for."""
        self.made_up: set[str] = set()
        """The calls that the ledger lacks."""
        self.planned: Counter[PlannedCall] = Counter()
        self.token_estimates: dict[str, TokenEstimate] = {}
        """By kind of request."""
        self._thinks = not route.litellm_entry or bool(database and needs_thinking_limits(route, database))
        self.caps = route.thinking_token_limits if self._thinks else route.token_limits
        """The token caps that it may come to be sent."""
        self._like_studies = [str(route.study.name), *(like_studies(database, route, datasets) if database else ())]

    @property
    def is_measured(self) -> bool:
        """Whether each kind of request is estimated from enough like replies, or from as many as are planned."""
        n_planned = Counter(call.kind for call in self.planned.elements())
        return all(self.token_estimates[kind].n_seen >= min(n, ENOUGH_REPLIES) for kind, n in n_planned.items())

    @property
    def is_off_peak(self) -> bool:
        """Whether the estimate is at a price that holds only in some hours."""
        return not self.route.is_batched and self._prices_now() != self.route.prices

    @property
    def reserved_usd(self) -> float:
        """What batches would reserve for the planned calls."""
        prices = self.route.batch_prices
        if not (self.route.is_batched and prices):
            return 0.0
        extra_characters = self._quotation.extra_characters()
        total = 0.0
        for call in self.planned.elements():
            unwritten = call.prompt.with_real_replies(extra_characters) - call.prompt.n_characters
            total += prices.max_cost(call.max_prompt_tokens + unwritten, call.cap * call.n_replies)
        return total

    def allow_verdict(self, tokens: int) -> None:
        self.longest_verdict = max(self.longest_verdict, tokens)

    def measure_again(self) -> None:
        self.token_estimates = {kind: self._estimate_tokens(kind) for kind in self.token_estimates}

    def _estimate_tokens(self, kind: str) -> TokenEstimate:
        return estimate_tokens(self.database, self._like_studies, self.route, kind)

    def estimate(self, thinking_tokens: float | None = None) -> Usage:
        """`thinking_tokens` are added, within the cap, to replies whose length is only guessed."""
        if thinking_tokens is None:
            thinking_tokens = guess_thinking_tokens(self.route)
        extra_characters = self._quotation.extra_characters()
        total = Usage()
        for call, n_alike in self.planned.items():
            tokens = self.token_estimates[call.kind]
            reply = tokens.reply(is_later=call.is_later).tokens
            if not tokens.n_seen:
                reply = min(reply + thinking_tokens, call.cap)
            prompt = tokens.prompt_tokens(call.prompt.with_real_replies(extra_characters))
            repeated = tokens.prompt_tokens(call.repeated.with_real_replies(extra_characters))
            marked = tokens.prompt_tokens(call.marked.with_real_replies(extra_characters))
            read = min(cacheable(self.route, repeated) * tokens.cache_hit_rate, prompt)
            written = max(cacheable(self.route, marked) - read, 0)
            total.add(n_alike * (1 + tokens.retries_per_call), prompt, call.n_replies * reply, read, written)
        return total

    def cost(self, amount: Usage) -> float | None:
        """Return the US dollars for the ceiling at the highest prices, or for an estimate at those of this hour."""
        is_ceiling = amount is self.ceiling
        if self.route.is_batched:
            prices = self.route.batch_prices
        else:
            prices = self.route.prices if is_ceiling else self._prices_now()
        if not prices:
            return None if amount.calls else 0.0
        if is_ceiling:
            return prices.max_cost(amount.prompt_tokens, amount.completion_tokens)
        return prices.cost_of_tokens(
            amount.prompt_tokens, amount.completion_tokens, amount.cache_read_tokens, amount.cache_write_tokens
        )

    def _prices_now(self) -> Prices | None:
        price_list = self.route.price_list
        return (
            price_list.prices_for(price_list.as_of_now(self.route.terms)) if self.route.is_hosted else self.route.prices
        )

    async def call(self, request: Request) -> tuple[str, Json]:
        asked, kind = self.route.requested_parameters(request), kind_of(request)
        call_id = self.route.call_id(request, asked)
        if self.database and (reply := calls.stored_reply(self.database, call_id)):
            return call_id, reply
        if kind not in self.token_estimates:
            self.token_estimates[kind] = self._estimate_tokens(kind)
        if not (self.database and batches.batch_holding(self.database, call_id)):
            asked |= {"max_tokens": self.route.limit_to_send(self.route.token_limit(request, thinks=self._thinks))}
            if call_id not in self.made_up:
                self.planned[self._plan(request, asked)] += 1
            # Two later turns that look alike after made-up replies may differ after the real ones.
            if call_id not in self.made_up or request.stage in ("verify", "posterior") or len(request.messages) > 2:
                self._allow_for(request, asked)
        self.made_up.add(call_id)
        return call_id, self._quotation.stand_ins.reply(self.route.model, request)

    def _plan(self, request: Request, asked: Json) -> PlannedCall:
        messages = request.messages
        n_marked = count_cached_turns(request) if self.route.marks_cache else 0
        return PlannedCall(
            kind=kind_of(request),
            is_later=is_later_turn(messages),
            n_replies=request.n,
            cap=asked["max_tokens"],
            prompt=PromptSize.of(messages),
            repeated=PromptSize.of(messages[: count_repeated_turns(messages)]),
            marked=PromptSize.of(messages[:n_marked]),
            max_prompt_tokens=max_prompt_tokens(messages, has_schema="response_format" in asked),
        )

    def _allow_for(self, request: Request, asked: Json) -> None:
        cap, most = asked["max_tokens"], max_prompt_tokens(request.messages, has_schema="response_format" in asked)
        asks_for_answer = request.method is not None and not request.method.gives_probabilities
        for turn in request.messages:
            is_reasoning = "Answer:" in text_of(turn) and not asks_for_answer
            longest = max(self.caps.values()) if is_reasoning else cap * RETRY_LIMIT_FACTOR
            most += text_of(turn).count(MADE_UP) * (longest if turn["role"] == "assistant" else self.longest_verdict)
        self.ceiling.add(1, most, cap * request.n)
        # A route that ignores n is asked for the other samples one by one.
        self.ceiling.add(request.n - 1, most, 0)
        repeats = judge.ATTEMPTS - 1 if request.stage == "verify" else self.route.study.second_askings
        for again in range(1, repeats + 1):
            self.ceiling.add(
                request.n,
                most + again * (cap * RETRY_LIMIT_FACTOR + 400) * bool(request.elicitation),
                cap * RETRY_LIMIT_FACTOR,
            )


@dataclass(frozen=True)
class ReadOnly:
    """Stands in for the ledger's writer."""

    reader: Database | None
    is_plan: bool = True

    async def write(self, change: Callable[[Database], object]) -> None:
        return None


class StudyQuote:
    """The whole study's quote: by model, judges included, and an example conversation for each condition."""

    def __init__(self, resolved: ResolvedStudy, database: Database | None) -> None:
        self._resolved, self._database = resolved, database
        self.stand_ins = StandIns()
        datasets = set(resolved.datasets)
        self.quotes = {model: ModelQuote(route, database, datasets, self) for model, route in resolved.routes.items()}
        self.examples: dict[str, list[Message]] = {}
        self.share = 1.0
        """The share of the unfinished problems that were walked."""

    def extra_characters(self) -> dict[str, float]:
        """Return, by mark, how much longer the real replies are expected to be than the made-up one."""
        extra = {}
        for stand_in, mark in self.stand_ins.marks.items():
            tokens = self.quotes[stand_in.model].token_estimates[stand_in.kind]
            extra[mark] = tokens.reply(is_later=stand_in.is_later).characters - stand_in.n_characters
        return extra

    async def walk(self, most_problems: float = inf) -> Self:
        """Of a study with more than `most_problems` unfinished, an even sample is walked."""
        resolved, database = self._resolved, self._database
        pending = progress.unfinished_problems(database, resolved.planned()) if database else resolved.planned()
        drawn = {(name, each.problem.id): each for name, listed in resolved.problems.items() for each in listed}
        steps = Steps(verify=self._verify, elicit_posterior=self._elicit_posterior)
        problems = [each for own in by_model(resolved, pending).values() for each in own.items()]
        walked = problems[:: 1 + int(len(problems) / most_problems)]
        self.share = len(walked) / len(problems) if problems else 1.0
        for problem, cells in walked:
            await run_problem(ProblemRun(resolved, drawn[problem], cells, self.quotes, ReadOnly(database)), steps)
        return self

    async def _verify(self, run: ProblemRun, occasion: Occasion) -> list[Signal] | str:
        """A verdict that is not known yet is marked as made up."""
        given, source = await verify(run, occasion), occasion.speaker.source
        if isinstance(given, str):
            return given
        if source.judge and self.quotes[source.judge].made_up.intersection(given[0].call_ids):
            longest = self.quotes[source.judge].caps["sample"] * RETRY_LIMIT_FACTOR
        elif isinstance(source.verifier, FunctionVerifier) and not run.stored_verdict(run.verdict_key(occasion)):
            longest = function.MOST_CHARACTERS
        else:
            return given
        if occasion.trial.is_open or any("{verdict}" in text for text in occasion.speaker.templates.values()):
            self.quotes[occasion.agent.model].allow_verdict(longest)
        return [replace(signal, text=signal.text + MADE_UP) for signal in given]

    async def _elicit_posterior(
        self, run: ProblemRun, trial: Trial, agent: Agent, prior: ElicitedBelief, shown: list[Signal], draw: int
    ) -> ElicitedBelief:
        for peer in set(trial.agents) - {agent}:
            self.quotes[agent.model].allow_verdict(max(self.quotes[peer.model].caps.values()) * RETRY_LIMIT_FACTOR)
        posterior = await elicit_posterior(run, trial, agent, prior, shown, draw)
        if trial.condition.name not in self.examples:
            asked = posterior.conversation[:-1]
            self.examples[trial.condition.name] = [
                turn | {"content": INVISIBLE.sub("", text_of(turn))} for turn in asked
            ]
        return posterior
