"""The smallest effects that are worth reporting.

A finding is clear only when its whole interval lies beyond the margin for its kind of quantity. Without margins, a
large study would report differences that are real but too small to matter.
"""

ALPHA_MARGIN = 0.03
"""For a difference in α."""
WEIGHT_MARGIN = 0.1
"""For a term of the profile that multiplies a log-probability, such as the prior weight."""
BONUS_MARGIN = 0.25
"""For a term of the profile that adds log-odds: deference and commitment."""
DISTANCE_MARGIN = 0.01
"""For a difference in the distance from Bayes' rule."""
RELIABILITY_MARGIN = 0.05
"""For the gap between the reliability that a model acts on and the source's stated or real reliability."""
DRIFT_MARGIN = 0.005
"""For the drift of a belief along a trace. Noise in the readings can leave a bias of nearly this size."""
RATE_MARGIN = 0.0
"""For a difference in a rate or an accuracy, where any real difference counts."""
MAX_LOST_SHARE = 0.2
"""A cell that loses more than this share of its trials to refusals and failures is neither ranked nor near Bayes."""
