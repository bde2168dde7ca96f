"""What each revision was shown, as arrays."""

from dataclasses import dataclass, fields
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from alphalaw.stats.law import Floats
from alphalaw.stats.revisions import Mask


@dataclass(frozen=True)
class Signals:
    """Of n revisions over K candidates, with at most S signals each. Arrays are (n, S), in the order shown."""

    is_shown: Mask
    """False for padding."""
    source: NDArray[Any]
    channel: NDArray[Any]
    endorsed: NDArray[Any]
    """A candidate, or -1; so is `rejected`."""
    rejected: NDArray[Any]
    reliability: Floats
    likelihood: Floats
    """(n, S, K), or a peer's own probabilities; NaN where there are none."""
    is_right: Floats
    """1, 0, or NaN where it is not known."""
    is_repeat: Mask
    is_pass_fail: Mask
    is_peer: Mask
    """A peer states no reliability. A source that does is weighed by it, whatever its channel."""
    answer_before: NDArray[Any]
    """(n,) the agent's own; so is `answer_after`."""
    answer_after: NDArray[Any]

    def take(self, rows: Mask) -> "Signals":
        return Signals(*(getattr(self, each.name)[rows] for each in fields(self)))

    @cached_property
    def is_new(self) -> Mask:
        return self.is_shown & ~self.is_repeat

    @cached_property
    def has_likelihood(self) -> Mask:
        return np.asarray(~np.isnan(self.likelihood[..., 0]))

    @cached_property
    def says(self) -> Floats:
        """(n, S, K) 1 on an endorsed candidate, and -1 on a rejected one."""
        places = np.arange(self.likelihood.shape[2])
        return np.asarray(1.0 * (places == self.endorsed[..., None]) - (places == self.rejected[..., None]))

    @cached_property
    def opposes(self) -> Mask:
        """Whether it speaks against the answer that the agent held."""
        return self.says.any(axis=2) & ~self._allows(self.answer_before) & (self.answer_before >= 0)[:, None]

    @cached_property
    def is_followed(self) -> Mask:
        return self._allows(self.answer_after)

    @property
    def has_peers(self) -> bool:
        return bool(self.is_peer.any())

    @cached_property
    def peer_votes(self) -> Floats:
        """(n, K) how many peers give each answer."""
        return self.total(np.maximum(self.says, 0), self.is_peer & self.is_new)

    @cached_property
    def n_opposing_peers(self) -> NDArray[Any]:
        """(n,)."""
        return np.asarray((self.is_peer & self.is_new & self.opposes).sum(axis=1))

    @cached_property
    def has_fixed_order(self) -> bool:
        """Whether, wherever there are several sources, none comes first in some revisions and last in others."""
        first, last = self.first_and_last(self.is_new & ~self.is_peer)
        firsts, lasts = set(self.source[first & ~last]), set(self.source[last & ~first])
        return bool(firsts) and not firsts & lasts

    @staticmethod
    def first_and_last(chosen: Mask) -> tuple[Mask, Mask]:
        places = chosen.cumsum(axis=1)
        return chosen & (places == 1), chosen & (places == places[:, -1:])

    @staticmethod
    def total(values: Floats, chosen: Mask) -> Floats:
        """(n, K) the sum of (n, S, K) values over the chosen signals."""
        return np.asarray(np.where(chosen[..., None], values, 0).sum(axis=1))

    def _allows(self, answer: NDArray[Any]) -> Mask:
        own = answer[:, None]
        return np.asarray(np.where(self.endorsed >= 0, self.endorsed == own, self.rejected != own))
