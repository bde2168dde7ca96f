"""The Belief Geometry Controller of the paper's section 7, which damps a revision that overshoots.

Users put it in their own loops. The analysis also replays it over stored revisions, to show what it would have done.
"""

from dataclasses import dataclass
from typing import Literal

import numpy as np
from numpy.typing import ArrayLike

from alphalaw.stats.law import Floats, softmax, to_distribution
from alphalaw.stats.least_squares import MIN_SPREAD
from alphalaw.stats.resolution import TINY


@dataclass(frozen=True)
class Correction:
    """What a `Controller` made of one revision.

    Example:
        >>> correction = Controller()([0.5, 0.5], [0.8, 0.2], [0.8, 0.2])
        >>> correction.diagnosis, correction.posterior.tolist()
        ('accepted', [0.8, 0.2])
    """

    posterior: Floats
    """(K,) the probabilities to go on with."""
    alpha: float | None
    """The estimate of α that the decision rested on. It is None until a revision has shown something about α."""
    diagnosis: Literal["rescaled", "accepted", "uninformative"]
    """Whether the posterior was damped, was left as it is, or could not be judged."""


class Controller:
    """Estimates α as revisions arrive. Above a threshold it replaces the posterior by `posterior ** (1 / α)`.

    The estimate is the least-squares slope `Σ x y / Σ x²`. Here x is `log q0 + log b` minus its mean in the revision,
    and y is `log q1`. Under the law, the corrected posterior is then the Bayesian one.

    Args:
        threshold: The α above which a posterior is rescaled.
        memory: The weight that earlier revisions keep at each call. With 0, each revision is judged alone, as in the
            paper. With 0.9, about ten are pooled, which steadies the estimate for a noisy model.
        floor: Candidates whose prior or posterior is at or below this are left out of the estimate.

    Raises:
        ValueError: If an argument is out of range.

    Example:
        >>> controller = Controller(threshold=1.2)
        >>> correction = controller(prior=[0.5, 0.5], evidence=[0.8, 0.2], posterior=[0.94, 0.06])
        >>> correction.diagnosis, round(correction.alpha, 1), correction.posterior.round(2).tolist()
        ('rescaled', 2.0, [0.8, 0.2])
    """

    def __init__(self, threshold: float = 1.2, *, memory: float = 0.0, floor: float = 0.0) -> None:
        if not threshold >= 1:
            raise ValueError("The threshold must be at least 1.")
        if not (0 <= memory <= 1 and 0 <= floor < 0.5):
            raise ValueError("The memory must be from 0 to 1, and the floor must be at least 0 and below 0.5.")
        self.threshold = threshold
        self.memory = memory
        self.floor = floor
        self._sum_xx = 0.0
        self._sum_xy = 0.0

    def __call__(self, prior: ArrayLike, evidence: ArrayLike, posterior: ArrayLike) -> Correction:
        """Take in one revision, and return the posterior to go on with. A zero stays zero.

        Args:
            prior: (K,) the belief before the feedback.
            evidence: (K,) what the feedback implies.
            posterior: (K,) the belief that the model proposes.

        Raises:
            ValueError: If these are not distributions over the same candidates.
        """
        q0 = to_distribution(prior, "prior")
        b = to_distribution(evidence, "evidence")
        q1 = to_distribution(posterior, "posterior")
        if not (q0.ndim == 1 and q0.shape == b.shape == q1.shape):
            raise ValueError("The prior, the evidence and the posterior must be lists of the same length.")

        self._add_to_sums(q0, b, q1)
        if self._sum_xx == 0:
            return Correction(q1, None, "uninformative")
        alpha = self._sum_xy / self._sum_xx
        if alpha <= self.threshold:
            return Correction(q1, alpha, "accepted")
        logits = np.log(q1, out=np.full_like(q1, -np.inf), where=q1 > 0)
        return Correction(softmax(logits / alpha), alpha, "rescaled")

    def _add_to_sums(self, q0: Floats, b: Floats, q1: Floats) -> None:
        self._sum_xx *= self.memory
        self._sum_xy *= self.memory
        # TINY keeps a value that equals the floor from passing through floating-point error.
        is_usable = (np.minimum(q0, q1) > self.floor * (1 + TINY)) & (b > 0)
        if is_usable.sum() < 2:
            return
        x = np.log(q0[is_usable]) + np.log(b[is_usable])
        x -= x.mean()
        # If x is nearly the same for every candidate, the revision says nothing about the slope.
        if x.std() > MIN_SPREAD:
            self._sum_xx += float(x @ x)
            self._sum_xy += float(x @ np.log(q1[is_usable]))
