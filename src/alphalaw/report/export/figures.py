"""Export the report's charts and plots as SVG or PDF files. This module picks and names them, and `drawing` draws."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from alphalaw.errors import InputError, describe_unknown
from alphalaw.report.blocks.chart import Chart
from alphalaw.report.blocks.plot import Plot
from alphalaw.report.blocks.traces import PlotlyJson
from alphalaw.report.data import ReportData
from alphalaw.report.export.destination import Destination
from alphalaw.report.export.study_choice import write_warning
from alphalaw.report.outline import Outline
from alphalaw.report.rows.row import Row, group_by


@dataclass(frozen=True)
class _Picture:
    """What goes into one file: a whole chart, or a part of a plot."""

    figure_name: str
    rows: Sequence[Row]
    description: PlotlyJson


def export_figures(data: ReportData, destination: Destination, names: Sequence[str]) -> list[Path]:
    """Draw the named figures, and return the files. By default a folder gets all of them, and a file gets the first."""
    # matplotlib is slow to load, and exporting tables does not need it.
    from alphalaw.report.export.drawing import draw_figure

    pictures: list[_Picture] = []
    for figure in _select_figures(data, destination, names):
        pictures += _split_into_pictures(figure, also_for_each_model=not destination.is_file)
    if destination.is_file and len(pictures) > 1:
        raise InputError(f"that makes {len(pictures)} figures, and {destination.path.name} can hold one; give a folder")

    paths: list[Path] = []
    for picture in pictures:
        stem = "_".join([picture.figure_name, *_name_shared_values(data, picture.rows)])
        path = destination.prepare_file(stem)
        # Names that differ only in punctuation, or only beyond the longest file name, would share a file.
        if path in paths:
            path = destination.prepare_file(f"{len(paths)}_{stem}")
        draw_figure(picture.description, write_warning(data), path)
        paths.append(path)
    return paths


def _select_figures(data: ReportData, destination: Destination, names: Sequence[str]) -> list[Chart | Plot]:
    figures: dict[str, Chart | Plot] = {}
    for section in Outline(data).all_sections:
        figures |= {figure.name: figure for figure in section.figures}
    if not figures:
        raise InputError(f"study '{data.study}' has nothing to draw yet")
    for name in names:
        if name not in figures:
            raise InputError(describe_unknown("figure", name, figures))

    if names:
        return [figures[name] for name in dict.fromkeys(names)]
    all_figures = list(figures.values())
    return all_figures[:1] if destination.is_file else all_figures


def _split_into_pictures(figure: Chart | Plot, *, also_for_each_model: bool) -> Iterator[_Picture]:
    """Yield one picture for a chart, and one for each panel of a plot. A panel's models may each get one too."""
    if isinstance(figure, Chart):
        yield _Picture(figure.name, figure.rows, figure.to_plotly())
        return
    for panel in figure.panels.values():
        yield _Picture(figure.name, panel, figure.to_plotly(panel))
        rows_by_model = group_by(panel, lambda row: row.subject)
        if also_for_each_model and len(rows_by_model) > 1:
            for rows in rows_by_model.values():
                yield _Picture(figure.name, rows, figure.to_plotly(rows))


def _name_shared_values(data: ReportData, rows: Sequence[Row]) -> Iterator[str]:
    """Yield the parts of a file's name: the model, dataset, elicitation and condition that all the rows share.

    The last two are named only if the study has several.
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
