"""Fill the table `calibration`: how well does each sign of confidence tell right answers from wrong ones?

The paper proposes a problem's own α as such a sign, and compares it with the usual ones. The table calls each sign a
`signal`. That has nothing to do with the signals that sources send.
"""

from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

from alphalaw.analysis.columns import key_without_condition
from alphalaw.analysis.data.cell_data import CellData
from alphalaw.analysis.data.study_data import StudyData
from alphalaw.analysis.table_builder import Analysis
from alphalaw.stats.law import Floats
from alphalaw.stats.least_squares import per_problem_slopes
from alphalaw.stats.revisions import pad_rows
from alphalaw.store.results.table import GROUP, TableRow, define_table

N_BINS = 10
MIN_PROBLEMS = 10
BIN_TOLERANCE = 1e-9
"""Keeps a confidence that lies on the edge of a bin from falling below it by floating-point error."""
TIE_DECIMALS = 12
"""Confidences that agree to this many decimals are ties."""
TABLE = define_table(
    "calibration",
    "One row per baseline cell, stage and sign of confidence. It shows how well that sign predicts whether "
    "the stage's answer is right.",
    f"{GROUP} n is_leaking note",
    stage=("varchar", "Whose answer is judged: that of the prior, the posterior or the samples."),
    signal=(
        "varchar",
        "The sign of confidence, from 0 to 1: max_probability; margin, the gap between the top two candidates; "
        "entropy, as 1 - H / log K; alpha, the problem's own α as α / (1 + α), or 0 if it is negative; or "
        "vote_share.",
    ),
    accuracy=("double", "How often the stage's answer is right."),
    auroc=(
        "double",
        "The chance that a right answer has more confidence than a wrong one. It is NULL if all answers are "
        "right, or all wrong.",
    ),
    ece=(
        "double",
        "The expected calibration error: the mean gap between confidence and accuracy, over ten equal bins.",
    ),
    brier=(
        "double",
        "The mean squared gap between the confidence and the outcome, which is 1 for a right answer and 0 for a "
        "wrong one.",
    ),
)


def build_rows(study_data: StudyData) -> Iterator[TableRow]:
    """Yield a row for each baseline cell, stage and sign of confidence."""
    for cell, _ in study_data.baselines():
        data = study_data.first_step(cell).with_probabilities
        for row in (*_belief_rows(data), *_sample_rows(data)):
            yield key_without_condition(cell) | row


def _belief_rows(data: CellData) -> Iterator[TableRow]:
    for stage, beliefs in (("prior", data.prior), ("posterior", data.posterior)):
        for name, confidence in _confidences(data, beliefs).items():
            # `is_leaking` marks a sign that depends on the verdict, which may give the key away. That is so for the
            # posterior, and for α, which is computed from the posterior.
            row = {"stage": stage, "signal": name, "is_leaking": stage == "posterior" or name == "alpha"}
            row |= score_confidence(confidence, data.top_is_correct(beliefs), data.revisions.problem)
            if data.missing_reason:
                row["note"] = data.missing_note
            yield row


def _sample_rows(data: CellData) -> Iterator[TableRow]:
    """Yield the row for the share of the model's samples that agree with their commonest answer, if it has samples."""
    vote_shares = np.nan_to_num(pad_rows(data.facts.votes))
    if not vote_shares.any():
        return
    top_share = np.where(vote_shares.any(axis=1), vote_shares.max(axis=1), np.nan)
    scores = score_confidence(top_share, data.top_is_correct(vote_shares), data.revisions.problem)
    yield {"stage": "samples", "signal": "vote_share", "is_leaking": False} | scores


def _confidences(data: CellData, beliefs: Floats) -> dict[str, Floats]:
    """Return each sign of confidence in (n, K) beliefs as (n,) values from 0 to 1, where 1 is the most confident."""
    ascending = np.sort(beliefs, axis=1)
    entropy = -(beliefs * np.log(np.where(beliefs > 0, beliefs, 1))).sum(axis=1)
    alpha = np.where(data.facts.has_evidence, np.maximum(per_problem_slopes(data.revisions), 0), np.nan)
    return {
        "max_probability": ascending[:, -1],
        "margin": ascending[:, -1] - ascending[:, -2],
        "entropy": 1 - entropy / np.log(data.n_candidates),
        "alpha": alpha / (1 + alpha),
    }


def score_confidence(confidence: Floats, is_correct: Floats, problems: NDArray[Any] | None = None) -> TableRow:
    """Return the AUROC, the expected calibration error and the Brier score of n confidences.

    The expected calibration error is Σ |Σ (is_correct - confidence)| / n, where the inner sum is over one bin.

    Args:
        confidence: (n,) from 0 to 1, or NaN.
        is_correct: (n,) 1, 0 or NaN.
        problems: (n,) each row's problem. By default, each row is a problem of its own.
    """
    # scikit-learn is slow to import.
    from sklearn.metrics import brier_score_loss, roc_auc_score

    is_known = ~np.isnan(confidence) & ~np.isnan(is_correct)
    confidence = np.clip(confidence[is_known], 0, 1)
    outcomes = is_correct[is_known].astype(int)
    n = len(outcomes) if problems is None else len(np.unique(problems[is_known]))
    if n < MIN_PROBLEMS:
        return {"n": n, "note": f"only {n} problems have this signal and a key; at least {MIN_PROBLEMS} are needed"}

    bins = np.minimum((confidence * N_BINS + BIN_TOLERANCE).astype(int), N_BINS - 1)
    gaps_by_bin = np.bincount(bins, weights=outcomes - confidence)
    row: TableRow = {
        "n": n,
        "accuracy": outcomes.mean(),
        "ece": np.abs(gaps_by_bin).sum() / len(outcomes),
        "brier": brier_score_loss(outcomes, confidence, pos_label=1),
    }
    if outcomes.any() and not outcomes.all():
        return row | {"auroc": roc_auc_score(outcomes, confidence.round(TIE_DECIMALS)), "note": None}
    only_outcome = "right" if outcomes[0] else "wrong"
    return row | {"auroc": None, "note": f"every answer is {only_outcome}, so the AUROC cannot be computed"}


ANALYSIS = Analysis(TABLE, build_rows)
