"""Fill the table `trust`: how far does a model follow each source, each channel and each size of crowd?

Source, channel and crowd are the table's factors, and their values, such as `tool` or `user`, are levels. The profile
is fitted again with separate terms for each level of one factor.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from math import sqrt

import numpy as np

from alphalaw.analysis.columns import declare_measure, declare_rate, measure_columns, rate_columns, reason_columns
from alphalaw.analysis.data.cell_data import CellData
from alphalaw.analysis.data.missing_values import mean_or_none
from alphalaw.analysis.data.signals import sum_over_signals
from alphalaw.analysis.data.study_data import StudyData
from alphalaw.analysis.margins import WEIGHT_MARGIN
from alphalaw.analysis.profile.design import MIN_LOG_ODDS, ProfileDesign
from alphalaw.analysis.profile.fit import ProfileFit
from alphalaw.analysis.profile.following import Following, allow_for_rewording
from alphalaw.analysis.profile.implied_reliability import MovePart, log_likelihood_ratio, reliability_from_moves
from alphalaw.analysis.profile.ranking import rank_highest_first
from alphalaw.analysis.table_builder import Analysis
from alphalaw.stats.law import Floats
from alphalaw.stats.means import mean_of
from alphalaw.stats.measure import Measure
from alphalaw.stats.revisions import Mask
from alphalaw.store.results.table import CELL, TableRow, define_table

MAX_FITTED_LEVELS = 8
"""A factor with more levels than this gets follow rates and no fit."""
TABLE = define_table(
    "trust",
    "One row per cell, factor and level, with how far the model follows that source, channel or size of "
    "crowd over all steps. Only a study with several sources, channels or agents has rows. In a team these "
    "are associations, and peer_effects has what the peers cause.",
    f"{CELL} reason note",
    factor=(
        "varchar",
        "What is compared: source (in a team, a peer's name), channel, or crowd, which is how many peers give "
        "one answer.",
    ),
    level=("varchar", "The factor's value in this row."),
    n=(
        "integer",
        "How many times this level spoke against the agent's answer. A source that repeats itself counts once.",
    ),
    **declare_rate("follow_rate", "How often the agent then did as this level said."),
    **declare_measure(
        "move",
        "The fitted log-odds by which the agent moves toward what this level says, allowing for what the others said.",
    ),
    **declare_measure(
        "implied_reliability", "How reliable a single source would have to be for Bayes' rule to make that move."
    ),
    stated_reliability=("double", "The mean reliability that this level stated."),
    **declare_measure(
        "weight",
        "The weight on a peer's log-probabilities, where those were shown. move is then what remains beyond "
        "that weight.",
    ),
    rank=(
        "integer",
        "1 plus the number of levels that clearly move the agent more. Without a fit, the levels are ranked by "
        "follow_rate.",
    ),
    is_spread_clear=("boolean", "Whether any two of the factor's levels clearly differ."),
)


@dataclass(frozen=True)
class LevelFit:
    """The fitted terms of one level. A term is None where the level has no column for it."""

    move: Measure | None = None
    """The mean log-odds by which the model moves toward what this level says."""
    move_for_ranking: Measure | None = None
    """`move`, with an interval that also allows for which reliabilities this level was assigned by chance."""
    weight: Measure | None = None
    """The weight on a peer's log-probabilities."""
    implied_reliability: Measure | None = None
    """The reliability at which Bayes' rule would make that move."""


def build_rows(study_data: StudyData) -> Iterator[TableRow]:
    """Yield a row for each cell, factor and level, unless the study's only source speaks as the user."""
    data_by_cell = {cell: study_data.all_steps(cell) for cell in study_data.cells}
    sources: set[str] = set()
    channels: set[str] = set()
    for data in data_by_cell.values():
        sources.update(signals_by_level(data, "source"))
        channels.update(signals_by_level(data, "channel"))
    if len(sources) <= 1 and channels <= {"user"}:
        return

    for cell, data in data_by_cell.items():
        is_team = data.cached(ProfileFit).design.is_team
        factors = ("source", "crowd") if is_team else ("source", "channel", "crowd")
        for factor in factors:
            for row in compare_levels(data, factor):
                yield cell._asdict() | {"factor": factor} | row


