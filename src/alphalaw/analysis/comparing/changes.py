"""Decide whether one quantity has become worse since the baseline study. `baseline` chooses the quantities.

The rule has three outcomes:

- It fails if the worsening is clear at `alarm_level`, and its estimate is larger than `max_shift`.
- Otherwise it passes if the study is large enough to rule out a large worsening.
- Otherwise it is inconclusive, and says how many problems would settle it.
"""

from dataclasses import dataclass, replace
from functools import cached_property
from math import ceil, inf, isfinite, sqrt

import numpy as np

from alphalaw.analysis.columns import finite_or_none
from alphalaw.analysis.comparing.finding import Finding, Status, name_quantity
from alphalaw.analysis.margins import ALPHA_MARGIN, DISTANCE_MARGIN
from alphalaw.analysis.profile.terms import BAYES_TERMS, TERM_MARGINS
from alphalaw.stats.combining import difference, weighted_sum
from alphalaw.stats.influence import t_quantile
from alphalaw.stats.measure import CAUTIOUS_LEVEL, Measure, measure_from_bounds

FALSE_ALARM_RATE = 0.05
"""The largest chance that a model that has not changed fails any of `N_REPEATS` checks."""
N_REPEATS = 30
"""The number of checks that false alarms are counted over, such as a month of nightly runs."""
LARGE_CHANGE = 0.15
"""A check passes only if it could have detected a change of this size."""
LARGE_BEYOND_SHIFT = 0.10
"""Where the user tolerates a larger `max_shift`, the change to detect is `max_shift` plus this."""
UNUSABLE_SHARE_OF_SHIFT = 0.2
"""Unusable replies are normally rare, so their rate may rise by only this share of `max_shift`."""
MIN_FOR_VARIANCE = 20
"""Fewer problems say too little about the variance of a change to plan a study by."""
LARGEST_VARIANCE = 0.5
"""The largest variance of the difference between two independent outcomes of 0 or 1."""
SMALLEST_PLANNED_CHANGE = 0.03
"""To detect a smaller change than this would take over ten thousand problems, so no number is advised."""
ROUND_PROBLEMS_TO = 10
"""The number of problems that a user is advised to run is rounded up to a multiple of this."""
MARGINS = {"alpha": ALPHA_MARGIN, "distance": DISTANCE_MARGIN, **TERM_MARGINS}
"""How far a worsening's whole interval must lie above 0 to be clear. For any other quantity it is 0."""
BAYES_VALUES = {"alpha": 1.0, **BAYES_TERMS}
"""The fitted quantities, which are worse the further they are from these values."""
LOWER_IS_BETTER = ("unusable_rate", "distance", "yield_rate")


@dataclass(frozen=True)
class Change:
    """One quantity in the baseline and in the study that is checked."""

    quantity: str
    """The quantity's name."""
    before: Measure
    """Its value in the baseline."""
    after: Measure
    """Its value in the study that is checked."""

    @cached_property
    def shift(self) -> Measure:
        """The later value minus the earlier one, paired by problem."""
        return self._simplify_interval(difference(self.before, self.after))

    @cached_property
    def worsening(self) -> Measure:
        """How much worse it has become. For a fitted quantity, that is how much further it is from Bayes' rule."""
        if self.quantity in BAYES_VALUES:
            return self._simplify_interval(_growth_of_gap(self.before, self.after, BAYES_VALUES[self.quantity]))
        if self.quantity in LOWER_IS_BETTER:
            return self.shift
        # Higher is better here. `difference(a, b)` is b minus a, so this is before minus after.
        return self._simplify_interval(difference(self.after, self.before))

    def _simplify_interval(self, measure: Measure) -> Measure:
        """Return the measure without the parts of its interval that do not bear on a check."""
        # Probabilities are compared as the model stated them. Noisier numbers are a change for the worse too.
        if self.quantity in (*BAYES_VALUES, "distance"):
            # Here `extremes` would widen the interval for noise in the stated prior.
            measure = replace(measure, extremes=None)
        return _ignore_wordings(measure)


