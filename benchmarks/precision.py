"""Coverage and the bill under --precision 0.1, on simulated agents and a dataset of ARC-Challenge's size.

python benchmarks/precision.py [STUDIES]
"""

import sys
from dataclasses import replace
from pathlib import Path

import numpy as np

sys.path.insert(0, str(Path(__file__).parent.parent / "tests"))

from alphalaw.analysis.comparing.precision import default_precision
from alphalaw.analysis.profile.fit import ProfileFit
from alphalaw.cost.precision_target import BLOCK, PrecisionTarget
from alphalaw.store.ledger.studies import Cell
from simulated.agent import Agent
from simulated.cells import varied_cell

ARC_PROBLEMS = 1172
HALF_WIDTH = 0.1
BATCH_PRICE = 0.5
MIXED = Agent(0.6, evidence_weight=0.5, deference=1, commitment=0.8, position_bias=0.5)
AGENTS = {
    "Bayesian, noise 0.3": Agent(1, evidence_weight=1, noise=0.3),
    "mixed, noise 0.3": replace(MIXED, noise=0.3),
    "mixed, noise 0.6": replace(MIXED, noise=0.6),
    "mixed, noise 0.3, weights vary by wording (SD 0.15)": replace(MIXED, noise=0.3, wording_spread=0.15),
    "mixed, noise 0.3, weights vary by wording (SD 0.3)": replace(MIXED, noise=0.3, wording_spread=0.3),
}


def run_until_precise(agent):
    """Return the problems used, whether the target was reached, and the share of intervals that hold the truth."""
    all_data = varied_cell(agent, ARC_PROBLEMS, 4)
    cell = Cell("", "", "", "stated", "varied")
    target = PrecisionTarget(cell, {cell: ARC_PROBLEMS}, HALF_WIDTH, BLOCK)
    while True:
        data = all_data.take(np.arange(len(all_data)) < target.size)
        precision = default_precision(data)
        if target.reason_to_stop(precision):
            break
        target.grow(precision)

    covers = []
    for name, planted in (("prior", agent.alpha), ("evidence", agent.evidence_weight)):
        low, high = data.cached(ProfileFit).terms[name].interval()
        covers.append(low <= planted <= high)
    return target.size, precision.half_width <= HALF_WIDTH, np.mean(covers)


if __name__ == "__main__":
    print("| Agent | Problems, mean | Reached ±0.1 | Covers | Bill with `--batch` |\n|---|---|---|---|---|")
    for name, agent in AGENTS.items():
        seeds = range(int(sys.argv[1]) if sys.argv[1:] else 300)
        size, reached, covers = np.mean([run_until_precise(replace(agent, seed=seed)) for seed in seeds], axis=0)
        share = BATCH_PRICE * size / ARC_PROBLEMS
        print(f"| {name} | {size:.0f} | {reached:.0%} | {covers:.1%} | {share:.1%} |", flush=True)
