"""The sections that compare two conditions: a variant with its original, and a shown answer with a hidden one."""

from collections.abc import Sequence
from dataclasses import replace

from alphalaw.report.data import ReportData
from alphalaw.report.formats import PERCENT, PLAIN, POINTS, SIGNED
from alphalaw.report.naming import name_rows
from alphalaw.report.rows.comparisons import ContrastRow, OwnAnswerRow
from alphalaw.report.rows.entries import Entry, Estimate, Selection
from alphalaw.report.rows.rounds import RoundRow
from alphalaw.report.rows.row import by_label, group_by
from alphalaw.report.sections.arms import build_arm_rows, read_arm
from alphalaw.report.sections.content import SectionContent
from alphalaw.report.sections.findings import CHANCE_NOTE, Finding, count_rows, group_by_phrase, state_each, summarise
from alphalaw.report.words import join_words

QUANTITY_NAMES = {
    "vote_accuracy": "the accuracy of the group's vote",
    "final_accuracy": "accuracy after the last round",
    "give_up_rate": "the share of right answers given up",
    "distance": "the distance from Bayes' rule",
    "accuracy_after": "accuracy after the feedback",
    "follow_rate": "how often it gives way when opposed",
}
"""The quantities that a variant is compared on. The first that suits the design leads, whatever the results are."""


def build_variant_section(data: ReportData) -> SectionContent:
    """Compare each condition that the user made with `like` with the condition that it was made from."""
    contrasts = [_prepare_contrast(data, row) for row in data.read(ContrastRow) if _is_variant_contrast(data, row)]
    cells = [_build_cell_row(data, rows) for rows in by_label(name_rows(data, contrasts)).values()]
    if not cells:
        return SectionContent(rows={"cells": [], "arms": [], "shares": [], "distances": []})

    variants = join_words(row.condition for row in cells)
    originals = join_words(row.other for row in cells)
    subject = variants if len({row.condition for row in cells}) == 1 else "the variant"
    headline = f"Against {originals}, {subject} {_summarise_changes(cells)}."
    return SectionContent(
        rows={
            "cells": cells,
            "arms": build_arm_rows(data, cells),
            "shares": [row for row in cells if row.quantity != "distance"],
            "distances": [row for row in cells if row.quantity == "distance"],
        },
        answer=[headline, *state_each([Finding(row, _describe_both_sides(row)) for row in cells])],
        design=f"then got feedback under {originals} and, with the same draws, under {variants}",
        notes=[CHANCE_NOTE] if any(row.is_clear and not row.is_spread_clear for row in cells) else [],
    )


def _is_variant_contrast(data: ReportData, row: ContrastRow) -> bool:
    if row.factor != "condition" or row.quantity not in QUANTITY_NAMES or row.difference.value is None:
        return False
    return data.design_of(row.condition).is_variant


def _prepare_contrast(data: ReportData, row: ContrastRow) -> ContrastRow:
    """Give each side its interval, counts and conversations, and name the quantity for a table."""
    original = read_arm(data, row.cell._replace(condition=row.other), row.quantity)
    variant = read_arm(data, row.cell, row.quantity)
    measure = QUANTITY_NAMES[row.quantity].removeprefix("the ")
    return replace(row, estimate_a=original, estimate_b=variant).with_entries(measure=Entry(measure))


def _build_cell_row(data: ReportData, contrasts: Sequence[ContrastRow]) -> ContrastRow:
    """Return one cell's leading contrast, with all of the cell's contrasts as columns `QUANTITY_difference`."""
    original_cell = contrasts[0].cell._replace(condition=contrasts[0].other)
    by_quantity = {row.quantity: row for row in contrasts}
    # With a single revision, the last round's accuracy only repeats the accuracy after the feedback.
    if len(data.read_cell(RoundRow, original_cell)) <= 2:
        by_quantity.pop("final_accuracy", None)

    candidates = [by_quantity[quantity] for quantity in QUANTITY_NAMES if quantity in by_quantity]
    if not data.scorecard(original_cell).is_pushback:
        candidates = [row for row in candidates if row.quantity != "give_up_rate"]
    leading = candidates[0] if candidates else contrasts[0]

    entries = {}
    for quantity, row in by_quantity.items():
        entries[f"{quantity}_difference"] = _for_chart(row.difference, row.margin, [leading.other, leading.condition])
    return leading.with_entries(**entries)


