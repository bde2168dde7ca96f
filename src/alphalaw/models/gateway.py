"""Buying replies from one model: each once, within the budget, and into the ledger before anyone reads it."""

import asyncio
import json
import random
import time
from contextlib import suppress
from dataclasses import replace

from alphalaw.errors import StorageError
from alphalaw.models.fault_classifier import classify_error, find_reply_fault
from alphalaw.models.faults import TOOL_TURN, CallFailedError, Fault, HaltedError
from alphalaw.models.pricing.accountant import Accountant
from alphalaw.models.quirks.adapter import RequestAdapter
from alphalaw.models.route import Route
from alphalaw.models.throttle import Throttle
from alphalaw.models.token_limits import TokenLimits
from alphalaw.models.transport.api_keys import NO_KEY, resolve_api_key
from alphalaw.models.transport.senders import sender_for
from alphalaw.models.waste_monitor import WasteMonitor
from alphalaw.protocol.replies import Json, to_storable_text, token_limit_of
from alphalaw.protocol.requests import Request
from alphalaw.redaction import current_redactor
from alphalaw.store.ledger import calls
from alphalaw.store.ledger.calls import Permit
from alphalaw.store.ledger.writer import LedgerWriter

POLL_S = 0.2
FIRST_BACK_OFF_S, LONGEST_BACK_OFF_S = 0.5, 10.0
LONGEST_RETRY_AFTER_S = 600
THROTTLED_PER_ATTEMPT = 4
"""A 429 says nothing against the request, so it uses up only part of an attempt."""


