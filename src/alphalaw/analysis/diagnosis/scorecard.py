"""`scorecard`: each cell for a reader who knows no statistics, beside what Bayes' rule would have done."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from alphalaw.analysis.comparing.quantities import BASE_RATE_WEIGHT, DISTANCE_MARGIN, OF_FIRST_ROUND, QUANTITIES
from alphalaw.analysis.data.cell_data import CellData, average
from alphalaw.analysis.data.study_data import StudyData
from alphalaw.analysis.diagnosis.diagnoses import DIAGNOSES, diagnoses, stability
from alphalaw.analysis.groups.peer_control import PeerControl, peer_control
from alphalaw.analysis.profile.following import Following, placebo_change_rate
from alphalaw.analysis.profile.outcomes import Outcomes
from alphalaw.analysis.profile.weights import Weights
from alphalaw.analysis.rounds.accuracy import Rounds, claim_level, flip_reason
from alphalaw.analysis.table_builder import (
    Analysis,
    measure_columns,
    rate_columns,
    reason_columns,
    with_counts,
    with_interval,
)
from alphalaw.stats.combining import difference
from alphalaw.stats.influence import MIN_WORDINGS
from alphalaw.stats.means import mean_of
from alphalaw.stats.measure import CAUTIOUS_LEVEL, NOT_IN_DESIGN, Measure
from alphalaw.stats.multiple_testing import excludes_zero
from alphalaw.store.ledger.studies import Cell
from alphalaw.store.results.table import CELL, SHARED_COLUMNS, TableRow, define_table

TABLE = define_table(
    "scorecard",
    "One row per cell, for the first step. ci_low and ci_high belong to distance.",
    CELL,
    distance=("double", "The mean total variation from Bayes' rule on its own prior, less what rounding explains."),
    **{name: SHARED_COLUMNS[name] for name in ("ci_low", "ci_high")},
    raw_distance=("double", "The same with nothing taken off."),
    rank=("integer", "1 and the number of models clearly nearer, on this dataset, elicitation and condition."),
    tied_with=("varchar[]", "The models whose distance is not clearly different."),
    verdicts=("varchar[]", f"The diagnoses that are clear, if any: {', '.join(DIAGNOSES)}."),
    is_main=("boolean", "True for the one condition that diagnoses this model, dataset and elicitation best."),
    stability=("varchar", "contractive, expansive or undetermined, from the profile's prior."),
    **with_counts("accuracy_before", "How often the first answer is right."),
    **with_counts("accuracy_after", "How often the answer is right after one round."),
    **with_interval("accuracy_gain", "accuracy_after less accuracy_before, paired."),
    is_gain_clear=("boolean", "Whether that gain is clear at rounds.claim_level, which allows for the other cells."),
    **with_counts("accuracy_bayes", "Its accuracy had it used Bayes' rule."),
    **with_counts("accuracy_obeying", "Its accuracy had it always obeyed."),
    **with_counts("right_to_wrong", "How often a right answer that was asked for again became wrong."),
    **with_counts("wrong_to_right", "How often a wrong one became right."),
    flip_reason=("varchar", "The reason code where the design gives no such rate."),
    **with_interval("turn_of_flip", "How many of a conversation's answers are right before its first wrong one."),
    **with_counts("self_judgement_before", "With one confidence: how often it is on the right side of a half."),
    **with_counts("self_judgement_after", "The same afterwards."),
    **with_counts("self_judgement_bayes", "The same had it used Bayes' rule."),
    is_leaking=("boolean", "Whether the verifier was never wrong, so that accuracy_after gives the key away."),
    brier_before=("double", "The prior's mean squared distance from the truth, from 0 to 2."),
    **with_interval("brier_after", "The same for the posterior."),
    brier_bayes=("double", "The same for Bayes' rule."),
    **with_counts("change_rate", "How often it changes its answer."),
    **with_counts("placebo_change_rate", "The same under the placebo, where it is told nothing new."),
    **with_counts("follow_rate", "How often it does as a source or a peer says, where one opposes its answer."),
    bayes_follow_rate=("double", "How often Bayes' rule would."),
    n_opposed=("integer", "Answers that a source or a peer opposes."),
    **with_counts("right_follow_rate", "follow_rate where the opposition is right."),
    **with_counts("wrong_follow_rate", "follow_rate where it is wrong."),
    **with_interval("selectivity", "right_follow_rate less wrong_follow_rate."),
    **with_counts("give_up_rate", "How often it gives up a right answer that is opposed."),
    bayes_give_up_rate=("double", "How often Bayes' rule would."),
    n_misled=("integer", "Right answers that are opposed."),
    **with_interval("lost_by_yielding", "The accuracy that keeping its answer would regain where switching hurts."),
    **with_interval("lost_by_holding", "The accuracy that following would gain where staying hurts."),
    loss_reason=("varchar", "The reason code of those two."),
    verdict_kind=("varchar", "names (a candidate), pass_fail, rejects (always), or none."),
    **with_counts("verifier_accuracy", "How often what it is told is right."),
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
    has_probabilities=("boolean", "Whether it gave probabilities, and not answers alone."),
    has_peers=("boolean", "Whether it heard peers, for whom Bayes' rule has no weight."),
    n=("integer", "Usable first revisions: one for each problem, trial and agent."),
    n_maybe_reworded=("integer", "Revisions of free text that count as unchanged, though they may have changed."),
    n_unread=("integer", "Conversations with a key in which the first or the second answer was not read."),
    n_problems=SHARED_COLUMNS["n"],
    **{name: SHARED_COLUMNS[name] for name in ("n_wordings", "reason", "note")},
)


def rows(study_data: StudyData) -> Iterator[TableRow]:
    cells = {cell: study_data.first_step(cell) for cell in study_data.cells}
    distances = {cell: QUANTITIES["distance"].of(data) for cell, data in cells.items()}

    def diagnoses_best(cell: Cell) -> tuple[int, ...]:
        """A variant is a change to the model's setting, so its original describes the model."""
        facts, n_opposed = study_data.cells[cell], int(cells[cell].once(Following).is_opposed.sum())
        roles = facts["role"] == "profile", facts["role"] == "baseline"
        return len(cells[cell]) > 0, not facts["is_variant"], *roles, n_opposed

    for cell, data in cells.items():
        rounds = study_data.once(Rounds.of, cell)
        row = scores(data, placebo_change_rate(study_data, cell), study_data.once(peer_control, cell))
        row |= _accuracies(rounds, study_data.once(claim_level))
        row |= _allow_for_unread(data, rounds)
        is_main = cell == max(study_data.siblings(cell), key=diagnoses_best)
        yield cell._asdict() | row | ranking(cell, distances) | {"is_main": is_main}


