"""The study files in a workspace's studies/ folder. `restore` writes them, and `delete` finds them again."""

import re
from contextlib import suppress
from pathlib import Path

from ruamel.yaml import YAML
from ruamel.yaml.error import YAMLError

from alphalaw.digest import digest
from alphalaw.workspace import Workspace

MAX_STEM_CHARACTERS = 50
DIGEST_CHARACTERS = 6


def write_study_file(workspace: Workspace, study: str, text: str) -> Path:
    """Write a restored study's file, and return its path.

    A different file of the same name may hold the user's edits. It stays, and the new one is written beside it.
    """
    stem = _file_stem(study)
    path = workspace.studies / f"{stem}.yaml"
    if path.exists() and path.read_bytes() != text.encode():
        path = path.with_stem(f"{stem}-{digest(text)[:DIGEST_CHARACTERS]}")
    if not path.exists():
        workspace.studies.mkdir(exist_ok=True)
        path.touch(mode=0o600)
        path.write_text(text, encoding="utf-8")
    return path


def find_study_files(workspace: Workspace, study: str) -> list[Path]:
    """Return the files that were written for a study and still name it."""
    candidates = workspace.studies.glob(f"{_file_stem(study)}*.yaml")
    return [file for file in candidates if _read_study_name(file) == study]


def _read_study_name(file: Path) -> object:
    """Return the `name` in a study file, or None if the file cannot be read as one."""
    with suppress(OSError, ValueError, YAMLError, AttributeError):
        return YAML(typ="safe").load(file).get("name")
    return None


def _file_stem(study: str) -> str:
    return re.sub(r"[^\w@-]+", "_", study)[:MAX_STEM_CHARACTERS]
