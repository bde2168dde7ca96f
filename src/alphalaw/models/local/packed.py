"""A batch without padding, which rows join and leave at every step (continuous batching).

The new tokens of all rows go through the model as one long sequence, and `attention` keeps each within its row. States
live in a `pool`, so a row starts from the longest prefix that any recent row has read or written.

A *row* is one sequence of tokens, and a *step* is one forward pass over many rows. A token's *states* are its attention
keys and values, and its *slot* is where the pool keeps them.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import torch

from alphalaw.models.local.attention import RowGroup, StepLayout
from alphalaw.models.local.batch import Batch, Row, upload
from alphalaw.models.local.devices import DeviceGroup, free_bytes, is_cuda
from alphalaw.models.local.pool import Pool, PrefixCache, Slots

MAX_SLOTS = 2**20
"""The largest size of the pool. More slots would be of no use, however small the model."""
START_BELOW_SHARE = 0.9
"""A row starts only while the running rows fill less than this share of the pool, which leaves them room to grow."""
CACHE_BYTES_WITHOUT_GPU = 2_000_000_000
"""Without a GPU, the cache is kept to this size even if the pool has room, since other programs need memory too."""


@dataclass(frozen=True)
class Span:
    """The tokens that one row reads in one step."""

    tokens: list[int]
    """The new tokens."""
    slots: Slots
    """The slots of the row's earlier tokens, and then of the new ones."""


