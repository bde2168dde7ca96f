"""Loading one model's weights onto its devices. `loaded` decides when, and `scheduler` then runs the model's batch."""

from typing import Any

import torch
from transformers import AutoModelForCausalLM

from alphalaw.errors import InputError
from alphalaw.models.local import families
from alphalaw.models.local.adapters import Adapters
from alphalaw.models.local.attention import ATTENTION_NAME
from alphalaw.models.local.batch import Batch
from alphalaw.models.local.devices import WEIGHTS_SHARE, DeviceGroup, free_bytes
from alphalaw.models.local.half_precision import replace_half_precision_layers
from alphalaw.models.local.packed import PackedBatch
from alphalaw.models.local.padded import PaddedBatch
from alphalaw.models.local.template import find_tokenizer_owner, load_template
from alphalaw.models.local.vocabulary import Vocabulary
from alphalaw.models.local.weights import ModelWeights

UNLIMITED_CONTEXT = 10**9


class Network:
    """A whole model in memory, which also runs the adapters that were trained on it.

    Attributes:
        model: The transformers model.
        weight_bytes: The memory that its weights take.
        context: The most tokens that a prompt and its reply may have together.
        batch: The token sequences that the model is working on, and their cached states.
    """

    def __init__(self, weights: ModelWeights, devices: DeviceGroup) -> None:
        is_packed = families.read_config(weights).model_type in families.PACKED
        self.model = _load_model(weights, devices, ATTENTION_NAME if is_packed else None)
        self.weight_bytes: int = self.model.get_memory_footprint()
        replace_half_precision_layers(self.model)
        self.context = _find_context(self.model.config.get_text_config())
        self.batch: Batch = PackedBatch(self.model, devices) if is_packed else PaddedBatch(self.model, devices)
        self._adapters = Adapters(self.model)
        self._vocabularies: dict[ModelWeights, Vocabulary] = {}

    def use_adapter(self, adapter: ModelWeights | None) -> None:
        """Run this adapter from now on, or the plain model if it is None."""
        if adapter != self._adapters.active:
            # The cached states were computed with other weights.
            self.batch.restart()
            self._adapters.activate(adapter)

    def vocabulary_of(self, weights: ModelWeights) -> Vocabulary:
        """Return the vocabulary of the model or of one of its adapters, which may bring a tokenizer of its own."""
        owner = find_tokenizer_owner(weights)
        if owner not in self._vocabularies:
            self._vocabularies[owner] = Vocabulary(load_template(owner).tokenizer, self.model)
        return self._vocabularies[owner]


def _load_model(weights: ModelWeights, devices: DeviceGroup, attention: str | None) -> Any:
    options: dict[str, Any] = {"revision": weights.hub_revision, "dtype": weights.dtype}
    is_spread = len(devices) > 1
    if is_spread:
        options["device_map"] = "balanced"
        options["max_memory"] = {
            torch.device(device).index: int(WEIGHTS_SHARE * free_bytes(device)) for device in devices
        }
    try:
        model = AutoModelForCausalLM.from_pretrained(weights.source, attn_implementation=attention, **options)
        return model.eval() if is_spread else model.to(devices[0]).eval()
    except torch.OutOfMemoryError:
        raise InputError(
            f"its weights do not fit in the free memory of {', '.join(devices)}; free some, choose another device, "
            "or run a quantised version as vllm/ID"
        ) from None


def _find_context(config: Any) -> int:
    rope = getattr(config, "rope_parameters", None) or {}
    if rope.get("rope_type") == "longrope":
        # Past this length the model encodes positions differently, in every row of the batch.
        return int(rope["original_max_position_embeddings"])
    return getattr(config, "max_position_embeddings", None) or UNLIMITED_CONTEXT
