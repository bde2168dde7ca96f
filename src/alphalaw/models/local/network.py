"""A loaded model: batched forward passes that reuse what earlier turns computed."""

import re
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import torch
import transformers
from transformers import AutoModelForCausalLM, AutoTokenizer, DynamicCache
from transformers.cache_utils import DynamicLayer

from alphalaw.models.local.packing import pack
from alphalaw.models.local.prefixes import Prefixes
from alphalaw.models.local.weights import Weights
from alphalaw.protocol.asking import Message

BASE_PREFILL = "Answer:"
SPARE_TOKENS = 80


class RoomyLayer(DynamicLayer):  # type: ignore[misc]
    """Keeps spare room, where the stock layer copies all its keys and values for every new token."""

    def update(self, keys: torch.Tensor, values: torch.Tensor, *_: Any, **__: Any) -> tuple[torch.Tensor, torch.Tensor]:
        if not self.is_initialized:
            self.lazy_initialization(keys, values)
        start = self.get_seq_length()
        end = start + keys.shape[2]
        self.keys: torch.Tensor = _appended(self.keys, keys, start, end)
        self.values: torch.Tensor = _appended(self.values, values, start, end)
        return self.keys, self.values


def _appended(held: torch.Tensor, new: torch.Tensor, start: int, end: int) -> torch.Tensor:
    rows, heads, _, width = new.shape
    if start and held.stride(1) >= end * width:
        grown = held.as_strided((rows, heads, end, width), held.stride())
    else:
        grown = new.new_empty(rows, heads, end + SPARE_TOKENS, width)[:, :, :end]
        if start:
            grown[:, :, :start] = held
    grown[:, :, start:] = new
    return grown


@dataclass
class Batch:
    """Sequences in step with each other, padded on the left."""

    cache: Any
    mask: torch.Tensor
    """(rows, tokens) 1 for a real token."""
    logits: torch.Tensor
    """(rows, vocabulary) for the next token."""

    def select(self, rows: list[int]) -> None:
        index = torch.tensor(rows, device=self.mask.device)
        self.cache.reorder_cache(index)
        self.mask, self.logits = self.mask[index], self.logits[rows]


class Network:
    def __init__(self, weights: Weights) -> None:
        transformers.logging.set_verbosity_error()
        transformers.logging.disable_progress_bar()
        self.weights = weights
        self.device = "cuda" if torch.cuda.is_available() else "cpu"
        revision = None if Path(weights.source).is_dir() else weights.revision
        self.tokenizer = AutoTokenizer.from_pretrained(weights.source, revision=revision)
        model = AutoModelForCausalLM.from_pretrained(weights.source, revision=revision, dtype=weights.dtype)
        self.model = model.to(self.device).eval()
        pack(self.model)
        self.is_base = self.tokenizer.chat_template is None
        self.context: int = getattr(model.config, "max_position_embeddings", None) or 10**9
        ends = model.generation_config.eos_token_id
        self.end_tokens = {self.tokenizer.eos_token_id, *(ends if isinstance(ends, list) else [ends])}
        # Sliding windows and recurrent layers keep states that cannot be cut and joined.
        layers = DynamicCache(config=model.config).layers
        self._prefixes = Prefixes() if all(type(layer) is DynamicLayer for layer in layers) else None

    @cached_property
    def letter_tokens(self) -> list[int]:
        """Every spelling of a capital letter, so that none is cut off from a top list."""
        return [id for token, id in self.tokenizer.get_vocab().items() if re.fullmatch("[Ġ▁ ]?[A-Z]", token)]

    def encode(self, messages: list[Message]) -> list[int]:
        if not self.is_base:
            text = self.tokenizer.apply_chat_template(
                messages, add_generation_prompt=True, tokenize=False, enable_thinking=False
            )
            return list(self.tokenizer.encode(text, add_special_tokens=False))
        forms = {"system": "{}\n\n", "user": "Question: {}\n" + BASE_PREFILL, "assistant": " {}\n\n"}
        return list(self.tokenizer.encode("".join(forms[turn["role"]].format(turn["content"]) for turn in messages)))

    def known_start(self, tokens: list[int]) -> torch.Tensor | None:
        return self._prefixes.longest(tokens) if self._prefixes else None

    def prefill(self, prompts: list[list[int]], starts: list[torch.Tensor | None]) -> Batch:
        """Run each prompt past its known start."""
        known = [0 if start is None else start.shape[2] for start in starts]
        batch = Batch(self._joined(starts, max(known)), self._mask(known), torch.empty(0))
        self.advance(batch, [prompt[count:] for prompt, count in zip(prompts, known, strict=True)])
        if self._prefixes:
            parts = [part for layer in batch.cache.layers for part in (layer.keys, layer.values)]
            for row, prompt in enumerate(prompts):
                real = batch.mask[row].nonzero()[:, 0]
                self._prefixes.add(prompt, torch.stack([part[row].index_select(1, real) for part in parts]))
        return batch

    def _mask(self, lengths: list[int]) -> torch.Tensor:
        rows = [[0] * (max(lengths) - length) + [1] * length for length in lengths]
        return torch.tensor(rows, dtype=torch.long, device=self.device)

    def _joined(self, starts: list[torch.Tensor | None], length: int) -> Any:
        cache = DynamicCache(config=self.model.config)
        if self._prefixes:
            cache.layers = [RoomyLayer() for _ in cache.layers]
        if (some := next((start for start in starts if start is not None), None)) is not None:
            for layer in range(len(some) // 2):
                pair = some.new_zeros(2, len(starts), some.shape[1], length, some.shape[3])
                for row, start in enumerate(starts):
                    if start is not None:
                        pair[:, row, :, length - start.shape[2] :] = start[2 * layer : 2 * layer + 2]
                cache.update(pair[0], pair[1], layer)
        return cache

    def advance(self, batch: Batch, additions: list[list[int]]) -> None:
        """Append tokens to each row. Shorter additions are padded on their left, inside the sequence."""
        width = max(map(len, additions))
        tokens = [[0] * (width - len(addition)) + addition for addition in additions]
        batch.mask = torch.cat([batch.mask, self._mask(list(map(len, additions)))], dim=1)
        positions = (batch.mask.cumsum(dim=1) - 1).clamp(min=0)[:, -width:]
        output = self.model(
            input_ids=torch.tensor(tokens, device=self.device),
            attention_mask=batch.mask,
            position_ids=positions,
            cache=batch.cache,
            use_cache=True,
            logits_to_keep=1,
        )
        batch.logits = output.logits[:, -1].float().cpu()
