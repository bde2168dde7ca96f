"""Buying replies in batches: a call that the ledger lacks is queued, and its trial waits for a later round."""

import asyncio
import json
import logging
import os
import time
from collections import defaultdict
from dataclasses import asdict, dataclass, field
from functools import partial
from uuid import uuid4

from alphalaw.digest import digest
from alphalaw.errors import StorageError
from alphalaw.models.batches.pacing import Pacing
from alphalaw.models.batches.service import BatchRequest, Ending, NoResultsError, UndecidedError, service_class
from alphalaw.models.fault_classifier import classify_error, status_of, was_turned_away
from alphalaw.models.faults import TOOL_TURN, CallFailedError, Fault, HaltedError
from alphalaw.models.gateway import Gateway
from alphalaw.models.pricing.accountant import Accountant
from alphalaw.models.route import Route
from alphalaw.models.transport.api_keys import headers_for
from alphalaw.models.transport.translator import HttpResponse, Translator
from alphalaw.protocol.replies import Json
from alphalaw.protocol.requests import Request
from alphalaw.redaction import redact
from alphalaw.store.ledger import batches, calls
from alphalaw.store.ledger.batches import Batch
from alphalaw.store.ledger.calls import Claim
from alphalaw.store.ledger.writer import LedgerWriter

log = logging.getLogger("alphalaw")
MOST_BYTES = 100_000_000
"""Well within every provider's limit for one batch."""
SETTLE_S = 60
"""How long a provider may take to list a batch that it has created."""
MOST_TROUBLES = 20
"""Failures in a row of the batch API itself, after which the model stops."""
STAGES_NEAREST_THE_END = ("posterior", "verify", "prior", "sample")


@dataclass
class History:
    """What has happened to one call in this run's batches."""

    attempts: int = 0
    suspects: list[str] = field(default_factory=list)
    failure: Fault | None = None


