"""Revisions as arrays: what every estimator reads."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from alphalaw.stats.law import Floats

PerCandidate = Iterable[Sequence[float]] | Floats
Mask = NDArray[np.bool_]


def pad_rows(rows: PerCandidate, width: int = 2) -> Floats:
    """Stack lists of different lengths, with NaN where a row has no such candidate."""
    if isinstance(rows, np.ndarray) and rows.ndim == 2:
        return rows.astype(float)
    lists = [np.asarray(row, dtype=float) for row in rows]
    lengths = np.array([len(row) for row in lists], dtype=int)
    stacked = np.full((len(lists), lengths.max(initial=width)), np.nan)
    if lists:
        stacked[np.arange(stacked.shape[1]) < lengths[:, None]] = np.concatenate(lists)
    return stacked


def normalise_rows(values: Floats) -> Floats:
    """Each padded row divided by its sum."""
    return np.asarray(values / np.nansum(values, axis=1, keepdims=True))


def log_or_nan(values: Floats) -> Floats:
    """Logarithms, with NaN for zeros and padding: no zero is ever replaced by a small number."""
    return np.log(np.where(values > 0, values, np.nan))


def top_shares(beliefs: Floats) -> Floats:
    """(n, K) 1 on each row's likeliest candidate, shared equally among ties."""
    is_top = beliefs == np.nanmax(beliefs, axis=1, keepdims=True)
    return np.asarray(is_top / is_top.sum(axis=1, keepdims=True))


@dataclass(frozen=True)
class Revisions:
    """n revisions over at most K candidates."""

    prior: Floats
    """(n, K) as the model wrote it, NaN past a row's last candidate."""
    evidence: Floats
    """(n, K)."""
    posterior: Floats
    """(n, K) as the model wrote it."""
    problem: NDArray[Any]
    """(n,) the problem of each revision; intervals treat problems as independent."""
    unlisted: Floats
    """(n,) the most that a zero in the posterior can stand for, where a top list was cut off; else NaN."""

    @classmethod
    def of(
        cls, prior: PerCandidate, evidence: PerCandidate, posterior: PerCandidate, problem: Iterable[Any] | None = None
    ) -> Self:
        """Build from one list per revision; by default each revision is its own problem."""
        arrays = {"prior": pad_rows(prior), "evidence": pad_rows(evidence), "posterior": pad_rows(posterior)}
        shown = ~np.isnan(arrays["prior"])
        for name, values in arrays.items():
            if not np.array_equal(~np.isnan(values), shown):
                raise ValueError("prior, evidence and posterior must cover the same candidates")
            if (values < 0).any() or np.isinf(values).any() or (np.nansum(values, axis=1) == 0).any():
                raise ValueError(f"each {name} must hold finite, non-negative numbers, not all zero")
        ids = np.arange(len(shown)) if problem is None else np.asarray(list(problem))
        if len(ids) != len(shown):
            raise ValueError("there must be one problem for each revision")
        return cls(**arrays, problem=ids, unlisted=np.full(len(shown), np.nan))

    def __len__(self) -> int:
        return len(self.problem)

    def take(self, rows: NDArray[Any]) -> "Revisions":
        """The revisions picked by a mask or by positions."""
        return Revisions(
            self.prior[rows], self.evidence[rows], self.posterior[rows], self.problem[rows], self.unlisted[rows]
        )

    def with_evidence(self, evidence: Floats) -> "Revisions":
        """The same beliefs, scored against other evidence."""
        return replace(self, evidence=evidence)

    @cached_property
    def is_candidate(self) -> Mask:
        """(n, K) which entries are candidates rather than padding."""
        return ~np.isnan(self.prior)

    @cached_property
    def log_prior(self) -> Floats:
        return log_or_nan(normalise_rows(self.prior))

    @cached_property
    def log_evidence(self) -> Floats:
        return log_or_nan(normalise_rows(self.evidence))

    @cached_property
    def log_posterior(self) -> Floats:
        return log_or_nan(normalise_rows(self.posterior))

    @cached_property
    def is_positive(self) -> Mask:
        """(n, K) the candidates whose prior, evidence and posterior are all above zero."""
        return np.asarray(np.isfinite(self.log_prior + self.log_evidence + self.log_posterior))

    def predictors(self, *, split: bool) -> Floats:
        """(n, K, 1) `log q0 + log b`, or (n, K, 2) with the two kept apart."""
        both = np.stack([self.log_prior, self.log_evidence], axis=-1)
        return both if split else both.sum(axis=-1, keepdims=True)
