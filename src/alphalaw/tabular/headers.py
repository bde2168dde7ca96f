"""Finding a header."""

from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from typing import Any

from alphalaw.errors import InputError
from alphalaw.tabular.cells import as_text
from alphalaw.tabular.columns import join_names, plain_name
from alphalaw.tabular.rows import FileRow, build_row

MAX_COLUMNS = 1000
MAX_TITLE_LINES = 50
RequiredColumns = Mapping[str, Collection[str]]
"""What a header should name: for each field, the plain names of the columns that can hold it."""


class MissingColumns(InputError):
    def __init__(self, message: str, names: list[str]) -> None:
        super().__init__(message)
        self.names = names
        """The columns that the file has."""


def check_header(place: str, header: Iterable[Any], wanted: RequiredColumns) -> None:
    names = list(filter(None, map(as_text, header)))
    missing = [field for field, columns in wanted.items() if not _n_named(names, {field: columns})]
    if names and missing:
        flags = " ".join(f"--column {field}=NAME" for field in missing)
        needs = f"needs the columns {' and '.join(wanted)}"
        raise MissingColumns(f"{place}: {needs}, but has {join_names(names)}; say which to read with {flags}", names)


def _n_named(names: Iterable[Any], wanted: RequiredColumns) -> int:
    """How many of the wanted fields have a column among these names."""
    plain = {plain_name(as_text(name)[:200]) for name in names}
    return sum(not plain.isdisjoint(columns) for columns in wanted.values())


def _fitness_as_header(cells: Sequence[Any], wanted: RequiredColumns) -> tuple[int, int]:
    """Among lines that name nothing wanted, the widest is best."""
    width = sum(bool(as_text(cell)) for cell in cells)
    n_named = _n_named(cells, wanted) if width > 1 else 0
    return n_named, 0 if n_named else width


def _under_header(
    name: str, header: Sequence[Any], records: Iterable[tuple[int, Sequence[Any]]], delimiter: str = ""
) -> Iterator[FileRow]:
    columns = [(index, as_text(cell)) for index, cell in enumerate(header) if as_text(cell)]
    if len(columns) > MAX_COLUMNS:
        raise InputError(f"{name}: has more than {MAX_COLUMNS} columns")
    for number, record in records:
        place = f"{name}, row {number}"
        if delimiter and any(map(as_text, record[len(header) :])):
            raise InputError(f"{place}: has more cells than the header; quote any text that holds {delimiter!r}")
        pairs = [(column, record[index] if index < len(record) else None) for index, column in columns]
        # Files that were joined end to end repeat their header.
        if any(column != as_text(cell).lstrip("\ufeff") for column, cell in pairs):
            yield build_row(place, pairs, delimiter)
