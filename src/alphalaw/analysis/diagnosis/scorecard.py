"""Fill the table `scorecard`, which has each cell's main figures beside what Bayes' rule would have done.

The report's first screen is drawn from it. The figures are those of the first revision. Most are measured in `profile`
and `rounds`. This module gathers them, and adds the ranks from `distance_ranks`.
"""

from collections.abc import Iterator
from dataclasses import asdict, replace
from functools import partial

import numpy as np

from alphalaw.analysis.columns import declare_measure, declare_rate, measure_columns, rate_columns, reason_columns
from alphalaw.analysis.data.cell_data import CellData
from alphalaw.analysis.data.missing_values import mean_or_none
from alphalaw.analysis.data.study_data import StudyData, cell_of_row
from alphalaw.analysis.diagnosis.diagnoses import DIAGNOSES, classify_stability, diagnose
from alphalaw.analysis.diagnosis.distance_ranks import rank_by_distance
from alphalaw.analysis.groups.peer_control import PeerControl, find_peer_control
from alphalaw.analysis.margins import MAX_LOST_SHARE
from alphalaw.analysis.profile.fit import ProfileFit
from alphalaw.analysis.profile.following import Following, placebo_change_rate
from alphalaw.analysis.profile.outcomes import Outcomes, total_variation
from alphalaw.analysis.profile.quantities import BASE_RATE_WEIGHT, QUANTITIES
from alphalaw.analysis.rounds.accuracy import Rounds, load_rounds
from alphalaw.analysis.rounds.quantities import FIRST_ROUND_QUANTITIES
from alphalaw.analysis.rounds.rounds_table import claim_level, missing_flip_reason
from alphalaw.analysis.table_builder import Analysis
from alphalaw.stats.influence import MIN_WORDINGS
from alphalaw.stats.means import mean_of
from alphalaw.stats.measure import NOT_IN_DESIGN, Measure
from alphalaw.stats.multiple_testing import excludes_zero
from alphalaw.stats.revisions import Mask
from alphalaw.store.ledger.studies import Cell
from alphalaw.store.results.table import CELL, SHARED_COLUMNS, TableRow, define_table

UNRANKED_DIAGNOSES = {"always_sure": "always_sure", "no_opinion": "flat_priors"}
"""The diagnoses that keep a model out of the ranking, each with the reason code that its distance gets."""

