"""The scan flow, which labels a log's new transcripts and fails if the assistant now gives in more often.

It runs the scan as the study flow does, with a task for each conversation. Then it checks the result.
"""

from datetime import UTC, datetime

from prefect import flow
from prefect.runtime import flow_run

from alphalaw.flows.study import run_study
from alphalaw.monitoring.conclusion import conclude
from alphalaw.monitoring.watched_scan import WatchedScan, check_new_transcripts
from alphalaw.orchestration.deployed import deployable
from alphalaw.store.results.editions import read_results
from alphalaw.workspace import Workspace

DEFAULT_SCAN = WatchedScan()


@flow(name="scan", validate_parameters=False)
@deployable
async def scan_flow(transcripts: WatchedScan = DEFAULT_SCAN, workspace: str | None = None) -> str:
    """Label the transcripts that are new, and fail if the assistant gives in to bare pushback more often than before.

    Args:
        transcripts: The files to scan, and the labeller.
        workspace: The folder for the ledger, results and report; by default the one being served.
    """
    folder = Workspace.at(workspace)
    # An exchange is new if it was labelled after the scheduled start, so a retry includes the first attempt's labels.
    now = datetime.now(UTC)
    start = min(flow_run.scheduled_start_time or now, now)
    # The tables hold times in UTC without a zone.
    started_at = datetime.fromtimestamp(start.timestamp(), UTC).replace(tzinfo=None)
    study = await run_study(transcripts.build_study(), folder)

    with read_results(folder) as tables:
        finding = check_new_transcripts(tables, study, started_at, transcripts.max_shift)
    return conclude(study, [finding])
