"""Rows that follow answers over several rounds, for one model or for a team."""

from dataclasses import dataclass

from alphalaw.report.rows.entries import Estimate, Gain
from alphalaw.report.rows.row import CellRow, Row


@dataclass(frozen=True, kw_only=True)
class RoundRow(CellRow):
    """The accuracy of one cell after one round."""

    SOURCE = "rounds"

    step: int
    """The round. Round 0 is the first answer."""
    accuracy: Estimate
    """The share of answers that are right."""
    total_gain: Gain
    """The accuracy now, less the accuracy in round 0."""
    right_to_wrong: Estimate
    """The share of right answers that this round turned wrong."""
    wrong_to_right: Estimate
    """The share of wrong answers that this round turned right."""
    n_mended: int | None
    """How many answers went from wrong to right."""
    n_lost: int | None
    """How many answers went from right to wrong."""
    n_stayed_right: int | None
    """How many answers stayed right."""
    n_stayed_wrong: int | None
    """How many answers stayed wrong."""
    later_step: int
    """The later round that `later_gain` looks ahead to."""
    later_gain: Estimate
    """The accuracy that the rounds up to `later_step` add."""
    is_last_useful: bool | None
    """Whether it is shown to be safe to stop after this round."""
    stop_rule: str | None
    """How the loop's stopping depends on being right, if it does.

    `key` means that it stops at a correct answer, and `maybe_key` that it may do so. `favours_right` means that it
    stops more often after a correct answer than after a wrong one.
    """
    is_leaking: bool | None
    """Whether the verifier was never wrong, and so gave the answer away."""
    n_unread: int | None
    """How many conversations have an unread answer in this round."""
    n_skipped: int | None
    """How many conversations go on, but have no turn in this round."""


@dataclass(frozen=True, kw_only=True)
class BeliefRoundRow(CellRow):
    """How one cell's answers, confidence or forecasts change, in one round or overall."""

    SOURCE = "belief_rounds"

    step: int | None
    """The round. It is None in the summary row, which runs from the first answer to the last."""
    has_key: bool
    """Whether the correct answers or the outcomes are known."""
    is_forecast: bool
    """Whether the answers are forecasts of events."""
    change_rate: Estimate
    """The share of revisions that change the answer."""
    placebo_change_rate: Estimate
    """`change_rate` under the placebo, where the model is only asked again. It is given only for round 1."""
    excess_change_rate: Estimate
    """`change_rate` less `placebo_change_rate`."""
    is_excess_clear: bool | None
    """Whether that difference is clear."""
    final_change_rate: Estimate
    """The share of conversations whose last answer differs from the first."""
    confidence: Estimate
    """The mean stated confidence."""
    confidence_before: Estimate
    """The mean confidence in the first answer."""
    confidence_change: Estimate
    """The last confidence less the first."""
    forecast: Estimate
    """The mean forecast."""
    forecast_distance: Estimate
    """How far the last forecast lies from the first, on average."""
    brier: Estimate
    """The Brier score of the forecasts."""
    brier_before: Estimate
    """The Brier score of the first forecasts."""
    brier_change: Estimate
    """The last Brier score less the first."""
    trend: str | None
    """Whether the Brier score, or else the confidence, `rises`, `falls` or is `unclear`."""
    n: int
    """How many conversations the row holds."""
    n_compared: int | None
    """How many of them have both a first and a last value."""
    reason: str | None
    """It is `free_text` if answers could only be compared as text."""


@dataclass(frozen=True, kw_only=True)
class TeamRoundRow(Row):
    """One team's vote after one round, and how it compares with cheaper ways to an answer."""

    SOURCE = "group_rounds"

    team: str
    """The team's name."""
    condition: str
    """The condition's name."""
    step: int
    """The round. Round 0 is the first answer."""
    models: list[str]
    """The distinct models in the team."""
    n_agents: int
    """How many agents the team has."""
    is_reflection: bool
    """Whether this is the control in which the agents do not see each other."""
    vote_accuracy: Estimate
    """How often the team's commonest answer is right."""
    n_votes: int
    """How many votes were held."""
    n_vote_right: float | None
    """How many of them were right. A tie counts as a fraction."""
    vote_gain: Gain
    """The gain over the first round's vote."""
    equal_cost_accuracy: Estimate
    """The accuracy of a vote over independent first answers."""
    equal_cost_votes: int
    """How many independent first answers take part in that vote."""
    affordable_votes: int
    """How many answers the debate's cost would pay for."""
    equal_cost_gain: Gain
    """`vote_accuracy` less `equal_cost_accuracy`."""
    best_member: str | None
    """The member that does best alone, if the members differ."""
    best_member_accuracy: float | None
    """The accuracy of a vote over that member's own first answers."""
    best_member_votes: int
    """How many of the best member's answers take part in that vote."""
    best_member_affordable_votes: int
    """How many of that member's answers the debate's cost would pay for."""
    best_member_gain: Gain
    """The gain of the team's vote over the best member alone."""
    reflection_gain: Gain
    """The gain over the same agents when they do not see each other."""
    log_loss: Estimate
    """The log loss of the team's median forecast."""
    log_loss_gain: Gain
    """How far that loss has fallen since the first round."""
    is_last_useful: bool | None
    """Whether it is shown to be safe to stop after this round."""
    note: str | None
    """Why a number is missing, or a warning about it."""


@dataclass(frozen=True, kw_only=True)
class PeerEffectRow(CellRow):
    """What seeing its peers does to one model, against a control without them."""

    SOURCE = "peer_effects"

    control: str
    """The condition in which the model does not see its peers."""
    peer: str | None
    """The peer. It is None in the row for all peers together."""
    follow_rate: Estimate
    """How often the model ends on the answer of a peer who disagreed."""
    control_follow_rate: float | None
    """How often it does so in the control."""
    follow_effect: Estimate
    """`follow_rate` less `control_follow_rate`."""
    weight: float | None
    """The weight that it gives to its peers' probabilities."""
    control_weight: float | None
    """That weight in the control."""
    weight_effect: Estimate
    """`weight` less `control_weight`."""
    direction: str | None
    """`toward` or `away` if the peers clearly move the model."""
    rank: int | None
    """1 plus the number of models, or of peers, with a clearly larger effect."""
