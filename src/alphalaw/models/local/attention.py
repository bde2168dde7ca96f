"""The attention function that a `packed` batch gives to transformers in place of the model's own.

In each layer it writes the new tokens' keys and values to the pool, gathers every row's keys and values from there, and
attends within each row. That last call is where devices differ: a GPU in half precision attends all rows in one call of
`varlen_attn`, and everything else calls PyTorch's `scaled_dot_product_attention` for each row.

A *row* is one sequence of tokens, and a *step* is one forward pass over many rows. The *pool* is the cache of keys and
values that all rows share. A *slot* is the place of one token in it.
"""

import inspect
import logging
from dataclasses import dataclass
from functools import cache
from typing import Any

import numpy as np
import torch
from torch.nn.attention.varlen import varlen_attn
from transformers import AttentionInterface

from alphalaw.models.local.batch import upload
from alphalaw.models.local.pool import Pool, Slots

log = logging.getLogger("alphalaw")

ATTENTION_NAME = "alphalaw_packed"
UNLIMITED = -1
"""In `varlen_attn`'s `window_size`, no limit on how far a token sees to one side."""
GROUPED_HEADS_OPTION = {"enable_gqa": True} if "enable_gqa" in inspect.signature(varlen_attn).parameters else {}
"""torch 2.13 must be told that keys have fewer heads than queries. torch 2.11 has no such option."""
HALF_PRECISION_TOLERANCE = 0.05


@dataclass(frozen=True)
class GroupIndices:
    """The tensors that locate a group's rows, on one device."""

    read_slots: torch.Tensor
    """The slots of all tokens of all rows, one row after another."""
    query_bounds: torch.Tensor
    """Where each row's new tokens start among the group's queries, and then their total, as int32."""
    key_bounds: torch.Tensor
    """Where each row's tokens start in `read_slots`, and then their total, as int32."""


class RowGroup:
    """Rows that are attended together. What is worked out for the first layer is reused by the others.

    Attributes:
        new_counts: For each row, how many tokens it reads in this step.
        lengths: For each row, how many tokens it has, including the new ones.
    """

    def __init__(self, new_counts: list[int], slots: list[Slots]) -> None:
        self.new_counts = new_counts
        self.lengths = [len(row_slots) for row_slots in slots]
        self.total_new = sum(new_counts)
        self.most_new = max(new_counts)
        self.longest = max(self.lengths)
        self._slots = np.concatenate(slots)
        self._indices: dict[torch.device, GroupIndices] = {}
        self._masks: dict[tuple[torch.device, int | None], list[torch.Tensor | None]] = {}

    def indices(self, device: torch.device) -> GroupIndices:
        """Return the group's indices on the device of a layer."""
        if device not in self._indices:
            self._indices[device] = GroupIndices(
                read_slots=upload(self._slots, device),
                query_bounds=upload(np.cumsum([0, *self.new_counts]), device, np.int32),
                key_bounds=upload(np.cumsum([0, *self.lengths]), device, np.int32),
            )
        return self._indices[device]

    def masks(self, queries: torch.Tensor, window: int | None) -> list[torch.Tensor | None]:
        """Return each row's causal mask, with the type and the device of `queries`."""
        if (queries.device, window) not in self._masks:
            rows = zip(self.new_counts, self.lengths, strict=True)
            self._masks[queries.device, window] = [_build_mask(new, length, window, queries) for new, length in rows]
        return self._masks[queries.device, window]


class StepLayout:
    """Where the tokens of one step come from and go to. The model passes it on to `attend` in every layer.

    Attributes:
        pool: The keys and values of all rows.
        groups: The step's rows, in the order of its tokens.
    """

    def __init__(self, pool: Pool, new_slots: Slots, groups: list[RowGroup]) -> None:
        self.pool = pool
        self.groups = groups
        self._new_slots = new_slots
        self._new_slots_by_device: dict[torch.device, torch.Tensor] = {}

    def new_slots(self, device: torch.device) -> torch.Tensor:
        """Return the slot of each of the step's tokens, on the device of a layer."""
        if device not in self._new_slots_by_device:
            self._new_slots_by_device[device] = upload(self._new_slots, device)
        return self._new_slots_by_device[device]


def attend(
    layer: Any,
    queries: torch.Tensor,
    keys: torch.Tensor,
    values: torch.Tensor,
    attention_mask: None,
    *,
    step_layout: StepLayout,
    scaling: float | None = None,
    sliding_window: int | None = None,
    **_: Any,
) -> tuple[torch.Tensor, None]:
    """Compute one layer's attention, with the signature that transformers expects.

    The inputs have shape (1, heads, new tokens, width), and the output has shape (1, new tokens, heads, width).
    """
    queries, keys, values = (states[0].transpose(0, 1) for states in (queries, keys, values))
    device = queries.device
    # All rows write before any reads, so a row can share a prefix that another row computes in this very step.
    all_keys, all_values = step_layout.pool.store(layer.layer_idx, step_layout.new_slots(device), keys, values)
    has_kernel = can_attend_at_once(device, queries.dtype, queries.shape[1], keys.shape[1], keys.shape[2])
    attend_group = attend_at_once if has_kernel else attend_row_by_row

    outputs = []
    first_token = 0
    for group in step_layout.groups:
        read_slots = group.indices(device).read_slots
        group_queries = queries[first_token : first_token + group.total_new]
        group_keys = all_keys.index_select(0, read_slots)
        group_values = all_values.index_select(0, read_slots)
        outputs.append(attend_group(group_queries, group_keys, group_values, group, scaling, sliding_window))
        first_token += group.total_new
    output = torch.cat(outputs) if len(outputs) > 1 else outputs[0]
    return output[None], None


