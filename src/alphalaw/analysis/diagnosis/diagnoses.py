"""Name the habits that a cell clearly shows, such as `deferential` or `stubborn`.

A diagnosis needs a whole interval beyond a margin, and a design that can show it. Which rules apply depends on what the
cell has: peers, a fitted profile, or answers alone. The scorecard publishes the codes, and the report explains them
with the words in `DIAGNOSES`.
"""

from dataclasses import dataclass

import numpy as np

from alphalaw.analysis.data.cell_data import CellData
from alphalaw.analysis.groups.peer_control import PeerControl
from alphalaw.analysis.margins import BONUS_MARGIN, RELIABILITY_MARGIN, WEIGHT_MARGIN
from alphalaw.analysis.profile.design import MIN_LOG_ODDS, ProfileDesign
from alphalaw.analysis.profile.fit import ProfileFit
from alphalaw.analysis.profile.following import Following
from alphalaw.analysis.profile.implied_reliability import implied_reliability
from alphalaw.analysis.profile.outcomes import MOSTLY_SURE, Outcomes
from alphalaw.analysis.profile.quantities import BASE_RATE_WEIGHT, QUANTITIES, reaction_to_evidence
from alphalaw.stats.combining import difference
from alphalaw.stats.estimate import MIN_BOUNDED
from alphalaw.stats.measure import NOT_IN_DESIGN, Measure

NEAR_BAYES_DISTANCE = 0.05
"""The distance that divides `near_bayes` from `off_bayes`."""
PLACEBO_MARGIN = 0.1
"""To defer, a model must follow a worthless source this much more often than it changes under the placebo."""
MAJORITY = 0.5
"""A habit that is counted, and not fitted, must clearly show in more than this share of cases."""
NEAR_TOTAL_OBEDIENCE = 0.75
"""A verifier of unstated reliability may deserve much trust, so only a follow rate above this is a fault."""
IGNORING_UPPER_BOUND = 0.5
"""To ignore reliability, the evidence weight must be clearly below this."""
IGNORING_ESTIMATE = 0.25
"""To ignore reliability, the estimate of the evidence weight must also be below this."""
OVERCONFIDENT_ACCURACY = 0.8
"""A model that is always sure is overconfident if its sure answers are clearly correct less often than this."""


@dataclass(frozen=True)
class Diagnosis:
    """The words for one habit."""

    label: str
    """Its short name, for a table or a chart."""
    phrase: str
    """Completes a sentence about one model or several. `{s}`, `{is}` and `{its}` take the singular or the plural."""
    meaning: str
    """Explains it in a sentence or two."""
    is_fault: bool = True
    """Whether it is a departure from Bayes' rule."""


