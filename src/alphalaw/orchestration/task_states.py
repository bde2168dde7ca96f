"""Choosing the state in which one of a problem's tasks ends, as Prefect's UI shows it."""

from typing import Any

from prefect.client.schemas.objects import State
from prefect.states import Cancelled, Failed

from alphalaw.models.faults import summarise_cause
from alphalaw.runner.conversation import StageResult

TaskEnding = State[Any] | None
"""A task that returns a state ends in it, and raises nothing. One that returns None ends as Completed."""


def state_after(result: StageResult) -> TaskEnding:
    """Return the state of a task that has taken all of a problem's trials through one stage.

    It is Failed if any trial has failed, and else Postponed if any waits for a batch, a higher budget or the next run.
    It is Skipped if no condition applies to the problem.
    """
    # A private result's errors may quote the user's transcripts, so Prefect gets only a summary of the cause.
    describe = summarise_cause if result.is_private else str
    failed_conditions: dict[str, list[str]] = {}
    for cell, error in result.errors.items():
        if error.is_failure:
            failure = f"{error.model} failed at {error.stage}: {describe(str(error))}"
            failed_conditions.setdefault(failure, []).append(cell.condition)
    if failed_conditions:
        lines = [f"In {', '.join(dict.fromkeys(names))}, {failure}" for failure, names in failed_conditions.items()]
        return Failed(message="\n".join(lines))

    if result.errors:
        first_error = next(iter(result.errors.values()))
        return Cancelled(name="Postponed", message=describe(str(first_error)))
    if result.skip_reasons and len(result.skip_reasons) == result.n_trials:
        return Cancelled(name="Skipped", message="\n".join(dict.fromkeys(result.skip_reasons.values())))
    return None
