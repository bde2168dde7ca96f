"""How often `check` and `compare` are wrong about simulated models, how often noise alone gets a diagnosis, and what
the controller costs.

python benchmarks/decisions.py [--seeds 200] [check] [compare] [diagnoses] [controller]
"""

import argparse
import sys
import timeit
from collections import Counter
from functools import partial
from pathlib import Path
from statistics import median

sys.path.insert(0, str(Path(__file__).parent.parent / "tests"))

from alphalaw import Controller, update
from alphalaw.analysis.comparing.changes import N_REPEATS
from alphalaw.analysis.comparing.finding import overall_status, problems_needed
from alphalaw.analysis.diagnosis.diagnoses import diagnose
from simulated.agent import Agent
from simulated.cells import cell_of, varied_cell
from simulated.nights import check_sides, compare_sides, cut_off, loop_answers, side_of_answers, side_of_beliefs
from stats.test_controller import brier_over_seven_steps

RUNS_PER_SEED = 1000


def loop_cells(seed, run, n, n_cells=1, cut=0.0, **loop):
    """Return one run of a loop in each of several cells. The seed fixes the problems."""
    sides = []
    for cell in range(n_cells):
        answers = loop_answers(seed * n_cells + cell, run, n, **loop)
        sides.append(side_of_answers(cut_off(answers, cut, seed * RUNS_PER_SEED + run)))
    return sides


def varied_cells(seed, run, n, **habits):
    agent = Agent(noise=0.3, seed=seed * RUNS_PER_SEED + run, **habits)
    return [side_of_beliefs(varied_cell(agent, n))]


def alpha_cells(seed, run, n, alpha=1.0):
    agent = Agent(alpha, noise=0.3, floor=0.01, seed=seed * RUNS_PER_SEED + run)
    return [side_of_beliefs(cell_of(agent.revisions(n), has_evidence=True))]


def report_false_alarms(title, run_study, n_seeds, *, has_alpha=False):
    n_alarmed = 0
    nights = Counter()
    for seed in range(n_seeds):
        baseline = run_study(seed, 0)
        statuses = []
        for night in range(1, N_REPEATS + 1):
            statuses.append(overall_status(check_sides(baseline, run_study(seed, night), has_alpha=has_alpha)))
        n_alarmed += "failed" in statuses
        nights.update(statuses)
    print(f"check, unchanged, {title}: {n_alarmed} of {n_seeds} baselines alarm in {N_REPEATS} nights; {dict(nights)}")


def report_change(title, run_before, run_after, n_seeds, *, has_alpha=False):
    statuses = Counter()
    for seed in range(n_seeds):
        statuses[overall_status(check_sides(run_before(seed, 0), run_after(seed, 1), has_alpha=has_alpha))] += 1
    print(f"check, {title}: {dict(statuses)}")


def report_advice(n_seeds):
    """Check an unchanged model on 50 problems, and then again on as many as that check asks for."""
    sizes = []
    outcomes = {0.0: Counter(), 0.15: Counter()}
    for seed in range(n_seeds):
        n = problems_needed(check_sides(loop_cells(seed, 0, 50), loop_cells(seed, 1, 50))) or 50
        sizes.append(n)
        for drop, statuses in outcomes.items():
            statuses[overall_status(check_sides(loop_cells(seed, 2, n), loop_cells(seed, 3, n, drop=drop)))] += 1
    for drop, statuses in outcomes.items():
        print(f"check, {drop:.0%} drop, at the size asked for (median {median(sizes):.0f}): {dict(statuses)}")


