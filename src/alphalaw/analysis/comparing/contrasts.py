"""Fill the table `contrasts`, which has every comparison that the report makes within one study.

The query `cell_pairs` chooses the pairs of cells, which differ in their model, condition or elicitation. Each cell with
many wordings is also split in two, and its halves are compared.
"""

from collections.abc import Iterator

from alphalaw.analysis.comparing.differences import DIFFERENCE_COLUMNS, contrast_alpha_and_tau, contrast_quantities
from alphalaw.analysis.comparing.quantities import load_measures
from alphalaw.analysis.data.study_data import StudyData, cell_of_row
from alphalaw.analysis.profile.wording_halves import split_by_wording
from alphalaw.analysis.table_builder import Analysis
from alphalaw.stats.multiple_testing import FALSE_CLAIM_RATE
from alphalaw.store.ledger.studies import Cell
from alphalaw.store.results.table import CELL, TableRow, define_table

TABLE = define_table(
    "contrasts",
    "One row per cell (side b), cell that it is contrasted with (side a) and quantity. A cell is contrasted "
    "with each model that sorts before it, and with its condition's reference. A baseline under logprobs is "
    "also contrasted with the one under stated. If side a is a baseline, alpha and tau are among the "
    "quantities.",
    CELL,
    factor=(
        "varchar",
        "What differs between the sides: model, condition or elicitation. It is wording if they are two halves "
        "of one cell.",
    ),
    other=("varchar", "The model, condition or elicitation of side a."),
    **DIFFERENCE_COLUMNS,
    margin=("double", "How far from 0 the whole interval must lie for the difference to be clear."),
    **{f"count_{side}": ("integer", f"For a rate, its numerator on side {side}.") for side in "ab"},
    **{f"total_{side}": ("integer", f"For a rate, its denominator on side {side}.") for side in "ab"},
    is_spread_clear=(
        "boolean",
        "Whether the difference is still clear after allowing for the other comparisons of its kind.",
    ),
)


def build_rows(study_data: StudyData) -> Iterator[TableRow]:
    """Yield a row for each quantity of each pair of cells, and of each cell's two halves."""
    for pair in study_data.select("cell_pairs"):
        yield from _pair_rows(study_data, pair)
    for cell in study_data.cells:
        yield from _wording_rows(study_data, cell)


def _pair_rows(study_data: StudyData, pair: TableRow) -> Iterator[TableRow]:
    """Yield the contrasts of one row of the query `cell_pairs`, with `is_spread_clear` by Bonferroni's rule."""
    cell = cell_of_row(pair)
    other = cell._replace(**{pair["factor"]: pair["other"]})
    a = study_data.cached(load_measures, other)
    b = study_data.cached(load_measures, cell)
    contrasts = list(contrast_quantities(a, b))
    if study_data.cells[other].role == "baseline":
        contrasts += contrast_alpha_and_tau(a.data, b.data)

    # This is the number of pairs from which one sentence of the report picks its finding.
    n_comparisons = pair["n_pairs"]
    # `is_variant` marks a condition that the user defined as `like` another, with some change. The report judges such
    # a condition, or a twin, by one quantity that is chosen beforehand. For any other condition it may pick any
    # quantity, so each quantity counts as a comparison.
    info = study_data.cells[cell]
    if pair["factor"] == "condition" and not (info.is_variant or info.is_twin):
        n_comparisons *= len(contrasts)
    level = 1 - FALSE_CLAIM_RATE / n_comparisons
    for contrast in contrasts:
        yield {
            **cell._asdict(),
            **contrast.to_row(),
            "factor": pair["factor"],
            "other": pair["other"],
            "is_spread_clear": contrast.is_clear(level),
        }


def _wording_rows(study_data: StudyData, cell: Cell) -> Iterator[TableRow]:
    """Yield the contrasts between two halves of a cell that share no wording, if it can be split so."""
    whole = study_data.cached(load_measures, cell)
    halves = split_by_wording(whole.data)
    if not halves:
        return
    first_half, second_half = halves
    a = whole.without_problems(second_half.revisions.problem.tolist())
    b = whole.without_problems(first_half.revisions.problem.tolist())
    for contrast in contrast_quantities(a, b):
        yield {**cell._asdict(), **contrast.to_row(), "factor": "wording", "n": whole.data.n_problems}


ANALYSIS = Analysis(TABLE, build_rows)
