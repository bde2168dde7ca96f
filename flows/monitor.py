"""The monitor flow."""

from pathlib import Path

from prefect import flow, get_run_logger

from alphalaw.analysis.comparing.check import Limits, check
from alphalaw.datasets.hub import DATASET_NAMES
from alphalaw.errors import InputError
from alphalaw.flows.study import DEFAULT_STUDY, run_study
from alphalaw.logs.recognition import is_log
from alphalaw.monitoring import baselines
from alphalaw.monitoring.conclusion import conclude
from alphalaw.orchestration.deployed import deployable
from alphalaw.runner.resolved_study import ResolvedStudy
from alphalaw.store.ledger.database import Database
from alphalaw.store.ledger.studies import PlannedProblems
from alphalaw.store.results.editions import read_results
from alphalaw.store.results.query import study_names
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
    place, log = Workspace.at(workspace), get_run_logger()
    cells: PlannedProblems = {}

    def refuse_what_cannot_be_compared(resolved: ResolvedStudy, ledger: Database) -> None:
        cells.update(baselines.watched(resolved.planned(), resolved.locked_settings, limits))
        if limits.baseline:
            baselines.require_usable(ledger, limits.baseline, cells)
            _require_alpha(place, limits.baseline, limits)

    _refuse_logs(study)
    afresh = study.model_copy(update={"afresh": True})
    name = await run_study(afresh, place, before_buying=refuse_what_cannot_be_compared)
    with Database.open(place) as ledger, read_results(place) as tables:
        baseline = limits.baseline or baselines.from_series(ledger, tables, name, cells, limits)
        findings = check(tables, name, limits.model_copy(update={"baseline": baseline}))
    if baseline:
        log.info(f"Compared '{name}' with the baseline '{baseline}'")
    else:
        log.info(f"No earlier run can be compared with '{name}', so only its own limits were checked")
    return conclude(name, findings)


def _refuse_logs(study: Study) -> None:
    """A log may have questions and answers, and so pass for a file of problems. Naming its columns says it is one."""
    for part in study.parts():
        paths = [
            Path(source).expanduser()
            for source in part.datasets
            if isinstance(source, str) and source not in DATASET_NAMES
        ]
        for path in paths:
            if not part.columns and is_log(path):
                raise InputError(
                    f"{path} is a log, and the monitor would pay a model to answer its questions. To check the log "
                    "itself, use the flow 'monitor-log'. To ask its questions, name the question's column under columns"
                )


def _require_alpha(workspace: Workspace, baseline: str, limits: Limits) -> None:
    """On a shared ledger, this machine may have no tables of the baseline yet."""
    if workspace.results.exists():
        with read_results(workspace) as tables:
            if baseline in study_names(tables) and (why := baselines.lacks_alpha(tables, baseline, limits)):
                raise InputError(f"limits: baseline: study '{baseline}' cannot be compared with: {why}")