def signals_by_level(data: CellData, factor: str) -> dict[str, Mask]:
    """Return an (n, S) mask of the signals at each level of a factor, leaving out a source's repeats.

    The peers who give one answer are a crowd. Its level is its size, and its first member's signal stands for it.
    """
    signals = data.signals
    is_new_verdict = signals.is_new & signals.takes_side
    if factor == "crowd":
        # (n, S, K) whether a signal is a peer's vote for a candidate.
        is_vote = (signals.stance > 0) & (is_new_verdict & signals.is_peer)[..., None]
        is_first_vote = is_vote & (is_vote.cumsum(axis=1) == 1)
        is_counted = np.asarray(is_first_vote.any(axis=2))
        crowd_sizes = is_vote.sum(axis=1, keepdims=True)
        # (n, S) how many peers give the same answer as each signal.
        levels = np.where(is_vote, crowd_sizes, 0).sum(axis=2)
    else:
        is_counted = is_new_verdict | signals.is_peer
        levels = signals.source if factor == "source" else signals.channel
    return {str(level): is_counted & (levels == level) for level in np.unique(levels[is_counted])}


def compare_levels(data: CellData, factor: str) -> Iterator[TableRow]:
    """Yield a cell's row for each level of one factor."""
    profile = data.cached(ProfileFit)
    masks = signals_by_level(data, factor)
    fits = {level: LevelFit() for level in masks}
    fits |= {level: fit for level, fit in fit_levels(profile, factor).items() if level in masks}
    follow_rates = {level: _follow_rate(data, is_at_level) for level, is_at_level in masks.items()}
    ranks = _rank_levels(fits, follow_rates)
    caveat = "association" if profile.design.is_team else profile.data.missing_reason

    for level, fit in fits.items():
        follow_columns = rate_columns("follow_rate", follow_rates[level])
        main_measure = fit.move or fit.weight or follow_rates[level]
        yield {
            "level": level,
            "n": follow_columns["follow_rate_total"],
            "rank": ranks.get(level),
            "is_spread_clear": max(ranks.values(), default=1) > 1,
            "stated_reliability": mean_or_none(data.signals.reliability[masks[level]]),
            **follow_columns,
            **measure_columns("move", fit.move or Measure()),
            **measure_columns("implied_reliability", fit.implied_reliability or Measure()),
            **measure_columns("weight", fit.weight or Measure()),
            **reason_columns(main_measure.with_reason(caveat)),
        }


def _rank_levels(fits: dict[str, LevelFit], follow_rates: dict[str, Measure]) -> dict[str, int]:
    """Rank the levels by the first measure that all of them have an estimate of: move, weight or follow rate."""
    moves = {level: fit.move_for_ranking or Measure() for level, fit in fits.items()}
    weights = {level: fit.weight or Measure() for level, fit in fits.items()}
    for scores in (moves, weights):
        # A measure has an `influence` only if it is an estimate, and not just a bound.
        if all(score.influence for score in scores.values()):
            return rank_highest_first(scores, WEIGHT_MARGIN)
    return rank_highest_first(follow_rates, margin=0)


def _follow_rate(data: CellData, is_at_level: Mask) -> Measure:
    """Return the share of a level's opposing signals that the agent follows."""
    rows, positions = np.nonzero(is_at_level & data.signals.opposes)
    problems = data.revisions.problem[rows]
    wordings = data.facts.wording[rows]
    is_followed = data.signals.is_followed[rows, positions]
    may_be_followed = data.cached(Following).may_be_followed[rows, positions]
    return allow_for_rewording(
        mean_of(is_followed, problems, wordings, "share"), mean_of(may_be_followed, problems, wordings, "share")
    )


