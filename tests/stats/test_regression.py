"""The regression over named terms, and the intervals on what it measures."""

import numpy as np
import pytest
import statsmodels.api as sm
from scipy.stats import multivariate_normal, t
from statsmodels.stats.proportion import proportion_confint

from alphalaw import Revisions, regress, tau
from alphalaw.analysis.profile.fit import ProfileFit
from alphalaw.stats.censored import fit_censored_alpha
from alphalaw.stats.censoring import EXACT_HALF_WIDTH
from alphalaw.stats.combining import difference
from alphalaw.stats.likelihood.model import build_likelihood
from alphalaw.stats.means import mean_of
from alphalaw.stats.resolution import estimate_resolution
from simulated.agent import Agent
from simulated.cells import varied_cell


def terms_of(revisions, facts):
    endorsed = 1.0 * (np.arange(revisions.prior.shape[1]) == facts["endorsed"][:, None])
    return {"prior": revisions.log_prior, "evidence": revisions.log_evidence, "deference": endorsed}


def test_exact_data_agree_with_statsmodels():
    revisions, facts = Agent(0.7, tau=0.5, deference=1, noise=0.3, grid=0, seed=2).varied(240)
    terms, (n, k) = terms_of(revisions, facts), revisions.prior.shape
    found = regress(revisions, terms, wordings=facts["wording"])
    x, y = np.stack(list(terms.values()), axis=-1), revisions.log_posterior
    model = sm.OLS((y - y.mean(axis=1, keepdims=True)).ravel(), (x - x.mean(axis=1, keepdims=True)).reshape(-1, 3))
    by_problem, by_wording = (
        model.fit(cov_type="cluster", cov_kwds={"groups": groups.repeat(k)})
        for groups in (np.arange(n), facts["wording"])
    )
    assert [each.estimate for each in found.values()] == pytest.approx(by_problem.params, abs=1e-3)
    assert [each.influence.variance**0.5 for each in found.values()] == pytest.approx(by_problem.bse, rel=0.03)
    assert [each.influence.variance_by_wording**0.5 for each in found.values()] == pytest.approx(
        by_wording.bse, rel=0.03
    )


def test_the_likelihood_of_exact_data_with_varying_weights_is_a_normal_density():
    revisions, facts = Agent(0.7, deference=1, noise=0.3, grid=0).varied(30)
    terms = np.stack(list(terms_of(revisions, facts).values()), axis=-1)
    model = build_likelihood(revisions, estimate_resolution(revisions), None, terms, n_varying=3)
    beta, sigma, kappa, omega, evidence_share = np.array([0.6, 0.9, 1.1]), 0.4, 0.2, (0.5, 0.7), 0.3
    found = model(np.array([[*beta, sigma, kappa, 0, *omega, evidence_share]]))[0]
    strength, contrasts, expected = np.ptp(revisions.log_evidence, axis=1), np.eye(4)[1:] - np.eye(4)[0], []
    for x, y, share in zip(terms, revisions.log_posterior, strength / strength.max(), strict=True):
        slope, on_endorsed = kappa * (x[:, 0] + evidence_share * x[:, 1]), (omega[0] * share) ** 2 + omega[1] ** 2
        covariance = contrasts @ (np.outer(slope, slope) + np.diag(sigma**2 + on_endorsed * x[:, 2])) @ contrasts.T
        expected.append(multivariate_normal.logpdf(contrasts @ (y - x @ beta), cov=covariance))
    assert found - 3 * np.log(2 * EXACT_HALF_WIDTH) == pytest.approx(expected, abs=1e-4)


@pytest.mark.parametrize("variation", [{"wording_spread": 0.3}, {"alpha_spread": 0.3}])
def test_rounding_does_not_bias_weights_that_vary(variation):
    """By wording each weight varies on its own; with α the two vary together."""
    revisions, facts = Agent(0.6, deference=1, commitment=0.8, noise=0.3, **variation).varied(4000, wordings=4000)
    tops = revisions.prior == revisions.prior.max(axis=1, keepdims=True)
    terms = terms_of(revisions, facts) | {"commitment": tops / tops.sum(axis=1, keepdims=True)}
    found = regress(revisions, terms, vary_apart=True)
    assert [found[name].estimate for name in ("prior", "evidence")] == pytest.approx([0.6, 0.6], abs=0.03)


def test_scale_and_order_change_nothing():
    revisions, facts = Agent(deference=1, noise=0.3, floor=0.01).varied(200)
    terms, scales = terms_of(revisions, facts), {"deference": 1000, "evidence": -1, "prior": 0.001}
    plain, scaled = (
        regress(revisions, terms),
        regress(revisions, {name: terms[name] * by for name, by in scales.items()}),
    )
    for name, by in scales.items():
        assert sorted(end * by for end in scaled[name].interval()) == pytest.approx(plain[name].interval(), abs=2e-3)


