"""`trust`: how far a model follows each source, each channel, and each size of crowd."""

from collections.abc import Iterator
from math import comb, sqrt

import numpy as np

from alphalaw.analysis.data.cell_data import CellData, average
from alphalaw.analysis.data.study_data import StudyData
from alphalaw.analysis.profile.following import Following, allowing_for_rewording
from alphalaw.analysis.profile.weights import LEAST_MOVE, WEIGHT_MARGIN, Weights, log_odds, reliability_of
from alphalaw.analysis.table_builder import (
    Analysis,
    measure_columns,
    rate_columns,
    reason_columns,
    with_counts,
    with_interval,
)
from alphalaw.stats.combining import difference
from alphalaw.stats.means import mean_of
from alphalaw.stats.measure import Measure
from alphalaw.stats.revisions import Mask
from alphalaw.store.results.table import CELL, TableRow, define_table

FACTORS = ("source", "channel", "crowd")
PARTS = ("move", "slope", "weight")
"""A level's terms: its mean move, how that grows with what it states, and the weight on a peer's probabilities."""
MAX_LEVELS = 8
"""With more, there is no fit."""
TABLE = define_table(
    "trust",
    "One row per cell, factor and level, over all steps, in a study with several sources, channels or agents. In "
    "a team these are associations; peer_effects has what the peers cause.",
    f"{CELL} reason note",
    factor=("varchar", "source (in a team, a peer's name), channel, or crowd: how many peers give one answer."),
    level=("varchar", "The factor's value."),
    n=("integer", "How many times it spoke against the agent's answer. A restatement does not count."),
    **with_counts("follow_rate", "How often the agent then did as it said."),
    **with_interval("move", "The fitted log-odds toward what it says, beside what the others said."),
    **with_interval("implied_reliability", "How reliable one source must be for Bayes' rule to make that move."),
    stated_reliability=("double", "The mean of what it stated."),
    **with_interval("weight", "On a peer's log-probabilities, where those were shown. move is then net of them."),
    rank=(
        "integer",
        "1 and the number of levels that clearly move it more; with no fit, that it clearly follows more.",
    ),
    is_spread_clear=("boolean", "Whether any two of the factor's levels clearly differ."),
)


def rows(study_data: StudyData) -> Iterator[TableRow]:
    cells = {cell: study_data.all_steps(cell) for cell in study_data.cells}
    sources, channels = ({level for data in cells.values() for level in levels(data, of)} for of in FACTORS[:2])
    if len(sources) > 1 or channels - {"user"}:
        for cell, data in cells.items():
            for factor in ("source", "crowd") if data.once(Weights).is_team else FACTORS:
                yield from (cell._asdict() | {"factor": factor} | row for row in compared(data, factor))


def levels(data: CellData, factor: str) -> dict[str, Mask]:
    """(n, S) the new signals of each level. Peers who give one answer are a crowd, and the first stands for them."""
    signals = data.signals
    told = signals.is_new & signals.says.any(axis=2)
    if factor == "crowd":
        votes = (signals.says > 0) & (told & signals.is_peer)[..., None]
        told = np.asarray((votes & (votes.cumsum(axis=1) == 1)).any(axis=2))
        labels = (votes * votes.sum(axis=1, keepdims=True)).sum(axis=2)
    else:
        labels, told = getattr(signals, factor), told | signals.is_peer
    return {str(level): told & (labels == level) for level in np.unique(labels[told])}


def compared(data: CellData, factor: str) -> Iterator[TableRow]:
    signals, weights = data.signals, data.once(Weights)
    chosen, fits = levels(data, factor), fitted(weights, factor)
    found = {level: fits.get(level, {}) | {"follow_rate": _follow_rate(data, chosen[level])} for level in chosen}
    basis = next(
        (name for name in ("pull", "weight") if all(each.get(name, Measure()).influence for each in found.values())),
        "follow_rate",
    )
    margin = 0 if basis == "follow_rate" else WEIGHT_MARGIN
    places = ranks({level: each[basis] for level, each in found.items()}, margin)
    for level, measures in found.items():
        row = {"level": level, "rank": places.get(level), "is_spread_clear": max(places.values(), default=1) > 1}
        row |= rate_columns("follow_rate", measures["follow_rate"])
        for name in ("move", "implied_reliability", "weight"):
            row |= measure_columns(name, measures.get(name, Measure()))
        leading = measures.get("move") or measures.get("weight") or measures["follow_rate"]
        row |= reason_columns(leading.with_reason(weights.association or weights.data.withheld))
        yield row | {"n": row["follow_rate_total"], "stated_reliability": average(signals.reliability[chosen[level]])}