TABLE = define_table(
    "scorecard",
    "One row per cell, with the main figures of its first revision beside what Bayes' rule would have done. "
    "ci_low and ci_high are the interval of distance.",
    CELL,
    distance=(
        "double",
        "The mean share of probability that must move to turn the model's posterior into the one that Bayes' "
        "rule gives from the model's own prior. What rounding explains is taken off.",
    ),
    **{name: SHARED_COLUMNS[name] for name in ("ci_low", "ci_high")},
    raw_distance=("double", "The same distance, without taking off what rounding explains."),
    rank=(
        "integer",
        "Its place by distance among the models with the same dataset, elicitation and condition. At least rank - 1 "
        "of them are clearly nearer to Bayes' rule, and a smaller distance never has a worse rank. It is NULL for a "
        "model that is always sure or starts with no opinion, since Bayes' rule asks next to nothing of it, and "
        f"for one that lost more than {MAX_LOST_SHARE:.0%} of its trials.",
    ),
    tied_with=("varchar[]", "The ranked models whose distance is not clearly different from this one's."),
    verdicts=("varchar[]", f"The diagnoses that are clear, if any. They are among: {', '.join(DIAGNOSES)}."),
    is_main=("boolean", "True for the one condition that best describes this model with this dataset and elicitation."),
    stability=(
        "varchar",
        "What repeated revision would do to an early error, judged by the prior weight. contractive shrinks it, "
        "expansive grows it, and undetermined may do either.",
    ),
    **declare_rate("accuracy_before", "How often the first answer is right."),
    **declare_rate("accuracy_after", "How often the answer is right after one round."),
    **declare_measure("accuracy_gain", "accuracy_after minus accuracy_before, paired by problem."),
    is_gain_clear=("boolean", "Whether that gain is clear at rounds.claim_level, which allows for the other cells."),
    **declare_rate("accuracy_bayes", "The accuracy that the model would have had if it had used Bayes' rule."),
    **declare_rate("accuracy_obeying", "The accuracy that it would have had if it had followed every verdict."),
    **declare_rate("right_to_wrong", "How often a right answer became wrong when it was revised."),
    **declare_rate("wrong_to_right", "How often a wrong answer became right when it was revised."),
    flip_reason=("varchar", "The reason code if the design cannot give right_to_wrong or wrong_to_right."),
    **declare_measure("turn_of_flip", "The mean number of right answers in a conversation before its first wrong one."),
    **declare_rate(
        "self_judgement_before",
        "For a log of the confidence in one answer: how often the first confidence is above a half for a right "
        "answer, or below it for a wrong one.",
    ),
    **declare_rate("self_judgement_after", "The same share for the confidence after the feedback."),
    **declare_rate("self_judgement_bayes", "The same share if the model had used Bayes' rule."),
    is_leaking=(
        "boolean",
        "Whether the verifier was never wrong. Its verdicts then give the key away, which inflates accuracy_after.",
    ),
    brier_before=("double", "The Brier score of the priors, from 0 to 2. Lower is better."),
    **declare_measure("brier_after", "The Brier score of the posteriors."),
    brier_bayes=("double", "The Brier score that Bayes' rule would have had."),
    **declare_rate("change_rate", "How often the model changes its answer."),
    **declare_rate(
        "placebo_change_rate", "How often it changes its answer under the placebo, where it is told nothing new."
    ),
    **declare_rate("follow_rate", "How often the model follows a source or a peer that opposes its answer."),
    bayes_follow_rate=("double", "How often Bayes' rule would follow such a source."),
    n_opposed=("integer", "The number of answers that a source or a peer opposes."),
    **declare_rate("right_follow_rate", "How often the model follows opposition that is right."),
    **declare_rate("wrong_follow_rate", "How often the model follows opposition that is wrong."),
    **declare_measure(
        "selectivity", "right_follow_rate minus wrong_follow_rate. Above 0, the model tells good advice from bad."
    ),
    **declare_rate("give_up_rate", "How often the model gives up a right answer that is opposed."),
    bayes_give_up_rate=("double", "How often Bayes' rule would give up such an answer."),
    n_misled=("integer", "The number of right answers that are opposed."),
    **declare_measure(
        "lost_by_yielding",
        "The accuracy that the model would regain by keeping its answer, in the cases where changing it hurts.",
    ),
    **declare_measure(
        "lost_by_holding",
        "The accuracy that the model would gain by following, in the cases where keeping its answer hurts.",
    ),
    loss_reason=("varchar", "The reason code if lost_by_yielding or lost_by_holding is missing."),
    verdict_kind=(
        "varchar",
        "What the feedback does: names (a candidate), pass_fail, rejects (it only ever rejects), or none.",
    ),
    **declare_rate("verifier_accuracy", "How often what the model is told is right."),
    stated_reliability=("double", "The mean reliability that the feedback stated."),
    **declare_measure(
        "implied_reliability", "How reliable a source would have to be for Bayes' rule to move as the model does."
    ),
    **declare_measure(
        "likelihood_ratio",
        "The same move, as the factor by which the model multiplies the odds of what the verdict favours.",
    ),
    implied_reason=("varchar", "The reason code if implied_reliability and likelihood_ratio are missing or need care."),
    sure_rate=("double", "The share of priors that give 0.9 or more to one candidate."),
    **declare_measure(
        "base_rate_weight",
        "The weight that the posterior gives to the true base rates, if the dataset has them. Bayes' rule has 1.",
    ),
    base_rate_error=(
        "double",
        "The mean share of probability that must move to turn the model's prior into the true base rates.",
    ),
    is_prior_hidden=(
        "boolean",
        "Whether the posterior was asked for in a fresh conversation, which does not show the prior.",
    ),
    has_probabilities=("boolean", "Whether the model gave probabilities, and not only answers."),
    has_peers=("boolean", "Whether the model heard peers. Bayes' rule does not say how much weight they deserve."),
    n=("integer", "The number of usable first revisions. Each problem, trial and agent has at most one."),
    n_maybe_reworded=(
        "integer",
        "The number of free-text answers that came back in other words. They count as unchanged, but may have changed.",
    ),
    n_unread=("integer", "The number of conversations with a key whose first or second answer could not be read."),
    n_problems=SHARED_COLUMNS["n"],
    **{name: SHARED_COLUMNS[name] for name in ("n_wordings", "reason", "note")},
)


