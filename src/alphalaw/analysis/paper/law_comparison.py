"""Fill the table `law_comparison`: does the paper's law predict posteriors better than its rivals?

Every law here has the form `log q1 = w0 log q0 + w1 log b + c`. They differ in which of the two weights are fitted.
Each is scored by cross-validation, so that more free weights are no advantage in themselves.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial

import numpy as np

from alphalaw.analysis.columns import declare_measure, key_without_condition, measure_columns
from alphalaw.analysis.data.cell_data import SAMPLED_PROBLEMS, CellData
from alphalaw.analysis.data.study_data import StudyData
from alphalaw.analysis.profile.prediction import predict_posterior
from alphalaw.analysis.table_builder import Analysis
from alphalaw.digest import seeded_fraction
from alphalaw.stats.combining import difference
from alphalaw.stats.influence import t_quantile
from alphalaw.stats.law import Floats
from alphalaw.stats.means import mean_of
from alphalaw.stats.measure import Measure
from alphalaw.stats.revisions import Mask
from alphalaw.store.results.table import GROUP, TableRow, define_table

N_FOLDS = 5
MIN_PROBLEMS = 20
TIE_SHARE = 0.1
"""A loss that exceeds the lowest by no more than this share is a tie, which the simpler law wins."""
ROUNDING_LOSS = 2e-4
"""Losses that differ by less than this differ only by rounding."""
MAX_PARAMETER = 10
"""The search keeps each fitted parameter within plus or minus this."""
FIT_TOLERANCE = 1e-5


@dataclass(frozen=True)
class Law:
    """A law whose weights (w0, w1) are `fixed + Σ parameter × direction`, with the parameters fitted."""

    fixed: tuple[float, float] = (0, 0)
    """The weights on the prior and on the evidence when all parameters are 0."""
    directions: tuple[tuple[float, float], ...] = ()
    """For each parameter, what one unit of it adds to the two weights."""


LAWS = {
    "bayes": Law(fixed=(1, 1)),
    "keep_prior": Law(fixed=(1, 0)),
    "copy_verifier": Law(directions=((0, 1),)),
    "alpha_law": Law(directions=((1, 1),)),
    "two_coefficient": Law(directions=((1, 0), (0, 1))),
}
"""The laws, with the simplest first."""
TABLE = define_table(
    "law_comparison",
    "One row per baseline cell and law, with how well that law predicts posteriors. It is cross-validated "
    f"over five folds of up to {SAMPLED_PROBLEMS:,} problems.",
    f"{GROUP} n note",
    law=(
        "varchar",
        "The law: bayes, keep_prior, copy_verifier (with a fitted confidence), alpha_law or two_coefficient.",
    ),
    **declare_measure(
        "loss",
        "The mean squared Hellinger distance between the prediction and a posterior that was held out. Lower is "
        "better.",
    ),
    is_worse=(
        "boolean",
        "Whether this law's loss is more than 10% above the lowest, and its errors are clearly larger.",
    ),
    is_best=("boolean", "True for the simplest law whose loss is within 10% of the lowest."),
)


def build_rows(study_data: StudyData) -> Iterator[TableRow]:
    """Yield a row for each baseline cell and law."""
    for cell, all_data in study_data.baselines():
        data = all_data.sample_problems()
        shared = key_without_condition(cell) | {"n": data.n_problems}
        if len(data) < MIN_PROBLEMS:
            note = data.missing_note or f"at least {MIN_PROBLEMS} problems are needed to compare the laws"
            rows = [{"law": law, "note": note} for law in LAWS]
        else:
            rows = list(_compare_laws(data))
        for row in rows:
            yield shared | row


def _compare_laws(data: CellData) -> Iterator[TableRow]:
    """Yield each law's loss. The best law is the simplest that ties with the lowest loss."""
    mean_losses = {law: data.cached(_held_out_losses, law).mean() for law in LAWS}
    lowest_law = min(LAWS, key=lambda law: mean_losses[law])
    margin = TIE_SHARE * mean_losses[lowest_law] + ROUNDING_LOSS

    has_best = False
    for law in LAWS:
        excess = _excess_loss(data, law, lowest_law, power=1)
        # If the verifier's error rates were estimated, some excess loss may come from them and not from the law.
        # `allowance` is the standard error from that cause. It is scaled here to half of a 95% interval.
        evidence_error = t_quantile(0.95, np.inf) * excess.influence.allowance if excess.influence else 0
        is_behind = bool((excess.estimate or 0) > margin + evidence_error)
        # A few problems dominate a squared loss, so the test is on its square root.
        is_worse = is_behind and _excess_loss(data, law, lowest_law, power=0.5).is_above(0)
        is_best = not is_behind and not has_best
        has_best = has_best or is_best
        loss = data.measure(partial(_mean_loss, law=law, power=1))
        yield {"law": law, "is_worse": is_worse, "is_best": is_best} | measure_columns("loss", loss)


def _excess_loss(data: CellData, law: str, other_law: str, power: float) -> Measure:
    """Return the mean of loss^power under one law minus that under the other, paired by problem."""
    return data.measure(
        lambda variant: difference(_mean_loss(variant, other_law, power), _mean_loss(variant, law, power))
    )


def _mean_loss(data: CellData, law: str, power: float) -> Measure:
    """Return the mean of loss^power. The scale `distance` keeps its interval from going below 0."""
    return mean_of(data.cached(_held_out_losses, law) ** power, data.revisions.problem, scale="distance")


def _held_out_losses(data: CellData, law: str) -> Floats:
    """Return (n,) each revision's loss under a law that was fitted to the other folds.

    The loss is the squared Hellinger distance, Σ (√predicted - √stated)² / 2.
    """
    # scipy is slow to import.
    from scipy.optimize import least_squares

    fixed = np.array(LAWS[law].fixed)
    directions = np.reshape(LAWS[law].directions, (-1, 2))

    def residuals(parameters: Floats, rows: Mask) -> Floats:
        predicted = predict_posterior(data, fixed + parameters @ directions)
        return np.asarray(np.sqrt(predicted / 2) - np.sqrt(data.posterior / 2))[rows]

    def flat_residuals(parameters: Floats, rows: Mask) -> Floats:
        return residuals(parameters, rows).ravel()

    folds = data.cached(_assign_folds)
    losses = np.zeros(len(data))
    parameters = np.ones(len(directions))
    for fold in range(N_FOLDS):
        is_held_out = folds == fold
        if len(parameters):
            bounds = (-MAX_PARAMETER, MAX_PARAMETER)
            fit = least_squares(flat_residuals, parameters, bounds=bounds, ftol=FIT_TOLERANCE, args=(~is_held_out,))
            parameters = fit.x
        losses[is_held_out] = (residuals(parameters, is_held_out) ** 2).sum(axis=1)
    return losses


def _assign_folds(data: CellData) -> Floats:
    """Return (n,) each revision's fold. It depends only on the problem, so a problem's revisions stay together."""
    return np.floor([seeded_fraction(problem) * N_FOLDS for problem in data.revisions.problem.tolist()])


ANALYSIS = Analysis(TABLE, build_rows)