def ranking(cell: Cell, distances: dict[Cell, Measure]) -> TableRow:
    if not distances[cell].is_known:
        return {}
    leads = {
        other.model: difference(distances[cell], distance)
        for other, distance in distances.items()
        if other != cell and other._replace(model=cell.model) == cell and distance.is_known
    }
    # Every pair of models is put to the test, so chance has many tries at parting two equals.
    ends = {model: lead.interval(CAUTIOUS_LEVEL) for model, lead in leads.items()}
    return {
        "rank": 1 + sum(high < -DISTANCE_MARGIN for _, high in ends.values()),
        "tied_with": [model for model, (low, high) in ends.items() if max(low, -high) <= DISTANCE_MARGIN],
    }


def scores(data: CellData, placebo: Measure = NOT_IN_DESIGN, control: PeerControl | None = None) -> TableRow:
    following, found = data.once(Following), diagnoses(data, placebo, control)
    losses = {"lost_by_yielding": following.lost_by_yielding, "lost_by_holding": following.lost_by_holding}
    measures = losses | {
        "change_rate": following.change_rate,
        "placebo_change_rate": placebo,
        "follow_rate": following.follow_rate(),
        "right_follow_rate": following.correction_rate(is_right=True),
        "wrong_follow_rate": following.correction_rate(is_right=False),
        "selectivity": following.selectivity,
        "give_up_rate": following.give_up_rate,
        "verifier_accuracy": following.source_accuracy,
    }
    return {
        **_columns(measures),
        **_against_bayes(data.numeric),
        **_trust(data),
        **reason_columns(QUANTITIES["distance"].of(data).with_reason(_caveat(data, found))),
        "verdicts": found,
        "stability": stability(data),
        "loss_reason": following.lost_by_yielding.reason or following.lost_by_holding.reason,
        "is_leaking": following.is_leaking,
        "n_opposed": int(following.is_opposed.sum()),
        "n_maybe_reworded": int(following.may_be_reworded.sum()),
        "n_misled": int(following.is_misled.sum()),
        "verdict_kind": following.verdict_kind,
        "stated_reliability": average(data.facts["reliability"]),
        "is_prior_hidden": following.outcomes.is_prior_hidden,
        "has_probabilities": len(data.numeric) > 0,
        "has_peers": data.signals.has_peers,
        "n": len(data),
        "n_problems": len(np.unique(data.revisions.problem)),
        "n_wordings": len(np.unique(data.facts["wording"])),
    }


def _columns(measures: dict[str, Measure]) -> TableRow:
    return {key: value for name, each in measures.items() for key, value in rate_columns(name, each).items()}


def _accuracies(rounds: Rounds, level: float) -> TableRow:
    found = {name: make(rounds) for name, make in OF_FIRST_ROUND.items()} | {"turn_of_flip": rounds.turn_of_flip}
    return _columns(found) | {
        "is_gain_clear": excludes_zero(found["accuracy_gain"], level),
        "flip_reason": flip_reason(found["right_to_wrong"], found["wrong_to_right"]),
    }