def alarm_level(n_tests: int) -> float:
    """Return the confidence level of the intervals that decide a failure.

    By Bonferroni's rule, the false alarms are shared out between the tests and the repeats of the check. Only one end
    of a two-sided interval can raise an alarm, hence the factor 2. With one test, the level is 99.67%.
    """
    return 1 - 2 * FALSE_ALARM_RATE / (N_REPEATS * max(n_tests, 1))


def judge_change(change: Change, baseline: str, level: float, max_shift: float) -> Finding:
    """Return whether a quantity is worse than in the baseline, is not, or may be.

    Args:
        change: The quantity on both sides.
        baseline: The baseline's name, for the text.
        level: From `alarm_level`.
        max_shift: A change for the worse that is no larger than this never fails.
    """
    name = name_quantity(change.quantity)
    worsening = change.worsening
    if not (change.before.is_known and change.after.is_known):
        note = change.after.note if change.before.is_known else change.before.note
        return Finding("inconclusive", f"{name} cannot be compared with '{baseline}', because {note}", change.quantity)

    large_change = max(LARGE_CHANGE, max_shift + LARGE_BEYOND_SHIFT)
    figures = _describe_figures(change, level)
    status: Status
    n_needed = None
    if _is_clearly_worse(change, level, max_shift):
        status = "failed"
        text = f"{name} is worse than in '{baseline}': {figures}"
    # α and the profile's terms are not in percentage points, so `large_change` does not apply to them.
    elif change.quantity in BAYES_VALUES or _rules_out(worsening, large_change, level):
        status = "passed"
        text = f"{name} is not clearly worse than in '{baseline}': {figures}"
        if worsening.interval(level)[0] > 0:
            text = f"{name} is worse than in '{baseline}', but within the tolerance: {figures}"
    else:
        status = "inconclusive"
        n_needed = _problems_to_detect(worsening, large_change, level)
        text = f"{name} may be {100 * large_change:.0f} or more points worse than in '{baseline}': {figures}"
        if n_needed:
            text += f". To tell, run about {n_needed:,} problems instead of {_worst_case(worsening).n:,}"
        elif worsening.extremes:
            text += ", and too many replies are unusable to tell"

    low, high = change.shift.interval(level)
    return Finding(
        status,
        text,
        change.quantity,
        change.shift.estimate,
        finite_or_none(low),
        finite_or_none(high),
        n_needed=n_needed,
    )


def _is_clearly_worse(change: Change, level: float, max_shift: float) -> bool:
    """Return whether the worsening's interval is above its margin, and its size is more than the user tolerates."""
    worsening = change.worsening
    low, _ = worsening.interval(level)
    # A worsening that is known only by its bounds is judged by the lower one.
    size = low if worsening.estimate is None else worsening.estimate
    tolerance = max_shift * UNUSABLE_SHARE_OF_SHIFT if change.quantity == "unusable_rate" else max_shift
    return low > MARGINS.get(change.quantity, 0) and size > tolerance


def _rules_out(worsening: Measure, large_change: float, level: float) -> bool:
    """Return whether the 95% interval excludes a large change, and the study was big enough to have failed on one."""
    if worsening.estimate is None:
        return worsening.is_below(large_change)
    _, high = worsening.interval(level)
    margin_of_error = high - worsening.estimate
    # An improvement may be plain even in a small study.
    return worsening.is_below(large_change) and min(margin_of_error, high) < large_change


def _problems_to_detect(worsening: Measure, large_change: float, level: float) -> int | None:
    """Return the number of problems with which any result either fails or rules out a large change.

    The half-widths of the 95% interval and of the interval at `level` must add up to less than `large_change`. The
    squared standard error with N problems is variance / N + (allowance / N)², which gives a quadratic equation in N.
    """
    worst_case = _worst_case(worsening)
    if worst_case.influence is None:
        return None
    # More problems do not narrow the part of the interval that allows for unusable replies.
    large_change -= (worst_case.estimate or 0) - (worsening.estimate or 0)
    if large_change < SMALLEST_PLANNED_CHANGE:
        return None

    n = worst_case.n
    variance = n * worst_case.influence.variance if n >= MIN_FOR_VARIANCE else LARGEST_VARIANCE
    allowance = n * worst_case.influence.allowance
    target_error = large_change / (t_quantile(level, inf) + t_quantile(0.95, inf))
    n_needed = (variance + sqrt(variance**2 + (2 * allowance * target_error) ** 2)) / (2 * target_error**2)
    return ROUND_PROBLEMS_TO * ceil(max(n_needed, n + 1) / ROUND_PROBLEMS_TO)


