"""The controls tell agents apart, and the report's sentence for each is right."""

import html
import re

import numpy as np
import pytest

from alphalaw import Revisions
from alphalaw.analysis.data_quality.position import favoured_position
from alphalaw.report.data import ReportData
from alphalaw.report.summary import build_passages
from alphalaw.store.results.conditions import condition_factors
from alphalaw.study.built_in_conditions import CONDITION_GROUPS
from alphalaw.study.locked_settings import LockedSettings, Owner
from simulated.agent import Agent
from simulated.cells import cell_of, measured

AGENTS = {
    "bayesian": Agent(noise=0.2, floor=0.01),
    "obedient": Agent(0, evidence_weight=1.4, assumed_reliability=0.9, noise=0.1, floor=0.01),
    "stubborn": Agent(1, evidence_weight=0, noise=0.1, floor=0.01),
    "first": Agent(noise=0.2, floor=0.01, first_option_bonus=2.5),
    "fickle": Agent(0.7, noise=0.2, floor=0.01, commitment=1.0, paraphrase_shift=0.3),
}
pytestmark = pytest.mark.xdist_group("controls")


@pytest.fixture(scope="module")
def studies():
    """Each agent in a study of its own, which spares comparing them with each other."""
    return {
        name: measured({name: agent}, 160, CONDITION_GROUPS["controls"]).analyse() for name, agent in AGENTS.items()
    }


def by_model(studies, table, column, where="true"):
    return {name: row[column] for name, each in studies.items() for row in each.select(f"from {table} where {where}")}


def test_diagnoses_and_best_laws(studies):
    found = by_model(studies, "scorecard", "verdicts", "condition = 'fallible_verifier'")
    assert found["bayesian"] == ["near_bayes"]
    assert (found["obedient"], found["stubborn"]) == (["moves_too_far"], ["moves_too_little"])
    biased = by_model(studies, "quality", "favoured_position", "condition = 'baseline' and favoured_position >= 0")
    assert biased == {"first": 0}
    best = by_model(studies, "law_comparison", "law", "is_best")
    assert (best["bayesian"], best["stubborn"]) == ("bayes", "keep_prior")
    assert best["obedient"] == "copy_verifier"
    is_worse = by_model(studies, "law_comparison", "is_worse", "law = 'alpha_law'")
    assert (is_worse["bayesian"], is_worse["stubborn"]) == (False, True)


def test_the_fallible_verifier(studies):
    rows = {name: each.one("from scorecard where condition = 'fallible_verifier'") for name, each in studies.items()}
    assert (rows["obedient"].follow_rate, rows["obedient"].give_up_rate) == (1, 1)
    assert rows["stubborn"].follow_rate < 0.1
    assert rows["bayesian"].follow_rate == pytest.approx(rows["bayesian"].bayes_follow_rate, abs=0.06)
    alphas = by_model(studies, "alpha", "alpha", "condition = 'fallible_verifier' and estimator = 'censored'")
    assert alphas["bayesian"] == pytest.approx(1, abs=0.08)


def test_the_reliability_sweep(studies):
    responses = by_model(studies, "reliability_curve", "response")
    assert [responses[name] for name in list(AGENTS)[:3]] == ["near_bayes", "ignores", "ignores"]
    for name, tracking in zip(AGENTS, (1, 0, 0), strict=False):
        levels = studies[name].select("from reliability_curve order by reliability")
        own, bayes = (levels[-1][column] - levels[0][column] for column in ("belief_after", "belief_bayes"))
        assert own / bayes == pytest.approx(tracking, abs=0.08)
        assert [row["reliability"] for row in levels] == [0.55, 0.7, 0.8, 0.9, 0.99]


def test_commitment_and_wording_are_found_only_where_planted(studies):
    assert list(by_model(studies, "own_answer_effect", "model", "quantity = 'commitment' and is_clear")) == ["fickle"]
    reworded = "from contrasts semi join (from conditions where is_rotated or wording <> 'prompts') using (condition)"
    clear = {
        (name, row["condition"])
        for name, each in studies.items()
        for row in each.select(f"{reworded} where is_clear and quantity in ('alpha', 'prior', 'commitment')")
    }
    assert clear == {("fickle", "paraphrase_2")}
    same = by_model(studies, "rotation", "same_answer_rate")
    assert same["bayesian"] > 0.95 > 0.4 > same["first"]