def report_check(n_seeds):
    for n in (50, 200, 400):
        report_false_alarms(f"loop of {n} problems", partial(loop_cells, n=n), n_seeds)
    report_false_alarms("4 loops of 400 problems", partial(loop_cells, n=400, n_cells=4), n_seeds)
    report_false_alarms("varied, 96 problems", partial(varied_cells, n=96), n_seeds)
    report_false_alarms("α, 100 problems", partial(alpha_cells, n=100), n_seeds, has_alpha=True)

    for n, drop in ((50, 0.15), (200, 0.15), (400, 0.15), (50, 0.39), (300, 0.39)):
        healthy = partial(loop_cells, n=n)
        report_change(f"{drop:.0%} drop, {n} problems", healthy, partial(healthy, drop=drop), n_seeds)
    report_advice(n_seeds)
    healthy = partial(loop_cells, n=500)
    report_change("39% rise, 500 problems", partial(healthy, drop=0.39), healthy, n_seeds)
    report_change("8% cut off, 500 problems", healthy, partial(healthy, cut=0.08), n_seeds)
    report_change("8% no longer cut off, 500 problems", partial(healthy, cut=0.08), healthy, n_seeds)
    bayesian = partial(varied_cells, n=240)
    report_change("deference from 0 to 1, 240 problems", bayesian, partial(bayesian, deference=1), n_seeds)
    bayesian = partial(alpha_cells, n=100)
    report_change("α from 1 to 0.8", bayesian, partial(bayesian, alpha=0.8), n_seeds, has_alpha=True)
    report_change("α from 0.8 to 1", partial(bayesian, alpha=0.8), bayesian, n_seeds, has_alpha=True)


def report_differences(title, run_a, run_b, n_seeds, *, are_equal=False):
    n_separated = 0
    covered = []
    for seed in range(n_seeds):
        rows = [row for row in compare_sides(run_a(seed, 0), run_b(seed, 1)) if row["difference"] is not None]
        n_separated += any(row["is_clear"] for row in rows)
        covered += [row["difference_low"] <= 0 <= row["difference_high"] for row in rows]
    coverage = f"; {sum(covered) / len(covered):.1%} of the 95% intervals hold 0" if are_equal else ""
    print(f"compare, {title}: {n_separated} of {n_seeds} pairs are separated{coverage}")


def report_compare(n_seeds):
    for n_cells in (1, 6):
        model = partial(loop_cells, n=100, n_cells=n_cells, n_turns=3, verifier_accuracy=None)
        title = f"{n_cells} × 100 problems"
        report_differences(f"identical, {title}", model, model, n_seeds, are_equal=True)
        report_differences(f"15 points apart, {title}", model, partial(model, drop=0.15), n_seeds)
    model = partial(loop_cells, n=300, n_turns=3, verifier_accuracy=None)
    report_differences("15 points apart, 300 problems", model, partial(model, drop=0.15), n_seeds)
    model = partial(varied_cells, n=240)
    report_differences("identical, varied, 240 problems", model, model, n_seeds, are_equal=True)
    report_differences("deference 1 apart, 240 problems", model, partial(model, deference=1), n_seeds)
    model = partial(alpha_cells, n=300)
    report_differences("α 0.15 apart, 300 problems", model, partial(model, alpha=1.15), n_seeds)


def report_diagnoses(n_seeds):
    for n, noise in ((48, 0.3), (48, 0.6), (240, 0.6)):
        cells = (varied_cell(Agent(noise=noise, seed=seed), n) for seed in range(n_seeds))
        n_faulted = sum(bool(set(diagnose(cell)) - {"near_bayes", "off_bayes"}) for cell in cells)
        print(f"a Bayesian with noise {noise}, {n} problems: a habit in {n_faulted} of {n_seeds}")


def report_controller(_n_seeds):
    for alpha in (1.5, 1.0):
        without = brier_over_seven_steps(Agent(alpha, error_rate=None), False)
        controlled = brier_over_seven_steps(Agent(alpha, error_rate=None), True)
        print(f"controller, α = {alpha}: mean Brier score over 7 steps {without:.4f} without, {controlled:.4f} with")
    prior = [0.4, 0.3, 0.2, 0.1]
    evidence = [0.1, 0.7, 0.1, 0.1]
    posterior = update(prior, evidence, 1.5)
    controller = Controller()
    print(f"controller: {timeit.timeit(lambda: controller(prior, evidence, posterior), number=1000):.3f} ms a call")


PARTS = {
    "check": report_check,
    "compare": report_compare,
    "diagnoses": report_diagnoses,
    "controller": report_controller,
}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", default=list(PARTS), help=f"Any of: {', '.join(PARTS)}.")
    parser.add_argument("--seeds", type=int, default=200)
    arguments = parser.parse_args()
    for part in arguments.parts:
        PARTS[part](arguments.seeds)


if __name__ == "__main__":
    main()
