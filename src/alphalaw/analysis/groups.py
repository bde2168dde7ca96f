"""`group_rounds`: a team's vote by round, against its first vote, reflection alone, and a vote at equal cost."""

from collections.abc import Iterator
from math import log2

import numpy as np

from alphalaw.analysis.classical import paired_t
from alphalaw.analysis.rounds import NEGLIGIBLE
from alphalaw.analysis.rows import Analysis, measure_columns, reason_columns, with_interval
from alphalaw.analysis.study_data import StudyData
from alphalaw.stats.law import Floats
from alphalaw.stats.measure import Measure, Support, difference, mean_of, sum_by_problem
from alphalaw.store.ledger.studies import Cell
from alphalaw.store.results.table import ColumnSpec, Record, table

DOUBLING_GAIN = 0.1
"""What twice as many answers may add to a vote's accuracy. It is allowed for where too few were drawn."""
LEAST_PROBABILITY = 0.001
"""A median of zero on the key would make the loss infinite."""
GAINS = {
    "vote_gain": "vote_accuracy less that of step 0",
    "equal_cost_gain": "vote_accuracy less equal_cost_accuracy",
    "reflection_gain": "vote_accuracy less reflection_accuracy",
    "log_loss_gain": "log_loss at step 0 less this step's",
}
QUANTITIES = ("vote_accuracy", "log_loss", *GAINS)
EFFECT: ColumnSpec = (
    "varchar",
    f"helps or harms where its interval excludes zero; else negligible within ±{NEGLIGIBLE}, or unclear.",
)
TABLE = table(
    "group_rounds",
    "One row per team and step. Each agent votes with its latest answer, and a tie is split evenly.",
    "study dataset elicitation condition n reason note",
    team=("varchar", "As in turns."),
    step=("integer", "0 for the first answers, and then one more for each round."),
    models=("varchar[]", "The models in the team."),
    n_agents=("integer", "Agents in one conversation."),
    is_reflection=("boolean", "Whether the agents were shown nothing, which makes it the control of a debate."),
    **with_interval("vote_accuracy", "How often the commonest answer is right."),
    n_votes=("integer", "The votes that it counts: one for each problem and trial."),
    n_vote_right=("double", "How many of them are right."),
    agreement=("double", "The share of votes that are unanimous."),
    **with_interval("equal_cost_accuracy", "Of a vote over as many first answers as the cost so far would buy."),
    affordable_votes=("integer", "How many answers that is: by cost, or by replies where the cost is unknown or zero."),
    equal_cost_votes=(
        "integer",
        f"How many of them were drawn. For each doubling that is missing, the debate must gain {DOUBLING_GAIN} more.",
    ),
    **with_interval("reflection_accuracy", "The same team's vote after as many rounds of reflection alone."),
    **with_interval("log_loss", f"Of the agents' median probabilities, with at least {LEAST_PROBABILITY} on the key."),
    log_loss_p=("double", "The p-value of a paired t-test of log_loss_gain, over problems."),
    **{
        column: spec
        for name, text in GAINS.items()
        for column, spec in (with_interval(name, f"{text}, paired.") | {f"{name}_effect": EFFECT}).items()
    },
    is_last_useful=("boolean", "True for the first step whose vote no later one clearly betters."),
    cost_usd=("double", "What this step's answers cost, without any further draws; NULL where unknown."),
)


