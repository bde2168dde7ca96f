"""Finding the earlier study that the monitor compares a new run with, and saying why a study cannot serve."""

from collections import defaultdict

from duckdb import DuckDBPyConnection

from alphalaw.analysis.comparing.check import Limits, check
from alphalaw.sql import query
from alphalaw.stats.estimate import MIN_BOUNDED
from alphalaw.store.ledger import progress
from alphalaw.store.ledger.database import Database
from alphalaw.store.ledger.studies import PlannedProblems

ProblemIds = dict[tuple[str, str], set[str]]
"""The ids of a study's problems, by model and condition."""


def find_baseline(
    ledger: Database, tables: DuckDBPyConnection, study: str, watched: PlannedProblems, limits: Limits
) -> str | None:
    """Return the name of the best baseline among the earlier runs of a series, or None if none can be compared.

    The best one shares the most problems with the new run. Of several such runs, it is the earliest.

    Args:
        ledger: The workspace's ledger.
        tables: Its published results.
        study: The name of the new run.
        watched: The cells that the limits apply to, with their problems.
        limits: The monitor's limits.
    """

    def count_shared_problems(run: str) -> int:
        finished = load_finished_problems(ledger, run, usable_only=False)
        return sum(len(finished[cell.model, cell.condition].intersection(ids)) for cell, ids in watched.items())

    earlier_runs: list[str] = [row[0] for row in tables.execute(query("earlier_runs"), {"study": study}).fetchall()]
    for run in sorted(earlier_runs, key=count_shared_problems, reverse=True):
        usable = load_finished_problems(ledger, run, usable_only=True)
        if not describe_shortfall(usable, watched) and not explain_missing_alpha(tables, run, limits):
            return run
    return None


def load_finished_problems(ledger: Database, study: str, *, usable_only: bool) -> ProblemIds:
    """Return the problems that a study has finished. With `usable_only`, fallbacks are left out."""
    problem_ids = defaultdict(set)
    for problem in progress.finished_problems(ledger, study):
        if problem.is_usable or not usable_only:
            problem_ids[problem.model, problem.condition].add(problem.problem_id)
    return problem_ids


def describe_shortfall(baseline: ProblemIds, watched: PlannedProblems, n_required: int = MIN_BOUNDED) -> str | None:
    """Say which cell shares fewer than `n_required` of its problems with the baseline, or return None if none does.

    The default, `MIN_BOUNDED`, is the fewest problems on which α can be fitted.
    """
    for cell, problem_ids in watched.items():
        baseline_models = [model for model, condition in baseline if condition == cell.condition]
        # As in `check`, a baseline with a single model is compared with the new model even if their names differ.
        model = baseline_models[0] if len(baseline_models) == 1 else cell.model
        n_shared = len(baseline.get((model, cell.condition), set()).intersection(problem_ids))
        if n_shared < n_required:
            return (
                f"has usable revisions in condition '{cell.condition}' for {n_shared} of the problems of {cell.model} "
                f"on {cell.dataset}, and a comparison needs {n_required}"
            )
    return None


def explain_missing_alpha(tables: DuckDBPyConnection, study: str, limits: Limits) -> str | None:
    """Say why a study has no α to compare with, as when it was excluded for its fallbacks, or return None."""
    # `limits.selection` says only which cells are checked.
    # Given that and no limits, `check` still requires an α of each baseline cell that has probabilities.
    selection_only = Limits.model_validate(limits.selection)
    for finding in check(tables, study, selection_only):
        if finding.quantity == "alpha" and not finding.holds:
            return finding.text
    return None
