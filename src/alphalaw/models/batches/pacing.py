"""How large a batch may be, and when it may go, after a provider's queue has refused some."""

import time

MOST_CALLS = 10_000
"""Well within every provider's limit for one batch."""
FIRST_WAIT_S, LONGEST_WAIT_S = 2.0, 600.0
REFUSALS_BEFORE_HALVING = 6


class Pacing:
    """A queue that refuses a batch is more often busy than small, so the same size is tried again first."""

    def __init__(self) -> None:
        self.most_calls = MOST_CALLS
        self.is_hopeless = False
        """Even a single request is refused, time after time."""
        self._refusals = self._waits = 0
        self._not_before = 0.0

    @property
    def is_due(self) -> bool:
        return time.monotonic() >= self._not_before

    def refused(self, size: int, *, is_queue_ours: bool) -> None:
        """`is_queue_ours` says that other batches of ours were in the queue, which explains the refusal."""
        self._not_before = time.monotonic() + min(FIRST_WAIT_S * 2 ** min(self._waits, 20), LONGEST_WAIT_S)
        self._waits += 1
        self._refusals += not is_queue_ours
        if self._refusals >= REFUSALS_BEFORE_HALVING:
            self.halve(size)

    def halve(self, size: int) -> None:
        self.most_calls, self.is_hopeless = max(size // 2, 1), size == 1
        self._refusals = self._waits = 0

    def delivered(self) -> None:
        """A batch has left the queue, so the next may go at once, and be larger."""
        self.most_calls = min(2 * self.most_calls, MOST_CALLS)
        self._refusals = self._waits = 0
        self._not_before = 0.0
