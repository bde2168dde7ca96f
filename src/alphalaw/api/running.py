"""Running studies, from a script, a notebook or the command line."""

import asyncio
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, nullcontext
from contextvars import copy_context
from pathlib import Path
from typing import TYPE_CHECKING, TypeVar

from alphalaw.activity import show_activity
from alphalaw.garbage_collection import fast_imports
from alphalaw.runner.interrupts import Interrupt
from alphalaw.server.session import PrefectSession
from alphalaw.store.ledger.database import Database
from alphalaw.study.settings import Study
from alphalaw.workspace import Folder, Workspace

if TYPE_CHECKING:
    from alphalaw.api.results import Results

T = TypeVar("T")


def run(study: Study | str | Path, workspace: Folder = None) -> "Results":
    """Measure a study, and return its results. Run again, it buys only what is missing.

    Args:
        study: A `Study`, the path of a study file, or the name of a bundled study such as "profile".
        workspace: The folder for the ledger and results; by default $ALPHALAW_WORKSPACE, else ./alphalaw-workspace.

    Raises:
        InputError: The study cannot be run as given. Nothing was bought.
        UnfinishedError: Work is left. What was measured is published, and can be read with `Results`.
    """
    interrupt = Interrupt()
    return outside_any_loop(lambda: _run(as_study(study), Workspace.at(workspace), interrupt), interrupt)


async def run_async(study: Study | str | Path, workspace: Folder = None) -> "Results":
    """As `run`, without blocking the caller's event loop. If cancelled, it first stores the replies in flight."""
    interrupt = Interrupt()
    running = asyncio.ensure_future(asyncio.to_thread(_run, as_study(study), Workspace.at(workspace), interrupt))
    try:
        return await asyncio.shield(running)
    except asyncio.CancelledError:
        interrupt.set()
        await asyncio.gather(running, return_exceptions=True)
        raise


def analyze(workspace: Folder = None, *, rebuild: bool = True) -> "Results":
    """Make the tables and the report from the ledger: all of them, or only what has changed. Buys nothing."""
    return outside_any_loop(lambda: _analyze(Workspace.at(workspace), rebuild))


def as_study(study: Study | str | Path) -> Study:
    return study if isinstance(study, Study) else Study.load(study)


def _run(study: Study, workspace: Workspace, interrupt: Interrupt) -> "Results":
    with _ledger_if_any(workspace) as ledger, PrefectSession(workspace) as session:
        # The server starts while these load, and the study is checked before a flow run exists.
        with show_activity("Starting Prefect and checking the study"), fast_imports():
            from alphalaw.api.results import Results
            from alphalaw.runner.resolved_study import ResolvedStudy
            from alphalaw.store.results.validation import import_great_expectations, load_suites

            resolved = ResolvedStudy(study, None if study.afresh else ledger)
            resolved.check_can_call_models()
            load_suites(workspace)
            from alphalaw.flows.study import build_in_process_flow

            if all(route.function for route in resolved.routes.values()):
                # A study of functions has no model library to load, so there is time for the slowest import of all.
                import_great_expectations()
        with session.connected():
            flow = build_in_process_flow(study, resolved, interrupt)
            name = asyncio.run(flow(study.model_dump(mode="json", exclude_defaults=True), str(workspace.root)))
    return Results(workspace, name)


def _analyze(workspace: Workspace, rebuild: bool) -> "Results":
    Database.open(workspace).close()
    with PrefectSession(workspace) as session:
        with show_activity("Starting Prefect"), fast_imports():
            from alphalaw.api.results import Results
            from alphalaw.flows.analyze import analyze_flow
        with session.connected():
            asyncio.run(analyze_flow(str(workspace.root), rebuild))
    return Results(workspace)


@contextmanager
def _ledger_if_any(workspace: Workspace) -> Iterator[Database | None]:
    with Database.open(workspace, create=True) if workspace.has_ledger else nullcontext() as ledger:
        yield ledger


def outside_any_loop(work: Callable[[], T], interrupt: Interrupt | None = None) -> T:
    """A notebook's event loop is always running, and a flow needs its own, so there the work gets a thread."""
    try:
        asyncio.get_running_loop()
    except RuntimeError:
        is_in_loop = False
    else:
        is_in_loop = True
    if not is_in_loop:
        return work()
    with ThreadPoolExecutor(1, "alphalaw") as thread:
        try:
            return thread.submit(copy_context().run, work).result()
        except KeyboardInterrupt:
            if interrupt:
                interrupt.set()
            raise
