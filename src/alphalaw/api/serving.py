"""Serve Prefect's UI with a deployment for each flow and study file, and run the flows that are started there."""

import asyncio
import logging
import os
import signal
import sys
from collections.abc import Callable, Sequence
from pathlib import Path

from alphalaw.garbage_collection import fast_imports
from alphalaw.server.session import PrefectSession
from alphalaw.store.ledger.database import Database
from alphalaw.study.settings import Study
from alphalaw.workspace import Workspace

logger = logging.getLogger("alphalaw")


def serve(files: Sequence[str], workspace: Workspace, port: int, on_ready: Callable[[str], None]) -> None:
    """Run the server in this process until it gets Ctrl-C or SIGTERM.

    Args:
        files: Study files. Each becomes a deployment, named after the file.
        workspace: The workspace that the flow runs use.
        port: The port of the UI, on 127.0.0.1.
        on_ready: It is called with the UI's address once the deployments exist.
    """
    studies = {Path(file).stem: Study.load(file) for file in files}
    # Treat SIGTERM like Ctrl-C.
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    # Create or upgrade the ledger now, before any flow run needs it.
    Database.open(workspace, create=True).close()
    with PrefectSession(workspace, port) as session:
        # Flow runs are child processes, and find the server and the workspace in these environment variables.
        os.environ.update(ALPHALAW_WORKSPACE=str(workspace.root), PREFECT_API_URL=session.url)
        os.environ["PREFECT_API_AUTH_STRING"] = session.login
        with fast_imports():
            from alphalaw.flows.catalog import FLOWS
            from alphalaw.server.deployments import register_deployments
            from alphalaw.server.flow_runs import run_until_stopped

        async def register_and_run() -> None:
            runner = await register_deployments(FLOWS, studies, workspace)
            on_ready(session.url.removesuffix("/api"))
            _explain_login(session.login, workspace)
            await run_until_stopped(runner)

        with session.connected():
            # asyncio.run would wait for Prefect's runner to wind down after its flow runs have been stopped.
            asyncio.new_event_loop().run_until_complete(register_and_run())


def _explain_login(login: str, workspace: Workspace) -> None:
    """Show the login on a terminal. If the output goes to a file, which others may read, only say where it is kept."""
    if sys.stderr.isatty():
        # The logger would hide the login, as it does every secret.
        print(f"Log in with: {login}\nThat line is kept in {workspace.login}", file=sys.stderr)
    else:
        logger.info("To log in, use the line in %s.", workspace.login)
