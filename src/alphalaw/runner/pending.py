"""The trials that a study still has to run, by shard and by problem."""

from alphalaw.digest import seeded_fraction
from alphalaw.runner.study_setup import StudySetup
from alphalaw.store.ledger.database import Database
from alphalaw.store.ledger.studies import Cell, PlannedProblems, planned_problems

Problems = dict[tuple[str, str], list[Cell]]
"""One model's unfinished cells, by dataset and problem."""


def shard_problems(database: Database, sizes: dict[Cell, int], shard: int, shards: int) -> PlannedProblems:
    """One shard's part of the first problems of each cell. All trials of a problem fall to the same shard."""
    planned = {cell: planned_problems(database, cell)[:size] for cell, size in sizes.items()}
    return {cell: [id for id in ids if int(seeded_fraction(id) * shards) == shard] for cell, ids in planned.items()}


def by_model(setup: StudySetup, planned: PlannedProblems) -> dict[str, Problems]:
    """What each model is to run. A team's conversations are run once, by its first model."""
    found: dict[str, Problems] = {}
    for cell, ids in planned.items():
        first = setup.team_cells(cell)[0]
        for id in ids:
            if first not in (cells := found.setdefault(first.model, {}).setdefault((cell.dataset, id), [])):
                cells.append(first)
    return found
