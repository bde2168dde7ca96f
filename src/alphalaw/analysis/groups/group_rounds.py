"""`group_rounds`: a team's vote by round, against its first vote, its best member and its other rivals."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from alphalaw.analysis.classical_tests import paired_t
from alphalaw.analysis.data.study_data import StudyData
from alphalaw.analysis.groups.team_vote import DOUBLING_GAIN, TeamVote, effect_between
from alphalaw.analysis.rounds.gains import NEGLIGIBLE_GAIN, last_useful_place
from alphalaw.analysis.table_builder import Analysis, measure_columns, reason_columns, with_interval
from alphalaw.stats.combining import difference
from alphalaw.stats.influence import sum_by_problem
from alphalaw.stats.measure import NOT_IN_DESIGN, Measure
from alphalaw.stats.multiple_testing import corrected_level
from alphalaw.stats.scoring import LEAST_PROBABILITY
from alphalaw.store.ledger.studies import Cell
from alphalaw.store.results.table import ColumnSpec, TableRow, define_table

GAINS = {
    "vote_gain": "vote_accuracy less that of step 0, paired.",
    "equal_cost_gain": (
        "vote_accuracy less equal_cost_accuracy, paired. It helps only if any best_member_gain helps too."
    ),
    "best_member_gain": "vote_accuracy less best_member_accuracy, paired. Its interval allows for that choice.",
    "reflection_gain": "vote_accuracy less reflection_accuracy, paired.",
    "log_loss_gain": "log_loss at step 0 less this step's, paired.",
}
QUANTITIES = ("vote_accuracy", "log_loss", *GAINS)
EFFECT: ColumnSpec = (
    "varchar",
    f"helps or harms where the gain is clear at claim_level; else negligible within ±{NEGLIGIBLE_GAIN}, or unclear.",
)
COPIED_COLUMNS = (
    *("study", "dataset", "elicitation", "condition", "team", "step", "models", "n_agents", "is_reflection"),
    *("n_votes", "n_vote_right", "agreement", "affordable_votes", "equal_cost_votes", "cost_usd"),
)
"""Those that sql/analyses/group_votes.sql gives as they are."""
TABLE = define_table(
    "group_rounds",
    "One row per team and step. Each agent votes with its latest answer, and a tie is split evenly. An agent whose "
    "latest turn was not read abstains, and the intervals hold however it would have voted.",
    "study dataset elicitation condition n reason note",
    team=("varchar", "As in turns."),
    step=("integer", "0 for the first answers, and then one more for each round."),
    models=("varchar[]", "The models in the team."),
    n_agents=("integer", "Agents in one conversation."),
    is_reflection=("boolean", "Whether the agents did not see each other, which makes it the control of a debate."),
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
    best_member=(
        "varchar",
        "The model over whose own vote the debate gains least; in a log of one model, the agent. NULL for a run's "
        "copies of one model, whose vote at equal cost is already their own.",
    ),
    best_member_accuracy=(
        "double",
        "How often its own vote is right. Being the best of several, it may be a bit high.",
    ),
    best_member_affordable_votes=("integer", "How many of its first answers the cost so far would buy."),
    best_member_votes=(
        "integer",
        "How many of them were drawn. Where first_answers drew too few, the debate must gain more, as above.",
    ),
    **with_interval("reflection_accuracy", "The same team's vote after as many rounds of reflection alone."),
    **with_interval("log_loss", f"Of the agents' median probabilities, with at least {LEAST_PROBABILITY} on the key."),
    log_loss_p=("double", "The p-value of a paired t-test of log_loss_gain, over problems."),
    **{
        column: spec
        for name, comment in GAINS.items()
        for column, spec in (with_interval(name, comment) | {f"{name}_effect": EFFECT}).items()
    },
    claim_level=(
        "double",
        "The confidence level that a finding needs, which allows for the study's other comparisons.",
    ),
    is_last_useful=(
        "boolean",
        f"True for the first step after which every gain is shown to be under {NEGLIGIBLE_GAIN}, or else for a last step "
        "that clearly gains. Where neither is shown, it is true for no step.",
    ),
    cost_usd=("double", "What this step's answers cost, without any further draws; NULL where unknown."),
)


@dataclass(frozen=True)
class Team:
    """One team under one condition."""

    votes: list[TeamVote]
    """One for each step."""
    reflection: list[TeamVote]
    """The same team's votes after reflection alone, if the study has that."""

    def measures(self, vote: TeamVote) -> dict[str, Measure]:
        """Return one step's accuracies and gains, by the names of their columns."""
        first = self.votes[0]
        after_reflection = next((other.accuracy for other in self.reflection if other.step == vote.step), NOT_IN_DESIGN)
        levels = {
            "vote_accuracy": vote.accuracy,
            "equal_cost_accuracy": vote.equal_cost_accuracy,
            "reflection_accuracy": after_reflection,
            "log_loss": vote.log_loss,
        }
        if vote is first:
            return levels
        equal_cost_gain = difference(vote.equal_cost_accuracy, vote.accuracy)
        return levels | {
            "vote_gain": difference(first.accuracy, vote.accuracy),
            "equal_cost_gain": equal_cost_gain.with_reason(vote.equal_cost_accuracy.reason),
            "best_member_gain": vote.best_member_gain,
            "reflection_gain": difference(after_reflection, vote.accuracy),
            "log_loss_gain": difference(vote.log_loss, first.log_loss),
        }

    def gain_between(self, start: int, end: int) -> Measure:
        """Return the vote's accuracy at one place in `votes` less that at an earlier place."""
        return difference(self.votes[start].accuracy, self.votes[end].accuracy)


