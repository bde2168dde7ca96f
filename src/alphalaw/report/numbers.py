"""Numbers as a reader sees them."""

from alphalaw.results.table import Record

MISSING = "–"


def number(value: float | None, *, signed: bool = False, places: int = 2) -> str:
    return MISSING if value is None else f"{round(value, places) + 0.0:{'+' if signed else ''}.{places}f}"


def percent(value: float | None) -> str:
    return MISSING if value is None else f"{value:.0%}" if value in (0, 1) or 0.1 <= value <= 0.99 else f"{value:.1%}"


def money(dollars: float | None) -> str:
    return MISSING if dollars is None else f"${dollars:,.{2 if dollars >= 1 else 4}f}"


def interval(row: Record, name: str, *, signed: bool = False) -> str:
    """A value with its interval, whose ends are `name_low` and `name_high`, or else `ci_low` and `ci_high`."""
    if row.get(name) is None:
        return MISSING
    low, high = (row[f"{name if f'{name}_low' in row else 'ci'}_{end}"] for end in ("low", "high"))
    return f"{number(row[name], signed=signed)} [{number(low, signed=signed)}, {number(high, signed=signed)}]"


def sentence(text: str) -> str:
    """A note as a sentence. Greek letters keep their case."""
    return (text[0].upper() if text[0].isascii() else text[0]) + text[1:] + "."
