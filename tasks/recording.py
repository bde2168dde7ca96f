"""Declaring tasks, and keeping pace with the server that records them."""

import asyncio
import logging
import time
from typing import Any

from prefect import get_client
from prefect.cache_policies import NO_CACHE
from prefect.client.schemas.objects import TERMINAL_STATES
from prefect.context import FlowRunContext
from prefect.runtime import flow_run

log = logging.getLogger("alphalaw")
# The ledger is the cache, and the gateway does the retrying.
PLAIN: dict[str, Any] = {"cache_policy": NO_CACHE, "persist_result": False, "cache_result_in_memory": True}
PATIENCE_S = 20
POLL_S = 0.25


class Tally:
    """Task runs that have ended in this process. Their states reach the server as events, some time later."""

    def __init__(self) -> None:
        self.ended = 0

    async def start(self) -> None:
        """A retried flow run already has task runs."""
        self.ended = await self._recorded()

    async def _recorded(self) -> int:
        finished = {"type": {"any_": [state.value for state in TERMINAL_STATES]}}
        wanted = {"task_runs": {"flow_run_id": {"any_": [str(flow_run.id)]}, "state": finished}}
        async with get_client() as client:
            return int((await client.request("POST", "/task_runs/count", json=wanted)).json())

    async def catch_up(self, lag: int = 0) -> None:
        """Wait until all but `lag` are recorded: the server drops events when it falls too far behind."""
        if context := FlowRunContext.get():
            # Prefect keeps every task's state, to draw arrows between tasks.
            context.run_results.clear()
        target, best, moved_at = self.ended - lag, -1, time.monotonic()
        while (recorded := await self._recorded()) < target:
            if recorded > best:
                best, moved_at = recorded, time.monotonic()
            if time.monotonic() - moved_at > PATIENCE_S:
                log.warning(
                    "Prefect's server has not recorded %d task runs; the results are not affected", target - best
                )
                self.ended -= target - best
                return
            await asyncio.sleep(POLL_S)

    def __enter__(self) -> None:
        return None

    def __exit__(self, *_: object) -> None:
        self.ended += 1


TALLY = Tally()
