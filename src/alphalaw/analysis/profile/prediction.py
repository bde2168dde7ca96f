"""Fill the table `profile_prediction`: does the profile predict posteriors better than a single α does?

Each law is fitted to half of a cell's wordings, and scored on the problems and wordings of the other half.
"""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from alphalaw.analysis.columns import declare_measure, measure_columns
from alphalaw.analysis.data.cell_data import CellData
from alphalaw.analysis.data.study_data import StudyData
from alphalaw.analysis.margins import DISTANCE_MARGIN
from alphalaw.analysis.profile.fit import ProfileFit
from alphalaw.analysis.profile.outcomes import total_variation
from alphalaw.analysis.profile.wording_halves import split_by_wording
from alphalaw.analysis.table_builder import Analysis
from alphalaw.stats.censoring import usable_candidates
from alphalaw.stats.combining import difference
from alphalaw.stats.law import Floats, softmax
from alphalaw.stats.least_squares import centre_terms
from alphalaw.stats.means import mean_of
from alphalaw.stats.measure import Measure
from alphalaw.stats.regression import regress
from alphalaw.stats.revisions import log_or_nan
from alphalaw.store.results.table import CELL, TableRow, define_table

LAWS = ("bayes", "alpha", "alpha_and_letters", "profile")
TINY_PROBABILITY = 1e-12
"""Stands in for an exact zero, which has no logarithm."""
TABLE = define_table(
    "profile_prediction",
    "One row per law, for each cell of profile_halves that has known evidence. Each half of the wordings is "
    "predicted by the law as fitted to the other half.",
    f"{CELL} n",
    law=(
        "varchar",
        "The law: bayes, alpha, alpha_and_letters (which adds a bonus for each position in the list) or profile "
        "(which has those bonuses too).",
    ),
    **declare_measure(
        "error",
        "The mean share of probability that must move to turn the prediction into the posterior. It is NULL if "
        "a fit failed.",
    ),
    r2=(
        "double",
        "The share of the variance in log-probabilities within problems that the law explains. Values at the "
        "floor are left out.",
    ),
    **declare_measure("difference", "This law's error minus that of the law alpha, paired by problem."),
    is_clear=("boolean", "Whether that difference is clear."),
)


@dataclass(frozen=True)
class PredictionScore:
    """How well a law predicts posteriors that it was not fitted to."""

    error: Measure
    """The mean total variation between the predicted and the stated posterior."""
    r2: float | None
    """1 - Σ (stated - predicted)² / Σ stated², over log-probabilities that are centred within each revision."""


def build_rows(study_data: StudyData) -> Iterator[TableRow]:
    """Yield a row for each law, in each cell that can be split by wording."""
    for cell in study_data.cells:
        halves = split_by_wording(study_data.first_step(cell).with_known_evidence)
        if halves:
            for row in score_laws(*halves):
                yield cell._asdict() | row


def score_laws(first: CellData, second: CellData) -> Iterator[TableRow]:
    """Yield each law's error on the two halves of a cell, and how it differs from the error of a single α."""
    scores = {law: _cross_validate(law, first, second) for law in LAWS}
    n_problems = len(np.union1d(first.revisions.problem, second.revisions.problem))
    for law, score in scores.items():
        gap = Measure() if law == "alpha" else difference(scores["alpha"].error, score.error)
        yield {
            "law": law,
            "n": n_problems,
            "r2": score.r2,
            "is_clear": gap.differs_from(0, DISTANCE_MARGIN),
            **measure_columns("error", score.error),
            **measure_columns("difference", gap),
        }


def predict_posterior(data: CellData, weights: Floats, bonuses: Floats | float = 0.0) -> Floats:
    """Return the (n, K) posteriors softmax(w0 log q0 + w1 log b + bonuses), raised to the model's floor.

    Args:
        data: The revisions to predict.
        weights: (2,) the weight w0 on the prior and the weight w1 on the evidence.
        bonuses: (n, K) further log-odds for each candidate.
    """
    is_candidate = data.revisions.is_candidate
    resolution = data.resolution
    prior_weight, evidence_weight = weights
    # A stated 0 was rounded from anything up to half a step of the grid, so it is read as the middle of that range.
    smallest_prior = max(resolution.grid / 4, TINY_PROBABILITY)
    log_prior = np.log(np.maximum(data.prior, smallest_prior))
    log_evidence = np.log(np.maximum(data.evidence, TINY_PROBABILITY))
    logits = prior_weight * log_prior + evidence_weight * log_evidence + bonuses
    beliefs = softmax(np.where(is_candidate, logits, -np.inf))
    if not resolution.writes_zeros:
        beliefs = np.where(is_candidate, np.maximum(beliefs, resolution.floor), 0)
        # The top candidate gives up what the others gained.
        beliefs[np.arange(len(beliefs)), beliefs.argmax(axis=1)] += 1 - beliefs.sum(axis=1)
    return np.maximum(beliefs, 0)


def _cross_validate(law: str, first: CellData, second: CellData) -> PredictionScore:
    """Predict each half from the fit to the other, and score both together."""
    errors = []
    residual_squares = 0.0
    total_squares = 0.0
    for training, test in ((second, first), (first, second)):
        predicted = _fit_and_predict(law, training, test)
        if predicted is None:
            return PredictionScore(Measure(), r2=None)
        errors.append(total_variation(predicted, test.posterior))

        is_above_floor = ~test.resolution.at_floor(test.revisions.posterior)
        is_scored = usable_candidates(test.revisions, test.resolution) & is_above_floor & (predicted > 0)
        logs = centre_terms(log_or_nan(np.stack([test.posterior, predicted], axis=-1)), is_scored, by_row=True)
        stated_logs = logs[..., 0]
        predicted_logs = logs[..., 1]
        residual_squares += ((predicted_logs - stated_logs) ** 2).sum()
        total_squares += (stated_logs**2).sum()

    problems = np.concatenate([first.revisions.problem, second.revisions.problem])
    wordings = np.concatenate([first.facts.wording, second.facts.wording])
    error = mean_of(np.concatenate(errors), problems, wordings, "distance")
    return PredictionScore(error, r2=1 - residual_squares / total_squares if total_squares else None)


def _fit_and_predict(law: str, training: CellData, test: CellData) -> Floats | None:
    """Return the (n, K) posteriors that a law predicts for `test`, or None if any term could not be estimated."""
    if law == "bayes":
        return predict_posterior(test, np.ones(2))
    if law == "profile":
        fit = training.cached(ProfileFit).regression
    else:
        log_prior_plus_log_evidence = training.revisions.predictors(split=False)[..., 0]
        fit = regress(
            training.revisions,
            {"alpha": log_prior_plus_log_evidence},
            letters=law == "alpha_and_letters",
            resolution=training.resolution,
            bounds=False,
        )
    # `merged` has the coefficients as fitted: where two cannot be told apart, the first holds their joint effect.
    estimates = {name: term.estimate for name, term in fit.merged.items() if term.estimate is not None}
    if not estimates or len(estimates) < len(fit.merged):
        return None

    alpha = estimates.get("alpha", 0)
    weights = np.array([estimates.get("prior", alpha), estimates.get("evidence", alpha)])
    bonuses = np.zeros_like(test.prior)
    for name, column in test.cached(ProfileFit).design.columns.items():
        if name not in ("prior", "evidence"):
            bonuses += estimates.get(name, 0) * column
    if fit.letters is not None:
        bonuses += fit.letters
    return predict_posterior(test, weights, bonuses)


ANALYSIS = Analysis(TABLE, build_rows)
