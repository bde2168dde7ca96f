"""Serving Prefect's UI and our deployments."""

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

log = logging.getLogger("alphalaw")


def serve(files: Sequence[str], workspace: Workspace, port: int, on_ready: Callable[[str], None]) -> None:
    """Take over this process until it is signalled to stop. `on_ready` is given the UI's address."""
    studies = {Path(file).stem: Study.load(file) for file in files}
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    Database.open(workspace, create=True).close()
    with PrefectSession(workspace, port) as session:
        # Flow runs are child processes, and find the server and the workspace here.
        os.environ.update(ALPHALAW_WORKSPACE=str(workspace.root), PREFECT_API_URL=session.url)
        os.environ["PREFECT_API_AUTH_STRING"] = session.login
        with fast_imports():
            from alphalaw.flows.catalog import FLOWS
            from alphalaw.server.deployments import register_deployments
            from alphalaw.server.flow_runs import run_until_stopped

        async def serving() -> None:
            runner = await register_deployments(FLOWS, studies, workspace)
            on_ready(session.url.removesuffix("/api"))
            # Others may be able to read a log.
            if sys.stderr.isatty():
                # The log would hide the login, as it does every secret.
                print(f"Log in with: {session.login}\nThat line is kept in {workspace.login}", file=sys.stderr)
            else:
                log.info("Log in with the line in %s", workspace.login)
            await run_until_stopped(runner)

        with session.connected():
            # Not asyncio.run, which would wait for the runner to wind down after its flow runs have been stopped.
            asyncio.new_event_loop().run_until_complete(serving())
