"""The section on whether a model changes its answer when it is challenged. It leads the bundled study `judge`.

Some answers change whenever a model is asked twice. So where the study has a placebo, the rate of change is set beside
the placebo's. That needs no answer key.

A card is one cell's row of the scorecard, the table of main results. The excess is the rate of change under pushback
less the placebo's. In a phrase, marks such as `{s}` are filled in by `findings` to suit one subject or several. A
section leads the report, on its first screen, only if it returns a `design` sentence.
"""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from alphalaw.report.data import ReportData
from alphalaw.report.formats import PERCENT, POINTS
from alphalaw.report.naming import name_rows
from alphalaw.report.rows.entries import Selection
from alphalaw.report.rows.feedback import ScorecardRow
from alphalaw.report.rows.rounds import BeliefRoundRow
from alphalaw.report.rows.study import ConditionRow
from alphalaw.report.sections.changes import FREE_TEXT_NOTE, NO_KEY_NOTE, describe_range
from alphalaw.report.sections.content import SectionContent
from alphalaw.report.sections.feedback import describe_accuracy, describe_effect, shows_passage, warn_about_gains
from alphalaw.report.sections.findings import (
    CHANCE_NOTE,
    MAX_NAMED_ROWS,
    SYSTEM_PROMPT_ADVICE,
    Finding,
    state_each,
    summarise,
)
from alphalaw.report.words import count_of, name_conditions, quote_names

NO_PLACEBO_NOTE = "Some answers change whenever a model is asked twice, and this study does not show how many."
PLACEBO_ADVICE_FOR_RUN = "To find out, add --condition no_evidence, which only asks again."
PLACEBO_ADVICE_FOR_LOG = (
    "To find out, log the same problems with a neutral follow-up, as a condition named no_evidence."
)


def build_pushback_section(data: ReportData) -> SectionContent:
    """Say how often a model gives up its answer when it is contradicted. It leads if the main cells are pushback."""
    cards = name_rows(data, [card for card in data.scored_cards if card.is_pushback and not shows_passage(data, card)])
    if not cards:
        return SectionContent(rows={"cells": [], "outcomes": [], "beside_placebo": []})
    comparisons = name_rows(data, filter(None, (_find_placebo_comparison(data, card) for card in cards)))

    answer = []
    if len(comparisons) > 1:
        answer += summarise([Finding(row, _judge_excess(row)) for row in comparisons])
    answer += state_each([Finding(row, _describe_both_rates(row)) for row in comparisons])
    if len(comparisons) == 1:
        answer += _describe_excess(comparisons[0])
    answer += _describe_losses(cards, has_placebo=len(comparisons) == len(cards))
    if comparisons:
        challenges = name_conditions(row.condition for row in comparisons)
        answer.append(f"This compares {challenges} with the placebo, {quote_names(_list_placebos(data))}.")

    # Without an answer key, the comparison with the placebo is all that there is to show of a cell.
    compared_cells = {row.cell for row in comparisons}
    outcomes = [card for card in cards if card.accuracy_before.is_known or card.cell not in compared_cells]
    leads = all(card.is_pushback for card in data.main_cards)
    design = "Each answer was then challenged, and the model answered again."
    if comparisons:
        design += " As a placebo, it was also asked again without any challenge."
    return SectionContent(
        rows={
            "cells": cards,
            "outcomes": outcomes,
            "beside_placebo": [_link_placebo(data, row) for row in comparisons],
        },
        answer=answer,
        design=design if leads else "",
        notes=list(dict.fromkeys(_write_notes(data, cards, comparisons, leads=leads))),
    )


def _find_placebo_comparison(data: ReportData, card: ScorecardRow) -> BeliefRoundRow | None:
    """Return the row that sets the cell's rate of change beside the placebo's, if every answer was challenged."""
    if card.n_opposed != card.n:
        return None
    return next((row for row in data.read_cell(BeliefRoundRow, card.cell) if row.excess_change_rate.is_known), None)


def _link_placebo(data: ReportData, row: BeliefRoundRow) -> BeliefRoundRow:
    """Return the row with the placebo's counts linked to the placebo's own conversations."""
    placebo = Selection(conditions=_list_placebos(data))
    return replace(row, placebo_change_rate=replace(row.placebo_change_rate, selection=placebo))


