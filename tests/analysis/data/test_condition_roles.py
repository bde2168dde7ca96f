"""Analyses select a condition by what it varies, and never by its name."""

from alphalaw.store.results.conditions import condition_factors
from alphalaw.study.locked_settings import LockedSettings, Owner


def test_a_condition_counts_for_what_it_varies_whatever_its_name():
    worded = {"feedback": ["{letter}, {reliability}", "{reliability}: {letter}"], "reliability": [0.6, 0.9]}
    definitions = {"plain": {}, "quiet": {"verifier": "silent"}, "six": {"k": 6}, "mine": worded}
    definitions["fresh"] = worded | {"hides_prior": True}
    locked = LockedSettings()
    for name, definition in definitions.items():
        locked.add(Owner(condition=name), {"definition": definition})
    factors = condition_factors(definitions, locked)
    assert {name: (row.role, row.reference) for name, row in factors.items()} == {
        "plain": ("baseline", None),
        "quiet": ("placebo", "plain"),
        "six": (None, "plain"),
        "mine": ("profile", "plain"),
        "fresh": (None, "mine"),
    }
    assert (factors["six"].varies, factors["six"].k) == (["k"], 6)
    locked.add(Owner(condition="a"), {"definition": {}})
    assert condition_factors(["a", "baseline"], locked)["a"].role is None