def teams(study_data: StudyData) -> list[Team]:
    """Return each of the study's teams under each of its conditions."""
    votes_by_team: dict[tuple[str, ...], list[TeamVote]] = {}
    for row in study_data.select("group_votes"):
        is_excluded = any(study_data.cells.get(cell, {}).get("exclusion") for cell in _cells(row))
        key = (row["dataset"], row["elicitation"], row["team"], row["condition"])
        votes_by_team.setdefault(key, []).append(TeamVote(row, is_excluded=is_excluded))

    reflections = {key[:3]: votes for key, votes in votes_by_team.items() if votes[0].row["is_reflection"]}
    return [
        Team(votes, [] if votes[0].row["is_reflection"] else reflections.get(key[:3], []))
        for key, votes in votes_by_team.items()
    ]


def last_round(study_data: StudyData, cell: Cell) -> dict[str, Measure]:
    """Return `QUANTITIES` for the team that the cell's model is in. There are none unless it is in exactly one."""
    own_teams = [team for team in study_data.once(teams) if cell in _cells(team.votes[0].row)]
    measures = own_teams[0].measures(own_teams[0].votes[-1]) if len(own_teams) == 1 else {}
    return {name: measures.get(name, NOT_IN_DESIGN) for name in QUANTITIES}


def _cells(row: TableRow) -> list[Cell]:
    return [Cell(row["study"], model, row["dataset"], row["elicitation"], row["condition"]) for model in row["models"]]


def rows(study_data: StudyData) -> Iterator[TableRow]:
    level = _claim_level(study_data.once(teams))
    for team in study_data.once(teams):
        last_useful = last_useful_place(team.gain_between, len(team.votes), level) if len(team.votes) > 1 else None
        for place, vote in enumerate(team.votes):
            measures = {name: measure for name, measure in team.measures(vote).items() if measure.is_known}
            row = {name: vote.row[name] for name in COPIED_COLUMNS} | {"n": vote.accuracy.n, "claim_level": level}
            row |= reason_columns(vote.accuracy.with_reason(vote.equal_cost_accuracy.reason))
            for name, measure in measures.items():
                row |= measure_columns(name, measure)
            row |= _effect_columns(vote, measures, level) | _best_member_columns(vote)
            if "log_loss_gain" in measures:
                row["log_loss_p"] = _log_loss_p_value(team.votes[0], vote)
            if vote.accuracy.is_known:
                row["is_last_useful"] = place == last_useful
            yield row


def _claim_level(all_teams: list[Team]) -> float:
    """Return the confidence level at which the last round's gains may be called clear, allowing for their number."""
    gains = []
    for team in all_teams:
        last = team.votes[-1]
        if last.row["is_reflection"]:
            continue
        measures = team.measures(last)
        if last.members:
            measures["best_member_gain"] = last.members[0].gain
        gains += [measure for name, measure in measures.items() if name in GAINS]
    # The same page also has findings on each agent's own rounds, so these get half of its chance of error.
    return 1 - (1 - corrected_level(gains)) / 2


def _effect_columns(vote: TeamVote, measures: dict[str, Measure], level: float) -> TableRow:
    effects = {"best_member_gain": vote.best_member_effect(level)}
    for name in GAINS.keys() & measures.keys() - effects.keys():
        low, high = measures[name].interval(level)
        handicap = vote.equal_cost_handicap if name == "equal_cost_gain" else 0.0
        effects[name] = effect_between(low - handicap, high)

    # The same money could all have gone to one member, so that is a vote at equal cost too.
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
    gains = first.losses - later.losses
    is_known = ~np.isnan(gains)
    _, sums = sum_by_problem(later.problems[is_known], np.column_stack([gains, is_known])[is_known])
    return paired_t(sums[:, 0] / sums[:, 1])[1]


ANALYSIS = Analysis(TABLE, rows)
