"""The entry point of `alphalaw`. It runs one command, and turns any error that we can explain into a message."""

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
from alphalaw.cli.terminal import print_error
from alphalaw.errors import AlphalawError, CheckError, InconclusiveError, InputError
from alphalaw.server.users_server import may_be_configured
from alphalaw.workspace import Workspace

FAILURE_STATUS = 1
EXIT_STATUSES = {InputError: 2, CheckError: 3, InconclusiveError: 4}
"""The errors that have an exit status of their own. Any other exits with `FAILURE_STATUS`."""


def main() -> None:
    """Set the process up, run the command in `sys.argv`, and exit."""
    # Our matrices are tiny, and BLAS threads that spin while idle would take the core that Prefect's server needs.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    # Closing the terminal stops a study as gently as Ctrl-C does, except under nohup.
    if signal.getsignal(signal.SIGHUP) != signal.SIG_IGN:
        signal.signal(signal.SIGHUP, signal.default_int_handler)
    # tqdm's own lock is a named semaphore on macOS and from Python 3.14, which `os._exit` would leave behind.
    tqdm.set_lock(threading.RLock())
    _set_up_output()

    status = execute()
    sys.stderr.flush()
    # Everything is saved by now. An orderly exit would wait for model threads and take seconds to unload libraries.
    os._exit(status)


def execute(arguments: Sequence[str] | None = None) -> int:
    """Run one command, and return its exit status. By default the arguments are those in `sys.argv`."""
    try:
        _run_command(arguments)
    except CycloptsError as error:
        print_error(f"alphalaw: {error} (see --help)")
        return EXIT_STATUSES[InputError]
    except (AlphalawError, OSError) as error:
        print_error(f"alphalaw: {error}")
        return next((status for kind, status in EXIT_STATUSES.items() if isinstance(error, kind)), FAILURE_STATUS)
    except KeyboardInterrupt:
        print_error("alphalaw: The command was interrupted. Run it again to continue.")
        return FAILURE_STATUS
    return 0


def _run_command(arguments: Sequence[str] | None) -> None:
    command, parsed, _ = app.parse_args(arguments, print_error=False, exit_on_error=False)
    workspace = Workspace.at(parsed.arguments.get("workspace"))
    # With a server of our own, Prefect needs no folder in the user's home. It reads PREFECT_HOME when it is imported.
    # `serve` always starts such a server. Other commands do unless the user's Prefect settings may name one.
    if "prefect" not in sys.modules and (command.__name__ == "serve" or not may_be_configured()):
        os.environ["PREFECT_HOME"] = str(workspace.prefect)
    command(*parsed.args, **parsed.kwargs)
    sys.stdout.flush()


def _set_up_output() -> None:
    """Make printing unable to fail, and send the package's log to standard error."""
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace", line_buffering=True)
    # A closed pipe, as in `alphalaw run | head`, must change neither what a command does nor its exit status.
    sys.stdout = ErrorIgnoringStream(sys.stdout, BrokenPipeError)
    sys.stderr = ErrorIgnoringStream(sys.stderr, OSError)

    logger = logging.getLogger("alphalaw")
    logger.addHandler(logging.StreamHandler())
    logger.setLevel(logging.INFO)
    logger.propagate = False
