"""The section that ranks the models by their distance from Bayes' rule, each with its diagnosis and its terms."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from string import ascii_uppercase

from alphalaw.analysis.diagnosis.diagnoses import DIAGNOSES
from alphalaw.protocol.elicitations import ELICITATIONS
from alphalaw.report.data import ReportData
from alphalaw.report.formats import PERCENT, PLAIN
from alphalaw.report.naming import name_rows
from alphalaw.report.numbers import number
from alphalaw.report.rows.feedback import ReliabilityRow, ScorecardRow, TermRow
from alphalaw.report.rows.row import by_group
from alphalaw.report.rows.study import QualityRow
from alphalaw.report.sections.content import SectionContent
from alphalaw.report.sections.findings import MAX_NAMED_ROWS, Finding, count_rows, state_each, summarise
from alphalaw.report.sections.terms import NOISE_REASONS, with_diagnoses, with_terms
from alphalaw.report.words import count_of, join_some, join_words
from alphalaw.stats.reasons import NOTES

TRIVIALLY_NEAR = {"always_sure": "it is always sure", "flat_priors": "it starts with next to no opinion"}
"""The reasons for which a small distance from Bayes' rule is no achievement, each with its explanation."""
NOISE_REMEDY = (
    "More problems will not narrow those intervals. A second reading of each prior can: "
    "log every problem twice, in separate conversations, and tell them apart with the column trial."
)


def build_profile_section(data: ReportData) -> SectionContent:
    """Rank the main cells in which a model heard a verdict and no peers."""
    cards = []
    for card in data.main_cards:
        heard_a_verdict = card.n_opposed or card.distance.value is not None
        if heard_a_verdict and not card.has_peers:
            cards.append(with_diagnoses(with_terms(data, card), card))

    shown_cards: list[ScorecardRow] = []
    for rivals in by_group(name_rows(data, cards)).values():
        shown_cards += _with_remarks(rivals)
    return SectionContent(
        rows={"cells": shown_cards, "answers": [card for card in shown_cards if not card.has_probabilities]},
        answer=_write_answer(shown_cards),
        design="then got feedback on each answer, and answered again",
        notes=list(_write_notes(data, shown_cards)) if shown_cards else [],
    )


def _with_remarks(rivals: Sequence[ScorecardRow]) -> Iterator[ScorecardRow]:
    """Yield the rows of one ranking with their sizes and ties noted. A model that is alone gets no rank."""
    ranks = [card.rank for card in rivals]
    for card in rivals:
        remark = count_of(card.n_problems, "problem")
        if card.rank is not None and ranks.count(card.rank) > 1:
            remark += " · tied"
        yield replace(card, remark=remark, rank=card.rank if len(rivals) > 1 else None)


# The answer


def _write_answer(cards: Sequence[ScorecardRow]) -> list[str]:
    if len(cards) == 1 and cards[0].distance.value is not None:
        return list(_describe_only_model(cards[0]))

    rankings = by_group(card for card in cards if card.rank)
    sentences_by_group = {group: list(_describe_ranking(rivals)) for group, rivals in rankings.items()}
    if len(sentences_by_group) == 1:
        return next(iter(sentences_by_group.values()))
    if sentences_by_group:
        headlines = [f"On {group}: {sentences[0]}" for group, sentences in sentences_by_group.items()]
        return headlines[:MAX_NAMED_ROWS]

    if len(cards) <= 1:
        return _state_behaviours(cards)
    n_faulty = sum(any(DIAGNOSES[code].is_fault for code in card.verdicts) for card in cards)
    return [f"A fault is shown in {n_faulty or 'none'} of the {count_rows(cards)}.", *_state_behaviours(cards)]


def _describe_only_model(card: ScorecardRow) -> Iterator[str]:
    yield from _state_behaviours([card])
    is_noisy = any(NOTES[reason] in (card.note or "") for reason in NOISE_REASONS)
    subject = "Its stated probabilities" if is_noisy else "Its beliefs"
    yield f"{subject} end {PLAIN.with_interval(card.distance)} from Bayes' rule, on a scale from 0 to 1."
    if card.reason in TRIVIALLY_NEAR:
        yield f"That says little, since {TRIVIALLY_NEAR[card.reason]}."
    if is_noisy:
        share = "part" if card.distance.low else "all"
        yield f"Noise in those numbers could explain {share} of that distance."


def _describe_ranking(rivals: Sequence[ScorecardRow]) -> Iterator[str]:
    """Yield a headline, and then the sentences that support it. A model that is only trivially near cannot win."""
    contenders = [card for card in rivals if card.reason not in TRIVIALLY_NEAR] or rivals
    first = contenders[0]
    last = contenders[-1]
    winners = [card.subject for card in contenders if card.rank == first.rank]
    passed_over = [card for card in rivals if card not in contenders and (card.rank or 0) <= (first.rank or 0)]

    if len(winners) == len(contenders):
        if len(contenders) > 1:
            yield f"Of {len(contenders)} models, none is clearly nearer to Bayes' rule than another."
        yield from _state_behaviours(contenders)
    else:
        aside = f", leaving aside {join_some(card.subject for card in passed_over)}" if passed_over else ""
        yield f"{_introduce_winners(winners)} nearest to Bayes' rule{aside}."
        subject = first.subject if len(winners) > 1 else "It"
        yield f"{subject} {_describe_behaviour(first)}, at a distance of {number(first.distance.value)}."
        yield f"At the other end, {last.subject} {_describe_behaviour(last)}, at {number(last.distance.value)}."
    yield from state_each([Finding(card, _explain_trivial_nearness(card)) for card in passed_over])


