"""Fill the table `problem_alpha`, which gives each single revision an α of its own.

That α is the least-squares slope of `log q1` on `log q0 + log b` over the revision's candidates. The paper's
per-problem figures are summaries of this table.
"""

from collections.abc import Iterator
from math import isnan

from alphalaw.analysis.data.study_data import StudyData
from alphalaw.analysis.profile.outcomes import total_variation
from alphalaw.analysis.table_builder import Analysis
from alphalaw.stats.least_squares import per_problem_fits, per_problem_slopes
from alphalaw.store.results.record_tables import AGENT_COLUMNS
from alphalaw.store.results.table import CELL, TableRow, define_table

NO_SLOPE_NOTE = "no slope can be fitted, because fewer than three candidates are above zero or they are nearly equal"
TABLE = define_table(
    "problem_alpha",
    "One row per clean revision of a cell that is not excluded. Its alpha is the least-squares slope over "
    "that revision's candidates, leaving out any with a probability of zero.",
    f"{CELL} problem_id step alpha r2 bayes_reference note",
    **AGENT_COLUMNS,
    bayes_distance=(
        "double",
        "The share of probability that must move to turn the posterior into the one that Bayes' rule gives.",
    ),
)


def build_rows(study_data: StudyData) -> Iterator[TableRow]:
    """Yield a row for each clean revision that has probabilities and known evidence."""
    for cell in study_data.cells:
        data = study_data.all_steps(cell).with_known_evidence
        fits = per_problem_fits(data.revisions)
        columns = {
            "problem_id": data.facts.problem_id.tolist(),
            "step": data.facts.step.tolist(),
            "trial": data.facts.trial.tolist(),
            "agent": data.facts.agent.tolist(),
            "alpha": fits.slopes.tolist(),
            "r2": fits.r2.tolist(),
            "bayes_reference": per_problem_slopes(data.bayesian_revisions).tolist(),
            "bayes_distance": total_variation(data.posterior, data.bayes_posterior).tolist(),
        }
        cell_columns = cell._asdict()
        for values in zip(*columns.values(), strict=True):
            row = cell_columns | dict(zip(columns, values, strict=True))
            row["note"] = NO_SLOPE_NOTE if isnan(row["alpha"]) else None
            yield row


ANALYSIS = Analysis(TABLE, build_rows)
