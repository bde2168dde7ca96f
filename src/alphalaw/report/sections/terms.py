"""Add a cell's profile terms and its diagnoses to a row, so that a chart can show them on one line.

A card is one cell's row of the scorecard, the table of main results. Its `verdicts` are the model's diagnoses.
"""

from dataclasses import replace

from alphalaw.analysis.diagnosis.diagnoses import DIAGNOSES
from alphalaw.report.data import ReportData
from alphalaw.report.rows.entries import Entry, Estimate
from alphalaw.report.rows.feedback import ScorecardRow, TermRow
from alphalaw.report.rows.row import Badge, RowT
from alphalaw.report.styles import BLUE, GREY, ORANGE, Style

UNLIKE_BAYES = Style("clearly unlike Bayes", ORANGE)
CLOSE_TO_BAYES = Style("close to Bayes", BLUE)
NOT_CLEAR = Style("too uncertain to tell", GREY)
NO_DIAGNOSIS = Badge("none", "no clear habit")
NOISE_REASONS = ("prior_hidden", "noisy_prior", "second_reading")
"""The reasons that mark a measure as affected by noise in the model's stated probabilities."""


def with_terms(data: ReportData, card: ScorecardRow) -> ScorecardRow:
    """Return a scorecard's row with a column for each of its cell's terms, and `TERM_bayes` for Bayes' value of it.

    Numbers that the cell's design makes meaningless are left out.
    """
    # Pushback names no answer, so no reliability is implied.
    if card.verdict_kind == "rejects":
        card = replace(card, implied_reliability=Estimate())
    # After a verifier that is never wrong, accuracy only shows that the answer was given away.
    if card.is_leaking:
        card = replace(card, accuracy_after=Estimate())

    terms = data.read_cell(TermRow, card.cell)
    # If a source states no reliability, deference is just how far the belief moved, and Bayes' rule has no value for
    # it.
    if not card.has_peers and any(term.reason == "no_reliability" for term in terms):
        terms = [term for term in terms if term.term != "deference"]

    entries: dict[str, Entry] = {}
    for term in terms:
        entries[term.term] = build_term_entry(data, term)
        entries[f"{term.term}_bayes"] = Entry(term.bayes)
    return card.with_entries(**entries)


def build_term_entry(data: ReportData, term: TermRow) -> Estimate:
    """Return a term's estimate. Outside a debate it is coloured by how it compares with Bayes' value."""
    estimate = replace(term.estimate, n=term.n)
    if term.bayes is None or data.is_in_debate(term.cell):
        return estimate
    if term.direction:
        style = UNLIKE_BAYES
    elif term.is_near:
        style = CLOSE_TO_BAYES
    else:
        style = NOT_CLEAR
    return replace(estimate, style=style, band=(term.bayes - term.margin, term.bayes + term.margin))


def with_diagnoses(row: RowT, card: ScorecardRow) -> RowT:
    """Return a row with the scorecard's diagnoses, as badges for a chart and as a column `diagnosis` for a table."""
    badges = [Badge(code, DIAGNOSES[code].label) for code in card.verdicts] or [NO_DIAGNOSIS]
    labels = ", ".join(badge.label for badge in badges)
    return replace(row, badges=badges).with_entries(diagnosis=Entry(labels))
