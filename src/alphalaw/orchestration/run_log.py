"""What a flow run's log says in Prefect's UI. The terminal has its own progress bar and summary."""

import asyncio
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from urllib.parse import urlencode

from prefect import get_run_logger
from prefect.settings import get_current_settings

from alphalaw.errors import StorageError
from alphalaw.runner.resolved_study import ResolvedStudy
from alphalaw.server.session import served_api
from alphalaw.store.ledger import progress
from alphalaw.store.ledger.database import Database
from alphalaw.workspace import Workspace

FIRST_AFTER_S, SLOWEST_S = 15, 300


def log_start(resolved: ResolvedStudy) -> None:
    study = resolved.study
    budget = "no budget" if study.budget is None else f"a budget of ${study.budget:g}"
    what = f"{', '.join(study.measured_models())} on {', '.join(resolved.datasets)}"
    get_run_logger().info(f"Study '{resolved.name}': {what}, with {budget}")


@contextmanager
def logging_progress(ledger: Database, study: str) -> Iterator[None]:
    """Log how far the study is: often at first, then less often, and when the block ends."""

    def log_progress() -> None:
        # The run itself reports a ledger that cannot be read.
        with suppress(StorageError), ledger.without_waiting():
            (status,) = (each for each in progress.study_statuses(ledger) if each.study == study)
            get_run_logger().info(_described(status))

    async def keep_logging() -> None:
        wait = FIRST_AFTER_S
        while True:
            await asyncio.sleep(wait)
            log_progress()
            wait = min(2 * wait, SLOWEST_S)

    logger = asyncio.create_task(keep_logging())
    try:
        yield
    finally:
        logger.cancel()
        log_progress()


def _described(status: progress.StudyStatus) -> str:
    counts = {"fallbacks": status.fallback, "skipped": status.skipped, "failed": status.failed}
    others = ", ".join(f"{kind}: {count:,}" for kind, count in counts.items() if count)
    done = f"{status.done + status.skipped:,} of {status.planned:,} trials done" + f" ({others})" * bool(others)
    if status.calls and status.unpriced_calls == status.calls:
        return f"{done}. {status.calls:,} calls, with no known price"
    unpriced = f", not counting {status.unpriced_calls:,} with no known price" * bool(status.unpriced_calls)
    return f"{done}. {status.calls:,} calls have cost ${status.spent_usd:,.4f}{unpriced}"


def log_results(workspace: Workspace, study: str | None) -> None:
    """The link opens this study, also once later ones have been run."""
    log = get_run_logger()
    api = served_api(workspace)
    # Only this workspace's own `serve` has the report to show.
    if api and api == get_current_settings().api.url:
        place = "#answer?" + urlencode({"study": study}) if study else ""
        log.info(f"Report: {api.removesuffix('/api')}/{workspace.report.name}{place}")
    else:
        log.info(f"Report: {workspace.report}")
    log.info(f"Tables: {workspace.results}")
