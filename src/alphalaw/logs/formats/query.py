"""The rows of a DuckDB query, for logs that need a join or a reshaping of their own."""

from alphalaw.errors import InputError
from alphalaw.logs.formats.log_file import LogFile, build_file_id
from alphalaw.tabular.cells import JSON_DECODER
from alphalaw.tabular.read import rows_in_memory


def read_query(sql: str) -> LogFile:
    """Run a query in an empty database. Raises InputError if it fails or is not a SELECT statement."""
    import duckdb

    try:
        with duckdb.connect(config={"autoinstall_known_extensions": False}) as connection:
            result = connection.sql(sql)
            if result is None:
                raise InputError("--query must be a select whose columns are the fields of a log")
            names = result.columns
            types = [str(kind) for kind in result.types]
            table = result.to_arrow_table()
    except duckdb.Error as error:
        raise InputError(f"--query: {error}") from None
    if len(set(names)) < len(names):
        raise InputError(f"--query: two columns are called '{max(names, key=names.count)}'; rename one with `as`")

    columns = []
    for column, kind in zip(table.columns, types, strict=True):
        values = column.to_pylist()
        if kind == "JSON":
            values = [value and JSON_DECODER.decode(value) for value in values]
        columns.append(values)
    records = (dict(zip(names, row, strict=True)) for row in zip(*columns, strict=True))
    return LogFile(build_file_id("a query", sql), "--query", rows_in_memory("--query", records))