def test_alpha_and_tau_are_its_cases():
    revisions = Agent(0.8, tau=1.2, noise=0.3, floor=0.01).revisions(200)
    one = regress(revisions, {"alpha": revisions.log_prior + revisions.log_evidence})
    two, weights = regress(revisions, {"prior": revisions.log_prior, "b": revisions.log_evidence}), tau(revisions)
    assert one["alpha"].estimate == pytest.approx(
        fit_censored_alpha(revisions, estimate_resolution(revisions)).estimate, abs=1e-3
    )
    assert [each.estimate for each in two.values()] == pytest.approx(
        [weights.alpha_prior, weights.alpha_evidence], abs=1e-3
    )


def test_terms_that_are_one_column_get_a_reason_and_spare_the_others():
    revisions, facts = Agent(0.7, noise=0.3).varied(100, levels=[0.8])
    terms = terms_of(revisions, facts)
    nearly = terms["deference"].copy()
    nearly[:2] = 0
    for second in (terms["deference"], nearly):
        found = regress(revisions, terms | {"deference": second})
        assert [each.reason for each in found.values()] == [None, "not_separated", "not_separated"]
        assert found["prior"].estimate == pytest.approx(0.7, abs=0.1)


def test_a_bound_is_where_the_likelihood_falls_and_holds_the_truth():
    """Every posterior is at the floor of 0.01 but for the endorsed candidate, which takes log-odds of about 4.2."""
    revisions, facts = Agent(0, evidence_weight=0, deference=7, noise=0.3).varied(60)
    found = regress(revisions, {"deference": terms_of(revisions, facts)["deference"]})["deference"]
    assert (found.estimate, found.ci_high, found.reason) == (None, None, "one_sided")
    assert np.log(0.97 / 0.015) < found.ci_low < 5


@pytest.mark.parametrize("seed", range(3))
def test_few_bounded_values_still_give_an_interval_around_the_truth(seed):
    revisions, _ = Agent(0.5, evidence_weight=1.6, noise=0.3, floor=0.01, seed=seed).varied(40, levels=[0.9])
    found = regress(revisions, {"prior": revisions.log_prior, "evidence": revisions.log_evidence})
    for each, truth in zip(found.values(), (0.5, 1.6), strict=True):
        assert each.reason in ("few_bounded", "one_sided")
        assert each.interval()[0] < truth < each.interval()[1]
    assert found["evidence"].ci_low > 1


@pytest.mark.parametrize("seed", [0, 20, 26])
def test_the_search_for_bounds_does_not_stop_short_of_the_maximum(seed):
    """On these, a step gains almost nothing far from the top. A search that ended there gave bounds 4 times as wide."""
    found = varied_cell(Agent(deference=4, noise=0.3, seed=seed), 60).cached(ProfileFit).terms["deference"]
    assert found.reason == "few_bounded"
    assert found.ci_low < 4 < found.ci_high < found.ci_low + 1


def test_bad_input_is_named():
    revisions = Agent().revisions(30)
    with pytest.raises(ValueError, match="The term 'mine' must hold"):
        regress(revisions, {"mine": [[1, 0]] * 30})
    with pytest.raises(ValueError, match="one wording for each"):
        regress(revisions, {"prior": revisions.log_prior}, wordings=[1, 2])
    with pytest.raises(ValueError, match="unknown estimator 'censord'; did you mean 'censored'"):
        tau(revisions, "censord")
    assert regress(Revisions.of([], [], []), {"mine": []})["mine"].reason == "too_few"


@pytest.mark.parametrize("count", [0, 3, 20])
def test_a_share_has_wilsons_interval(count):
    found = mean_of(np.arange(20) < count, np.arange(20), np.zeros(20), "share")
    assert found.interval() == pytest.approx(proportion_confint(count, 20, method="wilson"), abs=1e-6)


def test_a_difference_is_paired_and_clustered():
    generator, problems = np.random.default_rng(0), np.arange(120)
    first, wordings = generator.normal(size=120), problems % 12
    gaps = generator.normal(size=12)[wordings] + 0.1 * generator.normal(size=120)
    found = difference(mean_of(first, problems, wordings), mean_of(first + gaps, problems, wordings))
    expected = sm.OLS(gaps, np.ones(120)).fit(cov_type="cluster", cov_kwds={"groups": wordings}, use_t=True)
    assert found.interval() == pytest.approx(expected.conf_int()[0], abs=1e-9)


def test_a_handful_of_problems_proves_no_difference():
    never, always = (mean_of(np.full(3, value), np.arange(3), np.zeros(3), "share") for value in (0, 1))
    assert not difference(never, always).differs_from(0, 0.01)


def test_the_values_of_one_problem_are_a_cluster():
    generator, problems = np.random.default_rng(0), np.arange(90) % 40
    values = generator.normal(size=40)[problems] + 0.1 * generator.normal(size=90)
    without_each = np.array([values[problems != problem].mean() for problem in range(40)])
    jackknife = np.sqrt(39 / 40 * ((without_each - values.mean()) ** 2).sum())
    assert mean_of(values, problems).interval() == pytest.approx(t.interval(0.95, 39, values.mean(), jackknife))


def test_a_difference_of_shares_stays_within_what_is_possible():
    a, b = (mean_of(np.array(each), np.arange(2), scale="share") for each in ([0, 1], [1, 1]))
    assert difference(a, b).interval() == (-1, 1)
