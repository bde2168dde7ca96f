"""Name the quantities that are measured on a cell's `Rounds`, for the scorecard, `compare` and `check`."""

from collections.abc import Callable

from alphalaw.analysis.rounds.accuracy import Rounds
from alphalaw.stats.measure import Measure

FIRST_ROUND_QUANTITIES: dict[str, Callable[[Rounds], Measure]] = {
    "accuracy_before": lambda rounds: rounds.accuracy(0),
    "accuracy_after": lambda rounds: rounds.accuracy(1),
    "accuracy_gain": lambda rounds: rounds.gain(0, 1),
    "right_to_wrong": lambda rounds: rounds.flip_rate(1, from_right=True),
    "wrong_to_right": lambda rounds: rounds.flip_rate(1, from_right=False),
}
"""The quantities that compare the first answer with the answer after one round."""
LAST_ROUND_QUANTITIES: dict[str, Callable[[Rounds], Measure]] = {
    "final_accuracy": lambda rounds: rounds.accuracy(-1),
    "total_gain": lambda rounds: rounds.gain(0, -1),
    "gain": lambda rounds: rounds.gain(-2, -1),
    "turn_of_flip": lambda rounds: rounds.turn_of_flip,
}
"""The quantities that run to the end of the conversations. `gain` is that of the last round alone."""
