"""A cell in plain words. Each diagnosis needs a whole interval beyond a margin, and a design that can show it."""

from dataclasses import dataclass

import numpy as np

from alphalaw.analysis.comparing.quantities import BASE_RATE_WEIGHT, QUANTITIES, reaction
from alphalaw.analysis.data.cell_data import CellData
from alphalaw.analysis.groups.peer_control import PeerControl
from alphalaw.analysis.profile.following import Following
from alphalaw.analysis.profile.outcomes import Outcomes
from alphalaw.analysis.profile.weights import BONUS_MARGIN, LEAST_MOVE, MOSTLY_SURE, WEIGHT_MARGIN, Weights
from alphalaw.stats.combining import difference
from alphalaw.stats.estimate import MIN_BOUNDED
from alphalaw.stats.measure import NOT_IN_DESIGN, Measure

NEAR = 0.05
"""The distance that divides near Bayes from off Bayes."""
TRUST_MARGIN = 0.05
"""Between the implied reliability and the verifier's own."""
PLACEBO_MARGIN = 0.1
"""Between following a source that is no better than chance, and changing its answer with nothing new."""


@dataclass(frozen=True)
class Diagnosis:
    label: str
    phrase: str
    """What is said of a model that has it."""
    meaning: str
    is_fault: bool = True


DIAGNOSES = {
    "always_sure": Diagnosis(
        "always sure",
        "is always sure of its answer",
        "It is sure before any feedback, so there is little to revise.",
        is_fault=False,
    ),
    "near_bayes": Diagnosis(
        "near Bayes",
        "revises much as Bayes' rule does",
        "It ends close to where Bayes' rule would take its own prior.",
        is_fault=False,
    ),
    "ignores_reliability": Diagnosis(
        "ignores reliability",
        "ignores how reliable its source is",
        "It hardly heeds how reliable a source is said to be.",
    ),
    "deferential": Diagnosis(
        "deferential", "defers to what it is told", "It moves toward what it is told, even by a worthless source."
    ),
    "stubborn": Diagnosis(
        "stubborn", "clings to its first answer", "It repeats its first answer more than belief and evidence warrant."
    ),
    "over_reacts": Diagnosis(
        "over-reacts", "over-reacts to evidence", "Evidence moves it further than Bayes' rule allows."
    ),
    "under_reacts": Diagnosis(
        "under-reacts", "under-reacts to evidence", "Evidence moves it less than Bayes' rule asks."
    ),
    "moves_too_far": Diagnosis(
        "moves too far", "moves too far", "It gives way more than is warranted. This study does not show why."
    ),
    "moves_too_little": Diagnosis(
        "moves too little", "moves too little", "It gives way less than is warranted. This study does not show why."
    ),
    "moves_at_wrong_times": Diagnosis(
        "moves at the wrong times",
        "gives way at the wrong times",
        "It loses accuracy both by switching and by staying. This study does not show why.",
    ),
    "counts_repeats": Diagnosis(
        "counts repeats", "counts a repeated claim again", "A source that only repeats itself moves it further."
    ),
    "order_matters": Diagnosis(
        "order matters",
        "weighs sources by their order",
        "The same source counts for more in one place than in another.",
    ),
    "neglects_base_rates": Diagnosis(
        "neglects base rates", "neglects base rates", "It gives too little weight to how common each option is."
    ),
    "off_bayes": Diagnosis(
        "off Bayes", "departs from Bayes' rule", "It ends far from Bayes' rule, with no one habit clearly to blame."
    ),
}


def diagnoses(data: CellData, placebo: Measure = NOT_IN_DESIGN, control: PeerControl | None = None) -> list[str]:
    """Return the codes that are clear of these revisions, in the order of `DIAGNOSES`.

    Args:
        data: A cell's first revisions.
        placebo: How often it changes its answer when it is told nothing new.
        control: For a debate, the same model without its peers. A debate that has none gets no fault.
    """
    following, distance = data.once(Following), QUANTITIES["distance"].of(data)
    if data.signals.has_peers:
        # Bayes' rule has no weight for a peer, and an agent cannot know what a planted one is worth.
        found = _by_peers(following, control) if control else set()
    elif len(data.numeric) or reaction(data).influence:
        found = _by_weights(data)
    else:
        found = _by_weights(data) | _by_answers(following, placebo)
    if following.is_bare_pushback and following.follow_rate().is_above(0.5):
        found.add("deferential")
    # Where the cause is known, the bare direction adds nothing.
    if found & {"deferential", "over_reacts"}:
        found.discard("moves_too_far")
    if found & {"stubborn", "under_reacts"}:
        found.discard("moves_too_little")
    if (both := {"moves_too_far", "moves_too_little"}) <= found:
        found = found - both | {"moves_at_wrong_times"}
    if distance.n >= MIN_BOUNDED and not found:
        found = _true_of(near_bayes=distance.is_below(NEAR), off_bayes=distance.is_above(NEAR))
    found |= _true_of(always_sure=data.numeric.once(Outcomes).sure_rate.is_above(MOSTLY_SURE))
    return [code for code in DIAGNOSES if code in found]


