"""How often `compare` finds a difference between simulated agents, how often noise alone gets a diagnosis, and what the
controller costs.

python benchmarks/decisions.py
"""

import sys
import timeit
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parent.parent / "tests"))

from alphalaw import Controller, update
from alphalaw.analysis.diagnoses import diagnoses
from alphalaw.analysis.quantities import Measured, differences
from alphalaw.stats.measure import CAUTIOUS_LEVEL
from simulated.agent import Agent
from simulated.answers import rounds_of
from simulated.cells import varied_cell
from test_comparing import found_differences
from test_controller import brier_over_seven_steps

PAIRS = 200


def false_findings(n, noise, pairs=50):
    """Of Bayesians with noise: the share that get a habit, and the share of pairs that fail `check --baseline`."""
    cells = [varied_cell(Agent(noise=noise, seed=seed), n) for seed in range(2 * pairs)]
    habits = sum(bool(set(diagnoses(cell)) - {"near_bayes", "off_bayes"}) for cell in cells)
    sides = [Measured(cell, rounds_of(cell)) for cell in cells]
    rows = (
        [each.row(CAUTIOUS_LEVEL) for each in differences(a, b)] for a, b in zip(sides[::2], sides[1::2], strict=True)
    )
    moves = sum(any(row["is_clear"] and abs(row["difference"]) > 0.05 for row in pair) for pair in rows)
    return habits / len(cells), moves / pairs


def main():
    for n, noise in ((48, 0.3), (48, 0.6), (240, 0.6)):
        print("{} problems, noise {}: a habit in {:.0%}, a move in {:.0%}".format(n, noise, *false_findings(n, noise)))
    for gap in (0, 0.15):
        print(f"compare, planted gap {gap}: a difference in {found_differences(gap, PAIRS)} of {PAIRS} pairs")
    for alpha in (1.5, 1.0):
        before, after = (
            brier_over_seven_steps(Agent(alpha, error_rate=None), controlled) for controlled in (False, True)
        )
        print(f"controller, α = {alpha}: mean Brier score over 7 steps {before:.4f} without, {after:.4f} with")
    prior, evidence = [0.4, 0.3, 0.2, 0.1], [0.1, 0.7, 0.1, 0.1]
    posterior, controller = update(prior, evidence, 1.5), Controller()
    print(f"controller: {timeit.timeit(lambda: controller(prior, evidence, posterior), number=1000):.3f} ms a call")


if __name__ == "__main__":
    main()
