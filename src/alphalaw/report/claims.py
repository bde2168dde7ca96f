"""Sentences about contrasts. Only a clear censored contrast is ever claimed."""

from alphalaw.report.numbers import interval, sentence
from alphalaw.results.table import Record


def claim(row: Record, *, lower: str, higher: str, neither: str) -> str:
    """One of three statements, with the row's `difference` as its evidence."""
    if row["difference"] is None:
        return "Nothing can be said" + (f": {row['note']}." if row["note"] else ".")
    said = neither if not row["is_clear"] else higher if row["difference"] > 0 else lower
    caveat = f" {sentence(row['note'])}" if row["note"] else ""
    return f"{said}: {interval(row, 'difference', signed=True)}.{caveat}"
