"""Each planted habit gets its diagnosis, and a Bayesian gets none."""

from dataclasses import replace

import numpy as np
import pytest

from alphalaw.analysis.diagnosis.diagnoses import DIAGNOSES, classify_stability, diagnose
from alphalaw.analysis.diagnosis.scorecard import score_cell
from alphalaw.analysis.profile.outcomes import Outcomes
from alphalaw.stats.reasons import NOTES
from harness import ROOT
from simulated.agent import Agent
from simulated.cells import cell_of, varied_cell

MIXED = Agent(0.6, evidence_weight=0.5, deference=1, commitment=0.8, position_bias=0.5, noise=0.3, floor=0.01)


class OftenWrong(Agent):
    """Starts from a wrong option on 45% of the problems."""

    def priors(self, correct, k, generator):
        is_wrong = generator.random(len(correct)) < 0.45
        return super().priors(np.where(is_wrong, (correct + 1) % k, correct), k, generator)


@pytest.mark.parametrize(
    "habits", [{"grid": 0}, {}, {"grid": 0.05, "floor": 0.05}, {"grid": "mixture"}, {"floor": 0.02, "all_pay": True}]
)
@pytest.mark.parametrize("from_stated", [True, False])
def test_a_bayesian_is_near_bayes_however_it_rounds(habits, from_stated):
    cell = varied_cell(Agent(from_stated=from_stated, **habits), 60)
    assert cell.cached(Outcomes).distance.estimate < 0.005
    assert (diagnose(cell), classify_stability(cell)) == (["near_bayes"], "undetermined")


def test_on_exact_values_the_distance_is_the_total_variation():
    row = score_cell(varied_cell(replace(MIXED, grid=0, floor=0), 60))
    assert row["distance"] == pytest.approx(row["raw_distance"], abs=1e-9) and row["distance"] > 0.05


@pytest.mark.parametrize(
    ("agent", "n", "expected", "stable"),
    [
        (Agent(is_obedient=True), 60, ["deferential"], None),
        (Agent(evidence_weight=0, deference=2, noise=0.3), 60, ["ignores_reliability", "deferential"], "undetermined"),
        (Agent(commitment=2, noise=0.3), 120, ["stubborn"], "undetermined"),
        (Agent(evidence_weight=0), 60, ["ignores_reliability", "stubborn", "under_reacts"], "undetermined"),
        (Agent(0.6, noise=0.3), 120, ["discounts_prior", "under_reacts"], "contractive"),
        (Agent(0.4, evidence_weight=1, noise=0.3), 60, ["discounts_prior"], "contractive"),
        (Agent(deference=-1, noise=0.3), 120, ["contrarian"], "undetermined"),
        (Agent(commitment=-1, noise=0.3), 120, ["abandons_answer"], "undetermined"),
        (Agent(1.5, noise=0.2), 240, ["overweights_prior", "over_reacts"], "expansive"),
        (Agent(is_sure=True), 60, ["always_sure"], None),
        (OftenWrong(is_sure=True), 60, ["always_sure", "overconfident"], None),
        (Agent(concentration=2000), 60, ["no_opinion"], "undetermined"),
        (Agent(is_sure=True, doubt=0.01, is_obedient=True), 60, ["always_sure", "deferential"], None),
        (Agent(stated_noise=0.5, from_stated=False), 480, ["off_bayes"], "undetermined"),
        (MIXED, 10, [], None),
    ],
)
def test_each_planted_habit_gets_its_diagnosis(agent, n, expected, stable):
    cell = varied_cell(agent, n)
    assert (diagnose(cell), classify_stability(cell)) == (expected, stable)


def test_too_little_weight_on_base_rates_is_diagnosed():
    revisions, facts = Agent(0.4, evidence_weight=1, noise=0.2).varied(120)
    row = score_cell(cell_of(revisions, **facts | {"true_prior": revisions.prior}))
    assert [row["base_rate_weight"], row["base_rate_error"]] == pytest.approx([0.4, 0], abs=0.06)
    assert "neglects_base_rates" in row["verdicts"]


def test_the_manual_defines_every_diagnosis_and_reason():
    page = (ROOT / "docs/tables.md").read_text() + (ROOT / "docs/answers.md").read_text()
    assert [code for code in (*DIAGNOSES, *NOTES) if f"`{code}`" not in page] == []
