"""`peer_effects`: what seeing its peers does to an agent, against a control in which it does not see them."""

from collections.abc import Iterator
from math import comb

from alphalaw.analysis.data.study_data import StudyData
from alphalaw.analysis.groups.peer_control import Arms, PeerControl, peer_control
from alphalaw.analysis.profile.trust import ranks
from alphalaw.analysis.table_builder import (
    Analysis,
    measure_columns,
    rate_columns,
    reason_columns,
    with_counts,
    with_interval,
)
from alphalaw.stats.measure import CAUTIOUS_LEVEL
from alphalaw.stats.multiple_testing import FALSE_CLAIM_RATE
from alphalaw.store.ledger.studies import Cell
from alphalaw.store.results.table import CELL, TableRow, define_table

TABLE = define_table(
    "peer_effects",
    "One row per cell of a debate that has a control without peers, and one more for each peer, for the first step. "
    "The control is scored against the peers' answers, which it did not see.",
    f"{CELL} reason note",
    control=("varchar", "The condition without peers."),
    peer=("varchar", "As in turns.agent. NULL for all the peers together."),
    **with_counts("follow_rate", "How often it ends on the answer of a peer who disagreed with it."),
    control_follow_rate=("double", "The same in the control."),
    **with_interval("follow_effect", "follow_rate less control_follow_rate, paired."),
    weight=("double", "On the mean of all its peers' log-probabilities, where there are any."),
    control_weight=("double", "The same in the control."),
    **with_interval("weight_effect", "weight less control_weight, paired."),
    direction=(
        "varchar",
        "For all the peers together: toward or away, where an effect is clear at 99% after allowing for the number of "
        "effects in the study.",
    ),
    rank=(
        "integer",
        "1 and the number of others with a clearly larger follow_effect: of the cell's other peers or, for all the "
        "peers together, of the condition's other models. NULL where no one is clearly moved toward its peers.",
    ),
    n_problems=("integer", "The problems that both conditions have."),
)


def rows(study_data: StudyData) -> Iterator[TableRow]:
    controls: dict[Cell, PeerControl] = {}
    for cell in study_data.cells:
        if control := study_data.once(peer_control, cell):
            controls[cell] = control
    directions = _directions(controls)

    n_pairs = sum(
        comb(len(control.peers), 2) + (len(_rivals(cell, controls)) - 1) / 2 for cell, control in controls.items()
    )
    rank_level = 1 - FALSE_CLAIM_RATE / max(n_pairs, 1)
    for cell, control in controls.items():
        shared = cell._asdict() | {
            "control": control.condition,
            "n_problems": len(set(control.debate.revisions.problem)),
        }
        row = shared | _follow_columns(control.follow_rate()) | _weight_columns(control.weight)
        rivals = _rivals(cell, controls)
        if any(directions[rival] == "toward" for rival in rivals):
            effects = {rival.model: controls[rival].follow_rate().effect for rival in rivals}
            row["rank"] = ranks(effects, 0, rank_level).get(cell.model)
        yield row | {"direction": directions[cell]}

        by_peer = {peer: control.follow_rate(peer) for peer in control.peers}
        peer_ranks = {}
        if directions[cell] == "toward":
            peer_ranks = ranks({peer: arms.effect for peer, arms in by_peer.items()}, 0, rank_level)
        for peer, arms in by_peer.items():
            yield shared | _follow_columns(arms) | {"peer": peer, "rank": peer_ranks.get(peer)}


def _rivals(cell: Cell, controls: dict[Cell, PeerControl]) -> list[Cell]:
    """Return the cells that differ from this one at most in their model."""
    return [other for other in controls if other._replace(model=cell.model) == cell]


def _directions(controls: dict[Cell, PeerControl]) -> dict[Cell, str | None]:
    """Return which way its peers clearly move each cell. The page's other findings use up most of its 5% of error."""
    effects = {cell: [control.follow_rate().effect, control.weight.effect] for cell, control in controls.items()}
    n_effects = sum(effect.is_known for own in effects.values() for effect in own)
    level = 1 - (1 - CAUTIOUS_LEVEL) / max(n_effects, 1)
    directions: dict[Cell, str | None] = dict.fromkeys(controls)
    for cell, own in effects.items():
        if any(effect.interval(level)[0] > 0 for effect in own):
            directions[cell] = "toward"
        elif any(effect.interval(level)[1] < 0 for effect in own):
            directions[cell] = "away"
    return directions


def _follow_columns(arms: Arms) -> TableRow:
    return {
        **rate_columns("follow_rate", arms.with_peers),
        "control_follow_rate": arms.without_peers.estimate,
        **measure_columns("follow_effect", arms.effect),
        **reason_columns(arms.effect),
    }


def _weight_columns(arms: Arms) -> TableRow:
    weights = {"weight": arms.with_peers.estimate, "control_weight": arms.without_peers.estimate}
    return weights | measure_columns("weight_effect", arms.effect)


ANALYSIS = Analysis(TABLE, rows)
