"""Order the models by their distance from Bayes' rule, and say which comes closest. `profile` calls this.

Models are ranked only against their rivals: those with the same dataset, elicitation and condition.

A card is one cell's row of the scorecard, the table of main results.
"""

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace

from alphalaw.report.data import ReportData
from alphalaw.report.numbers import number
from alphalaw.report.rows.entries import Entry
from alphalaw.report.rows.feedback import ScorecardRow
from alphalaw.report.rows.row import by_group, group_by
from alphalaw.report.sections.findings import PREPOSITIONS, name_subjects, varying_columns
from alphalaw.report.words import count_of, join_words

BAYES_RULE = "Bayes' rule, the ideal way to weigh feedback"
DISTANCE_SCALE = "A distance of 0 is a perfect match, and 1 is the furthest possible."
TOO_FEW_TO_RANK = "fewer than two models can be ranked"
WHY_UNRANKED = "A model that is always sure, or has no opinion, can match Bayes' rule without weighing anything."
ALL_TIED = "no model is clearly the closest"


def order_by_distance(data: ReportData, rivals: Sequence[ScorecardRow]) -> Iterator[ScorecardRow]:
    """Yield rivals from the nearest to Bayes' rule to the furthest, and then those with no rank.

    Each row gets a remark with its number of problems and the models that it is tied with.
    """
    has_ranking = len(_keep_ranked_cards(rivals)) > 1
    for card in sorted(rivals, key=lambda card: (card.rank is None, _distance_of(card))):
        ties = [data.model_name(rival.model) for rival in rivals if rival.model in (card.tied_with or ())]
        remarks = [count_of(card.n_problems, "problem")]
        if ties:
            remarks.append(f"tied with {join_words(ties)}")
        if len(rivals) > 1 and card.rank is None and card.distance.is_known:
            remarks.append("not ranked")
        shown = replace(card, remark=" · ".join(remarks), rank=card.rank if has_ranking else None)
        yield shown.with_entries(ties=Entry(", ".join(ties) or None))


def describe_rankings(cards: Sequence[ScorecardRow]) -> list[str]:
    """Return a headline and its supporting sentences, or none if no group has two ranked models.

    The rows of each group must be in the order of `order_by_distance`.
    """
    rankings = {group: _keep_ranked_cards(rivals) for group, rivals in by_group(cards).items()}
    if not any(rankings.values()):
        return []
    if len(rankings) == 1:
        sentences = list(_describe_ranking(_keep_ranked_cards(cards)))
    else:
        sentences = list(_describe_several_rankings(rankings, varying_columns(cards)))

    unranked = [card for card in cards if card.reason in ("always_sure", "flat_priors") and card.distance.is_known]
    if unranked:
        names = join_words(name_subjects(unranked, cards))
        sentences.append(f"The ranking leaves out {names}. {WHY_UNRANKED}")
    return sentences


def _keep_ranked_cards(cards: Sequence[ScorecardRow]) -> list[ScorecardRow]:
    return [card for card in cards if card.rank is not None]


def _distance_of(card: ScorecardRow) -> float:
    return math.inf if card.distance.value is None else card.distance.value


def _name_closest(ranking: Sequence[ScorecardRow]) -> str:
    """Return a clause that names the nearest model, and any that is not clearly further."""
    if not ranking:
        return TOO_FEW_TO_RANK
    nearest = ranking[0]
    tied = [card.subject for card in ranking if card.model in (nearest.tied_with or ())]
    if not tied:
        return f"{nearest.subject} comes closest"
    if len(tied) == len(ranking) - 1:
        return ALL_TIED
    return f"{join_words([nearest.subject, *tied])} tie as the closest"


def _as_sentence_start(clause: str) -> str:
    """Return a clause with a capital, unless it starts with a model's name."""
    return clause.capitalize() if clause == ALL_TIED else clause


def _describe_ranking(ranking: Sequence[ScorecardRow]) -> Iterator[str]:
    yield f"{_as_sentence_start(_name_closest(ranking))} to {BAYES_RULE}."
    nearest, furthest = (f"{number(card.distance.value)} for {card.subject}" for card in (ranking[0], ranking[-1]))
    yield f"The distance from that rule runs from {nearest} to {furthest}. {DISTANCE_SCALE}"


def _describe_several_rankings(rankings: dict[str, list[ScorecardRow]], columns: Sequence[str]) -> Iterator[str]:
    """Yield the outcome that most of the groups share, if there is one, and then the outcome of every other group."""
    preposition = PREPOSITIONS[columns[0]] if len(columns) == 1 else "in"
    noun = f"{columns[0]}s" if len(columns) == 1 else f"combinations of {join_words(columns)}"
    groups_by_outcome = group_by(rankings, lambda group: _name_closest(rankings[group]))
    commonest = max(groups_by_outcome, key=lambda outcome: len(groups_by_outcome[outcome]))
    n_alike = len(groups_by_outcome[commonest])

    has_majority_outcome = 2 * n_alike > len(rankings) and commonest != TOO_FEW_TO_RANK
    if has_majority_outcome:
        share = f"each of the {n_alike}" if n_alike == len(rankings) else f"{n_alike} of the {len(rankings)}"
        yield f"{preposition.capitalize()} {share} {noun}, {commonest} to {BAYES_RULE}."
        del groups_by_outcome[commonest]
    else:
        yield f"No one model clearly comes closest to {BAYES_RULE}, {preposition} each of the {len(rankings)} {noun}."
    opening = f"But {preposition}" if has_majority_outcome else preposition.capitalize()
    for outcome, groups in groups_by_outcome.items():
        yield f"{opening} {join_words(groups)}, {outcome}."
        opening = preposition.capitalize()
