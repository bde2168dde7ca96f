"""Makes one model's calls: each once, within the budget, and with its reply in the ledger before anyone reads it.

The protocol asks for every reply through `Gateway.call`, which goes through these steps:

1. Work out the call key. If the ledger has a reply under it, return that.
2. Wait for a slot in the throttle, and adapt the request to the provider.
3. Claim the call in the ledger. That reserves its cost, and keeps other runs from sending the same call.
4. Send it. Store the reply with its cost, or else release the claim.
5. After a fault, retry with changed parameters, retry after a wait, give the call up, or stop the model.

`requested` holds the parameters that the study asks for, and `sent` those that go out. *Tentative changes*, such as
leaving out a parameter that the provider refused, are tried on one call, and kept for all calls if it succeeds.
"""

import asyncio
import json
import random
import time
from contextlib import suppress
from dataclasses import dataclass, replace

from alphalaw.errors import AlphalawError, ContextExceededError, StorageError
from alphalaw.models.fault_classifier import classify_error, find_reply_fault
from alphalaw.models.faults import TOOL_TURN, CallFailedError, Fault, HaltedError
from alphalaw.models.pricing.accountant import Accountant
from alphalaw.models.quirks.adapter import RequestAdapter
from alphalaw.models.route import Route
from alphalaw.models.throttle import Throttle
from alphalaw.models.token_limits import TokenLimits
from alphalaw.models.trace_checks import find_unreadable_reasoning
from alphalaw.models.transport.api_keys import NO_KEY, resolve_api_key
from alphalaw.models.transport.senders import sender_for
from alphalaw.models.waste_monitor import WasteMonitor
from alphalaw.protocol.replies import Json, to_storable_text, token_limit_of
from alphalaw.protocol.requests import Request
from alphalaw.redaction import current_redactor
from alphalaw.store.ledger import calls
from alphalaw.store.ledger.calls import Claim, Permit
from alphalaw.store.ledger.writer import LedgerWriter

POLL_S = 0.2
"""How long a call waits before it tries again to get a claim."""
FIRST_BACK_OFF_S = 0.5
LONGEST_BACK_OFF_S = 10.0
LONGEST_RETRY_AFTER_S = 600
"""A provider that asks us to wait longer than this is taken to be unavailable."""
THROTTLED_ATTEMPT_SHARE = 0.25
"""A 429 says nothing against the request itself, so it counts as only this much of an attempt."""
MAX_CAUSE_CHARACTERS = 400


@dataclass(frozen=True)
class _StoredReply:
    """The outcome of an attempt that sent nothing, because another run stored the reply in the meantime."""

    reply: Json


@dataclass(frozen=True)
class _NewReply:
    """The outcome of an attempt that succeeded."""

    committed: asyncio.Future[Json]
    """Gives the reply once the ledger has committed it."""


class _TryAgain:
    """The outcome of an attempt that neither succeeded nor failed, such as one that could not get its claim yet."""