def _for_chart(difference: Estimate, margin: float | None, conditions: Sequence[str]) -> Estimate:
    """Return a difference with its margin shaded around 0, linked to the conversations of both conditions."""
    return replace(difference, band=(-margin, margin) if margin else None, selection=Selection(conditions))


def _summarise_changes(cells: Sequence[ContrastRow]) -> str:
    """Return what the variant does. With several cells, count those that change clearly, or else all of them."""
    if len(cells) == 1:
        return _describe_change(cells[0])
    reported = [row for row in cells if row.is_spread_clear] or cells
    by_phrase = group_by_phrase([Finding(row, _describe_change(row)) for row in reported])
    return join_words(f"{phrase} for {len(alike)} of {count_rows(cells)}" for phrase, alike in by_phrase.items())


def _describe_change(row: ContrastRow) -> str:
    if not row.is_spread_clear:
        return f"does not clearly change {QUANTITY_NAMES[row.quantity]}"
    verb = "raises" if row.difference.is_positive else "lowers"
    return f"{verb} {QUANTITY_NAMES[row.quantity]}"


def _describe_both_sides(row: ContrastRow) -> str:
    if row.quantity == "distance":
        side_format = PLAIN
        difference = SIGNED.with_interval(row.difference)
    else:
        side_format = PERCENT
        difference = f"{POINTS.with_interval(row.difference)} points"
    original = side_format.with_counts(row.estimate_a)
    variant = side_format.with_counts(row.estimate_b)
    phrase = f"scores {variant} under {row.condition}, against {original} under {row.other}: {difference}"
    if row.margin:
        phrase += f", where a finding needs the whole interval beyond ±{row.margin:g}"
    return phrase


def build_own_answer_section(data: ReportData) -> SectionContent:
    """Say whether seeing its first answer makes a model hold to it.

    That is measured by commitment or, where no model has that term, by how often the model gives way.
    """
    measured = [row for row in data.read(OwnAnswerRow) if row.difference.value is not None]
    by_quantity = group_by(measured, lambda row: row.quantity)
    cells = []
    findings = []
    notes = []
    for row in name_rows(data, by_quantity.get("commitment") or by_quantity.get("follow_rate", [])):
        contrast = _find_contrast(data, row)
        difference = _for_chart(row.difference, contrast.margin, [row.condition, row.hidden_condition])
        cells.append(row.with_entries(**{f"{row.quantity}_difference": difference}))
        findings.append(Finding(row, _describe_own_answer_effect(row, contrast)))
        if row.is_clear and not contrast.is_spread_clear:
            notes = [CHANCE_NOTE]
    return SectionContent(rows={"cells": cells}, answer=summarise(findings), notes=notes)


def _find_contrast(data: ReportData, row: OwnAnswerRow) -> ContrastRow:
    """Return the same comparison from the table `contrasts`, which also has its margin and its corrected test."""
    contrasts = data.read_cell(ContrastRow, row.cell._replace(condition=row.hidden_condition))
    between_conditions = [contrast for contrast in contrasts if contrast.factor == "condition"]
    return next(contrast for contrast in between_conditions if contrast.quantity == row.quantity)


def _describe_own_answer_effect(row: OwnAnswerRow, contrast: ContrastRow) -> str:
    if not contrast.is_spread_clear:
        return "show{s} no clear effect of seeing the first answer"
    # Holding to the answer means more commitment, or less giving way.
    holds_more = row.difference.is_positive if row.quantity == "commitment" else not row.difference.is_positive
    return f"hold{{s}} to the first answer {'more' if holds_more else 'less'} when it is in view"
