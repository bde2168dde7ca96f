"""What a study still has to buy, found by walking its protocol with made-up replies for the missing ones."""

import json
import re
from collections.abc import Callable
from dataclasses import dataclass, replace
from math import inf
from string import ascii_uppercase as LETTERS
from typing import Self

from alphalaw.flows.conversation import run_problem
from alphalaw.flows.money.habits import Habit, characters, guessed_thinking, kind_of, learn, like_studies
from alphalaw.flows.pending import by_model
from alphalaw.flows.resolved import ResolvedStudy
from alphalaw.models.prices import most_prompt_tokens
from alphalaw.models.room import has_thought_past_its_cap
from alphalaw.models.route import MORE_ROOM, Route
from alphalaw.protocol.asking import Elicited, Message, Request, text_of
from alphalaw.protocol.replies import Json
from alphalaw.protocol.signal import Signal
from alphalaw.protocol.trial import Trial
from alphalaw.protocol.verifiers import function, judge
from alphalaw.store.ledger import batches, calls, progress
from alphalaw.store.ledger.database import Database
from alphalaw.study.teams import Agent
from alphalaw.study.verifiers import FunctionVerifier
from alphalaw.tasks.problem_run import Occasion, ProblemRun
from alphalaw.tasks.steps import Steps, elicit_posterior, verify

MADE_UP = "\u2063"
"""An invisible mark on each made-up reply, so that later turns can be told to hold one."""
FILLER = "\u2062"
"""Gives made-up reasoning the length of the real one, which later prompts are paid for."""
INVISIBLE = re.compile(rf" *{MADE_UP}|{FILLER}+")


@dataclass
class Amount:
    calls: float = 0
    prompt_tokens: float = 0
    completion_tokens: float = 0

    def add(self, calls: float, prompt_tokens: float, completion_tokens: float) -> None:
        self.calls += calls
        self.prompt_tokens += calls * prompt_tokens
        self.completion_tokens += calls * completion_tokens


@dataclass
class Askings:
    """The first askings of one kind of request that are still to buy."""

    calls: int = 0
    characters: int = 0
    replies: int = 0
    """A call for several samples has several."""
    cap: int = 0


class Quote:
    """For one model. It stands in for the gateway, and adds up what the gateway would buy."""

    def __init__(self, route: Route, database: Database | None, datasets: set[str]) -> None:
        self.route, self.database, self.batches_samples = route, database, route.batches_samples
        self.ceiling = Amount()
        """If every reply fills its token cap and is asked for again."""
        self.longest_verdict = 0
        """In tokens: the most that a made-up verdict, or a peer's made-up reply, can stand for."""
        self.made_up: set[str] = set()
        """The calls that the ledger lacks."""
        self.wanted: dict[str, Askings] = {}
        self.habits: dict[str, Habit] = {}
        self.reserved_usd = 0.0
        """What batches would reserve for the first askings."""
        self._thinks = not route.listed or bool(database and has_thought_past_its_cap(route, database))
        self.caps = route.thinking_caps if self._thinks else route.caps
        """The token caps that it may come to be sent."""
        self._like_studies = [str(route.study.name), *(like_studies(database, route, datasets) if database else ())]

    @property
    def n_seen(self) -> float:
        """The fewest like replies that any kind of request is estimated from."""
        return min((self.habits[kind].n_seen for kind in self.wanted), default=inf)

    def allow_verdict(self, tokens: int) -> None:
        self.longest_verdict = max(self.longest_verdict, tokens)

    def learn_again(self) -> None:
        self.habits = {kind: self._learn(kind) for kind in self.habits}

    def _learn(self, kind: str) -> Habit:
        return learn(self.database, self._like_studies, self.route.model, kind)

    def estimate(self, thinking_tokens: float | None = None) -> Amount:
        """`thinking_tokens` are added, within the cap, to replies whose length is only guessed."""
        total, thinking = Amount(), guessed_thinking(self.route) if thinking_tokens is None else thinking_tokens
        for kind, wanted in self.wanted.items():
            habit = self.habits[kind]
            length = habit.completion_tokens if habit.n_seen else min(habit.completion_tokens + thinking, wanted.cap)
            prompt, completion = wanted.characters * habit.tokens_per_character, wanted.replies * length
            total.add(wanted.calls * (1 + habit.second_askings), prompt / wanted.calls, completion / wanted.calls)
        return total

    def cost(self, amount: Amount) -> float | None:
        if not (prices := self.route.batch_prices if self.route.is_batched else self.route.prices):
            return None if amount.calls else 0.0
        price = prices.most if amount is self.ceiling else prices.of
        return price(amount.prompt_tokens, amount.completion_tokens)

    async def buy(self, request: Request) -> tuple[str, Json]:
        asked, kind = self.route.asked(request), kind_of(request)
        call_id = self.route.call_id(request, asked)
        if self.database and (reply := calls.stored_reply(self.database, call_id)):
            return call_id, reply
        if kind not in self.habits:
            self.habits[kind] = self._learn(kind)
        if not (self.database and batches.holder(self.database, call_id)):
            asked |= {"max_tokens": self.route.cap_to_send(self.route.cap(request, thinks=self._thinks))}
            if call_id not in self.made_up:
                self._expect(request, asked)
            # Two later turns that look alike after made-up replies may differ after the real ones.
            if call_id not in self.made_up or request.stage in ("verify", "posterior") or len(request.messages) > 2:
                self._allow_for(request, asked)
        self.made_up.add(call_id)
        return call_id, _made_up(request, self.habits[kind])

    def _expect(self, request: Request, asked: Json) -> None:
        wanted = self.wanted.setdefault(kind_of(request), Askings())
        wanted.calls += 1
        wanted.characters += characters(request.messages)
        wanted.replies += request.n
        wanted.cap = max(wanted.cap, asked["max_tokens"])
        if self.route.is_batched and (prices := self.route.batch_prices):
            most = most_prompt_tokens(request.messages, has_schema="response_format" in asked)
            self.reserved_usd += prices.most(most, asked["max_tokens"] * request.n)

    def _allow_for(self, request: Request, asked: Json) -> None:
        cap, most = asked["max_tokens"], most_prompt_tokens(request.messages, has_schema="response_format" in asked)
        for turn in request.messages:
            is_reasoning = "Answer:" in text_of(turn) and request.elicitation != "answer"
            longest = max(self.caps.values()) if is_reasoning else cap * MORE_ROOM
            most += text_of(turn).count(MADE_UP) * (longest if turn["role"] == "assistant" else self.longest_verdict)
        self.ceiling.add(1, most, cap * request.n)
        # A route that ignores n is asked for the other samples one by one.
        self.ceiling.add(request.n - 1, most, 0)
        repeats = judge.ATTEMPTS - 1 if request.stage == "verify" else self.route.study.second_askings
        for again in range(1, repeats + 1):
            self.ceiling.add(
                request.n, most + again * (cap * MORE_ROOM + 400) * bool(request.elicitation), cap * MORE_ROOM
            )


