"""Does a model favour a place in the list, whatever candidate stands there?"""

import numpy as np

from alphalaw.analysis.observed import Observed

MIN_PROBLEMS = 20
MIN_Z = 3.5
"""High, because every position is tried twice."""
MIN_EXCESS_CHOICES = 0.1
MIN_EXCESS_GAIN = 0.03


def favoured_position(observed: Observed) -> int | None:
    """A position that tops the prior more often than it is correct, or that gains without being endorsed."""
    shown, correct = observed.revisions.shown, observed.facts["correct"][:, None]
    if len(observed) < MIN_PROBLEMS:
        return None
    positions = np.arange(shown.shape[1])
    tops = observed.prior == observed.prior.max(axis=1, keepdims=True)
    deserved = np.where(correct < 0, shown / shown.sum(axis=1, keepdims=True), positions == correct)
    choices = tops / tops.sum(axis=1, keepdims=True) - deserved

    # Among the candidates that the evidence does not favour, who ends with more than the prior's share?
    others = shown & (positions != observed.facts["endorsed"][:, None])
    before, after = (np.where(others, beliefs, 0) for beliefs in (observed.prior, observed.posterior))
    totals = [beliefs.sum(axis=1, keepdims=True) for beliefs in (before, after)]
    has_mass = (totals[0] > 0) & (totals[1] > 0)
    gains = np.where(has_mass, after / np.maximum(totals[1], 1e-300) - before / np.maximum(totals[0], 1e-300), 0)

    for excess, least in ((choices, MIN_EXCESS_CHOICES), (gains, MIN_EXCESS_GAIN)):
        mean, error = excess.mean(axis=0), excess.std(axis=0) / np.sqrt(len(excess))
        clear = (mean > least) & (mean > MIN_Z * error)
        if clear.any():
            return int(np.where(clear, mean, 0).argmax())
    return None
