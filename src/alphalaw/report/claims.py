"""Sentences about contrasts. Only a clear censored contrast is ever claimed."""

from alphalaw.analysis.trend import SHIFTING_PRIORS
from alphalaw.estimators.headline import DEPENDS_ON_PRIORS
from alphalaw.report.numbers import interval, sentence
from alphalaw.results.table import Record

SHORT_OF_CLEAR = ", short of the 99% that a claim needs"


def claim(row: Record, *, lower: str, higher: str, neither: str) -> str:
    """One of three statements, with the row's `difference` as its evidence."""
    if row["difference"] is None:
        return "Nothing can be said" + (f": {row['note']}." if row["note"] else ".")
    said = neither if not row["is_clear"] else higher if row["difference"] > 0 else lower
    is_near = not row["is_clear"] and row["difference_low"] * row["difference_high"] > 0
    notes = (row["note"] or "").split("; ")
    if SHIFTING_PRIORS in notes:
        notes = [note for note in notes if note != DEPENDS_ON_PRIORS]
    caveats = "".join(f" {sentence(note)}" for note in notes if note)
    return f"{said}: {interval(row, 'difference', signed=True)}{SHORT_OF_CLEAR * is_near}.{caveats}"
