"""Running a study in rounds: replay the unfinished trials, submit what they wait for, collect it, and replay again."""

import asyncio
import logging
import time
from collections.abc import Awaitable, Callable, Iterable

from alphalaw.models.batches.gateway import BatchGateway
from alphalaw.models.faults import HaltedError
from alphalaw.models.gateway import Gateway
from alphalaw.models.route import BATCH_PROVIDERS, Route
from alphalaw.store.ledger import batches
from alphalaw.store.ledger.calls import is_any_in_flight
from alphalaw.store.ledger.database import Database
from alphalaw.store.ledger.writer import LedgerWriter
from alphalaw.study.settings import Study

log = logging.getLogger("alphalaw")
FIRST_POLL_S, LONGEST_POLL_S, POLL_GROWTH = 1.0, 60.0, 1.3


def gateway_for(route: Route, writer: LedgerWriter) -> Gateway:
    if route.study.batch and route.is_hosted and not route.is_batched:
        log.warning("%s: has no batch API that alphalaw can use, so it is called live, at the full price", route.model)
    has_batches = any(
        batch.model == route.model for batch in batches.outstanding_batches(writer.reader, route.study.name)
    )
    is_needed = route.is_batched or (has_batches and route.provider in BATCH_PROVIDERS)
    return (BatchGateway if is_needed else Gateway)(route, writer)


class BatchRounds:
    """One run's batches. Each model goes through its own rounds, so a slow provider holds up no other."""

    def __init__(self, study: Study, gateways: Iterable[Gateway], ledger: Database) -> None:
        self._study, self._ledger = study, ledger
        self._all = [gateway for gateway in gateways if isinstance(gateway, BatchGateway)]
        self._deadline = time.monotonic() + (float("inf") if study.batch_wait_s is None else study.batch_wait_s)

    async def collect_earlier(self) -> None:
        await asyncio.gather(*(gateway.collect() for gateway in self._all))

    def stop_waiting(self) -> None:
        for gateway in self._all:
            if gateway.is_waiting:
                gateway.stop(
                    HaltedError("its batches have not ended yet, and a later run will collect them", "batched")
                )

    def needed_by(self, gateways: list[Gateway]) -> bool:
        return self._study.batch and any(gateway in self._all for gateway in gateways)

    async def run(self, replay: Callable[[], Awaitable[bool]], used: list[Gateway]) -> None:
        """`replay` takes one model's trials as far as the ledger allows, and says whether any still waits."""
        gateways = [gateway for gateway in self._all if gateway in used]
        while True:
            seen = sum(gateway.progress_count for gateway in gateways)
            if not await replay():
                return
            if not any(gateway.is_waiting for gateway in gateways) and seen == sum(
                each.progress_count for each in gateways
            ):
                return
            if not await self._wait_for_change(gateways, seen):
                return

    async def _wait_for_change(self, gateways: list[BatchGateway], seen: int) -> bool:
        """False when the time to wait is up."""
        delay = FIRST_POLL_S
        while sum(gateway.progress_count for gateway in gateways) == seen:
            for gateway in gateways:
                await self._submit(gateway)
            if not any(gateway.is_waiting for gateway in gateways):
                break
            if (left := self._deadline - time.monotonic()) <= 0:
                return False
            await next(gateway for gateway in gateways if gateway.is_waiting).sleep_unless_stopped(min(delay, left))
            delay = min(delay * POLL_GROWTH, LONGEST_POLL_S)
            for gateway in gateways:
                if not gateway.is_stopped:
                    await gateway.collect()
        return True

    async def _submit(self, gateway: BatchGateway) -> None:
        could_free_money = self._can_free_money()
        await gateway.submit()
        budget = self._study.budget
        if budget is not None and gateway.is_short_of_budget and not (could_free_money or self._can_free_money()):
            gateway.stop(HaltedError(f"the budget of ${budget:g} is reached", "budget"))

    def _can_free_money(self) -> bool:
        """Whether something is under way that may turn out to cost less than was reserved for it."""
        is_awaited = any(
            gateway.is_submitting or (gateway.awaited_batches and not gateway.is_stopped) for gateway in self._all
        )
        return is_awaited or is_any_in_flight(self._ledger)
