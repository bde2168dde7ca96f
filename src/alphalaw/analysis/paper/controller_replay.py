"""Fill the table `controller_replay`: what would the paper's Belief Geometry Controller have changed?

The controller (`stats.controller`) scales back an update that overshoots. Here it is applied to stored revisions, so no
model is called.
"""

from collections.abc import Iterator

import numpy as np

from alphalaw.analysis.data.cell_data import CellData
from alphalaw.analysis.data.missing_values import mean_or_none
from alphalaw.analysis.data.study_data import StudyData
from alphalaw.analysis.profile.outcomes import total_variation
from alphalaw.analysis.table_builder import Analysis
from alphalaw.stats.controller import Controller
from alphalaw.stats.law import Floats
from alphalaw.store.results.table import CELL, TableRow, define_table

LEAK_NOTE = "this verifier is never wrong, so trusting it too much does no harm here"
TABLE = define_table(
    "controller_replay",
    "One row per cell that departs from the paper's protocol at most in its steps and a fallible verifier. "
    "The paper's controller corrects each stored revision on its own, at the default threshold. What the "
    "model would have said next is not known.",
    f"{CELL} is_leaking note",
    n=("integer", "The number of revisions that were replayed."),
    n_rescaled=("integer", "The number of revisions that the controller changed."),
    brier_before=("double", "The Brier score of the model's own posteriors, from 0 to 2. Lower is better."),
    brier_after=("double", "The Brier score of the corrected posteriors."),
    bayes_distance_before=("double", "The mean distance of the model's own posteriors from Bayes' rule."),
    bayes_distance_after=("double", "The mean distance of the corrected posteriors from Bayes' rule."),
)


def build_rows(study_data: StudyData) -> Iterator[TableRow]:
    """Yield a row for each cell that departs from the paper's protocol at most in its steps and a fallible verifier."""
    for cell, info in study_data.cells.items():
        if info.verifier in ("right", "fallible") and set(info.varies) <= {"verifier", "steps"}:
            yield cell._asdict() | _replay_columns(study_data.all_steps(cell).with_known_evidence)


def _replay_columns(data: CellData) -> TableRow:
    corrected, n_rescaled = _apply_controller(data)
    correct = data.facts.correct
    # A verifier that always endorses the correct candidate leaks the answer key.
    is_leaking = bool(len(data) and (data.facts.endorsed == correct).all())
    note = data.missing_note or (LEAK_NOTE if is_leaking else None)
    row: TableRow = {"n": len(data), "n_rescaled": n_rescaled, "is_leaking": is_leaking, "note": note}

    # (n, K) 1 for the correct candidate and 0 for the others, or NaN where there is no key.
    truth = np.where(correct[:, None] < 0, np.nan, np.arange(corrected.shape[1]) == correct[:, None])
    for when, beliefs in (("before", data.posterior), ("after", corrected)):
        row[f"brier_{when}"] = mean_or_none(((beliefs - truth) ** 2).sum(axis=1))
        row[f"bayes_distance_{when}"] = mean_or_none(total_variation(beliefs, data.bayes_posterior))
    return row


def _apply_controller(data: CellData) -> tuple[Floats, int]:
    """Return the (n, K) corrected posteriors, and how many of them the controller changed."""
    controller = Controller(floor=data.resolution.floor)
    corrected = np.zeros_like(data.posterior)
    n_rescaled = 0
    for row in range(len(data)):
        correction = controller(data.prior[row], data.evidence[row], data.posterior[row])
        corrected[row] = correction.posterior
        if correction.diagnosis == "rescaled":
            n_rescaled += 1
    return corrected, n_rescaled


ANALYSIS = Analysis(TABLE, build_rows)
