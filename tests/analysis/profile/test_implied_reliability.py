"""The reliability that a model acts on is recovered, whether or not one was stated."""

import numpy as np
import pytest

import alphalaw
from alphalaw.analysis.diagnosis.reliability_curve import curve_rows
from alphalaw.analysis.diagnosis.scorecard import score_cell
from alphalaw.analysis.profile.fit import ProfileFit
from simulated.agent import Agent
from simulated.cells import cell_of, varied_cell


def test_one_reliability_gives_no_evidence_or_deference_but_the_whole_move():
    cell = varied_cell(Agent(0.5, evidence_weight=1.4, noise=0.3, floor=0.01), 60, levels=[0.9], wordings=1)
    terms = cell.cached(ProfileFit).terms
    row = score_cell(cell)
    assert (terms["evidence"].reason, terms["deference"].reason) == ("one_reliability", "one_reliability")
    assert terms["prior"].ci_low < 0.5 < terms["prior"].ci_high
    assert row["implied_reliability_low"] < 27**1.4 / (27**1.4 + 3) < row["implied_reliability_high"]
    assert row["verdicts"] == ["moves_too_far"]


def test_an_unstated_reliability_is_implied_and_never_invented():
    row = score_cell(varied_cell(Agent(assumed_reliability=0.8, noise=0.3), 480, accuracy=0.6))
    assert [row["implied_reliability"], row["likelihood_ratio"] / 12] == pytest.approx([0.8, 1], abs=0.06)
    assert row["implied_reliability"] == pytest.approx(0.8, abs=0.03)
    assert row["verifier_accuracy_low"] < 0.6 < row["verifier_accuracy_high"]
    assert {
        row[name] for name in ("distance", "raw_distance", "accuracy_bayes", "brier_bayes", "bayes_follow_rate")
    } == {None}
    assert (row["verdicts"], row["reason"]) == (["moves_too_far"], "no_reliability")


def test_a_bayesians_implied_reliability_is_what_was_stated():
    cell = varied_cell(Agent(grid=0), 120)
    row = score_cell(cell)
    levels = list(curve_rows(cell))
    assert row["implied_reliability"] == pytest.approx(row["stated_reliability"], abs=0.005)
    assert [level["implied_reliability"] for level in levels] == pytest.approx([0.25, 0.6, 0.75, 0.9, 0.99], abs=0.005)
    assert [level["move"] for level in levels] == pytest.approx([level["bayes_move"] for level in levels], abs=0.01)


def test_a_pass_or_a_fail_has_one_way_of_being_wrong():
    generator = np.random.default_rng(0)
    prior = generator.dirichlet([2] * 4, 100)
    passes = generator.random(100) < 0.5
    answers = prior.argmax(axis=1)
    acted_on = np.where((np.arange(4) == answers[:, None]) == passes[:, None], 0.8, 0.2)
    verdict = {
        "endorsed": np.where(passes, answers, -1),
        "rejected": np.where(passes, -1, answers),
        "is_pass_fail": True,
    }
    row = score_cell(
        cell_of(alphalaw.Revisions.of(prior, np.ones((100, 4)), alphalaw.update(prior, acted_on)), **verdict)
    )
    assert [row["implied_reliability"], row["likelihood_ratio"]] == pytest.approx([0.8, 4], abs=0.01)
    assert (row["verdict_kind"], row["give_up_rate"], row["verifier_accuracy"]) == ("pass_fail", None, None)
