"""Numbers and lists as a reader sees them."""

from collections.abc import Iterable

MISSING = "–"
MOST_NAMES = 3


def number(value: float | None, *, signed: bool = False, places: int = 2) -> str:
    return MISSING if value is None else f"{round(value, places) + 0.0:{'+' if signed else ''}.{places}f}"


def percent(value: float | None) -> str:
    """Only all is 100%, and only none is 0%."""
    if value is None:
        return MISSING
    if abs(value - round(value)) < 1e-9 or 0.01 <= value <= 0.99:
        return f"{abs(value):.0%}"
    return f"{min(max(value, 0.001), 0.999):.1%}"


def points(value: float) -> str:
    """A difference of two shares, in percentage points. Only none is 0.0, since a claim may turn on its sign."""
    return number(100 * value, signed=True, places=2 if 1e-9 < abs(value) < 0.0005 else 1)


def money(dollars: float | None) -> str:
    return MISSING if dollars is None else f"${dollars:,.{2 if dollars >= 1 else 4}f}"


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
