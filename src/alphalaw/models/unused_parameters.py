"""Refuses a model's parameters where nothing would use them. The route checks this before a study begins.

Otherwise the results would be labelled with a setting, such as a revision, that never took effect.
"""

from alphalaw.errors import InputError
from alphalaw.models.local.local_model import LocalModel
from alphalaw.study.model_settings import ModelSettings

WEIGHTS_ADVICE = "A request cannot choose the weights. Name them in the model's id, as in local/ID@REVISION."
PRICES_ADVICE = "Give input_usd_per_million and output_usd_per_million instead."
UNUSED_PARAMETERS = {
    **dict.fromkeys(("revision", "torch_dtype", "dtype", "device_map", "trust_remote_code"), WEIGHTS_ADVICE),
    **dict.fromkeys(("input_cost_per_token", "output_cost_per_token"), PRICES_ADVICE),
    **dict.fromkeys(("rpm", "tpm"), "Give requests_per_minute instead."),
    **dict.fromkeys(("caching", "cache"), "Remove it, since the ledger already keeps every reply."),
    "max_parallel_requests": "Give concurrency instead.",
}
"""Parameters that litellm or a server would accept and ignore, with the advice for each."""


def refuse_unused_parameters(model: str, settings: ModelSettings, local_model: LocalModel | None) -> None:
    """Raise InputError for a parameter or a setting that would have no effect on this kind of model."""
    for name in settings.parameters:
        if name in UNUSED_PARAMETERS:
            raise InputError(f"The parameter '{name}' of {model} would have no effect. {UNUSED_PARAMETERS[name]}")

    is_vllm = str(settings.id).startswith("vllm/")
    if settings.vllm_arguments and not is_vllm:
        raise InputError(f"The setting vllm_arguments applies only to a vllm/ model. Remove it from {model}.")
    for name in ("dtype", "device"):
        if getattr(settings, name) and not (local_model or is_vllm):
            raise InputError(f"The setting {name} applies only to a local/ or vllm/ model. Remove it from {model}.")

    if local_model and settings.parameters:
        try:
            local_model.check_parameters(settings.parameters)
        except InputError as error:
            raise InputError(f"{model}: {error}") from None
