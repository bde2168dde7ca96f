"""Saying what is going on, in a way that cannot stop the work if nobody is reading any more."""

import logging
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any, Never, TextIO

from tqdm import tqdm

log = logging.getLogger("alphalaw")
QUIET_SECONDS = 1.5


class ErrorIgnoringStream:
    """An output stream that drops the text on which it gets the given error, as when its pipe has closed."""

    def __init__(self, stream: TextIO, error: type[OSError]) -> None:
        self._stream, self._error = stream, error

    def write(self, text: str) -> int:
        with suppress(self._error):
            self._stream.write(text)
        return len(text)

    def flush(self) -> None:
        with suppress(self._error):
            self._stream.flush()

    def __getattr__(self, name: str) -> Any:
        return getattr(self._stream, name)


@contextmanager
def progress_bar(**style: Any) -> Iterator["tqdm[Never]"]:
    """A bar on standard error, whose clock runs on while nothing is counted."""
    stop = threading.Event()

    def keep_ticking() -> None:
        while not stop.wait(0.5):
            bar.update(0)

    # After an error in writing, tqdm would keep its lock, and the next update would wait for ever.
    with tqdm(
        file=ErrorIgnoringStream(sys.stderr, OSError), dynamic_ncols=sys.stderr.isatty(), miniters=0, **style
    ) as bar:
        clock = threading.Thread(target=keep_ticking, name="clock", daemon=True)
        clock.start()
        try:
            yield bar
        finally:
            stop.set()
            clock.join()


@contextmanager
def show_activity(what: str) -> Iterator[None]:
    """If the block takes a while, a terminal shows `what` with a running clock, and a log gets it once."""
    if sys.stderr.isatty():
        with progress_bar(desc=what, bar_format="{desc}... {elapsed}", delay=QUIET_SECONDS, leave=False):
            yield
        return
    timer = threading.Timer(QUIET_SECONDS, log.info, ["%s...", what])
    timer.daemon = True
    timer.start()
    try:
        yield
    finally:
        timer.cancel()
