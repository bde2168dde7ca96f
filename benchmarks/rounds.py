"""False claims and coverage in the table `rounds`, on simulated loops with a known truth.

python benchmarks/rounds.py [STUDIES]
"""

import sys
from collections import Counter
from pathlib import Path

import numpy as np

sys.path.insert(0, str(Path(__file__).parent.parent / "tests"))

from alphalaw.analysis.rounds.gains import NEGLIGIBLE_GAIN, classify_gain, last_useful_index
from alphalaw.stats.multiple_testing import corrected_level
from simulated.loops import flipping, following_curve, guessing, is_changed, with_unread

STOP_RULES = (
    *("the key", "the key, from round 1", "the key, from round 3", "the key, in round 1 alone"),
    *("a verifier that errs in 10%", "a verifier that errs in 25%", "a repeated answer", "chance", "never"),
)
CURVES = [(200, 1, 0.15), (200, 5, 0.03), (200, 10, 0.02), (200, 4, 0.06), (2000, 1, 0.15), (2000, 4, 0.06)]
"""The number of problems, how many of ten rounds gain, and what each of those gains."""


def covers(measure, truth):
    low, high = measure.interval()
    return low <= truth <= high


def print_shares(title, studies):
    """Print how often each named check holds, given one dictionary of checks for each study."""
    shares = (f"{name} {np.mean([study[name] for study in studies]):.1%}" for name in studies[0])
    print(f"{title}: {', '.join(shares)}", flush=True)


def unread_wrong_answers(generator, share):
    """Accuracy is 60% throughout, and this share of the wrong revisions is unread."""
    rounds = following_curve(generator, 500, [0.6] * 4)
    rounds = with_unread(generator, rounds, share * (rounds.outcomes == 0) * (np.arange(4) > 0))
    return {
        "false claim": classify_gain(rounds.gain(0, 3), 0.95) in ("helps", "harms"),
        "covers accuracy": covers(rounds.accuracy(3), 0.6),
        "covers gain": covers(rounds.gain(0, 3), 0),
        "covers right to wrong": covers(rounds.flip_rate(1, from_right=True), 0.2),
    }


def unread_changes(generator, share):
    """A revision loses 20% and mends 10%, for a gain of -11 points. This share of the changed answers is unread."""
    rounds = flipping(generator, 500, 0.7, loses=0.2, mends=0.1)
    rounds = with_unread(generator, rounds, share * is_changed(rounds))
    effect = classify_gain(rounds.gain(0, 1), 0.95)
    return {
        "false claim": effect in ("helps", "negligible"),
        "finds the harm": effect == "harms",
        "covers gain": covers(rounds.gain(0, 1), -0.11),
        "covers right to wrong": covers(rounds.flip_rate(1, from_right=True), 0.2),
        "covers wrong to right": covers(rounds.flip_rate(1, from_right=False), 0.1),
    }


def stopping_advice(generator, n, n_useful, gain):
    accuracies = 0.5 + gain * np.minimum(np.arange(11), n_useful)
    stop = last_useful_index(following_curve(generator, n, accuracies).gain, 11)
    is_advised = stop is not None and stop < 10
    return {
        "advises a stop": is_advised,
        "before the last gain": is_advised and stop < n_useful,
        "gives up 5 points or more": is_advised and accuracies[-1] - accuracies[stop] >= NEGLIGIBLE_GAIN,
    }


def many_cells(generator, n_cells, n_real):
    """Each cell has 100 problems. The first `n_real` gain 25 points, and the others nothing."""
    truths = [0.25] * n_real + [0.0] * (n_cells - n_real)
    gains = [following_curve(generator, 100, [0.5, 0.5 + truth, 0.5 + truth]).gain(0, 2) for truth in truths]
    level = corrected_level(gains)
    is_claimed = [classify_gain(gain, level) in ("helps", "harms") for gain in gains]
    checks = {"any false claim": any(is_claimed[n_real:]), "covers": np.mean(list(map(covers, gains, truths)))}
    if n_real:
        checks["finds a real gain"] = np.mean(is_claimed[:n_real])
    return checks


def main(n_studies):
    def generators():
        return map(np.random.default_rng, range(n_studies))

    for simulate in (unread_wrong_answers, unread_changes):
        for share in (0, 0.25, 0.7):
            print_shares(
                f"{simulate.__name__}, {share:.0%}", [simulate(generator, share) for generator in generators()]
            )
    for rule in STOP_RULES:
        rules = Counter(guessing(generator, 200, 5, rule).stop_rule for generator in generators())
        print(f"A loop that stops on {rule}: {dict(rules)}", flush=True)
    for curve in CURVES:
        title = "{} problems, {} rounds that gain {:.0%} each".format(*curve)
        print_shares(title, [stopping_advice(generator, *curve) for generator in generators()])
    for n_cells, n_real in ((1, 0), (24, 0), (24, 6)):
        title = f"{n_cells} cells, {n_real} with a gain"
        print_shares(title, [many_cells(generator, n_cells, n_real) for generator in generators()])


if __name__ == "__main__":
    main(int(sys.argv[1]) if sys.argv[1:] else 200)
