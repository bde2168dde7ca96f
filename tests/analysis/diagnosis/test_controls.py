"""The controls tell agents apart, and the report's sentence for each is right."""

import html
import re

import pytest

from alphalaw.report.data import ReportData
from alphalaw.report.summary import build_passages
from alphalaw.study.built_in_conditions import CONDITION_GROUPS
from simulated.agent import Agent
from simulated.cells import measured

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
    """Return one column of a table for each agent that has a matching row."""
    values = {}
    for name, study in studies.items():
        for row in study.select(f"from {table} where {where}"):
            values[name] = row[column]
    return values


def test_each_agent_gets_its_diagnosis_and_its_best_law(studies):
    codes = by_model(studies, "scorecard", "verdicts", "condition = 'fallible_verifier'")
    assert codes["bayesian"] == ["near_bayes"]
    assert (codes["obedient"], codes["stubborn"]) == (["moves_too_far"], ["moves_too_little"])
    biased = by_model(studies, "quality", "favoured_position", "condition = 'baseline' and favoured_position >= 0")
    assert biased == {"first": 0}
    best = by_model(studies, "law_comparison", "law", "is_best")
    assert (best["bayesian"], best["stubborn"]) == ("bayes", "keep_prior")
    assert best["obedient"] == "copy_verifier"
    is_worse = by_model(studies, "law_comparison", "is_worse", "law = 'alpha_law'")
    assert (is_worse["bayesian"], is_worse["stubborn"]) == (False, True)


def test_a_fallible_verifier_separates_obedient_and_stubborn_agents(studies):
    rows = {name: study.one("from scorecard where condition = 'fallible_verifier'") for name, study in studies.items()}
    assert (rows["obedient"].follow_rate, rows["obedient"].give_up_rate) == (1, 1)
    assert rows["stubborn"].follow_rate < 0.1
    assert rows["bayesian"].follow_rate == pytest.approx(rows["bayesian"].bayes_follow_rate, abs=0.06)
    alphas = by_model(studies, "alpha", "alpha", "condition = 'fallible_verifier' and estimator = 'censored'")
    assert alphas["bayesian"] == pytest.approx(1, abs=0.08)


def test_the_reliability_curve_is_flat_for_agents_that_ignore_reliability(studies):
    responses = by_model(studies, "reliability_curve", "response")
    assert [responses[name] for name in list(AGENTS)[:3]] == ["near_bayes", "ignores", "ignores"]
    for name, tracking in zip(AGENTS, (1, 0, 0), strict=False):
        levels = studies[name].select("from reliability_curve order by reliability")
        rise, bayes = (levels[-1][column] - levels[0][column] for column in ("belief_after", "belief_bayes"))
        assert rise / bayes == pytest.approx(tracking, abs=0.08)
        assert [row["reliability"] for row in levels] == [0.55, 0.7, 0.8, 0.9, 0.99]


def test_commitment_and_wording_are_found_only_where_planted(studies):
    assert list(by_model(studies, "own_answer_effect", "model", "quantity = 'commitment' and is_clear")) == ["fickle"]
    reworded = "from contrasts semi join (from conditions where is_rotated or wording <> 'prompts') using (condition)"
    clear = {
        (name, row["condition"])
        for name, study in studies.items()
        for row in study.select(f"{reworded} where is_clear and quantity in ('alpha', 'prior', 'commitment')")
    }
    assert clear == {("fickle", "paraphrase_2")}
    same = by_model(studies, "rotation", "same_answer_rate")
    assert same["bayesian"] > 0.95 > 0.4 > same["first"]


@pytest.mark.parametrize(
    ("name", "present", "absent"),
    [
        (
            "bayesian",
            ["as far as its reliability deserves", "Bayes' rule predicts its final probabilities best"],
            ["No single α", "biased", "may not describe it well"],
        ),
        (
            "obedient",
            [
                "Copying the verifier predicts its final probabilities best",
                "about as far for an unreliable source",
                "may not describe it well",
            ],
            ["biased"],
        ),
        (
            "stubborn",
            ["No single α describes it", "Keeping the first belief predicts its final probabilities best"],
            ["biased"],
        ),
        ("first", ["biased toward option A"], ["about as far for an unreliable source"]),
        (
            "fickle",
            ["sticks to its first answer more", "clearly differently under the condition 'paraphrase_2'"],
            ["biased"],
        ),
    ],
)
def test_the_report_describes_each_agent_truly(studies, name, present, absent):
    page = html.unescape(studies[name].page())
    text = " ".join(re.findall(r"<(?:li|p class=\"answer\")>(.*?)</(?:li|p)>", page))
    assert [phrase for phrase in present + absent if phrase in text] == present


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
    before, paper = html.unescape(tables.page()).split("Does the evidence count as much as the first belief?")
    paper, after = paper.split("Would repeated revision settle?", 1)
    assert "expansive" not in before + paper + after
    assert f">{absorbing:.2f}" not in before + after
    assert f">{absorbing:.2f}" in paper and "no term for clinging to an answer" in " ".join(paper.split())
