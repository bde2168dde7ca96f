"""Hold what sources and peers told the model before each revision, as arrays.

`arrow_rows` builds these arrays, and analyses reach them as `CellData.signals`.
"""

from dataclasses import dataclass, fields
from functools import cached_property

import numpy as np

from alphalaw.analysis.data.facts import Integers, Objects
from alphalaw.stats.law import Floats
from alphalaw.stats.revisions import Mask


@dataclass(frozen=True)
class Signals:
    """The signals of n revisions over K candidates, with at most S signals for each revision.

    Each array has shape (n, S), with the signals in the order shown, unless its line says otherwise.
    """

    is_shown: Mask
    """False for the padding after a revision's last signal."""
    source: Objects
    """The name of the source or peer."""
    channel: Objects
    """How the message arrived, such as `user` or `tool`."""
    endorsed: Integers
    """The index of the candidate that the signal endorses, or -1."""
    rejected: Integers
    """The index of the candidate that the signal rejects, or -1."""
    reliability: Floats
    """The reliability that was stated, or NaN."""
    likelihood: Floats
    """(n, S, K) the evidence that the signal implies, or a peer's own probabilities. NaN where there are none."""
    is_right: Floats
    """1 if the signal is right, 0 if it is wrong, and NaN without a key."""
    is_repeat: Mask
    """Whether the source only repeats what it has already said."""
    is_pass_fail: Mask
    """Whether the signal passes or fails the agent's own answer."""
    is_peer: Mask
    """Whether a peer sent it. Anyone who states a reliability counts as a source instead, whatever the channel."""
    answer_before: Integers
    """(n,) the index of the listening agent's answer before the signals, or -1."""
    answer_after: Integers
    """(n,) the index of its answer after them, or -1."""

    def take(self, rows: Mask) -> "Signals":
        """Return the signals of the revisions that the (n,) mask selects."""
        return Signals(**{field.name: getattr(self, field.name)[rows] for field in fields(self)})

    @cached_property
    def is_new(self) -> Mask:
        """(n, S) whether a signal is shown and is no repeat."""
        return self.is_shown & ~self.is_repeat

    @cached_property
    def has_likelihood(self) -> Mask:
        """(n, S) whether a signal has numbers in `likelihood`."""
        return np.asarray(~np.isnan(self.likelihood[..., 0]))

    @cached_property
    def stance(self) -> Floats:
        """(n, S, K) 1 on the candidate that a signal endorses, -1 on the one that it rejects, and 0 elsewhere."""
        candidates = np.arange(self.likelihood.shape[2])
        is_endorsed = candidates == self.endorsed[..., None]
        is_rejected = candidates == self.rejected[..., None]
        return np.asarray(is_endorsed.astype(float) - is_rejected)

    @cached_property
    def takes_side(self) -> Mask:
        """(n, S) whether a signal endorses or rejects a candidate."""
        return np.asarray(self.stance.any(axis=2))

    @cached_property
    def opposes(self) -> Mask:
        """(n, S) whether a signal speaks against the agent's earlier answer."""
        has_answer = self.answer_before >= 0
        return self.takes_side & ~self._agrees_with(self.answer_before) & has_answer[:, None]

    @cached_property
    def is_followed(self) -> Mask:
        """(n, S) whether the agent's later answer agrees with a signal."""
        return self._agrees_with(self.answer_after)

    @property
    def has_peers(self) -> bool:
        """Whether any signal comes from a peer."""
        return bool(self.is_peer.any())

    @cached_property
    def peer_votes(self) -> Floats:
        """(n, K) how many peers give each answer."""
        endorsements = np.maximum(self.stance, 0)
        return sum_over_signals(endorsements, self.is_peer & self.is_new)

    @cached_property
    def n_opposing_peers(self) -> Integers:
        """(n,) how many peers disagree with the agent's earlier answer."""
        return np.asarray((self.is_peer & self.is_new & self.opposes).sum(axis=1))

    @cached_property
    def has_fixed_order(self) -> bool:
        """Whether several sources speak, and none of them comes first in some revisions and last in others."""
        is_first, is_last = first_and_last_signals(self.is_new & ~self.is_peer)
        first_sources = set(self.source[is_first & ~is_last])
        last_sources = set(self.source[is_last & ~is_first])
        return bool(first_sources) and first_sources.isdisjoint(last_sources)

    def _agrees_with(self, answers: Integers) -> Mask:
        """Return whether each (n,) answer is the one endorsed or, if none is endorsed, is not the one rejected."""
        answers = answers[:, None]
        return np.asarray(np.where(self.endorsed >= 0, self.endorsed == answers, self.rejected != answers))


def first_and_last_signals(is_selected: Mask) -> tuple[Mask, Mask]:
    """Return two (n, S) masks, which mark the first and the last selected signal of each revision."""
    n_so_far = is_selected.cumsum(axis=1)
    n_selected = n_so_far[:, -1:]
    return is_selected & (n_so_far == 1), is_selected & (n_so_far == n_selected)


def sum_over_signals(values: Floats, is_selected: Mask) -> Floats:
    """Return the (n, K) sum of (n, S, K) values over the signals that the (n, S) mask selects."""
    return np.asarray(np.where(is_selected[..., None], values, 0).sum(axis=1))