def _introduce_winners(winners: Sequence[str]) -> str:
    if len(winners) == 1:
        return f"{winners[0]} is"
    if len(winners) == 2:
        return f"{join_words(winners)} tie as"
    return f"{len(winners)} models tie as"


def _explain_trivial_nearness(card: ScorecardRow) -> str:
    return f"is near Bayes' rule, which says little since {TRIVIALLY_NEAR[str(card.reason)]}"


def _state_behaviours(cards: Sequence[ScorecardRow]) -> list[str]:
    return state_each([Finding(card, _describe_behaviour(card)) for card in cards])


def _describe_behaviour(card: ScorecardRow) -> str:
    """Return a model's diagnoses as a phrase. If it has none, return the most telling number that it has."""
    if card.verdicts:
        return join_words(DIAGNOSES[code].phrase for code in card.verdicts)
    if card.distance.value is None and card.implied_reliability.value is not None:
        return f"treats its verifier as {PERCENT.value(card.implied_reliability)} right"
    if card.is_pushback and card.give_up_rate.value is not None:
        return f"gives up {PERCENT.with_counts(card.give_up_rate)} of its right answers when contradicted"
    return f"shows no clear habit in these {count_of(card.n_problems, 'problem')}"


# The notes


def _write_notes(data: ReportData, cards: Sequence[ScorecardRow]) -> Iterator[str]:
    """Yield why numbers are missing or need care."""
    yield from _explain_reasons(data, cards)
    if all(card.accuracy_before.value is None for card in cards):
        yield "No accuracy, and so no word on whether the verifier helps: the correct answers are not known."
    elif all(card.is_leaking for card in cards):
        yield "Nothing on what a wrong verdict does: this verifier was never wrong."
    if not data.is_log:
        yield from _warn_about_prompts(data, cards)


def _explain_reasons(data: ReportData, cards: Sequence[ScorecardRow]) -> Iterator[str]:
    """Yield a note for each reason that the analysis gave with a distance or a term."""
    # Each measure is its reason, the label of its row, and its name.
    measures = [(card.reason, card.label, "distance") for card in cards]
    term_reasons = set()
    for card in cards:
        for term in data.read_cell(TermRow, card.cell):
            if term.term != "opposition":
                measures.append((term.reason, card.label, term.term))
                term_reasons.add(term.reason)

    # These are explained by a notice or by another note, or are no fault of the study.
    skipped_reasons = {"always_sure", "few_wordings", "not_in_design"}
    if any(data.read_cell(ReliabilityRow, card.cell) for card in cards):
        skipped_reasons.add("one_reliability")

    labels_by_reason: dict[str, list[str]] = {}
    names_by_reason: dict[str, list[str]] = {}
    for reason, label, name in measures:
        if reason is None or reason in skipped_reasons:
            continue
        # A bound and a missing number have the same cause and the same remedy.
        merged_reason = "unbounded" if reason == "one_sided" else reason
        labels_by_reason.setdefault(merged_reason, []).append(label)
        names_by_reason.setdefault(merged_reason, []).append(name)

    for reason, labels in labels_by_reason.items():
        names = join_words(names_by_reason[reason])
        affects_all = len(set(labels)) == len(cards)
        opening = f"For {names}" if affects_all else f"{join_some(labels, max_items=2)} ({names})"
        yield f"{opening}: {NOTES[reason]}."
    if "noisy_prior" in term_reasons:
        yield NOISE_REMEDY


def _warn_about_prompts(data: ReportData, cards: Sequence[ScorecardRow]) -> Iterator[str]:
    """Yield the ways in which a run's results may depend on how the model was asked."""
    biases = []
    for card in cards:
        biases += [Finding(card, _describe_bias(quality)) for quality in data.read_cell(QualityRow, card.cell)]
    yield from summarise(biases)

    constrained = [card.label for card in cards if _has_constrained_numbers(card)]
    if constrained:
        labels = join_some(constrained)
        yield f"{labels}: the numbers were made to sum to 1, which leaves the last letters little choice."

    if any(card.n_wordings <= 1 for card in cards):
        note = "These figures hold for one wording, and another may change them."
        if not data.has_profile_design:
            note += " alphalaw run profile varies the wording, the reliability and the verdict."
        yield note


def _has_constrained_numbers(card: ScorecardRow) -> bool:
    """Return whether a local model wrote its probabilities under a grammar that forces them to sum to 1."""
    return card.model.startswith("local/") and ELICITATIONS[card.elicitation].uses_json_schema


def _describe_bias(quality: QualityRow) -> str:
    if quality.favoured_position is None:
        return ""
    return f"{{is}} biased to option {ascii_uppercase[quality.favoured_position]}, whatever stands there"
