"""The monitor-log flow, which imports a log's conversations from one period and checks them against an earlier one.

Such a period is called a window. The functions that the flow calls are in the package `alphalaw.monitoring`.
"""

from datetime import UTC, datetime

from prefect import flow, get_run_logger
from prefect.runtime import flow_run

from alphalaw.analysis.comparing.check import Limits, check
from alphalaw.errors import InputError
from alphalaw.flows.analyze import analyze_and_report
from alphalaw.monitoring.conclusion import conclude
from alphalaw.monitoring.watched_log import WatchedLog, import_window
from alphalaw.orchestration.deployed import deployable
from alphalaw.orchestration.task_runs import TaskTracker
from alphalaw.store.results.editions import read_results
from alphalaw.store.results.query import require_study
from alphalaw.workspace import Workspace

DEFAULT_LOG = WatchedLog()
DEFAULT_LIMITS = Limits()


@flow(name="monitor-log", validate_parameters=False)
@deployable
async def monitor_log_flow(
    log: WatchedLog = DEFAULT_LOG, limits: Limits = DEFAULT_LIMITS, workspace: str | None = None
) -> str:
    """Import a log, and fail if yesterday's conversations are worse than those of the week before. Calls no model.

    Args:
        log: The log's files, and the dates to compare.
        limits: What must hold. A baseline named here takes the place of the log's earlier dates.
        workspace: The folder for the ledger, results and report; by default the one being served.
    """
    folder = Workspace.at(workspace)
    # A run that starts late, or is retried, still checks the dates that it was scheduled for.
    now = (flow_run.scheduled_start_time or datetime.now(UTC)).astimezone(UTC)
    baseline_window = None if limits.baseline else log.baseline_window(now)
    if baseline_window is None and limits.is_empty:
        raise InputError(
            "There is nothing to check the log against. Give the dates of a baseline, a baseline study or a limit."
        )

    files = log.find_files()
    study = import_window(log, files, log.checked_window(now), now, folder)
    baseline = import_window(log, files, baseline_window, now, folder) if baseline_window else limits.baseline

    tasks = await TaskTracker.start()
    await analyze_and_report(folder, tasks, summary_of=study)
    await tasks.finish()

    with read_results(folder) as tables:
        if baseline:
            require_study(tables, baseline)
            get_run_logger().info(f"Comparing '{study}' with the baseline '{baseline}'.")
        findings = check(tables, study, limits.model_copy(update={"baseline": baseline}))
    return conclude(study, findings)
