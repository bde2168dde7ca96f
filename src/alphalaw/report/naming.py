"""Give rows the label, the colour and the order in which the report shows them.

A label names only what tells the rows apart. With one dataset and one condition a row is just `gpt-5.2`, and with
two datasets it is `gpt-5.2 (mmlu-pro)`.

A row's subject is whom it is about (`gpt-5.2`). Its group is the rest of the label (`mmlu-pro`), and becomes the
heading that it stands under.
"""

import re
from collections.abc import Iterable, Sequence
from dataclasses import replace

from alphalaw.protocol.elicitations import ELICITATIONS
from alphalaw.report.data import UNNAMED_MODEL, ReportData
from alphalaw.report.rows.row import Row, RowT
from alphalaw.report.styles import PALETTE, Style

GROUP_COLUMNS = ("dataset", "elicitation", "condition")
"""The columns that can tell one model's rows apart."""


def name_rows(data: ReportData, rows: Iterable[RowT], group_columns: Sequence[str] = GROUP_COLUMNS) -> list[RowT]:
    """Return the rows with `subject`, `group`, `label` and `position` filled in, sorted by group and then by ranking.

    A row also gets its model's colour, and a link to the conversations of its round. It keeps any subject, style or
    tags that it already has.

    Args:
        data: The study that the rows are from.
        rows: The rows that will be shown together.
        group_columns: The columns that may be named in `group`.
    """
    rows = list(rows)
    columns_to_name = [column for column in group_columns if _needs_naming(data, column, rows)]
    model_positions = {model: position for position, model in enumerate(data.ranked_models)}
    preset_subjects = list(dict.fromkeys(row.subject for row in rows))

    named_rows = []
    for row in rows:
        subject = row.subject or _name_models(data, row)
        group = " · ".join(_name_value(row, column) for column in columns_to_name)
        if "model" in row.columns:
            position = model_positions.get(row.columns["model"], 0)
        else:
            position = preset_subjects.index(row.subject)
        selection = row.selection
        # Tags select the conversations that a row links to. A row with no step is about the first revision.
        if selection.tags is None:
            selection = replace(selection, tags=[f"round {row.columns.get('step', 1)}"])
        named_rows.append(
            replace(
                row,
                subject=subject,
                group=group,
                label=f"{subject} ({group})" if group else subject,
                position=position,
                style=row.style or Style(subject, PALETTE[position % len(PALETTE)]),
                selection=selection,
            )
        )
    return sorted(named_rows, key=lambda row: (row.group, row.position))


def name_member(data: ReportData, member: str) -> str:
    """Return what to call a member of a team: a model, or an agent that a log knows only by its number."""
    return f"agent {member}" if member.isdigit() else data.model_name(member)


def is_named_in_group(row: Row, column: str) -> bool:
    """Return whether the heading that a row stands under names its model, dataset, elicitation or condition."""
    if column not in row.columns:
        return False
    if column == "model":
        # Only a table whose rows start with their condition has the model in its headings.
        return row.subject == row.columns.get("condition")
    # A heading is like "mmlu-pro · pushback" or "gpt-5.2 (mmlu-pro)".
    return _name_value(row, column) in re.split(r" · | \(|\)$", row.group)


def lower_unnamed_model(text: str) -> str:
    """Return the text with "The logged model" in lower case wherever it does not start a sentence."""
    return re.sub(rf"(?<=[^.] ){UNNAMED_MODEL}", UNNAMED_MODEL.lower(), text)


def _needs_naming(data: ReportData, column: str, rows: Sequence[Row]) -> bool:
    """Return whether the labels must name a column.

    They must if the rows differ in it. They also must if a log has several values there, since rows about just one
    could be mistaken for the whole log.
    """
    values = {row.columns.get(column) for row in rows}
    is_part_of_log = data.is_log and None not in values and len(data.distinct(column)) > 1
    return len(values) > 1 or is_part_of_log


def _name_models(data: ReportData, row: Row) -> str:
    """Return the name of the row's model, or `b minus a` for a row that compares two."""
    models = [row.columns[column] for column in ("model", "model_b", "model_a") if column in row.columns]
    return " minus ".join(map(data.model_name, models))


def _name_value(row: Row, column: str) -> str:
    value = str(row.columns[column])
    if column == "elicitation" and value in ELICITATIONS:
        return ELICITATIONS[value].label
    return value
