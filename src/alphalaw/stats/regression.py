"""The censored regression of the log-posterior on named terms, which the profile is made from.

    log q1 = Σ coefficient × term + c

α is the case of one term, and τ comes from two. `regress` first drops the terms that the data cannot tell apart. It
then fits the others by maximum likelihood or, if the posteriors are too extreme for that, looks for bounds on them.
"""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from alphalaw.stats.censoring import usable_candidates
from alphalaw.stats.estimate import MIN_BOUNDED
from alphalaw.stats.influence import Influence
from alphalaw.stats.law import Floats
from alphalaw.stats.likelihood.fitting import GRID_ALLOWANCE, NUMERICAL_ALLOWANCE, LikelihoodFit, maximum_likelihood
from alphalaw.stats.likelihood.model import NEGLIGIBLE, Likelihood, build_likelihood, initial_floor_shares
from alphalaw.stats.likelihood.profile_bounds import profile_bounds
from alphalaw.stats.measure import Measure, measure_from_bounds
from alphalaw.stats.prior_noise import NoiseLimit
from alphalaw.stats.resolution import Resolution, estimate_resolution
from alphalaw.stats.revisions import PerCandidate, Revisions, pad_rows
from alphalaw.stats.separability import Separation, separate_terms, term_residual

MIN_TWO_SIDED_SUPPORT = 3.0
"""For an ordinary fit, the two-sided values must tell as much about every combination of the terms as this many
average values would."""
MIN_TWO_SIDED_PER_LETTER = 10
"""A letter gets a term of its own only if this many of its values are bounded from both sides."""
MAX_REVISIONS_FOR_BOUNDS = 1000
"""Bounds take hundreds of fits and gain little from more revisions, so they rest on a sample."""


@dataclass(frozen=True)
class Regression(Mapping[str, Measure]):
    """The result of a regression. It maps each term's name to its coefficient."""

    terms: dict[str, Measure]
    """The coefficients. A term that the data cannot tell from another has the reason `not_separated`."""
    merged: dict[str, Measure] = field(default_factory=dict, repr=False)
    """The coefficients as fitted. Of several terms that cannot be told apart, the first holds their joint effect.

    So if two terms are equal everywhere, the first has the sum of their coefficients here, and the second no entry.
    """
    letters: Floats | None = field(default=None, repr=False)
    """(K,) the bonus of each position over the first. It is zero where none was fitted, and None without a fit."""
    noise: NoiseLimit | None = field(default=None, repr=False)
    """How far noise in the stated prior can have moved the fit, if that could be worked out."""

    def __getitem__(self, name: str) -> Measure:
        return self.terms[name]

    def __iter__(self) -> Iterator[str]:
        return iter(self.terms)

    def __len__(self) -> int:
        return len(self.terms)


