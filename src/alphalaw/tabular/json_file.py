"""Reading the rows of a JSON or JSON Lines file, for `read.read_rows`.

One reader takes all the usual shapes, whatever the file's suffix and line breaks: objects one after another, an array
of objects, several such files joined end to end, and an outer object with one list of rows.
"""

import json
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from alphalaw.errors import InputError
from alphalaw.tabular.cells import JSON_DECODER, check_depth, check_storable
from alphalaw.tabular.headers import RequiredColumns, count_named_fields
from alphalaw.tabular.rows import FileRow, build_row

BETWEEN_OBJECTS = re.compile(r"[\s,\[\]\ufeff]*")
"""Space, commas, the brackets of an array, and the byte order mark of a file that was joined on. It may be empty."""
UNSTORABLE_ESCAPE = re.compile(r"\\u(?:0000|[dD][89a-fA-F])")
"""The escape of NUL or of a surrogate. Only an object whose text has one needs the slower `check_storable`."""


def read_json(path: Path, text: str, required: RequiredColumns, first_line: int = 1) -> Iterator[FileRow]:
    """Yield a row for each object in the text, which begins at `first_line` of the file.

    Raises:
        InputError: If the text is not valid JSON, or holds something other than objects.
    """
    end = 0
    line = first_line
    n_objects = 0
    n_open_arrays = 0
    # The pattern always matches, even if there is no gap. The loop ends at the `break`.
    while gap := BETWEEN_OBJECTS.match(text, end):
        line += gap[0].count("\n")
        n_open_arrays += gap[0].count("[") - gap[0].count("]")
        start = gap.end()
        if start == len(text):
            break

        place = f"{path}, row {n_objects + 1}" if n_open_arrays else f"{path}, line {line}"
        try:
            value, end = JSON_DECODER.raw_decode(text, start)
        except json.JSONDecodeError as error:
            # A line that was cut short runs on into the next, where the parser first notices.
            is_one_object_per_line = not n_open_arrays and text[start:].partition("\n")[2].startswith("{")
            broken_line = line if is_one_object_per_line else first_line + error.lineno - 1
            raise InputError(f"{path}, line {broken_line}: this is not valid JSON ({error.msg}).") from None
        except ValueError as error:
            raise InputError(f"{place}: {error}.") from None
        except RecursionError:
            raise InputError(f"{place}: a value is nested too deeply.") from None

        is_in_at_most_one_array = 0 <= n_open_arrays <= 1
        if not isinstance(value, dict) or not is_in_at_most_one_array:
            raise InputError(f"{place}: each row must be a JSON object with named fields.")
        check_depth(place, value.values())
        if UNSTORABLE_ESCAPE.search(text, start, end):
            check_storable(place, value)

        inner_rows = _find_inner_rows(value, required) if n_objects == 0 else None
        if inner_rows:
            for number, inner_row in enumerate(inner_rows, 1):
                yield build_row(f"{path}, row {number}", inner_row.items())
        else:
            yield build_row(place, value.items())
        line += text.count("\n", start, end)
        n_objects += 1

    if n_open_arrays:
        raise InputError(f"{path}, line {line}: this is not valid JSON, because the file ends inside an array.")


def _find_inner_rows(outer: dict[str, Any], required: RequiredColumns) -> list[dict[str, Any]] | None:
    """Return the rows that a JSON object wraps, as in {"data": [{"question": ...}]}, or None if it is itself a row.

    It must hold exactly one list of objects, and the first of those must name more required fields than `outer` does.
    """
    tables = [cell for cell in outer.values() if _is_list_of_objects(cell)]
    if len(tables) != 1:
        return None
    rows: list[dict[str, Any]] = tables[0]
    return rows if count_named_fields(rows[0], required) > count_named_fields(outer, required) else None


def _is_list_of_objects(cell: Any) -> bool:
    return isinstance(cell, list) and len(cell) > 0 and all(isinstance(item, dict) for item in cell)
