"""Weights laid out once for oneDNN, which multiplies float32 faster on x86 than torch's default does."""

import platform
from typing import Any

import torch

FAMILIES = ("llama", "mistral", "qwen2", "qwen3")
"""Their code only calls its linear layers. Others may read a layer's weight, which packing makes opaque."""


class PackedLinear(torch.nn.Module):  # type: ignore[misc]
    def __init__(self, linear: Any) -> None:
        super().__init__()
        self.packed, self.bias = torch.ops.mkldnn._reorder_linear_weight(linear.weight.detach(), None), linear.bias

    def forward(self, values: torch.Tensor) -> torch.Tensor:
        return torch.ops.mkldnn._linear_pointwise(values, self.packed, self.bias, "none", [], "")


def pack(model: Any) -> None:
    is_x86 = model.device.type == "cpu" and platform.machine() == "x86_64" and torch.backends.mkldnn.is_available()
    if is_x86 and model.dtype == torch.float32 and model.config.model_type in FAMILIES:
        for name in [name for name, layer in model.named_modules() if type(layer) is torch.nn.Linear]:
            model.set_submodule(name, PackedLinear(model.get_submodule(name)))
