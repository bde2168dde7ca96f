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
from alphalaw.imports import loading
from alphalaw.store.results.validate import library
from alphalaw.workspace import Workspace

log = logging.getLogger("alphalaw")
FIRST_AFTER_S, EVERY_S, POLL_S = 10, 35, 0.05
SHARE = 0.2
"""The most of a run's time during which a publish is under way."""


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
    command, wait_s = [sys.executable, "-P", "-m", __name__, str(workspace.root)], float(FIRST_AFTER_S)
    while not stop.wait(wait_s):
        started, said = time.monotonic(), ""
        # Ctrl-C is the run's to handle.
        with subprocess.Popen(command, stderr=subprocess.PIPE, text=True, start_new_session=True) as process:
            while process.returncode is None:
                if stop.is_set():
                    return process.kill()
                with suppress(subprocess.TimeoutExpired):
                    said = process.communicate(timeout=POLL_S)[1]
        if process.returncode:
            cause = said.strip().rpartition("\n")[2] or "their process was killed"
            log.warning("the tables are not published as the run goes: %s", cause)
        wait_s = max(EVERY_S, (time.monotonic() - started) / SHARE)
    return None


if __name__ == "__main__":
    with loading():
        library()
    try:
        publish(Workspace.at(sys.argv[1]))
    except AlphalawError as error:
        sys.exit(str(error))
