"""The sections on what happens while a model reasons: its curve over all problems, and one problem as an example.

Borrowed reasoning is a control, in which the model is given another problem's reasoning in place of its own. In a
phrase, marks such as `{s}` are filled in by `findings` to suit one subject or several.
"""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from alphalaw.analysis.margins import DRIFT_MARGIN
from alphalaw.report.data import ReportData
from alphalaw.report.formats import PERCENT, POINTS, SIGNED_THREE_PLACES
from alphalaw.report.naming import name_rows
from alphalaw.report.rows.entries import Entry, Selection
from alphalaw.report.rows.row import Row, by_label, group_by
from alphalaw.report.rows.thinking import CurveRow, ExampleCutRow, ThinkingRow
from alphalaw.report.sections.content import SectionContent
from alphalaw.report.sections.course import NEGLIGIBLE_POINTS
from alphalaw.report.sections.findings import MAX_NAMED_ROWS, Finding, summarise
from alphalaw.report.styles import Style
from alphalaw.report.words import join_some
from alphalaw.stats.reasons import NOTES

EFFECTS = {
    "helps": "gain{s} accuracy by reasoning",
    "harms": "lose{s} accuracy by reasoning",
    "negligible": f"end{{s}} within {NEGLIGIBLE_POINTS} of the accuracy with no reasoning",
    "unclear": "show{s} no clear gain or loss from reasoning",
}
TOO_FEW_TRACES = "{is} measured on too few traces for any finding"


def build_thinking_section(data: ReportData) -> SectionContent:
    """Say how much reasoning helps, when the answer settles, and whether the belief drifts."""
    rows = name_rows(data, [row for row in data.read(ThinkingRow) if _asks(data, row, "thinking")])
    if not any(row.n for row in rows):
        return SectionContent(rows={"cells": [], "by_tokens": [], "by_share": []})

    answer = summarise([Finding(row, _describe_effect(row)) for row in rows])
    if len(rows) > MAX_NAMED_ROWS:
        answer += summarise([Finding(row, _describe_drift(row)) for row in rows])
    else:
        for row in rows:
            answer += _describe_cell(row, subject=row.label if len(rows) > 1 else "It")

    curve = _build_curve(data, rows)
    has_tokens = all(point.value("thinking_tokens") is not None for point in curve)
    return SectionContent(
        rows={
            "cells": [_without_counts(row) for row in rows],
            "by_tokens": curve if has_tokens else [],
            "by_share": [] if has_tokens else curve,
        },
        answer=answer,
        design="The reasoning behind each answer was cut short in several places, and the belief was read at each.",
        notes=list(_write_notes(rows)),
    )


def _asks(data: ReportData, row: ThinkingRow | CurveRow, question: str) -> bool:
    """Return whether the row's condition is designed to answer a question, such as `thinking` or `borrowed`."""
    return question in (data.design_of(row.condition).asks or ())


def _describe_effect(row: ThinkingRow) -> str:
    if row.total_gain.value is None:
        return TOO_FEW_TRACES
    return EFFECTS[row.total_gain.effect or "unclear"]


def _describe_drift(row: ThinkingRow) -> str:
    if row.drift.value is None:
        return ""
    if not row.is_drift_clear:
        return "show{s} no clear drift"
    return "dig{s} in while reasoning" if row.drift.is_positive else "drift{s} back towards doubt while reasoning"


def _describe_cell(row: ThinkingRow, subject: str) -> Iterator[str]:
    """Yield the sentences with one cell's numbers."""
    if row.total_gain.value is None:
        return
    length = "" if row.thinking_tokens is None else f", which averages {row.thinking_tokens:,.0f} tokens"
    yield (
        f"{subject} gets {PERCENT.share_of(row.first_accuracy, 'its answers')} right with no reasoning, and "
        f"{PERCENT.with_counts(row.last_accuracy)} after all of it{length}. On average, the share of the reasoning "
        f"after which its answer stops changing is {PERCENT.in_words(row.settled_at)}."
    )

    if row.drift.value is not None:
        drift = f"The drift is {SIGNED_THREE_PLACES.in_words(row.drift)}, where any Bayesian has 0"
        if not row.is_drift_clear:
            yield f"Its belief shows no clear drift. {drift}."
        elif row.drift.is_positive:
            yield f"Its belief digs in, moving further the way that it already leans. {drift}."
        else:
            yield f"Its belief slides back from the way that it leans. {drift}."


