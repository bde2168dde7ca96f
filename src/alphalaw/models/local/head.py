"""Computing a half-precision model's logits in float32.

In bfloat16, logits of 16 and more are 0.125 apart, so the likeliest letters would often tie. `network` therefore
replaces the model's last layer when it loads the model.
"""

from typing import Any

import torch

WEIGHTS_PER_SLICE = 2**20


class Float32Head(torch.nn.Linear):  # type: ignore[misc]
    """A last layer with float32 output. Its weights stay in half precision, and stay tied to the embeddings."""

    def __init__(self, linear: Any) -> None:
        super().__init__(linear.in_features, linear.out_features, device="meta")
        self.weight = linear.weight
        self.bias = linear.bias

    def forward(self, states: torch.Tensor) -> torch.Tensor:
        """Return float32 logits for hidden states of shape (..., hidden size)."""
        # Where the layers are spread over several GPUs, the states may come from another one.
        flat_states = states.reshape(-1, self.in_features).to(self.weight.device, self.weight.dtype)
        if self.weight.is_cuda:
            logits = torch.mm(flat_states, self.weight.T, out_dtype=torch.float32)
        else:
            # Only CUDA has `out_dtype`. Converting a slice at a time avoids a float32 copy of all the weights.
            slices = self.weight.split(WEIGHTS_PER_SLICE // self.in_features)
            logits = torch.cat([flat_states.float() @ rows.float().T for rows in slices], dim=-1)
        if self.bias is not None:
            logits += self.bias
        return logits.view(*states.shape[:-1], logits.shape[-1])


def use_float32_head(model: Any) -> None:
    """Make a model give float32 logits, whatever the precision of its weights."""
    if model.dtype != torch.float32:
        model.set_output_embeddings(Float32Head(model.get_output_embeddings()))
