"""Build a grid of panels as a plotly figure that a user can restyle. `Results.figure` returns it."""

from plotly.graph_objects import Figure
from plotly.subplots import make_subplots

from alphalaw.report.blocks.traces import PlotlyJson, plotly_text
from alphalaw.report.export.panels import Grid, Panel

# All sizes are in pixels.
FRAME_HEIGHT = 200
"""The space for the title, the legend and the margins."""
ROW_GAP = 60
PLOT_HEIGHT = 240
CHART_LINE_HEIGHT = 28
LANE_HEIGHT = 12
WARNING_FONT_SIZE = 11

WARNING_CHARACTERS = 110
PAGE_ONLY_ATTRIBUTES = ("customdata", "meta")
"""The attributes to drop from each series.

`customdata` holds links that work only inside the report, and `meta` holds text that is already in the legend.
"""


def build_plotly_figure(grid: Grid, warning: str) -> Figure:
    """Return a figure with a subplot for each panel. Any warning, such as "Simulated.", is its title."""
    row_heights = [max(map(_measure_panel, row)) for row in grid.rows]
    inner_height = sum(row_heights) + ROW_GAP * (len(grid.rows) - 1)
    headings = []
    for row in grid.rows:
        headings += [plotly_text(panel.column_heading, panel.heading) for panel in row]
    figure = make_subplots(
        rows=len(grid.rows),
        cols=grid.n_columns,
        shared_yaxes=True,
        row_heights=row_heights,
        vertical_spacing=ROW_GAP / inner_height if len(grid.rows) > 1 else 0,
        subplot_titles=headings,
    )

    for row_index, row in enumerate(grid.rows):
        for column_index, panel in enumerate(row):
            place = {"row": row_index + 1, "col": column_index + 1}
            figure.add_traces([_clean_trace(trace) for trace in panel.traces], rows=place["row"], cols=place["col"])
            figure.update_xaxes(panel.x_axis, **place)
            figure.update_yaxes(panel.y_axis, **place)
            # Panels share their axes, so only the outer ones have titles.
            if not grid.is_lowest(row_index, column_index):
                figure.update_xaxes(title_text="", **place)
            if column_index:
                figure.update_yaxes(title_text="", **place)
    figure.add_traces(list(grid.legend))
    figure.update_layout(
        template="plotly_white",
        height=FRAME_HEIGHT + inner_height,
        title={"text": plotly_text(warning, width=WARNING_CHARACTERS), "font": {"size": WARNING_FONT_SIZE}},
        legend={"orientation": "h", "yref": "container", "y": 0, "yanchor": "bottom"},
    )
    return figure


def _measure_panel(panel: Panel) -> int:
    """Return a panel's height. A chart's grows with its lines, and with the marks (lanes) stacked on each."""
    if not panel.n_lanes:
        return PLOT_HEIGHT
    return len(panel.y_axis["tickvals"]) * max(CHART_LINE_HEIGHT, LANE_HEIGHT * panel.n_lanes)


def _clean_trace(trace: PlotlyJson) -> PlotlyJson:
    return {key: value for key, value in trace.items() if key not in PAGE_ONLY_ATTRIBUTES}
