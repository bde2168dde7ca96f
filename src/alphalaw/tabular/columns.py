"""The names of a table's columns, and the columns that a user chooses with `--column FIELD=NAME`.

Columns are matched by their *plain name*, which ignores case, spaces and hyphens: `Correct Answer` is `correct_answer`.
A *field* is something that alphalaw needs from a row, such as the question, whichever column holds it.
"""

import re
from collections.abc import Collection, Iterable, Mapping
from typing import Any

from alphalaw.errors import InputError, describe_unknown

BYTE_ORDER_MARK = "\ufeff"
MAX_NAMES_TO_SUGGEST = 50
MAX_CHARACTERS_OF_NAMES = 300


def plain_name(name: str) -> str:
    """Return a column's name in lower case, with underscores for spaces and hyphens."""
    return re.sub(r"[\s_-]+", "_", name.replace(BYTE_ORDER_MARK, "").strip().lower())


def plain_keys(cell: dict[str, Any]) -> dict[str, Any]:
    """Return a copy of a dict in which every key is a plain name."""
    return {plain_name(name): value for name, value in cell.items()}


def parse_column_choices(columns: Mapping[str, str] | None, fields: Mapping[str, Collection[str]]) -> dict[str, str]:
    """Return the plain name of the column that the user chose for each field.

    Args:
        columns: The user's `--column FIELD=NAME` pairs. An empty name means that the field is not to be read.
        fields: Every field, with the columns that usually hold it. The user may call a field by any of those.

    Raises:
        InputError: If the user names a field that does not exist.
    """
    column_by_field = {}
    for user_field, column in (columns or {}).items():
        matches = [field for field, usual in fields.items() if plain_name(user_field) in (field, *usual)]
        if not matches:
            raise InputError(f"--column {user_field}={column}: {describe_unknown('field', user_field, fields)}")
        column_by_field[matches[0]] = plain_name(str(column or ""))
    return column_by_field


def split_columns(name: str, names: Collection[str] = ()) -> list[str]:
    """Split a choice of several columns at its commas, unless it is itself one of the file's `names`.

    For example, "a,_b" gives ["a", "b"].
    """
    if name in names:
        return [name]
    # A space beside a comma has become an underscore in the plain name.
    return [part.strip("_") for part in name.split(",") if part]


def check_columns_exist(where: str, chosen: Iterable[str], names: Mapping[str, str]) -> None:
    """Raise InputError if the file lacks a column that the user chose.

    Args:
        where: The file or row, for the message.
        chosen: Plain names. Of a path such as `meta.answer`, only the outer column is looked for.
        names: The file's own name for each column, by its plain name.
    """
    for column in chosen:
        if column and column not in names and _outer_column(column) not in names:
            suggestions = list(names.values())[:MAX_NAMES_TO_SUGGEST]
            raise InputError(f"{where}: {describe_unknown('column', column, suggestions)}")


def unused_columns(names: Mapping[str, str], used: Collection[str]) -> list[str]:
    """Return the file's own names for the columns that are not read.

    Args:
        names: The file's own name for each column, by its plain name.
        used: The plain names of the columns that are read, or paths into them.
    """
    used_columns = {*used, *map(_outer_column, used)}
    return [name for plain, name in names.items() if plain not in used_columns]


def join_names(names: Iterable[str]) -> str:
    """Return names with commas between them, cut short if they are too long for a message."""
    text = ", ".join(names)
    if len(text) <= MAX_CHARACTERS_OF_NAMES:
        return text
    return f"{text[:MAX_CHARACTERS_OF_NAMES]}..."


def _outer_column(path: str) -> str:
    return path.split(".")[0]
