"""`Revisions`, the arrays that every estimator reads, and the functions for rows that are padded with NaN."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from alphalaw.stats.law import Floats

PerCandidate = Iterable[Sequence[float]] | Floats
"""One row for each revision, with one number for each of its candidates. The rows may differ in length."""
Mask = NDArray[np.bool_]


def pad_rows(rows: PerCandidate, width: int = 2) -> Floats:
    """Stack rows of different lengths into an array of at least `width` columns, with NaN after each row's end."""
    if isinstance(rows, np.ndarray) and rows.ndim == 2:
        return rows.astype(float)
    arrays = [np.asarray(row, dtype=float) for row in rows]
    lengths = np.array([len(row) for row in arrays], dtype=int)
    padded = np.full((len(arrays), lengths.max(initial=width)), np.nan)
    if arrays:
        is_filled = np.arange(padded.shape[1]) < lengths[:, None]
        padded[is_filled] = np.concatenate(arrays)
    return padded


def normalise_rows(values: Floats) -> Floats:
    """Return (n, K) values with each row divided by its sum. Padding stays NaN."""
    return np.asarray(values / np.nansum(values, axis=1, keepdims=True))


def log_or_nan(values: Floats) -> Floats:
    """Return logarithms, with NaN for zeros and padding. A zero is never replaced by a small number."""
    return np.log(np.where(values > 0, values, np.nan))


def top_shares(beliefs: Floats) -> Floats:
    """Return (n, K) values that are 1 on each row's most probable candidate and 0 elsewhere. Ties share the 1."""
    is_top = beliefs == np.nanmax(beliefs, axis=1, keepdims=True)
    return np.asarray(is_top / is_top.sum(axis=1, keepdims=True))


@dataclass(frozen=True)
class Revisions:
    """n revisions, each with a prior, evidence and a posterior over at most K candidates. Build it with `of`.

    Example:
        >>> revisions = Revisions.of(
        ...     prior=[[0.6, 0.4], [0.5, 0.3, 0.2]],
        ...     evidence=[[0.1, 0.9], [0.8, 0.1, 0.1]],
        ...     posterior=[[0.15, 0.85], [0.9, 0.05, 0.05]],
        ... )
        >>> revisions.prior.shape
        (2, 3)
    """

    prior: Floats
    """(n, K) as the model wrote it, with NaN after a row's last candidate."""
    evidence: Floats
    """(n, K) what the feedback implies about each candidate."""
    posterior: Floats
    """(n, K) as the model wrote it."""
    problem: NDArray[Any]
    """(n,) the problem of each revision. Intervals treat different problems as independent."""
    unlisted: Floats
    """(n,) the most probability that the posterior can give a letter which the provider did not list.

    Under `logprobs`, a provider lists only its likeliest tokens. This is NaN under any other elicitation.
    """

    @classmethod
    def of(
        cls, prior: PerCandidate, evidence: PerCandidate, posterior: PerCandidate, problem: Iterable[Any] | None = None
    ) -> Self:
        """Build revisions from one row of numbers for each. The number of candidates may differ between rows.

        Args:
            prior: The probabilities before the feedback, exactly as the model wrote them.
            evidence: The probabilities that the feedback implies.
            posterior: The probabilities after the feedback, exactly as the model wrote them.
            problem: A label for each revision. Revisions with the same label count as one observation in intervals.
                By default each revision is a problem of its own.

        Raises:
            ValueError: If the rows do not match, or one of them cannot be read as a distribution.
        """
        arrays = {"prior": pad_rows(prior), "evidence": pad_rows(evidence), "posterior": pad_rows(posterior)}
        is_padding = np.isnan(arrays["prior"])
        for name, values in arrays.items():
            if not np.array_equal(np.isnan(values), is_padding):
                raise ValueError("Each prior, its evidence and its posterior must have the same number of candidates.")
            if (values < 0).any() or np.isinf(values).any() or (np.nansum(values, axis=1) == 0).any():
                raise ValueError(f"Each {name} must hold finite numbers that are not negative and not all zero.")

        n_revisions = len(is_padding)
        labels = np.arange(n_revisions) if problem is None else np.asarray(list(problem))
        if len(labels) != n_revisions:
            raise ValueError(f"There are {n_revisions} revisions, but `problem` has {len(labels)} labels.")
        return cls(**arrays, problem=labels, unlisted=np.full(n_revisions, np.nan))

    def __len__(self) -> int:
        return len(self.problem)

    def take(self, rows: NDArray[Any]) -> "Revisions":
        """Return the revisions that a mask or an array of positions picks."""
        return Revisions(
            self.prior[rows], self.evidence[rows], self.posterior[rows], self.problem[rows], self.unlisted[rows]
        )

    def with_evidence(self, evidence: Floats) -> "Revisions":
        """Return the same priors and posteriors, with other (n, K) evidence."""
        return replace(self, evidence=evidence)

    @cached_property
    def is_candidate(self) -> Mask:
        """(n, K) which entries are candidates rather than padding."""
        return ~np.isnan(self.prior)

    @cached_property
    def log_prior(self) -> Floats:
        """(n, K) the logarithm of the normalised prior, with NaN for zeros and padding."""
        return log_or_nan(normalise_rows(self.prior))

    @cached_property
    def log_evidence(self) -> Floats:
        """(n, K) the logarithm of the normalised evidence, with NaN for zeros and padding."""
        return log_or_nan(normalise_rows(self.evidence))

    @cached_property
    def log_posterior(self) -> Floats:
        """(n, K) the logarithm of the normalised posterior, with NaN for zeros and padding."""
        return log_or_nan(normalise_rows(self.posterior))

    @cached_property
    def is_positive(self) -> Mask:
        """(n, K) the candidates whose prior, evidence and posterior are all above zero."""
        return np.asarray(np.isfinite(self.log_prior + self.log_evidence + self.log_posterior))

    def predictors(self, *, split: bool) -> Floats:
        """Return the law's terms: (n, K, 1) `log q0 + log b`, or with `split` (n, K, 2) `log q0` and `log b`."""
        both = np.stack([self.log_prior, self.log_evidence], axis=-1)
        return both if split else both.sum(axis=-1, keepdims=True)
