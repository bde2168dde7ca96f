"""A dataset that is given in Python, as a data frame or a list of dicts."""

import json
from dataclasses import dataclass, field
from typing import Any

from alphalaw.digest import digest


@dataclass(frozen=True)
class InMemoryDataset:
    name: str
    rows: list[dict[str, Any]] = field(repr=False, compare=False)


def listed_datasets(given: Any) -> Any:
    """One dataset or several; a mapping gives names to those in memory."""
    if isinstance(given, dict):
        return [InMemoryDataset(str(name), _records(rows)) for name, rows in given.items()]
    several = given if isinstance(given, list | tuple) and not _is_table(given) else [given]
    return [_unnamed(_records(each)) if _is_table(each) else _path_as_text(each) for each in several]


def _is_table(value: Any) -> bool:
    is_list = isinstance(value, list | tuple) and bool(value) and all(isinstance(row, dict) for row in value)
    return is_list or hasattr(value, "to_dict")


def _records(table: Any) -> list[dict[str, Any]]:
    if not _is_table(table):
        raise ValueError("a dataset in memory must be a data frame or a list of dicts, with at least one row")
    return list(table.to_dict("records") if hasattr(table, "to_dict") else table)


def _unnamed(rows: list[dict[str, Any]]) -> InMemoryDataset:
    """Named after its content, so that other rows are never taken for the same dataset."""
    text = json.dumps(rows, default=lambda value: value.tolist() if hasattr(value, "tolist") else str(value))
    return InMemoryDataset(f"rows-{digest(text)[:6]}", rows)


def _path_as_text(value: Any) -> Any:
    return str(value) if hasattr(value, "__fspath__") else value
