"""Attention keys and values of recent prompts, so that a later turn computes only what is new."""

from collections import OrderedDict

import numpy as np

from alphalaw.models.local.packed import BatchRow

MAX_BYTES = 2_000_000_000
MAX_ENTRIES = 256


class Prefixes:
    def __init__(self) -> None:
        self._rows: OrderedDict[bytes, BatchRow] = OrderedDict()
        """By the bytes of their prompts' tokens, least recently used first."""

    def known(self, prompt: list[int]) -> int:
        """How many of the prompt's first tokens need no computing."""
        return self._longest(prompt)[0]

    def row_for(self, prompt: list[int]) -> BatchRow:
        """A row that starts from the longest stored start of the prompt, and is itself stored for later prompts."""
        shared, parent_key = self._longest(prompt)
        row, key = BatchRow(self._rows.get(parent_key), shared), np.array(prompt, dtype=np.int32).tobytes()
        if shared:
            self._rows.move_to_end(parent_key)
        for covered in [earlier for earlier in self._rows if key.startswith(earlier)]:
            del self._rows[covered]
        self._rows[key] = row
        return row

    def trim(self) -> None:
        held = sum(row.nbytes for row in self._rows.values())
        while len(self._rows) > MAX_ENTRIES or held > MAX_BYTES:
            held -= self._rows.popitem(last=False)[1].nbytes

    def clear(self) -> None:
        self._rows.clear()

    def _longest(self, prompt: list[int]) -> tuple[int, bytes]:
        # The last token is always computed, because its logits are not stored.
        wanted = np.array(prompt[:-1], dtype=np.int32)
        best, best_key = 0, b""
        for key in self._rows:
            stored = np.frombuffer(key, dtype=np.int32)[: len(wanted)]
            differs = stored != wanted[: len(stored)]
            if (shared := int(differs.argmax()) if differs.any() else len(stored)) > best:
                best, best_key = shared, key
        return best, best_key
