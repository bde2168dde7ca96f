"""Write a single number for a reader. The report, the command line and the cost estimates all use these."""

MISSING = "–"
"""Stands in for a number that is not known."""
FLOAT_ERROR = 1e-9
"""Numbers that are closer than this count as equal."""


def number(value: float | None, *, signed: bool = False, places: int = 2) -> str:
    """Return a number with a fixed count of decimal places, such as `0.71` or `+0.71`."""
    if value is None:
        return MISSING
    sign = "+" if signed else ""
    # Adding 0.0 turns a negative zero into a plain one.
    rounded = round(value, places) + 0.0
    return f"{rounded:{sign}.{places}f}"


def percent(share: float | None) -> str:
    """Return a share as a whole percentage, such as `17%`.

    A share that is nearly all or nearly none gets a decimal place, so that it is never rounded to 100% or 0%.
    """
    if share is None:
        return MISSING
    is_all_or_none = abs(share - round(share)) < FLOAT_ERROR
    if is_all_or_none or 0.01 <= share <= 0.99:
        return f"{abs(share):.0%}"
    return f"{min(max(share, 0.001), 0.999):.1%}"


def points(difference: float) -> str:
    """Return a difference of two shares in percentage points, such as `+3.5`.

    A difference that would round to 0.0 gets a second decimal place, since a finding may depend on its sign.
    """
    would_round_to_zero = FLOAT_ERROR < abs(difference) < 0.0005
    return number(100 * difference, signed=True, places=2 if would_round_to_zero else 1)


def money(dollars: float | None) -> str:
    """Return an amount such as `$12.50`, with four decimal places if it is under a dollar."""
    if dollars is None:
        return MISSING
    places = 2 if dollars >= 1 else 4
    return f"${dollars:,.{places}f}"
