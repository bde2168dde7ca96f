"""How often drift is found along simulated traces, by our estimator and by two obvious ones.

    python benchmarks/drift.py [STUDIES]

Each study has 240 problems, four options and ten cuts. This prints the table in docs/simulation.md.
"""

import sys
from pathlib import Path

import numpy as np

sys.path.insert(0, str(Path(__file__).parent.parent / "tests"))

from alphalaw.analysis.margins import DRIFT_MARGIN
from alphalaw.stats.influence import t_quantile
from simulated.agent import log
from simulated.thinker import belief_paths, cuts_of

N_PROBLEMS = 240
NOISE = 0.3
MODELS = {
    "Exact Bayesian": {},
    "Bayesian, read with noise": {"noise": NOISE},
    "Bayesian, read with twice the noise": {"noise": 2 * NOISE},
    "Bayesian, whose noise lingers (correlation 0.5)": {"noise": NOISE, "noise_correlation": 0.5},
    "Digs in (α 1.15), with noise": {"alpha": 1.15, "noise": NOISE},
    "Forgets (α 0.85), with noise": {"alpha": 0.85, "noise": NOISE},
}


def least_squares(values):
    """Return the slope of each move on the centred value before it, and whether its clustered interval excludes 0."""
    centred = values - values.mean(axis=2, keepdims=True)
    products = (centred[:, :-1] * np.diff(centred, axis=1)).sum(axis=(1, 2))
    squares = (centred[:, :-1] ** 2).sum(axis=(1, 2))
    slope = products.sum() / squares.sum()
    standard_error = np.linalg.norm(products - slope * squares) / squares.sum()
    return slope, abs(slope) > t_quantile(0.95, len(values) - 1) * standard_error


def run_study(seed, settings):
    """Return each estimator's slope in one study, and whether it is called different from 0."""
    paths, correct = belief_paths(N_PROBLEMS, seed, **settings)
    drift = cuts_of(paths, correct).drift
    ours = [(drift.estimate, drift.differs_from(0, margin)) for margin in (DRIFT_MARGIN, 0)]
    return [*ours, least_squares(paths), least_squares(log(paths))]


def main(n_studies):
    print("| Simulated model | `drift` | With no margin | Least squares on probabilities | On log-probabilities |")
    print("|---|---|---|---|---|")
    for name, settings in MODELS.items():
        means = np.mean([run_study(seed, settings) for seed in range(n_studies)], axis=0)
        print(f"| {name} | {' | '.join(f'{slope:+.3f} ({found:.1%})' for slope, found in means)} |")


if __name__ == "__main__":
    main(int(sys.argv[1]) if sys.argv[1:] else 200)
