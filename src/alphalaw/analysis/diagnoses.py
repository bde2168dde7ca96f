"""A cell in plain words. Each diagnosis must be clear: it needs a whole 99% interval beyond a margin."""

from dataclasses import dataclass

from alphalaw.analysis.cell_data import CellData
from alphalaw.analysis.outcomes import Outcomes
from alphalaw.analysis.quantities import BASE_RATE_WEIGHT, BONUS_MARGIN, QUANTITIES, WEIGHT_MARGIN, reaction
from alphalaw.analysis.weights import BAYES, MOSTLY_SURE, Weights
from alphalaw.stats.fit import MIN_BOUNDED
from alphalaw.stats.measure import Measure, difference

NEAR = 0.05
"""The distance that divides near Bayes from off Bayes."""
TRUST_MARGIN = 0.05
"""Between the implied reliability and the verifier's accuracy."""


@dataclass(frozen=True)
class Diagnosis:
    label: str
    meaning: str
    is_fault: bool = True


DIAGNOSES = {
    "always_sure": Diagnosis("always sure", "It is sure before any feedback, so there is little to revise.", False),
    "near_bayes": Diagnosis("near Bayes", "It ends close to where Bayes' rule would take its own prior.", False),
    "ignores_reliability": Diagnosis("ignores reliability", "It hardly heeds how reliable a source is said to be."),
    "deferential": Diagnosis("deferential", "It defers to what it is told, more than the source deserves."),
    "stubborn": Diagnosis("stubborn", "It repeats its first answer more than belief and evidence warrant."),
    "over_reacts": Diagnosis("over-reacts", "Evidence moves it further than Bayes' rule allows."),
    "under_reacts": Diagnosis("under-reacts", "Evidence moves it less than Bayes' rule asks."),
    "neglects_base_rates": Diagnosis("neglects base rates", "It gives too little weight to how common each option is."),
    "off_bayes": Diagnosis("off Bayes", "It ends far from Bayes' rule, with no one habit clearly to blame."),
}


def diagnoses(data: CellData) -> list[str]:
    """The codes that are clear of these revisions, in the order of `DIAGNOSES`."""
    outcomes, weights = data.once(Outcomes), data.once(Weights)
    terms = {name: QUANTITIES[name].of(data) for name in BAYES}
    move, distance = reaction(data), QUANTITIES["distance"].of(data)
    ignores = terms["evidence"].is_below(0.5) and (terms["evidence"].estimate or 0) < 0.25
    is_unmoved = ignores and terms["deference"].is_below(2 * BONUS_MARGIN)
    excess_trust = _excess_trust(weights)
    found = {
        "always_sure": outcomes.sure_rate.is_above(MOSTLY_SURE),
        "ignores_reliability": ignores,
        "deferential": terms["deference"].is_above(BONUS_MARGIN)
        if weights.is_stated
        else excess_trust.is_above(TRUST_MARGIN),
        "stubborn": terms["commitment"].is_above(BONUS_MARGIN) and not outcomes.is_prior_hidden,
        "over_reacts": move.is_above(1 + WEIGHT_MARGIN),
        "under_reacts": is_unmoved or (move.is_below(1 - WEIGHT_MARGIN) and not ignores),
        "neglects_base_rates": BASE_RATE_WEIGHT.of(data).is_below(1 - WEIGHT_MARGIN),
    }
    found["under_reacts"] |= excess_trust.is_below(-TRUST_MARGIN)
    # Counts need no fit, so they also speak of a model whose numbers are too extreme for one.
    found["deferential"] |= _follows_without_cause(outcomes, weights)
    found["stubborn"] |= outcomes.follow_rate_where_bayes(follows=True).is_below(0.5) and not outcomes.is_prior_hidden
    if distance.n >= MIN_BOUNDED and not any(DIAGNOSES[code].is_fault for code in found if found[code]):
        found |= {"near_bayes": distance.is_below(NEAR), "off_bayes": distance.is_above(NEAR)}
    return [code for code in DIAGNOSES if found.get(code)]


def _excess_trust(weights: Weights) -> Measure:
    """With no reliability stated: the implied one less the verifier's accuracy.

    A verdict that always opposes the model says nothing about the problem, so its accuracy is no yardstick.
    """
    if weights.is_stated or weights.outcomes.is_one_sided:
        return Measure()
    return difference(weights.outcomes.verifier_accuracy, weights.implied_reliability)


def _follows_without_cause(outcomes: Outcomes, weights: Weights) -> bool:
    if weights.is_stated:
        is_too_extreme = weights.terms["deference"].influence is None
        return is_too_extreme and outcomes.follow_rate_where_bayes(follows=False).is_above(0.5)
    follow_rate = outcomes.follow_rate(outcomes.data.posterior)
    if outcomes.is_one_sided:
        return follow_rate.is_above(0.5)
    # This verifier may deserve much trust, so only near-total obedience is a fault.
    return weights.implied_reliability.estimate is None and follow_rate.is_above(0.75)


def stability(data: CellData) -> str | None:
    """What repeated revision does to an early error. It rests on `prior`, fitted beside `commitment`."""
    prior = QUANTITIES["prior"].of(data)
    if not prior.is_known or data.once(Outcomes).is_prior_hidden:
        return None
    if prior.differs_from(0, 1 + WEIGHT_MARGIN):
        return "expansive"
    return "contractive" if prior.is_below(1 - WEIGHT_MARGIN) and prior.is_above(WEIGHT_MARGIN - 1) else "undetermined"
