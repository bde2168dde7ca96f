"""Registering our deployments with the workspace's server, and running them."""

import asyncio
import logging
import signal
from contextlib import suppress
from typing import Any
from uuid import UUID

import httpx
import psutil
from prefect import Flow, get_client
from prefect.client.orchestration import PrefectClient
from prefect.client.schemas.filters import FlowFilter, FlowRunFilter
from prefect.deployments.runner import RunnerDeployment
from prefect.exceptions import ObjectNotFound
from prefect.runner import Runner
from prefect.states import Cancelled, Crashed
from prefect.types.entrypoint import EntrypointType

from alphalaw.flows.analyze import analyze_flow
from alphalaw.flows.monitor import monitor_flow
from alphalaw.flows.monitor_log import monitor_log_flow
from alphalaw.flows.study import shard_flow, study_flow
from alphalaw.orchestration.deployed import complete_parameters
from alphalaw.runner.interrupts import stop_signals
from alphalaw.server.saved_settings import StudyFiles
from alphalaw.server.schedules import skip_missed
from alphalaw.study.settings import Study
from alphalaw.workspace import Workspace

log = logging.getLogger("alphalaw")
FLOWS: list[Flow[..., Any]] = [study_flow, analyze_flow, monitor_flow, monitor_log_flow, shard_flow]
SET_IN_THE_UI = ("schedules", "tags", "concurrency_limit", "concurrency_options", "job_variables")
POLL_S, STOP_S = 2, 7
ABANDONED = "alphalaw serve was killed during this run. Retry buys only what is missing."


async def register_deployments(studies: dict[str, Study], workspace: Workspace) -> Runner:
    """Create or update the deployments, and return the runner that will start their runs.

    Each flow has a deployment of its own name. A study is one more of `study`, and if the user gave it, of `monitor`.
    """
    # Pausing on shutdown would switch off the user's schedules.
    runner = Runner(name="alphalaw", query_seconds=POLL_S, pause_on_shutdown=False, limit=None)
    files = StudyFiles(studies, workspace)
    names_by_flow = {study_flow.name: files.names, monitor_flow.name: list(studies)}
    registered = []
    async with get_client() as client:
        for flow in FLOWS:
            deployment = RunnerDeployment.from_flow(flow, flow.name, entrypoint_type=EntrypointType.MODULE_PATH)
            await _keep_users_choices(client, deployment)
            registered.append(await runner.aadd_deployment(deployment))
            for name in names_by_flow.get(flow.name, ()):
                description = f"{files.describe(name)}\n\n{deployment.description}".strip()
                own: dict[str, Any] = {"name": name, "description": description, "parameters": {}, "paused": None}
                named = deployment.model_copy(update=own)
                await _keep_users_choices(client, named)
                study = files.settings(name, named.full_name, named.parameters.get("study"))
                named.parameters = named.parameters | {"study": study}
                registered.append(await runner.aadd_deployment(named))
        files.save_record()
        await _end_abandoned_runs(client, registered)
        await _warn_of_missing_files(client, registered)
        if count := await skip_missed(client, registered):
            log.info("missed runs skipped: %d; each schedule makes up for its latest only", count)
    return runner


async def _keep_users_choices(client: PrefectClient, deployment: RunnerDeployment) -> None:
    """Registering again would otherwise reset what was set in the UI. Prefect leaves alone the fields not set."""
    deployment.model_fields_set.difference_update(SET_IN_THE_UI)
    with suppress(ObjectNotFound):
        existing = await client.read_deployment_by_name(deployment.full_name)
        deployment.parameters, deployment.paused = existing.parameters, existing.paused


async def _end_abandoned_runs(client: PrefectClient, deployments: list[UUID]) -> None:
    """The runs of a killed `serve` have stopped, but had no server to tell. Only an ended run offers Retry."""
    under_way = {"type": {"any_": ["PENDING", "RUNNING", "CANCELLING"]}}
    wanted = FlowRunFilter.model_validate({"deployment_id": {"any_": deployments}, "state": under_way})
    for run in await client.read_flow_runs(flow_run_filter=wanted):
        ending = Cancelled if run.state and run.state.is_cancelling() else Crashed
        await client.set_flow_run_state(run.id, ending(message=ABANDONED), force=True)


async def _warn_of_missing_files(client: PrefectClient, served: list[UUID]) -> None:
    ours = FlowFilter.model_validate({"name": {"any_": [study_flow.name, monitor_flow.name]}})
    for each in await client.read_deployments(flow_filter=ours):
        is_scheduled = not each.paused and any(schedule.active for schedule in each.schedules)
        if is_scheduled and each.id not in served and not each.work_pool_name:
            log.warning(
                "'%s' has a schedule that will not run, because its study file was not given. "
                "Start again with: alphalaw serve %s.yaml",
                *(each.name, each.name),
            )


async def _complete_upcoming_runs() -> None:
    """The scheduler gives a run only its schedule's overrides. A copy of it would lack the file's study and budget."""
    upcoming, done = FlowRunFilter.model_validate({"state": {"type": {"any_": ["SCHEDULED"]}}}), set[UUID]()
    async with get_client() as client:
        while True:
            # A run may be deleted meanwhile, and the server may be busy.
            with suppress(ObjectNotFound, httpx.HTTPError):
                for run in await client.read_flow_runs(flow_run_filter=upcoming):
                    if run.auto_scheduled and not run.run_count and run.id not in done:
                        await complete_parameters(client, run)
                        done.add(run.id)
            await asyncio.sleep(POLL_S)


async def run_until_stopped(runner: Runner) -> None:
    loop = asyncio.get_running_loop()
    received: asyncio.Queue[int] = asyncio.Queue()
    running, stopping = asyncio.create_task(runner.start()), asyncio.create_task(received.get())
    completing = asyncio.create_task(_complete_upcoming_runs())
    # The runner first sets a handler of its own.
    await asyncio.sleep(0.1)
    for number in stop_signals():
        loop.add_signal_handler(number, received.put_nowait, number)
    await asyncio.wait([running, stopping], return_when=asyncio.FIRST_COMPLETED)
    completing.cancel()
    if running.done():
        running.result()
    await _stop_flow_runs(is_hang_up=stopping.done() and stopping.result() == signal.SIGHUP)


async def _stop_flow_runs(*, is_hang_up: bool) -> None:
    """Each run stores the replies in flight and records how it ended. If someone is waiting, a slow one is killed."""
    runs = []
    for child in psutil.Process().children():
        with suppress(psutil.Error):
            if "alphalaw.server.process" not in child.cmdline():
                child.send_signal(signal.SIGHUP if is_hang_up else signal.SIGTERM)
                runs.append(child)
    _, stuck = await asyncio.to_thread(psutil.wait_procs, runs, None if is_hang_up else STOP_S)
    for child in stuck:
        with suppress(psutil.Error):
            child.kill()
