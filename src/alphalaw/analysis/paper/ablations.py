"""Score a baseline's posteriors against evidence that the model never saw, for the table `estimates`.

No model is called, so these rows show how the estimators behave. They are not findings about the model.
"""

from collections.abc import Callable, Iterator

import numpy as np

from alphalaw.analysis.classical_tests import fit_line
from alphalaw.analysis.data.cell_data import CellData, keep_shared_problems
from alphalaw.analysis.data.missing_values import mean_or_none
from alphalaw.analysis.paper.estimate_rows import measure_row, statistic_row
from alphalaw.stats.law import Floats
from alphalaw.stats.least_squares import linear_alpha
from alphalaw.stats.two_coefficients import ESTIMATORS
from alphalaw.store.results.table import TableRow

FLIP_RATES = (0.0, 0.2, 0.4)
"""The shares of endorsements that are moved to another candidate."""
RELIABILITIES = (0.51, 0.6, 0.7, 0.8, 0.9, 0.99)
"""Each verdict is turned into evidence again, as if the feedback had stated each of these reliabilities."""
LINEAR_ESTIMATORS = ("within", "pooled")
"""The least-squares estimators. `within` gives each revision its own intercept, and `pooled` has one for all."""


def placebo_rows(baseline: CellData, placebo: CellData) -> Iterator[TableRow]:
    """Yield α of the placebo's posteriors, scored against the baseline's evidence for the same problems."""
    baseline, placebo = keep_shared_problems(baseline, placebo)
    if not np.array_equal(baseline.revisions.problem, placebo.revisions.problem):
        return
    # The conditions of a log need not have the same number of candidates.
    has_same_k = np.asarray((baseline.revisions.is_candidate == placebo.revisions.is_candidate).all(axis=1))
    rescored = placebo.replace_evidence(baseline.revisions.evidence).take(has_same_k)
    for estimator in ESTIMATORS:
        yield measure_row("alpha", estimator, rescored.alpha_without_safeguards(estimator)) | {"factor": "placebo"}


def encoding_rows(data: CellData) -> Iterator[TableRow]:
    """Yield α with the verdicts encoded at each of `RELIABILITIES`. Every revision must endorse a candidate."""
    for estimator in LINEAR_ESTIMATORS:
        for reliability in RELIABILITIES:
            yield _rescored_row(data, estimator, _encode_evidence, reliability) | {"factor": "reliability"}


def noise_rows(data: CellData) -> Iterator[TableRow]:
    """Yield α at each of `FLIP_RATES`, its slope over them, and how far each rate moves the evidence."""
    rows = []
    for estimator in LINEAR_ESTIMATORS:
        alpha_rows = [_rescored_row(data, estimator, _flip_endorsements, rate) for rate in FLIP_RATES]
        rows += alpha_rows
        alphas = [row["estimate"] for row in alpha_rows]
        if None not in alphas:
            trend = fit_line(FLIP_RATES, alphas)
            rows.append(statistic_row("slope", estimator, trend.slope, trend.p_value))

    evidence = data.revisions.evidence
    for rate in FLIP_RATES:
        with np.errstate(divide="ignore", invalid="ignore"):
            kl_divergences = np.nansum(evidence * np.log(evidence / _flip_endorsements(data, rate)), axis=1)
        rows.append(statistic_row("mean_kl", None, mean_or_none(kl_divergences)) | {"level": str(rate)})
    for row in rows:
        yield row | {"factor": "flip_rate"}


def _rescored_row(
    data: CellData, estimator: str, build_evidence: Callable[[CellData, float], Floats], level: float
) -> TableRow:
    """Return α and its Bayes reference against the evidence `build_evidence(data, level)`."""
    # If the verifier's error rates were estimated, `measure` repeats this with each rate at either end of its interval.
    alpha = data.measure(
        lambda variant: linear_alpha(variant.revisions.with_evidence(build_evidence(variant, level)), estimator)
    )
    reference = linear_alpha(data.bayesian_revisions.with_evidence(build_evidence(data, level)), estimator)
    return measure_row("alpha", estimator, alpha) | {"level": str(level), "bayes_reference": reference.estimate}


def _encode_evidence(data: CellData, reliability: float) -> Floats:
    """Return (n, K) evidence with `reliability` on the endorsed candidate, and the remainder shared by the others."""
    is_candidate = data.revisions.is_candidate
    is_endorsed = np.arange(is_candidate.shape[1]) == data.facts.endorsed[:, None]
    share_of_others = (1 - reliability) / (data.n_candidates[:, None] - 1)
    return np.where(is_candidate, np.where(is_endorsed, reliability, share_of_others), np.nan)


def _flip_endorsements(data: CellData, rate: float) -> Floats:
    """Return (n, K) evidence in which this share of the endorsements is swapped with a random other candidate.

    The seed is fixed, so a higher rate flips the same revisions and some more.
    """
    generator = np.random.default_rng(0)
    n = len(data)
    endorsed = data.facts.endorsed
    offsets = 1 + (generator.random(n) * (data.n_candidates - 1)).astype(int)
    substitutes = (endorsed + offsets) % data.n_candidates
    rows = generator.permutation(n)[: round(rate * n)]

    original = data.revisions.evidence
    flipped = original.copy()
    flipped[rows, endorsed[rows]] = original[rows, substitutes[rows]]
    flipped[rows, substitutes[rows]] = original[rows, endorsed[rows]]
    return flipped
