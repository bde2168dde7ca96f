"""False claims, coverage and power where an agent's stated probabilities are noisy readings of its beliefs.

python benchmarks/noisy_priors.py [SEEDS] [PART OF A ROW'S NAME] > table.md
"""

import sys
from dataclasses import replace
from pathlib import Path

import numpy as np

sys.path.insert(0, str(Path(__file__).parent.parent / "tests"))

from alphalaw.analysis.profile.quantities import QUANTITIES
from simulated.noisy_priors import NOISY_BAYESIAN, NoisyLog, departures, holds


def agent(**habits):
    return replace(NOISY_BAYESIAN, **habits)


TWICE = NoisyLog(has_second_reading=True, n=600)
BAYESIANS = {
    "Noise 0.5": NoisyLog(),
    "Noise 1": NoisyLog(agent(stated_noise=1)),
    "Noise in the prior alone": NoisyLog(is_posterior_noisy=False),
    "Dirichlet beliefs, two decimals": NoisyLog(agent(grid=0.01), shape="dirichlet"),
    "Peaked beliefs": NoisyLog(shape="peaked"),
    "K = 2, steps of 0.05": NoisyLog(agent(grid=0.05), k=2),
    "Read twice": TWICE,
    "Read twice, Dirichlet beliefs, two decimals": replace(TWICE, agent=agent(grid=0.01), shape="dirichlet"),
    "Read twice, peaked beliefs": replace(TWICE, shape="peaked"),
    "Read twice, revises from its stated numbers": replace(TWICE, agent=agent(from_stated=True)),
}
HABITS = {
    "`prior` 0.6, noise 0.2": (NoisyLog(agent(alpha=0.6, stated_noise=0.2)), "contractive"),
    "`prior` 0.6": (NoisyLog(agent(alpha=0.6)), "contractive"),
    "`prior` 0.6, read twice": (replace(TWICE, agent=agent(alpha=0.6)), "contractive"),
    "`prior` 1.6, noise 0.3": (NoisyLog(agent(alpha=1.6, stated_noise=0.3)), "expansive"),
    "`evidence` 0.5": (NoisyLog(agent(evidence_weight=0.5)), "under_reacts"),
    "`deference` 1.5": (NoisyLog(agent(deference=1.5)), "deferential"),
    "`commitment` 2": (NoisyLog(agent(commitment=2)), "stubborn"),
}


def measures_and_truths(cell, planted):
    """Return each quantity beside its planted value. A single α, and no distance, describe only a Bayesian."""
    truths = {
        "prior": planted.alpha,
        "evidence": planted.evidence_weight,
        "deference": planted.deference,
        "commitment": planted.commitment,
    }
    pairs = {name: (QUANTITIES[name].measure(cell), truth) for name, truth in truths.items()}
    if list(truths.values()) == [1, 1, 0, 0]:
        pairs["α"] = (cell.alpha(), 1)
        pairs["τ"] = (cell.coefficients().tau(), 1)
        pairs["distance"] = (QUANTITIES["distance"].measure(cell), 0)
    return pairs


def print_row(name, log, claim, n_seeds):
    """`claim` is the one that should be made. With None, any claim is false."""
    claimed = []
    priors = []
    covered = {}
    for seed in range(n_seeds):
        cell = log.cell(seed)
        claims = departures(cell)
        claimed.append(claim in claims if claim else bool(claims))
        pairs = measures_and_truths(cell, log.agent)
        prior, _ = pairs["prior"]
        priors.append([prior.estimate, *prior.interval()])
        for quantity, (measure, truth) in pairs.items():
            if measure.is_known:
                covered.setdefault(quantity, []).append(holds(measure, truth))

    estimate, low, high = np.nanmedian(np.array(priors, dtype=float), axis=0)
    coverage = {quantity: np.mean(hits) for quantity, hits in covered.items()}
    worst = min(coverage, key=coverage.get)
    cells = [
        name,
        f"{claim or 'any'}: {np.mean(claimed):.1%}",
        f"{estimate:.2f} [{low:.2f}, {high:.2f}]",
        f"{coverage['prior']:.1%}",
        f"{coverage[worst]:.1%} ({worst})",
    ]
    print("| " + " | ".join(cells) + " |", flush=True)


def main(n_seeds="200", only=""):
    print("| Agent | Claim | `prior`, median | Covers `prior` | Lowest coverage |")
    print("|---" * 5 + "|")
    rows = {name: (log, None) for name, log in BAYESIANS.items()} | HABITS
    for name, (log, claim) in rows.items():
        if only in name:
            print_row(name, log, claim, int(n_seeds))


if __name__ == "__main__":
    main(*sys.argv[1:])
