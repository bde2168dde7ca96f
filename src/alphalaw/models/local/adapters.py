"""Switching between the LoRA adapters of one loaded model, with peft.

An adapter is never merged into the weights, so the base model and all of its adapters share one copy of them.
"""

from importlib.util import find_spec
from typing import Any

from alphalaw.errors import InputError
from alphalaw.models.local.weights import ModelWeights

ADAPTER_NAME = "measured"
MERGE_ADVICE = "merge it into its base with peft's merge_and_unload(), save that model, and name its folder"
CHANGES_THE_BASE = f"this adapter changes the weights of its base model, which others share; {MERGE_ADVICE}"
INITIALISATIONS_THAT_CHANGE_THE_BASE = ("pissa", "olora", "corda", "loftq", "lora_ga")


class Adapters:
    """Puts adapters on one model, one at a time.

    Attributes:
        active: The adapter in use, or None while the plain model runs.
    """

    def __init__(self, model: Any) -> None:
        self.active: ModelWeights | None = None
        self._model = model
        self._base_weights = dict(model.named_parameters(remove_duplicate=False))
        self._base_modules = {path: module for path, module in model.named_modules() if path}

    def activate(self, adapter: ModelWeights | None) -> None:
        """Remove the adapter in use, and load `adapter` in its place unless that is None.

        Raises:
            InputError: If it is not a plain LoRA adapter, or does not fit the model.
        """
        if self.active:
            self._model.delete_adapter(ADAPTER_NAME)
            # peft leaves its wrappers in place, and the next adapter may not be able to wrap those.
            for path, module in self._base_modules.items():
                self._model.set_submodule(path, module)
        self.active = None
        if adapter:
            self._load(adapter)
            self.active = adapter

    def _load(self, adapter: ModelWeights) -> None:
        if not find_spec("peft"):
            raise InputError("an adapter needs peft: pip install '.[local]' in alphalaw's folder")
        from peft import PeftConfig, load_peft_weights

        config = PeftConfig.from_pretrained(adapter.source, revision=adapter.hub_revision)
        _require_plain_lora(config)
        saved_weights = load_peft_weights(adapter.source, device="cpu", revision=adapter.hub_revision)
        own_weights = self._select_own_weights(saved_weights, config.modules_to_save or [])
        report = self._model.load_adapter(adapter_name=ADAPTER_NAME, peft_config=config, adapter_state_dict=own_weights)
        # transformers only warns of weights that do not match, and would then run a partly untrained adapter.
        unmatched = sorted({*report.missing_keys, *report.unexpected_keys})
        if unmatched:
            raise InputError(f"the adapter's weights do not match its base model, as at {unmatched[0]}; {MERGE_ADVICE}")
        # New layers start in training mode, in which their dropout is on.
        self._model.eval()

    def _select_own_weights(self, saved_weights: dict[str, Any], own_modules: list[str]) -> dict[str, Any]:
        """Leave out the copies of the base's weights that peft saves with some adapters, such as the embeddings.

        Loading them would overwrite the shared base. The modules in `own_modules` are safe, because peft gives the
        adapter its own copy of each.
        """
        own_weights = {}
        for key, weight in saved_weights.items():
            base_name = key.removeprefix("base_model.model.").replace(".base_layer.", ".")
            base_weight = self._base_weights.get(base_name)
            if base_weight is None or any(f"{module}." in base_name for module in own_modules):
                # peft saves DoRA's magnitudes without the suffix that transformers looks for.
                own_weights[f"{key}.weight" if key.endswith("lora_magnitude_vector") else key] = weight
            elif not base_weight.equal(weight.to(base_weight)):
                raise InputError(CHANGES_THE_BASE)
        return own_weights


def _require_plain_lora(config: Any) -> None:
    """Refuse an adapter that would alter the shared weights, or that needs more than its layers to run."""
    if config.peft_type != "LORA":
        raise InputError(f"local/ runs only LoRA adapters, and this one is {config.peft_type.value}; {MERGE_ADVICE}")
    if config.alora_invocation_tokens:
        raise InputError("local/ does not run activated LoRA adapters; serve this one yourself, and use --api-base")
    has_changed_weights = str(config.init_lora_weights).lower().startswith(INITIALISATIONS_THAT_CHANGE_THE_BASE)
    if has_changed_weights or config.bias != "none" or config.layer_replication:
        raise InputError(CHANGES_THE_BASE)
