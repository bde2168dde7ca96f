"""The value in one cell of a table: as text, or as the list or object that its text stands for.

The file readers use this module to convert and check their values. `datasets` and `logs` use it to read them.

In this package a *cell* is a cell of a spreadsheet or table, and not of a study. An *object* is a JSON object, which
becomes a dict.
"""

import ast
import json
import re
import warnings
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from alphalaw.errors import InputError

MAX_DEPTH = 100
"""How deeply lists and objects may be nested. There is a limit because reading a cell is recursive."""

QUOTED_TEXT = r"""'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*\""""
"""A text in single or double quotes, in which a backslash escapes the next character."""
LIST_OF_QUOTED_TEXTS = re.compile(rf"\[\s*(?:(?:{QUOTED_TEXT})[\s,]*+)*+\]")
"""With or without commas, as in ['yes' 'no']."""
LIST_OF_BARE_ITEMS = re.compile(r"\[[-+\w\s.,]*\]")
"""With or without commas, as in [0.2 nan 1e-3]."""
BARE_ITEM = re.compile(r"[^\s,\[\]]+")
UNSTORABLE_CHARACTER = re.compile(
    r"""
    [\ud800-\udfff]              # Half of a surrogate pair
    | (?<!\\)(\\\\)*\\u0000      # JSON's escape for NUL, unless its backslash is itself escaped
    """,
    re.VERBOSE,
)


class Number(str):
    """A number from a file, kept as the text that was written, so that 0.50 and 007 keep their digits."""

    __slots__ = ()


def dict_without_conflicts(pairs: Sequence[tuple[str, Any]]) -> dict[str, Any]:
    """Return the pairs as a dict, or raise ValueError if one name has two different values."""
    by_name = dict(pairs)
    if len(by_name) < len(pairs):
        for name, value in pairs:
            if by_name[name] != value:
                raise ValueError(f"'{name}' is given twice, with different values")
    return by_name


JSON_DECODER = json.JSONDecoder(
    object_pairs_hook=dict_without_conflicts,
    parse_float=Number,
    parse_int=Number,
    # The constants are NaN, Infinity and -Infinity.
    parse_constant=lambda name: None if name == "NaN" else Number(name),
    strict=False,
)
"""Reads numbers as `Number` and NaN as None, and allows line breaks inside a text."""


def as_text(value: Any) -> str:
    """Return a cell as text without the space around it. A missing value gives the empty text."""
    if isinstance(value, str):
        return value.strip()
    if isinstance(value, list):
        return "[" + ", ".join(map(as_text, value)) + "]"
    return "" if value is None else str(value).strip()


def unpack_cell(cell: Any) -> Any:
    """Return the list or object that a cell's text stands for, as JSON, Python or numpy writes it.

    Any other cell is returned as it is.
    """
    if not isinstance(cell, str):
        return cell
    text = cell.strip()
    if not text.startswith(("[", "{")):
        return cell

    try:
        decoded = JSON_DECODER.decode(text)
        return cell if is_too_deep([decoded]) else decoded
    except (ValueError, RecursionError):
        pass

    if _is_list_of_numbers(text):
        return [None if item == "nan" else Number(item) for item in BARE_ITEM.findall(text)]
    if LIST_OF_QUOTED_TEXTS.fullmatch(text):
        # numpy leaves out the commas, and Python would then join the texts into one.
        text = "[" + ", ".join(re.findall(QUOTED_TEXT, text)) + "]"
    try:
        with warnings.catch_warnings(action="ignore"):
            return plain_value(ast.literal_eval(text))
    except (ValueError, SyntaxError, TypeError, RecursionError, MemoryError):
        return cell


def _is_list_of_numbers(text: str) -> bool:
    """Return whether a text lists numbers. They may have a few letters, as nan and 1e-3 do, but no words."""
    if not LIST_OF_BARE_ITEMS.fullmatch(text):
        return False
    has_digit = re.search(r"\d", text) is not None
    has_word = re.search(r"[a-zA-Z]{4}", text) is not None
    return has_digit and not has_word


def plain_value(value: Any) -> Any:
    """Convert a value from Python, numpy or pandas to lists, dicts and scalars, with None for what is missing."""
    if isinstance(value, str):
        return str(value)
    if value is None or type(value) in (int, bool):
        return value
    if hasattr(value, "tolist"):
        value = value.tolist()
    if isinstance(value, list | tuple):
        return [plain_value(item) for item in value]
    if isinstance(value, Mapping):
        return {str(key): plain_value(item) for key, item in value.items()}
    return None if str(value) in ("nan", "<NA>", "NaT") else value


def is_too_deep(values: Iterable[Any]) -> bool:
    """Return whether any of these values nests lists or objects more than `MAX_DEPTH` deep."""
    for _ in range(MAX_DEPTH):
        next_level: list[Any] = []
        for value in values:
            if isinstance(value, dict | list | tuple):
                next_level += value.values() if isinstance(value, dict) else value
        if not next_level:
            return False
        values = next_level
    return True


def check_depth(place: str, values: Iterable[Any]) -> None:
    """Raise InputError if any of these values is nested too deeply. `place` names the file and the row."""
    if is_too_deep(values):
        raise InputError(f"{place}: a value is nested too deeply. The limit is {MAX_DEPTH} levels.")


def check_storable(place: str, value: Any) -> None:
    """Raise InputError if a value holds a character that a database refuses. `place` names the file and the row."""
    # Writing JSON gathers every nested text in one string. Values that JSON cannot hold, such as dates, are skipped.
    as_json = json.dumps(value, ensure_ascii=False, default=lambda _: None)
    if UNSTORABLE_CHARACTER.search(as_json):
        raise InputError(
            f"{place}: the text holds a NUL character or half of a surrogate pair, which cannot be stored. Remove it."
        )
