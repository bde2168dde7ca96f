"""How many requests go to a model at once, and how fast."""

import asyncio
import time
from collections import deque
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

CUT = 0.7


class Throttle:
    """Cuts the number in flight when the provider says 429, and lets it grow back as calls succeed."""

    def __init__(self, concurrency: int, requests_per_minute: float | None) -> None:
        self.max_concurrency = concurrency
        self.limit = float(concurrency)
        self._in_flight = 0
        self._line: deque[asyncio.Future[None]] = deque()
        self._line_moved = asyncio.Event()
        self._spacing_s = 60 / requests_per_minute if requests_per_minute else 0.0
        self._not_before = self._cut_at = 0.0

    @asynccontextmanager
    async def slot(self, *, is_urgent: bool = False) -> AsyncIterator[None]:
        """First come, first served, unless it is urgent."""
        turn = asyncio.get_running_loop().create_future()
        self._line.insert(0 if is_urgent else len(self._line), turn)
        self._admit()
        try:
            await turn
            yield
        finally:
            if not turn.cancelled():
                self._in_flight -= 1
            self._admit()

    def _admit(self) -> None:
        while self._line and self._in_flight < int(self.limit):
            if not (turn := self._line.popleft()).cancelled():
                self._in_flight += 1
                turn.set_result(None)
        self._line_moved.set()

    async def wait_for_short_queue(self) -> None:
        """Wait until no more requests are in line than can be in flight."""
        while len(self._line) > self.max_concurrency:
            self._line_moved.clear()
            await self._line_moved.wait()

    def delay(self) -> float:
        """How long to wait before asking again. Zero means go, and counts as a request."""
        now = time.monotonic()
        if now < self._not_before:
            return self._not_before - now
        self._not_before = now + self._spacing_s
        return 0.0

    def pause(self, seconds: float) -> None:
        self._not_before = max(self._not_before, time.monotonic() + seconds)

    def succeeded(self) -> None:
        self.limit = min(self.max_concurrency, self.limit + 1 / self.limit)

    def throttled(self, sent_at: float) -> None:
        """Requests that were already out when the limit was last cut do not cut it again."""
        if sent_at > self._cut_at:
            self.limit, self._cut_at = max(1.0, self.limit * CUT), time.monotonic()
