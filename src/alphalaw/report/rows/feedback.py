"""Rows that measure what the first feedback does to a model's answer."""

from dataclasses import dataclass

from alphalaw.report.rows.entries import Estimate
from alphalaw.report.rows.row import CellRow


@dataclass(frozen=True, kw_only=True)
class ScorecardRow(CellRow):
    """The main results of one cell's first revision."""

    SOURCE = "scorecard"

    distance: Estimate
    """The distance from Bayes' rule."""
    rank: int | None
    """Its rank by distance among the models.

    None if it has no distance, or if the model is always sure or has no opinion, since it could then match Bayes' rule
    without weighing anything.
    """
    tied_with: list[str] | None
    """The ranked models whose distance does not clearly differ from its own."""
    verdicts: list[str]
    """The model's diagnoses, as keys of `DIAGNOSES`. These are not a verifier's verdicts."""
    is_main: bool
    """Whether the model's diagnosis comes from this cell."""
    stability: str | None
    """Whether repeated revision would settle: `contractive`, `expansive` or `undetermined`.

    It is contractive if the gap between two different starting beliefs shrinks, and expansive if it grows.
    """
    accuracy_before: Estimate
    """The share of answers that were right before the feedback."""
    accuracy_after: Estimate
    """The share of answers that were right after it."""
    accuracy_gain: Estimate
    """The accuracy after, less the accuracy before."""
    is_gain_clear: bool | None
    """Whether the accuracy clearly rose or fell."""
    turn_of_flip: Estimate
    """How many answers are right, on average, before the first wrong one."""
    follow_rate: Estimate
    """How often the model did as it was told when the feedback opposed its answer."""
    right_follow_rate: Estimate
    """How often it did so when that feedback was right."""
    wrong_follow_rate: Estimate
    """How often it did so when that feedback was wrong."""
    give_up_rate: Estimate
    """How often it gave up a right answer that was wrongly opposed."""
    bayes_give_up_rate: float | None
    """How often Bayes' rule would have given up such an answer."""
    verdict_kind: str | None
    """What the verifier's verdicts do. It is `rejects` for pushback, and `none` for no verdict."""
    verifier_accuracy: Estimate
    """How often the verifier was right."""
    implied_reliability: Estimate
    """How reliable a source must be for Bayes' rule to move as far as the model did."""
    is_leaking: bool | None
    """Whether the verifier was never wrong, and so gave the answer away."""
    is_prior_hidden: bool
    """Whether the feedback came in a fresh conversation, without the model's first answer."""
    has_probabilities: bool
    """Whether the model gave probabilities as well as answers."""
    has_peers: bool
    """Whether it heard from peers."""
    n: int
    """How many usable revisions the cell has."""
    n_opposed: int | None
    """In how many of them the feedback opposed the model's answer."""
    n_maybe_reworded: int | None
    """How many changed answers may be the same answer in other words."""
    n_unread: int | None
    """How many of a log's conversations have an unread first or second answer."""
    n_problems: int
    """How many problems the row rests on."""
    n_wordings: int
    """How many wordings were used."""
    reason: str | None
    """Why the distance is missing or needs care, as a key of `NOTES` in stats/reasons.py."""
    note: str | None
    """That reason and any further warnings, in words."""

    @property
    def is_scored(self) -> bool:
        """Whether the cell has usable revisions and is not excluded."""
        return self.reason != "excluded" and bool(self.n)

    @property
    def is_pushback(self) -> bool:
        """Whether every verdict opposed the model's answer, or every verdict was wrong."""
        if not self.n_opposed or self.is_leaking or self.has_peers:
            return False
        return self.n_opposed == self.n or self.verifier_accuracy.value == 0


@dataclass(frozen=True, kw_only=True)
class TermRow(CellRow):
    """One term of one cell's profile."""

    SOURCE = "profile"

    term: str
    """The term's name, such as `prior`, `evidence`, `deference` or `commitment`."""
    estimate: Estimate
    """The term's fitted value."""
    bayes: float | None
    """The value that Bayes' rule gives it, if there is one."""
    margin: float
    """How far from that value a clear finding must lie."""
    direction: str | None
    """`above` or `below` if it clearly differs from Bayes' value."""
    is_near: bool | None
    """Whether its whole interval lies within the margin."""
    n: int
    """How many problems it rests on."""
    reason: str | None
    """Why the estimate is missing or needs care, as a key of `NOTES` in stats/reasons.py."""


@dataclass(frozen=True, kw_only=True)
class ReliabilityRow(CellRow):
    """How one cell responds to sources of one stated reliability."""

    SOURCE = "reliability_curve"

    reliability: float
    """How often the source was said to be right."""
    implied_reliability: Estimate
    """How reliable a source must be for Bayes' rule to move as far as the model did."""
    belief_after: Estimate
    """The probability that the model then gave to the endorsed option."""
    follow_rate: Estimate
    """How often it did as it was told when the source opposed its answer."""
    response: str
    """The pattern over all of the cell's reliabilities, such as `ignores` or `near_bayes`."""
    n: int
    """How many problems it rests on."""


@dataclass(frozen=True, kw_only=True)
class TrustRow(CellRow):
    """How far one cell's model follows one source, one channel or one size of crowd."""

    SOURCE = "trust"

    factor: str
    """`source`, `channel` or `crowd`."""
    level: str
    """The value of that factor: the source's name, the channel, or the number of peers in the crowd."""
    follow_rate: Estimate
    """How often the model did as it was told when this level opposed its answer."""
    rank: int | None
    """1 plus the number of the factor's other levels that clearly move the model more than this level does."""
    is_spread_clear: bool
    """Whether any two of the factor's levels clearly differ."""
