"""The child process that runs a Prefect server of our own.

`session` starts it as `python -m alphalaw.server.process SOCKET [REPORT]`. It ends when its standard input closes, so
it never outlives its parent.
"""

import os
import socket
import sys
import threading
from pathlib import Path

from starlette.types import ASGIApp

from alphalaw.garbage_collection import fast_imports
from alphalaw.server.database import create_if_missing

KEEP_ALIVE_S = 60


def run_server(socket_descriptor: int, report: Path | None) -> None:
    """Serve Prefect's API until the parent process ends.

    Args:
        socket_descriptor: The listening socket, which the parent has opened.
        report: For `alphalaw serve`, the report to show beside the UI. A temporary server has neither.
    """
    threading.Thread(target=_exit_with_parent, daemon=True).start()
    with fast_imports():
        import uvicorn
        from prefect.server.api.server import create_app

        app: ASGIApp = create_app(ephemeral=report is None, final=True)
        if report:
            from alphalaw.server.middleware import Guard

            app = Guard(app, report)
    # The server is started in the folder that holds its state.
    # Prefect's database is created there if this is the first start.
    create_if_missing(Path.cwd())

    config = uvicorn.Config(
        app, log_level="error", lifespan="on", timeout_keep_alive=KEEP_ALIVE_S, ws_per_message_deflate=False
    )
    uvicorn.Server(config).run([socket.socket(fileno=socket_descriptor)])


def _exit_with_parent() -> None:
    sys.stdin.buffer.read()
    # All of the server's state is in SQLite transactions, so it can simply stop.
    os._exit(0)


if __name__ == "__main__":
    run_server(int(sys.argv[1]), report=Path(sys.argv[2]) if len(sys.argv) > 2 else None)
