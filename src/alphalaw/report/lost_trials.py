"""Say which models are excluded, and which lost so many trials that their results describe only some problems.

A trial is lost if it was refused, unreadable or failed. The page uses the sentences on lost trials as notices. An
exported table or figure is read without the page, so it carries the sentences on excluded models too.
"""

from collections.abc import Iterator, Sequence

from alphalaw.analysis.margins import MAX_LOST_SHARE
from alphalaw.report.data import ReportData
from alphalaw.report.numbers import percent
from alphalaw.report.rows.row import group_by
from alphalaw.report.rows.study import ExclusionRow, LostTrialsRow
from alphalaw.report.words import join_some


def describe_excluded_models(data: ReportData, cells: Sequence[LostTrialsRow]) -> Iterator[str]:
    """Yield a sentence for each model that is excluded in any of these cells."""
    left_out = [row for row in cells if _is_left_out(data, row)]
    for model, excluded in group_by(left_out, lambda row: row.model).items():
        name = data.model_name(model)
        where = _describe_place(excluded, cells)
        if any(row.n_lost for row in excluded):
            yield f"{name} is left out{where}, because {_describe_loss(excluded)}."
        else:
            yield f"{name} is left out{where}, because it gave too few usable answers under other conditions."


def describe_partial_models(data: ReportData, cells: Sequence[LostTrialsRow]) -> Iterator[str]:
    """Yield a sentence for each model that is not excluded from some of these cells, but lost many trials there."""
    included = [row for row in cells if not _is_left_out(data, row)]
    depleted = [row for row in included if row.n_lost > MAX_LOST_SHARE * row.n_trials]
    for model, rows in group_by(depleted, lambda row: row.model).items():
        name = data.model_name(model)
        where = _describe_place(rows, cells)
        if all(row.n_lost == row.n_trials for row in rows):
            yield f"{name} has no results{where}, because {_describe_loss(rows)}."
        else:
            yield f"The results of {name}{where} are partial, because {_describe_loss(rows)}."


def _is_left_out(data: ReportData, row: LostTrialsRow) -> bool:
    """Return whether a cell is excluded. An excluded cell of a log may still show accuracies, with wide bounds."""
    return bool(data.read_cell(ExclusionRow, row.cell)) and not data.has_accuracies(row.cell)


def _describe_loss(rows: Sequence[LostTrialsRow]) -> str:
    n_lost = sum(row.n_lost for row in rows)
    n_trials = sum(row.n_trials for row in rows)
    return f"{percent(n_lost / n_trials)} of its trials ({n_lost:,} of {n_trials:,}) were refused, unreadable or failed"


def _describe_place(affected: Sequence[LostTrialsRow], cells: Sequence[LostTrialsRow]) -> str:
    """Return where one model is affected, such as ` on mmlu-pro`. It is empty if that is everywhere."""
    own_cells = [row for row in cells if row.model == affected[0].model]
    place = ""
    if {row.dataset for row in affected} != {row.dataset for row in own_cells}:
        place += f" on {join_some(row.dataset for row in affected)}"
    if {row.condition for row in affected} != {row.condition for row in own_cells}:
        place += " under " + join_some(f"'{row.condition}'" for row in affected)
    if not place and len(affected) < len(own_cells):
        return " in a part of the study"
    return place