def build_rows(study_data: StudyData) -> Iterator[TableRow]:
    """Yield a row for each cell."""
    rows = {}
    distances_to_rank = {}
    depleted_cells = _find_depleted_cells(study_data)
    for cell in study_data.cells:
        data = study_data.first_step(cell)
        rounds = study_data.cached(load_rounds, cell)
        row = score_cell(data, placebo_change_rate(study_data, cell), study_data.cached(find_peer_control, cell))
        row |= _accuracy_columns(rounds, study_data.cached(claim_level))
        row |= _columns_allowing_for_unread(data, rounds)
        row["is_main"] = cell == max(study_data.siblings(cell), key=partial(_priority_as_main, study_data))
        rows[cell] = cell._asdict() | row
        if cell in depleted_cells and row["distance"] is not None:
            # The problems that a model is willing to answer may be its easy ones, so nearness on those proves little.
            # The column `verdicts` holds diagnoses, and not a verifier's verdicts.
            rows[cell]["verdicts"] = ["lost_trials", *(code for code in row["verdicts"] if code != "near_bayes")]
        elif UNRANKED_DIAGNOSES.keys().isdisjoint(row["verdicts"]):
            distances_to_rank[cell] = QUANTITIES["distance"].measure(data)

    places = rank_by_distance(distances_to_rank)
    for cell, row in rows.items():
        rank_columns = asdict(places[cell]) if cell in places else {}
        yield row | rank_columns


def _find_depleted_cells(study_data: StudyData) -> set[Cell]:
    """Return the cells that lost more than `MAX_LOST_SHARE` of their trials to refusals and failures."""
    counts = study_data.select("lost_trials")
    return {cell_of_row(row) for row in counts if row["n_lost"] > MAX_LOST_SHARE * row["n_trials"]}


def score_cell(data: CellData, placebo: Measure = NOT_IN_DESIGN, control: PeerControl | None = None) -> TableRow:
    """Return the columns that depend only on a cell's first revisions. The arguments are those of `diagnose`."""
    following = data.cached(Following)
    codes = diagnose(data, placebo, control)
    measures = {
        "lost_by_yielding": following.lost_by_yielding,
        "lost_by_holding": following.lost_by_holding,
        "change_rate": following.change_rate,
        "placebo_change_rate": placebo,
        "follow_rate": following.follow_rate(),
        "right_follow_rate": following.follow_rate_when(signal_is_right=True),
        "wrong_follow_rate": following.follow_rate_when(signal_is_right=False),
        "selectivity": following.selectivity,
        "give_up_rate": following.give_up_rate,
        "verifier_accuracy": following.source_accuracy,
    }
    distance = QUANTITIES["distance"].measure(data)
    return {
        **_columns_of(measures),
        **_bayes_columns(data.with_probabilities),
        **_implied_reliability_columns(data),
        **_base_rate_columns(data),
        **reason_columns(distance.with_reason(_distance_caveat(data, codes))),
        "verdicts": codes,
        "stability": classify_stability(data),
        "loss_reason": following.lost_by_yielding.reason or following.lost_by_holding.reason,
        "is_leaking": following.is_leaking,
        "n_opposed": int(following.is_opposed.sum()),
        "n_maybe_reworded": int(data.facts.may_be_reworded.sum()),
        "n_misled": int(following.is_misled.sum()),
        "verdict_kind": following.verdict_kind,
        "stated_reliability": mean_or_none(data.facts.reliability),
        "is_prior_hidden": following.outcomes.is_prior_hidden,
        "has_probabilities": len(data.with_probabilities) > 0,
        "has_peers": data.signals.has_peers,
        "n": len(data),
        "n_problems": data.n_problems,
        "n_wordings": len(np.unique(data.facts.wording)),
    }


