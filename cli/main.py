"""The entry point: one message and an exit status for every error that we can explain."""

import io
import logging
import os
import signal
import sys
import threading
from collections.abc import Sequence

from cyclopts import CycloptsError
from tqdm import tqdm

from alphalaw.activity import ErrorIgnoringStream
from alphalaw.cli.commands import app
from alphalaw.cli.terminal import complain
from alphalaw.errors import AlphalawError, CheckError, InconclusiveError, InputError
from alphalaw.server.users_server import may_be_configured
from alphalaw.workspace import Workspace

EXIT_STATUSES = {InputError: 2, CheckError: 3, InconclusiveError: 4}
"""Any other error exits with 1."""


def execute(arguments: Sequence[str] | None = None) -> int:
    try:
        command, given, _ = app.parse_args(arguments, print_error=False, exit_on_error=False)
        workspace = Workspace.at(given.arguments.get("workspace"))
        if "prefect" not in sys.modules and (command.__name__ == "serve" or not may_be_configured()):
            # With a server of our own, Prefect needs no folder in the user's home.
            os.environ["PREFECT_HOME"] = str(workspace.prefect)
        command(*given.args, **given.kwargs)
        sys.stdout.flush()
    except CycloptsError as error:
        complain(f"alphalaw: {error} (see --help)")
        return 2
    except AlphalawError as error:
        complain(f"alphalaw: {error}")
        return next((status for kind, status in EXIT_STATUSES.items() if isinstance(error, kind)), 1)
    except KeyboardInterrupt:
        complain("alphalaw: interrupted; the same command continues")
        return 1
    except OSError as error:
        complain(f"alphalaw: {error}")
        return 1
    return 0


def main() -> None:
    # Our matrices are tiny, and spinning BLAS threads take the core that Prefect's server needs.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace", line_buffering=True)
    # A reader that has left, such as `head`, changes neither what a command does nor its exit status.
    sys.stdout, sys.stderr = ErrorIgnoringStream(sys.stdout, BrokenPipeError), ErrorIgnoringStream(sys.stderr, OSError)
    # Closing the terminal acts as Ctrl-C does, except under nohup.
    if signal.getsignal(signal.SIGHUP) != signal.SIG_IGN:
        signal.signal(signal.SIGHUP, signal.default_int_handler)
    # tqdm's own lock is a named semaphore on macOS and from Python 3.14, which os._exit below would leave behind.
    tqdm.set_lock(threading.RLock())
    log = logging.getLogger("alphalaw")
    log.addHandler(logging.StreamHandler())
    log.setLevel(logging.INFO)
    log.propagate = False
    status = execute()
    sys.stderr.flush()
    # All is committed by now. An orderly exit would wait for model threads and take seconds to unload libraries.
    os._exit(status)
