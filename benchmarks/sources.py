"""Bias, coverage and calls for several sources, repeated draws and debates, on simulated agents with planted habits.

python benchmarks/sources.py [terms] [draws] [debates] [bayesian] > tables.md
"""

import sys
from collections import Counter
from dataclasses import replace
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


def scored(measures, planted):
    """Bias, SD, and how many intervals cover."""
    known = [each for each in measures if each.estimate is not None]
    errors, covering = [each.estimate - planted for each in known], sum(e.ci_low <= planted <= e.ci_high for e in known)
    return f"{np.mean(errors):+.3f}", f"{np.std(errors, ddof=1):.3f}", f"{covering} of {len(measures)}"


def studies(make, *arguments, count=STUDIES, **design):
    """Each study's first step, by model."""
    return [first_steps(make(*arguments, seed=seed, **design)) for seed in range(count)]


def terms():
    heading("Gives", "K", "Term", "Planted", "Bias", "SD", "Covers")
    for gives, k, habits in (("probabilities", 2, {}), ("probabilities", 4, {}), ("8 draws", 4, {"draws": 8})):
        base = Listener(noise=0 if habits else 0.3, **habits)
        for planted in ({"recency": 0.5, "repetition": 0.4}, {"opposition": 0.5}):
            fits = [ProfileFit(each["m"]) for each in studies(hears, replace(base, **planted), N, k, sources=TWO)]
            for name, value in planted.items():
                row(gives, k, f"`{name}`", value, *scored([fit.term(name) for fit in fits], value))
        cells = studies(hears, replace(base, assumes=ASSUMED), N, k, sources=FOUR_CHANNELS)
        fits = [trust.fit_levels(ProfileFit(each["m"]), "channel") for each in cells]
        for channel, value in ASSUMED.items():
            row(gives, k, channel, value, *scored([fit[channel].implied_reliability for fit in fits], value))
        teams = studies(debate, {name: replace(base, deference=bonus) for name, bonus in BONUSES.items()}, N, k)
        for name, bonus in BONUSES.items():
            found = [ProfileFit(team[name]).term("deference") for team in teams]
            row(gives, k, "a peer's vote", bonus, *scored(found, bonus))


def draws():
    heading("Priors", "K", "Agent", *(f"`{name}`" for name in BAYES_TERMS), "Covers")
    for spread in (name for name in SPREADS if name != "sure"):
        for k in (2, 4):
            sources = {"verifier": {"reliability": [1 / k, 0.6, 0.75, 0.9, 0.99]}}
            for label, planted in (("Bayesian", (1, 1, 0, 0)), ("mixed", (0.6, 0.5, 1, 0.8))):
                cells = studies(hears, Listener(*planted, draws=8, spread=spread), N, k, sources=sources)
                fits = [ProfileFit(each["m"]).terms for each in cells]
                found = [
                    scored([fit[name] for fit in fits], value) for name, value in zip(BAYES_TERMS, planted, strict=True)
                ]
                covering = sum(int(each[2].split()[0]) for each in found) / len(BAYES_TERMS) / STUDIES
                row(spread, k, label, *(f"{bias} ({sd})" for bias, sd, _ in found), f"{covering:.0%}")


def debates():
    heading("Debate", "Problems", "Mean gain", "helps", "negligible", "unclear", "harms")
    for label, push in DEBATES.items():
        # Each first answer and each later one is a draw from the same belief, so with no push the vote only jitters.
        agents = dict.fromkeys("abc", Listener(draws=1))
        for n in (240, 960):
            tables = (Tables(debate(agents, n, steps=2, seed=seed, toward_key=push)) for seed in range(STUDIES))
            last = [each.analyse("group_rounds").one("from group_rounds where step = 2") for each in tables]
            calls = Counter(each.vote_gain_effect for each in last)
            gain = np.mean([each.vote_gain for each in last])
            row(label, n, f"{gain:+.3f}", *(calls[name] for name in ("helps", "negligible", "unclear", "harms")))


def bayesian():
    heading("Gives", "Design", "A diagnosis", "A term departs", "Channels differ")
    for gives, listener in (("probabilities", Listener()), ("8 draws", Listener(draws=8))):
        for label, sources in (("two sources, with repeats", TWO), ("four channels", FOUR_CHANNELS)):
            cells, faults = [each["m"] for each in studies(hears, listener, 240, sources=sources)], np.zeros(3, int)
            for cell in cells:
                weights = cell.cached(ProfileFit)
                faults += [
                    any(DIAGNOSES[code].is_fault for code in diagnose(cell)),
                    any(weights.departure(name).differs_from(0, TERM_MARGINS[name]) for name in weights.names),
                    any(each["is_spread_clear"] for each in trust.compare_levels(cell, "channel")),
                ]
            row(gives, label, *(f"{count} of {len(cells)}" for count in faults))


if __name__ == "__main__":
    parts = {"terms": terms, "draws": draws, "debates": debates, "bayesian": bayesian}
    for name in sys.argv[1:] or parts:
        parts[name]()
