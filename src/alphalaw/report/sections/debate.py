"""Whether a debate beats the cheaper ways to an answer: a vote, its best member, and reflection alone."""

from collections.abc import Iterator

from alphalaw.report.blocks import Found
from alphalaw.report.columns import column
from alphalaw.report.data import ReportData
from alphalaw.report.figures import grouped
from alphalaw.report.numbers import counted, joined, percent, sentence
from alphalaw.report.sections.findings import chance_notes
from alphalaw.report.sections.peers import name_member
from alphalaw.report.sections.rounds import SMALL, overall
from alphalaw.store.results.table import TableRow

RIVALS = {
    "vote_gain": "the first vote",
    "equal_cost_gain": "a vote of the same cost",
    "reflection_gain": "reflection alone",
    "best_member_gain": "its best member alone",
}
EFFECTS = {
    "helps": "beats",
    "harms": "does worse than",
    "negligible": f"is within {SMALL} of",
    "unclear": "is not shown to beat",
}


def build_debate_section(data: ReportData) -> Found:
    """Compare each team's last vote with its rivals."""
    steps = _named_steps(data)
    lasts = [overall(own, "vote_accuracy") for own in grouped(steps, "label").values() if len(own) > 1]
    if not lasts:
        return Found({"cells": [], "steps": []})

    if len(lasts) == 1:
        answer = [_headline_of_one(lasts[0]), *_describe_one(data, lasts[0])]
    else:
        answer = list(_headlines_of_several(lasts))
        for row in lasts:
            answer += _describe_changes(row, f"For {row['label']}, the", even_if_unclear=False)

    sizes = joined((str(row["n_agents"]) for row in lasts), "or")
    rounds = counted(max(row["step"] for row in lasts), "round")
    # A log says who was in a team, and seldom what each agent was shown.
    seeing = "" if data.is_log else " who saw each other's answers"
    design = f"each on its own, and then in teams of {sizes}{seeing} for {rounds}"
    return Found({"cells": lasts, "steps": steps}, answer, design, _notes(lasts))


def _named_steps(data: ReportData) -> list[TableRow]:
    votes = [row for row in data.rows("group_rounds", is_reflection=False) if row["vote_accuracy"] is not None]
    # One team under several conditions goes by the names of those.
    is_by_condition = len(grouped(votes, "team")) == 1 < len(grouped(votes, "condition"))
    rows = []
    for row in votes:
        who = row["condition"] if is_by_condition else _name_team(data, row)
        counts = {"vote_accuracy_count": row["n_vote_right"], "vote_accuracy_total": row["n_votes"]}
        rows.append(row | counts | {"who": who})
    return data.named(rows, ("dataset", "elicitation") if is_by_condition else ("dataset", "elicitation", "condition"))


def _name_team(data: ReportData, row: TableRow) -> str:
    if row["models"] == ["imported"]:
        return f"team {row['team']}"
    if len(row["models"]) == 1:
        return f"{row['n_agents']} × {data.model(row['models'][0])}"
    return "the team" if len(grouped(data.rows("group_rounds"), "team")) == 1 else str(row["team"])


def _beats_members(row: TableRow) -> bool:
    """Return whether no member could have done as well alone, so that the debate can be said to beat a vote."""
    return row["best_member_gain_effect"] in ("helps", None)


def _headline_of_one(row: TableRow) -> str:
    """Say how the debate fares against each rival. A member who does as well alone matters most, and comes first."""
    rivals_by_effect: dict[str, list[str]] = {} if _beats_members(row) else {row["best_member_gain_effect"]: []}
    for name, rival in RIVALS.items():
        if effect := row[f"{name}_effect"]:
            rivals_by_effect.setdefault(effect, []).append(rival)
    if row["best_member_gain_effect"] == "harms":
        return f"Debate does worse than {joined(rivals_by_effect['harms'])}."

    improved_on = [] if _beats_members(row) else rivals_by_effect.pop("helps", [])
    clauses = []
    for effect, rivals in rivals_by_effect.items():
        clauses.append(f"{EFFECTS[effect]} {joined(rivals, 'or' if effect == 'unclear' else 'and')}")
    concession = f", though it improves on {joined(improved_on)}" if improved_on else ""
    return f"Debate {', and '.join(clauses)}{concession}." if clauses else "There are too few problems to judge debate."


