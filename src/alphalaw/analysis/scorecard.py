"""`scorecard`: each cell for a reader who knows no statistics, beside what Bayes' rule would have done."""

from collections.abc import Iterator

import numpy as np

from alphalaw.analysis.cell_data import CellData, average
from alphalaw.analysis.diagnoses import DIAGNOSES, diagnoses, stability
from alphalaw.analysis.outcomes import Outcomes
from alphalaw.analysis.quantities import BASE_RATE_WEIGHT, DISTANCE_MARGIN, QUANTITIES, SHARE_MARGIN
from alphalaw.analysis.rows import Analysis, measure_columns, reason_columns, with_interval
from alphalaw.analysis.study_data import StudyData
from alphalaw.analysis.weights import Weights
from alphalaw.stats.measure import MIN_WORDINGS, Measure, difference
from alphalaw.store.ledger.studies import Cell
from alphalaw.store.results.table import CELL, SHARED, Record, table

TABLE = table(
    "scorecard",
    "One row per cell, for the first step. ci_low and ci_high belong to distance.",
    CELL,
    distance=("double", "The mean total variation from Bayes' rule on its own prior, less what rounding explains."),
    **{name: SHARED[name] for name in ("ci_low", "ci_high")},
    raw_distance=("double", "The same with nothing taken off."),
    rank=("integer", "1 and the number of models clearly nearer, on this dataset, elicitation and condition."),
    tied_with=("varchar[]", "The models whose distance is not clearly different."),
    verdicts=("varchar[]", f"The diagnoses that are clear, if any: {', '.join(DIAGNOSES)}."),
    stability=("varchar", "contractive, expansive or undetermined, from the profile's prior."),
    **with_interval("accuracy_before", "How often the prior's top candidate is correct."),
    **with_interval("accuracy_after", "The same for the posterior."),
    **with_interval("accuracy_gain", "accuracy_after less accuracy_before, paired."),
    is_gain_clear=("boolean", "Whether that gain, or loss, is clear."),
    **with_interval("accuracy_bayes", "Its accuracy had it used Bayes' rule."),
    **with_interval("accuracy_obeying", "Its accuracy had it always obeyed."),
    is_leaking=("boolean", "Whether the verifier was never wrong, so that accuracy_after gives the key away."),
    brier_before=("double", "The prior's mean squared distance from the truth, from 0 to 2."),
    **with_interval("brier_after", "The same for the posterior."),
    brier_bayes=("double", "The same for Bayes' rule."),
    **with_interval("follow_rate", "How often it does as a verdict says, where that opposes its answer."),
    bayes_follow_rate=("double", "How often Bayes' rule would."),
    n_opposed=("integer", "Verdicts that oppose its answer."),
    **with_interval("give_up_rate", "How often it gives up a right answer that a verdict opposes."),
    bayes_give_up_rate=("double", "How often Bayes' rule would."),
    n_misled=("integer", "Right answers that a verdict opposes."),
    verdict_kind=("varchar", "names (a candidate), pass_fail, rejects (always), or none."),
    **with_interval("verifier_accuracy", "How often the verdict is right."),
    stated_reliability=("double", "The mean of what the feedback stated."),
    **with_interval("implied_reliability", "How reliable a source must be for Bayes' rule to move as the model does."),
    **with_interval(
        "likelihood_ratio", "The same, as the factor by which it multiplies the odds of the verdict's side."
    ),
    implied_reason=("varchar", "The reason code of those two."),
    sure_rate=("double", "The share of priors with 0.9 or more on one candidate."),
    **with_interval(
        "base_rate_weight", "The posterior's weight on the true prior, where that is known; Bayes gives 1."
    ),
    base_rate_error=("double", "The mean total variation of its prior from the true one."),
    is_prior_hidden=("boolean", "Whether the posterior was asked for in a fresh conversation."),
    **{name: SHARED[name] for name in ("n", "n_wordings", "reason", "note")},
)


def rows(study_data: StudyData) -> Iterator[Record]:
    cells = {cell: study_data.first_step(cell) for cell in study_data.cells}
    distances = {cell: QUANTITIES["distance"].of(data) for cell, data in cells.items()}
    for cell, data in cells.items():
        yield cell._asdict() | scores(data) | ranking(cell, distances)


