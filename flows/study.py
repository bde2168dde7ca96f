"""The study flow, which `alphalaw run` starts.

Read it from the top. `measure_problem` is the protocol for one problem, `measure` fans it out over all problems, and
`run_study` is a whole run, from the settings to the report. The flows at the end are the ways to start a run.
"""

from collections.abc import Callable
from functools import partial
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
from alphalaw.runner.outcome import Outcome, raise_if_unfinished
from alphalaw.runner.pending import shard_problems
from alphalaw.runner.problem_run import ProblemRun
from alphalaw.runner.resolved_study import ResolvedStudy
from alphalaw.runner.resolving import resolve_study
from alphalaw.runner.series import resolve_series_run
from alphalaw.runner.study_setup import StudySetup
from alphalaw.store.ledger import progress
from alphalaw.store.ledger.database import Database
from alphalaw.store.ledger.studies import Cell, PlannedProblems, last_definition
from alphalaw.study.settings import Study
from alphalaw.tasks.elicitation import elicit
from alphalaw.tasks.labelling import label
from alphalaw.tasks.sampling import sample
from alphalaw.tasks.verification import verify_and_revise
from alphalaw.workspace import Workspace

DEFAULT_STUDY = Study()


async def measure_problem(tasks: TaskTracker, run: ProblemRun) -> None:
    """Take one model through one problem, in all of the study's conditions. A task with nothing to do is left out."""
    if run.setup.study.scan:
        await tasks.run(label, run)
        return
    if run.models_to_sample:
        await tasks.run(sample, run)
    if run.active_cells:
        await tasks.run(elicit, run)
    # `elicit` may have ended or postponed trials, so there may be no active cell left.
    if run.active_cells:
        await tasks.run(verify_and_revise, run)


async def measure(
    setup: StudySetup, pending: PlannedProblems, workspace: Workspace, tasks: TaskTracker, interrupt: Interrupt
) -> Outcome:
    """Measure all the pending problems in this process, many at once."""
    hooks = RunHooks(partial(measure_problem, tasks), tasks.keep_pace, str(flow_run.id), interrupt)
    return await fan_out(setup, pending, workspace, hooks)


async def run_study(
    study: Study,
    workspace: Workspace,
    *,
    resolved: ResolvedStudy | None = None,
    interrupt: Interrupt | None = None,
    before_first_call: Callable[[ResolvedStudy, Database], None] | None = None,
) -> str:
    """Measure what a study still lacks, publish its results, and return its name.

    Args:
        study: What to measure.
        workspace: Where the ledger and the results are.
        resolved: The same study, if the caller has already resolved it into cells and problems.
        interrupt: Lets another thread stop the run.
        before_first_call: A further check of the resolved study. It refuses the run by raising an error.

    Raises:
        InputError: The study cannot be run as it is given.
        UnfinishedError: Trials are left, or the study gave no result. What was measured is still published.
    """
    tasks = await TaskTracker.start()
    interrupt = interrupt or Interrupt()
    with Database.open(workspace, create=True) as ledger:
        # After an interrupt, waiting for a busy ledger must not keep the process alive.
        ledger.should_stop_waiting = interrupt.is_overdue
        series = None
        if study.afresh:
            study, series = resolve_series_run(study, ledger, str(flow_run.id), is_scheduled())
        # A fresh run has just been given its dated name, so it is resolved again under that name.
        if resolved is None or study.afresh:
            resolved = resolve_study(study, ledger)
        if before_first_call:
            before_first_call(resolved, ledger)
        log_start(resolved)

        async def run_trials(pending: PlannedProblems) -> Outcome:
            with logging_progress(ledger, resolved.name):
                if study.shards > 1:
                    return await run_on_shards(resolved, workspace, interrupt)
                return await measure(resolved, pending, workspace, tasks, interrupt)

        outcome = await run_with_cost_report(resolved, ledger, run_trials, series)

    why_no_result = await _publish(workspace, resolved.name, tasks) if outcome.can_publish else None
    if not outcome.was_interrupted:
        await tasks.finish()
    raise_if_unfinished(resolved.study, outcome)
    if why_no_result:
        raise UnfinishedError(f"Study '{resolved.name}' has no result: {why_no_result}", resolved.name)
    return resolved.name


async def _publish(workspace: Workspace, study: str, tasks: TaskTracker) -> str | None:
    """Build the tables and the report. If the study has no result, return the reason."""
    # These load statsmodels, scikit-learn and the plotting library, for which the first call need not wait.
    with show_activity("Loading the analysis"), fast_imports():
        from alphalaw.flows.analyze import analyze_and_report
        from alphalaw.report.summary import explain_missing_result

    await analyze_and_report(workspace, tasks, summary_of=study)
    return explain_missing_result(workspace, study)


@flow(name="study", validate_parameters=False)
@deployable
async def study_flow(study: Study = DEFAULT_STUDY, workspace: str | None = None) -> str:
    """Measure how models revise their beliefs. Running it again makes only the calls that are missing.

    Args:
        study: What to measure.
        workspace: The folder for the ledger, results and report; by default the one being served.
    """
    return await run_study(study, Workspace.at(workspace))


def build_in_process_flow(original: Study, resolved: ResolvedStudy, interrupt: Interrupt) -> Flow[..., Any]:
    """Return the study flow for `alphalaw.run`, whose study may hold functions and data frames.

    Prefect can store only JSON, so the flow's `study` parameter is just shown in the UI, and `original` is what runs.
    """

    @flow(name=original.kind, flow_run_name=lambda: resolved.name, description=study_flow.description)
    @deployable
    async def run(study: dict[str, Any], workspace: str) -> str:
        return await run_study(original, Workspace.at(workspace), resolved=resolved, interrupt=interrupt)

    return run


@flow(name="shard", flow_run_name="{name} · shard {shard}")
@deployable
async def shard_flow(name: str, shard: int, sizes: list[tuple[Cell, int]], workspace: str | None = None) -> None:
    """Measure one part of a study. The study flow starts this, and all that it needs is in the shared ledger.

    Args:
        name: The study's name.
        shard: Which part to measure, from 0.
        sizes: How many problems each of the study's cells covers.
        workspace: A folder on this machine; by default the one being served.
    """
    folder = Workspace.at(workspace)
    tasks = await TaskTracker.start()
    with Database.open(folder, create=True) as ledger:
        study = Study.parse(last_definition(ledger, name))
        # This raises an error if the worker's model weights or endpoint differ from the study's locked settings.
        setup = StudySetup(study, ledger)
        planned = shard_problems(ledger, {Cell(*cell): size for cell, size in sizes}, shard, study.shards)
        outcome = await measure(setup, progress.unfinished_problems(ledger, planned), folder, tasks, Interrupt())
        outcome.count_unfinished(ledger, name, planned)
    await tasks.finish()
    raise_if_unfinished(study, outcome)
