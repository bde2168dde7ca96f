"""Fill the table `quality`: how many of a cell's replies were usable, and is anything odd about them?

Unlike the other tables, this one also describes excluded cells, so that a user can see why they were left out.
"""

from collections.abc import Iterator

import numpy as np

from alphalaw.analysis.data.cell_data import CellData
from alphalaw.analysis.data.missing_values import mean_or_none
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

MIN_PROBLEMS_FOR_WARNING = 20
TABLE = define_table(
    "quality",
    "One row per cell, with how many of its replies were usable and anything odd about them. The accuracies "
    "are those of the first revision.",
    f"{CELL} note",
    n=("integer", "The number of revisions, including fallbacks."),
    n_fallback=("integer", "The number of revisions whose prior or posterior could not be read, even after a retry."),
    fallback_rate=("double", "The share of revisions that are fallbacks: n_fallback / n."),
    fallback_reasons=("json", "The number of fallbacks with each kind of fault."),
    n_clean=("integer", "The number of revisions that passed the expectation suites."),
    is_excluded=(
        "boolean",
        "Whether the cell has so many fallbacks that it is left out of the fits. The table exclusions says why.",
    ),
    n_uninformative=(
        "integer",
        "The number of clean revisions that say nothing about α. They have fewer than two usable candidates, or "
        "all of those are at the floor.",
    ),
    n_revived=(
        "integer",
        "The number of candidates that had a prior of zero and a posterior above the floor, which Bayes' rule "
        "cannot do.",
    ),
    grid=("double", "The step that the model mostly rounds its probabilities to. It is 0 if they are exact."),
    floor=(
        "double",
        "The smallest probability that the model writes. A value at or below it is read only as being small.",
    ),
    alpha_unfilled=(
        "double",
        "The pooled α of the clean revisions alone, even in an excluded cell. It is here only to compare with "
        "alpha_if_filled.",
    ),
    alpha_if_filled=(
        "double",
        "The pooled α if each fallback were filled in by Bayes' rule, as the paper does. Do not report it as "
        "the model's α.",
    ),
    prior_accuracy=("double", "How often the first answer is right, among the clean revisions."),
    chance_accuracy=(
        "double",
        "The accuracy of a random guess, which is the mean of 1 / K over the multiple-choice problems.",
    ),
    posterior_accuracy=(
        "double",
        "How often the answer is right after the feedback. A verifier that names the right answer inflates this.",
    ),
    favoured_position=(
        "integer",
        "A position in the list of options, counted from 0, that the model clearly favours whichever option "
        "stands there.",
    ),
)


def build_rows(study_data: StudyData) -> Iterator[TableRow]:
    """Yield a row for each cell."""
    for cell, info in study_data.cells.items():
        data = study_data.all_steps(cell, even_if_excluded=True)
        first_step = data.at_step(1)
        multiple_choice = first_step.take(_is_multiple_choice(first_step))
        position = favoured_position(multiple_choice) if _has_meaningful_order(cell, first_step) else None
        yield {
            **cell._asdict(),
            **_rounding_columns(data.with_probabilities),
            "n": info.n,
            "n_fallback": info.n_fallback,
            "n_clean": info.n_clean,
            "fallback_reasons": info.fallback_reasons,
            "fallback_rate": info.n_fallback / info.n,
            "is_excluded": info.exclusion is not None,
            "alpha_unfilled": first_step.with_known_evidence.alpha("pooled").estimate,
            "alpha_if_filled": _alpha_with_fallbacks_filled(study_data, cell, first_step),
            "prior_accuracy": mean_or_none(first_step.facts.was_right),
            "chance_accuracy": mean_or_none(1 / multiple_choice.n_candidates),
            "posterior_accuracy": mean_or_none(first_step.facts.is_right),
            "favoured_position": position,
            "note": _join_warnings(info.exclusion, _is_near_chance(multiple_choice), position),
        }


def _rounding_columns(data: CellData) -> TableRow:
    """Return how the model rounds its probabilities, and how many revisions that affects."""
    revisions = data.revisions
    resolution = data.resolution
    is_revived = (revisions.prior == 0) & ~resolution.at_floor(revisions.posterior)
    return {
        "n_uninformative": int((~informative_revisions(revisions, resolution)).sum()),
        "n_revived": int(is_revived.sum()),
        "grid": resolution.grid if len(data) else None,
        "floor": resolution.floor if len(data) else None,
    }


def _join_warnings(exclusion: str | None, is_near_chance: bool, position: int | None) -> str | None:
    warnings = [exclusion] if exclusion else []
    if is_near_chance:
        warnings.append("the model's first answers are not clearly better than chance")
    if position is not None:
        warnings.append(f"the model favours position {position + 1} in the list, whichever option is there")
    return "; ".join(warnings) or None


def _is_multiple_choice(data: CellData) -> Mask:
    """Return (n,) whether the model chose among listed options.

    An open question lists none. Nor does a log that gives only the model's confidence in its own answer.
    """
    if data.cached(Outcomes).has_one_confidence:
        return np.zeros(len(data), dtype=bool)
    # An open problem has one more candidate than `facts.candidates` lists. The extra one stands for any other answer.
    n_listed = np.array([len(candidates) for candidates in data.facts.candidates])
    return np.asarray((data.facts.answer_before >= 0) & (n_listed == data.n_candidates))


def _has_meaningful_order(cell: Cell, data: CellData) -> bool:
    """Return whether the order of the candidates is the one in which the model saw them."""
    # A pass or a fail is about the model's own answer, which a log may always list first.
    is_logged_check = cell.elicitation == "imported" and data.facts.is_pass_fail.any()
    # A forecast's candidates are always `EVENT`: "it happens" and "it does not".
    is_forecast = any(list(candidates) == EVENT for candidates in data.facts.candidates)
    return not (is_logged_check or is_forecast)


def _is_near_chance(data: CellData) -> bool:
    """Return whether there are enough problems to tell, and the first answers are not clearly better than 1 / K."""
    lead = mean_of(data.facts.was_right - 1 / data.n_candidates, data.revisions.problem)
    return lead.n >= MIN_PROBLEMS_FOR_WARNING and not lead.is_above(0)


def _alpha_with_fallbacks_filled(study_data: StudyData, cell: Cell, first_step: CellData) -> float | None:
    """Return the pooled α when each fallback's posterior is filled in by Bayes' rule, as the paper does."""
    if first_step.with_probabilities.missing_reason:
        return None
    clean = first_step.with_known_evidence
    fallbacks = study_data.select("cell_fallbacks", **cell._asdict())
    if not fallbacks:
        return clean.alpha("pooled").estimate
    priors = [row["filled_prior"] for row in fallbacks]
    evidence = [row["evidence"] for row in fallbacks]
    # `Revisions` needs posteriors, which `bayes_posterior` does not use, so the priors stand in for them.
    filled_posteriors = bayes_posterior(Revisions.of(priors, evidence, priors))
    all_priors = pad_rows([*clean.revisions.prior, *pad_rows(priors)])
    all_evidence = pad_rows([*clean.revisions.evidence, *pad_rows(evidence)])
    all_posteriors = pad_rows([*clean.revisions.posterior, *filled_posteriors])
    return pooled(Revisions.of(all_priors, all_evidence, all_posteriors)).alpha


ANALYSIS = Analysis(TABLE, build_rows)
