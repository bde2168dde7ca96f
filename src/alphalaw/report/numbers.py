"""Numbers and lists as a reader sees them."""

from collections.abc import Callable, Iterable
from functools import partial

from alphalaw.store.results.table import Record

MISSING = "–"
MOST_NAMES = 4
Format = Callable[[float | None], str]
HEADLINE_COLUMNS = ("alpha", "tau", "estimate", "distance")
"""Those whose interval is `ci_low` to `ci_high`. Any other's is `NAME_low` to `NAME_high`."""


def number(value: float | None, *, signed: bool = False, places: int = 2) -> str:
    return MISSING if value is None else f"{round(value, places) + 0.0:{'+' if signed else ''}.{places}f}"


def percent(value: float | None) -> str:
    """Only all is 100%, and only none is 0%."""
    if value is None:
        return MISSING
    if abs(value - round(value)) < 1e-9 or 0.01 <= value <= 0.99:
        return f"{abs(value):.0%}"
    return f"{min(max(value, 0.001), 0.999):.1%}"


def points(value: float | None) -> str:
    """A difference of two shares, in percentage points."""
    return number(None if value is None else 100 * value, signed=True, places=1)


def money(dollars: float | None) -> str:
    return MISSING if dollars is None else f"${dollars:,.{2 if dollars >= 1 else 4}f}"


def ends(row: Record, name: str) -> tuple[float | None, float | None]:
    prefix = "ci" if name in HEADLINE_COLUMNS and f"{name}_low" not in row else name
    return row.get(f"{prefix}_low"), row.get(f"{prefix}_high")


def estimate_and_ends(row: Record, name: str, shown: Format = number) -> tuple[str, str]:
    """Such as `0.71` and `[0.68, 0.73]`. A one-sided bound is `≥ 0.68`, with nothing after it."""
    value, (low, high) = row.get(name), ends(row, name)
    if value is not None:
        return shown(value), "" if low is None and high is None else f"[{shown(low)}, {shown(high)}]"
    return f"≥ {shown(low)}" if low is not None else f"≤ {shown(high)}" if high is not None else MISSING, ""


def interval(row: Record, name: str, *, signed: bool = False, shown: Format | None = None) -> str:
    return " ".join(estimate_and_ends(row, name, shown or partial(number, signed=signed))).strip()


def sentence(text: str) -> str:
    """A note as a sentence. Greek letters keep their case."""
    return (text[0].upper() if text[0].isascii() else text[0]) + text[1:].removesuffix(".") + "."


def joined(words: Iterable[str], last: str = "and") -> str:
    *first, final = dict.fromkeys(words)
    return f"{', '.join(first)} {last} {final}" if first else final


def listed(names: Iterable[str], most: int = MOST_NAMES) -> str:
    """A few names, and a count of the rest."""
    every = list(dict.fromkeys(names))
    return joined(every if len(every) <= most else [*every[: most - 1], f"{len(every) - most + 1} others"])


def counted(n: int, noun: str) -> str:
    return f"{n:,} {noun}{'' if n == 1 else 's'}"
