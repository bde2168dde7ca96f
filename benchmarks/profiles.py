"""Bias, coverage and diagnoses of the profile, on simulated agents with planted habits.

python benchmarks/profiles.py [bias] [coverage] [diagnoses] > tables.md
"""

import sys
from dataclasses import replace
from itertools import product
from pathlib import Path

import numpy as np

sys.path.insert(0, str(Path(__file__).parent.parent / "tests"))

from alphalaw.analysis.diagnosis.diagnoses import DIAGNOSES, classify_stability, diagnose
from alphalaw.analysis.diagnosis.scorecard import rank_columns
from alphalaw.analysis.profile.fit import ProfileFit
from alphalaw.analysis.profile.outcomes import Outcomes
from alphalaw.analysis.profile.terms import BAYES_TERMS
from alphalaw.store.ledger.studies import Cell
from simulated.agent import Agent
from simulated.cells import varied_cell

N = 480
MAX_BIAS = np.array([0.03, 0.03, 0.08, 0.08])
MIN_COVERAGE = 0.92
WRITERS = {"exact": {"grid": 0}, "0.01": {}, "0.01, floor 0.02": {"floor": 0.02}, "0.05": {"grid": 0.05}}
SETTINGS = list(product((2, 4, 10), WRITERS))
AGENTS = {
    "Bayesian": Agent(1, evidence_weight=1),
    "deferential": Agent(1, evidence_weight=0.3, deference=1.5),
    "stubborn": Agent(1, evidence_weight=1, commitment=1.5),
    "position-biased": Agent(1, evidence_weight=1, position_bias=1),
    "mixed": Agent(0.6, evidence_weight=0.5, deference=1, commitment=0.8, position_bias=0.5),
}


def studies(agent, setting, count, n=N, **design):
    """Half the agents update from the numbers that they wrote, and half from unrounded beliefs."""
    k, writer = setting
    for index in range(count):
        seed = [SETTINGS.index(setting), n, index]
        yield varied_cell(replace(agent, **WRITERS[writer], from_stated=index % 2 == 0, seed=seed), n, k, **design)


def planted(agent):
    return np.array([agent.alpha, agent.evidence_weight, agent.deference, agent.commitment])


def row(*cells):
    print("| " + " | ".join(map(str, cells)) + " |", flush=True)


def heading(*names):
    print()
    row("K", "Written as", *names)
    print("|---" * (len(names) + 2) + "|")


def marked(text, is_miss):
    return text + " **miss**" * bool(is_miss)


def bias():
    heading(*(f"`{term}`" for term in BAYES_TERMS), "Implied 0.8")
    for setting in SETTINGS:
        errors = {}
        for name, agent in AGENTS.items():
            fits = [ProfileFit(cell).terms.values() for cell in studies(replace(agent, noise=0.3), setting, 8)]
            errors[name] = np.mean([[each.estimate for each in terms] for terms in fits], axis=0) - planted(agent)
        cells = []
        for index, most in enumerate(MAX_BIAS):
            misses = [
                f"{error[index]:+.3f} **miss** ({name})" for name, error in errors.items() if abs(error[index]) > most
            ]
            cells.append(", ".join(misses) or f"{max((error[index] for error in errors.values()), key=abs):+.3f}")
        trusting = studies(Agent(assumed_reliability=0.8, noise=0.3), setting, 4, accuracy=0.7)
        worst = max((ProfileFit(cell).implied_reliability.estimate - 0.8 for cell in trusting), key=abs)
        row(*setting, *cells, marked(f"{worst:+.3f}", abs(worst) > 0.03))


def coverage():
    heading("Covers", "By problem alone")
    agent, every = replace(AGENTS["mixed"], noise=0.3, wording_spread=0.15), []
    for setting in SETTINGS:
        covers = []
        for cell in studies(agent, setting, 30):
            pairs = list(zip(ProfileFit(cell).terms.values(), planted(agent), strict=True))
            by_problem = [
                abs(each.estimate - true) <= each.influence.half_width(0.95, by_wording=False) for each, true in pairs
            ]
            covers.append([[each.ci_low <= true <= each.ci_high for each, true in pairs], by_problem])
        clustered, alone = np.mean(covers, axis=(0, 2))
        row(*setting, marked(f"{clustered:.0%}", clustered < MIN_COVERAGE), f"{alone:.0%}")
        every += covers
    print(
        "\nBy term:",
        ", ".join(f"{term} {share:.1%}" for term, share in zip(BAYES_TERMS, np.mean(every, axis=0)[0], strict=True)),
    )


def has_fault(cell):
    return any(DIAGNOSES[code].is_fault for code in diagnose(cell)) or classify_stability(cell) in (
        "contractive",
        "expansive",
    )


def ranks_first(cell, rivals):
    """Against the other planted agents, with no noise."""
    distances = {
        Cell("", str(index), "", "", ""): Outcomes(each).distance for index, each in enumerate([cell, *rivals])
    }
    return rank_columns(next(iter(distances)), distances)["rank"] == 1


def faults():
    names = (
        "Largest distance",
        "Ranks first",
        "Faulted at 30",
        "Faulted at 480",
        "Noisy: stubborn",
        "Obedient: deferential",
    )
    heading(*names)
    noisy = Agent(stated_noise=0.5)
    for setting in SETTINGS:
        sizes = {30: 20, N: 4}
        bayesians = {n: list(studies(Agent(), setting, count, n)) for n, count in sizes.items()}
        firsts = []
        for n, count in sizes.items():
            rivals = zip(*(studies(agent, setting, count, n) for agent in list(AGENTS.values())[1:]), strict=True)
            firsts += [ranks_first(cell, others) for cell, others in zip(bayesians[n], rivals, strict=True)]
        largest = max(Outcomes(cell).distance.estimate for cells in bayesians.values() for cell in cells)
        faults = [f"{sum(map(has_fault, cells))} of {len(cells)}" for cells in bayesians.values()]
        # Its stated numbers are noise on a belief that it keeps, so it must not update from them.
        k, writer = setting
        noisy_cells = [
            varied_cell(replace(noisy, **WRITERS[writer], from_stated=False, seed=seed), n, k)
            for seed, n in enumerate((60, 60, 60, N, N, N))
        ]
        stubborn = sum("stubborn" in diagnose(cell) for cell in noisy_cells)
        deferential = sum("deferential" in diagnose(cell) for cell in studies(Agent(is_obedient=True), setting, 5, 60))
        row(
            *setting,
            f"{largest:.3f}",
            f"{sum(firsts)} of {len(firsts)}",
            *faults,
            f"{stubborn} of 6",
            f"{deferential} of 5",
        )


if __name__ == "__main__":
    parts = {"bias": bias, "coverage": coverage, "diagnoses": faults}
    for name in sys.argv[1:] or parts:
        parts[name]()
