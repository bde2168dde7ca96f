"""Finding the header of a table that may have titles above it, and pairing the header with the lines below it.

The CSV and Excel readers score each of a file's top lines with `score_as_header`, and take the best one.
"""

from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from typing import Any

from alphalaw.errors import InputError
from alphalaw.tabular.cells import as_text
from alphalaw.tabular.columns import BYTE_ORDER_MARK, join_names, plain_name
from alphalaw.tabular.rows import FileRow, build_row

MAX_COLUMNS = 1000
MAX_TITLE_LINES = 50
"""The header is looked for among this many lines at the top of a table."""
MAX_NAME_CHARACTERS = 200
"""Only this much of a cell is compared with the names of columns, since a cell below the header may be very long."""

RequiredColumns = Mapping[str, Collection[str]]
"""What a header should name: for each field, the plain names of the columns that can hold it."""


class MissingColumns(InputError):
    """A table has no column for one of the required fields."""

    def __init__(self, message: str, names: list[str]) -> None:
        super().__init__(message)
        self.names = names
        """The columns that the file has."""


def count_named_fields(names: Iterable[Any], required: RequiredColumns) -> int:
    """Return how many of the required fields have a column among these names."""
    plain_names = {plain_name(as_text(name)[:MAX_NAME_CHARACTERS]) for name in names}
    return sum(not plain_names.isdisjoint(columns) for columns in required.values())


def score_as_header(cells: Sequence[Any], required: RequiredColumns) -> tuple[int, int]:
    """Return a sort key that is higher for a line that is more likely to be the header.

    The line that names most of the required fields wins. If no line names any, the widest one does. So the key is
    (number of fields named, 0), or (0, number of filled cells).
    """
    width = sum(bool(as_text(cell)) for cell in cells)
    # A line with a single cell is a title, even if it says "Question".
    n_named = count_named_fields(cells, required) if width > 1 else 0
    if n_named:
        return n_named, 0
    return 0, width


def check_header(place: str, header: Iterable[Any], required: RequiredColumns) -> None:
    """Raise MissingColumns if a header that is not blank lacks a required field. `place` names the file."""
    names = list(filter(None, map(as_text, header)))
    missing = [field for field, columns in required.items() if not count_named_fields(names, {field: columns})]
    if names and missing:
        flags = " ".join(f"--column {field}=NAME" for field in missing)
        fields = " and ".join(required)
        raise MissingColumns(
            f"{place}: the table needs the columns {fields}, but has {join_names(names)}. "
            f"Say which to read with {flags}.",
            names,
        )


def rows_under_header(
    table: str, header: Sequence[Any], records: Iterable[tuple[int, Sequence[Any]]], delimiter: str = ""
) -> Iterator[FileRow]:
    """Yield a row for each line of cells below a header. Columns without a name are left out.

    Args:
        table: The file or sheet, for messages.
        header: The cells of the header.
        records: Each line's number and cells.
        delimiter: The delimiter, if the table is a CSV file.

    Raises:
        InputError: If there are too many columns, or a line of a CSV file has more cells than the header.
    """
    columns = [(index, as_text(cell)) for index, cell in enumerate(header) if as_text(cell)]
    if len(columns) > MAX_COLUMNS:
        raise InputError(f"{table} has more than {MAX_COLUMNS} columns, which is the limit.")
    for number, record in records:
        place = f"{table}, row {number}"
        if delimiter and any(map(as_text, record[len(header) :])):
            raise InputError(
                f"{place}: this row has more cells than the header. "
                f"Put quotes around any text that holds {delimiter!r}."
            )
        pairs = [(column, record[index] if index < len(record) else None) for index, column in columns]
        # Files that were joined end to end repeat their header.
        repeats_header = all(column == as_text(cell).lstrip(BYTE_ORDER_MARK) for column, cell in pairs)
        if not repeats_header:
            yield build_row(place, pairs, delimiter)
