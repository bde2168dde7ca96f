"""The textbook tests that the paper uses, from statsmodels."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from alphalaw.law import Floats


@dataclass(frozen=True)
class Line:
    slope: float
    r2: float | None
    p_value: float | None


def line(levels: Sequence[float], values: Sequence[float]) -> Line:
    """OLS through a few summary values. Its p-value ignores that they share problems."""
    from statsmodels.regression.linear_model import OLS

    fit = OLS(np.asarray(values), np.column_stack([np.ones(len(levels)), levels])).fit()
    is_testable = len(levels) > 2 and np.ptp(values) > 1e-9
    return Line(float(fit.params[1]), *((float(fit.rsquared), float(fit.pvalues[1])) if is_testable else (None, None)))


def geometric_mean(values: Sequence[float]) -> float | None:
    return float(np.exp(np.mean(np.log(values)))) if values and min(values) > 0 else None


def anova(counts: Sequence[int], means: Sequence[float], sds: Sequence[float]) -> tuple[float | None, float | None]:
    """One-way F and its p-value, from each group's summary."""
    from statsmodels.stats.oneway import anova_generic

    if len(counts) < 2 or max(sds) < 1e-9:
        return None, None
    result = anova_generic(np.array(means), np.array(sds) ** 2, np.array(counts), use_var="equal")
    return float(result.statistic), float(result.pvalue)


def paired_t(differences: Floats) -> tuple[float | None, float | None]:
    from statsmodels.stats.weightstats import DescrStatsW

    if len(differences) < 2 or differences.std() < 1e-9:
        return None, None
    statistic, p_value, _ = DescrStatsW(differences).ttest_mean(0)
    return float(statistic), float(p_value)
