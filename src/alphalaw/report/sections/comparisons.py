"""One condition against another: a user's variant, the model's own answer hidden, and other wordings."""

from alphalaw.report.blocks import Found
from alphalaw.report.columns import column
from alphalaw.report.data import ReportData
from alphalaw.report.figures import grouped
from alphalaw.report.numbers import joined, percent
from alphalaw.report.sections.feedback import is_pushback
from alphalaw.report.sections.findings import BY_CHANCE, counted_as, each, sharing, together
from alphalaw.store.results.table import TableRow

MEASURES = {
    "vote_accuracy": "the accuracy of the group's vote",
    "final_accuracy": "accuracy after the last round",
    "give_up_rate": "the share of right answers given up",
    "distance": "the distance from Bayes' rule",
    "accuracy_after": "accuracy after the feedback",
    "follow_rate": "how often it gives way when opposed",
}
"""Of these, the first that suits the design is the headline, whatever the results."""


def variant(data: ReportData) -> Found:
    """A condition made with `like` against the one that it is like."""
    found = (
        row
        | {f"estimate_{side}_{part}": row[f"{part}_{side}"] for side in "ab" for part in ("count", "total")}
        | {"estimate_a_of": {"conditions": [row["other"]]}, "measure": MEASURES[row["quantity"]].removeprefix("the ")}
        for row in data.rows("contrasts", factor="condition")
        if data.factors(row)["is_variant"] and row["quantity"] in MEASURES and row["difference"] is not None
    )
    cells = [_main_measure(data, rows) for rows in grouped(data.named(found), "label").values()]
    if not cells:
        return Found({"cells": [], "shares": [], "distances": []})
    variants, originals = (joined(grouped(cells, name)) for name in ("condition", "other"))

    def change(row: TableRow) -> str:
        how = ("raises" if row["difference"] > 0 else "lowers") if row["is_spread_clear"] else "does not clearly change"
        return f"{how} {MEASURES[row['quantity']]}"

    def evidence(row: TableRow) -> str:
        kind, unit = ("estimate", "") if row["quantity"] == "distance" else ("share", " points")
        a, b = (column(f"{kind}_{side}").rate(row) for side in "ab")
        difference = column("share_difference" if unit else "difference").estimate(row)
        margin = f", where a finding needs the whole interval beyond ±{row['margin']:g}" * bool(row["margin"])
        return f"scores {b} under {row['condition']}, against {a} under {row['other']}: {difference}{unit}{margin}"

    changes = sharing([row for row in cells if row["is_spread_clear"]] or cells, change)
    counts = joined(f"{said} for {len(rows)} of {counted_as(cells)}" for said, rows in changes.items())
    subject = variants if len(grouped(cells, "condition")) == 1 else "the variant"
    rows = {"shares": [row for row in cells if row["quantity"] != "distance"], "cells": cells}
    return Found(
        rows | {"distances": [row for row in cells if row["quantity"] == "distance"]},
        [f"Against {originals}, {subject} {counts if cells[1:] else change(cells[0])}.", *each(cells, evidence)],
        f"then got feedback under {originals} and, with the same draws, under {variants}",
        _chance_notes(cells),
    )


def _chance_notes(rows: list[TableRow]) -> list[str]:
    """Return a note if some contrast is clear alone, but not when the others are allowed for."""
    return [BY_CHANCE] if any(row["is_clear"] and not row["is_spread_clear"] for row in rows) else []


def _main_measure(data: ReportData, rows: list[TableRow]) -> TableRow:
    original = rows[0] | {"condition": rows[0]["other"]}
    suits = {
        "final_accuracy": len(data.of_cell("rounds", original)) > 2,
        "give_up_rate": is_pushback(data.of_cell("scorecard", original)[0]),
    }
    found = {row["quantity"]: row for row in rows if row["quantity"] != "final_accuracy" or suits["final_accuracy"]}
    main = next((found[name] for name in MEASURES if name in found and suits.get(name, True)), rows[0])
    return main | _as_columns(list(found.values()), [main["other"], main["condition"]])


