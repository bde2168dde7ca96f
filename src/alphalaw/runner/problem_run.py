"""One model's run of one problem: what its trials share, and what they leave in the ledger."""

import asyncio
from collections.abc import AsyncIterator, Awaitable, Callable, Hashable, Mapping
from contextlib import asynccontextmanager, suppress
from dataclasses import dataclass
from functools import partial
from typing import Any, Protocol, TypeVar

from alphalaw.errors import AlphalawError, StorageError
from alphalaw.protocol.elicitations import ELICITATIONS
from alphalaw.protocol.eliciting import ElicitedBelief
from alphalaw.protocol.replies import Json
from alphalaw.protocol.requests import ModelCaller
from alphalaw.protocol.sampling import SampleSet, sample_count
from alphalaw.protocol.trial import DrawnProblem, Trial
from alphalaw.protocol.verifiers.function import UserVerifier
from alphalaw.protocol.verifiers.verdict import Case, Verdict
from alphalaw.redaction import redact
from alphalaw.runner.study_setup import StudySetup
from alphalaw.store.ledger import progress, verdicts
from alphalaw.store.ledger.database import Database
from alphalaw.store.ledger.studies import Cell
from alphalaw.study.teams import Agent
from alphalaw.study.treatments import Speaker

T = TypeVar("T")


class Ledger(Protocol):
    """A `LedgerWriter`, or the stand-in for one with which `plan` writes nothing."""

    @property
    def reader(self) -> Database | None: ...

    @property
    def is_plan(self) -> bool: ...

    def write(self, change: Callable[[Database], T]) -> Awaitable[T | None]: ...


@dataclass(frozen=True)
class Occasion:
    """A source is about to speak to an agent."""

    trial: Trial
    speaker: Speaker
    agent: Agent
    said: ElicitedBelief
    step: int

    @property
    def case(self) -> Case:
        return self.trial.build_case(self.speaker, self.said, self.step)


class ProblemRun:
    def __init__(
        self,
        setup: StudySetup,
        drawn: DrawnProblem,
        cells: list[Cell],
        buyers: Mapping[str, ModelCaller],
        ledger: Ledger,
    ) -> None:
        """`cells` are the model's unfinished ones for this problem; `buyers` are by model, with peers and judges."""
        self.cells, self.problem, self.model = cells, drawn.problem, cells[0].model
        self.setup, self.buyers, self.ledger, self._drawn = setup, buyers, ledger, drawn
        self.is_fallback: dict[Cell, bool] = {}
        """For each trial that has been asked to its end."""
        self.waiting = set(cells)
        """The trials that are not finished, skipped or failed."""
        self._begun: dict[Hashable, asyncio.Future[Any]] = {}
        self.sampled: dict[str, SampleSet] = {}
        """By model, for those that need samples."""
        self._n_samples = sample_count(setup.study, self.problem)
        for cell in (
            own
            for each in cells
            if ELICITATIONS[each.elicitation].gives_probabilities
            for own in setup.team_cells(each)
        ):
            reader = ledger.reader if self._n_samples and cell.model not in self.sampled else None
            stored = reader and progress.stored_sampling(reader, cell, self.problem.id)
            self.sampled.setdefault(cell.model, SampleSet.from_record(stored) if stored else SampleSet())

    @property
    def unsampled(self) -> list[str]:
        return [model for model, sampled in self.sampled.items() if len(sampled.locations) < self._n_samples]

    def open_trial(self, cell: Cell) -> Trial:
        """Raises NotApplicable where the cell's condition does not apply to this problem."""
        assert cell.elicitation != "imported", "an imported log is never run"
        condition = self.setup.conditions[cell.condition]
        sampled = SampleSet.pooled(
            [self.sampled.get(model, SampleSet()) for model in condition.team_models(self.model)]
        )
        return Trial(self.setup.study, self.model, self._drawn, cell.elicitation, condition, sampled)

    def once(self, key: Hashable, begin: Callable[[], Awaitable[T]]) -> Awaitable[T]:
        """Work that several trials need is done for the first of them."""
        if key not in self._begun:
            self._begun[key] = asyncio.ensure_future(begin())
        return self._begun[key]

    def shared_prior(
        self, elicit: Callable[["ProblemRun", Trial, Agent, int], Awaitable[T]], trial: Trial, agent: Agent, draw: int
    ) -> Awaitable[T]:
        """In trials that open alike, an agent has one and the same prior."""
        return self.once((trial.prior_key, agent, draw), partial(elicit, self, trial, agent, draw))

    def verdict_key(self, occasion: Occasion) -> verdicts.VerdictKey:
        trial, agent = occasion.trial, occasion.agent
        cell = self.setup.name, agent.model, self.cells[0].dataset, trial.elicitation, trial.condition.name
        return verdicts.VerdictKey(*cell, self.problem.id, occasion.step, agent.number, str(occasion.speaker.number))

    def stored_verdict(self, key: verdicts.VerdictKey) -> Verdict | None:
        return verdicts.stored_verdict(self.ledger.reader, key) if self.ledger.reader else None

    async def verdict_of(self, function: UserVerifier, case: Case, key: verdicts.VerdictKey) -> Verdict:
        """A function may answer differently next time, so its first verdict is stored. A plan never runs it."""
        if verdict := self.stored_verdict(key):
            return verdict
        if self.ledger.is_plan:
            return Verdict(passes=False, text="(the function's own text)")
        verdict = await function(case, self.buyers[self.model])
        return await self.ledger.write(partial(verdicts.store_verdict, key=key, verdict=verdict)) or verdict

    async def finish(self, cell: Cell, trial: Trial) -> None:
        records = trial.ledger_records()
        fell_back = {own: trial.transcript.is_fallback(own.model) for own in self.setup.team_cells(cell)}
        await self._end(
            cell, {own: ("fallback" if fell else "done", records[own.model]) for own, fell in fell_back.items()}
        )
        self.is_fallback |= fell_back

    async def skip(self, cell: Cell, reason: str) -> None:
        await self._end(cell, dict.fromkeys(self.setup.team_cells(cell), ("skipped", {"reason": reason})))

    async def _end(self, cell: Cell, endings: dict[Cell, tuple[progress.TrialOutcome, Json]]) -> None:
        """Each model of a team has a cell of its own, and they end in one transaction."""

        def store(database: Database) -> None:
            for own, ending in endings.items():
                progress.finish_trial(database, own, self.problem.id, *ending)

        await self.ledger.write(store)
        self.waiting.discard(cell)

    @asynccontextmanager
    async def recording_failure(self, cells: list[Cell]) -> AsyncIterator[None]:
        """An error in the block fails these trials and nothing else."""
        # After a storage error the writer has noted the trouble, and the gateway stops at its next call.
        with suppress(StorageError):
            try:
                yield
            except StageError as error:
                if self.ledger.is_plan:
                    raise AlphalawError(f"problem '{self.problem.id}' failed at {error.stage}: {error}") from None
                fail = partial(progress.fail_trial, problem_id=self.problem.id, stage=error.stage, cause=str(error))
                for cell in cells if error.is_failure else ():
                    at_fault = next((own for own in self.setup.team_cells(cell) if own.model == error.model), cell)
                    await self.ledger.write(partial(fail, cell=at_fault))
                    self.waiting.discard(cell)


class StageError(Exception):
    """A step got no result. Its text is safe to log: it holds no key and no chain of errors."""

    def __init__(self, cause: str, stage: str = "", model: str = "", is_failure: bool = True) -> None:
        super().__init__(redact(cause))
        self.stage, self.model, self.is_failure = stage, model, is_failure
