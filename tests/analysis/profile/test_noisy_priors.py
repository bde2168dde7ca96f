"""Noise in a stated prior that the model did not see. benchmarks/noisy_priors.py does more of the same."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from alphalaw.analysis.comparing.precision import default_precision
from alphalaw.analysis.diagnosis.diagnoses import NEAR_BAYES_DISTANCE, classify_stability, diagnose
from alphalaw.analysis.diagnosis.distance_ranks import rank_by_distance
from alphalaw.analysis.profile.fit import ProfileFit
from alphalaw.analysis.profile.quantities import QUANTITIES
from alphalaw.analysis.profile.wording_effects import wording_rows
from alphalaw.stats.least_squares import centre_terms
from alphalaw.stats.prior_noise import at_noise_limit
from alphalaw.stats.regression import regress
from alphalaw.store.ledger.studies import Cell
from harness import cli
from simulated.agent import Agent
from simulated.cells import Tables, cell_of
from simulated.noisy_priors import NOISY_BAYESIAN, NoisyLog, departures, holds

READ_TWICE = NoisyLog(n=600, has_second_reading=True)


def agent(**habits):
    return replace(NOISY_BAYESIAN, **habits)


@pytest.mark.parametrize("shape", ["normal", "dirichlet", "peaked"])
@pytest.mark.parametrize(("is_hidden", "reason"), [(False, "noisy_prior"), (True, "prior_hidden")])
def test_a_noisy_bayesian_is_given_no_fault_and_intervals_that_hold(shape, is_hidden, reason):
    cell = NoisyLog(shape=shape).cell(seed=int(is_hidden), is_hidden=is_hidden)
    prior = QUANTITIES["prior"].measure(cell)
    assert prior.estimate < 0.95 and prior.reason == reason
    assert departures(cell) == []
    assert holds(prior, 1) and holds(cell.alpha(), 1) and holds(cell.coefficients().tau(), 1)
    assert holds(cell.coefficients().linear_tau, 1)
    assert holds(QUANTITIES["commitment"].measure(cell), 0) and holds(QUANTITIES["distance"].measure(cell), 0)
    assert holds(QUANTITIES["implied_reliability"].measure(cell), cell.facts.reliability.mean())
    assert holds(cell.cached(ProfileFit).departure("prior"), 0)


def test_a_model_that_saw_its_numbers_is_judged_on_them():
    revisions, facts, _ = NoisyLog(agent(alpha=0.7, noise=0.6, from_stated=True)).draw(0)
    cell = cell_of(revisions, **facts, has_evidence=True)
    assert classify_stability(cell) == "contractive"
    assert QUANTITIES["prior"].measure(cell).extremes is None


@pytest.mark.parametrize(
    ("habits", "claim"),
    [
        ({"alpha": 0.6, "stated_noise": 0.2}, "contractive"),
        ({"alpha": 0.3, "stated_noise": 0.1}, "discounts_prior"),
        ({"alpha": 1.6, "stated_noise": 0.3}, "expansive"),
        ({"evidence_weight": 0.5}, "under_reacts"),
        ({"deference": 1.5}, "deferential"),
        ({"commitment": 2}, "stubborn"),
    ],
)
def test_what_noise_cannot_explain_is_still_found(habits, claim):
    assert claim in departures(NoisyLog(agent(**habits)).cell(0))


def test_a_log_with_no_noise_keeps_its_narrow_intervals():
    cell = NoisyLog(agent(stated_noise=0)).cell(0)
    assert np.ptp(QUANTITIES["prior"].measure(cell).interval()) < 0.05
    assert diagnose(cell) == ["near_bayes"]


def test_the_limit_is_the_reverse_regression():
    """On exact values, least squares of the prior on the posterior and the evidence is an independent check."""
    revisions, _, _ = NoisyLog(agent(grid=0), n=1000).draw(0)
    terms = {"prior": revisions.log_prior, "evidence": revisions.log_evidence}
    fit = regress(revisions, terms, noisy_prior=True)

    logs = np.dstack([revisions.log_prior, revisions.log_posterior, revisions.log_evidence])
    deviations = centre_terms(logs, revisions.is_candidate, by_row=True).reshape(-1, 3)
    on_posterior, on_evidence = np.linalg.lstsq(deviations[:, 1:], deviations[:, 0])[0]
    limits = [at_noise_limit(fit[name]).estimate for name in terms]
    assert limits == pytest.approx([1 / on_posterior, -on_evidence / on_posterior], abs=0.02)


def test_two_bayesians_are_not_ranked_by_their_noise():
    distances = {
        Cell("", str(noise), "", "", ""): QUANTITIES["distance"].measure(NoisyLog(agent(stated_noise=noise)).cell(0))
        for noise in (0.1, 0.6)
    }
    assert [rank_by_distance(distances)[cell].rank for cell in distances] == [1, 1]


def test_an_obedient_model_that_cannot_be_fitted_is_still_far_from_bayes():
    cell = NoisyLog(agent(is_obedient=True, grid=0.01), n=100).cell(0)
    assert QUANTITIES["prior"].measure(cell).estimate is None
    assert diagnose(cell) == ["deferential"]
    assert QUANTITIES["distance"].measure(cell).is_above(NEAR_BAYES_DISTANCE)


def test_the_summary_of_a_noisy_bayesians_log_claims_nothing_and_says_why(workspace, tmp_path):
    revisions, facts, _ = NoisyLog(n=150).draw(0)
    log = {
        "problem_id": range(len(revisions)),
        "prior": revisions.prior.tolist(),
        "posterior": revisions.posterior.tolist(),
        "endorsed_index": facts["endorsed"],
        "reliability": facts["reliability"],
    }
    pd.DataFrame(log).to_json(tmp_path / "log.jsonl", orient="records", lines=True)
    summary = " ".join(cli(workspace, "import", tmp_path / "log.jsonl").out.split())
    assert "shows no clear habit" in summary
    assert "Noise in the probabilities that it stated could explain all of that distance." in summary
    assert "log every problem twice" in summary


def test_noise_widens_each_wordings_interval_but_does_not_keep_a_run_going():
    revisions, facts = Agent(stated_noise=0.5, from_stated=False).varied(480)
    shown = cell_of(revisions, **facts)
    hidden = cell_of(revisions, **facts | {"is_prior_hidden": True})
    assert default_precision(hidden) == default_precision(shown)
    assert all(row["ci_high"] > 1 for row in wording_rows(hidden) if row["quantity"] == "prior")


@pytest.mark.parametrize("from_stated", [False, True])
@pytest.mark.parametrize("weight", [0.6, 1.0])
def test_a_second_reading_recovers_the_weight_on_the_prior(weight, from_stated):
    cell = replace(READ_TWICE, agent=agent(alpha=weight, from_stated=from_stated, noise=0.3)).cell(0)
    prior = QUANTITIES["prior"].measure(cell)
    assert prior.reason == "second_reading"
    assert holds(prior, weight) and np.ptp(prior.interval()) < 0.3
    assert classify_stability(cell) == ("contractive" if weight < 1 else "undetermined")


def test_a_second_reading_that_says_nothing_about_the_first_is_not_used():
    cell = READ_TWICE.cell(0)
    unrelated = replace(cell, facts=replace(cell.facts, second_prior=cell.facts.second_prior[::-1]))
    assert QUANTITIES["prior"].measure(unrelated).reason == "noisy_prior"


def logged_revisions(priors, **columns):
    """Rows of `revisions` that differ only in their priors and in `columns`."""
    cell = {"model": "m", "dataset": "d", "elicitation": "imported", "condition": "logged", "candidates": list("abc")}
    revision = {"step": 1, "posterior": [0.5, 0.3, 0.2], "prior_mass": 1, "posterior_mass": 1, "is_fallback": False}
    return [cell | revision | columns | {"problem_id": f"p{at}", "prior": prior} for at, prior in enumerate(priors)]


FIRST = [[0.7, 0.2, 0.1], [0.1, 0.6, 0.3]]
SECOND = [[0.6, 0.3, 0.1], [0.2, 0.5, 0.3]]


@pytest.mark.parametrize(
    ("others", "expected"),
    [
        (logged_revisions(SECOND, trial="1"), SECOND),
        (logged_revisions([prior[::-1] for prior in SECOND], condition="other", candidates=list("cba")), SECOND),
        (logged_revisions(FIRST, condition="copy") + logged_revisions(SECOND, condition="other"), SECOND),
        (logged_revisions(FIRST, trial="1"), None),
        (logged_revisions(SECOND, model="another"), None),
        (logged_revisions(SECOND, trial="1", candidates=list("abd")), None),
    ],
)
def test_a_second_reading_is_the_same_models_from_another_conversation(others, expected):
    data = Tables(logged_revisions(FIRST) + others).data
    cell = data.first_step(Cell("test", "m", "d", "imported", "logged"))
    second_prior = cell.facts.second_prior[cell.facts.trial == "0"]
    np.testing.assert_array_equal(second_prior, expected or np.full((2, 3), np.nan))
