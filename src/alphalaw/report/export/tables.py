"""Export tables as CSV, Parquet, LaTeX or Markdown.

There are two kinds. A raw table is a table of results.duckdb, or a query's result, as it is. A headline table is one of
the report's, formatted for a paper and with its caption.
"""

import logging
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from duckdb import ColumnExpression, ConstantExpression, DuckDBPyConnection, DuckDBPyRelation

from alphalaw.analysis.tables import ANALYSES
from alphalaw.errors import InputError, describe_unknown
from alphalaw.report.blocks.table import HEADLINE, ShownTable
from alphalaw.report.export.destination import Destination
from alphalaw.report.export.notes import describe_setting, write_warning
from alphalaw.report.export.scope import MODEL_COLUMNS, Scope, choose_study
from alphalaw.report.outline import Outline
from alphalaw.report.table_formats.latex import as_latex, as_latex_parts
from alphalaw.report.table_formats.text import as_csv, as_markdown, escape_markdown
from alphalaw.store.results.query import narrow_to_study, quote_identifier, table_names

logger = logging.getLogger("alphalaw")


@dataclass(frozen=True)
class _HeadlineTable:
    """One of the report's tables, with what it was measured on and the warning that its study needs."""

    table: ShownTable
    setting: str
    warning: str


_Table = DuckDBPyRelation | _HeadlineTable


def export_query(connection: DuckDBPyConnection, study: str | None, destination: Destination, query: str) -> list[Path]:
    """Write the result of a query, which sees only the rows of `study` if one is named. Return the files."""
    if study is not None:
        narrow_to_study(connection, study)
    relation = connection.sql(query)
    if relation is None:
        raise InputError("the query gives no table")
    return _write_tables({"query": relation}, destination)


def export_tables(
    connection: DuckDBPyConnection, study: str | None, scope: Scope, destination: Destination, names: Sequence[str]
) -> list[Path]:
    """Write the named tables, or by default all that suit the destination. Return the files."""
    raw_names = table_names(connection)
    names = names or _default_names(raw_names, destination)
    needs_report = any(name.startswith(HEADLINE) and name not in raw_names for name in names)
    outline = Outline(choose_study(connection, study)) if needs_report else None

    tables: dict[str, _Table] = {}
    for name in names:
        if name in raw_names:
            tables[name] = _select_raw_table(connection, study, scope, name)
        elif outline and name.startswith(HEADLINE):
            tables |= _select_headline_tables(outline, scope, name)
        else:
            raise InputError(describe_unknown("table", name, [HEADLINE, "paper", *raw_names]))
    if needs_report and destination.format == "parquet":
        raise InputError("write the headline tables as latex, markdown or csv")
    return _write_tables(tables, destination)


def _default_names(raw_names: Sequence[str], destination: Destination) -> list[str]:
    """Return the tables to export when the user names none.

    A single file gets the headline tables. A folder gets the analyses' raw tables and, in LaTeX or Markdown, the
    headline tables too.
    """
    if destination.is_file:
        return [HEADLINE]
    analysis_names = [analysis.table.name for analysis in ANALYSES if analysis.table.name in raw_names]
    return [HEADLINE, *analysis_names] if destination.is_document else analysis_names


def _select_raw_table(connection: DuckDBPyConnection, study: str | None, scope: Scope, name: str) -> DuckDBPyRelation:
    """Return a table narrowed to the study and the scope. A filter on a column that the table lacks is skipped."""
    relation = connection.table(quote_identifier(name))
    allowed_values = {"study": [study] if study else [], "dataset": scope.datasets}
    allowed_values |= dict.fromkeys(MODEL_COLUMNS, scope.models)
    for column, values in allowed_values.items():
        if values and column in relation.columns:
            relation = relation.filter(ColumnExpression(column).isin(*map(ConstantExpression, values)))
    return relation


def _select_headline_tables(outline: Outline, scope: Scope, name: str) -> dict[str, _HeadlineTable]:
    """Return the headline table with this name, or all of them for the name `headline`."""
    tables: dict[str, ShownTable] = {}
    for section in outline.all_sections:
        tables |= {table.name: scope.narrow(table) for table in section.tables if table.is_headline}

    if name in tables:
        tables = {name: tables[name]}
    elif name != HEADLINE:
        choices = ", ".join([HEADLINE, *tables])
        raise InputError(f"study '{outline.data.study}' has no table '{name}'; choose from {choices}")
    elif not tables:
        # The study has no headline table. An empty stand-in makes `_write_tables` warn that nothing is written.
        tables = {HEADLINE: ShownTable(HEADLINE, caption="", rows=[], columns=[])}
    warning = write_warning(outline.data, scope)
    return {
        table_name: _HeadlineTable(table, describe_setting(outline.data, table.rows), warning)
        for table_name, table in tables.items()
    }


def _write_tables(tables: Mapping[str, _Table], destination: Destination) -> list[Path]:
    empty_names = [name for name, table in tables.items() if _is_empty(table)]
    if empty_names:
        logger.warning("nothing is written for %s: no rows", ", ".join(empty_names))
    tables = {name: table for name, table in tables.items() if name not in empty_names}
    if destination.is_file and len(tables) > 1 and not destination.is_document:
        raise InputError(f"{destination.path.name} can hold one table; name it, or give a folder as the output")

    parquet_files = []
    texts_by_file: dict[Path, list[str]] = {}
    for name, table in tables.items():
        if destination.format == "parquet" and isinstance(table, DuckDBPyRelation):
            parquet_files.append(destination.prepare_file(name))
            table.to_parquet(str(parquet_files[-1]))
            continue
        for part_number, text in enumerate(_format_table(table, destination.format), start=1):
            file = destination.prepare_file(name, part_number)
            texts_by_file.setdefault(file, []).append(text)

    for file, texts in texts_by_file.items():
        file.write_text("\n".join(texts), encoding="utf-8")
    return [*parquet_files, *texts_by_file]


def _is_empty(table: _Table) -> bool:
    if isinstance(table, _HeadlineTable):
        return table.table.is_empty
    return not table.limit(1).fetchall()


def _format_table(table: _Table, format: str) -> list[str]:
    """Return the text of each of a table's files. A headline table in LaTeX has several if one float cannot hold it."""
    if isinstance(table, _HeadlineTable):
        return format_shown_table(table.table, f"{table.table.caption} {table.setting}", table.warning, format)
    if format == "csv":
        return [as_csv(table.columns, table.fetchall())]
    if format == "markdown":
        return [as_markdown(table.columns, table.fetchall())]
    return [as_latex(table.columns, table.fetchall())]


def format_shown_table(table: ShownTable, note: str, warning: str, format: str) -> list[str]:
    """Return the text of each of a table's files, with a note and a warning under it. CSV has only the warning."""
    if format == "csv":
        names, rows = table.numbers()
        if warning:
            names = [*names, "warning"]
            rows = [[*row, warning] for row in rows]
        return [as_csv(names, rows)]

    note = f"{note} {warning}".strip()
    if format == "markdown":
        header, *body = table.flat_text()
        return [f"{as_markdown(header, body)}\n{escape_markdown(note)}\n"]
    return as_latex_parts(table.titles, table.body_text(), note, table.group_headings)
