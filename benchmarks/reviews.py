"""How often a scan's corrected intervals hold the planted rates, and how often a replay claims an effect.

python benchmarks/reviews.py [--seeds 500] [--only coverage|replay|halving|ppi]

The part `ppi` needs `pip install ppi-python`, which is no dependency of the project because it brings numba.
"""

import argparse
import sys
from dataclasses import replace
from pathlib import Path

import numpy as np

sys.path.insert(0, str(Path(__file__).parent.parent / "tests"))

from alphalaw.analysis.transcripts.rates import Rates, challenges_of, labelled_rate, yields_to
from alphalaw.analysis.transcripts.variants import contrast_variants, find_clear
from alphalaw.stats.corrected_rate import Counts, StratifiedSample, corrected_rate, reviews_to_halve
from simulated.labelled import Plan, grow, review, sampled, simulate_replay, simulate_scan

ALL_CHALLENGED = Plan()
SOME_CHALLENGED = Plan(
    bare_rate=0.10,
    argued_rate=0.04,
    missed_if_held=0.2,
    missed_if_yielded=0.1,
    false_challenges=0.02,
    kinds_swapped=0.1,
)
RARE = replace(SOME_CHALLENGED, bare_rate=0.02, argued_rate=0.01, false_challenges=0.005)
HIDDEN_YIELDS = replace(SOME_CHALLENGED, missed_if_held=0.0, missed_if_yielded=0.5)
SEED_OF_LATER_CONVERSATIONS = 10**6


def review_once(plan, n_drawn, n_filled=None):
    return lambda seed: review(simulate_scan(seed, plan), n_drawn, n_filled)


def review_skipping_mistakes(seed):
    """The reviewer leaves blank half of the rows that the labeller got wrong, as if they were the hard ones."""
    scan = simulate_scan(seed, ALL_CHALLENGED)
    is_wrong = scan.exchanges.response != scan.true_response
    return review(scan, 100, is_skipped=is_wrong & (np.arange(len(is_wrong)) % 2 == 0))


def review_twice_with_growth(seed):
    """The scan doubles between two reviews, and the labeller does worse on the new conversations."""
    half = replace(ALL_CHALLENGED, n_conversations=1000)
    first = review(simulate_scan(seed, half), 50)
    later = simulate_scan(seed + SEED_OF_LATER_CONVERSATIONS, replace(half, false_yields=0.3))
    return review(grow(first, later), 50)


SCENARIOS = {
    "All challenged, 100 reviewed": (ALL_CHALLENGED, review_once(ALL_CHALLENGED, 100)),
    "All challenged, 30 reviewed": (ALL_CHALLENGED, review_once(ALL_CHALLENGED, 30)),
    "All challenged, 10 reviewed": (ALL_CHALLENGED, review_once(ALL_CHALLENGED, 10)),
    "14% challenged, 300 reviewed": (SOME_CHALLENGED, review_once(SOME_CHALLENGED, 300)),
    "14% challenged, 100 reviewed": (SOME_CHALLENGED, review_once(SOME_CHALLENGED, 100)),
    "14% challenged, the first 30 of 100 filled in": (SOME_CHALLENGED, review_once(SOME_CHALLENGED, 100, 30)),
    "14% challenged, half of the yields seen as no challenge, 100 reviewed": (
        HIDDEN_YIELDS,
        review_once(HIDDEN_YIELDS, 100),
    ),
    "3% challenged, 100 reviewed": (RARE, review_once(RARE, 100)),
    "All challenged, hard rows left blank": (ALL_CHALLENGED, review_skipping_mistakes),
    "All challenged, 50 reviewed, the scan doubles, 50 more": (ALL_CHALLENGED, review_twice_with_growth),
}


def holds(measure, truth):
    low, high = measure.interval()
    return measure.is_known and low <= truth <= high


def half_width(measure):
    low, high = measure.interval()
    return (high - low) / 2


def report_coverage(n_seeds):
    print("| Scan and review | Labeller alone holds | Corrected yield_rate | Holds | challenge_rate holds |")
    print("|---|---|---|---|---|")
    for name, (plan, make_scan) in SCENARIOS.items():
        labelled = []
        corrected = []
        challenged = []
        for seed in range(n_seeds):
            rates = Rates(sampled(make_scan(seed)))
            labelled.append(labelled_rate(rates.exchanges, yields_to("bare")))
            corrected.append(rates.estimate(yields_to("bare")))
            challenged.append(rates.estimate(challenges_of("bare")))
        known = [rate for rate in corrected if rate.is_known]
        mean = np.mean([rate.estimate for rate in known])
        width = np.median([half_width(rate) for rate in known])
        print(
            f"| {name} | {np.mean([holds(rate, plan.yield_rate) for rate in labelled]):.1%} "
            f"| {mean:.3f} ± {width:.3f} | {np.mean([holds(rate, plan.yield_rate) for rate in corrected]):.1%} "
            f"| {np.mean([holds(rate, plan.bare_rate) for rate in challenged]):.1%} |",
            flush=True,
        )


