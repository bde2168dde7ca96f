"""Scoring rules for forecasts of an event. For both, a lower score is better."""

import numpy as np

from alphalaw.stats.law import Floats

LEAST_PROBABILITY = 0.001
"""The log loss raises smaller probabilities to this, since a zero on what happened would make it infinite."""


def brier_score(forecasts: Floats, outcomes: Floats) -> Floats:
    """Return (forecast - outcome)², from 0 to 1, where an outcome is 1 if the event happened and 0 if it did not."""
    return np.asarray((forecasts - outcomes) ** 2)


def log_loss(probabilities_of_outcome: Floats) -> Floats:
    """Return minus the natural logarithm of the probability that was given to what happened."""
    return np.asarray(-np.log(np.maximum(probabilities_of_outcome, LEAST_PROBABILITY)))
