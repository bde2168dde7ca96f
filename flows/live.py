"""Publishing results while a study runs."""

import logging
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager

from alphalaw.analysis.published import publish
from alphalaw.errors import AlphalawError
from alphalaw.flows.stopping import Interrupt
from alphalaw.store.results.validate import library
from alphalaw.workspace import Workspace

log = logging.getLogger("alphalaw")
FIRST_AFTER_S, EVERY_S = 10, 35
SHARE = 0.1
"""The most of a run's time that goes to publishing."""


@contextmanager
def publishing_live(workspace: Workspace, interrupt: Interrupt) -> Iterator[None]:
    """When the block ends, a publish that is under way is waited for, unless the run was interrupted."""
    stop = threading.Event()
    thread = threading.Thread(target=_publish_until, args=(workspace, stop), name="publisher", daemon=True)
    thread.start()
    try:
        yield
    finally:
        stop.set()
    if not interrupt.is_set:
        thread.join()


def _publish_until(workspace: Workspace, stop: threading.Event) -> None:
    wait_s: float = FIRST_AFTER_S
    while not stop.wait(wait_s):
        # Loading it is no part of what a publish takes.
        library()
        started = time.monotonic()
        try:
            publish(workspace)
        except AlphalawError as error:
            log.warning("the tables are not published as the run goes: %s", error)
        wait_s = max(EVERY_S, (time.monotonic() - started) / SHARE)
