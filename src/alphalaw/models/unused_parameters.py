"""Refuses a model's parameters where nothing would use them. The route checks this before a study begins.

Otherwise the results would be labelled with a setting, such as a revision, that never took effect.
"""

from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING

from alphalaw.errors import InputError
from alphalaw.models.local.weights import ModelWeights
from alphalaw.study.model_settings import ModelSettings

if TYPE_CHECKING:
    from alphalaw.models.local.template import Template

WEIGHTS_ADVICE = "a request cannot choose the weights; download or serve the ones you want, and name those as the model"
PRICES_ADVICE = "give input_usd_per_million and output_usd_per_million instead"
UNUSED_PARAMETERS = {
    **dict.fromkeys(("revision", "torch_dtype", "dtype", "device_map", "trust_remote_code"), WEIGHTS_ADVICE),
    **dict.fromkeys(("input_cost_per_token", "output_cost_per_token"), PRICES_ADVICE),
    **dict.fromkeys(("rpm", "tpm"), "give requests_per_minute instead"),
    **dict.fromkeys(("caching", "cache"), "replies are kept in the ledger, and litellm's cache is off"),
    "max_parallel_requests": "give concurrency instead",
}
"""Parameters that litellm or a server would accept and ignore, with the advice for each."""


def refuse_unused_parameters(model: str, settings: ModelSettings, weights: ModelWeights | None) -> None:
    """Raise InputError for a parameter that would have no effect. `weights` are those of a local model."""
    for name in settings.parameters:
        if name in UNUSED_PARAMETERS:
            raise InputError(f"{model}: nothing uses the parameter '{name}'; {UNUSED_PARAMETERS[name]}")
    if weights is None and settings.dtype:
        raise InputError(f"{model}: dtype applies only to a local/ model; remove it")
    if weights is not None and settings.parameters:
        # This loads torch, which a study of hosted models does without.
        from alphalaw.models.local.provider import read_parameters

        try:
            variables, _ = read_parameters(settings.parameters)
            # Writing any prompt makes the template refuse the variables that it does not know.
            _chat_template(weights).prompt([{"role": "user", "content": "Hello"}], variables)
        except InputError as error:
            raise InputError(f"{model}: {error}") from None


@cache
def _chat_template(weights: ModelWeights) -> "Template":
    """Load the tokenizer alone, so that `plan` need not wait for the weights."""
    from transformers import AutoTokenizer

    from alphalaw.models.local.template import Template

    revision = None if Path(weights.source).is_dir() else weights.revision
    try:
        return Template(AutoTokenizer.from_pretrained(weights.source, revision=revision, trust_remote_code=False))
    except (OSError, ValueError) as error:
        raise InputError(f"cannot load its tokenizer ({type(error).__name__})") from None
