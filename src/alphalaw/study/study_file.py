"""Reading a study's YAML file into a dict of settings.

`Study.load` calls `read_study_file`, and then validates the settings and applies the user's flags to them.
"""

import glob
import warnings
from collections.abc import Collection
from importlib.resources import files
from pathlib import Path
from typing import Any

from ruamel.yaml import YAML
from ruamel.yaml.constructor import DuplicateKeyError, SafeConstructor
from ruamel.yaml.error import YAMLError
from ruamel.yaml.nodes import MappingNode, ScalarNode

from alphalaw.datasets.hub import DATASET_NAMES
from alphalaw.errors import InputError
from alphalaw.study.sources import as_list
from alphalaw.tabular.files import read_text

MAX_BYTES = 1_000_000
MAX_VALUES = 100_000
BUNDLED_STUDIES = ("profile", "sources", "debate", "judge", "rag", "thinking", "paper", "local", "controls")
"""The studies that can be run by name. Their files are in deployments/."""


class _NamesAsText(SafeConstructor):
    """Reads `name` and `replicate` as text, where YAML would make a number of 007 or a date of 2026-01-05."""

    def construct_mapping(self, node: MappingNode, deep: bool = False) -> Any:
        for key, value in node.value:
            is_name = str(key.value).strip().lower() in ("name", "replicate")
            if is_name and isinstance(value, ScalarNode) and not str(value.tag).endswith(":null"):
                value.tag = "tag:yaml.org,2002:str"
        return super().construct_mapping(node, deep)


def read_study_file(source: str, known_keys: Collection[str]) -> dict[str, Any]:
    """Return the settings in a study file, with lower-case keys and with the paths of the files beside it resolved.

    Args:
        source: A path, or one of `BUNDLED_STUDIES`. If a file has the same name as a bundled study, the file is read.
        known_keys: The names of a study's settings. One of these that has no value is left out, so that it takes
            its default. Any other key stays, to be refused later.

    Raises:
        InputError: If the file cannot be read, is not a YAML mapping, or is too large.
    """
    path = Path(source).expanduser()
    if source in BUNDLED_STUDIES and not path.is_file():
        path = Path(str(files("alphalaw.deployments") / f"{source}.yaml"))
    document = _parse_yaml(read_text(path, MAX_BYTES), source)
    _check_expanded_size(document, source)
    if not isinstance(document, dict):
        raise InputError(f"{source}: a study file must be a mapping of settings, such as 'models: [gpt-5.2]'.")

    settings = {str(key).strip().lower(): value for key, value in document.items()}
    if len(settings) < len(document):
        raise InputError(f"{source}: a setting is given twice, with different capitals. Remove one of them.")
    for key in known_keys:
        if settings.get(key) is None:
            settings.pop(key, None)
    _resolve_paths(settings, path.parent)
    return settings


def _parse_yaml(text: str, source: str) -> Any:
    yaml = YAML(typ="safe", pure=True)
    yaml.Constructor = _NamesAsText
    try:
        with warnings.catch_warnings(action="ignore"):
            return yaml.load(text)
    except YAMLError as error:
        mark = getattr(error, "problem_mark", None)
        place = f"{source}, line {mark.line + 1}" if mark else source
        # For a repeated key, the library's message quotes both values, and one may be a secret.
        cause = "a key is given twice" if isinstance(error, DuplicateKeyError) else getattr(error, "problem", error)
        raise InputError(f"{place}: this is not valid YAML: {cause}.") from None
    except (RecursionError, ValueError, TypeError) as error:
        raise InputError(f"{source} cannot be read as a study: {error}.") from None


def _check_expanded_size(document: Any, source: str) -> None:
    """Refuse a small file whose YAML aliases make it stand for billions of values, or for one long text many times."""
    pending = [document]
    n_characters = 0
    # Each pass looks at one value, so reaching the end of the loop means that there are too many.
    for _ in range(MAX_VALUES):
        if not pending:
            return
        value = pending.pop()
        if isinstance(value, dict):
            pending += [*value.keys(), *value.values()]
        elif isinstance(value, list):
            pending += value
        elif isinstance(value, str | bytes):
            n_characters += len(value)
        if n_characters > MAX_BYTES:
            raise InputError(f"{source} holds more than {MAX_BYTES:,} characters once its aliases are expanded.")
    raise InputError(f"{source} holds more than {MAX_VALUES:,} values, which is the limit.")


def _resolve_paths(settings: dict[str, Any], folder: Path) -> None:
    """Rewrite each path in the settings that names a file in the study file's folder.

    The settings have not been validated yet, so any of them may have the wrong type. Those are left as they are.
    """
    parts = [settings, *_dicts_under("experiments", [settings])]
    for part in parts:
        if part.get("datasets") is not None:
            part["datasets"] = [_resolve_file(name, folder) for name in as_list(part["datasets"])]

    scans = _dicts_under("scan", [settings])
    for scan in scans:
        scan["files"] = [_resolve_pattern(pattern, folder) for pattern in as_list(scan.get("files"))]

    if isinstance(settings.get("grader"), str):
        settings["grader"] = {"function": settings["grader"]}
    conditions = _dicts_under("conditions", parts)
    sources = [*conditions, *_dicts_under("sources", conditions)]
    for verifier in [*_dicts_under("grader", [settings]), *_dicts_under("verifier", sources)]:
        if isinstance(verifier.get("function"), str):
            verifier["function"] = _resolve_function(verifier["function"], folder)

    settings_by_model = settings.setdefault("model_settings", {})
    if isinstance(settings_by_model, dict):
        for part in parts:
            for model in as_list(part.get("models")):
                _resolve_function_model(model, settings_by_model, folder)
        for section in [*scans, *_dicts_under("replay", [settings])]:
            _resolve_function_model(section.get("labeller"), settings_by_model, folder)


def _resolve_function_model(model: Any, settings_by_model: dict[str, Any], folder: Path) -> None:
    """If a model is a user's function, put the function's path in its `id`. The model keeps its name."""
    if not isinstance(model, str):
        return
    model_settings = settings_by_model.get(model, {})
    if not isinstance(model_settings, dict):
        return
    model_id = str(model_settings.get("id", model))
    if model_id.startswith("function/"):
        reference = _resolve_function(model_id.removeprefix("function/"), folder)
        settings_by_model[model] = model_settings | {"id": f"function/{reference}"}


def _resolve_file(name: Any, folder: Path) -> Any:
    """Return the path of the file of this name in the folder, or the name itself if there is none."""
    if isinstance(name, str) and name not in DATASET_NAMES and (folder / name).is_file():
        return str(folder / name)
    return name


def _resolve_pattern(pattern: Any, folder: Path) -> Any:
    """Return a path, or a pattern such as logs/*.jsonl, within the folder if it matches anything there."""
    if isinstance(pattern, str) and ((folder / pattern).exists() or glob.glob(pattern, root_dir=folder)):  # noqa: PTH207
        return str(folder / pattern)
    return pattern


def _resolve_function(reference: str, folder: Path) -> str:
    """Resolve the file in a reference such as checks.py:passes."""
    file, colon, name = reference.rpartition(":")
    return f"{_resolve_file(file, folder)}{colon}{name}"


def _dicts_under(key: str, parents: list[dict[str, Any]]) -> list[dict[str, Any]]:
    """Return every dict that one of the parents has under this key, alone or in a list."""
    children = []
    for parent in parents:
        children += [child for child in as_list(parent.get(key)) if isinstance(child, dict)]
    return children
