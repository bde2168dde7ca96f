"""Fill the table `group_rounds`: does a team's vote get better as it debates?

Each round's vote is compared with the team's first vote, with a vote over as many independent first answers as the
debate's cost would pay for, and with the same agents reflecting alone. `team_vote` measures one round. This module
pairs the rounds and decides what is clear.
"""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from alphalaw.analysis.classical_tests import paired_t_test
from alphalaw.analysis.columns import declare_measure, measure_columns, reason_columns
from alphalaw.analysis.data.study_data import StudyData
from alphalaw.analysis.groups.team_vote import DOUBLING_GAIN, TeamVote
from alphalaw.analysis.rounds.gains import NEGLIGIBLE_GAIN, classify_interval, last_useful_index
from alphalaw.analysis.table_builder import Analysis
from alphalaw.stats.combining import difference
from alphalaw.stats.influence import sum_by_problem
from alphalaw.stats.measure import NOT_IN_DESIGN, Measure
from alphalaw.stats.multiple_testing import corrected_level
from alphalaw.stats.scoring import LEAST_PROBABILITY
from alphalaw.store.ledger.studies import Cell
from alphalaw.store.results.table import ColumnSpec, TableRow, define_table

GAINS = {
    "vote_gain": "vote_accuracy minus its value at step 0, paired by problem.",
    "equal_cost_gain": (
        "vote_accuracy minus equal_cost_accuracy, paired by problem. If there is a best member, this counts as "
        "helping only if best_member_gain helps too."
    ),
    "best_member_gain": "vote_accuracy minus best_member_accuracy. Its interval allows for having picked the best.",
    "reflection_gain": "vote_accuracy minus reflection_accuracy, paired by problem.",
    "log_loss_gain": "log_loss at step 0 minus its value at this step, paired by problem.",
}
"""The gains that each round is judged by, with the comments of their columns."""
TEAM_QUANTITIES = ("vote_accuracy", "log_loss", *GAINS)
"""The quantities of a team that `compare` and `check` accept."""
EFFECT: ColumnSpec = (
    "varchar",
    f"helps or harms if the gain is clear at claim_level. Otherwise negligible if its interval is within "
    f"±{NEGLIGIBLE_GAIN}, or else unclear.",
)
COPIED_COLUMNS = (
    "study",
    "dataset",
    "elicitation",
    "condition",
    "team",
    "step",
    "models",
    "n_agents",
    "is_reflection",
    "n_votes",
    "n_vote_right",
    "agreement",
    "affordable_votes",
    "equal_cost_votes",
    "cost_usd",
)
"""The columns that the table takes unchanged from the query `group_votes`."""


def _declare_gains() -> dict[str, ColumnSpec]:
    """Declare each gain with its interval and its effect."""
    columns: dict[str, ColumnSpec] = {}
    for name, comment in GAINS.items():
        columns |= declare_measure(name, comment)
        columns[f"{name}_effect"] = EFFECT
    return columns


