"""Limits how many of a model's calls are in flight at once, and how fast they start. Each model has one throttle."""

import asyncio
import time
from collections import deque
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

SLOW_DOWN_FACTOR = 0.7
"""What the concurrency is multiplied by when the provider's rate limit is reached."""


class Throttle:
    """A queue for a limited number of slots. A call holds a slot while it is in flight.

    The number of slots shrinks when the provider answers 429 (too many requests), and grows back as calls succeed.

    Args:
        concurrency: The most slots that there can be.
        requests_per_minute: How often a call may start, or None for no such limit.
    """

    def __init__(self, concurrency: int, requests_per_minute: float | None) -> None:
        self.max_concurrency = concurrency
        self._concurrency = float(concurrency)
        """The number of slots now. It has a fraction, so that it can grow by less than one at a time."""
        self._n_in_flight = 0
        self._queue: deque[asyncio.Future[None]] = deque()
        """A future for each waiting call, which is resolved when that call gets a slot."""
        self._queue_moved = asyncio.Event()
        self._spacing_s = 60 / requests_per_minute if requests_per_minute else 0.0
        self._next_start_at = 0.0
        self._slowed_down_at = 0.0

    @asynccontextmanager
    async def slot(self, *, is_urgent: bool = False) -> AsyncIterator[None]:
        """Wait for a slot and hold it. Calls are served in order, but an urgent one goes to the front."""
        admission = asyncio.get_running_loop().create_future()
        if is_urgent:
            self._queue.appendleft(admission)
        else:
            self._queue.append(admission)
        self._fill_free_slots()
        try:
            await admission
            yield
        finally:
            # A call that was cancelled in the queue never had a slot.
            if not admission.cancelled():
                self._n_in_flight -= 1
            self._fill_free_slots()

    def _fill_free_slots(self) -> None:
        while self._queue and self._n_in_flight < int(self._concurrency):
            admission = self._queue.popleft()
            if not admission.cancelled():
                self._n_in_flight += 1
                admission.set_result(None)
        self._queue_moved.set()

    async def wait_for_short_queue(self) -> None:
        """Wait until no more calls are queued than can be in flight."""
        while len(self._queue) > self.max_concurrency:
            self._queue_moved.clear()
            await self._queue_moved.wait()

    def try_to_start(self) -> float:
        """Return 0 and count a call as started if one may start now. Otherwise return the seconds to wait."""
        now = time.monotonic()
        if now < self._next_start_at:
            return self._next_start_at - now
        self._next_start_at = now + self._spacing_s
        return 0.0

    def pause(self, seconds: float) -> None:
        """Let no call start for this long."""
        self._next_start_at = max(self._next_start_at, time.monotonic() + seconds)

    def speed_up(self) -> None:
        """Add a fraction of a slot after a successful call, so that a success in every slot adds about one slot."""
        self._concurrency = min(self.max_concurrency, self._concurrency + 1 / self._concurrency)

    def slow_down(self, sent_at: float) -> None:
        """Reduce the number of slots after a 429.

        A call that was sent before the last reduction is ignored, so that one burst of 429s counts only once.

        Args:
            sent_at: When the refused call was sent, by `time.monotonic`.
        """
        if sent_at > self._slowed_down_at:
            self._concurrency = max(1.0, self._concurrency * SLOW_DOWN_FACTOR)
            self._slowed_down_at = time.monotonic()
