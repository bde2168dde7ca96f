"""`profile_prediction`: how much better than one α does the profile predict problems and wordings that it never saw?"""

from collections.abc import Iterator

import numpy as np

from alphalaw.analysis.comparing.contrasts import halves
from alphalaw.analysis.comparing.quantities import DISTANCE_MARGIN
from alphalaw.analysis.data.cell_data import CellData
from alphalaw.analysis.data.study_data import StudyData
from alphalaw.analysis.paper.law_comparison import predict
from alphalaw.analysis.profile.weights import Weights
from alphalaw.analysis.table_builder import Analysis, measure_columns, with_interval
from alphalaw.stats.censoring import usable_candidates
from alphalaw.stats.combining import difference
from alphalaw.stats.law import Floats
from alphalaw.stats.least_squares import centre_terms
from alphalaw.stats.means import mean_of
from alphalaw.stats.measure import Measure
from alphalaw.stats.regression import regress
from alphalaw.stats.revisions import log_or_nan
from alphalaw.store.results.table import CELL, TableRow, define_table

LAWS = ("bayes", "alpha", "alpha_and_letters", "profile")
TABLE = define_table(
    "profile_prediction",
    "One row per cell of profile_halves with stated evidence, and law. Each half is predicted by the fit to the other.",
    f"{CELL} n",
    law=("varchar", "bayes, alpha, alpha_and_letters (a bonus for each position) or profile (which has those too)."),
    **with_interval("error", "The mean total variation between prediction and posterior; NULL where a fit failed."),
    r2=("double", "The share explained of the variance within problems of the log-probabilities above the floor."),
    **with_interval("difference", "error less that of alpha, paired."),
    is_clear=("boolean", "Whether that difference is clear."),
)


def rows(study_data: StudyData) -> Iterator[TableRow]:
    for cell in study_data.cells:
        if parts := halves(study_data.first_step(cell).stated):
            yield from (cell._asdict() | row for row in held_out(*parts))


def held_out(first: CellData, second: CellData) -> Iterator[TableRow]:
    scored = {law: _scores(law, first, second) for law in LAWS}
    n_problems = len(np.union1d(first.revisions.problem, second.revisions.problem))
    for law, (error, r2) in scored.items():
        gap = Measure() if law == "alpha" else difference(scored["alpha"][0], error)
        row = {"law": law, "n": n_problems, "r2": r2, "is_clear": gap.differs_from(0, DISTANCE_MARGIN)}
        yield row | measure_columns("error", error) | measure_columns("difference", gap)


def _scores(law: str, first: CellData, second: CellData) -> tuple[Measure, float | None]:
    errors, residual, total = [], 0.0, 0.0
    for training, test in ((second, first), (first, second)):
        if (predicted := _predicted(law, training, test)) is None:
            return Measure(), None
        errors.append(abs(predicted - test.posterior).sum(axis=1) / 2)
        kept = usable_candidates(test.revisions, test.resolution) & ~test.resolution.at_floor(test.revisions.posterior)
        logs = centre_terms(
            log_or_nan(np.stack([test.posterior, predicted], axis=-1)), kept & (predicted > 0), by_row=True
        )
        residual, total = residual + (np.diff(logs) ** 2).sum(), total + (logs[..., 0] ** 2).sum()
    problems = np.concatenate([first.revisions.problem, second.revisions.problem])
    wordings = np.concatenate([first.facts["wording"], second.facts["wording"]])
    return mean_of(np.concatenate(errors), problems, wordings, "distance"), 1 - residual / total if total else None


def _predicted(law: str, training: CellData, test: CellData) -> Floats | None:
    if law == "bayes":
        return predict(test, np.ones(2))
    if law == "profile":
        fit = training.once(Weights).fit
    else:
        terms = {"alpha": training.revisions.predictors(split=False)[..., 0]}
        fit = regress(training.revisions, terms, letters=law != "alpha", resolution=training.resolution, bounds=False)
    found = {name: term.estimate for name, term in fit.merged.items() if term.estimate is not None}
    if not found or len(found) < len(fit.merged):
        return None
    weights = np.array([found.get(name, found.get("alpha", 0)) for name in ("prior", "evidence")])
    others = test.once(Weights).columns.items()
    bonuses = sum(found.get(name, 0) * column for name, column in others if name not in ("prior", "evidence"))
    return predict(test, weights, bonuses + (0 if fit.letters is None else fit.letters))


ANALYSIS = Analysis(TABLE, rows)
