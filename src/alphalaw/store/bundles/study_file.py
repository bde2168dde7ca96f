"""Writing the study file with which the receiver of a bundle can continue its study.

It is made from the study's stored JSON and not from a `Study`, so that no file or function that it names is loaded.
"""

import io
from typing import Any

from pydantic import BaseModel
from pydantic_core import to_jsonable_python
from ruamel.yaml import YAML

from alphalaw.store.bundles.scrubbing import values_under
from alphalaw.study.conditions import Condition
from alphalaw.study.model_settings import ModelSettings
from alphalaw.study.settings import Experiment, Study
from alphalaw.study.sources import SourceSettings

HEADING = (
    "# Continues the study. Put its datasets and any verifier's file beside this one.\n"
    "# Before you run it, read where it sends requests and keys, and which functions it calls.\n"
)
SETTINGS_OF_ONE_RUN = ("afresh", "shards")
"""These say how the last run was started, and are no part of the study."""
NO_LINE_WRAPPING = 10**6


def build_study_file(definition: dict[str, Any]) -> str | None:
    """Return YAML for a study as it was last run, without the settings that are at their defaults.

    Args:
        definition: The study's stored settings. An imported log has none, and gets None.
    """
    if not definition:
        return None
    settings = _without_defaults(definition, Study)
    for name in SETTINGS_OF_ONE_RUN:
        settings.pop(name, None)

    # The study and each of its experiments may list conditions, by name or in full.
    for section in (settings, *settings.get("experiments", ())):
        if section.get("conditions"):
            section["conditions"] = [_shorten_condition(condition) for condition in section["conditions"]]
    if "experiments" in settings:
        settings["experiments"] = [_without_defaults(experiment, Experiment) for experiment in settings["experiments"]]
    if "model_settings" in settings:
        # The last run's flags may have left a model out, and a study file may not have settings for an unused model.
        used_models = set(values_under(definition, "models", "model", "labeller"))
        settings["model_settings"] = {
            model: _without_defaults(model_settings, ModelSettings)
            for model, model_settings in settings["model_settings"].items()
            if model in used_models
        }

    yaml = YAML()
    yaml.width = NO_LINE_WRAPPING
    text = io.StringIO()
    yaml.dump(settings, text)
    return HEADING + text.getvalue()


def _shorten_condition(condition: str | dict[str, Any]) -> str | dict[str, Any]:
    if not isinstance(condition, dict):
        return condition
    # A condition with `like: OTHER` inherits from OTHER and stores only its overrides. An override that happens to
    # equal the default must therefore stay.
    shortened = dict(condition) if condition.get("like") else _without_defaults(condition, Condition)
    if condition.get("sources"):
        shortened["sources"] = [_without_defaults(source, SourceSettings) for source in condition["sources"]]
    return shortened


def _without_defaults(settings: dict[str, Any], settings_class: type[BaseModel]) -> dict[str, Any]:
    fields = settings_class.model_fields
    defaults = to_jsonable_python({name: field.default for name, field in fields.items() if not field.is_required()})
    return {name: value for name, value in settings.items() if name not in defaults or value != defaults[name]}