TABLE = define_table(
    "group_rounds",
    "One row per team and step, with how well the team's vote does. Each agent votes with its latest "
    "answer, and a tie is split evenly. An agent whose latest turn is unread abstains, and the intervals "
    "hold however it would have voted.",
    "study dataset elicitation condition n reason note",
    team=("varchar", "The team's name, as in the table turns."),
    step=("integer", "The round. Step 0 is the first answers."),
    models=("varchar[]", "The models in the team."),
    n_agents=("integer", "The number of agents in one conversation."),
    is_reflection=(
        "boolean",
        "Whether the agents revised without seeing each other. Such a condition is the control of a debate.",
    ),
    **declare_measure("vote_accuracy", "How often the team's commonest answer is right."),
    n_votes=("integer", "The number of votes behind vote_accuracy. Each problem and trial has one."),
    n_vote_right=("double", "How many of those votes are right. A tie counts in part."),
    agreement=("double", "The share of votes that are unanimous."),
    **declare_measure(
        "equal_cost_accuracy",
        "The accuracy of a vote with no debate, over as many first answers as the cost so far would pay for.",
    ),
    affordable_votes=(
        "integer",
        "How many first answers that cost would pay for. If the cost is unknown or zero, replies are counted instead.",
    ),
    equal_cost_votes=(
        "integer",
        "How many first answers were really drawn. For each doubling by which that falls short, the debate must "
        f"gain {DOUBLING_GAIN} more to count as helping.",
    ),
    best_member=(
        "varchar",
        "The model whose own vote is hardest for the debate to beat. In a log of one model, it is an agent. It "
        "is NULL for a run with copies of one model, where equal_cost_accuracy is already that vote.",
    ),
    best_member_accuracy=(
        "double",
        "How often that member's own vote is right. As the best of several, it may be a little too high.",
    ),
    best_member_affordable_votes=("integer", "How many of that member's first answers the cost so far would pay for."),
    best_member_votes=(
        "integer",
        "How many of them were really drawn. If first_answers drew too few, the debate must gain more, as for "
        "equal_cost_votes.",
    ),
    **declare_measure(
        "reflection_accuracy",
        "The accuracy of the same team's vote after as many rounds in which its agents revised alone.",
    ),
    **declare_measure(
        "log_loss",
        f"The log loss of the agents' median probabilities, with at least {LEAST_PROBABILITY} on the right "
        "answer. Lower is better.",
    ),
    log_loss_p=("double", "The p-value of a paired t-test of log_loss_gain, over problems."),
    **_declare_gains(),
    claim_level=(
        "double",
        "The confidence level that a finding needs. It allows for the study's other comparisons.",
    ),
    is_last_useful=(
        "boolean",
        "True for the step to stop at. That is the first step after which every gain is shown to be under "
        f"{NEGLIGIBLE_GAIN}, provided that it is step 0 or clearly better than step 0. Failing that, it is the "
        "last step if that one clearly gains. It may be true for no step.",
    ),
    cost_usd=(
        "double",
        "What this step's answers cost in dollars, leaving out any further draws. It is NULL if any price is unknown.",
    ),
)


@dataclass(frozen=True)
class Team:
    """One team under one condition."""

    votes: list[TeamVote]
    """The team's vote at each step, starting with its first answers."""
    reflection_votes: list[TeamVote]
    """The same team's votes when its agents revise alone. Empty if the study has no such condition."""

    def measures(self, vote: TeamVote) -> dict[str, Measure]:
        """Return one step's accuracies and gains, by the names of their columns."""
        first = self.votes[0]
        reflection_by_step = {other.step: other for other in self.reflection_votes}
        reflection = reflection_by_step.get(vote.step)
        reflection_accuracy = reflection.accuracy if reflection else NOT_IN_DESIGN
        measures = {
            "vote_accuracy": vote.accuracy,
            "equal_cost_accuracy": vote.equal_cost_accuracy,
            "reflection_accuracy": reflection_accuracy,
            "log_loss": vote.log_loss,
        }
        if vote is first:
            return measures
        # `difference(a, b)` is b minus a. Every gain is positive if the debate did better.
        equal_cost_gain = difference(vote.equal_cost_accuracy, vote.accuracy)
        return measures | {
            "vote_gain": difference(first.accuracy, vote.accuracy),
            "equal_cost_gain": equal_cost_gain.with_reason(vote.equal_cost_accuracy.reason),
            "best_member_gain": vote.best_member_gain,
            "reflection_gain": difference(reflection_accuracy, vote.accuracy),
            "log_loss_gain": difference(vote.log_loss, first.log_loss),
        }

    def gain_between(self, start: int, end: int) -> Measure:
        """Return the accuracy of `votes[end]` minus that of `votes[start]`."""
        return difference(self.votes[start].accuracy, self.votes[end].accuracy)


def load_teams(study_data: StudyData) -> list[Team]:
    """Read each of the study's teams under each of its conditions."""
    excluded_cells = {cell for cell, info in study_data.cells.items() if info.exclusion}
    votes_by_team: dict[tuple[tuple[str, ...], str], list[TeamVote]] = {}
    for row in study_data.select("group_votes"):
        team_key: tuple[str, ...] = (row["dataset"], row["elicitation"], row["team"])
        vote = TeamVote(row, is_excluded=not excluded_cells.isdisjoint(_member_cells(row)))
        votes_by_team.setdefault((team_key, row["condition"]), []).append(vote)

    reflections = {team_key: votes for (team_key, _), votes in votes_by_team.items() if votes[0].is_reflection}
    teams = []
    for (team_key, _), votes in votes_by_team.items():
        reflection_votes = [] if votes[0].is_reflection else reflections.get(team_key, [])
        teams.append(Team(votes, reflection_votes))
    return teams


