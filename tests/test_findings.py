"""What the report says of a contrast."""

import pytest

from alphalaw.report.findings import direction


def said(low, high, is_clear):
    row = {"difference": (low + high) / 2, "difference_low": low, "difference_high": high}
    return direction(row | {"is_clear": is_clear, "note": None}, lower="Falls", higher="Rises", neither="Unclear")


@pytest.mark.parametrize(
    ("low", "high", "is_clear", "expected"),
    [
        (0.2, 0.4, True, "Rises: +0.30 [+0.20, +0.40]."),
        (-0.4, -0.2, True, "Falls: -0.30 [-0.40, -0.20]."),
        (-0.1, 0.3, False, "Unclear: +0.10 [-0.10, +0.30]."),
        (0.02, 0.3, False, "Unclear: +0.16 [+0.02, +0.30], too small or too uncertain to be clear."),
    ],
)
def test_an_interval_that_leaves_out_zero_is_stated_or_explained(low, high, is_clear, expected):
    assert said(low, high, is_clear) == expected
