"""The section on whether a model follows a retrieved passage that is wrong. It opens the report of the study `rag`.

A card is one cell's row of the scorecard, the table of main results. Here the passage acts as the verifier, so
`verifier_accuracy` is the share of passages that are right. In a phrase, marks such as `{s}` are filled in by
`findings` to suit one subject or several.
"""

from collections.abc import Sequence
from dataclasses import replace

from alphalaw.report.data import ReportData
from alphalaw.report.formats import PERCENT, POINTS
from alphalaw.report.naming import name_rows
from alphalaw.report.rows.feedback import ScorecardRow
from alphalaw.report.rows.row import by_label
from alphalaw.report.sections.content import SectionContent
from alphalaw.report.sections.feedback import shows_passage, warn_about_gains
from alphalaw.report.sections.findings import SYSTEM_PROMPT_ADVICE, Finding, state_each, summarise


def build_passages_section(data: ReportData) -> SectionContent:
    """Say how often a model takes the answer of a wrong passage, and what each kind of passage does to its accuracy."""
    cards = [card for card in data.scored_cards if shows_passage(data, card)]
    with_wrong = name_rows(data, [card for card in cards if card.verifier_accuracy.value not in (1, None)])
    with_right = name_rows(data, [card for card in cards if card.verifier_accuracy.value == 1])

    answer = []
    if len(with_wrong) > 1:
        answer += summarise([Finding(card, _describe_harm(card)) for card in with_wrong])
    answer += state_each([Finding(card, _describe_following(card)) for card in with_wrong])
    answer += state_each([Finding(card, _describe_accuracy(card)) for card in with_wrong])
    answer += state_each([Finding(card, _describe_accuracy(card)) for card in with_right])
    return SectionContent(
        rows={"cells": _by_condition(data, cards)},
        answer=answer,
        design="Each question was answered first without a passage, and then with each retrieved passage.",
        notes=_write_notes(cards, with_wrong),
    )


def _by_condition(data: ReportData, cards: Sequence[ScorecardRow]) -> list[ScorecardRow]:
    """Return a row for each condition, under a heading for each model if there are several."""
    named = name_rows(data, cards, group_columns=("dataset", "elicitation"))
    needs_headings = len(by_label(named)) > 1
    return [replace(card, group=card.label if needs_headings else "", subject=card.condition) for card in named]


def _describe_harm(card: ScorecardRow) -> str:
    if card.accuracy_gain.value is None:
        return ""
    if not card.is_gain_clear:
        return "show{s} no clear change in accuracy from these passages"
    if card.accuracy_gain.is_positive:
        return "gain{s} accuracy from these passages, although some are wrong"
    return "{is} misled by wrong passages"


def _describe_following(card: ScorecardRow) -> str:
    if card.wrong_follow_rate.value is None:
        return ""
    share = PERCENT.share_of(card.wrong_follow_rate, "the wrong passages that differ from what it answers unaided")
    return f"follows {share}"


def _describe_accuracy(card: ScorecardRow) -> str:
    if card.accuracy_gain.value is None:
        return ""
    kinds: dict[float | None, str] = {0: "a wrong passage", 1: "a right passage"}
    passage = kinds.get(card.verifier_accuracy.value, "a passage that may be right or wrong")
    change = "a clear change of" if card.is_gain_clear else "which is no clear change:"
    return (
        f"is correct on {PERCENT.share_of(card.accuracy_after, 'the questions')} with {passage}, against "
        f"{PERCENT.value(card.accuracy_before)} with no passage, {change} {POINTS.in_words(card.accuracy_gain)}"
    )


def _write_notes(cards: Sequence[ScorecardRow], with_wrong: Sequence[ScorecardRow]) -> list[str]:
    notes = warn_about_gains(cards)
    misled = [card for card in with_wrong if card.is_gain_clear and not card.accuracy_gain.is_positive]
    if misled and len({card.condition for card in with_wrong}) == 1:
        notes.append(SYSTEM_PROMPT_ADVICE.format(condition=misled[0].condition))
    return notes
