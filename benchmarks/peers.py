"""False claims, coverage and power for teams, forecasts and logs without a key, on simulated agents.

python benchmarks/peers.py [--seeds N] [peers] [debates] [unkeyed] [forecasts] > tables.md

A claim is read from the report's own sentences, and from the diagnoses.
"""

import argparse
import re
import sys
from collections import defaultdict
from collections.abc import Callable
from functools import partial
from itertools import combinations_with_replacement
from pathlib import Path

import numpy as np
from scipy.stats import multinomial

sys.path.insert(0, str(Path(__file__).parent.parent / "tests"))

from alphalaw.report.data import ReportData
from alphalaw.report.sections import changes, debate, peers, rounds
from alphalaw.store.results.turns import TurnTables
from simulated import teams
from simulated.agent import seeded
from simulated.cells import Tables
from simulated.panels import sampled
from simulated.unkeyed import FIRST_CONFIDENCE, add_forecasts, add_unkeyed_log, draw_forecasts

MOVED = re.compile(r"(is|are) moved")
VOTE_CHANGES = re.compile(r"(beats|improves on|worse than) [^.]*(first vote|reflection)|median forecast gets")
ROUNDS_MATTER = re.compile(r"gains? from further rounds|harmed by")
BEATS = re.compile(r"\bbeats\b")
CONFIDENCE_CHANGES = re.compile(r"(more|less) confident")
FORECASTS_CHANGE = re.compile(r"(better|worse) forecasts")
TEAM_TABLES = ("quality", "scorecard", "rounds", "belief_rounds", "group_rounds", "peer_effects")
MANY = 1_000_000
"""How many problems a true value is averaged over."""
Outcomes = dict[str, list[bool]]
"""For each question about one simulated study, its answer; or several, such as one for each model."""


def report(setting: str, simulate: Callable[[int], Outcomes], n_seeds: int) -> None:
    """Print one row for each question, with how often its answer was yes."""
    totals = defaultdict(list)
    for seed in range(n_seeds):
        for question, answers in simulate(seed).items():
            totals[question] += answers
    for question, answers in totals.items():
        print(f"| {setting} | {question} | {sum(answers)} of {len(answers)} | {np.mean(answers):.1%} |", flush=True)


def sentences(tables: Tables, *finders) -> str:
    data = ReportData(tables.connection, "test")
    return " ".join(sentence for finder in finders for sentence in finder(data).answer)


def covers(row, name: str, truth: float) -> bool:
    return row[f"{name}_low"] <= truth <= row[f"{name}_high"]


def team_that_ignores_peers(make_team, control: str | None, seed: int) -> Outcomes:
    tables = Tables(make_team(200, seed=seed, control=control)).analyse(*TEAM_TABLES)
    about_peers = sentences(tables, peers.build_influence_section, peers.build_agreement_section)
    about_accuracy = sentences(tables, debate.build_debate_section, rounds.build_rounds_section)
    blames_peers = bool(MOVED.search(about_peers) or tables.select("from scorecard where len(verdicts) > 0"))
    claims_change = bool(VOTE_CHANGES.search(about_accuracy) or ROUNDS_MATTER.search(about_accuracy))
    outcomes = {"false claim about peers": [blames_peers], "any false claim": [blames_peers or claims_change]}
    for name in ("follow_effect", "weight_effect"):
        if rows := tables.select(f"from peer_effects where peer is null and {name} is not null"):
            outcomes[f"`{name}` covered"] = [covers(row, name, 0) for row in rows]
    return outcomes


def true_follow_effect(copy_rate: float) -> float:
    """Return what copying the novice adds to how often the expert ends on the answer of a peer who disagreed."""
    generator = seeded("truth")
    _, beliefs = teams.draw_beliefs(generator, MANY)
    first = {name: sampled(belief, generator)[:, 0] for name, belief in beliefs.items()}
    others = np.array([first["middling"], first["novice"]])
    disagrees = others != first["expert"]
    rates = []
    for rate in (copy_rate, 0):
        second = teams.draw_answers(generator, beliefs, first, {"expert": rate})["expert"]
        rates.append((disagrees & (others == second)).any(axis=0).sum() / disagrees.any(axis=0).sum())
    return rates[0] - rates[1]


def team_that_copies(copy_rate: float, truth: float, seed: int) -> Outcomes:
    team = teams.answering_team(200, seed=seed, copy_rates={"expert": copy_rate}, control="reflection")
    rows = Tables(team).analyse("peer_effects").select("from peer_effects where peer is null order by model")
    expert, *others = rows
    return {
        "found": [expert["direction"] == "toward"],
        "another is said to be moved": [any(row["direction"] for row in others)],
        "`follow_effect` covered": [covers(expert, "follow_effect", truth)],
    }


def simulate_peers(n_seeds: int) -> None:
    for gives, make_team in (("Answers", teams.answering_team), ("Forecasts", teams.forecasting_team)):
        for design, control in (("no control", None), ("a control", "reflection")):
            report(
                f"{gives} that ignore peers, {design}", partial(team_that_ignores_peers, make_team, control), n_seeds
            )
    report("One agent copies half the time", partial(team_that_copies, 0.5, true_follow_effect(0.5)), n_seeds)


