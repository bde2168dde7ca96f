"""Counting task runs, and keeping pace with the server that records them."""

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
# The ledger is the cache, and the gateway does the retrying.
PLAIN: dict[str, Any] = {"cache_policy": NO_CACHE, "persist_result": False, "cache_result_in_memory": True}
PATIENCE_S = 20
POLL_S = 0.1
MOST_UNRECORDED = 1000


def is_prefect_cloud() -> bool:
    """Return whether flows report to Prefect Cloud, which limits an account's requests and events per minute."""
    return determine_server_type() == ServerType.CLOUD


class TaskCounter:
    """Counts one flow run's task runs. Their states reach the server as events, some time after they end."""

    def __init__(self, ended: int) -> None:
        self.ended = self._checked_at = ended

    @classmethod
    async def start(cls) -> Self:
        """A retried flow run already has task runs."""
        return cls(await _recorded())

    def counting(self, declared: Callable[P, Awaitable[T]]) -> Callable[P, Awaitable[T]]:
        """Return a function that runs the task and counts it. On Prefect Cloud it runs as a plain call instead."""
        if is_prefect_cloud() and isinstance(declared, Task):
            # A study runs thousands of tasks a minute, which would use up the limits of the user's whole account.
            return cast(Callable[P, Awaitable[T]], declared.fn)

        async def counted(*arguments: P.args, **named: P.kwargs) -> T:
            try:
                # Prefect would search every value inside each argument for the results of other tasks.
                return await declared(*map(opaque, arguments), **named)  # type: ignore[arg-type]
            finally:
                self.ended += 1

        return counted

    async def keep_pace(self) -> None:
        """The server drops events when it falls too far behind."""
        # Let the problem just started send its first request.
        await asyncio.sleep(0)
        if self.ended - self._checked_at > MOST_UNRECORDED / 2:
            await self._catch_up(lag=MOST_UNRECORDED)
            self._checked_at = self.ended

    async def finish(self) -> None:
        with show_activity("Waiting for Prefect to record the tasks"):
            await self._catch_up(lag=0)

    async def _catch_up(self, lag: int) -> None:
        """Wait until all but `lag` task runs are recorded."""
        if context := FlowRunContext.get():
            # Prefect keeps every task's state, to draw arrows between tasks.
            context.run_results.clear()
        target, best, moved_at = self.ended - lag, -1, time.monotonic()
        while (recorded := await _recorded()) < target:
            if recorded > best:
                best, moved_at = recorded, time.monotonic()
            if time.monotonic() - moved_at > PATIENCE_S:
                log.warning("Prefect's server has not recorded %d task runs; the results are whole", target - best)
                self.ended -= target - best
                return
            await asyncio.sleep(POLL_S)


async def _recorded() -> int:
    finished = {"type": {"any_": [state.value for state in TERMINAL_STATES]}}
    wanted = {"task_runs": {"flow_run_id": {"any_": [str(flow_run.id)]}, "state": finished}}
    # A server that has gone must not take the replies in flight with it.
    with suppress(httpx.HTTPError):
        async with get_client() as client:
            return int((await client.request("POST", "/task_runs/count", json=wanted)).json())
    return 0
