"""`report`, `sql` and `export`."""

import json
import math
import os
import sys
import webbrowser
from decimal import Decimal
from typing import Annotated, Any, Literal

from cyclopts import Parameter

from alphalaw.api.results import Results
from alphalaw.cli.commands import WorkspaceFlag
from alphalaw.cli.terminal import print_data, print_table, say
from alphalaw.report.table_formats.latex import as_latex
from alphalaw.report.table_formats.text import as_csv, as_markdown


def report(*, study: str | None = None, no_conversations: bool = False, workspace: WorkspaceFlag = None) -> None:
    """
    Args:
        study: Write a report of this study alone.
        no_conversations: Write a separate page that has the results but no problem, prompt or reply.
    """
    path = Results(workspace, study).report(conversations=not no_conversations)
    say(str(path))
    # With no screen, Python would start a text browser that takes over the terminal.
    if sys.platform == "darwin" or {"BROWSER", "DISPLAY", "WAYLAND_DISPLAY"} & set(os.environ):
        webbrowser.open(path.as_uri())


def sql(
    query: Annotated[str, Parameter(allow_leading_hyphen=True)],
    /,
    *,
    format: Literal["table", "csv", "json", "latex", "markdown"] = "table",
    workspace: WorkspaceFlag = None,
) -> None:
    names, rows = Results(workspace).rows(query)
    if format == "json":
        keys = [name if name not in names[:index] else f"{name}_{index}" for index, name in enumerate(names)]
        print(json.dumps([_plain(dict(zip(keys, row, strict=True))) for row in rows], default=str))
    elif names and format == "table":
        print_table(names, rows)
    elif names:
        write = as_csv if format == "csv" else as_latex if format == "latex" else as_markdown
        print_data(write(names, rows))


def _plain(value: Any) -> Any:
    """JSON has no NaN or infinity, and decimals are numbers."""
    if isinstance(value, dict):
        return {str(key): _plain(inner) for key, inner in value.items()}
    if isinstance(value, list | tuple):
        return list(map(_plain, value))
    if isinstance(value, float | Decimal):
        return float(value) if math.isfinite(value) else None
    return value


def export(
    *names: str,
    format: Literal["csv", "parquet", "latex", "markdown", "svg", "pdf"] | None = None,
    output: str | None = None,
    query: str | None = None,
    study: str | None = None,
    workspace: WorkspaceFlag = None,
) -> None:
    """
    Args:
        names: Tables, 'headline' for those that are ready to paste, or figures; by default all that suit the format.
        format: By default from the ending of --output, else csv.
        output: A folder, or a file such as table.tex; by default export/ in the workspace.
        query: Write this query's result.
    """
    for path in Results(workspace, study).export(*names, format=format, output=output, query=query):
        say(str(path))
