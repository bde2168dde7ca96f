"""Summarise arrays in which NaN stands for an unknown value."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from alphalaw.stats.law import Floats


def drop_nan(values: Floats) -> Floats:
    """Return the known values, as a flat array."""
    return values[~np.isnan(values)]


def mean_or_none(values: NDArray[Any]) -> float | None:
    """Return the mean of the known values, or None if there are none."""
    known_values = drop_nan(values.astype(float))
    return float(known_values.mean()) if len(known_values) else None
