"""The commands `report`, `sql` and `export`, which read the published results."""

import json
import math
import os
import sys
import webbrowser
from collections.abc import Sequence
from decimal import Decimal
from typing import Annotated, Any, Literal

from cyclopts import Parameter

from alphalaw.api.results import Results
from alphalaw.cli.flags import WorkspaceFlag
from alphalaw.cli.terminal import print_data, print_line, print_table
from alphalaw.report.table_formats.latex import as_latex
from alphalaw.report.table_formats.text import TableRows, as_csv, as_markdown

SCREEN_VARIABLES = ("BROWSER", "DISPLAY", "WAYLAND_DISPLAY")
"""If none of these is set on Linux, Python would start a text browser that takes over the terminal."""


def report(*, study: str | None = None, no_conversations: bool = False, workspace: WorkspaceFlag = None) -> None:
    """Print the report's path, and open it if there is a screen.

    Args:
        study: Write a separate report on this study alone.
        no_conversations: Write a separate report that has the results, but no problem, prompt or reply.
    """
    path = Results(workspace, study).report(conversations=not no_conversations)
    print_line(str(path))
    if sys.platform == "darwin" or any(name in os.environ for name in SCREEN_VARIABLES):
        webbrowser.open(path.as_uri())


def sql(
    query: Annotated[str, Parameter(allow_leading_hyphen=True)],
    /,
    *,
    format: Literal["table", "csv", "json", "latex", "markdown"] = "table",
    workspace: WorkspaceFlag = None,
) -> None:
    """Print the result of a query.

    Args:
        query: A query in DuckDB's SQL, such as "from scorecard". Use "show tables" to list the tables.
        format: How to print the result.
    """
    names, rows = Results(workspace).rows(query)
    if format == "json":
        print(_as_json(names, rows))
    elif not names:
        # The statement was not a query.
        return
    elif format == "table":
        print_table(names, rows)
    elif format == "csv":
        print_data(as_csv(names, rows))
    elif format == "latex":
        print_data(as_latex(names, rows))
    else:
        print_data(as_markdown(names, rows))


def _as_json(names: Sequence[str], rows: TableRows) -> str:
    """Return the rows as a JSON array of objects. A column that repeats a name gets its position added to it."""
    keys = [f"{name}_{index}" if name in names[:index] else name for index, name in enumerate(names)]
    objects = [dict(zip(keys, row, strict=True)) for row in rows]
    return json.dumps(_to_json_value(objects), default=str)


def _to_json_value(value: Any) -> Any:
    """Return a value with decimals as floats, and with None for NaN and infinity, which JSON lacks."""
    if isinstance(value, dict):
        return {str(key): _to_json_value(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_to_json_value(item) for item in value]
    if isinstance(value, float | Decimal):
        return float(value) if math.isfinite(value) else None
    return value


def export(
    *names: str,
    format: Literal["csv", "parquet", "latex", "markdown", "svg", "pdf"] | None = None,
    output: str | None = None,
    query: str | None = None,
    model: list[str] | None = None,
    dataset: list[str] | None = None,
    study: str | None = None,
    workspace: WorkspaceFlag = None,
) -> None:
    """Write tables or figures, and print the path of each file.

    Args:
        names: The tables or figures to write. The name "headline" means the report's main tables, and "paper" means
            the α-law paper's tables and figures. By default, everything that suits the format is written.
        format: The files' format. By default it follows from the ending of --output, or else it is csv. For "paper"
            it is latex, with the figures as PDF files.
        output: A folder, or a file such as table.tex. By default it is the folder export/ in the workspace.
        query: Write the result of this SQL query instead of any tables.
        model: Export only this model. Repeat the flag to keep several.
        dataset: Export only this dataset. Repeat the flag to keep several.
        study: Export only this study. By default, figures and headline tables are of the study that was run last.
    """
    results = Results(workspace, study)
    for path in results.export(*names, format=format, output=output, query=query, model=model, dataset=dataset):
        print_line(str(path))
