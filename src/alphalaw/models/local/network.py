"""A loaded model, with its tokenizer and the states of its recent prompts."""

import re
from functools import cached_property
from pathlib import Path
from typing import Any

import torch
import transformers
from llguidance.hf import from_tokenizer
from transformers import AutoConfig, AutoModelForCausalLM, AutoTokenizer

from alphalaw.errors import InputError
from alphalaw.models.local import families
from alphalaw.models.local.head import use_float32_head
from alphalaw.models.local.onednn import use_onednn
from alphalaw.models.local.packed import ATTENTION, PackedBatch
from alphalaw.models.local.padded import PaddedBatch
from alphalaw.models.local.prefixes import Prefixes
from alphalaw.models.local.template import Template
from alphalaw.models.local.weights import ModelWeights


class Network:
    def __init__(self, weights: ModelWeights) -> None:
        transformers.logging.set_verbosity_error()
        transformers.logging.disable_progress_bar()
        self.device = "cuda" if torch.cuda.is_available() else "mps" if torch.mps.is_available() else "cpu"
        source, revision = weights.source, None if Path(weights.source).is_dir() else weights.revision
        config = AutoConfig.from_pretrained(source, revision=revision, trust_remote_code=False)
        family, is_quantised = config.model_type, bool(getattr(config, "quantization_config", None))
        if is_quantised or family not in (*families.PACKED, *families.PADDED):
            kind = "quantised models" if is_quantised else f"models of type '{family}'"
            raise InputError(
                f"local/ does not run {kind}, because its batching is not tested on them; "
                "serve the model with llama.cpp or vLLM, and use openai/NAME with --api-base"
            )
        self.is_packed = family in families.PACKED
        self.tokenizer = AutoTokenizer.from_pretrained(source, revision=revision)
        self.template = Template(self.tokenizer)
        model = AutoModelForCausalLM.from_pretrained(
            source, revision=revision, dtype=weights.dtype, attn_implementation=ATTENTION if self.is_packed else None
        )
        self.nbytes: int = model.get_memory_footprint()
        self.model = model.to(self.device).eval()
        use_onednn(self.model)
        use_float32_head(self.model)
        self._config = model.config.get_text_config()
        self.context = _context(self._config)
        ends = model.generation_config.eos_token_id
        self.end_tokens = {self.tokenizer.eos_token_id, *(ends if isinstance(ends, list) else [ends])}
        self.prefixes = Prefixes()

    @cached_property
    def letter_tokens(self) -> list[int]:
        """Every spelling of a capital letter, so that none is cut off from a top list."""
        return [id for token, id in self.tokenizer.get_vocab().items() if re.fullmatch("[Ġ▁ ]?[A-Z]", token)]

    @cached_property
    def grammar_vocabulary(self) -> Any:
        return from_tokenizer(self.tokenizer, n_vocab=max(self._config.vocab_size, len(self.tokenizer)))

    def start(self, prompts: list[list[int]]) -> tuple[PackedBatch | PaddedBatch, torch.Tensor]:
        """A batch that has read the prompts, and (rows, vocabulary) logits for the token after each."""
        if not self.is_packed:
            padded = PaddedBatch(self.model, len(prompts))
            return padded, padded.advance(prompts)
        rows = [self.prefixes.row_for(prompt) for prompt in prompts]
        batch = PackedBatch(self.model, rows)
        try:
            return batch, batch.advance([prompt[row.length :] for prompt, row in zip(prompts, rows, strict=True)])
        except BaseException:
            # The new rows are stored already, and were not filled.
            self.prefixes.clear()
            raise
        finally:
            self.prefixes.trim()


def _context(config: Any) -> int:
    rope = getattr(config, "rope_parameters", None) or {}
    if rope.get("rope_type") == "longrope":
        # Past this length the model encodes positions differently, in every row of the batch.
        return int(rope["original_max_position_embeddings"])
    return getattr(config, "max_position_embeddings", None) or 10**9
