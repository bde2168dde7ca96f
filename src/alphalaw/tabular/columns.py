"""The names of columns."""

import re
from collections.abc import Collection, Iterable, Mapping
from typing import Any

from alphalaw.errors import InputError, describe_unknown


def plain_name(name: str) -> str:
    """A column's name in lower case, with underscores for spaces and hyphens."""
    return re.sub(r"[\s_-]+", "_", name.replace("\ufeff", "").strip().lower())


def plain_keys(cell: dict[str, Any]) -> dict[str, Any]:
    return {plain_name(name): value for name, value in cell.items()}


def parse_column_choices(columns: Mapping[str, str] | None, fields: Mapping[str, Collection[str]]) -> dict[str, str]:
    """A user's `--column FIELD=NAME`, with plain names. A field may be called by any of its usual columns."""
    chosen = {}
    for given, name in (columns or {}).items():
        meant = [field for field, usual in fields.items() if plain_name(given) in (field, *usual)]
        if not meant:
            raise InputError(f"--column {given}={name}: {describe_unknown('field', given, fields)}")
        chosen[meant[0]] = plain_name(str(name or ""))
    return chosen


def split_columns(name: str, names: Collection[str] = ()) -> list[str]:
    """Several columns are given with commas between them."""
    return [name] if name in names else [part.strip("_") for part in name.split(",") if part]


def check_columns_exist(where: str, chosen: Iterable[str], names: Mapping[str, str]) -> None:
    """Refuse a column that the user named and the file lacks."""
    for column in chosen:
        if column and column not in names and column.split(".")[0] not in names:
            raise InputError(f"{where}: {describe_unknown('column', column, list(names.values())[:50])}")


def unused_columns(names: Mapping[str, str], used: Collection[str]) -> list[str]:
    outer = {*used, *(column.split(".")[0] for column in used)}
    return [name for plain, name in names.items() if plain not in outer]


def join_names(names: Iterable[str]) -> str:
    text = ", ".join(names)
    return text if len(text) <= 300 else f"{text[:300]}..."