@dataclass(frozen=True)
class ReadOnly:
    """Stands in for the ledger's writer."""

    reader: Database | None
    is_plan: bool = True

    async def write(self, change: Callable[[Database], object]) -> None:
        return None


def _made_up(request: Request, habit: Habit) -> Json:
    if request.elicitation == "logprobs":
        listed = {"top_logprobs": {"A": 0.0}}
        return {"choices": [{"message": {"content": "A"}, "logprobs": listed}]}
    if request.elicitation == "stated":
        uniform = json.dumps({letter: round(1 / request.k, 3) for letter in LETTERS[: request.k]})
        return {"choices": [{"message": {"content": uniform.ljust(round(habit.reply_characters)) + MADE_UP}}]}
    if request.stage == "verify":
        verdict = "fail" if request.messages[-1]["content"].endswith(judge.INSTRUCTIONS["pass_fail"]) else "B"
        return {"choices": [{"message": {"content": f"(the judge's reasons)\nAnswer: {verdict}"}}]}
    if request.stage != "sample":
        reasoning = "(its reasoning)".ljust(round(habit.reply_characters), FILLER)
        answer = "1000" if request.elicitation and not request.k else "A"
        return {"choices": [{"message": {"content": f"{reasoning}{MADE_UP}\nAnswer: {answer}"}}]}
    answers = range(request.sample_index, request.sample_index + request.n)
    return {"choices": [{"message": {"content": f"Answer: {1000 + answer}"}} for answer in answers]}


class Quotation:
    """The whole study's quote: by model, judges included, and an example conversation for each condition."""

    def __init__(self, resolved: ResolvedStudy, database: Database | None) -> None:
        self._resolved, self._database = resolved, database
        self.quotes = {model: Quote(route, database, {*resolved.datasets}) for model, route in resolved.routes.items()}
        self.examples: dict[str, list[Message]] = {}
        self.share = 1.0
        """The share of the unfinished problems that were walked."""

    async def walk(self, most_problems: float = inf) -> Self:
        """Of a study with more than `most_problems` unfinished, an even sample is walked."""
        resolved, database = self._resolved, self._database
        pending = progress.unfinished(database, resolved.planned()) if database else resolved.planned()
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
        given, source = await verify(run, occasion), occasion.voice.source
        if isinstance(given, str):
            return given
        if source.judge and self.quotes[source.judge].made_up.intersection(given[0].call_ids):
            longest = self.quotes[source.judge].caps["sample"] * MORE_ROOM
        elif isinstance(source.verifier, FunctionVerifier) and not run.stored_verdict(run.verdict_key(occasion)):
            longest = function.MOST_CHARACTERS
        else:
            return given
        if occasion.trial.is_open or any("{verdict}" in text for text in occasion.voice.templates.values()):
            self.quotes[occasion.agent.model].allow_verdict(longest)
        return [replace(signal, text=signal.text + MADE_UP) for signal in given]

    async def _elicit_posterior(
        self, run: ProblemRun, trial: Trial, agent: Agent, prior: Elicited, shown: list[Signal], draw: int
    ) -> Elicited:
        for peer in set(trial.agents) - {agent}:
            self.quotes[agent.model].allow_verdict(max(self.quotes[peer.model].caps.values()) * MORE_ROOM)
        posterior = await elicit_posterior(run, trial, agent, prior, shown, draw)
        if trial.condition.name not in self.examples:
            asked = posterior.conversation[:-1]
            self.examples[trial.condition.name] = [
                turn | {"content": INVISIBLE.sub("", text_of(turn))} for turn in asked
            ]
        return posterior