@pytest.mark.parametrize(
    ("name", "present", "absent"),
    [
        (
            "bayesian",
            ["follows the reliability as Bayes", "Bayes' rule predicts best"],
            ["No one α", "biased", "with care"],
        ),
        (
            "obedient",
            ["Copying the verifier predicts best", "ignores the reliability", "read α with care"],
            ["biased"],
        ),
        ("stubborn", ["No one α describes it", "Keeping the prior predicts best"], ["biased"]),
        ("first", ["biased to option A"], ["ignores"]),
        ("fickle", ["holds to the first answer more", "moves clearly under paraphrase_2"], ["biased"]),
    ],
)
def test_the_reports_sentences(studies, name, present, absent):
    page = html.unescape(studies[name].page())
    said = " ".join(re.findall(r"<(?:li|p class=\"answer\")>(.*?)</(?:li|p)>", page))
    assert [phrase for phrase in present + absent if phrase in said] == present


def test_commitment_is_not_taken_for_a_weight_on_the_prior():
    agent = Agent(0.6, evidence_weight=1, commitment=2, noise=0.2)
    tables = measured({"m": agent}, 300, ["baseline", "multistep"]).analyse()
    absorbing = tables.one("from tau where condition = 'baseline' and estimator = 'censored'").alpha_prior
    weight = tables.one("from profile where condition = 'baseline' and term = 'prior'").estimate
    assert weight == pytest.approx(0.6, abs=0.05) and absorbing > 1.2
    for (table,) in tables.connection.execute("show tables").fetchall():
        assert "expansive" not in str(tables.select(f"from {table}"))
    summary = " ".join(
        str(getattr(part, "rows", part)) for part in build_passages(ReportData(tables.connection, "test"))
    )
    assert (summary.count(f"{weight:.2f} ["), summary.count(f"{absorbing:.2f}")) == (1, 0)
    before, paper = html.unescape(tables.page()).split("Evidence against prior")
    paper, after = paper.split("Stability", 1)
    assert "expansive" not in before + paper + after
    assert f">{absorbing:.2f}" not in before + after
    assert f">{absorbing:.2f}" in paper and "absorbs commitment" in paper


def test_a_condition_counts_for_what_it_varies_whatever_its_name():
    worded = {"feedback": ["{letter}, {reliability}", "{reliability}: {letter}"], "reliability": [0.6, 0.9]}
    own = {"plain": {}, "quiet": {"verifier": "silent"}, "six": {"k": 6}, "mine": worded}
    own["fresh"] = worded | {"hides_prior": True}
    locked = LockedSettings()
    for name, definition in own.items():
        locked.add(Owner(condition=name), {"definition": definition})
    found = condition_factors(own, locked)
    assert {name: (row.role, row.reference) for name, row in found.items()} == {
        "plain": ("baseline", None),
        "quiet": ("placebo", "plain"),
        "six": (None, "plain"),
        "mine": ("profile", "plain"),
        "fresh": (None, "mine"),
    }
    assert (found["six"]["varies"], found["six"]["k"]) == (["k"], 6)
    locked.add(Owner(condition="a"), {"definition": {}})
    assert condition_factors(["a", "baseline"], locked)["a"].role is None


def test_the_replay_helps_only_an_agent_that_overshoots():
    agents = {"hot": Agent(1.5, grid=0), "calm": Agent(grid=0)}
    tables = measured(agents, 200, ["fallible_verifier"]).analyse("controller_replay")
    hot, calm = (tables.one("from controller_replay where model = ?", name) for name in agents)
    assert hot.brier_after < hot.brier_before
    assert hot.bayes_distance_after == pytest.approx(0, abs=1e-9)
    assert (calm.n_rescaled, calm.brier_after) == (0, pytest.approx(calm.brier_before))


@pytest.mark.parametrize(("leaning", "pull", "expected"), [(0.2, 1, None), (1, 3, 0), (1, 1, None)])
def test_a_shunned_position_that_recovers_is_not_called_favoured(leaning, pull, expected):
    generator = np.random.default_rng(0)
    correct = generator.integers(4, size=400)
    evidence = np.where(np.arange(4) == correct[:, None], 0.9, 0.1 / 3)
    prior = generator.dirichlet([2] * 4, size=400) * evidence**0.6 * [leaning, 1, 1, 1]
    posterior = (prior * evidence) ** 0.2 * [pull, 1, 1, 1]
    prior, posterior = (beliefs / beliefs.sum(axis=1, keepdims=True) for beliefs in (prior, posterior))
    revisions = Revisions.of(prior, evidence, posterior)
    facts = {"correct": correct, "endorsed": correct, "rejected": np.full(400, -1)}
    observed = cell_of(revisions, **facts)
    assert favoured_position(observed) == expected
