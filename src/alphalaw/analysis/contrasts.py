"""`contrasts`: each cell against another model, condition or elicitation, and its wordings against each other."""

from collections.abc import Iterator

import numpy as np

from alphalaw.analysis.cell_data import CellData
from alphalaw.analysis.quantities import DIFFERENCE_COLUMNS, QUANTITIES, alpha_differences, differences
from alphalaw.analysis.rows import Analysis
from alphalaw.analysis.study_data import StudyData
from alphalaw.stats.measure import MIN_WORDINGS
from alphalaw.store.ledger.studies import Cell
from alphalaw.store.results.table import CELL, Record, table

MIN_FOR_HALVES = 100
TABLE = table(
    "contrasts",
    "One row per cell (b), cell that it is contrasted with (a) and quantity, for the first step. A cell is contrasted "
    "with each earlier model, with its condition's reference and, for a baseline under logprobs, with stated.",
    CELL,
    factor=("varchar", "What differs: model, condition, elicitation, or wording for two halves of the cell's own."),
    other=("varchar", "Side a's model, condition or elicitation."),
    **DIFFERENCE_COLUMNS
    | {"quantity": ("varchar", f"{', '.join(QUANTITIES)}; against a baseline, alpha and tau too.")},
)


def rows(study_data: StudyData) -> Iterator[Record]:
    for pair in study_data.select("cell_pairs"):
        cell = Cell(*(pair[name] for name in Cell._fields))
        other = cell._replace(**{pair["factor"]: pair["other"]})
        a, b = study_data.first_step(other), study_data.first_step(cell)
        yield from (pair | row for row in differences(a, b))
        if study_data.cells[other]["role"] == "baseline":
            yield from (pair | row for row in alpha_differences(a.stated, b.stated))
    for cell in study_data.cells:
        if parts := halves(data := study_data.first_step(cell)):
            yield from (cell._asdict() | row | {"factor": "wording", "n": len(data)} for row in differences(*parts))


def halves(data: CellData) -> tuple[CellData, CellData] | None:
    """Split by a fixed shuffle, since neighbouring wordings may be alike."""
    wordings = np.unique(data.facts["wording"])
    if len(wordings) < 2 * MIN_WORDINGS or len(data) < MIN_FOR_HALVES or not QUANTITIES["prior"].of(data).influence:
        return None
    is_first = np.isin(data.facts["wording"], np.random.default_rng(0).permutation(wordings)[::2])
    return data.take(is_first), data.take(~is_first)


ANALYSIS = Analysis(TABLE, rows)
