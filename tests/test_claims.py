"""What the report says of a contrast."""

import pytest

from alphalaw.analysis.trend import SHIFTING_PRIORS
from alphalaw.estimators.headline import DEPENDS_ON_PRIORS
from alphalaw.report.claims import claim


def said(low, high, is_clear, note=None):
    row = {"difference": (low + high) / 2, "difference_low": low, "difference_high": high}
    return claim(row | {"is_clear": is_clear, "note": note}, lower="Falls", higher="Rises", neither="Unclear")


@pytest.mark.parametrize(
    ("low", "high", "is_clear", "expected"),
    [
        (0.2, 0.4, True, "Rises: +0.30 [+0.20, +0.40]."),
        (-0.4, -0.2, True, "Falls: -0.30 [-0.40, -0.20]."),
        (-0.1, 0.3, False, "Unclear: +0.10 [-0.10, +0.30]."),
        (0.02, 0.3, False, "Unclear: +0.16 [+0.02, +0.30], short of the 99% that a claim needs."),
    ],
)
def test_an_interval_that_leaves_out_zero_is_claimed_or_explained(low, high, is_clear, expected):
    assert said(low, high, is_clear) == expected


def test_a_caveat_is_not_given_twice():
    assert said(0.2, 0.4, True, f"{DEPENDS_ON_PRIORS}; {SHIFTING_PRIORS}").count("τ is clearly not 1") == 1
