"""Query results as plain records."""

from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from typing import Any

from duckdb import CatalogException, DuckDBPyConnection

from alphalaw.errors import InputError, describe_unknown
from alphalaw.sql import query
from alphalaw.store.results.table import TableRow


def fetch_rows(
    connection: DuckDBPyConnection, sql: str, parameters: Sequence[Any] | Mapping[str, Any] = ()
) -> list[TableRow]:
    result = connection.execute(sql, parameters)
    names = [column[0] for column in result.description]
    return [dict(zip(names, row, strict=True)) for row in result.fetchall()]


def study_names(connection: DuckDBPyConnection) -> list[str]:
    """The one run last comes first."""
    return [name for (name,) in connection.execute("select study from studies order by recency desc").fetchall()]


def require_study(connection: DuckDBPyConnection, name: str) -> str:
    if name not in (names := study_names(connection)):
        raise InputError(describe_unknown("study", name, names))
    return name


def require_cell(connection: DuckDBPyConnection, cell: Mapping[str, str | None]) -> None:
    """A mistyped model, dataset or condition is named, instead of matching nothing."""
    cells = fetch_rows(connection, query("known_cells"))
    for column, value in cell.items():
        if value is not None and column != "study" and value not in (known := sorted({row[column] for row in cells})):
            raise InputError(describe_unknown(column, value, known))


def quote_identifier(name: str) -> str:
    return '"' + name.replace('"', '""') + '"'


def table_names(connection: DuckDBPyConnection) -> list[str]:
    """Ours and the user's own, views included."""
    return [name for (name,) in connection.execute("show tables").fetchall()]


def narrow_to_study(connection: DuckDBPyConnection, study: str) -> None:
    """Hide each table that has a `study` column behind a temporary view of one study's rows."""
    connection.execute("set variable only_study = ?", [study])
    for database, table in connection.execute(query("study_tables")).fetchall():
        where = "study = getvariable('only_study')"
        if table == "calls":
            # Studies share calls, and `calls.study` names only the one that paid.
            where += f" or call_id in ({query('used_calls')})"
        source = f"{quote_identifier(database)}.main.{quote_identifier(table)}"
        connection.execute(f"create temp view {quote_identifier(table)} as from {source} where {where}")


def checksums(connection: DuckDBPyConnection, tables: Iterable[str]) -> dict[str, str]:
    """Of those of the tables that exist. One changes whenever any of its rows does."""
    sums = {}
    for name in tables:
        with suppress(CatalogException):
            sums[name] = str(connection.execute(f'select count(*), sum(hash(whole)) from "{name}" as whole').fetchall())
    return sums