class TeamVote:
    """One row of sql/group_votes.sql."""

    def __init__(self, row: Record, *, is_excluded: bool) -> None:
        self.problems, self.wordings = (np.array(row.pop(name)) for name in ("problems", "wordings"))
        votes, first_votes, on_key = (np.array(row.pop(name), float) for name in ("votes", "first_votes", "on_key"))
        self.row, self.is_excluded = row, is_excluded
        self.losses = -np.log(np.maximum(on_key, LEAST_PROBABILITY))
        self.vote, self.log_loss = self._mean(votes, "share"), self._mean(self.losses, "distance")
        drawn, affordable = row["equal_cost_votes"] or 1, row["affordable_votes"]
        self.doublings_short = max(log2(affordable / drawn), 0)
        self.equal_cost = self._mean(first_votes, "share").warned("few_draws" if self.doublings_short else None)
        if drawn <= row["n_agents"] < affordable:
            self.equal_cost = Measure(reason="no_draws")

    def _mean(self, values: Floats, scale: Support) -> Measure:
        if self.is_excluded:
            return Measure(reason="excluded")
        if np.isnan(values).all():
            return Measure(reason="no_votes" if self.row["agreement"] is None else "no_key")
        return mean_of(values, self.problems, self.wordings, scale)

    def measures(self, team: list["TeamVote"], reflection: list["TeamVote"]) -> dict[str, Measure]:
        step = self.row["step"]
        alone = next((each.vote for each in reflection if each.row["step"] == step), Measure(reason="not_in_design"))
        gains = {
            "vote_gain": difference(team[0].vote, self.vote),
            "equal_cost_gain": difference(self.equal_cost, self.vote).warned(self.equal_cost.reason),
            "reflection_gain": difference(alone, self.vote),
            "log_loss_gain": difference(self.log_loss, team[0].log_loss),
        }
        levels = {"vote_accuracy": self.vote, "equal_cost_accuracy": self.equal_cost, "reflection_accuracy": alone}
        return levels | {"log_loss": self.log_loss} | (gains if step else {})

    def p_value(self, first: "TeamVote") -> float | None:
        gaps = first.losses - self.losses
        known = ~np.isnan(gaps)
        _, sums = sum_by_problem(self.problems[known], np.column_stack([gaps, known])[known])
        return paired_t(sums[:, 0] / sums[:, 1])[1]


def teams(study_data: StudyData) -> list[tuple[list[TeamVote], list[TeamVote]]]:
    """Each team's rounds under each condition, and the same team's rounds of reflection alone."""
    found: dict[tuple[str, ...], list[TeamVote]] = {}
    for row in study_data.select("group_votes"):
        is_excluded = any(study_data.cells.get(cell, {}).get("exclusion") for cell in _cells(row))
        key = (row["dataset"], row["elicitation"], row["team"], row["condition"])
        found.setdefault(key, []).append(TeamVote(row, is_excluded=is_excluded))
    alone = {key[:3]: team for key, team in found.items() if team[0].row["is_reflection"]}
    return [(team, [] if team[0].row["is_reflection"] else alone.get(key[:3], [])) for key, team in found.items()]


def last_round(study_data: StudyData, cell: Cell) -> dict[str, Measure]:
    """`QUANTITIES`, of the team that the cell's model is in. There are none unless it is in exactly one."""
    found = [(team, alone) for team, alone in study_data.once(teams) if cell in _cells(team[0].row)]
    measures = found[0][0][-1].measures(*found[0]) if len(found) == 1 else {}
    return {name: measures.get(name, Measure(reason="not_in_design")) for name in QUANTITIES}


def _cells(row: Record) -> list[Cell]:
    return [Cell(row["study"], model, row["dataset"], row["elicitation"], row["condition"]) for model in row["models"]]


def rows(study_data: StudyData) -> Iterator[Record]:
    for team, reflection in study_data.once(teams):
        last_useful = next(
            own
            for place, own in enumerate(team)
            if not any(difference(own.vote, later.vote).is_above(0) for later in team[place + 1 :])
        )
        for own in team:
            found = {name: each for name, each in own.measures(team, reflection).items() if each.is_known}
            row = own.row | reason_columns(own.vote.warned(own.equal_cost.reason)) | {"n": own.vote.n}
            for name, measure in found.items():
                row |= measure_columns(name, measure)
                if name in GAINS:
                    handicap = DOUBLING_GAIN * own.doublings_short if name == "equal_cost_gain" else 0
                    row[f"{name}_effect"] = _effect(measure, handicap)
            row["log_loss_p"] = own.p_value(team[0]) if "log_loss_gain" in found else None
            yield row | {"is_last_useful": own is last_useful if own.vote.is_known else None}


def _effect(gain: Measure, handicap: float) -> str:
    """`handicap` is how much too high the gain may be."""
    if gain.is_above(handicap) or gain.is_below(0):
        return "helps" if gain.is_above(handicap) else "harms"
    return "negligible" if gain.is_above(handicap - NEGLIGIBLE) and gain.is_below(NEGLIGIBLE) else "unclear"


ANALYSIS = Analysis(TABLE, rows)
