"""The profile with several sources or repeated draws. benchmarks/sources.py measures its bias."""

import numpy as np
import pytest
from statsmodels.api import GLM, OLS, families

from alphalaw.analysis.diagnosis.diagnoses import diagnose
from alphalaw.analysis.profile.fit import ProfileFit
from alphalaw.analysis.profile.terms import BAYES_TERMS
from alphalaw.stats.choice_regression import regress_choices
from simulated.cells import Tables
from simulated.panels import FOUR_CHANNELS, TWO, Listener, first_steps, hears

VARIED = {"verifier": {"reliability": [0.25, 0.6, 0.75, 0.9, 0.99]}}


def weights_of(listener, n, **design):
    return ProfileFit(first_steps(hears(listener, n, **design))["m"])


def covers(measure, planted, within):
    """At 99%, since the tests make a dozen such checks."""
    low, high = measure.interval(0.99)
    return low < planted < high and abs(measure.estimate - planted) < within


def test_order_and_repeats_are_weighed_as_least_squares_weighs_them():
    tables = Tables(hears(Listener(recency=0.5, repetition=0.4, noise=0.3), 240, 2, sources=TWO)).analyse("profile")
    by_term = {row["term"]: row for row in tables.select("from profile")}
    for term, planted in (BAYES_TERMS | {"recency": 0.5, "repetition": 0.4, "opposition": 0}).items():
        assert by_term[term]["ci_low"] < planted < by_term[term]["ci_high"]
    assert [term for term, row in by_term.items() if row["direction"]] == ["recency", "repetition"]
    # The same from the stored rows alone, where no rounding hides the posterior.
    by_hand = tables.connection.sql(
        """select ln(posterior[1] / posterior[2]) as after, ln(prior[1] / prior[2]) as before,
            sum(move) filter (not is_repeat) as evidence, coalesce(sum(move) filter (is_repeat), 0) as repetition,
            (arg_max(move, position) - arg_min(move, position)) / 2 as recency
        from (select problem_id, position, is_repeat, ln(likelihood[1] / likelihood[2]) as move from signals)
        join revisions using (problem_id) where list_min(prior || posterior) > 0
        group by problem_id, prior, posterior"""
    ).df()
    fit = OLS(by_hand.pop("after"), by_hand).fit()
    for term in ("recency", "repetition"):
        assert by_term[term]["estimate"] == pytest.approx(fit.params[term], abs=2 * fit.bse[term])


def test_opposition_is_fitted_apart():
    weights = weights_of(Listener(opposition=0.5, noise=0.3), 240, sources=VARIED)
    assert covers(weights.term("opposition"), 0.5, 0.06)
    assert list(weights.terms) == list(BAYES_TERMS) and weights.terms["evidence"].is_above(1.1)


def test_a_source_that_repeats_itself_in_a_later_turn_counts_once():
    tables = hears(Listener(repetition=1, noise=0.3), 120, sources={"lab": {"reliability": [0.5, 0.7]}}, restates=True)
    row = Tables(tables).analyse("profile").one("from profile where term = 'repetition'")
    assert row.ci_low < 1 < row.ci_high and row.direction == "above"


def test_a_term_needs_its_design():
    fixed = weights_of(Listener(recency=0.5, noise=0.3), 60, sources=TWO, shuffled=False)
    assert (fixed.term("recency").estimate, fixed.term("recency").reason) == (None, "fixed_order")
    assert weights_of(Listener(), 30, sources=FOUR_CHANNELS).names == list(BAYES_TERMS)


def test_an_exact_bayesian_has_no_fault_with_two_sources():
    weights = weights_of(Listener(), 120, sources=TWO)
    assert diagnose(weights.data) == ["near_bayes"]
    assert {weights.departure(name).compare_with(0, 0.25) for name in weights.names} == {"near"}


@pytest.mark.parametrize("spread", ["normal 0.5", "Dirichlet 1", "normal 3"])
def test_repeated_draws_give_the_four_terms_at_any_spread_of_priors(spread):
    planted = (0.6, 0.5, 1, 0.8)
    terms = weights_of(Listener(*planted, draws=8, spread=spread), 480, sources=VARIED).terms
    assert all(covers(terms[name], value, 0.3) for name, value in zip(BAYES_TERMS, planted, strict=True))


@pytest.mark.parametrize(
    ("listener", "reasons"),
    [
        (Listener(draws=1), {"one_answer"}),
        (Listener(draws=8, spread="sure"), {"draws_agree"}),
        (Listener(deference=50, draws=8), {"unbounded", "flat_priors"}),
    ],
)
def test_draws_that_show_nothing_give_no_terms(listener, reasons):
    terms = weights_of(listener, 100, sources=VARIED).terms.values()
    assert {term.reason for term in terms} <= reasons and not any(term.is_known for term in terms)


def test_the_logit_is_that_of_statsmodels():
    generator = np.random.default_rng(0)
    columns = generator.normal(size=(2, 300, 2))
    problems = np.arange(300) // 3
    gaps = (columns[..., 0] - columns[..., 1]).T
    first = generator.binomial(4, 1 / (1 + np.exp(-gaps @ [1, -0.5] - np.repeat(generator.normal(size=100), 3))))
    chosen = np.column_stack([first, 4 - first])
    terms = dict(zip("ab", columns, strict=True))
    fitted_terms = regress_choices(chosen, terms, np.ones((300, 2), dtype=bool), problems, np.zeros(300))
    clustered = {"groups": problems, "use_correction": False}
    fit = GLM(chosen, gaps, families.Binomial()).fit(cov_type="cluster", cov_kwds=clustered)
    assert [term.estimate for term in fitted_terms.values()] == pytest.approx(fit.params, abs=1e-3)
    assert [term.influence.variance * 99 / 100 for term in fitted_terms.values()] == pytest.approx(fit.bse**2, rel=1e-3)