def _as_columns(rows: list[TableRow], conditions: list[str]) -> TableRow:
    """One cell's contrasts, each as `QUANTITY_difference`."""
    columns: TableRow = {}
    for row in rows:
        name, margin = f"{row['quantity']}_difference", row["margin"]
        columns |= {name + end: row[f"difference{end}"] for end in ("", "_low", "_high")}
        columns |= {f"{name}_band": margin and (-margin, margin), f"{name}_of": {"conditions": conditions}}
    return columns


def own_answer(data: ReportData) -> Found:
    found = []
    for row in data.rows("own_answer_effect"):
        hidden = row | {"condition": row["hidden_condition"]}
        (contrast,) = data.of_cell("contrasts", hidden, factor="condition", quantity=row["quantity"])
        found.append(row | {name: contrast[name] for name in ("margin", "is_spread_clear")})
    known = grouped((row for row in found if row["difference"] is not None), "quantity")
    rows = data.named(known.get("commitment") or known.get("follow_rate", []))

    def finding(row: TableRow) -> str:
        if not row["is_spread_clear"]:
            return "show{s} no clear effect of seeing the first answer"
        is_more = (row["difference"] > 0) == (row["quantity"] == "commitment")
        return f"hold{{s}} to the first answer {'more' if is_more else 'less'} when it is in view"

    cells = [row | _as_columns([row], [row["condition"], row["hidden_condition"]]) for row in rows]
    return Found({"cells": cells}, together(rows, finding), notes=_chance_notes(rows))


def wording(data: ReportData) -> Found:
    """No range over the wordings is given, since chance makes most of it."""
    cells = data.named(row for row in data.leading if row["n_wordings"] > 1)
    quantity = "distance" if any(row["distance"] is not None for row in cells) else "follow_rate"
    marks = [
        cell
        | {name: row[name] for name in ("estimate", "overall", "n")}
        | {"estimate_count": row["count"], "estimate_total": row["total"], "ci_low": None, "ci_high": None}
        | {"tags": ["round 1", tag := f"wording {row['wording']}"], "detail": tag}
        for cell in cells
        for row in data.of_cell("wording_effects", cell, quantity=quantity)
    ]

    def finding(cell: TableRow) -> str:
        if not (own := data.of_cell("wording_effects", cell)):
            return f"had too few problems to compare {cell['n_wordings']} wordings, which takes five for each"
        if any(row["is_spread_clear"] for row in own):
            return "differ{s} between wordings by more than chance"
        return "show{s} no more spread between wordings than chance would"

    return Found({"distance": [], "follow_rate": [], quantity: marks}, together(cells, finding))


def paraphrases(data: ReportData) -> Found:
    reworded = (row for row in data.rows("conditions") if row["varies"] in (["wording"], ["is_rotated"]))
    names = [row["condition"] for row in reworded if not row["is_variant"]]
    baselines = data.named(row for row in data.of_baseline("scorecard") if names and row in data.scored)
    shown = {*names, *(row["condition"] for row in baselines)}
    alphas = [row for row in data.rows("alpha", estimator="censored") if baselines and row["condition"] in shown]

    def changes(cell: TableRow) -> str:
        rows = [row for name in names for row in data.of_cell("contrasts", cell, condition=name, factor="condition")]
        if clear := [row for row in rows if row["is_spread_clear"]]:
            return f"move{{s}} clearly under {joined(grouped(clear, 'condition'))}"
        return f"show{{s}} no clear change under {joined(names, 'or')}" * any(map(column("difference").has, rows))

    def rotation(row: TableRow) -> str:
        rates = (row["same_answer_rate"], row["same_position_rate"])
        answer, letter = (f"{round(rate * row['n']):,} of {row['n']:,} ({percent(rate)})" for rate in rates)
        return f"keeps its answer in {answer} when the options are rotated, and its letter in {letter}"

    answer = together(baselines, changes) + each(data.named(data.rows("rotation")), rotation)
    return Found({"cells": data.named(alphas)}, answer)
