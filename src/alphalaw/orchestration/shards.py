"""Splitting a study into child flow runs on a work pool."""

import asyncio
import logging
import time
from uuid import UUID

from prefect import get_client
from prefect.client.schemas.filters import FlowRunFilter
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
POLL_S = 2
TRIES = 3
SILENT_S = 30
"""A shard that has worked, and then shows no sign of life in the ledger for this long, has lost its worker."""
STARTING_S = 300
UNCLAIMED_S = 60
PAGE = 200
"""The most flow runs that Prefect lists at once."""


async def dispatch(resolved: ResolvedStudy, workspace: Workspace, interrupt: Interrupt) -> Outcome:
    """However this ends, it leaves no shard spending."""
    async with get_client() as client:
        try:
            deployment = await client.read_deployment_by_name(DEPLOYMENT)
        except ObjectNotFound:
            raise InputError(
                f"shards need the deployment {DEPLOYMENT}: use alphalaw serve, or deploy prefect.yaml"
            ) from None
    if deployment.work_pool_name and not workspace.ledger_url:
        raise InputError("shards on a work pool need a ledger that all can reach: set ALPHALAW_LEDGER_URL")
    with (
        Database.open(workspace) as ledger,
        show_activity("The shards are at work; alphalaw status counts their trials"),
    ):
        shards = [asyncio.create_task(_see_through(resolved, ledger, n)) for n in range(resolved.study.shards)]
        try:
            while not all(shard.done() for shard in shards):
                if interrupt.is_set:
                    return Outcome(was_interrupted=True)
                done, _ = await asyncio.wait(shards, timeout=POLL_S)
                for shard in done:
                    shard.result()
        finally:
            for shard in shards:
                shard.cancel()
            await _cancel_shards(len(shards))
    return Outcome(shard_failures=[ending for shard in shards if (ending := shard.result())])


async def _cancel_shards(count: int) -> None:
    """Prefect's own clean-up of a cancelled run's children does not cover Ctrl-C, SIGTERM or a failure."""
    unfinished = {"type": {"any_": ["SCHEDULED", "PENDING", "RUNNING"]}}
    children = FlowRunFilter.model_validate({"parent_flow_run_id": {"any_": [flow_run.id]}, "state": unfinished})
    async with get_client() as client:
        pages = range(0, count, PAGE)
        runs = [run for at in pages for run in await client.read_flow_runs(flow_run_filter=children, offset=at)]
        for run in runs:
            await client.set_flow_run_state(run.id, Cancelling(message="Its study was stopped."))


async def _see_through(resolved: ResolvedStudy, ledger: Database, shard: int) -> str | None:
    """Run a shard, and again if its worker dies. Returns what went wrong, if anything."""
    planned = shard_problems(ledger, resolved.sizes, shard, resolved.study.shards)
    parameters = {"name": resolved.name, "shard": shard, "sizes": list(resolved.sizes.items())}
    for _ in range(TRIES):
        if not progress.unfinished_problems(ledger, planned):
            return None
        run = await arun_deployment(DEPLOYMENT, parameters=parameters, timeout=0)
        has_crashed, message = await _watch(run.id, ledger, _poll_interval(resolved.study.shards))
        if not has_crashed:
            break
        log.warning("shard %d crashed: %s", shard, message)
    return f"shard {shard}: {message}" if progress.unfinished_problems(ledger, planned) else None


def _poll_interval(n_shards: int) -> float:
    """On Prefect Cloud, all the shards together are asked after at most once a second."""
    return max(POLL_S, n_shards) if is_prefect_cloud() else POLL_S


async def _watch(run_id: UUID, ledger: Database, poll_s: float) -> tuple[bool, str | None]:
    """A killed worker tells Prefect nothing, so the shard's heartbeat in the ledger is watched too."""
    queued_at = time.monotonic()
    deadline, has_warned = queued_at + STARTING_S, False
    async with get_client() as client:
        while (state := (await client.read_flow_run(run_id)).state) is None or not state.is_final():
            now = time.monotonic()
            if state is None or state.is_scheduled():
                deadline = now + STARTING_S
                if now - queued_at > UNCLAIMED_S and not has_warned:
                    log.warning("a shard is still waiting for a worker")
                    has_warned = True
            elif calls.is_runner_alive(ledger, str(run_id)):
                deadline = now + SILENT_S - calls.DEAD_AFTER_S
            elif now > deadline:
                await client.set_flow_run_state(run_id, Crashed(message="its worker went silent"), force=True)
            await asyncio.sleep(poll_s)
    return state.is_crashed(), state.message
