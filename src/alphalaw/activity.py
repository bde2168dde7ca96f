"""Showing the user that work is going on: progress bars, and notices of steps that turn out to be slow.

None of this may stop the work when nobody is reading any more, for example after `alphalaw run | head`.
"""

import logging
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any, Never, TextIO

from tqdm import tqdm

log = logging.getLogger("alphalaw")
QUIET_SECONDS = 1.5
"""A step that is done within this time is not announced."""
TICK_SECONDS = 0.5
"""How often a progress bar's clock is redrawn."""


class ErrorIgnoringStream:
    """An output stream that drops its text on one kind of error, for example when its pipe has closed."""

    def __init__(self, stream: TextIO, error: type[OSError]) -> None:
        self._stream = stream
        self._ignored_error = error

    def write(self, text: str) -> int:
        """Write the text if that is possible, and report all of it as written."""
        with suppress(self._ignored_error):
            self._stream.write(text)
        return len(text)

    def flush(self) -> None:
        """Flush the stream if that is possible."""
        with suppress(self._ignored_error):
            self._stream.flush()

    def __getattr__(self, name: str) -> Any:
        return getattr(self._stream, name)


@contextmanager
def progress_bar(**style: Any) -> Iterator["tqdm[Never]"]:
    """Show a bar on standard error, whose clock runs on while nothing is counted. `style` is passed to tqdm."""
    stop = threading.Event()

    def keep_ticking() -> None:
        while not stop.wait(TICK_SECONDS):
            # Counting nothing redraws the clock, because `miniters=0` lets tqdm redraw without any progress.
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
    """Tell the user what a block is doing, if it takes a while.

    A terminal shows the text with a running clock. Anywhere else, it is logged once.

    Args:
        what: The activity, such as "Loading the model".
    """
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