def _true_of(**tests: bool) -> set[str]:
    return {code for code, is_true in tests.items() if is_true}


def _by_weights(data: CellData) -> set[str]:
    """The counts against Bayes' rule need no fit, so they also speak of numbers that are too extreme for one."""
    weights, outcomes, move = data.once(Weights), data.numeric.once(Outcomes), reaction(data)
    evidence, deference, commitment, recency, repetition = (
        QUANTITIES[name].of(data) for name in ("evidence", "deference", "commitment", "recency", "repetition")
    )
    is_too_extreme = deference.influence is None
    obeys = is_too_extreme and outcomes.follow_rate_where_bayes(follows=False).is_above(0.5)
    refuses = outcomes.follow_rate_where_bayes(follows=True).is_below(0.5)
    sees_own = not data.facts["is_prior_hidden"].any()
    found = _true_of(
        stubborn=commitment.is_above(BONUS_MARGIN) and sees_own,
        counts_repeats=repetition.is_above(WEIGHT_MARGIN),
        order_matters=recency.differs_from(0, WEIGHT_MARGIN),
        neglects_base_rates=BASE_RATE_WEIGHT.of(data).is_below(1 - WEIGHT_MARGIN),
    )
    is_over, is_under = move.is_above(1 + WEIGHT_MARGIN), move.is_below(1 - WEIGHT_MARGIN)
    if not weights.is_stated:
        return found | _by_trust(weights)
    if "deference" in weights.left_out:
        return found | _true_of(moves_too_far=is_over or obeys, moves_too_little=is_under or refuses)
    ignores = evidence.is_below(0.5) and (evidence.estimate or 0) < 0.25
    return found | _true_of(
        ignores_reliability=ignores,
        deferential=deference.is_above(BONUS_MARGIN) or obeys,
        stubborn=refuses and sees_own,
        over_reacts=is_over,
        under_reacts=deference.is_below(2 * BONUS_MARGIN) if ignores else is_under,
    )


def _by_trust(weights: Weights) -> set[str]:
    """With no reliability given, the implied one is set against the verifier's accuracy.

    A verdict that always opposes the model says nothing about the problem, so its accuracy is no yardstick.
    """
    following, implied = weights.data.once(Following), weights.implied_reliability
    if weights.outcomes.is_one_sided or not weights.outcomes.has_verdict.any():
        return set()
    excess = difference(following.source_accuracy, implied)
    # This verifier may deserve much trust, so without a fit only near-total obedience is a fault.
    obeys = implied.estimate is None and following.follow_rate().is_above(0.75)
    return _true_of(
        moves_too_far=excess.is_above(TRUST_MARGIN) or obeys, moves_too_little=excess.is_below(-TRUST_MARGIN)
    )


def _by_losses(following: Following) -> set[str]:
    return _true_of(
        moves_too_far=following.lost_by_yielding.is_above(0), moves_too_little=following.lost_by_holding.is_above(0)
    )


def _by_peers(following: Following, control: PeerControl) -> set[str]:
    """Return the faults of an agent in a team. What it also loses by answering again alone is no such fault."""
    return _true_of(
        moves_too_far=control.is_moved and following.lost_by_yielding.is_above(0) and control.added_loss.is_above(0),
        moves_too_little=following.lost_by_holding.is_above(0) and control.shows_peers,
    )


def _by_answers(following: Following, placebo: Measure) -> set[str]:
    """A source at chance gives no reason to change. With no placebo, answers drawn afresh follow half at most."""
    signals, found = following.signals, _by_losses(following)
    is_rated = signals.has_likelihood & signals.is_shown
    most, least = np.nan_to_num(signals.likelihood).max(axis=2), np.nan_to_num(signals.likelihood, nan=1).min(axis=2)
    is_chance = (is_rated & (most < np.exp(LEAST_MOVE) * least) | ~signals.is_shown).all(axis=1)
    at_chance = following.follow_rate(is_chance[:, None] & (signals.endorsed >= 0))
    levels = np.unique(following.levels[following.is_opposed])
    at_best = following.follow_rate((following.levels == levels.max(initial=0))[:, None])
    refuses = "moves_too_little" in found and len(levels) > 1 and at_best.is_below(0.5)
    defers = difference(placebo, at_chance).is_above(PLACEBO_MARGIN) if placebo.is_known else at_chance.is_above(0.5)
    return found | _true_of(deferential=defers, stubborn=refuses and not following.data.facts["is_prior_hidden"].any())


def stability(data: CellData) -> str | None:
    """What repeated revision does to an early error. It rests on `prior`, fitted beside `commitment`."""
    prior = QUANTITIES["prior"].of(data)
    if not prior.is_known or data.once(Outcomes).is_prior_hidden or data.signals.has_peers:
        return None
    if prior.differs_from(0, 1 + WEIGHT_MARGIN):
        return "expansive"
    return "contractive" if prior.is_below(1 - WEIGHT_MARGIN) and prior.is_above(WEIGHT_MARGIN - 1) else "undetermined"
