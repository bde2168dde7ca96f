"""One row of a table, whatever file it came from. Every reader in this package returns these."""

from collections.abc import Collection
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

from alphalaw.errors import InputError
from alphalaw.tabular.cells import as_text, dict_without_conflicts, unpack_cell
from alphalaw.tabular.columns import plain_keys, plain_name


@dataclass(slots=True)
class FileRow:
    """A row's cells, which can be looked up by their columns' plain names (see `columns.plain_name`)."""

    place: str
    """The file and the row, for messages, such as "items.csv, row 3"."""
    cells: dict[str, Any]
    """The cells, by the names that the file gives their columns."""
    names: dict[str, str]
    """The file's name for each column, by its plain name, such as {"correct_answer": "Correct Answer"}.

    Rows with the same columns share one dict.
    """
    delimiter: str = ""
    """The character between the cells, if the row is from a CSV file. It is empty for any other kind of file."""

    @property
    def has_decimal_commas(self) -> bool:
        """Whether the file's delimiter leaves the comma free to be a decimal mark."""
        return self.delimiter not in ("", ",")

    def get(self, column: str) -> Any:
        """Return a cell, or None if it is missing.

        Args:
            column: A plain name. Dots lead into a cell that holds a dict or a list, as in `choices.0.text`.
        """
        if column in self.names:
            return self.cells[self.names[column]]
        outer, _, inner_path = column.partition(".")
        if not inner_path or outer not in self.names:
            return None
        value = unpack_cell(self.cells[self.names[outer]])
        for step in inner_path.split("."):
            value = _step_into(value, step)
        return value

    def text(self, column: str) -> str:
        """Return a cell as text, which is empty if the cell is missing."""
        return as_text(self.get(column))

    def error(self, cause: str) -> InputError:
        """Build an error that names this row before its cause."""
        return InputError(f"{self.place}: {cause}")


def build_row(place: str, pairs: Collection[tuple[str, Any]], delimiter: str = "") -> FileRow:
    """Build a row from each column's name and cell.

    Raises:
        InputError: If two columns have the same plain name and different values.
    """
    cells = dict(pairs)
    names = _names_by_plain_name(tuple(cells))
    if len(names) < len(pairs):
        try:
            dict_without_conflicts([(plain_name(name), value) for name, value in pairs])
        except ValueError as error:
            raise InputError(f"{place}: {error}. Rename one of the columns.") from None
    return FileRow(place, cells, names, delimiter)


def _step_into(value: Any, step: str) -> Any:
    """Return the item of a list at this index, or the value of an object under this plain name, or else None."""
    if isinstance(value, list) and step.isdecimal():
        index = int(step)
        return value[index] if index < len(value) else None
    if isinstance(value, dict):
        return plain_keys(value).get(step)
    return None


@lru_cache(maxsize=256)
def _names_by_plain_name(names: tuple[str, ...]) -> dict[str, str]:
    return {plain_name(name): name for name in names}
