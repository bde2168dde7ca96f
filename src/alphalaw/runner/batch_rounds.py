"""Running a study through providers' batch APIs, in rounds.

A batched call is not answered at once, so a conversation cannot wait for it. Instead, each round *replays* the
unfinished trials from their start. Turns that are in the ledger pass at no cost, and the first missing one is queued.
The queued calls are submitted as batches, and once replies have been collected the next round begins. `fan_out`
supplies the function that replays the trials.

Here "replay" does not mean the kind of study, and "round" does not mean a step of a trial. A *gateway* is the object
through which all calls to one model go.
"""

import asyncio
import logging
import math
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

FIRST_POLL_S = 1.0
LONGEST_POLL_S = 60.0
POLL_GROWTH = 1.3


def open_gateway(route: Route, writer: LedgerWriter) -> Gateway:
    """Return a model's gateway: a batch gateway if the model is batched now, or has earlier batches to collect."""
    # A hosted model is called at a provider or at the user's server, and is not run by alphalaw.
    if route.study.batch and route.is_hosted and not route.is_batched:
        log.warning("%s has no batch API that alphalaw can use, so it is called live, at the full price.", route.model)
    open_batches = batches.outstanding_batches(writer.reader, route.study.name)
    has_open_batch = any(batch.model == route.model for batch in open_batches)
    if route.is_batched or (has_open_batch and route.provider in BATCH_PROVIDERS):
        return BatchGateway(route, writer)
    return Gateway(route, writer)


class BatchRounds:
    """Drives the batches of one run. Each model goes through its own rounds, so a slow provider holds up no other."""

    def __init__(self, study: Study, gateways: Iterable[Gateway], ledger: Database) -> None:
        self._study = study
        self._ledger = ledger
        self._gateways = [gateway for gateway in gateways if isinstance(gateway, BatchGateway)]
        max_wait_s = math.inf if study.batch_wait_s is None else study.batch_wait_s
        self._deadline = time.monotonic() + max_wait_s

    async def collect_earlier(self) -> None:
        """Store the replies of the batches that earlier runs submitted, where they have ended."""
        await asyncio.gather(*(gateway.collect() for gateway in self._gateways))

    def are_needed_for(self, gateways: list[Gateway]) -> bool:
        """Return whether conversations that call these gateways have to be run in rounds."""
        return self._study.batch and any(gateway in self._gateways for gateway in gateways)

    async def run(self, replay: Callable[[], Awaitable[bool]], used_gateways: list[Gateway]) -> None:
        """Run rounds until one model's trials are finished, nothing more can come, or the time to wait is up.

        Args:
            replay: Takes the trials as far as the ledger allows, and returns whether any is still unfinished.
            used_gateways: The gateways that those trials call.
        """
        gateways = [gateway for gateway in self._gateways if gateway in used_gateways]
        while True:
            progress_before = _count_progress(gateways)
            has_unfinished_trials = await replay()
            if not has_unfinished_trials:
                return
            is_waiting = any(gateway.is_waiting for gateway in gateways)
            if not is_waiting and _count_progress(gateways) == progress_before:
                return
            if not await self._wait_for_progress(gateways, progress_before):
                return

    def stop_waiting(self) -> None:
        """Stop each model that still waits for a batch, so that the run's outcome says why it is unfinished."""
        reason = "its batches have not ended yet, and a later run will collect them"
        for gateway in self._gateways:
            if gateway.is_waiting:
                gateway.stop(HaltedError(reason, "batched"))

    async def _wait_for_progress(self, gateways: list[BatchGateway], progress_before: int) -> bool:
        """Submit and poll until another replay is worthwhile. Return False if the time to wait runs out first."""
        poll_s = FIRST_POLL_S
        while _count_progress(gateways) == progress_before:
            for gateway in gateways:
                await self._submit(gateway)
            waiting = [gateway for gateway in gateways if gateway.is_waiting]
            if not waiting:
                break
            remaining_s = self._deadline - time.monotonic()
            if remaining_s <= 0:
                return False
            # Any one gateway serves for the pause, since an interrupt stops them all.
            await waiting[0].sleep_unless_stopped(min(poll_s, remaining_s))
            poll_s = min(poll_s * POLL_GROWTH, LONGEST_POLL_S)
            for gateway in gateways:
                if not gateway.is_stopped:
                    await gateway.collect()
        return True

    async def _submit(self, gateway: BatchGateway) -> None:
        """Submit a gateway's queued calls, and stop it if the budget can never cover them."""
        # A call that ends during the submission may free money too late for this submission to use.
        # So calls under way are looked for both before and after.
        could_free_money = self._may_free_money()
        await gateway.submit()
        budget = self._study.budget
        if budget is None or not gateway.is_short_of_budget:
            return
        if not could_free_money and not self._may_free_money():
            gateway.stop(HaltedError(f"the budget of ${budget:g} is reached", "budget"))

    def _may_free_money(self) -> bool:
        """Return whether any call is under way, since it may turn out to cost less than was reserved for it."""
        for gateway in self._gateways:
            if gateway.is_submitting or (gateway.awaited_batches and not gateway.is_stopped):
                return True
        return is_any_in_flight(self._ledger)


def _count_progress(gateways: list[BatchGateway]) -> int:
    """Return a number that grows whenever something happens that could take a trial further."""
    return sum(gateway.progress_count for gateway in gateways)
