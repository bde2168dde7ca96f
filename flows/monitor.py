"""The monitor flow, which measures a study with fresh replies and checks it against an earlier run.

The functions that it calls are in the package `alphalaw.monitoring`.
"""

from prefect import flow, get_run_logger

from alphalaw.analysis.comparing.check import Limits, check
from alphalaw.flows.study import DEFAULT_STUDY, run_study
from alphalaw.monitoring.baselines import find_baseline
from alphalaw.monitoring.conclusion import conclude
from alphalaw.monitoring.preconditions import check_named_baseline, check_no_dataset_is_a_log, select_watched_cells
from alphalaw.orchestration.deployed import deployable
from alphalaw.runner.resolved_study import ResolvedStudy
from alphalaw.store.ledger.database import Database
from alphalaw.store.ledger.studies import PlannedProblems
from alphalaw.store.results.editions import read_results
from alphalaw.study.settings import Study
from alphalaw.workspace import Workspace

DEFAULT_LIMITS = Limits()


@flow(name="monitor", validate_parameters=False)
@deployable
async def monitor_flow(
    study: Study = DEFAULT_STUDY, limits: Limits = DEFAULT_LIMITS, workspace: str | None = None
) -> str:
    """Measure afresh, and fail if the model has become worse or is outside its limits. Give it a schedule.

    A run that is too small to tell ends in the state Inconclusive, and says how many problems it needs.

    Args:
        study: What to measure. Each run is kept as its own dated study.
        limits: What must hold. With no baseline named, it is the first finished run of this study on these problems.
        workspace: The folder for the ledger, results and report; by default the one being served.
    """
    folder = Workspace.at(workspace)
    # The cells that the limits apply to. The callback fills them in, once `run_study` has resolved the study.
    watched_cells: PlannedProblems = {}

    def check_can_be_compared(resolved: ResolvedStudy, ledger: Database) -> None:
        watched_cells.update(select_watched_cells(resolved, limits))
        check_named_baseline(folder, ledger, watched_cells, limits)

    check_no_dataset_is_a_log(study)
    fresh_study = study.model_copy(update={"afresh": True})
    name = await run_study(fresh_study, folder, before_first_call=check_can_be_compared)

    with Database.open(folder) as ledger, read_results(folder) as tables:
        baseline = limits.baseline or find_baseline(ledger, tables, name, watched_cells, limits)
        findings = check(tables, name, limits.model_copy(update={"baseline": baseline}))
    if baseline:
        get_run_logger().info(f"Compared '{name}' with the baseline '{baseline}'.")
    else:
        get_run_logger().info(f"No earlier run can be compared with '{name}', so only its own limits were checked.")
    return conclude(name, findings)
