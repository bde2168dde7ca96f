"""One row of a table, whatever file it came from, and the text or list that a cell holds."""

from collections.abc import Collection
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

from alphalaw.errors import InputError
from alphalaw.tabular.cells import as_text, unpack_cell, without_conflicts
from alphalaw.tabular.columns import plain_keys, plain_name


@dataclass(slots=True)
class FileRow:
    place: str
    """File and row, for messages."""
    cells: dict[str, Any]
    """By their names in the file."""
    names: dict[str, str]
    """The file's name for each column, by its plain name. Rows with the same columns share this."""
    delimiter: str = ""
    """Of a CSV file, in which numbers cannot be told from text."""

    @property
    def has_decimal_commas(self) -> bool:
        """Whether the file's delimiter leaves the comma free to be a decimal mark."""
        return self.delimiter not in ("", ",")

    def get(self, column: str) -> Any:
        """A cell by its column's plain name, in which dots lead into objects and lists. None where it is missing."""
        if column in self.names:
            return self.cells[self.names[column]]
        outer, _, rest = column.partition(".")
        if not rest or outer not in self.names:
            return None
        value = unpack_cell(self.cells[self.names[outer]])
        for part in rest.split("."):
            if isinstance(value, list) and part.isdecimal():
                value = value[int(part)] if int(part) < len(value) else None
            else:
                value = plain_keys(value).get(part) if isinstance(value, dict) else None
        return value

    def text(self, column: str) -> str:
        return as_text(self.get(column))

    def error(self, cause: str) -> InputError:
        return InputError(f"{self.place}: {cause}")


def build_row(place: str, pairs: Collection[tuple[str, Any]], delimiter: str = "") -> FileRow:
    """`pairs` are each column's name and cell."""
    cells = dict(pairs)
    names = _plain_names(tuple(cells))
    if len(names) < len(pairs):
        try:
            without_conflicts([(plain_name(name), value) for name, value in pairs])
        except ValueError as error:
            raise InputError(f"{place}: {error}; rename one of the columns") from None
    return FileRow(place, cells, names, delimiter)


@lru_cache(maxsize=256)
def _plain_names(names: tuple[str, ...]) -> dict[str, str]:
    return {plain_name(name): name for name in names}
