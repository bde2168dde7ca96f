"""A published table. Its comments are its documentation."""

import math
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from alphalaw.redaction import Redactor, current_redactor, map_texts

if TYPE_CHECKING:
    from duckdb import DuckDBPyConnection

ColumnSpec = tuple[str, str]
"""Its DuckDB type and its comment."""
TableRow = dict[str, Any]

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
GROUP = "study model dataset elicitation"
CELL = f"{GROUP} condition"
SCORE = "estimator alpha ci_low ci_high r2 n bayes_reference"
TEXT_TYPES = ("varchar", "json")
DIFFERENCE = "difference difference_low difference_high is_clear"


@dataclass(frozen=True)
class Table:
    name: str
    comment: str
    columns: dict[str, ColumnSpec]

    def create(self, connection: "DuckDBPyConnection") -> None:
        columns = ", ".join(f'"{name}" {kind}' for name, (kind, _) in self.columns.items())
        connection.execute(f"create or replace table {self.name} ({columns})")

    def add_comments(self, connection: "DuckDBPyConnection") -> None:
        statements = [
            f"comment on table {self.name} is {quote_literal(self.comment)}",
            *(
                f'comment on column {self.name}."{name}" is {quote_literal(text)}'
                for name, (_, text) in self.columns.items()
            ),
        ]
        connection.execute(";".join(statements))

    def insert(self, connection: "DuckDBPyConnection", records: Iterable[Mapping[str, Any]]) -> None:
        """A missing key, NaN and infinity all become NULL. Secrets are taken out of every text."""
        import pyarrow as pa

        rows = list(records)
        given: set[str] = set().union(*rows)
        if stray := given - set(self.columns):
            raise KeyError(f"{self.name} has no column {min(stray)}")
        if rows:
            data = {name: _column(rows, name) if name in given else pa.nulls(len(rows)) for name in self.columns}
            redactor = current_redactor()
            for name in given - set(CELL.split()):
                if self.columns[name][0].startswith(TEXT_TYPES):
                    data[name] = _remove_secrets(data[name], redactor)
            connection.from_arrow(pa.table(data)).insert_into(self.name)


def define_table(name: str, comment: str, shared: str, **own: ColumnSpec) -> Table:
    """`shared` lists columns that mean the same in every table; `note` always goes last."""
    columns = {column: SHARED_COLUMNS[column] for column in shared.split()} | own
    return Table(name, comment, dict(sorted(columns.items(), key=lambda item: item[0] == "note")))


def _column(rows: list[Mapping[str, Any]], name: str) -> list[Any]:
    values = (row.get(name) for row in rows)
    return [None if isinstance(value, float) and not math.isfinite(value) else value for value in values]


def _remove_secrets(values: list[Any], redactor: Redactor) -> list[Any]:
    """Few columns hold a secret, and one search of the whole column is far quicker than one of each value."""
    texts = dict.fromkeys(value if isinstance(value, str) else repr(value) for value in values if value)
    if not redactor.finds_secret("\n".join(texts)):
        return values
    return [map_texts(value, redactor.redact) for value in values]


def quote_literal(text: str) -> str:
    return "'" + text.replace("'", "''") + "'"
