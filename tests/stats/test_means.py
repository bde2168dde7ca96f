"""The intervals of means, shares and their differences."""

import numpy as np
import pytest
import statsmodels.api as sm
from scipy.stats import t
from statsmodels.stats.proportion import proportion_confint

from alphalaw.stats.combining import difference
from alphalaw.stats.means import mean_of


@pytest.mark.parametrize("count", [0, 3, 20])
def test_a_share_has_wilsons_interval(count):
    result = mean_of(np.arange(20) < count, np.arange(20), np.zeros(20), "share")
    assert result.interval() == pytest.approx(proportion_confint(count, 20, method="wilson"), abs=1e-6)


def test_a_difference_is_paired_and_clustered():
    generator, problems = np.random.default_rng(0), np.arange(120)
    first, wordings = generator.normal(size=120), problems % 12
    gaps = generator.normal(size=12)[wordings] + 0.1 * generator.normal(size=120)
    result = difference(mean_of(first, problems, wordings), mean_of(first + gaps, problems, wordings))
    expected = sm.OLS(gaps, np.ones(120)).fit(cov_type="cluster", cov_kwds={"groups": wordings}, use_t=True)
    assert result.interval() == pytest.approx(expected.conf_int()[0], abs=1e-9)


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
    a, b = (mean_of(np.array(values), np.arange(2), scale="share") for values in ([0, 1], [1, 1]))
    assert difference(a, b).interval() == (-1, 1)