class BatchGateway(Gateway):
    """In a study without `batch` it buys live, and only collects the batches that earlier runs left."""

    def __init__(self, route: Route, writer: LedgerWriter) -> None:
        super().__init__(route, writer)
        service = service_class(route)
        key = self._key or next(filter(None, map(os.environ.get, service.KEY_VARIABLES)), "")
        self._service = service(route.provider_model, route.endpoint, key, headers_for(route.model, route.settings))
        self._translator = Translator(route)
        self._account = digest(route.endpoint, key)[:8]
        self._batch_accountant = Accountant(route, self._adapter.say, is_batched=True)
        self._history: dict[str, History] = defaultdict(History)
        self._lock = asyncio.Lock()
        self._pacing, self._troubles = Pacing(), 0
        self._refused: list[tuple[Batch, str]] = []
        """The batches that the latest look found refused by the provider's queue, with the cause."""
        self._own: set[str] = set()
        self.queue: dict[str, Request] = {}
        self.awaited_batches = {
            batch.batch
            for batch in batches.outstanding_batches(writer.reader, self._study.name)
            if (batch.model, batch.address) == (route.model, route.address)
        }
        self.progress_count = 0
        """Goes up whenever a waiting trial may be able to go on."""
        self.is_short_of_budget = self.is_submitting = False

    async def call(self, request: Request) -> tuple[str, Json]:
        if not self._study.batch:
            return await super().call(request)
        call_id = self.route.call_id(request, self.route.requested_parameters(request))
        # In this order, so that a call which another run collects meanwhile is seen in one place or the other.
        batch = batches.batch_holding(self._writer.reader, call_id)
        if (stored := calls.stored_reply(self._writer.reader, call_id)) is not None:
            return call_id, stored
        if call_id in self._history and (failure := self._history[call_id].failure):
            if request.tools and failure.parameter == TOOL_TURN:
                raise self._adapter.skip_tool_turn(failure.cause)
            raise CallFailedError(failure.cause)
        self._check_running()
        if batch:
            self.awaited_batches.add(batch)
        else:
            self.queue[call_id] = request
        raise HaltedError("waiting for a batch", "batched")

    @property
    def is_waiting(self) -> bool:
        return bool(self.awaited_batches or self.queue) and not self.is_stopped

    async def close(self) -> None:
        await self._service.close()
        await super().close()

    async def submit(self) -> None:
        """Send what is queued, as far as the budget and the provider allow. What is nearest its end goes first."""
        async with self._lock:
            self.is_short_of_budget = False
            while self.queue and not self.is_stopped and self._pacing.is_due:
                if not await self._submit_one():
                    break

    async def _submit_one(self) -> bool:
        label, size = uuid4().hex[:16], 0
        wanted: dict[str, batches.BatchedCall] = {}
        order = sorted(self.queue.items(), key=lambda item: STAGES_NEAREST_THE_END.index(item[1].stage))
        uses_responses_api: bool | None = None
        for call_id, request in order:
            if len(wanted) == self._pacing.most_calls:
                break
            suspects = self._history[call_id].suspects if call_id in self._history else []
            sent = self._adapter.sent(request, self._wanted(call_id, request), suspects)
            # A batch goes to one endpoint. Calls for the other stay in the queue for the next batch.
            if not wanted:
                uses_responses_api = self._translator.goes_to_responses_api(sent)
            elif self._translator.goes_to_responses_api(sent) != uses_responses_api:
                continue
            record = {"request": asdict(request), "sent": sent, "suspects": suspects}
            if (size := size + len(json.dumps(record))) > MOST_BYTES and wanted:
                break
            wanted[call_id] = batches.BatchedCall(self._batch_accountant.claim(call_id, label, request, sent), record)
        about = (str(self._study.name), self.route.model, self.route.address, self._account, self._writer.runner)
        reserve = partial(batches.reserve, batch=Batch(label, *about), requested=list(wanted.values()))
        reserved = await self._writer.write(partial(reserve, budget=self._study.budget))
        self._drop_those_taken_by_others(set(wanted) - set(reserved))
        self.is_short_of_budget = not reserved and bool(self.queue)
        if not reserved:
            return False
        self._own.add(label)
        self.is_submitting = True
        try:
            return await self._create(label, {call_id: wanted[call_id].record["sent"] for call_id in reserved})
        finally:
            self.is_submitting = False

    def _wanted(self, call_id: str, request: Request) -> Json:
        return self._room.wanted(call_id, request, self.route.requested_parameters(request))

    def _drop_those_taken_by_others(self, call_ids: set[str]) -> None:
        reader = self._writer.reader
        for call_id in call_ids:
            if batches.batch_holding(reader, call_id) or calls.is_stored(reader, call_id):
                del self.queue[call_id]
                self.progress_count += 1

    async def _create(self, label: str, sent: dict[str, Json]) -> bool:
        is_announced = False
        try:
            requests = [
                BatchRequest.of(
                    id, await self._translator.request(self.queue[id].messages, self._sender.with_secrets(sent[id]))
                )
                for id in sent
            ]
            prepared = await self._service.prepare(label, requests)
            if self.is_stopped or not (
                is_announced := await self._writer.write(partial(batches.mark_creating, batch=label))
            ):
                await self._writer.write(partial(batches.close_batch, batch=label))
                return False
            provider_id = await self._service.create(label, prepared)
        except StorageError:
            raise
        except Exception as error:
            if is_announced and not was_turned_away(error):
                # It may exist all the same. `collect` looks for it.
                await self._writer.write(partial(batches.mark_orphaned, batch=label))
                self._await(label, sent)
            else:
                await self._writer.write(partial(batches.close_batch, batch=label))
            if status_of(error) == 413 and len(sent) > 1:
                self._pacing.halve(len(sent))
            elif (fault := classify_error(error)).kind == "throttled":
                self._pacing.refused(len(sent), is_queue_ours=bool(self.awaited_batches))
                self._say_refused(fault)
            else:
                self._note_trouble("could not submit a batch", error, is_refusal_final=True)
            return False
        await self._writer.write(partial(batches.mark_open, batch=label, provider_id=provider_id))
        self._await(label, sent)
        self._troubles = 0
        log.info("%s: submitted batch %s of %d requests", self.route.model, provider_id, len(sent))
        return True

    def _await(self, label: str, call_ids: dict[str, Json]) -> None:
        self.awaited_batches.add(label)
        for call_id in call_ids:
            del self.queue[call_id]

    def _say_refused(self, fault: Fault) -> None:
        cause = f"the provider's queue refused a batch: {self._noted(fault, 0).cause}"
        if self._pacing.is_hopeless:
            self.stop(HaltedError(cause, "unavailable"))
        else:
            self._adapter.say(f"{cause}; trying again")

    def _note_trouble(self, doing: str, error: Exception, *, is_refusal_final: bool = False) -> None:
        if status_of(error) == 404:
            fault = Fault("misconfigured", "the endpoint has no batch API for this model; leave out --batch")
        else:
            fault = Fault("transient", str(error)) if isinstance(error, NoResultsError) else classify_error(error)
        cause = f"{doing}: {self._noted(fault, 0).cause}"
        self._troubles += 1
        if is_refusal_final and status_of(error) in (400, 403, 422):
            self.stop(HaltedError(cause, "misconfigured"))
        elif self._troubles >= MOST_TROUBLES:
            self.stop(HaltedError(cause, "unavailable"))
        elif not self.halt:
            self._adapter.say(f"{cause}; trying again")

    async def collect(self) -> None:
        """Look once at each awaited batch, and store what those that have ended delivered."""
        async with self._lock:
            were_awaited, self._refused = len(self.awaited_batches), []
            for label in sorted(self.awaited_batches):
                try:
                    await self._look_at(label)
                except StorageError:
                    raise
                except Exception as error:
                    if status_of(error) in (403, 404, 410) and (
                        batch := batches.find_batch(self._writer.reader, label)
                    ):
                        self._give_up_on(batch, f"the provider answers {status_of(error)} when asked for it")
                    else:
                        self._note_trouble("could not look at a batch", error)
                if not batches.find_batch(self._writer.reader, label):
                    self.awaited_batches.discard(label)
                    self.progress_count += 1
            if self._refused:
                self._pace(is_queue_ours=were_awaited > len(self._refused))

    def _pace(self, *, is_queue_ours: bool) -> None:
        batch, cause = max(self._refused, key=lambda refusal: refusal[0].n_calls)
        if batch.batch in self._own:
            self._pacing.refused(batch.n_calls, is_queue_ours=is_queue_ours)
        elif is_queue_ours or batch.n_calls == 1:
            self._pacing.most_calls = batch.n_calls
        else:
            # A run that does not wait sees each refusal only once. Both halves go at once, so no time is lost.
            self._pacing.halve(batch.n_calls)
        self._say_refused(Fault("throttled", cause))

    async def _look_at(self, label: str) -> None:
        reader = self._writer.reader
        if not (batch := batches.find_batch(reader, label)):
            return
        provider_id = batch.provider_id
        if batch.state == "preparing" and batches.is_orphaned(reader, batch):
            await self._writer.write(partial(batches.free_if_unsent, batch=label))
        elif batch.state == "creating" and batches.is_orphaned(reader, batch):
            provider_id = await self._search_for(batch)
        if provider_id:
            if ending := await self._service.ending(provider_id):
                await self._take_in(batch, provider_id, ending)
            self._troubles = 0

    async def _search_for(self, batch: Batch) -> str | None:
        others = {other.provider_id for other in batches.outstanding_batches(self._writer.reader) if other.provider_id}
        try:
            found = await self._service.find(batch, others)
        except UndecidedError as doubt:
            if batch.batch in self._own:
                self._adapter.say(f"waiting to identify batch {batch.batch}: {doubt}")
            else:
                self._give_up_on(batch, str(doubt))
            return None
        if found:
            await self._writer.write(partial(batches.mark_open, batch=batch.batch, provider_id=found))
        elif batch.account != self._account:
            self._give_up_on(batch, "it is not among the batches that this key can see")
        else:
            self._adapter.say(f"batch {batch.batch} seems never to have been created; making sure for {SETTLE_S} s")
            await self._writer.write(partial(batches.note_missing, batch=batch.batch, settle_s=SETTLE_S))
        return found

    def _give_up_on(self, batch: Batch, reason: str) -> None:
        """Stop, and leave the batch in the ledger, so that its calls are not bought again."""
        what = (
            f"batch {batch.provider_id} cannot be collected"
            if batch.provider_id
            else "a lost batch cannot be identified"
        )
        when = "later" if batch.account == self._account else "with the key that submitted it"
        advice = f"Run again {when}, or give its {batch.n_calls} requests up with: alphalaw abandon {batch.batch}"
        self.stop(HaltedError(f"{what}: {reason}. Nothing was submitted twice. {advice}", "batched"))
        self.awaited_batches.discard(batch.batch)

    async def _take_in(self, batch: Batch, provider_id: str, ending: Ending) -> None:
        held = batches.calls_in_batch(self._writer.reader, batch.batch)
        failed = []
        for call_id, call in held.items():
            claim = call.claim
            record = call.record
            if (result := ending.results.get(call_id)) and (fault := await self._store(batch, claim, record, result)):
                failed.append((call_id, record, fault))
        missing = [call_id for call_id in held if call_id not in ending.results]
        cause = redact(f"its batch ended as {ending.state} with no reply{ending.cause and f': {ending.cause}'}")
        charged_for = cause if ending.may_bill_the_rest else None
        await self._writer.write(partial(batches.close_batch, batch=batch.batch, charged_for=charged_for))
        self.stop(self._watch.collected_batch())
        delivered = len(held) - len(failed) - len(missing)
        log.info(
            "%s: batch %s %s, with %d of %d replies", self.route.model, provider_id, ending.state, delivered, len(held)
        )
        if ending.state == "cancelled":
            self.stop(HaltedError(f"batch {provider_id} was cancelled; what it delivered is stored", "batched"))
        elif ending.state == "failed" and not delivered:
            self.stop(HaltedError(self._noted(Fault("hopeless", cause), 0).cause, "unavailable"))
        elif ending.state == "refused":
            self._refused.append((batch, ending.cause))
        else:
            self._pacing.delivered()
            failed += [(call_id, held[call_id].record, Fault("transient", cause)) for call_id in missing]
        for call_id, record, fault in failed:
            self._plan_retry(call_id, record, self._noted(fault, 0), is_alone=bool(delivered))

    async def _store(self, batch: Batch, claim: Claim, record: Json, result: tuple[int, Json]) -> Fault | None:
        request, sent = Request(**record["request"]), record["sent"]
        try:
            response = HttpResponse(result[0], json.dumps(result[1]).encode())
            reply = await self._translator.reply(request.messages, sent, response)
            fault = self._fault_in(request, sent, reply)
        except Exception as error:
            fault = classify_error(error, has_answered=True)
            if result[0] != 200:
                await self._writer.write(partial(batches.fail_call, claim=claim, charged_for=None))
                return fault
            # It was paid for, so it is kept even though litellm cannot read it.
            reply = {"unreadable": result[1]}
        latency_s = max(time.time() - batch.created_at, 0)
        receipt = self._batch_accountant.receipt(request, sent, reply, latency_s)
        is_usable = not fault and not self._room.deserves_more(claim.call_id, request, sent, reply)
        self.n_new_replies += await self._writer.write(
            partial(batches.store_reply, claim=claim, receipt=receipt, is_usable=is_usable)
        )
        if is_usable:
            self._watch.replied_in_batch(request, reply)
            self._adapter.succeeded(self.route.requested_parameters(request), record["suspects"])
            self.stop(self._watch.replied(request, reply))
        return fault

    def _plan_retry(self, call_id: str, record: Json, fault: Fault, *, is_alone: bool) -> None:
        """`is_alone` says that other calls of its batch succeeded, so that the fault is not the whole model's."""
        request, history = Request(**record["request"]), self._history[call_id]
        if self._room.lowers_cap(call_id, request, record["sent"], fault):
            return
        wanted = self._wanted(call_id, request)
        changed = self._adapter.suspects(request, wanted, record["sent"], record["suspects"], fault)
        history.suspects = record["suspects"] if changed is None else changed
        if changed is None:
            history.attempts += 1
            if fault.kind not in ("transient", "throttled") or history.attempts >= self._study.attempts:
                history.failure = fault
                is_skipped = bool(request.tools) and fault.parameter == TOOL_TURN
                if not (is_alone or is_skipped):
                    self.stop(self._watch.failed(request, fault))
