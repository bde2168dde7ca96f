"""Noticing that calls to a model are going to waste. Each method gives the reason to stop it, if there is one."""

import math
import re
from collections import Counter, defaultdict

from alphalaw.models.faults import Fault, HaltedError
from alphalaw.models.route import Route
from alphalaw.protocol.elicitations import ELICITATIONS
from alphalaw.protocol.replies import Json, choices
from alphalaw.protocol.requests import Request
from alphalaw.store.ledger import calls
from alphalaw.store.ledger.database import Database

MOST_FAILURES = 20
MOST_REJECTIONS = 10
EARLY_TRIALS = range(10, 51)
CLEAR_MAJORITY_Z = 2.33
"""A model that falls back on half of its trials shows so large a majority in one look of a hundred."""


class WasteMonitor:
    def __init__(self, route: Route, ledger: Database, concurrency: int) -> None:
        study, model = str(route.study.name), route.model
        self._most_failures = max(MOST_FAILURES, 2 * concurrency)
        # A later run meets the problems that were rejected before first, and all together.
        self._most_rejections = MOST_REJECTIONS + calls.count_rejected_problems(ledger, study, model)
        self._earlier_trials = calls.count_finished_problems(ledger, study, model)
        self._failures = self._without_logprobs = 0
        self._rejections: dict[tuple[str, str | None], Counter[str]] = defaultdict(Counter)
        """For each kind of request, the causes for which it has been rejected since one last succeeded."""
        self._trials: Counter[str] = Counter()
        self._fallbacks: Counter[str] = Counter()
        self._batched: dict[str, list[bool]] = defaultdict(list)
        """By elicitation, whether each first asking for a prior got an unusable reply in a batch."""

    def replied(self, request: Request, reply: Json) -> HaltedError | None:
        self._failures = 0
        self._rejections.pop((request.stage, request.elicitation), None)
        if request.method and request.method.uses_logprobs and (first := choices(reply)[0]).text:
            # A server that ignores the request for logprobs raises nothing.
            are_given = any(position.alternatives for position in first.positions())
            self._without_logprobs = 0 if are_given else self._without_logprobs + 1
            if self._without_logprobs >= MOST_FAILURES:
                return HaltedError("the endpoint returns no logprobs; use --elicitation stated", "misconfigured")
        return None

    def failed(self, request: Request, fault: Fault) -> HaltedError | None:
        """A call has been given up."""
        if fault.kind in ("transient", "throttled"):
            self._failures += 1
            is_due = self._failures >= self._most_failures
            return (
                HaltedError(f"{self._failures} calls in a row failed: {fault.cause}", "unavailable") if is_due else None
            )
        causes = self._rejections[request.stage, request.elicitation]
        # Like causes differ in their numbers, their request ids and what they quote at the end.
        causes[like := re.sub(r"[\w-]*\d[\w-]*", "", fault.cause)[:100]] += 1
        if causes[like] < self._most_rejections:
            return None
        advice = "; try --elicitation stated" if "logprobs" in fault.cause.lower() else ""
        return HaltedError(
            f"{self._most_rejections} calls in a row failed alike: {fault.cause}{advice}", "misconfigured"
        )

    def finished_trial(self, elicitation: str, is_fallback: bool) -> HaltedError | None:
        """Only a model's first trials can stop it, so a study that is run again goes on."""
        self._trials[elicitation] += 1
        self._fallbacks[elicitation] += is_fallback
        trials, fallbacks = self._trials[elicitation], self._fallbacks[elicitation]
        if trials not in EARLY_TRIALS:
            return None
        return self._if_mostly_unusable(elicitation, fallbacks, trials, "problems", "`alphalaw show`")

    def replied_in_batch(self, request: Request, reply: Json) -> None:
        if request.stage == "prior" and request.elicitation and not request.attempt:
            self._batched[request.elicitation].append(bool(request.read(reply).fault))

    def collected_batch(self) -> HaltedError | None:
        """Batched trials all end together, after everything is bought, so their first replies are judged instead."""
        where = '`alphalaw sql "select reply from calls"`'
        halts = (
            self._if_mostly_unusable(elicitation, sum(unusable), len(unusable), "batched requests", where)
            for elicitation, unusable in self._batched.items()
            if len(unusable) >= EARLY_TRIALS.start
        )
        return next(filter(None, halts), None)

    def _if_mostly_unusable(
        self, elicitation: str, unusable: int, n: int, unit: str, command: str
    ) -> HaltedError | None:
        is_new = self._earlier_trials.get(elicitation, 0) < EARLY_TRIALS.start
        if not is_new or 2 * unusable - n < CLEAR_MAJORITY_Z * math.sqrt(n):
            return None
        return HaltedError(
            f"{unusable} of its first {n} {unit} got no usable {elicitation} reply. {command} prints "
            f"the replies; {ELICITATIONS[elicitation].remedy}. To go on regardless, run the same study again",
            "fallbacks",
        )
