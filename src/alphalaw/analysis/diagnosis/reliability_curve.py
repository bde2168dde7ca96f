"""Fill the table `reliability_curve`: how far does a model move at each stated reliability, beside Bayes' rule?

The profile assumes that the move is a straight line in the log-evidence. This table fits a separate move for each
reliability, so it shows the curve's real shape.
"""

from collections.abc import Iterator

import numpy as np

from alphalaw.analysis.columns import declare_measure, declare_rate, measure_columns, rate_columns
from alphalaw.analysis.data.cell_data import CellData
from alphalaw.analysis.data.missing_values import drop_nan, mean_or_none
from alphalaw.analysis.data.study_data import StudyData
from alphalaw.analysis.diagnosis.diagnoses import diagnose
from alphalaw.analysis.margins import RELIABILITY_MARGIN, WEIGHT_MARGIN
from alphalaw.analysis.profile.fit import ProfileFit
from alphalaw.analysis.profile.following import MAX_LEVELS, Following, placebo_change_rate
from alphalaw.analysis.profile.implied_reliability import MovePart, bayes_moves, reliability_from_moves
from alphalaw.analysis.profile.outcomes import Outcomes
from alphalaw.analysis.profile.quantities import QUANTITIES
from alphalaw.analysis.table_builder import Analysis
from alphalaw.stats.censoring import usable_candidates
from alphalaw.stats.combining import difference
from alphalaw.stats.law import Floats
from alphalaw.stats.measure import Measure
from alphalaw.store.results.table import CELL, TableRow, define_table

MIN_BOUNDED_PER_LEVEL = 5
"""A reliability gets a fitted move only if this many posteriors leave some probability on both sides of the verdict."""
MIN_BAYES_RISE = 0.1
"""A curve counts as flat only if a Bayesian's belief in the verdict rises by more than this over the reliabilities."""
FLAT_SHARE_OF_RISE = 0.2
"""A curve is flat if it clearly rises by less than this share of the rise under Bayes' rule."""
TABLE = define_table(
    "reliability_curve",
    "One row per stated reliability, with how far the model moves in its first revision. A cell has rows if "
    f"it states from 2 to {MAX_LEVELS} reliabilities. A baseline is pooled with the conditions that vary "
    "only its reliability.",
    f"{CELL} n",
    reliability=("double", "The reliability that the feedback stated."),
    belief_before=("double", "The mean probability that the prior gives to the candidates that the verdict favours."),
    **declare_measure("belief_after", "The mean probability that the posterior gives to those candidates."),
    belief_bayes=("double", "The mean probability that Bayes' rule would give to them."),
    **declare_measure(
        "move",
        "The fitted log-odds by which the model moves toward the verdict. It is NULL if the posteriors are too "
        "extreme to fit.",
    ),
    bayes_move=("double", "The log-odds by which Bayes' rule would move."),
    **declare_measure("implied_reliability", "The reliability at which Bayes' rule would move as the model does."),
    direction=(
        "varchar",
        "Where the interval of implied_reliability lies: above or below if it is beyond reliability ± "
        f"{RELIABILITY_MARGIN}, near if it is within that, and otherwise unclear.",
    ),
    **declare_rate("follow_rate", "How often the model follows a verdict that opposes its answer."),
    **declare_rate("placebo_change_rate", "How often the model changes its answer when it is told nothing new."),
    bayes_follow_rate=("double", "How often Bayes' rule would follow such a verdict."),
    response=(
        "varchar",
        "What is clear over all the reliabilities. ignores: the model hardly heeds them. more or less: it "
        "responds to them more or less than Bayes' rule. defers: it moves toward any verdict. Otherwise "
        "near_bayes or unclear, or NULL if nothing could be fitted.",
    ),
)


def build_rows(study_data: StudyData) -> Iterator[TableRow]:
    """Yield a row for each cell and reliability. A baseline is pooled with conditions that vary only reliability."""
    for cell, info in study_data.cells.items():
        data = study_data.first_step(cell)
        other_levels = study_data.siblings(cell, varies=["reliability"], exclusion=None)
        if info.role == "baseline" and other_levels and not data.missing_reason:
            conditions = [member.condition for member in (cell, *other_levels)]
            data = study_data.pool_conditions(cell, conditions).at_step(1)
        placebo_columns = rate_columns("placebo_change_rate", placebo_change_rate(study_data, cell))
        for row in curve_rows(data):
            yield cell._asdict() | row | placebo_columns


def curve_rows(data: CellData) -> Iterator[TableRow]:
    """Yield a row for each reliability that these revisions state, if there are from 2 to `MAX_LEVELS` of them."""
    reliabilities = _verdict_reliabilities(data)
    levels = np.unique(drop_nan(reliabilities)).tolist()
    if not 2 <= len(levels) <= MAX_LEVELS:
        return
    belief_columns = _belief_columns_by_level(data.with_known_evidence)
    for level in levels:
        is_at_level = reliabilities == level
        yield {
            "reliability": level,
            "n": len(np.unique(data.revisions.problem[is_at_level])),
            **belief_columns.get(level, {}),
            **rate_columns("follow_rate", data.cached(Following).follow_rate(is_at_level[:, None])),
        }


def _verdict_reliabilities(data: CellData) -> Floats:
    """Return (n,) the stated reliability of each revision's verdict, or NaN."""
    return np.where(data.cached(Outcomes).has_verdict, data.facts.reliability, np.nan)


