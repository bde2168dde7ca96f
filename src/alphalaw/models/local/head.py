"""A model's last layer in float32. In bfloat16, logits of 16 and more are 0.125 apart, so the likeliest letters tie."""

from typing import Any

import torch

WEIGHTS_A_SLICE = 2**20


class Float32Head(torch.nn.Module):  # type: ignore[misc]
    """The weights are converted a slice at a time, so they stay as small as they were, and tied to the embeddings."""

    def __init__(self, linear: Any) -> None:
        super().__init__()
        self.weight, self.bias = linear.weight, linear.bias

    def forward(self, states: torch.Tensor) -> torch.Tensor:
        slices = self.weight.split(WEIGHTS_A_SLICE // self.weight.shape[1])
        logits = torch.cat([states.float() @ rows.float().T for rows in slices], dim=-1)
        return logits if self.bias is None else logits + self.bias


def use_float32_head(model: Any) -> None:
    if model.dtype != torch.float32:
        model.set_output_embeddings(Float32Head(model.get_output_embeddings()))
