"""A batch with no padding: the rows' new tokens go through the model as one sequence, and attend only within their row.

Each row keeps its own attention keys and values, so it can start from those of any earlier prompt.
"""

from typing import Any

import torch
from transformers import AttentionInterface

ATTENTION = "alphalaw_packed"
SPARE_TOKENS = 64


class BatchRow:
    """The attention keys and values of one sequence, whose first `length` tokens may be those of a `parent`."""

    def __init__(self, parent: "BatchRow | None" = None, length: int = 0) -> None:
        self.parent, self.length = parent, length
        self.states: dict[tuple[int, str], torch.Tensor] = {}
        """By layer and kind, (1, heads, room for tokens, width)."""

    @property
    def nbytes(self) -> int:
        return sum(states.nbytes for states in self.states.values())

    def extended(self, name: tuple[int, str], new: torch.Tensor) -> torch.Tensor:
        """All states so far. A row that goes on writing gets spare room, so that each token does not copy them."""
        end, held = self.length + new.shape[2], self.states.get(name)
        if held is None or held.shape[2] < end:
            earlier = self.parent.states[name] if self.parent else held
            room = end if held is None else end + SPARE_TOKENS
            held = self.states[name] = new.new_empty(1, new.shape[1], room, new.shape[3])
            if earlier is not None:
                held[:, :, : self.length] = earlier[:, :, : self.length]
        held[:, :, self.length : end] = new
        return held[:, :, :end]


class PackedBatch:
    most_tokens_a_step = None

    def __init__(self, model: Any, rows: list[BatchRow]) -> None:
        """A row's parent may be an earlier row of the same batch."""
        self._model, self._rows = model, rows

    def select(self, indices: list[int]) -> None:
        """Keep these rows. One that is named again is forked."""
        rows = [self._rows[index] for index in indices]
        self._rows = [BatchRow(row, row.length) if row in rows[:place] else row for place, row in enumerate(rows)]

    def advance(self, additions: list[list[int]]) -> torch.Tensor:
        """Append tokens to each row, and return (rows, vocabulary) logits for the next."""
        device, counts = self._model.device, list(map(len, additions))
        spans = list(zip(self._rows, counts, strict=True))
        positions = [row.length + offset for row, count in spans for offset in range(count)]
        output = self._model(
            input_ids=torch.tensor([[token for addition in additions for token in addition]], device=device),
            position_ids=torch.tensor([positions], device=device),
            logits_to_keep=torch.tensor(counts, device=device).cumsum(dim=0) - 1,
            use_cache=False,
            packed_spans=spans,
            packed_masks={},
        )
        for row, count in spans:
            row.parent, row.length = None, row.length + count
        return output.logits[0].float().cpu()


def _attend(
    layer: Any,
    queries: torch.Tensor,
    keys: torch.Tensor,
    values: torch.Tensor,
    attention_mask: None,
    *,
    packed_spans: list[tuple[BatchRow, int]],
    packed_masks: dict[tuple[BatchRow, int | None], torch.Tensor | None],
    scaling: float | None = None,
    sliding_window: int | None = None,
    **_: Any,
) -> tuple[torch.Tensor, None]:
    counts, outputs = [count for _, count in packed_spans], []
    parts = (part.split(counts, dim=2) for part in (queries, keys, values))
    for (row, count), query, key, value in zip(packed_spans, *parts, strict=True):
        if (row, sliding_window) not in packed_masks:
            packed_masks[row, sliding_window] = _mask(row.length, count, sliding_window, query)
        output = torch.nn.functional.scaled_dot_product_attention(
            query,
            row.extended((layer.layer_idx, "keys"), key),
            row.extended((layer.layer_idx, "values"), value),
            packed_masks[row, sliding_window],
            scale=scaling,
            enable_gqa=True,
        )
        outputs.append(output.transpose(1, 2))
    return torch.cat(outputs, dim=1), None


def _mask(known: int, new: int, window: int | None, like: torch.Tensor) -> torch.Tensor | None:
    """(new, known + new): 0 where a token may attend, else minus infinity."""
    if new == 1 and window is None:
        return None
    positions = torch.arange(known + new, device=like.device)
    distance = positions[known:, None] - positions
    is_hidden = (distance < 0) | (distance >= (window or known + new))
    return like.new_zeros(distance.shape).masked_fill(is_hidden, -torch.inf)


AttentionInterface.register(ATTENTION, _attend)
