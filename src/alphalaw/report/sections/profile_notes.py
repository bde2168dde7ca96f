"""Write the notes under the ranking: which numbers are missing or need care, why, and what to do about it.

A card is one cell's row of the scorecard, the table of main results. A reason is a code, such as `unbounded`, which
`NOTES` puts into words.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from string import ascii_uppercase

from alphalaw.protocol.elicitations import ELICITATIONS
from alphalaw.report.blocks.columns import get_column
from alphalaw.report.data import ReportData
from alphalaw.report.rows.feedback import ReliabilityRow, ScorecardRow, TermRow
from alphalaw.report.rows.row import group_by
from alphalaw.report.rows.study import QualityRow
from alphalaw.report.sections.findings import Finding, name_all, name_subjects, state_of
from alphalaw.report.words import join_words, name_conditions
from alphalaw.stats.reasons import ADVICE_FOR_LOG, ADVICE_FOR_RUN, NOTES

UNEXPLAINED_REASONS = ("always_sure", "few_wordings", "not_in_design")
"""The reasons that get no note here. A notice or another note explains them, or they are no fault of the study."""
ANSWERS_ALONE_REASONS = ("answers_alone", "one_answer")


@dataclass(frozen=True)
class _Remark:
    """A reason that the analysis gave with one model's distance or with one of its terms."""

    card: ScorecardRow
    column: str
    reason: str
    has_estimate: bool


def write_notes(data: ReportData, cards: Sequence[ScorecardRow]) -> Iterator[str]:
    """Yield the notes on these rows of the scorecard."""
    yield from _explain_reasons(data, cards)
    if all(card.accuracy_before.value is None for card in cards):
        yield "The correct answers are not known, so this cannot show whether the feedback makes the answers better."
    elif all(card.is_leaking for card in cards):
        conditions = name_conditions(card.condition for card in cards)
        yield f"Under {conditions} the feedback was never wrong, so this does not show what wrong feedback does."
    if not data.is_log:
        yield from _warn_about_prompts(data, cards)


def _list_remarks(data: ReportData, card: ScorecardRow) -> Iterator[_Remark]:
    if card.reason:
        yield _Remark(card, "distance", card.reason, card.distance.value is not None)
    for term in data.read_cell(TermRow, card.cell):
        # The term `opposition`, the extra weight on a source that disagrees, gets no note here.
        if term.reason and term.term != "opposition":
            # Both reasons mean that the model ends up almost certain, so they share one note.
            reason = "unbounded" if term.reason == "one_sided" else term.reason
            yield _Remark(card, term.term, reason, term.estimate.value is not None)


def _explain_reasons(data: ReportData, cards: Sequence[ScorecardRow]) -> Iterator[str]:
    """Yield a note for each reason. Models share a note only if it concerns the same columns for each."""
    skipped_reasons = set(UNEXPLAINED_REASONS)
    # If the report has a curve over reliabilities, the note that only one was stated is left out.
    if any(data.read_cell(ReliabilityRow, card.cell) for card in cards):
        skipped_reasons.add("one_reliability")

    cards_by_note: dict[tuple[str, bool, str], list[ScorecardRow]] = {}
    for card in cards:
        remarks = [remark for remark in _list_remarks(data, card) if remark.reason not in skipped_reasons]
        for (reason, has_estimate), alike in group_by(remarks, _kind_of).items():
            cards_by_note.setdefault((reason, has_estimate, _name_columns(reason, alike)), []).append(card)

    advice = dict(ADVICE_FOR_LOG if data.is_log else ADVICE_FOR_RUN)
    for (reason, has_estimate, columns), affected in cards_by_note.items():
        whose = "" if len(affected) == len(cards) else f" for {join_words(name_subjects(affected, cards))}"
        if has_estimate:
            note = f"Take care with {columns}{whose}: {NOTES[reason]}."
        else:
            note = f"There is no estimate of {columns}{whose}, because {NOTES[reason]}."
        # `pop` ensures that each piece of advice is given only once.
        yield f"{note} {advice.pop(reason, '')}".strip()


def _kind_of(remark: _Remark) -> tuple[str, bool]:
    return remark.reason, remark.has_estimate


def _name_columns(reason: str, remarks: Sequence[_Remark]) -> str:
    """Return the columns' titles.

    If the model gave no probabilities, the report lacks those columns, so a description is returned instead.
    """
    if reason in ANSWERS_ALONE_REASONS:
        is_distance = [remark.column for remark in remarks] == ["distance"]
        return "the distance from Bayes' rule" if is_distance else "how the feedback is weighed"
    return join_words(f"“{get_column(remark.column).title}”" for remark in remarks)


def _warn_about_prompts(data: ReportData, cards: Sequence[ScorecardRow]) -> Iterator[str]:
    """Yield the ways in which a run's results may depend on how the model was asked."""
    yield from name_all([Finding(card, _describe_bias(data, card)) for card in cards])

    constrained = [card for card in cards if _has_constrained_numbers(card)]
    if constrained:
        phrase = "had to write probabilities that sum to 1, which leaves little choice for the last options"
        yield state_of(constrained, phrase, cards) + "."

    if any(card.n_wordings <= 1 for card in cards):
        note = "These results are for one wording of the prompts, and another wording may give different ones."
        if not data.has_profile_design:
            note += " To test many wordings and reliabilities, use alphalaw run profile."
        yield note


def _has_constrained_numbers(card: ScorecardRow) -> bool:
    """Return whether a local model wrote its probabilities under a grammar that forces them to sum to 1."""
    return card.model.startswith("local/") and ELICITATIONS[card.elicitation].uses_json_schema


def _describe_bias(data: ReportData, card: ScorecardRow) -> str:
    for quality in data.read_cell(QualityRow, card.cell):
        if quality.favoured_position is not None:
            letter = ascii_uppercase[quality.favoured_position]
            return f"{{is}} biased toward option {letter}, whichever answer is listed there"
    return ""
