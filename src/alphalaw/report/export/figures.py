"""Export the report's charts and plots as SVG or PDF files. This module picks and names them, and `drawing` draws."""

from collections.abc import Iterator, Sequence
from pathlib import Path

from alphalaw.errors import InputError, describe_unknown
from alphalaw.report.blocks.chart import Chart
from alphalaw.report.blocks.plot import Plot
from alphalaw.report.data import ReportData
from alphalaw.report.export.destination import Destination
from alphalaw.report.export.notes import write_warning
from alphalaw.report.export.panels import build_grid
from alphalaw.report.export.paper_figures import FIGURE_PREFIX, build_paper_figures
from alphalaw.report.export.paper_rows import PaperRows
from alphalaw.report.export.scope import Scope
from alphalaw.report.outline import Outline
from alphalaw.report.rows.row import Row


def export_figures(data: ReportData, scope: Scope, destination: Destination, names: Sequence[str]) -> list[Path]:
    """Draw the named figures, and return the files.

    With no names, a folder gets all of the report's figures, and a single file gets the first.
    """
    figures = select_figures(data, scope, names)
    if destination.is_file and not names:
        figures = figures[:1]
    if destination.is_file and len(figures) > 1:
        raise InputError(f"{destination.path.name} can hold one figure. Name only one, or give a folder as the output.")

    warning = write_warning(data, scope)
    paths = []
    for figure in figures:
        stem = "_".join([figure.name, *_name_shared_values(data, figure.rows)])
        paths += write_figure(figure, warning, destination, stem)
    return paths


def write_figure(figure: Chart | Plot, warning: str, destination: Destination, stem: str) -> list[Path]:
    """Draw one figure, and return its files. What does not fit one page goes on in STEM_2, STEM_3 and so on.

    Raises:
        InputError: If it needs several pages, and the destination is a single file.
    """
    # matplotlib is slow to load, and exporting tables does not need it.
    from alphalaw.report.export.drawing import draw_figure, split_into_pages

    pages = split_into_pages(build_grid(figure), warning)
    if destination.is_file and len(pages) > 1:
        raise InputError(
            f"The figure '{figure.name}' needs {len(pages)} pages, and {destination.path.name} can hold one. "
            "Narrow it with --model or --dataset, or give a folder as the output."
        )
    paths = []
    for part_number, page in enumerate(pages, start=1):
        paths.append(destination.prepare_file(stem, part_number))
        draw_figure(page, warning, paths[-1])
    return paths


def select_figures(data: ReportData, scope: Scope, names: Sequence[str]) -> list[Chart | Plot]:
    """Return the figures with these names, or by default all of the report's, narrowed to the scope.

    Raises:
        InputError: If a name is not known, or there is nothing to draw.
    """
    figures: dict[str, Chart | Plot] = {}
    for section in Outline(data).all_sections:
        figures |= {figure.name: scope.narrow(figure) for figure in section.figures}
    if any(name.startswith(FIGURE_PREFIX) for name in names):
        paper_figures = [item.figure for item in build_paper_figures(PaperRows(data, scope))]
        figures |= {figure.name: figure for figure in paper_figures if not figure.is_empty}

    for name in names:
        if name not in figures:
            raise InputError(describe_unknown("figure", name, figures))
        if figures[name].is_empty:
            raise InputError(f"The figure '{name}' shows nothing of those models and datasets alone.")
    selected = [figures[name] for name in dict.fromkeys(names or figures) if not figures[name].is_empty]
    if not selected:
        raise InputError(f"The study '{data.study}' has nothing to draw yet.")
    return selected


def _name_shared_values(data: ReportData, rows: Sequence[Row]) -> Iterator[str]:
    """Yield the parts of a file's name: the model, dataset, elicitation and condition that all the rows share.

    The elicitation and the condition are named only if the study has several.
    """
    for column in ("model", "dataset", "elicitation", "condition"):
        values = {row.value(column) for row in rows}
        shared_value = values.pop() if len(values) == 1 else None
        if not shared_value:
            continue
        if column == "model":
            yield data.model_name(shared_value)
        elif column == "dataset" or len(data.distinct(column)) > 1:
            yield shared_value
