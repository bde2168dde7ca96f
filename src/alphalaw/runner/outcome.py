"""How a run ended, and the error that tells the user what is left to do.

`fan_out` returns an `Outcome`. The study flow publishes what there is, and then calls `raise_if_unfinished`.
"""

from collections.abc import Awaitable, Callable
from dataclasses import dataclass, field, replace

from alphalaw.errors import AlphalawError, InputError, StorageError, UnfinishedError
from alphalaw.models.faults import HaltedError, summarise_cause
from alphalaw.runner.series import CONTINUED_FOR_HOURS
from alphalaw.store.ledger import batches, progress
from alphalaw.store.ledger.database import Database
from alphalaw.store.ledger.studies import PlannedProblems
from alphalaw.study.settings import Study

MAX_CAUSES_SHOWN = 8
WHERE_DETAILS_ARE = "An error may quote a transcript, so Prefect is not told the details. `alphalaw status` has them."


@dataclass
class Outcome:
    """How a run, or one part of it, ended."""

    halts: dict[str, HaltedError] = field(default_factory=dict)
    """For each model that stopped being called, the reason."""
    n_new_replies: int = 0
    """How many replies the run got from models, as opposed to from the ledger."""
    storage_error: StorageError | None = None
    """Why the ledger could not be written, if that happened."""
    was_interrupted: bool = False
    """Whether Ctrl-C, a signal or a Cancel stopped the run."""
    shard_failures: list[str] = field(default_factory=list)
    """What went wrong in each shard that left trials unfinished."""
    left: int = 0
    """How many trials are unfinished. `count_unfinished` sets it."""
    causes: list[str] = field(default_factory=list)
    """A line for each open batch and each kind of failure that leaves trials unfinished. Set with `left`."""

    @property
    def can_publish(self) -> bool:
        """Whether the run should go on to build the tables."""
        return not (self.was_interrupted or self.storage_error)

    def extend(self, later: "Outcome") -> None:
        """Add the outcome of a later part of the same run."""
        self.halts |= later.halts
        self.n_new_replies += later.n_new_replies
        self.shard_failures += later.shard_failures
        self.storage_error = later.storage_error
        self.was_interrupted = later.was_interrupted

    def count_unfinished(self, ledger: Database, study: str, planned: PlannedProblems) -> None:
        """Set `left` and `causes` from the ledger."""
        unfinished = progress.unfinished_problems(ledger, planned)
        self.left = sum(len(problem_ids) for problem_ids in unfinished.values())
        self.causes = [batch.describe() for batch in batches.outstanding_batches(ledger, study)]

        unfinished_models = {cell.model for cell in unfinished}
        for failure in progress.failure_causes(ledger, study):
            repeats_the_halt = failure.cause == str(self.halts.get(failure.model))
            if failure.model in unfinished_models and not repeats_the_halt:
                self.causes.append(f"{failure.model}: {failure.n_problems} failed at {failure.stage}: {failure.cause}")


RunTrials = Callable[[PlannedProblems], Awaitable[Outcome]]
"""A function that runs the given trials, in this process or on shards."""


def raise_if_unfinished(study: Study, outcome: Outcome) -> None:
    """Return only if the run has finished every trial.

    Raises:
        StorageError: The ledger could not be written.
        InputError: A model is misconfigured, and the run got no reply at all.
        UnfinishedError: Trials are left for another reason, or the run was interrupted.
    """
    if outcome.storage_error:
        raise StorageError(f"{outcome.storage_error} The stored replies are safe. Once that is done, run again.")
    if not outcome.left and not outcome.was_interrupted:
        return

    error = _build_error(study, outcome)
    # The errors of a scan or a replay may quote a transcript, so Prefect gets a version without the details.
    if study.kind != "study":
        halts = {model: HaltedError(summarise_cause(str(halt)), halt.kind) for model, halt in outcome.halts.items()}
        summary = str(_build_error(study, replace(outcome, halts=halts, causes=[])))
        error.message_for_prefect = summary if summary == str(error) else f"{summary}\n{WHERE_DETAILS_ARE}"
    raise error


def _build_error(study: Study, outcome: Outcome) -> AlphalawError:
    """Return the error that says what is left, why, and how to continue."""
    halt_lines = [f"{model} stopped: {halt}" for model, halt in outcome.halts.items() if halt.kind != "interrupted"]
    is_misconfigured = any(halt.kind == "misconfigured" for halt in outcome.halts.values())
    if is_misconfigured and not outcome.n_new_replies:
        return InputError("\n".join(halt_lines))

    ending = "was interrupted" if outcome.was_interrupted else "is unfinished"
    remaining = "1 trial is" if outcome.left == 1 else f"{outcome.left:,} trials are"
    lines = [f"Study '{study.name}' {ending}. {remaining} left."]
    reasons = [*halt_lines, *outcome.shard_failures, *outcome.causes[:MAX_CAUSES_SHOWN]]
    lines += [f"  {reason}" for reason in reasons]
    lines.append(_advise_how_to_continue(study, outcome))
    return UnfinishedError("\n".join(lines), study.name if outcome.can_publish else None)


def _advise_how_to_continue(study: Study, outcome: Outcome) -> str:
    if any(halt.kind == "budget" for halt in outcome.halts.values()):
        advice = "Run it again with a higher --budget to continue."
    else:
        advice = "Run it again, or press Retry, to make only the calls that are missing."
    # With `afresh`, each run normally begins a new study in a series (see `series.py`).
    if study.afresh:
        advice += (
            f" If more than {CONTINUED_FOR_HOURS} hours have passed since it began, add --name '{study.name}'. "
            "Otherwise the next run starts afresh, unless it has a batch to collect."
        )
    return advice
