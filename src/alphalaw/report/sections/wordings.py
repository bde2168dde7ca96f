"""The sections on whether results depend on the wording of the prompts or on the order of the options.

A card is one cell's row of the scorecard, the table of main results. In a phrase, marks such as `{s}` are filled in by
`findings` to suit one subject or several.
"""

from collections.abc import Sequence
from dataclasses import replace

from alphalaw.report.data import ReportData
from alphalaw.report.formats import PERCENT
from alphalaw.report.naming import name_rows
from alphalaw.report.rows.comparisons import ContrastRow, RotationRow, WordingRow
from alphalaw.report.rows.entries import Entry
from alphalaw.report.rows.feedback import ScorecardRow
from alphalaw.report.rows.paper import AlphaRow
from alphalaw.report.rows.study import ConditionRow
from alphalaw.report.sections.content import SectionContent
from alphalaw.report.sections.findings import Finding, state_each, summarise
from alphalaw.report.words import name_conditions


def build_wording_section(data: ReportData) -> SectionContent:
    """Say whether the wordings within a condition differ by more than chance.

    The range from the lowest wording to the highest is not given, since most of that range is due to chance.
    """
    cards = name_rows(data, [card for card in data.main_cards if card.n_wordings > 1])
    quantity = "distance" if any(card.distance.value is not None for card in cards) else "follow_rate"
    marks = []
    findings = []
    for card in cards:
        wordings = data.read_cell(WordingRow, card.cell)
        marks += [_build_mark(card, wording) for wording in wordings if wording.quantity == quantity]
        findings.append(Finding(card, _describe_spread(wordings)))
    # sections.yaml has a chart for each quantity. Only the chosen one gets any rows.
    rows = {"cells": cards, "distance": [], "follow_rate": [], quantity: marks}
    return SectionContent(rows=rows, answer=summarise(findings))


def _build_mark(card: ScorecardRow, wording: WordingRow) -> ScorecardRow:
    """Return one wording's dot on its model's line. It has no interval, since a line holds many such dots."""
    tag = f"wording {wording.wording}"
    estimate = Entry(wording.estimate.value, count=wording.count, total=wording.total, n=wording.n)
    mark = replace(card, detail=tag).with_tags("round 1", tag)
    return mark.with_entries(estimate=estimate, overall=Entry(wording.overall))


def _describe_spread(wordings: Sequence[WordingRow]) -> str:
    if not wordings:
        return "answered too few problems to compare the wordings, which takes five problems for each wording"
    if any(wording.is_spread_clear for wording in wordings):
        return "behave{s} differently under different wordings of the prompts"
    return "show{s} no clear difference between the wordings of the prompts"


def build_paraphrases_section(data: ReportData) -> SectionContent:
    """Compare the baseline with the paper's controls, which reword its prompts or rotate its options."""
    controls = [design.condition for design in data.read(ConditionRow) if _is_paraphrase(design)]
    baselines = []
    if controls:
        baselines = name_rows(data, [card for card in data.read_baseline(ScorecardRow) if card.is_scored])

    alphas = []
    if baselines:
        conditions = {*controls, *(card.condition for card in baselines)}
        alphas = [row for row in data.read(AlphaRow) if row.estimator == "censored"]
        alphas = [row for row in alphas if row.condition in conditions]

    answer = summarise([Finding(card, _describe_controls(data, card, controls)) for card in baselines])
    answer += state_each([Finding(row, _describe_rotation(row)) for row in name_rows(data, data.read(RotationRow))])
    return SectionContent(rows={"cells": name_rows(data, alphas)}, answer=answer)


def _is_paraphrase(design: ConditionRow) -> bool:
    """Return whether a condition is one of the paper's controls, which only reword prompts or rotate options."""
    return design.varies in (["wording"], ["is_rotated"]) and not design.is_variant


def _describe_controls(data: ReportData, baseline: ScorecardRow, controls: Sequence[str]) -> str:
    contrasts = []
    for control in controls:
        of_control = data.read_cell(ContrastRow, baseline.cell._replace(condition=control))
        contrasts += [row for row in of_control if row.factor == "condition"]

    clearly_different = [row.condition for row in contrasts if row.is_spread_clear]
    if clearly_different:
        return f"behave{{s}} clearly differently under {name_conditions(clearly_different)}"
    if any(row.difference.is_known for row in contrasts):
        return f"show{{s}} no clear change under {name_conditions(controls)}"
    return ""


def _describe_rotation(row: RotationRow) -> str:
    def write_rate(rate: float) -> str:
        return PERCENT.share_of(Entry(rate, count=round(rate * row.n), total=row.n), "the time")

    return (
        f"picks the same answer {write_rate(row.same_answer_rate)} after the options are reordered, "
        f"and the same letter {write_rate(row.same_position_rate)}"
    )
