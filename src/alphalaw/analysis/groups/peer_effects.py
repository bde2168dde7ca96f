"""Fill the table `peer_effects`: what does seeing its peers do to an agent?

Each effect is a debate's value minus that of its control, from `peer_control`. This module decides which effects are
clear, and ranks the models and the peers by them.
"""

from collections.abc import Iterator
from math import comb

from alphalaw.analysis.columns import declare_measure, declare_rate, measure_columns, rate_columns, reason_columns
from alphalaw.analysis.data.study_data import StudyData
from alphalaw.analysis.groups.peer_control import Arms, PeerControl, find_peer_control
from alphalaw.analysis.profile.ranking import rank_highest_first
from alphalaw.analysis.table_builder import Analysis
from alphalaw.stats.measure import CAUTIOUS_LEVEL
from alphalaw.stats.multiple_testing import FALSE_CLAIM_RATE
from alphalaw.store.ledger.studies import Cell
from alphalaw.store.results.table import CELL, TableRow, define_table

TABLE = define_table(
    "peer_effects",
    "What seeing its peers does to an agent in the first round. Each cell of a debate that has a control "
    "without peers gets one row, and one more for each peer. The control is scored against the peers' "
    "answers, which it did not see.",
    f"{CELL} reason note",
    control=("varchar", "The name of the condition without peers."),
    peer=("varchar", "The peer's name, as in turns.agent. It is NULL in the row for all the peers together."),
    **declare_rate("follow_rate", "How often the agent ends on the answer of a peer who disagreed with it."),
    control_follow_rate=("double", "How often it ends on that answer in the control, without having seen it."),
    **declare_measure("follow_effect", "follow_rate minus control_follow_rate, paired by problem."),
    weight=("double", "The fitted weight on the mean of all its peers' log-probabilities, if they gave probabilities."),
    control_weight=("double", "The same weight in the control."),
    **declare_measure("weight_effect", "weight minus control_weight, paired by problem."),
    direction=(
        "varchar",
        "In the row for all the peers together: toward or away, if the peers clearly move the agent. That needs "
        "99% confidence after allowing for the number of effects in the study.",
    ),
    rank=(
        "integer",
        "1 plus the number of others with a clearly larger follow_effect. A peer is ranked among the cell's "
        "peers, and the row for all peers among the condition's models. It is NULL if no one is clearly moved "
        "toward its peers.",
    ),
    n_problems=("integer", "The number of problems that both conditions have."),
)


def build_rows(study_data: StudyData) -> Iterator[TableRow]:
    """Yield, for each debate that has a control, a row for all peers together and a row for each peer."""
    controls: dict[Cell, PeerControl] = {}
    for cell in study_data.cells:
        control = study_data.cached(find_peer_control, cell)
        if control:
            controls[cell] = control
    directions = _find_directions(controls)
    level = _ranking_level(controls)

    for cell, control in controls.items():
        shared = cell._asdict() | {"control": control.condition, "n_problems": control.debate.n_problems}
        row = shared | _follow_columns(control.follow_rate()) | _weight_columns(control.weight)
        row["direction"] = directions[cell]
        comparable = _comparable_cells(cell, controls)
        if any(directions[other] == "toward" for other in comparable):
            effects_by_model = {other.model: controls[other].follow_rate().effect for other in comparable}
            row["rank"] = rank_highest_first(effects_by_model, margin=0, level=level).get(cell.model)
        yield row

        rates_by_peer = {peer: control.follow_rate(peer) for peer in control.peers}
        peer_ranks = {}
        if directions[cell] == "toward":
            effects_by_peer = {peer: rates.effect for peer, rates in rates_by_peer.items()}
            peer_ranks = rank_highest_first(effects_by_peer, margin=0, level=level)
        for peer, rates in rates_by_peer.items():
            yield shared | _follow_columns(rates) | {"peer": peer, "rank": peer_ranks.get(peer)}


def _comparable_cells(cell: Cell, controls: dict[Cell, PeerControl]) -> list[Cell]:
    """Return the cells that differ from this one at most in their model, itself included."""
    return [other for other in controls if other._replace(model=cell.model) == cell]


def _ranking_level(controls: dict[Cell, PeerControl]) -> float:
    """Return the confidence level for ranks, by Bonferroni's rule over all pairs of peers and all pairs of models."""
    n_pairs = 0.0
    for cell, control in controls.items():
        n_other_models = len(_comparable_cells(cell, controls)) - 1
        # Each pair of models is met twice, once from either side.
        n_pairs += comb(len(control.peers), 2) + n_other_models / 2
    return 1 - FALSE_CLAIM_RATE / max(n_pairs, 1)


def _find_directions(controls: dict[Cell, PeerControl]) -> dict[Cell, str | None]:
    """Return `toward` or `away` for each cell whose follow rate or weight is clearly changed by its peers.

    The whole report is allowed a 5% chance of a false finding. Its other findings use up most of that, so all of these
    effects share 1%.
    """
    effects_by_cell = {
        cell: [control.follow_rate().effect, control.weight.effect] for cell, control in controls.items()
    }
    n_effects = 0
    for effects in effects_by_cell.values():
        n_effects += sum(effect.is_known for effect in effects)
    level = 1 - (1 - CAUTIOUS_LEVEL) / max(n_effects, 1)

    directions: dict[Cell, str | None] = dict.fromkeys(controls)
    for cell, effects in effects_by_cell.items():
        intervals = [effect.interval(level) for effect in effects]
        if any(low > 0 for low, _ in intervals):
            directions[cell] = "toward"
        elif any(high < 0 for _, high in intervals):
            directions[cell] = "away"
    return directions


def _follow_columns(rates: Arms) -> TableRow:
    return {
        **rate_columns("follow_rate", rates.with_peers),
        "control_follow_rate": rates.without_peers.estimate,
        **measure_columns("follow_effect", rates.effect),
        **reason_columns(rates.effect),
    }


def _weight_columns(weights: Arms) -> TableRow:
    return {
        "weight": weights.with_peers.estimate,
        "control_weight": weights.without_peers.estimate,
        **measure_columns("weight_effect", weights.effect),
    }


ANALYSIS = Analysis(TABLE, build_rows)
