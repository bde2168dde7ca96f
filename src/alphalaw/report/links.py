"""Build the addresses that take a reader from a number on the page to the conversations behind it.

An address looks like `#conversations?study=a&model=b&tag=round+1&tag=changed&n=12`. page/conversations.js follows it.
A tag is a fact about one round of a conversation, such as `right` or `changed`. sql/report/conversations.sql
defines the tags.
"""

from collections.abc import Sequence
from typing import Any
from urllib.parse import urlencode

from alphalaw.report.rows.entries import Selection
from alphalaw.report.rows.row import Row

FILTER_COLUMNS = ("study", "model", "dataset", "elicitation", "condition", "team", "problem_id")
"""A link selects only the conversations that match the row in these columns, wherever the row has a value."""


def link_to_conversations(
    row: Row, extra_tags: Sequence[str] = (), *, selection: Selection | None = None, expected_count: float | None = None
) -> str:
    """Return the address of the conversations that a row rests on.

    Args:
        row: Its columns and its `selection` say which conversations are meant.
        extra_tags: Further tags that a conversation must have, in the same round as the selection's.
        selection: Any field that is set here overrides the same field of the row's own selection.
        expected_count: How many conversations the link stands for. A page that holds fewer tells the reader so.
    """
    selection = row.selection.updated_with(selection)
    parameters: dict[str, Any] = {}
    for name in FILTER_COLUMNS:
        value = row.value(name)
        if value is not None:
            parameters[name] = value
    if selection.conditions is not None:
        parameters["condition"] = selection.conditions
    if selection.team is not None:
        parameters.pop("model", None)
        parameters["team"] = selection.team
    parameters["tag"] = list(dict.fromkeys([*(selection.tags or ()), *extra_tags]))
    if expected_count is not None:
        # A tied vote counts as a fraction. This writes 12 as "12" and 12.5 as "12.5".
        parameters["n"] = f"{round(expected_count, 1):.10g}"
    return "#conversations?" + urlencode(parameters, doseq=True)