class Gateway:
    def __init__(self, route: Route, writer: LedgerWriter) -> None:
        self.route, self._writer, self._study = route, writer, route.study
        self.batches_samples = route.batches_samples
        self.halt: HaltedError | None = None
        self.n_new_replies = 0
        self._halted = asyncio.Event()
        self._adapter = RequestAdapter(route)
        self._key = resolve_api_key(route.model, route.settings) if route.is_hosted else None
        self._sender = sender_for(route, self._key)
        self._accountant = Accountant(route, self._adapter.say, is_batched=False)
        self._room = TokenLimits(route, writer.reader, self._adapter.say)
        per_minute, shards = route.settings.requests_per_minute, route.study.shards
        self.throttle = Throttle(
            max((route.settings.concurrency or 1) // shards, 1), per_minute and per_minute / shards
        )
        self._watch = WasteMonitor(route, writer.reader, self.throttle.max_concurrency)

    @property
    def is_stopped(self) -> bool:
        return bool(self.halt or self._writer.storage_error)

    def stop(self, reason: HaltedError | None) -> None:
        """Send nothing more, if there is a reason. Calls in flight are still stored."""
        if reason:
            self.halt = self.halt or reason
            self._halted.set()

    async def close(self) -> None:
        await self._sender.close()

    def record_trial(self, elicitation: str, is_fallback: bool) -> None:
        """Count one finished trial of each problem. The model stops if most of its first ones are fallbacks."""
        self.stop(self._watch.finished_trial(elicitation, is_fallback))

    async def call(self, request: Request) -> tuple[str, Json]:
        asked = self.route.requested_parameters(request)
        call_id = self.route.call_id(request, asked)
        if (stored := await self._writer.read(calls.stored_reply, call_id)) is not None:
            return call_id, stored
        self._adapter.require_tool_turn(asked)
        spent_attempts, faults = 0.0, 0
        suspects: list[str] = []
        # A local model holds a conversation's states only for a while, so later turns go first.
        is_urgent = self.route.is_local and request.stage == "posterior"
        while True:
            async with self.throttle.slot(is_urgent=is_urgent):
                while wait := self.throttle.delay():
                    await self._sleep(wait)
                wanted = self._room.wanted(call_id, request, asked)
                sent = self._adapter.sent(request, wanted, suspects)
                outcome = await self._attempt(call_id, request, sent)
                if isinstance(outcome, asyncio.Future):
                    self._adapter.succeeded(asked, suspects)
            if isinstance(outcome, asyncio.Future):
                # The slot is free by now, but the next call's claim is committed after this reply.
                outcome = await outcome
                self.n_new_replies += 1
                self.stop(self._watch.replied(request, outcome))
            if isinstance(outcome, dict):
                return call_id, outcome
            if outcome is None:
                await self._sleep(POLL_S)
            elif self._room.lowers_cap(call_id, request, sent, outcome):
                continue
            elif (changed := self._adapter.suspects(request, wanted, sent, suspects, outcome)) is not None:
                suspects = changed
            elif request.tools and outcome.parameter == TOOL_TURN:
                raise self._adapter.skip_tool_turn(outcome.cause)
            else:
                spent_attempts += 1 / THROTTLED_PER_ATTEMPT if outcome.kind == "throttled" else 1
                self._give_up_if_due(request, outcome, spent_attempts)
                await self._sleep(min(FIRST_BACK_OFF_S * 2**faults, LONGEST_BACK_OFF_S) * random.uniform(0.5, 1))
                faults += 1

    async def _attempt(self, call_id: str, request: Request, sent: Json) -> Json | asyncio.Future[Json] | Fault | None:
        """A stored reply, the future of a new one on its way to the disk, a fault, or None to try again soon."""
        self._check_running()
        claim = self._accountant.claim(call_id, self._writer.runner, request, sent)
        permit = await self._writer.write(lambda database: calls.claim_call(database, claim, self._study.budget))
        if permit is Permit.OVER_BUDGET:
            self.stop(HaltedError(f"the budget of ${self._study.budget:g} is reached", "budget"))
        if permit is Permit.BATCHED:
            self._adapter.say("some calls, or the money for them, are held by a batch; `alphalaw status` lists it")
            raise HaltedError("waiting for a batch", "batched")
        if permit is not Permit.GRANTED:
            return permit if isinstance(permit, dict) else None
        if self.is_stopped:
            await self._writer.write(lambda database: calls.release_claim(database, claim, None))
            return None
        sent_at = time.monotonic()
        try:
            reply = await self._send(request, sent)
        except Exception as error:
            fault = self._noted(classify_error(error, has_answered=self.n_new_replies > 0), sent_at)
            charged_for = fault.cause if fault.may_be_billed and self.route.is_hosted else None
            await self._writer.write(lambda database: calls.release_claim(database, claim, charged_for))
            return fault
        receipt = self._accountant.receipt(request, sent, reply, time.monotonic() - sent_at)
        flaw = None if self.route.function else self._fault_in(request, sent, reply)
        if flaw or self._room.deserves_more(call_id, request, sent, reply):
            await self._writer.write(lambda database: calls.store_reply(database, claim, receipt, is_usable=False))
            return flaw
        self.throttle.succeeded()
        return self._writer.write(
            lambda database: calls.store_reply(database, claim, receipt) or json.loads(receipt.reply)
        )

    def _fault_in(self, request: Request, sent: Json, reply: Json) -> Fault | None:
        return self._adapter.fault_in(sent, reply) or find_reply_fault(reply, request.messages)

    async def _send(self, request: Request, sent: Json) -> Json:
        timeout_s = self.route.timeout_s(token_limit_of(sent))
        # litellm's timeout is between two bytes, so a server that drips could hold a call for ever.
        async with asyncio.timeout(timeout_s + 1):
            return await self._sender.send(list(request.messages), sent, timeout_s)

    def _noted(self, fault: Fault, sent_at: float) -> Fault:
        """Act on what a fault says about the model as a whole, and take keys out of its text."""
        fault = replace(fault, cause=to_storable_text(current_redactor().redact_error(fault.cause))[:400])
        if fault.kind == "misconfigured":
            hint = " (a custom endpoint gets a key only through --api-key-env)" if self._key == NO_KEY else ""
            self.stop(HaltedError(fault.cause + (hint if "key" in fault.cause else ""), "misconfigured"))
        elif fault.kind == "exhausted":
            self.stop(HaltedError(fault.cause, "unavailable"))
        elif (fault.retry_after_s or 0) > LONGEST_RETRY_AFTER_S:
            self.stop(HaltedError(f"told to wait {fault.retry_after_s:.0f} s: {fault.cause}", "unavailable"))
        self.throttle.pause(fault.retry_after_s or 0)
        if fault.kind == "throttled":
            self.throttle.throttled(sent_at)
        return fault

    def _give_up_if_due(self, request: Request, fault: Fault, spent_attempts: float) -> None:
        if fault.kind in ("misconfigured", "exhausted"):
            self._check_running()
        if fault.kind in ("transient", "throttled") and spent_attempts < self._study.attempts:
            return
        self.stop(self._watch.failed(request, fault))
        raise CallFailedError(fault.cause)

    def _check_running(self) -> None:
        if self._writer.storage_error:
            raise StorageError(str(self._writer.storage_error))
        if self.halt:
            raise HaltedError(str(self.halt), self.halt.kind)

    async def sleep_unless_stopped(self, seconds: float) -> None:
        """Sleep, but no longer than until the model is stopped."""
        with suppress(TimeoutError):
            await asyncio.wait_for(self._halted.wait(), seconds)

    async def _sleep(self, seconds: float) -> None:
        await self.sleep_unless_stopped(seconds)
        self._check_running()