def regress(
    revisions: Revisions,
    terms: Mapping[str, PerCandidate],
    *,
    wordings: Iterable[Any] | None = None,
    letters: bool = False,
    vary_apart: bool = False,
    resolution: Resolution | None = None,
    bounds: bool = True,
    noisy_prior: bool = False,
) -> Regression:
    """Fit `log q1 = Σ coefficient × term + c`, reading each probability as the interval that it was rounded from.

    Args:
        revisions: The revisions. Where no reliability was stated, give them even evidence.
        terms: For each name, one value for each revision and candidate, such as `revisions.log_prior`. Any scale works.
        wordings: A label for each revision. With five or more different ones, intervals are clustered by it.
        letters: Whether to allow for a bonus on each position, as far as the data can show one.
        vary_apart: Whether each coefficient may vary between revisions on its own. Otherwise only one slope on
            `log q0 + log b` varies. With this, each term except the log-prior should single out one candidate.
        resolution: The model's grids and floor. By default they are estimated from the revisions.
        bounds: Whether to look for bounds where the posteriors are too extreme for an ordinary interval.
        noisy_prior: Whether the stated prior may be a noisy reading of the belief that the model revised from.
            Each interval then spans every value that such noise allows.

    Returns:
        By name, each coefficient. It has `estimate`, `ci_low`, `ci_high`, `n`, `reason` and `note`.

    Raises:
        ValueError: If there is no term, or a term or the wordings do not match the revisions.

    Example:
        >>> from alphalaw import update
        >>> prior, evidence = np.random.default_rng(0).dirichlet([2] * 4, (2, 300))
        >>> is_last = np.tile([0, 0, 0, 1], (300, 1))
        >>> posterior = update(prior, evidence * np.exp(0.5 * is_last))
        >>> revisions = Revisions.of(prior.round(2), evidence, posterior.round(2))
        >>> fit = regress(revisions, {"prior": revisions.log_prior, "b": revisions.log_evidence, "last": is_last})
        >>> round(fit["last"].estimate, 1)
        0.5
    """
    resolution = resolution or estimate_resolution(revisions)
    names = list(terms)
    columns = _stack_terms(revisions, resolution, terms)
    if letters:
        columns = np.concatenate([columns, letter_terms(*revisions.prior.shape)], axis=2)
    wording_labels = np.zeros(len(revisions), dtype=int) if wordings is None else np.asarray(list(wordings))
    if len(wording_labels) != len(revisions):
        raise ValueError("There must be one wording for each revision.")

    full_model = build_likelihood(revisions, resolution, initial_floor_shares(revisions), columns)
    informative = np.unique(full_model.intervals.revision)
    _, first_rows = np.unique(revisions.problem[informative], return_index=True)
    n_problems = len(first_rows)
    # Every likelihood fit needs this many problems, whether or not it ends in bounds.
    if n_problems < MIN_BOUNDED:
        return Regression(dict.fromkeys(names, Measure(n=n_problems, reason="too_few")))

    for indices in _column_sets_to_try(full_model, len(names)):
        separation = separate_terms(full_model.predictors, indices)
        fitted = separation.independent
        model = full_model.with_only_terms(fitted)
        n_varying = sum(index < len(names) for index in fitted) if vary_apart else 0
        fit = _fit_if_two_sided(revisions, resolution, columns[..., fitted], model, n_varying)
        if fit:
            fit = _with_regression_errors(fit, model, resolution, wording_labels[informative][first_rows])
            regression = name_coefficients(names, fit.measures(noisy_prior=noisy_prior), separation, n_problems)
            letter_bonuses = _letter_bonuses(fit, fitted, n_named=len(names), n_letters=revisions.prior.shape[1])
            return replace(regression, letters=letter_bonuses, noise=fit.noise)

    # The posteriors are too extreme for an ordinary fit. `fitted` and `separation` are now those of the last set of
    # columns that was tried, which has no letters.
    if bounds and fitted:
        rows = np.sort(np.random.default_rng(0).permutation(informative)[:MAX_REVISIONS_FOR_BOUNDS])
        sample = revisions.take(rows)
        model = build_likelihood(sample, resolution, initial_floor_shares(sample), columns[rows][..., fitted])
        coefficients = _bound_coefficients(model, wording_labels[rows], n_problems, noisy_prior=noisy_prior)
    else:
        coefficients = [Measure(n=n_problems, reason="unbounded")] * len(fitted)
    return name_coefficients(names, coefficients, separation, n_problems)


def letter_terms(n_revisions: int, n_candidates: int) -> Floats:
    """Return (n, K, K - 1) one term for each position after the first, which is 1 there and 0 elsewhere."""
    return np.broadcast_to(np.eye(n_candidates)[:, 1:], (n_revisions, n_candidates, n_candidates - 1))


def name_coefficients(
    names: list[str], coefficients: list[Measure], separation: Separation, n_problems: int
) -> Regression:
    """Build a regression from the coefficients of the independent columns. Columns after the named ones are letters."""
    merged = {}
    for index, coefficient in zip(separation.independent, coefficients, strict=True):
        if index < len(names):
            merged[names[index]] = coefficient
    inseparable = Measure(n=n_problems, reason="not_separated")
    terms = {name: inseparable if index in separation.confounded else merged[name] for index, name in enumerate(names)}
    return Regression(terms, merged)


def _stack_terms(revisions: Revisions, resolution: Resolution, terms: Mapping[str, PerCandidate]) -> Floats:
    """Check the terms and return them as (n, K, p), with zeros for the candidates that no fit can use."""
    if not terms:
        raise ValueError("There must be at least one term.")
    is_usable = usable_candidates(revisions, resolution)
    columns = []
    for name, rows in terms.items():
        values = pad_rows(rows, is_usable.shape[1])
        if values.shape != is_usable.shape or not np.isfinite(values[is_usable]).all():
            raise ValueError(f"The term '{name}' must hold a finite number for each revision and candidate.")
        columns.append(np.where(is_usable, values, 0))
    return np.stack(columns, axis=-1)


