"""A debate's first round beside a control in which the same model did not see its peers.

Agents that never see each other still converge: each answer is a noisy draw, and the next draw tends toward what the
others said too. So the control is scored against the peers' answers that it never saw, and that score is subtracted.
"""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from alphalaw.analysis.data.cell_data import CellData, paired
from alphalaw.analysis.data.study_data import StudyData
from alphalaw.analysis.profile.following import Following
from alphalaw.analysis.profile.weights import Weights
from alphalaw.stats.combining import difference, largest_of
from alphalaw.stats.measure import Measure
from alphalaw.store.ledger.studies import Cell

FAULT_LEVEL = 0.998
"""The confidence in the peers' effect that a fault needs. Every agent of a team is tested, so it must be strict."""
SHARED_FACTORS = ("is_prior_hidden", "is_rotated", "k")
"""The columns of `conditions` in which a control must agree with its debate."""


@dataclass(frozen=True)
class Arms:
    """One quantity in the debate and in its control."""

    with_peers: Measure
    without_peers: Measure

    @property
    def effect(self) -> Measure:
        """What seeing the peers adds, paired by problem."""
        return difference(self.without_peers, self.with_peers)


@dataclass(frozen=True)
class PeerControl:
    """The first revisions of a debate and of its control, on the problems that they share."""

    condition: str
    """The control's name."""
    debate: CellData
    control: CellData
    """With the signals that the debate was shown."""

    @property
    def peers(self) -> list[str]:
        signals = self.debate.signals
        return [str(name) for name in np.unique(signals.source[signals.is_peer])]

    def follow_rate(self, peer: str | None = None) -> Arms:
        """Return how often it ends on the answer of a peer who disagreed with it: of this peer, or of any."""
        rates = []
        for arm in (self.debate, self.control):
            is_chosen = arm.signals.is_peer if peer is None else arm.signals.source == peer
            rates.append(arm.once(Following).follow_rate(is_chosen))
        return Arms(*rates)

    @cached_property
    def weight(self) -> Arms:
        """The weight on the mean of the peers' log-probabilities."""
        return Arms(self.debate.once(Weights).term("peers"), self.control.once(Weights).term("peers"))

    @cached_property
    def is_moved(self) -> bool:
        """Whether seeing the peers clearly draws it toward them."""
        return any(arms.effect.interval(FAULT_LEVEL)[0] > 0 for arms in (self.follow_rate(), self.weight))

    @property
    def shows_peers(self) -> bool:
        """Whether the agents are known to have seen their peers. A log proves that only by the effect that it has."""
        return self.is_moved or not self.debate.facts["is_logged"].any()

    @cached_property
    def added_loss(self) -> Measure:
        """The accuracy that it loses where peers disagree, beyond what it loses there without seeing them.

        As for `lost_by_yielding`, this is taken over the worst range of the number of disagreeing peers.
        """
        most_peers = max(int(self.debate.signals.n_opposing_peers.max(initial=0)), 1)
        ranges = [(1, most) for most in range(1, most_peers + 1)]
        ranges += [(least, most_peers) for least in range(2, most_peers + 1)]
        effects = []
        for least, most in ranges:
            loss_in_debate = _loss(self.debate, least, most)
            loss_in_control = _loss(self.control, least, most)
            effects.append(Arms(loss_in_debate, loss_in_control).effect)
        return largest_of(effects) if effects[0].is_known else effects[0]


def _loss(arm: CellData, least_peers: int, most_peers: int) -> Measure:
    following = arm.once(Following)
    n_opposing = arm.signals.n_opposing_peers
    is_in_range = (least_peers <= n_opposing) & (n_opposing <= most_peers)
    return following.outcomes.mean((following.was_right - following.is_right) * is_in_range, scale="gain")


def peer_control(study_data: StudyData, cell: Cell) -> PeerControl | None:
    """Return the cell beside its control, or None unless it is a team's debate and the study has a control for it."""
    debate = study_data.first_step(cell)
    signals = debate.signals
    is_debate = signals.has_peers and debate.facts["has_team"].any() and study_data.cells[cell]["verifier"] != "silent"
    # A control that lacks a verifier as well as the peers cannot tell their effects apart.
    if not is_debate or signals.says[~signals.is_peer].any():
        return None

    controls = [other for other in study_data.siblings(cell) if _can_control(study_data, other, cell)]
    if not controls:
        return None

    def suitability(other: Cell) -> tuple[bool, bool]:
        return other.condition == study_data.cells[cell]["reflection"], study_data.cells[other]["verifier"] == "silent"

    chosen = max(controls, key=suitability)
    control = _with_same_candidates(study_data.with_signals_of(chosen, cell.condition), debate)
    debate, control = paired(debate, _as_team(control))
    return PeerControl(chosen.condition, debate, control) if len(control) else None


def _can_control(study_data: StudyData, other: Cell, debate: Cell) -> bool:
    factors = study_data.cells[other]
    data = study_data.first_step(other)
    if not len(data) or any(factors[name] != study_data.cells[debate][name] for name in SHARED_FACTORS):
        return False
    is_told_nothing = factors["verifier"] == "silent" or not (data.signals.has_peers or data.signals.says.any())
    # In a run, a model that answers outside a team also has other prompts.
    return bool(is_told_nothing and (data.facts["is_logged"] | data.facts["has_team"]).any())


def _with_same_candidates(control: CellData, debate: CellData) -> CellData:
    """Leave out the problems whose options differ, since a peer's answer is known by its place among them."""
    debate_candidates = dict(zip(debate.facts["problem_id"], map(list, debate.facts["candidates"]), strict=True))
    problems = zip(control.facts["problem_id"], control.facts["candidates"], strict=True)
    is_same = np.array([list(own) == debate_candidates.get(problem) for problem, own in problems], dtype=bool)
    return control.take((is_same | control.facts["is_open"]) & control.signals.is_peer.any(axis=1))


def _as_team(control: CellData) -> CellData:
    """Return the control with the facts that make `Weights` fit it as it fits the debate."""
    never = np.zeros(len(control), dtype=bool)
    return replace(
        control, facts=control.facts | {"has_team": ~never, "has_evidence": never, "is_evidence_known": never}
    )
