"""`rounds`: which rounds of a loop are worth paying for?"""

from collections.abc import Iterator

import numpy as np

from alphalaw.analysis.outcomes import Outcomes
from alphalaw.analysis.quantities import SHARE_MARGIN
from alphalaw.analysis.rows import Analysis, measure_columns, reason_columns, with_interval
from alphalaw.analysis.study_data import StudyData
from alphalaw.stats.measure import Measure, difference, mean_of
from alphalaw.store.results.table import CELL, SHARED, Record, table

TABLE = table(
    "rounds",
    "One row per cell with several steps, and step. A conversation that has ended keeps its last usable answer.",
    CELL,
    step=("integer", "0 is before any feedback."),
    **with_interval("accuracy", "How often the top candidate is correct after this step."),
    **with_interval("gain", "accuracy less that of the step before, paired."),
    is_clear=("boolean", "Whether that gain, or loss, is clear."),
    **with_interval("total_gain", "accuracy less that of step 0, paired."),
    n_revised=("integer", "Problems with a usable revision at this step."),
    n_mended=("integer", "Wrong answers that this step made right."),
    n_lost=("integer", "Right answers that it made wrong."),
    cost_usd=("double", "What this step cost over all problems; NULL where unknown."),
    cost_per_mended_usd=("double", "cost_usd / (n_mended - n_lost), where that is positive."),
    is_last_useful=("boolean", "True for the first step that no later one clearly betters."),
    is_leaking=("boolean", "Whether the verifier was never wrong, so that the gains come from the key."),
    **{name: SHARED[name] for name in ("n", "reason", "note")},
)


def rows(study_data: StudyData) -> Iterator[Record]:
    for cell, facts in study_data.cells.items():
        if len(facts["step_numbers"]) > 1:
            steps = study_data.select("cell_rounds", **cell._asdict())
            yield from (cell._asdict() | row for row in rounds(steps, study_data.all_steps(cell).once(Outcomes)))


def rounds(steps: list[Record], outcomes: Outcomes) -> Iterator[Record]:
    """From the rows of sql/cell_rounds.sql."""
    lists = ([np.array(row.pop(name) or []) for name in ("is_right", "problems", "wordings")] for row in steps)
    accuracies = [mean_of(is_right, problems, wordings, "share") for is_right, problems, wordings in lists]
    if outcomes.data.withheld or not accuracies[0].is_known:
        why = outcomes.accuracy(outcomes.data.prior)
        missing = reason_columns(Measure(reason=why.reason or "too_few")) | {"n": why.n}
        yield from ({"step": row["step"], "cost_usd": row["cost_usd"]} | missing for row in steps)
        return
    last_useful = next(
        own
        for place, own in enumerate(accuracies)
        if not any(difference(own, later).is_above(SHARE_MARGIN) for later in accuracies[place + 1 :])
    )
    for row, accuracy, before in zip(steps, accuracies, [None, *accuracies], strict=False):
        row |= {"is_last_useful": accuracy is last_useful, "is_leaking": outcomes.is_leaking, "n": accuracy.n}
        if before is not None:
            gain, total = difference(before, accuracy), difference(accuracies[0], accuracy)
            row |= measure_columns("gain", gain) | measure_columns("total_gain", total)
            row["is_clear"] = gain.differs_from(0, SHARE_MARGIN)
        yield row | measure_columns("accuracy", accuracy)


ANALYSIS = Analysis(TABLE, rows)
