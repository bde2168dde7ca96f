"""The likelihood agrees with simulated frequencies and with independent formulas."""

import numpy as np
import pytest
from scipy import integrate, stats
from scipy.stats import multivariate_normal

from alphalaw import Revisions
from alphalaw.stats.censoring import EXACT_HALF_WIDTH
from alphalaw.stats.likelihood.model import build_likelihood
from alphalaw.stats.likelihood.truncated_normal import truncated_normal
from alphalaw.stats.resolution import GRIDS, Resolution, estimate_resolution
from simulated.agent import Agent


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
def test_the_truncated_normal_agrees_with_scipy(low, high):
    log_chance, mean, shrink = (value[0] for value in truncated_normal(np.array([low]), np.array([high])))
    assert np.exp(log_chance) == pytest.approx(
        integrate.quad(stats.norm.pdf, low, min(high, 10), epsabs=0)[0], rel=1e-6
    )
    assert [mean, 1 - shrink] == pytest.approx(stats.truncnorm.stats(low, high), abs=1e-7)


def terms_of(revisions, facts):
    endorsed = 1.0 * (np.arange(revisions.prior.shape[1]) == facts["endorsed"][:, None])
    return {"prior": revisions.log_prior, "evidence": revisions.log_evidence, "deference": endorsed}


def test_the_likelihood_of_exact_data_with_varying_weights_is_a_normal_density():
    revisions, facts = Agent(0.7, deference=1, noise=0.3, grid=0).varied(30)
    terms = np.stack(list(terms_of(revisions, facts).values()), axis=-1)
    model = build_likelihood(revisions, estimate_resolution(revisions), None, terms, n_varying=3)
    beta, sigma, kappa, omega, evidence_share = np.array([0.6, 0.9, 1.1]), 0.4, 0.2, (0.5, 0.7), 0.3
    result = model(np.array([[*beta, sigma, kappa, 0, *omega, evidence_share]]))[0]
    strength, contrasts, expected = np.ptp(revisions.log_evidence, axis=1), np.eye(4)[1:] - np.eye(4)[0], []
    for x, y, share in zip(terms, revisions.log_posterior, strength / strength.max(), strict=True):
        slope, on_endorsed = kappa * (x[:, 0] + evidence_share * x[:, 1]), (omega[0] * share) ** 2 + omega[1] ** 2
        covariance = contrasts @ (np.outer(slope, slope) + np.diag(sigma**2 + on_endorsed * x[:, 2])) @ contrasts.T
        expected.append(multivariate_normal.logpdf(contrasts @ (y - x @ beta), cov=covariance))
    assert result - 3 * np.log(2 * EXACT_HALF_WIDTH) == pytest.approx(expected, abs=1e-4)
