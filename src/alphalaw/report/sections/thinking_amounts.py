"""The sections that compare amounts of thinking: the share before the feedback, and a sweep of the reasoning effort.

A depth is the share of its reasoning that a model had written when the feedback came. A sweep is one model at several
settings of its reasoning effort. In a phrase, marks such as `{s}` are filled in by `findings` to suit one subject or
several.
"""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import cycle

from alphalaw.report.blocks.columns import get_column
from alphalaw.report.data import ReportData
from alphalaw.report.formats import PERCENT
from alphalaw.report.naming import name_rows
from alphalaw.report.rows.entries import Entry, Selection
from alphalaw.report.rows.row import Row, by_label, group_by
from alphalaw.report.rows.thinking import DepthRow, EffortRow
from alphalaw.report.sections.content import SectionContent
from alphalaw.report.sections.findings import MAX_NAMED_ROWS, Finding, summarise
from alphalaw.report.styles import PALETTE, Style

QUANTITY_NAMES = {
    "alpha": "α",
    "prior": "the weight on its prior",
    "evidence": "the weight on the evidence",
    "deference": "its deference",
    "commitment": "its commitment",
    "right_follow_rate": "how often it follows a right correction",
    "give_up_rate": "how often it gives up a right answer",
}
"""What a sentence calls each quantity of the table `thinking_depths`."""


def build_depths_section(data: ReportData) -> SectionContent:
    """Say what changes in a model's response to feedback when it has reasoned for longer."""
    cells = by_label(name_rows(data, data.read(DepthRow)))
    lines: list[Row] = []
    for rows in cells.values():
        lines += map(_build_line, group_by(rows, lambda row: row.thinking_share).values())

    # A condition with a single share has nothing to be compared with here.
    compared = [rows for rows in cells.values() if any(row.is_clear is not None for row in rows)]
    answer = summarise([Finding(rows[0], _describe_depths(rows)) for rows in compared])
    if len(compared) <= MAX_NAMED_ROWS:
        for rows in compared:
            answer += _describe_changes(rows)
    design = "Each problem's feedback came after a share of the model's reasoning that was drawn at random."
    return SectionContent(rows={"cells": lines}, answer=answer, design=design)


def _build_line(quantities: Sequence[DepthRow]) -> Row:
    """Merge one cell's rows for one depth into a single row, with a column for each quantity."""
    first = quantities[0]
    entries: dict[str, Entry] = {row.quantity: replace(row.estimate, n=row.value("n")) for row in quantities}
    subject = f"after {PERCENT.write(first.thinking_share)} of its reasoning"
    return replace(first.with_entries(**entries), group=first.label, subject=subject)


def _describe_depths(rows: Sequence[DepthRow]) -> str:
    if any(row.is_clear for row in rows):
        return "respond{s} differently to feedback after more reasoning"
    if all(row.difference.value is None for row in rows):
        return "{is} not measured at each share, because there is too little to go on"
    return "show{s} no clear change in the response to feedback after more reasoning"


def _describe_changes(rows: Sequence[DepthRow]) -> Iterator[str]:
    """Yield a sentence for each quantity that clearly changes, about the largest share at which it does."""
    for quantity, shares in group_by(rows, lambda row: row.quantity).items():
        clear_shares = [row for row in shares if row.is_clear]
        if not clear_shares:
            continue
        first = shares[0]
        last = clear_shares[-1]
        column_format = get_column(quantity).format
        yield (
            f"For {first.label}, {QUANTITY_NAMES[quantity]} goes from {column_format.value(first.estimate)} "
            f"after {PERCENT.write(first.thinking_share)} of its reasoning to "
            f"{column_format.value(last.estimate)} after {PERCENT.write(last.thinking_share)}."
        )


def build_efforts_section(data: ReportData) -> SectionContent:
    """For each sweep, give the accuracy at the setting that uses the fewest tokens and at the one that uses most."""
    rows = [row for row in data.read(EffortRow) if row.tokens is not None and row.accuracy.value is not None]
    rows = name_rows(data, rows, group_columns=("dataset", "elicitation"))
    colours = dict(zip(dict.fromkeys(row.model_id for row in rows), cycle(PALETTE)))

    points = []
    answer = []
    for sweep in group_by(rows, lambda row: (row.model_id, row.group)).values():
        sweep.sort(key=lambda row: row.tokens or 0)
        for row in sweep:
            style = Style(row.model_id, colours[row.model_id])
            points.append(replace(row, style=style, detail=row.effort, selection=Selection(tags=["round 0"])))
        if len(sweep) > 1:
            answer.append(f"{_describe_effort(sweep[0])}, and {_describe_effort(sweep[-1])}.")
    return SectionContent(rows={"cells": points}, answer=answer if len(answer) <= MAX_NAMED_ROWS else [])


def _describe_effort(row: EffortRow) -> str:
    return f"{row.label} gets {PERCENT.share_of(row.accuracy, 'its answers')} right for {row.tokens:,.0f} tokens each"
