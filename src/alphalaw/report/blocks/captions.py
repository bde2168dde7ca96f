"""Complete a table's caption from the columns that it really shows. `building` calls this.

A table leaves out its empty columns, so a caption that was written beforehand could describe ones that are not there.
"""

from alphalaw.report.blocks.columns import Column
from alphalaw.report.blocks.table import ShownTable
from alphalaw.report.formats import POINTS
from alphalaw.report.rows.row import group_by
from alphalaw.report.words import join_words

BAYES_LABEL = "Bayes' rule"
"""The `dashed_label` of a column whose dashed line is the value under Bayes' rule."""


def complete_caption(table: ShownTable) -> str:
    """Return the table's caption, followed by sentences that explain its brackets, its units and Bayes' values."""
    columns = table.shown_columns
    sentences = [table.caption]
    if any(_has_intervals(table, column) for column in columns):
        sentences.append("Brackets hold 95% intervals.")

    in_points = [column for column in columns if column.format.unit == POINTS.unit]
    if in_points:
        verb = "is" if len(in_points) == 1 else "are"
        sentences.append(f"{_quote_titles(in_points)} {verb} in percentage points.")

    with_bayes_value = [column for column in columns if column.dashed_label == BAYES_LABEL]
    values = []
    for value, alike in group_by(with_bayes_value, lambda column: column.dashed_line).items():
        values.append(f"{value:g} for {_quote_titles(alike)}")
    if values:
        sentences.append(f"Bayes' rule has {', and '.join(values)}.")
    return " ".join(sentences)


def _has_intervals(table: ShownTable, column: Column) -> bool:
    return any(column.format.interval(column.entry(row)) for row in table.rows)


def _quote_titles(columns: list[Column]) -> str:
    return join_words(f"“{column.title}”" for column in columns)