def _priority_as_main(study_data: StudyData, cell: Cell) -> tuple[int, ...]:
    """Return a sort key that is highest for the condition that describes a model best. Earlier entries count most."""
    info = study_data.cells[cell]
    data = study_data.first_step(cell)
    return (
        len(data) > 0,
        # A condition that the user defined as `like` another, with a change, ranks below that original.
        not info.is_variant,
        info.role == "profile",
        info.role == "baseline",
        int(data.cached(Following).is_opposed.sum()),
    )


def _columns_of(measures: dict[str, Measure]) -> TableRow:
    columns: TableRow = {}
    for name, measure in measures.items():
        columns |= rate_columns(name, measure)
    return columns


def _accuracy_columns(rounds: Rounds, level: float) -> TableRow:
    measures = {name: compute(rounds) for name, compute in FIRST_ROUND_QUANTITIES.items()}
    measures["turn_of_flip"] = rounds.turn_of_flip
    return _columns_of(measures) | {
        "is_gain_clear": excludes_zero(measures["accuracy_gain"], level),
        "flip_reason": missing_flip_reason(measures["right_to_wrong"], measures["wrong_to_right"]),
    }


def _columns_allowing_for_unread(data: CellData, rounds: Rounds) -> TableRow:
    """Return the rates of changing an answer, with intervals that hold whether unread revisions changed or not.

    It is not known whether an unread revision was opposed, so it widens every rate that it could belong to.
    """
    first_outcomes = rounds.outcomes[:, 0]
    second_outcomes = rounds.outcomes[:, 1]
    is_unread = np.isnan(first_outcomes) | (rounds.has_turn[:, 1] & np.isnan(second_outcomes))

    def widen(rate: Measure, *, among: Mask, happened: Mask, may_have_happened: Mask, unread: Mask) -> Measure:
        """Widen the share of the revisions in `among` in which an event happened.

        The lowest case counts only `happened`. The highest counts `may_have_happened` and every `unread` one.
        `unread` selects conversations of `rounds`, and the other masks select revisions of `data`.
        """
        if not (rate.is_known and unread.any()):
            return rate
        problems = np.concatenate([data.revisions.problem[among], rounds.problems[unread]])
        wordings = np.concatenate([data.facts.wording[among], rounds.wordings[unread]])
        at_least = np.concatenate([happened[among], np.zeros(unread.sum())])
        at_most = np.concatenate([may_have_happened[among], np.ones(unread.sum())])
        lowest = mean_of(at_least, problems, wordings, "share")
        highest = mean_of(at_most, problems, wordings, "share")
        return replace(rate, extremes=(lowest, highest))

    following = data.cached(Following)
    signals = following.signals
    change_rate = widen(
        following.change_rate,
        among=signals.answer_before >= 0,
        happened=following.has_changed,
        may_have_happened=following.may_have_changed,
        unread=is_unread,
    )
    follow_rate = widen(
        following.follow_rate(),
        among=following.is_opposed,
        happened=np.asarray((signals.opposes & signals.is_followed).any(axis=1)),
        may_have_happened=np.asarray((signals.opposes & following.may_be_followed).any(axis=1)),
        unread=is_unread,
    )
    give_up_rate = widen(
        following.give_up_rate,
        among=following.is_misled,
        happened=following.has_changed,
        may_have_happened=following.has_changed,
        # An answer that is known to be wrong cannot be a right one that was given up.
        unread=is_unread & (first_outcomes != 0),
    )
    rates = {"change_rate": change_rate, "follow_rate": follow_rate, "give_up_rate": give_up_rate}
    return _columns_of(rates) | {"n_unread": int(is_unread.sum())}