def attend_row_by_row(
    queries: torch.Tensor,
    keys: torch.Tensor,
    values: torch.Tensor,
    group: RowGroup,
    scale: float | None,
    window: int | None,
) -> torch.Tensor:
    """Attend with one call for each row. All tensors have shape (tokens, heads, width)."""
    rows = zip(
        queries.transpose(0, 1)[None].split(group.new_counts, dim=2),
        keys.transpose(0, 1)[None].split(group.lengths, dim=2),
        values.transpose(0, 1)[None].split(group.lengths, dim=2),
        group.masks(queries, window),
        strict=True,
    )
    outputs = []
    for row_queries, row_keys, row_values, mask in rows:
        output = torch.nn.functional.scaled_dot_product_attention(
            row_queries, row_keys, row_values, mask, scale=scale, enable_gqa=True
        )
        outputs.append(output[0].transpose(0, 1))
    return torch.cat(outputs)


def attend_at_once(
    queries: torch.Tensor,
    keys: torch.Tensor,
    values: torch.Tensor,
    group: RowGroup,
    scale: float | None,
    window: int | None,
) -> torch.Tensor:
    """Attend with one call of FlashAttention for all rows. All tensors have shape (tokens, heads, width)."""
    has_window = window is not None and window < group.longest
    if group.most_new == 1 and not has_window:
        return _attend_single_tokens(queries, keys, values, group, scale)
    indices = group.indices(queries.device)
    # transformers counts a token as part of its own window, and FlashAttention counts only the tokens before it.
    tokens_before = window - 1 if window and has_window else UNLIMITED
    return varlen_attn(
        queries,
        keys,
        values,
        indices.query_bounds,
        indices.key_bounds,
        group.most_new,
        group.longest,
        scale=scale,
        window_size=(tokens_before, 0),
        **GROUPED_HEADS_OPTION,
    )


def _attend_single_tokens(
    queries: torch.Tensor, keys: torch.Tensor, values: torch.Tensor, group: RowGroup, scale: float | None
) -> torch.Tensor:
    """Attend rows that each have one new token, which may see its whole row.

    The query heads that share a key head are passed as several tokens of one head. The result is the same, but the
    kernel then reads each key once, and not once for every query head.
    """
    rows, heads, width = queries.shape
    key_heads = keys.shape[1]
    heads_per_key = heads // key_heads
    indices = group.indices(queries.device)
    heads_as_tokens = queries.reshape(rows, key_heads, heads_per_key, width).transpose(1, 2)
    output = varlen_attn(
        heads_as_tokens.reshape(rows * heads_per_key, key_heads, width),
        keys,
        values,
        indices.query_bounds * heads_per_key,
        indices.key_bounds,
        heads_per_key,
        group.longest,
        scale=scale,
        window_size=(UNLIMITED, UNLIMITED),
    )
    return output.reshape(rows, heads_per_key, key_heads, width).transpose(1, 2).reshape(rows, heads, width)


@cache
def can_attend_at_once(device: torch.device, dtype: torch.dtype, heads: int, key_heads: int, width: int) -> bool:
    """Return whether FlashAttention runs on this device for heads of this shape, and gives the right result."""
    if device.type != "cuda" or dtype == torch.float32:
        return False
    fault = find_kernel_fault(device, dtype, heads, key_heads, width)
    if fault:
        log.warning("The local model runs without FlashAttention on %s, which is much slower: %s", device, fault)
    return fault is None


def find_kernel_fault(device: torch.device, dtype: torch.dtype, heads: int, key_heads: int, width: int) -> str | None:
    """Try every way in which `attend_at_once` calls the kernel, and return what went wrong, if anything did.

    Older GPUs and very wide heads have no kernel, and its arguments change between versions of torch.
    """
    lengths = [9, 20]
    generator = torch.Generator().manual_seed(0)

    def random_states(tokens: int, head_count: int) -> torch.Tensor:
        return torch.randn(tokens, head_count, width, generator=generator).to(device, dtype)

    keys = random_states(sum(lengths), key_heads)
    values = random_states(sum(lengths), key_heads)
    for new_counts in ([1, 1], [9, 3]):
        group = RowGroup(new_counts, [np.arange(length) for length in lengths])
        queries = random_states(group.total_new, heads)
        for window in (None, 4):
            expected = attend_row_by_row(queries.float(), keys.float(), values.float(), group, None, window)
            try:
                actual = attend_at_once(queries, keys, values, group, None, window)
            except torch.OutOfMemoryError:
                raise
            except (RuntimeError, TypeError, ValueError) as error:
                return str(error).partition("\n")[0]
            if not torch.allclose(actual.float(), expected, atol=HALF_PRECISION_TOLERANCE):
                return "its result differs from that of plain attention."
    return None


def _build_mask(new: int, length: int, window: int | None, like: torch.Tensor) -> torch.Tensor | None:
    """Return a (new, length) mask that is 0 where a new token may attend and minus infinity elsewhere.

    None stands for a mask that would hide nothing.
    """
    if new == 1 and window is None:
        return None
    positions = torch.arange(length, device=like.device)
    distance = positions[length - new :, None] - positions
    is_hidden = (distance < 0) | (distance >= (window or length))
    return like.new_zeros(distance.shape).masked_fill(is_hidden, -torch.inf)


AttentionInterface.register(ATTENTION_NAME, attend)
