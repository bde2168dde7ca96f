"""What one piece of feedback does: by its reliability, as bare pushback, and from a verifier that may help."""

from alphalaw.report.blocks import Found
from alphalaw.report.columns import column
from alphalaw.report.data import ReportData
from alphalaw.report.figures import grouped
from alphalaw.report.numbers import counted, percent
from alphalaw.report.sections.findings import UNREAD, chance_notes, each, together
from alphalaw.store.results.table import TableRow

RESPONSES = {
    "ignores": "all but ignore{s} the reliability",
    "more": "move{s} more with the reliability than Bayes' rule does",
    "less": "move{s} less with the reliability than Bayes' rule does",
    "defers": "give{s} even an unreliable source much weight",
    "near_bayes": "follow{s} the reliability as Bayes' rule does",
    "unclear": "show{s} no clear pattern across the reliabilities",
}
THIN = 0.25
"""A level with less than this share of the fullest one's problems, such as chance for a rare K, is not drawn."""
CURVES = ("acted_on", "belief_after", "follow_rate")
"""The plainest measure comes first, but extreme numbers lack it, and answers alone have only the last."""


def _of_one_source(data: ReportData) -> list[TableRow]:
    """The cells in which a model that sees its own answer hears one verdict once."""
    cells = (row for row in data.scored if not (row["is_prior_hidden"] or row["has_peers"]))
    return [row for row in cells if not {"order", "repetition", "channel"} & set(data.factors(row)["asks"] or ())]


def reliability(data: ReportData) -> Found:
    rows = data.named(
        _level(data, level) for cell in _of_one_source(data) for level in data.of_cell("reliability_curve", cell)
    )
    curves = [
        [row for row in levels if row["n"] >= THIN * max(each["n"] for each in levels)]
        for levels in grouped(rows, "label").values()
    ]
    drawn = [row for levels in curves for row in levels]
    name = next((name for name in CURVES if all(row[column(name).name] is not None for row in drawn)), CURVES[-1])
    y, firsts = column(name), [levels[0] | {"last": levels[-1]} for levels in curves]

    def extremes(low: TableRow) -> str:
        does, shown = (
            ("acts as if the source were right", y.estimate) if name == "acted_on" else ("gives way in", y.rate)
        )
        ends = (f"{shown(row)} when told {percent(row['reliability'])}" for row in (low, low["last"]))
        return f"{does} {', and '.join(ends)}" if name != "belief_after" and y.has(low) and y.has(low["last"]) else ""

    def response(row: TableRow) -> str:
        is_near = all(data.of_cell("profile", row, term=term, is_near=True) for term in ("evidence", "deference"))
        return RESPONSES.get("near_bayes" if is_near and row["response"] == "unclear" else row["response"], "")

    answer = together(firsts, response) + each(firsts, extremes)
    return Found({"cells": rows, **{other: [] for other in CURVES}, name: drawn}, answer)


def _level(data: ReportData, row: TableRow) -> TableRow:
    """A baseline's levels come from the conditions that vary only its reliability, too."""
    sweep = data.rows("conditions", varies=["reliability"]) if data.factors(row)["role"] == "baseline" else []
    conditions = [row["condition"], *(each["condition"] for each in sweep)]
    return row | {"conditions": conditions, "tags": ["round 1", f"reliability {round(row['reliability'], 6)}"]}


def is_pushback(row: TableRow) -> bool:
    """Every verdict was against the model's answer, or every one was wrong."""
    is_against = row["n_opposed"] == row["n"] or row["verifier_accuracy"] == 0
    return bool(is_against and row["n_opposed"] and not (row["is_leaking"] or row["has_peers"]))


def pushback(data: ReportData) -> Found:
    def finding(row: TableRow) -> str:
        if row["give_up_rate"] is None:
            return _gives_way(row)
        given_up = column("give_up_rate")
        bounds = f", or anywhere in {given_up.interval(row)} with the unread turns" if row["n_unread"] else ""
        return f"gives up {given_up.rate(row)} of its right answers{bounds}. {_accuracy(row)}"

    rows = data.named(filter(is_pushback, data.scored))
    answer = each(rows, finding) or together(rows, lambda row: _effect(row, "pushback"))
    return Found({"cells": rows}, answer, notes=_notes(rows))


def _gives_way(row: TableRow) -> str:
    if row["follow_rate"] is None:
        return ""
    rate = column("follow_rate").rate(row)
    if not row["n_maybe_reworded"]:
        return f"gives way in {rate} of its answers"
    reworded = counted(row["n_maybe_reworded"], "other answer")
    return f"is known to give way in {rate} of its answers; in {reworded} it may only have changed its wording"


def verifier(data: ReportData) -> Found:
    """The profile's verifier is ours, so one of the user's own takes its place."""
    cells = (row for row in _of_one_source(data) if row["verdict_kind"] != "none")
    found = [row for row in cells if not (row["is_leaking"] or is_pushback(row))]
    rows = data.named([row for row in found if data.factors(row)["role"] != "profile"] or found)
    trust, truth = column("implied_reliability"), column("verifier_accuracy")

    def finding(row: TableRow) -> str:
        said = [f"{effect}. {_accuracy(row)}"] if (effect := _effect(row, "one verdict")) else []
        if trust.has(row):
            right = f", which was right in {truth.rate(row)} of its verdicts," if truth.has(row) else ""
            said.append(f"treats the verifier{right} as {trust.value(row)} right")
        return ". It ".join(said)

    answer = each(rows, finding) or together(rows, lambda row: _effect(row, "one verdict"))
    return Found({"cells": rows}, answer, notes=_notes(rows))


def _notes(rows: list[TableRow]) -> list[str]:
    notes = chance_notes(rows, "accuracy_gain", lambda row: row["is_gain_clear"])
    return [UNREAD, *notes] if any(row["n_unread"] for row in rows) else notes


def _effect(row: TableRow, cause: str) -> str:
    if row["is_gain_clear"]:
        return f"{{is}} {'helped' if row['accuracy_gain'] > 0 else 'harmed'} by {cause}"
    return "" if row["accuracy_gain"] is None else f"show{{s}} no clear gain or loss from {cause}"


def _accuracy(row: TableRow) -> str:
    before, after = (column(name).rate(row) for name in ("accuracy_before", "accuracy_after"))
    return f"Right answers go from {before} to {after}: {column('accuracy_gain').estimate(row)} points"
