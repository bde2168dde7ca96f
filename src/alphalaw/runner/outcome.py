"""How a run ended, and what to tell the user about it."""

from collections.abc import Awaitable, Callable
from dataclasses import dataclass, field

from alphalaw.errors import InputError, StorageError, UnfinishedError
from alphalaw.models.faults import HaltedError
from alphalaw.runner.series import CONTINUED_FOR_HOURS
from alphalaw.store.ledger import batches, progress
from alphalaw.store.ledger.database import Database
from alphalaw.store.ledger.studies import PlannedProblems
from alphalaw.study.settings import Study

MAX_CAUSES = 8


@dataclass
class Outcome:
    halts: dict[str, HaltedError] = field(default_factory=dict)
    """Why each stopped model stopped."""
    n_new_replies: int = 0
    storage_error: StorageError | None = None
    was_interrupted: bool = False
    shard_failures: list[str] = field(default_factory=list)
    left: int = 0
    """Trials still to do."""
    causes: list[str] = field(default_factory=list)

    @property
    def can_publish(self) -> bool:
        return not (self.was_interrupted or self.storage_error)

    @property
    def misconfigured(self) -> list[str]:
        return [model for model, halt in self.halts.items() if halt.kind == "misconfigured"]

    def add(self, later: "Outcome") -> None:
        """Take in how a further part of the same run ended."""
        self.halts |= later.halts
        self.n_new_replies += later.n_new_replies
        self.shard_failures += later.shard_failures
        self.storage_error, self.was_interrupted = later.storage_error, later.was_interrupted

    def count_left(self, ledger: Database, study: str, planned: PlannedProblems) -> None:
        left = progress.unfinished_problems(ledger, planned)
        self.left = sum(map(len, left.values()))
        self.causes = [
            f"{failure.model}: {failure.n_problems} failed at {failure.stage}: {failure.cause}"
            for failure in progress.failure_causes(ledger, study)
            if any(cell.model == failure.model for cell in left) and failure.cause != str(self.halts.get(failure.model))
        ]
        self.causes[:0] = [batch.describe() for batch in batches.outstanding_batches(ledger, study)]


Buy = Callable[[PlannedProblems], Awaitable[Outcome]]
"""Runs the given trials: here, in batches or on shards."""


def raise_if_unfinished(study: Study, outcome: Outcome) -> None:
    if outcome.storage_error:
        raise StorageError(f"{outcome.storage_error}. Stored replies are safe; make room or restore it, then run again")
    if not outcome.left and not outcome.was_interrupted:
        return
    stopped = [f"{model} stopped: {halt}" for model, halt in outcome.halts.items() if halt.kind != "interrupted"]
    if outcome.misconfigured and not outcome.n_new_replies:
        raise InputError("; ".join(stopped))
    advice = "Run it again, or press Retry, to buy only what is missing."
    if any(halt.kind == "budget" for halt in outcome.halts.values()):
        advice = "Run it again with a higher budget to go on."
    if study.afresh:
        advice += (
            f" Once {CONTINUED_FOR_HOURS} hours have passed since it began, add --name '{study.name}', or a run with "
            "no batch to collect starts afresh."
        )
    how = "was interrupted" if outcome.was_interrupted else "is unfinished"
    reasons = [*stopped, *outcome.shard_failures, *outcome.causes[:MAX_CAUSES]]
    lines = [f"study '{study.name}' {how}: {outcome.left} trials are left", *(f"  {line}" for line in reasons), advice]
    raise UnfinishedError("\n".join(lines), study.name if outcome.can_publish else None)
