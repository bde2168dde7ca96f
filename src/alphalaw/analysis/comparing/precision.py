"""How precise a running study's estimates are so far, and how precise more problems can make them."""

from dataclasses import dataclass, replace
from math import hypot, inf, sqrt

import duckdb

from alphalaw.analysis.comparing.quantities import Measured, cells_with
from alphalaw.analysis.data.cell_data import CellData
from alphalaw.analysis.data.study_data import StudyData
from alphalaw.analysis.profile.weights import TERMS, Weights
from alphalaw.stats.combining import difference
from alphalaw.stats.influence import MIN_WORDINGS, t_quantile
from alphalaw.stats.measure import Measure
from alphalaw.store.ledger.studies import Cell
from alphalaw.store.results.record_tables import (
    CONDITIONS,
    EXCLUSIONS,
    PROBLEMS,
    REVISIONS,
    SIGNALS,
    STUDIES,
    TURNS,
    VALIDATIONS,
)
from alphalaw.store.results.turns import TurnTables
from alphalaw.store.results.validation import validate_study
from alphalaw.study.locked_settings import LockedSettings
from alphalaw.workspace import Workspace

MIN_PER_WORDING = 5
"""With fewer problems for each, the spread between wordings is too unsure to stop a study."""


@dataclass(frozen=True)
class Precision:
    """Of the least precise of some estimates."""

    half_width: float
    """Of its 95% interval; infinite while it has no two-sided one."""
    irreducible: float
    """The widest half-width that no number of problems would remove, set by wordings, rounding and unread turns."""
    missing: Measure | None = None
    """An estimate that has no such interval, with its reason."""

    @classmethod
    def of(cls, measures: list[Measure], *, has_rounding: bool = True) -> "Precision":
        widest = max(measures, key=_half_width)
        missing = widest if _half_width(widest) == inf else None
        return cls(_half_width(widest), max(_irreducible(each, has_rounding) for each in measures), missing)


def precision(data: CellData, *, is_baseline: bool = False) -> Precision:
    """Of a baseline's α, or of `prior` and of `evidence` (the whole move, with one reliability) where any is stated."""
    if is_baseline:
        return Precision(_half_width(data.stated.alpha()), 0.0)
    fit = data.once(Weights).fit
    # What noise in a hidden prior adds to an interval never narrows, and must not decide when the whole study stops.
    return Precision.of([replace(fit[name], extremes=None) for name in ("prior", "evidence") if name in fit])


def precision_of(name: str, study_data: StudyData) -> Precision:
    """Of a quantity, in the cells that `check` would put it to; or of its differences, where a condition has `like`."""
    cells = study_data.cells

    def measure(cell: Cell) -> Measure:
        return study_data.once(Measured.of, cell)[name] if cell in cells else Measure(reason="too_few")

    variants = {cell: facts["reference"] for cell, facts in cells.items() if facts["is_variant"]}
    gaps = [difference(measure(cell._replace(condition=like)), measure(cell)) for cell, like in variants.items()]
    roles = {cell: facts["role"] for cell, facts in cells.items()}
    measures = gaps or [measure(cell) for cell in cells_with(name, study_data, roles)]
    return Precision.of(measures, has_rounding=name in TERMS)


def precision_so_far(
    tables: TurnTables, workspace: Workspace, locked: LockedSettings, quantity: str | None
) -> Precision | None:
    """From one study's unpublished rows, as far as they pass the workspace's expectations."""
    if not tables.revisions:
        return None
    with duckdb.connect() as connection:
        for table in (STUDIES, CONDITIONS, PROBLEMS, TURNS, SIGNALS, REVISIONS, VALIDATIONS, EXCLUSIONS):
            table.create(connection)
        data = StudyData(connection, tables.revisions[0]["study"])
        STUDIES.insert(connection, [{"study": data.study, "locked_settings": locked.to_json()}])
        tables.insert(connection)
        validate_study(connection, workspace, data.study)
        if quantity:
            return precision_of(quantity, data)
        roles = {cell: facts["role"] for cell, facts in data.cells.items()}
        each = (precision(data.first_step(cell), is_baseline=role == "baseline") for cell, role in roles.items())
        return max(each, key=lambda found: found.half_width)


def _half_width(found: Measure) -> float:
    low, high = found.interval()
    return (high - low) / 2


def _irreducible(weight: Measure, has_rounding: bool) -> float:
    if (influence := weight.influence) is None:
        return 0.0
    count = influence.n_wordings
    spread = weight.wording_sd if weight.n >= MIN_PER_WORDING * count else None
    degrees = count - 1 if count >= MIN_WORDINGS else inf
    # A rate's allowance is for having few problems, so that it shrinks with more.
    rounding = influence.allowance if has_rounding else 0.0
    return t_quantile(0.95, degrees) * hypot((spread or 0) / sqrt(count), rounding) + _unread_half_width(weight)


def _unread_half_width(measure: Measure) -> float:
    """Return half the distance between the measure's values with its unread turns scored worst and best."""
    if measure.extremes is None:
        return 0.0
    lowest, highest = measure.extremes
    return ((highest.estimate or 0) - (lowest.estimate or 0)) / 2