class Gateway:
    """The `ModelCaller` that makes live calls to one model during one run.

    Args:
        route: The model.
        writer: The run's access to the ledger.

    Attributes:
        batches_samples: Whether several samples can be drawn in one call, with the parameter `n`.
        halt: Why the model has been stopped, or None while it runs.
        n_new_replies: How many replies this run has got from the model, as opposed to from the ledger.

    Raises:
        InputError: If the model's API key is missing.
    """

    def __init__(self, route: Route, writer: LedgerWriter) -> None:
        self.route = route
        self.batches_samples = route.batches_samples
        self.halt: HaltedError | None = None
        self.n_new_replies = 0
        self.throttle = _build_throttle(route)
        self._writer = writer
        self._study = route.study
        self._halted = asyncio.Event()
        self._adapter = RequestAdapter(route)
        self._api_key = resolve_api_key(route.model, route.settings) if route.is_hosted else None
        self._sender = sender_for(route, self._api_key)
        self._accountant = Accountant(route, self._adapter.warn_once, is_batched=False)
        self._token_limits = TokenLimits(route, writer.reader, self._adapter.warn_once)
        self._waste_monitor = WasteMonitor(route, writer.reader, self.throttle.max_concurrency)

    async def call(self, request: Request) -> tuple[str, Json]:
        """Return the request's call key and its reply, from the ledger if it is there and otherwise from the model.

        Raises:
            CallFailedError: If this call got no reply, even after retries.
            ContextExceededError: In a scan or a replay, if the request is too long for the model.
            HaltedError: If the model has been stopped, or the call is waiting in a batch.
            NotApplicable: If the request holds a tool's result and the model cannot be shown one.
            StorageError: If the ledger cannot be written.
        """
        requested = self.route.requested_parameters(request)
        call_id = self.route.call_id(request, requested)
        reply = await self._writer.read(calls.stored_reply, call_id)
        if reply is None:
            self._adapter.require_tool_support(requested)
            reply = await self._call_with_retries(call_id, request, requested)
        self._require_usable_trace(request, reply)
        return call_id, reply

    def _require_usable_trace(self, request: Request, reply: Json) -> None:
        """Stop the model if a reply shows that its trace cannot be read at cuts. The reply is already in the ledger."""
        # Servers differ in how they take a prefill, so the adapter must learn which one wrote the trace.
        if request.trace_part:
            self._adapter.recognise_server(reply)
        reason = find_unreadable_reasoning(self.route, request, reply)
        if reason:
            self.stop(reason)
            raise reason

    async def _call_with_retries(self, call_id: str, request: Request, requested: Json) -> Json:
        attempts_used = 0.0
        back_off_s = FIRST_BACK_OFF_S
        tentative_changes: list[str] = []
        # A local model keeps a conversation's cached states only for a while, so later turns go first.
        is_urgent = self.route.is_local and request.stage == "posterior"
        while True:
            async with self.throttle.slot(is_urgent=is_urgent):
                await self._wait_for_rate_limit()
                with_limit = self._token_limits.apply(call_id, request, requested)
                sent = self._adapter.adapt(request, with_limit, tentative_changes)
                outcome = await self._attempt(call_id, request, sent)
                if isinstance(outcome, _NewReply):
                    # Do this while we hold the slot, so that the next call already gets the changes.
                    self._adapter.confirm_changes(requested, tentative_changes)

            if isinstance(outcome, _StoredReply):
                return outcome.reply
            if isinstance(outcome, _NewReply):
                # The slot is free already. That is safe, because the next call's claim is committed after this reply.
                reply = await outcome.committed
                self.n_new_replies += 1
                self.stop(self._waste_monitor.record_reply(request, reply))
                return reply
            if isinstance(outcome, _TryAgain):
                await self._sleep(POLL_S)
                continue

            # A retry that changes the request is made at once, and does not count as an attempt.
            fault = outcome
            if self._token_limits.try_lower_limit(call_id, request, sent, fault):
                continue
            next_changes = self._adapter.next_changes(request, with_limit, sent, tentative_changes, fault)
            if next_changes is not None:
                tentative_changes = next_changes
                continue

            attempts_used += THROTTLED_ATTEMPT_SHARE if fault.kind == "throttled" else 1
            self._raise_unless_worth_retrying(request, fault, attempts_used)
            # The random share keeps calls that failed together from all coming back together.
            await self._sleep(back_off_s * random.uniform(0.5, 1))
            back_off_s = min(2 * back_off_s, LONGEST_BACK_OFF_S)

    async def _wait_for_rate_limit(self) -> None:
        while wait_s := self.throttle.try_to_start():
            await self._sleep(wait_s)

    async def _attempt(
        self, call_id: str, request: Request, sent: Json
    ) -> _StoredReply | _NewReply | _TryAgain | Fault:
        """Claim the call and, if the claim is granted, send it once."""
        self._raise_if_stopped()
        claim = self._accountant.build_claim(call_id, self._writer.runner, request, sent)
        permit = await self._writer.write(lambda database: calls.claim_call(database, claim, self._study.budget))
        # The ledger gives the reply in place of a permit if another run has stored one in the meantime.
        if not isinstance(permit, Permit):
            return _StoredReply(permit)
        # A batch already holds this call, or has reserved the money that it needs.
        if permit is Permit.BATCHED:
            self._adapter.warn_once(
                "Some calls must wait for a batch, which holds them or the budget for them. `alphalaw status` lists it."
            )
            raise HaltedError("the call is waiting for a batch", "batched")
        if permit is Permit.OVER_BUDGET:
            self.stop(HaltedError(f"the budget of ${self._study.budget:g} is reached", "budget"))
        if permit is not Permit.GRANTED:
            return _TryAgain()
        if self.is_stopped:
            # The model was stopped while the claim was being written.
            await self._writer.write(lambda database: calls.release_claim(database, claim, None))
            return _TryAgain()
        return await self._send_and_store(claim, request, sent)

    async def _send_and_store(self, claim: Claim, request: Request, sent: Json) -> _NewReply | _TryAgain | Fault:
        """Send a claimed call, and end its claim by storing the reply or by releasing it."""
        sent_at = time.monotonic()
        try:
            reply = await self._send(request, sent)
        except Exception as error:
            fault = self._react_to_fault(classify_error(error, has_answered=self.n_new_replies > 0), sent_at)
            # Only a hosted model, which is called through a provider's API, can cost money.
            charged_for = fault.cause if fault.may_be_billed and self.route.is_hosted else None
            await self._writer.write(lambda database: calls.release_claim(database, claim, charged_for))
            return fault

        receipt = self._accountant.build_receipt(request, sent, reply, latency_s=time.monotonic() - sent_at)
        # Whatever a user's function returns is its answer, even an empty one.
        reply_fault = None if self.route.function else self._find_reply_fault(request, sent, reply)
        if reply_fault or self._token_limits.should_retry_with_higher_limit(claim.call_id, request, sent, reply):
            # This reply will not be used, but it was paid for, so it is stored all the same.
            await self._writer.write(lambda database: calls.store_reply(database, claim, receipt, is_usable=False))
            return reply_fault or _TryAgain()

        self.throttle.speed_up()
        # If another run has stored a reply first, that one counts. Otherwise we return ours just as it is stored.
        committed = self._writer.write(
            lambda database: calls.store_reply(database, claim, receipt) or json.loads(receipt.reply)
        )
        return _NewReply(committed)

    async def _send(self, request: Request, sent: Json) -> Json:
        timeout_s = self.route.timeout_s(token_limit_of(sent))
        # litellm's timeout restarts with every byte, so a server that sends slowly could hold a call for ever.
        async with asyncio.timeout(timeout_s + 1):
            return await self._sender.send(list(request.messages), sent, timeout_s)

    def _find_reply_fault(self, request: Request, sent: Json, reply: Json) -> Fault | None:
        return self._adapter.find_tool_call_fault(sent, reply) or find_reply_fault(reply, request.messages)

    def _react_to_fault(self, fault: Fault, sent_at: float = 0) -> Fault:
        """Stop or slow down the whole model if the fault calls for that, and return the fault without any secrets.

        Args:
            fault: How a request failed.
            sent_at: When a live call was sent, by `time.monotonic`. Without it the concurrency is not lowered.
        """
        cause = to_storable_text(current_redactor().redact_error(fault.cause))[:MAX_CAUSE_CHARACTERS]
        retry_after_s = fault.retry_after_s or 0
        if fault.kind == "misconfigured":
            got_no_key = self._api_key == NO_KEY and "key" in cause
            hint = " (A custom endpoint is sent an API key only if --api-key-env names one.)" if got_no_key else ""
            self.stop(HaltedError(cause + hint, "misconfigured"))
        elif fault.kind == "exhausted":
            self.stop(HaltedError(cause, "unavailable"))
        elif retry_after_s > LONGEST_RETRY_AFTER_S:
            self.stop(
                HaltedError(f"the provider asked for a wait of {retry_after_s:.0f} s, because {cause}", "unavailable")
            )

        self.throttle.pause(retry_after_s)
        if fault.kind == "throttled":
            self.throttle.slow_down(sent_at)
        return replace(fault, cause=cause)

    def _raise_unless_worth_retrying(self, request: Request, fault: Fault, attempts_used: float) -> None:
        """Give up a failed call, unless the same request may yet succeed and has attempts left."""
        if request.tools and fault.parameter == TOOL_TURN:
            raise self._adapter.skip_tool_turn(fault.cause)
        if fault.kind in ("misconfigured", "exhausted"):
            # These have stopped the whole model, so they do not count against this call's problem.
            self._raise_if_stopped()
        if fault.is_temporary and attempts_used < self._study.attempts:
            return
        self.stop(self._waste_monitor.record_failure(request, fault))
        raise self._error_for(fault)

    def _error_for(self, fault: Fault) -> AlphalawError:
        """Return the error of a call that is given up. Only a scan or a replay can recover from a long prompt."""
        # `kind` is "study" for an ordinary experiment, and otherwise "scan" or "replay".
        if fault.exceeds_context and self._study.kind != "study":
            return ContextExceededError(fault.cause)
        return CallFailedError(fault.cause)

    def record_trial(self, elicitation: str, is_fallback: bool) -> None:
        """Count one finished trial of a problem, and stop the model if most of its first ones are fallbacks."""
        self.stop(self._waste_monitor.record_trial(elicitation, is_fallback))

    @property
    def is_stopped(self) -> bool:
        """Whether no more calls are sent, because the model was stopped or the ledger cannot be written."""
        return bool(self.halt or self._writer.storage_error)

    def stop(self, reason: HaltedError | None) -> None:
        """Send no more calls, unless `reason` is None. Calls in flight are still stored, and the first reason stays."""
        if reason:
            self.halt = self.halt or reason
            self._halted.set()

    def _raise_if_stopped(self) -> None:
        if self._writer.storage_error:
            raise StorageError(str(self._writer.storage_error))
        if self.halt:
            raise HaltedError(str(self.halt), self.halt.kind)

    async def sleep_unless_stopped(self, seconds: float) -> None:
        """Sleep for this long, or until the model is stopped."""
        with suppress(TimeoutError):
            await asyncio.wait_for(self._halted.wait(), seconds)

    async def _sleep(self, seconds: float) -> None:
        """Sleep for this long, but raise as soon as the model is stopped."""
        await self.sleep_unless_stopped(seconds)
        self._raise_if_stopped()

    async def close(self) -> None:
        """Close the connections to the model."""
        await self._sender.close()


def _build_throttle(route: Route) -> Throttle:
    """Build a throttle with this run's share of the model's limits, which a study's shards divide equally."""
    n_shards = route.study.shards
    concurrency = max(route.concurrency // n_shards, 1)
    requests_per_minute = route.settings.requests_per_minute
    return Throttle(concurrency, requests_per_minute / n_shards if requests_per_minute else None)