def _headlines_of_several(lasts: list[TableRow]) -> Iterator[str]:
    kind = "teams" if len(grouped(lasts, "team")) == len(lasts) else "cases"

    def count_effects(name: str, rows: list[TableRow], verb: str) -> str:
        n_helped = sum(row[f"{name}_effect"] == "helps" for row in rows)
        n_harmed = sum(row[f"{name}_effect"] == "harms" for row in rows)
        worse = f", and does worse in {n_harmed}" if n_harmed else ""
        if not n_helped:
            return f"Debate is not shown to beat {RIVALS[name]} in any of the {len(rows)} {kind}{worse}."
        return f"Debate {verb} {RIVALS[name]} in {n_helped} of the {len(rows)} {kind}{worse}."

    if with_members := [row for row in lasts if row["best_member_gain_effect"]]:
        yield count_effects("best_member_gain", with_members, "beats")
    if all(row["equal_cost_gain_effect"] for row in lasts):
        yield count_effects("equal_cost_gain", lasts, "beats")
    else:
        helped = [row for row in lasts if row["vote_gain_effect"] == "helps"]
        yield count_effects("vote_gain", lasts, "beats" if all(map(_beats_members, helped)) else "improves on")


def _describe_changes(row: TableRow, subject: str, *, even_if_unclear: bool) -> Iterator[str]:
    """Yield how the vote and the median forecast change from the first round to the last."""
    if row["vote_gain"] is not None and (even_if_unclear or row["vote_gain_effect"] in ("helps", "harms")):
        first = column("first_vote_accuracy").rate(row)
        last = column("vote_accuracy").rate(row)
        gain = column("vote_gain").estimate(row)
        yield f"{subject} vote is right in {first} at first, and in {last} after round {row['step']}: {gain} points."
    if row["log_loss_gain_effect"] in ("helps", "harms"):
        losses = f"from {row['first_log_loss']:.3f} to {row['log_loss']:.3f}"
        quality, move = ("better", "fall") if row["log_loss_gain"] > 0 else ("worse", "rise")
        low, size, high = sorted(abs(row[f"log_loss_gain{end}"]) for end in ("", "_low", "_high"))
        change = f"a {move} of {size:.3f} [{low:.3f}, {high:.3f}]"
        yield f"{subject} median forecast gets {quality}: its log loss goes {losses}, {change}."


def _describe_one(data: ReportData, row: TableRow) -> Iterator[str]:
    yield from _describe_changes(row, "The", even_if_unclear=True)
    if row["equal_cost_gain"] is not None:
        drawn = row["equal_cost_votes"]
        right = f"{percent(row['equal_cost_accuracy'])} of the {row['n_votes']:,}"
        yield f"A vote over {drawn} independent answers is right in {right}; {_cost(drawn, row['affordable_votes'])}."
    if row["best_member"] is not None:
        yield _describe_best_member(data, row)
    if row["stop"] and row["step"] > 1:
        if row["stop"] == row["step"]:
            yield "The debate is still gaining in the last round."
        else:
            yield f"Stopping after round {row['stop']} gives up less than {SMALL}."


def _describe_best_member(data: ReportData, row: TableRow) -> str:
    drawn = row["best_member_votes"]
    answers = "one first answer" if drawn == 1 else f"a vote over {drawn} of its own answers"
    member = name_member(data, row["best_member"])
    right = f"is right in {percent(row['best_member_accuracy'])} with {answers}"
    cost = _cost(drawn, row["best_member_affordable_votes"])
    gain = column("best_member_gain").estimate(row)
    return (
        f"The member who did best, {member}, {right}; {cost}. Against its best member the debate gains {gain} points."
    )


def _cost(n_drawn: int, n_affordable: int) -> str:
    return f"the debate's cost would buy {n_affordable}" if n_affordable > n_drawn else "that costs as much"


def _notes(lasts: list[TableRow]) -> list[str]:
    notes = [sentence(row["note"]) for row in lasts if row["note"]]
    for row in lasts:
        is_unclaimed = row["best_member_gain_effect"] == "unclear" and row["best_member_gain_low"] > 0
        if is_unclaimed and 1 < row["best_member_votes"] < row["best_member_affordable_votes"]:
            notes.append("More answers of the best member's own might close the gap. Raise first_answers to find out.")
    for name in ("vote_gain", "reflection_gain", "log_loss_gain"):
        unclaimed = [row for row in lasts if row[f"{name}_effect"] not in ("helps", "harms")]
        notes += chance_notes(unclaimed, name, lambda _: False)
    return list(dict.fromkeys(notes))
