"""Bias, coverage and claims for several sources, repeated draws and debates, on simulated agents with planted habits.

python benchmarks/sources.py [terms] [draws] [debates] [bayesian] > tables.md
"""

import sys
from collections import Counter
from dataclasses import replace
from itertools import product
from pathlib import Path

import numpy as np

sys.path.insert(0, str(Path(__file__).parent.parent / "tests"))

from alphalaw.analysis.diagnosis.diagnoses import DIAGNOSES, diagnose
from alphalaw.analysis.profile import trust
from alphalaw.analysis.profile.fit import ProfileFit
from alphalaw.analysis.profile.terms import BAYES_TERMS, TERM_MARGINS
from simulated.cells import Tables
from simulated.panels import ASSUMED, BONUSES, FOUR_CHANNELS, SPREADS, TWO, Listener, debate, first_steps, hears

N = 480
STUDIES = 20
DEBATES = {"helps": 0.5, "does nothing": 0.0, "harms": -0.5}
"""What a round adds to the key, in log-odds."""


def row(*cells):
    print("| " + " | ".join(map(str, cells)) + " |", flush=True)


def heading(*names):
    print()
    row(*names)
    print("|---" * len(names) + "|")


def count_covering(measures, planted):
    """Return how many of the measures have an estimate, and an interval that holds the planted value."""
    estimated = [measure for measure in measures if measure.estimate is not None]
    return sum(measure.ci_low <= planted <= measure.ci_high for measure in estimated)


def score(measures, planted):
    """Return the bias, the standard deviation and the coverage, as text."""
    errors = [measure.estimate - planted for measure in measures if measure.estimate is not None]
    coverage = f"{count_covering(measures, planted)} of {len(measures)}"
    return f"{np.mean(errors):+.3f}", f"{np.std(errors, ddof=1):.3f}", coverage


def listener_cells(listener, n, k, sources):
    """Return the first revisions of a listener in each simulated study."""
    return [first_steps(hears(listener, n, k, sources=sources, seed=seed))["m"] for seed in range(STUDIES)]


def terms():
    """Print how well the terms for several sources, channels and peers are recovered."""
    heading("Gives", "K", "Term", "Planted", "Bias", "SD", "Covers")
    designs = [
        ("probabilities", 2, Listener(noise=0.3)),
        ("probabilities", 4, Listener(noise=0.3)),
        ("8 draws", 4, Listener(draws=8)),
    ]
    for gives, k, listener in designs:
        for planted in ({"recency": 0.5, "repetition": 0.4}, {"opposition": 0.5}):
            fits = [ProfileFit(cell) for cell in listener_cells(replace(listener, **planted), N, k, TWO)]
            for name, value in planted.items():
                row(gives, k, f"`{name}`", value, *score([fit.term(name) for fit in fits], value))

        cells = listener_cells(replace(listener, assumes=ASSUMED), N, k, FOUR_CHANNELS)
        fits = [trust.fit_levels(ProfileFit(cell), "channel") for cell in cells]
        for channel, value in ASSUMED.items():
            row(gives, k, channel, value, *score([fit[channel].implied_reliability for fit in fits], value))

        agents = {name: replace(listener, deference=bonus) for name, bonus in BONUSES.items()}
        teams = [first_steps(debate(agents, N, k, seed=seed)) for seed in range(STUDIES)]
        for name, bonus in BONUSES.items():
            deferences = [ProfileFit(team[name]).term("deference") for team in teams]
            row(gives, k, "a peer's vote", bonus, *score(deferences, bonus))


def draws():
    """Print how well the four main terms are recovered from repeated draws, for each spread of priors."""
    heading("Priors", "K", "Agent", *(f"`{name}`" for name in BAYES_TERMS), "Covers")
    planted_terms = {"Bayesian": (1, 1, 0, 0), "mixed": (0.6, 0.5, 1, 0.8)}
    spreads = [name for name in SPREADS if name != "sure"]
    for spread, k, label in product(spreads, (2, 4), planted_terms):
        sources = {"verifier": {"reliability": [1 / k, 0.6, 0.75, 0.9, 0.99]}}
        listener = Listener(*planted_terms[label], draws=8, spread=spread)
        fits = [ProfileFit(cell).terms for cell in listener_cells(listener, N, k, sources)]
        columns = []
        n_covering = 0
        for name, planted in zip(BAYES_TERMS, planted_terms[label], strict=True):
            measures = [fit[name] for fit in fits]
            bias, sd, _ = score(measures, planted)
            columns.append(f"{bias} ({sd})")
            n_covering += count_covering(measures, planted)
        row(spread, k, label, *columns, f"{n_covering / len(BAYES_TERMS) / STUDIES:.0%}")


def debates():
    """Print what is claimed of debates that help, do nothing and harm."""
    effects = ("helps", "negligible", "unclear", "harms")
    heading("Debate", "Problems", "Mean gain", *effects)
    # Each first answer and each later one is a draw from the same belief, so with no push the vote only jitters.
    agents = dict.fromkeys("abc", Listener(draws=1))
    for (label, push), n in product(DEBATES.items(), (240, 960)):
        last_rounds = []
        for seed in range(STUDIES):
            tables = Tables(debate(agents, n, steps=2, seed=seed, toward_key=push)).analyse("group_rounds")
            last_rounds.append(tables.one("from group_rounds where step = 2"))
        claims = Counter(last.vote_gain_effect for last in last_rounds)
        gain = np.mean([last.vote_gain for last in last_rounds])
        row(label, n, f"{gain:+.3f}", *(claims[effect] for effect in effects))


def bayesian():
    """Print how often something false is claimed of an exact Bayesian."""
    heading("Gives", "Design", "A diagnosis", "A term departs", "Channels differ")
    for gives, listener in (("probabilities", Listener()), ("8 draws", Listener(draws=8))):
        for label, sources in (("two sources, with repeats", TWO), ("four channels", FOUR_CHANNELS)):
            cells = listener_cells(listener, 240, 4, sources)
            false_claims = np.zeros(3, int)
            for cell in cells:
                profile = cell.cached(ProfileFit)
                false_claims += [
                    any(DIAGNOSES[code].is_fault for code in diagnose(cell)),
                    any(profile.departure(name).differs_from(0, TERM_MARGINS[name]) for name in profile.names),
                    any(level["is_spread_clear"] for level in trust.compare_levels(cell, "channel")),
                ]
            row(gives, label, *(f"{count} of {len(cells)}" for count in false_claims))


if __name__ == "__main__":
    parts = {"terms": terms, "draws": draws, "debates": debates, "bayesian": bayesian}
    for name in sys.argv[1:] or parts:
        parts[name]()
