"""The process that runs Prefect's server. It ends when its standard input closes, and so never outlives its parent."""

import os
import socket
import sys
import threading
from pathlib import Path

from starlette.types import ASGIApp

from alphalaw.garbage_collection import fast_imports


def main(descriptor: int, report: Path | None) -> None:
    """With no report to show, the server is a temporary one, without the UI."""
    threading.Thread(target=_end_with_parent, daemon=True).start()
    with fast_imports():
        import uvicorn
        from prefect.server.api.server import create_app

        app: ASGIApp = create_app(ephemeral=report is None, final=True)
        if report:
            from alphalaw.server.middleware import Guard

            app = Guard(app, report)
    config = uvicorn.Config(app, log_level="error", lifespan="on", timeout_keep_alive=60, ws_per_message_deflate=False)
    uvicorn.Server(config).run([socket.socket(fileno=descriptor)])


def _end_with_parent() -> None:
    """All of the server's state is in SQLite transactions, so it can simply stop."""
    sys.stdin.buffer.read()
    os._exit(0)


if __name__ == "__main__":
    main(int(sys.argv[1]), Path(sys.argv[3]) if sys.argv[2] == "serve" else None)
