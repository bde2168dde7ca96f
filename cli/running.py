"""The commands that run flows: `run`, `analyze`, `import` and `serve`."""

import asyncio
import gc
import os
import signal
from argparse import Namespace
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

from alphalaw.cli.terminal import paragraph, print_records, say
from alphalaw.flows.connection import Connection

from alphalaw.errors import UnfinishedError
from alphalaw.ledger.database import Database
from alphalaw.workspace import Workspace

if TYPE_CHECKING:
    from alphalaw.study.settings import Study


def study_of(given: Namespace) -> "Study":
    from alphalaw.study.file import load_study

    flags = {field: value for field in given.study_fields if (value := getattr(given, field)) is not None}
    return load_study(given.file, flags)


@contextmanager
def _loading() -> Iterator[None]:
    """Imports make millions of objects that live for good; collecting among them wastes a third of the time."""
    gc.disable()
    try:
        yield
    finally:
        gc.freeze()
        gc.set_threshold(50_000)
        gc.enable()


@contextmanager
def _connected(workspace: Workspace) -> Iterator[Connection]:
    """The server starts while the block's imports load."""
    if workspace.has_ledger:
        Database.open(workspace, create=True).close()
    with Connection(workspace) as connection:
        try:
            yield connection
        finally:
            connection.flush()


def run(given: Namespace, workspace: Workspace) -> None:
    study = study_of(given)
    with _connected(workspace) as connection:
        with _loading():
            from alphalaw.results.validate import suites
            from alphalaw.running.design import Design

            design = Design(study)
            design.check_can_buy()
            suites(workspace)
            if workspace.has_ledger and not study.afresh:
                with Database.open(workspace) as ledger:
                    design.check_fits(ledger)
            from alphalaw.flows.study import CHECKED_DESIGN, study_flow
        connection.wait()
        CHECKED_DESIGN.set(design)
        flow = study_flow.with_options(flow_run_name=lambda: design.name)
        try:
            name = asyncio.run(flow(study, str(workspace.root)))
        except UnfinishedError as error:
            if error.published:
                _summarise(workspace, [error.published])
            raise
    _summarise(workspace, [name])


def analyze(_: Namespace, workspace: Workspace) -> None:
    Database.open(workspace).close()
    _analyze(workspace, rebuild=True)
    _summarise(workspace, None)


def import_file(given: Namespace, workspace: Workspace) -> None:
    from alphalaw.datasets.recorded import read_recorded
    from alphalaw.ledger.studies import add_imports

    path = Path(given.file).expanduser()
    revisions, name = read_recorded(path), given.name or path.stem
    with Database.open(workspace, create=True) as ledger, ledger.writing():
        added = add_imports(ledger, name, revisions)
    say(f"Imported {added} revisions into study '{name}'; {len(revisions) - added} were already there.")
    _analyze(workspace, rebuild=False)
    _summarise(workspace, [name])


def _analyze(workspace: Workspace, *, rebuild: bool) -> None:
    with _connected(workspace) as connection:
        with _loading():
            from alphalaw.flows.analyze import analyze_flow

            from alphalaw.results.validate import library

            library()
        connection.wait()
        asyncio.run(analyze_flow(str(workspace.root), rebuild))


def serve(given: Namespace, workspace: Workspace) -> None:
    from alphalaw.study.file import load_study

    studies = {Path(file).stem: load_study(file, {}) for file in given.files}
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    Database.open(workspace, create=True).close()
    os.environ["ALPHALAW_WORKSPACE"] = str(workspace.root)
    with Connection(workspace, given.port) as connection:
        with _loading():
            from alphalaw.flows.serve import register, run_until_stopped
        connection.wait()

        async def serving() -> None:
            runner = await register(studies)
            print(
                f"Prefect UI: {connection.url.removesuffix('/api')}\nServing {workspace.root}. Ctrl-C stops it.",
                flush=True,
            )
            await run_until_stopped(runner)

        # Not asyncio.run, which would wait for the runner to wind down after its flow runs have been stopped.
        asyncio.new_event_loop().run_until_complete(serving())


def _summarise(workspace: Workspace, studies: list[str] | None) -> None:
    from alphalaw.report.answers import answers, headline_table
    from alphalaw.results.editions import reading
    from alphalaw.results.query import study_names

    with reading(workspace) as connection:
        for study in studies or study_names(connection)[::-1]:
            found = answers(connection, study)
            say(f"\nStudy '{study}'. α by the censored estimator, with 95% intervals; 1 is Bayes.\n")
            print_records(headline_table(found))
            if not found:
                say("It has no baseline revisions, so there is no headline.")
            for answer in found:
                say()
                paragraph(f"{answer.title}: {answer.sentence}")
                for caution in answer.cautions:
                    paragraph(caution, "  - ")
    say(f"\nTables: {workspace.results}\nReport: {workspace.report}")
