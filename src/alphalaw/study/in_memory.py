"""Datasets that are given in Python, as a data frame or a list of dicts.

`Study` passes its `datasets` setting through `list_datasets`. The rows are read as problems later, by `datasets`.
"""

import json
import os
from dataclasses import dataclass, field
from typing import Any

from alphalaw.digest import digest

NAME_HASH_LENGTH = 6


@dataclass(frozen=True)
class InMemoryDataset:
    """A table of problems that has no file."""

    name: str
    """The name that the user gave it, or else one that is made from its content."""
    rows: list[dict[str, Any]] = field(repr=False, compare=False)
    """Its rows, by column name."""


def list_datasets(setting: Any) -> list[Any]:
    """Return a study's `datasets` as a list of names, paths as text, and `InMemoryDataset`s.

    Args:
        setting: One dataset, a list of them, or a dict from names to tables.

    Raises:
        ValueError: If a value in such a dict is not a table.
    """
    if isinstance(setting, dict):
        return [InMemoryDataset(str(name), _to_records(table)) for name, table in setting.items()]
    # A list of dicts is one table, and not several datasets.
    is_several = isinstance(setting, list | tuple) and not _is_table(setting)
    datasets = setting if is_several else [setting]
    return [_convert_dataset(dataset) for dataset in datasets]


def _convert_dataset(dataset: Any) -> Any:
    if _is_table(dataset):
        return _name_by_content(_to_records(dataset))
    return str(dataset) if isinstance(dataset, os.PathLike) else dataset


def _is_table(value: Any) -> bool:
    """Return whether a value is a data frame, or a list of one or more dicts."""
    if isinstance(value, list | tuple):
        return len(value) > 0 and all(isinstance(row, dict) for row in value)
    return hasattr(value, "to_dict")


def _to_records(table: Any) -> list[dict[str, Any]]:
    if not _is_table(table):
        raise ValueError("a dataset in memory must be a data frame or a list of dicts, with at least one row.")
    return list(table.to_dict("records") if hasattr(table, "to_dict") else table)


def _name_by_content(rows: list[dict[str, Any]]) -> InMemoryDataset:
    """Name a table by a hash of its rows, so that two tables with different rows get different names."""
    text = json.dumps(rows, default=lambda value: value.tolist() if hasattr(value, "tolist") else str(value))
    return InMemoryDataset(f"rows-{digest(text)[:NAME_HASH_LENGTH]}", rows)
