"""Stopping a run without losing the replies that are on their way.

A call that has been sent is paid for. So a signal does not end the process: it sets an `Interrupt`, which `fan_out`
watches. No further call is sent, and those in flight get some time to be answered and stored.
"""

import math
import os
import signal
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager

GRACE_S = 4
"""How long a user who has pressed Ctrl-C waits for the replies in flight."""
ORPHAN_EXIT_DELAY_S = 10
"""How long a run whose parent has died may try to report its end to Prefect."""
PARENT_POLL_S = 0.1
STDOUT = 1
STDERR = 2

_PARENT_PID = os.getppid()
_is_orphan = threading.Event()


class Interrupt:
    """A request to send no more calls. It may come from a signal or from any thread."""

    def __init__(self) -> None:
        self.is_set = False
        self.deadline = math.inf
        """When to give up on the replies in flight, on the monotonic clock."""

    def set(self, grace_s: float = GRACE_S) -> None:
        """Ask the run to stop, and to wait at most this long for the replies in flight."""
        self.deadline = min(self.deadline, time.monotonic() + grace_s)
        self.is_set = True

    def is_overdue(self) -> bool:
        """Return whether the time for the replies in flight is up."""
        return time.monotonic() > self.deadline

    @contextmanager
    def on_signals(self) -> Iterator[None]:
        """Within the block, let Ctrl-C, SIGTERM and a closed terminal set this interrupt."""
        received = []

        def handle(number: int, _frame: object) -> None:
            received.append(number)
            # With the terminal or the parent gone, nobody is waiting, so the replies can take their time.
            is_unattended = number == signal.SIGHUP or _is_orphan.is_set()
            self.set(math.inf if is_unattended else GRACE_S)

        previous_handlers = {}
        # Python lets only the main thread handle signals.
        if threading.current_thread() is threading.main_thread():
            for number in stop_signals():
                previous_handlers[number] = signal.signal(number, handle)
        try:
            yield
        finally:
            for number, handler in previous_handlers.items():
                signal.signal(number, handler)
        if signal.SIGTERM in received:
            # Prefect's own handler now ends the run as Cancelled or Crashed.
            signal.raise_signal(signal.SIGTERM)


def stop_signals() -> list[signal.Signals]:
    """Return the signals that stop a run. Under nohup, a closed terminal is no reason to stop."""
    if signal.getsignal(signal.SIGHUP) == signal.SIG_IGN:
        return [signal.SIGINT, signal.SIGTERM]
    return [signal.SIGINT, signal.SIGTERM, signal.SIGHUP]


@contextmanager
def stopping_with_parent() -> Iterator[None]:
    """Within the block, stop as on SIGTERM if the parent process dies.

    The parent is a Prefect worker or `serve`. Without it, nobody could cancel this run any more.
    """
    has_ended = threading.Event()
    threading.Thread(target=_watch_parent, args=[has_ended], name="parent", daemon=True).start()
    try:
        yield
    finally:
        has_ended.set()
        if _is_orphan.is_set():
            # The replies are stored. Prefect would go on trying to report to a server that may have gone too.
            exit_timer = threading.Timer(ORPHAN_EXIT_DELAY_S, os._exit, [1])
            exit_timer.daemon = True
            exit_timer.start()


def _watch_parent(has_ended: threading.Event) -> None:
    while not has_ended.wait(PARENT_POLL_S):
        if os.getppid() != _PARENT_PID:
            _is_orphan.set()
            # The parent was the reader of our output, so any further print would fail.
            for stream in (STDOUT, STDERR):
                os.dup2(os.open(os.devnull, os.O_WRONLY), stream)
            os.kill(os.getpid(), signal.SIGTERM)
            return
