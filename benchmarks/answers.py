"""What answers alone can tell, on simulated agents with planted habits.

python benchmarks/answers.py [STUDIES]
"""

import sys
from collections import Counter
from itertools import product
from pathlib import Path

import numpy as np

sys.path.insert(0, str(Path(__file__).parent.parent / "tests"))

from alphalaw.analysis.comparing.quantities import CellMeasures
from alphalaw.analysis.diagnosis.diagnoses import diagnose
from alphalaw.analysis.rounds.rounds_table import step_rows
from simulated.answers import OBEDIENT, UNMOVED, Debate, answered_cell, loop, rounds_of

SETTINGS = list(product((2, 4, 10), (0.6, 0.8, 0.95)))
AGENTS = {
    "Bayesian": {},
    "Bayesian, one reliability": {"levels": [0.75]},
    "Bayesian that draws its answers at random": {"draws": True},
    "Always obeys": OBEDIENT,
    "Deference 2": {"deference": 2},
    "Never moves": UNMOVED,
}
COVERED = (
    "accuracy_after",
    "accuracy_gain",
    "right_to_wrong",
    "wrong_to_right",
    "follow_rate",
    "selectivity",
    "lost_by_yielding",
    "lost_by_holding",
)
"""The quantities whose intervals are tested against the truth."""
LOOPS = {"helps": (0.25, 0.05), "does nothing": (0.15, 0.1), "harms": (0.05, 0.15)}
"""The shares that each round mends and loses."""
DEBATES = {"helps": "bayesian", "does nothing": "unmoved", "harms": "copies"}


def fault_rate(n_studies, k, accuracy, habits):
    """Return the share of studies of 240 problems that get any diagnosis."""
    return np.mean([bool(diagnose(answered_cell(240, k, accuracy, seed, **habits))) for seed in range(n_studies)])


def coverage(n_studies, k, accuracy, **habits):
    """Return how often each quantity's interval holds the truth, where 50 problems give 1,200 rows.

    The truth is taken from 200,000 problems.
    """

    def simulate(n, seed, trials):
        data = answered_cell(n, k, accuracy, seed, trials=trials, **habits)
        return CellMeasures(data, rounds_of(data))

    truth = simulate(200_000, "truth", trials=1)
    studies = [simulate(50, seed, trials=24) for seed in range(n_studies)]
    shares = {}
    for name in COVERED:
        true_value = truth[name].estimate
        measures = [study[name] for study in studies]
        intervals = [measure.interval() for measure in measures if measure.is_known]
        shares[name] = np.mean([low <= true_value <= high for low, high in intervals])
    return shares


def summarise_claims(loops):
    """Return how often each effect is named, and how often some round is said to gain."""
    studies = [list(step_rows(rounds)) for rounds in loops]
    effects = Counter(steps[-1]["total_gain_effect"] for steps in studies)
    share_gaining = np.mean([steps[0]["later_gain_low"] > 0 for steps in studies])
    return {effect: count / len(studies) for effect, count in effects.items()}, share_gaining


def main(n_studies):
    print(f"Given a fault, from 240 problems; the settings are K and accuracy: {SETTINGS}")
    for name, habits in AGENTS.items():
        print(name, *(f"{fault_rate(n_studies, *setting, habits):.1%}" for setting in SETTINGS), flush=True)
    print(f"Coverage of {COVERED}")
    for setting in SETTINGS:
        shares = coverage(n_studies, *setting, deference=1, draws=True)
        print(setting, *(f"{share:.1%}" for share in shares.values()), flush=True)
    for (name, shares), n in product(LOOPS.items(), (240, 2000)):
        print(
            f"A loop of {n} problems that {name}:",
            *summarise_claims(loop(n, seed, *shares) for seed in range(n_studies)),
        )
    for name, habit in DEBATES.items():
        debates = (Debate.of(240, seed, habit).rounds() for seed in range(n_studies))
        print(f"A debate of 240 problems that {name}:", *summarise_claims(debates))


if __name__ == "__main__":
    main(int(sys.argv[1]) if sys.argv[1:] else 200)
