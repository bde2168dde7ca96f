"""Lay a chart or a plot out as a grid of panels, with one for each dataset. `drawing` and `notebook` draw the grid.

A chart with several axes gets a row of panels for each dataset. A chart with one axis has its datasets side by side.
A plot keeps the panels that it has on the page. If those are one for each model and dataset, they form a matrix.

A row's subject is whom it is about, usually a model. Its group is its heading, usually a dataset.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from alphalaw.report.blocks.chart import Chart, build_line_axis
from alphalaw.report.blocks.columns import Column
from alphalaw.report.blocks.plot import Plot
from alphalaw.report.blocks.traces import PlotlyJson, build_axis
from alphalaw.report.export.legend import Legend
from alphalaw.report.rows.row import Row, by_group, group_by

MAX_COLUMNS = 4
LANES_HEIGHT = 0.7
"""The share of a chart's line over which its marks are spread. The rest sets it apart from the next line."""
MAX_PANELS_IN_THREE_COLUMNS = 9


@dataclass(frozen=True)
class Panel:
    """One pair of axes with its marks."""

    heading: str
    """The text above it. It may be empty."""
    x_axis: PlotlyJson
    """The layout of its x axis."""
    y_axis: PlotlyJson
    """The layout of its y axis, which is the same for the whole row of panels."""
    traces: Sequence[PlotlyJson]
    """What is drawn in it."""
    n_lanes: int = 0
    """In a chart, the most marks that stand one above another on a line. It is 0 in a plot."""
    column_heading: str = ""
    """Text above its heading, such as a dataset's name, which applies to the whole column of panels."""


@dataclass(frozen=True)
class Grid:
    """A figure that is ready to be drawn."""

    rows: Sequence[Sequence[Panel]]
    """Its panels, row by row. The last row may be shorter than the others."""
    legend: Sequence[PlotlyJson] = ()
    """A trace with no points for each entry of its legend."""
    headings_span_rows: bool = False
    """Whether the heading of a row's first panel is that of the whole row."""

    @property
    def n_columns(self) -> int:
        """The number of panels in a full row."""
        return max(map(len, self.rows))

    def is_lowest(self, row_index: int, column_index: int) -> bool:
        """Return whether there is no panel under this one, so that it carries the title of the x axis."""
        return all(len(row) <= column_index for row in self.rows[row_index + 1 :])


def build_grid(figure: Chart | Plot) -> Grid:
    """Return a figure's panels, and one legend that explains every kind of mark in them."""
    grid = _lay_out_chart(figure) if isinstance(figure, Chart) else _lay_out_plot(figure)
    legend = Legend()
    restyled_rows = []
    for row in grid.rows:
        restyled_rows.append([replace(panel, traces=legend.add(panel.traces)) for panel in row])
    return replace(grid, rows=restyled_rows, legend=legend.entries())


def _lay_out_chart(chart: Chart) -> Grid:
    groups = list(by_group(chart.rows).values())
    grid_rows = []
    if len(chart.axes) > 1:
        for group in groups:
            subjects = _list_subjects([group])
            first, *others = [_build_chart_panel(chart, column, group, subjects) for column in chart.axes]
            grid_rows.append([first, *(replace(panel, heading="") for panel in others)])
        return Grid(grid_rows, headings_span_rows=True)

    n_columns = _count_columns(len(groups), fits_four=True)
    for start in range(0, len(groups), n_columns):
        neighbours = groups[start : start + n_columns]
        subjects = _list_subjects(neighbours)
        grid_rows.append([_build_chart_panel(chart, chart.axes[0], group, subjects) for group in neighbours])
    return Grid(grid_rows)


def _list_subjects(groups: Sequence[Sequence[Row]]) -> list[str]:
    """Return the labels of the lines that panels side by side have in common."""
    subjects: list[str] = []
    for group in groups:
        subjects += [row.subject for row in group]
    return list(dict.fromkeys(subjects))


def _build_chart_panel(chart: Chart, column: Column, group: Sequence[Row], subjects: Sequence[str]) -> Panel:
    lines = []
    for subject in subjects:
        lines.append([row for row in group if row.subject == subject])
    # Specks are small faint dots, which all stand at one height.
    has_specks = any(row.style and row.style.shape == "speck" for row in group)
    return Panel(
        heading=group[0].group,
        x_axis=build_axis(column, chart.rows) | {"showgrid": False},
        y_axis=build_line_axis(subjects),
        traces=[trace for trace in chart.build_traces(column, lines, LANES_HEIGHT) if trace["x"]],
        n_lanes=1 if has_specks else max(map(len, lines)),
    )


def _lay_out_plot(plot: Plot) -> Grid:
    matrix = _lay_out_matrix(plot)
    if matrix:
        return matrix
    panels = [_build_plot_panel(plot, rows) for rows in plot.panels.values()]
    n_columns = _count_columns(len(panels), fits_four=False)
    return Grid([panels[start : start + n_columns] for start in range(0, len(panels), n_columns)])


def _lay_out_matrix(plot: Plot) -> Grid | None:
    """Return a row of panels for each model and a column for each dataset, if the plot has exactly those panels."""
    if any(len(_list_subjects([rows])) > 1 for rows in plot.panels.values()):
        return None
    panels_by_subject = group_by(plot.panels.values(), lambda rows: rows[0].subject)
    dataset_lists = []
    for subject_panels in panels_by_subject.values():
        dataset_lists.append([rows[0].value("dataset") for rows in subject_panels])
    datasets = dataset_lists[0]
    is_complete = all(other == datasets for other in dataset_lists) and len(set(datasets)) == len(datasets)
    if not is_complete or len(panels_by_subject) == 1 or not 1 < len(datasets) <= MAX_COLUMNS:
        return None

    grid_rows: list[list[Panel]] = []
    for subject, subject_panels in panels_by_subject.items():
        row: list[Panel] = []
        for dataset, rows in zip(datasets, subject_panels, strict=True):
            # Only a row's first panel names the model, and only the top row names the datasets.
            panel = replace(_build_plot_panel(plot, rows), heading="" if row else subject)
            row.append(panel if grid_rows else replace(panel, column_heading=dataset))
        grid_rows.append(row)
    return Grid(grid_rows, headings_span_rows=True)


def _build_plot_panel(plot: Plot, rows: Sequence[Row]) -> Panel:
    description = plot.to_plotly(rows)
    layout = description["layout"]
    return Panel(rows[0].group, layout["xaxis"], layout["yaxis"], description["data"])


def _count_columns(n_panels: int, *, fits_four: bool) -> int:
    """Return how many panels stand side by side. Unless `fits_four` is set, four panels make a 2 by 2 square."""
    if n_panels == MAX_COLUMNS and not fits_four:
        return 2
    if n_panels <= MAX_COLUMNS:
        return n_panels
    return 3 if n_panels <= MAX_PANELS_IN_THREE_COLUMNS else MAX_COLUMNS
