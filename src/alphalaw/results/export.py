"""Tables as CSV, Parquet and LaTeX."""

import csv
import io
import json
import re
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

from duckdb import DuckDBPyConnection

FORMATS = {"csv": "csv", "parquet": "parquet", "latex": "tex"}
LATEX = str.maketrans(
    {special: "\\" + special for special in "&%$#_{}"}
    | {"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}"}
    | {"α": r"$\alpha$", "τ": r"$\tau$", "×": r"$\times$", "±": r"$\pm$", "<": "$<$", ">": "$>$", "|": "$|$"}
)


def as_csv(names: Sequence[str], rows: Iterable[Sequence[Any]]) -> str:
    text = io.StringIO()
    writer = csv.writer(text, lineterminator="\n", quoting=csv.QUOTE_MINIMAL)
    writer.writerow(map(_inert, names))
    writer.writerows(map(_inert, row) for row in rows)
    return text.getvalue()


def _inert(value: Any) -> Any:
    """A spreadsheet would run text that starts like a formula; an apostrophe keeps it text."""
    if isinstance(value, list | dict):
        return json.dumps(value, ensure_ascii=False, default=str)
    if not isinstance(value, str):
        return value
    is_formula = re.match(r"[\t\r]|\s*[=+\-@]", value) and not re.fullmatch(r"[-+]?\d*\.?\d+", value)
    return ("'" if is_formula else "") + re.sub(r"\r\n?", "\n", value)


def export(connection: DuckDBPyConnection, table: str, study: str | None, kind: str, folder: Path) -> Path | None:
    """Write one table's rows, or nothing if it has none."""
    relation = connection.sql(f"select * from {table} where $study is null or study = $study", params={"study": study})
    if not (rows := relation.fetchall()):
        return None
    path = folder / f"{table}.{FORMATS[kind]}"
    if kind == "parquet":
        relation.to_parquet(str(path))
    else:
        path.write_text((as_csv if kind == "csv" else as_latex)(relation.columns, rows), encoding="utf-8")
    return path


def as_latex(names: Sequence[str], rows: Sequence[Sequence[Any]]) -> str:
    """A booktabs tabular."""

    def cell(value: Any) -> str:
        if value is None or isinstance(value, float):
            return "--" if value is None else f"${value:.3f}$"
        text = " ".join(str(value).split()).translate(LATEX)
        # After a line break, a bracket or a star would be read as its argument.
        return "{}" + text if text.startswith(("[", "*")) else text

    kinds = ("r" if any(isinstance(row[index], int | float) for row in rows) else "l" for index in range(len(names)))
    header, *body = (" & ".join(map(cell, row)) + r" \\" for row in (names, *rows))
    lines = [rf"\begin{{tabular}}{{{''.join(kinds)}}}", r"\toprule", header, r"\midrule", *body, r"\bottomrule"]
    return "\n".join([*lines, r"\end{tabular}", ""])
