"""Which study the monitor compares a run with, and whether it can."""

from collections import defaultdict

from duckdb import DuckDBPyConnection

from alphalaw.analysis.comparing.check import Limits, check
from alphalaw.errors import InputError, describe_unknown
from alphalaw.sql import query
from alphalaw.stats.estimate import MIN_BOUNDED
from alphalaw.store.ledger import progress
from alphalaw.store.ledger.database import Database
from alphalaw.store.ledger.studies import PlannedProblems
from alphalaw.store.results.conditions import condition_factors, default_cells
from alphalaw.study.locked_settings import LockedSettings

ProblemIds = dict[tuple[str, str], set[str]]
"""By model and condition."""
MIN_PROBLEMS = 40
"""Even a model that repeats every answer needs about 35 problems to pass a check, and a few may be unusable."""


def watched(planned: PlannedProblems, locked: LockedSettings, limits: Limits) -> PlannedProblems:
    """The cells that the limits apply to. Refuses limits that could only fail."""
    cells = list(planned)
    for kind, name in limits.selection.items():
        names = dict.fromkeys(getattr(cell, kind) for cell in cells)
        if name not in names:
            raise InputError(f"limits: {describe_unknown(kind, name, names)}")
        cells = [cell for cell in cells if getattr(cell, kind) == name]
    found = condition_factors({cell.condition for cell in planned}, locked)
    cells = default_cells({cell: found[cell.condition].role for cell in cells})
    for cell in cells:
        if (n := len(planned[cell])) < MIN_PROBLEMS:
            raise InputError(
                f"the monitor needs at least {MIN_PROBLEMS} problems to compare runs, and {cell.dataset} gives {n}. "
                "To try a study on a few problems, use the flow 'study'"
            )
    return {cell: planned[cell] for cell in cells}


def require_usable(ledger: Database, baseline: str, cells: PlannedProblems) -> None:
    names = [status.study for status in progress.study_statuses(ledger)]
    if baseline not in names:
        why = (
            describe_unknown("study", baseline, names)
            if names
            else f"there is no study '{baseline}', nor any other yet"
        )
        raise InputError(f"limits: baseline: {why}")
    too_few_usable = _shortfall(_problems(ledger, baseline, usable_only=True), cells)
    too_few_asked = _shortfall(_problems(ledger, baseline, usable_only=False), cells, MIN_PROBLEMS)
    if shortfall := too_few_asked or too_few_usable:
        raise InputError(f"limits: baseline: study '{baseline}' {shortfall}")


def from_series(
    ledger: Database, tables: DuckDBPyConnection, study: str, cells: PlannedProblems, limits: Limits
) -> str | None:
    """Of the finished runs before this one that can be compared, the earliest that shares the most with it."""

    def shared(name: str) -> int:
        asked = _problems(ledger, name, usable_only=False)
        return sum(len(asked[cell.model, cell.condition].intersection(ids)) for cell, ids in cells.items())

    names: list[str] = [name for (name,) in tables.execute(query("earlier_runs"), {"study": study}).fetchall()]
    for name in sorted(names, key=shared, reverse=True):
        if not _shortfall(_problems(ledger, name, usable_only=True), cells) and not lacks_alpha(tables, name, limits):
            return name
    return None


def lacks_alpha(tables: DuckDBPyConnection, study: str, limits: Limits) -> str | None:
    """Why a study has no α to compare with, as when it was excluded for its fallbacks."""
    findings = check(tables, study, Limits.model_validate(limits.selection))
    return next((each.text for each in findings if each.quantity == "alpha" and not each.holds), None)


def _problems(ledger: Database, study: str, *, usable_only: bool) -> ProblemIds:
    found = defaultdict(set)
    for problem in progress.finished_problems(ledger, study):
        if problem.is_usable or not usable_only:
            found[problem.model, problem.condition].add(problem.problem_id)
    return found


def _shortfall(theirs: ProblemIds, cells: PlannedProblems, least: int = MIN_BOUNDED) -> str | None:
    """Say which cell shares fewer than `least` of its problems with the baseline, if any does."""
    for cell, ids in cells.items():
        models = {model for model, condition in theirs if condition == cell.condition}
        # As in `check`, a baseline's only model is the one that a new model replaces.
        model = min(models) if len(models) == 1 else cell.model
        if (n := len(theirs.get((model, cell.condition), set()).intersection(ids))) < least:
            return (
                f"has usable {cell.condition} revisions for {n} of the problems of {cell.model} on {cell.dataset}; "
                f"a comparison needs {least}"
            )
    return None
