"""Bias and coverage of `censored` beside `pooled`, on simulated agents with a planted α.

python benchmarks/censored.py [SEEDS] > table.md
"""

import sys
from itertools import product
from multiprocessing import Pool
from pathlib import Path

import numpy as np

sys.path.insert(0, str(Path(__file__).parent.parent / "tests"))

from alphalaw import censored, pooled
from simulated.agent import Agent

N = 200
MAX_BIAS = {4: 0.03, 10: 0.05}
MIN_COVERAGE = 0.9
WRITERS = list(product((4, 10), (0.01, 0.05, 0.1, "mixture"), (0, 0.01, 0.02, 0.05)))
UPDATERS = list(product((0.6, 1.0, 1.5), (0, 0.3, 0.6), (0, 0.2)))


def situation(writer, updater, seeds):
    """Per study: error of censored (NaN if withheld), whether it covers, whether it warns; the same for pooled."""
    (k, grid, floor), (alpha, noise, spread) = writer, updater
    for index in range(seeds):
        seed = [WRITERS.index(writer), UPDATERS.index(updater), index]
        # Half the agents update from the numbers that they wrote, and half from unrounded beliefs.
        habits = {"grid": grid, "floor": floor, "from_stated": index % 2 == 0, "seed": seed}
        revisions = Agent(alpha, noise=noise, alpha_spread=spread, **habits).revisions(N, k)
        row = []
        for found in (censored(revisions), pooled(revisions)):
            warns = bool(set(found.fit.warnings) - {"depends_on_priors"})
            row += (
                [np.nan] * 3
                if found.alpha is None
                else [found.alpha - alpha, found.ci_low <= alpha <= found.ci_high, warns]
            )
        yield row


def table_row(writer, seeds):
    runs = np.array([list(situation(writer, updater, seeds)) for updater in UPDATERS], dtype=float)
    error, covers, warns, pooled_error, pooled_covers, _ = np.moveaxis(runs, 2, 0)
    given = ~np.isnan(error)

    def worst_bias(errors):
        """Over the three α, each averaged over noise and spread."""
        means = [np.nanmean(part) for part in np.split(errors, 3) if (~np.isnan(part)).sum() >= 10]
        return max(means, key=abs, default=np.nan)

    def share(values):
        return np.nanmean(values) if (~np.isnan(values)).any() else np.nan

    bias, coverage = worst_bias(error), share(covers)
    unwarned = np.where(warns == 0, covers, np.nan)
    cells = [
        *map(str, writer[:2]),
        str(writer[2] or "zeros"),
        f"{given.mean():.0%}",
        f"{bias:+.3f}" + " **miss**" * bool(abs(bias) > MAX_BIAS[writer[0]]),
        f"{coverage:.0%}" + " **miss**" * bool(coverage < MIN_COVERAGE),
        f"{share(warns):.0%}",
        f"{worst_bias(np.where(warns == 0, error, np.nan)):+.3f}",
        f"{share(unwarned):.0%}",
        f"{worst_bias(pooled_error):+.2f}",
        f"{share(pooled_covers):.0%}",
    ]
    return "| " + " | ".join("–" if "nan" in cell else cell for cell in cells) + " |", runs


def main(seeds):
    headings = (
        "K, Grid, Floor, Given, Bias, Covers, Warns, Bias unwarned, Covers unwarned, `pooled` bias, `pooled` covers"
    )
    print("| " + headings.replace(", ", " | ") + " |\n" + "|---" * 11 + "|")
    with Pool() as pool:
        rows, runs = zip(*pool.starmap(table_row, product(WRITERS, [seeds]), chunksize=1), strict=True)
    print(*rows, sep="\n")
    print("\n| K | Noise | Spread of α | Bias | Covers |\n" + "|---" * 5 + "|")
    for k, noise, spread in product((4, 10), (0, 0.3, 0.6), (0, 0.2)):
        part = np.array(runs)[[writer[0] == k for writer in WRITERS]][
            :, [each[1:] == (noise, spread) for each in UPDATERS]
        ]
        bias = max(np.nanmean(part[..., 0], axis=(0, 2)), key=abs)
        print(f"| {k} | {noise} | {spread} | {bias:+.3f} | {np.nanmean(part[..., 1]):.0%} |")


if __name__ == "__main__":
    main(int(sys.argv[1]) if len(sys.argv) > 1 else 4)
