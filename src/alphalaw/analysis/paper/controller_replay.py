"""`controller_replay`: what the Belief Geometry Controller would have changed."""

from collections.abc import Iterator

import numpy as np

from alphalaw.analysis.data.cell_data import CellData, average
from alphalaw.analysis.data.study_data import StudyData
from alphalaw.analysis.table_builder import Analysis
from alphalaw.stats.controller import Controller
from alphalaw.stats.law import Floats
from alphalaw.store.results.table import CELL, TableRow, define_table

TABLE = define_table(
    "controller_replay",
    "One row per cell that varies nothing but its steps and whether its verifier errs. Each stored revision is "
    "corrected on its own, at the default threshold; what the model would have said next is not known.",
    f"{CELL} is_leaking note",
    n=("integer", "Revisions replayed."),
    n_rescaled=("integer", "Revisions that the controller changed."),
    brier_before=("double", "The mean squared distance of the posterior from the truth."),
    brier_after=("double", "The same after correction."),
    bayes_distance_before=("double", "The mean total variation distance from Bayes' rule."),
    bayes_distance_after=("double", "The same after correction."),
)


def replay(data: CellData) -> tuple[Floats, int]:
    """The corrected posteriors, and how many were changed."""
    controller = Controller(floor=data.resolution.floor)
    corrected, changed = np.zeros_like(data.posterior), 0
    for row, beliefs in enumerate(zip(data.prior, data.evidence, data.posterior, strict=True)):
        correction = controller(*beliefs)
        corrected[row] = correction.posterior
        changed += correction.diagnosis == "rescaled"
    return corrected, changed


def rows(study_data: StudyData) -> Iterator[TableRow]:
    for cell, facts in study_data.cells.items():
        if facts["verifier"] not in ("right", "fallible") or set(facts["varies"]) - {"verifier", "steps"}:
            continue
        data = study_data.all_steps(cell).stated
        corrected, changed = replay(data)
        correct = data.facts["correct"]
        truth = np.where(correct[:, None] < 0, np.nan, np.arange(corrected.shape[1]) == correct[:, None])
        is_leaking = bool(len(data) and (data.facts["endorsed"] == correct).all())
        row = cell._asdict() | {"n": len(data), "n_rescaled": changed, "is_leaking": is_leaking}
        for when, beliefs in (("before", data.posterior), ("after", corrected)):
            row[f"brier_{when}"] = average(((beliefs - truth) ** 2).sum(axis=1))
            row[f"bayes_distance_{when}"] = average(abs(beliefs - data.bayes).sum(axis=1) / 2)
        leak = "this verifier is never wrong, so overshooting costs nothing here" if is_leaking else None
        yield row | {"note": data.note or leak}


ANALYSIS = Analysis(TABLE, rows)