def _belief_in_verdict(data: CellData, beliefs: Floats) -> Floats:
    """Return (n,) the probability that (n, K) beliefs give to the candidates that the verdict favours."""
    return np.asarray(np.where(data.cached(Outcomes).verdict_side, beliefs, 0).sum(axis=1))


def _belief_columns_by_level(data: CellData) -> dict[float, TableRow]:
    """Return the columns that need probabilities, for each reliability."""
    reliabilities = _verdict_reliabilities(data)
    levels = np.unique(drop_nan(reliabilities)).tolist()
    if not levels:
        return {}
    outcomes = data.cached(Outcomes)
    design = data.cached(ProfileFit).design
    moves = _fit_moves(data, levels)
    moves_of_bayes = bayes_moves(design)
    response = _classify_response(data, lowest_level=levels[0], highest_level=levels[-1])
    before = _belief_in_verdict(data, data.prior)
    after = _belief_in_verdict(data, data.posterior)
    after_bayes = _belief_in_verdict(data, data.bayes_posterior)

    columns_by_level = {}
    for level in levels:
        is_at_level = reliabilities == level
        move = moves.get(level, Measure())
        # Every verdict at this reliability has the same fitted move.
        whole_move = MovePart(move, np.ones(is_at_level.sum()))
        implied = reliability_from_moves([whole_move], design.n_ways_wrong[is_at_level])
        belief_after = measure_columns("belief_after", outcomes.mean(after, is_at_level, "distance"))
        columns_by_level[level] = {
            # The scale `distance` keeps the interval above 0, but not below 1.
            **{name: None if value is None else min(value, 1.0) for name, value in belief_after.items()},
            **measure_columns("move", move),
            **measure_columns("implied_reliability", implied),
            "direction": implied.compare_with(level, RELIABILITY_MARGIN) if implied.is_known else None,
            "response": response,
            "belief_before": mean_or_none(before[is_at_level]),
            "belief_bayes": mean_or_none(after_bayes[is_at_level]),
            "bayes_move": mean_or_none(moves_of_bayes[is_at_level]),
            "bayes_follow_rate": outcomes.bayes_follow_rate(is_at_level).estimate,
        }
    return columns_by_level


def _classify_response(data: CellData, lowest_level: float, highest_level: float) -> str | None:
    """Return the column `response`, which sums up the whole curve in a word, or None if nothing could be fitted."""
    evidence = QUANTITIES["evidence"].measure(data)
    has_estimate = evidence.estimate is not None
    codes = diagnose(data)
    if "ignores_reliability" in codes or (not has_estimate and _is_flat(data, lowest_level, highest_level)):
        return "ignores"
    if evidence.is_above(1 + WEIGHT_MARGIN):
        return "more"
    if evidence.is_below(1 - WEIGHT_MARGIN):
        return "less"
    if "deferential" in codes:
        return "defers"
    if not has_estimate:
        return None
    return "near_bayes" if "near_bayes" in codes else "unclear"


def _is_flat(data: CellData, lowest_level: float, highest_level: float) -> bool:
    """Return whether belief in the verdict hardly rises from the lowest reliability to the highest.

    This needs no fit, so it also works for a model whose numbers are too extreme for one.
    """
    outcomes = data.cached(Outcomes)
    reliabilities = _verdict_reliabilities(data)
    is_lowest = reliabilities == lowest_level
    is_highest = reliabilities == highest_level
    belief = _belief_in_verdict(data, data.posterior)
    # This is the mean at the highest reliability minus that at the lowest. The scale "any" sets no limits on either.
    rise = difference(outcomes.mean(belief, is_lowest, "any"), outcomes.mean(belief, is_highest, "any"))
    bayes_belief = _belief_in_verdict(data, data.bayes_posterior)
    bayes_rise = float(bayes_belief[is_highest].mean() - bayes_belief[is_lowest].mean())
    return bayes_rise > MIN_BAYES_RISE and rise.is_below(FLAT_SHARE_OF_RISE * bayes_rise)


def _fit_moves(data: CellData, levels: list[float]) -> dict[float, Measure]:
    """Return the log-odds toward the verdict at each reliability, from one fit that also has prior and commitment."""
    is_favoured = data.cached(Outcomes).verdict_side
    reliabilities = data.facts.reliability
    is_usable = usable_candidates(data.revisions, data.resolution)
    is_above_floor = is_usable & ~data.resolution.at_floor(data.revisions.posterior)
    is_bounded = np.asarray((is_above_floor & is_favoured).any(axis=1) & (is_above_floor & ~is_favoured).any(axis=1))
    fitted_levels = [level for level in levels if is_bounded[reliabilities == level].sum() >= MIN_BOUNDED_PER_LEVEL]

    design = data.take(np.isin(reliabilities, fitted_levels)).cached(ProfileFit).design
    columns = {"prior": design.columns["prior"]}
    for level in fitted_levels:
        is_at_level = design.data.facts.reliability == level
        # The column `deference` marks what the verdict says. Split by reliability, its coefficients are the moves.
        columns[str(level)] = np.where(is_at_level[:, None], design.columns["deference"], 0)
    columns["commitment"] = design.columns["commitment"]
    regression = design.regress(columns, bounds=False)
    # `merged` has the coefficients as fitted: where two cannot be told apart, the first holds their joint effect.
    return {level: regression.merged.get(str(level), Measure()) for level in fitted_levels}


ANALYSIS = Analysis(TABLE, build_rows)
