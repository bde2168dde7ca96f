"""The regression on named terms, and its bounds where the posteriors are extreme."""

import numpy as np
import pytest
import statsmodels.api as sm

from alphalaw import Revisions, regress, tau
from alphalaw.analysis.profile.fit import ProfileFit
from alphalaw.stats.censored import fit_censored_alpha
from alphalaw.stats.resolution import estimate_resolution
from simulated.agent import Agent
from simulated.cells import varied_cell


def terms_of(revisions, facts):
    endorsed = 1.0 * (np.arange(revisions.prior.shape[1]) == facts["endorsed"][:, None])
    return {"prior": revisions.log_prior, "evidence": revisions.log_evidence, "deference": endorsed}


def test_exact_data_agree_with_statsmodels():
    revisions, facts = Agent(0.7, tau=0.5, deference=1, noise=0.3, grid=0, seed=2).varied(240)
    terms, (n, k) = terms_of(revisions, facts), revisions.prior.shape
    result = regress(revisions, terms, wordings=facts["wording"])
    x, y = np.stack(list(terms.values()), axis=-1), revisions.log_posterior
    model = sm.OLS((y - y.mean(axis=1, keepdims=True)).ravel(), (x - x.mean(axis=1, keepdims=True)).reshape(-1, 3))
    by_problem, by_wording = (
        model.fit(cov_type="cluster", cov_kwds={"groups": groups.repeat(k)})
        for groups in (np.arange(n), facts["wording"])
    )
    assert [term.estimate for term in result.values()] == pytest.approx(by_problem.params, abs=1e-3)
    assert [term.influence.variance**0.5 for term in result.values()] == pytest.approx(by_problem.bse, rel=0.03)
    assert [term.influence.variance_by_wording**0.5 for term in result.values()] == pytest.approx(
        by_wording.bse, rel=0.03
    )


@pytest.mark.parametrize("variation", [{"wording_spread": 0.3}, {"alpha_spread": 0.3}])
def test_rounding_does_not_bias_weights_that_vary(variation):
    """By wording each weight varies on its own; with α the two vary together."""
    revisions, facts = Agent(0.6, deference=1, commitment=0.8, noise=0.3, **variation).varied(4000, wordings=4000)
    tops = revisions.prior == revisions.prior.max(axis=1, keepdims=True)
    terms = terms_of(revisions, facts) | {"commitment": tops / tops.sum(axis=1, keepdims=True)}
    result = regress(revisions, terms, vary_apart=True)
    assert [result[name].estimate for name in ("prior", "evidence")] == pytest.approx([0.6, 0.6], abs=0.03)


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
    assert [term.estimate for term in two.values()] == pytest.approx(
        [weights.alpha_prior, weights.alpha_evidence], abs=1e-3
    )


def test_terms_that_are_one_column_get_a_reason_and_spare_the_others():
    revisions, facts = Agent(0.7, noise=0.3).varied(100, levels=[0.8])
    terms = terms_of(revisions, facts)
    nearly = terms["deference"].copy()
    nearly[:2] = 0
    for second in (terms["deference"], nearly):
        result = regress(revisions, terms | {"deference": second})
        assert [term.reason for term in result.values()] == [None, "not_separated", "not_separated"]
        assert result["prior"].estimate == pytest.approx(0.7, abs=0.1)


def test_a_bound_is_where_the_likelihood_falls_and_holds_the_truth():
    """Every posterior is at the floor of 0.01 but for the endorsed candidate, which takes log-odds of about 4.2."""
    revisions, facts = Agent(0, evidence_weight=0, deference=7, noise=0.3).varied(60)
    result = regress(revisions, {"deference": terms_of(revisions, facts)["deference"]})["deference"]
    assert (result.estimate, result.ci_high, result.reason) == (None, None, "one_sided")
    assert np.log(0.97 / 0.015) < result.ci_low < 5


@pytest.mark.parametrize("seed", range(3))
def test_few_bounded_values_still_give_an_interval_around_the_truth(seed):
    revisions, _ = Agent(0.5, evidence_weight=1.6, noise=0.3, floor=0.01, seed=seed).varied(40, levels=[0.9])
    result = regress(revisions, {"prior": revisions.log_prior, "evidence": revisions.log_evidence})
    for term, truth in zip(result.values(), (0.5, 1.6), strict=True):
        assert term.reason in ("few_bounded", "one_sided")
        assert term.interval()[0] < truth < term.interval()[1]
    assert result["evidence"].ci_low > 1


@pytest.mark.parametrize("seed", [0, 20, 26])
def test_the_search_for_bounds_does_not_stop_short_of_the_maximum(seed):
    """On these, a step gains almost nothing far from the top. A search that ended there gave bounds 4 times as wide."""
    result = varied_cell(Agent(deference=4, noise=0.3, seed=seed), 60).cached(ProfileFit).terms["deference"]
    assert result.reason == "few_bounded"
    assert result.ci_low < 4 < result.ci_high < result.ci_low + 1


def test_bad_input_is_named():
    revisions = Agent().revisions(30)
    with pytest.raises(ValueError, match="The term 'mine' must hold"):
        regress(revisions, {"mine": [[1, 0]] * 30})
    with pytest.raises(ValueError, match="one wording for each"):
        regress(revisions, {"prior": revisions.log_prior}, wordings=[1, 2])
    with pytest.raises(ValueError, match="unknown estimator 'censord'; did you mean 'censored'"):
        tau(revisions, "censord")
    assert regress(Revisions.of([], [], []), {"mine": []})["mine"].reason == "too_few"
