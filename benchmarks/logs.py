"""Coverage, faults and ranks for an exact Bayesian's imported logs, whose verifier's error rates must be estimated.

python benchmarks/logs.py [LOGS]
"""

import sys
from itertools import product
from pathlib import Path

import numpy as np

sys.path.insert(0, str(Path(__file__).parent.parent / "tests"))

from alphalaw.analysis.quantities import QUANTITIES
from alphalaw.analysis.scorecard import ranking
from alphalaw.store.ledger.studies import Cell
from test_estimated_rates import VERIFIERS, cells, covers, is_faulted

COPIES = 10


def are_ranked_apart(copies):
    distances = {Cell("", str(at), "", "", ""): QUANTITIES["distance"].of(data) for at, data in enumerate(copies)}
    return any(ranking(cell, distances)["rank"] > 1 for cell in distances)


def main(logs):
    for place, (verifier, n) in enumerate(product(VERIFIERS, (200, 1000))):
        covered, widths, faulted, apart = [], [], 0, 0
        for seed in range(logs // COPIES):
            copies = cells(COPIES, n, VERIFIERS[verifier], seed=[n, seed])
            covered += map(covers, copies)
            widths += [np.ptp(data.alpha().interval()) / 2 for data in copies]
            faulted, apart = faulted + sum(map(is_faulted, copies)), apart + are_ranked_apart(copies)
        row = {"Verifier": verifier, "Rows": f"{n:,}"}
        row |= {name: f"{np.mean([each[name] for each in covered]):.1%}" for name in covered[0]}
        row |= {"Half-width of α": f"{np.median(widths):.2f}", "Faulted": f"{faulted} of {len(covered)}"}
        row |= {"Ranked apart": f"{apart} of {logs // COPIES}"}
        if not place:
            print("| " + " | ".join(row) + " |\n" + "|---" * len(row) + "|")
        print("| " + " | ".join(row.values()) + " |", flush=True)


if __name__ == "__main__":
    main(int(sys.argv[1]) if sys.argv[1:] else 200)
