"""Deciding which local models a worker process keeps in memory. A `Network` is one loaded model."""

import gc

import torch

from alphalaw.errors import InputError
from alphalaw.models.local.devices import WEIGHTS_SHARE, DeviceGroup, free_bytes
from alphalaw.models.local.network import Network
from alphalaw.models.local.weights import ModelWeights

LARGE_MODEL_BYTES = 100_000_000
"""Dropping a model of this size is worth a garbage collection, which frees its memory at once."""


class LoadedNetworks:
    """The models in one worker's memory.

    Most studies finish one model before they start the next, so a new model replaces the loaded ones. A study that
    comes back to an earlier model, as a debate or a judge does, keeps all that fit. Adapters share their base's
    network.
    """

    def __init__(self, devices: DeviceGroup) -> None:
        self._devices = devices
        self._networks: dict[ModelWeights, Network] = {}
        self._sizes: dict[ModelWeights, int] = {}
        """The size in bytes of every model that has ever been loaded."""

    def activate(self, weights: ModelWeights) -> Network:
        """Return the network for a model or an adapter, loaded and ready to run it.

        Raises:
            InputError: If it cannot be loaded.
        """
        base = weights.base or weights
        try:
            if base not in self._networks:
                self._load(base)
            self._networks[base].use_adapter(weights if weights.base else None)
        except InputError:
            raise
        except Exception as error:  # A damaged folder raises errors of many unrelated kinds, and no retry would help.
            cause = str(error).strip().partition("\n")[0] or type(error).__name__
            raise InputError(f"cannot load it as a causal language model: {cause}") from None
        return self._networks[base]

    def unload(self) -> None:
        """Drop every model, and give its memory back."""
        had_large_model = any(self._sizes[weights] > LARGE_MODEL_BYTES for weights in self._networks)
        self._networks.clear()
        if had_large_model:
            gc.collect()
            torch.cuda.empty_cache()

    def _load(self, weights: ModelWeights) -> None:
        if not self._fits_beside_others(weights):
            self.unload()
        self._networks[weights] = Network(weights, self._devices)
        self._sizes[weights] = self._networks[weights].weight_bytes
        for network in self._networks.values():
            network.batch.share_memory(models=len(self._networks))

    def _fits_beside_others(self, weights: ModelWeights) -> bool:
        """Return whether a model has been loaded before, and fits once the others have emptied their caches."""
        if weights not in self._sizes:
            return False
        for network in self._networks.values():
            network.batch.restart()
        free = sum(free_bytes(device) for device in self._devices)
        loaded = sum(self._sizes[other] for other in self._networks)
        return loaded + self._sizes[weights] <= WEIGHTS_SHARE * (loaded + free)
