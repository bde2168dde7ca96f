"""The chance that a standard normal variable falls in an interval, and its mean and variance if it does.

The likelihood calls this for every candidate at every step of a search, often far out in a tail. So it must be both
quick and precise there.
"""

from functools import cache
from typing import Any

import numpy as np

from alphalaw.stats.law import Floats

SQRT_HALF = 0.5**0.5
PEAK_DENSITY = (2 * np.pi) ** -0.5
NEGLIGIBLE_Z = 12.0
"""In standard deviations. What lies beyond this adds nothing to a chance."""


@cache
def _load_erfcx() -> Any:
    """Import scipy's function once, on first use, to keep an import statement out of the hot loop."""
    from scipy.special import erfcx

    return erfcx


def truncated_normal(low: Floats, high: Floats) -> tuple[Floats, Floats, Floats]:
    """Return the log-chance of each interval, the mean within it, and 1 minus the variance within it.

    With φ the normal density, Φ its integral, and `Z = Φ(high) - Φ(low)` the chance:

        mean = (φ(low) - φ(high)) / Z
        1 - variance = mean² - (low φ(low) - high φ(high)) / Z
    """
    erfcx = _load_erfcx()

    # Mirror each interval into the left tail. There Φ(z) = erfcx(-z / √2) exp(-z² / 2) / 2 keeps its precision.
    sign = np.copysign(1.0, -(low + high))
    upper = np.minimum(np.minimum(high, -low), NEGLIGIBLE_Z)
    lower = np.maximum(np.minimum(low, -high), np.minimum(upper, 0) - NEGLIGIBLE_Z)

    # The factor exp(-upper² / 2) could underflow. It is left out of this chance, and cancels in the two ratios.
    density_ratio = np.exp((upper - lower) * (upper + lower) / 2)
    scaled_chance = np.maximum(erfcx(upper * -SQRT_HALF) - density_ratio * erfcx(lower * -SQRT_HALF), 1e-300) / 2
    upper_density_over_chance = PEAK_DENSITY / scaled_chance
    lower_density_over_chance = upper_density_over_chance * density_ratio

    mean = lower_density_over_chance - upper_density_over_chance
    variance_lost = mean**2 - lower * lower_density_over_chance + upper * upper_density_over_chance
    log_chance = np.log(scaled_chance) - upper**2 / 2
    return log_chance, sign * mean, np.minimum(np.maximum(variance_lost, 0), 1)
