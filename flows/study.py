"""The study flow."""

from collections.abc import Callable
from contextlib import nullcontext
from typing import Any

from prefect import Flow, flow
from prefect.runtime import flow_run

from alphalaw.activity import show_activity
from alphalaw.cost.spending import run_with_cost_report
from alphalaw.errors import UnfinishedError
from alphalaw.garbage_collection import fast_imports
from alphalaw.orchestration.deployed import deployable, is_scheduled
from alphalaw.orchestration.run_log import log_start, logging_progress
from alphalaw.orchestration.shards import run_on_shards
from alphalaw.orchestration.task_runs import TaskTracker
from alphalaw.runner.fan_out import RunHooks, fan_out
from alphalaw.runner.interrupts import Interrupt
from alphalaw.runner.live_publishing import publishing_live
from alphalaw.runner.outcome import Outcome, raise_if_unfinished
from alphalaw.runner.pending import shard_problems
from alphalaw.runner.resolved_study import ResolvedStudy
from alphalaw.runner.series import resolve_series_run
from alphalaw.runner.steps import Steps, elicit_posterior, elicit_prior, sample, verify
from alphalaw.runner.study_setup import StudySetup
from alphalaw.store.ledger import progress
from alphalaw.store.ledger.database import Database
from alphalaw.store.ledger.studies import Cell, PlannedProblems, last_definition
from alphalaw.study.settings import Study
from alphalaw.tasks.protocol import as_task
from alphalaw.workspace import Workspace

DEFAULT_STUDY = Study()


async def measure(
    setup: StudySetup, pending: PlannedProblems, workspace: Workspace, tasks: TaskTracker, interrupt: Interrupt
) -> Outcome:
    """Take every problem through the protocol, many at once. conversation.py has the loop, which `plan` shares."""
    steps = Steps(
        # For an open question, sampled solutions give the candidates.
        sample=as_task(sample, "sample", tasks),
        # Each agent states its belief over the candidates.
        elicit_prior=as_task(elicit_prior, "prior", tasks),
        # Then, round by round, each source gives its verdict,
        verify=as_task(verify, "verify", tasks),
        # and each agent, shown the verdicts, states its belief again.
        elicit_posterior=as_task(elicit_posterior, "posterior", tasks),
    )
    return await fan_out(setup, pending, workspace, RunHooks(steps, tasks.keep_pace, str(flow_run.id), interrupt))


async def run_study(
    study: Study,
    workspace: Workspace,
    resolved: ResolvedStudy | None = None,
    interrupt: Interrupt | None = None,
    before_first_call: Callable[[ResolvedStudy, Database], None] = lambda *_: None,
) -> str:
    """Measure, publish what there is, and raise if work is left. Returns the study's name."""
    tasks, interrupt = await TaskTracker.start(), interrupt or Interrupt()
    with Database.open(workspace, create=True) as ledger:
        ledger.should_stop_waiting = interrupt.is_overdue
        study, series = (
            resolve_series_run(study, ledger, str(flow_run.id), is_scheduled()) if study.afresh else (study, None)
        )
        resolved = resolved if resolved and not series else ResolvedStudy(study, ledger)
        before_first_call(resolved, ledger)
        log_start(resolved)

        async def buy(pending: PlannedProblems) -> Outcome:
            with (
                logging_progress(ledger, resolved.name),
                publishing_live(workspace) if pending else nullcontext(),
            ):
                if study.shards > 1:
                    return await run_on_shards(resolved, workspace, interrupt)
                return await measure(resolved, pending, workspace, tasks, interrupt)

        outcome = await run_with_cost_report(resolved, ledger, buy, series)
    no_result = None
    if outcome.can_publish:
        # These load statsmodels, scikit-learn and the plotting library, for which the first request need not wait.
        with show_activity("Loading the analysis"), fast_imports():
            from alphalaw.flows.analyze import analyze_and_report
            from alphalaw.report.summary import explain_missing_result

        await analyze_and_report(workspace, tasks, summary_of=resolved.name)
        no_result = explain_missing_result(workspace, resolved.name)
    if not outcome.was_interrupted:
        await tasks.finish()
    raise_if_unfinished(resolved.study, outcome)
    if no_result:
        raise UnfinishedError(f"study '{resolved.name}' has no result: {no_result}", resolved.name)
    return resolved.name


@flow(name="study", validate_parameters=False)
@deployable
async def study_flow(study: Study = DEFAULT_STUDY, workspace: str | None = None) -> str:
    """Measure how models revise their beliefs. Running it again buys only what is missing.

    Args:
        study: What to measure.
        workspace: The folder for the ledger, results and report; by default the one being served.
    """
    return await run_study(study, Workspace.at(workspace))


def build_in_process_flow(given: Study, resolved: ResolvedStudy, interrupt: Interrupt) -> Flow[..., Any]:
    """The study flow for a caller in this process, whose study may hold functions and data frames."""

    @flow(name="study", flow_run_name=lambda: resolved.name, description=study_flow.description)
    @deployable
    async def run(study: dict[str, Any], workspace: str) -> str:
        return await run_study(given, Workspace.at(workspace), resolved, interrupt)

    return run


@flow(name="shard", flow_run_name="{name} · shard {shard}")
@deployable
async def shard_flow(name: str, shard: int, sizes: list[tuple[Cell, int]], workspace: str | None = None) -> None:
    """Measure one part of a study. All that it needs is in the shared ledger; the study flow starts it."""
    place, tasks = Workspace.at(workspace), await TaskTracker.start()
    with Database.open(place, create=True) as ledger:
        study = Study.parse(last_definition(ledger, name))
        # This refuses a worker with other weights, or another endpoint.
        setup = StudySetup(study, ledger)
        planned = shard_problems(ledger, {Cell(*cell): size for cell, size in sizes}, shard, study.shards)
        outcome = await measure(setup, progress.unfinished_problems(ledger, planned), place, tasks, Interrupt())
        outcome.count_unfinished(ledger, name, planned)
    await tasks.finish()
    raise_if_unfinished(study, outcome)