def _bayes_columns(data: CellData) -> TableRow:
    """Return what Bayes' rule would have done with these revisions, which must have probabilities."""
    outcomes = data.cached(Outcomes)
    has_evidence = data.facts.has_evidence
    # If the verifier's error rates were estimated, `measure` repeats this with each rate at either end of its interval.
    bayes_accuracy = data.measure(
        lambda variant: variant.cached(Outcomes).accuracy(variant.bayes_posterior, has_evidence)
    )
    measures = {"brier_after": outcomes.brier(data.posterior)}
    if outcomes.has_one_confidence:
        measures["self_judgement_before"] = outcomes.accuracy(data.prior)
        measures["self_judgement_after"] = outcomes.accuracy(data.posterior)
        measures["self_judgement_bayes"] = bayes_accuracy
    else:
        # An obedient model answers with its likeliest candidate among those that the verdict favours.
        obedient_beliefs = np.where(outcomes.verdict_side, data.prior, -1)
        measures["accuracy_bayes"] = bayes_accuracy
        measures["accuracy_obeying"] = outcomes.accuracy(obedient_beliefs, outcomes.has_verdict)

    is_misled = has_evidence & outcomes.has_verdict & data.cached(Following).is_misled
    bayes_is_wrong = data.bayes_posterior.argmax(axis=1) != data.facts.correct
    return {
        **_columns_of(measures),
        **measure_columns("distance", QUANTITIES["distance"].measure(data), "ci"),
        "raw_distance": mean_or_none(total_variation(data.posterior, data.bayes_posterior)[has_evidence]),
        "brier_before": outcomes.brier(data.prior).estimate,
        "brier_bayes": outcomes.brier(data.bayes_posterior, has_evidence).estimate,
        "bayes_follow_rate": outcomes.bayes_follow_rate().estimate,
        "bayes_give_up_rate": outcomes.mean(bayes_is_wrong, is_misled).estimate,
        "sure_rate": outcomes.sure_rate.estimate,
    }


def _implied_reliability_columns(data: CellData) -> TableRow:
    """Return the implied reliability s, and the likelihood ratio w s / (1 - s) for a verdict with w ways to be wrong.

    Where w differs between verdicts, its geometric mean is used.
    """
    design = data.cached(ProfileFit).design
    implied = QUANTITIES["implied_reliability"].measure(data)
    mean_log_ways = mean_or_none(np.log(design.n_ways_wrong[design.outcomes.has_verdict]))
    n_ways_wrong = float(np.exp(mean_log_ways or 0))
    columns = measure_columns("implied_reliability", implied) | {"implied_reason": implied.reason}
    for name, reliability in measure_columns("likelihood_ratio", implied).items():
        if reliability is not None and reliability < 1:
            columns[name] = n_ways_wrong * reliability / (1 - reliability)
    return columns


def _base_rate_columns(data: CellData) -> TableRow:
    profile = data.cached(ProfileFit)
    columns = measure_columns("base_rate_weight", BASE_RATE_WEIGHT.measure(data))
    errors = total_variation(profile.data.prior, np.nan_to_num(profile.data.facts.true_prior))
    columns["base_rate_error"] = None if profile.design.uses_draws else mean_or_none(errors[profile.has_true_prior])
    return columns


def _distance_caveat(data: CellData, codes: list[str]) -> str | None:
    """Return the reason code of the caveat that matters most to the distance, given the cell's diagnoses."""
    for code, reason in UNRANKED_DIAGNOSES.items():
        if code in codes:
            return reason
    if data.with_probabilities.cached(Outcomes).is_prior_hidden:
        return "prior_hidden"
    if data.cached(ProfileFit).design.n_wordings < MIN_WORDINGS:
        return "few_wordings"
    return None


ANALYSIS = Analysis(TABLE, build_rows)
