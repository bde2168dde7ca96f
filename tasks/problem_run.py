"""One model's run of one problem: what its trials share, and what they leave in the ledger."""

import asyncio
from collections.abc import AsyncIterator, Awaitable, Callable, Mapping
from contextlib import asynccontextmanager, suppress
from dataclasses import dataclass
from functools import partial
from typing import Protocol, TypeVar

from alphalaw.errors import AlphalawError, StorageError
from alphalaw.protocol.asking import Buyer, Elicited, Sampled, sample_count
from alphalaw.protocol.trial import Agent, Beliefs, DrawnProblem, Trial
from alphalaw.protocol.verifiers.function import Function
from alphalaw.protocol.verifiers.verdict import Case, Verdict
from alphalaw.store.ledger import progress, verdicts
from alphalaw.store.ledger.database import Database
from alphalaw.store.ledger.studies import Cell
from alphalaw.study.treatments import Voice
from alphalaw.tasks.setup import StudySetup

T = TypeVar("T")


class Ledger(Protocol):
    """A `LedgerWriter`, or the stand-in for one with which `plan` writes nothing."""

    @property
    def reader(self) -> Database | None: ...

    @property
    def records_failures(self) -> bool: ...

    def write(self, change: Callable[[Database], T]) -> Awaitable[T | None]: ...


@dataclass(frozen=True)
class Occasion:
    """A source is about to speak to an agent."""

    trial: Trial
    voice: Voice
    agent: Agent
    beliefs: Beliefs
    step: int

    @property
    def case(self) -> Case:
        return self.trial.case(self.voice, self.beliefs[self.trial.agents.index(self.agent)].belief, self.step)


class ProblemRun:
    def __init__(
        self, setup: StudySetup, drawn: DrawnProblem, cells: list[Cell], buyers: Mapping[str, Buyer], ledger: Ledger
    ) -> None:
        """`cells` are the model's unfinished ones for this problem; `buyers` are by model, judges included."""
        self.cells, self.problem, self.model = cells, drawn.problem, cells[0].model
        self.setup, self.buyers, self.ledger, self._drawn = setup, buyers, ledger, drawn
        self.is_fallback: dict[Cell, bool] = {}
        """For each trial that has been asked to its end."""
        self.waiting = set(cells)
        """The trials that are not finished, skipped or failed."""
        self._priors: dict[tuple[str, Agent], asyncio.Future[Elicited]] = {}
        self._n_samples = sample_count(setup.study, self.problem)
        reader = ledger.reader if self._n_samples else None
        stored = reader and progress.stored_sampling(reader, cells[0], self.problem.id)
        self.sampled = Sampled.from_record(stored) if stored else Sampled()

    @property
    def needs_samples(self) -> bool:
        return len(self.sampled.sources) < self._n_samples

    def open_trial(self, cell: Cell) -> Trial:
        """Raises NotApplicable where the cell's condition does not apply to this problem."""
        assert cell.elicitation != "imported", "an imported log is never run"
        condition = self.setup.conditions[cell.condition]
        return Trial(self.setup.study, self.model, self._drawn, cell.elicitation, condition, self.sampled)

    def shared_prior(
        self, trial: Trial, agent: Agent, elicit: Callable[["ProblemRun", Trial, Agent], Awaitable[Elicited]]
    ) -> Awaitable[Elicited]:
        """In trials that open alike, an agent has one and the same prior."""
        if (key := (trial.opening_key, agent)) not in self._priors:
            self._priors[key] = asyncio.ensure_future(elicit(self, trial, agent))
        return self._priors[key]

    def stored_verdict(self, occasion: Occasion) -> Verdict | None:
        reader, is_function = self.ledger.reader, isinstance(self.setup.verifiers[occasion.voice.source], Function)
        return verdicts.stored(reader, self.verdict_key(occasion)) if reader and is_function else None

    def verdict_key(self, occasion: Occasion) -> verdicts.VerdictKey:
        trial, agent = occasion.trial, occasion.agent
        cell = self.setup.name, agent.model, self.cells[0].dataset, trial.elicitation, trial.condition.name
        return *cell, self.problem.id, occasion.step, agent.number, str(occasion.voice.number)

    async def finish(self, cell: Cell, trial: Trial) -> None:
        outcome: progress.Outcome = "fallback" if trial.is_fallback else "done"
        await self.ledger.write(lambda db: progress.finish_trial(db, cell, self.problem.id, outcome, trial.record()))
        self.is_fallback[cell] = trial.is_fallback
        self.waiting.discard(cell)

    async def skip(self, cell: Cell, reason: str) -> None:
        record = {"reason": reason}
        await self.ledger.write(lambda db: progress.finish_trial(db, cell, self.problem.id, "skipped", record))
        self.waiting.discard(cell)

    @asynccontextmanager
    async def recording_failure(self, cells: list[Cell]) -> AsyncIterator[None]:
        """An error in the block fails these trials and nothing else."""
        # After a storage error the writer has noted the trouble, and the gateway stops at its next call.
        with suppress(StorageError):
            try:
                yield
            except StageError as error:
                if not self.ledger.records_failures:
                    raise AlphalawError(f"problem '{self.problem.id}' failed at {error.stage}: {error}") from None
                fail = partial(progress.fail_trial, problem_id=self.problem.id, stage=error.stage, cause=str(error))
                for cell in cells if error.is_failure else ():
                    await self.ledger.write(partial(fail, cell=cell))
                    self.waiting.discard(cell)


class StageError(Exception):
    """A step got no result. Its text is safe to log: it holds no key and no chain of errors."""

    def __init__(self, cause: str, stage: str = "", is_failure: bool = True) -> None:
        super().__init__(cause)
        self.stage, self.is_failure = stage, is_failure
