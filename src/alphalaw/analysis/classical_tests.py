"""The textbook tests that the paper uses, from statsmodels."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from alphalaw.stats.law import Floats


@dataclass(frozen=True)
class Trend:
    slope: float | None = None
    r2: float | None = None
    p_value: float | None = None


def line(levels: Sequence[float], values: Sequence[float]) -> Trend:
    """OLS through a few summary values. Its p-value ignores that they share problems."""
    from statsmodels.regression.linear_model import OLS

    if len(levels) < 2:
        return Trend()
    fit = OLS(np.asarray(values), np.column_stack([np.ones(len(levels)), levels])).fit()
    is_testable = len(levels) > 2 and np.ptp(values) > 1e-9
    return Trend(float(fit.params[1]), *((float(fit.rsquared), float(fit.pvalues[1])) if is_testable else (None, None)))


def anova(groups: Sequence[Floats]) -> tuple[float | None, float | None]:
    """One-way F and its p-value, over the groups that have a spread."""
    from statsmodels.stats.oneway import anova_oneway

    groups = [values for values in groups if len(values) > 1]
    if len(groups) < 2 or max(values.std() for values in groups) < 1e-9:
        return None, None
    result = anova_oneway(groups, use_var="equal")
    return float(result.statistic), float(result.pvalue)


def paired_t(differences: Floats) -> tuple[float | None, float | None]:
    from statsmodels.stats.weightstats import DescrStatsW

    if len(differences) < 2 or differences.std() < 1e-9:
        return None, None
    statistic, p_value, _ = DescrStatsW(differences).ttest_mean(0)
    return float(statistic), float(p_value)
