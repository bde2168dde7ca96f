"""The kinds of model that `local/` runs, by the `model_type` in their config.json.

Batching can give wrong numbers without any error. So a family is listed only if a test compares it with a plain forward
pass, and `read_config` refuses all others.
"""

from typing import Any

from alphalaw.errors import InputError
from alphalaw.models.local.weights import ModelWeights

PACKED = (
    *("apertus", "cohere", "cohere2", "exaone4", "gemma", "gemma3", "gemma3_text", "gemma4", "gemma4_text", "glm4"),
    *("gpt2", "gpt_neox", "gptj", "granite", "granitemoe", "llama", "ministral", "ministral3", "mistral", "mixtral"),
    *("olmo", "olmo2", "olmo3", "olmoe", "opt", "phi", "phi3", "qwen2", "qwen3", "qwen3_moe", "smollm3", "starcoder2"),
)
"""Families whose tokens affect each other only through plain or sliding-window attention. `packed.py` runs them."""

PADDED = (
    *("bloom", "falcon", "gemma2", "gpt_neo", "gpt_oss", "lfm2", "lfm2_moe", "qwen3_5", "qwen3_5_moe"),
    *("qwen3_5_moe_text", "qwen3_5_text", "qwen3_next", "stablelm"),
)
"""Families with convolutions, recurrences or an attention function that cannot be replaced. `padded.py` runs them."""


def read_config(weights: ModelWeights) -> Any:
    """Return a model's transformers config.

    Raises:
        InputError: If the model is quantised, or of a family that is not listed here.
    """
    from transformers import AutoConfig, PreTrainedConfig

    # The plain dictionary can be read even for a family that transformers does not know.
    settings, _ = PreTrainedConfig.get_config_dict(weights.source, revision=weights.hub_revision)
    family = settings.get("model_type")
    is_quantised = bool(settings.get("quantization_config"))
    if is_quantised or family not in (*PACKED, *PADDED):
        kind = "quantised models" if is_quantised else f"models of type '{family}'"
        raise InputError(
            f"local/ does not run {kind}, because its batching is not tested on them; "
            f"install vLLM and name the model vllm/{weights.source}, or serve it yourself and use --api-base"
        )
    return AutoConfig.from_pretrained(weights.source, revision=weights.hub_revision, trust_remote_code=False)
