"""`wording_effects`: the profile under each wording."""

from collections.abc import Iterator

import numpy as np

from alphalaw.analysis.classical_tests import anova
from alphalaw.analysis.comparing.quantities import QUANTITIES
from alphalaw.analysis.data.cell_data import CellData
from alphalaw.analysis.data.study_data import StudyData
from alphalaw.analysis.profile.following import Following
from alphalaw.analysis.profile.outcomes import Outcomes
from alphalaw.analysis.profile.weights import Weights
from alphalaw.analysis.table_builder import Analysis, measure_columns
from alphalaw.stats.means import mean_of
from alphalaw.stats.measure import Measure
from alphalaw.stats.prior_noise import shift_estimate, span_intervals
from alphalaw.store.results.table import CELL, TableRow, define_table

MIN_PROBLEMS = 5
SPREAD_P = 0.01
"""Low, because each cell has several quantities."""
LEAST_RANGE = 0.01
TABLE = define_table(
    "wording_effects",
    f"One row per cell with several wordings, wording and quantity, where {MIN_PROBLEMS} problems or more bear on it. "
    "A term's estimate is one Newton step from the cell's, so it understates a wording that is far from the rest.",
    f"{CELL} estimate ci_low ci_high n",
    wording=("integer", "As in revisions."),
    quantity=("varchar", "A term of the profile, distance or follow_rate."),
    overall=("double", "The estimate over all wordings."),
    count=("integer", "For follow_rate: how many times it followed."),
    total=("integer", "Out of how many."),
    p_value=("double", "Of the F test that the quantity is the same under every wording."),
    is_spread_clear=("boolean", f"Whether that is under {SPREAD_P}, so that chance does not explain the range."),
)


def rows(study_data: StudyData) -> Iterator[TableRow]:
    for cell in study_data.cells:
        yield from (cell._asdict() | row for row in effects(study_data.first_step(cell)))


def effects(data: CellData) -> Iterator[TableRow]:
    wordings, counts = np.unique(data.facts["wording"], return_counts=True)
    shown = wordings[counts >= MIN_PROBLEMS].tolist() if len(wordings) > 1 else []
    for name in (*data.once(Weights).terms, "distance", "follow_rate") if shown else ():
        found = {wording: each for wording in shown if (each := _under(wording, name, data)).n >= MIN_PROBLEMS}
        overall, estimates = QUANTITIES[name].of(data), [each.estimate or 0.0 for each in found.values()]
        if not found or (pulls := overall.influence) is None:
            continue
        _, p_value = anova([len(pulls.values) * pulls.values[pulls.wordings == wording] for wording in found])
        is_clear = p_value is not None and p_value < SPREAD_P and max(estimates) - min(estimates) > LEAST_RANGE
        spread = {"quantity": name, "overall": overall.estimate, "p_value": p_value, "is_spread_clear": is_clear}
        for wording, each in found.items():
            row = {"wording": wording, "n": each.n} | dict(zip(("count", "total"), each.counts or (), strict=False))
            yield spread | row | measure_columns("estimate", each, "ci")


def _under(wording: int, name: str, data: CellData) -> Measure:
    """For a term, the mean of that wording's jackknife pseudo-values."""
    outcomes, chosen = data.once(Outcomes), data.facts["wording"] == wording
    if name == "distance":
        return outcomes.mean(outcomes.distances, chosen, "distance")
    if name == "follow_rate":
        return data.once(Following).follow_rate(chosen[:, None])
    term = data.once(Weights).terms[name]
    if (pulls := term.influence) is None or term.estimate is None:
        return Measure()
    pseudo_values = np.where(pulls.wordings == wording, term.estimate + len(pulls.values) * pulls.values, np.nan)
    mean = mean_of(pseudo_values, pulls.problems, pulls.wordings)
    if term.extremes is None or mean.estimate is None:
        return mean
    # Noise in the stated prior can hide as much under one wording as under all of them.
    return span_intervals(
        mean, *(shift_estimate(mean, (limit.estimate or 0.0) - term.estimate) for limit in term.extremes)
    )


ANALYSIS = Analysis(TABLE, rows)
