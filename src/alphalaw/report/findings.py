"""Sentences about findings. Only a contrast that its table marks as clear is ever stated as one."""

from collections.abc import Callable, Sequence
from operator import itemgetter

from alphalaw.report.blocks import grouped
from alphalaw.report.data import ReportData
from alphalaw.report.numbers import interval, listed, percent, sentence
from alphalaw.store.results.table import Record

IN_FULL = 2
"""Up to this many cells get sentences of their own; more are summed up together."""
SHORT_OF_CLEAR = ", too small or too uncertain to be clear"


def short_of_clear(row: Record, name: str, is_clear: bool | None, reference: float = 0) -> str:
    """Why an interval that leaves out the reference is not clear; nothing for any other."""
    low, high = row[f"{name}_low"], row[f"{name}_high"]
    return SHORT_OF_CLEAR if not is_clear and None not in (low, high) and not low <= reference <= high else ""


def direction(row: Record, lower: str, higher: str, neither: str) -> str:
    """One of three statements, with the row's `difference` as its evidence."""
    if row["difference"] is None:
        return "Nothing can be said" + (f": {row['note']}." if row["note"] else ".")
    said = neither if not row["is_clear"] else higher if row["difference"] > 0 else lower
    caveat = f" {sentence(row['note'])}" if row["note"] else ""
    evidence = interval(row, "difference", signed=True) + short_of_clear(row, "difference", row["is_clear"])
    return f"{said}: {evidence}.{caveat}"


def tell(data: ReportData, rows: Sequence[Record], finding: Callable[[Record], str]) -> list[str]:
    """A sentence for each finding, about all who share it. In a finding, {s} ends a verb and {is} is one."""
    told: list[str] = []
    everyone = {data.label(row) for row in data.rows("quality")}
    for condition, part in (conditions := grouped(rows, lambda row: row["condition"])).items():
        for said, sharing in grouped(part, finding).items():
            names = list(map(data.label, sharing))
            n_models, is_singular = len({row["model"] for row in sharing}), len(names) == 1
            if set(names) != everyone or len(names) == 2:
                who = listed(names)
            elif n_models == 1:
                who, is_singular = "it" if len(conditions) > 1 or told else "The model", True
            else:
                who = f"All {n_models}" if n_models > 2 else "Both models"
                who = who.lower() if len(conditions) > 1 else who
            verbs = said.replace("{s}", "s" * is_singular).replace("{is}", "is" if is_singular else "are")
            told += [f"{f'Under {condition}, ' * (len(conditions) > 1)}{who} {verbs}."] if said else []
    return told


def span(rows: Sequence[Record], name: str, label: Callable[[Record], str]) -> str:
    """Says of a share that it runs from the lowest to the highest, and whose those are."""
    low, high = (extreme(rows, key=itemgetter(name)) for extreme in (min, max))
    if percent(low[name]) == percent(high[name]):
        return f"is {percent(low[name])} for each"
    return f"runs from {percent(low[name])} ({label(low)}) to {percent(high[name])} ({label(high)})"
