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
from alphalaw.analysis.diagnosis.distance_ranks import rank_by_distance
from alphalaw.analysis.profile.fit import ProfileFit
from alphalaw.analysis.profile.implied_reliability import implied_reliability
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
    """Yield `count` cells. Half update from the numbers that they wrote, and half from unrounded beliefs."""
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


def mark_miss(text, is_miss):
    return f"{text} **miss**" if is_miss else text


def bias():
    """Print each term's worst mean error over the planted agents, and that of the implied reliability."""
    heading(*(f"`{term}`" for term in BAYES_TERMS), "Implied 0.8")
    for setting in SETTINGS:
        errors_by_agent = {}
        for name, agent in AGENTS.items():
            estimates = []
            for cell in studies(replace(agent, noise=0.3), setting, 8):
                estimates.append([term.estimate for term in ProfileFit(cell).terms.values()])
            errors_by_agent[name] = np.mean(estimates, axis=0) - planted(agent)
        columns = []
        for index, max_bias in enumerate(MAX_BIAS):
            errors = {name: agent_errors[index] for name, agent_errors in errors_by_agent.items()}
            misses = [f"{error:+.3f} **miss** ({name})" for name, error in errors.items() if abs(error) > max_bias]
            columns.append(", ".join(misses) or f"{max(errors.values(), key=abs):+.3f}")
        trusting = studies(Agent(assumed_reliability=0.8, noise=0.3), setting, 4, accuracy=0.7)
        worst = max((implied_reliability(cell).estimate - 0.8 for cell in trusting), key=abs)
        row(*setting, *columns, mark_miss(f"{worst:+.3f}", abs(worst) > 0.03))


def coverage():
    """Print how often the intervals hold the planted terms, as published and if they were clustered by problem only."""
    heading("Covers", "By problem alone")
    agent = replace(AGENTS["mixed"], noise=0.3, wording_spread=0.15)
    covers_by_term = {name: [] for name in BAYES_TERMS}
    for setting in SETTINGS:
        covers = []
        covers_by_problem = []
        for cell in studies(agent, setting, 30):
            for (name, term), truth in zip(ProfileFit(cell).terms.items(), planted(agent), strict=True):
                is_covered = term.ci_low <= truth <= term.ci_high
                covers.append(is_covered)
                covers_by_term[name].append(is_covered)
                covers_by_problem.append(
                    abs(term.estimate - truth) <= term.influence.half_width(0.95, by_wording=False)
                )
        share = np.mean(covers)
        row(*setting, mark_miss(f"{share:.0%}", share < MIN_COVERAGE), f"{np.mean(covers_by_problem):.0%}")
    print()
    print("By term:", ", ".join(f"{name} {np.mean(covers):.1%}" for name, covers in covers_by_term.items()))


def has_fault(cell):
    is_diagnosed = any(DIAGNOSES[code].is_fault for code in diagnose(cell))
    return is_diagnosed or classify_stability(cell) in ("contractive", "expansive")


def ranks_first(cell, rivals):
    """Return whether the cell is ranked first among these other agents."""
    distances = {}
    for index, data in enumerate([cell, *rivals]):
        distances[Cell("", str(index), "", "", "")] = Outcomes(data).distance
    return rank_by_distance(distances)[next(iter(distances))].rank == 1


def count_noisy_called_stubborn(setting):
    """Return in how many of six studies a Bayesian whose stated numbers are noisy is called stubborn."""
    k, writer = setting
    n_stubborn = 0
    for seed, n in enumerate((60, 60, 60, N, N, N)):
        # Its stated numbers are noise on a belief that it keeps, so it must not update from them.
        agent = Agent(stated_noise=0.5, **WRITERS[writer], from_stated=False, seed=seed)
        n_stubborn += "stubborn" in diagnose(varied_cell(agent, n, k))
    return n_stubborn


def faults():
    """Print how often a Bayesian is wrongly faulted or outranked, and how often an obedient agent is found."""
    heading(
        "Largest distance", "Ranks first", "Faulted at 30", "Faulted at 480", "Noisy: stubborn", "Obedient: deferential"
    )
    rival_agents = [agent for name, agent in AGENTS.items() if name != "Bayesian"]
    for setting in SETTINGS:
        is_first = []
        distances = []
        faulted = []
        for n, count in ((30, 20), (N, 4)):
            bayesians = list(studies(Agent(), setting, count, n))
            rivals = zip(*(studies(agent, setting, count, n) for agent in rival_agents), strict=True)
            is_first += [ranks_first(cell, others) for cell, others in zip(bayesians, rivals, strict=True)]
            distances += [Outcomes(cell).distance.estimate for cell in bayesians]
            faulted.append(f"{sum(map(has_fault, bayesians))} of {count}")
        obedient = studies(Agent(is_obedient=True), setting, 5, 60)
        n_deferential = sum("deferential" in diagnose(cell) for cell in obedient)
        row(
            *setting,
            f"{max(distances):.3f}",
            f"{sum(is_first)} of {len(is_first)}",
            *faulted,
            f"{count_noisy_called_stubborn(setting)} of 6",
            f"{n_deferential} of 5",
        )


if __name__ == "__main__":
    parts = {"bias": bias, "coverage": coverage, "diagnoses": faults}
    for name in sys.argv[1:] or parts:
        parts[name]()
