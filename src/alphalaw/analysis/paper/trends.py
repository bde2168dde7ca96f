"""Follow α over the steps of a conversation, or over the number of candidates, for the table `estimates`.

Each trend gets the paper's own test, beside what an exact Bayesian would score on it. It also gets a paired change in
the censored α, which is what the report draws its findings from.
"""

from collections.abc import Iterator
from dataclasses import replace
from math import log2

import numpy as np

from alphalaw.analysis.classical_tests import fit_line, one_way_anova
from alphalaw.analysis.columns import reason_columns
from alphalaw.analysis.data.cell_data import CellData
from alphalaw.analysis.data.missing_values import drop_nan
from alphalaw.analysis.paper.estimate_rows import MAIN_ESTIMATORS, change_row, statistic_row
from alphalaw.analysis.profile.fit import ProfileFit
from alphalaw.stats.combining import weighted_sum
from alphalaw.stats.least_squares import per_problem_slopes
from alphalaw.stats.measure import Measure
from alphalaw.store.results.table import TableRow


def step_trend_rows(data_by_step: dict[int, CellData]) -> Iterator[TableRow]:
    """Yield the change in α over the steps, and the paper's slope of α on the step for each estimator."""
    yield _alpha_change_row({float(step): data for step, data in data_by_step.items()}) | {"factor": "step"}
    for estimator in MAIN_ESTIMATORS:
        alphas = {}
        references = {}
        for step, data in data_by_step.items():
            alpha = data.alpha(estimator).estimate
            if alpha is None:
                continue
            alphas[step] = alpha
            reference = data.bayes_reference(estimator)
            if reference is not None:
                references[step] = reference
        trend = fit_line(list(alphas), list(alphas.values()))
        bayes_trend = fit_line(list(references), list(references.values()))
        row = statistic_row("slope", estimator, trend.slope, trend.p_value)
        yield row | {"factor": "step", "r2": trend.r2, "bayes_reference": bayes_trend.slope}


def k_trend_rows(data_by_k: dict[int, CellData]) -> Iterator[TableRow]:
    """Yield the change in α over log K, and the paper's ANOVA of per-problem slopes for the model and a Bayesian."""
    yield _alpha_change_row({log2(k): data for k, data in data_by_k.items()})
    revisions_by_quantity = {
        "anova_f": [data.revisions for data in data_by_k.values()],
        "bayes_anova_f": [data.bayesian_revisions for data in data_by_k.values()],
    }
    for estimator in ("per_problem", "per_problem_filtered"):
        for quantity, groups in revisions_by_quantity.items():
            test = one_way_anova([drop_nan(per_problem_slopes(revisions, estimator)) for revisions in groups])
            yield statistic_row(quantity, estimator, test.statistic, test.p_value)


def _alpha_change_row(data_by_level: dict[float, CellData]) -> TableRow:
    """Return the change in the censored α. It is clear only if the prior and evidence weights change the same way.

    Where one α does not describe a model, α also moves as the priors sharpen, with no change in the model.
    """
    change = _fitted_change({level: data.alpha() for level, data in data_by_level.items()})
    row = change_row(change)
    if not row["is_clear"]:
        return row
    for term in ("prior", "evidence"):
        # `merged` has the weights as fitted: where two cannot be told apart, the first holds their joint effect.
        weights = {
            level: data.cached(ProfileFit).regression.merged.get(term, Measure())
            for level, data in data_by_level.items()
        }
        weight_direction = _fitted_change(weights).compare_with(0, margin=0)
        alpha_direction = change.compare_with(0, margin=0)
        if weight_direction != alpha_direction:
            return row | {"is_clear": False} | reason_columns(Measure(reason="weights_steady"))
    return row


def _fitted_change(measures_by_level: dict[float, Measure]) -> Measure:
    """Return the least-squares slope of the measures on their levels, times the range of those levels.

    With centred levels x, that is the weighted sum range × Σ x y / Σ x², so its interval can be paired by problem.
    Levels without an estimate are left out.
    """
    # A measure has an `influence` only if it is an estimate, and not just a bound.
    estimated = {level: measure for level, measure in measures_by_level.items() if measure.influence}
    if len(estimated) < 2:
        return Measure(reason="few_levels")
    levels = np.array(list(estimated))
    centred = levels - levels.mean()
    weights = np.ptp(centred) * centred / (centred @ centred)
    change = weighted_sum(list(estimated.values()), list(weights))
    return replace(change, reason="missing_levels" if len(estimated) < len(measures_by_level) else None)
