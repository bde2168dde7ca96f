"""`run` measures a study, and `analyze` rebuilds the results. Each starts Prefect, and then a flow from flows/."""

import asyncio
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from pathlib import Path
from typing import TYPE_CHECKING

from alphalaw.activity import show_activity
from alphalaw.api.event_loops import call_outside_event_loop
from alphalaw.garbage_collection import fast_imports
from alphalaw.runner.interrupts import Interrupt
from alphalaw.server.session import PrefectSession
from alphalaw.store.ledger.database import Database
from alphalaw.study.settings import Study
from alphalaw.workspace import Folder, Workspace

if TYPE_CHECKING:
    from alphalaw.api.results import Results


def run(study: Study | str | Path, workspace: Folder = None) -> "Results":
    """Run a study, analyse it, and write the report.

    Every reply is stored, so running the same study again makes only the calls that are missing.

    Args:
        study: A `Study`, the path of a study file, or the name of a bundled study such as "profile".
        workspace: The workspace's folder. By default it is $ALPHALAW_WORKSPACE, or else ./alphalaw-workspace.

    Returns:
        The study's results.

    Raises:
        InputError: If the study cannot be run as it is given.
        UnfinishedError: If work is left, for example because the budget ran out or calls failed. What was measured
            is published, and `Results` can read it.

    Example:
        results = alphalaw.run(alphalaw.Study(models="gpt-5.2", limit=50, budget=5))
        print(results.summary())
    """
    interrupt = Interrupt()
    return call_outside_event_loop(lambda: _run(as_study(study), Workspace.at(workspace), interrupt), interrupt)


async def run_async(study: Study | str | Path, workspace: Folder = None) -> "Results":
    """Run a study as `run` does, without blocking the caller's event loop.

    If it is cancelled, it first waits for the calls in progress and stores their replies.

    Args:
        study: A `Study`, the path of a study file, or the name of a bundled study such as "profile".
        workspace: The workspace's folder. By default it is $ALPHALAW_WORKSPACE, or else ./alphalaw-workspace.

    Returns:
        The study's results.

    Raises:
        InputError: If the study cannot be run as it is given.
        UnfinishedError: If work is left, for example because the budget ran out or calls failed. What was measured
            is published, and `Results` can read it.

    Example:
        results = await alphalaw.run_async("study.yaml")
    """
    interrupt = Interrupt()
    running = asyncio.ensure_future(asyncio.to_thread(_run, as_study(study), Workspace.at(workspace), interrupt))
    try:
        return await asyncio.shield(running)
    except asyncio.CancelledError:
        interrupt.set()
        await asyncio.gather(running, return_exceptions=True)
        raise


def analyze(workspace: Folder = None, *, rebuild: bool = True) -> "Results":
    """Make the tables and the report again from the stored replies. No model is called.

    Args:
        workspace: The workspace's folder. By default it is $ALPHALAW_WORKSPACE, or else ./alphalaw-workspace.
        rebuild: Whether to rebuild every study's tables. If False, only those of studies that have changed are.

    Returns:
        The results of the whole workspace.

    Raises:
        AlphalawError: If the workspace has no ledger, or the results cannot be written.

    Example:
        alphalaw.analyze().table("scorecard")
    """
    return call_outside_event_loop(lambda: _analyze(Workspace.at(workspace), rebuild))


def as_study(study: Study | str | Path) -> Study:
    """Return a `Study` as it is, or load one from a file's path or a bundled study's name."""
    return study if isinstance(study, Study) else Study.load(study)


def _run(study: Study, workspace: Workspace, interrupt: Interrupt) -> "Results":
    with _ledger_if_any(workspace) as ledger, PrefectSession(workspace) as session:
        # Prefect's server starts in the background while these modules load. The study is checked here, so that a
        # mistake in it leaves no failed flow run behind.
        with show_activity("Starting Prefect and checking the study"), fast_imports():
            from alphalaw.api.results import Results
            from alphalaw.runner.resolving import resolve_study
            from alphalaw.store.results.validation import import_great_expectations, load_suites

            # A fresh run becomes a new study, so no earlier run's locked settings apply to it.
            resolved = resolve_study(study, None if study.afresh else ledger)
            resolved.check_can_call_models()
            load_suites(workspace)  # Refuses a broken expectation suite before any call is paid for.
            from alphalaw.flows.study import build_in_process_flow

            if all(route.function for route in resolved.routes.values()):
                # A study of functions has no model library to load, so there is time to load this slow library now.
                import_great_expectations()
        with session.connected():
            flow = build_in_process_flow(study, resolved, interrupt)
            name = asyncio.run(flow(study.model_dump(mode="json", exclude_defaults=True), str(workspace.root)))
    return Results(workspace, name)


def _analyze(workspace: Workspace, rebuild: bool) -> "Results":
    # Fail before Prefect is started if the workspace has no ledger.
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
    """Yield the open ledger, or None in a new workspace. A study that is refused then leaves no ledger behind."""
    # The ledger exists here. `create` only says that it will be written to, so an old one is upgraded in place.
    with Database.open(workspace, create=True) if workspace.has_ledger else nullcontext() as ledger:
        yield ledger