class PackedBatch(Batch):
    """Runs rows of any length together, and reads a long prompt over several steps."""

    def __init__(self, model: Any, devices: DeviceGroup) -> None:
        super().__init__(model, devices)
        self._slots: dict[Row, Slots] = {}
        """For each running row, the slots of the tokens that it has read."""

    def add(self, row: Row) -> None:
        """Queue a row. One that mostly continues a cached sequence goes first, before that sequence is evicted."""
        if 2 * len(self._cache.longest_prefix(row.tokens)) >= len(row.tokens):
            self.waiting.appendleft(row)
        else:
            self.waiting.append(row)

    def advance(self) -> tuple[list[Row], torch.Tensor | None]:
        """Run one step: first the running rows, and then as many waiting ones as the limits allow."""
        for row in self.running:
            if row.is_finished:
                self._stop(row)
        self.running = [row for row in self.running if not row.is_finished]
        spans = self._plan_step(self._pause_rows_that_do_not_fit())
        if not spans:
            return [], None

        # Rows with one new token go first, because they are attended together in a faster way.
        rows = sorted(spans, key=lambda row: len(spans[row].tokens) > 1)
        ready_places = [place for place, row in enumerate(rows) if row.read_count == len(row.tokens)]
        logits = self._forward(self._pool, [spans[row] for row in rows], ready_places)
        return [rows[place] for place in ready_places], logits

    def _pause_rows_that_do_not_fit(self) -> int:
        """Send the youngest rows back to wait until the rest fit in the pool. Return how many tokens the rest have.

        Shared tokens count once for each row, because attention gathers a copy of them for each.
        """
        running_tokens = sum(len(row.tokens) for row in self.running)
        while len(self.running) > 1 and running_tokens > self._pool.capacity:
            row = self.running.pop()
            self._stop(row)
            self.waiting.appendleft(row)
            running_tokens -= len(row.tokens)
        return running_tokens

    def _plan_step(self, running_tokens: int) -> dict[Row, Span]:
        """Choose the rows of the next step, and give slots to the tokens that each will read."""
        spans = {}
        tokens_left = self.limits.new_tokens
        for row in self.running:
            if tokens_left:
                spans[row] = self._extend(row, tokens_left)
                tokens_left -= len(spans[row].tokens)

        while self.waiting and tokens_left and len(self.running) < self.limits.rows:
            row = self.waiting[0]
            if row.is_finished:
                self.waiting.popleft()
                continue
            running_tokens += len(row.tokens)
            if self.running and running_tokens > START_BELOW_SHARE * self._pool.capacity:
                break
            self._start(self.waiting.popleft())
            spans[row] = self._extend(row, tokens_left)
            tokens_left -= len(spans[row].tokens)
        return spans

    def _start(self, row: Row) -> None:
        # The last token is always read, because the cache holds no logits.
        slots = self._cache.longest_prefix(row.tokens[:-1])
        self._pool.retain(slots)
        self._slots[row] = slots
        row.read_count = len(slots)
        row.cached_count = len(slots)
        row.is_reading_prompt = True
        self.running.append(row)

    def _stop(self, row: Row) -> None:
        """Hand a row's states to the cache, including those of the tokens that it wrote."""
        slots = self._slots.pop(row)
        self._cache.add(row.tokens[: row.read_count], slots)
        self._pool.release(slots)

    def _extend(self, row: Row, most_tokens: int) -> Span:
        """Give slots to the next tokens of a row, which count as read from here on."""
        if len(row.tokens) > self._pool.capacity:
            # The scheduler treats this like any step that runs out of memory.
            raise MemoryError
        tokens = row.tokens[row.read_count : row.read_count + most_tokens]
        self._cache.evict_until_free(max(len(tokens), self._slots_kept_free))
        slots = np.concatenate([self._slots[row], self._pool.allocate(len(tokens))])
        self._slots[row] = slots
        row.read_count += len(tokens)
        if row.is_reading_prompt and row.read_count == len(row.tokens):
            # Cached before it is computed, so that later rows of this step share it, as a prompt's n choices do.
            self._cache.add(row.tokens, slots)
            row.is_reading_prompt = False
        return Span(tokens, slots)

    def _forward(self, pool: Pool, spans: list[Span], ready_places: list[int]) -> torch.Tensor:
        """Run the model, and return the logits after the spans at `ready_places`. One-token spans must come first."""
        new_counts = [len(span.tokens) for span in spans]
        slots = [span.slots for span in spans]
        single_count = new_counts.count(1)
        parts = (slice(single_count), slice(single_count, None))
        groups = [RowGroup(new_counts[part], slots[part]) for part in parts if new_counts[part]]

        tokens: list[int] = []
        positions: list[int] = []
        new_slots = []
        for span in spans:
            first_position = len(span.slots) - len(span.tokens)
            tokens += span.tokens
            positions += range(first_position, len(span.slots))
            new_slots.append(span.slots[first_position:])

        device = self._model.device
        last_tokens = np.cumsum(new_counts)[ready_places] - 1
        output = self._model(
            input_ids=upload([tokens], device),
            position_ids=upload([positions], device),
            # A tensor would be moved to the first GPU of a spread model, and could not index the last one's output.
            logits_to_keep=upload(last_tokens, device) if len(self._devices) == 1 else last_tokens,
            use_cache=False,
            step_layout=StepLayout(pool, np.concatenate(new_slots), groups),
        )
        return output.logits[0].float()

    @cached_property
    def _bytes_per_slot(self) -> dict[str, int]:
        """The memory that one token's states take on each device, measured by running one token."""
        pool = Pool(capacity=1)
        self._forward(pool, [Span([0], pool.allocate(1))], ready_places=[0])
        return pool.bytes_per_slot()

    @cached_property
    def _pool(self) -> Pool:
        """The pool, which is sized from the free memory when it is first needed."""
        share = self.limits.memory_share / self._models_in_memory
        capacities = [int(share * free_bytes(device) / size) for device, size in self._bytes_per_slot.items()]
        return Pool(min(*capacities, MAX_SLOTS))

    @cached_property
    def _cache(self) -> PrefixCache:
        return PrefixCache(self._pool)

    @cached_property
    def _slots_kept_free(self) -> int:
        """How many slots the cache must leave unused. Main memory that is never written to costs nothing."""
        if is_cuda(self._devices[0]):
            return 0
        return self._pool.capacity - CACHE_BYTES_WITHOUT_GPU // sum(self._bytes_per_slot.values())

    def _drop_states(self) -> None:
        self._slots.clear()
        # Forget these cached properties, so that each is built again when it is next used.
        for cached_name in ("_pool", "_cache", "_slots_kept_free"):
            vars(self).pop(cached_name, None)
