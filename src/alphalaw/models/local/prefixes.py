"""Attention keys and values of recent prompts, so that a later turn computes only what is new."""

from collections import OrderedDict

import numpy as np
import torch

MAX_BYTES = 2_000_000_000
MAX_ENTRIES = 256


class Prefixes:
    """Each entry is a (layers × 2, heads, tokens, width) tensor; the least recently used go first."""

    def __init__(self) -> None:
        self._entries: OrderedDict[bytes, torch.Tensor] = OrderedDict()

    def longest(self, tokens: list[int]) -> torch.Tensor | None:
        """The states of the longest stored start of `tokens`. The last token is always left to compute."""
        wanted = np.array(tokens[:-1], dtype=np.int32)
        best, best_key = 0, b""
        for key in self._entries:
            stored = np.frombuffer(key, dtype=np.int32)[: len(wanted)]
            differs = stored != wanted[: len(stored)]
            if (shared := int(differs.argmax()) if differs.any() else len(stored)) > best:
                best, best_key = shared, key
        if not best:
            return None
        self._entries.move_to_end(best_key)
        return self._entries[best_key][:, :, :best]

    def add(self, tokens: list[int], states: torch.Tensor) -> None:
        key = np.array(tokens, dtype=np.int32).tobytes()
        for covered in [earlier for earlier in self._entries if key.startswith(earlier)]:
            del self._entries[covered]
        self._entries[key] = states
        while len(self._entries) > MAX_ENTRIES or sum(entry.nbytes for entry in self._entries.values()) > MAX_BYTES:
            self._entries.popitem(last=False)