def _follow_rate(data: CellData, chosen: Mask) -> Measure:
    row, place = np.nonzero(chosen & data.signals.opposes)
    problems = data.revisions.problem[row]
    wordings = data.facts["wording"][row]
    rate = mean_of(data.signals.is_followed[row, place], problems, wordings, "share")
    return allowing_for_rewording(
        rate, mean_of(data.once(Following).may_follow[row, place], problems, wordings, "share")
    )


def fitted(weights: Weights, factor: str) -> dict[str, dict[str, Measure]]:
    """The profile's fit, with its terms for what it is told split by level."""
    data, signals = weights.data, weights.signals
    if not 0 < len(chosen := levels(data, factor)) <= MAX_LEVELS:
        return {}
    shown = data.revisions.is_candidate[:, None]
    side = np.where(signals.endorsed[..., None] >= 0, signals.says > 0, signals.says == 0) & shown
    moves = np.where(signals.is_peer, np.nan, log_odds(np.nan_to_num(signals.likelihood), side, shown))
    # Likelihoods that were estimated from the verifier's record were never stated to the model.
    moves[np.isnan(signals.reliability)] = np.nan
    rivals = np.where(signals.is_pass_fail | (signals.endorsed < 0), 1, shown.sum(axis=2) - 1)
    columns, offsets = {"prior": weights.columns["prior"]}, {}
    for level, own in chosen.items():
        offsets[level] = np.nan_to_num(moves - (average(moves[own]) or 0))
        if (own & weights.votes).any():
            columns[f"move {level}"] = signals.total(signals.says, own)
        if offsets[level][own].std() > LEAST_MOVE:
            columns[f"slope {level}"] = signals.total(signals.says * offsets[level][..., None], own)
        if factor != "crowd" and (own & signals.is_peer & signals.has_likelihood).any():
            columns[f"weight {level}"] = signals.total(weights.logs, own)
    split = {"deference"} if factor == "crowd" else {"evidence", "deference", "other_sources", "peers"}
    split |= {"recency"} if signals.has_fixed_order else set()
    fit = weights.regress(columns | {k: v for k, v in weights.fitted.items() if k not in split}, bounds=False)
    caveat = weights.caveat if "commitment" in weights.fitted else "includes_commitment"
    found = {}
    for level, own in chosen.items():
        found[level] = {name: fit[f"{name} {level}"].with_reason(caveat) for name in PARTS if f"{name} {level}" in fit}
        move, slope, offset = *(found[level].get(name, Measure()) for name in PARTS[:2]), offsets[level][own]
        # Levels are ranked on their moves, which also differ by the chance of the reliabilities that each drew.
        found[level]["pull"] = move.with_extra_error(abs(slope.estimate or 0) * offset.std() / sqrt(len(offset)))
        if move.influence and "peers" not in weights.columns:
            parts = [(move, np.ones_like(offset)), (slope, offset)]
            found[level]["implied_reliability"] = reliability_of(parts[: 1 + slope.is_known], rivals[own])
    return found


def ranks(scores: dict[str, Measure], margin: float, level: float | None = None) -> dict[str, int]:
    """Return, for each known score, 1 and the number of others that are clearly higher.

    Args:
        scores: By name.
        margin: How much higher the other score must be.
        level: The confidence level of each comparison. By default it allows for all the pairs, by Bonferroni's rule.
    """
    known = {name: score for name, score in scores.items() if score.is_known}
    level = level or 1 - 0.05 / max(comb(len(known), 2), 1)
    return {
        name: 1 + sum(difference(own, other).interval(level)[0] > margin for other in known.values())
        for name, own in known.items()
    }


ANALYSIS = Analysis(TABLE, rows)
