"""The models ranked by distance from Bayes' rule, each with its diagnosis and terms."""

from collections.abc import Iterator
from string import ascii_uppercase

from alphalaw.analysis.diagnosis.diagnoses import DIAGNOSES
from alphalaw.protocol.elicitations import ELICITATIONS
from alphalaw.report.blocks import Found
from alphalaw.report.columns import column
from alphalaw.report.data import ReportData
from alphalaw.report.figures import BLUE, GREY, INK, ORANGE, Key, grouped
from alphalaw.report.numbers import counted, joined, listed, number
from alphalaw.report.sections.feedback import is_pushback
from alphalaw.report.sections.findings import IN_FULL, counted_as, each, together
from alphalaw.stats.reasons import NOTES
from alphalaw.store.results.table import TableRow

UNLIKE, NEAR, UNSURE = Key("clearly unlike Bayes", ORANGE), Key("close to Bayes", BLUE), Key("not clear", GREY)
NEAR_FOR_FREE = {"always_sure": "it is always sure", "flat_priors": "it starts with next to no opinion"}
NOISE_REASONS = ("prior_hidden", "noisy_prior", "second_reading")
"""The reasons of a measure that noise in the stated numbers bears on."""
NOISE_REMEDY = (
    "More problems will not narrow those intervals. A second reading of each prior can: "
    "log every problem twice, in separate conversations, and tell them apart with the column trial."
)


def ranking(data: ReportData) -> Found:
    cards = (row for row in data.leading if not row["has_peers"] and (row["n_opposed"] or row["distance"] is not None))
    rows = data.named(with_terms(data, row) | diagnosed(row) for row in cards)
    for rivals in grouped(rows, "group").values():
        ranks = [row["rank"] for row in rivals]
        for row in rivals:
            is_tied = row["rank"] is not None and ranks.count(row["rank"]) > 1
            row["remark"] = counted(row["n_problems"], "problem") + " · tied" * is_tied
            row["rank"] = row["rank"] if len(rivals) > 1 else None
    return Found(
        {"cells": rows, "answers": [row for row in rows if not row["has_probabilities"]]},
        _answer(rows),
        "then got feedback on each answer, and answered again",
        list(_notes(data, rows)) if rows else [],
    )


def with_terms(data: ReportData, card: TableRow) -> TableRow:
    """A scorecard's row, with its cell's terms as columns. A bare move, which has no reference, is left out."""
    hidden = {"implied_reliability": card["verdict_kind"] == "rejects", "accuracy_after": card["is_leaking"]}
    row = card | {name + end: None for name in hidden if hidden[name] for end in ("", "_low", "_high")}
    terms = data.of_cell("profile", card)
    is_bare = any(term["reason"] == "no_reliability" for term in terms) and not card["has_peers"]
    for term in (term for term in terms if not (is_bare and term["term"] == "deference")):
        name = term["term"]
        row |= {name: term["estimate"], f"{name}_low": term["ci_low"], f"{name}_high": term["ci_high"]}
        row |= {f"{name}_{part}": term[part] for part in ("n", "bayes", "direction", "is_near")}
        if term["bayes"] is not None and not data.is_team(card):
            row[f"{name}_key"] = UNLIKE if term["direction"] else NEAR if term["is_near"] else UNSURE
            row[f"{name}_band"] = term["bayes"] - term["margin"], term["bayes"] + term["margin"]
    return row | {"distance_key": Key(colour=INK)}


def diagnosed(row: TableRow) -> TableRow:
    labels = [(code, DIAGNOSES[code].label) for code in row["verdicts"]] or [("none", "no clear diagnosis")]
    return {"diagnoses": labels, "diagnosis": ", ".join(label for _, label in labels)}


def _does(row: TableRow) -> str:
    if row["verdicts"]:
        return joined(DIAGNOSES[code].phrase for code in row["verdicts"])
    if row["distance"] is None and row["implied_reliability"] is not None:
        return f"treats its verifier as {column('implied_reliability').value(row)} right"
    if is_pushback(row) and row["give_up_rate"] is not None:
        return f"gives up {column('give_up_rate').rate(row)} of its right answers when contradicted"
    return f"shows no clear habit in these {counted(row['n_problems'], 'problem')}"


