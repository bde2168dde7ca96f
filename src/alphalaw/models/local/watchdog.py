"""A small program that runs a command, and stops it when alphalaw ends, however it ends.

`vllm_server` starts it as `python watchdog.py COMMAND...` with a pipe as its standard input. The operating system
closes that pipe even if alphalaw is killed. The watchdog then stops the command and every process that the command
started. It imports only the standard library, so that it starts at once and takes little memory.
"""

import os
import signal
import subprocess
import sys
import threading
from contextlib import suppress

GRACE_S = 15
"""How long the command may take to shut down before it is killed."""


def main(command: list[str]) -> int:
    """Run a command until it ends or standard input closes, and return its exit status."""
    # A session of its own lets one signal reach all of the command's processes.
    process = subprocess.Popen(command, stdin=subprocess.DEVNULL, start_new_session=True)

    def signal_all(number: signal.Signals) -> None:
        with suppress(ProcessLookupError, PermissionError):
            os.killpg(process.pid, number)

    def stop_when_input_closes() -> None:
        os.read(sys.stdin.fileno(), 1)
        signal_all(signal.SIGTERM)
        with suppress(subprocess.TimeoutExpired):
            process.wait(GRACE_S)
        signal_all(signal.SIGKILL)

    signal.signal(signal.SIGTERM, lambda *_: signal_all(signal.SIGKILL))
    threading.Thread(target=stop_when_input_closes, daemon=True).start()
    status = process.wait()
    # A server that has crashed can leave workers behind, which would keep the GPU's memory.
    signal_all(signal.SIGKILL)
    return status


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
