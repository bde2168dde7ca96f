"""One censored regression of the log-posterior on named terms. α and τ are its cases with one term and with two."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from alphalaw.stats.censoring import usable_candidates
from alphalaw.stats.estimate import MIN_BOUNDED
from alphalaw.stats.influence import Influence
from alphalaw.stats.law import Floats
from alphalaw.stats.measure import Measure, measure_from_bounds
from alphalaw.stats.prior_noise import NoiseLimit
from alphalaw.stats.resolution import Resolution, estimate_resolution
from alphalaw.stats.revisions import PerCandidate, Revisions, pad_rows

if TYPE_CHECKING:
    from alphalaw.stats.likelihood import Likelihood, LikelihoodFit

MIN_OWN_SHARE = 1e-3
"""A term is the same column as the earlier ones when they explain all but this share of it."""
MIN_OWN_REVISIONS = 4
"""Or when what is left of it lies in fewer revisions than this, whose residuals could not show its error."""
MIN_SUPPORT = 3.0
"""The weakest mix of the terms must be bounded on both sides by this many typical values."""
MIN_BOUNDED_PER_LETTER = 10
"""A letter gets a term of its own only with this many values that are bounded on both sides."""
MAX_FOR_BOUNDS = 1000
"""Bounds take hundreds of fits and gain little from more revisions, so they rest on a sample."""


@dataclass(frozen=True)
class Regression(Mapping[str, Measure]):
    """Each term's coefficient, by name."""

    terms: dict[str, Measure]
    merged: dict[str, Measure] = field(default_factory=dict, repr=False)
    """As `terms`, but where some could not be separated, the first of them holds their joint effect."""
    letters: Floats | None = field(default=None, repr=False)
    """(K,) each position's bonus against the first, where those were fitted."""
    noise: NoiseLimit | None = field(default=None, repr=False)
    """How far noise in the stated prior can have moved the fit, where that could be worked out."""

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
    """Fit `log q1 = Σ coefficient × term + c`, reading each probability as the interval it was rounded from.

    Args:
        revisions: Where no reliability was stated, give them even evidence.
        terms: For each name, one value per revision and candidate, such as `revisions.log_prior`, on any scale.
        wordings: A label for each revision. With five or more, intervals are clustered by it.
        letters: Whether to allow for a bonus on each position, as far as the data can tell them.
        vary_apart: Whether each coefficient may vary between revisions on its own, rather than one slope on
            `log q0 + log b`. Each term but the log-prior should then single out one candidate.
        resolution: The grids and floor; by default they are read from the revisions.
        bounds: Whether to look for bounds where the posteriors are too extreme for an ordinary interval.
        noisy_prior: Whether the stated prior may be a noisy reading of the belief that the model revised from.
            Each interval then spans every value that such noise allows.
    """
    # scipy loads here, so that importing the library stays quick.
    from alphalaw.stats.likelihood import first_guess, likelihood
    from alphalaw.stats.profile_bounds import profile_bounds

    resolution = resolution or estimate_resolution(revisions)
    names, columns = list(terms), _stacked(revisions, resolution, terms)
    labels = np.zeros(len(revisions), dtype=int) if wordings is None else np.asarray(list(wordings))
    if len(labels) != len(revisions):
        raise ValueError("there must be one wording for each revision")
    width = revisions.prior.shape[1]
    dummies = np.broadcast_to(np.eye(width)[:, 1:], (len(revisions), width, width - 1))
    columns = np.concatenate([columns, dummies], axis=2) if letters else columns
    model = likelihood(revisions, resolution, first_guess(revisions), columns)
    used = np.unique(model.intervals.revision)
    _, first = np.unique(revisions.problem[used], return_index=True)
    if (n := len(first)) < MIN_BOUNDED:
        return Regression(dict.fromkeys(names, Measure(n=n, reason="too_few")))

    for candidates in _with_and_without_letters(model, len(names)):
        kept, confounded = separable(model.predictors, candidates)
        n_varying = sum(index < len(names) for index in kept) if vary_apart else 0
        if fit := _two_sided_fit(revisions, resolution, columns[..., kept], _only(model, kept), n_varying):
            break
    position_bonus = None
    if fit:
        as_stated = _measures(fit.coefficients, _only(model, kept), resolution, labels[used][first])
        measures = replace(fit, coefficients=as_stated).measures(noisy_prior=noisy_prior)
        position_bonus = np.zeros(columns.shape[2] + width)
        position_bonus[kept] = [coefficient.estimate for coefficient in fit.coefficients]
        position_bonus = np.array([0, *position_bonus[len(names) :][: width - 1]])
    elif bounds and kept:
        sample = np.sort(np.random.default_rng(0).permutation(used)[:MAX_FOR_BOUNDS])
        part = revisions.take(sample)
        model = likelihood(part, resolution, first_guess(part), columns[sample][..., kept])
        estimates, ends = profile_bounds(model, labels[sample])
        if noisy_prior:
            # These data do not limit the noise, so the prior's weight may be any amount higher than it looks.
            ends[np.abs(model.prior_loading) > 1e-6, 1] = np.inf
        measures = [
            measure_from_bounds(each, low, high, n) for each, low, high in np.column_stack([estimates, ends]).tolist()
        ]
    else:
        measures = [Measure(n=n, reason="unbounded")] * len(kept)
    merged = {names[index]: measure for index, measure in zip(kept, measures, strict=True) if index < len(names)}
    inseparable = Measure(n=n, reason="not_separated")
    found = {name: inseparable if index in confounded else merged[name] for index, name in enumerate(names)}
    return Regression(found, merged, position_bonus, fit.noise if fit else None)


