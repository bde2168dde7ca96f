"""Dividing a study's trials among its shards, and grouping them by model and problem for `fan_out`."""

from typing import NamedTuple

from alphalaw.digest import seeded_fraction
from alphalaw.runner.study_setup import StudySetup
from alphalaw.store.ledger.database import Database
from alphalaw.store.ledger.studies import Cell, PlannedProblems, planned_problems


class ProblemKey(NamedTuple):
    """Identifies a problem within a study."""

    dataset: str
    """The dataset's name."""
    problem_id: str
    """The problem's id in that dataset."""


CellsByProblem = dict[ProblemKey, list[Cell]]
"""For one model, the cells in which each problem still has to be run."""


def shard_problems(ledger: Database, sizes: dict[Cell, int], shard: int, n_shards: int) -> PlannedProblems:
    """Return, for each cell, the ids of the problems that one shard runs. Shards are numbered from 0.

    Only the first `sizes[cell]` problems of a cell are shared out. A hash of a problem's id picks its shard, so all
    trials of a problem fall to the same one.
    """
    part = {}
    for cell, size in sizes.items():
        problem_ids = planned_problems(ledger, cell)[:size]
        part[cell] = [problem_id for problem_id in problem_ids if int(seeded_fraction(problem_id) * n_shards) == shard]
    return part


def group_by_model(setup: StudySetup, planned: PlannedProblems) -> dict[str, CellsByProblem]:
    """Return what each model is to run. A team's conversations are run once, under its first model."""
    by_model: dict[str, CellsByProblem] = {}
    for cell, problem_ids in planned.items():
        leading_cell = setup.team_cells(cell)[0]
        for problem_id in problem_ids:
            problems = by_model.setdefault(leading_cell.model, {})
            cells = problems.setdefault(ProblemKey(cell.dataset, problem_id), [])
            if leading_cell not in cells:
                cells.append(leading_cell)
    return by_model
