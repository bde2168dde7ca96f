"""The trials that a study still has to run, by shard and by problem."""

from alphalaw.digest import fraction
from alphalaw.store.ledger.database import Database
from alphalaw.store.ledger.studies import Cell, PlannedProblems, planned_problems


def shard_problems(database: Database, sizes: dict[Cell, int], shard: int, shards: int) -> PlannedProblems:
    """One shard's part of the first problems of each cell. All trials of a problem fall to the same shard."""
    planned = {cell: planned_problems(database, cell)[:size] for cell, size in sizes.items()}
    return {cell: [id for id in ids if int(fraction(id) * shards) == shard] for cell, ids in planned.items()}


def by_problem(planned: PlannedProblems, model: str) -> dict[tuple[str, str], list[Cell]]:
    """One model's cells for each (dataset, problem)."""
    cells: dict[tuple[str, str], list[Cell]] = {}
    for cell, ids in planned.items():
        for id in ids if cell.model == model else ():
            cells.setdefault((cell.dataset, id), []).append(cell)
    return cells
