"""Running all of a study's unfinished problems, many at once.

For each model, a loop starts one problem after another, and keeps a bounded number of them under way. How a single
problem is run is up to the caller: the study flow passes a function that runs Prefect tasks.

All calls to one model go through its *gateway*. A gateway that has *stopped*, for example at the budget, sends no more.
"""

import asyncio
import logging
import sys
from collections import deque
from collections.abc import AsyncIterator, Awaitable, Callable, Collection
from contextlib import asynccontextmanager
from dataclasses import dataclass, field
from functools import partial
from itertools import chain
from typing import Never

from tqdm import tqdm

from alphalaw.activity import progress_bar
from alphalaw.errors import StorageError
from alphalaw.models.faults import HaltedError
from alphalaw.models.gateway import Gateway
from alphalaw.runner import conversation
from alphalaw.runner.batch_rounds import BatchRounds, open_gateway
from alphalaw.runner.budget_gate import BudgetGate, ProblemCost, meter_gateways
from alphalaw.runner.interrupts import Interrupt
from alphalaw.runner.outcome import Outcome
from alphalaw.runner.pending import CellsByProblem, ProblemKey, group_by_model
from alphalaw.runner.problem_run import ProblemRun
from alphalaw.runner.study_setup import StudySetup
from alphalaw.store.ledger import batches, snapshots, studies
from alphalaw.store.ledger.database import Database
from alphalaw.store.ledger.studies import Cell, PlannedProblems
from alphalaw.store.ledger.writer import LedgerWriter
from alphalaw.study.locked_settings import FileHashes, Owner
from alphalaw.workspace import Workspace

log = logging.getLogger("alphalaw")

PROBLEMS_PER_SLOT = 2
"""How many problems are under way for each call that a model may have in flight."""
INTERRUPT_POLL_S = 0.05
TERMINAL_REFRESH_S = 0.2
LOG_REFRESH_S = 10
"""How often the progress bar is drawn when it goes to a file."""


@dataclass
class RunHooks:
    """What the caller contributes to a run. The defaults run it without Prefect."""

    run_problem: Callable[[ProblemRun], Awaitable[None]] = field(default_factory=lambda: conversation.run_problem)
    """Takes one problem through the protocol."""
    keep_pace: Callable[[], Awaitable[None]] = field(default_factory=lambda: partial(asyncio.sleep, 0))
    """Awaited after each problem is started, so that the caller can slow the run down."""
    run_id: str = ""
    """The flow run's id, under which this process shows in the ledger that it is alive."""
    interrupt: Interrupt = field(default_factory=Interrupt)
    """Stops the run when it is set."""


async def fan_out(setup: StudySetup, pending: PlannedProblems, workspace: Workspace, hooks: RunHooks) -> Outcome:
    """Run the pending trials, collect any batches that earlier runs left open, and return how that ended.

    Models on other machines run side by side. Local ones take turns, since they share this machine.
    """
    with Database.open(workspace) as ledger:
        models_with_batches = {batch.model for batch in batches.outstanding_batches(ledger, setup.name)}
    if not pending and not models_with_batches:
        return Outcome()

    problems_by_model = group_by_model(setup, pending)
    n_problems = sum(map(len, problems_by_model.values()))
    refresh_s = TERMINAL_REFRESH_S if sys.stderr.isatty() else LOG_REFRESH_S
    interrupt = hooks.interrupt
    with (
        interrupt.on_signals(),
        LedgerWriter(workspace, hooks.run_id, interrupt.is_overdue) as writer,
        progress_bar(total=n_problems, unit="problem", mininterval=refresh_s, smoothing=0) as bar,
    ):
        for owner, function in setup.functions.items():
            # A user's function calls this with the files that it has opened.
            function.save_files = partial(_lock_opened_files, writer, setup.name, owner)
        models = _called_models(setup, pending) | models_with_batches
        gateways = {model: open_gateway(route, writer) for model, route in setup.routes.items() if model in models}
        scheduler = _Scheduler(setup, gateways, writer, hooks, _ProgressDisplay(bar))
        await _run_until_interrupted(asyncio.create_task(scheduler.run(problems_by_model)), gateways, interrupt)

    return Outcome(
        halts={model: gateway.halt for model, gateway in gateways.items() if gateway.halt},
        n_new_replies=sum(gateway.n_new_replies for gateway in gateways.values()),
        storage_error=writer.storage_error,
        was_interrupted=interrupt.is_set,
    )


