"""The Belief Geometry Controller: damp a revision that overshoots (the paper's section 7)."""

from dataclasses import dataclass
from typing import Literal

import numpy as np
from numpy.typing import ArrayLike

from alphalaw.stats.law import Floats, distribution, softmax
from alphalaw.stats.least_squares import MIN_SPREAD


@dataclass(frozen=True)
class Correction:
    """What the controller made of one revision."""

    posterior: Floats
    """The distribution to go on with."""
    alpha: float | None
    """The α that the decision rested on; None while nothing has told it."""
    diagnosis: Literal["rescaled", "accepted", "uninformative"]


class Controller:
    """Estimates α as revisions arrive, and above `threshold` returns `posterior^(1/α)`, normalised.

    `memory` is the weight that earlier revisions keep at each call. At 0 each revision is judged
    alone, as in the paper; at 0.9 about ten are pooled, which steadies a noisy model. Candidates
    with a value at or below `floor` are left out of the estimate, and a zero stays zero.
    """

    def __init__(self, threshold: float = 1.2, *, memory: float = 0.0, floor: float = 0.0) -> None:
        if not threshold >= 1:
            raise ValueError("threshold must be at least 1")
        if not (0 <= memory <= 1 and 0 <= floor < 0.5):
            raise ValueError("memory must lie in [0, 1] and floor in [0, 0.5)")
        self.threshold, self.memory, self.floor = threshold, memory, floor
        self._xx = self._xy = 0.0

    def __call__(self, prior: ArrayLike, evidence: ArrayLike, posterior: ArrayLike) -> Correction:
        q0, b = distribution(prior, "prior"), distribution(evidence, "evidence")
        q1 = distribution(posterior, "posterior")
        if not (q0.ndim == 1 and q0.shape == b.shape == q1.shape):
            raise ValueError("prior, evidence and posterior must be lists over the same candidates")
        self._observe(q0, b, q1)
        if self._xx == 0:
            return Correction(q1, None, "uninformative")
        alpha = self._xy / self._xx
        if alpha <= self.threshold:
            return Correction(q1, alpha, "accepted")
        logits = np.log(q1, out=np.full_like(q1, -np.inf), where=q1 > 0)
        return Correction(softmax(logits / alpha), alpha, "rescaled")

    def _observe(self, q0: Floats, b: Floats, q1: Floats) -> None:
        self._xx *= self.memory
        self._xy *= self.memory
        keep = (np.minimum(q0, q1) > self.floor * (1 + 1e-9)) & (b > 0)
        if keep.sum() < 2:
            return
        x = np.log(q0[keep]) + np.log(b[keep])
        x -= x.mean()
        if x.std() > MIN_SPREAD:
            self._xx += float(x @ x)
            self._xy += float(x @ np.log(q1[keep]))
