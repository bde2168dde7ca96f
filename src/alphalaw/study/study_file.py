"""Reading a study from its YAML file and the flags that override it."""

import warnings
from importlib.resources import files
from itertools import chain
from pathlib import Path
from typing import Any

from ruamel.yaml import YAML
from ruamel.yaml.constructor import DuplicateKeyError, SafeConstructor
from ruamel.yaml.error import YAMLError
from ruamel.yaml.nodes import MappingNode, ScalarNode

from alphalaw.datasets.hub import DATASET_NAMES
from alphalaw.errors import InputError
from alphalaw.study.built_in_conditions import expand
from alphalaw.study.model_settings import ModelSettings
from alphalaw.study.settings import Experiment, Study
from alphalaw.study.sources import as_list
from alphalaw.tabular.files import read_text

MAX_BYTES = 1_000_000
MAX_VALUES = 100_000
BUNDLED_STUDIES = ("profile", "sources", "debate", "paper", "local", "controls")


class _NamesAsText(SafeConstructor):
    """Keeps a name such as 007 or 2026-01-05 as it was written."""

    def construct_mapping(self, node: MappingNode, deep: bool = False) -> Any:
        for key, value in node.value:
            is_name = str(key.value).strip().lower() in ("name", "replicate")
            if is_name and isinstance(value, ScalarNode) and not str(value.tag).endswith(":null"):
                value.tag = "tag:yaml.org,2002:str"
        return super().construct_mapping(node, deep)


def load_study(source: str | None, flags: dict[str, Any]) -> Study:
    """`source` is a path, the name of a study that ships with alphalaw, or None for the defaults."""
    settings = _read(source) if source else {}
    # The file may hold settings for a model that only a flag names.
    flagged = [{"models": flags["models"]}] if "models" in flags else []
    Study.parse({key: value for key, value in flags.items() if key == "models"})
    from_file = Study.parse(
        settings | {"experiments": [*as_list(settings.get("experiments")), *flagged]}, f"{source}: "
    )
    if isinstance(flags.get("conditions"), list):
        # A flag may choose among the conditions that the file defines.
        own = {each.name: each for each in from_file.own_conditions()}
        names = [
            expand([each], own) if isinstance(each, str) and each in own else [each] for each in flags["conditions"]
        ]
        flags = flags | {
            "conditions": [own.get(each, each) if isinstance(each, str) else each for each in chain(*names)]
        }
    overridden = set(flags) & set(Experiment.model_fields)
    parts = from_file.experiments[: len(from_file.experiments) - len(flagged)]
    experiments = [part.model_dump(exclude=overridden, exclude_none=True) for part in parts]
    study = Study.parse(settings | {"experiments": experiments, "model_settings": {}} | flags)
    return study if "model_settings" in flags else _with_model_settings(study, from_file.model_settings)


def _with_model_settings(study: Study, of_file: dict[str, ModelSettings]) -> Study:
    """Flags may leave out some of the file's models. It is the same study still, so it keeps its name."""
    whole = study.model_copy(update={"model_settings": of_file})
    called = {model: own for model, own in of_file.items() if model in study.called_models()}
    part = study.model_copy(update={"model_settings": called})
    if study.name or part.default_name() == whole.default_name():
        return part
    return part.model_copy(update={"name": whole.default_name()})


def _read(source: str) -> dict[str, Any]:
    path = Path(source).expanduser()
    if source in BUNDLED_STUDIES and not path.is_file():
        path = Path(str(files("alphalaw.deployments") / f"{source}.yaml"))
    settings = _parsed(read_text(path, MAX_BYTES), source)
    if not isinstance(settings, dict):
        raise InputError(f"{source}: a study is a mapping of settings, such as 'models: [gpt-5.2]'")
    named = {str(key).strip().lower(): value for key, value in settings.items()}
    if len(named) < len(settings):
        raise InputError(f"{source}: a setting is given twice, in different cases")
    named = {key: value for key, value in named.items() if value is not None or key not in Study.model_fields}
    _find_files_beside(path.parent, named)
    return named


def _parsed(text: str, source: str) -> Any:
    yaml = YAML(typ="safe", pure=True)
    yaml.Constructor = _NamesAsText
    try:
        with warnings.catch_warnings(action="ignore"):
            settings = yaml.load(text)
    except YAMLError as error:
        mark, problem = getattr(error, "problem_mark", None), getattr(error, "problem", error)
        line = f", line {mark.line + 1}" if mark else ""
        if isinstance(error, DuplicateKeyError):
            # The library's message quotes both values, and one may be a secret.
            problem = "a key is given twice"
        raise InputError(f"{source}{line}: not valid YAML: {problem}") from None
    except (RecursionError, ValueError, TypeError) as error:
        raise InputError(f"{source}: not a usable study: {error}") from None
    _check_size(settings, source)
    return settings


def _find_files_beside(folder: Path, settings: dict[str, Any]) -> None:
    """A relative path means the file beside the study, where there is one."""

    def beside(name: Any) -> Any:
        is_there = isinstance(name, str) and name not in DATASET_NAMES and (folder / name).is_file()
        return str(folder / name) if is_there else name

    def function_beside(reference: str) -> str:
        file, colon, name = reference.rpartition(":")
        return f"{beside(file)}{colon}{name}"

    def under(key: str, *owners: dict[str, Any]) -> list[dict[str, Any]]:
        return [each for owner in owners for each in as_list(owner.get(key)) if isinstance(each, dict)]

    parts = [settings, *under("experiments", settings)]
    for part in (part for part in parts if part.get("datasets") is not None):
        part["datasets"] = [beside(name) for name in as_list(part["datasets"])]
    if isinstance(settings.get("grader"), str):
        settings["grader"] = {"function": settings["grader"]}
    conditions = under("conditions", *parts)
    for each in [*under("grader", settings), *under("verifier", *conditions, *under("sources", *conditions))]:
        if isinstance(each.get("function"), str):
            each["function"] = function_beside(each["function"])
    # A model keeps the name that it was given, and its id has the path.
    models = [model for part in parts for model in as_list(part.get("models")) if isinstance(model, str)]
    for model in models if isinstance(by_model := settings.setdefault("model_settings", {}), dict) else ():
        own = by_model.get(model, {})
        if isinstance(own, dict) and (id := str(own.get("id", model))).startswith("function/"):
            by_model[model] = own | {"id": "function/" + function_beside(id.removeprefix("function/"))}


def _check_size(settings: Any, source: str) -> None:
    """Aliases can make a small file stand for billions of values, or for one long text many times over."""
    pending, characters = [settings], 0
    for _ in range(MAX_VALUES):
        if not pending:
            return
        value = pending.pop()
        characters += len(value) if isinstance(value, str | bytes) else 0
        if characters > MAX_BYTES:
            raise InputError(f"{source}: holds more than {MAX_BYTES:,} characters once its aliases are spelt out")
        pending += [*value, *value.values()] if isinstance(value, dict) else value if isinstance(value, list) else ()
    raise InputError(f"{source}: holds more than {MAX_VALUES:,} values")
