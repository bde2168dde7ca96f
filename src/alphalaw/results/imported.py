"""Rows of `revisions` from an imported log."""

from itertools import islice

from duckdb import DuckDBPyConnection

from alphalaw.datasets.error_rates import ErrorRates, error_rates, is_unrated, likelihoods
from alphalaw.datasets.recorded import Recorded
from alphalaw.ledger.database import Database
from alphalaw.ledger.imports import imported
from alphalaw.results import records
from alphalaw.results.reading import belief_columns
from alphalaw.results.table import Record

AS_RECORDED = (
    *("model", "dataset", "condition", "problem_id", "step", "candidates"),
    *("correct_index", "endorsed_index", "rejected_index", "is_pass_fail", "reliability", "cost_usd"),
)


def imported_revision(revision: Recorded, rates: ErrorRates) -> Record:
    row = {name: getattr(revision, name) for name in AS_RECORDED}
    if given := likelihoods(revision, rates.estimated):
        evidence = row["evidence"] = _normalised(given)
        if revision.judged_index is None and evidence.count(max(evidence)) == 1:
            row["endorsed_index"] = evidence.index(max(evidence))
        if is_unrated(revision):
            row["other_evidence"] = [_normalised(likelihoods(revision, other) or given) for other in rates.extremes]
    return row | {"elicitation": "imported", **belief_columns(*revision.beliefs())}


def _normalised(evidence: list[float]) -> list[float]:
    # Scaled first, since a sum of very large likelihoods can overflow.
    scaled = [value / max(evidence) for value in evidence]
    return [value / sum(scaled) for value in scaled]


def load_imports(connection: DuckDBPyConnection, ledger: Database, since: int, until: int) -> set[str]:
    """A study that has grown is loaded again whole, because new rows change the error rates of the old ones."""
    grown = "select distinct study from imports where tick > ? and tick <= ?"
    studies = {study for (study,) in ledger.run(grown, since, until)}
    for study in studies:
        connection.execute("delete from revisions where study = ? and elicitation = 'imported'", [study])
        rates = error_rates(imported(ledger, study, until))
        rows = (
            {"study": study} | imported_revision(each, rates[each.key[:3]]) for each in imported(ledger, study, until)
        )
        while chunk := list(islice(rows, 2000)):
            records.REVISIONS.insert(connection, chunk)
    return studies
