"""Decides how large the next batch may be, and when it may go, after a provider's queue has refused some."""

import time

MAX_CALLS_PER_BATCH = 10_000
"""Well within every provider's limit for one batch."""
FIRST_WAIT_S = 2.0
LONGEST_WAIT_S = 600.0
REFUSALS_BEFORE_HALVING = 6


class Pacing:
    """The size and timing of one model's batches.

    A queue that refuses a batch is more often busy than too small. So the same size is tried again, after ever longer
    waits, before it is halved.
    """

    def __init__(self) -> None:
        self.max_calls = MAX_CALLS_PER_BATCH
        """The most calls that the next batch may hold."""
        self.is_hopeless = False
        """Whether even a batch of one call has been refused time after time."""
        self._n_refusals = 0
        self._wait_s = FIRST_WAIT_S
        self._next_submission_at = 0.0

    @property
    def is_due(self) -> bool:
        """Whether the next batch may go now."""
        return time.monotonic() >= self._next_submission_at

    def record_refusal(self, n_calls: int, *, has_other_batches: bool) -> None:
        """Wait longer before the next batch, and halve its size if there have been too many refusals.

        Args:
            n_calls: The size of the refused batch.
            has_other_batches: Whether other batches of ours were in the queue. That explains the refusal, so it does
                not count against the size.
        """
        self._next_submission_at = time.monotonic() + self._wait_s
        self._wait_s = min(2 * self._wait_s, LONGEST_WAIT_S)
        if not has_other_batches:
            self._n_refusals += 1
        if self._n_refusals >= REFUSALS_BEFORE_HALVING:
            self.halve(n_calls)

    def halve(self, n_calls: int) -> None:
        """Limit the next batches to half of `n_calls`, the size of a refused batch."""
        self.max_calls = max(n_calls // 2, 1)
        self.is_hopeless = n_calls == 1
        self._forget_refusals()

    def record_delivery(self) -> None:
        """Let the next batch go at once and be twice as large, because a batch has left the provider's queue."""
        self.max_calls = min(2 * self.max_calls, MAX_CALLS_PER_BATCH)
        self._next_submission_at = 0.0
        self._forget_refusals()

    def _forget_refusals(self) -> None:
        self._n_refusals = 0
        self._wait_s = FIRST_WAIT_S
