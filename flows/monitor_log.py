"""The flow that watches a log: it imports a window of dates, and checks it against an earlier one."""

import glob
from datetime import UTC, datetime
from pathlib import Path

from prefect import flow, get_run_logger
from prefect.runtime import flow_run

from alphalaw.analysis.comparing.check import Limits, check
from alphalaw.digest import digest
from alphalaw.errors import InputError
from alphalaw.flows.analyze import analyze_and_report
from alphalaw.logs.times import Window, format_time, resolve_time
from alphalaw.monitoring.conclusion import conclude
from alphalaw.orchestration.deployed import deployable
from alphalaw.orchestration.task_runs import TaskCounter
from alphalaw.store.importing import store_log
from alphalaw.store.results.editions import read_results
from alphalaw.store.results.query import require_study
from alphalaw.study.strict import StrictSettings
from alphalaw.workspace import Workspace


class WatchedLog(StrictSettings):
    """Which log is imported, and which of its dates are compared. Days begin at midnight in UTC."""

    files: list[str] = []
    """The paths of the log's files, or patterns such as logs/*.jsonl."""
    since: str | None = "yesterday"
    """Check the conversations that began at this time or later: a date, today, yesterday, 7 days ago or 6 hours ago."""
    until: str | None = "today"
    """Check those that began before this time. With None here and under Since, the whole log is checked."""
    baseline_since: str | None = "8 days ago"
    """The start of the baseline. It is not used if the limits name a baseline study."""
    baseline_until: str | None = None
    """The end of the baseline; by default the start of what is checked."""
    name: str | None = None
    """Each window is kept as a study, named with this and its dates. By default it follows from the files."""
    columns: dict[str, str] = {}
    """The column of each field that is not found by its name, such as "time": "started" or "time": "filename"."""
    answer_pattern: str | None = None
    """A regular expression that finds the answer in a reply."""
    answer_function: str | None = None
    """In place of a pattern, file.py:name of a function from a reply to its answer."""
    pass_score: float | None = None
    """The lowest of the log's scores that counts as right, where they are not only 0 and 1."""
    round_order: list[str] = []
    """The names of the rounds from first to last, where they are not numbered."""

    def checked_window(self, now: datetime) -> Window:
        return Window(resolve_time("log: since", self.since, now), resolve_time("log: until", self.until, now))

    def baseline_window(self, now: datetime) -> Window | None:
        since = resolve_time("log: baseline_since", self.baseline_since, now)
        if since is None:
            return None
        checked = self.checked_window(now)
        baseline = Window(since, resolve_time("log: baseline_until", self.baseline_until, now) or checked.since)
        if baseline.overlaps(checked):
            raise InputError(
                f"log: the baseline ({baseline}) would share conversations with what is checked. "
                "Give it other dates, or name a baseline study under limits"
            )
        return baseline

    def find_files(self) -> list[str]:
        if not self.files:
            raise InputError("log: files: give the path of the log, or a pattern such as logs/*.jsonl")
        paths = []
        for pattern in self.files:
            path = Path(pattern).expanduser()
            matches = [str(path)] if path.exists() else glob.glob(str(path), recursive=True)  # noqa: PTH207 - absolute
            if not matches:
                raise InputError(f"log: files: there is no file at {path.absolute()}")
            paths += sorted(matches)
        return paths

    def study_name(self, window: Window, now: datetime) -> str:
        """Name a window's study. By default two different logs never share a name."""
        series = self.name or f"log-{digest(self.files, self.columns)[:6]}"
        if window.is_everything:
            return f"{series}@{format_time(now)}"
        start = format_time(window.since) if window.since else ""
        return f"{series}@{start}..{format_time(window.until or now)}"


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
    place = Workspace.at(workspace)
    # A run that starts late, or is retried, still checks the dates that it was scheduled for.
    now = (flow_run.scheduled_start_time or datetime.now(UTC)).astimezone(UTC)
    baseline_window = None if limits.baseline else log.baseline_window(now)
    if baseline_window is None and limits.is_empty:
        raise InputError("give something to check: the dates of a baseline, a baseline study or a limit")

    tasks = await TaskCounter.start()
    files = log.find_files()
    study = _import_window(log, files, log.checked_window(now), now, place)
    baseline = _import_window(log, files, baseline_window, now, place) if baseline_window else limits.baseline
    await analyze_and_report(place, tasks, headline=study)
    await tasks.finish()
    with read_results(place) as tables:
        if baseline:
            require_study(tables, baseline)
            get_run_logger().info(f"Comparing '{study}' with the baseline '{baseline}'")
        findings = check(tables, study, limits.model_copy(update={"baseline": baseline}))
    return conclude(study, findings)


def _import_window(log: WatchedLog, files: list[str], window: Window, now: datetime, workspace: Workspace) -> str:
    """Store the log's conversations in this window as a study, and return its name."""
    imported = store_log(
        files,
        workspace,
        log.study_name(window, now),
        log.columns,
        answer_pattern=log.answer_pattern,
        answer_function=log.answer_function,
        pass_score=log.pass_score,
        round_order=log.round_order,
        since=window.since,
        until=window.until,
    )
    # Deleting a study finds its flow runs by a line that starts this way.
    opening = f"Study '{imported.study}': imported {imported.n_records:,} {imported.unit}."
    get_run_logger().info("\n".join([opening, *imported.notes]))
    return imported.study
