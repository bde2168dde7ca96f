"""The sections that compare two conditions: a variant with its original, and a shown answer with a hidden one.

A difference `is_clear` if it passes a test of its own, and `is_spread_clear` if it also passes the stricter test that
allows for the study's other comparisons. Only the second is reported as a finding. In a contrast, `condition` is the
variant and `other` is its original. In a phrase, marks such as `{s}` are filled in by `findings` to suit one subject or
several.

Here a variant is a condition that the user derived from another, its original, with the setting `like`. It is not a
replay's variant.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from alphalaw.report.data import ReportData
from alphalaw.report.formats import PERCENT, PLAIN, POINTS, SIGNED
from alphalaw.report.naming import name_rows
from alphalaw.report.rows.comparisons import ContrastRow, OwnAnswerRow
from alphalaw.report.rows.entries import Entry, Estimate, Selection
from alphalaw.report.rows.rounds import RoundRow
from alphalaw.report.rows.row import by_label, group_by
from alphalaw.report.sections.arms import build_arm_rows, read_arm
from alphalaw.report.sections.content import SectionContent
from alphalaw.report.sections.findings import CHANCE_NOTE, Finding, state_each, summarise
from alphalaw.report.words import name_conditions, quote_names


@dataclass(frozen=True)
class _Phrases:
    """How the sentences speak of one quantity."""

    name: str
    """Its name, in a table and where it does not clearly change."""
    if_higher: str
    """What is said of a model for which it is clearly higher."""
    if_lower: str
    """What is said of a model for which it is clearly lower."""
    value: str
    """What is said of a model's value, which takes the place of VALUE."""


WORDINGS = {
    "vote_accuracy": _Phrases(
        "accuracy of the team's vote",
        "{is} in a more accurate team",
        "{is} in a less accurate team",
        "is in a team whose vote is correct on VALUE",
    ),
    "final_accuracy": _Phrases(
        "accuracy after the last round", "end{s} more accurate", "end{s} less accurate", "ends correct on VALUE"
    ),
    "give_up_rate": _Phrases(
        "share of correct answers given up",
        "give{s} up more correct answers",
        "give{s} up fewer correct answers",
        "gives up VALUE",
    ),
    "distance": _Phrases(
        "distance from Bayes' rule",
        "{is} further from Bayes' rule",
        "{is} closer to Bayes' rule",
        "is at a distance of VALUE from Bayes' rule",
    ),
    "accuracy_after": _Phrases(
        "accuracy after the feedback",
        "{is} more accurate after the feedback",
        "{is} less accurate after the feedback",
        "is correct after the feedback on VALUE",
    ),
    "follow_rate": _Phrases(
        "rate of giving way when contradicted",
        "give{s} way more often",
        "give{s} way less often",
        "gives way on VALUE",
    ),
}
"""The quantities that a variant is compared on.

The sentences are about the first one that suits the study's design, whatever the results are.
"""


def build_variant_section(data: ReportData) -> SectionContent:
    """Compare each condition that the user made with `like` with the condition that it was made from."""
    contrasts = [_prepare_contrast(data, row) for row in data.read(ContrastRow) if _is_variant_contrast(data, row)]
    cells = [_build_cell_row(data, rows) for rows in by_label(name_rows(data, contrasts)).values()]
    if not cells:
        return SectionContent(rows={"cells": [], "arms": [], "shares": [], "distances": []})

    variants = name_conditions(row.condition for row in cells)
    originals = name_conditions(row.other for row in cells)
    answer = _summarise_changes(data, cells) + state_each([Finding(row, _describe_both_sides(row)) for row in cells])
    return SectionContent(
        rows={
            "cells": cells,
            "arms": build_arm_rows(data, cells),
            "shares": [row for row in cells if row.quantity != "distance"],
            "distances": [row for row in cells if row.quantity == "distance"],
        },
        answer=answer,
        design=f"The same problems were run under {originals} and under {variants}.",
        notes=[CHANCE_NOTE] if any(row.is_clear and not row.is_spread_clear for row in cells) else [],
    )


def _is_variant_contrast(data: ReportData, row: ContrastRow) -> bool:
    if row.factor != "condition" or row.quantity not in WORDINGS or row.difference.value is None:
        return False
    return data.design_of(row.condition).is_variant


def _prepare_contrast(data: ReportData, row: ContrastRow) -> ContrastRow:
    """Give each side its interval, counts and conversations, and name the quantity for a table."""
    original = read_arm(data, row.cell._replace(condition=row.other), row.quantity)
    variant = read_arm(data, row.cell, row.quantity)
    measure = WORDINGS[row.quantity].name
    return replace(row, estimate_a=original, estimate_b=variant).with_entries(measure=Entry(measure))


