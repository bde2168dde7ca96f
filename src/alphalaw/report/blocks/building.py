"""Build a table, a chart, a plot or a trace view from its entry in sections/sections.yaml, for `outline`.

Each of those four is called a block. A row's subject is whom it is about, usually a model. Its group is the heading
that it stands under, such as a dataset, and its label is both together.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import cycle
from typing import Any, Literal

from alphalaw.report.blocks.captions import complete_caption
from alphalaw.report.blocks.chart import Chart
from alphalaw.report.blocks.columns import Column, get_column
from alphalaw.report.blocks.plot import Plot
from alphalaw.report.blocks.table import ShownTable
from alphalaw.report.blocks.trace_view import TraceView
from alphalaw.report.data import ReportData
from alphalaw.report.naming import name_rows
from alphalaw.report.rows.paper import AlphaRow, TauRow
from alphalaw.report.rows.row import Row
from alphalaw.report.styles import BLACK, PALETTE, Shape, Style

Block = Chart | Plot | ShownTable | TraceView

MAIN_ROWS = "cells"
"""A section prepares named sets of rows. A block shows the set with this name, unless it names another set."""
MAX_TICKS = 12
"""The most ticks on an x axis of whole numbers."""


@dataclass(frozen=True, kw_only=True)
class BlockSpec:
    """One block's entry in sections.yaml."""

    kind: Literal["table", "chart", "plot", "trace"]
    """What to build."""
    name: str
    """Its name in `export`."""
    caption: str
    """What it shows. It must be true whichever columns turn out empty. Units are added to a table's caption."""
    how_to_read: str = ""
    """What a figure's marks mean, and which way is good. Every chart and plot must have it."""
    columns: Sequence[str] = ()
    """Its columns, as columns.yaml lists them. A plot has two: x and then y."""
    rows: str | None = None
    """Where its rows come from: the name of one of the section's sets of rows, of a table, or of a query in sql/.

    By default it is the section's `cells`. If the section has none, it is the table or query with the block's name.
    """
    where: Mapping[str, Sequence[Any]] = field(default_factory=dict)
    """A filter on the rows. For example, `{"estimator": ["pooled"]}` keeps only the rows of that estimator."""
    needs: str | None = None
    """The key in columns.yaml of a column that must have a value. Rows that lack one are left out."""
    series: str | None = None
    """The column whose values get a colour each. A plot then has a panel for each model."""
    shape: Shape | None = None
    """The shape of a figure's marks, where they are not dots."""
    subject_title: str = "Model"
    """The heading of a table's first column."""

    def __post_init__(self) -> None:
        if self.kind != "table" and not self.how_to_read:
            raise ValueError(f"The {self.kind} '{self.name}' needs a line that says how to read it. Add how_to_read.")


def build_block(data: ReportData, spec: BlockSpec, section_rows: Mapping[str, Sequence[Row]]) -> Block:
    """Return the block that `spec` describes. It may be empty.

    Args:
        data: The study's results.
        spec: The block's entry in sections.yaml.
        section_rows: The sets of rows that the block's section has prepared, by name.
    """
    rows = _select_rows(data, spec, section_rows)
    if spec.kind == "trace":
        return TraceView(spec.name, spec.caption, spec.how_to_read, rows)
    columns = [get_column(key) for key in spec.columns]
    if spec.kind == "table":
        table = ShownTable(spec.name, spec.caption, rows, columns, spec.subject_title)
        return replace(table, caption=complete_caption(table))

    rows = _style_rows(data, spec, rows)
    if spec.kind == "chart":
        return Chart(spec.name, spec.caption, spec.how_to_read, rows, columns)

    if spec.series:
        # A plot has a panel for each group, and a row's label names its model, so each model gets a panel.
        rows = [replace(row, group=row.label) for row in rows]
    x, y = columns
    return Plot(spec.name, spec.caption, spec.how_to_read, rows, replace(x, ticks=_choose_x_ticks(x, rows)), y)


def _select_rows(data: ReportData, spec: BlockSpec, section_rows: Mapping[str, Sequence[Row]]) -> Sequence[Row]:
    default_source = MAIN_ROWS if MAIN_ROWS in section_rows else spec.name
    source = spec.rows or default_source
    rows = section_rows[source] if source in section_rows else name_rows(data, _read_source(data, source))
    for name, allowed_values in spec.where.items():
        rows = [row for row in rows if row.value(name) in allowed_values]
    if spec.needs:
        needed_column = get_column(spec.needs)
        rows = [row for row in rows if needed_column.entry(row).is_known]
    return rows


def _read_source(data: ReportData, source: str) -> Sequence[Row]:
    """Return the rows of a table or a query. The tables `alpha` and `tau` are narrowed to the baseline condition."""
    if source == "alpha":
        return data.read_baseline(AlphaRow)
    if source == "tau":
        return data.read_baseline(TauRow)
    # This table is a simulation of when τ can be estimated. It is left out if the study has no α to show beside it.
    if source == "identifiability" and all(row.alpha.value is None for row in data.read_baseline(AlphaRow)):
        return []
    return data.read(Row, source)


def _style_rows(data: ReportData, spec: BlockSpec, rows: Sequence[Row]) -> Sequence[Row]:
    """Return a figure's rows with the styles that it draws them in."""
    if spec.series:
        return _style_by_series(data, rows, spec.series, spec.shape or "dot")
    if spec.kind == "chart":
        # Each line of a chart is labelled, so its models need no colours. A mark with no name in the legend must not
        # have the colour of one that has a name, such as the blue of "close to Bayes".
        return [replace(row, style=Style(colour=BLACK, shape=spec.shape or "dot")) for row in rows]
    if spec.shape:
        return [replace(row, style=replace(row.style or Style(), shape=spec.shape)) for row in rows]
    return rows


def _style_by_series(data: ReportData, rows: Sequence[Row], series: str, shape: Shape) -> list[Row]:
    """Give each value of the column `series` a colour and a name in the legend."""
    # Values that are models go in the order of the ranking, so that each keeps the colour that it has elsewhere.
    model_positions = {data.model_name(model): position for position, model in enumerate(data.ranked_models)}
    distinct_values = dict.fromkeys(row.value(series) for row in rows)
    values = sorted(distinct_values, key=lambda value: model_positions.get(value, len(model_positions)))

    styles = {}
    for value, colour in zip(values, cycle(PALETTE)):
        styles[value] = Style(get_column(series).format.write(value), colour, shape)

    styled_rows = []
    for row in rows:
        style = styles[row.value(series)]
        styled_rows.append(replace(row, style=style, detail=row.detail or style.name))
    return styled_rows


def _choose_x_ticks(x: Column, rows: Sequence[Row]) -> dict[float, str] | None:
    """Return ticks at the values of a column of whole numbers, thinned out if there are many. Otherwise None."""
    if not x.is_whole_number or not rows:
        return None
    # A row may label its tick in a column NAME_label. For example, `days_label` holds the date for `days`.
    labels = {round(row.value(x.name)): row.value(f"{x.name}_label") for row in rows}
    values = sorted(labels)
    stride = 1 + len(values) // MAX_TICKS
    return {value: labels[value] or str(value) for value in values[::stride]}
