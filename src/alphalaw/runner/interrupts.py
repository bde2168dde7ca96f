"""Stopping a run without losing the replies that are on their way."""

import math
import os
import signal
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager

GRACE_S = 4
LAST_REPORT_S = 10
PARENT = os.getppid()
_is_orphan = threading.Event()


def stop_signals() -> list[signal.Signals]:
    """Under nohup, a closed terminal is no reason to stop."""
    hang_up = [] if signal.getsignal(signal.SIGHUP) == signal.SIG_IGN else [signal.SIGHUP]
    return [signal.SIGINT, signal.SIGTERM, *hang_up]


@contextmanager
def stopping_with_parent() -> Iterator[None]:
    """A run whose worker or `serve` was killed could no longer be cancelled, so it stops as it would on SIGTERM."""
    ended = threading.Event()

    def watch() -> None:
        while not ended.wait(0.1):
            if os.getppid() != PARENT:
                _is_orphan.set()
                # The parent was the reader of our output, so any further print would fail.
                for stream in (1, 2):
                    os.dup2(os.open(os.devnull, os.O_WRONLY), stream)
                return os.kill(os.getpid(), signal.SIGTERM)
        return None

    threading.Thread(target=watch, name="parent", daemon=True).start()
    try:
        yield
    finally:
        ended.set()
        if _is_orphan.is_set():
            # The replies are stored. Prefect would go on trying to report to a server that may have gone too.
            leaving = threading.Timer(LAST_REPORT_S, os._exit, [1])
            leaving.daemon = True
            leaving.start()


class Interrupt:
    """A request to send nothing more. It may come from a signal or from any thread."""

    def __init__(self) -> None:
        self.is_set = False
        self.deadline = math.inf
        """When to give up the replies in flight, on the monotonic clock."""

    def set(self, grace_s: float = GRACE_S) -> None:
        self.is_set, self.deadline = True, min(self.deadline, time.monotonic() + grace_s)

    def is_overdue(self) -> bool:
        return time.monotonic() > self.deadline

    @contextmanager
    def on_signals(self) -> Iterator[None]:
        received: list[int] = []

        def handle(number: int, _: object) -> None:
            received.append(number)
            # With the terminal or the parent gone, nobody is waiting, so the replies can take their time.
            self.set(math.inf if number == signal.SIGHUP or _is_orphan.is_set() else GRACE_S)

        can_handle = threading.current_thread() is threading.main_thread()
        before = {number: signal.signal(number, handle) for number in stop_signals() if can_handle}
        try:
            yield
        finally:
            for number, handler in before.items():
                signal.signal(number, handler)
        if signal.SIGTERM in received:
            # Prefect's own handler now ends the run as Cancelled or Crashed.
            signal.raise_signal(signal.SIGTERM)
