"""The α-law, and what happens to a belief when the law is applied again and again.

A model with prior q0 that is shown evidence b answers with the posterior

    log q1 = α (log q0 + log b) + c

where c makes q1 add up to 1. The source is the paper "The α-Law of Observable Belief Revision in Large Language Model
Inference". The functions here compute with a known α. The other modules of this package estimate it.
"""

from typing import Literal

import numpy as np
from numpy.typing import ArrayLike, NDArray

Floats = NDArray[np.float64]
Regime = Literal["contractive", "bayesian", "expansive", "undetermined"]


def to_distribution(weights: ArrayLike, name: str = "distribution") -> Floats:
    """Return the weights divided by their sum along the last axis.

    Raises:
        ValueError: If they cannot be made a distribution. The message calls them by `name`.
    """
    values = np.asarray(weights, dtype=float)
    if values.ndim == 0 or values.shape[-1] < 2:
        raise ValueError(f"The {name} must have at least two candidates.")
    if not np.isfinite(values).all() or (values < 0).any():
        raise ValueError(f"The {name} must hold only finite numbers that are not negative.")
    total = values.sum(axis=-1, keepdims=True)
    if (total == 0).any():
        raise ValueError(f"The {name} is zero for every candidate. At least one must be above zero.")
    return np.asarray(values / total)


def softmax(logits: Floats) -> Floats:
    """Turn log-weights into probabilities along the last axis. A log-weight of -inf gives zero."""
    weights = np.exp(logits - logits.max(axis=-1, keepdims=True))
    return np.asarray(weights / weights.sum(axis=-1, keepdims=True))


def update(prior: ArrayLike, evidence: ArrayLike, alpha: float = 1.0) -> Floats:
    """Return the posterior that the law gives: `(prior * evidence) ** alpha`, normalised.

    Args:
        prior: (K,) weights over the candidates, or (n, K) for several beliefs at once. They need not add up to 1.
        evidence: Weights over the same candidates.
        alpha: How strongly to update. With 1 this is Bayes' rule.

    Returns:
        Probabilities in the same shape. A candidate with a zero in the prior or the evidence gets zero.

    Raises:
        ValueError: If the weights are not valid, or leave no candidate possible.

    Example:
        >>> update([0.5, 0.5], [0.8, 0.2], alpha=2).round(2).tolist()
        [0.94, 0.06]
    """
    q0 = to_distribution(prior, "prior")
    b = to_distribution(evidence, "evidence")
    if q0.shape[-1] != b.shape[-1]:
        raise ValueError("The prior and the evidence must have the same number of candidates.")
    is_possible = (q0 > 0) & (b > 0)
    if not is_possible.any(axis=-1).all():
        raise ValueError("The evidence rules out every candidate that the prior allows, so there is no posterior.")
    logits = np.log(np.where(is_possible, q0, 1)) + np.log(np.where(is_possible, b, 1))
    return softmax(np.where(is_possible, alpha * logits, -np.inf))


def fixed_point(evidence: ArrayLike, alpha: float) -> Floats:
    """Return the belief that this evidence no longer moves: `evidence ** (alpha / (1 - alpha))`, normalised.

    Repeated updates with the same evidence approach it if |α| < 1, and move away from it if |α| > 1.

    Args:
        evidence: (K,) weights over the candidates.
        alpha: How strongly each update is made.

    Raises:
        ValueError: If `alpha` is 1, or the weights are not valid.

    Example:
        >>> fixed_point([0.9, 0.1], alpha=0.5).round(2).tolist()
        [0.9, 0.1]
    """
    if alpha == 1:
        raise ValueError("At α = 1 there is no single fixed point that keeps every candidate possible.")
    b = to_distribution(evidence, "evidence")
    return update(np.ones_like(b), b, alpha / (1 - alpha))


def hilbert_distance(p: ArrayLike, q: ArrayLike) -> float:
    """Return Hilbert's projective distance between two beliefs: `max log(p / q) - min log(p / q)`.

    Updating both beliefs with the same evidence multiplies this distance by exactly |α|.

    Args:
        p: (K,) weights over the candidates.
        q: Weights over the same candidates.

    Returns:
        The distance. It is infinite if only one of the beliefs rules a candidate out.

    Example:
        >>> round(hilbert_distance([0.5, 0.5], [0.8, 0.2]), 3)
        1.386
    """
    first = to_distribution(p)
    second = to_distribution(q)
    is_possible = first > 0
    if (is_possible != (second > 0)).any():
        return float("inf")
    return float(np.ptp(np.log(first[is_possible]) - np.log(second[is_possible])))


def kl_divergence(p: ArrayLike, q: ArrayLike) -> float:
    """Return the Kullback-Leibler divergence `KL(p ‖ q) = Σ p log(p / q)`, in nats.

    Args:
        p: (K,) weights over the candidates.
        q: Weights over the same candidates.

    Returns:
        The divergence. It is infinite if `q` rules out a candidate that `p` allows.

    Example:
        >>> round(kl_divergence([0.5, 0.5], [0.8, 0.2]), 3)
        0.223
    """
    first = to_distribution(p)
    second = to_distribution(q)
    is_possible = first > 0
    if (second[is_possible] == 0).any():
        return float("inf")
    return float(first[is_possible] @ np.log(first[is_possible] / second[is_possible]))


def regime(low: float, high: float | None = None) -> Regime:
    """Return what repeated revision does to a small difference between two beliefs.

    Args:
        low: The weight on the prior, or the lower end of its interval.
        high: The upper end of that interval, if there is one.

    Returns:
        `contractive` if the difference shrinks, `expansive` if it grows, and `bayesian` if the weight is exactly 1.
        It is `undetermined` if the interval allows more than one of those.

    Example:
        >>> regime(0.7), regime(0.9, 1.1)
        ('contractive', 'undetermined')
    """
    if high is None:
        high = low
    if low > -1 and high < 1:
        return "contractive"
    if low > 1 or high < -1:
        return "expansive"
    return "bayesian" if low == high == 1 else "undetermined"


def verifier_evidence(k: int, endorsed: int | None, reliability: float) -> list[float]:
    """Return the evidence of one verdict: `reliability` on the endorsed candidate, and the rest spread evenly.

    Args:
        k: The number of candidates.
        endorsed: The index of the endorsed one. With None the evidence is even.
        reliability: How often the verifier is said to be right.
    """
    if endorsed is None:
        return [1 / k] * k
    return [reliability if index == endorsed else (1 - reliability) / (k - 1) for index in range(k)]
