"""The settings that a study's name is bound to, because changing one would mix unlike measurements."""

from collections.abc import Iterable
from typing import Any

from alphalaw.digest import digest
from alphalaw.errors import InputError
from alphalaw.study.built_in_conditions import DEFAULT_STEPS, FIXED
from alphalaw.study.conditions import Condition
from alphalaw.study.prompts import PARAPHRASES
from alphalaw.study.resolved_source import BUILT_IN_TEMPLATES
from alphalaw.study.settings import Study
from alphalaw.study.treatments import Treatment
from alphalaw.study.verifiers import FunctionVerifier

SHAPING = {"seed", "samples", "replicate", "reliability", "temperature", "sample_temperature", "second_askings"}
SHAPING_PER_MODEL = {
    *("id", "api_base", "parameters", "max_tokens", "sample_max_tokens"),
    *("top_logprobs", "structured_output", "dtype"),
}
CODE = {
    "function": "the function",
    "helpers": "the file, or a helper, of the function",
    "code": "the file, or a helper, of the function",
    "arguments": "an argument, a variable or a helper of the function",
}
"""The hashes that are locked for a user's function, and what a message calls each."""
FUNCTION_SETTINGS = (*CODE, "files", "reply_label")
GRADER = "the grader"
AS_WRITTEN = "as written"

FileHashes = dict[str, str]
"""For each file that a function has opened, the hash of its content, or one of the two words below."""
FILE_IS_OUTPUT = "output"
"""The function writes this file, so it may change."""
FILE_IS_MISSING = "missing"


def bound_settings(
    study: Study, conditions: Iterable[Treatment], owners: dict[str, dict[str, Any]], *, is_new: bool
) -> dict[str, Any]:
    """Setting to value. `owners` has the settings of each model, and the hashes of each condition's function."""
    bound = study.model_dump(include=SHAPING) | {f"prompts.{name}": template for name, template in study.prompts}
    if study.grader:
        bound["grader"] = study.grader.name
    if is_new and not BUILT_IN_TEMPLATES.issuperset(template for _, template in study.prompts):
        bound["templates of prompts"] = AS_WRITTEN
    for condition in conditions:
        if condition.settings.agents == "all":
            for model, team in condition.teams.items():
                bound[f"team of {model} in {condition_key(condition.name)}"] = [agent.name for agent in team]
        bound |= {f"{condition.settings.wording}.{name}": text for name, text in condition.inherited.items()}
        if condition.verbatim:
            bound[_templates_key(condition.settings)] = AS_WRITTEN
        if condition.name == "multistep":
            bound["steps"] = condition.steps
        if condition.settings not in FIXED:
            bound[condition_key(condition.name)] = _definition(condition)
    for owner, settings in owners.items():
        bound |= {f"{name} of {owner}": value for name, value in settings.items()}
    return bound


def condition_key(name: str) -> str:
    return f"condition '{name}'"


def _templates_key(condition: Condition) -> str:
    return f"templates of {condition.wording if condition in FIXED else condition_key(condition.name)}"


def sends_templates_as_written(condition: Condition, recorded: dict[str, Any] | None) -> bool:
    """Return False for a condition that a study began when built-in text could still replace the user's.

    Such a condition goes on as it began, so that its trials are alike and nothing is bought again.
    """
    if recorded is None or _templates_key(condition) in recorded:
        return True
    has_begun = f"{condition.wording}.feedback" if condition in FIXED else condition_key(condition.name)
    return has_begun not in recorded


def _definition(condition: Treatment) -> dict[str, Any]:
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
    """Return a study's recorded settings together with those of a new run, or refuse where they disagree."""
    if recorded.get("origin") != wanted.get("origin"):
        kind = "imported revisions" if recorded.get("origin") else "measurements"
        raise InputError(f"study '{name}' holds {kind}; choose another --name")
    merged = recorded | wanted
    # A study without a grader records none, and cannot gain one.
    ungraded: dict[str, Any] = {"grader": None}
    old_settings = ungraded | recorded
    for setting, new in (ungraded | wanted).items():
        old = old_settings.get(setting, new)
        if setting.startswith("files of "):
            merged[setting] = merge_files(name, setting.removeprefix("files of "), old, new)
        elif old != new:
            raise InputError(_describe_change(name, setting, old, new))
    return merged


def merge_files(study: str, owner: str, recorded: FileHashes, current: FileHashes) -> FileHashes:
    """Return the files that a function has opened in either run, or refuse if one that it reads has changed."""
    merged = recorded | current
    for file in sorted(recorded.keys() & current.keys()):
        if FILE_IS_OUTPUT in (recorded[file], current[file]):
            merged[file] = FILE_IS_OUTPUT
        elif recorded[file] != current[file]:
            change = "gone missing" if current[file] == FILE_IS_MISSING else "changed"
            raise InputError(
                f"the file {file}, which {owner} reads, has {change} since study '{study}' used it; "
                f"restore it, or {_remedy(owner)}"
            )
    return merged


def _describe_change(study: str, setting: str, old: Any, new: Any) -> str:
    if setting.startswith("condition '"):
        changed = ", ".join(sorted(key for key in {*old, *new} if old.get(key) != new.get(key)))
        return (
            f"study '{study}' has measured {setting} with another {changed}; give the changed condition "
            "a new name, or choose another --name. Replies that both share are not bought again"
        )
    kind, _, owner = setting.partition(" of ")
    if kind in CODE and "condition '" in owner:
        return f"{CODE[kind]} of {owner} has changed since study '{study}' took its verdicts; {_remedy(owner)}"
    if kind in CODE:
        return f"the code of {owner} has changed since study '{study}' used it; {_remedy(owner)}"
    return (
        f"study '{study}' was measured with {setting} = {old!r}, not {new!r}; change it back or choose another --name"
    )


def _remedy(owner: str) -> str:
    if "condition '" in owner:
        return "give the condition a new name, or choose another --name. Replies that both share are not bought again"
    return "choose another --name"
