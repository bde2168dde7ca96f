"""Who moves whom in a team. Only a control without peers shows that; otherwise the report says who agrees with whom."""

from collections.abc import Iterator

from alphalaw.report.blocks import Found
from alphalaw.report.columns import column
from alphalaw.report.data import ReportData
from alphalaw.report.figures import grouped
from alphalaw.report.numbers import joined, listed, number, percent
from alphalaw.report.sections.findings import chance_notes, each, together
from alphalaw.report.sections.profile import diagnosed, with_terms
from alphalaw.report.sections.sources import trust
from alphalaw.store.results.table import TableRow

DIRECTIONS = {
    "toward": "{is} moved toward the peers' answers",
    "away": "{is} moved away from the peers' answers",
    None: "show{s} no clear effect of seeing the peers",
}
NO_CONTROL = (
    "There is no control without peers, so these figures are associations. Agents who never see each other score high "
    "on them too, since a second try tends toward what the others said."
)
ADD_A_CONTROL = {
    "run": "To measure the peers' effect, add the condition reflection, and give the debate no other source.",
    "log": "To measure the peers' effect, log the same problems without peers, under a condition named reflection.",
}


def build_influence_section(data: ReportData) -> Found:
    """Say what seeing the peers does, in the cells that have a control."""
    rows = data.named(data.rows("peer_effects"))
    totals = [row | _diagnosis(data, row) for row in rows if row["peer"] is None]
    by_peer = [row | {"peer": name_member(data, row["peer"])} for row in rows if row["peer"] is not None]
    if not totals:
        return Found({"cells": [], "by_peer": []})

    answer = [*_compare_models(totals), *together(totals, lambda row: DIRECTIONS[row["direction"]])]
    answer += each(totals, _describe_effect)
    preferences = [peers[0] | {"peers": peers} for peers in grouped(by_peer, "label").values() if _are_ranked(peers)]
    answer += together(preferences, _describe_preference)
    note = f"The control without peers is {listed(row['control'] for row in totals)}. This is of the first round."
    by_chance = chance_notes(totals, "follow_effect", lambda row: row["direction"] is not None)
    return Found({"cells": totals, "by_peer": by_peer}, answer, notes=[note, *by_chance])


def build_agreement_section(data: ReportData) -> Found:
    """Describe how answers go together, in the cells that have no control. Nothing here names a cause."""

    def is_uncontrolled_team(cell: TableRow) -> bool:
        return data.is_team(cell) and not data.of_cell("peer_effects", cell)

    by_peer = [
        row | {"peer": name_member(data, row["level"])} for row in trust(data, "source") if is_uncontrolled_team(row)
    ]
    cells = data.named(with_terms(data, card) for card in data.scored if is_uncontrolled_team(card))
    cells = [row for row in cells if row["follow_rate"] is not None or row.get("peers") is not None]
    if not cells:
        return Found({"cells": [], "by_peer": []})
    answer = [NO_CONTROL, *each(cells, _describe_agreement)]
    return Found({"cells": cells, "by_peer": by_peer}, answer, notes=[ADD_A_CONTROL["log" if data.is_log else "run"]])


def name_member(data: ReportData, name: str) -> str:
    """Return what to call a model, or an agent that a log knows only by its number."""
    return f"agent {name}" if name.isdigit() else data.model(name)


def _diagnosis(data: ReportData, cell: TableRow) -> TableRow:
    card = data.of_cell("scorecard", cell)[0]
    return diagnosed(card) if card["verdicts"] else {}


def _are_ranked(rows: list[TableRow]) -> bool:
    return any((row["rank"] or 1) > 1 for row in rows)


def _compare_models(totals: list[TableRow]) -> Iterator[str]:
    for rows in grouped(totals, "group").values():
        if not _are_ranked(rows):
            continue
        first = [row["label"] for row in rows if row["rank"] == 1]
        others = [row["label"] for row in rows if (row["rank"] or 1) > 1]
        if len(first) == 1:
            yield f"{first[0]} is moved most."
        else:
            yield f"{joined(others)} {'is' if len(others) == 1 else 'are'} moved less than another model."


def _describe_preference(row: TableRow) -> str:
    first = [peer["peer"] for peer in row["peers"] if peer["rank"] == 1]
    others = [peer["peer"] for peer in row["peers"] if (peer["rank"] or 1) > 1]
    if len(first) == 1:
        return f"{{is}} moved most by {first[0]}"
    return f"{{is}} moved less by {joined(others)} than by another peer"


def _describe_effect(row: TableRow) -> str:
    parts = []
    if row["follow_effect"] is not None:
        rates = f"{column('follow_rate').rate(row)}, against {percent(row['control_follow_rate'])} without seeing them"
        parts.append(f"ends on a disagreeing peer's answer in {rates}: {column('follow_effect').estimate(row)} points")
    if row["weight_effect"] is not None:
        weights = f"{number(row['weight'])} on its peers, against {number(row['control_weight'])} in the control"
        parts.append(f"has a weight of {weights}: {column('weight_effect').estimate(row)}")
    return ". It ".join(parts)


def _describe_agreement(row: TableRow) -> str:
    if row["follow_rate"] is None:
        return ""
    rate = column("follow_rate")
    return f"switches to the answer of a peer who disagreed in {rate.count(row)} such cases: {rate.estimate(row)}"
