from dataclasses import replace

import numpy as np
import pytest
import statsmodels.api as sm
from scipy import integrate, stats

from alphalaw import Revisions, censored, pooled, tau, update, within
from alphalaw.stats.bayes_reference import bayesian_revisions
from alphalaw.stats.censored import fit_censored_alpha
from alphalaw.stats.least_squares import per_problem_fits
from alphalaw.stats.likelihood.model import build_likelihood
from alphalaw.stats.likelihood.truncated_normal import truncated_normal
from alphalaw.stats.resolution import GRIDS, Resolution, estimate_resolution
from simulated.agent import Agent


def mean_alpha(agent, n=500, k=4, seeds=6):
    draws = [replace(agent, seed=seed).revisions(n, k) for seed in range(seeds)]
    return np.mean([fit_censored_alpha(draw, estimate_resolution(draw)).estimate for draw in draws])


def ragged(agent, n):
    parts = [agent.revisions(n, k) for k in (3, 4, 7)]
    return Revisions.of(
        *([row for part in parts for row in getattr(part, name)] for name in ("prior", "evidence", "posterior"))
    )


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


def test_intervals_cover():
    found = [censored(Agent(noise=0.3, alpha_spread=0.2, floor=0.01, seed=seed).revisions(200)) for seed in range(40)]
    assert np.mean([each.ci_low <= 1 <= each.ci_high for each in found]) >= 0.875
    assert np.mean([each.ci_high - each.ci_low for each in found]) < 0.1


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


@pytest.mark.parametrize("estimator", ["pooled", "within"])
def test_least_squares_agree_with_statsmodels(estimator):
    revisions = ragged(Agent(0.8, tau=1.3, noise=0.4), 50)
    kept = revisions.take(~((revisions.prior == 0) | (revisions.posterior == 0)).any(axis=1))
    assert 20 < len(kept) < len(revisions)
    groups = np.nonzero(kept.is_candidate)[0]
    prior, evidence, y = (
        np.log(values / np.nansum(values, axis=1, keepdims=True))[kept.is_candidate]
        for values in (kept.prior, kept.evidence, kept.posterior)
    )
    intercepts = np.eye(len(kept))[groups] if estimator == "within" else np.ones((len(y), 1))
    clustered = {"cov_type": "cluster", "cov_kwds": {"groups": groups, "use_correction": False}}
    single = sm.OLS(y, np.column_stack([prior + evidence, intercepts])).fit(**clustered)
    double = sm.OLS(y, np.column_stack([prior, evidence, intercepts])).fit()
    ours, two = {"pooled": pooled, "within": within}[estimator](revisions), tau(revisions, estimator)
    assert ours.alpha == pytest.approx(single.params[0], abs=1e-8)
    assert ours.r2 == pytest.approx(1 - single.ssr / sm.OLS(y, intercepts).fit().ssr, abs=1e-8)
    if estimator == "within":
        error = single.bse[0] * np.sqrt(len(kept) / (len(kept) - 1))
        assert ours.ci_high - ours.alpha == pytest.approx(stats.t.ppf(0.975, len(kept) - 1) * error, rel=1e-8)
    assert [two.alpha_prior, two.alpha_evidence] == pytest.approx(double.params[:2], abs=1e-8)
    assert ours.ci_high - ours.ci_low == pytest.approx(2 * 1.96 * single.bse[0], rel=0.2)


def test_exact_data_give_exact_answers():
    revisions = ragged(Agent(1.3, grid=0), 40)
    assert within(revisions).alpha == pytest.approx(1.3, abs=1e-9)
    assert censored(revisions).alpha == pytest.approx(1.3, abs=1e-3)
    assert per_problem_fits(revisions).slopes == pytest.approx(1.3)


def test_the_likelihood_matches_simulated_frequencies():
    """An independent check: how often the agent really writes a posterior, against the chance that we give it."""
    prior, evidence, n = np.array([[0.5, 0.3, 0.2]]), np.array([[0.2, 0.6, 0.2]]), 200_000
    agent, generator = Agent(1.1, noise=0.4, alpha_spread=0.2, grid=0.05), np.random.default_rng(0)
    written = agent.write(agent.revise(prior.repeat(n, axis=0), evidence, generator), generator)
    outcomes, counts = np.unique(written, axis=0, return_counts=True)
    common = np.argsort(-counts)[:12]
    revisions = Revisions.of(prior.repeat(12, axis=0), evidence.repeat(12, axis=0), outcomes[common])
    resolution = Resolution(tuple(float(grid == 0.05) for grid in GRIDS), 0.01, True)
    model = build_likelihood(revisions, resolution, np.full((12, 3), 0.5), revisions.predictors(split=False))
    assert np.exp(model(np.array([[1.1, 0.4, 0.2, 0.0]]))[0]) == pytest.approx(counts[common] / n, rel=0.25)


