"""Two corrections to how Prefect treats scheduled runs.

- Prefect replaces a whole parameter, such as the study, with a schedule's overrides. Users expect an override to change
  that one setting.
- Prefect starts every run that a schedule has missed. Each would pay to measure the same thing, so only the latest
  one is run.

`serve` applies both ahead of time. A flow run applies them again as it starts, since it may run without `serve`.
"""

from datetime import UTC, datetime
from typing import Any
from uuid import UUID

from prefect.client.orchestration import PrefectClient
from prefect.client.schemas.filters import FlowRunFilter
from prefect.client.schemas.objects import FlowRun, State
from prefect.states import Cancelled


async def complete_parameters(client: PrefectClient, run: FlowRun) -> dict[str, Any]:
    """Lay a scheduled run's overrides over its deployment's parameters, store the result on the run, and return it."""
    assert run.deployment_id
    deployment = await client.read_deployment(run.deployment_id)
    overrides = run.parameters
    is_retry = run.run_count > 1
    # The run was created ahead of time, so its parameters may come from an older study file. The schedule's own
    # overrides are used instead. Only a retry keeps the parameters that it began with.
    if run.created_by and not is_retry:
        for schedule in deployment.schedules:
            if schedule.id == run.created_by.id:
                overrides = schedule.parameters

    parameters: dict[str, Any] = apply_overrides(deployment.parameters, overrides)
    if parameters != run.parameters:
        await client.update_flow_run(run.id, parameters=parameters)
    return parameters


def apply_overrides(settings: Any, overrides: Any) -> Any:
    """Return the settings with the overrides merged in at every depth.

    None changes nothing, because the schedule dialog sends it for each optional field that was left alone.
    """
    if isinstance(settings, dict) and isinstance(overrides, dict):
        return settings | {name: apply_overrides(settings.get(name), value) for name, value in overrides.items()}
    return settings if overrides is None else overrides


async def skip_missed_runs(client: PrefectClient, deployment_ids: list[UUID]) -> int:
    """Skip the superseded runs of these deployments before a process is started for each, and return their number."""
    n_skipped = 0
    for run in await client.get_scheduled_flow_runs_for_deployments(deployment_ids, datetime.now(UTC)):
        if run.run_count == 0 and await is_superseded(client, run):
            await client.set_flow_run_state(run.id, skipped_state(), force=True)
            n_skipped += 1
    return n_skipped


async def is_superseded(client: PrefectClient, run: FlowRun) -> bool:
    """Return whether a later run of the same schedule is already due."""
    if not (run.auto_scheduled and run.created_by and run.expected_start_time):
        return False
    later_and_due = FlowRunFilter.model_validate(
        {
            "id": {"not_any_": [run.id]},
            "created_by": {"id_": [run.created_by.id]},
            "expected_start_time": {"after_": run.expected_start_time, "before_": datetime.now(UTC)},
        }
    )
    return bool(await client.read_flow_runs(flow_run_filter=later_and_due, limit=1))


def skipped_state() -> State[Any]:
    """Return the final state of a missed run."""
    return Cancelled(name="Skipped", message="This run was missed, and a later run of its schedule takes its place.")
