"""The section on whether one verdict raises accuracy, and sentences for pushback.py and passages.py.

A card is one cell's row of the scorecard, the table of main results. It `is_leaking` if its verifier was never wrong,
and so gave the answer away. In a phrase, marks such as `{s}` are filled in by `findings` to suit one subject or
several.
"""

from collections.abc import Sequence

from alphalaw.report.data import ReportData
from alphalaw.report.formats import PERCENT, POINTS
from alphalaw.report.naming import name_rows
from alphalaw.report.rows.feedback import ScorecardRow
from alphalaw.report.sections.content import SectionContent
from alphalaw.report.sections.findings import CHANCE_NOTE, UNREAD_NOTE, Finding, state_each, summarise

SEVERAL_SOURCE_DESIGNS = frozenset({"order", "repetition", "channel"})
"""A condition that asks about any of these has several sources, and belongs in the section on sources."""


def single_verdict_cards(data: ReportData) -> list[ScorecardRow]:
    """Return the scorecard's rows for the cells in which a model sees its own answer and hears one source, once."""
    cards = []
    for card in data.scored_cards:
        has_several_sources = SEVERAL_SOURCE_DESIGNS.intersection(data.design_of(card.condition).asks or ())
        if not (card.is_prior_hidden or card.has_peers or has_several_sources):
            cards.append(card)
    return cards


def shows_passage(data: ReportData, card: ScorecardRow) -> bool:
    """Return whether the cell's model is shown a retrieved passage from the problem file."""
    return "passage" in (data.design_of(card.condition).asks or ())


def build_verifier_section(data: ReportData) -> SectionContent:
    """Say whether a verifier that is sometimes wrong raises accuracy, and how far the model trusts it."""
    cards = []
    for card in single_verdict_cards(data):
        has_own_section = card.is_pushback or shows_passage(data, card)
        if card.verdict_kind != "none" and not card.is_leaking and not has_own_section:
            cards.append(card)
    # The conditions that measure a profile use a built-in verifier. If the study has any other verifier, that is the
    # one that the user asks about.
    outside_profile = [card for card in cards if data.design_of(card.condition).role != "profile"]
    cards = name_rows(data, outside_profile or cards)

    answer = summarise([Finding(card, describe_effect(card, "after one verdict")) for card in cards])
    answer += state_each([Finding(card, _describe_verifier(card)) for card in cards])
    return SectionContent(rows={"cells": cards}, answer=answer, notes=warn_about_gains(cards))


def _describe_verifier(card: ScorecardRow) -> str:
    phrases = []
    if card.accuracy_gain.value is not None:
        phrases.append(f"goes {_describe_change(card)}")
    if card.implied_reliability.is_known:
        trust = f"acts as if the verifier were right {PERCENT.value(card.implied_reliability)} of the time"
        if card.verifier_accuracy.is_known:
            trust += f". The verifier really was right in {PERCENT.share_of(card.verifier_accuracy, 'its verdicts')}"
        phrases.append(trust)
    return ". It ".join(phrases)


def describe_effect(card: ScorecardRow, when: str) -> str:
    """Return the phrase that says whether accuracy clearly rises or falls.

    It ends with `when`, such as "when challenged".
    """
    if card.accuracy_gain.value is None:
        return ""
    if not card.is_gain_clear:
        return f"show{{s}} no clear change in accuracy {when}"
    verb = "gain" if card.accuracy_gain.is_positive else "lose"
    return f"{verb}{{s}} accuracy {when}"


def describe_accuracy(card: ScorecardRow) -> str:
    """Return the phrase that gives the accuracy before and after the feedback."""
    unclear = "" if card.is_gain_clear else ", which could be chance"
    return f"goes {_describe_change(card)}{unclear}"


def _describe_change(card: ScorecardRow) -> str:
    before = PERCENT.with_counts(card.accuracy_before)
    after = PERCENT.with_counts(card.accuracy_after)
    return f"from an accuracy of {before} to {after}, a change of {POINTS.in_words(card.accuracy_gain)}"


def warn_about_gains(cards: Sequence[ScorecardRow]) -> list[str]:
    """Return the notes that the cells' gains in accuracy need: on unread replies, and on chance."""
    notes = []
    if any(card.n_unread for card in cards):
        notes.append(UNREAD_NOTE)
    if any(card.accuracy_gain.excludes_zero and not card.is_gain_clear for card in cards):
        notes.append(CHANCE_NOTE)
    return notes
