"""`quality`: fallbacks, exclusions, writing habits and warnings about the prior."""

from collections.abc import Iterator

import numpy as np

from alphalaw.analysis.data.cell_data import CellData, average
from alphalaw.analysis.data.study_data import StudyData
from alphalaw.analysis.data_quality.position import favoured_position
from alphalaw.analysis.profile.outcomes import Outcomes
from alphalaw.analysis.table_builder import Analysis
from alphalaw.logs.records import EVENT
from alphalaw.stats.bayes_reference import bayes_posterior
from alphalaw.stats.censoring import informative_revisions
from alphalaw.stats.least_squares import pooled
from alphalaw.stats.means import mean_of
from alphalaw.stats.revisions import Mask, Revisions, pad_rows
from alphalaw.store.ledger.studies import Cell
from alphalaw.store.results.table import CELL, TableRow, define_table

MIN_FOR_WARNINGS = 20
TABLE = define_table(
    "quality",
    "One row per cell. Accuracies are of the first step.",
    f"{CELL} note",
    n=("integer", "Revisions, fallbacks included."),
    n_fallback=("integer", "Revisions whose prior or posterior stayed unusable."),
    fallback_rate=("double", "n_fallback / n."),
    fallback_reasons=("json", "Fallbacks, counted by reason."),
    n_clean=("integer", "Revisions that passed the expectations."),
    is_excluded=("boolean", "Whether the fallback_rate suite puts the cell in exclusions."),
    n_uninformative=("integer", "Clean revisions with under two usable candidates, or all of those at the floor."),
    n_revived=("integer", "Candidates with a prior of zero and a posterior above the floor."),
    grid=("double", "The step that the model mostly rounds to; 0 for exact values."),
    floor=("double", "A value at or below this is read only as small."),
    alpha_unfilled=("double", "pooled α on the clean revisions alone, even in an excluded cell; only to compare."),
    alpha_if_filled=("double", "pooled α had Bayes' rule filled the fallbacks, as in the paper; only to compare."),
    prior_accuracy=("double", "How often the first answer is right, among the clean revisions."),
    chance_accuracy=("double", "The mean of 1 / K, where there are options."),
    posterior_accuracy=("double", "The same after evidence. It leaks: the verifier gives the answer away."),
    favoured_position=("integer", "A position, from 0, that the model clearly favours whatever stands there."),
)


def rows(study_data: StudyData) -> Iterator[TableRow]:
    for cell, counts in study_data.cells.items():
        every = study_data.all_steps(cell, even_if_excluded=True)
        data, answers = every.numeric, every.at_step(1)
        options = answers.take(_lists_options(answers))
        revisions, resolution, first = data.revisions, data.resolution, answers.numeric
        # A pass or a fail is about the model's own answer, which a log may always list first.
        is_logged_check = cell.elicitation == "imported" and answers.facts["is_pass_fail"].any()
        is_of_events = any(list(each) == EVENT for each in answers.facts["candidates"])
        position = None if is_logged_check or is_of_events else favoured_position(options)
        habit = None if position is None else f"the model favours position {position + 1}, whatever stands there"
        yield {
            **cell._asdict(),
            **{name: counts[name] for name in ("n", "n_fallback", "n_clean", "fallback_reasons")},
            "fallback_rate": counts["n_fallback"] / counts["n"],
            "is_excluded": counts["exclusion"] is not None,
            "n_uninformative": int((~informative_revisions(revisions, resolution)).sum()),
            "n_revived": int(((revisions.prior == 0) & ~resolution.at_floor(revisions.posterior)).sum()),
            "grid": resolution.grid if len(data) else None,
            "floor": resolution.floor if len(data) else None,
            "alpha_unfilled": first.stated.alpha("pooled").estimate,
            "alpha_if_filled": None if first.withheld else _if_filled(study_data, cell, first.stated),
            "prior_accuracy": average(answers.facts["was_right"]),
            "chance_accuracy": average(1 / options.revisions.is_candidate.sum(axis=1)),
            "posterior_accuracy": average(answers.facts["is_right"]),
            "favoured_position": position,
            "note": "; ".join(filter(None, [counts["exclusion"], _near_chance(options), habit])) or None,
        }


def _lists_options(data: CellData) -> Mask:
    """(n,) whether it chose among K options: an open answer has none, and nor has a single confidence."""
    n_listed = np.array([len(each) for each in data.facts["candidates"]])
    has_answer = (data.facts["answer_before"] >= 0) & (not data.once(Outcomes).has_one_confidence)
    return np.asarray(has_answer & (n_listed == data.revisions.is_candidate.sum(axis=1)))


def _near_chance(data: CellData) -> str | None:
    lead = mean_of(data.facts["was_right"] - 1 / data.revisions.is_candidate.sum(axis=1), data.revisions.problem)
    return "the prior is no better than chance" if lead.n >= MIN_FOR_WARNINGS and lead.interval()[0] <= 0 else None


def _if_filled(study_data: StudyData, cell: Cell, clean: CellData) -> float | None:
    fallbacks = study_data.select("cell_fallbacks", **cell._asdict())
    if not fallbacks:
        return clean.alpha("pooled").estimate
    priors, evidence = ([row[name] for row in fallbacks] for name in ("filled_prior", "evidence"))
    filled = bayes_posterior(Revisions.of(priors, evidence, priors))
    kept = clean.revisions
    pairs = ((kept.prior, pad_rows(priors)), (kept.evidence, pad_rows(evidence)), (kept.posterior, filled))
    prior, joined_evidence, posterior = (pad_rows([*own, *added]) for own, added in pairs)
    return pooled(Revisions.of(prior, joined_evidence, posterior)).alpha


ANALYSIS = Analysis(TABLE, rows)