def _stacked(revisions: Revisions, resolution: Resolution, terms: Mapping[str, PerCandidate]) -> Floats:
    """(n, K, p), with zeros for the candidates that no fit can use."""
    if not terms:
        raise ValueError("there must be at least one term")
    kept, columns = usable_candidates(revisions, resolution), []
    for name, rows in terms.items():
        values = pad_rows(rows, kept.shape[1])
        if values.shape != kept.shape or not np.isfinite(values[kept]).all():
            raise ValueError(f"the term '{name}' must hold a finite number for each revision and candidate")
        columns.append(np.where(kept, values, 0))
    return np.stack(columns, axis=-1)


def _with_and_without_letters(model: "Likelihood", n_terms: int) -> list[list[int]]:
    """The sets of columns to try, fullest first."""
    plain = list(range(n_terms))
    counts = (model.predictors[model.bounded] != 0).sum(axis=0)
    letters = [index for index in range(n_terms, len(counts)) if counts[index] >= MIN_BOUNDED_PER_LETTER]
    has_room = model.bounded.sum() >= MIN_BOUNDED_PER_LETTER * (n_terms + len(letters))
    return [plain + letters, plain] if letters and has_room else [plain]


def separable(predictors: Floats, candidates: list[int]) -> tuple[list[int], set[int]]:
    """The columns that add something to those before them, and every column that is mixed up with another."""
    unit = predictors / np.maximum(np.sqrt((predictors**2).sum(axis=(0, 1))), 1e-300)
    kept: list[int] = []
    confounded = set()
    for index in candidates:
        shares, own, support = _own_part(unit, index, kept)
        if own > MIN_OWN_SHARE and support >= MIN_OWN_REVISIONS:
            kept.append(index)
        else:
            is_involved = np.abs(shares) > max(0.05, 3 * np.sqrt(own))
            confounded |= {index, *np.compress(is_involved, kept).tolist()}
    return kept, confounded


def _own_part(predictors: Floats, index: int, others: list[int]) -> tuple[Floats, float, float]:
    """A column's coefficients on the others, the squares that they leave, and the effective count of their rows."""
    flat = predictors.reshape(-1, predictors.shape[2])
    shares = np.linalg.lstsq(flat[:, others], flat[:, index])[0]
    squares = ((predictors[..., index] - predictors[..., others] @ shares) ** 2).sum(axis=1)
    return np.asarray(shares), float(squares.sum()), float(squares.sum() ** 2 / max(squares @ squares, 1e-300))


def _only(model: "Likelihood", kept: list[int]) -> "Likelihood":
    return replace(model, predictors=model.predictors[..., kept], prior_loading=model.prior_loading[kept])


def _two_sided_fit(
    revisions: Revisions, resolution: Resolution, columns: Floats, model: "Likelihood", n_varying: int
) -> "LikelihoodFit | None":
    """The fit, made on uncorrelated terms of unit size; None where too few values are bounded on both sides."""
    from alphalaw.stats.likelihood import maximum_likelihood

    design = model.predictors[model.intervals.present]
    if not design.size:
        return None
    mixing = np.linalg.inv(np.linalg.qr(design / np.sqrt(len(design)), mode="r"))
    support = model.predictors[np.isfinite(model.intervals.low)] @ mixing
    if np.linalg.eigvalsh(support.T @ support)[0] < MIN_SUPPORT:
        return None
    fit = maximum_likelihood(revisions, resolution, columns, mixing=mixing, n_varying=n_varying)
    return fit if fit.coefficients[0].is_known else None


def _measures(fit: list[Measure], model: "Likelihood", resolution: Resolution, wordings: NDArray[Any]) -> list[Measure]:
    """The fit, with intervals that suit several terms of any size, and several wordings."""
    from alphalaw.stats.likelihood import GRID_ALLOWANCE, NUMERICAL_ALLOWANCE

    design = model.predictors[model.intervals.present]
    # What rounding leaves is a share of the whole prediction, and any one term may take it up.
    reach = np.linalg.norm(design @ np.array([each.estimate for each in fit])) / np.linalg.norm(design, axis=0)
    allowances = (NUMERICAL_ALLOWANCE + GRID_ALLOWANCE * resolution.mean_grid) * reach
    n, p, measures = len(wordings), len(fit), []
    for index, (found, allowance) in enumerate(zip(fit, allowances.tolist(), strict=True)):
        assert found.influence
        # A term that few revisions bear on has an unsure standard error, as a mean of that many values would.
        *_, support = _own_part(model.predictors, index, [other for other in range(p) if other != index])
        values = found.influence.values * np.sqrt((n - 1) / max(n - p, 1))
        pulls = Influence(found.influence.problems, values, wordings, min(n - p, support), allowance)
        measures.append(replace(found, influence=pulls))
    return measures
