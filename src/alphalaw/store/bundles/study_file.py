"""The study file that travels with a bundle. It is made from plain data, so nothing that it names is loaded."""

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
OF_ONE_RUN = ("afresh", "shards")


def build_study_file(definition: dict[str, Any]) -> str | None:
    """The study as it was last run, without its defaults. An imported log has none."""
    if not definition:
        return None
    settings = {key: value for key, value in _changed(definition, Study).items() if key not in OF_ONE_RUN}
    for part in (settings, *settings.get("experiments", ())):
        if part.get("conditions"):
            part["conditions"] = [_condition(each) if isinstance(each, dict) else each for each in part["conditions"]]
    if "experiments" in settings:
        settings["experiments"] = [_changed(part, Experiment) for part in settings["experiments"]]
    if "model_settings" in settings:
        # Flags may have left out a model that the file had settings for, and a file may not do that.
        used = set(values_under(definition, "models", "model"))
        own = settings["model_settings"].items()
        settings["model_settings"] = {model: _changed(each, ModelSettings) for model, each in own if model in used}
    yaml, text = YAML(), io.StringIO()
    yaml.width = 10**6
    yaml.dump(settings, text)
    return HEADING + text.getvalue()


def _condition(given: dict[str, Any]) -> dict[str, Any]:
    """One that is like another holds only what it was given, and a default there overrides the other's setting."""
    sources = {"sources": [_changed(each, SourceSettings) for each in given["sources"]]} if given.get("sources") else {}
    return (given if given.get("like") else _changed(given, Condition)) | sources


def _changed(given: dict[str, Any], kind: type[BaseModel]) -> dict[str, Any]:
    defaults = to_jsonable_python(
        {name: each.default for name, each in kind.model_fields.items() if not each.is_required()}
    )
    return {key: value for key, value in given.items() if key not in defaults or value != defaults[key]}
