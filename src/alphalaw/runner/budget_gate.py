"""Starting only as many problems as the budget can finish.

A problem gives a result only once all its turns are answered. If many were under way when the money ran out, their
replies would be paid for and give nothing. So near the budget a new problem waits for those that have begun.

`fan_out` calls `BudgetGate.admit` before each problem, and `BudgetGate.release` after it.
"""

import asyncio
import time
from collections import defaultdict
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from itertools import product
from math import sqrt

from alphalaw.datasets.problem import Problem
from alphalaw.models.gateway import Gateway
from alphalaw.models.pricing.prices import max_prompt_tokens
from alphalaw.models.route import Route
from alphalaw.protocol.elicitations import ELICITATIONS
from alphalaw.protocol.exchanges.logged import LoggedConversation
from alphalaw.protocol.messages import user_turn
from alphalaw.protocol.replies import Json
from alphalaw.protocol.requests import Request
from alphalaw.protocol.sampling import sample_count
from alphalaw.runner.study_setup import StudySetup
from alphalaw.store.ledger import calls
from alphalaw.store.ledger.studies import Cell
from alphalaw.store.ledger.writer import LedgerWriter

POLL_S = 0.5
"""How often a waiting problem looks at the ledger, where other runs and shards also spend."""
MIN_LATER_TURN_FACTOR = 1.5
"""A later turn is expected to cost at least this many times the first, since its prompt is longer."""


@dataclass(eq=False)
class ProblemCost:
    """What one model's run of one problem is expected to cost, and has cost so far."""

    model: str
    """The model that runs the problem. Its peers' and judges' calls count here too."""
    n_planned_calls: int
    """Roughly how many calls the problem needs."""
    max_usd_per_call: float
    """What its most expensive call reserves, going by the prompt and the token limit. It is 0 for a free model."""
    call_ids: set[str] = field(default_factory=set)
    """The calls that have been answered."""
    spent_usd: float = 0.0
    """What those calls cost. It is brought up to date when the problem ends or waits for a batch."""


@dataclass
class MeteredGateway:
    """Passes one problem's requests on to a model, and notes which calls they were."""

    gateway: Gateway
    """The model's own gateway."""
    cost: ProblemCost
    """Where the calls are noted."""

    @property
    def batches_samples(self) -> bool:
        """Whether the model returns several samples for one call."""
        return self.gateway.batches_samples

    async def call(self, request: Request) -> tuple[str, Json]:
        """Call the model, and return the call's key and its reply."""
        reservation = _reservation_usd(self.gateway.route, request)
        self.cost.max_usd_per_call = max(self.cost.max_usd_per_call, reservation)
        call_id, reply = await self.gateway.call(request)
        self.cost.call_ids.add(call_id)
        return call_id, reply


@dataclass
class CostHistory:
    """What one model's ended problems have cost in this run."""

    n_problems: int = 0
    """How many problems have ended."""
    n_calls: int = 0
    """Their calls, counted in the same rough way as `ProblemCost.n_planned_calls`."""
    spent_usd: float = 0.0
    """What they cost together."""


