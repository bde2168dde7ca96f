"""`contrasts`: each cell against another model, condition or elicitation, and its wordings against each other."""

from collections.abc import Iterator

import numpy as np

from alphalaw.analysis.comparing.quantities import (
    DIFFERENCE_COLUMNS,
    QUANTITIES,
    Measured,
    alpha_differences,
    differences,
)
from alphalaw.analysis.data.cell_data import CellData
from alphalaw.analysis.data.study_data import StudyData
from alphalaw.analysis.table_builder import Analysis
from alphalaw.stats.influence import MIN_WORDINGS
from alphalaw.stats.multiple_testing import FALSE_CLAIM_RATE
from alphalaw.store.ledger.studies import Cell
from alphalaw.store.results.table import CELL, TableRow, define_table

MIN_FOR_HALVES = 100
TABLE = define_table(
    "contrasts",
    "One row per cell (b), cell that it is contrasted with (a) and quantity. A cell is contrasted with each earlier "
    "model, with its condition's reference and, for a baseline under logprobs, with stated. Against a baseline, alpha "
    "and tau are among the quantities.",
    CELL,
    factor=("varchar", "What differs: model, condition, elicitation, or wording for two halves of the cell's own."),
    other=("varchar", "Side a's model, condition or elicitation."),
    **DIFFERENCE_COLUMNS,
    margin=("double", "How far from 0 the whole interval must lie for is_clear."),
    **{f"count_{side}": ("integer", f"For a rate: how many times on side {side}.") for side in "ab"},
    **{f"total_{side}": ("integer", f"Out of how many on side {side}.") for side in "ab"},
    is_spread_clear=("boolean", "Whether it stays clear when the other comparisons of its kind are allowed for."),
)


def rows(study_data: StudyData) -> Iterator[TableRow]:
    for pair in study_data.select("cell_pairs"):
        cell = Cell(*(pair[name] for name in Cell._fields))
        other = cell._replace(**{pair["factor"]: pair["other"]})
        a, b = study_data.once(Measured.of, other), study_data.once(Measured.of, cell)
        found = list(differences(a, b))
        if study_data.cells[other]["role"] == "baseline":
            found += alpha_differences(a.data.stated, b.data.stated)
        n_comparisons = pair.pop("n_pairs")
        # A variant and a twin are judged by one quantity that is chosen beforehand, and other conditions by any.
        factors = study_data.cells[cell]
        if pair["factor"] == "condition" and not (factors["is_variant"] or factors["is_twin"]):
            n_comparisons *= len(found)
        for contrast in found:
            yield pair | contrast.row() | {"is_spread_clear": contrast.is_clear(1 - FALSE_CLAIM_RATE / n_comparisons)}
    for cell in study_data.cells:
        whole = study_data.once(Measured.of, cell)
        if parts := halves(whole.data):
            b, a = (whole.without(part.revisions.problem.tolist()) for part in parts)
            about = {"factor": "wording", "n": whole.data.n_problems}
            yield from (cell._asdict() | each.row() | about for each in differences(a, b))


def halves(data: CellData) -> tuple[CellData, CellData] | None:
    """Split by a fixed shuffle, since neighbouring wordings may be alike."""
    wordings = np.unique(data.facts["wording"])
    if len(wordings) < 2 * MIN_WORDINGS or len(data) < MIN_FOR_HALVES or not QUANTITIES["prior"].of(data).influence:
        return None
    is_first = np.isin(data.facts["wording"], np.random.default_rng(0).permutation(wordings)[::2])
    return data.take(is_first), data.take(~is_first)


ANALYSIS = Analysis(TABLE, rows)