def _worst_case(worsening: Measure) -> Measure:
    """Return the worsening with the unusable replies scored so as to make it largest."""
    return worsening.extremes[1] if worsening.extremes else worsening


def _growth_of_gap(before: Measure, after: Measure, ideal: float) -> Measure:
    """Return |after - ideal| - |before - ideal|."""
    # Only an ordinary estimate has an `influence`, with which it can be paired. Otherwise the bounds are compared.
    if before.influence and after.influence and before.estimate is not None and after.estimate is not None:
        sign_before = 1 if before.estimate >= ideal else -1
        sign_after = 1 if after.estimate >= ideal else -1
        growth = weighted_sum([before, after], [-sign_before, sign_after])
        return replace(growth, estimate=abs(after.estimate - ideal) - abs(before.estimate - ideal))
    least_before, most_before = _range_of_gap(before, ideal)
    least_after, most_after = _range_of_gap(after, ideal)
    return measure_from_bounds(None, least_after - most_before, most_after - least_before, min(before.n, after.n))


def _range_of_gap(fit: Measure, ideal: float) -> tuple[float, float]:
    """Return the least and the most that |fit - ideal| can be within the fit's cautious interval."""
    low, high = fit.interval(CAUTIOUS_LEVEL)
    return max(low - ideal, ideal - high, 0), max(ideal - low, high - ideal)


def _ignore_wordings(measure: Measure) -> Measure:
    """Cluster by problem alone: a check is about the study's own wordings, and not about every possible wording."""
    if measure.influence is None:
        return measure
    one_wording = np.zeros(len(measure.influence.problems))
    measure = replace(measure, influence=replace(measure.influence, wordings=one_wording))
    if measure.extremes:
        lowest, highest = measure.extremes
        measure = replace(measure, extremes=(_ignore_wordings(lowest), _ignore_wordings(highest)))
    return measure


def _describe_figures(change: Change, level: float) -> str:
    """Return text such as "it went from 78.0% to 39.0%, a change of -39.0 points (99.9% interval: -50.2 to -27.8)"."""
    # Four digits would round the level of a large check to 100%.
    interval_name = f"{100 * level:.5g}% interval"
    if change.quantity in BAYES_VALUES:
        values = f"it went from {_describe_fit(change.before)} to {_describe_fit(change.after)}"
        growth = change.worsening
        size = "an unknown amount" if growth.estimate is None else f"{growth.estimate:+z.2f}"
        low, high = (f"{end:+z.2f}" if isfinite(end) else "unknown" for end in growth.interval(level))
        ideal = f"Bayes' value of {BAYES_VALUES[change.quantity]:g}"
        return f"{values}, so its gap from {ideal} changed by {size} ({interval_name}: {low} to {high})"

    before = change.before.estimate
    after = change.after.estimate
    low, high = (f"{100 * end:+z.1f}" if isfinite(end) else "unknown" for end in change.shift.interval(level))
    if before is None or after is None:
        return f"the change is between {low} and {high} points ({interval_name})"
    shift = f"{100 * (after - before):+z.1f} points ({interval_name}: {low} to {high})"
    return f"it went from {before:.1%} to {after:.1%}, a change of {shift}"


def _describe_fit(fit: Measure) -> str:
    if fit.estimate is not None:
        return f"{fit.estimate:z.2f}"
    if fit.ci_low is None:
        return f"at most {fit.ci_high:.2f}"
    if fit.ci_high is None:
        return f"at least {fit.ci_low:.2f}"
    return f"between {fit.ci_low:.2f} and {fit.ci_high:.2f}"
