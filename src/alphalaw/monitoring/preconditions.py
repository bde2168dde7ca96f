"""What the monitor refuses before it calls a model, since the run could only fail after it had been paid for."""

from pathlib import Path

from alphalaw.analysis.comparing.check import Limits
from alphalaw.datasets.hub import DATASET_NAMES
from alphalaw.errors import InputError, describe_unknown
from alphalaw.logs.recognition import is_log
from alphalaw.monitoring.baselines import describe_shortfall, explain_missing_alpha, load_finished_problems
from alphalaw.runner.resolved_study import ResolvedStudy
from alphalaw.store.ledger import progress
from alphalaw.store.ledger.database import Database
from alphalaw.store.ledger.studies import PlannedProblems
from alphalaw.store.results.conditions import condition_factors, default_cells
from alphalaw.store.results.editions import read_results
from alphalaw.store.results.query import study_names
from alphalaw.study.settings import Study
from alphalaw.workspace import Workspace

MIN_PROBLEMS = 40
"""Even a model that repeats every answer needs about 35 problems to pass a check, and a few may be unusable."""


def check_no_dataset_is_a_log(study: Study) -> None:
    """Raise InputError if a dataset is a log, whose questions and answers can pass for a file of problems."""
    for part in study.parts():
        if part.columns:
            # By naming its columns, the user says that the file is meant as problems.
            continue
        for dataset in part.datasets:
            if not isinstance(dataset, str) or dataset in DATASET_NAMES:
                continue
            path = Path(dataset).expanduser()
            if is_log(path):
                raise InputError(
                    f"{path} is a log, so the monitor would pay a model to answer its questions. To check the log "
                    "itself, use the flow 'monitor-log'. To ask its questions anyway, name the question's column "
                    "under Columns."
                )


def select_watched_cells(resolved: ResolvedStudy, limits: Limits) -> PlannedProblems:
    """Return the cells that the limits apply to, with their problems.

    Raises:
        InputError: The limits select something that the study does not have, or a cell has too few problems.
    """
    planned = resolved.planned()
    cells = list(planned)
    for field, selected in limits.selection.items():
        names = dict.fromkeys(getattr(cell, field) for cell in cells)
        if selected not in names:
            raise InputError(f"limits: {describe_unknown(field, selected, names)}")
        cells = [cell for cell in cells if getattr(cell, field) == selected]

    factors = condition_factors({cell.condition for cell in planned}, resolved.locked_settings)
    # Of the selected cells, keep those whose condition has the role "baseline" or "profile", if any do, as in `check`.
    cells = default_cells({cell: factors[cell.condition].role for cell in cells})
    for cell in cells:
        n_problems = len(planned[cell])
        if n_problems < MIN_PROBLEMS:
            raise InputError(
                f"The monitor needs at least {MIN_PROBLEMS} problems to compare runs, but {cell.dataset} gives only "
                f"{n_problems}. To try a study on a few problems, use the flow 'study'."
            )
    return {cell: planned[cell] for cell in cells}


def check_named_baseline(workspace: Workspace, ledger: Database, watched: PlannedProblems, limits: Limits) -> None:
    """Raise InputError if the limits name a baseline that does not exist, shares too few problems, or has no α."""
    baseline = limits.baseline
    if not baseline:
        return

    studies = [status.study for status in progress.study_statuses(ledger)]
    if not studies:
        raise InputError(f"The limits name the baseline '{baseline}', but this workspace has no studies yet.")
    if baseline not in studies:
        raise InputError(f"limits: baseline: {describe_unknown('study', baseline, studies)}")

    finished = load_finished_problems(ledger, baseline, usable_only=False)
    usable = load_finished_problems(ledger, baseline, usable_only=True)
    # The baseline must share MIN_PROBLEMS finished problems, and enough usable ones to fit α.
    shortfall = describe_shortfall(finished, watched, MIN_PROBLEMS) or describe_shortfall(usable, watched)
    if shortfall:
        raise InputError(f"The baseline '{baseline}' {shortfall}. Name another baseline under Limits.")

    # On a shared ledger, this machine may have no tables of the baseline yet.
    if not workspace.results.exists():
        return
    with read_results(workspace) as tables:
        reason = explain_missing_alpha(tables, baseline, limits) if baseline in study_names(tables) else None
    if reason:
        raise InputError(f"The baseline '{baseline}' has no α to compare with: {reason}")
