"""Tracking which studies the files in a workspace's export/ folder were made from.

`alphalaw export` records this in an index in that folder, so that `alphalaw delete` can remove a study's exports.
"""

import json
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

import duckdb

from alphalaw.store.results.edition_folder import DUCKDB_CONFIG
from alphalaw.workspace import Workspace

INDEX_NAME = ".studies.json"


def note_exports(workspace: Workspace, files: Iterable[Path], studies: list[str]) -> None:
    """Note the studies that these files were made from. A file outside export/ is the user's to look after."""
    folder = workspace.exports
    paths = [file.resolve() for file in files]
    names = [str(path.relative_to(folder)) for path in paths if path.is_relative_to(folder)]
    if names:
        index = _read_index(workspace) | dict.fromkeys(names, studies)
        (folder / INDEX_NAME).write_text(json.dumps(index), encoding="utf-8")


def exports_of(workspace: Workspace, study: str) -> list[Path]:
    """Return the exported files that may hold a study's rows."""
    index = _read_index(workspace)
    files = []
    for name, file in _exported_files(workspace).items():
        studies = index[name] if name in index else _studies_named_in(file)
        if study in studies:
            files.append(file)
    return files


def exports_of_unknown_origin(workspace: Workspace) -> list[Path]:
    """Return the files in export/ that are not in the index, and that name no study in a `study` column."""
    index = _read_index(workspace)
    unlisted = [file for name, file in _exported_files(workspace).items() if name not in index]
    return [file for file in unlisted if not _studies_named_in(file)]


def _exported_files(workspace: Workspace) -> dict[str, Path]:
    """Return every file in export/ but the index, by its path relative to that folder."""
    files = {}
    for path in sorted(workspace.exports.rglob("*")):
        if path.is_file() and path.name != INDEX_NAME:
            files[str(path.relative_to(workspace.exports))] = path
    return files


def _read_index(workspace: Workspace) -> dict[str, list[str]]:
    with suppress(OSError, ValueError):
        return dict(json.loads((workspace.exports / INDEX_NAME).read_text(encoding="utf-8")))
    return {}


def _studies_named_in(file: Path) -> list[str]:
    """Return the values in the column `study` of a CSV or Parquet file, if it has one."""
    if file.suffix not in (".csv", ".parquet"):
        return []
    with suppress(duckdb.Error), duckdb.connect(config=DUCKDB_CONFIG) as connection:
        if file.suffix == ".csv":
            table = connection.read_csv(str(file), header=True, all_varchar=True)
        else:
            table = connection.read_parquet(str(file))
        return [study for (study,) in table.select("study").distinct().fetchall()]
    return []