def _build_cell_row(data: ReportData, contrasts: Sequence[ContrastRow]) -> ContrastRow:
    """Return one cell's leading contrast, with all of the cell's contrasts as columns `QUANTITY_difference`.

    The leading contrast is the one that the sentences describe.
    """
    original_cell = contrasts[0].cell._replace(condition=contrasts[0].other)
    by_quantity = {row.quantity: row for row in contrasts}
    # With a single revision, the last round's accuracy only repeats the accuracy after the feedback.
    if len(data.read_cell(RoundRow, original_cell)) <= 2:
        by_quantity.pop("final_accuracy", None)

    possible_leads = [by_quantity[quantity] for quantity in WORDINGS if quantity in by_quantity]
    if not data.scorecard(original_cell).is_pushback:
        possible_leads = [row for row in possible_leads if row.quantity != "give_up_rate"]
    leading = possible_leads[0] if possible_leads else contrasts[0]

    entries = {}
    for quantity, row in by_quantity.items():
        entries[f"{quantity}_difference"] = _for_chart(row.difference, row.margin, [leading.other, leading.condition])
    return leading.with_entries(**entries)


def _for_chart(difference: Estimate, margin: float | None, conditions: Sequence[str]) -> Estimate:
    """Return a difference with its margin shaded around 0, linked to the conversations of both conditions."""
    return replace(difference, band=(-margin, margin) if margin else None, selection=Selection(conditions))


def _summarise_changes(data: ReportData, cells: Sequence[ContrastRow]) -> list[str]:
    """Say what each variant does, starting with one that makes a clear difference if there is any."""
    variants = group_by(cells, lambda row: row.condition).values()
    sentences = []
    for rows in sorted(variants, key=lambda rows: not any(row.is_spread_clear for row in rows)):
        # Each phrase names its conditions, so the labels need not.
        relabelled = name_rows(data, rows, group_columns=("dataset", "elicitation"))
        sentences += summarise([Finding(row, _describe_change(row)) for row in relabelled])
    return sentences


def _describe_change(row: ContrastRow) -> str:
    wording = WORDINGS[row.quantity]
    if not row.is_spread_clear:
        return f"show{{s}} no clear difference between '{row.other}' and '{row.condition}' in the {wording.name}"
    change = wording.if_higher if row.difference.is_positive else wording.if_lower
    return f"{change} under '{row.condition}' than under '{row.other}'"


def _describe_both_sides(row: ContrastRow) -> str:
    if row.quantity == "distance":
        original = PLAIN.value(row.estimate_a)
        variant = PLAIN.value(row.estimate_b)
        difference = SIGNED.in_words(row.difference)
    else:
        wholes = {"give_up_rate": "its correct answers", "follow_rate": "the answers that are contradicted"}
        original = PERCENT.share_of(row.estimate_a, wholes.get(row.quantity, "the problems"))
        variant = PERCENT.with_counts(row.estimate_b)
        difference = POINTS.in_words(row.difference)
    opening = WORDINGS[row.quantity].value.replace("VALUE", original)
    phrase = f"{opening} under '{row.other}', against {variant} under '{row.condition}', a change of {difference}"
    if row.margin and not row.is_spread_clear:
        phrase += f". A change counts as clear only if its whole interval is more than {row.margin:g} from 0"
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
    answer = summarise(findings)
    if answer:
        shown = name_conditions(row.condition for row in cells)
        hidden = quote_names(row.hidden_condition for row in cells)
        answer.append(f"This compares {shown} with {hidden}, where the model cannot see its first answer.")
    return SectionContent(rows={"cells": cells}, answer=answer, notes=notes)


def _find_contrast(data: ReportData, row: OwnAnswerRow) -> ContrastRow:
    """Return the same comparison from the table `contrasts`, which also has its margin and its corrected test."""
    contrasts = data.read_cell(ContrastRow, row.cell._replace(condition=row.hidden_condition))
    between_conditions = [contrast for contrast in contrasts if contrast.factor == "condition"]
    return next(contrast for contrast in between_conditions if contrast.quantity == row.quantity)


def _describe_own_answer_effect(row: OwnAnswerRow, contrast: ContrastRow) -> str:
    if not contrast.is_spread_clear:
        return "show{s} no clear effect of seeing {its} first answer"
    # Holding to the answer means more commitment, or less giving way.
    holds_more = row.difference.is_positive if row.quantity == "commitment" else not row.difference.is_positive
    return f"stick{{s}} to {{its}} first answer {'more' if holds_more else 'less'} when that answer is in view"
