"""One model's run of one problem: each step of the protocol, and what it leaves in the ledger."""

import asyncio
from collections.abc import AsyncIterator, Awaitable, Callable, Iterator, Mapping
from contextlib import asynccontextmanager, contextmanager, suppress
from dataclasses import replace
from functools import partial
from typing import Protocol, TypeVar

from alphalaw.errors import AlphalawError, StorageError
from alphalaw.ledger import progress, verdicts
from alphalaw.ledger.database import Database
from alphalaw.ledger.studies import Cell
from alphalaw.models.faults import HaltedError
from alphalaw.protocol.asking import Buyer, Elicited, Sampled, Stage, draw_samples, sample_count
from alphalaw.protocol.candidates import NotApplicable
from alphalaw.protocol.trial import DrawnProblem, Evidence, Trial
from alphalaw.protocol.verifiers.function import Function
from alphalaw.protocol.verifiers.verdict import Verdict
from alphalaw.running.setup import StudySetup

T = TypeVar("T")


class Ledger(Protocol):
    """A `LedgerWriter`, or the stand-in for one with which `plan` writes nothing."""

    @property
    def reader(self) -> Database | None: ...

    @property
    def records_failures(self) -> bool: ...

    def write(self, change: Callable[[Database], T]) -> Awaitable[T | None]: ...


