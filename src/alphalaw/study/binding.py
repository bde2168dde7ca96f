"""The settings that a study's name is bound to, because changing one would mix unlike measurements."""

from collections.abc import Iterable
from typing import Any

from alphalaw.digest import digest
from alphalaw.errors import InputError
from alphalaw.study.conditions import DEFAULT_STEPS, FIXED
from alphalaw.study.prompts import PARAPHRASES
from alphalaw.study.settings import Study
from alphalaw.study.treatments import ResolvedCondition
from alphalaw.study.verifiers import FunctionVerifier

SHAPING = {"seed", "samples", "replicate", "reliability", "temperature", "sample_temperature", "second_askings"}
SHAPING_PER_MODEL = {
    *("id", "api_base", "parameters", "max_tokens", "sample_max_tokens"),
    *("top_logprobs", "structured_output", "dtype"),
}
CODE = {"function": "the function", "helpers": "the file, or a helper, of the function"}
GRADER = "the grader"


def bound_settings(
    study: Study, conditions: Iterable[ResolvedCondition], owners: dict[str, dict[str, Any]]
) -> dict[str, Any]:
    """Setting to value. `owners` has the settings of each model, and the hashes of each condition's function."""
    bound = study.model_dump(include=SHAPING) | {f"prompts.{name}": template for name, template in study.prompts}
    if study.grader:
        bound["grader"] = study.grader.name
    for condition in conditions:
        if condition.settings.agents == "all":
            for model, team in condition.teams.items():
                bound[f"team of {model} in {condition_key(condition.name)}"] = [agent.name for agent in team]
        bound |= {f"{condition.settings.wording}.{name}": text for name, text in condition.inherited.items()}
        if condition.name == "multistep":
            bound["steps"] = condition.steps
        if condition.settings not in FIXED:
            bound[condition_key(condition.name)] = _definition(condition)
    for owner, settings in owners.items():
        bound |= {f"{name} of {owner}": value for name, value in settings.items()}
    return bound


def condition_key(name: str) -> str:
    return f"condition '{name}'"


def _definition(condition: ResolvedCondition) -> dict[str, Any]:
    """Here a function counts by its name, so that its file can move and its timeout can change."""
    settings = condition.settings
    definition = settings.model_copy(update={"like": None}).model_dump(
        mode="json", exclude_defaults=True, exclude={"name"}
    )
    for source, dumped in zip(settings.sources or [settings], definition.get("sources") or [definition], strict=True):
        if isinstance(source.verifier, FunctionVerifier):
            dumped["verifier"] = {"function": source.verifier.name}
    return definition | ({"like": settings.like} if settings.like else {})


def default_name(study: Study) -> str:
    """A name that more models, datasets, problems or conditions leave as it is."""
    settings = study.model_dump(include=SHAPING | {"api_base"})
    settings |= {key: dict(getattr(study, key)) for key in ("prompts", *PARAPHRASES)}
    if study.grader:
        settings["grader"] = study.grader.name
    per_model = {}
    for model, own in study.model_settings.items():
        # A function's file may move.
        shaping = SHAPING_PER_MODEL - ({"id"} if str(own.id).startswith("function/") else set())
        if given := own.model_dump(include=shaping, exclude_defaults=True):
            per_model[model] = given
    return "study-" + digest(settings, study.steps or DEFAULT_STEPS, per_model)[:6]


def extended(name: str, recorded: dict[str, Any], wanted: dict[str, Any]) -> dict[str, Any]:
    """Both sets of settings together; refuses where they disagree."""
    if recorded.get("origin") != wanted.get("origin"):
        kind = "imported revisions" if recorded.get("origin") else "measurements"
        raise InputError(f"study '{name}' holds {kind}; choose another --name")
    ungraded: dict[str, Any] = {"grader": None}
    for setting, value in (ungraded | wanted).items():
        if (old := (ungraded | recorded).get(setting, value)) == value:
            continue
        if setting.startswith("condition '"):
            changed = ", ".join(sorted(key for key in {*old, *value} if old.get(key) != value.get(key)))
            raise InputError(
                f"study '{name}' has measured {setting} with another {changed}; give the changed condition "
                "a new name, or choose another --name. Replies that both share are not bought again"
            )
        kind, _, owner = setting.partition(" of ")
        if kind in CODE and "condition '" in owner:
            raise InputError(
                f"{CODE[kind]} of {owner} has changed since study '{name}' took its verdicts; "
                "give the condition a new name, or choose another --name. Replies that both share are not bought again"
            )
        if kind in CODE:
            raise InputError(f"the code of {owner} has changed since study '{name}' used it; choose another --name")
        raise InputError(
            f"study '{name}' was measured with {setting} = {old!r}, not {value!r}; "
            "change it back or choose another --name"
        )
    return recorded | wanted
