"""The sentences of the sections that replicate the paper. Their figures and tables are listed in sections.yaml.

A card is one cell's row of the scorecard, the table of main results. Its `verdicts` are the model's diagnoses. The
rival laws are formulas that predict a posterior, such as Bayes' rule and the α-law.
"""

from collections.abc import Iterable, Iterator, Sequence

from alphalaw.report.blocks.columns import get_column
from alphalaw.report.data import ReportData
from alphalaw.report.formats import PLAIN, SIGNED
from alphalaw.report.naming import name_rows
from alphalaw.report.numbers import number
from alphalaw.report.rows.entries import Entry
from alphalaw.report.rows.feedback import ScorecardRow, TermRow
from alphalaw.report.rows.paper import AlphaChangeRow, AlphaRow, LawRow, TauRow
from alphalaw.report.rows.row import by_label
from alphalaw.report.sections.content import SectionContent
from alphalaw.report.sections.findings import MAX_NAMED_ROWS
from alphalaw.report.sections.terms import NOISE_REASONS
from alphalaw.report.words import as_sentence
from alphalaw.store.ledger.studies import Cell

MIN_SHARE_USED = 0.8
"""If α rests on a smaller share of the problems than this, the report says so."""
MAX_PLACEBO_SHARE = 0.45
"""If the α under the placebo is more than this share of the α with evidence, the report says so.

Repeating the prior unchanged already scores about a third of α, since the prior is part of the predictor.
"""
SUPPORTING_DIAGNOSES = {"strongly": {"over_reacts", "moves_too_far"}, "weakly": {"under_reacts", "moves_too_little"}}
"""A model is said to revise more strongly or more weakly than Bayes' rule only if it has one of these diagnoses."""
ALPHA_MEANING = (
    "α is how strongly a model updates. Bayes' rule has 1. Above 1 the model ends up too sure, and below 1 not sure "
    "enough."
)
N_PROJECTED_STEPS = 8
MAX_PROJECTED_GROWTH = 4
"""The plot of stability follows a growing difference between two beliefs until it is this many times as large."""


def build_alpha_section(data: ReportData) -> SectionContent:
    """Give each model's α and τ.

    A cell with no distance from Bayes' rule had no evidence to be scored against. The report's first screen says so,
    and the cell is left out here.
    """
    rows = []
    for row in data.read_baseline(AlphaRow):
        card = data.scorecard(row.cell)
        tau = _find_tau(data, row.cell)
        if row.estimator == "censored" and tau and card.is_scored and card.distance.value is not None:
            rows.append(row.with_entries(tau=tau.tau))
    rows = name_rows(data, rows)

    answer = []
    if len(rows) <= MAX_NAMED_ROWS:
        answer = [f"{row.label}: {' '.join(_interpret_alpha(data, row))}" for row in rows]
    if rows:
        answer.append(ALPHA_MEANING)
    return SectionContent(rows={"cells": rows}, answer=answer)


def _find_tau(data: ReportData, cell: Cell) -> TauRow | None:
    return next((row for row in data.read_cell(TauRow, cell) if row.estimator == "censored"), None)


def _interpret_alpha(data: ReportData, row: AlphaRow) -> Iterator[str]:
    tau = _find_tau(data, row.cell)
    if tau and tau.is_clearly_not_one:
        yield "No single α describes it, since it weighs the evidence and its first belief unequally (τ is not 1)."
        return

    alpha = row.alpha.value
    if alpha is None:
        yield "α could not be estimated."
    else:
        card = data.scorecard(row.cell)
        manner = "strongly" if alpha > 1 else "weakly"
        is_diagnosed = card.is_main and SUPPORTING_DIAGNOSES[manner].intersection(card.verdicts)
        meaning = f", so it updates more {manner} than Bayes' rule does" if is_diagnosed else ""
        yield f"α = {PLAIN.in_words(row.alpha)}{meaning}."
        if row.share_used < MIN_SHARE_USED:
            yield f"This uses {row.n:,} of the {card.n_problems:,} problems. The model was too sure on the others."
        if (row.placebo or 0) > MAX_PLACEBO_SHARE * abs(alpha):
            yield f"Even with no evidence its α is {number(row.placebo)}, because it repeats its first belief."
    if row.note:
        yield as_sentence(row.note)


def build_laws_section(data: ReportData) -> SectionContent:
    """Say which of the rival laws predicts each model's posteriors best."""
    laws_by_label = by_label(name_rows(data, data.read(LawRow)))
    return SectionContent(
        answer=[f"{label}: {_describe_best_law(data, laws)}" for label, laws in laws_by_label.items()]
    )


