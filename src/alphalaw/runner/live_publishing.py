"""Publishing results while a study runs.

Each publish gets a process of its own. In a thread, it would hold up the event loop that buys the replies.
"""

import logging
import subprocess
import sys
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from alphalaw.analysis.published import publish
from alphalaw.errors import AlphalawError
from alphalaw.garbage_collection import fast_imports
from alphalaw.store.results.validation import import_great_expectations
from alphalaw.workspace import Workspace

log = logging.getLogger("alphalaw")
FIRST_AFTER_S, EVERY_S, POLL_S = 10, 35, 0.05
WAIT_PER_SECOND_TAKEN = 5
"""A large study takes long to publish, so it is published less often."""


@contextmanager
def publishing_live(workspace: Workspace) -> Iterator[None]:
    """When the block ends, a publish that is under way is given up, since the caller's own will replace it."""
    stop = threading.Event()
    thread = threading.Thread(target=_publish_until, args=(workspace, stop), name="publisher", daemon=True)
    thread.start()
    try:
        yield
    finally:
        stop.set()
        thread.join()


def _publish_until(workspace: Workspace, stop: threading.Event) -> None:
    wait_s: float = FIRST_AFTER_S
    while not stop.wait(wait_s):
        started = time.monotonic()
        if cause := _publish_in_a_process(workspace, stop):
            log.warning("the tables are not published as the run goes: %s", cause)
        wait_s = max(EVERY_S, WAIT_PER_SECOND_TAKEN * (time.monotonic() - started))


def _publish_in_a_process(workspace: Workspace, stop: threading.Event) -> str | None:
    """Returns why it failed, if it did. The process is killed when `stop` is set."""
    command = [sys.executable, "-P", "-m", __name__, str(workspace.root)]
    # In a session of its own, it does not get the Ctrl-C that is meant for the run.
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True, start_new_session=True) as process:
        while not stop.is_set():
            with suppress(subprocess.TimeoutExpired):
                last_line = process.communicate(timeout=POLL_S)[1].strip().rpartition("\n")[2]
                return (last_line or "the publishing process was killed") if process.returncode else None
        process.kill()
    return None


if __name__ == "__main__":
    with fast_imports():
        import_great_expectations()
    try:
        publish(Workspace.at(sys.argv[1]))
    except AlphalawError as error:
        sys.exit(str(error))
