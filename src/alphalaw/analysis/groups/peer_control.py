"""Compare a debate's first round with a control in which the same model did not see its peers.

Agents that never see each other still converge: each answer is a noisy draw, and the next draw tends toward what the
others said too. So the control is scored against the peers' answers that it never saw, and that score is subtracted.
The table `peer_effects` and the diagnoses of a debate rest on this.
"""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from alphalaw.analysis.data.cell_data import CellData, keep_shared_problems
from alphalaw.analysis.data.study_data import StudyData
from alphalaw.analysis.profile.fit import ProfileFit
from alphalaw.analysis.profile.following import Following, zero_outside
from alphalaw.analysis.profile.outcomes import Outcomes
from alphalaw.stats.combining import difference, largest_of
from alphalaw.stats.measure import Measure
from alphalaw.store.ledger.studies import Cell

FAULT_LEVEL = 0.998
"""The confidence in the peers' effect that a diagnosis needs. Every agent of a team is tested, so it must be strict."""
SHARED_FACTORS = ("is_prior_hidden", "is_rotated", "k")
"""The fields of `CellInfo` in which a control must agree with its debate."""


@dataclass(frozen=True)
class Arms:
    """One quantity in the two arms of the experiment: the debate and its control."""

    with_peers: Measure
    """Its value in the debate."""
    without_peers: Measure
    """Its value in the control."""

    @property
    def effect(self) -> Measure:
        """What seeing the peers adds, paired by problem."""
        return difference(self.without_peers, self.with_peers)


@dataclass(frozen=True)
class PeerControl:
    """The first revisions of a debate and of its control, on the problems that they share."""

    condition: str
    """The name of the control's condition."""
    debate: CellData
    """The revisions in which the model saw its peers."""
    control: CellData
    """The revisions in which it did not, with the signals of the debate attached."""

    @property
    def peers(self) -> list[str]:
        """The names of the peers that the model heard."""
        signals = self.debate.signals
        return [str(name) for name in np.unique(signals.source[signals.is_peer])]

    def follow_rate(self, peer: str | None = None) -> Arms:
        """Return how often the model ends on the answer of a peer who disagreed with it: of this peer, or of any."""
        rates = []
        for arm in (self.debate, self.control):
            is_selected = arm.signals.is_peer if peer is None else arm.signals.source == peer
            rates.append(arm.cached(Following).follow_rate(is_selected))
        return Arms(*rates)

    @cached_property
    def weight(self) -> Arms:
        """The weight on the mean of the peers' log-probabilities."""
        return Arms(self.debate.cached(ProfileFit).term("peers"), self.control.cached(ProfileFit).term("peers"))

    @cached_property
    def is_moved(self) -> bool:
        """Whether seeing the peers raises the follow rate or the weight, with the confidence of `FAULT_LEVEL`."""
        return any(arms.effect.interval(FAULT_LEVEL)[0] > 0 for arms in (self.follow_rate(), self.weight))

    @property
    def has_seen_peers(self) -> bool:
        """Whether the agents are known to have seen their peers. For a log, only `is_moved` shows that."""
        return self.is_moved or not self.debate.facts.is_logged.any()

    @cached_property
    def added_loss(self) -> Measure:
        """The accuracy that the model loses where peers disagree, beyond what it loses there without seeing them.

        This is the largest such loss over the revisions with at most m opposing peers, or at least m, for any m.
        """
        most_peers = max(int(self.debate.signals.n_opposing_peers.max(initial=0)), 1)
        ranges = [(1, m) for m in range(1, most_peers + 1)]
        ranges += [(m, most_peers) for m in range(2, most_peers + 1)]
        effects = []
        for min_peers, max_peers in ranges:
            loss_in_debate = _accuracy_lost(self.debate, min_peers, max_peers)
            loss_in_control = _accuracy_lost(self.control, min_peers, max_peers)
            effects.append(Arms(loss_in_debate, loss_in_control).effect)
        return largest_of(effects) if effects[0].is_known else effects[0]


def find_peer_control(study_data: StudyData, cell: Cell) -> PeerControl | None:
    """Pair a team's debate with its control. Return None if the cell is no such debate, or has no control."""
    info = study_data.cells[cell]
    debate = study_data.first_step(cell)
    signals = debate.signals
    # A `silent` verifier means that the condition gives no feedback of any kind.
    if not (signals.has_peers and debate.facts.has_team.any()) or info.verifier == "silent":
        return None
    # If the debate also has a verifier, the control lacks both it and the peers, which mixes up their effects.
    if signals.takes_side[~signals.is_peer].any():
        return None
    controls = [other for other in study_data.siblings(cell) if _can_control(study_data, other, cell)]
    if not controls:
        return None

    def preference(other: Cell) -> tuple[bool, bool]:
        """Prefer the debate's own reflection condition, and then any that is known to have had no feedback."""
        return other.condition == info.reflection, study_data.cells[other].verifier == "silent"

    control_cell = max(controls, key=preference)
    control = study_data.control_with_debate_signals(control_cell, cell.condition)
    control = _keep_same_candidates(control, debate)
    debate, control = keep_shared_problems(debate, _mark_as_team(control))
    return PeerControl(control_cell.condition, debate, control) if len(control) else None


def _accuracy_lost(arm: CellData, min_peers: int, max_peers: int) -> Measure:
    """Return the accuracy lost in the revisions with this many opposing peers, as a share of all revisions."""
    n_opposing = arm.signals.n_opposing_peers
    is_in_range = (min_peers <= n_opposing) & (n_opposing <= max_peers)
    losses = zero_outside(arm.facts.was_right - arm.facts.is_right, is_in_range)
    return arm.cached(Outcomes).mean(losses, scale="gain")


def _can_control(study_data: StudyData, other: Cell, debate: Cell) -> bool:
    """Return whether another cell has the debate's design, except that the model is told nothing."""
    info = study_data.cells[other]
    debate_info = study_data.cells[debate]
    data = study_data.first_step(other)
    if not len(data) or any(getattr(info, name) != getattr(debate_info, name) for name in SHARED_FACTORS):
        return False
    is_told_nothing = info.verifier == "silent" or not (data.signals.has_peers or data.signals.takes_side.any())
    # In a study that alphalaw ran, a model that answers outside a team also has other prompts.
    may_have_same_prompts = (data.facts.is_logged | data.facts.has_team).any()
    return bool(is_told_nothing and may_have_same_prompts)


def _keep_same_candidates(control: CellData, debate: CellData) -> CellData:
    """Leave out the problems whose options differ in the debate, since a peer's answer is an index into them."""
    debate_candidates = dict(zip(debate.facts.problem_id, debate.facts.candidates, strict=True))
    is_same = np.zeros(len(control), dtype=bool)
    for row, problem in enumerate(control.facts.problem_id):
        if problem in debate_candidates:
            is_same[row] = list(control.facts.candidates[row]) == list(debate_candidates[problem])
    has_peers = control.signals.is_peer.any(axis=1)
    # An open problem lists no options that could differ.
    return control.take((is_same | control.facts.is_open) & has_peers)


def _mark_as_team(control: CellData) -> CellData:
    """Return the control with the facts that make `ProfileFit` fit it as it fits the debate."""
    all_false = np.zeros(len(control), dtype=bool)
    facts = replace(control.facts, has_team=~all_false, has_evidence=all_false, is_evidence_known=all_false)
    return replace(control, facts=facts)
