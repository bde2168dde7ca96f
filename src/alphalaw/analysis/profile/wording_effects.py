"""Fill the table `wording_effects`: does the profile change with the wording of the prompts?

A fit for each wording would be slow, and would rest on few problems. So each wording's terms are worked out from the
influence of its problems on the fit to the whole cell.
"""

from collections.abc import Iterator

import numpy as np

from alphalaw.analysis.classical_tests import one_way_anova
from alphalaw.analysis.columns import measure_columns
from alphalaw.analysis.data.cell_data import CellData
from alphalaw.analysis.data.study_data import StudyData
from alphalaw.analysis.profile.fit import ProfileFit
from alphalaw.analysis.profile.following import Following
from alphalaw.analysis.profile.outcomes import Outcomes
from alphalaw.analysis.profile.quantities import QUANTITIES
from alphalaw.analysis.table_builder import Analysis
from alphalaw.stats.means import mean_of
from alphalaw.stats.measure import Measure
from alphalaw.stats.prior_noise import shift_estimate, span_intervals
from alphalaw.store.results.table import CELL, TableRow, define_table

MIN_PROBLEMS = 5
"""A wording with fewer problems gets no row."""
SPREAD_P = 0.01
"""The p-value below which wordings clearly differ. It is low because each cell tests several quantities."""
MIN_RANGE = 0.01
"""Wordings whose estimates span no more than this are not said to differ."""
TABLE = define_table(
    "wording_effects",
    f"One row per cell with several wordings, wording and quantity, where at least {MIN_PROBLEMS} problems "
    "bear on it. A term's estimate is approximated from the fit to the whole cell, so it understates a "
    "wording that is far from the others.",
    f"{CELL} estimate ci_low ci_high n",
    wording=("integer", "The wording's number, as in the table revisions."),
    quantity=("varchar", "What is estimated: a term of the profile, distance or follow_rate."),
    overall=("double", "The estimate over all wordings."),
    count=("integer", "For follow_rate, how many times the model followed."),
    total=("integer", "For follow_rate, how many times it was opposed."),
    p_value=("double", "The p-value of an F test that the quantity is the same under every wording."),
    is_spread_clear=(
        "boolean",
        f"Whether the wordings clearly differ: p_value is under {SPREAD_P}, and their estimates span more than "
        f"{MIN_RANGE}.",
    ),
)


def build_rows(study_data: StudyData) -> Iterator[TableRow]:
    """Yield the rows of every cell."""
    for cell in study_data.cells:
        for row in wording_rows(study_data.first_step(cell)):
            yield cell._asdict() | row


def wording_rows(data: CellData) -> Iterator[TableRow]:
    """Yield one cell's row for each quantity and wording. A cell with only one wording has none."""
    wordings, counts = np.unique(data.facts.wording, return_counts=True)
    common_wordings = wordings[counts >= MIN_PROBLEMS].tolist()
    if len(wordings) <= 1 or not common_wordings:
        return
    for quantity in (*data.cached(ProfileFit).terms, "distance", "follow_rate"):
        yield from _quantity_rows(data, quantity, common_wordings)


def _quantity_rows(data: CellData, quantity: str, wordings: list[int]) -> Iterator[TableRow]:
    """Yield a quantity under each wording, with an F test of whether the problems' influences differ by wording."""
    measures = {wording: _measure_under_wording(data, quantity, wording) for wording in wordings}
    measures = {wording: measure for wording, measure in measures.items() if measure.n >= MIN_PROBLEMS}
    overall = QUANTITIES[quantity].measure(data)
    influence = overall.influence
    if not measures or influence is None:
        return

    # Times the number of problems, an influence is how far one problem's own value lies from the estimate.
    deviations = len(influence.values) * influence.values
    p_value = one_way_anova([deviations[influence.wordings == wording] for wording in measures]).p_value
    estimates = [measure.estimate or 0.0 for measure in measures.values()]
    is_spread_clear = p_value is not None and p_value < SPREAD_P and max(estimates) - min(estimates) > MIN_RANGE
    for wording, measure in measures.items():
        count, total = measure.counts or (None, None)
        yield {
            "quantity": quantity,
            "wording": wording,
            "n": measure.n,
            "count": count,
            "total": total,
            "overall": overall.estimate,
            "p_value": p_value,
            "is_spread_clear": is_spread_clear,
            **measure_columns("estimate", measure, "ci"),
        }


def _measure_under_wording(data: CellData, quantity: str, wording: int) -> Measure:
    """Return a quantity over the problems of one wording.

    For a term, this is the mean of their jackknife pseudo-values, `estimate + m × influence` with m problems in all.
    """
    has_wording = data.facts.wording == wording
    if quantity == "distance":
        outcomes = data.cached(Outcomes)
        return outcomes.mean(outcomes.distances, has_wording, "distance")
    if quantity == "follow_rate":
        return data.cached(Following).follow_rate(has_wording[:, None])

    term = data.cached(ProfileFit).terms[quantity]
    influence = term.influence
    if influence is None or term.estimate is None:
        return Measure()
    pseudo_values = term.estimate + len(influence.values) * influence.values
    mean = mean_of(
        np.where(influence.wordings == wording, pseudo_values, np.nan), influence.problems, influence.wordings
    )
    if term.extremes is None or mean.estimate is None:
        return mean
    # `extremes` allows for noise in the stated prior. One wording's interval is widened as much as the whole cell's.
    limits = [shift_estimate(mean, (extreme.estimate or 0.0) - term.estimate) for extreme in term.extremes]
    return span_intervals(mean, *limits)


ANALYSIS = Analysis(TABLE, build_rows)