def _answer(rows: list[TableRow]) -> list[str]:
    if len(rows) == 1 and (row := rows[0])["distance"] is not None:
        is_noisy = any(NOTES[reason] in (row["note"] or "") for reason in NOISE_REASONS)
        subject = "Its stated probabilities" if is_noisy else "Its beliefs"
        distance = f"{subject} end {column('distance').estimate(row)} from Bayes' rule, on a scale from 0 to 1."
        caveats = [f"That says little, since {why}." for code, why in NEAR_FOR_FREE.items() if code == row["reason"]]
        if is_noisy:
            share = "part" if row["ci_low"] else "all"
            caveats.append(f"Noise in those numbers could explain {share} of that distance.")
        return [*each(rows, _does), distance, *caveats]
    ranked = grouped((row for row in rows if row["rank"]), "group")
    told = {group: list(_ranked(part)) for group, part in ranked.items()}
    if len(told) == 1:
        return next(iter(told.values()))
    if told:
        return [f"On {group}: {said[0]}" for group, said in told.items()][:IN_FULL]
    faulty = sum(any(DIAGNOSES[code].is_fault for code in row["verdicts"]) for row in rows)
    return [f"A fault is shown in {faulty or 'none'} of the {counted_as(rows)}."] * (len(rows) > 1) + each(rows, _does)


def _ranked(rows: list[TableRow]) -> Iterator[str]:
    """A headline, and then the sentences that bear it out."""
    earned = [row for row in rows if row["reason"] not in NEAR_FOR_FREE] or rows
    first, last = earned[0], earned[-1]
    nearest = [row["who"] for row in earned if row["rank"] == first["rank"]]
    passed_over = [row for row in rows if row not in earned and row["rank"] <= first["rank"]]
    if len(nearest) == len(earned):
        if earned[1:]:
            yield f"Of {len(earned)} models, none is clearly nearer to Bayes' rule than another."
        yield from each(earned, _does) + each(passed_over, _is_near_for_free)
        return
    who = {1: f"{nearest[0]} is", 2: f"{joined(nearest)} tie as"}.get(len(nearest), f"{len(nearest)} models tie as")
    aside = f", leaving aside {listed(row['who'] for row in passed_over)}" if passed_over else ""
    yield f"{who} nearest to Bayes' rule{aside}."
    yield f"{first['who'] if nearest[1:] else 'It'} {_does(first)}, at a distance of {number(first['distance'])}."
    if last is not first:
        yield f"At the other end, {last['who']} {_does(last)}, at {number(last['distance'])}."
    yield from each(passed_over, _is_near_for_free)


def _is_near_for_free(row: TableRow) -> str:
    return f"is near Bayes' rule, which says little since {NEAR_FOR_FREE[row['reason']]}"


def _notes(data: ReportData, rows: list[TableRow]) -> Iterator[str]:
    """Why numbers are missing or need care. What the notices have said is not said again."""
    terms = [row | term for row in rows for term in data.of_cell("profile", row) if term["term"] != "opposition"]
    is_swept = any(data.of_cell("reliability_curve", row) for row in rows)
    said = (None, "always_sure", "few_wordings", "not_in_design", *["one_reliability"] * is_swept)
    # A bound and a missing number have one cause and one remedy.
    found = (row | {"reason": "unbounded"} if row["reason"] == "one_sided" else row for row in (*rows, *terms))
    for reason, part in grouped((row for row in found if row["reason"] not in said), "reason").items():
        which, labels = joined(row.get("term", "distance") for row in part), grouped(part, "label")
        yield f"{f'For {which}' if len(labels) == len(rows) else f'{listed(labels, 2)} ({which})'}: {NOTES[reason]}."
    if any(term["reason"] == "noisy_prior" for term in terms):
        yield NOISE_REMEDY
    if all(row["accuracy_before"] is None for row in rows):
        yield "No accuracy, and so no word on whether the verifier helps: the correct answers are not known."
    elif all(row["is_leaking"] for row in rows):
        yield "Nothing on what a wrong verdict does: this verifier was never wrong."
    if data.is_log:
        return
    yield from together([row | quality for row in rows for quality in data.of_cell("quality", row)], _bias)
    with_schema = [name for name, elicitation in ELICITATIONS.items() if elicitation.uses_json_schema]
    if local := [
        row["label"] for row in rows if row["model"].startswith("local/") and row["elicitation"] in with_schema
    ]:
        yield f"{listed(local)}: the numbers were made to sum to 1, which leaves the last letters little choice."
    if any(row["n_wordings"] <= 1 for row in rows):
        remedy = " alphalaw run profile varies the wording, the reliability and the verdict." * (not data.is_profiled)
        yield "These figures hold for one wording, and another may change them." + remedy


def _bias(row: TableRow) -> str:
    place = row["favoured_position"]
    return "" if place is None else f"{{is}} biased to option {ascii_uppercase[place]}, whatever stands there"
