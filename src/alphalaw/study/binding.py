"""The settings that a study's name is bound to, because changing one would mix unlike measurements."""

from typing import Any

from alphalaw.digest import digest
from alphalaw.errors import InputError
from alphalaw.study.conditions import CONDITIONS
from alphalaw.study.settings import DEFAULT_STEPS, Study

SHAPING = {"seed", "samples", "replicate", "reliability", "temperature", "sample_temperature", "second_askings"}
SHAPING_PER_MODEL = {
    *("id", "api_base", "parameters", "max_tokens", "sample_max_tokens"),
    *("top_logprobs", "structured_output", "dtype"),
}


def bound_settings(study: Study, models: dict[str, dict[str, Any]]) -> dict[str, Any]:
    """Setting to value. One that only some models or conditions use appears when they do."""
    bound = study.model_dump(include=SHAPING)
    conditions = [CONDITIONS[name] for name in study.every("conditions")]
    if any(condition.is_multistep for condition in conditions):
        bound["steps"] = study.steps or DEFAULT_STEPS
    for wording in {"prompts", *(condition.wording for condition in conditions)}:
        bound |= {f"{wording}.{name}": template for name, template in getattr(study, wording)}
    for model, settings in models.items():
        bound |= {f"{name} of {model}": value for name, value in settings.items()}
    return bound


def default_name(study: Study) -> str:
    """A name that more models, datasets, problems or conditions leave as it is."""
    settings = study.model_dump(include=SHAPING | {"api_base", "prompts", "paraphrase_1", "paraphrase_2"})
    per_model = {
        model: shaping
        for model, own in study.model_settings.items()
        if (shaping := own.model_dump(include=SHAPING_PER_MODEL, exclude_defaults=True))
    }
    return "study-" + digest(settings, study.steps or DEFAULT_STEPS, per_model)[:6]


def extended(name: str, recorded: dict[str, Any], wanted: dict[str, Any]) -> dict[str, Any]:
    """Both sets of settings together; refuses where they disagree."""
    if recorded.get("origin") != wanted.get("origin"):
        kind = "imported revisions" if recorded.get("origin") else "measurements"
        raise InputError(f"study '{name}' holds {kind}; choose another --name")
    for setting, value in wanted.items():
        if recorded.get(setting, value) != value:
            raise InputError(
                f"study '{name}' was measured with {setting} = {recorded[setting]!r}, not {value!r}; "
                "change it back or choose another --name"
            )
    return recorded | wanted
