"""How a table of the results is defined, created and filled.

`record_tables.py` and the analyses each define their tables with `define_table`. The comments in those definitions are
published in results.duckdb and in docs/tables.md, so they are written for users.
"""

import math
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, NamedTuple

from alphalaw.redaction import Redactor, current_redactor, map_texts

if TYPE_CHECKING:
    from duckdb import DuckDBPyConnection

TableRow = dict[str, Any]
"""A row on its way into or out of DuckDB, by column."""
ColumnSpec = tuple[str, str]
"""A column as a table's definition writes it: its DuckDB type, and its comment."""
TEXT_TYPES = ("varchar", "json")

SHARED_COLUMNS: dict[str, ColumnSpec] = {
    "study": ("varchar", "The study's name."),
    "model": ("varchar", "The model, as the study names it."),
    "dataset": ("varchar", "The dataset's name."),
    "elicitation": ("varchar", "stated, logprobs, answer or imported."),
    "condition": ("varchar", "How the protocol was varied."),
    "problem_id": ("varchar", "The problem's id in its dataset."),
    "step": ("integer", "The revision's place in its conversation, from 1."),
    "estimator": ("varchar", "censored (the headline), within, pooled (the paper's), or a mean of per-problem slopes."),
    "alpha": ("double", "The exponent of the law; 1 is Bayes. NULL, with a note, where it cannot be given."),
    "ci_low": ("double", "The lower end of the 95% interval."),
    "ci_high": ("double", "The upper end of the 95% interval."),
    "r2": ("double", "The share of variance explained; NULL for censored."),
    "n": ("integer", "The number of problems that the row rests on."),
    "bayes_reference": ("double", "What an exact Bayesian would score, writing with this cell's grid and floor."),
    "sd": ("double", "The standard deviation of per-problem slopes; NULL for the other estimators."),
    "alpha_prior": ("double", "The two-coefficient form's on the log-prior. It absorbs commitment; see profile."),
    "alpha_evidence": ("double", "Its coefficient on the log-evidence."),
    "tau": ("double", "alpha_evidence / alpha_prior; 1 under the law."),
    "condition_number": ("double", "Of the centred design of log-prior and log-evidence."),
    "delta_r2": ("double", "What a second coefficient adds to r2."),
    "difference": ("double", "The censored contrast that the table's comment describes."),
    "difference_low": ("double", "The lower end of its 95% interval, with problems taken jointly."),
    "difference_high": ("double", "The upper end of its 95% interval."),
    "is_clear": ("boolean", "Whether the contrast's 95% interval lies beyond ±0.03."),
    "is_leaking": ("boolean", "Whether the verifier has given the answer away to this figure."),
    "prompt_tokens": ("bigint", "Tokens sent."),
    "completion_tokens": ("bigint", "Tokens received, thinking included."),
    "estimate": ("double", "The quantity's value. NULL where there is none, or only one bound."),
    "n_wordings": ("integer", "Wordings used. With five or more, intervals are clustered by them."),
    "reason": ("varchar", "A short code for the note, for programs."),
    "note": ("varchar", "Why a number is missing, or a warning about it."),
}
"""The columns that mean the same in every table that has them."""

# Lists of shared columns that many tables have, for `define_table`.
GROUP = "study model dataset elicitation"
"""The key of a group of cells that differ only in their condition."""
CELL = f"{GROUP} condition"
"""The key of a cell."""
SCORE = "estimator alpha ci_low ci_high r2 n bayes_reference"
"""An estimate of α."""
DIFFERENCE = "difference difference_low difference_high is_clear"
"""A contrast between two estimates."""


class Column(NamedTuple):
    """A column of a table."""

    sql_type: str
    """Its DuckDB type, such as "varchar[]"."""
    comment: str
    """What it means, for users."""


@dataclass(frozen=True)
class Table:
    """A table of results.duckdb."""

    name: str
    """Its name in SQL."""
    comment: str
    """What one of its rows stands for, for users."""
    columns: dict[str, Column]
    """Its columns by name, in order."""

    def create(self, connection: "DuckDBPyConnection") -> None:
        """Create the table empty, replacing any table of the same name."""
        columns = ", ".join(f'"{name}" {column.sql_type}' for name, column in self.columns.items())
        connection.execute(f"create or replace table {self.name} ({columns})")

    def add_comments(self, connection: "DuckDBPyConnection") -> None:
        """Store the comments of the table and its columns in the database."""
        statements = [f"comment on table {self.name} is {quote_literal(self.comment)}"]
        for name, column in self.columns.items():
            statements.append(f'comment on column {self.name}."{name}" is {quote_literal(column.comment)}')
        connection.execute(";".join(statements))

    def insert(self, connection: "DuckDBPyConnection", rows: Iterable[Mapping[str, Any]]) -> None:
        """Insert rows. A missing key, NaN and infinity all become NULL, and secrets are removed from text.

        Raises:
            KeyError: If a row has a key that is not a column.
        """
        import pyarrow as pa

        row_list = list(rows)
        if not row_list:
            return
        used_columns: set[str] = set().union(*row_list)
        unknown_columns = used_columns - set(self.columns)
        if unknown_columns:
            raise KeyError(f"{self.name} has no column {min(unknown_columns)}")

        redactor = current_redactor()
        data = {}
        for name, column in self.columns.items():
            if name not in used_columns:
                data[name] = pa.nulls(len(row_list))
                continue
            values = _column_values(row_list, name)
            # A cell's key stays as it is, because the tables are joined on it.
            if column.sql_type.startswith(TEXT_TYPES) and name not in CELL.split():
                values = _remove_secrets(values, redactor)
            data[name] = values
        connection.from_arrow(pa.table(data)).insert_into(self.name)


def define_table(name: str, comment: str, shared: str, **own_columns: ColumnSpec) -> Table:
    """Return the definition of a table.

    Args:
        name: The table's name.
        comment: What one of its rows stands for.
        shared: The names of the `SHARED_COLUMNS` that it starts with, separated by spaces.
        **own_columns: Its other columns. One with the name of a shared column replaces that column's definition.
    """
    specs = {column: SHARED_COLUMNS[column] for column in shared.split()} | own_columns
    # The long text of a note reads best in the last column.
    if "note" in specs:
        specs["note"] = specs.pop("note")
    return Table(name, comment, {column: Column(*spec) for column, spec in specs.items()})


def quote_literal(text: str) -> str:
    """Return text as a SQL string, for the statements that take no parameters."""
    return "'" + text.replace("'", "''") + "'"


def _column_values(rows: list[Mapping[str, Any]], name: str) -> list[Any]:
    values = (row.get(name) for row in rows)
    return [None if isinstance(value, float) and not math.isfinite(value) else value for value in values]


def _remove_secrets(values: list[Any], redactor: Redactor) -> list[Any]:
    # Few columns hold a secret, and one search of the whole column is far quicker than one search of each value.
    distinct_texts = dict.fromkeys(value if isinstance(value, str) else repr(value) for value in values if value)
    if not redactor.finds_secret("\n".join(distinct_texts)):
        return values
    return [map_texts(value, redactor.redact) for value in values]