class BudgetGate:
    """Decides when a run's next problem may start. The ledger's reservations are what enforce the budget."""

    def __init__(self, setup: StudySetup, budget_usd: float, writer: LedgerWriter) -> None:
        self._setup = setup
        self._budget_usd = budget_usd
        self._writer = writer
        self._running: set[ProblemCost] = set()
        self._in_batches: dict[tuple[str, str, str], ProblemCost] = {}
        """The problems that have begun and wait for a batch, by model, dataset and id."""
        self._history: dict[str, CostHistory] = defaultdict(CostHistory)
        self._largest_reservation_usd = 0.0
        self._rates: dict[str, float | None] = {}
        """The expected dollars per call, by model, as of `_spare_counted_at`. None before the model's first reply."""
        self._spare_usd = 0.0
        """What the budget has left beyond the expected cost of the problems that have begun."""
        self._spare_counted_at = 0.0
        self._admission_lock = asyncio.Lock()
        """Models take turns, so that a cheap one does not keep an expensive one waiting."""
        self._problem_ended = asyncio.Event()

    async def admit(
        self, problem: Problem, cells: list[Cell], gateways: list[Gateway], *, is_batched: bool
    ) -> ProblemCost | None:
        """Wait until the budget covers this problem and all that have begun.

        Returns the record of the problem's cost, or None if the problem has to wait for this model's batches.
        With nothing else under way a problem always starts, even if the money may not last. The budget is then used
        up, and at most that one problem is left unfinished.
        """
        model = cells[0].model
        cost = self._in_batches.pop((model, cells[0].dataset, problem.id), None)
        if cost is None:
            cost = self._new_cost(problem, cells, gateways)
            # A problem whose calls are free never waits, and is not tracked.
            if cost.max_usd_per_call and not await self._wait_for_money(cost, gateways, is_batched):
                return None
        if cost.max_usd_per_call:
            self._running.add(cost)
        return cost

    async def release(
        self, cost: ProblemCost, dataset: str, problem_id: str, *, is_waiting: bool, ran_every_turn: bool
    ) -> None:
        """Note that a problem is no longer running, and learn from what it cost.

        Args:
            cost: What `admit` returned for it.
            dataset: The problem's dataset.
            problem_id: The problem's id.
            is_waiting: Whether it has only paused, to wait for a batch.
            ran_every_turn: Whether all its trials ran to their end, with no failure, skip or fallback.
        """
        if cost not in self._running:
            return
        try:
            cost.spent_usd = await self._writer.read(calls.total_cost, cost.call_ids)
        finally:
            self._running.discard(cost)
            self._problem_ended.set()

        self._largest_reservation_usd = max(self._largest_reservation_usd, cost.max_usd_per_call)
        if is_waiting:
            self._in_batches[cost.model, dataset, problem_id] = cost
        elif cost.call_ids:
            # A problem that ended early counts only the calls that it made, or a call would seem too cheap.
            n_calls = cost.n_planned_calls if ran_every_turn else min(len(cost.call_ids), cost.n_planned_calls)
            history = self._history[cost.model]
            history.n_problems += 1
            history.n_calls += n_calls
            history.spent_usd += cost.spent_usd

    async def _wait_for_money(self, cost: ProblemCost, gateways: list[Gateway], is_batched: bool) -> bool:
        """Wait until the problem may start. Return False if only the end of a batch could make room for it."""
        async with self._admission_lock:
            # A model that has stopped makes no call, and may still finish trials from stored replies.
            while not any(gateway.is_stopped for gateway in gateways):
                self._problem_ended.clear()
                if await self._set_money_aside(cost):
                    break
                if not self._running:
                    must_wait_for_batch = is_batched and self._waiting_for_batches(cost.model)
                    return not must_wait_for_batch
                with suppress(TimeoutError):
                    await asyncio.wait_for(self._problem_ended.wait(), POLL_S)
        return True

    async def _set_money_aside(self, cost: ProblemCost) -> bool:
        """Set this problem's expected cost aside if the budget has that much to spare, and return whether it has."""
        # A batch can hold many thousands of problems, so their costs are not added up again for each new one.
        if time.monotonic() > self._spare_counted_at + POLL_S or not self._fits(cost):
            await self._count_spare_money(cost)
        if not self._fits(cost):
            return False
        self._spare_usd -= self._remaining_usd(cost)
        return True

    def _fits(self, cost: ProblemCost) -> bool:
        """Return whether the problem's remaining cost fits in the spare money, as last counted."""
        return cost.model in self._rates and self._remaining_usd(cost) <= self._spare_usd

    def _remaining_usd(self, cost: ProblemCost) -> float:
        rate = self._rates[cost.model]
        expected_usd = cost.n_planned_calls * (cost.max_usd_per_call if rate is None else rate)
        return max(expected_usd - cost.spent_usd, 0.0)

    async def _count_spare_money(self, new: ProblemCost) -> None:
        """Work out what is left of this run's share of the budget once the begun problems are finished."""
        # `commitments` sums up the study's money in the ledger. It is unrelated to the profile's term "commitment".
        spent_usd = (await self._writer.read(calls.commitments, self._setup.name)).spent_usd
        begun = [*self._running, *self._in_batches.values()]
        models = {cost.model for cost in (*begun, new)}
        self._rates = {model: self._usd_per_call(model) for model in models}
        # A call is sent only if its whole reservation fits, so that much of the budget can never be spent.
        reservation_usd = max(self._largest_reservation_usd, *(cost.max_usd_per_call for cost in (*begun, new)))
        # Each shard has a gate of its own, and takes an equal share of what is left.
        left_usd = (self._budget_usd - spent_usd - reservation_usd) / self._setup.study.shards
        self._spare_usd = left_usd - sum(map(self._remaining_usd, begun))
        self._spare_counted_at = time.monotonic()

    def _usd_per_call(self, model: str) -> float | None:
        """Return a cautious estimate of what a call costs in this model's problems, or None before any reply."""
        history = self._history[model]
        if history.n_problems:
            # The first problems to end are few, and tend to be the short ones.
            margin = 1 + 1 / sqrt(history.n_problems)
            return margin * history.spent_usd / history.n_calls

        begun = [cost for cost in self._waiting_for_batches(model) if cost.call_ids]
        if not begun:
            return None
        n_answered = sum(len(cost.call_ids) for cost in begun)
        n_planned = sum(cost.n_planned_calls for cost in begun)
        # Each turn repeats the conversation so far, so at worst its cost grows in proportion to its number.
        growth = max(MIN_LATER_TURN_FACTOR, n_planned / n_answered)
        return growth * sum(cost.spent_usd for cost in begun) / n_answered

    def _waiting_for_batches(self, model: str) -> list[ProblemCost]:
        return [cost for cost in self._in_batches.values() if cost.model == model]

    def _new_cost(self, problem: Problem, cells: list[Cell], gateways: list[Gateway]) -> ProblemCost:
        elicitations = {cell.elicitation for cell in cells if cell.elicitation != "imported"}
        question = [user_turn(problem.question, *problem.options)]
        requests = [Request("prior", question, elicitation=elicitation) for elicitation in elicitations]
        reservations = [_reservation_usd(gateway.route, request) for gateway, request in product(gateways, requests)]
        return ProblemCost(cells[0].model, self._count_calls(problem, cells), max(reservations))

    def _count_calls(self, problem: Problem, cells: list[Cell]) -> int:
        """Count a problem's calls roughly.

        The cost per call is learnt from these same counts, so a miscount by the same factor everywhere cancels out.
        """
        study = self._setup.study
        if study.scan:
            return len(LoggedConversation.from_problem(problem).exchanges())
        if study.replay:
            # Each trial has one call for the reply and one for its label.
            return 2 * len(cells)
        n_calls = sample_count(study, problem)
        for cell in cells:
            condition = self._setup.conditions[cell.condition]
            # `first_answers` is how often the first answer is asked for, and `steps` counts the turns after it.
            n_turns = condition.settings.first_answers + condition.steps
            if not ELICITATIONS[cell.elicitation].gives_probabilities:
                # Without probabilities, the setting `samples` asks for repeated draws of the first two turns.
                n_turns += 2 * (study.samples or 0)
            elif condition.settings.reasons_first:
                # Each turn is one call for the reasoning and one for the belief.
                n_turns *= 2
            if condition.settings.has_trace:
                # One more call writes the trace.
                n_turns += 1
            n_verdicts = condition.steps * sum(source.judge is not None for source in condition.sources)
            n_calls += len(condition.teams[cell.model]) * (n_turns + n_verdicts)
        return n_calls


def meter_gateways(gateways: Mapping[str, Gateway], cost: ProblemCost) -> dict[str, MeteredGateway]:
    """Wrap each gateway so that its calls are noted in one problem's cost."""
    return {model: MeteredGateway(gateway, cost) for model, gateway in gateways.items()}


def _reservation_usd(route: Route, request: Request) -> float:
    """Return the most that a call can cost, which is what the ledger reserves for it."""
    prices = route.batch_prices if route.is_batched else route.prices
    if prices is None:
        return 0.0
    has_schema = request.method is not None and request.method.uses_json_schema
    prompt_tokens = max_prompt_tokens(request.messages, has_schema=has_schema)
    return prices.max_cost(prompt_tokens, route.limit_to_send(route.token_limit(request)) * request.n)
