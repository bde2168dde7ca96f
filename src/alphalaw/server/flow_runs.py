"""The main loop of `alphalaw serve`: starting the flow runs that are due, and stopping them when it is told to stop.

Prefect's `Runner`, which `deployments` has prepared, starts each flow run in a child process.
"""

import asyncio
import signal
from contextlib import suppress
from uuid import UUID

import httpx
import psutil
from prefect import get_client
from prefect.client.schemas.filters import FlowRunFilter
from prefect.exceptions import ObjectNotFound
from prefect.runner import Runner

from alphalaw.runner.interrupts import stop_signals
from alphalaw.server.schedules import complete_parameters
from alphalaw.server.session import SERVER_MODULE

POLL_S = 2
STOP_TIMEOUT_S = 7
RUNNER_START_S = 0.1


async def run_until_stopped(runner: Runner) -> None:
    """Start flow runs as they fall due. On Ctrl-C, SIGTERM or a closed terminal, stop them and return."""
    received_signals: asyncio.Queue[int] = asyncio.Queue()
    runner_task = asyncio.create_task(runner.start())
    signal_task = asyncio.create_task(received_signals.get())
    parameters_task = asyncio.create_task(_keep_completing_parameters())

    # The runner sets a signal handler of its own as it starts, and ours must replace that one.
    await asyncio.sleep(RUNNER_START_S)
    for number in stop_signals():
        asyncio.get_running_loop().add_signal_handler(number, received_signals.put_nowait, number)

    await asyncio.wait([runner_task, signal_task], return_when=asyncio.FIRST_COMPLETED)
    parameters_task.cancel()
    if runner_task.done():
        runner_task.result()  # Raises the error that ended the runner.
    await _stop_flow_runs(is_hang_up=signal_task.done() and signal_task.result() == signal.SIGHUP)


async def _keep_completing_parameters() -> None:
    """Give each upcoming scheduled run all of its parameters: the deployment's, with the schedule's overrides.

    Prefect gives a run only the overrides, so a copy of that run made in the UI would lack the study and its budget.
    """
    upcoming = FlowRunFilter.model_validate({"state": {"type": {"any_": ["SCHEDULED"]}}})
    completed_ids: set[UUID] = set()
    async with get_client() as client:
        while True:
            # A run may be deleted meanwhile, and the server may be busy.
            with suppress(ObjectNotFound, httpx.HTTPError):
                for run in await client.read_flow_runs(flow_run_filter=upcoming):
                    if run.auto_scheduled and run.run_count == 0 and run.id not in completed_ids:
                        await complete_parameters(client, run)
                        completed_ids.add(run.id)
            await asyncio.sleep(POLL_S)


async def _stop_flow_runs(*, is_hang_up: bool) -> None:
    """Signal each flow run's process, which then stores the replies in flight and records how it ended.

    A slow one is killed, except after a hang-up: with the terminal closed, nobody is waiting for it.
    """
    run_processes = []
    for child in psutil.Process().children():
        with suppress(psutil.Error):
            if SERVER_MODULE not in child.cmdline():
                child.send_signal(signal.SIGHUP if is_hang_up else signal.SIGTERM)
                run_processes.append(child)

    timeout_s = None if is_hang_up else STOP_TIMEOUT_S
    _, still_running = await asyncio.to_thread(psutil.wait_procs, run_processes, timeout_s)
    for process in still_running:
        with suppress(psutil.Error):
            process.kill()
