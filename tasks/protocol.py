"""The steps of the protocol as Prefect tasks: one task run per problem and step."""

from collections.abc import Awaitable, Callable
from functools import wraps
from typing import Any

from prefect import task
from prefect.client.schemas.objects import State
from prefect.states import Cancelled

from alphalaw.orchestration.task_runs import TASK_OPTIONS, TaskTracker
from alphalaw.protocol.candidates import NotApplicable
from alphalaw.protocol.requests import Stage
from alphalaw.runner.problem_run import StageError

AnyStep = Callable[..., Awaitable[Any]]


def as_task(step: AnyStep, stage: Stage, tasks: TaskTracker) -> AnyStep:
    """A step that waits for a batch, or for a higher budget, ends as Postponed, not Failed.

    One that the model cannot be asked for ends as Skipped.
    """

    @wraps(step)
    async def postponable(*arguments: Any, **named: Any) -> Any:
        try:
            return await step(*arguments, **named)
        except NotApplicable as reason:
            return Cancelled(name="Skipped", message=str(reason))
        except StageError as error:
            if error.is_failure:
                raise
            return Cancelled(name="Postponed", message=str(error))

    def name(parameters: dict[str, Any]) -> str:
        agent = parameters["occasion"].agent if stage == "verify" else parameters.get("agent")
        parts = [stage, agent.name if agent else parameters["run"].model, parameters["run"].problem.id]
        # Conditions share their samples and their prior.
        if stage in ("verify", "posterior"):
            parts.append((parameters.get("trial") or parameters["occasion"].trial).condition.name)
        return " · ".join(parts)

    options: dict[str, Any] = TASK_OPTIONS | {"task_run_name": name}
    step_task = task(postponable, **options)

    async def run(*arguments: Any) -> Any:
        if isinstance(result := await tasks.run(step_task, *arguments), State):
            if result.name == "Skipped":
                raise NotApplicable(result.message)
            raise StageError(str(result.message), is_failure=False)
        return result

    return run
