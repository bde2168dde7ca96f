"""Which models are in memory."""

import gc

import psutil
import torch

from alphalaw.errors import InputError
from alphalaw.models.local.network import Network
from alphalaw.models.local.prefixes import MAX_BYTES
from alphalaw.models.local.weights import ModelWeights

LARGE_BYTES = 100_000_000
"""A dropped model of this size is worth a garbage collection before the next is loaded."""


class LoadedNetworks:
    """One at a time, until a study comes back to a model, as in a debate or with a judge. Then all stay that fit."""

    def __init__(self) -> None:
        self._networks: dict[ModelWeights, Network] = {}
        self._sizes: dict[ModelWeights, int] = {}
        """In bytes, of every model that was ever loaded."""

    def get(self, weights: ModelWeights) -> Network:
        if weights not in self._networks:
            if weights not in self._sizes or self._sizes[weights] + 2 * MAX_BYTES > _free_bytes():
                self._networks.clear()
            if max(self._sizes.values(), default=0) > LARGE_BYTES:
                gc.collect()
            self._networks[weights] = _load(weights)
            self._sizes[weights] = self._networks[weights].nbytes
        return self._networks[weights]


def _load(weights: ModelWeights) -> Network:
    try:
        return Network(weights)
    except InputError:
        raise
    except Exception as error:  # A damaged folder raises errors of many unrelated kinds, and none passes by waiting.
        cause = str(error).strip().partition("\n")[0] or type(error).__name__
        raise InputError(f"cannot load it as a causal language model: {cause}") from None


def _free_bytes() -> int:
    return int(torch.cuda.mem_get_info()[0] if torch.cuda.is_available() else psutil.virtual_memory().available)
