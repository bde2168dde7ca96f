"""How often a log that runs 40 questions ten times each gives a false gain, in each shape that such a log may have.

python benchmarks/repeats.py [--seeds 200]
"""

import argparse
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

sys.path.insert(0, str(Path(__file__).parent.parent / "tests"))

from alphalaw.analysis.rounds.accuracy import load_rounds
from simulated.repeats import SHAPES, imported_study, repeated_runs

REAL_GAIN = 0.3


def report(shape, true_gain, n_seeds):
    n_claimed = 0
    n_covered = 0
    problem_counts = set()
    for seed in range(n_seeds):
        with TemporaryDirectory() as folder:
            study_data = imported_study(Path(folder), repeated_runs(seed, shape, gain=true_gain))
            gain = load_rounds(study_data, *study_data.cells).gain(0, 1)
        low, high = gain.interval()
        n_claimed += gain.differs_from(0, 0)
        n_covered += low <= true_gain <= high
        problem_counts.add(gain.n)
    print(
        f"{shape}, true gain {true_gain}: of {n_seeds} logs, {n_claimed} claim a change and {n_covered} cover the "
        f"truth; problems counted: {sorted(problem_counts)}"
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", type=int, default=200)
    n_seeds = parser.parse_args().seeds
    for shape in SHAPES:
        report(shape, 0, n_seeds)
    report("one id per run", REAL_GAIN, n_seeds)


if __name__ == "__main__":
    main()