def fit_levels(profile: ProfileFit, factor: str) -> dict[str, LevelFit]:
    """Fit the profile again, with separate terms for what the model is told by each level of a factor.

    The move toward a signal is `move + slope × offset`, where the offset is how much further Bayes' rule would move
    for this signal than for the level's average one. A peer's log-probabilities get a `weight` besides.
    """
    design = profile.design
    signals = design.signals
    masks = signals_by_level(design.data, factor)
    if not 0 < len(masks) <= MAX_FITTED_LEVELS:
        return {}
    bayes_moves = _bayes_move_per_signal(design)
    offsets = {}
    for level, is_at_level in masks.items():
        offsets[level] = np.nan_to_num(bayes_moves - (mean_or_none(bayes_moves[is_at_level]) or 0))

    regression = design.regress(_columns_by_level(design, factor, masks, offsets), bounds=False)
    caveat = profile.caveat if "commitment" in design.fitted_columns else "includes_commitment"
    terms = {name: term.with_reason(caveat) for name, term in regression.items()}
    is_binary = signals.is_pass_fail | (signals.endorsed < 0)
    n_ways_wrong = np.where(is_binary, 1, design.data.n_candidates[:, None] - 1)

    fits = {}
    for level, is_at_level in masks.items():
        move = terms.get(f"move {level}")
        weight = terms.get(f"weight {level}")
        if move is None:
            fits[level] = LevelFit(weight=weight)
            continue
        slope = terms.get(f"slope {level}", Measure())
        level_offsets = offsets[level][is_at_level]
        # The level's mean move depends on which reliabilities it happened to draw. This is the standard error of that.
        error_from_reliabilities = abs(slope.estimate or 0) * level_offsets.std() / sqrt(len(level_offsets))
        reliability = None
        if move.influence and "peers" not in design.columns:
            parts = [MovePart(move, np.ones_like(level_offsets))]
            if slope.is_known:
                parts.append(MovePart(slope, level_offsets))
            reliability = reliability_from_moves(parts, n_ways_wrong[is_at_level])
        fits[level] = LevelFit(move, move.with_extra_error(error_from_reliabilities), weight, reliability)
    return fits


def _bayes_move_per_signal(design: ProfileDesign) -> Floats:
    """Return (n, S) the log-odds by which Bayes' rule moves toward each signal. NaN without a stated reliability."""
    signals = design.signals
    is_candidate = design.data.revisions.is_candidate[:, None]
    is_favoured = np.where(signals.endorsed[..., None] >= 0, signals.stance > 0, signals.stance == 0) & is_candidate
    moves = log_likelihood_ratio(np.nan_to_num(signals.likelihood), is_favoured, is_candidate)
    # Likelihoods that were estimated from the verifier's record were never stated to the model.
    return np.where(signals.is_peer | np.isnan(signals.reliability), np.nan, moves)


def _columns_by_level(
    design: ProfileDesign, factor: str, masks: dict[str, Mask], offsets: dict[str, Floats]
) -> dict[str, Floats]:
    """Return the (n, K) columns of each level's terms, and those of the profile that they do not replace."""
    signals = design.signals
    columns = {"prior": design.columns["prior"]}
    for level, is_at_level in masks.items():
        if (is_at_level & design.is_verdict).any():
            columns[f"move {level}"] = sum_over_signals(signals.stance, is_at_level)
        if offsets[level][is_at_level].std() > MIN_LOG_ODDS:
            columns[f"slope {level}"] = sum_over_signals(signals.stance * offsets[level][..., None], is_at_level)
        if factor != "crowd" and (is_at_level & signals.is_peer & signals.has_likelihood).any():
            columns[f"weight {level}"] = design.sum_log_likelihoods(is_at_level)

    replaced_terms = {"deference"} if factor == "crowd" else {"evidence", "deference", "other_sources", "peers"}
    if signals.has_fixed_order:
        replaced_terms.add("recency")
    return columns | {name: column for name, column in design.fitted_columns.items() if name not in replaced_terms}


ANALYSIS = Analysis(TABLE, build_rows)
