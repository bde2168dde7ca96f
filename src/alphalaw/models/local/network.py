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

from alphalaw.models.local.prefixes import Prefixes
from alphalaw.models.local.weights import Weights
from alphalaw.protocol.asking import Message

BASE_PREFILL = "Answer:"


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
        """Run each prompt past its known start. Starts and remainders are each padded on their left."""
        known = [0 if start is None else start.shape[2] for start in starts]
        rests = [prompt[count:] for prompt, count in zip(prompts, known, strict=True)]
        old, new = max(known), max(map(len, rests))
        mask = [
            [0] * (old - count) + [1] * count + [0] * (new - len(rest)) + [1] * len(rest)
            for count, rest in zip(known, rests, strict=True)
        ]
        batch = Batch(self._joined(starts, old), torch.tensor(mask, device=self.device), torch.empty(0))
        self._forward(batch, [[0] * (new - len(rest)) + rest for rest in rests])
        if self._prefixes:
            parts = [part for layer in batch.cache.layers for part in (layer.keys, layer.values)]
            for row, prompt in enumerate(prompts):
                real = batch.mask[row].nonzero()[:, 0]
                self._prefixes.add(prompt, torch.stack([part[row] for part in parts]).index_select(2, real))
        return batch

    def advance(self, batch: Batch, tokens: list[int]) -> None:
        batch.mask = torch.nn.functional.pad(batch.mask, (0, 1), value=1)
        self._forward(batch, [[token] for token in tokens])

    def _joined(self, starts: list[torch.Tensor | None], length: int) -> Any:
        cache = DynamicCache(config=self.model.config)
        if (some := next((start for start in starts if start is not None), None)) is not None:
            states = some.new_zeros(some.shape[0], len(starts), some.shape[1], length, some.shape[3])
            for row, start in enumerate(starts):
                if start is not None:
                    states[:, row, :, length - start.shape[2] :] = start
            for layer in range(len(states) // 2):
                cache.update(states[2 * layer], states[2 * layer + 1], layer)
        return cache

    def _forward(self, batch: Batch, tokens: list[list[int]]) -> None:
        positions = (batch.mask.cumsum(dim=1) - 1).clamp(min=0)[:, -len(tokens[0]) :]
        output = self.model(
            input_ids=torch.tensor(tokens, device=self.device),
            attention_mask=batch.mask,
            position_ids=positions,
            past_key_values=batch.cache,
            use_cache=True,
            logits_to_keep=1,
        )
        batch.logits = output.logits[:, -1].float().cpu()
