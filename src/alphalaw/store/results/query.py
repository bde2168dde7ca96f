"""Querying the results: rows as typed records, and the few look-ups that several commands share.

To read a file of sql/, declare a frozen dataclass whose fields are named after its columns, and call `select_records`.
In this module a *record* is an instance of such a dataclass, and not the JSON that the ledger keeps.
"""

from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import fields
from typing import TYPE_CHECKING, Any, TypeVar

from duckdb import CatalogException, DuckDBPyConnection

from alphalaw.errors import InputError, describe_unknown
from alphalaw.sql import query
from alphalaw.store.results.table import TableRow

if TYPE_CHECKING:
    from _typeshed import DataclassInstance

RecordType = TypeVar("RecordType", bound="DataclassInstance")
Parameters = Sequence[Any] | Mapping[str, Any]
"""A list of values for the `?` marks in a query, or a mapping for its `$name` marks."""


def select_records(
    connection: DuckDBPyConnection, record_type: type[RecordType], query_name: str, /, **parameters: object
) -> list[RecordType]:
    """Run a file of sql/, with a value for each `$name` in it, and return its rows as `fetch_records` does."""
    return fetch_records(connection, record_type, query(query_name), parameters)


def fetch_records(
    connection: DuckDBPyConnection, record_type: type[RecordType], sql: str, parameters: Parameters = ()
) -> list[RecordType]:
    """Run a query, and return a dataclass for each row.

    Each field takes the column of the same name. Columns that match no field are ignored.

    Raises:
        TypeError: If a field has neither a column nor a default.
    """
    result = connection.execute(sql, parameters)
    field_names = {field.name for field in fields(record_type)}
    positions = {column[0]: index for index, column in enumerate(result.description) if column[0] in field_names}
    records = []
    for row in result.fetchall():
        values = {name: row[index] for name, index in positions.items()}
        records.append(record_type(**values))
    return records


def fetch_rows(connection: DuckDBPyConnection, sql: str, parameters: Parameters = ()) -> list[TableRow]:
    """Run a query whose columns the caller does not know in advance, and return a dictionary for each row."""
    result = connection.execute(sql, parameters)
    names = [column[0] for column in result.description]
    return [dict(zip(names, row, strict=True)) for row in result.fetchall()]


def study_names(connection: DuckDBPyConnection) -> list[str]:
    """Return the names of the studies, starting with the one that was run most recently."""
    return [name for (name,) in connection.execute("select study from studies order by recency desc").fetchall()]


def require_study(connection: DuckDBPyConnection, name: str) -> str:
    """Return a study's name unchanged, or raise an `InputError` with the nearest name if there is no such study."""
    names = study_names(connection)
    if name not in names:
        raise InputError(describe_unknown("study", name, names))
    return name


def require_cell(connection: DuckDBPyConnection, filters: Mapping[str, str | None]) -> None:
    """Raise an `InputError` for a mistyped model, dataset, elicitation or condition, which would match nothing.

    Args:
        connection: The results.
        filters: The value to look for in each of those columns. A value of None, and the key "study", are ignored.
    """
    cells = fetch_rows(connection, query("known_cells"))
    for column, value in filters.items():
        if value is None or column == "study":
            continue
        known_values = sorted({cell[column] for cell in cells})
        if value not in known_values:
            raise InputError(describe_unknown(column, value, known_values))


def quote_identifier(name: str) -> str:
    """Return the name of a table or column, quoted so that it is safe in SQL."""
    return '"' + name.replace('"', '""') + '"'


def table_names(connection: DuckDBPyConnection) -> list[str]:
    """Return the names of all tables and views, including those that the user has added."""
    return [name for (name,) in connection.execute("show tables").fetchall()]


def narrow_to_study(connection: DuckDBPyConnection, study: str) -> None:
    """Make this connection see only one study's rows.

    Each table that has a `study` column is hidden behind a temporary view of the same name.
    """
    connection.execute("set variable only_study = ?", [study])
    for database, table in connection.execute(query("study_tables")).fetchall():
        condition = "study = getvariable('only_study')"
        if table == "calls":
            # Studies share calls, and `calls.study` names only the one that paid.
            condition += f" or call_id in ({query('used_calls')})"
        source = f"{quote_identifier(database)}.main.{quote_identifier(table)}"
        connection.execute(f"create temp view {quote_identifier(table)} as from {source} where {condition}")


def checksums(connection: DuckDBPyConnection, tables: Iterable[str]) -> dict[str, str]:
    """Return a checksum for each of these tables that exists. It changes whenever any row of the table does."""
    checksum_by_table = {}
    for table in tables:
        with suppress(CatalogException):
            statement = f"select count(*), sum(hash(whole_row)) from {quote_identifier(table)} as whole_row"
            checksum_by_table[table] = str(connection.execute(statement).fetchall())
    return checksum_by_table
