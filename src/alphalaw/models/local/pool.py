"""The memory that holds attention keys and values, and the cache of sequences whose states are still in it.

The pool is divided into *slots*, each of which holds one token's *states*: its keys and values in every layer. A *row*
is one sequence of tokens in a `packed` batch, and has a list of slots. Rows that start with the same tokens list the
same slots, so sharing a prefix copies nothing.
"""

from bisect import bisect_left, insort
from collections import Counter, OrderedDict

import numpy as np
import torch
from numpy.typing import NDArray

Slots = NDArray[np.int64]
NO_SLOTS: Slots = np.zeros(0, dtype=np.int64)
TOKEN_TYPE = np.int32


class Pool:
    """A fixed number of slots, each with a count of the rows and cached sequences that use it."""

    def __init__(self, capacity: int) -> None:
        self.capacity = capacity
        self.free_count = capacity
        self._free_stack = np.arange(capacity)[::-1].copy()
        """The first `free_count` entries are the free slots. The latest freed is reused first."""
        self._user_counts = np.zeros(capacity, dtype=np.int32)
        self._layers: dict[int, tuple[torch.Tensor, torch.Tensor]] = {}

    def allocate(self, count: int) -> Slots:
        """Return this many free slots, each of which now has one user."""
        assert count <= self.free_count
        self.free_count -= count
        slots = self._free_stack[self.free_count : self.free_count + count][::-1].copy()
        self._user_counts[slots] = 1
        return slots

    def retain(self, slots: Slots) -> None:
        """Count one more user of these slots."""
        self._user_counts[slots] += 1

    def release(self, slots: Slots) -> None:
        """Count one user fewer, and free the slots that have none left."""
        self._user_counts[slots] -= 1
        freed = slots[self._user_counts[slots] == 0]
        self._free_stack[self.free_count : self.free_count + len(freed)] = freed[::-1]
        self.free_count += len(freed)

    def store(
        self, layer: int, slots: torch.Tensor, keys: torch.Tensor, values: torch.Tensor
    ) -> tuple[torch.Tensor, torch.Tensor]:
        """Write one layer's states, of shape (tokens, heads, width), and return that layer's keys and values by slot.

        A layer's memory is allocated at its first write, since only then are its shape and its device known.
        """
        if layer not in self._layers:
            self._layers[layer] = (
                keys.new_empty(self.capacity, *keys.shape[1:]),
                values.new_empty(self.capacity, *values.shape[1:]),
            )
        all_keys, all_values = self._layers[layer]
        all_keys[slots] = keys
        all_values[slots] = values
        return all_keys, all_values

    def bytes_per_slot(self) -> dict[str, int]:
        """Return the memory that one slot takes on each device, once every layer has been written."""
        sizes: Counter[str] = Counter()
        for keys, values in self._layers.values():
            sizes[str(keys.device)] += keys[0].nbytes + values[0].nbytes
        return sizes


class PrefixCache:
    """The slots of recent sequences, so that a row that starts with the same tokens need not read them again."""

    def __init__(self, pool: Pool) -> None:
        self._pool = pool
        self._slots: OrderedDict[bytes, Slots] = OrderedDict()
        """By the bytes of a sequence's tokens, least recently used first."""
        self._sorted_sequences: list[bytes] = []

    def longest_prefix(self, tokens: list[int]) -> Slots:
        """Return the slots of the longest start that these tokens share with any cached sequence."""
        token_array = np.array(tokens, dtype=TOKEN_TYPE)
        # In sorted order, the sequence that shares the most is one of the two neighbours.
        place = bisect_left(self._sorted_sequences, token_array.tobytes())
        neighbours = self._sorted_sequences[max(place - 1, 0) : place + 1]
        if not neighbours:
            return NO_SLOTS
        shared_count, sequence = max((_count_shared(token_array, sequence), sequence) for sequence in neighbours)
        # A match of a few tokens, such as a system prompt, is no reason to keep a whole sequence.
        if 2 * shared_count >= len(self._slots[sequence]):
            self._slots.move_to_end(sequence)
        return self._slots[sequence][:shared_count]

    def add(self, tokens: list[int], slots: Slots) -> None:
        """Keep the states of a sequence until their slots are needed for something else."""
        sequence = np.array(tokens, dtype=TOKEN_TYPE).tobytes()
        if sequence not in self._slots:
            self._pool.retain(slots)
            self._slots[sequence] = slots
            insort(self._sorted_sequences, sequence)
        self._slots.move_to_end(sequence)

    def evict_until_free(self, count: int) -> None:
        """Drop the least recently used sequences until the pool has this many free slots, or the cache is empty."""
        while self._slots and self._pool.free_count < count:
            sequence, slots = self._slots.popitem(last=False)
            del self._sorted_sequences[bisect_left(self._sorted_sequences, sequence)]
            self._pool.release(slots)


def _count_shared(tokens: NDArray[np.int32], sequence: bytes) -> int:
    cached_tokens = np.frombuffer(sequence, dtype=TOKEN_TYPE)[: len(tokens)]
    differs = cached_tokens != tokens[: len(cached_tokens)]
    return int(differs.argmax()) if differs.any() else len(cached_tokens)
