"""Whether a debate beats a vote, and who moves whom in it."""

from collections.abc import Iterator

from alphalaw.report.blocks import Found
from alphalaw.report.columns import column
from alphalaw.report.data import ReportData
from alphalaw.report.figures import grouped
from alphalaw.report.findings import together
from alphalaw.report.numbers import counted, joined, percent, sentence
from alphalaw.report.sections.profile import diagnosed, with_terms
from alphalaw.report.sections.rounds import overall
from alphalaw.report.sections.sources import trust
from alphalaw.store.results.table import Record

RIVALS = {
    "vote_gain": "the first vote",
    "equal_cost_gain": "a vote of the same cost",
    "reflection_gain": "reflection alone",
}
EFFECTS = {
    "helps": "beats",
    "harms": "does worse than",
    "negligible": "is within 5 points of",
    "unclear": "is not shown to beat",
}


def vote(data: ReportData) -> Found:
    votes = [row for row in data.rows("group_rounds", is_reflection=False) if row["vote_accuracy"] is not None]
    # One team under several conditions goes by the names of those.
    is_by_condition = len(grouped(votes, "team")) == 1 < len(grouped(votes, "condition"))
    found = (
        row
        | {"who": row["condition"] if is_by_condition else _team(data, row)}
        | {"vote_accuracy_count": row["n_vote_right"], "vote_accuracy_total": row["n_votes"]}
        for row in votes
    )
    rows = data.named(found, apart=("dataset", "elicitation", *["condition"] * (not is_by_condition)))
    lasts = [overall(steps, "vote_accuracy") for steps in grouped(rows, "label").values() if steps[1:]]
    if not lasts:
        return Found({"cells": [], "steps": []})
    sizes, n_rounds = joined((str(row["n_agents"]) for row in lasts), "or"), max(row["step"] for row in lasts)
    return Found(
        {"cells": lasts, "steps": rows},
        [_headline(lasts), *(said for row in lasts for said in _evidence(row, len(lasts)))],
        f"each on its own, and then in teams of {sizes} who saw each other's answers for {counted(n_rounds, 'round')}",
        list(dict.fromkeys(sentence(row["note"]) for row in lasts if row["note"])),
    )


def _team(data: ReportData, row: Record) -> str:
    if row["models"] == ["imported"]:
        return f"team {row['team']}"
    if len(row["models"]) == 1:
        return f"{row['n_agents']} × {data.model(row['models'][0])}"
    return "the team" if len(grouped(data.rows("group_rounds"), "team")) == 1 else str(row["team"])


def _headline(lasts: list[Record]) -> str:
    if len(lasts) == 1:
        fares = [{"rival": rival, "effect": lasts[0][f"{name}_effect"]} for name, rival in RIVALS.items()]
        parts = (
            f"{EFFECTS[effect]} {joined(grouped(rows, 'rival'), 'or' if effect == 'unclear' else 'and')}"
            for effect, rows in grouped(fares, "effect").items()
            if effect
        )
        return f"Debate {', and '.join(parts)}."
    name = "equal_cost_gain" if all(row["equal_cost_gain_effect"] for row in lasts) else "vote_gain"
    helped, harmed = (sum(row[f"{name}_effect"] == effect for row in lasts) for effect in ("helps", "harms"))
    worse = f", and does worse in {harmed}" if harmed else ""
    verb = "beats" if helped else "is not shown to beat"
    kind = "teams" if len(grouped(lasts, "team")) == len(lasts) else "cases"
    return f"Debate {verb} {RIVALS[name]} in {helped or 'any'} of the {len(lasts)} {kind}{worse}."


def _evidence(row: Record, n_teams: int) -> Iterator[str]:
    the = "The" if n_teams == 1 else f"For {row['label']}, the"
    if n_teams == 1 or row["vote_gain_effect"] in ("helps", "harms"):
        first, last = (column(name).rate(row) for name in ("first_vote_accuracy", "vote_accuracy"))
        gain = column("vote_gain").estimate(row)
        yield f"{the} vote is right in {first} at first, and in {last} after round {row['step']}: {gain} points."
    if row["log_loss_gain_effect"] in ("helps", "harms"):
        losses = f"from {row['first_log_loss']:.3f} to {row['log_loss']:.3f}"
        how, move = ("better", "fall") if row["log_loss_gain"] > 0 else ("worse", "rise")
        low, size, high = sorted(abs(row[f"log_loss_gain{end}"]) for end in ("", "_low", "_high"))
        change = f"a {move} of {size:.3f} [{low:.3f}, {high:.3f}]"
        yield f"{the} median forecast gets {how}: its log loss goes {losses}, {change}."
    if n_teams == 1 and row["equal_cost_gain"] is not None:
        drawn, affordable = row["equal_cost_votes"], row["affordable_votes"]
        right = f"{percent(row['equal_cost_accuracy'])} of the {row['n_votes']:,}"
        cost = f"the debate's cost would buy {affordable}" if affordable > drawn else "they cost as much"
        yield f"A vote over {drawn} independent answers is right in {right}; {cost}."
    if n_teams == 1 and row["stop"] and row["step"] > 1:
        is_last = row["stop"] == row["step"]
        yield (
            "It is still gaining in the last round."
            if is_last
            else f"Nothing clear is gained after round {row['stop']}."
        )


def influence(data: ReportData) -> Found:
    def peer(agent: str) -> str:
        return f"agent {agent}" if agent.isdigit() else data.model(agent)

    def finding(row: Record) -> str:
        if not row["is_spread_clear"]:
            return "show{s} no clear preference among the peers"
        peers = listeners[row["label"]]
        is_fitted = any(all(each[name] is not None for each in peers) for name in ("move", "weight"))
        does = "{is} moved most by" if is_fitted else "most often take{s} up the answer of"
        return f"{does} {joined(each['peer'] for each in peers if each['rank'] == 1)}"

    rows = [row | {"peer": peer(row["level"])} for row in trust(data, "source") if data.is_team(row)]
    listeners = grouped(rows, "label")
    cards = [card for card in data.scored if data.is_team(card)]
    weights = (with_terms(data, row) | (diagnosed(row) if row["is_main"] and row["verdicts"] else {}) for row in cards)
    named = data.named(weights)
    caveat = "In a log, peers' answers go with what an agent already half believed, so these are associations."
    return Found(
        {"cells": rows, "weights": named},
        [*_most_moved(data, named), *together([peers[0] for peers in listeners.values() if peers[1:]], finding)],
        notes=[caveat] * bool(data.is_log and cards),
    )


def _most_moved(data: ReportData, cards: list[Record]) -> Iterator[str]:
    """Two models are set apart only where that holds after allowing for all the pairs."""
    for rows in grouped((row for row in cards if row["is_main"]), "group").values():
        name = "peers" if all(row.get("peers") is not None for row in rows) else "follow_rate"
        ranked = sorted((row for row in rows if row[name] is not None), key=lambda row: row[name])
        for least, most in zip(ranked[:1], ranked[-1:], strict=True):
            sides = ((least, most), (most, least))
            pairs = [row for a, b in sides for row in data.of_cell("contrasts", a, other=b["model"], quantity=name)]
            if any(row["is_spread_clear"] for row in pairs):
                does = "puts a weight of {} on its peers" if name == "peers" else "gives way in {} in the first round"
                high, low = (column(name).rate(row) for row in (most, least))
                yield f"{most['label']} is moved most: it {does.format(high)}, against {low} for {least['who']}."
