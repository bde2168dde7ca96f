"""Measure how precise a running study's estimates are so far, and how precise more problems could make them.

A study with `--precision` calls `precision_so_far` between its batches of problems, and stops once the interval is
narrow enough.
"""

from dataclasses import dataclass, replace
from math import hypot, inf, sqrt

import duckdb

from alphalaw.analysis.comparing.quantities import cells_for_quantity, load_measures
from alphalaw.analysis.data.cell_data import CellData
from alphalaw.analysis.data.study_data import StudyData
from alphalaw.analysis.profile.fit import ProfileFit
from alphalaw.analysis.profile.terms import TERM_MARGINS
from alphalaw.stats.combining import difference
from alphalaw.stats.influence import MIN_WORDINGS, t_quantile
from alphalaw.stats.measure import Measure
from alphalaw.store.ledger.studies import Cell
from alphalaw.store.results.record_tables import (
    CONDITIONS,
    EXCHANGES,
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
"""With fewer problems for each wording, the spread between wordings is too uncertain to stop a study."""


@dataclass(frozen=True)
class Precision:
    """The precision of the least precise of several estimates."""

    half_width: float
    """Half the width of its 95% interval. Infinite while it has no two-sided interval."""
    irreducible: float
    """The largest half-width that no number of problems would remove. Wordings, rounding and unread turns set it."""
    missing: Measure | None = None
    """An estimate that has no two-sided interval, with its reason."""


def precision_so_far(
    tables: TurnTables, workspace: Workspace, locked: LockedSettings, quantity: str | None
) -> Precision | None:
    """Return a running study's precision, from those of its revisions that pass the expectation suites.

    Args:
        tables: The study's turns so far, which have not been published.
        workspace: The workspace whose expectation suites apply.
        locked: The study's locked settings.
        quantity: The quantity to make precise. By default, each cell's main estimates, as in `default_precision`.

    Returns:
        None if there are no revisions yet.
    """
    if not tables.revisions:
        return None
    # The analyses read from a database, so the turns so far are loaded into one in memory.
    with duckdb.connect() as connection:
        for table in (STUDIES, CONDITIONS, PROBLEMS, TURNS, SIGNALS, REVISIONS, EXCHANGES, VALIDATIONS, EXCLUSIONS):
            table.create(connection)
        study_data = StudyData(connection, tables.revisions[0]["study"])
        STUDIES.insert(connection, [{"study": study_data.study, "locked_settings": locked.to_json()}])
        tables.insert(connection)
        validate_study(connection, workspace, study_data.study)
        if quantity:
            return _quantity_precision(study_data, quantity)
        precisions = [
            default_precision(study_data.first_step(cell), is_baseline=info.role == "baseline")
            for cell, info in study_data.cells.items()
        ]
        return max(precisions, key=lambda precision: precision.half_width)


def default_precision(data: CellData, *, is_baseline: bool = False) -> Precision:
    """Return the precision of α in a baseline cell, and of the prior weight and the evidence weight in any other."""
    if is_baseline:
        return Precision(_half_width(data.with_known_evidence.alpha()), irreducible=0.0)
    regression = data.cached(ProfileFit).regression
    # `extremes` widens an interval for noise in a hidden prior. More problems never narrow that part, so it is dropped.
    weights = [replace(regression[name], extremes=None) for name in ("prior", "evidence") if name in regression]
    return _least_precise(weights, has_rounding_error=True)


def _quantity_precision(study_data: StudyData, quantity: str) -> Precision:
    """Return the precision of a quantity in the cells where `check` would test it.

    `is_variant` marks a condition that the user defined as `like` another, with some change. A study with such
    conditions is about how each differs from its original, so the precision of those differences is returned instead.
    """

    def measure(cell: Cell) -> Measure:
        if cell not in study_data.cells:
            return Measure(reason="too_few")
        return study_data.cached(load_measures, cell)[quantity]

    measures = []
    for cell, info in study_data.cells.items():
        if info.is_variant and info.reference:
            original = cell._replace(condition=info.reference)
            measures.append(difference(measure(original), measure(cell)))
    if not measures:
        roles = {cell: info.role for cell, info in study_data.cells.items()}
        measures = [measure(cell) for cell in cells_for_quantity(quantity, study_data, roles)]
    is_profile_term = quantity in TERM_MARGINS
    return _least_precise(measures, has_rounding_error=is_profile_term)


def _least_precise(measures: list[Measure], *, has_rounding_error: bool) -> Precision:
    widest = max(measures, key=_half_width)
    half_width = _half_width(widest)
    irreducible = max(_irreducible_half_width(measure, has_rounding_error) for measure in measures)
    return Precision(half_width, irreducible, missing=widest if half_width == inf else None)


def _half_width(measure: Measure) -> float:
    low, high = measure.interval()
    return (high - low) / 2


def _irreducible_half_width(measure: Measure, has_rounding_error: bool) -> float:
    """Return the half-width that would remain with endless problems under the same W wordings.

    It is t × √(SD between wordings² / W + rounding error²), plus what unread turns leave open.
    """
    influence = measure.influence
    if influence is None:
        return 0.0
    n_wordings = influence.n_wordings
    wording_sd = measure.wording_sd if measure.n >= MIN_PER_WORDING * n_wordings else None
    degrees_of_freedom = n_wordings - 1 if n_wordings >= MIN_WORDINGS else inf
    # A profile term's allowance is for rounding, and stays. A rate's is for having few problems, and shrinks with more.
    rounding_error = influence.allowance if has_rounding_error else 0.0
    standard_error = hypot((wording_sd or 0) / sqrt(n_wordings), rounding_error)
    return t_quantile(0.95, degrees_of_freedom) * standard_error + _unread_half_width(measure)


def _unread_half_width(measure: Measure) -> float:
    """Return half the distance between the measure's values with its unread turns scored worst and best."""
    if measure.extremes is None:
        return 0.0
    lowest, highest = measure.extremes
    return ((highest.estimate or 0) - (lowest.estimate or 0)) / 2
