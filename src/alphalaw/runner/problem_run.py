"""The state of one problem while one model runs it: what its trials share, and how their ends reach the ledger.

`fan_out` creates a `ProblemRun` for each model and problem, and `conversation` takes it through the protocol.
"""

import asyncio
from collections.abc import Awaitable, Callable, Hashable, Mapping
from dataclasses import dataclass
from functools import partial
from typing import Any, Protocol, TypeVar

from alphalaw.errors import AlphalawError
from alphalaw.protocol.elicitations import ELICITATIONS
from alphalaw.protocol.eliciting import ElicitedBelief
from alphalaw.protocol.exchanges.replay_trial import ReplayTrial
from alphalaw.protocol.replies import Json
from alphalaw.protocol.requests import ModelCaller
from alphalaw.protocol.sampling import SampleSet, sample_count
from alphalaw.protocol.trace_trial import TraceTrial
from alphalaw.protocol.trial import DrawnProblem, Trial
from alphalaw.protocol.verifiers.function import UserVerifier
from alphalaw.protocol.verifiers.verdict import Case, Verdict
from alphalaw.redaction import redact
from alphalaw.runner.study_setup import StudySetup
from alphalaw.store.ledger import progress, verdicts
from alphalaw.store.ledger.database import Database
from alphalaw.store.ledger.studies import Cell

T = TypeVar("T")


class Ledger(Protocol):
    """A `LedgerWriter`, or a stand-in that writes nothing. The dry run `alphalaw plan` uses the stand-in."""

    @property
    def reader(self) -> Database | None:
        """A connection for reading. A plan has none if the workspace has no ledger yet."""

    @property
    def is_plan(self) -> bool:
        """Whether this is the stand-in."""

    def write(self, change: Callable[[Database], T]) -> Awaitable[T | None]:
        """Commit a change and return its result. The stand-in returns None."""


class StepError(Exception):
    """A step of a conversation got no result. Its text is safe to log: it holds no API key and no chain of errors.

    Attributes:
        stage: The step: sample, prior, verify, posterior or label.
        model: The model whose turn it was.
        is_failure: False if the step is only postponed, for a batch, a higher budget or after an interrupt.
    """

    def __init__(self, cause: str, stage: str, model: str, *, is_failure: bool) -> None:
        super().__init__(redact(cause))
        self.stage = stage
        self.model = model
        self.is_failure = is_failure


@dataclass(frozen=True)
class OpenTrial:
    """A trial whose agents have given their first answers, and whose rounds of feedback are still to come."""

    trial: Trial
    """The conversation so far."""
    priors: list[ElicitedBelief]
    """Each agent's first answer, in the order of `trial.agents`."""


