"""Notices when a model's calls are going to waste, so that the model can be stopped before more is spent.

A model is stopped if many calls in a row fail, if its endpoint ignores the request for logprobs, or if most of its
first replies are fallbacks.
"""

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

MAX_FAILURES = 20
"""How many calls in a row may fail for temporary causes, or come back without their logprobs."""
MAX_REJECTIONS = 10
"""How many calls of one kind may be rejected for the same cause with no success between them."""

# The share of fallbacks is judged after each trial from the 10th to the 50th.
MIN_TRIALS_TO_JUDGE = 10
MAX_TRIALS_TO_JUDGE = 50
CLEAR_MAJORITY_Z = 2.33
"""The z-score at which fallbacks are a clear majority. If their true share is half, 1% of checks reach it by chance."""

WORD_WITH_DIGIT = re.compile(r"[\w-]*\d[\w-]*")
COMPARED_CHARACTERS = 100
"""How much of the start of two error messages must agree for them to count as the same cause."""


class WasteMonitor:
    """Counts one model's failures and fallbacks during a run.

    A method that returns a `HaltedError` is giving the reason to stop the model. With None, the model may go on.

    Args:
        route: The model.
        ledger: Where the study's earlier runs are recorded.
        concurrency: How many calls can be in flight. One short outage can make all of those fail.
    """

    def __init__(self, route: Route, ledger: Database, concurrency: int) -> None:
        study = str(route.study.name)
        self._expects_long_prompts = route.study.kind != "study"
        """True for a scan or a replay, whose prompts hold logged transcripts of any length."""
        self._max_failures = max(MAX_FAILURES, 2 * concurrency)
        # A later run starts with the problems that were rejected before, so it meets all of those in a row.
        self._max_rejections = MAX_REJECTIONS + calls.count_rejected_problems(ledger, study, route.model)
        self._n_earlier_trials = calls.count_finished_problems(ledger, study, route.model)
        """By elicitation, how many trials the study's earlier runs finished."""
        self._n_failures_in_a_row = 0
        self._n_without_logprobs_in_a_row = 0
        self._rejections: dict[tuple[str, str | None], Counter[str]] = defaultdict(Counter)
        """By stage and elicitation, how often each cause has rejected such a call since one last succeeded."""
        self._n_trials: Counter[str] = Counter()
        """By elicitation, how many trials this run has finished. The next two attributes are by elicitation too."""
        self._n_fallbacks: Counter[str] = Counter()
        self._batched_fallbacks: dict[str, list[bool]] = defaultdict(list)
        """For each prior that came in a batch at its first attempt, whether it was a fallback."""

    def record_reply(self, request: Request, reply: Json) -> HaltedError | None:
        """Record a call that got a reply."""
        self._n_failures_in_a_row = 0
        self._rejections.pop((request.stage, request.elicitation), None)
        # The method is the request's elicitation, which a sample lacks.
        if request.method and request.method.uses_logprobs:
            return self._check_for_logprobs(reply)
        return None

    def _check_for_logprobs(self, reply: Json) -> HaltedError | None:
        """Count the replies that lack logprobs, since a server that ignores the request for them reports no error."""
        choice = choices(reply)[0]
        if not choice.text:
            return None
        if any(position.alternatives for position in choice.positions()):
            self._n_without_logprobs_in_a_row = 0
            return None
        self._n_without_logprobs_in_a_row += 1
        if self._n_without_logprobs_in_a_row < MAX_FAILURES:
            return None
        return HaltedError("the endpoint returns no logprobs. Use --elicitation stated instead.", "misconfigured")

    def record_failure(self, request: Request, fault: Fault) -> HaltedError | None:
        """Record a call that has been given up."""
        if fault.exceeds_context and self._expects_long_prompts:
            # A transcript that is too long is shortened or recorded as such, and says nothing against the model.
            return None
        if fault.is_temporary:
            self._n_failures_in_a_row += 1
            if self._n_failures_in_a_row < self._max_failures:
                return None
            return HaltedError(
                f"{self._n_failures_in_a_row} calls in a row failed, because {fault.cause}", "unavailable"
            )

        # Two reports of the same cause differ in their numbers, their request ids and what they quote at the end.
        general_cause = WORD_WITH_DIGIT.sub("", fault.cause)[:COMPARED_CHARACTERS]
        counts = self._rejections[request.stage, request.elicitation]
        counts[general_cause] += 1
        if counts[general_cause] < self._max_rejections:
            return None
        advice = " (Try --elicitation stated instead.)" if "logprobs" in fault.cause.lower() else ""
        return HaltedError(
            f"{self._max_rejections} calls in a row failed, because {fault.cause}{advice}", "misconfigured"
        )

    def record_trial(self, elicitation: str, is_fallback: bool) -> HaltedError | None:
        """Record a finished trial."""
        self._n_trials[elicitation] += 1
        if is_fallback:
            self._n_fallbacks[elicitation] += 1
        n_trials = self._n_trials[elicitation]
        if n_trials > MAX_TRIALS_TO_JUDGE:
            return None
        return self._check_fallbacks(
            elicitation, self._n_fallbacks[elicitation], n_trials, unit="problems", command="`alphalaw show`"
        )

    def record_batched_reply(self, request: Request, reply: Json) -> None:
        """Record a reply that came in a batch, for `check_batched_replies`."""
        if request.stage in ("prior", "label") and request.elicitation and not request.attempt:
            self._batched_fallbacks[request.elicitation].append(bool(request.read(reply).fault))

    def check_batched_replies(self) -> HaltedError | None:
        """Judge the priors that have come in batches. Batched trials finish only after all the money is spent."""
        command = '`alphalaw sql "select reply from calls"`'
        for elicitation, are_fallbacks in self._batched_fallbacks.items():
            halt = self._check_fallbacks(
                elicitation, sum(are_fallbacks), len(are_fallbacks), unit="batched requests", command=command
            )
            if halt:
                return halt
        return None

    def _check_fallbacks(
        self, elicitation: str, n_fallbacks: int, n_total: int, *, unit: str, command: str
    ) -> HaltedError | None:
        """Return a reason to stop if fallbacks are a clear majority, by a sign test.

        Only a study's first run is judged, so the user can go on regardless by running it again.

        Args:
            elicitation: The elicitation that was counted.
            n_fallbacks: How many were fallbacks.
            n_total: Out of how many.
            unit: What was counted, for the message.
            command: The command that shows the replies, for the message.
        """
        was_judged_before = self._n_earlier_trials.get(elicitation, 0) >= MIN_TRIALS_TO_JUDGE
        if was_judged_before or n_total < MIN_TRIALS_TO_JUDGE:
            return None
        n_usable = n_total - n_fallbacks
        if n_fallbacks - n_usable < CLEAR_MAJORITY_Z * math.sqrt(n_total):
            return None
        return HaltedError(
            f"{n_fallbacks} of its first {n_total} {unit} got no usable {elicitation} reply. "
            f"{command} prints the replies. To get better ones, {ELICITATIONS[elicitation].remedy}. "
            "To go on regardless, run the same study again.",
            "fallbacks",
        )
