"""Running a study as several shards, each a child flow run on a Prefect worker.

This is the parent's side: it starts the shards, watches them and restarts those that crash. Each worker runs
`shard_flow` of `flows/study.py`, and stores its replies in the shared ledger.
"""

import asyncio
import logging
import time
from typing import Any
from uuid import UUID

from prefect import get_client
from prefect.client.schemas.filters import FlowRunFilter
from prefect.client.schemas.objects import State
from prefect.deployments.flow_runs import arun_deployment
from prefect.exceptions import ObjectNotFound
from prefect.runtime import flow_run
from prefect.states import Cancelling, Crashed

from alphalaw.activity import show_activity
from alphalaw.errors import InputError
from alphalaw.orchestration.task_runs import is_prefect_cloud
from alphalaw.runner.interrupts import Interrupt
from alphalaw.runner.outcome import Outcome
from alphalaw.runner.pending import shard_problems
from alphalaw.runner.resolved_study import ResolvedStudy
from alphalaw.store.ledger import calls, progress
from alphalaw.store.ledger.database import Database
from alphalaw.workspace import Workspace

log = logging.getLogger("alphalaw")

DEPLOYMENT = "shard/shard"
"""The deployment that runs one shard. Prefect names it as FLOW/DEPLOYMENT."""
POLL_S = 2
MAX_ATTEMPTS = 3
SILENT_S = 30
"""A shard that has started, and then shows no sign of life in the ledger for this long, has lost its worker."""
START_TIMEOUT_S = 300
"""How long a shard that a worker has taken may need to show its first sign of life."""
QUEUED_WARNING_S = 60
PAGE_SIZE = 200
"""The most flow runs that Prefect lists at once."""


async def run_on_shards(resolved: ResolvedStudy, workspace: Workspace, interrupt: Interrupt) -> Outcome:
    """Run a study's unfinished trials on its shards. However this ends, it leaves no shard calling a model.

    Raises:
        InputError: The shard flow is not deployed, or its workers could not reach the ledger.
    """
    await _check_deployment(workspace)
    activity = "Waiting for the shards (`alphalaw status` shows their progress)"
    with Database.open(workspace) as ledger, show_activity(activity):
        shards = [asyncio.create_task(_run_shard(resolved, ledger, number)) for number in range(resolved.study.shards)]
        try:
            while not all(shard.done() for shard in shards):
                if interrupt.is_set:
                    return Outcome(was_interrupted=True)
                ended, _ = await asyncio.wait(shards, timeout=POLL_S)
                for shard in ended:
                    shard.result()  # Raises any error of ours, so that the other shards are stopped.
        finally:
            for shard in shards:
                shard.cancel()
            await _cancel_child_runs(len(shards))
    failures = [shard.result() for shard in shards]
    return Outcome(shard_failures=[failure for failure in failures if failure])


async def _check_deployment(workspace: Workspace) -> None:
    async with get_client() as client:
        try:
            deployment = await client.read_deployment_by_name(DEPLOYMENT)
        except ObjectNotFound:
            raise InputError(
                f"Running on shards needs the Prefect deployment {DEPLOYMENT}, which does not exist. Start `alphalaw "
                "serve`, or deploy deployments/prefect.yaml to your own server."
            ) from None
    if deployment.work_pool_name and not workspace.ledger_url:
        raise InputError(
            "Shards on a work pool need a ledger that every worker can reach. Set ALPHALAW_LEDGER_URL to the address "
            "of a PostgreSQL database."
        )


async def _run_shard(resolved: ResolvedStudy, ledger: Database, shard: int) -> str | None:
    """Run one shard, and again if its worker dies. Return what went wrong if it leaves trials unfinished."""
    n_shards = resolved.study.shards
    planned = shard_problems(ledger, resolved.sizes, shard, n_shards)
    parameters = {"name": resolved.name, "shard": shard, "sizes": list(resolved.sizes.items())}
    # On Prefect Cloud, all the shards together are polled at most once a second.
    poll_s = max(POLL_S, n_shards) if is_prefect_cloud() else POLL_S

    for _ in range(MAX_ATTEMPTS):
        if not progress.unfinished_problems(ledger, planned):
            return None
        # With a timeout of 0, this returns as soon as the run has been created.
        run = await arun_deployment(DEPLOYMENT, parameters=parameters, timeout=0)
        state = await _wait_for_final_state(run.id, ledger, poll_s)
        if not state.is_crashed():
            break
        log.warning("Shard %d crashed: %s", shard, state.message)
    return f"Shard {shard} did not finish: {state.message}" if progress.unfinished_problems(ledger, planned) else None


async def _wait_for_final_state(run_id: UUID, ledger: Database, poll_s: float) -> State[Any]:
    """Wait for a shard's flow run to end.

    A killed worker tells Prefect nothing, so a run whose heartbeat in the ledger has stopped is marked as crashed.
    """
    queued_at = time.monotonic()
    deadline = queued_at + START_TIMEOUT_S
    has_warned = False
    async with get_client() as client:
        while True:
            state = (await client.read_flow_run(run_id)).state
            if state and state.is_final():
                return state

            now = time.monotonic()
            if state is None or state.is_scheduled():
                deadline = now + START_TIMEOUT_S
                if now - queued_at > QUEUED_WARNING_S and not has_warned:
                    log.warning("A shard is still waiting for a worker. Check that one is running and has room for it.")
                    has_warned = True
            elif calls.is_runner_alive(ledger, str(run_id)):
                # The ledger counts a runner as alive for DEAD_AFTER_S beyond its last heartbeat.
                deadline = now + SILENT_S - calls.DEAD_AFTER_S
            elif now > deadline:
                await client.set_flow_run_state(
                    run_id, Crashed(message="Its worker has stopped responding."), force=True
                )
            await asyncio.sleep(poll_s)


async def _cancel_child_runs(n_shards: int) -> None:
    """Cancel the unfinished shards. Prefect does so after a Cancel, but not after Ctrl-C, SIGTERM or a failure."""
    is_unfinished = {"type": {"any_": ["SCHEDULED", "PENDING", "RUNNING"]}}
    children = FlowRunFilter.model_validate({"parent_flow_run_id": {"any_": [flow_run.id]}, "state": is_unfinished})
    async with get_client() as client:
        # All pages are read first, since a cancelled run leaves the list and would shift the later pages.
        runs = []
        for offset in range(0, n_shards, PAGE_SIZE):
            runs += await client.read_flow_runs(flow_run_filter=children, offset=offset)
        for run in runs:
            await client.set_flow_run_state(run.id, Cancelling(message="Its study was stopped."))
