"""Running Prefect tasks without outpacing the server that records them.

A task's states reach the server as events, some time after the task has ended. The server drops events when it falls
too far behind, and a temporary server would stop before it has stored the last ones. So the flows run every task
through a `TaskTracker`, which counts the task runs and compares its count with the server's.
"""

import asyncio
import logging
import time
from collections.abc import Awaitable, Callable
from contextlib import suppress
from typing import Any, ParamSpec, Self, TypeVar, cast

import httpx
from prefect import Task, get_client
from prefect.cache_policies import NO_CACHE
from prefect.client.base import ServerType, determine_server_type
from prefect.client.schemas.objects import TERMINAL_STATES
from prefect.context import FlowRunContext
from prefect.runtime import flow_run
from prefect.utilities.annotations import opaque

from alphalaw.activity import show_activity

log = logging.getLogger("alphalaw")
P = ParamSpec("P")
T = TypeVar("T")

TASK_OPTIONS: dict[str, Any] = {"cache_policy": NO_CACHE, "persist_result": False, "cache_result_in_memory": True}
"""Our tasks have no cache and no retries: the ledger is the cache, and failed calls are retried inside the task."""
MAX_UNRECORDED = 1000
"""How many ended task runs the server may be behind before no further problem is started."""
STALL_TIMEOUT_S = 20
"""How long to wait for a server that records nothing more."""
POLL_S = 0.1


def is_prefect_cloud() -> bool:
    """Return whether flows report to Prefect Cloud, which limits an account's requests and events per minute."""
    return determine_server_type() == ServerType.CLOUD


class TaskTracker:
    """Runs and counts the tasks of one flow run. Create it with `start`."""

    def __init__(self, n_ended: int) -> None:
        self._n_ended = n_ended
        self._n_ended_at_last_check = n_ended
        self._is_cloud = is_prefect_cloud()

    @classmethod
    async def start(cls) -> Self:
        """Return a tracker for the current flow run, which already has task runs if it is a retry."""
        return cls(await _count_recorded())

    async def run(self, task: Callable[P, Awaitable[T]], *args: P.args, **kwargs: P.kwargs) -> T:
        """Run a task with these arguments, and return its result. On Prefect Cloud it runs as a plain function."""
        if self._is_cloud and isinstance(task, Task):
            # A study runs thousands of tasks a minute, which would use up the limits of the user's whole account.
            return cast(T, await task.fn(*args, **kwargs))
        try:
            # Without `opaque`, Prefect would search every value inside each argument for the results of other tasks.
            return await task(*map(opaque, args), **kwargs)  # type: ignore[arg-type]
        finally:
            self._n_ended += 1

    async def keep_pace(self) -> None:
        """Wait if the server has fallen far behind. Call this after starting each problem."""
        # Let the problem that was just started send its first request.
        await asyncio.sleep(0)
        if self._n_ended - self._n_ended_at_last_check > MAX_UNRECORDED / 2:
            await self._wait_for_server(n_may_lag=MAX_UNRECORDED)
            self._n_ended_at_last_check = self._n_ended

    async def finish(self) -> None:
        """Wait until the server has recorded every task run."""
        with show_activity("Waiting for Prefect to record the tasks"):
            await self._wait_for_server(n_may_lag=0)

    async def _wait_for_server(self, n_may_lag: int) -> None:
        context = FlowRunContext.get()
        if context:
            # Prefect keeps every task's state in memory, only to draw arrows between tasks.
            context.run_results.clear()

        n_required = self._n_ended - n_may_lag
        n_recorded = await _count_recorded()
        last_progress_at = time.monotonic()
        while n_recorded < n_required:
            if time.monotonic() - last_progress_at > STALL_TIMEOUT_S:
                n_lost = n_required - n_recorded
                log.warning(
                    "Prefect's server has not recorded %d task runs, so its UI will not show them. The study's "
                    "results are not affected.",
                    n_lost,
                )
                self._n_ended -= n_lost
                return
            await asyncio.sleep(POLL_S)
            new_count = await _count_recorded()
            if new_count > n_recorded:
                n_recorded = new_count
                last_progress_at = time.monotonic()


async def _count_recorded() -> int:
    """Return how many ended task runs of this flow run the server knows of, or 0 if it does not answer."""
    has_ended = {"type": {"any_": [state.value for state in TERMINAL_STATES]}}
    filters = {"task_runs": {"flow_run_id": {"any_": [str(flow_run.id)]}, "state": has_ended}}
    # Raising here for an unreachable server would end the run and lose the replies in flight.
    with suppress(httpx.HTTPError):
        async with get_client() as client:
            response = await client.request("POST", "/task_runs/count", json=filters)
            return int(response.json())
    return 0