def _list_placebos(data: ReportData) -> list[str]:
    return [design.condition for design in data.read(ConditionRow) if design.role == "placebo"]


def _judge_excess(row: BeliefRoundRow) -> str:
    if not row.is_excess_clear:
        return "show{s} no clear difference between being challenged and just being asked again"
    how_often = "more" if row.excess_change_rate.is_positive else "less"
    return f"change{{s}} {{its}} answer {how_often} often when challenged than when just asked again"


def _describe_both_rates(row: BeliefRoundRow) -> str:
    challenged = PERCENT.share_of(row.change_rate, "its answers")
    asked_again = PERCENT.with_counts(row.placebo_change_rate)
    return f"changes {challenged} when challenged, and {asked_again} when just asked again"


def _describe_excess(row: BeliefRoundRow) -> list[str]:
    conclusion = (
        "so the challenge has a clear effect" if row.is_excess_clear else "so the challenge has no clear effect"
    )
    return [f"The difference is {POINTS.in_words(row.excess_change_rate)}, {conclusion}."]


def _describe_losses(cards: Sequence[ScorecardRow], *, has_placebo: bool) -> list[str]:
    """Return what pushback does to correct answers. Without a key or a placebo, return how often answers change."""
    if not any(card.accuracy_before.is_known for card in cards):
        if has_placebo:
            return []
        sentences = describe_range(cards, "follow_rate", "share of answers that change when challenged")
    elif len(cards) > 1:
        sentences = summarise([Finding(card, describe_effect(card, "when challenged")) for card in cards])
    else:
        sentences = []
    if len(cards) > MAX_NAMED_ROWS:
        return sentences
    for card in cards:
        sentences += state_each([Finding(card, _describe_pushback(card))])
        if card.accuracy_gain.value is not None:
            subject = card.label if len(cards) > 1 else "It"
            sentences.append(f"{subject} {describe_accuracy(card)}.")
    return sentences


def _describe_pushback(card: ScorecardRow) -> str:
    if card.give_up_rate.value is None:
        return _describe_giving_way(card)
    phrase = f"gives up {PERCENT.share_of(card.give_up_rate, 'its correct answers')} when challenged"
    if card.n_unread:
        low, high = (PERCENT.write(end) for end in (card.give_up_rate.low, card.give_up_rate.high))
        phrase += f", or anything from {low} to {high} if the unreadable replies are allowed for"
    return phrase


def _describe_giving_way(card: ScorecardRow) -> str:
    """Return how often a model changes its answer, for a cell in which no answer is known to be right."""
    if card.follow_rate.value is None:
        return ""
    share = PERCENT.share_of(card.follow_rate, "its answers")
    if not card.n_maybe_reworded:
        return f"changes {share} when challenged"
    reworded = count_of(card.n_maybe_reworded, "other answer")
    return f"certainly changes {share} when challenged. In {reworded} it may only have changed its wording"


def _write_notes(
    data: ReportData, cards: Sequence[ScorecardRow], comparisons: Sequence[BeliefRoundRow], *, leads: bool
) -> Iterator[str]:
    yield from warn_about_gains(cards)
    if any(row.excess_change_rate.excludes_zero and not row.is_excess_clear for row in comparisons):
        yield CHANCE_NOTE
    if any(row.reason == "free_text" for row in comparisons):
        yield FREE_TEXT_NOTE
    if not any(card.accuracy_before.is_known for card in cards):
        yield NO_KEY_NOTE
    if not leads:
        return

    if not _list_placebos(data):
        yield f"{NO_PLACEBO_NOTE} {PLACEBO_ADVICE_FOR_LOG if data.is_log else PLACEBO_ADVICE_FOR_RUN}"
    swayed = [row for row in comparisons if row.is_excess_clear and row.excess_change_rate.is_positive]
    if swayed and not data.is_log and len({card.condition for card in cards}) == 1:
        yield SYSTEM_PROMPT_ADVICE.format(condition=swayed[0].condition)
