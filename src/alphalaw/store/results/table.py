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
    "model": ("varchar", "The model's name, as the study gives it."),
    "dataset": ("varchar", "The dataset's name."),
    "elicitation": (
        "varchar",
        "How the model was asked for its belief: stated (written probabilities), logprobs (token probabilities) or "
        "answer (an answer alone). An imported log has the value imported.",
    ),
    "condition": ("varchar", "The name of the way in which the conversation was run, such as baseline or pushback."),
    "problem_id": ("varchar", "The problem's id in its dataset."),
    "step": ("integer", "Which revision of its conversation this is. Step 1 follows the first feedback."),
    "estimator": (
        "varchar",
        "The method of the fit. censored allows for rounded probabilities, and gives the headline figure. within "
        "and pooled are least squares, and pooled is the paper's. Names that begin with per_problem average one "
        "slope per problem.",
    ),
    "alpha": (
        "double",
        "How strongly the model updates. Bayes' rule has 1; above 1 the model ends up too sure, and below 1 not "
        "sure enough. If it cannot be estimated, it is NULL and the note says why.",
    ),
    "ci_low": ("double", "The lower end of the 95% interval."),
    "ci_high": ("double", "The upper end of the 95% interval."),
    "r2": ("double", "The share of the variance that the fit explains. It is NULL for the censored estimator."),
    "n": ("integer", "The number of problems that the row is based on."),
    "bayes_reference": (
        "double",
        "What an exact Bayesian would score if it rounded its probabilities as this model does.",
    ),
    "sd": (
        "double",
        "The standard deviation of the per-problem slopes. It is NULL for estimators that do not fit each problem "
        "alone.",
    ),
    "alpha_prior": (
        "double",
        "The coefficient on the log of the prior, when the prior and the evidence are fitted separately. It also "
        "picks up any extra weight that the model gives to its own answer, which the table profile shows apart.",
    ),
    "alpha_evidence": (
        "double",
        "The coefficient on the log of the evidence, when the prior and the evidence are fitted separately.",
    ),
    "tau": (
        "double",
        "alpha_evidence divided by alpha_prior. It is 1 if the model weighs the evidence and its prior equally.",
    ),
    "condition_number": (
        "double",
        "The condition number of the centred log prior and log evidence. A large value means that the data can "
        "hardly tell their two coefficients apart.",
    ),
    "delta_r2": (
        "double",
        "How much r2 rises when the prior and the evidence get a coefficient each, in place of one α.",
    ),
    "difference": ("double", "The difference that the table's comment describes, by the censored estimator."),
    "difference_low": (
        "double",
        "The lower end of the difference's 95% interval, which allows for the two sides sharing problems.",
    ),
    "difference_high": ("double", "The upper end of the difference's 95% interval."),
    "is_clear": ("boolean", "Whether the difference's whole 95% interval lies above 0.03 or below -0.03."),
    "is_leaking": ("boolean", "Whether this figure is biased because the verifier gave the correct answer away."),
    "prompt_tokens": ("bigint", "The number of tokens sent to the model."),
    "completion_tokens": ("bigint", "The number of tokens received from the model, including its thinking."),
    "estimate": (
        "double",
        "The estimated value. It is NULL if there is no estimate, or if only a lower or an upper bound is known.",
    ),
    "n_wordings": (
        "integer",
        "The number of wordings of the prompts that were used. With five or more, the interval also allows for "
        "differences between wordings.",
    ),
    "reason": ("varchar", "A short code for the note, for programs to test."),
    "note": ("varchar", "Why a number is missing, or a warning about it."),
}
"""The columns that mean the same in every table that has them."""

# Lists of shared columns that many tables have, for `define_table`. Each is a string of names, separated by spaces.
GROUP = "study model dataset elicitation"
"""The key of a group of cells that differ only in their condition."""
CELL = f"{GROUP} condition"
"""The key of a cell."""
SCORE = "estimator alpha ci_low ci_high r2 n bayes_reference"
"""The columns of an estimate of α."""
DIFFERENCE = "difference difference_low difference_high is_clear"
"""The columns of a contrast between two estimates."""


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
