"""Makes one model's calls through its provider's batch API.

A batch can take a day, so no call waits for one. `call` returns a reply if the ledger has it. Otherwise it queues the
request and raises, which ends that trial for now. The run's batch rounds then `submit` the queue, `collect` the
results into the ledger, and run the trials again from their start, so that each gets one turn further.

Each step of a batch is written to the ledger before it is taken. So a run can be killed at any moment, and a later run
carries on without paying for any call twice.

A batch has two ids: our *label*, which is the field `Batch.batch`, and the *provider id*. Its state goes from
"preparing" (its calls are reserved) through "creating" (the provider is being asked) to "open" (the id is recorded).
It is *orphaned* if the run that was submitting it has ended or given it up.
"""

import asyncio
import json
import logging
import os
import time
from collections import defaultdict
from dataclasses import dataclass, field
from functools import partial
from uuid import uuid4

from alphalaw.digest import digest
from alphalaw.errors import StorageError
from alphalaw.models.batches.pacing import Pacing
from alphalaw.models.batches.service import (
    BatchRequest,
    BatchResult,
    EndedBatch,
    NoResultsError,
    UndecidedError,
    load_service_class,
)
from alphalaw.models.batches.submitted_call import SubmittedCall
from alphalaw.models.fault_classifier import classify_error, had_no_effect, status_of
from alphalaw.models.faults import TOOL_TURN, Fault, HaltedError
from alphalaw.models.gateway import Gateway
from alphalaw.models.pricing.accountant import Accountant
from alphalaw.models.route import Route
from alphalaw.models.transport.api_keys import headers_for
from alphalaw.models.transport.translator import HttpResponse, Translator
from alphalaw.protocol.replies import Json
from alphalaw.protocol.requests import Request
from alphalaw.redaction import redact
from alphalaw.store.ledger import batches, calls
from alphalaw.store.ledger.batches import Batch, BatchedCall
from alphalaw.store.ledger.writer import LedgerWriter

log = logging.getLogger("alphalaw")

MAX_BYTES_PER_BATCH = 100_000_000
"""Well within every provider's limit for one batch."""
SETTLE_S = 60
"""How long a provider may take to list a batch that it has created."""
MAX_API_ERRORS = 20
"""After this many failures in a row of the batch API itself, the model stops."""
SUBMISSION_ORDER = ("label", "posterior", "verify", "prior", "sample")
"""The calls that are nearest the end of their trials go first, so that a tight budget finishes what it has begun."""


@dataclass
class _RetryState:
    """What has happened to a call that failed in one of this run's batches."""

    n_attempts: int = 0
    """How often it has failed in a way that no change to the request could mend."""
    tentative_changes: list[str] = field(default_factory=list)
    """The changes to try in its next batch, such as leaving out a parameter that the provider refused."""
    final_fault: Fault | None = None
    """Why it was given up, once it has been."""


