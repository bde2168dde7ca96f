"""The values in cells."""

import ast
import json
import re
import warnings
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from alphalaw.errors import InputError

QUOTED = r"""'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*\""""
MAX_DEPTH = 100
"""How deeply lists and objects may be nested. Reading a cell is recursive."""


class Number(str):
    """A number from a file, kept as it was written."""

    __slots__ = ()


def is_too_deep(values: Iterable[Any]) -> bool:
    """Return whether any of these values nests lists or objects more than `MAX_DEPTH` deep."""
    for _ in range(MAX_DEPTH):
        inner: list[Any] = []
        for value in values:
            if isinstance(value, dict | list | tuple):
                inner += value.values() if isinstance(value, dict) else value
        if not inner:
            return False
        values = inner
    return True


def check_depth(place: str, values: Iterable[Any]) -> None:
    if is_too_deep(values):
        raise InputError(f"{place}: nested too deeply; the limit is {MAX_DEPTH} levels")


def without_conflicts(pairs: Sequence[tuple[str, Any]]) -> dict[str, Any]:
    named = dict(pairs)
    if len(named) < len(pairs):
        for name, value in pairs:
            if named[name] != value:
                raise ValueError(f"'{name}' is given twice, with different values")
    return named


def as_text(value: Any) -> str:
    """A cell as stripped text; empty where it is missing."""
    if isinstance(value, str):
        return value.strip()
    if isinstance(value, list):
        return "[" + ", ".join(map(as_text, value)) + "]"
    return "" if value is None else str(value).strip()


JSON_DECODER = json.JSONDecoder(
    object_pairs_hook=without_conflicts,
    parse_float=Number,
    parse_int=Number,
    parse_constant=lambda name: None if name == "NaN" else Number(name),
    strict=False,
)


def unpack_cell(cell: Any) -> Any:
    """The list or object in a cell that holds one as text, as JSON, Python or numpy writes it. Else the cell."""
    if not isinstance(cell, str) or not (text := cell.strip()).startswith(("[", "{")):
        return cell
    try:
        decoded = JSON_DECODER.decode(text)
        return cell if is_too_deep([decoded]) else decoded
    except (ValueError, RecursionError):
        pass
    if re.fullmatch(r"\[[-+\w\s.,]*\]", text) and re.search(r"\d", text) and not re.search(r"[a-zA-Z]{4}", text):
        return [None if item == "nan" else Number(item) for item in re.findall(r"[^\s,\[\]]+", text)]
    if re.fullmatch(rf"\[\s*(?:(?:{QUOTED})[\s,]*+)*+\]", text):
        # numpy leaves out the commas, and Python would join the texts into one.
        text = f"[{', '.join(re.findall(QUOTED, text))}]"
    try:
        with warnings.catch_warnings(action="ignore"):
            return plain_value(ast.literal_eval(text))
    except (ValueError, SyntaxError, TypeError, RecursionError, MemoryError):
        return cell


def plain_value(value: Any) -> Any:
    """Python's, numpy's or pandas' value as lists, dicts and scalars, with None for what is missing."""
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