class _ProgressDisplay:
    """The progress bar, which counts problems and also shows how many trials are fallbacks."""

    def __init__(self, bar: "tqdm[Never]") -> None:
        self._bar = bar
        self._n_trials = 0
        self._n_fallbacks = 0

    def update(self, run: ProblemRun, *, has_ended: bool) -> None:
        self._n_trials += len(run.is_fallback)
        self._n_fallbacks += sum(run.is_fallback.values())
        if self._n_fallbacks:
            self._bar.set_postfix_str(
                f"{self._n_fallbacks} of {self._n_trials} trials had an unreadable reply", refresh=False
            )
        self._bar.update(1 if has_ended else 0)


class _Scheduler:
    """Takes each model through its problems: in one pass if it is called live, and in several if it uses batches."""

    def __init__(
        self,
        setup: StudySetup,
        gateways: dict[str, Gateway],
        writer: LedgerWriter,
        hooks: RunHooks,
        display: _ProgressDisplay,
    ) -> None:
        self._setup = setup
        self._gateways = gateways
        self._writer = writer
        self._hooks = hooks
        self._display = display
        self._batch_rounds = BatchRounds(setup.study, gateways.values(), writer.reader)
        budget = setup.study.budget
        self._budget_gate = None if budget is None else BudgetGate(setup, budget, writer)
        self._local_models_turn = asyncio.Lock()
        """Held for whole conversations and never by one agent, so agents that wait for each other cannot block."""

    async def run(self, problems_by_model: dict[str, CellsByProblem]) -> None:
        try:
            await self._batch_rounds.collect_earlier()
            await asyncio.gather(*(self._run_model(model, problems) for model, problems in problems_by_model.items()))
        except* StorageError as errors:
            self._writer.storage_error = self._writer.storage_error or StorageError(str(errors.exceptions[0]))
        finally:
            self._batch_rounds.stop_waiting()
            await asyncio.gather(*(gateway.close() for gateway in self._gateways.values()))

    async def _run_model(self, model: str, problems: CellsByProblem) -> None:
        gateways = self._gateways_for(_cells_in(problems))
        if self._batch_rounds.are_needed_for(gateways):
            await self._batch_rounds.run(partial(self._run_pass, model, problems, is_batched=True), gateways)
        else:
            await self._run_pass(model, problems, is_batched=False)

    async def _run_pass(self, model: str, problems: CellsByProblem, *, is_batched: bool) -> bool:
        """Run each of a model's problems once.

        Only the unfinished trials stay in `problems`. Return whether there are any.
        """
        gateway = self._gateways[model]
        free_capacity = asyncio.Semaphore(PROBLEMS_PER_SLOT * gateway.throttle.max_concurrency)
        # The problems whose fallbacks are still to be reported, in the order in which they started.
        started: deque[asyncio.Task[ProblemRun]] = deque()

        async def run_one(run: ProblemRun, cost: ProblemCost | None) -> ProblemRun:
            try:
                await self._hooks.run_problem(run)
            finally:
                free_capacity.release()
            await self._account_for(run, cost, problems, is_batched=is_batched)
            return run

        answering_models = _answering_models(self._setup, _cells_in(problems))
        async with self._turn_on_this_machine(answering_models), asyncio.TaskGroup() as running:
            for key, cells in list(problems.items()):
                await free_capacity.acquire()
                if is_batched:
                    # The pass goes on after its model has stopped, to finish the trials whose replies have come.
                    if self._hooks.interrupt.is_set:
                        break
                else:
                    # Start no problem while many calls are queued. Otherwise the problems would all wait for their
                    # samples, and then reach each later step at the same moment.
                    await gateway.throttle.wait_for_short_queue()
                    self._report_fallbacks(started)
                    cells = [cell for cell in cells if self._can_be_finished(cell)]
                    if not cells or gateway.is_stopped:
                        break

                admitted = await self._admit(key, cells, is_batched=is_batched)
                if admitted is None:
                    # Problems begin in order, so none of the later ones has begun either.
                    break
                task = running.create_task(run_one(*admitted))
                if not is_batched:
                    started.append(task)
                await self._hooks.keep_pace()
        return bool(problems)

    @asynccontextmanager
    async def _turn_on_this_machine(self, models: Collection[str]) -> AsyncIterator[None]:
        """If any of these models runs on this machine, wait until the machine is free, and hold it for the block."""
        gateways = [self._gateways[model] for model in models]
        if not any(gateway.route.runs_on_this_machine for gateway in gateways):
            yield
            return
        async with self._local_models_turn:
            yield
            for gateway in gateways:
                if gateway.route.vllm_model:
                    # This stops its server, whose memory the next model needs.
                    await gateway.close()

    async def _admit(
        self, key: ProblemKey, cells: list[Cell], *, is_batched: bool
    ) -> tuple[ProblemRun, ProblemCost | None] | None:
        """Load a problem, and wait until the budget covers it. Return None if it has to wait for a later pass."""
        drawn = await self._writer.read(snapshots.drawn_problem, self._setup.name, key.dataset, key.problem_id)
        if self._budget_gate is None:
            return ProblemRun(self._setup, drawn, cells, self._gateways, self._writer), None
        cost = await self._budget_gate.admit(drawn.problem, cells, self._gateways_for(cells), is_batched=is_batched)
        if cost is None:
            return None
        return ProblemRun(self._setup, drawn, cells, meter_gateways(self._gateways, cost), self._writer), cost

    async def _account_for(
        self, run: ProblemRun, cost: ProblemCost | None, problems: CellsByProblem, *, is_batched: bool
    ) -> None:
        """Update the budget gate, the unfinished `problems` and the progress bar after a problem has run."""
        waits_for_batch = is_batched and bool(run.unfinished_cells)
        if self._budget_gate and cost:
            # `is_fallback` has an entry, true or false, for each trial that has finished.
            is_finished = all(cell in run.is_fallback for cell in run.cells)
            ran_every_turn = is_finished and not any(run.is_fallback.values())
            await self._budget_gate.release(
                cost, run.dataset, run.problem.id, is_waiting=waits_for_batch, ran_every_turn=ran_every_turn
            )

        key = ProblemKey(run.dataset, run.problem.id)
        problems[key] = [cell for cell in run.cells if cell in run.unfinished_cells]
        if not problems[key]:
            del problems[key]
        self._display.update(run, has_ended=not waits_for_batch)

    def _report_fallbacks(self, started: deque[asyncio.Task[ProblemRun]]) -> None:
        """Tell each gateway how the ended trials went, so that it can stop a model whose replies are unusable.

        Problems are reported in the order in which they started, because fallbacks end sooner and would seem more
        common than they are. Only one trial of a problem counts for each model and elicitation, as they share a prior.
        """
        while started and started[0].done():
            task = started.popleft()
            if task.cancelled() or task.exception():
                # The task group raises that error.
                continue
            run = task.result()
            team_cells = chain.from_iterable(self._setup.team_cells(cell) for cell in run.cells)
            reported = set()
            for cell in team_cells:
                if cell in run.is_fallback and (cell.model, cell.elicitation) not in reported:
                    reported.add((cell.model, cell.elicitation))
                    self._gateways[cell.model].record_trial(cell.elicitation, run.is_fallback[cell])

    def _can_be_finished(self, cell: Cell) -> bool:
        """Return False once a peer or a judge of the cell has stopped, since a prior would then be paid for in vain."""
        return not any(gateway.is_stopped for gateway in self._gateways_for([cell]))

    def _gateways_for(self, cells: Collection[Cell]) -> list[Gateway]:
        return [self._gateways[model] for model in sorted(_called_models(self._setup, cells))]