class ProblemRun:
    def __init__(
        self, setup: StudySetup, drawn: DrawnProblem, cells: list[Cell], buyers: Mapping[str, Buyer], ledger: Ledger
    ) -> None:
        """`cells` are the model's unfinished ones for this problem; `buyers` are by model, judges included."""
        self.cells, self.problem, self.model = cells, drawn.problem, cells[0].model
        self._setup, self._drawn, self._buyers, self._ledger = setup, drawn, buyers, ledger
        self.is_fallback: dict[Cell, bool] = {}
        """For each trial that has been asked to its end."""
        self.waiting = set(cells)
        """The trials that are not finished, skipped or failed."""
        self._priors: dict[str, asyncio.Future[Elicited]] = {}
        self._n_samples = sample_count(setup.study, self.problem)
        reader = ledger.reader if self._n_samples else None
        stored = reader and progress.stored_sampling(reader, cells[0], self.problem.id)
        self._sampled = Sampled.from_record(stored) if stored else Sampled()

    @property
    def needs_samples(self) -> bool:
        return len(self._sampled.sources) < self._n_samples

    async def sample(self) -> None:
        """Sample solutions and extract their answers."""
        with _stage("sample"):
            record = (await draw_samples(self._buyers[self.model], self._setup.study, self.problem)).record()
            store = partial(progress.finish_sampling, cell=self.cells[0], problem_id=self.problem.id, record=record)
            self._sampled = Sampled.from_record(await self._ledger.write(store) or record)

    def open_trial(self, cell: Cell) -> Trial | str:
        """The trial, or the reason why its condition does not apply to this problem."""
        assert cell.elicitation != "imported", "an imported log is never run"
        try:
            condition = self._setup.conditions[cell.condition]
            return Trial(self._setup.study, self._drawn, cell.elicitation, condition, self._sampled)
        except NotApplicable as reason:
            return str(reason)

    def shared_prior(self, trial: Trial, elicit: Callable[[], Awaitable[Elicited]]) -> Awaitable[Elicited]:
        """Trials that open alike wait for one and the same prior."""
        if (key := trial.opening_key) not in self._priors:
            self._priors[key] = asyncio.ensure_future(elicit())
        return self._priors[key]

    async def elicit_prior(self, trial: Trial) -> Elicited:
        """Ask for a belief over the candidates."""
        with _stage("prior"):
            return await trial.elicit_prior(self._buyers[self.model])

    async def verify(self, trial: Trial, prior: Elicited, step: int) -> Evidence | str:
        """Get a verdict on the model's answer, and put it into words; or give the reason why there is none."""
        with _stage("verify"):
            case, verifier = trial.case(prior, step), self._setup.verifiers[trial.condition.name]
            if verdict := self.stored_verdict(trial, step):
                return trial.evidence(case, verdict)
            try:
                verdict = await verifier(case, self._buyers[trial.condition.judge or self.model])
            except NotApplicable as reason:
                return str(reason)
            if isinstance(verifier, Function):
                # A function may answer differently next time, and the reply to this verdict is about to be paid for.
                key, source_hash = self._verdict_key(trial, step), verifier.bound["function"]
                store = partial(verdicts.store, key=key, verdict=verdict, source_hash=source_hash)
                verdict = await self._ledger.write(store) or verdict
            return trial.evidence(case, verdict)

    async def unshown_evidence(self, trial: Trial, prior: Elicited) -> Evidence:
        """What would have followed an unusable prior, where that depends on the key alone."""
        case, k = trial.case(prior, step=1), len(trial.candidates)
        if trial.condition.verifier not in ("right", "wrong", "fallible", "silent") or case.is_pass_fail:
            return Evidence()
        case = replace(case, probabilities=(1 / k,) * k)
        verdict = await self._setup.verifiers[trial.condition.name](case, self._buyers[self.model])
        return trial.evidence(case, verdict)

    def stored_verdict(self, trial: Trial, step: int) -> Verdict | None:
        is_function = isinstance(self._setup.verifiers[trial.condition.name], Function)
        reader = self._ledger.reader
        return verdicts.stored(reader, self._verdict_key(trial, step)) if reader and is_function else None

    def _verdict_key(self, trial: Trial, step: int) -> verdicts.Key:
        cell = self.cells[0]
        return cell.study, cell.model, cell.dataset, trial.elicitation, trial.condition.name, self.problem.id, step

    async def elicit_posterior(self, trial: Trial, prior: Elicited, evidence: Evidence) -> Elicited:
        """Show the evidence, and ask again."""
        with _stage("posterior"):
            return await trial.elicit_posterior(self._buyers[self.model], prior, evidence)

    async def finish(self, cell: Cell, trial: Trial) -> None:
        outcome: progress.Outcome = "fallback" if trial.is_fallback else "done"
        await self._ledger.write(lambda db: progress.finish_trial(db, cell, self.problem.id, outcome, trial.record()))
        self.is_fallback[cell] = trial.is_fallback
        self.waiting.discard(cell)

    async def skip(self, cell: Cell, reason: str) -> None:
        record = {"reason": reason}
        await self._ledger.write(lambda db: progress.finish_trial(db, cell, self.problem.id, "skipped", record))
        self.waiting.discard(cell)

    @asynccontextmanager
    async def recording_failure(self, cells: list[Cell]) -> AsyncIterator[None]:
        """An error in the block fails these trials and nothing else."""
        # After a storage error the writer has noted the trouble, and the gateway stops at its next call.
        with suppress(StorageError):
            try:
                yield
            except StageError as error:
                if not self._ledger.records_failures:
                    raise AlphalawError(f"problem '{self.problem.id}' failed at {error.stage}: {error}") from None
                fail = partial(progress.fail_trial, problem_id=self.problem.id, stage=error.stage, cause=str(error))
                for cell in cells if error.is_failure else ():
                    await self._ledger.write(partial(fail, cell=cell))
                    self.waiting.discard(cell)


class StageError(Exception):
    """A step got no result. Its text is safe to log: it holds no key and no chain of errors."""

    def __init__(self, cause: str, stage: str = "", is_failure: bool = True) -> None:
        super().__init__(cause)
        self.stage, self.is_failure = stage, is_failure


@contextmanager
def _stage(name: Stage) -> Iterator[None]:
    """Name the stage in any error. Stopping for a budget, an interrupt or a full disk is no fault of the problem's."""
    try:
        yield
    except HaltedError as halt:
        raise StageError(str(halt), name, halt.kind in ("misconfigured", "unavailable")) from None
    except StorageError as error:
        raise StageError(str(error), name, is_failure=False) from None
    except Exception as error:
        raise StageError(str(error) if isinstance(error, AlphalawError) else repr(error), name) from None