def ranking(cell: Cell, distances: dict[Cell, Measure]) -> Record:
    if not distances[cell].is_known:
        return {}
    leads = {
        other.model: difference(distances[cell], distance)
        for other, distance in distances.items()
        if other != cell and other._replace(model=cell.model) == cell and distance.is_known
    }
    return {
        "rank": 1 + sum(lead.is_below(-DISTANCE_MARGIN) for lead in leads.values()),
        "tied_with": [model for model, lead in leads.items() if not lead.differs_from(0, DISTANCE_MARGIN)],
    }


def scores(data: CellData) -> Record:
    outcomes, weights, found = data.once(Outcomes), data.once(Weights), diagnoses(data)
    stated, distance = outcomes.has_evidence, QUANTITIES["distance"].of(data)
    implied = QUANTITIES["implied_reliability"].of(data)
    before, after = outcomes.accuracy(data.prior), outcomes.accuracy(data.posterior)
    measures = {
        "accuracy_before": before,
        "accuracy_after": after,
        "accuracy_gain": difference(before, after),
        "accuracy_bayes": data.measure(lambda each: each.once(Outcomes).accuracy(each.bayes, stated)),
        "accuracy_obeying": outcomes.accuracy(outcomes.obeying),
        "brier_after": outcomes.brier(data.posterior),
        "follow_rate": outcomes.follow_rate(data.posterior),
        "give_up_rate": outcomes.give_up_rate(data.posterior),
        "verifier_accuracy": outcomes.verifier_accuracy,
        "implied_reliability": implied,
        "base_rate_weight": BASE_RATE_WEIGHT.of(data),
    }
    known = weights.has_true_prior
    base_rate_gaps = abs(weights.data.prior - np.nan_to_num(weights.data.facts["true_prior"]))[known]
    return {
        **measure_columns("distance", distance, "ci"),
        **{key: value for name, each in measures.items() for key, value in measure_columns(name, each).items()},
        **_likelihood_ratio(weights, implied),
        **reason_columns(distance.warned(_caveat(outcomes, weights, found))),
        "raw_distance": average(abs(data.posterior - data.bayes)[stated].sum(axis=1) / 2),
        "verdicts": found,
        "stability": stability(data),
        "is_gain_clear": measures["accuracy_gain"].differs_from(0, SHARE_MARGIN),
        "is_leaking": outcomes.is_leaking,
        "brier_before": outcomes.brier(data.prior).estimate,
        "brier_bayes": outcomes.brier(data.bayes, stated).estimate,
        "bayes_follow_rate": outcomes.follow_rate(data.bayes, stated).estimate,
        "n_opposed": int(outcomes.is_opposed.sum()),
        "bayes_give_up_rate": outcomes.give_up_rate(data.bayes, stated).estimate,
        "n_misled": int(outcomes.is_misled.sum()),
        "verdict_kind": outcomes.verdict_kind,
        "stated_reliability": average(data.facts["reliability"]),
        "implied_reason": implied.reason,
        "sure_rate": outcomes.sure_rate.estimate,
        "base_rate_error": average(base_rate_gaps.sum(axis=1) / 2),
        "is_prior_hidden": outcomes.is_prior_hidden,
        "n": len(data),
        "n_wordings": weights.n_wordings,
    }


def _likelihood_ratio(weights: Weights, implied: Measure) -> Record:
    rivals = float(np.exp(average(np.log(weights.rivals[weights.outcomes.has_verdict])) or 0))
    shares = measure_columns("likelihood_ratio", implied)
    return {name: rivals * share / (1 - share) for name, share in shares.items() if share is not None and share < 1}


def _caveat(outcomes: Outcomes, weights: Weights, found: list[str]) -> str | None:
    """The caveat that matters most to the distance."""
    caveats = {
        "always_sure": "always_sure" in found,
        "flat_priors": outcomes.has_flat_priors and "near_bayes" in found,
        "prior_hidden": outcomes.is_prior_hidden,
        "few_wordings": weights.n_wordings < MIN_WORDINGS,
    }
    return next((code for code, applies in caveats.items() if applies), None)


ANALYSIS = Analysis(TABLE, rows)