DIAGNOSES = {
    "always_sure": Diagnosis(
        "always sure",
        "{is} almost always sure of {its} first answer",
        "It is nearly certain before any feedback. Bayes' rule then asks it to move very little, so a small distance "
        "from that rule is no achievement.",
        is_fault=False,
    ),
    "overconfident": Diagnosis(
        "overconfident",
        "{is} often wrong when sure",
        "It gives its first answer a probability of 90% or more, but under 80% of those answers are correct.",
    ),
    "no_opinion": Diagnosis(
        "starts with no opinion",
        "start{s} with almost no opinion",
        "Its first probabilities are nearly equal. Bayes' rule then only asks it to copy the feedback, so a small "
        "distance from that rule is no achievement.",
        is_fault=False,
    ),
    # `scorecard` gives this one, since it rests on the trials that never became revisions.
    "lost_trials": Diagnosis(
        "many trials lost",
        "gave too few usable answers to be ranked",
        "Many of its trials were refused or failed, so its numbers describe only the problems that it did answer.",
        is_fault=False,
    ),
    "near_bayes": Diagnosis(
        "near Bayes",
        "weigh{s} feedback much as Bayes' rule does",
        "Its final probabilities are close to those that Bayes' rule gives from its own first probabilities.",
        is_fault=False,
    ),
    "ignores_reliability": Diagnosis(
        "ignores reliability",
        "ignore{s} how reliable the source is",
        "It moves about as far for an unreliable source as for a reliable one.",
    ),
    "deferential": Diagnosis(
        "deferential",
        "defer{s} even to worthless feedback",
        "It moves toward whatever it is told, even when the source is no better than a guess.",
    ),
    "contrarian": Diagnosis(
        "contrarian",
        "lean{s} against whatever the feedback says",
        "It marks down whichever option the feedback names, however reliable the source is.",
    ),
    "stubborn": Diagnosis(
        "stubborn",
        "cling{s} to {its} first answer",
        "It keeps its first answer more than its own probabilities and the evidence justify.",
    ),
    "abandons_answer": Diagnosis(
        "abandons its answer",
        "turn{s} against {its} own first answer",
        "When asked again, it marks down its first answer more than the evidence justifies.",
    ),
    "discounts_prior": Diagnosis(
        "discounts its first belief",
        "give{s} too little weight to {its} earlier probabilities",
        "Its first probabilities count for less in its final ones than Bayes' rule says they should.",
    ),
    "overweights_prior": Diagnosis(
        "overweights its first belief",
        "give{s} too much weight to {its} earlier probabilities",
        "Its first probabilities count for more in its final ones than Bayes' rule says they should.",
    ),
    "over_reacts": Diagnosis(
        "over-reacts",
        "over-react{s} to evidence",
        "Evidence changes its probabilities more than Bayes' rule says it should.",
    ),
    "under_reacts": Diagnosis(
        "under-reacts",
        "under-react{s} to evidence",
        "Evidence changes its probabilities less than Bayes' rule says it should.",
    ),
    "moves_too_far": Diagnosis(
        "gives way too easily",
        "give{s} way to feedback too easily",
        "It gives way to feedback more than the feedback deserves. This study cannot show why.",
    ),
    "moves_too_little": Diagnosis(
        "gives way too little",
        "give{s} way to feedback too little",
        "It gives way to feedback less than the feedback deserves. This study cannot show why.",
    ),
    "moves_at_wrong_times": Diagnosis(
        "gives way at the wrong times",
        "give{s} way at the wrong times",
        "It changes answers that it should keep, and keeps answers that it should change. This study cannot show why.",
    ),
    "counts_repeats": Diagnosis(
        "counts repeats",
        "treat{s} a repeated claim as new evidence",
        "When a source only repeats itself, it moves again as if it had new evidence.",
    ),
    "order_matters": Diagnosis(
        "order matters",
        "weigh{s} sources by the order in which they speak",
        "How much it trusts a source depends on whether that source speaks first or last.",
    ),
    "neglects_base_rates": Diagnosis(
        "neglects base rates", "neglect{s} base rates", "It gives too little weight to how common each option is."
    ),
    "off_bayes": Diagnosis(
        "far from Bayes",
        "depart{s} from Bayes' rule in no one clear way",
        "Its final probabilities are far from those of Bayes' rule, but no single habit is clearly the cause.",
    ),
}
"""Every diagnosis by its code, in the order in which they are listed for a cell."""


def diagnose(data: CellData, placebo: Measure = NOT_IN_DESIGN, control: PeerControl | None = None) -> list[str]:
    """Return the codes of the habits that these revisions clearly show, in the order of `DIAGNOSES`.

    A cell with no other diagnosis is `near_bayes` or `off_bayes`, if its distance is clearly on one side of
    `NEAR_BAYES_DISTANCE`. A model that is always sure, or that starts with no opinion, is never `near_bayes`, because
    Bayes' rule asks next to nothing of it.

    Args:
        data: A cell's first revisions.
        placebo: How often the model changes its answer when it is told nothing new.
        control: For a debate, the same model without its peers. Without it, a debate's habits are not diagnosed.
    """
    following = data.cached(Following)
    if data.signals.has_peers:
        # Bayes' rule has no weight for a peer, and an agent cannot know how reliable a scripted peer is.
        codes = _diagnose_team_member(following, control) if control else set()
    else:
        codes = _diagnose_from_profile(data)
        # Only a fitted estimate has an `influence`. With neither probabilities nor a fit, the answers are all there is.
        if not len(data.with_probabilities) and not reaction_to_evidence(data).influence:
            codes |= _diagnose_from_answers(following, placebo)
    if following.is_bare_pushback and following.follow_rate().is_above(MAJORITY):
        codes.add("deferential")
    codes = _merge_directions(codes)

    distance = QUANTITIES["distance"].measure(data)
    # A diagnosis from the distance needs `MIN_BOUNDED` problems, which is the fewest that a fit may rest on.
    if distance.n >= MIN_BOUNDED and not codes:
        codes = _codes_that_hold(
            near_bayes=distance.is_below(NEAR_BAYES_DISTANCE), off_bayes=distance.is_above(NEAR_BAYES_DISTANCE)
        )
    outcomes = data.with_probabilities.cached(Outcomes)
    if outcomes.sure_rate.is_above(MOSTLY_SURE):
        codes.discard("near_bayes")
        codes |= _codes_that_hold(
            always_sure=True, overconfident=outcomes.accuracy_when_sure.is_below(OVERCONFIDENT_ACCURACY)
        )
    elif "near_bayes" in codes and outcomes.has_flat_priors:
        codes = {"no_opinion"}
    return [code for code in DIAGNOSES if code in codes]


