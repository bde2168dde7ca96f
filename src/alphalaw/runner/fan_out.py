"""Running many problems at once, a bounded window at a time."""

import asyncio
import logging
import sys
from collections import deque
from collections.abc import AsyncIterator, Awaitable, Callable, Collection
from contextlib import asynccontextmanager
from dataclasses import dataclass, field
from functools import partial
from typing import Never

from tqdm import tqdm

from alphalaw.activity import progress_bar
from alphalaw.errors import StorageError
from alphalaw.models.faults import HaltedError
from alphalaw.models.gateway import Gateway
from alphalaw.runner.batch_rounds import BatchRounds, open_gateway
from alphalaw.runner.budget_gate import BudgetGate, ProblemCost, meter_gateways
from alphalaw.runner.conversation import run_problem
from alphalaw.runner.interrupts import Interrupt
from alphalaw.runner.outcome import Outcome
from alphalaw.runner.pending import CellsByProblem, ProblemKey, group_by_model
from alphalaw.runner.problem_run import ProblemRun
from alphalaw.runner.steps import Steps
from alphalaw.runner.study_setup import StudySetup
from alphalaw.store.ledger import batches, snapshots, studies
from alphalaw.store.ledger.database import Database
from alphalaw.store.ledger.studies import Cell, PlannedProblems
from alphalaw.store.ledger.writer import LedgerWriter
from alphalaw.study.locked_settings import FileHashes, Owner
from alphalaw.workspace import Workspace

log = logging.getLogger("alphalaw")
WINDOW = 2
"""Problems under way, per request that may be in flight."""
POLL_S = 0.05


@dataclass
class RunHooks:
    """What the caller gives a run. The defaults run it without Prefect."""

    steps: Steps = field(default_factory=Steps)
    keep_pace: Callable[[], Awaitable[None]] = field(default_factory=lambda: partial(asyncio.sleep, 0))
    """Awaited after each problem is started."""
    run_id: str = ""
    interrupt: Interrupt = field(default_factory=Interrupt)


async def fan_out(setup: StudySetup, pending: PlannedProblems, workspace: Workspace, hooks: RunHooks) -> Outcome:
    """Hosted models run side by side; local ones take turns, since they share this machine."""
    with Database.open(workspace) as ledger:
        with_batches = {batch.model for batch in batches.outstanding_batches(ledger, setup.name)}
    if not pending and not with_batches:
        return Outcome()
    problems = group_by_model(setup, pending)
    total, pause_s = sum(map(len, problems.values())), 0.2 if sys.stderr.isatty() else 10
    showing = progress_bar(total=total, unit="problem", mininterval=pause_s, smoothing=0)
    interrupt = hooks.interrupt
    with interrupt.on_signals(), LedgerWriter(workspace, hooks.run_id, interrupt.is_overdue) as writer, showing as bar:
        for owner, function in setup.functions.items():
            function.save_files = partial(_save_files, writer, setup.name, owner)
        called = _models_called(setup, pending) | with_batches
        gateways = {name: open_gateway(route, writer) for name, route in setup.routes.items() if name in called}
        running = asyncio.create_task(_Models(setup, gateways, writer, hooks, bar).run(problems))
        watching = asyncio.create_task(_stop_when_interrupted(interrupt, list(gateways.values()), running))
        try:
            await running
        except asyncio.CancelledError:
            if not interrupt.is_set:
                raise
        finally:
            watching.cancel()
    halts = {model: gateway.halt for model, gateway in gateways.items() if gateway.halt}
    bought = sum(gateway.n_new_replies for gateway in gateways.values())
    return Outcome(halts, bought, writer.storage_error, interrupt.is_set)


async def _save_files(writer: LedgerWriter, study: str, owner: Owner, files: FileHashes) -> None:
    await writer.write(lambda database: studies.lock_files(database, study, owner, files))


def _models_called(setup: StudySetup, cells: Collection[Cell]) -> set[str]:
    judges = (setup.conditions[cell.condition].judges for cell in cells)
    return _answering(setup, cells).union(*judges)


def _answering(setup: StudySetup, cells: Collection[Cell]) -> set[str]:
    return {own.model for cell in cells for own in setup.team_cells(cell)}


