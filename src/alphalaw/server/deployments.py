"""Registering our flows as deployments when `alphalaw serve` starts, without resetting what was set in the UI.

`flow_runs` comes next: it starts the runs of these deployments.
"""

import logging
from collections.abc import Sequence
from contextlib import suppress
from typing import Any
from uuid import UUID

from prefect import Flow, get_client
from prefect.client.orchestration import PrefectClient
from prefect.client.schemas.filters import FlowFilter, FlowRunFilter
from prefect.deployments.runner import RunnerDeployment
from prefect.exceptions import ObjectNotFound
from prefect.runner import Runner
from prefect.states import Cancelled, Crashed
from prefect.types.entrypoint import EntrypointType

from alphalaw.server.saved_settings import StudyFiles
from alphalaw.server.schedules import skip_missed_runs
from alphalaw.study.settings import Study
from alphalaw.workspace import Workspace

log = logging.getLogger("alphalaw")

STUDY_FLOW = "study"
MONITOR_FLOW = "monitor"
FIELDS_SET_IN_THE_UI = ("schedules", "tags", "concurrency_limit", "concurrency_options", "job_variables")
POLL_S = 2
ABANDONED_MESSAGE = "alphalaw serve was killed during this run. Press Retry to make only the calls that are missing."


async def register_deployments(
    flows: Sequence[Flow[..., Any]], studies: dict[str, Study], workspace: Workspace
) -> Runner:
    """Create or update the deployments, and return the Prefect runner that will start their runs.

    Args:
        flows: Each gets a deployment of its own name.
        studies: The user's study files, by name. Each is one more deployment of the study flow and of the monitor.
            The studies that ship with alphalaw are added for the study flow only.
        workspace: The workspace that is served.
    """
    # Pausing on shutdown would switch off the user's schedules.
    runner = Runner(name="alphalaw", query_seconds=POLL_S, pause_on_shutdown=False, limit=None)
    files = StudyFiles(studies, workspace)
    studies_by_flow = {STUDY_FLOW: files.names, MONITOR_FLOW: list(studies)}
    deployment_ids = []
    async with get_client() as client:
        for flow in flows:
            deployment = RunnerDeployment.from_flow(flow, flow.name, entrypoint_type=EntrypointType.MODULE_PATH)
            await _keep_users_choices(client, deployment)
            deployment_ids.append(await runner.aadd_deployment(deployment))
            for study_name in studies_by_flow.get(flow.name, ()):
                study_deployment = await _copy_for_study(client, deployment, study_name, files)
                deployment_ids.append(await runner.aadd_deployment(study_deployment))
        files.save_record()

        await _end_abandoned_runs(client, deployment_ids)
        await _warn_of_missing_files(client, deployment_ids)
        n_skipped = await skip_missed_runs(client, deployment_ids)
    if n_skipped:
        log.info(
            "Skipped %d of the scheduled runs that were missed. Each schedule starts only its latest missed run.",
            n_skipped,
        )
    return runner


async def _copy_for_study(
    client: PrefectClient, flow_deployment: RunnerDeployment, name: str, files: StudyFiles
) -> RunnerDeployment:
    """Return a copy of a flow's deployment that has the name and the settings of one study."""
    description = f"{files.describe(name)}\n\n{flow_deployment.description}".strip()
    deployment = flow_deployment.model_copy(
        update={"name": name, "description": description, "parameters": {}, "paused": None}
    )
    await _keep_users_choices(client, deployment)
    study = files.settings(name, deployment.full_name, saved=deployment.parameters.get("study"))
    deployment.parameters = deployment.parameters | {"study": study}
    return deployment


async def _keep_users_choices(client: PrefectClient, deployment: RunnerDeployment) -> None:
    """Change a deployment so that registering it again does not reset what was set in the UI."""
    # Prefect leaves alone the fields that count as not set.
    deployment.model_fields_set.difference_update(FIELDS_SET_IN_THE_UI)
    with suppress(ObjectNotFound):
        existing = await client.read_deployment_by_name(deployment.full_name)
        deployment.parameters = existing.parameters
        deployment.paused = existing.paused


async def _end_abandoned_runs(client: PrefectClient, deployment_ids: list[UUID]) -> None:
    """End the runs that a killed `serve` left open, since the UI offers Retry only for an ended run.

    Those runs have stopped, but they had no server to tell.
    """
    open_runs = FlowRunFilter.model_validate(
        {"deployment_id": {"any_": deployment_ids}, "state": {"type": {"any_": ["PENDING", "RUNNING", "CANCELLING"]}}}
    )
    for run in await client.read_flow_runs(flow_run_filter=open_runs):
        final_state = Cancelled if run.state and run.state.is_cancelling() else Crashed
        await client.set_flow_run_state(run.id, final_state(message=ABANDONED_MESSAGE), force=True)


async def _warn_of_missing_files(client: PrefectClient, served_ids: list[UUID]) -> None:
    """Warn of each scheduled deployment whose study file was given to an earlier `serve`, but not to this `serve`."""
    flows_with_files = FlowFilter.model_validate({"name": {"any_": [STUDY_FLOW, MONITOR_FLOW]}})
    for deployment in await client.read_deployments(flow_filter=flows_with_files):
        is_scheduled = not deployment.paused and any(schedule.active for schedule in deployment.schedules)
        will_be_run = deployment.id in served_ids or deployment.work_pool_name
        if is_scheduled and not will_be_run:
            log.warning(
                "'%s' has a schedule that will not run, because its study file was not given. "
                "Start again with: alphalaw serve %s.yaml",
                deployment.name,
                deployment.name,
            )
