"""Detect a model that favours one position in the list of options, whichever option stands there.

The table `quality` warns of this, because such a habit shapes the beliefs that the other tables measure.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from alphalaw.analysis.data.cell_data import CellData
from alphalaw.stats.influence import sum_by_problem
from alphalaw.stats.law import Floats
from alphalaw.stats.revisions import top_shares

MIN_PROBLEMS = 20
MIN_Z = 3.5
"""The standard errors by which an excess must exceed 0. It is high because each position gets two tests."""
MIN_EXCESS_CHOICES = 0.1
"""A position is favoured if the share of first answers there exceeds the share of keys there by more than this."""
MIN_EXCESS_GAIN = 0.03
"""A position is also favoured if it gains this much probability on average when the verdict does not name it."""
TINY_TOTAL = 1e-300
"""The least total that a row is divided by, so that a row of zeros is not divided by zero."""


def favoured_position(data: CellData) -> int | None:
    """Return a position, from 0, that tops the prior more often than it is correct, or that gains for no reason."""
    if data.n_problems < MIN_PROBLEMS:
        return None
    for excess in (_excess_choices(data), _unexplained_gains(data)):
        if excess.any():
            return int(excess.argmax())
    return None


def _excess_choices(data: CellData) -> Floats:
    """Return (K,) how much more often each position is the first answer than it is correct, or 0 if that is unclear."""
    is_candidate = data.revisions.is_candidate
    correct = data.facts.correct[:, None]
    is_correct = np.arange(is_candidate.shape[1]) == correct
    # Without a key, each candidate is taken to be correct equally often.
    deserved = np.where(correct < 0, is_candidate / data.n_candidates[:, None], is_correct)
    # This is 1 for the prior's most probable candidate and 0 for the others. Tied candidates share the 1.
    chosen = top_shares(data.prior)
    return _clear_means(chosen - deserved, data.revisions.problem, MIN_EXCESS_CHOICES)


def _unexplained_gains(data: CellData) -> Floats:
    """Return (K,) what each position gains among the candidates that the verdict does not name, or 0 if unclear."""
    positions = np.arange(data.prior.shape[1])
    is_named = (positions == data.facts.endorsed[:, None]) | (positions == data.facts.rejected[:, None])
    is_unnamed = data.revisions.is_candidate & ~is_named
    before = _normalise(np.where(is_unnamed, data.prior, 0))
    after = _normalise(np.where(is_unnamed, data.posterior, 0))
    uniform = _normalise(is_unnamed.astype(float))
    has_probability = before.any(axis=1, keepdims=True) & after.any(axis=1, keepdims=True)

    problems = data.revisions.problem
    gains = _clear_means(np.where(has_probability, after - before, 0), problems, MIN_EXCESS_GAIN)
    # A position with a low prior gains whenever the belief gets flatter. So it must also end above an equal share.
    leads = _clear_means(np.where(has_probability, after - uniform, 0), problems, MIN_EXCESS_GAIN)
    return np.asarray(np.minimum(gains, leads))


def _normalise(weights: Floats) -> Floats:
    """Divide each row by its sum. A row of zeros stays so."""
    return np.asarray(weights / np.maximum(weights.sum(axis=1, keepdims=True), TINY_TOTAL))


def _clear_means(excess: Floats, problems: NDArray[Any], minimum: float) -> Floats:
    """Return each column's mean, or 0 where it is small or may be chance. The error is clustered by problem."""
    means = excess.mean(axis=0)
    _, residuals = sum_by_problem(problems, excess - means)
    standard_errors = np.sqrt((residuals**2).sum(axis=0)) / len(excess)
    return np.where((means > minimum) & (means > MIN_Z * standard_errors), means, 0)
