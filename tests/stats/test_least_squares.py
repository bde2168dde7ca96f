"""The least-squares estimators agree with statsmodels, and are exact on exact data."""

import numpy as np
import pytest
import statsmodels.api as sm
from scipy import stats

from alphalaw import Revisions, censored, pooled, tau, within
from alphalaw.stats.least_squares import per_problem_fits
from simulated.agent import Agent


def with_3_4_and_7_candidates(agent, n):
    parts = [agent.revisions(n, k) for k in (3, 4, 7)]
    return Revisions.of(
        *([row for part in parts for row in getattr(part, name)] for name in ("prior", "evidence", "posterior"))
    )


@pytest.mark.parametrize("estimator", ["pooled", "within"])
def test_least_squares_agree_with_statsmodels(estimator):
    revisions = with_3_4_and_7_candidates(Agent(0.8, tau=1.3, noise=0.4), 50)
    without_zeros = revisions.take(~((revisions.prior == 0) | (revisions.posterior == 0)).any(axis=1))
    assert 20 < len(without_zeros) < len(revisions)
    groups = np.nonzero(without_zeros.is_candidate)[0]
    prior, evidence, y = (
        np.log(values / np.nansum(values, axis=1, keepdims=True))[without_zeros.is_candidate]
        for values in (without_zeros.prior, without_zeros.evidence, without_zeros.posterior)
    )
    intercepts = np.eye(len(without_zeros))[groups] if estimator == "within" else np.ones((len(y), 1))
    clustered = {"cov_type": "cluster", "cov_kwds": {"groups": groups, "use_correction": False}}
    single = sm.OLS(y, np.column_stack([prior + evidence, intercepts])).fit(**clustered)
    double = sm.OLS(y, np.column_stack([prior, evidence, intercepts])).fit()
    ours, two = {"pooled": pooled, "within": within}[estimator](revisions), tau(revisions, estimator)
    assert ours.alpha == pytest.approx(single.params[0], abs=1e-8)
    assert ours.r2 == pytest.approx(1 - single.ssr / sm.OLS(y, intercepts).fit().ssr, abs=1e-8)
    if estimator == "within":
        error = single.bse[0] * np.sqrt(len(without_zeros) / (len(without_zeros) - 1))
        assert ours.ci_high - ours.alpha == pytest.approx(stats.t.ppf(0.975, len(without_zeros) - 1) * error, rel=1e-8)
    assert [two.alpha_prior, two.alpha_evidence] == pytest.approx(double.params[:2], abs=1e-8)
    assert ours.ci_high - ours.ci_low == pytest.approx(2 * 1.96 * single.bse[0], rel=0.2)


def test_exact_data_give_exact_answers():
    revisions = with_3_4_and_7_candidates(Agent(1.3, grid=0), 40)
    assert within(revisions).alpha == pytest.approx(1.3, abs=1e-9)
    assert censored(revisions).alpha == pytest.approx(1.3, abs=1e-3)
    assert per_problem_fits(revisions).slopes == pytest.approx(1.3)