class ProblemRun:
    """One model's run of one problem, with a trial in each of several cells.

    Attributes:
        setup: The study.
        problem: The problem.
        cells: The model's cells in which the problem was unfinished. They differ in elicitation and condition.
        model: The model of those cells. In a team, it is the first one.
        dataset: The name of the problem's dataset.
        callers: What answers each model's requests, peers and judges included, by the model's name.
        ledger: Where replies and trials are stored.
        samples: The solutions sampled so far, for each model that is asked for probabilities.
        active_cells: The cells whose trial can go on now. It has neither ended nor been postponed.
        unfinished_cells: The cells whose trial is not finished, skipped or failed. It may have been postponed.
        open_trials: The trials that have their priors.
        is_fallback: For each finished trial, and each model of its team, whether it ended as a fallback.
    """

    def __init__(
        self,
        setup: StudySetup,
        drawn: DrawnProblem,
        cells: list[Cell],
        callers: Mapping[str, ModelCaller],
        ledger: Ledger,
    ) -> None:
        self.setup = setup
        self.problem = drawn.problem
        self.cells = cells
        self.model = cells[0].model
        self.dataset = cells[0].dataset
        self.callers = callers
        self.ledger = ledger
        self.active_cells = list(cells)
        self.unfinished_cells = set(cells)
        self.open_trials: dict[Cell, OpenTrial] = {}
        self.is_fallback: dict[Cell, bool] = {}
        self._drawn = drawn
        self._shared_work: dict[Hashable, asyncio.Future[Any]] = {}
        self._n_samples = sample_count(setup.study, self.problem)
        self.samples = self._load_samples()

    @property
    def models_to_sample(self) -> list[str]:
        """The models whose samples of this problem are still missing."""
        # `locations` has one entry for each sample that has been drawn.
        return [model for model, samples in self.samples.items() if len(samples.locations) < self._n_samples]

    def build_trial(self, cell: Cell) -> Trial:
        """Return a new trial for a cell. Raises NotApplicable if the cell's condition does not suit this problem."""
        assert cell.elicitation != "imported", "an imported log is never run"
        condition = self.setup.conditions[cell.condition]
        if self.setup.study.replay:
            return ReplayTrial(self.setup.study, self.model, self._drawn, condition)
        team_samples = [self.samples.get(model, SampleSet()) for model in condition.team_models(self.model)]
        pooled_samples = SampleSet.pooled(team_samples)
        trial_class = TraceTrial if condition.settings.has_trace else Trial
        return trial_class(self.setup.study, self.model, self._drawn, cell.elicitation, condition, pooled_samples)

    def run_once(self, key: Hashable, start: Callable[[], Awaitable[T]]) -> Awaitable[T]:
        """Share work between trials. The first caller with this key starts it, and every caller gets its result."""
        if key not in self._shared_work:
            self._shared_work[key] = asyncio.ensure_future(start())
        return self._shared_work[key]

    def stored_verdict(self, key: verdicts.VerdictKey) -> Verdict | None:
        """Return the verdict that a user's function has already given under this key, if any."""
        return verdicts.stored_verdict(self.ledger.reader, key) if self.ledger.reader else None

    async def get_function_verdict(self, function: UserVerifier, case: Case, key: verdicts.VerdictKey) -> Verdict:
        """Return a user's function's verdict. Its first one is stored, since it may answer differently next time."""
        stored = self.stored_verdict(key)
        if stored:
            return stored
        if self.ledger.is_plan:
            # A plan never runs the function.
            return Verdict(passes=False, text="(the function's own text)")
        verdict = await function(case, self.callers[self.model])
        # If another run has stored a verdict meanwhile, that one is returned.
        return await self.ledger.write(partial(verdicts.store_verdict, key=key, verdict=verdict)) or verdict

    async def finish_trial(self, cell: Cell, trial: Trial) -> None:
        """Store a trial that has run to its end, or to a reply that could not be read."""
        records = trial.ledger_records()
        is_fallback = {member: trial.transcript.is_fallback(member.model) for member in self.setup.team_cells(cell)}
        endings: dict[Cell, tuple[progress.TrialOutcome, Json]] = {
            member: ("fallback" if fell_back else "done", records[member.model])
            for member, fell_back in is_fallback.items()
        }
        await self._store_endings(cell, endings)
        self.is_fallback |= is_fallback

    async def finish_labelling(self, cell: Cell, record: Json, *, is_fallback: bool) -> None:
        """Store the trial of a scan, in which each exchange of one conversation was labelled."""
        await self._store_endings(cell, {cell: ("fallback" if is_fallback else "done", record)})
        self.is_fallback[cell] = is_fallback

    async def skip_trial(self, cell: Cell, reason: str) -> None:
        """Store that a cell's condition does not apply to this problem."""
        await self._store_endings(cell, dict.fromkeys(self.setup.team_cells(cell), ("skipped", {"reason": reason})))

    async def stop_trial(self, cell: Cell, error: StepError) -> None:
        """Take a trial no further. If the error is a failure, store that; the next run tries the trial again.

        Raises:
            AlphalawError: This is a plan, which has nowhere to store a failure.
        """
        self.deactivate(cell)
        if self.ledger.is_plan:
            raise AlphalawError(f"Problem '{self.problem.id}' failed at {error.stage}: {error}") from None
        if not error.is_failure:
            return
        cells_by_model = {member.model: member for member in self.setup.team_cells(cell)}
        failed_cell = cells_by_model.get(error.model, cell)
        await self.ledger.write(
            lambda ledger: progress.fail_trial(ledger, failed_cell, self.problem.id, error.stage, str(error))
        )
        self.unfinished_cells.discard(cell)

    def deactivate(self, cell: Cell) -> None:
        """Leave a cell's trial out of the protocol's later stages."""
        if cell in self.active_cells:
            self.active_cells.remove(cell)

    async def _store_endings(self, cell: Cell, endings: dict[Cell, tuple[progress.TrialOutcome, Json]]) -> None:
        """Store how a trial ended. Each model of a team has a cell of its own, and one transaction stores them all."""

        def store(ledger: Database) -> None:
            for member, (outcome, record) in endings.items():
                progress.finish_trial(ledger, member, self.problem.id, outcome, record)

        self.deactivate(cell)
        await self.ledger.write(store)
        self.unfinished_cells.discard(cell)

    def _load_samples(self) -> dict[str, SampleSet]:
        samples = {}
        for cell in self.cells:
            if not ELICITATIONS[cell.elicitation].gives_probabilities:
                continue
            for member in self.setup.team_cells(cell):
                if member.model not in samples:
                    samples[member.model] = self._read_stored_samples(member)
        return samples

    def _read_stored_samples(self, cell: Cell) -> SampleSet:
        if not (self._n_samples and self.ledger.reader):
            return SampleSet()
        record = progress.stored_sampling(self.ledger.reader, cell, self.problem.id)
        return SampleSet.from_record(record) if record else SampleSet()