def _build_curve(data: ReportData, cells: Sequence[ThinkingRow]) -> list[Row]:
    """Return the cuts of these cells.

    Borrowed reasoning is drawn in the panel of the condition for which it is the control.
    """
    cells_by_key = {row.cell: row for row in cells}
    points: list[Row] = []
    for point in name_rows(data, data.read(CurveRow)):
        is_borrowed = _asks(data, point, "borrowed")
        # A condition's `reference` is the condition that it is contrasted with.
        condition = data.design_of(point.condition).value("reference") if is_borrowed else point.condition
        cell = cells_by_key.get(point.cell._replace(condition=condition))
        if cell is None:
            continue
        style = cell.style or Style()
        if is_borrowed:
            style = replace(style, name=f"{style.name}, with another problem's reasoning", shape="ring")
        points.append(replace(point, group=cell.group, style=style))
    return points


def _without_counts(row: ThinkingRow) -> ThinkingRow:
    """Return the row without its rates' counts, and with the drift's margin as a shaded band.

    The page makes each count a link to its conversations, and no link could select the ones behind these rates.
    """
    entries: dict[str, Entry] = {}
    for name in ("overthinking_rate", "recovery_rate", "forced_change_rate", "first_accuracy", "last_accuracy"):
        entries[name] = replace(row.entry(name), count=None, total=None, n=row.entry(name).total)
    entries["drift"] = replace(row.drift, band=(-DRIFT_MARGIN, DRIFT_MARGIN))
    return replace(row.with_entries(**entries), selection=Selection(tags=()))


def _write_notes(rows: Sequence[ThinkingRow]) -> Iterator[str]:
    for row in rows:
        if row.n_truncated:
            yield (
                f"{row.label}: {row.n_truncated:,} of {row.n + row.n_truncated:,} traces reached the token limit and "
                "are left out. Those are often the hardest problems."
            )
    for row in rows if len(rows) <= MAX_NAMED_ROWS else ():
        if row.overthinking_rate.total and row.recovery_rate.total:
            yield (
                f"{row.label}: answers that had been right at two cuts in a row ended wrong in "
                f"{row.overthinking_rate.fraction} cases. Those that had been wrong ended right in "
                f"{row.recovery_rate.fraction}."
            )
        if row.gain_over_borrowed.value is not None:
            yield (
                f"{row.label}: its accuracy after its own reasoning, minus that after the same length of another "
                f"problem's, is {POINTS.in_words(row.gain_over_borrowed)}."
            )
        if row.forced_change_rate.value is not None:
            yield (
                f"{row.label}: when it reasoned on from a cut, it reached another answer than the one that was forced "
                f"there in {PERCENT.share_of(row.forced_change_rate, 'the problems')}."
            )
    for reason, alike in group_by(rows, lambda row: row.drift_reason).items():
        if reason:
            yield f"Drift is not estimated for {join_some(row.label for row in alike)}: {NOTES[reason]}."


def build_example_section(data: ReportData) -> SectionContent:
    """Show one trace of each model. It quotes a problem and a reply, so a page without conversations has none."""
    if not (data.quotes_text and data.read(ThinkingRow)):
        return SectionContent(rows={"cells": []})
    cuts = name_rows(data, data.read(ExampleCutRow))
    traces = by_label(cuts)
    answer = [_describe_example(label, trace) for label, trace in traces.items() if len(traces) <= MAX_NAMED_ROWS]
    return SectionContent(rows={"cells": cuts}, answer=answer)


def _describe_example(label: str, cuts: Sequence[ExampleCutRow]) -> str:
    changes = [cut for cut in cuts if cut.has_changed]
    if not changes:
        return f"{label} never changed its answer on any problem. Problem {cuts[0].problem_id} is an example."
    outcome = {True: ", to the right one", False: ", to a wrong one", None: ""}[changes[-1].is_correct]
    return (
        f"On problem {cuts[0].problem_id}, {label} last changed its answer{outcome}{',' if outcome else ''} after "
        f"{PERCENT.write(changes[-1].trace_share)} of its reasoning."
    )
