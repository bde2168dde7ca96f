"""The layers that `network` replaces in a model whose weights are in bfloat16 or float16.

The last layer gives float32 logits. In bfloat16, logits of 16 and more are 0.125 apart, so the likeliest letters would
often tie. On a CPU that lacks bfloat16, the other linear layers multiply in float32 too, which is much faster there.
"""

from typing import Any

import torch

from alphalaw.models.local.devices import cpu_has_bfloat16

WEIGHTS_PER_SLICE = 2**20
MIN_TOKENS_TO_CONVERT = 16
"""For fewer tokens, converting a layer's weights takes longer than it saves."""


class SharedLinear(torch.nn.Linear):  # type: ignore[misc]
    """A linear layer that uses another layer's weights without copying them, so tied embeddings stay tied."""

    def __init__(self, linear: Any) -> None:
        super().__init__(linear.in_features, linear.out_features, device="meta")
        self.weight = linear.weight
        self.bias = linear.bias


class Float32Head(SharedLinear):
    """A last layer with float32 output."""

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


class ConvertingLinear(SharedLinear):
    """A layer that sums in float32 and then rounds its output, as hardware for half precision does."""

    def forward(self, states: torch.Tensor) -> torch.Tensor:
        """Return the layer's output, in the precision of its input."""
        if states.shape[:-1].numel() < MIN_TOKENS_TO_CONVERT:
            return super().forward(states)
        bias = None if self.bias is None else self.bias.float()
        return torch.nn.functional.linear(states.float(), self.weight.float(), bias).to(states.dtype)


def replace_half_precision_layers(model: Any) -> None:
    """Replace the layers that this module describes. A float32 model is left as it is."""
    if model.dtype == torch.float32:
        return
    model.set_output_embeddings(Float32Head(model.get_output_embeddings()))
    if model.device.type == "cpu" and not cpu_has_bfloat16():
        for path, layer in list(model.named_modules()):
            if type(layer) is torch.nn.Linear:
                model.set_submodule(path, ConvertingLinear(layer))