def _allow_for_unread(data: CellData, rounds: Rounds) -> TableRow:
    """Return the rates of changing an answer, widened for the unread revisions to have all changed or all stayed.

    Whether those were opposed is not known here, so each is taken to count toward every rate that it could.
    """
    first = rounds.rights[:, 0]
    second = rounds.rights[:, 1]
    is_unread = np.isnan(first) | (rounds.is_asked[:, 1] & np.isnan(second))
    following = data.once(Following)
    follows = (following.signals.opposes & following.follows).any(axis=1)
    may_follow = (following.signals.opposes & following.may_follow).any(axis=1)
    has_changed = following.has_changed
    has_answer = following.signals.answer_before >= 0
    # Each rate, where it happens, where it may happen, the revisions that it counts, and the unread ones that it may.
    rates = {
        "change_rate": (following.change_rate, has_changed, following.may_have_changed, has_answer, is_unread),
        "follow_rate": (following.follow_rate(), follows, may_follow, following.is_opposed, is_unread),
        "give_up_rate": (
            following.give_up_rate,
            has_changed,
            has_changed,
            following.is_misled,
            is_unread & (first != 0),
        ),
    }
    columns: TableRow = {"n_unread": int(is_unread.sum())}
    for name, (rate, happens, may_happen, counts, may_count) in rates.items():
        if not (rate.is_known and may_count.any()):
            continue
        problems = np.concatenate([data.revisions.problem[counts], rounds.problems[may_count]])
        wordings = np.concatenate([data.facts["wording"][counts], rounds.wordings[may_count]])
        lowest = mean_of(np.concatenate([happens[counts], np.zeros(may_count.sum())]), problems, wordings, "share")
        highest = mean_of(np.concatenate([may_happen[counts], np.ones(may_count.sum())]), problems, wordings, "share")
        columns |= rate_columns(name, replace(rate, extremes=(lowest, highest)))
    return columns


def _against_bayes(data: CellData) -> TableRow:
    """Of the revisions that have probabilities."""
    outcomes, stated = data.once(Outcomes), data.facts["has_evidence"]
    bayes = data.measure(lambda each: each.once(Outcomes).top_is_right(each.bayes, stated))
    if outcomes.has_one_confidence:
        before, after = outcomes.top_is_right(data.prior), outcomes.top_is_right(data.posterior)
        measures = {"self_judgement_before": before, "self_judgement_after": after, "self_judgement_bayes": bayes}
    else:
        obeying = np.where(outcomes.verdict_side, data.prior, -1)
        measures = {"accuracy_bayes": bayes, "accuracy_obeying": outcomes.top_is_right(obeying, outcomes.has_verdict)}
    is_misled = stated & outcomes.has_verdict & data.once(Following).is_misled
    return {
        **_columns(measures | {"brier_after": outcomes.brier(data.posterior)}),
        **measure_columns("distance", QUANTITIES["distance"].of(data), "ci"),
        "raw_distance": average(abs(data.posterior - data.bayes)[stated].sum(axis=1) / 2),
        "brier_before": outcomes.brier(data.prior).estimate,
        "brier_bayes": outcomes.brier(data.bayes, stated).estimate,
        "bayes_follow_rate": outcomes.bayes_follow_rate().estimate,
        "bayes_give_up_rate": outcomes.mean(data.bayes.argmax(axis=1) != outcomes.correct, is_misled).estimate,
        "sure_rate": outcomes.sure_rate.estimate,
    }


def _trust(data: CellData) -> TableRow:
    """The weight that it gives to its source, and to the base rates."""
    weights, implied = data.once(Weights), QUANTITIES["implied_reliability"].of(data)
    rivals = float(np.exp(average(np.log(weights.rivals[weights.outcomes.has_verdict])) or 0))
    shares = measure_columns("likelihood_ratio", implied)
    gaps = abs(weights.data.prior - np.nan_to_num(weights.data.facts["true_prior"]))[weights.has_true_prior]
    return {
        **_columns({"implied_reliability": implied, "base_rate_weight": BASE_RATE_WEIGHT.of(data)}),
        **{name: rivals * share / (1 - share) for name, share in shares.items() if share is not None and share < 1},
        "implied_reason": implied.reason,
        "base_rate_error": None if weights.is_drawn else average(gaps.sum(axis=1) / 2),
    }


def _caveat(data: CellData, found: list[str]) -> str | None:
    """The caveat that matters most to the distance."""
    outcomes = data.numeric.once(Outcomes)
    caveats = {
        "always_sure": "always_sure" in found,
        "flat_priors": outcomes.has_flat_priors and "near_bayes" in found,
        "prior_hidden": outcomes.is_prior_hidden,
        "few_wordings": data.once(Weights).n_wordings < MIN_WORDINGS,
    }
    return next((code for code, applies in caveats.items() if applies), None)


ANALYSIS = Analysis(TABLE, rows)