def _column_sets_to_try(model: Likelihood, n_named: int) -> list[list[int]]:
    """Return the lists of column indices to try fitting, in order.

    The first `n_named` columns are the caller's terms, and the rest are letters. If the data have enough two-sided
    values, the terms are first tried together with the letters. The last list always holds the terms alone.
    """
    named = list(range(n_named))
    n_two_sided = (model.predictors[model.is_two_sided] != 0).sum(axis=0)
    letters = [index for index in range(n_named, model.n_terms) if n_two_sided[index] >= MIN_TWO_SIDED_PER_LETTER]
    supports_letters = model.is_two_sided.sum() >= MIN_TWO_SIDED_PER_LETTER * (n_named + len(letters))
    return [named + letters, named] if letters and supports_letters else [named]


def _fit_if_two_sided(
    revisions: Revisions, resolution: Resolution, columns: Floats, model: Likelihood, n_varying: int
) -> LikelihoodFit | None:
    """Fit the columns by maximum likelihood, or return None if too few values bound them from both sides."""
    design = model.predictors[model.intervals.present]
    if not design.size:
        return None
    # This turns the terms into uncorrelated ones of unit size.
    change_of_basis = np.linalg.inv(np.linalg.qr(design / np.sqrt(len(design)), mode="r"))
    two_sided_design = model.predictors[np.isfinite(model.intervals.low)] @ change_of_basis
    if np.linalg.eigvalsh(two_sided_design.T @ two_sided_design)[0] < MIN_TWO_SIDED_SUPPORT:
        return None
    fit = maximum_likelihood(revisions, resolution, columns, mixing=change_of_basis, n_varying=n_varying)
    return fit if fit.coefficients[0].is_known else None


def _with_regression_errors(
    fit: LikelihoodFit, model: Likelihood, resolution: Resolution, wordings: NDArray[Any]
) -> LikelihoodFit:
    """Return the fit with errors that suit several terms of any size. `wordings` has a label for each problem."""
    n_problems = len(wordings)
    n_terms = model.n_terms
    design = model.predictors[model.intervals.present]
    # The error that rounding leaves is a share of the whole prediction, and any one term may absorb it all.
    prediction_size = np.linalg.norm(design @ np.array([coefficient.estimate for coefficient in fit.coefficients]))
    relative_sizes = prediction_size / np.linalg.norm(design, axis=0)
    allowances = (NUMERICAL_ALLOWANCE + GRID_ALLOWANCE * resolution.mean_grid) * relative_sizes
    small_sample_factor = np.sqrt((n_problems - 1) / max(n_problems - n_terms, 1))

    coefficients = []
    for index, coefficient in enumerate(fit.coefficients):
        assert coefficient.influence
        # If few revisions bear on a term, its standard error is as unsure as that of a mean of that many values.
        residual = term_residual(model.predictors, index, [other for other in range(n_terms) if other != index])
        influence = Influence(
            problems=coefficient.influence.problems,
            values=coefficient.influence.values * small_sample_factor,
            wordings=wordings,
            degrees=min(n_problems - n_terms, residual.effective_revisions),
            allowance=float(allowances[index]),
        )
        coefficients.append(replace(coefficient, influence=influence))
    return replace(fit, coefficients=coefficients)


def _letter_bonuses(fit: LikelihoodFit, fitted: list[int], *, n_named: int, n_letters: int) -> Floats:
    """Return (K,) each position's coefficient, with zero for the first and for any that was not fitted."""
    bonuses = np.zeros(n_letters)
    for index, coefficient in zip(fitted, fit.coefficients, strict=True):
        if index >= n_named:
            bonuses[index - n_named + 1] = coefficient.estimate
    return bonuses


def _bound_coefficients(
    model: Likelihood, wordings: NDArray[Any], n_problems: int, *, noisy_prior: bool
) -> list[Measure]:
    """Return each coefficient with its bounds by profile likelihood."""
    bounds = profile_bounds(model, wordings)
    highs = bounds.high
    if noisy_prior:
        # These data do not limit the noise, so the prior's weight may be any amount higher than it looks.
        highs = np.where(np.abs(model.prior_loading) > NEGLIGIBLE, np.inf, highs)
    rows = np.column_stack([bounds.estimates, bounds.low, highs]).tolist()
    return [measure_from_bounds(estimate, low, high, n_problems) for estimate, low, high in rows]