class _Models:
    """Takes each model through its problems: once if it is called live, and in rounds if it uses batches."""

    def __init__(
        self, setup: StudySetup, gateways: dict[str, Gateway], writer: LedgerWriter, hooks: RunHooks, bar: "tqdm[Never]"
    ) -> None:
        self._setup, self._gateways, self._writer, self._hooks, self._bar = setup, gateways, writer, hooks, bar
        self._rounds = BatchRounds(setup.study, gateways.values(), writer.reader)
        self._this_machine = asyncio.Lock()
        """Held for whole conversations and never by one agent, so agents that wait for each other cannot block."""
        self._trials = self._fallbacks = 0
        budget = setup.study.budget
        self._gate = None if budget is None else BudgetGate(setup, budget, writer)

    async def run(self, problems: dict[str, CellsByProblem]) -> None:
        try:
            await self._rounds.collect_earlier()
            await asyncio.gather(*(self._run_model(model, own) for model, own in problems.items()))
        except* StorageError as errors:
            self._writer.storage_error = self._writer.storage_error or StorageError(str(errors.exceptions[0]))
        finally:
            self._rounds.stop_waiting()
            await asyncio.gather(*(gateway.close() for gateway in self._gateways.values()))

    async def _run_model(self, model: str, problems: CellsByProblem) -> None:
        used = self._gateways_of({cell for cells in problems.values() for cell in cells})
        if self._rounds.are_needed_for(used):
            await self._rounds.run(partial(self._run_problems, model, problems, is_round=True), used)
        else:
            await self._run_problems(model, problems, is_round=False)

    async def _run_problems(self, model: str, problems: CellsByProblem, *, is_round: bool) -> bool:
        """Leaves in `problems` the trials that still wait, and says whether there are any."""
        setup, gateways, gateway = self._setup, self._gateways, self._gateways[model]
        room = asyncio.Semaphore(WINDOW * gateway.throttle.max_concurrency)
        started: deque[tuple[ProblemRun, asyncio.Task[None]]] = deque()

        async def run_one(run: ProblemRun, cost: ProblemCost | None) -> None:
            try:
                await run_problem(run, self._hooks.steps)
            finally:
                room.release()
            if self._gate and cost:
                waits = is_round and bool(run.waiting)
                is_whole = set(run.cells) <= run.is_fallback.keys() and not any(run.is_fallback.values())
                await self._gate.release(
                    cost, run.cells[0].dataset, run.problem.id, is_waiting=waits, ran_every_turn=is_whole
                )
            key = ProblemKey(run.cells[0].dataset, run.problem.id)
            problems[key] = [cell for cell in run.cells if cell in run.waiting]
            if not problems[key]:
                del problems[key]
            self._show(run, is_over=not (is_round and run.waiting))

        answering = _answering(setup, {cell for cells in problems.values() for cell in cells})
        async with self._turn_on_this_machine(answering), asyncio.TaskGroup() as group:
            for (dataset, id), cells in list(problems.items()):
                await room.acquire()
                if not is_round:
                    # Behind a long line of samples, all problems would reach each later step at the same moment.
                    await gateway.throttle.wait_for_short_queue()
                    _note_fallbacks(gateways, started)
                    # A prior is not bought for a trial whose peer or judge has stopped.
                    cells = [cell for cell in cells if not any(used.is_stopped for used in self._gateways_of([cell]))]
                # A round goes on after its model has stopped, to finish the trials whose replies have come.
                if not cells or (self._hooks.interrupt.is_set if is_round else gateway.is_stopped):
                    break
                drawn = await self._writer.read(snapshots.drawn_problem, setup.name, dataset, id)
                cost = None
                if self._gate:
                    cost = await self._gate.admit(drawn.problem, cells, self._gateways_of(cells), is_batched=is_round)
                    if cost is None:
                        # Problems begin in order, so none of the later ones has begun either.
                        break
                run = ProblemRun(
                    setup, drawn, cells, meter_gateways(gateways, cost) if cost else gateways, self._writer
                )
                task = group.create_task(run_one(run, cost))
                if not is_round:
                    started.append((run, task))
                await self._hooks.keep_pace()
        return bool(problems)

    @asynccontextmanager
    async def _turn_on_this_machine(self, models: Collection[str]) -> AsyncIterator[None]:
        """Wait until no other model runs on this machine, if any of these models does."""
        gateways = [self._gateways[model] for model in models]
        if not any(gateway.route.runs_on_this_machine for gateway in gateways):
            yield
            return
        async with self._this_machine:
            yield
            for gateway in gateways:
                if gateway.route.vllm_model:
                    # This stops its server, whose memory the next model needs.
                    await gateway.close()

    def _gateways_of(self, cells: Collection[Cell]) -> list[Gateway]:
        return [self._gateways[model] for model in sorted(_models_called(self._setup, cells))]

    def _show(self, run: ProblemRun, *, is_over: bool) -> None:
        self._trials += len(run.is_fallback)
        self._fallbacks += sum(run.is_fallback.values())
        if self._fallbacks:
            self._bar.set_postfix_str(f"{self._fallbacks} of {self._trials} trials are fallbacks", refresh=False)
        self._bar.update(int(is_over))


def _note_fallbacks(gateways: dict[str, Gateway], started: deque[tuple[ProblemRun, asyncio.Task[None]]]) -> None:
    """In the order of starting, as fallbacks end sooner; and one trial of a problem, as they share a prior."""
    while started and started[0][1].done():
        run = started.popleft()[0]
        ended = [own for cell in reversed(run.cells) for own in run.setup.team_cells(cell) if own in run.is_fallback]
        for cell in {(own.model, own.elicitation): own for own in ended}.values():
            gateways[cell.model].record_trial(cell.elicitation, run.is_fallback[cell])


async def _stop_when_interrupted(interrupt: Interrupt, gateways: list[Gateway], running: asyncio.Future[None]) -> None:
    """Send nothing more, and give the replies in flight time to be stored."""
    while not interrupt.is_set:
        await asyncio.sleep(POLL_S)
    log.warning("stopping; waiting for the replies in flight")
    for gateway in gateways:
        gateway.stop(HaltedError("interrupted", "interrupted"))
    while not interrupt.is_overdue():
        await asyncio.sleep(POLL_S)
    running.cancel()