async def _run_until_interrupted(work: asyncio.Task[None], gateways: dict[str, Gateway], interrupt: Interrupt) -> None:
    """Wait for the work. After an interrupt, send nothing more, and cancel it once the time for replies is up."""

    async def stop_when_interrupted() -> None:
        while not interrupt.is_set:
            await asyncio.sleep(INTERRUPT_POLL_S)
        log.warning("Stopping. Waiting for the replies to the calls that were already sent.")
        for gateway in gateways.values():
            gateway.stop(HaltedError("interrupted", "interrupted"))
        while not interrupt.is_overdue():
            await asyncio.sleep(INTERRUPT_POLL_S)
        work.cancel()

    watcher = asyncio.create_task(stop_when_interrupted())
    try:
        await work
    except asyncio.CancelledError:
        if not interrupt.is_set:
            raise
    finally:
        watcher.cancel()


async def _lock_opened_files(writer: LedgerWriter, study: str, owner: Owner, files: FileHashes) -> None:
    """Add the files that a user's function has opened to the study's locked settings."""
    await writer.write(lambda ledger: studies.lock_files(ledger, study, owner, files))


def _cells_in(problems: CellsByProblem) -> set[Cell]:
    return set(chain.from_iterable(problems.values()))


def _answering_models(setup: StudySetup, cells: Collection[Cell]) -> set[str]:
    """Return the models that answer in these cells' conversations."""
    models: set[str] = set()
    for cell in cells:
        models.update(member.model for member in setup.team_cells(cell))
    return models


def _called_models(setup: StudySetup, cells: Collection[Cell]) -> set[str]:
    """Return the models that answer or judge in these cells' conversations."""
    models = _answering_models(setup, cells)
    for cell in cells:
        models.update(setup.conditions[cell.condition].judges)
    return models
