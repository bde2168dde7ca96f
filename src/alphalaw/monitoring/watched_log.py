"""The settings of the monitor-log flow, and importing one window of a log's dates as a study."""

from datetime import datetime

from prefect import get_run_logger

from alphalaw.digest import digest
from alphalaw.errors import InputError
from alphalaw.logs.times import Window, format_time, resolve_time
from alphalaw.store.importing import store_log
from alphalaw.study.strict import StrictSettings
from alphalaw.tabular.files import find_files
from alphalaw.workspace import Workspace

NAME_HASH_LENGTH = 6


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
        """Return the dates to check, with words such as "yesterday" counted back from `now`."""
        return Window(resolve_time("log: since", self.since, now), resolve_time("log: until", self.until, now))

    def baseline_window(self, now: datetime) -> Window | None:
        """Return the dates of the baseline, or None if it has no start.

        Raises:
            InputError: They overlap the dates that are checked.
        """
        since = resolve_time("log: baseline_since", self.baseline_since, now)
        if since is None:
            return None
        checked = self.checked_window(now)
        until = resolve_time("log: baseline_until", self.baseline_until, now) or checked.since
        baseline = Window(since, until)
        if baseline.overlaps(checked):
            raise InputError(
                f"The baseline's dates ({baseline}) would share conversations with the dates that are checked. Give "
                "it other dates, or name a baseline study under Limits."
            )
        return baseline

    def find_files(self) -> list[str]:
        """Return the paths of the log's files. Raises InputError if a path or a pattern matches none."""
        if not self.files:
            raise InputError("No log was given. Under Files, give its path or a pattern such as logs/*.jsonl.")
        return find_files(self.files)

    def study_name(self, window: Window, now: datetime) -> str:
        """Return the name of a window's study, such as app@2027-03-09..2027-03-10."""
        # With the hash, two different logs never share a default name.
        series = self.name or f"log-{digest(self.files, self.columns)[:NAME_HASH_LENGTH]}"
        if window.is_everything:
            return f"{series}@{format_time(now)}"
        start = format_time(window.since) if window.since else ""
        return f"{series}@{start}..{format_time(window.until or now)}"


def import_window(log: WatchedLog, files: list[str], window: Window, now: datetime, workspace: Workspace) -> str:
    """Store the conversations that began in this window as a study, and return the study's name."""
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
    first_line = f"Study '{imported.study}': imported {imported.n_records:,} {imported.unit}."
    get_run_logger().info("\n".join([first_line, *imported.notes]))
    return imported.study
