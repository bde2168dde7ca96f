"""`law_comparison`: does the α-law predict posteriors better than its rivals?"""

from collections.abc import Iterator
from functools import partial

import numpy as np

from alphalaw.analysis.data.cell_data import SAMPLED_PROBLEMS, CellData
from alphalaw.analysis.data.study_data import StudyData
from alphalaw.analysis.table_builder import Analysis, group, measure_columns, with_interval
from alphalaw.digest import seeded_fraction
from alphalaw.stats.combining import difference
from alphalaw.stats.influence import t_quantile
from alphalaw.stats.law import Floats, softmax
from alphalaw.stats.means import mean_of
from alphalaw.stats.measure import Measure
from alphalaw.store.results.table import GROUP, TableRow, define_table

FOLDS = 5
MIN_PROBLEMS = 20
MARGIN = 0.1
"""Losses within this share of each other are a tie, which the simpler law wins."""
LEAST_LOSS = 2e-4
"""Below this, losses differ only by rounding."""
LAWS: dict[str, tuple[list[float], list[list[float]]]] = {
    "bayes": ([1, 1], []),
    "keep_prior": ([1, 0], []),
    "copy_verifier": ([0, 0], [[0, 1]]),
    "alpha_law": ([0, 0], [[1, 1]]),
    "two_coefficient": ([0, 0], [[1, 0], [0, 1]]),
}
"""Simplest first: fixed weights on (log-prior, log-evidence), and the directions in which they are fitted."""
TABLE = define_table(
    "law_comparison",
    f"One row per baseline cell and law, cross-validated over five folds of up to {SAMPLED_PROBLEMS:,} problems.",
    f"{GROUP} n note",
    law=("varchar", "bayes, keep_prior, copy_verifier (with a fitted confidence), alpha_law or two_coefficient."),
    **with_interval("loss", "The mean squared Hellinger distance of the prediction from a held-out posterior."),
    is_worse=("boolean", "Whether its loss is over 10% above the lowest, and its distances clearly larger."),
    is_best=("boolean", "The simplest law whose loss is within 10% of the lowest."),
)


def predict(data: CellData, weights: Floats, bonuses: Floats | float = 0.0) -> Floats:
    """The posterior under these weights and (n, K) bonuses, kept to the model's floor."""
    revisions, resolution = data.revisions, data.resolution
    # A zero's logarithm would make any weight on it infinite, so for prediction it is the middle of its interval.
    least = max(resolution.grid / 4, 1e-12)
    logits = weights[0] * np.log(np.maximum(data.prior, least)) + weights[1] * np.log(np.maximum(data.evidence, 1e-12))
    beliefs = softmax(np.where(revisions.is_candidate, logits + bonuses, -np.inf))
    if not resolution.writes_zeros:
        beliefs = np.where(revisions.is_candidate, np.maximum(beliefs, resolution.floor), 0)
        beliefs[np.arange(len(beliefs)), beliefs.argmax(axis=1)] += 1 - beliefs.sum(axis=1)
    return np.maximum(beliefs, 0)


def held_out(data: CellData, law: str) -> Floats:
    """Each problem's loss when it is left out."""
    from scipy.optimize import least_squares

    fixed, directions = np.array(LAWS[law][0]), np.reshape(LAWS[law][1], (-1, 2))

    def errors(free: Floats) -> Floats:
        return np.asarray(np.sqrt(predict(data, fixed + free @ directions) / 2) - np.sqrt(data.posterior / 2))

    fold, losses, free = data.once(_folds), np.zeros(len(data)), np.ones(len(directions))
    for left_out in (fold == index for index in range(FOLDS)):
        if len(free):
            training = ~left_out
            free = least_squares(lambda x, rows=training: errors(x)[rows].ravel(), free, bounds=(-10, 10), ftol=1e-5).x
        losses[left_out] = (errors(free)[left_out] ** 2).sum(axis=1)
    return losses


def _folds(data: CellData) -> Floats:
    return np.floor([seeded_fraction(problem) * FOLDS for problem in data.revisions.problem.tolist()])


def compared(data: CellData) -> Iterator[TableRow]:
    def mean(each: CellData, law: str, power: float) -> Measure:
        return mean_of(each.once(held_out, law) ** power, each.revisions.problem, scale="distance")

    def excess(law: str, power: float) -> Measure:
        return data.measure(lambda each: difference(mean(each, lowest, power), mean(each, law, power)))

    lowest = min(LAWS, key=lambda law: data.once(held_out, law).mean())
    margin, has_best = MARGIN * data.once(held_out, lowest).mean() + LEAST_LOSS, False
    for law in LAWS:
        gap = excess(law, 1)
        # What the error of estimated evidence can explain is not held against a law.
        excuse = t_quantile(0.95, np.inf) * gap.influence.allowance if gap.influence else 0
        is_behind = bool((gap.estimate or 0) > margin + excuse)
        # A few problems dominate a squared loss, so the test is on the distances themselves.
        row = {
            "law": law,
            "is_worse": is_behind and excess(law, 0.5).is_above(0),
            "is_best": not (is_behind or has_best),
        }
        has_best |= not is_behind
        yield row | measure_columns("loss", data.measure(partial(mean, law=law, power=1)))


def rows(study_data: StudyData) -> Iterator[TableRow]:
    for cell, whole in study_data.baselines():
        data = whole.sample()
        too_few = [{"law": law, "note": data.note or f"at least {MIN_PROBLEMS} problems are needed"} for law in LAWS]
        for row in too_few if len(data) < MIN_PROBLEMS else compared(data):
            yield group(cell) | row | {"n": data.n_problems}


ANALYSIS = Analysis(TABLE, rows)
