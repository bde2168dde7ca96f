"""How precise a running study's weights are so far, and how precise more problems can make them."""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from math import hypot, inf, sqrt

import duckdb

from alphalaw.analysis.cell_data import CellData
from alphalaw.analysis.study_data import StudyData
from alphalaw.analysis.weights import Weights
from alphalaw.stats.measure import MIN_WORDINGS, Measure, t_quantile
from alphalaw.store.ledger.studies import Cell
from alphalaw.store.results.conditions import CONDITIONS
from alphalaw.store.results.records import EXCLUSIONS, PROBLEMS, REVISIONS, SIGNALS, STUDIES, TURNS, VALIDATIONS
from alphalaw.store.results.table import Record
from alphalaw.store.results.validate import validate
from alphalaw.workspace import Workspace

MIN_PER_WORDING = 5
"""With fewer problems for each, the spread between wordings is too unsure to stop a study."""


@dataclass(frozen=True)
class Precision:
    """Of a baseline's α, or of `prior` and of `evidence` (the whole move, with one reliability) where any is stated."""

    half_widths: dict[str, float]
    """Of each weight's 95% interval; infinite while it has no two-sided one."""
    irreducible: float
    """The widest half-width that no number of problems would remove, set by the wordings and by rounding."""

    @property
    def half_width(self) -> float:
        return max(self.half_widths.values())


def precision(data: CellData, *, is_baseline: bool = False) -> Precision:
    """Of a cell's first step."""
    fit = {"alpha": data.stated.alpha()} if is_baseline else data.once(Weights).fit
    weights = {name: fit[name] for name in ("alpha", "prior", "evidence") if name in fit}
    half_widths = {name: (weight.interval()[1] - weight.interval()[0]) / 2 for name, weight in weights.items()}
    return Precision(half_widths, 0.0 if is_baseline else max(map(_irreducible, weights.values())))


def precision_by_cell(revisions: Sequence[Record], workspace: Workspace, bound: Record) -> dict[Cell, Precision]:
    """From one study's unpublished rows of `revisions`, as far as they pass the workspace's expectations."""
    if not revisions:
        return {}
    with duckdb.connect() as connection:
        for table in (STUDIES, CONDITIONS, PROBLEMS, TURNS, SIGNALS, REVISIONS, VALIDATIONS, EXCLUSIONS):
            table.create(connection)
        data = StudyData(connection, revisions[0]["study"])
        STUDIES.insert(connection, [{"study": data.study, "settings": json.dumps(bound)}])
        REVISIONS.insert(connection, revisions)
        validate(connection, workspace, data.study)
        return {
            cell: precision(data.first_step(cell), is_baseline=facts["role"] == "baseline")
            for cell, facts in data.cells.items()
        }


def _irreducible(weight: Measure) -> float:
    if (influence := weight.influence) is None:
        return 0.0
    count = influence.n_wordings
    spread = weight.wording_sd if weight.n >= MIN_PER_WORDING * count else None
    degrees = count - 1 if count >= MIN_WORDINGS else inf
    return t_quantile(0.95, degrees) * hypot((spread or 0) / sqrt(count), influence.allowance)
