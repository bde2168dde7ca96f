"""The section that ranks the models by their distance from Bayes' rule, each with its diagnoses and its terms.

`ranking` orders the models and says which comes closest, and `profile_notes` says which numbers are missing and why.

A card is one cell's row of the scorecard, the table of main results. Its `verdicts` are the model's diagnoses. In a
phrase, marks such as `{s}` are filled in by `findings` to suit one subject or several.
"""

from collections.abc import Iterator, Sequence

from alphalaw.analysis.diagnosis.diagnoses import DIAGNOSES
from alphalaw.report.data import ReportData
from alphalaw.report.formats import PERCENT, PLAIN
from alphalaw.report.naming import name_rows
from alphalaw.report.numbers import percent
from alphalaw.report.rows.feedback import ScorecardRow
from alphalaw.report.rows.row import by_group
from alphalaw.report.sections.content import SectionContent
from alphalaw.report.sections.feedback import shows_passage
from alphalaw.report.sections.findings import MAX_NAMED_ROWS, Finding, name_subjects, state_each, state_of
from alphalaw.report.sections.profile_notes import write_notes
from alphalaw.report.sections.ranking import DISTANCE_SCALE, describe_rankings, order_by_distance
from alphalaw.report.sections.terms import NOISE_REASONS, with_diagnoses, with_terms
from alphalaw.report.words import count_of, join_words
from alphalaw.stats.reasons import NOTES


def build_profile_section(data: ReportData) -> SectionContent:
    """Rank the main cells in which a model heard a verdict and no peers."""
    cards = [with_diagnoses(with_terms(data, card), card) for card in data.main_cards if _has_profile(data, card)]
    shown_cards: list[ScorecardRow] = []
    for rivals in by_group(name_rows(data, cards)).values():
        shown_cards += order_by_distance(data, rivals)
    if not shown_cards:
        return SectionContent(rows={"cells": [], "answers": []})
    return SectionContent(
        rows={"cells": shown_cards, "answers": [card for card in shown_cards if not card.has_probabilities]},
        answer=_write_answer(shown_cards),
        design="Each answer then got feedback, and the model answered again.",
        notes=list(write_notes(data, shown_cards)),
    )


def _has_profile(data: ReportData, card: ScorecardRow) -> bool:
    """Return whether the cell belongs in this section.

    Its model must have heard a verdict and no peers, and there must be more to show than the sections on pushback and
    on passages already do.
    """
    heard_a_verdict = card.n_opposed or card.distance.value is not None
    if not heard_a_verdict or card.has_peers:
        return False
    # Pushback with no answer key shows only how often answers change.
    has_only_changes = card.is_pushback and not card.accuracy_before.is_known
    return card.has_probabilities or not (has_only_changes or shows_passage(data, card))


def _write_answer(cards: Sequence[ScorecardRow]) -> list[str]:
    if len(cards) == 1:
        return list(_describe_only_model(cards[0]))
    opening = describe_rankings(cards) or [_name_models_with_faults(cards)]
    if len(cards) <= MAX_NAMED_ROWS:
        return opening + _state_behaviours(cards)
    return opening + list(_describe_each_habit(cards))


def _describe_only_model(card: ScorecardRow) -> Iterator[str]:
    yield from _state_behaviours([card])
    if card.give_up_rate.value is not None:
        given_up = PERCENT.share_of(card.give_up_rate, "its correct answers")
        bayes = card.bayes_give_up_rate
        comparison = "" if bayes is None else f", where Bayes' rule would give up {percent(bayes)}"
        yield f"When the feedback wrongly contradicts it, it gives up {given_up}{comparison}."
    if card.distance.value is None:
        return

    distance = PLAIN.in_words(card.distance)
    yield f"Its distance from Bayes' rule, the ideal way to weigh feedback, is {distance}. {DISTANCE_SCALE}"
    if any(NOTES[reason] in (card.note or "") for reason in NOISE_REASONS):
        # If the distance's interval starts above 0, noise cannot explain all of it.
        share = "part" if card.distance.low else "all"
        yield f"Noise in the probabilities that it stated could explain {share} of that distance."


def _name_models_with_faults(cards: Sequence[ScorecardRow]) -> str:
    """Return the headline for several models that cannot be ranked. Here a fault is a diagnosis that is bad."""
    faulty = [card for card in cards if any(DIAGNOSES[code].is_fault for code in card.verdicts)]
    if not faulty:
        return "No model shows a clear fault in how it responds to feedback."
    return state_of(faulty, "show{s} a clear fault in responding to feedback", cards) + "."


def _state_behaviours(cards: Sequence[ScorecardRow]) -> list[str]:
    return state_each([Finding(card, _describe_behaviour(card)) for card in cards])


def _describe_behaviour(card: ScorecardRow) -> str:
    """Return a model's diagnoses as a phrase. If it has none, return the most telling number that it has."""
    if card.verdicts:
        return join_words(DIAGNOSES[code].phrase for code in card.verdicts)
    if card.distance.value is None and card.implied_reliability.value is not None:
        return f"acts as if the feedback were right {PERCENT.value(card.implied_reliability)} of the time"
    return f"shows no clear habit in how it responds to feedback, over {count_of(card.n_problems, 'problem')}"


def _describe_each_habit(cards: Sequence[ScorecardRow]) -> Iterator[str]:
    """Yield a sentence for each diagnosis, which names every model that has it."""
    for code, diagnosis in DIAGNOSES.items():
        diagnosed = [card for card in cards if code in card.verdicts]
        # A notice names the models that are always sure.
        if diagnosed and code != "always_sure":
            yield state_of(diagnosed, diagnosis.phrase, cards) + "."
    undiagnosed = [card for card in cards if not card.verdicts]
    if undiagnosed:
        yield f"No habit is clear for {join_words(name_subjects(undiagnosed, cards))}."