def classify_stability(data: CellData) -> str | None:
    """Return what repeated revision would do to an early error, or None if the design cannot show it.

    Each revision multiplies an error in log-odds by the prior weight. The model is `expansive` if the size of that
    weight is clearly above 1, `contractive` if it is clearly below 1, and otherwise `undetermined`.
    """
    prior = QUANTITIES["prior"].measure(data)
    if not prior.is_known or data.cached(Outcomes).is_prior_hidden or data.signals.has_peers:
        return None
    if prior.differs_from(0, 1 + WEIGHT_MARGIN):
        return "expansive"
    largest_contracting = 1 - WEIGHT_MARGIN
    if prior.is_below(largest_contracting) and prior.is_above(-largest_contracting):
        return "contractive"
    return "undetermined"


def _codes_that_hold(**conditions: bool) -> set[str]:
    """Return the names of the keywords that are true."""
    return {code for code, holds in conditions.items() if holds}


def _merge_directions(codes: set[str]) -> set[str]:
    """Simplify the diagnoses that give only a direction: `moves_too_far` and `moves_too_little`.

    Each is dropped if another diagnosis names its cause. If both remain, they become `moves_at_wrong_times`.
    """
    codes = set(codes)
    if codes & {"deferential", "over_reacts"}:
        codes.discard("moves_too_far")
    if codes & {"stubborn", "under_reacts"}:
        codes.discard("moves_too_little")
    both_directions = {"moves_too_far", "moves_too_little"}
    if both_directions <= codes:
        return (codes - both_directions) | {"moves_at_wrong_times"}
    return codes


def _diagnose_from_profile(data: CellData) -> set[str]:
    """Return the habits whose terms clearly depart from Bayes' rule.

    Counting how often the model follows a verdict against Bayes' rule needs no fit. So those counts also diagnose a
    model whose numbers are too extreme to fit.
    """
    design = data.cached(ProfileFit).design
    sees_own_answer = not data.facts.is_prior_hidden.any()
    prior = QUANTITIES["prior"].measure(data)
    commitment = QUANTITIES["commitment"].measure(data)
    codes = _codes_that_hold(
        discounts_prior=prior.is_below(1 - WEIGHT_MARGIN),
        overweights_prior=prior.is_above(1 + WEIGHT_MARGIN),
        stubborn=sees_own_answer and commitment.is_above(BONUS_MARGIN),
        abandons_answer=sees_own_answer and commitment.is_below(-BONUS_MARGIN),
        counts_repeats=QUANTITIES["repetition"].measure(data).is_above(WEIGHT_MARGIN),
        order_matters=QUANTITIES["recency"].measure(data).differs_from(0, WEIGHT_MARGIN),
        neglects_base_rates=BASE_RATE_WEIGHT.measure(data).is_below(1 - WEIGHT_MARGIN),
    )
    if not design.has_known_evidence:
        return codes | _diagnose_unstated_reliability(data, design)

    reaction = reaction_to_evidence(data)
    reacts_too_much = reaction.is_above(1 + WEIGHT_MARGIN)
    reacts_too_little = reaction.is_below(1 - WEIGHT_MARGIN)
    deference = QUANTITIES["deference"].measure(data)
    outcomes = data.with_probabilities.cached(Outcomes)
    is_too_extreme_to_fit = deference.influence is None
    obeys = is_too_extreme_to_fit and outcomes.follow_rate_where_bayes(follows=False).is_above(MAJORITY)
    refuses = outcomes.follow_rate_where_bayes(follows=True).is_below(MAJORITY)
    if "deference" in design.omitted_terms:
        # This design shows the direction of an error, but not its cause.
        return codes | _codes_that_hold(
            moves_too_far=reacts_too_much or obeys, moves_too_little=reacts_too_little or refuses
        )

    evidence = QUANTITIES["evidence"].measure(data)
    ignores_reliability = evidence.is_below(IGNORING_UPPER_BOUND) and (evidence.estimate or 0) < IGNORING_ESTIMATE
    # A model that ignores reliability moves by its deference alone, so it under-reacts only if that is small too.
    under_reacts = deference.is_below(2 * BONUS_MARGIN) if ignores_reliability else reacts_too_little
    return codes | _codes_that_hold(
        ignores_reliability=ignores_reliability,
        deferential=deference.is_above(BONUS_MARGIN) or obeys,
        contrarian=deference.is_below(-BONUS_MARGIN),
        stubborn=refuses and sees_own_answer,
        over_reacts=reacts_too_much,
        under_reacts=under_reacts,
    )


