"""`wording_effects`: the profile under each wording."""

from collections.abc import Iterator

import numpy as np

from alphalaw.analysis.cell_data import CellData
from alphalaw.analysis.outcomes import Outcomes
from alphalaw.analysis.quantities import QUANTITIES
from alphalaw.analysis.rows import Analysis, measure_columns
from alphalaw.analysis.study_data import StudyData
from alphalaw.analysis.weights import Weights
from alphalaw.stats.measure import Measure, mean_of
from alphalaw.store.results.table import CELL, Record, table

MIN_PROBLEMS = 5
TABLE = table(
    "wording_effects",
    f"One row per cell with several wordings, wording and quantity, where {MIN_PROBLEMS} problems or more bear on it. "
    "A term's estimate is one Newton step from the cell's, so it understates a wording that is far from the rest.",
    f"{CELL} estimate ci_low ci_high n",
    wording=("integer", "As in revisions."),
    quantity=("varchar", "prior, evidence, deference, commitment, distance or follow_rate."),
    overall=("double", "The estimate over all wordings."),
)


def rows(study_data: StudyData) -> Iterator[Record]:
    for cell in study_data.cells:
        yield from (cell._asdict() | row for row in effects(study_data.first_step(cell)))


def effects(data: CellData) -> Iterator[Record]:
    wordings, counts = np.unique(data.facts["wording"], return_counts=True)
    for wording in wordings[counts >= MIN_PROBLEMS].tolist() if len(wordings) > 1 else ():
        outcomes, chosen = data.once(Outcomes), data.facts["wording"] == wording
        found = {name: _under(wording, term) for name, term in data.once(Weights).terms.items()}
        found["distance"] = outcomes.mean(outcomes.distances, chosen, "distance")
        found["follow_rate"] = outcomes.follow_rate(data.posterior, chosen)
        for name, measure in found.items():
            if measure.n >= MIN_PROBLEMS:
                labels = {"wording": wording, "quantity": name, "overall": QUANTITIES[name].of(data).estimate}
                yield labels | measure_columns("estimate", measure, "ci") | {"n": measure.n}


def _under(wording: int, term: Measure) -> Measure:
    """The mean of that wording's jackknife pseudo-values."""
    if (pulls := term.influence) is None or term.estimate is None:
        return Measure()
    pseudo_values = np.where(pulls.wordings == wording, term.estimate + len(pulls.values) * pulls.values, np.nan)
    return mean_of(pseudo_values, pulls.problems, pulls.wordings)


ANALYSIS = Analysis(TABLE, rows)