class BatchGateway(Gateway):
    """A gateway that sends its calls in batches.

    In a study without `batch` it makes live calls, and only collects the batches that earlier runs have left.

    Attributes:
        awaited_batches: The labels of the batches whose results this run is waiting for.
        progress_count: Goes up whenever something has happened that may let a waiting trial go on.
        is_short_of_budget: Whether the last `submit` left calls in the queue for lack of money.
        is_submitting: Whether a batch is on its way to the provider right now.
    """

    def __init__(self, route: Route, writer: LedgerWriter) -> None:
        super().__init__(route, writer)
        self.awaited_batches: set[str] = set()
        for batch in batches.outstanding_batches(writer.reader, self._study.name):
            if batch.model == route.model and batch.address == route.address:
                self.awaited_batches.add(batch.batch)
        self.progress_count = 0
        self.is_short_of_budget = False
        self.is_submitting = False

        service_class = load_service_class(route)
        keys_in_environment = [os.environ[name] for name in service_class.KEY_VARIABLES if os.environ.get(name)]
        api_key = self._api_key or next(iter(keys_in_environment), "")
        headers = headers_for(route.model, route.settings)
        self._service = service_class(route.provider_model, route.endpoint, api_key, headers)
        self._account = digest(route.endpoint, api_key)[:8]
        """Tells whether a batch in the ledger was submitted with the same endpoint and API key."""
        self._translator = Translator(route)
        self._batch_accountant = Accountant(route, self._adapter.warn_once, is_batched=True)
        self._pacing = Pacing()

        self._queue: dict[str, Request] = {}
        """By call key, the calls that are not in any batch yet."""
        self._retries: dict[str, _RetryState] = defaultdict(_RetryState)
        self._own_batches: set[str] = set()
        """The labels of the batches that this run submitted."""
        self._refused_batches: list[tuple[Batch, str]] = []
        """The batches that the provider's queue turned out to have refused during this `collect`, with the causes."""
        self._n_api_errors_in_a_row = 0
        self._lock = asyncio.Lock()

    async def call(self, request: Request) -> tuple[str, Json]:
        """Return the request's call key and its stored reply. If there is none yet, see that a batch will get it.

        Raises:
            HaltedError: With the kind `batched` if the reply is not there yet. See `Gateway.call` for the others.
        """
        if not self._study.batch:
            return await super().call(request)
        call_id = self.route.call_id(request, self.route.requested_parameters(request))
        # Look in this order, so that a call which another run collects meanwhile is seen in one place or the other.
        label = batches.batch_holding(self._writer.reader, call_id)
        reply = calls.stored_reply(self._writer.reader, call_id)
        if reply is not None:
            self._require_usable_trace(request, reply)
            return call_id, reply

        fault = self._retries[call_id].final_fault if call_id in self._retries else None
        if fault and request.tools and fault.parameter == TOOL_TURN:
            raise self._adapter.skip_tool_turn(fault.cause)
        if fault:
            raise self._error_for(fault)

        self._raise_if_stopped()
        if label:
            self.awaited_batches.add(label)
        else:
            self._queue[call_id] = request
        raise HaltedError("the call is waiting for a batch", "batched")

    @property
    def is_waiting(self) -> bool:
        """Whether the model is still running and has calls in the queue or in batches."""
        return bool(self.awaited_batches or self._queue) and not self.is_stopped

    async def close(self) -> None:
        """Close the connections to the batch API and to the model."""
        await self._service.close()
        await super().close()

    # Submitting

    async def submit(self) -> None:
        """Send the queued calls in batches, as far as the budget and the provider allow."""
        async with self._lock:
            self.is_short_of_budget = False
            while self._queue and not self.is_stopped and self._pacing.is_due:
                if not await self._submit_next_batch():
                    break

    async def _submit_next_batch(self) -> bool:
        """Reserve one batch in the ledger and create it at the provider. Return whether that succeeded."""
        label = uuid4().hex[:16]
        chosen = self._choose_calls(label)
        batch = Batch(
            batch=label,
            study=str(self._study.name),
            model=self.route.model,
            address=self.route.address,
            account=self._account,
            runner=self._writer.runner,
        )
        reserved_ids = await self._writer.write(
            partial(batches.reserve, batch=batch, requested=list(chosen.values()), budget=self._study.budget)
        )
        self._drop_calls_taken_by_other_runs(set(chosen) - set(reserved_ids))
        self.is_short_of_budget = not reserved_ids and bool(self._queue)
        if not reserved_ids:
            return False

        self._own_batches.add(label)
        self.is_submitting = True
        try:
            return await self._create(label, [SubmittedCall.from_ledger(chosen[call_id]) for call_id in reserved_ids])
        finally:
            self.is_submitting = False

    def _choose_calls(self, label: str) -> dict[str, BatchedCall]:
        """Return as many of the queued calls as fit in one batch, by call key."""
        chosen: dict[str, BatchedCall] = {}
        n_bytes = 0
        batch_uses_responses_api = False
        in_order = sorted(self._queue.items(), key=lambda item: SUBMISSION_ORDER.index(item[1].stage))
        for call_id, request in in_order:
            if len(chosen) == self._pacing.max_calls:
                break
            changes = self._retries[call_id].tentative_changes if call_id in self._retries else []
            sent = self._adapter.adapt(request, self._parameters_with_limit(call_id, request), changes)

            # A batch goes to one endpoint, which its first call decides. Calls for the other wait for the next batch.
            uses_responses_api = self._translator.goes_to_responses_api(sent)
            if chosen and uses_responses_api != batch_uses_responses_api:
                continue
            batch_uses_responses_api = uses_responses_api

            claim = self._batch_accountant.build_claim(call_id, label, request, sent)
            call = SubmittedCall(claim, request, sent, changes).to_ledger()
            n_bytes += len(json.dumps(call.record))
            if chosen and n_bytes > MAX_BYTES_PER_BATCH:
                break
            chosen[call_id] = call
        return chosen

    def _parameters_with_limit(self, call_id: str, request: Request) -> Json:
        return self._token_limits.apply(call_id, request, self.route.requested_parameters(request))

    def _drop_calls_taken_by_other_runs(self, unreserved_ids: set[str]) -> None:
        reader = self._writer.reader
        for call_id in unreserved_ids:
            if batches.batch_holding(reader, call_id) or calls.is_stored(reader, call_id):
                del self._queue[call_id]
                self.progress_count += 1

    async def _create(self, label: str, reserved: list[SubmittedCall]) -> bool:
        """Create a reserved batch at the provider, and return whether that succeeded."""
        may_create = False
        try:
            prepared = await self._service.prepare(label, [await self._translate(call) for call in reserved])
            if not self.is_stopped:
                # This is False if another run concluded that our run had died, and freed the batch's calls.
                may_create = await self._writer.write(partial(batches.mark_creating, batch=label))
            if not may_create:
                await self._writer.write(partial(batches.close_batch, batch=label))
                return False
            provider_id = await self._service.create(label, prepared)
        except StorageError:
            raise
        except Exception as error:
            if may_create and not had_no_effect(error):
                # The batch may exist all the same, so `collect` will look for it.
                await self._writer.write(partial(batches.mark_orphaned, batch=label))
                self._start_awaiting(label, reserved)
            else:
                await self._writer.write(partial(batches.close_batch, batch=label))
            self._react_to_failed_submission(error, n_calls=len(reserved))
            return False

        await self._writer.write(partial(batches.mark_open, batch=label, provider_id=provider_id))
        self._start_awaiting(label, reserved)
        self._n_api_errors_in_a_row = 0
        log.info("%s: Submitted batch %s, which has %d requests.", self.route.model, provider_id, len(reserved))
        return True

    async def _translate(self, call: SubmittedCall) -> BatchRequest:
        """Return a call in the provider's own format."""
        http_request = await self._translator.build_request(call.request.messages, self._sender.with_secrets(call.sent))
        return BatchRequest.from_http(call.claim.call_id, http_request)

    def _start_awaiting(self, label: str, submitted: list[SubmittedCall]) -> None:
        self.awaited_batches.add(label)
        for call in submitted:
            del self._queue[call.claim.call_id]

    def _react_to_failed_submission(self, error: Exception, n_calls: int) -> None:
        is_too_large = status_of(error) == 413
        fault = classify_error(error)
        if is_too_large and n_calls > 1:
            self._pacing.halve(n_calls)
        elif fault.kind == "throttled":
            self._pacing.record_refusal(n_calls, has_other_batches=bool(self.awaited_batches))
            self._report_full_queue(fault)
        else:
            is_permanent = status_of(error) in (400, 403, 422)
            self._report_api_error("a batch could not be submitted", error, is_permanent=is_permanent)

    def _report_full_queue(self, fault: Fault) -> None:
        """Warn that the provider's queue refused a batch, or stop the model if it refuses even the smallest."""
        cause = f"the provider's queue refused a batch ({self._react_to_fault(fault).cause})"
        if self._pacing.is_hopeless:
            self.stop(HaltedError(cause, "unavailable"))
        else:
            self._adapter.warn_once(f"Trying again, because {cause}")

    def _report_api_error(self, summary: str, error: Exception, *, is_permanent: bool = False) -> None:
        """Warn that the batch API itself failed, or stop the model if the error is permanent or keeps coming."""
        if status_of(error) == 404:
            fault = Fault("misconfigured", "the endpoint has no batch API for this model, so leave out --batch")
        elif isinstance(error, NoResultsError):
            fault = Fault("transient", str(error))
        else:
            fault = classify_error(error)
        cause = f"{summary} ({self._react_to_fault(fault).cause})"
        self._n_api_errors_in_a_row += 1
        if is_permanent:
            self.stop(HaltedError(cause, "misconfigured"))
        elif self._n_api_errors_in_a_row >= MAX_API_ERRORS:
            self.stop(HaltedError(cause, "unavailable"))
        elif not self.halt:
            self._adapter.warn_once(f"Trying again, because {cause}")

    # Collecting

    async def collect(self) -> None:
        """Check each awaited batch once, and store the results of those that have ended."""
        async with self._lock:
            n_awaited = len(self.awaited_batches)
            self._refused_batches = []
            for label in sorted(self.awaited_batches):
                try:
                    await self._check_batch(label)
                except StorageError:
                    raise
                except Exception as error:
                    self._react_to_failed_check(label, error)
                # A batch leaves the ledger once any run has collected it.
                if not batches.find_batch(self._writer.reader, label):
                    self.awaited_batches.discard(label)
                    self.progress_count += 1
            if self._refused_batches:
                self._react_to_refused_batches(has_other_batches=n_awaited > len(self._refused_batches))

    async def _check_batch(self, label: str) -> None:
        batch = batches.find_batch(self._writer.reader, label)
        if not batch:
            return
        provider_id = batch.provider_id
        if batch.state == "preparing" and batches.is_orphaned(self._writer.reader, batch):
            await self._writer.write(partial(batches.free_if_unsent, batch=label))
        elif batch.state == "creating" and batches.is_orphaned(self._writer.reader, batch):
            provider_id = await self._find_lost_batch(batch)
        if not provider_id:
            return
        ended = await self._service.fetch_if_ended(provider_id)
        if ended:
            await self._store_results(batch, provider_id, ended)
        self._n_api_errors_in_a_row = 0

    def _react_to_failed_check(self, label: str, error: Exception) -> None:
        batch = batches.find_batch(self._writer.reader, label)
        if batch and status_of(error) in (403, 404, 410):
            self._give_up_on(batch, f"the provider answers with error {status_of(error)} when asked for it")
        else:
            self._report_api_error("a batch could not be checked", error)

    def _react_to_refused_batches(self, *, has_other_batches: bool) -> None:
        """Make the next batches later or smaller, going by the largest one that the provider's queue refused."""
        batch, cause = max(self._refused_batches, key=lambda refusal: refusal[0].n_calls)
        if batch.batch in self._own_batches:
            self._pacing.record_refusal(batch.n_calls, has_other_batches=has_other_batches)
        elif has_other_batches or batch.n_calls == 1:
            self._pacing.max_calls = batch.n_calls
        else:
            # An earlier run submitted this batch and exited. The count of refusals does not carry over between runs, so
            # the size is halved at the first refusal, and the smaller batches are submitted without a wait.
            self._pacing.halve(batch.n_calls)
        self._report_full_queue(Fault("throttled", cause))

    async def _find_lost_batch(self, batch: Batch) -> str | None:
        """Look at the provider for a batch whose creation was never recorded, and return its provider id if found."""
        outstanding = batches.outstanding_batches(self._writer.reader)
        known_ids = {other.provider_id for other in outstanding if other.provider_id}
        try:
            provider_id = await self._service.find(batch, known_ids)
        except UndecidedError as doubt:
            if batch.batch in self._own_batches:
                self._adapter.warn_once(f"Batch {batch.batch} cannot be identified yet, so the run will wait: {doubt}.")
            else:
                self._give_up_on(batch, str(doubt))
            return None

        if provider_id:
            await self._writer.write(partial(batches.mark_open, batch=batch.batch, provider_id=provider_id))
        elif batch.account != self._account:
            self._give_up_on(batch, "it is not among the batches that this API key can see")
        else:
            self._adapter.warn_once(
                f"The provider does not list batch {batch.batch}. "
                f"If it has not appeared after {SETTLE_S} s, its calls will be submitted again."
            )
            await self._writer.write(partial(batches.note_missing, batch=batch.batch, settle_s=SETTLE_S))
        return provider_id

    def _give_up_on(self, batch: Batch, reason: str) -> None:
        """Stop the model, but leave the batch in the ledger, so that its calls are not paid for again."""
        if batch.provider_id:
            summary = f"batch {batch.provider_id} cannot be collected"
        else:
            summary = "a lost batch cannot be identified"
        when = "later" if batch.account == self._account else "with the API key that submitted it"
        advice = (
            f"Run again {when}. To give up its {batch.n_calls} requests instead, run: alphalaw abandon {batch.batch}"
        )
        self.stop(HaltedError(f"{summary}: {reason}. Nothing was submitted twice. {advice}", "batched"))
        self.awaited_batches.discard(batch.batch)

    async def _store_results(self, batch: Batch, provider_id: str, ended: EndedBatch) -> None:
        """Store what an ended batch delivered, close it, and decide what to do about its other calls."""
        batched_calls = batches.calls_in_batch(self._writer.reader, batch.batch)
        failed: list[tuple[SubmittedCall, Fault]] = []
        missing: list[SubmittedCall] = []
        for call_id, batched_call in batched_calls.items():
            call = SubmittedCall.from_ledger(batched_call)
            if call_id not in ended.results:
                missing.append(call)
                continue
            fault = await self._store_result(batch, call, ended.results[call_id])
            if fault:
                failed.append((call, fault))
        n_delivered = len(batched_calls) - len(failed) - len(missing)

        explanation = f": {ended.cause}" if ended.cause else ""
        missing_cause = redact(f"its batch ended without a reply to it, in the state '{ended.state}'{explanation}")
        charged_for = missing_cause if ended.may_bill_missing else None
        await self._writer.write(partial(batches.close_batch, batch=batch.batch, charged_for=charged_for))
        # The monitor returns None unless there is a reason to stop, and `stop(None)` does nothing.
        self.stop(self._waste_monitor.check_batched_replies())
        summary = f"Batch {provider_id} ended as '{ended.state}', with {n_delivered} of {len(batched_calls)} replies."
        log.info("%s: %s", self.route.model, summary)

        if ended.state == "cancelled":
            self.stop(
                HaltedError(f"batch {provider_id} was cancelled. The replies that it delivered are stored.", "batched")
            )
        elif ended.state == "failed" and not n_delivered:
            self.stop(HaltedError(self._react_to_fault(Fault("hopeless", missing_cause)).cause, "unavailable"))
        elif ended.state == "refused":
            self._refused_batches.append((batch, ended.cause))
        else:
            self._pacing.record_delivery()
            failed += [(call, Fault("transient", missing_cause)) for call in missing]
        for call, fault in failed:
            self._plan_retry(call, self._react_to_fault(fault), others_succeeded=n_delivered > 0)

    async def _store_result(self, batch: Batch, call: SubmittedCall, result: BatchResult) -> Fault | None:
        """Store one call's result as a live call's would be, and return its fault if it has one."""
        request = call.request
        try:
            response = HttpResponse(result.status, json.dumps(result.body).encode())
            reply = await self._translator.read_response(request.messages, call.sent, response)
            fault = self._find_reply_fault(request, call.sent, reply)
        except Exception as error:
            fault = classify_error(error, has_answered=True)
            if result.status != 200:
                await self._writer.write(partial(batches.fail_call, claim=call.claim, charged_for=None))
                return fault
            # It was paid for, so it is stored even though litellm cannot read it.
            reply = {"unreadable": result.body}

        latency_s = max(time.time() - batch.created_at, 0)
        receipt = self._batch_accountant.build_receipt(request, call.sent, reply, latency_s)
        is_usable = not (
            fault or self._token_limits.should_retry_with_higher_limit(result.call_id, request, call.sent, reply)
        )
        is_new = await self._writer.write(
            partial(batches.store_reply, claim=call.claim, receipt=receipt, is_usable=is_usable)
        )
        if is_new:
            self.n_new_replies += 1
        if is_usable:
            self._waste_monitor.record_batched_reply(request, reply)
            self._adapter.confirm_changes(self.route.requested_parameters(request), call.tentative_changes)
            self.stop(self._waste_monitor.record_reply(request, reply))
        return fault

    def _plan_retry(self, call: SubmittedCall, fault: Fault, *, others_succeeded: bool) -> None:
        """Decide how a failed call goes into the next batch when its trial is run again, or else give it up.

        Args:
            call: The call that failed.
            fault: How it failed.
            others_succeeded: Whether other calls of its batch got replies, so that the model itself is not at fault.
        """
        call_id = call.claim.call_id
        request = call.request
        if self._token_limits.try_lower_limit(call_id, request, call.sent, fault):
            return
        retry = self._retries[call_id]
        with_limit = self._parameters_with_limit(call_id, request)
        next_changes = self._adapter.next_changes(request, with_limit, call.sent, call.tentative_changes, fault)
        if next_changes is not None:
            retry.tentative_changes = next_changes
            return

        retry.tentative_changes = call.tentative_changes
        retry.n_attempts += 1
        if fault.is_temporary and retry.n_attempts < self._study.attempts:
            return
        retry.final_fault = fault
        only_skips_trial = bool(request.tools) and fault.parameter == TOOL_TURN
        if not (others_succeeded or only_skips_trial):
            self.stop(self._waste_monitor.record_failure(request, fault))
