"""`problem_alpha`: each revision's own slope."""

from collections.abc import Iterator
from math import isnan

from alphalaw.analysis.data.study_data import StudyData
from alphalaw.analysis.table_builder import Analysis
from alphalaw.stats.least_squares import per_problem_fits, per_problem_slopes
from alphalaw.store.results.record_tables import AGENT_COLUMNS
from alphalaw.store.results.table import CELL, TableRow, define_table

NO_SLOPE = "fewer than three positive candidates, or almost no spread in the predictor"
TABLE = define_table(
    "problem_alpha",
    "One row per clean revision of a cell that is not excluded: the within slope over its positive candidates.",
    f"{CELL} problem_id step alpha r2 bayes_reference note",
    **AGENT_COLUMNS,
    bayes_distance=("double", "The total variation distance between the posterior and Bayes' rule."),
)


def rows(study_data: StudyData) -> Iterator[TableRow]:
    for cell in study_data.cells:
        data, key = study_data.all_steps(cell).stated, cell._asdict()
        alpha, r2 = per_problem_fits(data.revisions)
        columns = {
            **{name: data.facts[name] for name in ("problem_id", "step", *AGENT_COLUMNS)},
            "alpha": alpha,
            "r2": r2,
            "bayes_reference": per_problem_slopes(data.bayesian),
            "bayes_distance": abs(data.posterior - data.bayes).sum(axis=1) / 2,
        }
        for values in zip(*(column.tolist() for column in columns.values()), strict=True):
            row = dict(zip(columns, values, strict=True))
            yield key | row | {"note": NO_SLOPE if isnan(row["alpha"]) else None}


ANALYSIS = Analysis(TABLE, rows)
