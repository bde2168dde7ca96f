"""Of the runs that a schedule has missed only the latest is made up for, since each would pay to measure the same."""

from datetime import UTC, datetime
from typing import Any
from uuid import UUID

from prefect.client.orchestration import PrefectClient
from prefect.client.schemas.filters import FlowRunFilter
from prefect.client.schemas.objects import FlowRun, State
from prefect.states import Cancelled


def skipped() -> State[Any]:
    return Cancelled(name="Skipped", message="This run was missed, and a later run of its schedule takes its place.")


async def is_superseded(client: PrefectClient, run: FlowRun) -> bool:
    """Whether a later run of the same schedule is due already."""
    if not (run.auto_scheduled and run.created_by and run.expected_start_time):
        return False
    later = {
        "id": {"not_any_": [run.id]},
        "created_by": {"id_": [run.created_by.id]},
        "expected_start_time": {"after_": run.expected_start_time, "before_": datetime.now(UTC)},
    }
    return bool(await client.read_flow_runs(flow_run_filter=FlowRunFilter.model_validate(later), limit=1))


async def skip_missed(client: PrefectClient, deployments: list[UUID]) -> int:
    """Skip them before a process is started for each. Returns how many were skipped."""
    count = 0
    for run in await client.get_scheduled_flow_runs_for_deployments(deployments, datetime.now(UTC)):
        if run.run_count == 0 and await is_superseded(client, run):
            await client.set_flow_run_state(run.id, skipped(), force=True)
            count += 1
    return count