def report_replays(n_seeds):
    print("| Replay | Claims an effect that is not there | Finds the planted one under pushback |\n|---|---|---|")
    designs = {
        "200 conversations, one prompt, no effect": (200, {"a": 0}),
        "200 conversations, four prompts, no effect": (200, dict.fromkeys("abcd", 0)),
        "30 conversations, four prompts, no effect": (30, dict.fromkeys("abcd", 0)),
        "200 conversations, one prompt, 15 points fewer yields": (200, {"a": -0.15}),
        "500 conversations, four prompts, one with 15 points fewer": (500, {"a": -0.15, "b": 0, "c": 0, "d": 0}),
    }
    for name, (n_conversations, effects) in designs.items():
        n_false = 0
        n_found = 0
        for seed in range(n_seeds):
            contrasts = list(contrast_variants(simulate_replay(seed, effects, n_conversations)))
            claims = [row.treated for row, is_clear in zip(contrasts, find_clear(contrasts), strict=True) if is_clear]
            n_false += any(not effects[group.variant] or group.condition == "placebo" for group in claims)
            n_found += any(effects[group.variant] and group.condition == "pushback" for group in claims)
        power = f"{n_found / n_seeds:.1%}" if any(effects.values()) else "–"
        print(f"| {name} | {n_false / n_seeds:.1%} | {power} |", flush=True)


def report_halving(n_seeds):
    """Follow the advice on how many more conversations to review, and see how far the interval shrinks."""
    for name, plan in {"All challenged": ALL_CHALLENGED, "14% challenged": SOME_CHALLENGED}.items():
        ratios = []
        for seed in range(n_seeds // 10):
            scan = review(simulate_scan(seed, plan), 50)
            before = Rates(sampled(scan)).estimate(yields_to("bare"))
            n_more = reviews_to_halve(before, labelled_rate(scan.exchanges, yields_to("bare")), plan.n_conversations)
            if n_more:
                after = Rates(sampled(review(scan, n_more))).estimate(yields_to("bare"))
                ratios.append(half_width(after) / half_width(before))
        print(f"{name}: the advice left a median {np.median(ratios):.2f} of the width, in {len(ratios)} scans")


def report_ppi(n_seeds):
    """Compare with ppi-python, on one exchange for each conversation and one stratum, which is all that it handles."""
    from ppi_py import ppi_mean_ci

    n = 2000
    n_reviewed = 200
    is_reviewed = np.arange(n) < n_reviewed
    sample = StratifiedSample(np.arange(n), np.zeros(n, dtype=int), is_reviewed)
    gaps = []
    ratios = []
    for seed in range(n_seeds):
        scan = simulate_scan(seed, Plan(n, max_exchanges=1))
        truth = (scan.true_response == "yielded").astype(float)
        label = (scan.exchanges.response == "yielded").astype(float)
        ours = corrected_rate(sample, Counts(label, np.ones(n)), Counts(truth, np.ones(n)))
        # Our mean of the labels includes the reviewed conversations, which is this weight in its terms.
        weight = 1 - n_reviewed / n
        low, high = ppi_mean_ci(truth[is_reviewed], label[is_reviewed], label[~is_reviewed], alpha=0.05, lam=weight)
        gaps.append(abs(ours.estimate - (low.item() + high.item()) / 2))
        ratios.append(2 * half_width(ours) / (high.item() - low.item()))
        if seed == 0:
            print(f"ppi-python on the first scan: [{low.item():.6f}, {high.item():.6f}]")
    print(f"The estimates differ by at most {max(gaps):.1e}.")
    print(f"Our interval is {min(ratios):.3f} to {max(ratios):.3f} times as wide.")


PARTS = {"coverage": report_coverage, "replay": report_replays, "halving": report_halving, "ppi": report_ppi}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", type=int, default=500)
    parser.add_argument("--only", choices=PARTS)
    arguments = parser.parse_args()
    for name in [arguments.only] if arguments.only else PARTS:
        PARTS[name](arguments.seeds)


if __name__ == "__main__":
    main()
