"""A regression that noise in the stated prior does not bias, from a second reading of the same prior.

This is the method of instrumental variables. The second reading is the instrument: it goes with the belief, but not
with the noise in the first reading. Two kinds of outcome are regressed on the terms made from the second reading:

- The *reduced form* regresses the posterior. Its coefficients are θ.
- A *first stage* regresses one term made from the first reading. Its coefficients are one column of Π.

The true coefficients are then `Π⁻¹ θ`.

This holds whether the model revises from its belief or from the numbers that it wrote.
"""

from collections.abc import Mapping
from dataclasses import replace
from math import sqrt
from typing import Any

import numpy as np
from numpy.typing import NDArray

from alphalaw.stats.censoring import usable_candidates
from alphalaw.stats.combining import weighted_sum
from alphalaw.stats.influence import Influence, sum_by_problem
from alphalaw.stats.law import Floats
from alphalaw.stats.least_squares import centre_terms
from alphalaw.stats.measure import Measure
from alphalaw.stats.regression import letter_terms, regress
from alphalaw.stats.resolution import Resolution
from alphalaw.stats.revisions import Revisions, top_shares

MIN_STRENGTH = 4.0
"""Π's determinant must lie this many standard errors from 0. A weaker instrument gives intervals that do not hold."""


def regress_with_instrument(
    revisions: Revisions,
    second_prior: Floats,
    terms: Mapping[str, Floats],
    wordings: NDArray[Any],
    resolution: Resolution,
) -> dict[str, Measure] | None:
    """Return each term's coefficient, or None if the second reading says too little about the first.

    Args:
        revisions: The revisions, with the first reading as their prior.
        second_prior: (n, K) another reading of each prior, from a call of its own.
        terms: (n, K) each. `prior` is the log-prior and `commitment`, if given, marks the prior's top candidate.
            No other term may depend on the first reading.
        wordings: (n,) the labels that intervals are clustered by.
        resolution: How the probabilities were written.
    """
    with_second_prior = replace(revisions, prior=second_prior)
    instruments = dict(terms) | {"prior": with_second_prior.log_prior}
    if "commitment" in terms:
        # This is 1 on the candidate that the second reading puts first, and 0 on the others.
        instruments["commitment"] = top_shares(second_prior)

    def regress_on_instruments(outcomes: Revisions) -> dict[str, Measure]:
        # Each letter gets a bonus of its own, and each coefficient may vary between revisions. A fit that has only
        # bounds would be of no use here, so none is looked for.
        fit = regress(
            outcomes, instruments, wordings=wordings, letters=True, vary_apart=True, resolution=resolution, bounds=False
        )
        return fit.terms

    reduced_form = regress_on_instruments(with_second_prior)
    # The first reading was rounded too, so its first stage is a censored regression with it in the posterior's place.
    first_reading = replace(with_second_prior, posterior=revisions.prior, unlisted=np.full(len(revisions), np.nan))
    first_stages = {"prior": regress_on_instruments(first_reading)}
    if any(fitted.influence is None for fitted in (*reduced_form.values(), *first_stages["prior"].values())):
        return None
    if "commitment" in terms:
        first_stages["commitment"] = _regress_exact_outcome(
            terms["commitment"], instruments, with_second_prior, wordings, resolution
        )
    return _solve(reduced_form, first_stages) if _is_strong(first_stages) else None


def _regress_exact_outcome(
    outcome: Floats, terms: Mapping[str, Floats], revisions: Revisions, wordings: NDArray[Any], resolution: Resolution
) -> dict[str, Measure]:
    """Regress an (n, K) outcome that is known exactly, with a term for each revision and for each letter."""
    is_usable = usable_candidates(revisions, resolution)
    design = centre_terms(np.dstack([*terms.values(), letter_terms(*outcome.shape)]), is_usable, by_row=True)
    target = centre_terms(outcome[..., None], is_usable, by_row=True)[..., 0]

    inverse = np.linalg.pinv(np.einsum("nkp,nkq->pq", design, design))
    coefficients = inverse @ np.einsum("nkp,nk->p", design, target)
    scores = np.einsum("nkp,nk->np", design, target - design @ coefficients)
    problems, influences = sum_by_problem(revisions.problem, scores @ inverse)
    _, first_rows = np.unique(revisions.problem, return_index=True)

    measures = {}
    for index, name in enumerate(terms):
        influence = Influence(problems, influences[:, index], wordings[first_rows], len(problems) - len(coefficients))
        measures[name] = Measure(float(coefficients[index]), len(problems), influence=influence)
    return measures


def _is_strong(first_stages: dict[str, dict[str, Measure]]) -> bool:
    """Return whether the second reading predicts the first well enough: Π's determinant must be clearly above 0."""
    entries: list[Measure] = []
    for stage in first_stages.values():
        entries += [stage[name] for name in first_stages]
    matrix = np.reshape([entry.estimate or 0.0 for entry in entries], (len(first_stages), -1))
    if np.linalg.det(matrix) <= 1e-9:
        return False
    # The inverse's transpose is the gradient of the log-determinant, whose error is the determinant's relative error.
    error = weighted_sum(entries, np.linalg.inv(matrix).T.ravel().tolist()).influence
    return error is not None and MIN_STRENGTH * sqrt(error.total_variance) < 1


def _solve(reduced_form: dict[str, Measure], first_stages: dict[str, dict[str, Measure]]) -> dict[str, Measure]:
    """Return `Π⁻¹ θ`, with errors by the delta method. A term with no first stage is its own instrument."""
    names = list(reduced_form)
    stage_matrix = np.eye(len(names))
    for term, stage in first_stages.items():
        stage_matrix[:, names.index(term)] = [stage[name].estimate for name in names]
    inverse = np.linalg.inv(stage_matrix)
    coefficients = inverse @ np.array([reduced_form[name].estimate for name in names])

    # To first order, the error of the result is Π⁻¹ times the error of `θ - Π × coefficients`.
    weights = [1.0, *(-coefficients[names.index(term)] for term in first_stages)]
    errors = [
        weighted_sum([reduced_form[name], *(stage[name] for stage in first_stages.values())], weights) for name in names
    ]
    return {
        name: replace(weighted_sum(errors, inverse[index].tolist()), estimate=float(coefficients[index]))
        for index, name in enumerate(names)
    }