@pytest.mark.parametrize(("low", "high"), [(-np.inf, 0.3), (-np.inf, 45), (-1, 2), (5, 5.5), (-9, -8.9)])
def test_truncated_moments(low, high):
    log_chance, mean, shrink = (value[0] for value in truncated_normal(np.array([low]), np.array([high])))
    assert np.exp(log_chance) == pytest.approx(
        integrate.quad(stats.norm.pdf, low, min(high, 10), epsabs=0)[0], rel=1e-6
    )
    assert [mean, 1 - shrink] == pytest.approx(stats.truncnorm.stats(low, high), abs=1e-7)


@pytest.mark.parametrize(
    ("grid", "floor", "found"), [(0.01, 0, 0.01), (0.01, 0.02, 0.02), (0.05, 0.05, 0.05), (0.1, 0.02, 0.02), (0, 0, 0)]
)
def test_grid_and_floor_are_read(grid, floor, found):
    resolution = estimate_resolution(Agent(noise=0.3, grid=grid, floor=floor).revisions(300))
    assert (resolution.grid, resolution.floor) == (grid, found)


def test_values_that_pile_up_just_above_the_floor_are_no_coarser_grid():
    """With a grid and floor of 0.05, most values above the floor are 0.1."""
    resolution = estimate_resolution(Agent(0.6, noise=0.3, grid=0.05, floor=0.05).revisions(1000, 10))
    assert resolution.shares[GRIDS.index(0.05)] == 1


def test_a_mixture_of_grids_is_read():
    shares = estimate_resolution(Agent(0.5, noise=0.3, grid="mixture").revisions(2000)).shares
    assert shares[:3] == pytest.approx([0.27, 0.27, 0.46], abs=0.06)


def test_tau_is_recovered():
    found = tau(Agent(0.5, tau=2, noise=0.3, floor=0.01).revisions(500))
    assert found.tau == pytest.approx(2, abs=0.15)
    assert found.ci_low < 2 < found.ci_high
    assert found.fit.are_unequal()
    assert not tau(Agent(noise=0.3).revisions(500)).fit.are_unequal()


@pytest.mark.parametrize("seed", range(3))
def test_unequal_weights_never_give_a_bare_alpha(seed):
    found = censored(Agent(0.5, tau=3, noise=0.3, seed=seed).revisions(500))
    assert "no single α" in found.note if found.alpha is None else "depends on this dataset's priors" in found.note
    assert found.alpha is None or 0.4 < found.alpha < 1.6


@pytest.mark.parametrize("floor", [0, 0.01, 0.03])
def test_a_sure_and_right_agent_gets_a_note(floor):
    found = censored(Agent(1.5, is_sure=True, floor=floor, noise=0.3).revisions(500))
    assert found.alpha is None
    assert "20" in found.note


def test_uniform_priors_give_alpha_but_no_tau():
    evidence = np.array([np.roll([0.7, 0.1, 0.1, 0.1], shift) for shift in range(40)])
    prior = np.full((40, 4), 0.25)
    revisions = Revisions.of(prior, evidence, update(prior, evidence, 0.8))
    assert within(revisions).alpha == pytest.approx(0.8)
    assert [tau(revisions, name).tau for name in ("censored", "within", "pooled")] == [None] * 3


def test_tau_is_withheld_where_the_prior_may_not_count():
    found = tau(Agent(0, evidence_weight=1, noise=0.3, seed=1).revisions(300))
    assert found.tau is None
    assert found.alpha_evidence == pytest.approx(1, abs=0.05)
    assert found.fit.are_unequal()


def test_an_unlisted_letter_is_a_bound_and_not_a_zero():
    exact = Agent(1.4, noise=0.2, grid=0).revisions(400, 10)
    fifth = np.sort(exact.posterior, axis=1)[:, -5]
    cut = replace(exact, posterior=np.where(exact.posterior >= fifth[:, None], exact.posterior, 0), unlisted=fifth)
    assert censored(cut).alpha == pytest.approx(1.4, abs=0.02)


def test_doubt_about_the_floor_is_said():
    assert "1 minus the others" in censored(Agent(0.6, noise=0.3, floor=0.05, all_pay=True).revisions(500, 10)).note


def test_too_little_data_gives_notes():
    for n in (0, 3):
        revisions = Agent().revisions(3).take(np.arange(n))
        assert all(each.alpha is None and each.note for each in (f(revisions) for f in (censored, within, pooled)))
        assert tau(revisions).note
