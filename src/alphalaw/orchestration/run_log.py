"""What a flow run's log shows in Prefect's UI: the study, its progress, and where its results are.

The terminal does not get these lines, since it has its own progress bar and summary.
"""

import asyncio
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from urllib.parse import urlencode

from prefect import get_run_logger
from prefect.settings import get_current_settings

from alphalaw.errors import StorageError
from alphalaw.runner.resolved_study import ResolvedStudy
from alphalaw.server.address import find_served_api
from alphalaw.store.ledger import progress
from alphalaw.store.ledger.database import Database
from alphalaw.workspace import Workspace

FIRST_INTERVAL_S = 15
LONGEST_INTERVAL_S = 300


def log_start(resolved: ResolvedStudy) -> None:
    """Log the study's name, models, datasets and budget."""
    study = resolved.study
    models = ", ".join(study.measured_models())
    datasets = ", ".join(resolved.datasets)
    budget = "no budget" if study.budget is None else f"a budget of ${study.budget:g}"
    # Deleting a study finds its flow runs by a line that starts this way.
    get_run_logger().info(f"Study '{resolved.name}': measuring {models} on {datasets}, with {budget}.")


@contextmanager
def logging_progress(ledger: Database, study: str) -> Iterator[None]:
    """Log how far the study is while the block runs: often at first, then less often, and once more at the end."""
    logging_task = asyncio.create_task(_keep_logging_progress(ledger, study))
    try:
        yield
    finally:
        logging_task.cancel()
        _log_progress(ledger, study)


def log_results(workspace: Workspace, study: str | None) -> None:
    """Log where the report and the tables are. A link to the report opens this study, even after later runs."""
    log = get_run_logger()
    served_api = find_served_api(workspace)
    # The report has a URL only if this flow runs on the server that `alphalaw serve` started for this workspace.
    if served_api and served_api == get_current_settings().api.url:
        fragment = "#answer?" + urlencode({"study": study}) if study else ""
        log.info(f"Report: {served_api.removesuffix('/api')}/{workspace.report.name}{fragment}")
    else:
        log.info(f"Report: {workspace.report}")
    log.info(f"Tables: {workspace.results}")


async def _keep_logging_progress(ledger: Database, study: str) -> None:
    interval_s = FIRST_INTERVAL_S
    while True:
        await asyncio.sleep(interval_s)
        _log_progress(ledger, study)
        interval_s = min(2 * interval_s, LONGEST_INTERVAL_S)


def _log_progress(ledger: Database, study: str) -> None:
    # The run itself reports a ledger that cannot be read.
    with suppress(StorageError), ledger.without_waiting():
        for status in progress.study_statuses(ledger):
            if status.study == study:
                get_run_logger().info(f"{_describe_trials(status)}. {_describe_calls(status)}.")


def _describe_trials(status: progress.StudyStatus) -> str:
    text = f"{status.done + status.skipped:,} of {status.planned:,} trials done"
    counts = {"fallbacks": status.fallback, "skipped": status.skipped, "failed": status.failed}
    details = [f"{kind}: {count:,}" for kind, count in counts.items() if count]
    return f"{text} ({', '.join(details)})" if details else text


def _describe_calls(status: progress.StudyStatus) -> str:
    if status.calls and status.unpriced_calls == status.calls:
        return f"{status.calls:,} calls were made, at an unknown price"
    text = f"{status.calls:,} calls have cost ${status.spent_usd:,.4f}"
    if status.unpriced_calls:
        text += f", not counting {status.unpriced_calls:,} with no known price"
    return text
