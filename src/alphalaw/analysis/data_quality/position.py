"""Does a model favour a place in the list, whatever candidate stands there?"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from alphalaw.analysis.data.cell_data import CellData
from alphalaw.stats.influence import sum_by_problem
from alphalaw.stats.law import Floats

MIN_PROBLEMS = 20
MIN_Z = 3.5
"""High, because every position is tried twice."""
MIN_EXCESS_CHOICES = 0.1
MIN_EXCESS_GAIN = 0.03


def favoured_position(data: CellData) -> int | None:
    """A position that tops the prior more often than it is correct, or that gains without being endorsed."""
    shown, correct = data.revisions.is_candidate, data.facts["correct"][:, None]
    if data.n_problems < MIN_PROBLEMS:
        return None
    positions = np.arange(shown.shape[1])
    tops = data.prior == data.prior.max(axis=1, keepdims=True)
    deserved = np.where(correct < 0, shown / shown.sum(axis=1, keepdims=True), positions == correct)
    choices = tops / tops.sum(axis=1, keepdims=True) - deserved

    # Among the candidates that the verdict does not name, who ends with more than the prior's share? A position
    # that the prior shuns gains from any softening, so it must also end with more than an even share.
    others = shown & (positions != data.facts["endorsed"][:, None]) & (positions != data.facts["rejected"][:, None])
    before, after, even = (_shares(beliefs * others) for beliefs in (data.prior, data.posterior, 1.0))
    has_mass = before.any(axis=1, keepdims=True) & after.any(axis=1, keepdims=True)
    problems = data.revisions.problem
    gain = _clear_mean((after - before) * has_mass, problems, MIN_EXCESS_GAIN)
    lead = _clear_mean((after - even) * has_mass, problems, MIN_EXCESS_GAIN)

    for excess in (_clear_mean(choices, problems, MIN_EXCESS_CHOICES), np.minimum(gain, lead)):
        if excess.any():
            return int(excess.argmax())
    return None


def _shares(weights: Floats) -> Floats:
    return np.asarray(weights / np.maximum(weights.sum(axis=1, keepdims=True), 1e-300))


def _clear_mean(excess: Floats, problems: NDArray[Any], least: float) -> Floats:
    """Return each position's mean, or 0 where it is small or may be chance. The error is clustered by problem."""
    mean = excess.mean(axis=0)
    _, residuals = sum_by_problem(problems, excess - mean)
    standard_error = np.sqrt((residuals**2).sum(axis=0)) / len(excess)
    return np.where((mean > least) & (mean > MIN_Z * standard_error), mean, 0)