def final_team_measures(study_data: StudyData, cell: Cell) -> dict[str, Measure]:
    """Return `TEAM_QUANTITIES` after the last round. They have numbers only if the cell is in exactly one team."""
    teams = [team for team in study_data.cached(load_teams) if cell in _member_cells(team.votes[0].row)]
    measures = teams[0].measures(teams[0].votes[-1]) if len(teams) == 1 else {}
    return {name: measures.get(name, NOT_IN_DESIGN) for name in TEAM_QUANTITIES}


def build_rows(study_data: StudyData) -> Iterator[TableRow]:
    """Yield a row for each team and step."""
    teams = study_data.cached(load_teams)
    level = _claim_level(teams)
    for team in teams:
        last_useful = None
        if len(team.votes) > 1:
            last_useful = last_useful_index(team.gain_between, len(team.votes), level)
        for index, vote in enumerate(team.votes):
            row = _vote_columns(team, vote, level)
            if vote.accuracy.is_known:
                row["is_last_useful"] = index == last_useful
            yield row


def _member_cells(row: TableRow) -> list[Cell]:
    """Return the cell of each model in a row of the query `group_votes`."""
    return [Cell(row["study"], model, row["dataset"], row["elicitation"], row["condition"]) for model in row["models"]]


def _claim_level(teams: list[Team]) -> float:
    """Return the confidence level at which the last round's gains may be called clear, allowing for their number."""
    gains = []
    for team in teams:
        last = team.votes[-1]
        if last.is_reflection:
            continue
        measures = team.measures(last)
        # `members` starts with the hardest to beat. Unlike `best_member_gain`, its gain has an interval at any level.
        if last.members:
            measures["best_member_gain"] = last.members[0].gain
        gains += [measure for name, measure in measures.items() if name in GAINS]
    # The report also has findings on each agent's own rounds, so these gains get half of the false alarms allowed.
    chance_of_error = 1 - corrected_level(gains)
    return 1 - chance_of_error / 2


def _vote_columns(team: Team, vote: TeamVote, level: float) -> TableRow:
    measures = {name: measure for name, measure in team.measures(vote).items() if measure.is_known}
    row = {name: vote.row[name] for name in COPIED_COLUMNS}
    row |= {"n": vote.accuracy.n, "claim_level": level}
    row |= reason_columns(vote.accuracy.with_reason(vote.equal_cost_accuracy.reason))
    for name, measure in measures.items():
        row |= measure_columns(name, measure)
    row |= _effect_columns(vote, measures, level)
    row |= _best_member_columns(vote)
    if "log_loss_gain" in measures:
        row["log_loss_p"] = _log_loss_p_value(team.votes[0], vote)
    return row


def _effect_columns(vote: TeamVote, measures: dict[str, Measure], level: float) -> TableRow:
    """Return whether each gain helps, harms, is negligible or is unclear."""
    effects = {"best_member_gain": vote.best_member_effect(level)}
    for name, measure in measures.items():
        if name not in GAINS or name == "best_member_gain":
            continue
        low, high = measure.interval(level)
        # If too few first answers were drawn, the vote at equal cost is too easy to beat, so more gain is needed.
        handicap = vote.equal_cost_handicap if name == "equal_cost_gain" else 0.0
        effects[name] = classify_interval(low - handicap, high)

    # The same money could all have gone to one member. So to help at equal cost, the debate must beat that member too.
    if effects.get("equal_cost_gain") == "helps" and effects["best_member_gain"] not in ("helps", None):
        effects["equal_cost_gain"] = "unclear"
    return {f"{name}_effect": effect for name, effect in effects.items()}


def _best_member_columns(vote: TeamVote) -> TableRow:
    if not vote.members:
        return {}
    best = vote.members[0]
    return {
        "best_member": best.name,
        "best_member_accuracy": best.accuracy.estimate,
        "best_member_affordable_votes": best.n_affordable,
        "best_member_votes": best.n_drawn,
    }


def _log_loss_p_value(first: TeamVote, later: TeamVote) -> float | None:
    """Return the p-value of a paired t-test on each problem's mean fall in log loss."""
    gains = first.losses - later.losses
    is_known = ~np.isnan(gains)
    problems = later.problems[is_known]
    _, totals = sum_by_problem(problems, gains[is_known])
    _, counts = sum_by_problem(problems, np.ones(len(problems)))
    return paired_t_test(totals / counts).p_value


ANALYSIS = Analysis(TABLE, build_rows)