def _describe_best_law(data: ReportData, laws: Sequence[LawRow]) -> str:
    best = next((row for row in laws if row.is_best), None)
    if best is None:
        return as_sentence(str(laws[0].note))
    cards = [card for card in data.read_baseline(ScorecardRow) if card.model == best.model]
    if any("always_sure" in card.verdicts for card in cards):
        return "It is almost always sure of its answer, so the five rules predict much the same."

    law_name = get_column("law").format.write(best.law)
    sentences = [
        as_sentence(f"{law_name} predicts its final probabilities best, with an error of {best.loss.value:.4f}")
    ]
    if best.law not in ("bayes", "alpha_law"):
        alpha_law = next(row for row in laws if row.law == "alpha_law")
        sentences.append(f"The α-law's error is {alpha_law.loss.value:.4f}, so α may not describe it well.")
    if best.law != "bayes" and _has_noisy_prior(data, best):
        sentences.append("Its first probabilities may be noisy, which can favour another rule even for a Bayesian.")
    return " ".join(sentences)


def _has_noisy_prior(data: ReportData, row: LawRow) -> bool:
    terms = [term for term in data.read_baseline(TermRow) if (term.model, term.dataset) == (row.model, row.dataset)]
    return any(term.term == "prior" and term.reason in NOISE_REASONS for term in terms)


def build_stability_section(data: ReportData) -> SectionContent:
    """Show whether repeated revision would make two different starting beliefs converge."""
    cards = name_rows(data, [card for card in data.main_cards if card.stability])
    projections: list[ScorecardRow] = []
    for card in cards:
        projections += _project_difference(data, card)
    return SectionContent(rows={"cells": cards, "projections": projections})


def _project_difference(data: ReportData, card: ScorecardRow) -> Iterator[ScorecardRow]:
    """Yield how much of a difference between two beliefs is left after n revisions: the prior weight to the power n."""
    prior = next((term for term in data.read_cell(TermRow, card.cell) if term.term == "prior"), None)
    # A weight that noise may have lowered would show differences dying out even for a Bayesian.
    if prior is None or prior.estimate.value is None or prior.reason == "noisy_prior":
        return
    for n_revisions in range(N_PROJECTED_STEPS):
        share_left = abs(prior.estimate.value) ** n_revisions
        if share_left <= MAX_PROJECTED_GROWTH:
            yield card.with_entries(revisions=Entry(n_revisions), left=Entry(share_left))


def build_steps_section(data: ReportData) -> SectionContent:
    """Say whether α changes over several steps."""
    rows = _read_censored_changes(data, "multistep_trend")
    return _state_changes(data, rows, where="over the rounds", if_lower="falls", if_higher="rises")


def build_candidates_section(data: ReportData) -> SectionContent:
    """Say whether α changes with the number of candidates."""
    rows = _read_censored_changes(data, "ablation_k")
    return _state_changes(data, rows, where="as the number of options grows", if_lower="falls", if_higher="rises")


def build_elicitations_section(data: ReportData) -> SectionContent:
    """Say whether α differs between token probabilities and written ones."""
    rows = data.read(AlphaChangeRow, "elicitation_comparison")
    return _state_changes(data, rows, where="with token probabilities", if_lower="is lower", if_higher="is higher")


def build_calibration_section(data: ReportData) -> SectionContent:
    """Say whether α differs between right first answers and wrong ones."""
    rows = data.read(AlphaChangeRow, "alpha_by_correctness")
    where = "where the first answer was right"
    return _state_changes(data, rows, where=where, if_lower="is lower", if_higher="is higher")


def _read_censored_changes(data: ReportData, table: str) -> list[AlphaChangeRow]:
    return [row for row in data.read(AlphaChangeRow, table) if row.value("estimator") == "censored"]


def _state_changes(
    data: ReportData, rows: Iterable[AlphaChangeRow], *, where: str, if_lower: str, if_higher: str
) -> SectionContent:
    """Return a sentence for each cell that has a difference. Only a clear one is stated as a change."""
    sentences = []
    for row in name_rows(data, [row for row in rows if row.difference.value is not None]):
        difference = SIGNED.in_words(row.difference)
        if row.is_clear:
            verb = if_higher if row.difference.is_positive else if_lower
            sentence = f"α {verb} {where}, by {difference}."
        else:
            sentence = f"α shows no clear change {where}: {difference}."
            if row.difference.excludes_zero:
                sentence += (
                    " A change counts as clear only if its whole interval is more than 0.03 from 0, and the weights on "
                    "the prior and on the evidence both change in that direction."
                )
        sentences.append(f"{row.label}: {sentence}")
    # Some of the tables repeat a cell's difference in each of its rows.
    return SectionContent(answer=list(dict.fromkeys(sentences)))
