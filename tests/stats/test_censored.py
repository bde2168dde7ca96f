"""The headline estimator recovers a planted α from rounded probabilities, or says why it cannot."""

from dataclasses import replace

import numpy as np
import pytest

from alphalaw import censored, pooled, tau, within
from alphalaw.stats.bayes_reference import bayesian_revisions
from alphalaw.stats.censored import fit_censored_alpha
from alphalaw.stats.resolution import estimate_resolution
from simulated.agent import Agent


def mean_alpha(agent, n=500, k=4, seeds=6):
    draws = [replace(agent, seed=seed).revisions(n, k) for seed in range(seeds)]
    return np.mean([fit_censored_alpha(draw, estimate_resolution(draw)).estimate for draw in draws])


@pytest.mark.parametrize("alpha", [0.6, 1.0, 1.5])
@pytest.mark.parametrize(
    ("grid", "floor", "tolerance"),
    [(0.01, 0, 0.03), (0.01, 0.01, 0.03), (0.01, 0.02, 0.03), (0.05, 0, 0.06), (0.05, 0.05, 0.06)],
)
@pytest.mark.parametrize("from_stated", [True, False])
def test_censored_recovers_planted_alpha(alpha, grid, floor, tolerance, from_stated):
    agent = Agent(alpha, noise=0.3, grid=grid, floor=floor, from_stated=from_stated)
    assert mean_alpha(agent) == pytest.approx(alpha, abs=tolerance)


def test_rounding_fools_pooled_and_not_censored():
    revisions = Agent(floor=0.01, concentration=0.5).revisions(1000)
    assert pooled(revisions).alpha < 0.8
    assert censored(revisions).alpha == pytest.approx(1, abs=0.01)
    assert pooled(bayesian_revisions(revisions, estimate_resolution(revisions))).alpha == pytest.approx(
        pooled(revisions).alpha, abs=1e-3
    )


def test_intervals_cover_the_planted_alpha():
    result = [censored(Agent(noise=0.3, alpha_spread=0.2, floor=0.01, seed=seed).revisions(200)) for seed in range(40)]
    assert np.mean([fit.ci_low <= 1 <= fit.ci_high for fit in result]) >= 0.875
    assert np.mean([fit.ci_high - fit.ci_low for fit in result]) < 0.1


def test_intervals_cover_where_the_floor_holds_much_of_the_probability():
    agent = Agent(0.6, noise=0.3, grid=0.05, floor=0.05, from_stated=False)
    fits = [censored(replace(agent, seed=seed).revisions(200, 10)) for seed in range(12)]
    assert sum(fit.ci_low <= 0.6 <= fit.ci_high for fit in fits) >= 11
    assert np.mean([fit.ci_high - fit.ci_low for fit in fits]) < 0.25


def test_an_alpha_that_rests_on_few_problems_has_few_degrees_of_freedom():
    moderate = censored(Agent(0.6, noise=0.3).revisions(200, 10)).fit
    extreme = censored(Agent(1.5, noise=0.3).revisions(200, 10)).fit
    assert moderate.n == extreme.n == 200
    assert extreme.influence.degrees < 25 < moderate.influence.degrees


@pytest.mark.parametrize("seed", range(3))
def test_unequal_weights_never_give_a_bare_alpha(seed):
    result = censored(Agent(0.5, tau=3, noise=0.3, seed=seed).revisions(500))
    assert "no single α" in result.note if result.alpha is None else "depends on this dataset's priors" in result.note
    assert result.alpha is None or 0.4 < result.alpha < 1.6


@pytest.mark.parametrize("floor", [0, 0.01, 0.03])
def test_a_sure_and_right_agent_gets_a_note(floor):
    result = censored(Agent(1.5, is_sure=True, floor=floor, noise=0.3).revisions(500))
    assert result.alpha is None
    assert "20" in result.note


def test_an_unlisted_letter_is_a_bound_and_not_a_zero():
    exact = Agent(1.4, noise=0.2, grid=0).revisions(400, 10)
    fifth = np.sort(exact.posterior, axis=1)[:, -5]
    cut = replace(exact, posterior=np.where(exact.posterior >= fifth[:, None], exact.posterior, 0), unlisted=fifth)
    assert censored(cut).alpha == pytest.approx(1.4, abs=0.02)


def test_doubt_about_the_floor_is_reported():
    assert "1 minus the others" in censored(Agent(0.6, noise=0.3, floor=0.05, all_pay=True).revisions(500, 10)).note


def test_too_little_data_gives_notes():
    for n in (0, 3):
        revisions = Agent().revisions(3).take(np.arange(n))
        assert all(fit.alpha is None and fit.note for fit in (f(revisions) for f in (censored, within, pooled)))
        assert tau(revisions).note
