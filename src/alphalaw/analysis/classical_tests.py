"""The textbook tests that the paper reports, computed with statsmodels.

They treat all values as independent, even those from the same problem. statsmodels is slow to import, so each function
imports it when it is called.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from alphalaw.stats.law import Floats

MIN_SPREAD = 1e-9
"""Values that vary by less than this differ only by floating-point error, so there is nothing to test."""


@dataclass(frozen=True)
class Trend:
    """A straight line through a few points."""

    slope: float | None = None
    """None with fewer than two points."""
    r2: float | None = None
    """The share of variance explained. None with fewer than three points, or if all values are equal."""
    p_value: float | None = None
    """The p-value of the two-sided test that the slope is 0. None whenever `r2` is."""


class Significance(NamedTuple):
    """The result of a test. Both fields are None if the values cannot be tested."""

    statistic: float | None = None
    """The test's F or t."""
    p_value: float | None = None
    """The chance of a statistic this extreme if there is no effect."""


def fit_line(levels: Sequence[float], values: Sequence[float]) -> Trend:
    """Fit `value = intercept + slope × level` by ordinary least squares."""
    from statsmodels.regression.linear_model import OLS

    if len(levels) < 2:
        return Trend()
    fit = OLS(np.asarray(values), np.column_stack([np.ones(len(levels)), levels])).fit()
    slope = float(fit.params[1])
    if len(levels) > 2 and np.ptp(values) > MIN_SPREAD:
        return Trend(slope, r2=float(fit.rsquared), p_value=float(fit.pvalues[1]))
    return Trend(slope)


def one_way_anova(groups: Sequence[Floats]) -> Significance:
    """Test whether groups have equal means, by the F test with equal variances. Groups of one are left out."""
    from statsmodels.stats.oneway import anova_oneway

    groups = [values for values in groups if len(values) > 1]
    if len(groups) < 2 or max(values.std() for values in groups) < MIN_SPREAD:
        return Significance()
    result = anova_oneway(groups, use_var="equal")
    return Significance(float(result.statistic), float(result.pvalue))


def paired_t_test(differences: Floats) -> Significance:
    """Test whether paired differences have mean 0, by the two-sided t = mean / (SD / √n)."""
    from statsmodels.stats.weightstats import DescrStatsW

    if len(differences) < 2 or differences.std() < MIN_SPREAD:
        return Significance()
    statistic, p_value, _ = DescrStatsW(differences).ttest_mean(0)
    return Significance(float(statistic), float(p_value))
