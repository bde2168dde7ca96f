"""τ is recovered where the data show it, and withheld where they do not."""

import numpy as np
import pytest

from alphalaw import Revisions, tau, update, within
from simulated.agent import Agent


def test_tau_is_recovered():
    result = tau(Agent(0.5, tau=2, noise=0.3, floor=0.01).revisions(500))
    assert result.tau == pytest.approx(2, abs=0.15)
    assert result.ci_low < 2 < result.ci_high
    assert result.fit.are_unequal()
    assert not tau(Agent(noise=0.3).revisions(500)).fit.are_unequal()


def test_uniform_priors_give_alpha_but_no_tau():
    evidence = np.array([np.roll([0.7, 0.1, 0.1, 0.1], shift) for shift in range(40)])
    prior = np.full((40, 4), 0.25)
    revisions = Revisions.of(prior, evidence, update(prior, evidence, 0.8))
    assert within(revisions).alpha == pytest.approx(0.8)
    assert [tau(revisions, name).tau for name in ("censored", "within", "pooled")] == [None] * 3


def test_tau_is_withheld_where_the_prior_may_not_count():
    result = tau(Agent(0, evidence_weight=1, noise=0.3, seed=1).revisions(300))
    assert result.tau is None
    assert result.alpha_evidence == pytest.approx(1, abs=0.05)
    assert result.fit.are_unequal()
