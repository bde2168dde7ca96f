"""The profile's fit recovers planted terms. benchmarks/profiles.py does more of this."""

from dataclasses import replace

import duckdb
import numpy as np
import pytest

from alphalaw.analysis.comparing.precision import default_precision
from alphalaw.analysis.data.study_data import StudyData
from alphalaw.analysis.profile.fit import ProfileFit
from alphalaw.analysis.profile.prediction import score_laws
from alphalaw.analysis.profile.wording_effects import wording_rows
from alphalaw.analysis.profile.wording_halves import split_by_wording
from harness import simulate
from simulated.agent import Agent, seeded
from simulated.cells import measured, varied_cell

SHARES = "select problem_id, options, true_prior from problems"
MIXED = Agent(0.6, evidence_weight=0.5, deference=1, commitment=0.8, position_bias=0.5, noise=0.3, floor=0.01)


@pytest.mark.parametrize("k", [2, 4])
def test_planted_terms_come_back(k):
    terms = ProfileFit(varied_cell(MIXED, 960, k)).terms
    assert [term.estimate for term in terms.values()] == pytest.approx([0.6, 0.5, 1, 0.8], abs=0.08)


def test_weights_that_vary_by_wording_widen_the_interval_and_set_a_floor():
    steady, varying = (varied_cell(replace(MIXED, wording_spread=spread), 960) for spread in (0, 0.15))
    assert steady.cached(ProfileFit).terms["prior"].wording_sd < 0.05
    planted = [0.6 + 0.15 * seeded(MIXED.seed, "wording", wording).normal() for wording in range(24)]
    assert varying.cached(ProfileFit).terms["prior"].wording_sd == pytest.approx(np.std(planted), abs=0.04)
    assert (
        default_precision(steady).irreducible
        < default_precision(steady).half_width
        < default_precision(varying).irreducible
        < default_precision(varying).half_width
    )
    by_wording = [row["estimate"] for row in wording_rows(varying) if row["quantity"] == "prior"]
    assert np.corrcoef(by_wording, planted)[0, 1] > 0.8


def test_the_profile_predicts_unseen_wordings_better_only_where_one_alpha_is_wrong():
    for agent, is_better in ((MIXED, True), (Agent(0.7, noise=0.3), False)):
        first, second = split_by_wording(varied_cell(agent, 240))
        laws = {row["law"]: row for row in score_laws(first, second)}
        assert not set(first.facts.wording) & set(second.facts.wording)
        assert (laws["profile"]["is_clear"] and laws["profile"]["difference"] < 0) == is_better
        assert laws["profile"]["r2"] > laws["bayes"]["r2"]


def test_a_fit_can_use_every_step():
    tables = measured({"m": Agent(0.7, noise=0.3)}, 60, ["multistep"]).analyse("estimates")
    first, every = tables.select("from estimates where quantity = 'prior' order by step nulls last")
    assert (first["step"], every["step"], every["n"]) == (1, None, 60)
    assert every["ci_low"] < 0.7 < every["ci_high"]
    assert every["ci_high"] - every["ci_low"] < 0.7 * (first["ci_high"] - first["ci_low"])


def test_base_rates_follow_their_options_into_the_order_shown(workspace):
    simulate(workspace, {"m": Agent()}, "base-rates", limit=12, conditions=["varied"], only=[])
    with duckdb.connect(workspace.results, read_only=True) as connection:
        study_data = StudyData(connection, "test")
        data = study_data.first_step(*study_data.cells)
        listed = {
            id: dict(zip(*options_and_shares, strict=True))
            for id, *options_and_shares in connection.sql(SHARES).fetchall()
        }
    for id, shown, true_prior in zip(data.revisions.problem, data.facts.candidates, data.facts.true_prior, strict=True):
        assert list(true_prior[: len(shown)]) == [listed[id][text] for text in shown]
    assert any(
        list(shown) != list(listed[id]) for id, shown in zip(data.revisions.problem, data.facts.candidates, strict=True)
    )
