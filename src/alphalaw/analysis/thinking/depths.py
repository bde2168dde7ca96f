"""Fill the table `thinking_depths`: does thinking make a model harder to correct, and harder to mislead?

Under `thinking_share`, each problem is assigned at random how much of its reasoning the model does before the feedback.
So the problems of each share form a small study of their own, to which the usual estimators apply.
"""

from collections.abc import Iterator

import numpy as np

from alphalaw.analysis.columns import declare_measure, measure_columns, reason_columns
from alphalaw.analysis.data.cell_data import CellData
from alphalaw.analysis.data.study_data import StudyData, cell_of_row
from alphalaw.analysis.margins import ALPHA_MARGIN, RATE_MARGIN
from alphalaw.analysis.profile.following import Following
from alphalaw.analysis.profile.quantities import QUANTITIES
from alphalaw.analysis.profile.terms import BAYES_TERMS
from alphalaw.analysis.table_builder import Analysis
from alphalaw.stats.combining import difference
from alphalaw.stats.measure import Measure
from alphalaw.stats.multiple_testing import FALSE_CLAIM_RATE
from alphalaw.store.ledger.studies import Cell
from alphalaw.store.results.table import CELL, SHARED_COLUMNS, TableRow, define_table

MARGINS = {
    "alpha": ALPHA_MARGIN,
    **{name: QUANTITIES[name].margin for name in BAYES_TERMS},
    "right_follow_rate": RATE_MARGIN,
    "give_up_rate": RATE_MARGIN,
}
"""The quantities that are measured at each share, with the smallest difference in each that is worth reporting."""
TABLE = define_table(
    "thinking_depths",
    "One row per cell whose condition has thinking_share, share and quantity, for the first revision. The other "
    "tables pool the shares of such a cell.",
    CELL,
    thinking_share=("double", "The share of the model's reasoning after which the feedback came."),
    thinking_tokens=("double", "The mean tokens of that much reasoning. It is NULL if the provider counts none."),
    quantity=("varchar", f"What is measured, as in the tables alpha, profile and scorecard: {', '.join(MARGINS)}."),
    estimate=("double", "Its value at this share."),
    **{name: SHARED_COLUMNS[name] for name in ("ci_low", "ci_high")},
    **declare_measure("difference", "The estimate minus that at the smallest share, which has other problems."),
    is_clear=(
        "boolean",
        "Whether the difference lies beyond the quantity's margin, allowing for all the study's other rows here.",
    ),
    **{name: SHARED_COLUMNS[name] for name in ("n", "reason", "note")},
)


def build_rows(study_data: StudyData) -> Iterator[TableRow]:
    """Yield a row for each cell, share and quantity."""
    # There is a row for each cell and share, with the ids of the problems that were assigned that share.
    depths = study_data.select("depth_problems")
    n_cells = len({cell_of_row(depth) for depth in depths})
    # Each share but a cell's smallest is compared with that smallest one, in every quantity.
    n_comparisons = max(len(depths) - n_cells, 1) * len(MARGINS)
    level = 1 - FALSE_CLAIM_RATE / n_comparisons

    # A cell's shares come in rising order, so its first is the smallest.
    at_smallest_share: dict[Cell, dict[str, Measure]] = {}
    for depth in depths:
        cell = cell_of_row(depth)
        data = study_data.first_step(cell)
        # `data.facts.problem_id` holds the problem of each revision, so this keeps the revisions of this share.
        measures = _measure(data.take(np.isin(data.facts.problem_id, depth["problem_ids"])))
        references = at_smallest_share.setdefault(cell, measures)
        for quantity, measure in measures.items():
            row = {
                **cell._asdict(),
                **measure_columns("estimate", measure, "ci"),
                **reason_columns(measure),
                "thinking_share": depth["thinking_share"],
                "thinking_tokens": depth["thinking_tokens"],
                "quantity": quantity,
                "n": measure.n,
            }
            if measures is not references:
                change = difference(references[quantity], measure)  # This share's value minus the smallest share's.
                low, high = change.interval(level)
                row |= measure_columns("difference", change)
                row["is_clear"] = low > MARGINS[quantity] or high < -MARGINS[quantity]
            yield row


def _measure(data: CellData) -> dict[str, Measure]:
    measures = {"alpha": data.with_known_evidence.alpha()}
    for name in BAYES_TERMS:
        measures[name] = QUANTITIES[name].measure(data)
    following = data.cached(Following)
    measures["right_follow_rate"] = following.follow_rate_when(signal_is_right=True)
    measures["give_up_rate"] = following.give_up_rate
    return measures


ANALYSIS = Analysis(TABLE, build_rows)
