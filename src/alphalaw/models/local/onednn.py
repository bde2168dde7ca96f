"""Weights laid out once for oneDNN, which multiplies float32 faster on x86 than torch's default does.

The two operators are private to torch, so pyproject.toml caps its version.
"""

import platform
from typing import Any

import torch

FAMILIES = ("granite", "llama", "mistral", "qwen2", "qwen3")
"""Their code only calls its linear layers. Others may read a layer's weight, which oneDNN's layout makes unreadable."""


class OneDnnLinear(torch.nn.Module):  # type: ignore[misc]
    def __init__(self, linear: Any) -> None:
        super().__init__()
        self.laid_out = torch.ops.mkldnn._reorder_linear_weight(linear.weight.detach(), None)
        self.bias = linear.bias

    def forward(self, values: torch.Tensor) -> torch.Tensor:
        return torch.ops.mkldnn._linear_pointwise(values, self.laid_out, self.bias, "none", [], "")


def use_onednn(model: Any) -> None:
    is_x86 = model.device.type == "cpu" and platform.machine() == "x86_64" and torch.backends.mkldnn.is_available()
    if is_x86 and model.dtype == torch.float32 and model.config.model_type in FAMILIES:
        for name in [name for name, layer in model.named_modules() if type(layer) is torch.nn.Linear]:
            model.set_submodule(name, OneDnnLinear(model.get_submodule(name)))