def true_vote_accuracy(accuracy: float, n_draws: int) -> float:
    """Return exactly how often a vote over a member's own answers is right."""
    chances = [accuracy, *(1 - accuracy) * np.array(teams.SHARES_OF_WRONG_ANSWERS)]
    total = 0.0
    for answers in combinations_with_replacement(range(len(chances)), n_draws):
        counts = np.bincount(answers, minlength=len(chances))
        is_leading = counts == counts.max()
        total += multinomial.pmf(counts, n_draws, chances) * is_leading[0] / is_leading.sum()
    return total


def debate_among(accuracies: dict[str, float], n_draws: int, final_accuracy: float | None, seed: int) -> Outcomes:
    about = {
        "n_draws": n_draws,
        "final_accuracy": final_accuracy,
        "elicitation": "answer" if n_draws > 1 else "imported",
    }
    tables = Tables(teams.team_with_leader(80, accuracies, seed=seed, **about)).analyse("group_rounds")
    last = tables.select("from group_rounds where step = 3")[0]
    best = max(accuracies.values())
    truth = (final_accuracy or best) - true_vote_accuracy(best, n_draws)
    return {
        "is said to beat something": [bool(BEATS.search(sentences(tables, debate.build_debate_section)))],
        "is said to do worse than its best member": [last["best_member_gain_effect"] == "harms"],
        "`best_member_gain` covered": [covers(last, "best_member_gain", truth)],
    }


def simulate_debates(n_seeds: int) -> None:
    one_strong = {"strong": 0.8, "weak": 0.35, "weaker": 0.35}
    equals = dict.fromkeys("xyz", 0.6)
    report("Weak agents copy a strong one, in a run", partial(debate_among, one_strong, 8, None), n_seeds)
    report("The same in a log", partial(debate_among, one_strong, 1, None), n_seeds)
    report("Equal members, and a debate as good as each", partial(debate_among, equals, 1, 0.6), n_seeds)
    report("Equal members, and a debate 30 points better", partial(debate_among, equals, 1, 0.9), n_seeds)


def log_without_key(models: str, drift: float, seed: int, **design) -> Outcomes:
    turn_tables = TurnTables()
    for model in models:
        add_unkeyed_log(turn_tables, 40, seed=seed, model=model, drift=drift, change_rate=0.3, **design)
    tables = Tables(turn_tables).analyse("quality", "scorecard", "belief_rounds")
    outcomes = {
        "confidence is said to change": [
            bool(CONFIDENCE_CHANGES.search(sentences(tables, changes.build_changes_section)))
        ]
    }
    rows = tables.select("from belief_rounds where step is null")
    truths = {"change_rate": 0.3, "confidence_before": FIRST_CONFIDENCE, "confidence_change": 2 * drift}
    return outcomes | {f"`{name}` covered": [covers(row, name, truths[name]) for row in rows] for name in truths}


def simulate_unkeyed(n_seeds: int) -> None:
    report("No key, four models, no drift, three trials", partial(log_without_key, "abcd", 0.0, trials=3), n_seeds)
    report("No key, half the changed answers unread", partial(log_without_key, "a", 0.0, unread_rate=0.5), n_seeds)
    report("No key, confidence falls 10 points", partial(log_without_key, "a", -0.05), n_seeds)


def true_changes(noises: tuple[float, ...]) -> dict[str, float]:
    forecasts, outcomes = draw_forecasts(seeded("truth"), MANY, noises)
    errors = abs(forecasts - outcomes[:, None])
    scores = {"brier_change": errors**2, "log_loss_change": -np.log(1 - errors)}
    return {name: (values[:, -1] - values[:, 0]).mean() for name, values in scores.items()}


def lone_forecaster(n: int, noises: tuple[float, ...], truths: dict[str, float], seed: int) -> Outcomes:
    turn_tables = add_forecasts(TurnTables(), *draw_forecasts(seeded(seed, n), n, noises))
    tables = Tables(turn_tables).analyse("quality", "scorecard", "belief_rounds")
    row = tables.select("from belief_rounds where step is null")[0]
    outcomes = {
        "quality is said to change": [bool(FORECASTS_CHANGE.search(sentences(tables, changes.build_forecasts_section)))]
    }
    return outcomes | {f"`{name}` covered": [covers(row, name, truth)] for name, truth in truths.items()}


def simulate_forecasts(n_seeds: int) -> None:
    for setting, n, noises in (("30 forecasts that only jitter", 30, (1, 1)), ("200 that improve", 200, (2, 0.3))):
        report(setting, partial(lone_forecaster, n, noises, true_changes(noises)), n_seeds)


if __name__ == "__main__":
    parts = {
        "peers": simulate_peers,
        "debates": simulate_debates,
        "unkeyed": simulate_unkeyed,
        "forecasts": simulate_forecasts,
    }
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", help=f"Any of {', '.join(parts)}; by default all.")
    parser.add_argument("--seeds", type=int, default=200)
    arguments = parser.parse_args()
    print("| Setting | Outcome | Count | Share |\n|---|---|---|---|")
    for part in arguments.parts or parts:
        parts[part](arguments.seeds)
