"""The α-law, `log q1 = α (log q0 + log b) + c`, and the geometry of repeating it."""

from typing import Literal

import numpy as np
from numpy.typing import ArrayLike, NDArray

Floats = NDArray[np.float64]
Regime = Literal["contractive", "bayesian", "expansive", "undetermined"]


def distribution(weights: ArrayLike, name: str = "distribution") -> Floats:
    """Normalise non-negative weights along the last axis."""
    values = np.asarray(weights, dtype=float)
    if values.ndim == 0 or values.shape[-1] < 2:
        raise ValueError(f"{name} needs at least two candidates")
    if not np.isfinite(values).all() or (values < 0).any():
        raise ValueError(f"{name} must hold finite, non-negative numbers")
    total = values.sum(axis=-1, keepdims=True)
    if (total == 0).any():
        raise ValueError(f"{name} gives no weight to any candidate")
    return np.asarray(values / total)


def softmax(logits: Floats) -> Floats:
    """Turn log-weights into probabilities along the last axis; -inf gives zero."""
    weights = np.exp(logits - logits.max(axis=-1, keepdims=True))
    return np.asarray(weights / weights.sum(axis=-1, keepdims=True))


def update(prior: ArrayLike, evidence: ArrayLike, alpha: float = 1.0) -> Floats:
    """The posterior that the law gives; α = 1 is Bayes' rule. A zero stays zero."""
    q0, b = distribution(prior, "prior"), distribution(evidence, "evidence")
    if q0.shape[-1] != b.shape[-1]:
        raise ValueError("prior and evidence must cover the same candidates")
    possible = (q0 > 0) & (b > 0)
    if not possible.any(axis=-1).all():
        raise ValueError("prior and evidence leave no candidate possible")
    logits = np.log(np.where(possible, q0, 1)) + np.log(np.where(possible, b, 1))
    return softmax(np.where(possible, alpha * logits, -np.inf))


def fixed_point(evidence: ArrayLike, alpha: float) -> Floats:
    """The belief that the same evidence no longer moves: `b^(α / (1 - α))`, normalised.

    It attracts for |α| < 1 and repels for |α| > 1.
    """
    if alpha == 1:
        raise ValueError("at α = 1 there is no single fixed point with every candidate possible")
    b = distribution(evidence, "evidence")
    return update(np.ones_like(b), b, alpha / (1 - alpha))


def hilbert_distance(p: ArrayLike, q: ArrayLike) -> float:
    """Hilbert's projective metric, which one update multiplies by exactly |α|."""
    first, second = distribution(p), distribution(q)
    if ((first > 0) != (second > 0)).any():
        return float("inf")
    return float(np.ptp(np.log(first[first > 0]) - np.log(second[first > 0])))


def kl_divergence(p: ArrayLike, q: ArrayLike) -> float:
    """KL(p ‖ q) in nats."""
    first, second = distribution(p), distribution(q)
    support = first > 0
    if (second[support] == 0).any():
        return float("inf")
    return float(first[support] @ np.log(first[support] / second[support]))


def regime(low: float, high: float | None = None) -> Regime:
    """What repeated revision does, given the coefficient on the prior or the two ends of its interval."""
    high = low if high is None else high
    if low > -1 and high < 1:
        return "contractive"
    if low > 1 or high < -1:
        return "expansive"
    return "bayesian" if low == high == 1 else "undetermined"


def verifier_evidence(k: int, endorsed: int | None, reliability: float) -> list[float]:
    """The evidence of one check: `reliability` on the endorsed candidate, the rest spread evenly."""
    if endorsed is None:
        return [1 / k] * k
    return [reliability if index == endorsed else (1 - reliability) / (k - 1) for index in range(k)]
