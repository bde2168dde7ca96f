"""`reliability_curve`: how far a model moves at each stated reliability, beside Bayes' rule."""

from collections.abc import Iterator

import numpy as np

from alphalaw.analysis.comparing.quantities import QUANTITIES
from alphalaw.analysis.data.cell_data import CellData, average
from alphalaw.analysis.data.study_data import StudyData
from alphalaw.analysis.diagnosis.diagnoses import TRUST_MARGIN, diagnoses
from alphalaw.analysis.profile.following import MAX_LEVELS, Following, placebo_change_rate
from alphalaw.analysis.profile.outcomes import Outcomes
from alphalaw.analysis.profile.weights import WEIGHT_MARGIN, Weights, reliability_of
from alphalaw.analysis.table_builder import Analysis, measure_columns, rate_columns, with_counts, with_interval
from alphalaw.stats.censoring import usable_candidates
from alphalaw.stats.combining import difference
from alphalaw.stats.measure import Measure
from alphalaw.store.results.table import CELL, TableRow, define_table

MIN_BOUNDED_PER_LEVEL = 5
LEAST_BAYES_RISE = 0.1
IGNORED_SHARE = 0.2
TABLE = define_table(
    "reliability_curve",
    f"One row per cell that states from 2 to {MAX_LEVELS} reliabilities, and reliability, for the first step. A "
    "baseline is pooled with the conditions that vary only its reliability.",
    f"{CELL} n",
    reliability=("double", "What the feedback stated."),
    belief_before=("double", "The mean prior probability on the verdict's side."),
    **with_interval("belief_after", "The same in the posterior."),
    belief_bayes=("double", "The same under Bayes' rule."),
    **with_interval("move", "The fitted log-odds toward the verdict; NULL where its posteriors are too extreme."),
    bayes_move=("double", "The same under Bayes' rule."),
    **with_interval("implied_reliability", "The reliability at which Bayes' rule would make that move."),
    direction=(
        "varchar",
        f"above or below where that interval is beyond reliability ± {TRUST_MARGIN}; near within it; else unclear.",
    ),
    **with_counts("follow_rate", "How often it does as a verdict says, where that opposes its answer."),
    **with_counts("placebo_change_rate", "How often it changes its answer when it is told nothing new."),
    bayes_follow_rate=("double", "How often Bayes' rule would."),
    response=(
        "varchar",
        "What is clear over all the levels: it ignores the reliability, moves more or less with it than Bayes' rule, "
        "defers whatever it is, or is near_bayes. Otherwise unclear, or NULL where nothing could be fitted.",
    ),
)


def rows(study_data: StudyData) -> Iterator[TableRow]:
    for cell, facts in study_data.cells.items():
        data = study_data.first_step(cell)
        if facts["role"] == "baseline" and (sweep := study_data.siblings(cell, varies=["reliability"], exclusion=None)):
            data = data if data.withheld else study_data.pooled(cell, [each.condition for each in (cell, *sweep)])
        placebo = rate_columns("placebo_change_rate", placebo_change_rate(study_data, cell))
        yield from (cell._asdict() | row | placebo for row in curve(data.at_step(1)))


def _response(data: CellData, rise: Measure, bayes_rise: float) -> str | None:
    """The rises are those of belief in the verdict, from the lowest reliability to the highest."""
    term, found = QUANTITIES["evidence"].of(data), diagnoses(data)
    # A rise needs no fit, so it also speaks of a model whose numbers are too extreme for one.
    is_flat = term.estimate is None and bayes_rise > LEAST_BAYES_RISE and rise.is_below(IGNORED_SHARE * bayes_rise)
    responses = {
        "ignores": "ignores_reliability" in found or is_flat,
        "more": term.is_above(1 + WEIGHT_MARGIN),
        "less": term.is_below(1 - WEIGHT_MARGIN),
        "defers": "deferential" in found,
        "near_bayes": "near_bayes" in found and term.estimate is not None,
        "unclear": term.estimate is not None,
    }
    return next((code for code, applies in responses.items() if applies), None)


def curve(data: CellData) -> Iterator[TableRow]:
    stated = np.where(data.once(Outcomes).has_verdict, data.facts["reliability"], np.nan)
    levels = np.unique(stated[~np.isnan(stated)]).tolist()
    if not 2 <= len(levels) <= MAX_LEVELS:
        return
    beliefs = dict(_beliefs(data.stated)) if len(data.stated) else {}
    for level in levels:
        at = stated == level
        row = {"reliability": level, "n": len(np.unique(data.revisions.problem[at]))} | beliefs.get(level, {})
        yield row | rate_columns("follow_rate", data.once(Following).follow_rate(at[:, None]))


def _beliefs(data: CellData) -> Iterator[tuple[float, TableRow]]:
    """The columns that need probabilities, for each level."""
    stated = np.where(data.once(Outcomes).has_verdict, data.facts["reliability"], np.nan)
    if not (levels := np.unique(stated[~np.isnan(stated)]).tolist()):
        return
    outcomes, weights, moves = data.once(Outcomes), data.once(Weights), _moves(data, levels)
    before, after, bayes = (
        (each * outcomes.verdict_side).sum(axis=1) for each in (data.prior, data.posterior, data.bayes)
    )
    lowest, highest = stated == levels[0], stated == levels[-1]
    rise = difference(outcomes.mean(after, lowest, "any"), outcomes.mean(after, highest, "any"))
    response = _response(data, rise, float(bayes[highest].mean() - bayes[lowest].mean()))
    for level in levels:
        at, move = stated == level, moves.get(level, Measure())
        implied = reliability_of([(move, np.ones(at.sum()))], weights.rivals[at])
        belief = measure_columns("belief_after", outcomes.mean(after, at, "distance"))
        row = {
            **{name: value and min(value, 1.0) for name, value in belief.items()},
            **measure_columns("move", move),
            **measure_columns("implied_reliability", implied),
            "direction": implied.compare_with(level, TRUST_MARGIN) if implied.is_known else None,
            "response": response,
            "belief_before": average(before[at]),
            "belief_bayes": average(bayes[at]),
            "bayes_move": average(weights.bayes_moves[at]),
            "bayes_follow_rate": outcomes.bayes_follow_rate(at).estimate,
        }
        yield level, row


def _moves(data: CellData, levels: list[float]) -> dict[float, Measure]:
    """One fit with a term for each level at which enough posteriors leave something on both sides of the verdict."""
    side, stated = data.once(Outcomes).verdict_side, data.facts["reliability"]
    above_floor = usable_candidates(data.revisions, data.resolution) & ~data.resolution.at_floor(
        data.revisions.posterior
    )
    is_bounded = np.asarray((above_floor & side).any(axis=1) & (above_floor & ~side).any(axis=1))
    levels = [level for level in levels if is_bounded[stated == level].sum() >= MIN_BOUNDED_PER_LEVEL]
    part = data.take(np.isin(stated, levels)).once(Weights)
    at_levels = {
        str(level): part.columns["deference"] * (part.data.facts["reliability"] == level)[:, None] for level in levels
    }
    fit = part.regress(
        {"prior": part.columns["prior"], **at_levels, "commitment": part.columns["commitment"]}, bounds=False
    )
    return {level: fit.merged.get(str(level), Measure()) for level in levels}


ANALYSIS = Analysis(TABLE, rows)
