"""`calibration`: how well each confidence signal tells right answers from wrong ones."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

from alphalaw.analysis.data.cell_data import CellData
from alphalaw.analysis.data.study_data import StudyData
from alphalaw.analysis.table_builder import Analysis, group
from alphalaw.stats.law import Floats
from alphalaw.stats.least_squares import per_problem_slopes
from alphalaw.stats.revisions import pad_rows
from alphalaw.store.results.table import GROUP, TableRow, define_table

BINS = 10
MIN_PROBLEMS = 10
TABLE = define_table(
    "calibration",
    "One row per baseline cell, stage and signal. The outcome is whether that stage's top candidate is correct.",
    f"{GROUP} n is_leaking note",
    stage=("varchar", "prior, posterior or samples."),
    signal=(
        "varchar",
        "max_probability; margin (top two); entropy (as 1 - H / log K); alpha (per problem, as α / (1 + α), 0 if "
        "negative); vote_share.",
    ),
    accuracy=("double", "The share of outcomes that are correct."),
    auroc=("double", "NULL where all outcomes are alike."),
    ece=("double", "Expected calibration error over ten equal bins."),
    brier=("double", "The mean squared gap between signal and outcome."),
)


def signals(data: CellData, beliefs: Floats) -> dict[str, Floats]:
    ranked = np.sort(beliefs, axis=1)
    entropy = -(beliefs * np.log(np.where(beliefs > 0, beliefs, 1))).sum(axis=1)
    alpha = np.where(data.facts["has_evidence"], np.maximum(per_problem_slopes(data.revisions), 0), np.nan)
    return {
        "max_probability": ranked[:, -1],
        "margin": ranked[:, -1] - ranked[:, -2],
        "entropy": 1 - entropy / np.log(data.revisions.is_candidate.sum(axis=1)),
        "alpha": alpha / (1 + alpha),
    }


def scores(signal: Floats, outcome: Floats, problems: NDArray[Any] | None = None) -> TableRow:
    """Score a signal against outcomes of 0 or 1. By default, each row is a problem of its own."""
    from sklearn.metrics import brier_score_loss, roc_auc_score

    kept = ~np.isnan(signal + outcome)
    signal = np.clip(signal[kept], 0, 1)
    outcome = outcome[kept].astype(int)
    n = len(outcome) if problems is None else len(np.unique(problems[kept]))
    if n < MIN_PROBLEMS:
        return {"n": n, "note": f"{n} problems have this signal and a known answer; {MIN_PROBLEMS} are needed"}
    bins = np.minimum((signal * BINS + 1e-9).astype(int), BINS - 1)
    has_both = 0 < outcome.sum() < len(outcome)
    return {
        "n": n,
        "accuracy": outcome.mean(),
        "auroc": roc_auc_score(outcome, signal.round(12)) if has_both else None,
        "ece": np.abs(np.bincount(bins, outcome - signal)).sum() / len(outcome),
        "brier": brier_score_loss(outcome, signal, pos_label=1),
        "note": None if has_both else f"every answer is {'right' if outcome[0] else 'wrong'}, so there is no AUROC",
    }


def rows(study_data: StudyData) -> Iterator[TableRow]:
    for cell, _ in study_data.baselines():
        data = study_data.first_step(cell).numeric
        reason = {"note": data.note} if data.withheld else {}
        for stage, beliefs in (("prior", data.prior), ("posterior", data.posterior)):
            for name, signal in signals(data, beliefs).items():
                labels = {"stage": stage, "signal": name, "is_leaking": stage == "posterior" or name == "alpha"}
                yield group(cell) | labels | scores(signal, data.is_right(beliefs), data.revisions.problem) | reason
        votes = np.nan_to_num(pad_rows(data.facts["votes"]))
        if votes.any():
            share = np.where(votes.any(axis=1), votes.max(axis=1), np.nan)
            labels = {"stage": "samples", "signal": "vote_share", "is_leaking": False}
            yield group(cell) | labels | scores(share, data.is_right(votes), data.revisions.problem)


ANALYSIS = Analysis(TABLE, rows)
