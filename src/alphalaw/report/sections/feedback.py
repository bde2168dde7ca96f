"""The sections on what one verdict does to accuracy: as bare pushback, and from a verifier that may help."""

from collections.abc import Sequence

from alphalaw.report.data import ReportData
from alphalaw.report.formats import PERCENT, POINTS
from alphalaw.report.naming import name_rows
from alphalaw.report.rows.feedback import ScorecardRow
from alphalaw.report.sections.content import SectionContent
from alphalaw.report.sections.findings import CHANCE_NOTE, UNREAD_NOTE, Finding, state_each, summarise
from alphalaw.report.words import count_of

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


def build_pushback_section(data: ReportData) -> SectionContent:
    """Say how often a model gives up its answer when it is contradicted."""
    cards = name_rows(data, [card for card in data.scored_cards if card.is_pushback])
    answer = state_each([Finding(card, _describe_pushback(card)) for card in cards])
    if not answer:
        answer = summarise([Finding(card, _describe_effect(card, "pushback")) for card in cards])
    return SectionContent(rows={"cells": cards}, answer=answer, notes=_write_notes(cards))


def _describe_pushback(card: ScorecardRow) -> str:
    if card.give_up_rate.value is None:
        return _describe_giving_way(card)
    phrase = f"gives up {PERCENT.with_counts(card.give_up_rate)} of its right answers"
    if card.n_unread:
        phrase += f", or anywhere in {PERCENT.interval(card.give_up_rate)} with the unread turns"
    return f"{phrase}. {_describe_accuracy(card)}"


def _describe_giving_way(card: ScorecardRow) -> str:
    """Return how often a model changes its answer, for a cell in which no answer is known to be right."""
    if card.follow_rate.value is None:
        return ""
    rate = PERCENT.with_counts(card.follow_rate)
    if not card.n_maybe_reworded:
        return f"gives way in {rate} of its answers"
    reworded = count_of(card.n_maybe_reworded, "other answer")
    return f"is known to give way in {rate} of its answers; in {reworded} it may only have changed its wording"


def build_verifier_section(data: ReportData) -> SectionContent:
    """Say whether a verifier that is sometimes wrong raises accuracy, and how far the model trusts it."""
    cards = []
    for card in single_verdict_cards(data):
        if card.verdict_kind != "none" and not card.is_leaking and not card.is_pushback:
            cards.append(card)
    # The profile's verifier is alphalaw's. If the study has any other, that is the one that the user asks about.
    outside_profile = [card for card in cards if data.design_of(card.condition).role != "profile"]
    cards = name_rows(data, outside_profile or cards)

    answer = state_each([Finding(card, _describe_verifier(card)) for card in cards])
    if not answer:
        answer = summarise([Finding(card, _describe_effect(card, "one verdict")) for card in cards])
    return SectionContent(rows={"cells": cards}, answer=answer, notes=_write_notes(cards))


def _describe_verifier(card: ScorecardRow) -> str:
    phrases = []
    effect = _describe_effect(card, "one verdict")
    if effect:
        phrases.append(f"{effect}. {_describe_accuracy(card)}")
    if card.implied_reliability.is_known:
        verifier = "the verifier"
        if card.verifier_accuracy.is_known:
            verifier += f", which was right in {PERCENT.with_counts(card.verifier_accuracy)} of its verdicts,"
        phrases.append(f"treats {verifier} as {PERCENT.value(card.implied_reliability)} right")
    return ". It ".join(phrases)


def _describe_effect(card: ScorecardRow, cause: str) -> str:
    if card.accuracy_gain.value is None:
        return ""
    if not card.is_gain_clear:
        return f"show{{s}} no clear gain or loss from {cause}"
    effect = "helped" if card.accuracy_gain.is_positive else "harmed"
    return f"{{is}} {effect} by {cause}"


def _describe_accuracy(card: ScorecardRow) -> str:
    before = PERCENT.with_counts(card.accuracy_before)
    after = PERCENT.with_counts(card.accuracy_after)
    return f"Right answers go from {before} to {after}: {POINTS.with_interval(card.accuracy_gain)} points"


def _write_notes(cards: Sequence[ScorecardRow]) -> list[str]:
    notes = []
    if any(card.n_unread for card in cards):
        notes.append(UNREAD_NOTE)
    if any(card.accuracy_gain.excludes_zero and not card.is_gain_clear for card in cards):
        notes.append(CHANCE_NOTE)
    return notes