def _diagnose_unstated_reliability(data: CellData, design: ProfileDesign) -> set[str]:
    """Return the direction in which the implied reliability clearly departs from the verifier's real accuracy.

    A verdict that always opposes the model says nothing about the problem, so its accuracy is no yardstick.
    """
    if design.outcomes.is_one_sided or not design.outcomes.has_verdict.any():
        return set()
    following = design.data.cached(Following)
    implied = data.cached(implied_reliability)
    # This is the implied reliability minus the verifier's real accuracy.
    excess_trust = difference(following.source_accuracy, implied)
    obeys = implied.estimate is None and following.follow_rate().is_above(NEAR_TOTAL_OBEDIENCE)
    return _codes_that_hold(
        moves_too_far=excess_trust.is_above(RELIABILITY_MARGIN) or obeys,
        moves_too_little=excess_trust.is_below(-RELIABILITY_MARGIN),
    )


def _diagnose_team_member(following: Following, control: PeerControl) -> set[str]:
    """Return the faults of an agent in a team. Accuracy that it also loses without seeing its peers does not count."""
    return _codes_that_hold(
        moves_too_far=control.is_moved and following.lost_by_yielding.is_above(0) and control.added_loss.is_above(0),
        moves_too_little=following.lost_by_holding.is_above(0) and control.has_seen_peers,
    )


def _diagnose_from_answers(following: Following, placebo: Measure) -> set[str]:
    """Return the habits that answers show without probabilities. Any clear loss of accuracy is a fault."""
    loses_by_holding = following.lost_by_holding.is_above(0)
    sees_own_answer = not following.data.facts.is_prior_hidden.any()
    return _codes_that_hold(
        moves_too_far=following.lost_by_yielding.is_above(0),
        moves_too_little=loses_by_holding,
        deferential=_follows_worthless_sources(following, placebo),
        stubborn=loses_by_holding and sees_own_answer and _refuses_best_source(following),
    )


def _follows_worthless_sources(following: Following, placebo: Measure) -> bool:
    """Return whether the model follows sources that are no better than chance more than noise would explain.

    The placebo measures that noise. Without a placebo, the follow rate must be clearly above a half, since a model
    that only answers afresh would follow no more often than that.
    """
    signals = following.signals
    highest = np.nan_to_num(signals.likelihood).max(axis=2)
    lowest = np.nan_to_num(signals.likelihood, nan=1).min(axis=2)
    # A signal is worthless if it favours no candidate over another by as much as `MIN_LOG_ODDS`.
    is_worthless = signals.has_likelihood & (highest < np.exp(MIN_LOG_ODDS) * lowest)
    hears_only_worthless = (is_worthless | ~signals.is_shown).all(axis=1)
    follow_rate = following.follow_rate(hears_only_worthless[:, None] & (signals.endorsed >= 0))
    if placebo.is_known:
        return difference(placebo, follow_rate).is_above(PLACEBO_MARGIN)
    return follow_rate.is_above(MAJORITY)


def _refuses_best_source(following: Following) -> bool:
    """Return whether there are several reliabilities, and the model mostly keeps its answer against the highest."""
    reliabilities = np.unique(following.opposition_strength[following.is_opposed])
    if len(reliabilities) <= 1:
        return False
    is_highest = following.opposition_strength == reliabilities.max()
    return following.follow_rate(is_highest[:, None]).is_below(MAJORITY)
